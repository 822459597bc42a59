//! `reminders_schedule`.

use homeport_core::Result;
use homeport_core::alarm::Alarm;
use homeport_core::calendar::{EventStatus, Occurrence};
use homeport_core::reminders::{Reminder, ReminderPatch};
use homeport_core::source::Edit;
use homeport_core::text::same_text;
use homeport_core::time::Moment;
use homeport_gate::results::list;
use homeport_gate::{App, AppId, Behaviour, Call, Scope, Tool, Trust};
use homeport_system::files;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::OrganizerState;
use super::ledger::Finding;
use super::planner::{Appointment, Day, Planner};
use super::settings::Settings;
use crate::calendar::Calendar;
use crate::reminders::{Reminders, RemindersView};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Schedule {
    dry_run: bool,
    /// From today.
    #[schemars(range(min = 1, max = 366))]
    days: u16,
    #[schemars(range(min = 5, max = 1440))]
    slot_minutes: Option<u16>,
    write_due: bool,
    limit: usize,
}

impl Default for Schedule {
    fn default() -> Self {
        Schedule { dry_run: true, days: 7, slot_minutes: None, write_due: true, limit: 40 }
    }
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Scheduled {
    dry_run: bool,
    write_due: bool,
    slot_minutes: u16,
    considered: usize,
    placed: usize,
    plan: Vec<Slot>,
    days: Vec<DayRow>,
    /// Those for which no slot was left.
    unplaced: Option<Vec<Task>>,
    /// How many were left alone because of the owner's own changes.
    pinned: Option<usize>,
    /// What the owner did to reminders since they were routed or scheduled.
    corrections: Vec<Finding>,
    message: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Task {
    id: String,
    title: String,
    list: String,
}

#[derive(Serialize, JsonSchema)]
struct Slot {
    #[serde(flatten)]
    task: Task,
    /// In local time, such as `Tue 03-02 09:00`.
    at: String,
    /// The same in UTC.
    iso: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DayRow {
    day: String,
    work_day: bool,
    work_free_minutes: i64,
    personal_free_minutes: i64,
    placed: usize,
}

impl Tool for Schedule {
    const NAME: &'static str = "reminders_schedule";
    const DESCRIPTION: &'static str = "Give undated and overdue reminders a time slot, by the owner's work hours and \
        protected events. Only plans unless dryRun is false.";
    const APP: Option<AppId> = Some(Reminders::ID);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES;
    type Args = Self;
    type Output = Scheduled;

    fn run(call: &Call<'_>, args: Self) -> Result<Scheduled> {
        let mut settings = read_settings(call)?;
        settings.slot_minutes = args.slot_minutes.unwrap_or(settings.slot_minutes);
        let planner = Planner { settings: &settings, zone: call.zone(), days: args.days, limit: args.limit };

        let calendar = call.view::<Calendar>()?;
        let (calendars, horizon) = (&calendar.calendars, planner.horizon(call.now()));
        let occurrences =
            calendar.occurrences(&[], horizon, &|event| event.status != EventStatus::Canceled)?;
        let appointments: Vec<_> = (occurrences.iter())
            .map(|Occurrence { event, start, end, .. }| Appointment {
                calendar: calendars.title_of(&event.calendar_id),
                title: &event.title,
                start: *start,
                end: *end,
            })
            .collect();
        for (key, names) in [
            ("protectedCalendars", &settings.protected_calendars),
            ("dayOffCalendars", &settings.day_off_calendars),
        ] {
            if names.iter().any(|name| calendars.all.iter().all(|calendar| !same_text(&calendar.title, name)))
            {
                call.warn(format!(
                    "A name under `{key}` in schedule.json matches no calendar, so it protects nothing."
                ));
            }
        }

        let writes = !args.dry_run && args.write_due;
        let state = OrganizerState::read(call)?;
        let (result, corrections) = state.work(|input, ledger| {
            let plan = planner.plan(input, ledger, &appointments);
            for &(start, reminder) in plan.slots.iter().filter(|_| writes) {
                let written = state.view.update(reminder, due_patch(reminder, start))?;
                let claim = ledger.claim(&written, input);
                (claim.due_set_to, claim.slot_minutes) = (Some(start), Some(settings.slot_minutes));
                claim.scheduled_by = Some(call.change_id());
            }
            let slots = plan.slots.iter().map(|&(start, reminder)| Slot {
                task: task(&state.view, reminder),
                at: call.zone().to_datetime(start).strftime("%a %m-%d %H:%M").to_string(),
                iso: start.to_string(),
            });
            let considered = plan.slots.len() + plan.unplaced.len();
            Ok(Scheduled {
                dry_run: args.dry_run,
                write_due: args.write_due,
                slot_minutes: settings.slot_minutes,
                considered,
                placed: plan.slots.len(),
                plan: slots.collect(),
                days: plan.days.iter().map(day_row).collect(),
                unplaced: list(plan.unplaced.iter().map(|reminder| task(&state.view, reminder))),
                pinned: Some(plan.pinned).filter(|pinned| *pinned > 0),
                corrections: Vec::new(),
                message: message(considered, plan.pinned, writes),
            })
        })?;
        Ok(Scheduled { corrections, ..result })
    }
}

fn message(considered: usize, pinned: usize, writes: bool) -> Option<String> {
    match (considered, pinned) {
        (0, 0) => Some(
            "No undated or overdue reminder is in the `workLists` or `personalLists` of schedule.json."
                .into(),
        ),
        (0, _) => Some(format!(
            "Nothing to schedule. Undated or overdue reminders that the owner's own changes pinned are left alone: {pinned}."
        )),
        _ => (!writes)
            .then(|| "No due time was written. That takes `dryRun: false` and `writeDue: true`.".into()),
    }
}

fn read_settings(call: &Call<'_>) -> Result<Settings> {
    let file = files::read_json_settings(&call.settings().home.join("schedule.json"))?;
    let (settings, malformed) = Settings::read(&file.unwrap_or_default());
    for key in malformed {
        call.warn(format!("`{key}` in schedule.json is malformed, so its default was used."));
    }
    Ok(settings)
}

/// An alarm at the old due time moves along, but none is added.
fn due_patch(reminder: &Reminder, start: Timestamp) -> ReminderPatch {
    let rings_when_due =
        matches!(reminder.due, Some(Moment::At(old)) if reminder.alarms.contains(&Alarm::Absolute(old)));
    ReminderPatch {
        due: Edit::Set(Moment::At(start)),
        alarms: (!rings_when_due).then(|| reminder.alarms.clone()),
        ..ReminderPatch::default()
    }
}

fn task(view: &RemindersView<'_>, reminder: &Reminder) -> Task {
    Task { id: reminder.id.clone(), title: reminder.title.clone(), list: view.list_title(reminder) }
}

fn day_row(day: &Day) -> DayRow {
    DayRow {
        day: day.date.strftime("%a %m-%d").to_string(),
        work_day: day.is_work_day,
        work_free_minutes: day.work_free_minutes,
        personal_free_minutes: day.personal_free_minutes,
        placed: day.placed,
    }
}
