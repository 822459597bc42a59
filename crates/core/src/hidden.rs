//! The plain filter that the gate hands to tools and sources in place of the policy.

use std::collections::HashSet;

use jiff::Timestamp;

use crate::text::fold;

/// What one caller may not see. Hidden things are removed before matching, counting and limiting, and asking for
/// one gives the same answer as asking for something that does not exist.
#[derive(Debug, Clone, Default)]
pub struct Hidden {
    pub calendars: Names,
    pub lists: Names,
    /// By display name, chat identifier or, for a one-to-one chat, the other person's handle in any format.
    pub chats: Names,
    /// Neither readable nor writable, subfolders included.
    pub note_folders: Names,
    /// Writable but not readable, subfolders included.
    pub write_only_note_folders: Names,
    /// Messages before this instant are hidden.
    pub messages_since: Option<Timestamp>,
    pub show_one_time_codes: bool,
    /// Notes and reminders that were made from a confidential recording, by id.
    pub sealed: HashSet<String>,
}

/// Names or ids from the policy. Case, accents and outer spaces are ignored, so a slip hides more, never less.
#[derive(Debug, Clone, Default)]
pub struct Names(Vec<String>);

impl Names {
    pub fn contains(&self, name: &str) -> bool {
        !self.0.is_empty() && self.0.contains(&fold(name.trim()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The names, folded.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}

impl<S: AsRef<str>> FromIterator<S> for Names {
    fn from_iter<I: IntoIterator<Item = S>>(names: I) -> Self {
        Self(names.into_iter().map(|name| fold(name.as_ref().trim())).collect())
    }
}
