//! Which shelves are calendars or lists, which is the default, and making, renaming and deleting them.

use homeport_core::collection::{Collection, Collections};
use homeport_core::journal::Journal;
use homeport_core::source::Listing;
use homeport_core::{Error, Result};

use super::index::Index;
use super::splice::Placement;
use super::write::Swap;
use super::{Format, Library};
use crate::store::{COLOR, Purpose, Shelf, TITLE, changed_meanwhile};

impl<F: Format> Collections for Library<F> {
    fn collections(&self) -> Result<Listing<Vec<Collection>>> {
        let index = self.current(false)?;
        let describe = |(default_rank, shelf): (usize, &Shelf)| Collection {
            id: shelf.id.clone(),
            title: shelf.title.clone(),
            account: shelf.account.clone(),
            kind: shelf.kind,
            allows_modify: shelf.writable,
            is_immutable: !shelf.writable || shelf.sole_resource.is_some(),
            color: shelf.color.clone(),
            is_default: default_rank == 0 && shelf.writable,
            sends_invitations: shelf.sends_invitations,
            lasting_id: shelf.lasting_id.clone(),
            is_title_unreadable: shelf.title_problem.is_some(),
            is_presumed: shelf.purpose != Purpose::ThisContent && index.tally(&shelf.id).own == 0,
            default_rank,
        };
        let mut items: Vec<_> = in_default_order(&index).into_iter().enumerate().map(describe).collect();
        items.sort_unstable_by(|one, other| one.id.cmp(&other.id));
        Ok(Listing { items, warnings: index.warnings() })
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
        if let Some(warning) =
            index.item_warnings().iter().find(|warning| warning.place.as_deref() == Some(id))
        {
            let problem = &warning.text;
            return Err(Error::conflict(format!(
                "The {noun} holds something unreadable, so it stays. {problem}"
            )));
        }
        let is_shared = index.tally(id).foreign > 0;
        if is_shared && shelf.purpose.accepts_this_content() {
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

fn default_of<F: Format>(index: &Index<F>) -> Option<&Shelf> {
    in_default_order(index).into_iter().next().filter(|shelf| shelf.writable)
}

/// The one that the store prefers comes first, else the usual or first of those known to be this app's. Those that
/// Homeport made come after the others, so that making one never changes the default.
fn in_default_order<F: Format>(index: &Index<F>) -> Vec<&Shelf> {
    let mut shelves: Vec<_> = index.listed_shelves().collect();
    shelves.sort_by_cached_key(|shelf| {
        let is_known = shelf.purpose.accepts_this_content() || index.tally(&shelf.id).own > 0;
        let is_usual =
            index.content.usual_title().is_some_and(|title| shelf.title.eq_ignore_ascii_case(title));
        (
            !shelf.writable,
            !shelf.is_preferred,
            shelf.made_at,
            shelf.sole_resource.is_some(),
            !is_known,
            !is_usual,
        )
    });
    shelves
}
