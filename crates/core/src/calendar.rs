//! Events, and the trait for whatever stores them.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::alarm::Alarm;
use crate::collection::Collections;
use crate::journal::Journal;
use crate::recurrence::Recurrence;
use crate::search::Searchable;
use crate::source::{Edit, Listing, Shared, Snapshot};
use crate::time::{Moment, Window};

/// Arguments reach a source checked: the calendar exists and is writable, an end is not before its start, and a
/// [`Target`] names a real occurrence.
pub trait CalendarSource: Collections {
    /// Every occurrence in these calendars that overlaps the window and passes `keep`, once each and in any order.
    /// An expansion that had to be cut short is named in the warnings.
    fn occurrences(
        &self,
        window: Window,
        calendar_ids: &[&str],
        keep: &dyn Fn(&Shared<Event>) -> bool,
    ) -> Result<Listing<Vec<Occurrence>>>;

    /// Every event, for searching: a series once, plus each of its occurrences that was edited on its own.
    fn events(&self) -> Result<Snapshot<Event>>;

    /// The event, or a series as it first occurs.
    fn event(&self, id: &str) -> Result<Option<Occurrence>>;

    /// One event's occurrences that overlap the window or whose original start is in it, in any order.
    fn occurrences_of(&self, id: &str, window: Window) -> Result<Vec<Occurrence>>;

    fn create_event(&self, event: &NewEvent, journal: &mut dyn Journal) -> Result<Occurrence>;

    /// Returns the targeted occurrence as stored. After a split it has the new series' id.
    fn update_event(
        &self,
        id: &str,
        target: Target,
        patch: &EventPatch,
        journal: &mut dyn Journal,
    ) -> Result<Listing<Occurrence>>;

    fn delete_event(&self, id: &str, target: Target, journal: &mut dyn Journal) -> Result<()>;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// Unique across calendars, and shared by a series' occurrences.
    pub id: String,
    pub calendar_id: String,
    pub title: String,
    /// Of the first occurrence. Both are days or both are instants; an all-day `end` is the last day.
    pub start: Moment,
    pub end: Moment,
    pub time_zone: Option<String>,
    pub location: Option<String>,
    pub notes: Option<String>,
    pub url: Option<String>,
    pub availability: Availability,
    pub status: EventStatus,
    /// Also true for a series made of listed dates, and for an occurrence edited on its own.
    pub is_recurring: bool,
    pub recurrence: Option<Recurrence>,
    pub alarms: Vec<Alarm>,
    pub organizer: Option<Participant>,
    pub attendees: Vec<Participant>,
    pub modified: Option<Timestamp>,
}

impl Event {
    /// Neither cancelled, nor declined by the owner.
    pub fn is_on(&self) -> bool {
        let has_declined =
            |one: &Participant| one.is_current_user && one.status == ParticipantStatus::Declined;
        self.status != EventStatus::Canceled && !self.attendees.iter().any(has_declined)
    }
}

impl Searchable for Event {
    fn fields(&self) -> Vec<&str> {
        [Some(&self.title), self.location.as_ref(), self.notes.as_ref()]
            .into_iter()
            .flatten()
            .map(|s| &**s)
            .collect()
    }
}

/// One time that an event happens.
#[derive(Debug, Clone)]
pub struct Occurrence {
    pub event: Shared<Event>,
    pub start: Moment,
    pub end: Moment,
    /// Its slot in the series, which a move does not change. For a single event, its start.
    pub original_start: Moment,
}

impl Occurrence {
    pub fn first(event: &Shared<Event>) -> Self {
        Self { event: event.clone(), start: event.start, end: event.end, original_start: event.start }
    }
}

/// Which part of a series a write means, by original start. A single event is always `Whole`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Whole,
    This(Moment),
    ThisAndFuture(Moment),
}

#[derive(Debug, Clone, PartialEq)]
pub struct NewEvent {
    pub calendar_id: String,
    pub title: String,
    pub start: Moment,
    pub end: Moment,
    /// An IANA name. Without one, a timed event is stored in the server's zone.
    pub time_zone: Option<String>,
    pub location: Option<String>,
    pub notes: Option<String>,
    pub url: Option<String>,
    pub availability: Option<Availability>,
    pub recurrence: Option<Recurrence>,
    pub alarms: Vec<Alarm>,
}

/// Only what is named changes.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct EventPatch {
    /// Moves the event. Only with [`Target::Whole`] or [`Target::ThisAndFuture`].
    pub calendar_id: Option<String>,
    pub title: Option<String>,
    /// The new start and end of the targeted occurrence, or for [`Target::Whole`] of the one that
    /// [`CalendarSource::event`] returns. The rest of a series shifts by the same wall-clock amount.
    pub times: Option<(Moment, Moment)>,
    /// Without `times`, the instants stay as they are.
    pub time_zone: Option<String>,
    pub location: Edit<String>,
    pub notes: Edit<String>,
    pub url: Edit<String>,
    pub availability: Option<Availability>,
    /// Never with [`Target::This`].
    pub recurrence: Edit<Recurrence>,
    /// The whole new set. An alarm that is already there stays as it is stored.
    pub alarms: Option<Vec<Alarm>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Availability {
    Busy,
    Free,
    Tentative,
    Unavailable,
    NotSupported,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum EventStatus {
    None,
    Confirmed,
    Tentative,
    Canceled,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Participant {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub email: Option<String>,
    pub is_current_user: bool,
    pub role: ParticipantRole,
    pub status: ParticipantStatus,
    #[serde(rename = "type")]
    pub kind: ParticipantKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ParticipantRole {
    Required,
    Optional,
    Chair,
    NonParticipant,
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ParticipantStatus {
    Pending,
    Accepted,
    Declined,
    Tentative,
    Delegated,
    Completed,
    InProcess,
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ParticipantKind {
    Person,
    Room,
    Resource,
    Group,
    Unknown,
}
