//! What an event that was just written clashes with.

use homeport_core::Result;
use homeport_core::availability::time_taken;
use homeport_core::calendar::Occurrence;
use homeport_core::time::Window;
use jiff::SignedDuration;
use serde_json::Value;

use super::availability::{busy_times, list_some};
use crate::call::Call;
use crate::tools::agenda::Visible;

const SERIES_CHECKED_FOR: SignedDuration = SignedDuration::from_hours(90 * 24);

/// Adds `overlaps` to the result of a write. The write has happened, so a failure here is only a warning.
pub fn report_overlaps(
    call: &Call<'_>,
    calendars: &Visible,
    written: &Occurrence,
    series: bool,
    result: &mut Value,
) {
    match overlaps(call, calendars, written, series) {
        Ok(found) => list_some(result, "overlaps", &found.iter().collect::<Vec<_>>(), call, calendars),
        Err(error) => {
            call.warn(format!("The event was saved, but could not be checked for overlaps: {error}"))
        }
    }
}

fn overlaps(
    call: &Call<'_>,
    calendars: &Visible,
    written: &Occurrence,
    series: bool,
) -> Result<Vec<Occurrence>> {
    let Some(mut window) = time_taken(written, call.zone()) else { return Ok(Vec::new()) };
    if series && written.event.is_recurring {
        if window.end < call.now() && written.event.recurrence.is_some() {
            window.start = call.now();
        }
        window.end = window.start.checked_add(SERIES_CHECKED_FOR).unwrap_or(window.end).max(window.end);
    }
    let (events, busy) = busy_times(call, calendars, &calendars.ids(), window)?;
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
