//! How an event appears in results.

use homeport_core::calendar::{Availability, EventStatus, Occurrence, Participant};
use homeport_gate::results::list;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::CalendarView;
use crate::agenda::alarms::{self, AlarmRow};
use crate::agenda::recurrence::RuleRow;

const EVENTS_NAMED: usize = 10;

/// Enough to recognise an occurrence and to name it in a write.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EventBrief {
    /// Shared by a series' occurrences.
    id: String,
    title: String,
    calendar: String,
    start: String,
    /// For an all-day event, its last day.
    end: String,
    /// Names this occurrence of a series in a write.
    occurrence_date: Option<String>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EventRow {
    #[serde(flatten)]
    brief: EventBrief,
    calendar_id: String,
    all_day: bool,
    availability: Availability,
    status: EventStatus,
    is_recurring: bool,
    location: Option<String>,
    notes: Option<String>,
    url: Option<String>,
    time_zone: Option<String>,
    recurrence: Option<RuleRow>,
    alarms: Option<Vec<AlarmRow>>,
    organizer: Option<Participant>,
    attendees: Option<Vec<Participant>>,
}

impl CalendarView<'_> {
    pub fn row(&self, occurrence: &Occurrence) -> EventRow {
        let (event, zone) = (&occurrence.event, self.call.zone());
        EventRow {
            brief: self.brief(occurrence),
            calendar_id: event.calendar_id.clone(),
            all_day: occurrence.start.is_day(),
            availability: event.availability,
            status: event.status,
            is_recurring: event.is_recurring,
            location: event.location.clone(),
            notes: event.notes.clone(),
            url: event.url.clone(),
            time_zone: event.time_zone.clone(),
            recurrence: event.recurrence.as_ref().map(|rule| RuleRow::of(rule, zone)),
            alarms: alarms::rows(&event.alarms, zone),
            organizer: event.organizer.clone(),
            attendees: list(event.attendees.clone()),
        }
    }

    pub fn brief(&self, occurrence: &Occurrence) -> EventBrief {
        let (event, zone) = (&occurrence.event, self.call.zone());
        EventBrief {
            id: event.id.clone(),
            title: event.title.clone(),
            calendar: self.calendars.title_of(&event.calendar_id).to_owned(),
            start: occurrence.start.render(zone),
            end: occurrence.end.render(zone),
            occurrence_date: occurrence_date(occurrence, zone),
        }
    }

    /// The first few, with their total if there are more.
    pub fn first_briefs(&self, found: &[&Occurrence]) -> (Option<Vec<EventBrief>>, Option<usize>) {
        let briefs = list(found.iter().take(EVENTS_NAMED).map(|one| self.brief(one)));
        (briefs, Some(found.len()).filter(|total| *total > EVENTS_NAMED))
    }
}

pub fn occurrence_date(occurrence: &Occurrence, zone: &TimeZone) -> Option<String> {
    occurrence.event.is_recurring.then(|| occurrence.original_start.render(zone))
}
