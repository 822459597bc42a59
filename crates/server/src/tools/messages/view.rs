//! How a message appears in results.

use std::sync::Arc;

use homeport_core::contacts::Directory;
use homeport_core::messages::{Attachment, Message, Reaction};
use homeport_core::search::Query;
use homeport_core::text::first_chars;
use homeport_core::time::render_instant;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use crate::call::Call;
use crate::tools::contacts;
use crate::tools::shape::without_blank;

/// Of each text in a list. The rest is read by `id`.
const LISTED_CHARS: usize = 4_000;

pub const FIELDS: &str = "id, date, direction, text, handle, name, chat, service, subject, transcript, isGroup, \
    participants, hasAttachments, attachments, reactions, replyTo, edited, unsent, undecodable, codeMasked, unread, \
    scheduled, errorCode, textTruncated, characters, snippet";

pub struct Viewer<'a> {
    zone: &'a TimeZone,
    /// Empty when Contacts is unavailable or off limits, which costs only the names.
    directory: Arc<Directory>,
}

impl<'a> Viewer<'a> {
    pub fn new(call: &Call<'a>) -> Self {
        Self { zone: call.zone(), directory: contacts::directory(call).unwrap_or_default() }
    }

    /// With a query, a shortened text also gets a snippet that shows the match.
    pub fn view(&self, message: &Message, query: Option<&Query>) -> Value {
        let (content, chat) = (&message.content, message.chat.as_deref());
        let text = first_chars(&content.text, LISTED_CHARS);
        let is_cut = text.len() < content.text.len();
        let group = chat.filter(|chat| chat.is_group);
        let mut view = without_blank(json!({
            "id": message.id,
            "date": render_instant(message.date, self.zone),
            "direction": if message.is_from_me { "sent" } else { "received" },
            "textTruncated": is_cut,
            "characters": is_cut.then(|| content.text.chars().count()),
            "snippet": query.filter(|_| is_cut).map(|query| content.snippet(query)),
            "subject": content.subject,
            "transcript": content.transcript,
            "name": self.name(message.handle.as_deref()),
            "isGroup": group.is_some(),
            "participants": group.map(|chat| &chat.participants),
            "hasAttachments": message.has_attachments,
            "attachments": message.attachments.iter().map(attachment).collect::<Value>(),
            "reactions": message.reactions.iter().map(|reaction| self.reaction(reaction)).collect::<Value>(),
            "replyTo": message.reply_to,
            "edited": content.edited.is_some(),
            "unsent": content.is_unsent,
            "undecodable": content.is_undecodable,
            "codeMasked": content.has_masked_code,
            "unread": message.is_unread,
            "scheduled": message.is_scheduled,
            "errorCode": message.error_code,
        }));
        // Always present, even when empty or null.
        view["text"] = text.into();
        view["handle"] = message.handle.as_deref().into();
        view["chat"] = chat.map(|chat| chat.title()).into();
        view["service"] = message.service.as_deref().into();
        view
    }

    /// Who wrote it and where: `Ana Reis`, `To Ana Reis`, `Ana Reis in Climbing` or `You in Climbing`.
    pub fn title(&self, message: &Message) -> String {
        let handle = message.handle.as_deref();
        let person = self.name(handle).or(handle).unwrap_or("unknown");
        match (message.chat.as_deref().filter(|chat| chat.is_group), message.is_from_me) {
            (Some(group), true) => format!("You in {}", group.title()),
            (Some(group), false) => format!("{person} in {}", group.title()),
            (None, true) => format!("To {person}"),
            (None, false) => person.to_owned(),
        }
    }

    fn reaction(&self, reaction: &Reaction) -> Value {
        without_blank(json!({
            "reaction": reaction.kind,
            "fromMe": reaction.is_from_me,
            "handle": reaction.handle,
            "name": self.name(reaction.handle.as_deref()),
        }))
    }

    fn name(&self, handle: Option<&str>) -> Option<&str> {
        self.directory.name_for(handle?)
    }
}

fn attachment(Attachment { name, media_type, bytes }: &Attachment) -> Value {
    without_blank(json!({ "name": name, "type": media_type, "bytes": bytes }))
}
