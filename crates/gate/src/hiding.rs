//! Turns the names in the policy into ids, in one way for every app.
//!
//! Anyone can rename a group and a model can edit a card, so a name alone would be easy to slip out from under. A
//! name therefore stands for every id that it has ever matched, for any device.

mod places;
mod rematch;
mod resolver;

use std::collections::HashSet;
use std::sync::Arc;

use homeport_core::names::normalized_name;
pub use places::{Place, Places};
use resolver::Resolved;
pub(crate) use resolver::Resolver;

use crate::policy::Entry;

/// Lesser is stricter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// As if it did not exist.
    Hidden,
    WriteOnly,
    Open,
}

/// What one caller may not see in one app. A view takes it out before it matches, counts or limits anything.
#[derive(Default)]
pub struct Restrictions {
    rules: Vec<Rule>,
    places: Arc<Places>,
    /// The ids of the places that an entry may name, as their own name cannot be read for certain.
    in_doubt: HashSet<String>,
}

/// An entry of the policy, with all that it stands for.
struct Rule {
    entry: Entry,
    ids: Arc<HashSet<String>>,
}

impl Restrictions {
    pub(crate) fn new<'e>(entries: impl Iterator<Item = &'e Entry>, resolved: &Resolved) -> Self {
        let rules: Vec<Rule> =
            entries.map(|entry| Rule { entry: entry.clone(), ids: resolved.ids_of(entry) }).collect();
        let names = rules.iter().map(|rule| rule.entry.normalized.as_str());
        let in_doubt = resolved.places.may_be_named(names).flat_map(Place::all_ids).cloned().collect();
        Self { rules, places: Arc::clone(&resolved.places), in_doubt }
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// To a place that is there now, by the ids that [`App::places`](crate::App::places) gave it. One that
    /// appeared since might be any of the hidden ones.
    pub fn access_to_place(&self, ids: &[String]) -> Access {
        let access = |id: &String| match self.is_empty() || self.places.has(id) {
            true => self.access(id),
            false => Access::Hidden,
        };
        ids.iter().map(access).min().unwrap_or(Access::Hidden)
    }

    /// To a member of a place, or to a place that may be gone.
    pub fn access(&self, id: &str) -> Access {
        if self.in_doubt.contains(id) {
            return Access::Hidden;
        }
        let covering = self.rules.iter().filter(|rule| rule.ids.contains(id));
        covering.map(|rule| rule.entry.access).min().unwrap_or(Access::Open)
    }

    pub fn strictest(&self) -> Access {
        self.rules.iter().map(|rule| rule.entry.access).min().unwrap_or(Access::Open)
    }

    /// Whether an entry has this name. The answer depends on the policy alone, so it tells nothing of what exists.
    pub fn has_entry(&self, name: &str) -> bool {
        !self.is_empty() && {
            let name = normalized_name(name);
            self.rules.iter().any(|rule| rule.entry.normalized == name)
        }
    }

    /// The entries and every id that they hide, for a source that filters by itself.
    pub fn names_and_ids(&self) -> impl Iterator<Item = &str> {
        let by_entry = self.rules.iter().flat_map(|rule| rule.ids.iter().chain([&rule.entry.name]));
        by_entry.chain(&self.in_doubt).map(String::as_str)
    }

    /// The entries that have never matched, if some places could not be listed: they may name one of those.
    pub fn unresolved(&self) -> impl Iterator<Item = &str> {
        let unmatched = self.rules.iter().filter(|rule| rule.ids.is_empty() && !self.places.is_complete());
        unmatched.map(|rule| rule.entry.name.as_str())
    }
}
