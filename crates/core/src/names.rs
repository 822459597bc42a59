//! The one form in which the names in the policy are compared with those of calendars, folders and chats.

use std::collections::HashSet;

use crate::text::fold_name;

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
        let folded: Vec<String> = names.into_iter().map(|name| fold_name(name.as_ref().trim())).collect();
        Self { normalized: folded.iter().map(|name| normalized_name(name)).collect(), folded }
    }
}

/// A name, or each part of a path, without its case, accents, emoji, outer punctuation and repeated spaces. One that
/// holds nothing else is only folded.
pub fn normalized_name(name: &str) -> String {
    name.trim().trim_matches('/').split('/').map(normalized_part).collect::<Vec<_>>().join("/")
}

fn normalized_part(name: &str) -> String {
    let is_emoji = |c| matches!(c, '\u{20E3}' | '\u{2190}'..='\u{2BFF}' | '\u{1F000}'..='\u{1FAFF}' | '\u{E0020}'..='\u{E007F}');
    let folded = fold_name(name.trim());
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
