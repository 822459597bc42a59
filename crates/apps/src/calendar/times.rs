//! An event's start and end, from what the caller gave and what the event had.

use homeport_core::time::{Moment, TypedDate, Window, local_instant};
use homeport_core::{Error, Result};
use jiff::SignedDuration;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;

pub type Times = (Moment, Moment);

pub struct GivenTimes<'a> {
    pub start: Option<TypedDate>,
    pub end: Option<TypedDate>,
    pub all_day: Option<bool>,
    /// Reads times that have no offset.
    pub zone: &'a TimeZone,
}

impl GivenTimes<'_> {
    pub fn for_new_event(&self, start: TypedDate) -> Result<Times> {
        let start = match self.all_day.unwrap_or(matches!(start, TypedDate::Day(_))) {
            true => Moment::Day(start.written_date()),
            false => Moment::At(start.moment(self.zone).start(self.zone)),
        };
        self.with_end(start, None)
    }

    /// What is not given stays: the length, and the time of day when `start` is a plain date.
    pub fn replacing(&self, old: Times) -> Result<Times> {
        let all_day = self.all_day.unwrap_or(old.0.is_day() && self.start.is_none_or(is_start_of_day));
        let start = match (self.start, old.0) {
            (Some(start), _) if all_day => Moment::Day(start.written_date()),
            (None, start) if all_day => Moment::Day(start.date(self.zone)),
            (Some(TypedDate::Day(day)), Moment::At(old)) => {
                Moment::At(local_instant(day.to_datetime(self.zone.to_datetime(old).time()), self.zone))
            }
            (None | Some(TypedDate::Day(_)), Moment::Day(_)) => {
                return Err(Error::invalid("To make an all-day event timed, give start with a time of day."));
            }
            (Some(start), _) => start.moment(self.zone),
            (None, start) => start,
        };
        self.with_end(start, Some(old))
    }

    fn with_end(&self, start: Moment, old: Option<Times>) -> Result<Times> {
        let end = match (start, self.end, old) {
            (Moment::Day(_), Some(end), _) if self.all_day.is_none() && is_within_day(end) => {
                return Err(Error::invalid(
                    "end has a time of day, but start has none. Give start a time too, or set allDay to true.",
                ));
            }
            (Moment::Day(first), Some(end), _) => Moment::Day(last_day(first, end)),
            (Moment::At(_), Some(end), _) => Moment::At(end.moment(self.zone).end(self.zone)),
            (Moment::Day(first), None, Some((old_start, old_end))) => {
                let old_first = old_start.date(self.zone);
                let old_last = match old_end {
                    Moment::Day(day) => day,
                    Moment::At(end) => last_day(old_first, TypedDate::Local(self.zone.to_datetime(end))),
                };
                Moment::Day(first.saturating_add(old_last - old_first))
            }
            (Moment::Day(_), None, None) => start,
            (Moment::At(start), None, old) => {
                let length = match old {
                    Some((Moment::At(start), Moment::At(end))) => end.duration_since(start),
                    _ => SignedDuration::from_hours(1),
                };
                Moment::At(start.checked_add(length).map_err(|_| Error::invalid("start is too far ahead."))?)
            }
        };
        in_order(start, end, self.zone)?;
        Ok((start, end))
    }
}

/// A plain date as `end` includes that day, and two equal instants ask what is on at that instant.
pub fn window(start: TypedDate, end: TypedDate, zone: &TimeZone) -> Result<Window> {
    let (first, last) = (start.moment(zone), end.moment(zone));
    in_order(first, last, zone)?;
    let window = Window { start: first.start(zone), end: last.end(zone) };
    Ok(if window.start == window.end { Window::between(Some(start), Some(end), zone) } else { window })
}

fn in_order(start: Moment, end: Moment, zone: &TimeZone) -> Result<()> {
    let is_before =
        if end.is_day() { end.date(zone) < start.date(zone) } else { end.end(zone) < start.start(zone) };
    if is_before {
        let (start, end) = (start.render(zone), end.render(zone));
        return Err(Error::invalid(format!("end ({end}) is before start ({start}). Give a later end.")));
    }
    Ok(())
}

/// The times of a series' first occurrence, when a later one that started at `from` gets the times `to`.
pub fn carried_to_first(first: Moment, from: Moment, to: Times, zone: &TimeZone) -> Times {
    let local = |moment: Moment| zone.to_datetime(moment.start(zone));
    let back = match to.0.is_day() || from.is_day() {
        true => first.date(zone).duration_since(from.date(zone)),
        false => local(first).duration_since(local(from)),
    };
    let carried = |moment: Moment| match moment {
        Moment::Day(day) => Moment::Day(day.saturating_add(back)),
        Moment::At(_) => Moment::At(local_instant(local(moment).saturating_add(back), zone)),
    };
    (carried(to.0), carried(to.1))
}

/// An end at midnight closes the day before it.
fn last_day(first: Date, end: TypedDate) -> Date {
    let day = end.written_date();
    let at_midnight = !matches!(end, TypedDate::Day(_)) && is_start_of_day(end);
    if at_midnight && day > first { day.yesterday().unwrap_or(day) } else { day }
}

fn is_start_of_day(date: TypedDate) -> bool {
    match date {
        TypedDate::Day(_) => true,
        TypedDate::Local(local) | TypedDate::Exact(local, _) => local.time() == Time::midnight(),
    }
}

/// Neither midnight nor 23:59, which both stand for a whole day.
fn is_within_day(date: TypedDate) -> bool {
    let (TypedDate::Local(local) | TypedDate::Exact(local, _)) = date else { return false };
    !is_start_of_day(date) && (local.hour(), local.minute()) != (23, 59)
}
