//! Makes whole messages of the few rows that a call returns: words, attachments, reactions and what they reply to.

use std::borrow::Cow;
use std::collections::HashMap;

use homeport_core::messages::{Attachment, Concealed, Message, Reaction};
use rusqlite::Result;

use super::content::Decoded;
use super::masking::Masking;
use super::roster::ChatFilter;
use super::rows::{self, Catalog, Column, Depth, IN_LIST, Row, Scope};
use super::{history_floor, timestamp};
use crate::database::Reading;

/// More bubbles than one message has.
const MAX_PARTS: i64 = 100;

pub struct Details<'a> {
    pub reading: &'a Reading<'a>,
    pub catalog: &'a Catalog,
    pub filter: &'a ChatFilter<'a>,
    pub hidden: &'a Concealed,
    pub masking: Masking,
}

struct Draft {
    message: Message,
    decoded: Decoded,
    guid: String,
    thread_guid: String,
    last_part: i64,
}

impl Details<'_> {
    /// In the order of `ids`, without any that are missing or hidden.
    pub fn messages(&self, ids: &[i64]) -> Result<Vec<Message>> {
        let mut drafts = HashMap::with_capacity(ids.len());
        self.each_visible(ids, |row| {
            if row.is_message() {
                drafts.insert(row.id, self.draft(row));
            }
        })?;
        self.add_attachments(&mut drafts)?;
        self.add_reactions(&mut drafts)?;
        self.add_replies(&mut drafts)?;
        Ok(ids.iter().filter_map(|id| drafts.remove(id)).map(|draft| draft.message).collect())
    }

    /// Every row that contributes to a result passes through here.
    pub fn each_visible(&self, ids: &[i64], mut visit: impl FnMut(&Row<'_>)) -> Result<()> {
        let floor = history_floor(self.hidden);
        self.catalog.visit_once(self.reading, &Scope::Ids(ids), Depth::Full, |row| {
            if !row.is_deleted && row.date >= floor && self.filter.shows(row.envelope) {
                visit(row);
            }
        })
    }

    fn draft(&self, row: &Row<'_>) -> Draft {
        const SEND_LATER: i64 = 2;
        let (decoded, roster) = (Decoded::of(row), &self.catalog.roster);
        let is_from_me = row.envelope.is_from_me;
        let message = Message {
            id: row.id,
            date: timestamp(row.date),
            is_from_me,
            handle: roster.other_party(row.envelope),
            chat: roster.chat_of(row.envelope).cloned(),
            service: present(row.text(Column::Service)),
            content: decoded.content(self.masking).clone(),
            has_attachments: row.integer(Column::HasAttachments) != 0 && decoded.is_whole(),
            is_unread: row.envelope.is_unread,
            is_scheduled: row.integer(Column::ScheduleType) == SEND_LATER && row.integer(Column::IsSent) == 0,
            error_code: Some(row.integer(Column::Error)).filter(|code| is_from_me && *code != 0),
            ..Message::default()
        };
        Draft {
            message,
            guid: row.text(Column::Guid).into_owned(),
            thread_guid: row.text(Column::ThreadOriginator).into_owned(),
            last_part: decoded.last_part.max(row.integer(Column::PartCount).saturating_sub(1)).min(MAX_PARTS),
            decoded,
        }
    }

    fn add_attachments(&self, drafts: &mut HashMap<i64, Draft>) -> Result<()> {
        let columns = &self.catalog.attachment_columns;
        if columns.is_empty() {
            return Ok(());
        }
        let wanted = ["guid", "transfer_name", "filename", "mime_type", "uti", "total_bytes"];
        let mut statement = self.reading.prepare_cached(&format!(
            "SELECT j.message_id, {} FROM message_attachment_join j JOIN attachment a ON a.ROWID = j.attachment_id \
             WHERE j.message_id {IN_LIST} ORDER BY j.message_id, j.attachment_id",
            wanted.map(|name| columns.or_null("a", name)).join(", ")
        ))?;
        let mut rows = statement.query([rows::list(&drafts.keys().collect::<Vec<_>>())])?;
        while let Some(row) = rows.next()? {
            let Some(draft) = drafts.get_mut(&rows::integer(row.get_ref(0)?)) else { continue };
            let text = |index: usize| row.get_ref(index).map(|value| present(rows::text(value)));
            let file_name = text(3)?.and_then(|path| path.rsplit('/').next().map(str::to_owned));
            let name = text(2)?.or(file_name);
            let is_preview = name.as_ref().is_some_and(|name| name.ends_with(".pluginPayloadAttachment"));
            if !is_preview && draft.decoded.has_attachment(rows::bytes(row.get_ref(1)?)) {
                let bytes = Some(rows::integer(row.get_ref(6)?)).filter(|bytes| *bytes > 0);
                draft.message.attachments.push(Attachment { name, media_type: text(4)?.or(text(5)?), bytes });
            }
            draft.message.has_attachments = !draft.message.attachments.is_empty();
        }
        Ok(())
    }

    /// Replays reactions in order: each person has at most one on a bubble, and may take it back.
    fn add_reactions(&self, drafts: &mut HashMap<i64, Draft>) -> Result<()> {
        // Exact spellings, because a pattern could not use Apple's index.
        let mut targets: HashMap<String, (i64, i64)> = HashMap::new();
        for (&id, Draft { guid, last_part, decoded, .. }) in drafts.iter() {
            let whole = [guid.clone(), format!("bp:{guid}")].map(|target| (target, (id, 0)));
            let parts = (0..=*last_part).map(|part| (format!("p:{part}/{guid}"), (id, part)));
            targets.extend(whole.into_iter().chain(parts).filter(|(_, (_, part))| decoded.has_part(*part)));
        }
        let spellings: Vec<String> = targets.keys().cloned().collect();
        let ids = self.catalog.ids_where(self.reading, Column::AssociatedGuid, &spellings)?;
        let roster = &self.catalog.roster;
        let mut events = Vec::new();
        self.each_visible(&ids, |row| {
            let (code, is_from_me) = (row.integer(Column::AssociatedType), row.envelope.is_from_me);
            if let (Some(&target), 1000..4000) = (targets.get(&*row.text(Column::AssociatedGuid)), code) {
                let handle = roster.other_party(row.envelope).filter(|_| !is_from_me);
                let sender = (!is_from_me).then(|| roster.key_of(row.envelope.handle));
                let reaction = Reaction { kind: reaction_kind(code, row), is_from_me, handle };
                events.push(((row.date, row.id), (target, sender), code, reaction));
            }
        })?;
        events.sort_by_key(|event| event.0);
        let mut current = HashMap::new();
        for (when, (target, sender), code, reaction) in events {
            // A sticker placed on a bubble is no tapback, so it replaces none.
            let slot = (target, sender, code < 2000);
            if code < 3000 {
                current.insert(slot, (when, code, reaction));
            } else if current.get(&slot).is_some_and(|(_, added, _)| added + 1000 == code) {
                current.remove(&slot);
            }
        }
        let mut current: Vec<_> = current.into_iter().collect();
        current.sort_by_key(|(_, (when, ..))| *when);
        for (((id, _), ..), (.., reaction)) in current {
            drafts.entry(id).and_modify(|draft| draft.message.reactions.push(reaction));
        }
        Ok(())
    }

    fn add_replies(&self, drafts: &mut HashMap<i64, Draft>) -> Result<()> {
        let guids = drafts.values().map(|draft| &draft.thread_guid).filter(|guid| !guid.is_empty());
        let ids = self.catalog.ids_where(self.reading, Column::Guid, &guids.cloned().collect::<Vec<_>>())?;
        let mut originals = HashMap::new();
        self.each_visible(&ids, |row| {
            originals.insert(row.text(Column::Guid).into_owned(), row.id);
        })?;
        for draft in drafts.values_mut() {
            draft.message.reply_to = originals.get(&draft.thread_guid).copied();
        }
        Ok(())
    }
}

fn reaction_kind(code: i64, row: &Row<'_>) -> String {
    const TAPBACKS: [&str; 6] = ["loved", "liked", "disliked", "laughed", "emphasized", "questioned"];
    match code {
        2000..=2005 => TAPBACKS[code as usize - 2000].to_owned(),
        1000 | 2007 => "sticker".to_owned(),
        _ => present(row.text(Column::AssociatedEmoji)).unwrap_or_else(|| format!("reaction-{code}")),
    }
}

fn present(text: Cow<'_, str>) -> Option<String> {
    (!text.is_empty()).then(|| text.into_owned())
}
