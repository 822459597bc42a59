//! A reminder's fields as callers give them.

use homeport_core::alarm::following_due;
use homeport_core::recurrence::Recurrence;
use homeport_core::reminders::{NewReminder, Reminder, ReminderPatch};
use homeport_core::source::Edit;
use homeport_core::time::Moment;
use homeport_core::{Error, Result};
use homeport_gate::Call;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use super::RemindersView;
use super::view::check_anchored;
use crate::agenda::alarms::{self, AlarmEdits, ReminderAlarm};
use crate::agenda::fields;
use crate::agenda::recurrence::GivenRule;

#[derive(Deserialize, JsonSchema)]
pub struct GivenReminder {
    title: String,
    #[serde(flatten)]
    fields: Fields,
}

impl GivenReminder {
    pub fn names_list(&self) -> bool {
        let basics = &self.fields.basics;
        [&basics.list, &basics.list_id].into_iter().flatten().any(|name| !name.trim().is_empty())
    }

    /// `fallback_id` is the list for a reminder that names none, in place of the default.
    pub fn checked(self, view: &RemindersView<'_>, fallback_id: Option<&str>) -> Result<NewReminder> {
        let (given, call, zone) = (self.fields, view.call, view.call.zone());
        let patch = given.basics.patch(view)?;
        let due = fields::edited(&patch.due, None);
        Ok(NewReminder {
            list_id: view.lists.destination(None, patch.list_id.as_deref().or(fallback_id))?.id.clone(),
            title: fields::title(self.title)?,
            priority: patch.priority.unwrap_or(0),
            notes: fields::edited(&fields::text("notes", given.notes)?, None),
            url: fields::edited(&fields::url(given.url)?, None),
            due,
            recurrence: rule(given.recurrence, call, due)?,
            alarms: match given.alarms {
                Some(given) => alarms::checked(given, &view.saved_places(), zone)?,
                None => following_due(&[], None, due),
            },
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GivenChanges {
    title: Option<String>,
    #[serde(flatten)]
    fields: Fields,
    completed: Option<bool>,
    #[serde(default)]
    clear_due: bool,
    #[serde(default)]
    clear_recurrence: bool,
    #[serde(flatten)]
    alarm_edits: AlarmEdits<ReminderAlarm>,
}

impl GivenChanges {
    pub fn checked(self, view: &RemindersView<'_>, old: &Reminder) -> Result<ReminderPatch> {
        let (given, call, zone) = (self.fields, view.call, view.call.zone());
        let basics = given.basics.patch(view)?;
        let due_edit = if self.clear_due { Edit::Clear } else { basics.due };
        let due = fields::edited(&due_edit, old.due);
        let alarms = self.alarm_edits.apply(given.alarms, &old.alarms, call, &view.saved_places(), zone)?;
        let patch = ReminderPatch {
            title: self.title.map(fields::title).transpose()?,
            completed: self.completed,
            notes: fields::text("notes", given.notes)?,
            url: fields::url(given.url)?,
            due: due_edit,
            recurrence: if self.clear_recurrence {
                Edit::Clear
            } else {
                rule(given.recurrence, call, due)?.into()
            },
            alarms: alarms.map(|edited| match edited.replaced || due == old.due {
                true => edited.alarms,
                false => following_due(&edited.alarms, old.due, due),
            }),
            ..basics
        };
        if patch == ReminderPatch::default() {
            return Err(Error::invalid("Nothing to change. Give at least one field, such as title or due."));
        }
        Ok(patch)
    }
}

#[derive(Deserialize, JsonSchema)]
struct Fields {
    #[serde(flatten)]
    basics: Basics,
    notes: Option<String>,
    url: Option<String>,
    /// Needs a due date.
    recurrence: Option<GivenRule>,
    /// The whole set, in place of the one at the due time.
    alarms: Option<Vec<ReminderAlarm>>,
}

fn rule(given: Option<GivenRule>, call: &Call<'_>, due: Option<Moment>) -> Result<Option<Recurrence>> {
    check_anchored(due.is_some(), given.is_some(), &[])?;
    given.zip(due).map(|(rule, due)| rule.checked(call, due, call.zone())).transpose()
}

// The fields that a bulk update can set too.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Basics {
    /// A list's title.
    pub list: Option<String>,
    pub list_id: Option<String>,
    /// yyyy-MM-dd, or yyyy-MM-ddTHH:mm to ring then.
    pub due: Option<String>,
    /// none, low, medium or high.
    pub priority: Option<Priority>,
}

impl Basics {
    pub fn patch(&self, view: &RemindersView<'_>) -> Result<ReminderPatch> {
        let (lists, zone) = (&view.lists, view.call.zone());
        let to_the_minute = |due: Moment| match due {
            Moment::At(instant) => {
                Moment::At(Timestamp::from_second(instant.as_second().div_euclid(60) * 60).unwrap_or(instant))
            }
            day => day,
        };
        Ok(ReminderPatch {
            list_id: lists.chosen(self.list.as_deref(), self.list_id.as_deref())?.map(|list| list.id.clone()),
            due: fields::date("due", self.due.as_deref())?.map(|due| to_the_minute(due.moment(zone))).into(),
            priority: self.priority.as_ref().map(Priority::level).transpose()?,
            ..ReminderPatch::default()
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Priority {
    Word(String),
    Number(i64),
}

impl Priority {
    fn level(&self) -> Result<u8> {
        let number = match self {
            Priority::Number(number) => *number,
            Priority::Word(word) => match word.trim().to_lowercase().as_str() {
                "none" => 0,
                "high" => 1,
                "medium" | "med" => 5,
                "low" => 9,
                other => other.parse().map_err(|_| {
                    Error::invalid(
                        "Invalid `priority`: it must be none, low, medium, high, or a number from 0 to 9.",
                    )
                })?,
            },
        };
        Ok(number.clamp(0, 9) as u8)
    }
}
