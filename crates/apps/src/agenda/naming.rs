//! Finds the calendar or list that a caller names, among those that they may see.

use homeport_core::collection::Collection;
use homeport_core::text::{first_chars, same_text};
use homeport_core::{Error, Result};

use super::view::CollectionsView;

const CANDIDATES_SHOWN: usize = 30;

impl CollectionsView<'_> {
    /// What an error may call it.
    pub(super) fn label<'c>(&self, collection: &'c Collection) -> &'c str {
        if self.call.may_read() { &collection.title } else { &collection.id }
    }

    pub fn get(&self, id: &str) -> Option<&Collection> {
        self.all.iter().find(|one| one.id == id)
    }

    pub fn ids(&self) -> Vec<&str> {
        self.all.iter().map(|one| one.id.as_str()).collect()
    }

    pub fn title_of(&self, id: &str) -> &str {
        self.get(id).map_or("", |one| &one.title)
    }

    /// By id, or else by exact title.
    pub fn named(&self, name: &str) -> Result<&Collection> {
        self.get(name).map_or_else(|| self.titled(name), Ok)
    }

    /// From a pair of arguments such as `list` and `listId`, if either is given.
    pub fn chosen(&self, title: Option<&str>, id: Option<&str>) -> Result<Option<&Collection>> {
        let is_given = |text: &&str| !text.trim().is_empty();
        match (id.filter(is_given), title.filter(is_given)) {
            (Some(id), _) => self.named(id).map(Some),
            (None, Some(title)) => self.titled(title).map(Some),
            (None, None) => Ok(None),
        }
    }

    /// Where a new item goes: the one chosen, or else the default.
    pub fn destination(&self, title: Option<&str>, id: Option<&str>) -> Result<&Collection> {
        let default = || self.all.iter().find(|one| one.is_default && one.allows_modify);
        let Some(found) = self.chosen(title, id)?.or_else(default) else {
            let noun = self.kind.noun;
            return Err(Error::invalid(format!("There is no default {noun}, so name one. {}", self.offer())));
        };
        self.writable(&found.id)
    }

    pub fn writable(&self, id: &str) -> Result<&Collection> {
        let found = self.get(id).ok_or_else(|| self.unknown(id))?;
        if !found.allows_modify {
            let (noun, title) = (self.kind.noun, self.label(found));
            return Err(Error::denied(format!(
                "The {noun} \"{title}\" is read-only. Use one whose allowsModify is true."
            )));
        }
        Ok(found)
    }

    /// A folder's id is often its title too, so a shared title is ambiguous even when it is also an id.
    fn titled(&self, title: &str) -> Result<&Collection> {
        match self.all.iter().filter(|one| same_text(&one.title, title)).collect::<Vec<_>>()[..] {
            [] => self.get(title).ok_or_else(|| self.unknown(title)),
            [only] => Ok(only),
            ref several => Err(Error::invalid(format!(
                "{} {noun}s are called \"{title}\". Name one by its id ({noun}Id): {}.",
                several.len(),
                self.described(several.iter().copied()),
                noun = self.kind.noun
            ))),
        }
    }

    fn unknown(&self, name: &str) -> Error {
        let (noun, name) = (self.kind.noun, first_chars(name, 100));
        Error::not_found(format!("There is no {noun} \"{name}\". {}", self.offer()))
    }

    fn offer(&self) -> String {
        match self.all.is_empty() {
            true => format!("Create one with {}.", self.kind.tool),
            false if self.call.may_read() => format!("Choose from: {}.", self.described(self.all.iter())),
            false => "Listing them needs the `read` scope.".to_owned(),
        }
    }

    fn described<'c>(&self, candidates: impl ExactSizeIterator<Item = &'c Collection>) -> String {
        let more = if candidates.len() > CANDIDATES_SHOWN { ", and more" } else { "" };
        let describe = |one: &Collection| match self.call.may_read() {
            true => format!("\"{}\" (id {}, account {})", one.title, one.id, one.account),
            false => one.id.clone(),
        };
        candidates.take(CANDIDATES_SHOWN).map(describe).collect::<Vec<_>>().join(", ") + more
    }
}
