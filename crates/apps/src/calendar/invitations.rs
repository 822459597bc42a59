//! Changing a meeting makes its server write to the other people in it, which needs the owner.

use std::collections::BTreeSet;

use homeport_core::calendar::{Event, Target};
use homeport_core::{Error, Result};
use homeport_gate::results::list;
use homeport_gate::{App, Call};
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::series::Part;
use super::{Calendar, CalendarView};

/// Everyone whom a write to this part would reach. `moved_to` is the calendar that it moves to.
pub fn reached_by(view: &CalendarView<'_>, part: &Part, moved_to: Option<&str>) -> Result<Vec<String>> {
    let event = &part.occurrence.event;
    let sends = |id: &str| view.calendars.get(id).is_some_and(|calendar| calendar.sends_invitations);
    if !sends(&event.calendar_id) && !moved_to.is_some_and(sends) {
        return Ok(Vec::new());
    }
    // An occurrence that was edited on its own has its own attendees, and the series is stored as one.
    let series = match part.target {
        Target::Whole if !event.is_recurring => Vec::new(),
        _ => view.events(|other| (other.id == event.id).then_some(()))?,
    };
    let now = view.event(&event.id)?.map(|first| first.event);
    Ok(others_in(series.iter().map(|(other, ())| other).chain([event]).chain(&now).map(|event| &***event)))
}

pub fn others_in<'a>(events: impl Iterator<Item = &'a Event>) -> Vec<String> {
    let people = events.filter(|event| !event.attendees.is_empty());
    let people = people.flat_map(|event| event.attendees.iter().chain(&event.organizer));
    let others = people.filter(|person| !person.is_current_user);
    let addresses: BTreeSet<String> =
        others.map(|person| person.email.as_ref().unwrap_or(&person.name).to_lowercase()).collect();
    addresses.into_iter().collect()
}

/// Returns the people who will be told, once that is allowed. `action` completes "Allow Homeport to …".
pub fn approve(
    call: &Call<'_>,
    action: &str,
    reached: impl Fn() -> Result<Vec<String>>,
) -> Result<Vec<String>> {
    let addresses = reached()?;
    if addresses.is_empty() {
        return Ok(addresses);
    }
    call.approve_notifying(&addresses, action).map_err(|error| {
        let people = if call.may_read() { addresses.join(", ") } else { "the attendees".to_owned() };
        error.context(format!("The calendar server would notify {people}"))
    })?;
    // Asking lets go of the write lock, and an answer can take minutes.
    call.lock(Calendar::ID)?;
    if reached()? != addresses {
        return Err(Error::conflict("The attendees changed meanwhile, so nothing was done. Try again."));
    }
    call.audit("notified", addresses.len());
    Ok(addresses)
}

/// The end of a preview.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WouldNotify {
    /// Whom the calendar server would tell.
    would_notify: Option<Vec<String>>,
    message: String,
}

impl WouldNotify {
    pub fn after(mut message: String, addresses: Vec<String>) -> Self {
        if !addresses.is_empty() {
            message.push_str(
                " The calendar server would notify the people in wouldNotify, which cannot be undone and needs \
                 the message scope and the owner's approval.",
            );
        }
        Self { would_notify: list(addresses), message }
    }
}
