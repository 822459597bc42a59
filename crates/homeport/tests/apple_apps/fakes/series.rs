//! A stored event, and its occurrences as EventKit would give them.

use std::collections::BTreeMap;

use homeport_apple_apps::event_kit::{Rule, StoredEvent};
use homeport_core::time::zone_named;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

const APPLE_EPOCH: i64 = 978_307_200;

#[derive(Clone)]
pub struct Series {
    pub first: StoredEvent,
    /// By slot: the detached occurrence, or `None` where one was deleted.
    pub exceptions: BTreeMap<Timestamp, Option<StoredEvent>>,
}

impl Series {
    pub fn occurrences(&self, before: Timestamp, mac_zone: &TimeZone) -> Vec<StoredEvent> {
        let mut first = self.first.clone();
        first.occurrence_date = first.start;
        if first.item.rules.is_empty() {
            return vec![first];
        }
        let plain =
            self.slots(before, mac_zone).into_iter().filter(|slot| !self.exceptions.contains_key(slot));
        let length = first.end.duration_since(first.start);
        let in_slot =
            |slot| StoredEvent { start: slot, end: slot + length, occurrence_date: slot, ..first.clone() };
        let detached = self.exceptions.iter().filter_map(|(slot, event)| {
            let mut event = event.clone()?;
            event.id = format!("{}/RID={}", first.id, slot.as_second() - APPLE_EPOCH);
            (event.occurrence_date, event.is_detached) = (*slot, true);
            event.item.calendar_id.clone_from(&first.item.calendar_id);
            event.item.rules.clear();
            Some(event)
        });
        plain.map(in_slot).chain(detached).collect()
    }

    pub fn slots(&self, before: Timestamp, mac_zone: &TimeZone) -> Vec<Timestamp> {
        let (rule, zone) = (&self.first.item.rules[0], self.zone(mac_zone));
        let start = zone.to_datetime(self.first.start);
        days(rule, start.date())
            .map(|day| zone.to_timestamp(day.to_datetime(start.time())).unwrap())
            .take(rule.count.map_or(usize::MAX, |count| count as usize))
            .take_while(|slot| *slot < before && rule.until.is_none_or(|until| *slot <= until))
            .collect()
    }

    /// Gives the series a new first occurrence. Exceptions stay with their turn, and those past the end go.
    pub fn rebase(&mut self, first: StoredEvent, mac_zone: &TimeZone) {
        let last = self.exceptions.keys().next_back().copied().unwrap_or_default();
        let slots = |series: &Series, before| match series.first.item.rules.is_empty() {
            true => Vec::new(),
            false => series.slots(before, mac_zone),
        };
        let old_slots = slots(self, last + 1.second());
        self.first = first;
        let turns = old_slots.into_iter().zip(slots(self, last + (24 * 800).hours()));
        self.exceptions =
            turns.filter_map(|(old, new)| Some((new, self.exceptions.get(&old)?.clone()))).collect();
    }

    fn zone(&self, mac_zone: &TimeZone) -> TimeZone {
        self.first.zone.as_deref().map_or(mac_zone.clone(), |name| zone_named(name).unwrap())
    }
}

/// The first day counts even if the rule does not name it.
pub fn days(rule: &Rule, first: Date) -> impl Iterator<Item = Date> {
    let turns = (0..).map_while(move |turn: i64| {
        let steps = turn * rule.interval;
        let base = match rule.frequency {
            0 => first.checked_add(steps.days()),
            1 => first.checked_add(steps.weeks()),
            2 => first.checked_add(steps.months()),
            _ => first.checked_add(steps.years()),
        };
        let base = base.ok()?;
        if rule.frequency != 1 || rule.days_of_week.is_empty() {
            return Some(vec![base]);
        }
        let sunday = base - i64::from(base.weekday().to_sunday_zero_offset()).days();
        let named = (1..=7).filter(|day| rule.days_of_week.contains(&(*day, 0)));
        Some(named.map(|day| sunday + (day - 1).days()).collect())
    });
    std::iter::once(first).chain(turns.flatten().filter(move |day| *day > first))
}
