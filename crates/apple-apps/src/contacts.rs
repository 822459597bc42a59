//! Contacts, over the Contacts framework.

mod card;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use homeport_core::contacts::{Contact, ContactPatch, ContactSource, Group};
use homeport_core::journal::{Journal, Restore};
use homeport_core::search::Indexed;
use homeport_core::source::{Listing, Shared, Snapshot, Source, Status};
use homeport_core::{Error, ErrorKind, OrLog, Result};
use serde::{Deserialize, Serialize};

pub use self::card::{Card, CardSetter, Entry, Image, ListKey, TextKey, Value};
use crate::access::{Access, Permission, Privacy};
use crate::cache::Expiring;
use crate::fault::{Effect, SAVES};
use crate::worker::Worker;
use crate::{Changes, Fault, Outcome, state};

const DEADLINE: Duration = Duration::from_secs(30);
const CARD_KEY: &str = "card:";

/// One `CNContactStore`. Linked cards come unified, and each write is a new `CNSaveRequest`.
pub trait ContactStore {
    /// Without images.
    fn cards(&self) -> Outcome<Vec<Card>>;

    /// The card's identifier may differ from the one asked for.
    fn card(&self, id: &str) -> Outcome<Option<Card>>;

    /// The account that holds the card.
    fn container_of(&self, id: &str) -> Outcome<Option<String>>;

    fn groups(&self) -> Outcome<Vec<Group>>;

    fn members(&self, group_id: &str) -> Outcome<Vec<String>>;

    /// Returns the new card's identifier. `None` is the default account.
    fn add(&self, container_id: Option<&str>, setters: &[CardSetter]) -> Outcome<String>;

    fn update(&self, id: &str, setters: &[CardSetter]) -> Outcome<()>;

    fn delete(&self, id: &str) -> Outcome<()>;

    fn set_membership(&self, id: &str, group_id: &str, is_member: bool) -> Outcome<()>;
}

pub struct AppleContacts {
    access: Access,
    changes: Changes,
    worker: Worker<dyn ContactStore>,
    all: Expiring<Arc<[Shared<Contact>]>>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Filed {
    card: Card,
    container: Option<String>,
    groups: BTreeSet<String>,
}

impl AppleContacts {
    /// `open` makes the contact store when it is first needed, and has it report to the given counter.
    pub fn new(
        privacy: Arc<dyn Privacy>,
        open: impl FnOnce(Changes) -> Box<dyn ContactStore> + Send + 'static,
    ) -> Self {
        let changes = Changes::default();
        let notified = changes.clone();
        Self {
            access: Access::new(Permission::Contacts, privacy),
            worker: Worker::new(move || open(notified)),
            all: Expiring::new(&changes),
            changes,
        }
    }

    fn run<R: Send + 'static>(
        &self,
        effect: Effect,
        call: impl FnOnce(&dyn ContactStore) -> Outcome<R> + Send + 'static,
    ) -> Result<R> {
        self.access.check()?;
        let outcome = self.worker.run(DEADLINE, |store| call(store));
        if effect != Effect::Reads {
            self.changes.note();
        }
        outcome.map_err(|fault| fault.explain(Permission::Contacts, effect))
    }

    fn find(&self, id: &str) -> Result<Option<Filed>> {
        let id = id.to_owned();
        self.run(Effect::Reads, move |store| {
            let Some(card) = store.card(&id)? else { return Ok(None) };
            let mut groups = BTreeSet::new();
            for group in store.groups()? {
                if store.members(&group.id)?.contains(&card.id) {
                    groups.insert(group.id);
                }
            }
            Ok(Some(Filed { container: store.container_of(&card.id)?, card: card.tidied(), groups }))
        })
    }

    fn filed(&self, id: &str) -> Result<Filed> {
        self.find(id)?.ok_or_else(|| Fault::Gone.explain(Permission::Contacts, Effect::Reads))
    }

    /// Makes the card if there is no `before`.
    fn save(
        &self,
        id: &str,
        before: Option<&Filed>,
        wanted: &Filed,
        journal: &mut dyn Journal,
    ) -> Result<Card> {
        let current = before.cloned().unwrap_or_default();
        let setters = current.card.setters(&wanted.card);
        if before.is_some() && setters.is_empty() && current.groups == wanted.groups {
            return Ok(current.card);
        }
        state::begin(journal, &key(id), before, Some(wanted))?;
        let (to_save, container, existing) = (setters.clone(), wanted.container.clone(), id.to_owned());
        let (id, saved) = match before {
            None => (self.run(SAVES, move |store| store.add(container.as_deref(), &to_save))?, Ok(())),
            Some(_) if setters.is_empty() => (existing, Ok(())),
            Some(_) => (id.to_owned(), self.run(SAVES, move |store| store.update(&existing, &to_save))),
        };
        if let Err(unknown) = &saved
            && unknown.kind() == ErrorKind::OutcomeUnknown
        {
            return Err(unknown.clone());
        }
        let regrouped = saved.and_then(|()| self.regroup(&id, &current.groups, &wanted.groups));
        // A failed save of a card that has a note may be partly applied, so even a failure is recorded.
        let after = self.filed(&id)?;
        state::finish(journal, &key(&after.card.id), Some(&after))?;
        regrouped?;
        state::expect_kept(
            "Contacts",
            &setters.iter().map(|setter| after.card.kept(setter)).collect::<Vec<_>>(),
        )?;
        Ok(after.card)
    }

    fn regroup(&self, id: &str, current: &BTreeSet<String>, wanted: &BTreeSet<String>) -> Result<()> {
        for group_id in current.symmetric_difference(wanted) {
            let (id, group_id, is_member) = (id.to_owned(), group_id.clone(), wanted.contains(group_id));
            self.run(SAVES, move |store| match store.set_membership(&id, &group_id, is_member) {
                // The group was deleted since.
                Err(Fault::Gone) => Ok(()),
                outcome => outcome,
            })?;
        }
        Ok(())
    }

    fn remove(&self, before: &Filed, journal: &mut dyn Journal) -> Result<()> {
        let id = before.card.id.clone();
        state::begin(journal, &key(&id), Some(before), None)?;
        self.run(SAVES, move |store| store.delete(&id))?;
        journal.cannot_restore("the card's note, if it had one, which macOS does not show to other apps");
        journal.finish(&key(&before.card.id), None)
    }

    /// The survivor with all that the others add, the others, and what is lost.
    fn united(&self, keep: &Filed, merge_ids: &[&str]) -> Result<(Filed, Vec<Filed>, Vec<String>)> {
        let (mut united, mut others, mut lost) = (keep.clone(), Vec::<Filed>::new(), Vec::new());
        for id in merge_ids {
            let other = self.filed(id)?;
            if others.iter().chain([keep]).any(|seen| seen.card.id == other.card.id) {
                return Err(Error::invalid(
                    "Two of these ids are linked cards of one contact, so deleting one would delete both. Leave it out.",
                ));
            }
            let mut left_behind = united.card.absorb(&other.card);
            // A group takes only cards of its own account.
            if other.container == keep.container {
                united.groups.extend(other.groups.iter().cloned());
            } else if !other.groups.is_subset(&keep.groups) {
                left_behind.push("groups in another account");
            }
            left_behind.dedup();
            lost.extend(left_behind.iter().map(|what| format!("the {what} of {id}")));
            others.push(other);
        }
        lost.push("any note on the deleted cards, which macOS does not show to other apps".to_owned());
        Ok((united, others, lost))
    }
}

impl ContactSource for AppleContacts {
    fn contacts(&self) -> Result<Snapshot<Contact>> {
        self.access.check()?;
        let load = || Ok(self.run(Effect::Reads, |store| store.cards())?.iter().map(shown).collect());
        Ok(Listing { items: self.all.get(load)?, warnings: Vec::new() })
    }

    fn groups(&self) -> Result<Listing<Vec<Group>>> {
        Ok(Listing { items: self.run(Effect::Reads, |store| store.groups())?, warnings: Vec::new() })
    }

    fn create_contact(&self, patch: &ContactPatch, journal: &mut dyn Journal) -> Result<Shared<Contact>> {
        let mut card = Card::default().patched(patch);
        card.is_company =
            card.text(TextKey::GivenName).is_empty() && card.text(TextKey::FamilyName).is_empty();
        Ok(shown(&self.save(&state::unsaved_id(), None, &Filed { card, ..Filed::default() }, journal)?))
    }

    fn update_contact(
        &self,
        id: &str,
        patch: &ContactPatch,
        journal: &mut dyn Journal,
    ) -> Result<Shared<Contact>> {
        let before = self.filed(id)?;
        let wanted = Filed { card: before.card.clone().patched(patch), ..before.clone() };
        Ok(shown(&self.save(&before.card.id, Some(&before), &wanted, journal)?))
    }

    fn delete_contact(&self, id: &str, journal: &mut dyn Journal) -> Result<()> {
        self.remove(&self.filed(id)?, journal)
    }

    fn merge_contacts(
        &self,
        keep_id: &str,
        merge_ids: &[&str],
        patch: &ContactPatch,
        journal: &mut dyn Journal,
    ) -> Result<Shared<Contact>> {
        let keep = self.filed(keep_id)?;
        let (mut united, others, _) = self.united(&keep, merge_ids)?;
        // The patch has the last word on these, since it knows when two spellings are one number.
        let planned = [
            (ListKey::Phones, &patch.phones),
            (ListKey::Emails, &patch.emails),
            (ListKey::Urls, &patch.urls),
        ];
        for (key, _) in planned.into_iter().filter(|(_, list)| list.is_none()) {
            united.card.lists.insert(key, keep.card.lists.get(&key).cloned().unwrap_or_default());
        }
        united.card = united.card.patched(patch);
        // The others go only once the survivor has been read back whole.
        let survivor = self.save(&keep.card.id, Some(&keep), &united, journal)?;
        others.iter().try_for_each(|other| self.remove(other, journal))?;
        Ok(shown(&survivor))
    }

    fn lost_on_merge(&self, keep_id: &str, merge_ids: &[&str]) -> Result<Vec<String>> {
        Ok(self.united(&self.filed(keep_id)?, merge_ids)?.2)
    }

    fn lost_on_delete(&self) -> Option<&'static str> {
        Some("the card's note, which macOS does not show to other apps; linked cards come back as one")
    }
}

impl Restore for AppleContacts {
    fn state(&self, key: &str) -> Result<Option<Vec<u8>>> {
        Ok(state::encode(self.find(id_in(key)?)?.as_ref()))
    }

    fn restore(
        &self,
        key: &str,
        current: Option<&[u8]>,
        wanted: Option<&[u8]>,
        journal: &mut dyn Journal,
    ) -> Result<()> {
        let id = id_in(key)?;
        let now = self.find(id)?;
        state::expect_unchanged(now.as_ref(), current)?;
        match (now, state::decode::<Filed>(wanted)?) {
            (None, None) => Ok(()),
            (Some(now), None) => self.remove(&now, journal),
            (now, Some(wanted)) => self.save(id, now.as_ref(), &wanted, journal).map(drop),
        }
    }
}

impl Source for AppleContacts {
    fn status(&self) -> Status {
        self.access.status()
    }

    fn warm(&self) {
        if !self.status().is_failure() {
            self.contacts().or_log("loading contacts");
        }
    }
}

fn shown(card: &Card) -> Shared<Contact> {
    Indexed::shared(card.shown())
}

fn key(id: &str) -> String {
    format!("{CARD_KEY}{id}")
}

fn id_in(key: &str) -> Result<&str> {
    key.strip_prefix(CARD_KEY).ok_or_else(state::foreign_record)
}
