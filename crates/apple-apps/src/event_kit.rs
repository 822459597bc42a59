//! EventKit as plain data. Numbers are the framework's own enum values.

pub(crate) mod alarms;
pub(crate) mod rules;
pub(crate) mod store;

use homeport_core::alarm::Place;
use homeport_core::time::Window;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Outcome;
use crate::components::Components;

/// One `EKEventStore`. Each call commits what it changes, and keeps no object.
pub trait EventKit {
    /// Forgets what the store has fetched, and what a failed save left pending.
    fn reset(&self) -> Outcome<()>;

    /// The name of the zone in which all-day events and floating times are given.
    fn default_zone(&self) -> Outcome<String>;

    fn calendars(&self, entity: Entity) -> Outcome<Vec<StoredCalendar>>;

    /// Returns the new calendar's identifier. `color` is red, green and blue.
    fn add_calendar(
        &self,
        entity: Entity,
        source_id: &str,
        title: &str,
        color: Option<[u8; 3]>,
    ) -> Outcome<String>;

    fn rename_calendar(&self, id: &str, title: &str) -> Outcome<()>;

    fn remove_calendar(&self, id: &str) -> Outcome<()>;

    /// Unordered, and silently cut to the window's first four years. `None` means every calendar.
    fn events(&self, window: Window, calendar_id: Option<&str>, pick: &Pick) -> Outcome<Vec<StoredEvent>>;

    /// Of a series, the first occurrence.
    fn event(&self, id: &str) -> Outcome<Option<StoredEvent>>;

    /// Calls the setters in order, on a new event if there is no address. Returns the object after saving.
    fn save_event(
        &self,
        address: Option<&Address>,
        setters: &[EventSetter],
        span: Span,
    ) -> Outcome<StoredEvent>;

    fn remove_event(&self, address: &Address, span: Span) -> Outcome<()>;

    /// `None` means every list.
    fn reminders(&self, list_id: Option<&str>) -> Outcome<Vec<StoredReminder>>;

    fn reminder(&self, id: &str) -> Outcome<Option<StoredReminder>>;

    /// Returns the identifier after saving.
    fn save_reminder(&self, id: Option<&str>, setters: &[ReminderSetter]) -> Outcome<String>;

    fn remove_reminder(&self, id: &str) -> Outcome<()>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Entity {
    Event,
    Reminder,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Span {
    ThisEvent,
    FutureEvents,
}

/// Which matches are worth converting, which costs far more than finding them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Pick {
    All,
    OnePerIdentifier,
    IdentifiersStartingWith(String),
}

/// How to fetch an event's object again.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Address {
    /// By `eventWithIdentifier`.
    First(String),
    /// Among the calendar's events in `window`, the one with this identifier and occurrence date.
    Occurrence { id: String, occurrence_date: Timestamp, calendar_id: String, window: Window },
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct StoredCalendar {
    pub id: String,
    pub title: String,
    pub source_id: String,
    pub source_title: String,
    /// `EKSourceType`.
    pub source_type: i64,
    pub is_subscribed: bool,
    pub allows_modifications: bool,
    pub is_immutable: bool,
    pub is_default: bool,
    /// Whether it holds both events and reminders, as some CalDAV accounts allow.
    pub is_mixed: bool,
    pub color: Option<[u8; 3]>,
}

/// What events and reminders share: `EKCalendarItem`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub calendar_id: String,
    pub title: String,
    pub location: Option<String>,
    pub notes: Option<String>,
    pub url: Option<String>,
    pub rules: Vec<Rule>,
    pub alarms: Vec<StoredAlarm>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct StoredEvent {
    /// An occurrence that was edited on its own has `/RID=` and a number after its series' identifier.
    pub id: String,
    pub item: Item,
    pub start: Timestamp,
    pub end: Timestamp,
    pub occurrence_date: Timestamp,
    pub is_all_day: bool,
    pub is_detached: bool,
    pub zone: Option<String>,
    /// The coordinates behind the location.
    pub place: Option<Place>,
    /// `EKEventAvailability`.
    pub availability: i64,
    /// `EKEventStatus`.
    pub status: i64,
    pub organizer: Option<StoredParticipant>,
    pub attendees: Vec<StoredParticipant>,
    pub modified: Option<Timestamp>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct StoredParticipant {
    pub name: Option<String>,
    pub url: Option<String>,
    pub is_current_user: bool,
    /// `EKParticipantRole`.
    pub role: i64,
    /// `EKParticipantStatus`.
    pub status: i64,
    /// `EKParticipantType`.
    pub kind: i64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StoredReminder {
    #[serde(skip)]
    pub id: String,
    pub item: Item,
    pub start: Option<Components>,
    pub due: Option<Components>,
    pub priority: u8,
    pub is_completed: bool,
    pub completion_date: Option<Timestamp>,
    #[serde(skip)]
    pub modified: Option<Timestamp>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StoredAlarm {
    pub relative_offset: i64,
    pub absolute_date: Option<Timestamp>,
    /// `EKAlarmProximity`.
    pub proximity: i64,
    pub place: Option<Place>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rule {
    /// `EKRecurrenceFrequency`.
    pub frequency: i64,
    pub interval: i64,
    /// The weekday, from 1 for Sunday, and its week number or 0.
    pub days_of_week: Vec<(i64, i64)>,
    pub days_of_month: Vec<i64>,
    pub months_of_year: Vec<i64>,
    pub weeks_of_year: Vec<i64>,
    pub days_of_year: Vec<i64>,
    pub set_positions: Vec<i64>,
    pub until: Option<Timestamp>,
    pub count: Option<u32>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ItemSetter {
    Calendar(String),
    Title(String),
    Location(Option<String>),
    Notes(Option<String>),
    Url(Option<String>),
    Rules(Vec<Rule>),
    /// Removes one stored alarm that reads as this.
    RemoveAlarm(StoredAlarm),
    AddAlarm(StoredAlarm),
}

#[derive(Debug, Clone, PartialEq)]
pub enum EventSetter {
    Item(ItemSetter),
    Zone(Option<String>),
    AllDay(bool),
    Start(Timestamp),
    End(Timestamp),
    Place(Place),
    Availability(i64),
}

#[derive(Debug, Clone, PartialEq)]
pub enum ReminderSetter {
    Item(ItemSetter),
    Start(Option<Components>),
    Due(Option<Components>),
    Priority(u8),
    Completed(bool),
    CompletionDate(Timestamp),
}

impl Item {
    /// The setters that turn this into `wanted`, and no others.
    pub(crate) fn setters(&self, wanted: &Item) -> Vec<ItemSetter> {
        let changed = [
            (self.calendar_id != wanted.calendar_id)
                .then(|| ItemSetter::Calendar(wanted.calendar_id.clone())),
            (self.title != wanted.title).then(|| ItemSetter::Title(wanted.title.clone())),
            (self.location != wanted.location).then(|| ItemSetter::Location(wanted.location.clone())),
            (self.notes != wanted.notes).then(|| ItemSetter::Notes(wanted.notes.clone())),
            (self.url != wanted.url).then(|| ItemSetter::Url(wanted.url.clone())),
            (self.rules != wanted.rules).then(|| ItemSetter::Rules(wanted.rules.clone())),
        ];
        let removed = alarms::missing_from(&wanted.alarms, &self.alarms).map(ItemSetter::RemoveAlarm);
        let added = alarms::missing_from(&self.alarms, &wanted.alarms).map(ItemSetter::AddAlarm);
        changed.into_iter().flatten().chain(removed).chain(added).collect()
    }

    /// For each thing that was to change, whether it was stored. Accounts tidy texts and rules and add default alarms,
    /// so this asks no more than they all honour.
    pub(crate) fn kept(&self, before: &Item, wanted: &Item) -> Vec<(&'static str, bool)> {
        let is_blank = |text: &Option<String>| text.as_ref().is_none_or(|text| text.trim().is_empty());
        let pace = |item: &Item| item.rules.first().map(|rule| (rule.frequency, rule.interval));
        let shown = alarms::shown(&self.alarms);
        let check = |setter: &ItemSetter| match setter {
            ItemSetter::Calendar(id) => Some(("calendar or list", self.calendar_id == *id)),
            ItemSetter::Location(text) => Some(("location", is_blank(text) || !is_blank(&self.location))),
            ItemSetter::Notes(text) => Some(("notes", is_blank(text) == is_blank(&self.notes))),
            ItemSetter::Url(text) => Some(("url", is_blank(text) == is_blank(&self.url))),
            ItemSetter::Rules(_) => Some(("recurrence", pace(self) == pace(wanted))),
            ItemSetter::AddAlarm(alarm) => Some(("alarms", shown.contains(&alarm.shown()?))),
            ItemSetter::Title(_) | ItemSetter::RemoveAlarm(_) => None,
        };
        before.setters(wanted).iter().filter_map(check).collect()
    }

    /// EventKit gives alarms in any order, and an absent text as nil or empty.
    pub(crate) fn tidied(mut self) -> Item {
        for text in [&mut self.location, &mut self.notes, &mut self.url] {
            text.take_if(|text| text.is_empty());
        }
        self.alarms.sort_by_cached_key(|alarm| {
            let place =
                alarm.place.as_ref().map(|place| (place.latitude.to_bits(), place.longitude.to_bits()));
            (alarm.proximity, alarm.absolute_date, alarm.relative_offset, place)
        });
        self
    }
}

/// Looks an enum's value up in a table that lists the cases from 0.
pub(crate) fn case<T: Copy>(cases: &[T], value: i64) -> Option<T> {
    cases.get(usize::try_from(value).ok()?).copied()
}
