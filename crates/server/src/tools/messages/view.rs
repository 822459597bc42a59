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

/// Of each text in a list. The rest is read by `id`.
const LISTED_CHARS: usize = 4_000;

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
        let mut view = object([
            ("id", message.id.into()),
            ("date", render_instant(message.date, self.zone).into()),
            ("direction", if message.is_from_me { "sent" } else { "received" }.into()),
            ("textTruncated", is_cut.into()),
            ("characters", is_cut.then(|| content.text.chars().count()).into()),
            ("snippet", query.filter(|_| is_cut).map(|query| content.snippet(query)).into()),
            ("subject", content.subject.as_str().into()),
            ("transcript", content.transcript.as_str().into()),
            ("name", self.name(message.handle.as_deref()).into()),
            ("isGroup", group.is_some().into()),
            (
                "participants",
                group.into_iter().flat_map(|chat| &chat.participants).map(|handle| &**handle).collect(),
            ),
            ("hasAttachments", message.has_attachments.into()),
            ("attachments", message.attachments.iter().map(attachment).collect()),
            ("reactions", message.reactions.iter().map(|reaction| self.reaction(reaction)).collect()),
            ("replyTo", message.reply_to.into()),
            ("edited", content.edited.is_some().into()),
            ("unsent", content.is_unsent.into()),
            ("undecodable", content.is_undecodable.into()),
            ("codeMasked", content.has_masked_code.into()),
            ("unread", message.is_unread.into()),
            ("scheduled", message.is_scheduled.into()),
            ("errorCode", message.error_code.into()),
        ]);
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
        object([
            ("reaction", reaction.kind.as_str().into()),
            ("fromMe", reaction.is_from_me.into()),
            ("handle", reaction.handle.as_deref().into()),
            ("name", self.name(reaction.handle.as_deref()).into()),
        ])
    }

    fn name(&self, handle: Option<&str>) -> Option<&str> {
        self.directory.name_for(handle?)
    }
}

fn attachment(Attachment { name, media_type, bytes }: &Attachment) -> Value {
    object([("name", json!(name)), ("type", json!(media_type)), ("bytes", json!(bytes))])
}

/// Without the keys that say nothing.
pub fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let says_something = |(_, value): &(&str, Value)| match value {
        Value::Null | Value::Bool(false) => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        _ => true,
    };
    fields.into_iter().filter(says_something).collect()
}
