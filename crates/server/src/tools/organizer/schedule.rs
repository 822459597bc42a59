//! `reminders_schedule`.

use homeport_core::Result;
use homeport_core::alarm::Alarm;
use homeport_core::calendar::{EventStatus, Occurrence};
use homeport_core::organizer::schedule::{Appointment, Day, Planner};
use homeport_core::organizer::settings::Settings;
use homeport_core::reminders::{Reminder, ReminderPatch};
use homeport_core::source::{App, Edit};
use homeport_core::time::Moment;
use homeport_system::files;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Desk;
use crate::call::Call;
use crate::tool::{Behaviour, Scope, Tool, Trust};
use crate::tools::agenda::Visible;
use crate::tools::calendar::occurrences;
use crate::tools::reminders::update;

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

impl Tool for Schedule {
    const NAME: &'static str = "reminders_schedule";
    const DESCRIPTION: &'static str = "Give undated and overdue reminders a time slot, by the owner's work hours and \
        protected events. Only plans unless dryRun is false.";
    const APP: Option<App> = Some(App::Reminders);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES;
    type Args = Self;

    fn run(call: &Call<'_>, args: Self) -> Result<Value> {
        let mut settings = read_settings(call)?;
        settings.slot_minutes = args.slot_minutes.unwrap_or(settings.slot_minutes);
        let planner = Planner { settings: &settings, zone: call.zone(), days: args.days, limit: args.limit };

        let (calendars, horizon) = (Visible::calendars(call)?, planner.horizon(call.now()));
        let occurrences = occurrences(call, &calendars, &calendars.ids(), horizon, &|event| {
            event.status != EventStatus::Canceled
        })?;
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
            if names.iter().any(|name| calendars.all.iter().all(|calendar| calendar.title != *name)) {
                call.warn(format!(
                    "A name under `{key}` in schedule.json matches no calendar, so it protects nothing."
                ));
            }
        }

        let writes = !args.dry_run && args.write_due;
        let desk = Desk::read(call)?;
        let (mut result, corrections) = desk.work(call, |scene, ledger| {
            let plan = planner.plan(scene, ledger, &appointments);
            for &(start, reminder) in plan.slots.iter().filter(|_| writes) {
                let written = update(call, &desk.lists, reminder, due_patch(reminder, start))?;
                let claim = ledger.claim(&written, scene);
                (claim.due_set_to, claim.slot_minutes) = (Some(start), Some(settings.slot_minutes));
                claim.scheduled_by = Some(call.change_id());
            }
            let slots = plan.slots.iter().map(|&(start, reminder)| {
                let mut row = brief(&desk.lists, reminder);
                row["at"] = call.zone().to_datetime(start).strftime("%a %m-%d %H:%M").to_string().into();
                row["iso"] = start.to_string().into();
                row
            });
            let mut result = json!({
                "dryRun": args.dry_run,
                "writeDue": args.write_due,
                "slotMinutes": settings.slot_minutes,
                "considered": plan.slots.len() + plan.unplaced.len(),
                "placed": plan.slots.len(),
                "plan": slots.collect::<Value>(),
                "days": plan.days.iter().map(day_view).collect::<Value>(),
            });
            if !plan.unplaced.is_empty() {
                result["unplaced"] =
                    plan.unplaced.iter().map(|reminder| brief(&desk.lists, reminder)).collect();
            }
            if plan.pinned > 0 {
                result["pinned"] = plan.pinned.into();
            }
            Ok(result)
        })?;
        result["corrections"] = json!(corrections);
        if let Some(pinned) = result["pinned"].as_u64().filter(|_| result["considered"] == 0) {
            result["message"] = format!(
                "Nothing to schedule. Undated or overdue reminders that the owner's own changes pinned are left \
                 alone: {pinned}."
            )
            .into();
        } else if result["considered"] == 0 {
            result["message"] =
                "No undated or overdue reminder is in the `workLists` or `personalLists` of schedule.json."
                    .into();
        } else if !writes {
            result["message"] =
                "No due time was written. That takes `dryRun: false` and `writeDue: true`.".into();
        }
        Ok(result)
    }
}

fn read_settings(call: &Call<'_>) -> Result<Settings> {
    let file = files::read_json(&call.settings().home.join("schedule.json"))?;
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

fn brief(lists: &Visible, reminder: &Reminder) -> Value {
    json!({ "id": reminder.id, "title": reminder.title, "list": lists.title_of(&reminder.list_id) })
}

fn day_view(day: &Day) -> Value {
    json!({
        "day": day.date.strftime("%a %m-%d").to_string(),
        "workDay": day.is_work_day,
        "workFreeMinutes": day.work_free_minutes,
        "personalFreeMinutes": day.personal_free_minutes,
        "placed": day.placed,
    })
}
