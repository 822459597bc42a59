//! An event store behind its permission and deadline, and its calendars or lists.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use homeport_core::collection::{Collection, CollectionKind};
use homeport_core::journal::Journal;
use homeport_core::source::{Listing, Warning};
use homeport_core::{Error, Result};
use jiff::tz::TimeZone;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Entity, EventKit, Item, StoredCalendar, case};
use crate::access::{Access, Permission, Privacy};
use crate::cache::Expiring;
use crate::components::zone_or;
use crate::fault::{self, Effect, SAVES};
use crate::worker::Worker;
use crate::{Changes, Fault, Outcome, state};

const DEADLINE: Duration = Duration::from_secs(30);
/// A long-lived store goes stale, but a reset is too slow for each of the many look-ups in one tool call.
const RESET_AFTER: Duration = Duration::from_millis(250);
pub const COLLECTION_KEY: &str = "collection:";

pub struct Store {
    entity: Entity,
    permission: Permission,
    pub access: Access,
    pub changes: Changes,
    worker: Worker<dyn EventKit>,
    last_reset: Expiring<()>,
    calendars: Expiring<Vec<Collection>>,
    /// A calendar that an undo brings back has a new identifier, while its items' states name the old one.
    successors: Mutex<HashMap<String, String>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct CollectionState {
    source_id: String,
    title: String,
    color: Option<[u8; 3]>,
}

impl Store {
    pub fn new(
        entity: Entity,
        privacy: Arc<dyn Privacy>,
        open: impl FnOnce(Changes) -> Box<dyn EventKit> + Send + 'static,
    ) -> Self {
        let permission = if entity == Entity::Event { Permission::Calendar } else { Permission::Reminders };
        let changes = Changes::default();
        let notified = changes.clone();
        Self {
            entity,
            permission,
            access: Access::new(permission, privacy),
            worker: Worker::new(move || open(notified)),
            last_reset: Expiring::after(RESET_AFTER, &changes),
            calendars: Expiring::new(&changes),
            changes,
            successors: Mutex::default(),
        }
    }

    pub fn read<R: Send + 'static>(
        &self,
        call: impl FnOnce(&dyn EventKit) -> Outcome<R> + Send + 'static,
    ) -> Result<R> {
        self.run(Effect::Reads, call)
    }

    pub fn write<R: Send + 'static>(
        &self,
        call: impl FnOnce(&dyn EventKit) -> Outcome<R> + Send + 'static,
    ) -> Result<R> {
        let result = self.run(SAVES, call);
        // The notification for our own save comes too late for the next read.
        self.changes.note();
        result
    }

    fn run<R: Send + 'static>(
        &self,
        effect: Effect,
        call: impl FnOnce(&dyn EventKit) -> Outcome<R> + Send + 'static,
    ) -> Result<R> {
        self.access.check()?;
        let reset = || self.worker.run(DEADLINE, |kit| kit.reset());
        self.last_reset.get(|| reset().map_err(|fault| fault.explain(self.permission, Effect::Reads)))?;
        self.worker.run(DEADLINE, |kit| call(kit)).map_err(|fault| fault.explain(self.permission, effect))
    }

    pub fn gone(&self) -> Error {
        Fault::Gone.explain(self.permission, Effect::Reads)
    }

    /// The zone of all-day events and floating times, which need not be the server's.
    pub fn mac_zone(&self) -> Result<TimeZone> {
        Ok(zone_or(Some(&self.read(|kit| kit.default_zone())?), &TimeZone::system()))
    }

    pub fn collections(&self) -> Result<Listing<Vec<Collection>>> {
        self.access.check()?;
        let items = self.calendars.get(|| Ok(self.ranked(&self.stored_calendars()?)))?;
        let app = self.permission.app();
        let untitled = items.iter().filter(|collection| collection.is_title_unreadable).map(
            |Collection { id, .. }| {
                let text =
                    format!("{app} gave no title for the calendar or list with id {id}. Name it in {app}.");
                Warning { place: Some(id.clone()), text }
            },
        );
        Ok(Listing { warnings: untitled.collect(), items })
    }

    pub fn create_collection(
        &self,
        title: &str,
        color: Option<&str>,
        journal: &mut dyn Journal,
    ) -> Result<Collection> {
        let mut siblings = self.stored_calendars()?;
        siblings.retain(|calendar| calendar.allows_modifications);
        // After the default's account come iCloud and the Mac's own, which always take new ones.
        let is_apples =
            |calendar: &StoredCalendar| calendar.source_title == "iCloud" || calendar.source_type == 0;
        siblings.sort_by_key(|calendar| (!calendar.is_default, !is_apples(calendar)));
        let mut seen = HashSet::new();
        siblings.retain(|calendar| seen.insert(calendar.source_id.clone()));
        let rgb = |color: &str| u32::from_str_radix(color.trim_start_matches('#'), 16).ok();
        let color = color.and_then(rgb).map(|rgb| [16, 8, 0].map(|shift| (rgb >> shift) as u8));
        let app = self.permission.app();
        let mut refusal = Error::unavailable(format!("{app} has no account to add to. Set one up in {app}."));
        for sibling in siblings {
            let wanted = CollectionState { source_id: sibling.source_id, title: title.to_owned(), color };
            match self.add(&state::unsaved_id(), wanted, journal) {
                Err(error) if fault::is_refused_by_account(&error) => refusal = error,
                outcome => return outcome,
            }
        }
        Err(refusal)
    }

    pub fn rename_collection(&self, id: &str, title: &str, journal: &mut dyn Journal) -> Result<Collection> {
        let before = CollectionState::of(&self.calendar(id)?);
        let intended = CollectionState { title: title.to_owned(), ..before.clone() };
        state::begin(journal, &key(id), Some(&before), Some(&intended))?;
        let owned_id = id.to_owned();
        self.write(move |kit| kit.rename_calendar(&owned_id, &intended.title))?;
        self.finish(id, journal)
    }

    /// Removes a collection in one step, where removing its items one by one would take minutes and, for events,
    /// tell their attendees. `items` are the keys and states of what it holds.
    pub fn remove_collection(
        &self,
        id: &str,
        items: &[(String, Vec<u8>)],
        only_if_empty: bool,
        journal: &mut dyn Journal,
    ) -> Result<()> {
        let calendar = self.calendar(id)?;
        if only_if_empty && !items.is_empty() {
            return Err(Error::conflict("It is not empty, so it was kept. Move or delete its items first."));
        }
        if calendar.is_mixed {
            return Err(Error::denied(
                "It holds both events and reminders, and deleting it would take both. Delete it in Calendar.",
            ));
        }
        if calendar.is_immutable {
            return Err(Error::denied("Its account does not let apps delete it. Do it where it is kept."));
        }
        for (key, before) in items {
            journal.begin(key, Some(before), None)?;
            journal.finish(key, None)?;
        }
        state::begin(journal, &key(id), Some(&CollectionState::of(&calendar)), None)?;
        self.write(move |kit| kit.remove_calendar(&calendar.id))?;
        journal.finish(&key(id), None)
    }

    pub fn collection_state(&self, id: &str) -> Result<Option<Vec<u8>>> {
        Ok(state::encode(self.find(id)?.as_ref().map(CollectionState::of).as_ref()))
    }

    /// `remove` deletes the collection if it is empty.
    pub fn restore_collection(
        &self,
        id: &str,
        (current, wanted): (Option<&[u8]>, Option<&[u8]>),
        journal: &mut dyn Journal,
        remove: impl FnOnce(&mut dyn Journal) -> Result<()>,
    ) -> Result<()> {
        let now = self.find(id)?.as_ref().map(CollectionState::of);
        state::expect_unchanged(now.as_ref(), current)?;
        match (now, state::decode::<CollectionState>(wanted)?) {
            (None, None) => {}
            (Some(_), None) => remove(journal)?,
            (Some(_), Some(wanted)) => drop(self.rename_collection(id, &wanted.title, journal)?),
            (None, Some(wanted)) => {
                let successor = self.add(id, wanted, journal)?.id;
                self.successors.lock().insert(id.to_owned(), successor);
            }
        }
        Ok(())
    }

    /// Points an item from the journal at its calendar as that is now known. If the calendar is gone, an item that
    /// still exists stays where it is `now`.
    pub fn rehome(&self, item: &mut Item, now: Option<&Item>) -> Result<()> {
        while let Some(successor) = self.successors.lock().get(&item.calendar_id) {
            item.calendar_id.clone_from(successor);
        }
        if self.find(&item.calendar_id)?.is_none() {
            let gone =
                || Error::conflict("Its calendar or list has been deleted since. Create the item again.");
            item.calendar_id.clone_from(&now.ok_or_else(gone)?.calendar_id);
        }
        Ok(())
    }

    fn add(&self, former_id: &str, wanted: CollectionState, journal: &mut dyn Journal) -> Result<Collection> {
        state::begin(journal, &key(former_id), None, Some(&wanted))?;
        let entity = self.entity;
        let id =
            self.write(move |kit| kit.add_calendar(entity, &wanted.source_id, &wanted.title, wanted.color))?;
        self.finish(&id, journal)
    }

    fn finish(&self, id: &str, journal: &mut dyn Journal) -> Result<Collection> {
        let calendars = self.stored_calendars()?;
        let position = calendars.iter().position(|calendar| calendar.id == id).ok_or_else(|| self.gone())?;
        state::finish(journal, &key(id), Some(&CollectionState::of(&calendars[position])))?;
        Ok(self.ranked(&calendars).swap_remove(position))
    }

    fn stored_calendars(&self) -> Result<Vec<StoredCalendar>> {
        let entity = self.entity;
        self.read(move |kit| kit.calendars(entity))
    }

    fn find(&self, id: &str) -> Result<Option<StoredCalendar>> {
        Ok(self.stored_calendars()?.into_iter().find(|calendar| calendar.id == id))
    }

    fn calendar(&self, id: &str) -> Result<StoredCalendar> {
        self.find(id)?.ok_or_else(|| self.gone())
    }

    /// The calendars in the same order, each with its rank as a default.
    fn ranked(&self, calendars: &[StoredCalendar]) -> Vec<Collection> {
        let keys = || calendars.iter().map(default_order).zip(0_usize..);
        let rank = |own| keys().filter(|other| *other < own).count();
        calendars.iter().zip(keys()).map(|(calendar, key)| self.collection(calendar, rank(key))).collect()
    }

    fn collection(&self, calendar: &StoredCalendar, default_rank: usize) -> Collection {
        use CollectionKind::{Birthdays, CalDav, Exchange, Local, MobileMe, Subscribed, Unknown};
        let kinds = [Local, Exchange, CalDav, MobileMe, Subscribed, Birthdays];
        let account_kind = case(&kinds, calendar.source_type).unwrap_or(Unknown);
        let kind = if calendar.is_subscribed { Subscribed } else { account_kind };
        Collection {
            id: calendar.id.clone(),
            title: calendar.title.clone(),
            account: calendar.source_title.clone(),
            kind,
            allows_modify: calendar.allows_modifications,
            is_immutable: calendar.is_immutable,
            color: calendar.color.map(|[red, green, blue]| format!("#{red:02X}{green:02X}{blue:02X}")),
            is_default: calendar.is_default,
            // A local calendar counts too: Calendar hands its invitations to Mail.
            sends_invitations: self.entity == Entity::Event && !matches!(kind, Subscribed | Birthdays),
            moves_quietly: false,
            is_foreign: false,
            is_transparent: false,
            lasting_id: None,
            is_title_unreadable: calendar.title.trim().is_empty(),
            is_title_guessed: false,
            is_presumed: false,
            default_rank,
        }
    }
}

impl CollectionState {
    fn of(calendar: &StoredCalendar) -> Self {
        Self { source_id: calendar.source_id.clone(), title: calendar.title.clone(), color: calendar.color }
    }
}

fn default_order(calendar: &StoredCalendar) -> (bool, bool) {
    (!calendar.allows_modifications, !calendar.is_default)
}

fn key(id: &str) -> String {
    format!("{COLLECTION_KEY}{id}")
}
