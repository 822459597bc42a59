//! Works out what a row says now: its text without unsent and deleted parts, and the codes in it.

use std::collections::HashSet;

use homeport_core::messages::Content;

use super::body::Body;
use super::masking::{Masked, Masking};
use super::revisions::Revisions;
use super::rows::{Column, Row};
use crate::database::{apple_nanoseconds, apple_time};

/// Stands in the text where an attachment goes.
const PLACEHOLDER: char = '\u{FFFC}';
const MAX_GUID_BYTES: usize = 256;

#[derive(Default)]
pub struct Decoded {
    content: Content,
    pub masked: Masked,
    /// When its text was written or last edited, in nanoseconds since 2001.
    pub written: i64,
    pub last_part: i64,
    /// Unsent or deleted.
    gone_parts: HashSet<i64>,
    /// Once anything is gone, the only attachments that may be named.
    remaining_attachments: Option<HashSet<Vec<u8>>>,
}

impl Decoded {
    pub fn of(row: &Row<'_>) -> Self {
        let edited = apple_time(row.value(Column::DateEdited));
        // Nearly every row has a summary, and very few have anything in it.
        let summary = row.bytes(Column::Summary);
        let may_be_revised = edited.is_some() || summary.windows(2).any(|pair| pair == b"rp");
        let revisions = may_be_revised.then(|| Revisions::parse(summary)).flatten().unwrap_or_default();
        let is_retracted = row.integer(Column::DateRetracted) != 0 && revisions.unsent_parts.is_empty();
        if is_retracted || revisions.is_wholly_unsent() {
            let content = Content { is_unsent: true, ..Content::default() };
            return Decoded { content, remaining_attachments: Some(HashSet::new()), ..Decoded::default() };
        }

        let gone_parts: HashSet<i64> =
            revisions.unsent_parts.iter().chain(row.deleted_parts).copied().collect();
        let archive = row.bytes(Column::Body);
        let (mut body, is_whole) = (Body::parse(archive), gone_parts.is_empty());
        if let Some(body) = body.as_mut().filter(|_| !is_whole) {
            body.runs.retain(|run| run.part.is_some_and(|part| !gone_parts.contains(&part)));
        }
        let runs = body.as_ref().map_or(&[][..], |body| &body.runs);
        let mut text: String = runs.iter().map(|run| run.text).collect();
        if text.is_empty() {
            let remaining = revisions.edited_parts.iter().filter(|(part, _)| !gone_parts.contains(part));
            text = remaining.map(|(_, text)| text.as_str()).collect::<Vec<_>>().join("\n");
        }
        // The plain column does not say which of its words belong to a part that is gone.
        if text.is_empty() && is_whole {
            text = row.text(Column::Text).into_owned();
        }

        let is_unsent = !revisions.unsent_parts.is_empty();
        let transcript = runs.iter().find_map(|run| run.transcript).unwrap_or_default();
        let content = Content {
            is_undecodable: text.is_empty() && body.is_none() && !archive.is_empty(),
            text: tidy(text),
            subject: row.text(Column::Subject).into_owned(),
            transcript: String::from_utf8_lossy(transcript).into_owned(),
            edited: edited.filter(|_| !is_unsent || !revisions.edited_parts.is_empty()),
            is_unsent,
            has_masked_code: false,
        };
        let attachments =
            || runs.iter().filter_map(|run| run.attachment_guid).filter(|guid| guid.len() <= MAX_GUID_BYTES);
        // An edit may drop Messages' mark and keep the code.
        let mut marked = body.as_ref().map(Body::marked_codes).unwrap_or_default();
        marked.extend(revisions.marked_codes);
        // A message whose date is missing or damaged may be of today.
        let sent = apple_nanoseconds(row.value(Column::Date)).unwrap_or(i64::MAX);
        Decoded {
            masked: Masked::of(&content, &marked),
            written: sent.max(apple_nanoseconds(row.value(Column::DateEdited)).unwrap_or(sent)),
            content,
            last_part: runs.iter().filter_map(|run| run.part).max().unwrap_or(0),
            remaining_attachments: (!is_whole).then(|| attachments().map(Vec::from).collect()),
            gone_parts,
        }
    }

    pub fn content(&self, masking: Masking) -> &Content {
        let Masking::On { fresh_after } = masking else { return &self.content };
        let fresh = self.masked.fresh.as_ref().filter(|_| self.written > fresh_after);
        fresh.or(self.masked.old.as_ref()).unwrap_or(&self.content)
    }

    pub fn is_whole(&self) -> bool {
        self.remaining_attachments.is_none()
    }

    pub fn has_part(&self, part: i64) -> bool {
        self.is_whole() || !(self.gone_parts.is_empty() || self.gone_parts.contains(&part))
    }

    pub fn has_attachment(&self, guid: &[u8]) -> bool {
        self.remaining_attachments.as_ref().is_none_or(|remaining| remaining.contains(guid))
    }
}

/// Drops attachment placeholders without running words together, and evens out line breaks.
fn tidy(text: String) -> String {
    if memchr::memchr2(b'\r', "\u{FFFC}".as_bytes()[0], text.as_bytes()).is_none() {
        return text;
    }
    let mut tidied = String::with_capacity(text.len());
    for piece in text.split(PLACEHOLDER).filter(|piece| !piece.is_empty()) {
        if tidied.ends_with(|c: char| !c.is_whitespace()) && !piece.starts_with(char::is_whitespace) {
            tidied.push(' ');
        }
        tidied.push_str(piece);
    }
    tidied.replace("\r\n", "\n").replace('\r', "\n")
}
