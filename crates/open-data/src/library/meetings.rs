//! Writing items with attendees on a server that mails them: moving one, and restoring one.

use homeport_core::Result;
use homeport_core::journal::Journal;

use super::layout::Layout;
use super::undo::Key;
use super::{Format, Library};
use crate::store::{Address, StoredCollection, changed_meanwhile, lines};

/// The states of a [`Key::Move`]. They say only where the item is, since moving it back loses no later edit.
const AT_SOURCE: &[u8] = b"source";
const AT_DESTINATION: &[u8] = b"destination";

impl<F: Format> Library<F> {
    /// Whether a copy and a deletion would be mailed, and the store can move the item instead.
    pub(super) fn needs_a_move(&self, home: &StoredCollection, text: &[u8]) -> bool {
        self.store.mover().is_some() && home.sends_invitations && has_attendees(text)
    }

    pub(super) fn move_state(&self, from: &Address, to: &Address) -> Result<Option<Vec<u8>>> {
        Ok(match (self.store.get(from)?, self.store.get(to)?) {
            (Some(_), None) => Some(AT_SOURCE.into()),
            (None, Some(_)) => Some(AT_DESTINATION.into()),
            _ => None,
        })
    }

    pub(super) fn move_item(&self, from: &Address, to: &Address, journal: &mut dyn Journal) -> Result<()> {
        self.restore_move(from, to, Some(AT_DESTINATION), journal)
    }

    pub(super) fn restore_move(
        &self,
        from: &Address,
        to: &Address,
        wanted: Option<&[u8]>,
        journal: &mut dyn Journal,
    ) -> Result<()> {
        let (before, here, there) = match wanted {
            Some(AT_SOURCE) => (AT_DESTINATION, to, from),
            _ => (AT_SOURCE, from, to),
        };
        let (mover, found) = self.store.mover().zip(self.store.get(here)?).ok_or_else(changed_meanwhile)?;
        self.writable_collection(&there.collection_id)?;
        let key = Key::moved(from, to).to_string();
        journal.begin(&key, Some(before), wanted)?;
        mover.move_to(&found, there)?;
        journal.finish(&key, wanted)
    }

    /// A restored file, as a new revision if it is a meeting that the account organises.
    pub(super) fn as_revision(
        &self,
        address: &Address,
        current: Option<&[u8]>,
        restored: Vec<u8>,
    ) -> Result<Vec<u8>> {
        let index = self.current(false)?;
        let is_organised_here = index.collections.get(&address.collection_id).is_some_and(|collection| {
            // A quoted parameter before the address may hold a colon.
            let is_owner = |organizer: String| {
                collection
                    .owner_addresses
                    .iter()
                    .any(|own| organizer.to_lowercase().ends_with(&format!("mailto:{own}")))
            };
            collection.sends_invitations
                && lines::each(&restored).filter_map(|line| lines::value_of(line, "ORGANIZER")).any(is_owner)
        });
        drop(index);
        let layout = Layout::of(&restored, self.store.content());
        if !is_organised_here || !has_attendees(&restored) || layout.items.len() != 1 || layout.has_foreign()
        {
            return Ok(restored);
        }
        Ok(self.format.superseding(&restored, current)?.unwrap_or(restored))
    }
}

fn has_attendees(text: &[u8]) -> bool {
    lines::each(text).any(|line| lines::value_of(line, "ATTENDEE").is_some())
}
