//! The events kept in memory, and finding their occurrences in a window at a bounded cost.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use homeport_core::calendar::{Event, Occurrence};
use homeport_core::search::Indexed;
use homeport_core::source::{Listing, Shared, Warning};
use homeport_core::time::Window;
use homeport_core::{Error, Result};

use super::clock::{Point, timestamp};
use super::draft::{Draft, warnings};
use super::engine::{Budget, OutOfBudget};
use super::event_fields::{self, Series};
use super::rule_text::RuleText;
use super::schedule::{Instance, Schedule};
use crate::library::{Origin, Stored};

/// What one query may spend on repeat rules, and how much more for each series that it meets.
const QUERY_STEPS: i64 = 4_000_000;
const STEPS_PER_SERIES: i64 = 1_000;
const CUT_SHORT: &str = "its repeat rule is too dense to follow through this range; ask for a shorter one";

/// An event or a series.
pub struct Entry {
    pub schedule: Schedule,
    /// By part. A part that is ignored has none.
    events: Box<[Option<Shared<Event>>]>,
    span: (i64, i64),
    problems: Box<[String]>,
}

impl Entry {
    pub fn read(draft: &Draft, origin: &Origin) -> Result<Entry> {
        let (schedule, problems) = draft.examine()?;
        let schedule = schedule.ok_or_else(|| Error::invalid("it has no DTSTART"))?;
        let recurrence = RuleText::shown(&draft.parts[0], &schedule);
        let series = Series { origin, zones: &draft.zones, is_recurring: schedule.repeats(), recurrence };
        let edited =
            schedule.overrides.iter().filter(|(slot, o)| o.covers_later || !schedule.excluded.contains(slot));
        let edited = edited.map(|(_, edited)| (edited.part, &edited.timing));
        let mut events = vec![None; draft.parts.len()];
        for (part, timing) in schedule.master.iter().map(|master| (0, master)).chain(edited) {
            events[part] = Some(Indexed::shared(event_fields::read(&draft.parts[part], timing, &series)));
        }
        Ok(Entry { span: schedule.span(), schedule, events: events.into(), problems: problems.into() })
    }

    /// A series with no occurrence at all shows as its master, so that it can still be deleted.
    pub fn first(&self) -> Option<Occurrence> {
        match self.schedule.first_slot() {
            Some(slot) => self.at(slot),
            None => self.occurrence(self.schedule.master.as_ref()?.instance(0, self.schedule.anchor.point())),
        }
    }

    pub fn at(&self, slot: Point) -> Option<Occurrence> {
        self.occurrence(self.schedule.at(slot)?)
    }

    /// Those that overlap the window or have their slot in it.
    pub fn around(&self, window: Window) -> Vec<Occurrence> {
        let (schedule, clock) = (&self.schedule, self.schedule.clock());
        let (mut instances, mut slots) = (Vec::new(), Vec::new());
        // As in a query, a series too dense to expand gives its first occurrences.
        let _ = schedule.within(window, &mut Budget::for_one_series(), &mut instances);
        if !schedule.overrides.is_empty() {
            let [from, to] = schedule.points_of(window);
            let _ = schedule.slots(from..=to, usize::MAX, &mut Budget::for_one_series(), &mut slots);
        }
        slots.retain(|&slot| window.contains(timestamp(clock.instant(slot))));
        let moved_out =
            slots.into_iter().filter_map(|slot| schedule.at(slot)).filter(|moved| !moved.overlaps(window));
        instances.into_iter().chain(moved_out).filter_map(|instance| self.occurrence(instance)).collect()
    }

    fn occurrence(&self, instance: Instance) -> Option<Occurrence> {
        let (start, end) = instance.moments();
        let original_start = self.schedule.clock().moment(instance.slot);
        Some(Occurrence { event: self.events[instance.part].clone()?, start, end, original_start })
    }
}

pub struct Index {
    entries: Vec<Arc<Stored<Entry>>>,
    /// One for each entry, in a flat array: a query scans 100,000 in under a millisecond, and nothing needs sorting.
    outlines: Vec<Outline>,
    /// Each calendar's id, with its stretch of the entries.
    calendars: Vec<(String, Range<usize>)>,
    events: OnceLock<Arc<[Shared<Event>]>>,
    pub warnings: Vec<Warning>,
}

/// Enough to pass over an entry without reading it.
struct Outline {
    span: (i64, i64),
    /// `None` if it has several.
    only_event: Option<Shared<Event>>,
}

impl Index {
    pub fn new(entries: &[Arc<Stored<Entry>>]) -> Index {
        let (mut outlines, mut problems) = (Vec::with_capacity(entries.len()), Vec::new());
        let mut calendars: Vec<(String, Range<usize>)> = Vec::new();
        for (position, stored) in entries.iter().enumerate() {
            let (entry, calendar_id) = (&stored.item, &stored.address.collection_id);
            let only_event = if let [only] = &*entry.events { only.clone() } else { None };
            outlines.push(Outline { span: entry.span, only_event });
            problems.extend(entry.problems.iter().map(|problem| (&**stored, problem.as_str())));
            match calendars.last_mut().filter(|(id, _)| id == calendar_id) {
                Some((_, stretch)) => stretch.end += 1,
                None => calendars.push((calendar_id.clone(), position..position + 1)),
            }
        }
        let (entries, warnings) = (entries.to_vec(), warnings(problems));
        Index { entries, outlines, calendars, events: OnceLock::new(), warnings }
    }

    pub fn events(&self) -> Arc<[Shared<Event>]> {
        let all =
            || self.entries.iter().flat_map(|stored| stored.item.events.iter().flatten().cloned()).collect();
        self.events.get_or_init(all).clone()
    }

    pub fn occurrences(
        &self,
        window: Window,
        calendar_ids: &[&str],
        keep: &dyn Fn(&Shared<Event>) -> bool,
    ) -> Listing<Vec<Occurrence>> {
        let (from, to) = (window.start.as_second(), window.end.as_second());
        let is_wanted = |&position: &usize| {
            let Outline { span: (first, last), only_event } = &self.outlines[position];
            let any_event = || self.entries[position].item.events.iter().flatten().any(keep);
            *first <= to && *last >= from && only_event.as_ref().map_or_else(any_event, keep)
        };
        let chosen = self.calendars.iter().filter(|(id, _)| calendar_ids.contains(&id.as_str()));
        let wanted = chosen.flat_map(|(_, stretch)| stretch.clone()).filter(is_wanted);
        let mut pending: Vec<&Stored<Entry>> = wanted.map(|position| &*self.entries[position]).collect();

        // Each series gets an equal share, and those that need more divide what the others left. So no number of
        // dense rules can crowd out an ordinary one.
        let series =
            |entries: &[&Stored<Entry>]| entries.iter().filter(|s| !s.item.schedule.rules.is_empty()).count();
        let mut left = QUERY_STEPS + STEPS_PER_SERIES * series(&pending) as i64;
        let (mut found, mut cut_short) = (Vec::new(), Vec::new());
        let (mut instances, mut share) = (Vec::new(), 0);
        for is_last_round in [false, true] {
            let fair = left / series(&pending).max(1) as i64;
            share = fair.max(share).min(Budget::for_one_series().0);
            pending.retain(|stored| {
                let (entry, mut budget) = (&stored.item, Budget(share));
                instances.clear();
                match entry.schedule.within(window, &mut budget, &mut instances) {
                    Ok(()) => left -= share - budget.0,
                    Err(OutOfBudget) if !is_last_round => return true,
                    Err(OutOfBudget) => cut_short.push((*stored, CUT_SHORT)),
                }
                let occurrences = instances.iter().filter_map(|&instance| entry.occurrence(instance));
                found.extend(occurrences.filter(|found| entry.events.len() == 1 || keep(&found.event)));
                false
            });
        }
        Listing { items: found, warnings: warnings(cut_short) }
    }
}
