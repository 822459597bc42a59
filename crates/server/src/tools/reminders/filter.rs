//! Picks reminders, for queries and for bulk writes alike.

use homeport_core::reminders::Reminder;
use homeport_core::source::Shared;
use homeport_core::time::{Moment, Window, local_instant};
use homeport_core::{Error, Result};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::visible;
use crate::call::Call;
use crate::tools::agenda::{Visible, fields};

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
    /// Text in the title or notes.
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
    pub fn select(&self, call: &Call<'_>, lists: &Visible, default: Status) -> Result<Vec<Shared<Reminder>>> {
        let (zone, status) = (call.zone(), self.status.unwrap_or(default));
        let list = lists.chosen(self.list.as_deref(), self.list_id.as_deref())?;
        let search = fields::search(self.search.as_deref())?;
        let after = fields::date("dueAfter", self.due_after.as_deref())?;
        let window = Window::between(after, fields::date("dueBefore", self.due_before.as_deref())?, zone);
        if window.end <= window.start {
            return Err(Error::invalid("dueAfter is later than dueBefore, so nothing can match. Swap them."));
        }
        let mut found = visible(call, lists)?;
        found.retain(|reminder| {
            list.is_none_or(|list| list.id == reminder.list_id)
                && (status == Status::All || reminder.completed == (status == Status::Completed))
                && (window == Window::ALL
                    || reminder.due.is_some_and(|due| window.contains(deadline(due, zone))))
                && search.as_ref().is_none_or(|search| search.matches(reminder.folded()))
        });
        let mut found: Vec<_> = found
            .into_iter()
            .map(|one| (one.due.map_or(Timestamp::MAX, |due| due.start(zone)), one))
            .collect();
        found.sort_unstable_by(|(one_due, one), (other_due, other)| {
            (one_due, &one.title, &one.id).cmp(&(other_due, &other.title, &other.id))
        });
        Ok(found.into_iter().map(|(_, reminder)| reminder).collect())
    }
}

/// What is due on a day is not overdue until that day ends.
fn deadline(due: Moment, zone: &TimeZone) -> Timestamp {
    match due {
        Moment::Day(day) => local_instant(day.at(23, 59, 0, 0), zone),
        Moment::At(instant) => instant,
    }
}
