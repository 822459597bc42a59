//! What a write to a to-do means to the people that it is assigned to. Some servers mail them as for a meeting.

use homeport_core::Result;
use homeport_core::reminders::{Reminder, ReminderPatch};
use homeport_core::source::Shared;
use homeport_core::text::first_chars;
use serde_json::json;

use super::RemindersView;
use crate::agenda::invitations::{self, Effect, People};
use crate::agenda::{fields, recurrence};

const TITLES_SHOWN: usize = 10;

impl RemindersView<'_> {
    /// Everyone whom this patch or, without one, a deletion would reach.
    pub fn reached(&self, reminders: &[&Reminder], patch: Option<&ReminderPatch>) -> Result<Vec<String>> {
        let mut reached = Vec::new();
        for reminder in reminders {
            let moved_to =
                patch.and_then(|patch| patch.list_id.as_deref()).filter(|id| *id != reminder.list_id);
            reached.extend(self.lists.reached(
                [People::from(*reminder)],
                effect(reminder, patch),
                moved_to,
            )?);
        }
        reached.sort();
        reached.dedup();
        Ok(reached)
    }

    /// Each write asks by itself. A batch also asks for all its rows first, so that the owner gets one question.
    pub fn approve(&self, reminders: &[&Reminder], patch: Option<&ReminderPatch>) -> Result<Vec<String>> {
        let assigned: Vec<&Reminder> =
            reminders.iter().copied().filter(|it| !it.attendees.is_empty()).collect();
        self.lists.approve(
            || self.action(&assigned, patch),
            || {
                let now = assigned.iter().map(|old| self.find(&old.id)).collect::<Result<Vec<_>>>()?;
                self.reached(&plain(&now), patch)
            },
        )
    }

    fn action(&self, reminders: &[&Reminder], patch: Option<&ReminderPatch>) -> String {
        let titles: Vec<_> =
            reminders.iter().take(TITLES_SHOWN).map(|it| first_chars(&it.title, 200)).collect();
        let which = match reminders.len() {
            1 => format!("the reminder {:?}", titles[0]),
            count => format!("{count} reminders, among them {titles:?},"),
        };
        let (Some(patch), zone) = (patch, self.call.zone()) else { return format!("delete {which}") };
        let due = fields::edited(&patch.due, None).map_or("none".to_owned(), |due| due.render(zone));
        let changes = invitations::described(json!({
            "list": patch.list_id.as_deref().map(|id| self.lists.title_of(id)),
            "title": patch.title,
            "completed": patch.completed,
            "priority": patch.priority,
            "notes": fields::new_text(&patch.notes),
            "url": fields::new_text(&patch.url),
            "due": (!patch.due.is_keep()).then_some(due),
            "recurrence": recurrence::described(&patch.recurrence, zone),
            "alarms": patch.alarms.as_ref().map(Vec::len),
        }));
        format!("change {which} to have {changes}")
    }
}

pub fn plain(reminders: &[Shared<Reminder>]) -> Vec<&Reminder> {
    reminders.iter().map(|reminder| &***reminder).collect()
}

fn effect(old: &Reminder, patch: Option<&ReminderPatch>) -> Effect {
    let Some(patch) = patch else { return Effect::Other };
    // Completing a repeating one moves its series on.
    let moves_on = patch.completed == Some(true) && !old.completed && old.recurrence.is_some();
    // The alarms of a repeating one may be those of one occurrence.
    let alarms = patch.alarms.clone().filter(|_| old.recurrence.is_none());
    if moves_on || fields::edited(&patch.due, old.due) != old.due || !patch.recurrence.is_keep() {
        Effect::Schedule
    } else if *patch == (ReminderPatch { list_id: patch.list_id.clone(), alarms, ..ReminderPatch::default() })
    {
        Effect::Private
    } else {
        Effect::Other
    }
}
