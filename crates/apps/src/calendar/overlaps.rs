//! What an event that was just written clashes with.

use homeport_core::Result;
use homeport_core::calendar::Occurrence;
use homeport_core::time::Window;
use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::CalendarView;
use super::availability::busy_times;
use super::free_time::time_taken;
use super::row::EventBrief;

const SERIES_CHECKED_FOR: SignedDuration = SignedDuration::from_hours(90 * 24);

#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Overlaps {
    /// The first ten events that it clashes with.
    overlaps: Option<Vec<EventBrief>>,
    overlaps_total: Option<usize>,
}

impl Overlaps {
    /// The write has happened, so a failure here is only a warning.
    pub fn of(view: &CalendarView<'_>, written: &Occurrence, series: bool) -> Self {
        // Otherwise a caller who may only write could read the calendar by creating long events.
        if !view.call.may_read() {
            return Self::default();
        }
        let found = overlaps(view, written, series).unwrap_or_else(|error| {
            view.call.warn(format!("The event was saved, but could not be checked for overlaps: {error}"));
            Vec::new()
        });
        let (overlaps, overlaps_total) = view.first_briefs(&found.iter().collect::<Vec<_>>());
        Self { overlaps, overlaps_total }
    }
}

fn overlaps(view: &CalendarView<'_>, written: &Occurrence, series: bool) -> Result<Vec<Occurrence>> {
    let call = view.call;
    let Some(mut window) = time_taken(written, call.zone()) else { return Ok(Vec::new()) };
    if series && written.event.is_recurring {
        if window.end < call.now() && written.event.recurrence.is_some() {
            window.start = call.now();
        }
        window.end = window.start.checked_add(SERIES_CHECKED_FOR).unwrap_or(window.end).max(window.end);
    }
    let (events, busy) = busy_times(
        view,
        |calendar| !calendar.is_transparent || calendar.id == written.event.calendar_id,
        window,
    )?;
    let is_written = |one: &Occurrence| {
        one.event.id == written.event.id && (series || one.original_start == written.original_start)
    };
    let (own, others): (Vec<_>, Vec<_>) = events.into_iter().zip(busy).partition(|(one, _)| is_written(one));
    let mut own: Vec<Window> = own.into_iter().map(|(_, taken)| taken).collect();
    for index in 1..own.len() {
        own[index].end = own[index].end.max(own[index - 1].end);
    }
    let clashes = |other: &Window| {
        own[..own.partition_point(|own| own.start < other.end)]
            .last()
            .is_some_and(|own| own.end > other.start)
    };
    Ok(others.into_iter().filter(|(_, taken)| clashes(taken)).map(|(other, _)| other).collect())
}
