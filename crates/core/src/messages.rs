//! Messages, and the traits for reading and sending them.

use std::sync::Arc;

use jiff::Timestamp;

use crate::Result;
use crate::names::Names;
use crate::search::{Query, Relevance};
use crate::source::Source;
use crate::time::Window;

/// Reactions, joins, renames and deleted messages are never listed or counted.
pub trait MessageSource: Source {
    /// The newest `limit` matches that come before a position, newest first.
    fn latest(&self, selection: &Selection<'_>, before: Option<Position>, limit: usize) -> Result<Latest>;

    /// The best `limit` matches, by relevance and then recency. With no query, the newest messages that were
    /// written or edited in the window.
    fn best(&self, selection: &Selection<'_>, limit: usize) -> Result<Vec<(Relevance, Message)>>;

    /// A message amid its neighbours in its conversation: at most `limit` in all, newest first. Empty if there is
    /// no such message.
    fn around(&self, id: i64, limit: usize, hidden: &Concealed) -> Result<Vec<Message>>;

    /// Whether the one-to-one conversation with this handle is hidden.
    fn hides(&self, handle: &str, hidden: &Concealed) -> Result<bool>;

    /// Every chat, hidden or not. The list is made anew only when the database changes.
    fn chats(&self) -> Result<Arc<[Arc<Chat>]>>;

    /// The position that anything sent from now on comes after.
    fn end(&self) -> Result<Position>;

    /// What has become of this text, sent to this handle after `end`. `None` while it has no row.
    fn delivery(&self, end: Position, handle: &str, body: &str) -> Result<Option<Delivery>>;
}

pub trait MessageSender: Source {
    /// Hands the text to Messages, once. Success does not prove delivery.
    fn send(&self, handle: &str, body: &str) -> Result<()>;
}

/// What one caller may not see. It is taken out before matching, counting and limiting, and asking for it gives the
/// same answer as asking for something that does not exist.
#[derive(Debug, Clone, Default)]
pub struct Concealed {
    /// By display name, chat identifier or, for a one-to-one chat, the other person's handle in any format.
    pub chats: Names,
    /// Messages before this instant are hidden.
    pub messages_since: Option<Timestamp>,
    pub show_one_time_codes: bool,
}

/// Conditions that must all hold.
#[derive(Debug, Clone, Copy)]
pub struct Selection<'a> {
    pub hidden: &'a Concealed,
    /// Both sides of the one-to-one conversations with them, and what they wrote in groups.
    pub who: Option<Who<'a>>,
    /// A chat's name or identifier.
    pub chat: Option<&'a str>,
    pub window: Window,
    /// `Some(true)` keeps only what was received and not read, `Some(false)` only the rest.
    pub unread: Option<bool>,
    pub query: Option<&'a Query>,
}

impl<'a> Selection<'a> {
    pub fn all(hidden: &'a Concealed) -> Self {
        Self { hidden, who: None, chat: None, window: Window::ALL, unread: None, query: None }
    }

    /// The window, without what the history limit hides.
    pub fn visible_window(&self) -> Window {
        let start = self.window.start.max(self.hidden.messages_since.unwrap_or(Timestamp::MIN));
        Window { start, end: self.window.end }
    }

    /// The query, unless it has no terms.
    pub fn search(&self) -> Option<&'a Query> {
        self.query.filter(|query| !query.is_empty())
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Chat {
    pub guid: String,
    pub identifier: String,
    /// Empty unless someone named it.
    pub display_name: String,
    pub is_group: bool,
    /// Everyone but the owner.
    pub participants: Vec<Arc<str>>,
}

impl Chat {
    pub fn title(&self) -> &str {
        if self.display_name.is_empty() { &self.identifier } else { &self.display_name }
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Who<'a> {
    /// A number or address in any format, or a part of one.
    Typed(&'a str),
    /// Whole numbers and addresses, such as those on one card.
    Handles(&'a [String]),
}

/// A place in the order of messages, which stays put as new ones arrive.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub date: Timestamp,
    pub id: i64,
}

#[derive(Debug, Clone, Default)]
pub struct Latest {
    pub messages: Vec<Message>,
    /// Every match, on whichever page.
    pub total: usize,
    /// Whether older matches follow the last of `messages`.
    pub has_more: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Message {
    pub id: i64,
    pub date: Timestamp,
    pub is_from_me: bool,
    /// The sender of a received message, or the recipient of one sent to a single person.
    pub handle: Option<Arc<str>>,
    pub chat: Option<Arc<Chat>>,
    pub service: Option<String>,
    pub content: Content,
    pub has_attachments: bool,
    pub attachments: Vec<Attachment>,
    pub reactions: Vec<Reaction>,
    /// The first message of the thread that this one replies in.
    pub reply_to: Option<i64>,
    pub is_unread: bool,
    /// Set to be sent later, at `date`.
    pub is_scheduled: bool,
    /// Messages' code for why it could not be sent.
    pub error_code: Option<i64>,
}

impl Message {
    pub fn position(&self) -> Position {
        Position { date: self.date, id: self.id }
    }
}

/// What a message says now. Absent texts are empty.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Content {
    pub text: String,
    pub subject: String,
    /// The words of an audio message.
    pub transcript: String,
    pub edited: Option<Timestamp>,
    /// All or part of it was taken back.
    pub is_unsent: bool,
    pub is_undecodable: bool,
    pub has_masked_code: bool,
}

impl Content {
    /// The texts that a search looks at.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        [&self.subject, &self.text, &self.transcript]
            .into_iter()
            .map(String::as_str)
            .filter(|text| !text.is_empty())
    }

    /// A line or so, around the match if there is one.
    pub fn snippet(&self, query: &Query) -> String {
        query.snippet(&self.texts().collect::<Vec<_>>().join("\n"))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Attachment {
    pub name: Option<String>,
    /// A MIME type, or else Apple's type identifier.
    pub media_type: Option<String>,
    pub bytes: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reaction {
    /// `loved`, `liked`, `disliked`, `laughed`, `emphasized`, `questioned`, `sticker`, or an emoji.
    pub kind: String,
    pub is_from_me: bool,
    pub handle: Option<Arc<str>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    Pending,
    Sent,
    Delivered,
    Failed { code: i64 },
}
