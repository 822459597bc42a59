//! How a message appears in results.

use std::sync::Arc;

use homeport_core::messages::{Attachment, Message, Reaction};
use homeport_core::search::Query;
use homeport_core::text::first_chars;
use homeport_core::time::render_instant;
use homeport_gate::Call;
use homeport_gate::results::{flag, list, text};
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::contacts::{self, Directory};

/// Of each text in a list. The rest is read by `id`.
const LISTED_CHARS: usize = 4_000;

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MessageRow {
    id: i64,
    date: String,
    direction: Direction,
    pub text: String,
    /// The sender of a received message, or the recipient of one sent to a single person.
    #[serialize_always]
    handle: Option<String>,
    /// The handle's contact.
    name: Option<String>,
    /// The conversation's name or identifier.
    #[serialize_always]
    chat: Option<String>,
    #[serialize_always]
    service: Option<String>,
    subject: Option<String>,
    /// The words of an audio message.
    transcript: Option<String>,
    is_group: Option<bool>,
    participants: Option<Vec<Arc<str>>>,
    has_attachments: Option<bool>,
    attachments: Option<Vec<AttachmentRow>>,
    reactions: Option<Vec<ReactionRow>>,
    /// The first message of the thread that it replies in.
    reply_to: Option<i64>,
    edited: Option<bool>,
    /// All or part of it was taken back.
    unsent: Option<bool>,
    undecodable: Option<bool>,
    code_masked: Option<bool>,
    unread: Option<bool>,
    /// It is to be sent at `date`.
    scheduled: Option<bool>,
    /// Why Messages could not send it.
    error_code: Option<i64>,
    pub text_truncated: Option<bool>,
    /// The length of the whole text.
    pub characters: Option<usize>,
    /// The words around the match, when the text is cut.
    snippet: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Sent,
    Received,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct AttachmentRow {
    name: Option<String>,
    #[serde(rename = "type")]
    media_type: Option<String>,
    bytes: Option<i64>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ReactionRow {
    /// A tapback's name, `sticker`, or an emoji.
    reaction: Option<String>,
    from_me: Option<bool>,
    handle: Option<String>,
    name: Option<String>,
}

impl Direction {
    pub fn of(message: &Message) -> Self {
        if message.is_from_me { Direction::Sent } else { Direction::Received }
    }
}

/// Makes rows, with the names of contacts.
pub struct Rows<'a> {
    zone: &'a TimeZone,
    /// Empty when Contacts is unavailable or off limits, which costs only the names.
    directory: Arc<Directory>,
}

impl<'a> Rows<'a> {
    pub fn new(call: &'a Call<'a>) -> Self {
        Self { zone: call.zone(), directory: contacts::directory(call).unwrap_or_default() }
    }

    /// With a query, a shortened text also gets a snippet that shows the match.
    pub fn row(&self, message: &Message, query: Option<&Query>) -> MessageRow {
        let (content, chat) = (&message.content, message.chat.as_deref());
        let shown = first_chars(&content.text, LISTED_CHARS);
        let is_cut = shown.len() < content.text.len();
        let group = chat.filter(|chat| chat.is_group);
        MessageRow {
            id: message.id,
            date: render_instant(message.date, self.zone),
            direction: Direction::of(message),
            text: shown.to_owned(),
            handle: message.handle.as_deref().map(str::to_owned),
            name: self.name(message.handle.as_deref()).and_then(text),
            chat: chat.map(|chat| chat.title().to_owned()),
            service: message.service.clone(),
            subject: text(&content.subject),
            transcript: text(&content.transcript),
            is_group: flag(group.is_some()),
            participants: group.and_then(|chat| list(chat.participants.clone())),
            has_attachments: flag(message.has_attachments),
            attachments: list(message.attachments.iter().map(attachment)),
            reactions: list(message.reactions.iter().map(|reaction| self.reaction(reaction))),
            reply_to: message.reply_to,
            edited: flag(content.edited.is_some()),
            unsent: flag(content.is_unsent),
            undecodable: flag(content.is_undecodable),
            code_masked: flag(content.has_masked_code),
            unread: flag(message.is_unread),
            scheduled: flag(message.is_scheduled),
            error_code: message.error_code,
            text_truncated: flag(is_cut),
            characters: is_cut.then(|| content.text.chars().count()),
            snippet: query.filter(|_| is_cut).and_then(|query| text(&content.snippet(query))),
        }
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

    fn reaction(&self, reaction: &Reaction) -> ReactionRow {
        ReactionRow {
            reaction: text(&reaction.kind),
            from_me: flag(reaction.is_from_me),
            handle: reaction.handle.as_deref().and_then(text),
            name: self.name(reaction.handle.as_deref()).and_then(text),
        }
    }

    fn name(&self, handle: Option<&str>) -> Option<&str> {
        self.directory.name_for(handle?)
    }
}

fn attachment(Attachment { name, media_type, bytes }: &Attachment) -> AttachmentRow {
    AttachmentRow {
        name: name.as_deref().and_then(text),
        media_type: media_type.as_deref().and_then(text),
        bytes: *bytes,
    }
}
