//! A to-do's properties, read into a record and written from a patch.

use homeport_core::recurrence::Recurrence;
use homeport_core::reminders::{Reminder, ReminderPatch};
use homeport_core::time::Moment;

use super::alarms;
use super::component::Component;
use super::draft::{Draft, edit_text, instant_in, modified, now};
use super::event_fields::participant;
use super::schedule::Instance;
use super::zones::Zones;
use crate::library::Origin;

pub fn read(
    part: &Component,
    due: Option<Moment>,
    recurrence: Option<Recurrence>,
    origin: &Origin,
    draft: &Draft,
) -> Reminder {
    let completed = is_completed(part);
    let people = |name| {
        let lines = draft.parts.iter().flat_map(move |part| part.all(name));
        lines.map(|line| participant(line, &origin.collection.owner_addresses))
    };
    Reminder {
        id: origin.id.to_owned(),
        list_id: origin.collection.id.clone(),
        title: part.text("SUMMARY").unwrap_or_default(),
        completed,
        priority: priority(part),
        notes: part.text("DESCRIPTION"),
        url: part.value("URL").map(str::to_owned),
        due,
        completion_date: instant_in(part, "COMPLETED").filter(|_| completed),
        recurrence,
        alarms: alarms::read(part, &draft.zones),
        organizer: people("ORGANIZER").next(),
        attendees: people("ATTENDEE").collect(),
        modified: modified(part).or(origin.modified),
    }
}

/// A start alone is no deadline, unless it repeats.
pub fn due(part: &Component, instance: Instance, repeats: bool) -> Option<Moment> {
    (repeats || part.value("DUE").or(part.value("DURATION")).is_some())
        .then(|| instance.clock.moment(instance.end))
}

/// A cancelled to-do is no longer open either.
pub fn is_completed(part: &Component) -> bool {
    match part.value("STATUS") {
        Some(_) => part.has("STATUS", "COMPLETED") || part.has("STATUS", "CANCELLED"),
        None => part.value("COMPLETED").is_some() || part.has("PERCENT-COMPLETE", "100"),
    }
}

pub fn set_completed(part: &mut Component, completed: bool) {
    if is_completed(part) == completed {
        return;
    }
    part.set_value("STATUS", if completed { "COMPLETED" } else { "NEEDS-ACTION" });
    if completed {
        part.set_value("COMPLETED", &now());
        part.set_value("PERCENT-COMPLETE", "100");
    } else {
        part.remove("COMPLETED");
        part.remove("PERCENT-COMPLETE");
    }
}

/// All but the due date, the recurrence and completion.
pub fn write(part: &mut Component, patch: &ReminderPatch, zones: &Zones) {
    edit_text(part, "SUMMARY", &patch.title.clone().into());
    edit_text(part, "DESCRIPTION", &patch.notes);
    edit_text(part, "URL", &patch.url);
    match patch.priority.filter(|&wanted| wanted != priority(part)) {
        Some(0) => part.remove("PRIORITY"),
        Some(wanted) => part.set_value("PRIORITY", &wanted.to_string()),
        None => {}
    }
    if let Some(wanted) = &patch.alarms {
        alarms::set(part, wanted, zones);
    }
}

fn priority(part: &Component) -> u8 {
    part.value("PRIORITY").and_then(|priority| priority.parse::<u8>().ok()).unwrap_or(0).min(9)
}
