//! Reminders, over EventKit.

use std::collections::HashSet;
use std::sync::Arc;

use homeport_core::collection::{Collection, Collections};
use homeport_core::journal::{Journal, Restore};
use homeport_core::reminders::{NewReminder, Reminder, ReminderPatch, ReminderSource};
use homeport_core::search::Indexed;
use homeport_core::source::{Edit, Listing, Shared, Snapshot, Source, Status};
use homeport_core::time::Moment;
use homeport_core::{OrLog, Result};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::access::Privacy;
use crate::cache::Expiring;
use crate::components::{Components, zone_or};
use crate::event_kit::store::{COLLECTION_KEY, Store};
use crate::event_kit::{Entity, EventKit, ReminderSetter, StoredReminder, alarms, rules};
use crate::{Changes, fault, state};

const REMINDER_KEY: &str = "reminder:";
const UNSEEN: &str =
    "tags, flags, subtask nesting, sections, images and sharing, which macOS does not show to other apps";

pub struct AppleReminders {
    store: Store,
    zone: TimeZone,
    all: Expiring<Arc<[Shared<Reminder>]>>,
}

impl AppleReminders {
    /// `open` makes the event store when it is first needed, and has it report to the given counter.
    pub fn new(
        zone: TimeZone,
        privacy: Arc<dyn Privacy>,
        open: impl FnOnce(Changes) -> Box<dyn EventKit> + Send + 'static,
    ) -> Self {
        let store = Store::new(Entity::Reminder, privacy, open);
        Self { all: Expiring::new(&store.changes), store, zone }
    }

    fn stored(&self, id: &str) -> Result<Option<StoredReminder>> {
        let id = id.to_owned();
        Ok(self.store.read(move |kit| kit.reminder(&id))?.map(tidied))
    }

    fn stored_in(&self, list_id: Option<&str>) -> Result<Vec<StoredReminder>> {
        let list_id = list_id.map(str::to_owned);
        Ok(self.store.read(move |kit| kit.reminders(list_id.as_deref()))?.into_iter().map(tidied).collect())
    }

    fn edit(
        &self,
        before: Option<&StoredReminder>,
        patch: &ReminderPatch,
        journal: &mut dyn Journal,
    ) -> Result<Shared<Reminder>> {
        let mac_zone = self.store.mac_zone()?;
        let wanted = self.patched(before.cloned().unwrap_or_default(), patch, &mac_zone)?;
        let id = before.map_or_else(state::unsaved_id, |before| before.id.clone());
        let completes = wanted.is_completed && before.is_some_and(|before| !before.is_completed);
        let stored = if completes && !wanted.item.rules.is_empty() {
            self.advance(&id, before, &wanted, journal)?
        } else {
            let stored = self.save(&id, before, &wanted, journal)?;
            expect_kept(&stored, &before.cloned().unwrap_or_default(), &wanted, &mac_zone)?;
            stored
        };
        Ok(shown(&stored, &mac_zone))
    }

    /// Completing a repeating reminder moves it on and leaves a completed copy, which an undo must remove.
    fn advance(
        &self,
        id: &str,
        before: Option<&StoredReminder>,
        wanted: &StoredReminder,
        journal: &mut dyn Journal,
    ) -> Result<StoredReminder> {
        let list = Some(wanted.item.calendar_id.as_str());
        let known: HashSet<String> = self.stored_in(list)?.into_iter().map(|reminder| reminder.id).collect();
        let stored = self.save(id, before, wanted, journal)?;
        let is_copy = |other: &StoredReminder| {
            other.id != stored.id && !known.contains(&other.id) && other.item.title == stored.item.title
        };
        let Some(copy) = self.stored_in(list)?.into_iter().find(is_copy) else {
            if !stored.is_completed {
                journal
                    .cannot_restore("the completed copy that Reminders adds, which an undo leaves in place");
            }
            return Ok(stored);
        };
        state::record_new(journal, &key(&copy.id), &copy)?;
        Ok(if stored.is_completed && !copy.is_completed { copy } else { stored })
    }

    fn save(
        &self,
        id: &str,
        before: Option<&StoredReminder>,
        wanted: &StoredReminder,
        journal: &mut dyn Journal,
    ) -> Result<StoredReminder> {
        if before == Some(wanted) {
            return Ok(wanted.clone());
        }
        state::begin(journal, &key(id), before, Some(wanted))?;
        match (self.finish_saving(before, wanted, journal), before) {
            (Err(error), Some(before))
                if fault::is_refused_move(&error) && before.item.calendar_id != wanted.item.calendar_id =>
            {
                self.move_by_copying(before, wanted, journal)
            }
            (saved, _) => saved,
        }
    }

    /// The original goes only once the copy is known to be whole.
    fn move_by_copying(
        &self,
        before: &StoredReminder,
        wanted: &StoredReminder,
        journal: &mut dyn Journal,
    ) -> Result<StoredReminder> {
        let copy = self.save(&state::unsaved_id(), None, wanted, journal)?;
        // Completing a repeating one has moved it on.
        if !wanted.is_completed || wanted.item.rules.is_empty() {
            expect_kept(&copy, &StoredReminder::default(), wanted, &self.store.mac_zone()?)?;
        }
        journal.cannot_restore(&format!("{UNSEEN}: the reminder was moved by copying it, and has a new id"));
        self.remove(before.clone(), journal).map(|()| copy)
    }

    fn finish_saving(
        &self,
        before: Option<&StoredReminder>,
        wanted: &StoredReminder,
        journal: &mut dyn Journal,
    ) -> Result<StoredReminder> {
        let setters = setters(&before.cloned().unwrap_or_default(), wanted);
        let existing = before.map(|before| before.id.clone());
        let id = self.store.write(move |kit| kit.save_reminder(existing.as_deref(), &setters))?;
        let stored = self.stored(&id)?.ok_or_else(|| self.store.gone())?;
        state::finish(journal, &key(&stored.id), Some(&stored))?;
        Ok(stored)
    }

    fn remove(&self, before: StoredReminder, journal: &mut dyn Journal) -> Result<()> {
        let key = key(&before.id);
        state::begin(journal, &key, Some(&before), None)?;
        self.store.write(move |kit| kit.remove_reminder(&before.id))?;
        journal.finish(&key, None)
    }

    fn patched(
        &self,
        mut reminder: StoredReminder,
        patch: &ReminderPatch,
        mac_zone: &TimeZone,
    ) -> Result<StoredReminder> {
        match patch.due {
            Edit::Keep => {}
            Edit::Clear => (reminder.due, reminder.start) = (None, None),
            Edit::Set(due) => self.reschedule(&mut reminder, due, mac_zone),
        }
        let item = &mut reminder.item;
        item.calendar_id = patch.list_id.clone().unwrap_or(item.calendar_id.clone());
        item.title = patch.title.clone().unwrap_or(item.title.clone());
        patch.notes.clone().apply(&mut item.notes);
        patch.url.clone().apply(&mut item.url);
        if let Some(wanted) = &patch.alarms {
            alarms::replace(&mut item.alarms, wanted);
        }
        match &patch.recurrence {
            Edit::Keep => {}
            Edit::Clear => item.rules.clear(),
            Edit::Set(recurrence) => {
                let due = reminder.due.as_ref();
                let zone = zone_or(due.and_then(|due| due.zone.as_deref()), mac_zone);
                let first = due.and_then(|due| due.moment(mac_zone)).unwrap_or(Moment::At(Timestamp::now()));
                item.rules = vec![rules::stored(recurrence, first, &zone)?];
            }
        }
        reminder.priority = patch.priority.unwrap_or(reminder.priority);
        reminder.is_completed = patch.completed.unwrap_or(reminder.is_completed);
        reminder.completion_date = reminder.completion_date.filter(|_| reminder.is_completed);
        Ok(tidied(reminder))
    }

    /// The start moves along: EventKit refuses a start after the due date, and counts relative alarms from it.
    fn reschedule(&self, reminder: &mut StoredReminder, due: Moment, mac_zone: &TimeZone) {
        let moment = |components: &Option<Components>| components.as_ref()?.moment(mac_zone);
        if moment(&reminder.due) == Some(due) {
            return;
        }
        let zone_name = match &reminder.due {
            Some(timed) if timed.hour.is_some() => timed.zone.clone(),
            _ => self.zone.iana_name().map(str::to_owned),
        };
        let start = match (moment(&reminder.start), moment(&reminder.due), due) {
            (Some(Moment::Day(start)), Some(Moment::Day(old)), Moment::Day(new)) if start < old => {
                Moment::Day(new.saturating_sub(old.duration_since(start)))
            }
            (Some(Moment::At(start)), Some(Moment::At(old)), Moment::At(new)) if start < old => {
                Moment::At(new.checked_sub(old.duration_since(start)).unwrap_or(new))
            }
            _ => due,
        };
        reminder.start = Some(Components::of(start, zone_name.as_deref(), mac_zone));
        reminder.due = Some(Components::of(due, zone_name.as_deref(), mac_zone));
    }
}

impl ReminderSource for AppleReminders {
    fn reminders(&self) -> Result<Snapshot<Reminder>> {
        self.store.access.check()?;
        let load = || {
            let mac_zone = self.store.mac_zone()?;
            Ok(self.stored_in(None)?.iter().map(|stored| shown(stored, &mac_zone)).collect())
        };
        Ok(Listing { items: self.all.get(load)?, warnings: Vec::new() })
    }

    fn reminder(&self, id: &str) -> Result<Option<Shared<Reminder>>> {
        let mac_zone = self.store.mac_zone()?;
        Ok(self.stored(id)?.map(|stored| shown(&stored, &mac_zone)))
    }

    fn create_reminder(&self, reminder: &NewReminder, journal: &mut dyn Journal) -> Result<Shared<Reminder>> {
        let reminder = reminder.clone();
        let patch = ReminderPatch {
            list_id: Some(reminder.list_id),
            title: Some(reminder.title),
            completed: None,
            priority: Some(reminder.priority),
            notes: reminder.notes.into(),
            url: reminder.url.into(),
            due: reminder.due.into(),
            recurrence: reminder.recurrence.into(),
            alarms: Some(reminder.alarms),
        };
        self.edit(None, &patch, journal)
    }

    fn update_reminder(
        &self,
        id: &str,
        patch: &ReminderPatch,
        journal: &mut dyn Journal,
    ) -> Result<Shared<Reminder>> {
        self.edit(Some(&self.stored(id)?.ok_or_else(|| self.store.gone())?), patch, journal)
    }

    fn delete_reminder(&self, id: &str, journal: &mut dyn Journal) -> Result<()> {
        self.remove(self.stored(id)?.ok_or_else(|| self.store.gone())?, journal)
    }
}

impl Collections for AppleReminders {
    fn collections(&self) -> Result<Listing<Vec<Collection>>> {
        self.store.collections()
    }

    fn create_collection(
        &self,
        title: &str,
        color: Option<&str>,
        journal: &mut dyn Journal,
    ) -> Result<Collection> {
        self.store.create_collection(title, color, journal)
    }

    fn rename_collection(&self, id: &str, title: &str, journal: &mut dyn Journal) -> Result<Collection> {
        self.store.rename_collection(id, title, journal)
    }

    fn delete_collection(&self, id: &str, only_if_empty: bool, journal: &mut dyn Journal) -> Result<()> {
        let entry = |stored: &StoredReminder| Some((key(&stored.id), state::encode(Some(stored))?));
        let items: Vec<_> = self.stored_in(Some(id))?.iter().filter_map(entry).collect();
        self.store.remove_collection(id, &items, only_if_empty, journal)
    }

    fn lost_on_delete(&self) -> Option<&'static str> {
        Some(UNSEEN)
    }
}

impl Restore for AppleReminders {
    fn state(&self, key: &str) -> Result<Option<Vec<u8>>> {
        match key.strip_prefix(COLLECTION_KEY) {
            Some(id) => self.store.collection_state(id),
            None => Ok(state::encode(self.stored(id_in(key)?)?.as_ref())),
        }
    }

    fn restore(
        &self,
        key: &str,
        current: Option<&[u8]>,
        wanted: Option<&[u8]>,
        journal: &mut dyn Journal,
    ) -> Result<()> {
        if let Some(id) = key.strip_prefix(COLLECTION_KEY) {
            let remove = |journal: &mut dyn Journal| self.delete_collection(id, true, journal);
            return self.store.restore_collection(id, (current, wanted), journal, remove);
        }
        let id = id_in(key)?;
        let now = self.stored(id)?;
        state::expect_unchanged(now.as_ref(), current)?;
        match (now, state::decode::<StoredReminder>(wanted)?) {
            (None, None) => Ok(()),
            (Some(now), None) => self.remove(now, journal),
            (now, Some(mut wanted)) => {
                state::begin(journal, key, now.as_ref(), Some(&wanted))?;
                self.store.rehome(&mut wanted.item, now.as_ref().map(|now| &now.item))?;
                self.finish_saving(now.as_ref(), &wanted, journal).map(drop)
            }
        }
    }
}

impl Source for AppleReminders {
    fn status(&self) -> Status {
        self.store.access.status()
    }

    fn warm(&self) {
        if !self.status().is_failure() {
            self.collections().or_log("listing reminder lists");
            self.reminders().or_log("loading reminders");
        }
    }
}

fn key(id: &str) -> String {
    format!("{REMINDER_KEY}{id}")
}

fn id_in(key: &str) -> Result<&str> {
    key.strip_prefix(REMINDER_KEY).ok_or_else(state::foreign_record)
}

fn tidied(reminder: StoredReminder) -> StoredReminder {
    StoredReminder { item: reminder.item.tidied(), ..reminder }
}

/// Dates come before the rule, which needs them, and completion last, since it moves a repeating reminder on.
fn setters(before: &StoredReminder, wanted: &StoredReminder) -> Vec<ReminderSetter> {
    let dates = [
        (before.start != wanted.start).then(|| ReminderSetter::Start(wanted.start.clone())),
        (before.due != wanted.due).then(|| ReminderSetter::Due(wanted.due.clone())),
    ];
    let completion_date = wanted.completion_date.filter(|_| before.completion_date != wanted.completion_date);
    let progress = [
        (before.priority != wanted.priority).then_some(ReminderSetter::Priority(wanted.priority)),
        (before.is_completed != wanted.is_completed)
            .then_some(ReminderSetter::Completed(wanted.is_completed)),
        completion_date.map(ReminderSetter::CompletionDate),
    ];
    let item = before.item.setters(&wanted.item).into_iter().map(ReminderSetter::Item);
    dates.into_iter().flatten().chain(item).chain(progress.into_iter().flatten()).collect()
}

fn expect_kept(
    stored: &StoredReminder,
    before: &StoredReminder,
    wanted: &StoredReminder,
    mac_zone: &TimeZone,
) -> Result<()> {
    let due = |reminder: &StoredReminder| reminder.due.as_ref()?.moment(mac_zone);
    let mut fields = stored.item.kept(&before.item, &wanted.item);
    fields.push(("due date", due(stored) == due(wanted) || before.due == wanted.due));
    fields.push(("completion", stored.is_completed == wanted.is_completed));
    state::expect_kept("Reminders", &fields)
}

fn shown(stored: &StoredReminder, mac_zone: &TimeZone) -> Shared<Reminder> {
    let due = stored.due.as_ref().and_then(|due| due.moment(mac_zone));
    Indexed::shared(Reminder {
        id: stored.id.clone(),
        list_id: stored.item.calendar_id.clone(),
        title: stored.item.title.clone(),
        completed: stored.is_completed,
        priority: stored.priority,
        notes: stored.item.notes.clone(),
        url: stored.item.url.clone(),
        due,
        completion_date: stored.completion_date,
        recurrence: rules::shown(&stored.item.rules, due.is_some_and(Moment::is_day), mac_zone),
        alarms: alarms::shown(&stored.item.alarms),
        organizer: None,
        attendees: Vec::new(),
        modified: stored.modified,
    })
}
