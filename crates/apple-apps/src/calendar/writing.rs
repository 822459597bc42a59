//! Creating, changing and deleting events, each journalled and read back.

use homeport_core::calendar::{EventPatch, NewEvent, Target};
use homeport_core::journal::Journal;
use homeport_core::source::Edit;
use homeport_core::time::Window;
use homeport_core::{Error, Result};
use jiff::tz::TimeZone;

use super::details::Details;
use super::reading;
use super::series::{Key, Series};
use crate::event_kit::store::Store;
use crate::event_kit::{Address, Span, StoredEvent};
use crate::state;

pub struct Editor<'a> {
    pub store: &'a Store,
    pub zone: &'a TimeZone,
    pub mac_zone: TimeZone,
}

/// The object to save or remove, and how far the change reaches.
pub struct SaveTarget {
    pub event: StoredEvent,
    address: Address,
    span: Span,
}

impl SaveTarget {
    pub fn whole(first: StoredEvent) -> Self {
        let span = if first.repeats() { Span::FutureEvents } else { Span::ThisEvent };
        Self { address: Address::First(first.id.clone()), span, event: first }
    }

    pub fn occurrence(event: StoredEvent, span: Span) -> Self {
        let address = Address::Occurrence {
            id: event.id.clone(),
            occurrence_date: event.occurrence_date,
            calendar_id: event.item.calendar_id.clone(),
            window: reading::widened(Window { start: event.start, end: event.start }, 60),
        };
        Self { event, address, span }
    }
}

impl Editor<'_> {
    pub fn create(&self, event: &NewEvent, journal: &mut dyn Journal) -> Result<StoredEvent> {
        let event = event.clone();
        let patch = EventPatch {
            calendar_id: Some(event.calendar_id),
            title: Some(event.title),
            times: Some((event.start, event.end)),
            time_zone: event.time_zone,
            location: event.location.into(),
            notes: event.notes.into(),
            url: event.url.into(),
            availability: event.availability,
            recurrence: event.recurrence.into(),
            alarms: Some(event.alarms),
        };
        let wanted = Details::blank().patched(&patch, self.zone, &self.mac_zone)?;
        let stored = self.add(&wanted, journal)?;
        Details::of(&stored, &self.mac_zone).expect_kept(&Details::blank(), &wanted)?;
        Ok(stored)
    }

    pub fn add(&self, wanted: &Details, journal: &mut dyn Journal) -> Result<StoredEvent> {
        let key = Key::new(&state::unsaved_id(), Target::Whole);
        state::begin(journal, &key.text(), None, Some(&Series::of(wanted.clone())))?;
        let stored = self.save(None, wanted)?;
        self.finish(&key.moved_to(&stored.id), journal)?;
        Ok(stored)
    }

    pub fn update(
        &self,
        id: &str,
        target: Target,
        patch: &EventPatch,
        journal: &mut dyn Journal,
    ) -> Result<StoredEvent> {
        let save_target = self.save_target(id, target)?;
        let mut current = Details::of(&save_target.event, &self.mac_zone);
        if matches!(target, Target::This(_)) {
            current = current.without_rules();
        }
        let wanted = current.patched(patch, self.zone, &self.mac_zone)?;
        // EventKit answers a save without changes with a failure that has no error.
        if current.setters(&wanted, &self.mac_zone).is_empty() {
            return Ok(save_target.event);
        }
        let key = Key::new(id, target);
        let before = self.series(&key)?;
        let has_a_past = before.as_ref().is_some_and(|before| before.after_removal(target).is_some());
        if matches!(target, Target::ThisAndFuture(_)) && has_a_past && patch.recurrence == Edit::Clear {
            return self.end_with(id, target, &save_target.event, &wanted, journal);
        }
        let intended = before.as_ref().map(|before| before.after_edit(target, &wanted));
        state::begin(journal, &key.text(), before.as_ref(), intended.as_ref())?;
        let stored = self.save(Some((&save_target, &current)), &wanted)?;

        let survives = reading::first(self.store, id)?.is_some();
        let successor = key.moved_to(stored.series_id());
        self.finish(if survives { &key } else { &successor }, journal)?;
        if survives
            && matches!(target, Target::ThisAndFuture(_))
            && stored.series_id() != id
            && let Some(split_off) = self.series(&successor)?
        {
            state::record_new(journal, &successor.text(), &split_off)?;
        }
        if matches!(target, Target::ThisAndFuture(_)) {
            expect_past_kept(before.as_ref(), self.series(&key)?.as_ref(), target)?;
        }
        Details::of(&stored, &self.mac_zone).expect_kept(&current, &wanted)?;
        Ok(stored)
    }

    /// Makes an occurrence the last, as an event of its own. Were its rule cleared instead, EventKit would clear that
    /// of the whole series and leave only the very first occurrence.
    fn end_with(
        &self,
        id: &str,
        target: Target,
        last: &StoredEvent,
        wanted: &Details,
        journal: &mut dyn Journal,
    ) -> Result<StoredEvent> {
        if !last.attendees.is_empty() {
            return Err(Error::invalid(
                "macOS does not let other apps carry attendees over to a single event. To end the series, delete the \
                 next occurrence with span futureEvents.",
            ));
        }
        let single = self.add(wanted, journal)?;
        Details::of(&single, &self.mac_zone).expect_kept(&Details::blank(), wanted)?;
        self.delete(id, target, journal).map(|()| single)
    }

    pub fn delete(&self, id: &str, target: Target, journal: &mut dyn Journal) -> Result<()> {
        let save_target = self.save_target(id, target)?;
        let key = Key::new(id, target);
        let before = self.series(&key)?;
        let intended = before.as_ref().and_then(|before| before.after_removal(target));
        state::begin(journal, &key.text(), before.as_ref(), intended.as_ref())?;
        self.remove(&save_target)?;
        let after = self.series(&key)?;
        if after == before {
            return Err(Error::unavailable(
                "Calendar reported no error, but the event is still there. Delete it in Calendar.",
            ));
        }
        if !save_target.event.attendees.is_empty() {
            journal.cannot_restore("the attendees, whom macOS does not let other apps invite");
        }
        if matches!(target, Target::This(_)) {
            journal.cannot_restore("its place in the series: an undo brings it back as an event of its own");
        }
        state::finish(journal, &key.text(), after.as_ref())?;
        expect_past_kept(before.as_ref(), after.as_ref(), target)
    }

    /// Saves what differs between an event's details and `wanted`, or makes a new event.
    pub fn save(&self, existing: Option<(&SaveTarget, &Details)>, wanted: &Details) -> Result<StoredEvent> {
        let (address, span, setters) = match existing {
            Some((save_target, current)) => {
                (Some(save_target.address.clone()), save_target.span, current.setters(wanted, &self.mac_zone))
            }
            None => (None, Span::ThisEvent, Details::blank().setters(wanted, &self.mac_zone)),
        };
        if let Some((save_target, _)) = existing.filter(|_| setters.is_empty()) {
            return Ok(save_target.event.clone());
        }
        let saved = self.store.write(move |kit| kit.save_event(address.as_ref(), &setters, span))?;
        // The saved object still holds what was set on it; only a new fetch shows what the store kept.
        let is_one_of_many =
            span == Span::ThisEvent && existing.is_some_and(|(save_target, _)| save_target.is_occurrence());
        let first = reading::first(self.store, if is_one_of_many { saved.series_id() } else { &saved.id })?;
        match (first, existing) {
            (Some(first), Some((save_target, _))) if is_one_of_many => {
                let slot = save_target.event.slot(first.is_all_day, &self.mac_zone);
                reading::in_slot(self.store, &first, slot, &self.mac_zone)
            }
            // A change to later occurrences that did not split the series leaves its start elsewhere.
            (Some(first), Some((save_target, _)))
                if save_target.is_occurrence() && first.id == save_target.event.series_id() =>
            {
                Ok(saved)
            }
            (first, _) => Ok(first.unwrap_or(saved)),
        }
    }

    pub fn remove(&self, save_target: &SaveTarget) -> Result<()> {
        let (address, span) = (save_target.address.clone(), save_target.span);
        self.store.write(move |kit| kit.remove_event(&address, span))
    }

    pub fn finish(&self, key: &Key, journal: &mut dyn Journal) -> Result<()> {
        state::finish(journal, &key.text(), self.series(key)?.as_ref())
    }

    pub fn save_target(&self, id: &str, target: Target) -> Result<SaveTarget> {
        let first = reading::first(self.store, id)?.ok_or_else(|| self.store.gone())?;
        let (slot, span) = match target {
            Target::Whole => return Ok(SaveTarget::whole(first)),
            Target::This(slot) => (slot, Span::ThisEvent),
            Target::ThisAndFuture(slot) => (slot, Span::FutureEvents),
        };
        Ok(SaveTarget::occurrence(reading::in_slot(self.store, &first, slot, &self.mac_zone)?, span))
    }
}

impl SaveTarget {
    fn is_occurrence(&self) -> bool {
        matches!(self.address, Address::Occurrence { .. })
    }
}

fn expect_past_kept(before: Option<&Series>, after: Option<&Series>, target: Target) -> Result<()> {
    match Series::keeps_the_past(before, after, target) {
        true => Ok(()),
        false => Err(Error::unavailable(
            "Calendar changed the earlier occurrences too, so the change was taken back. Make it in Calendar.",
        )),
    }
}
