//! The reminder tools, and the reads and writes that other tools share with them.

mod batch;
mod bulk;
mod edit;
mod filter;
mod lists;
mod query;
mod single;

use std::sync::Arc;

use homeport_core::alarm::{Alarm, following_due};
use homeport_core::reminders::{ByDue, NewReminder, Pile, Reminder, ReminderPatch};
use homeport_core::source::{App, Shared};
use homeport_core::text::first_chars;
use homeport_core::time::render_instant;
use homeport_core::{Error, Result};
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::agenda::{Visible, alarms, fields, recurrence};
use crate::call::{Call, Subject};
use crate::tool::Entry;
use crate::tools::derived::Derived;
use crate::tools::shape::without_empty;

pub const TOOLS: &[Entry] = &[
    Entry::of::<lists::Lists>(),
    Entry::of::<query::QueryReminders>(),
    Entry::of::<single::Create>(),
    Entry::of::<single::Update>(),
    Entry::of::<single::Complete>(),
    Entry::of::<single::Delete>(),
    Entry::of::<bulk::BulkCreate>(),
    Entry::of::<bulk::BulkUpdate>(),
    Entry::of::<bulk::BulkDelete>(),
];

/// The reminders as one caller may see them.
pub struct Reminders<'a> {
    call: &'a Call<'a>,
    lists: &'a Visible,
    all: Arc<ByDue>,
}

impl<'a> Reminders<'a> {
    pub fn open(call: &'a Call<'a>, lists: &'a Visible) -> Result<Self> {
        let snapshot = call.reminders()?.reminders()?;
        lists.pass_on(call, &snapshot.warnings);
        let all =
            call.kept::<Derived<Reminder, ByDue>>().of(&snapshot.items, |all| ByDue::of(all, call.zone()));
        Ok(Self { call, lists, all })
    }

    /// By due date, undated last.
    pub fn visible(&self, is_wanted: impl Fn(&Pile) -> bool) -> impl Iterator<Item = &Shared<Reminder>> {
        let is_shown = move |pile: &Pile| self.lists.get(&pile.list_id).is_some() && is_wanted(pile);
        self.all.unsealed(self.call.hidden(), is_shown)
    }
}

pub fn is_visible(call: &Call<'_>, lists: &Visible, reminder: &Reminder) -> bool {
    lists.get(&reminder.list_id).is_some() && !reminder.is_sealed(call.hidden())
}

pub fn find(call: &Call<'_>, lists: &Visible, id: &str) -> Result<Shared<Reminder>> {
    call.reminders()?
        .reminder(id)?
        .filter(|reminder| is_visible(call, lists, reminder))
        .ok_or_else(|| unknown(id))
}

fn unknown(id: &str) -> Error {
    let id = first_chars(id, 200);
    Error::not_found(format!("There is no reminder with id \"{id}\". Find it with reminders_query."))
}

/// One journalled step. The alarms are stored as given; [`following_due`] makes the one for a due time.
pub fn create(call: &Call<'_>, lists: &Visible, new: &NewReminder) -> Result<Shared<Reminder>> {
    lists.writable(&new.list_id)?;
    check_anchored(new.due.is_some(), new.recurrence.is_some(), &new.alarms)?;
    let source = call.reminders()?;
    let subject =
        Subject { title: new.title.clone(), places: vec![new.list_id.clone()], ..Subject::default() };
    call.write(App::Reminders, subject, |journal| source.create_reminder(new, journal))
}

/// One journalled step. Unless the patch has alarms, the one at the due time moves with it.
pub fn update(
    call: &Call<'_>,
    lists: &Visible,
    old: &Reminder,
    mut patch: ReminderPatch,
) -> Result<Shared<Reminder>> {
    patch.list_id.take_if(|list_id| *list_id == old.list_id);
    patch.completed.take_if(|completed| *completed == old.completed);
    let mut subject = subject(old);
    subject.places.extend(patch.list_id.clone());
    for list_id in &subject.places {
        lists.writable(list_id)?;
    }
    let due = fields::edited(&patch.due, old.due);
    if patch.alarms.is_none() && due != old.due {
        patch.alarms = Some(following_due(&old.alarms, old.due, due)).filter(|alarms| *alarms != old.alarms);
    }
    // What another program left without a due date stays editable.
    let changes_schedule = due != old.due || !patch.recurrence.is_keep();
    let repeats = changes_schedule && fields::edited(&patch.recurrence, old.recurrence.clone()).is_some();
    let added: Vec<Alarm> =
        patch.alarms.iter().flatten().filter(|alarm| !old.alarms.contains(alarm)).cloned().collect();
    check_anchored(due.is_some(), repeats, &added)?;
    let source = call.reminders()?;
    call.write(App::Reminders, subject, |journal| source.update_reminder(&old.id, &patch, journal))
}

fn delete(call: &Call<'_>, lists: &Visible, reminder: &Reminder) -> Result<()> {
    lists.writable(&reminder.list_id)?;
    let source = call.reminders()?;
    call.write(App::Reminders, subject(reminder), |journal| source.delete_reminder(&reminder.id, journal))
}

fn check_anchored(has_due: bool, repeats: bool, alarms: &[Alarm]) -> Result<()> {
    if !has_due && repeats {
        return Err(Error::invalid(
            "A repeating reminder needs a due date. Give due, or drop the recurrence.",
        ));
    }
    if !has_due && alarms.iter().any(|alarm| matches!(alarm, Alarm::Relative(_))) {
        return Err(Error::invalid(
            "relativeOffset counts from the due date. Give due, or use absoluteDate.",
        ));
    }
    Ok(())
}

fn subject(reminder: &Reminder) -> Subject {
    let (id, title) = (reminder.id.clone(), reminder.title.clone());
    Subject { id, title, places: vec![reminder.list_id.clone()], notifies: Vec::new() }
}

pub fn view(reminder: &Reminder, lists: &Visible, zone: &TimeZone) -> Value {
    without_empty(json!({
        "id": reminder.id,
        "title": reminder.title,
        "list": lists.title_of(&reminder.list_id),
        "listId": reminder.list_id,
        "completed": reminder.completed,
        "priority": match reminder.priority {
            0 => "none",
            1..=4 => "high",
            5 => "medium",
            _ => "low",
        },
        "notes": reminder.notes,
        "url": reminder.url,
        "due": reminder.due.map(|due| due.render(zone)),
        "completionDate": reminder.completion_date.map(|instant| render_instant(instant, zone)),
        "recurrence": reminder.recurrence.as_ref().map(|rule| recurrence::view(rule, zone)),
        "alarms": alarms::view(&reminder.alarms, zone),
    }))
}

pub fn brief(reminder: &Reminder, lists: &Visible, zone: &TimeZone) -> Value {
    without_empty(json!({
        "id": reminder.id,
        "title": reminder.title,
        "list": lists.title_of(&reminder.list_id),
        "completed": reminder.completed,
        "due": reminder.due.map(|due| due.render(zone)),
    }))
}

fn briefs(reminders: &[Shared<Reminder>], lists: &Visible, zone: &TimeZone) -> Value {
    reminders.iter().map(|reminder| brief(reminder, lists, zone)).collect()
}
