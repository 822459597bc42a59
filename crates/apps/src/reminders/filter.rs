//! Picks reminders, for queries and for bulk writes alike.

use homeport_core::reminders::Reminder;
use homeport_core::source::Shared;
use homeport_core::time::{Moment, Window, local_instant};
use homeport_core::{Error, Result};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::RemindersView;
use crate::agenda::fields;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Filter {
    /// A list's title.
    pub list: Option<String>,
    pub list_id: Option<String>,
    pub status: Option<Status>,
    /// Inclusive; leaves out undated reminders.
    pub due_before: Option<String>,
    pub due_after: Option<String>,
    /// Only what was completed since then.
    pub completed_after: Option<String>,
    /// A phrase in the title or notes.
    pub search: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Incomplete,
    Completed,
    All,
}

impl Filter {
    /// By due date, undated last.
    pub fn select<'a>(
        &self,
        from: &'a RemindersView<'_>,
        default: Status,
    ) -> Result<Vec<&'a Shared<Reminder>>> {
        let zone = from.call.zone();
        let completed_after = fields::date("completedAfter", self.completed_after.as_deref())?;
        let completed_after = completed_after.map(|date| date.moment(zone).start(zone));
        let status =
            self.status.unwrap_or(if completed_after.is_some() { Status::Completed } else { default });
        let list = from.lists.chosen(self.list.as_deref(), self.list_id.as_deref())?;
        let search = fields::search(self.search.as_deref())?;
        let after = fields::date("dueAfter", self.due_after.as_deref())?;
        let window = Window::between(after, fields::date("dueBefore", self.due_before.as_deref())?, zone);
        if window.end <= window.start {
            return Err(Error::invalid("dueAfter is later than dueBefore, so nothing can match. Swap them."));
        }
        let found = from.by_due(|group| {
            list.is_none_or(|list| list.id == group.list_id)
                && (status == Status::All || group.completed == (status == Status::Completed))
        })?;
        let is_match = |reminder: &&Shared<Reminder>| {
            (window == Window::ALL || reminder.due.is_some_and(|due| window.contains(deadline(due, zone))))
                && completed_after.is_none_or(|since| reminder.completion_date.is_some_and(|at| at >= since))
                && search.as_ref().is_none_or(|search| search.matches(reminder.folded()))
        };
        Ok(found.filter(is_match).collect())
    }
}

/// What is due on a day is not overdue until that day ends.
fn deadline(due: Moment, zone: &TimeZone) -> Timestamp {
    match due {
        Moment::Day(day) => local_instant(day.at(23, 59, 0, 0), zone),
        Moment::At(instant) => instant,
    }
}
