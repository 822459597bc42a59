//! Changing a meeting makes its server write to the other people in it, which needs the owner.

use std::collections::BTreeSet;

use homeport_core::calendar::{Event, Target};
use homeport_core::source::App;
use homeport_core::{Error, Result};

use super::series::Part;
use crate::call::Call;
use crate::tools::agenda::Visible;

/// Everyone whom a write to this part would reach. `moved_to` is the calendar that it moves to.
pub fn reached_by(
    call: &Call<'_>,
    calendars: &Visible,
    part: &Part,
    moved_to: Option<&str>,
) -> Result<Vec<String>> {
    let event = &part.occurrence.event;
    let sends = |id: &str| calendars.get(id).is_some_and(|calendar| calendar.sends_invitations);
    if !sends(&event.calendar_id) && !moved_to.is_some_and(sends) {
        return Ok(Vec::new());
    }
    // An occurrence that was edited on its own has its own attendees, and the series is stored as one.
    let all = match part.target {
        Target::Whole if !event.is_recurring => None,
        _ => Some(call.calendar()?.events()?.items),
    };
    let series = all.iter().flat_map(|all| all.iter()).filter(|other| other.id == event.id);
    let now = call.calendar()?.event(&event.id)?.map(|first| first.event);
    Ok(others_in(series.chain([event]).chain(&now).map(|event| &***event)))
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
        error.context(format!("The calendar server would notify {}", addresses.join(", ")))
    })?;
    // Asking lets go of the write lock, and an answer can take minutes.
    call.lock(App::Calendar)?;
    if reached()? != addresses {
        return Err(Error::conflict("The attendees changed meanwhile, so nothing was done. Try again."));
    }
    call.audit("notified", addresses.len());
    Ok(addresses)
}

/// Adds to a preview who would be told.
pub fn add_to_preview(preview: &mut serde_json::Value, addresses: Vec<String>) {
    if !addresses.is_empty() {
        let message = preview["message"].as_str().unwrap_or_default();
        preview["message"] = format!(
            "{message} The calendar server would notify the people in wouldNotify, which cannot be undone and needs \
             the message scope and the owner's approval."
        )
        .into();
        preview["wouldNotify"] = addresses.into();
    }
}
