//! Moves a whole series, or gives it another rule, and takes its exceptions along.

use std::collections::HashMap;

use homeport_core::recurrence::Recurrence;
use homeport_core::time::Moment;
use homeport_core::{Error, Result};

use super::clock::{Clock, DAY, Length, Point, Stamp, Wall, midnight};
use super::draft::Draft;
use super::reshape::{
    edit_rule, instance_at, move_start, set_stamp, set_times, slot_line, sole_rule, start_from,
};
use super::rule::Rule;
use super::rule_text::RuleText;
use super::schedule::{Schedule, Timing, listed_in};

/// Where one occurrence is to be.
pub struct NewTimes {
    pub clock: Clock,
    pub start: Point,
    /// Exclusive.
    pub end: Point,
}

/// Puts the series' first occurrence there and shifts the others alike. With `keeps_rule`, the rule follows.
pub fn move_series(draft: &mut Draft, to: &NewTimes, keeps_rule: bool) -> Result<()> {
    let first = first_slot(&draft.schedule()?)?;
    start_from(draft, first, |_| false)?;
    let schedule = draft.schedule()?;
    let (from, old_clock) = (instance_at(&schedule, first)?, schedule.clock());
    if let Some(edited) = schedule.overrides.get(&first) {
        set_times(&mut draft.parts[edited.part], &to.clock.exact_stamp(to.start), to.end, &draft.zones);
    }
    let Some(master) = &schedule.master else { return Ok(()) };

    let is_alike = from.clock.is_days() == old_clock.is_days();
    let old_wall = if is_alike { old_clock.wall(from.start) } else { from.clock.wall(from.start) };
    let stays = is_alike && from.start == to.start && old_clock.is_same(&to.clock);
    let old_wall = if !stays && is_alike && from.start == first { schedule.wall_of(first) } else { old_wall };
    let shift = to.clock.wall(to.start) - if to.clock.is_days() { midnight(old_wall) } else { old_wall };
    let keeps_length =
        to.end - to.start == from.end - from.start && to.clock.is_days() == old_clock.is_days();
    let length = if keeps_length { master.length } else { Length::between(to.start, to.end) };
    let moved = Timing { start: to.clock.stamp(schedule.anchor.wall + shift), length };

    let mut new_walls_by_slot = HashMap::new();
    if keeps_rule
        && !stays
        && let Some(rule) = sole_rule(&schedule)?
    {
        let stored = RuleText::parse(draft.parts[0].value("RRULE").unwrap_or_default());
        let text = moved_rule(&stored, rule, &schedule.anchor, &moved.start)?;
        new_walls_by_slot = corresponding_instances(&schedule, rule, &text.bind(&moved.start)?)?;
        edit_rule(&mut draft.parts[0], |stored| stored.clone_from(&text));
    }
    let new_wall =
        |slot| new_walls_by_slot.get(&slot).copied().unwrap_or_else(|| schedule.wall_of(slot) + shift);
    move_exceptions(draft, &schedule, &moved, new_wall, Some(first));
    Ok(())
}

/// Moves a to-do's series to a new start. Its rule and its exceptions keep their days.
pub fn move_start_only(draft: &mut Draft, moved: &Timing) -> Result<()> {
    let schedule = draft.schedule()?;
    if let Some(rule) = sole_rule(&schedule)?
        && let Some(until) = rule.until
        && !schedule.clock().is_same(&moved.start.clock)
    {
        let until = until_on(&moved.start.clock, until, schedule.clock());
        edit_rule(&mut draft.parts[0], |text| text.end_at(until, &moved.start.clock));
    }
    let shift = moved.start.wall.seconds_into_day() - schedule.anchor.wall.seconds_into_day();
    move_exceptions(draft, &schedule, moved, |slot| schedule.wall_of(slot) + shift, None);
    Ok(())
}

/// Edited occurrences that the new rule does not give are kept as listed dates, and returned.
pub fn set_rule(draft: &mut Draft, recurrence: &Recurrence) -> Result<Vec<Moment>> {
    let anchor = draft.schedule()?.anchor;
    let master = draft.master_mut().ok_or_else(|| {
        Error::invalid(
            "Only single occurrences of this series are stored here, so its recurrence cannot be changed.",
        )
    })?;
    master.set_value("RRULE", &RuleText::of(recurrence, &anchor)?.to_string());
    master.remove("EXRULE");
    set_stamp(master, "DTSTART", &anchor);

    let mut schedule = draft.schedule()?;
    let edited = std::mem::take(&mut schedule.overrides);
    let is_stray = |slot: &Point| {
        !schedule.excluded.contains(slot) && schedule.next_slot(*slot, |_| true) != Some(*slot)
    };
    let strays: Vec<Point> = edited.into_keys().filter(is_stray).collect();
    for &slot in &strays {
        draft.parts[0].add(slot_line("RDATE", &schedule, slot));
    }
    Ok(strays.into_iter().map(|slot| schedule.clock().moment(slot)).collect())
}

pub fn first_slot(schedule: &Schedule) -> Result<Point> {
    schedule
        .first_slot()
        .ok_or_else(|| Error::invalid("The series has no occurrences. Delete it and make a new one."))
}

/// The same rule from another start, with as many instances.
fn moved_rule(stored: &RuleText, rule: &Rule, from: &Stamp, to: &Stamp) -> Result<RuleText> {
    let mut text = stored.clone();
    text.follow(from.wall, to.wall);
    if to.clock.is_days() {
        text.remove(&["BYHOUR", "BYMINUTE", "BYSECOND"]);
    }
    if rule.gives_its_start() && !text.bind(to).is_ok_and(|moved| moved.gives_its_start()) {
        return Err(Error::invalid(
            "The series' repeat rule does not fit the new start. Pass a recurrence along with it.",
        ));
    }
    let Some(until) = rule.until.filter(|_| rule.count.is_none()) else { return Ok(text) };
    if !from.clock.is_same(&to.clock) {
        text.end_at(until_on(&to.clock, until, &from.clock), &to.clock);
    }
    // An end too far off to count up to is as good as none.
    let Ok(count) = rule.instances(Wall::MAX, usize::MAX).map(|instances| instances.len()) else {
        return Ok(text);
    };
    if text.bind(to)?.instances(Wall::MAX, count + 1)?.len() != count {
        let mut endless = text.clone();
        endless.remove(&["UNTIL"]);
        if let Some(&last) = endless.bind(to)?.instances(Wall::MAX, count)?.last() {
            text.end_at(to.clock.point(last), &to.clock);
        }
    }
    Ok(text)
}

fn until_on(clock: &Clock, until: Point, old_clock: &Clock) -> Point {
    match (old_clock.is_days(), clock.is_days()) {
        (false, false) => until,
        _ => clock.point(midnight(old_clock.wall(until)) + DAY - 1),
    }
}

/// The nth instance of the old rule becomes the nth of the new. No fixed shift does that: the second Wednesday of a
/// month can come before its second Tuesday.
fn corresponding_instances(schedule: &Schedule, old: &Rule, new: &Rule) -> Result<HashMap<Point, Wall>> {
    let Some(&last) = schedule.excluded.last().max(schedule.overrides.keys().next_back()) else {
        return Ok(HashMap::new());
    };
    let old_walls = old.instances(schedule.clock().walls_around(last).1, usize::MAX)?;
    let new_walls = new.instances(Wall::MAX, old_walls.len())?;
    Ok(old_walls.into_iter().map(|wall| schedule.clock().point(wall)).zip(new_walls).collect())
}

/// Gives the master its new timing and each exception its new slot. An occurrence that was moved by hand, and the
/// one in `already_moved`, stay where they are.
fn move_exceptions(
    draft: &mut Draft,
    schedule: &Schedule,
    moved: &Timing,
    new_wall: impl Fn(Point) -> Wall,
    already_moved: Option<Point>,
) {
    let (zones, clock) = (&draft.zones, &moved.start.clock);
    let stays = |slot| clock.is_same(schedule.clock()) && clock.point(new_wall(slot)) == slot;
    for name in ["RDATE", "EXDATE"] {
        draft.parts[0].rewrite(name, |line| {
            let dates: Vec<_> =
                listed_in(line, &schedule.anchor, zones).filter_map(|(_, date)| date).collect();
            if dates.iter().all(|&(slot, _)| stays(slot)) {
                return Some(line.clone());
            }
            let value = |&(slot, length): &(Point, Option<Length>)| match length.filter(|_| !clock.is_days())
            {
                Some(length) => format!("{}/PT{}S", clock.format(new_wall(slot)), length.nominal_seconds()),
                None => clock.format(new_wall(slot)),
            };
            Some(clock.onto(line, &dates.iter().map(value).collect::<Vec<_>>().join(",")))
        });
    }
    move_start(&mut draft.parts[0], &moved.start, moved.length, zones);

    let old_length = schedule.master.as_ref().map(|master| master.length);
    let changes_kind = clock.is_days() != schedule.clock().is_days();
    for part in &mut draft.parts[1..] {
        let Some(slot) = Draft::slot_of(part, schedule, zones) else { continue };
        let new_slot = clock.stamp(new_wall(slot));
        if !stays(slot) {
            set_stamp(part, "RECURRENCE-ID", &new_slot);
        }
        let Some(edited) = schedule.overrides.get(&slot).filter(|_| already_moved != Some(slot)) else {
            continue;
        };
        let Timing { start, length } = &edited.timing;
        let new_length = if changes_kind || Some(*length) == old_length { moved.length } else { *length };
        if start.clock.is_days() != schedule.clock().is_days() || (stays(slot) && new_length == *length) {
            continue;
        }
        if start.point() == slot {
            move_start(part, &new_slot, new_length, zones);
        } else if edited.covers_later {
            let own_shift = schedule.shift_of(slot, &edited.timing);
            move_start(part, &clock.stamp(new_wall(slot) + own_shift), new_length, zones);
        }
    }
}
