//! Which shelves are calendars or lists, which is the default, and making, renaming and deleting them.

use homeport_core::collection::{Collection, Collections};
use homeport_core::journal::Journal;
use homeport_core::source::Listing;
use homeport_core::{Error, Result};

use super::index::Index;
use super::splice::Placement;
use super::write::Swap;
use super::{Format, Library};
use crate::store::{COLOR, Shelf, TITLE, changed_meanwhile};

impl<F: Format> Collections for Library<F> {
    fn collections(&self) -> Result<Listing<Vec<Collection>>> {
        let index = self.current(false)?;
        let default = default_of(&index).map(|shelf| &shelf.id);
        let describe = |shelf: &Shelf| Collection {
            id: shelf.id.clone(),
            title: shelf.title.clone(),
            account: shelf.account.clone(),
            kind: shelf.kind,
            allows_modify: shelf.writable,
            is_immutable: !shelf.writable || shelf.sole_resource.is_some(),
            color: shelf.color.clone(),
            is_default: default == Some(&shelf.id),
            sends_invitations: shelf.sends_invitations,
        };
        Ok(Listing { items: ours(&index).map(describe).collect(), warnings: index.warnings() })
    }

    fn create_collection(
        &self,
        title: &str,
        color: Option<&str>,
        journal: &mut dyn Journal,
    ) -> Result<Collection> {
        drop(self.current(true)?);
        let _lock = self.store.lock()?;
        let (id, mut label) = self.store.propose_shelf(title)?;
        label.extend(color.map(|color| (COLOR.to_owned(), color.into())));
        self.swap_label(&id, None, Some(&label), journal)?;
        self.collection(&id)
    }

    fn rename_collection(&self, id: &str, title: &str, journal: &mut dyn Journal) -> Result<Collection> {
        self.mutable_shelf(id)?;
        let _lock = self.store.lock()?;
        let before = self.store.label(id)?.ok_or_else(changed_meanwhile)?;
        let mut wanted = before.clone();
        wanted.insert(TITLE.to_owned(), title.into());
        self.swap_label(id, Some(&before), Some(&wanted), journal)?;
        self.collection(id)
    }

    /// Items of another kind stay, and their shelf with them.
    fn delete_collection(&self, id: &str, only_if_empty: bool, journal: &mut dyn Journal) -> Result<()> {
        let shelf = self.mutable_shelf(id)?;
        let (_lock, noun) = (self.store.lock()?, self.store.content().shelf_noun());
        let index = self.current(true)?;
        if let Some(warning) = index.warnings().iter().find(|warning| warning.place.as_deref() == Some(id)) {
            let problem = &warning.text;
            return Err(Error::conflict(format!(
                "The {noun} holds something unreadable, so it stays. {problem}"
            )));
        }
        let is_shared = index.tally(id).foreign > 0;
        if is_shared && shelf.is_for_content == Some(true) {
            return Err(Error::conflict(format!(
                "The {noun} also holds another app's items. Move them away first."
            )));
        }
        let filled = index.files_in(id).filter(|(_, items)| !items.is_empty() || !is_shared);
        let addresses: Vec<_> = filled.map(|(address, _)| address.clone()).collect();
        if only_if_empty && index.tally(id).own > 0 {
            return Err(Error::conflict(format!(
                "The {noun} is not empty any more, so it stays. Look at it again."
            )));
        }
        drop(index);

        for address in &addresses {
            let Some(found) = self.store.get(address)? else { continue };
            if !self.current(false)?.is_at(&found) {
                return Err(changed_meanwhile());
            }
            let placement = Placement::default();
            self.swap(Swap { address, slot: None, found: Some(&found), incoming: None, placement }, journal)?;
        }
        if is_shared {
            return Ok(());
        }
        self.swap_label(id, self.store.label(id)?.as_ref(), None, journal)
    }
}

impl<F: Format> Library<F> {
    pub(super) fn default_shelf(&self, journal: &mut dyn Journal) -> Result<Shelf> {
        if let Some(shelf) = default_of(&*self.current(false)?) {
            return Ok(shelf.clone());
        }
        self.writable_shelf(&self.create_collection(self.store.content().default_title(), None, journal)?.id)
    }

    pub(super) fn writable_shelf(&self, id: &str) -> Result<Shelf> {
        let noun = self.store.content().shelf_noun();
        match self.current(false)?.shelves.get(id) {
            Some(shelf) if shelf.writable => Ok(shelf.clone()),
            Some(_) => Err(Error::denied(format!("That {noun} is read-only. Choose another."))),
            None => Err(Error::not_found(format!("That {noun} is gone. Choose another."))),
        }
    }

    fn mutable_shelf(&self, id: &str) -> Result<Shelf> {
        let shelf = self.writable_shelf(id)?;
        match &shelf.sole_resource {
            Some(file) => {
                Err(Error::denied(format!("That is the file {file}. Rename or remove it by hand.")))
            }
            None => Ok(shelf),
        }
    }

    fn collection(&self, id: &str) -> Result<Collection> {
        self.collections()?.items.into_iter().find(|found| found.id == id).ok_or_else(changed_meanwhile)
    }
}

/// A shelf is ours if it holds our kind of item, says that it is for them, or says and holds nothing else.
fn ours<F: Format>(index: &Index<F>) -> impl Iterator<Item = &Shelf> {
    index.shelves.values().filter(|shelf| {
        let tally = index.tally(&shelf.id);
        tally.own > 0 || shelf.is_for_content.unwrap_or(tally.foreign == 0)
    })
}

/// The one that the store prefers, else the usual or first of those known to be ours. Making a shelf never changes it.
fn default_of<F: Format>(index: &Index<F>) -> Option<&Shelf> {
    ours(index).filter(|shelf| shelf.writable).min_by_key(|shelf| {
        let is_known = shelf.is_for_content == Some(true) || index.tally(&shelf.id).own > 0;
        let is_usual =
            index.content.usual_title().is_some_and(|title| shelf.title.eq_ignore_ascii_case(title));
        (!shelf.is_preferred, shelf.made_at, shelf.sole_resource.is_some(), !is_known, !is_usual)
    })
}
