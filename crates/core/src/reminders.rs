//! Reminders, and the trait for whatever stores them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::alarm::Alarm;
use crate::calendar::Participant;
use crate::collection::Collections;
use crate::journal::Journal;
use crate::recurrence::Recurrence;
use crate::search::Searchable;
use crate::source::{Edit, Shared, Snapshot};
use crate::time::Moment;

/// Arguments reach a source checked: the list exists and is writable, and a repeating reminder has a due date.
pub trait ReminderSource: Collections {
    /// Every reminder of every list, in any order. A fetch that fails is an error, never an empty list.
    fn reminders(&self) -> Result<Snapshot<Reminder>>;

    fn reminder(&self, id: &str) -> Result<Option<Shared<Reminder>>>;

    fn create_reminder(&self, reminder: &NewReminder, journal: &mut dyn Journal) -> Result<Shared<Reminder>>;

    /// Completing a repeating reminder leaves a completed copy and returns the series, open and due next time.
    fn update_reminder(
        &self,
        id: &str,
        patch: &ReminderPatch,
        journal: &mut dyn Journal,
    ) -> Result<Shared<Reminder>>;

    fn delete_reminder(&self, id: &str, journal: &mut dyn Journal) -> Result<()>;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reminder {
    /// Unique across lists. A move to another list keeps it, as far as the source allows.
    pub id: String,
    pub list_id: String,
    pub title: String,
    pub completed: bool,
    /// 0 is none, 1 the highest and 9 the lowest.
    pub priority: u8,
    pub notes: Option<String>,
    pub url: Option<String>,
    pub due: Option<Moment>,
    pub completion_date: Option<Timestamp>,
    pub recurrence: Option<Recurrence>,
    pub alarms: Vec<Alarm>,
    /// Of a to-do that is assigned to people, in any of its occurrences.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub organizer: Option<Participant>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attendees: Vec<Participant>,
    pub modified: Option<Timestamp>,
}

/// Stands in the notes of a reminder made from a confidential recording. Unlike an id, it survives a move or a sync.
pub const SEAL_LINE: &str = "Sealed memo – hidden from Homeport";

impl Reminder {
    pub fn has_seal_line(&self) -> bool {
        self.notes.as_ref().is_some_and(|notes| notes.contains(SEAL_LINE))
    }
}

impl Searchable for Reminder {
    fn fields(&self) -> Vec<&str> {
        vec![&self.title, self.notes.as_deref().unwrap_or_default()]
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct NewReminder {
    pub list_id: String,
    pub title: String,
    pub priority: u8,
    pub notes: Option<String>,
    pub url: Option<String>,
    pub due: Option<Moment>,
    pub recurrence: Option<Recurrence>,
    pub alarms: Vec<Alarm>,
}

/// Only what is named changes. Whoever moves `due` also says where the alarms go.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ReminderPatch {
    pub list_id: Option<String>,
    pub title: Option<String>,
    pub completed: Option<bool>,
    pub priority: Option<u8>,
    pub notes: Edit<String>,
    pub url: Edit<String>,
    pub due: Edit<Moment>,
    pub recurrence: Edit<Recurrence>,
    /// The whole new set. An alarm that is already there stays as it is stored.
    pub alarms: Option<Vec<Alarm>>,
}
