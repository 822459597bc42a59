//! Which collections are calendars or lists, which is the default, and making, renaming and deleting them.

use homeport_core::collection::{Collection, Collections};
use homeport_core::journal::Journal;
use homeport_core::source::Listing;
use homeport_core::{Error, Result};

use super::index::Index;
use super::splice::UndoHints;
use super::write::FileWrite;
use super::{Format, Library};
use crate::store::{COLOR, Purpose, StoredCollection, TITLE, changed_meanwhile};

impl<F: Format> Collections for Library<F> {
    fn collections(&self) -> Result<Listing<Vec<Collection>>> {
        let index = self.current(false)?;
        let describe = |(default_rank, collection): (usize, &StoredCollection)| Collection {
            id: collection.id.clone(),
            title: collection.title.clone(),
            account: collection.account.clone(),
            kind: collection.kind,
            allows_modify: collection.writable,
            is_immutable: !collection.is_own_and_writable() || collection.single_file.is_some(),
            color: collection.color.clone(),
            is_default: default_rank == 0 && collection.is_own_and_writable(),
            sends_invitations: collection.sends_invitations,
            moves_quietly: self.store.mover().is_some(),
            is_foreign: collection.is_foreign,
            is_transparent: collection.is_transparent,
            lasting_id: collection.lasting_id.clone(),
            is_title_unreadable: collection.title_problem.is_some() && !collection.is_title_guessed,
            is_title_guessed: collection.is_title_guessed,
            is_presumed: collection.purpose != Purpose::ThisContent
                && index.counts_in(&collection.id).own == 0,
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
        let (id, mut properties) = self.store.propose_collection(title)?;
        properties.extend(color.map(|color| (COLOR.to_owned(), color.into())));
        self.write_properties(&id, None, Some(&properties), journal)?;
        self.collection(&id)
    }

    fn rename_collection(&self, id: &str, title: &str, journal: &mut dyn Journal) -> Result<Collection> {
        self.mutable_collection(id)?;
        let _lock = self.store.lock()?;
        let before = self.store.properties(id)?.ok_or_else(changed_meanwhile)?;
        let mut wanted = before.clone();
        wanted.insert(TITLE.to_owned(), title.into());
        self.write_properties(id, Some(&before), Some(&wanted), journal)?;
        self.collection(id)
    }

    /// Items of another kind stay, and their collection with them.
    fn delete_collection(&self, id: &str, only_if_empty: bool, journal: &mut dyn Journal) -> Result<()> {
        let collection = self.mutable_collection(id)?;
        let (_lock, noun) = (self.store.lock()?, self.store.content().collection_noun());
        let index = self.current(true)?;
        if let Some(warning) =
            index.item_warnings().iter().find(|warning| warning.place.as_deref() == Some(id))
        {
            let problem = &warning.text;
            return Err(Error::conflict(format!(
                "The {noun} holds something unreadable, so it stays. {problem}"
            )));
        }
        let is_shared = index.counts_in(id).foreign > 0;
        if is_shared && collection.purpose.accepts_this_content() {
            return Err(Error::conflict(format!(
                "The {noun} also holds another app's items. Move them away first."
            )));
        }
        let filled = index.files_in(id).filter(|(_, items)| !items.is_empty() || !is_shared);
        let addresses: Vec<_> = filled.map(|(address, _)| address.clone()).collect();
        if only_if_empty && index.counts_in(id).own > 0 {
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
            let hints = UndoHints::default();
            self.write_file(
                FileWrite { address, local_id: None, found: Some(&found), incoming: None, hints },
                journal,
            )?;
        }
        if is_shared {
            return Ok(());
        }
        self.write_properties(id, self.store.properties(id)?.as_ref(), None, journal)
    }
}

impl<F: Format> Library<F> {
    pub(super) fn default_collection(&self, journal: &mut dyn Journal) -> Result<StoredCollection> {
        if let Some(collection) = default_of(&*self.current(false)?) {
            return Ok(collection.clone());
        }
        self.writable_collection(
            &self.create_collection(self.store.content().default_title(), None, journal)?.id,
        )
    }

    pub(super) fn writable_collection(&self, id: &str) -> Result<StoredCollection> {
        let noun = self.store.content().collection_noun();
        match self.current(false)?.collections.get(id) {
            Some(collection) if collection.writable => Ok(collection.clone()),
            Some(_) => Err(Error::denied(format!("That {noun} is read-only. Choose another."))),
            None => Err(Error::not_found(format!("That {noun} is gone. Choose another."))),
        }
    }

    fn mutable_collection(&self, id: &str) -> Result<StoredCollection> {
        let collection = self.writable_collection(id)?;
        match &collection.single_file {
            Some(file) => {
                Err(Error::denied(format!("That is the file {file}. Rename or remove it by hand.")))
            }
            None if collection.is_foreign => {
                Err(Error::denied("That is someone else's. Leave the share in its own app."))
            }
            None => Ok(collection),
        }
    }

    fn collection(&self, id: &str) -> Result<Collection> {
        self.collections()?.items.into_iter().find(|found| found.id == id).ok_or_else(changed_meanwhile)
    }
}

fn default_of<F: Format>(index: &Index<F>) -> Option<&StoredCollection> {
    in_default_order(index).into_iter().next().filter(|collection| collection.is_own_and_writable())
}

/// The one that the store prefers comes first, else the usual or first of those known to be this app's. Those that
/// Homeport made come after the others, so that making one never changes the default.
fn in_default_order<F: Format>(index: &Index<F>) -> Vec<&StoredCollection> {
    let mut collections: Vec<_> = index.listed_collections().collect();
    collections.sort_by_cached_key(|collection| {
        let is_known = collection.purpose.accepts_this_content() || index.counts_in(&collection.id).own > 0;
        let is_usual =
            index.content.usual_title().is_some_and(|title| collection.title.eq_ignore_ascii_case(title));
        (
            !collection.is_own_and_writable(),
            !collection.is_preferred,
            collection.made_at,
            collection.single_file.is_some(),
            !is_known,
            !is_usual,
        )
    });
    collections
}
