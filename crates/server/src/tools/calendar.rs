//! The calendar tools, and what other tools need of events.

mod availability;
mod calendars;
mod create;
mod delete;
mod invitations;
mod overlaps;
mod query;
mod series;
mod times;
mod update;

use homeport_core::Result;
use homeport_core::calendar::{Event, Occurrence};
use homeport_core::source::Shared;
use homeport_core::time::Window;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::agenda::{Visible, alarms, recurrence};
use crate::call::{Call, Subject};
use crate::tool::Entry;
use crate::tools::shape::without_empty;

pub const TOOLS: &[Entry] = &[
    Entry::of::<calendars::Calendars>(),
    Entry::of::<query::QueryEvents>(),
    Entry::of::<availability::FindAvailability>(),
    Entry::of::<create::CreateEvent>(),
    Entry::of::<update::UpdateEvent>(),
    Entry::of::<delete::DeleteEvent>(),
];

/// The occurrences in these visible calendars that overlap the window and pass `keep`, by start.
pub fn occurrences(
    call: &Call<'_>,
    calendars: &Visible,
    calendar_ids: &[&str],
    window: Window,
    keep: &dyn Fn(&Shared<Event>) -> bool,
) -> Result<Vec<Occurrence>> {
    let listing = call.calendar()?.occurrences(window, calendar_ids, keep)?;
    calendars.pass_on(call, &listing.warnings);
    let mut found: Vec<_> =
        listing.items.into_iter().map(|one| (one.start.start(call.zone()), one)).collect();
    // The order is total, so that pages neither repeat nor skip.
    found.sort_unstable_by(|(one_start, one), (other_start, other)| {
        let slot = |occurrence: &Occurrence| occurrence.original_start.start(call.zone());
        (one_start, !one.start.is_day(), &one.event.title, &one.event.id)
            .cmp(&(other_start, !other.start.is_day(), &other.event.title, &other.event.id))
            .then_with(|| slot(one).cmp(&slot(other)))
    });
    Ok(found.into_iter().map(|(_, occurrence)| occurrence).collect())
}

const FIELDS: &str = "id, title, calendar, calendarId, allDay, start, end, occurrenceDate, availability, status, \
    isRecurring, location, notes, url, timeZone, recurrence, alarms, organizer, attendees";

pub fn view(occurrence: &Occurrence, calendars: &Visible, zone: &TimeZone) -> Value {
    let event = &occurrence.event;
    without_empty(json!({
        "id": event.id,
        "title": event.title,
        "calendar": calendars.title_of(&event.calendar_id),
        "calendarId": event.calendar_id,
        "allDay": occurrence.start.is_day(),
        "start": occurrence.start.render(zone),
        "end": occurrence.end.render(zone),
        "occurrenceDate": occurrence_date(occurrence, zone),
        "availability": event.availability,
        "status": event.status,
        "isRecurring": event.is_recurring,
        "location": event.location,
        "notes": event.notes,
        "url": event.url,
        "timeZone": event.time_zone,
        "recurrence": event.recurrence.as_ref().map(|rule| recurrence::view(rule, zone)),
        "alarms": alarms::view(&event.alarms, zone),
        "organizer": event.organizer,
        "attendees": event.attendees,
    }))
}

/// Enough to recognise an occurrence and to name it in a write.
pub fn brief(occurrence: &Occurrence, calendars: &Visible, zone: &TimeZone) -> Value {
    without_empty(json!({
        "id": occurrence.event.id,
        "title": occurrence.event.title,
        "calendar": calendars.title_of(&occurrence.event.calendar_id),
        "start": occurrence.start.render(zone),
        "end": occurrence.end.render(zone),
        "occurrenceDate": occurrence_date(occurrence, zone),
    }))
}

fn occurrence_date(occurrence: &Occurrence, zone: &TimeZone) -> Option<String> {
    occurrence.event.is_recurring.then(|| occurrence.original_start.render(zone))
}

fn subject(event: &Event, notifies: Vec<String>) -> Subject {
    Subject {
        id: event.id.clone(),
        title: event.title.clone(),
        places: vec![event.calendar_id.clone()],
        notifies,
    }
}
