//! An event's journal state, and bringing an event back to one.
//!
//! EventKit does not show which occurrences of a series were deleted, so a state lists those that exist, up to a
//! horizon. The horizon is part of the key, which keeps a state from changing as time passes.

use std::collections::{HashMap, HashSet};

use homeport_core::calendar::Target;
use homeport_core::journal::Journal;
use homeport_core::time::{Moment, Window, day_start};
use homeport_core::{Error, Result};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::details::Details;
use super::reading::{self, REACH};
use super::writing::{Editor, SaveTarget};
use crate::event_kit::{Pick, Span, StoredEvent};
use crate::state;

/// More gaps than this mean that the series did not come back, not that single occurrences were deleted.
const MAX_STANDALONE_COPIES: usize = 20;

pub struct Key {
    id: String,
    horizon_year: i16,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Series {
    first: Details,
    /// In order; empty for a single event.
    slots: Vec<Moment>,
    edited: Vec<(Moment, Details)>,
    /// Cannot be restored, but an undo must not delete an event to which people were invited since.
    attendees: usize,
}

impl Key {
    /// The horizon moves in steps of four years, so that successive writes to one event share a key.
    pub fn new(id: &str, target: Target) -> Self {
        let year = |moment: Moment| moment.date(&TimeZone::UTC).year();
        let now = year(Moment::At(Timestamp::now()));
        let latest = match target {
            Target::Whole => now + 2,
            Target::This(slot) | Target::ThisAndFuture(slot) => year(slot).max(now + 2),
        };
        Self { id: id.to_owned(), horizon_year: (latest / 4 + 1) * 4 }
    }

    pub fn parse(text: &str) -> Result<Self> {
        let parts = text.strip_prefix("event:").and_then(|rest| rest.split_once(':'));
        let key =
            parts.and_then(|(year, id)| Some(Self { id: id.to_owned(), horizon_year: year.parse().ok()? }));
        key.ok_or_else(state::foreign_record)
    }

    pub fn text(&self) -> String {
        format!("event:{}:{}", self.horizon_year, self.id)
    }

    pub fn moved_to(&self, id: &str) -> Self {
        Self { id: id.to_owned(), ..*self }
    }

    fn horizon(&self) -> Timestamp {
        Date::new(self.horizon_year, 1, 1).map_or(REACH.end, |day| day_start(day, &TimeZone::UTC))
    }
}

impl Series {
    pub fn of(first: Details) -> Self {
        Self { first, slots: Vec::new(), edited: Vec::new(), attendees: 0 }
    }

    /// As far as can be told without EventKit.
    pub fn after_edit(&self, target: Target, wanted: &Details) -> Self {
        let mut after = self.clone();
        match target {
            Target::Whole => after.first = wanted.clone(),
            Target::This(slot) | Target::ThisAndFuture(slot) => {
                after.edited.retain(|(other, _)| *other != slot);
                after.edited.push((slot, wanted.clone()));
                after.edited.sort_by_key(|(slot, _)| slot.start(&TimeZone::UTC));
            }
        }
        after
    }

    pub fn after_removal(&self, target: Target) -> Option<Self> {
        let stays = |other: &Moment| match target {
            Target::Whole => false,
            Target::This(slot) => *other != slot,
            Target::ThisAndFuture(slot) => other.start(&TimeZone::UTC) < slot.start(&TimeZone::UTC),
        };
        let mut after = self.clone();
        after.slots.retain(stays);
        after.edited.retain(|(slot, _)| stays(slot));
        (!after.slots.is_empty()).then_some(after)
    }

    /// Whether a change to later occurrences left those before them alone.
    pub fn keeps_the_past(before: Option<&Self>, after: Option<&Self>, target: Target) -> bool {
        let past = before
            .filter(|_| matches!(target, Target::ThisAndFuture(_)))
            .and_then(|it| it.after_removal(target));
        let kept: HashSet<&Moment> = after.iter().flat_map(|after| &after.slots).collect();
        past.iter().flat_map(|past| &past.slots).all(|slot| kept.contains(slot))
    }

    fn in_slot(&self, slot: Moment) -> Details {
        let edited = self.edited.iter().find(|(other, _)| *other == slot);
        edited.map_or_else(|| self.first.in_slot(slot), |(_, details)| details.clone())
    }
}

impl Editor<'_> {
    pub fn series(&self, key: &Key) -> Result<Option<Series>> {
        reading::first(self.store, &key.id)?.map(|first| self.series_from(&first, key)).transpose()
    }

    /// The key and state of everything in a calendar.
    pub fn states_in(&self, calendar_id: &str) -> Result<Vec<(String, Vec<u8>)>> {
        let found = reading::scan(self.store, REACH, Some(calendar_id), &Pick::OnePerIdentifier)?;
        let mut seen = HashSet::new();
        let mut states = Vec::new();
        for stored in found {
            let is_single = !stored.repeats() && stored.series_id() == stored.id;
            let series = if is_single { None } else { reading::first(self.store, stored.series_id())? };
            let first = series.unwrap_or(stored);
            if seen.insert(first.id.clone()) {
                let key = Key::new(&first.id, Target::Whole);
                let series = self.series_from(&first, &key)?;
                states.extend(state::encode(Some(&series)).map(|state| (key.text(), state)));
            }
        }
        Ok(states)
    }

    pub fn restore(
        &self,
        key: &Key,
        current: Option<&[u8]>,
        wanted: Option<Series>,
        journal: &mut dyn Journal,
    ) -> Result<()> {
        let now = self.series(key)?;
        state::expect_unchanged(now.as_ref(), current)?;
        state::begin(journal, &key.text(), now.as_ref(), wanted.as_ref())?;
        let Some(mut wanted) = wanted else {
            if now.is_some() {
                self.remove(&self.save_target(&key.id, Target::Whole)?)?;
            }
            return self.finish(key, journal);
        };
        self.store.rehome(&mut wanted.first.item, now.as_ref().map(|now| &now.first.item))?;
        for (_, details) in &mut wanted.edited {
            details.item.calendar_id.clone_from(&wanted.first.item.calendar_id);
        }
        let first = match &now {
            None => self.save(None, &wanted.first)?,
            Some(now) => {
                let save_target = self.save_target(&key.id, Target::Whole)?;
                // Deleting its first occurrence may move a series' start; moving that back would shift them all.
                let lost_its_start =
                    wanted.slots.get(1..).is_some_and(|rest| !rest.is_empty() && rest == now.slots);
                if lost_its_start {
                    save_target.event
                } else {
                    self.save(Some((&save_target, &now.first)), &wanted.first)?
                }
            }
        };
        let key = key.moved_to(&first.id);
        let gaps = self.restore_occurrences(&first, &key, &wanted);
        self.finish(&key, journal)?;
        // EventKit cannot put a deleted occurrence back, and making the series anew would lose its attendees.
        gaps?.into_iter().try_for_each(|slot| self.add(&wanted.in_slot(slot), journal).map(drop))
    }

    /// Returns the wanted slots that the series does not have.
    fn restore_occurrences(&self, first: &StoredEvent, key: &Key, wanted: &Series) -> Result<Vec<Moment>> {
        let present = self.slots(first, key)?;
        let gaps: Vec<Moment> =
            wanted.slots.iter().copied().filter(|slot| !present.contains_key(slot)).collect();
        if gaps.len() > MAX_STANDALONE_COPIES {
            return Err(Error::conflict(
                "Calendar did not bring the series back as it was. Edit it in Calendar.",
            ));
        }
        let wanted_slots: HashSet<&Moment> = wanted.slots.iter().collect();
        let mut present: Vec<_> = present.into_iter().collect();
        present.sort_by_key(|(_, stored)| std::cmp::Reverse(stored.occurrence_date));
        for (slot, stored) in present {
            let is_edited = stored.is_detached || wanted.edited.iter().any(|(other, _)| *other == slot);
            let save_target = SaveTarget::occurrence(stored, Span::ThisEvent);
            if !wanted_slots.contains(&slot) {
                self.remove(&save_target)?;
            } else if is_edited {
                let current = Details::of(&save_target.event, &self.mac_zone).without_rules();
                self.save(Some((&save_target, &current)), &wanted.in_slot(slot))?;
            }
        }
        Ok(gaps)
    }

    fn series_from(&self, first: &StoredEvent, key: &Key) -> Result<Series> {
        let mut series = Series::of(Details::of(first, &self.mac_zone));
        series.attendees = first.attendees.len();
        let mut slots: Vec<_> = self.slots(first, key)?.into_iter().collect();
        slots.sort_by_key(|(_, stored)| stored.occurrence_date);
        for (slot, stored) in slots {
            series.slots.push(slot);
            let details = stored.is_detached.then(|| Details::of(&stored, &self.mac_zone).without_rules());
            // An occurrence that was edited and put back stays detached, but is as it was.
            series
                .edited
                .extend(details.filter(|own| *own != series.first.in_slot(slot)).map(|own| (slot, own)));
        }
        Ok(series)
    }

    fn slots(&self, first: &StoredEvent, key: &Key) -> Result<HashMap<Moment, StoredEvent>> {
        if !first.repeats() {
            return Ok(HashMap::new());
        }
        let horizon = key.horizon();
        let found = reading::around(self.store, first, Window { start: REACH.start, end: horizon })?;
        let by_slot = found.into_iter().map(|stored| (stored.slot(first.is_all_day, &self.mac_zone), stored));
        Ok(by_slot.filter(|(slot, _)| slot.start(&TimeZone::UTC) < horizon).collect())
    }
}
