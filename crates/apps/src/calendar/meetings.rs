//! What a write to part of a series means to the other people in it.

use homeport_core::Result;
use homeport_core::calendar::{EventPatch, Target};
use serde_json::{Value, json};

use super::CalendarView;
use super::series::Part;
use crate::agenda::invitations::{self, Effect, People};
use crate::agenda::{fields, recurrence};

/// Everyone whom this patch or, without one, a deletion would reach.
pub fn reached(view: &CalendarView<'_>, part: &Part, patch: Option<&EventPatch>) -> Result<Vec<String>> {
    let (event, moved_to) = (&part.occurrence.event, patch.and_then(|patch| patch.calendar_id.as_deref()));
    let sends = |id: &str| view.calendars.get(id).is_some_and(|calendar| calendar.sends_invitations);
    if !sends(&event.calendar_id) && !moved_to.is_some_and(sends) {
        return Ok(Vec::new());
    }
    // An occurrence that was edited on its own has its own attendees, and the series is stored as one.
    let series = match part.target {
        Target::Whole if !event.is_recurring => Vec::new(),
        _ => view.events(|other| (other.id == event.id).then_some(()))?,
    };
    let first = view.event(&event.id)?;
    let target = match part.target {
        Target::ThisAndFuture(slot) if first.as_ref().is_some_and(|first| first.original_start == slot) => {
            Target::Whole
        }
        target => target,
    };
    let events =
        series.iter().map(|(other, ())| other).chain([event]).chain(first.iter().map(|first| &first.event));
    view.calendars.reached(events.map(|event| People::from(&***event)), effect(target, patch), moved_to)
}

fn effect(target: Target, patch: Option<&EventPatch>) -> Effect {
    let is_private = |patch: &EventPatch| {
        *patch
            == EventPatch {
                alarms: patch.alarms.clone(),
                calendar_id: patch.calendar_id.clone(),
                ..EventPatch::default()
            }
    };
    match (target, patch) {
        // This ends the rule early, and an edit starts another series too.
        (Target::ThisAndFuture(_), _) => Effect::Schedule,
        (_, Some(patch))
            if patch.times.is_some() || patch.time_zone.is_some() || !patch.recurrence.is_keep() =>
        {
            Effect::Schedule
        }
        (Target::Whole, Some(patch)) if is_private(patch) => Effect::Private,
        _ => Effect::Other,
    }
}

pub fn described(patch: &EventPatch, view: &CalendarView<'_>) -> Value {
    let zone = view.call.zone();
    invitations::described(json!({
        "calendar": patch.calendar_id.as_deref().map(|id| view.calendars.title_of(id)),
        "title": patch.title,
        "start": patch.times.map(|(start, _)| start.render(zone)),
        "end": patch.times.map(|(_, end)| end.render(zone)),
        "timeZone": patch.time_zone,
        "location": fields::new_text(&patch.location),
        "notes": fields::new_text(&patch.notes),
        "url": fields::new_text(&patch.url),
        "availability": patch.availability,
        "recurrence": recurrence::described(&patch.recurrence, zone),
        "alarms": patch.alarms.as_ref().map(Vec::len),
    }))
}
