//! Changes which occurrences a series has: taking one out, ending it early or starting it late.
//!
//! A split is [`end_before`] on the item and [`start_from`] on a copy of it.

use std::ops::ControlFlow;

use homeport_core::{Error, Result};

use super::clock::{Clock, DAY, Length, Point, Stamp, Wall, format_offset};
use super::component::Component;
use super::draft::Draft;
use super::engine::{Budget, OutOfBudget};
use super::line::Line;
use super::rule::Rule;
use super::rule_text::RuleText;
use super::schedule::{Instance, Schedule, Timing, listed_in};
use super::zones::Zones;

pub const REPEAT_LINES: [&str; 4] = ["RRULE", "RDATE", "EXDATE", "EXRULE"];

impl From<OutOfBudget> for Error {
    fn from(_: OutOfBudget) -> Error {
        Error::invalid(
            "The series has too many occurrences to work this change out. Give it a new recurrence.",
        )
    }
}

pub fn instance_at(schedule: &Schedule, slot: Point) -> Result<Instance<'_>> {
    (schedule.next_slot(slot, |_| true).filter(|&found| found == slot).and_then(|slot| schedule.at(slot)))
        .ok_or_else(|| Error::conflict("The series no longer has that occurrence. Query it again."))
}

/// Gives the occurrence a part that describes it alone, and returns that part's index.
pub fn detach(draft: &mut Draft, slot: Point) -> Result<usize> {
    let schedule = draft.schedule()?;
    let instance = instance_at(&schedule, slot)?;
    let Some(existing) = schedule.overrides.get(&slot) else {
        draft.parts.push(as_override(draft, &schedule, instance));
        return Ok(draft.parts.len() - 1);
    };
    if existing.covers_later {
        carry_range(draft, &schedule, slot + 1);
        draft.parts[existing.part].rewrite("RECURRENCE-ID", |line| Some(line.with_parameter("RANGE", None)));
    }
    Ok(existing.part)
}

pub fn exclude(draft: &mut Draft, slot: Point) -> Result<()> {
    detach(draft, slot)?;
    let schedule = draft.schedule()?;
    draft.remove_overrides(&schedule, |other, _| other == slot);
    if let Some(master) = draft.master_mut() {
        master.add(slot_line("EXDATE", &schedule, slot));
    }
    Ok(())
}

/// Leaves one item that does not repeat: the occurrence in `slot`. Overrides that pass `keep` stay beside it.
pub fn keep_only(draft: &mut Draft, slot: Point, keep: impl Fn(&Component) -> bool) -> Result<()> {
    let schedule = draft.schedule()?;
    let instance = instance_at(&schedule, slot)?;
    let mut single = as_override(draft, &schedule, instance);
    single.remove("RECURRENCE-ID");
    single.offset = draft.parts[instance.part].offset;
    draft.remove_overrides(&schedule, |other, part| other == slot || !keep(part));
    match draft.master_mut() {
        Some(master) => *master = single,
        None => draft.parts.insert(0, single),
    }
    Ok(())
}

/// Drops the occurrences from `slot` on. There must be an earlier one.
pub fn end_before(draft: &mut Draft, slot: Point) -> Result<()> {
    let schedule = draft.schedule()?;
    draft.remove_overrides(&schedule, |other, _| other >= slot);
    let Some(timing) = &schedule.master else { return Ok(()) };
    let (master, zones) = (&mut draft.parts[0], &draft.zones);
    retain_dates(master, &schedule, zones, |other| other < slot);
    let rule = sole_rule(&schedule)?;
    if schedule.anchor.point() >= slot {
        // Only listed dates come before it.
        let first = schedule.first_slot().unwrap_or(slot);
        master.remove("RRULE");
        move_start(master, &schedule.clock().stamp(schedule.wall_of(first)), timing.length, zones);
    } else if let Some(rule) = rule.filter(|rule| rule.until.is_none_or(|until| until >= slot)) {
        let earlier = rule.count.map(|_| count_before(rule, slot)).transpose()?;
        edit_rule(master, |text| match earlier {
            Some(earlier) => text.set("COUNT", earlier),
            None => text.end_at(slot - if schedule.clock().is_days() { DAY } else { 1 }, schedule.clock()),
        });
    }
    Ok(())
}

/// Drops the occurrences before `slot`, but for overrides that pass `keep`.
pub fn start_from(draft: &mut Draft, slot: Point, keep: impl Fn(&Component) -> bool) -> Result<()> {
    let schedule = draft.schedule()?;
    carry_range(draft, &schedule, slot);
    draft.remove_overrides(&schedule, |other, part| other < slot && !keep(part));
    let Some(timing) = &schedule.master else { return Ok(()) };
    let (master, zones, clock) = (&mut draft.parts[0], &draft.zones, schedule.clock());
    retain_dates(master, &schedule, zones, |other| other >= slot);
    if schedule.anchor.point() >= slot {
        return Ok(());
    }
    // The slot may be a listed date, and the rule keeps its rhythm only if it starts on an instance of its own.
    let mut next = None;
    if let Some(rule) = sole_rule(&schedule)? {
        rule.walk(clock.walls_around(slot).0..=Wall::MAX, &mut Budget::for_one_series(), |wall| {
            next = Some(wall).filter(|&wall| clock.point(wall) >= slot);
            if next.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        if let (Some(_), Some(count)) = (next, rule.count) {
            let left = count - count_before(rule, slot)?;
            edit_rule(master, |text| text.set("COUNT", left));
        }
    }
    if next.is_none() {
        master.remove("RRULE");
    }
    move_start(master, &clock.stamp(next.unwrap_or_else(|| schedule.wall_of(slot))), timing.length, zones);
    Ok(())
}

pub fn sole_rule(schedule: &Schedule) -> Result<Option<&Rule>> {
    if schedule.rules.len() > 1 || !schedule.excluding_rules.is_empty() {
        return Err(Error::invalid(
            "The series has several repeat rules, so it cannot be split or moved. Change single occurrences, or \
             give the whole series a new recurrence.",
        ));
    }
    Ok(schedule.rules.first())
}

pub fn edit_rule(master: &mut Component, mut edit: impl FnMut(&mut RuleText)) {
    master.rewrite("RRULE", |line| {
        let stored = RuleText::parse(line.value());
        let mut text = stored.clone();
        edit(&mut text);
        Some(if text == stored { line.clone() } else { line.with_value(&text.to_string()) })
    });
}

/// In the form of the series' start.
pub fn slot_line(name: &str, schedule: &Schedule, slot: Point) -> Line {
    let stamp = schedule.clock().stamp(schedule.wall_of(slot));
    if stamp.point() == slot { stamp } else { schedule.clock().exact_stamp(slot) }.line(name)
}

pub fn move_start(part: &mut Component, start: &Stamp, length: Length, zones: &Zones) {
    set_times(part, start, length.after(start.point(), &start.clock), zones);
}

/// Writes the end in the way that the part already does, and only if it has to.
pub fn set_times(part: &mut Component, start: &Stamp, end: Point, zones: &Zones) {
    let is_todo = part.is("VTODO");
    let end_name = if is_todo { "DUE" } else { "DTEND" };
    let stamp = |name: &str| part.line(name).and_then(|line| zones.stamp(line));
    // A flight ends in another zone than it starts in.
    let keeps_clock = stamp("DTSTART").is_some_and(|old| old.clock.is_same(&start.clock));
    let own_clock = stamp(end_name).map(|end| end.clock).filter(|clock| matches!(clock, Clock::Zoned(_)));
    let end_clock =
        own_clock.filter(|_| keeps_clock && !start.clock.is_days()).unwrap_or_else(|| start.clock.clone());
    let end_stamp = if end == start.point() { start.clone() } else { end_clock.exact_stamp(end) };

    if !is_todo || part.line("DTSTART").is_some() || part.line("RRULE").is_some() {
        set_stamp(part, "DTSTART", start);
    }
    let has_end = part.line(end_name).is_some();
    let stated = Timing::read(part, zones).ok().flatten();
    let is_right = stated.is_some_and(|timing| timing.own_instance().end == end);
    if has_end {
        set_stamp(part, end_name, &end_stamp);
    } else if part.line("DURATION").is_some() {
        if !is_right {
            let seconds = end - start.point();
            let exact = !start.clock.is_days() && seconds % DAY == 0;
            let duration = if exact { format!("PT{}H", seconds / 3600) } else { format_offset(seconds) };
            part.set_value("DURATION", &duration);
        }
    } else if !is_right {
        set_stamp(part, end_name, &end_stamp);
    }
}

pub fn set_stamp(part: &mut Component, name: &str, stamp: &Stamp) {
    part.set(part.line(name).map_or_else(|| stamp.line(name), |line| stamp.onto(line)));
}

fn as_override(draft: &Draft, schedule: &Schedule, instance: Instance) -> Component {
    let mut part = draft.parts[instance.part].copy();
    REPEAT_LINES.iter().for_each(|name| part.remove(name));
    part.set(slot_line("RECURRENCE-ID", schedule, instance.slot));
    if !schedule.overrides.contains_key(&instance.slot) {
        set_times(&mut part, &instance.clock.exact_stamp(instance.start), instance.end, &draft.zones);
    }
    part
}

/// Restates, from `from` on, an earlier override that covers later occurrences, so that they no longer need it.
fn carry_range(draft: &mut Draft, schedule: &Schedule, from: Point) {
    if schedule.range_over(from).is_some()
        && let Some(slot) = schedule.next_slot(from, |slot| !schedule.overrides.contains_key(&slot))
        && let Some((first, range)) = schedule.range_over(slot).filter(|&(first, _)| first < from)
        && let Some(instance) = schedule.at(slot)
    {
        let mut part = as_override(draft, schedule, instance);
        // As meant, even if the clock skips that time on this day: the later ones take their shift from it.
        let start = instance.clock.stamp(schedule.wall_of(slot) + schedule.shift_of(first, &range.timing));
        set_times(&mut part, &start, instance.end, &draft.zones);
        part.rewrite("RECURRENCE-ID", |line| Some(line.with_parameter("RANGE", Some("THISANDFUTURE"))));
        draft.parts.push(part);
    }
}

/// Excluded and overridden instances count, as they do for COUNT.
fn count_before(rule: &Rule, slot: Point) -> Result<u32> {
    let mut count = 0;
    rule.walk(Wall::MIN..=rule.clock().walls_around(slot).1, &mut Budget::for_one_series(), |wall| {
        count += u32::from(rule.clock().point(wall) < slot);
        ControlFlow::Continue(())
    })?;
    Ok(count)
}

fn retain_dates(master: &mut Component, schedule: &Schedule, zones: &Zones, keep: impl Fn(Point) -> bool) {
    for name in ["RDATE", "EXDATE"] {
        master.rewrite(name, |line| {
            let dates = listed_in(line, &schedule.anchor, zones);
            let kept = dates.filter(|(_, date)| date.is_none_or(|(slot, _)| keep(slot)));
            let values: Vec<&str> = kept.map(|(value, _)| value).collect();
            (!values.is_empty()).then(|| line.with_value(&values.join(",")))
        });
    }
}
