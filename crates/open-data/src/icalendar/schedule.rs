//! When an item happens: its rules, listed and excluded dates, and the occurrences that were edited on their own.
//!
//! A *slot* is an original start, as a [`Point`] on the series' clock. A *part* is one of the item's components.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{ControlFlow, RangeInclusive};

use homeport_core::time::{Moment, Window};

use super::clock::{Clock, DAY, EARLIEST, LATEST, Length, Point, Stamp, Wall, midnight, timestamp};
use super::component::Component;
use super::engine::{Budget, OutOfBudget};
use super::line::Line;
use super::rule::Rule;
use super::zones::Zones;

const MAX_RULES: usize = 16;

/// The start and length that one component states.
#[derive(Debug, Clone)]
pub struct Timing {
    pub start: Stamp,
    pub length: Length,
}

impl Timing {
    /// A to-do may have no time at all. The error is a clause such as "its DTEND is not a date".
    pub fn read(component: &Component, zones: &Zones) -> Result<Option<Timing>, String> {
        let stamp = |name: &str| {
            let line = component.line(name).filter(|line| !line.value().is_empty());
            line.map(|line| zones.stamp(line).ok_or_else(|| format!("its {name} is not a real date")))
                .transpose()
        };
        let is_todo = component.is("VTODO");
        let end = stamp(if is_todo { "DUE" } else { "DTEND" })?;
        let start = match (stamp("DTSTART")?, &end) {
            (Some(start), Some(due))
                if is_todo
                    && (start.clock.is_days() != due.clock.is_days() || start.point() > due.point()) =>
            {
                due.clone()
            }
            (Some(start), _) => start,
            (None, Some(due)) if is_todo => due.clone(),
            (None, _) => match stamp("RECURRENCE-ID")? {
                Some(slot) => slot,
                None if is_todo => return Ok(None),
                None => return Err("it has no DTSTART".to_owned()),
            },
        };
        let mut length = match (end, component.value("DURATION")) {
            (Some(end), _) => Length::between(start.point(), start.locate(&end)),
            (None, Some(duration)) => Length::parse(duration).ok_or("its DURATION is malformed")?,
            (None, None) => Length::default(),
        };
        if start.clock.is_days() {
            let least = if is_todo { 0 } else { DAY };
            length = Length {
                days: 0,
                seconds: ((length.nominal_seconds() + DAY - 1).div_euclid(DAY) * DAY).max(least),
            };
        }
        Ok(Some(Timing { start, length }))
    }

    /// The one instance that the component states by itself, whatever series it is in.
    pub fn own_instance(&self) -> Instance<'_> {
        self.instance(0, self.start.point())
    }

    pub fn instance(&self, part: usize, slot: Point) -> Instance<'_> {
        let (clock, start) = (&self.start.clock, self.start.point());
        Instance { part, slot, clock, start, end: self.length.after(start, clock) }
    }
}

/// One time that an item happens, with the part that describes it.
#[derive(Debug, Clone, Copy)]
pub struct Instance<'a> {
    pub part: usize,
    pub slot: Point,
    pub clock: &'a Clock,
    pub start: Point,
    /// Exclusive. For a to-do, when it is due.
    pub end: Point,
}

impl Instance<'_> {
    pub fn overlaps(&self, window: Window) -> bool {
        window.overlaps(timestamp(self.clock.instant(self.start)), timestamp(self.clock.instant(self.end)))
    }

    /// An event's start and end as records hold them, where an all-day end is the last day.
    pub fn moments(&self) -> (Moment, Moment) {
        let end = if self.clock.is_days() { self.end - DAY } else { self.end };
        (self.clock.moment(self.start), self.clock.moment(end))
    }
}

#[derive(Debug)]
pub struct Override {
    pub part: usize,
    pub timing: Timing,
    /// RANGE=THISANDFUTURE.
    pub covers_later: bool,
}

#[derive(Debug)]
pub struct Schedule {
    /// The start of the series, whose clock the slots are on. Without a master, that of the first slot.
    pub anchor: Stamp,
    /// Part 0. An invitation to single occurrences has none.
    pub master: Option<Timing>,
    pub rules: Vec<Rule>,
    pub excluding_rules: Vec<Rule>,
    /// RDATEs, with their own length if they are periods.
    pub listed: BTreeMap<Point, Option<Length>>,
    pub excluded: BTreeSet<Point>,
    pub overrides: BTreeMap<Point, Override>,
    /// The slots of the overrides that cover later ones, in order.
    ranges: Vec<Point>,
}

/// The dates of an RDATE or EXDATE line, each with its text and any length of its own.
pub fn listed_in<'a>(
    line: &'a Line,
    anchor: &'a Stamp,
    zones: &'a Zones,
) -> impl Iterator<Item = (&'a str, Option<(Point, Option<Length>)>)> {
    let point = move |value: &str| zones.stamp_in(line, value).map(|stamp| anchor.locate(&stamp));
    let read = move |value: &str| match value.split_once('/') {
        None => Some((point(value)?, None)),
        Some((start, end)) => {
            let start = point(start)?;
            let length = Length::parse(end).or_else(|| Some(Length::between(start, point(end)?)))?;
            Some((start, Some(length).filter(|_| !anchor.clock.is_days())))
        }
    };
    line.value().split(',').filter(|value| !value.trim().is_empty()).map(move |value| (value, read(value)))
}

impl Schedule {
    /// `parts` has the master first, if there is one. What had to be ignored is added to `problems`.
    pub fn read(
        parts: &[Component],
        zones: &Zones,
        problems: &mut Vec<String>,
    ) -> Result<Option<Schedule>, String> {
        let Some(first) = parts.first() else { return Ok(None) };
        let Some(timing) = Timing::read(first, zones)? else { return Ok(None) };
        let slot_line = first.line("RECURRENCE-ID");
        let mut schedule = Schedule {
            anchor: slot_line.and_then(|line| zones.stamp(line)).unwrap_or_else(|| timing.start.clone()),
            master: slot_line.is_none().then_some(timing),
            rules: Vec::new(),
            excluding_rules: Vec::new(),
            listed: BTreeMap::new(),
            excluded: BTreeSet::new(),
            overrides: BTreeMap::new(),
            ranges: Vec::new(),
        };
        if schedule.master.is_some() {
            schedule.read_repeats(first, zones, problems);
        }
        for (part, component) in parts.iter().enumerate() {
            let Some(line) = component.line("RECURRENCE-ID") else { continue };
            let (Some(slot), Ok(Some(timing))) = (zones.stamp(line), Timing::read(component, zones)) else {
                problems.push(
                    "an edited occurrence has a time that is not a real date, and is ignored".to_owned(),
                );
                continue;
            };
            let slot = schedule.anchor.locate(&slot);
            if schedule
                .overrides
                .get(&slot)
                .is_none_or(|other| sequence(&parts[other.part]) <= sequence(component))
            {
                let covers_later = line.has_parameter("RANGE", "THISANDFUTURE");
                schedule.overrides.insert(slot, Override { part, timing, covers_later });
            }
        }
        schedule.ranges =
            schedule.overrides.iter().filter(|(_, o)| o.covers_later).map(|(&slot, _)| slot).collect();
        Ok(Some(schedule))
    }

    fn read_repeats(&mut self, master: &Component, zones: &Zones, problems: &mut Vec<String>) {
        for line in master.lines() {
            if (line.is("RRULE") || line.is("EXRULE")) && !line.value().is_empty() {
                match Rule::new(line.value(), &self.anchor) {
                    _ if self.rules.len() + self.excluding_rules.len() == MAX_RULES => {
                        problems.push(format!("its repeat rules after the first {MAX_RULES} are ignored"));
                    }
                    Ok(rule) if line.is("RRULE") => self.rules.push(rule),
                    Ok(rule) => self.excluding_rules.push(rule),
                    Err(problem) => problems.push(format!("its repeat rule {problem}, and is ignored")),
                }
            } else if line.is("RDATE") || line.is("EXDATE") {
                for (_, date) in listed_in(line, &self.anchor, zones) {
                    match date {
                        Some((slot, length)) if line.is("RDATE") => drop(self.listed.insert(slot, length)),
                        Some((slot, _)) => drop(self.excluded.insert(slot)),
                        None => {
                            problems.push("an RDATE or EXDATE is not a real date, and is ignored".to_owned())
                        }
                    }
                }
            }
        }
    }

    pub fn clock(&self) -> &Clock {
        &self.anchor.clock
    }

    pub fn repeats(&self) -> bool {
        !(self.rules.is_empty() && self.listed.is_empty() && self.overrides.is_empty())
    }

    /// Instants between which every instance and slot lies, with room to spare.
    pub fn span(&self) -> (i64, i64) {
        // Readings and points differ by less than the room that is added, so bare seconds will do.
        let walls = [self.anchor.wall].into_iter().chain(self.rules.iter().map(Rule::horizon));
        let points = self.listed.keys().chain(self.overrides.keys());
        let slots = walls.map(|wall| wall.0).chain(points.map(|point| point.0));
        let (first, last) =
            slots.fold((LATEST, EARLIEST), |(first, last), slot| (first.min(slot), last.max(slot)));
        let moves =
            self.overrides.iter().map(|(slot, o)| (o.timing.start.wall.0 - slot.0).abs()).max().unwrap_or(0);
        let own_lengths = self.overrides.values().map(|o| o.timing.length);
        let lengths = own_lengths.chain(self.listed.values().flatten().copied());
        let lengths = lengths.chain(self.master.iter().map(|master| master.length));
        let longest = lengths.map(Length::nominal_seconds).max().unwrap_or(0).max(0);
        (first - moves - 2 * DAY, last + moves + longest + 2 * DAY)
    }

    pub fn points_of(&self, window: Window) -> [Point; 2] {
        [window.start, window.end].map(|edge| self.clock().point_at(edge.as_second().clamp(EARLIEST, LATEST)))
    }

    /// Adds every instance that overlaps the window, or as many as the budget allows.
    pub fn within<'a>(
        &'a self,
        window: Window,
        budget: &mut Budget,
        found: &mut Vec<Instance<'a>>,
    ) -> Result<(), OutOfBudget> {
        let edited = self.overrides.iter().map(|(&slot, o)| o.timing.instance(o.part, slot));
        found
            .extend(edited.filter(|edited| edited.overlaps(window) && !self.excluded.contains(&edited.slot)));
        let Some(master) = &self.master else { return Ok(()) };
        let [from, to] = self.points_of(window);
        let longest_listed = self.listed.values().flatten().map(|length| length.nominal_seconds()).max();

        // Each override that covers later slots starts a stretch with its own shift and length.
        let mut slots = Vec::new();
        let mut outcome = Ok(());
        for stretch in 0..=self.ranges.len() {
            let first = stretch.checked_sub(1).map(|index| self.ranges[index]);
            let last = self.ranges.get(stretch).map_or(Point::MAX, |&next| next - 1);
            let timing = first.map_or(master, |slot| &self.overrides[&slot].timing);
            let shift = first.map_or(0, |slot| self.shift_of(slot, timing));
            let length = timing.length.nominal_seconds().max(longest_listed.unwrap_or(0));
            let is_exact = first.is_none() && timing.length.days == 0 && longest_listed.is_none();
            let slack = if is_exact { 0 } else { 2 * DAY };
            let range =
                first.unwrap_or(Point::MIN).max(from - shift - length - slack)..=last.min(to - shift + slack);
            outcome = outcome.and_then(|()| self.slots(range, usize::MAX, budget, &mut slots));
        }
        let unedited = slots.into_iter().filter(|slot| !self.overrides.contains_key(slot));
        found.extend(unedited.filter_map(|slot| self.at(slot)).filter(|instance| instance.overlaps(window)));
        outcome
    }

    /// Adds the slots within `range` in order: all of them, or at least the first `enough`.
    pub fn slots(
        &self,
        range: RangeInclusive<Point>,
        enough: usize,
        budget: &mut Budget,
        found: &mut Vec<Point>,
    ) -> Result<(), OutOfBudget> {
        if range.is_empty() {
            return Ok(());
        }
        let clock = self.clock();
        let walls = clock.walls_around(*range.start()).0..=clock.walls_around(*range.end()).1;
        let mut slots: Vec<Point> = self.listed.range(range.clone()).map(|(&slot, _)| slot).collect();
        let lone_start =
            self.master.as_ref().filter(|_| self.rules.is_empty()).map(|master| master.start.point());
        slots.extend(lone_start.filter(|start| range.contains(start)));
        // What an excluding rule takes away is known only afterwards, so the walk goes further.
        let enough = if self.excluding_rules.is_empty() { enough } else { enough.max(1_000) };
        let mut outcome = self.rules.iter().try_for_each(|rule| {
            let mut count = 0;
            rule.walk(walls.clone(), budget, |wall| {
                let slot = clock.point(wall);
                if range.contains(&slot) && !self.excluded.contains(&slot) {
                    slots.push(slot);
                    count += 1;
                }
                if count < enough { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })
        });
        let mut ruled_out = BTreeSet::new();
        for rule in &self.excluding_rules {
            let last = slots.iter().max().map_or(Wall::MIN, |&last| clock.walls_around(last).1);
            outcome = outcome.and(rule.walk(*walls.start()..=last, budget, |wall| {
                ruled_out
                    .extend((wall != self.anchor.wall || rule.gives_its_start()).then(|| clock.point(wall)));
                ControlFlow::Continue(())
            }));
        }
        slots.retain(|slot| !ruled_out.contains(slot));
        slots.extend(self.overrides.range(range).map(|(slot, _)| slot));
        slots.retain(|slot| !self.excluded.contains(slot));
        slots.sort_unstable();
        slots.dedup();
        found.append(&mut slots);
        outcome
    }

    /// The first slot from `from` on that passes `wanted`, which may turn down only overridden ones.
    pub fn next_slot(&self, from: Point, wanted: impl Fn(Point) -> bool) -> Option<Point> {
        let mut slots = Vec::new();
        // Every to-do is asked for its first slot as it loads, so a rule that gives none must cost little.
        let exceptions = (self.excluded.len() + self.overrides.len()) as i64;
        let mut budget =
            if from == Point::MIN { Budget(20_000 + 500 * exceptions) } else { Budget::for_one_series() };
        let _ = self.slots(from..=Point::MAX, self.overrides.len() + 1, &mut budget, &mut slots);
        slots.into_iter().find(|&slot| wanted(slot))
    }

    pub fn first_slot(&self) -> Option<Point> {
        self.next_slot(Point::MIN, |_| true)
    }

    /// The instance in a slot that the series has.
    pub fn at(&self, slot: Point) -> Option<Instance<'_>> {
        if let Some(edited) = self.overrides.get(&slot) {
            return Some(edited.timing.instance(edited.part, slot));
        }
        let (part, clock, start, length) = match self.range_over(slot) {
            Some((first, Override { part, timing, .. })) => {
                let is_alike = timing.start.clock.is_days() == self.clock().is_days();
                let clock = if is_alike { self.clock() } else { &timing.start.clock };
                (*part, clock, clock.point(self.wall_of(slot) + self.shift_of(first, timing)), timing.length)
            }
            None => {
                let own_length = self.listed.get(&slot).copied().flatten();
                (0, self.clock(), slot, own_length.unwrap_or(self.master.as_ref()?.length))
            }
        };
        Some(Instance { part, slot, clock, start, end: length.after(start, clock) })
    }

    /// The reading that the series means for a slot, even on a day when the clock skips it.
    pub fn wall_of(&self, slot: Point) -> Wall {
        let wall = self.clock().wall(slot);
        let usual = midnight(wall) + self.anchor.wall.seconds_into_day();
        if self.clock().point(usual) == slot { usual } else { wall }
    }

    /// The last override before `slot` that covers later ones, and its own slot.
    pub fn range_over(&self, slot: Point) -> Option<(Point, &Override)> {
        let first = self.ranges[self.ranges.partition_point(|&first| first < slot).checked_sub(1)?];
        Some((first, self.overrides.get(&first)?))
    }

    /// How far on the wall clock an override is from its slot.
    pub fn shift_of(&self, slot: Point, moved: &Timing) -> i64 {
        let is_alike = moved.start.clock.is_days() == self.clock().is_days();
        let is_foreign = is_alike && !moved.start.clock.is_same(self.clock());
        let wall = if is_foreign { self.clock().wall(moved.start.point()) } else { moved.start.wall };
        wall - self.wall_of(slot)
    }
}

pub fn sequence(component: &Component) -> u32 {
    component.value("SEQUENCE").and_then(|sequence| sequence.parse().ok()).unwrap_or(0)
}
