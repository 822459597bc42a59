//! How a reminder appears in results.

use homeport_core::reminders::Reminder;
use homeport_core::source::Shared;
use homeport_core::time::render_instant;
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::RemindersView;
use crate::agenda::alarms::{self, AlarmRow};
use crate::agenda::recurrence::RuleRow;

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct ReminderBrief {
    id: String,
    title: String,
    list: String,
    completed: bool,
    due: Option<String>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReminderRow {
    #[serde(flatten)]
    brief: ReminderBrief,
    list_id: String,
    priority: PriorityName,
    pub notes: Option<String>,
    url: Option<String>,
    completion_date: Option<String>,
    recurrence: Option<RuleRow>,
    alarms: Option<Vec<AlarmRow>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum PriorityName {
    None,
    Low,
    Medium,
    High,
}

impl RemindersView<'_> {
    pub fn row(&self, reminder: &Reminder) -> ReminderRow {
        let zone = self.call.zone();
        ReminderRow {
            brief: self.brief(reminder),
            list_id: reminder.list_id.clone(),
            priority: match reminder.priority {
                0 => PriorityName::None,
                1..=4 => PriorityName::High,
                5 => PriorityName::Medium,
                _ => PriorityName::Low,
            },
            notes: reminder.notes.clone(),
            url: reminder.url.clone(),
            completion_date: reminder.completion_date.map(|instant| render_instant(instant, zone)),
            recurrence: reminder.recurrence.as_ref().map(|rule| RuleRow::of(rule, zone)),
            alarms: alarms::rows(&reminder.alarms, zone),
        }
    }

    pub fn briefs(&self, reminders: &[Shared<Reminder>]) -> Vec<ReminderBrief> {
        reminders.iter().map(|reminder| self.brief(reminder)).collect()
    }

    pub fn list_title(&self, reminder: &Reminder) -> String {
        self.lists.title_of(&reminder.list_id).to_owned()
    }

    fn brief(&self, reminder: &Reminder) -> ReminderBrief {
        ReminderBrief {
            id: reminder.id.clone(),
            title: reminder.title.clone(),
            list: self.list_title(reminder),
            completed: reminder.completed,
            due: reminder.due.map(|due| due.render(self.call.zone())),
        }
    }
}
