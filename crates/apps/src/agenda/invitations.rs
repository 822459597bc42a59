//! Whom a write to an event or a to-do makes its server mail, and whether it may. The views ask before every write.

use std::collections::BTreeSet;

use homeport_core::calendar::{Event, Participant};
use homeport_core::reminders::Reminder;
use homeport_core::text::first_chars;
use homeport_core::{Error, Result};
use homeport_gate::results::list;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::CollectionsView;

const SHOWN_CHARS: usize = 2_000;

/// The people in an event or a to-do.
#[derive(Clone, Copy)]
pub struct People<'a> {
    collection_id: &'a str,
    organizer: Option<&'a Participant>,
    attendees: &'a [Participant],
}

/// What a write does to an item, as far as its server cares.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    /// Nothing but a move, or the alarms of the whole item.
    Private,
    /// Its times or its rule, which only the organiser may change.
    Schedule,
    /// Any other edit, or a deletion.
    Other,
}

impl<'a> From<&'a Event> for People<'a> {
    fn from(event: &'a Event) -> Self {
        Self {
            collection_id: &event.calendar_id,
            organizer: event.organizer.as_ref(),
            attendees: &event.attendees,
        }
    }
}

impl<'a> From<&'a Reminder> for People<'a> {
    fn from(to_do: &'a Reminder) -> Self {
        Self {
            collection_id: &to_do.list_id,
            organizer: to_do.organizer.as_ref(),
            attendees: &to_do.attendees,
        }
    }
}

impl CollectionsView<'_> {
    /// The addresses that a write to these items may be mailed to. `moved_to` is the collection that they move to.
    pub fn reached<'p>(
        &self,
        items: impl IntoIterator<Item = People<'p>>,
        effect: Effect,
        moved_to: Option<&str>,
    ) -> Result<Vec<String>> {
        let mut reached = BTreeSet::new();
        for People { collection_id, organizer, attendees } in
            items.into_iter().filter(|it| !it.attendees.is_empty())
        {
            let ends = || [collection_id].into_iter().chain(moved_to).filter_map(|id| self.get(id));
            let is_foreign = ends().any(|end| end.is_foreign);
            let is_quiet = moved_to.is_none() || !is_foreign && ends().all(|end| end.moves_quietly);
            if !ends().any(|end| end.sends_invitations) || effect == Effect::Private && is_quiet {
                continue;
            }
            let other_organizer = organizer.filter(|organizer| !organizer.is_current_user);
            if other_organizer.is_some() && effect == Effect::Schedule {
                return Err(Error::denied(
                    "Someone else organises this, so only they can change its time or how it repeats, and nothing \
                     was done. Ask them, or add an item of the owner's own.",
                ));
            }
            // A guest's server only replies to the organiser. In a shared collection it may act for either.
            let is_guest =
                other_organizer.is_some() && !is_foreign && attendees.iter().any(|one| one.is_current_user);
            let people = attendees.iter().filter(|_| !is_guest).chain(organizer);
            let others = people.filter(|person| !person.is_current_user);
            reached.extend(others.map(|person| person.email.as_ref().unwrap_or(&person.name).to_lowercase()));
        }
        Ok(reached.into_iter().collect())
    }

    /// Returns the people who will be told, once that is allowed. `action` completes "Allow Homeport to …".
    pub fn approve(
        &self,
        action: impl FnOnce() -> String,
        reached: impl Fn() -> Result<Vec<String>>,
    ) -> Result<Vec<String>> {
        let (call, addresses) = (self.call, reached()?);
        if addresses.is_empty() {
            return Ok(addresses);
        }
        call.approve_notifying(&addresses, &action()).map_err(|error| {
            let people = if call.may_read() { addresses.join(", ") } else { "the attendees".to_owned() };
            error.context(format!("The calendar server would notify {people}"))
        })?;
        // Asking lets go of the write lock, and an answer can take minutes.
        call.lock(self.kind.app)?;
        if reached()? != addresses {
            return Err(Error::conflict("The attendees changed meanwhile, so nothing was done. Try again."));
        }
        Ok(addresses)
    }
}

/// What the attendees would be sent, for the owner to read. It is JSON, so that no text can pass for the question.
pub fn described(mut changes: Value) -> Value {
    changes.as_object_mut().into_iter().for_each(|changes| changes.retain(|_, value| !value.is_null()));
    for value in changes.as_object_mut().into_iter().flat_map(|changes| changes.values_mut()) {
        if let Value::String(text) = value
            && let more @ 1.. = text.chars().count().saturating_sub(SHOWN_CHARS)
        {
            *text = format!("{}… and {more} more characters", first_chars(text, SHOWN_CHARS));
        }
    }
    changes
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
