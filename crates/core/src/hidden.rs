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

/// Names or ids from the policy. They are compared by their [`normalized_name`], so a slip hides more, never less.
#[derive(Debug, Clone, Default)]
pub struct Names {
    folded: Vec<String>,
    normalized: HashSet<String>,
}

impl Names {
    pub fn contains(&self, name: &str) -> bool {
        !self.is_empty() && self.normalized.contains(&normalized_name(name))
    }

    pub fn is_empty(&self) -> bool {
        self.folded.is_empty()
    }

    /// The names, folded.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.folded.iter().map(String::as_str)
    }
}

impl<S: AsRef<str>> FromIterator<S> for Names {
    fn from_iter<I: IntoIterator<Item = S>>(names: I) -> Self {
        let folded: Vec<String> = names.into_iter().map(|name| fold(name.as_ref().trim())).collect();
        Self { normalized: folded.iter().map(|name| normalized_name(name)).collect(), folded }
    }
}

/// A name without its case, accents, emoji, outer punctuation and repeated spaces. One that holds nothing else is
/// only folded.
pub fn normalized_name(name: &str) -> String {
    let is_emoji = |c| matches!(c, '\u{20E3}' | '\u{2190}'..='\u{2BFF}' | '\u{1F000}'..='\u{1FAFF}' | '\u{E0020}'..='\u{E007F}');
    let folded = fold(name.trim());
    let words =
        folded.trim_matches(|c: char| !c.is_alphanumeric()).split(|c: char| c.is_whitespace() || is_emoji(c));
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    if words.is_empty() { folded } else { words.join(" ") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decoration_does_not_tell_names_apart() {
        let names: Names = ["Família", "Book 📚 club!", "🏠"].into_iter().collect();
        for name in ["Família 🏠", "👨‍👩‍👧 FAMILIA ❤️", "«Família»", "book club", "🏠"]
        {
            assert!(names.contains(name), "{name}");
        }
        for name in ["Família 2", "🎉", ""] {
            assert!(!names.contains(name), "{name}");
        }
    }
}
