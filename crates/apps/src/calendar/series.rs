//! Which part of a series a write means. An occurrence is never guessed.

use homeport_core::calendar::{Occurrence, Target};
use homeport_core::text::first_chars;
use homeport_core::time::{Moment, TypedDate, Window, zone_named};
use homeport_core::{Error, Result};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::CalendarView;
use super::times::Times;

const CHOICES_OFFERED: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Span {
    #[serde(rename = "thisEvent")]
    This,
    #[serde(rename = "futureEvents")]
    Future,
    #[serde(rename = "allEvents")]
    All,
}

/// An event, which may happen only once.
pub struct Series<'a> {
    pub first: Occurrence,
    view: &'a CalendarView<'a>,
    /// The server's.
    zone: &'a TimeZone,
    now: Timestamp,
}

pub struct Part {
    pub target: Target,
    /// The one that the caller named, or else the first.
    pub occurrence: Occurrence,
}

impl Part {
    /// For the owner, who is asked to approve a write to it.
    pub fn described(&self, zone: &TimeZone) -> String {
        let (title, start) =
            (first_chars(&self.occurrence.event.title, 200), self.occurrence.start.render(zone));
        match self.target {
            Target::Whole if self.occurrence.event.is_recurring => format!("every occurrence of {title:?}"),
            Target::ThisAndFuture(_) => format!("{title:?} on {start} and all its later occurrences"),
            Target::Whole | Target::This(_) => format!("{title:?} on {start}"),
        }
    }
}

impl<'a> Series<'a> {
    pub fn for_writing(view: &'a CalendarView<'a>, id: &str) -> Result<Self> {
        let call = view.call;
        let Some(first) = view.event(id)? else {
            let id = first_chars(id, 200);
            return Err(Error::not_found(format!(
                "There is no event with id \"{id}\". Find it with calendar_query."
            )));
        };
        call.audit("id", id);
        view.calendars.writable(&first.event.calendar_id)?;
        Ok(Self { first, view, zone: call.zone(), now: call.now() })
    }

    pub fn part(&self, span: Span, date: Option<TypedDate>) -> Result<Part> {
        let repeats = self.first.event.is_recurring;
        let occurrence = match date {
            Some(date) => self.occurrence_on(date)?,
            None if span == Span::All || !repeats => self.first.clone(),
            None => {
                return Err(Error::invalid(format!(
                    "This event repeats, so say which part is meant: occurrenceDate with span thisEvent (that one) \
                     or futureEvents (that one and all later), or span allEvents (the whole series).{}",
                    self.choices_from(self.now)?
                )));
            }
        };
        let target = match span {
            Span::This if repeats => Target::This(occurrence.original_start),
            Span::Future if repeats => Target::ThisAndFuture(occurrence.original_start),
            _ => Target::Whole,
        };
        Ok(Part { target, occurrence })
    }

    /// Without `occurrenceDate`, new times are the first occurrence's. Times that reach a later one were probably
    /// meant for that one, and would erase or overrun all before it.
    pub fn check_means_first(&self, (start, end): Times) -> Result<()> {
        let (first, zone) = (&self.first, self.own_zone());
        let postponed = [(start, first.start), (end, first.end)]
            .into_iter()
            .filter_map(|(new, old)| Some(new.date(&zone)).filter(|day| *day > old.date(&zone)));
        let Some(day) = postponed.max().filter(|_| first.event.is_recurring) else { return Ok(()) };
        let window = Window { start: self.earliest(), end: Moment::Day(day).end(&zone) };
        let is_later = |one: &Occurrence| one.original_start != first.original_start;
        if window.end <= two_years_after(window.start)
            && !self.view.occurrences_of(&first.event.id, window)?.iter().any(is_later)
        {
            return Ok(());
        }
        let first_date = match self.view.call.may_read() {
            true => first.original_start.render(self.zone),
            false => "its first date".to_owned(),
        };
        Err(Error::invalid(format!(
            "This series begins on {first_date}, well before {day}, so say with occurrenceDate which occurrence the \
             new times are for; the others follow it. To really give them to the first one, which leaves nothing \
             before the new start, use occurrenceDate {first_date}.{}",
            self.choices_from(Moment::Day(day).start(&zone))?
        )))
    }

    /// How many occurrences a part covers, up to two years ahead, if it can be more than one.
    pub fn count(&self, part: &Part) -> Result<Option<usize>> {
        let start = match part.target {
            Target::ThisAndFuture(slot) => slot.start(self.zone),
            Target::Whole if self.first.event.is_recurring => self.earliest(),
            Target::Whole | Target::This(_) => return Ok(None),
        };
        let window = Window { start, end: two_years_after(start.max(self.now)) };
        let occurrences = self.view.occurrences_of(&self.first.event.id, window)?;
        Ok(Some(occurrences.iter().filter(|one| one.original_start.start(self.zone) >= start).count()))
    }

    /// The zone whose wall clock the series follows.
    pub fn own_zone(&self) -> TimeZone {
        let own = self.first.event.time_zone.as_deref().filter(|_| !self.first.start.is_day());
        own.and_then(|name| zone_named(name).ok()).unwrap_or_else(|| self.zone.clone())
    }

    fn earliest(&self) -> Timestamp {
        self.first.start.start(self.zone).min(self.first.original_start.start(self.zone))
    }

    /// The occurrence with exactly this slot or start, or else the only one on that day.
    fn occurrence_on(&self, date: TypedDate) -> Result<Occurrence> {
        let (own_zone, moment) = (self.own_zone(), date.moment(self.zone));
        let day = match date {
            TypedDate::Exact(..) if !self.first.start.is_day() => moment.date(&own_zone),
            _ => date.written_date(),
        };
        let window = Window {
            start: Moment::Day(day).start(&own_zone).min(moment.start(self.zone)),
            end: Moment::Day(day).end(&own_zone).max(Moment::Day(day).end(self.zone)),
        };
        let near = self.view.occurrences_of(&self.first.event.id, window)?;
        let tests: [&dyn Fn(&Occurrence) -> bool; 3] =
            [&|one| one.original_start == moment, &|one| one.start == moment, &|one| {
                one.original_start.date(&own_zone) == day || one.start.date(&own_zone) == day
            }];
        for test in tests {
            let mut found: Vec<Occurrence> = near.iter().filter(|one| test(one)).cloned().collect();
            if found.len() > 1 {
                return Err(Error::invalid(format!(
                    "This event has {} occurrences on {day}. Give the exact occurrenceDate{}.",
                    found.len(),
                    self.view.call.if_readable(format!(": {}", self.listed(found)))
                )));
            }
            if let Some(only) = found.pop() {
                return Ok(only);
            }
        }
        Err(Error::not_found(format!(
            "This event has no occurrence on {day}. Take occurrenceDate from calendar_query.{}",
            self.choices_from(window.start)?
        )))
    }

    fn choices_from(&self, start: Timestamp) -> Result<String> {
        let start = start.max(self.earliest());
        let window = Window { start, end: two_years_after(start) };
        let next = self.view.occurrences_of(&self.first.event.id, window)?;
        Ok(self.view.call.if_readable(if next.is_empty() {
            format!(" It first occurs on {}.", self.first.original_start.render(self.zone))
        } else {
            format!(" Next occurrenceDate values: {}.", self.listed(next))
        }))
    }

    fn listed(&self, mut occurrences: Vec<Occurrence>) -> String {
        occurrences.sort_by_cached_key(|one| one.original_start.start(self.zone));
        let dates = occurrences.iter().take(CHOICES_OFFERED).map(|one| one.original_start.render(self.zone));
        dates.collect::<Vec<_>>().join(", ")
    }
}

fn two_years_after(instant: Timestamp) -> Timestamp {
    instant.to_zoned_datetime(TimeZone::UTC).saturating_add(2.years()).timestamp()
}
