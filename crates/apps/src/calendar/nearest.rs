//! Finds the occurrences nearest to now, looking further out only while something is missing.

use std::collections::{HashMap, HashSet};

use homeport_core::Result;
use homeport_core::calendar::{Event, Occurrence};
use homeport_core::source::Shared;
use homeport_core::time::Window;
use jiff::{SignedDuration, Timestamp};

use super::CalendarView;

const REACHES_IN_DAYS: [i64; 4] = [8, 62, 400, 3_700];

/// For each of these series, its next occurrence in the window that passes `keep`, or else its last.
pub fn nearest_occurrences(
    view: &CalendarView<'_>,
    window: Window,
    mut missing: HashSet<&str>,
    keep: &dyn Fn(&Shared<Event>) -> bool,
) -> Result<HashMap<String, Occurrence>> {
    let (centre, mut nearest) = (view.call.now().clamp(window.start, window.end), HashMap::new());
    for reach in reaches(centre) {
        if missing.is_empty() {
            break;
        }
        let reach = Window { start: reach.start.max(window.start), end: reach.end.min(window.end) };
        let is_missing =
            |event: &Shared<Event>| event.is_recurring && missing.contains(event.id.as_str()) && keep(event);
        let (past, coming) = split(view, reach, centre, &is_missing)?;
        for occurrence in coming.into_iter().chain(past) {
            if missing.remove(occurrence.event.id.as_str()) {
                nearest.insert(occurrence.event.id.clone(), occurrence);
            }
        }
    }
    Ok(nearest)
}

/// Up to `limit` occurrences that are over, latest first, and as many that are not, soonest first.
pub fn around_now(
    view: &CalendarView<'_>,
    limit: usize,
    keep: &dyn Fn(&Shared<Event>) -> bool,
) -> Result<(Vec<Occurrence>, Vec<Occurrence>)> {
    let (now, mut past, mut coming) = (view.call.now(), Vec::new(), Vec::new());
    for reach in reaches(now) {
        if past.len() < limit {
            past = split(view, Window { end: now, ..reach }, now, keep)?.0;
        }
        if coming.len() < limit {
            coming = split(view, Window { start: now, ..reach }, now, keep)?.1;
        }
    }
    past.truncate(limit);
    coming.truncate(limit);
    Ok((past, coming))
}

fn reaches(centre: Timestamp) -> impl Iterator<Item = Window> {
    REACHES_IN_DAYS.into_iter().map(|days| SignedDuration::from_hours(days * 24)).map(move |reach| Window {
        start: centre.checked_sub(reach).unwrap_or(Timestamp::MIN),
        end: centre.checked_add(reach).unwrap_or(Timestamp::MAX),
    })
}

/// What is over by `centre`, latest first, and the rest, soonest first.
fn split(
    view: &CalendarView<'_>,
    window: Window,
    centre: Timestamp,
    keep: &dyn Fn(&Shared<Event>) -> bool,
) -> Result<(Vec<Occurrence>, Vec<Occurrence>)> {
    let all = view.occurrences(&[], window, keep)?;
    let (mut past, coming): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|occurrence| occurrence.end.end(view.call.zone()) <= centre);
    past.reverse();
    Ok((past, coming))
}
