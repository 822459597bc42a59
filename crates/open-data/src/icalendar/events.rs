//! The calendar source.

use std::sync::Arc;

use homeport_core::calendar::{CalendarSource, Event, EventPatch, NewEvent, Occurrence, Target};
use homeport_core::journal::Journal;
use homeport_core::source::{Edit, Listing, Shared, Snapshot};
use homeport_core::time::{Moment, Window};
use homeport_core::{Error, Result};
use jiff::tz::TimeZone;

use super::clock::{Clock, DAY, Point};
use super::draft::{Draft, warnings};
use super::event_fields;
use super::event_index::{Entry, Index};
use super::reshape::{self, set_stamp, set_times};
use super::retime::{self, NewTimes, first_slot};
use super::revision;
use super::schedule::Schedule;
use super::zones::KnownZones;
use crate::library::{Format, Library, Origin, Stored};

const KIND: &str = "VEVENT";

/// The format that makes a [`Library`] a [`CalendarSource`].
pub struct Events {
    zones: KnownZones,
}

impl Format for Events {
    type Item = Entry;
    type Snapshot = Index;

    fn parse(&self, origin: &Origin, text: &[u8]) -> Result<Entry> {
        Entry::read(&self.draft(text)?, origin)
    }

    fn superseding(&self, restored: &[u8], sent: Option<&[u8]>) -> Result<Option<Vec<u8>>> {
        revision::superseding(self.draft(restored)?, sent.map(|sent| self.draft(sent)).transpose()?)
    }

    fn snapshot(&self, items: &[Arc<Stored<Entry>>]) -> Index {
        Index::new(items)
    }
}

impl CalendarSource for Library<Events> {
    fn occurrences(
        &self,
        window: Window,
        calendar_ids: &[&str],
        keep: &dyn Fn(&Shared<Event>) -> bool,
    ) -> Result<Listing<Vec<Occurrence>>> {
        let Listing { items: index, mut warnings } = self.snapshot()?;
        let found = index.occurrences(window, calendar_ids, keep);
        warnings.extend(found.warnings.into_iter().chain(index.warnings.iter().cloned()));
        Ok(Listing { items: found.items, warnings })
    }

    fn events(&self) -> Result<Snapshot<Event>> {
        let Listing { items: index, mut warnings } = self.snapshot()?;
        warnings.extend_from_slice(&index.warnings);
        Ok(Listing { items: index.events(), warnings })
    }

    fn event(&self, id: &str) -> Result<Option<Occurrence>> {
        Ok(self.get(id)?.and_then(|stored| stored.item.first()))
    }

    fn occurrences_of(&self, id: &str, window: Window) -> Result<Vec<Occurrence>> {
        Ok(self.get(id)?.map(|stored| stored.item.around(window)).unwrap_or_default())
    }

    fn create_event(&self, event: &NewEvent, journal: &mut dyn Journal) -> Result<Occurrence> {
        let text = self.format().compose(event)?.into_text();
        as_stored(self.add(Some(&event.calendar_id), &text, journal)?.item.first())
    }

    fn update_event(
        &self,
        id: &str,
        target: Target,
        patch: &EventPatch,
        journal: &mut dyn Journal,
    ) -> Result<Listing<Occurrence>> {
        let (format, opened) = (self.format(), self.open(id)?);
        let mut draft = format.draft(&opened.text)?;
        let destination = patch.calendar_id.as_deref();
        let (stored, strays) = match Scope::of(target, &draft.schedule()?)? {
            Scope::One(slot) => {
                format.edit_one(&mut draft, slot, patch)?;
                let stored = self.replace(&opened, None, &draft.into_text(), journal)?;
                return Ok(Listing { items: as_stored(stored.item.at(slot))?, warnings: Vec::new() });
            }
            Scope::All => {
                let strays = format.edit_all(&mut draft, patch)?;
                (self.replace(&opened, destination, &draft.into_text(), journal)?, strays)
            }
            Scope::From(slot) => {
                let mut later = draft.as_stored()?;
                reshape::end_before(&mut draft, slot)?;
                reshape::start_from(&mut later, slot, |_| false)?;
                later.become_new_item();
                let strays = format.edit_all(&mut later, patch)?;
                // The new series comes first, so that a failure in between cannot lose the later occurrences.
                let collection_id = destination.unwrap_or(&opened.stored.address.collection_id);
                let stored = self.add(Some(collection_id), &later.into_text(), journal)?;
                self.replace(&opened, None, &draft.into_text(), journal)?;
                (stored, strays)
            }
        };
        let warnings = warnings(strays.iter().map(|stray| (&*stored, stray.as_str())));
        Ok(Listing { items: as_stored(stored.item.first())?, warnings })
    }

    fn delete_event(&self, id: &str, target: Target, journal: &mut dyn Journal) -> Result<()> {
        let opened = self.open(id)?;
        let mut draft = self.format().draft(&opened.text)?;
        match Scope::of(target, &draft.schedule()?)? {
            Scope::All => return self.remove(&opened, journal),
            Scope::One(slot) => reshape::exclude(&mut draft, slot)?,
            Scope::From(slot) => reshape::end_before(&mut draft, slot)?,
        }
        if draft.parts.is_empty() || draft.schedule()?.first_slot().is_none() {
            return self.remove(&opened, journal);
        }
        self.replace(&opened, None, &draft.into_text(), journal).map(drop)
    }
}

/// The occurrences that a [`Target`] reaches in this series.
enum Scope {
    All,
    One(Point),
    From(Point),
}

impl Scope {
    fn of(target: Target, schedule: &Schedule) -> Result<Scope> {
        let slot = |moment| {
            reshape::instance_at(schedule, schedule.clock().point_of(moment)).map(|found| found.slot)
        };
        Ok(match target {
            Target::This(moment) if schedule.repeats() => Scope::One(slot(moment)?),
            Target::ThisAndFuture(moment) if Some(slot(moment)?) != schedule.first_slot() => {
                Scope::From(slot(moment)?)
            }
            _ => Scope::All,
        })
    }
}

impl Events {
    /// `zone` is the server's, in which floating times and whole days are read and new times are stored.
    pub fn new(zone: TimeZone) -> Events {
        Events { zones: KnownZones::new(zone) }
    }

    fn draft<'a>(&'a self, text: &'a [u8]) -> Result<Draft<'a>> {
        Draft::read(text, KIND, &self.zones)
    }

    fn compose(&self, event: &NewEvent) -> Result<Draft<'_>> {
        let mut draft = Draft::new(KIND, &self.zones);
        let NewTimes { clock, start, end } =
            self.new_times((event.start, event.end), event.time_zone.as_deref(), None)?;
        let start = if event.recurrence.is_some() {
            clock.stamp(clock.wall(start))
        } else {
            clock.exact_stamp(start)
        };
        set_stamp(&mut draft.parts[0], "DTSTART", &start);
        set_stamp(&mut draft.parts[0], "DTEND", &clock.exact_stamp(end));
        if let Some(recurrence) = &event.recurrence {
            retime::set_rule(&mut draft, recurrence)?;
        }
        let fields = EventPatch {
            title: Some(event.title.clone()),
            location: event.location.clone().into(),
            notes: event.notes.clone().into(),
            url: event.url.clone().into(),
            availability: event.availability,
            alarms: Some(event.alarms.clone()),
            ..EventPatch::default()
        };
        event_fields::write(&mut draft.parts[0], &fields, None, &draft.zones);
        Ok(draft)
    }

    fn edit_one(&self, draft: &mut Draft, slot: Point, patch: &EventPatch) -> Result<()> {
        let part = reshape::detach(draft, slot)?;
        let schedule = draft.schedule()?;
        let instance = reshape::instance_at(&schedule, slot)?;
        if patch.times.is_some() || patch.time_zone.is_some() {
            let times = patch.times.unwrap_or(instance.moments());
            let to = self.new_times(times, patch.time_zone.as_deref(), Some(instance.clock))?;
            set_times(&mut draft.parts[part], &to.clock.exact_stamp(to.start), to.end, &draft.zones);
        }
        event_fields::write(&mut draft.parts[part], patch, None, &draft.zones);
        Ok(())
    }

    /// Returns what the caller should know about edited occurrences that no longer fit.
    fn edit_all(&self, draft: &mut Draft, patch: &EventPatch) -> Result<Vec<String>> {
        let mut notices = Vec::new();
        let schedule = draft.schedule()?;
        if patch.recurrence == Edit::Clear && schedule.repeats() {
            let first = first_slot(&schedule)?;
            let dropped = schedule.overrides.keys().filter(|&&slot| slot != first).count();
            notices.extend(
                (dropped > 0).then(|| format!("{dropped} edited occurrences went with the recurrence")),
            );
            reshape::keep_only(draft, first, |_| false)?;
        }
        self.move_all(draft, patch)?;
        if let Edit::Set(recurrence) = &patch.recurrence {
            // The new rule counts from the first occurrence that is left.
            if let Some(first) = draft.schedule()?.first_slot() {
                reshape::start_from(draft, first, |_| false)?;
            }
            notices.extend(retime::set_rule(draft, recurrence)?.into_iter().map(|slot| {
                let slot = slot.render(&self.zones.home_zone);
                format!("the edited occurrence of {slot} does not match the new rule, and stays until it is deleted")
            }));
        }

        let schedule = draft.schedule()?;
        let shown = schedule.first_slot().and_then(|slot| schedule.at(slot)).map(|first| first.part);
        let model = schedule.master.as_ref().map(|_| draft.parts[0].clone());
        for (index, part) in draft.parts.iter_mut().enumerate() {
            event_fields::write(part, patch, model.as_ref().filter(|_| Some(index) != shown), &draft.zones);
        }
        Ok(notices)
    }

    fn move_all(&self, draft: &mut Draft, patch: &EventPatch) -> Result<()> {
        let schedule = draft.schedule()?;
        let gets_rule = matches!(patch.recurrence, Edit::Set(_));
        // A series in UTC would drift by an hour in summer.
        let needs_zone = gets_rule && !schedule.repeats() && matches!(schedule.clock(), Clock::Utc);
        if patch.times.is_none() && patch.time_zone.is_none() && !needs_zone {
            return Ok(());
        }
        let first = reshape::instance_at(&schedule, first_slot(&schedule)?)?;
        let clock = Some(schedule.clock()).filter(|_| !needs_zone);
        let to = self.new_times(patch.times.unwrap_or(first.moments()), patch.time_zone.as_deref(), clock)?;
        if schedule.repeats() {
            return retime::move_series(draft, &to, !gets_rule);
        }
        set_times(&mut draft.parts[0], &to.clock.exact_stamp(to.start), to.end, &draft.zones);
        Ok(())
    }

    fn new_times(
        &self,
        (start, end): (Moment, Moment),
        zone: Option<&str>,
        stored: Option<&Clock>,
    ) -> Result<NewTimes> {
        let clock = self.zones.clock_for(start, zone, stored)?;
        let last_day = if clock.is_days() { DAY } else { 0 };
        Ok(NewTimes { start: clock.point_of(start), end: clock.point_of(end) + last_day, clock })
    }
}

fn as_stored(occurrence: Option<Occurrence>) -> Result<Occurrence> {
    occurrence.ok_or_else(|| Error::conflict("The event was not stored as it was sent. Query it again."))
}
