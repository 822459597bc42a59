//! Someone whom a search is about, and what counts as naming them.

use homeport_core::search::{Haystack, Query};
use homeport_core::text::same_text;

pub struct Person {
    /// `None` for someone who is not among the contacts.
    pub card_id: Option<String>,
    /// Their numbers and addresses, as handle keys.
    pub handles: Vec<String>,
    /// The ways that a text can name them, surest first.
    pub names: Vec<Query>,
    /// Short names that are also words, each with its exact spelling.
    pub wordlike_names: Vec<(Query, String)>,
    pub folded_name: String,
    /// Their first name, if another contact has it too.
    pub shared_name: Option<String>,
}

impl Person {
    pub fn caveat(&self) -> Option<String> {
        let name = self.shared_name.as_ref()?;
        Some(format!(
            "Another contact is also called {name}, so what has only that name is left out. Search for it."
        ))
    }

    /// The name by which a record mentions them, if it does. `fields` gives its texts as written, as far as they are
    /// at hand.
    pub fn named_in<'t>(&self, folded: &impl Haystack, fields: impl Fn() -> Vec<&'t str>) -> Option<&Query> {
        let is_written = |spelling: &str| {
            fields().iter().any(|field| {
                field.split(|c: char| !c.is_alphanumeric()).any(|word| same_text(word, spelling))
            })
        };
        let wordlike = self
            .wordlike_names
            .iter()
            .filter(|(name, spelling)| name.matches(folded) && is_written(spelling));
        self.names
            .iter()
            .find(|name| name.matches_whole_words(folded))
            .or_else(|| wordlike.map(|(name, _)| name).next())
    }
}
