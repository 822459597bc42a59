//! The four prompts. They name tools to call and hold no personal data.

use homeport_core::text::first_chars;
use homeport_core::time::TypedDate;
use homeport_core::{Error, Result};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde_json::{Map, Value};

pub struct Prompt {
    pub name: &'static str,
    pub description: &'static str,
    pub argument: Option<Argument>,
    /// Takes the argument's value, or an empty text, and today's date.
    text: fn(&str, Date) -> Result<String>,
}

pub struct Argument {
    pub name: &'static str,
    pub description: &'static str,
    pub required: bool,
}

pub const ALL: [Prompt; 4] = [
    Prompt {
        name: "daily-agenda",
        description: "One day's events and due reminders.",
        argument: Some(Argument {
            name: "date",
            description: "yyyy-MM-dd; today if left out.",
            required: false,
        }),
        text: |date, today| {
            let day = day_or(date, today)?;
            Ok(format!(
                "Give me my agenda for {day}. Call calendar_query with start and end {day}, and reminders_query with \
                 dueBefore {day}. Show timed events in order, then all-day events, then the open reminders by \
                 priority. Point out any clashes."
            ))
        },
    },
    Prompt {
        name: "weekly-planning",
        description: "Plan seven days around your events and reminders.",
        argument: Some(Argument {
            name: "start",
            description: "yyyy-MM-dd; today if left out.",
            required: false,
        }),
        text: |start, today| {
            let first = day_or(start, today)?;
            let last = first.saturating_add(6.days());
            Ok(format!(
                "Help me plan {first} to {last}. Call calendar_query and calendar_availability for those days, and \
                 reminders_query with dueBefore {last}, which includes overdue ones. Name the heavy days, the clashes \
                 and the reminders that have no time, and suggest free slots for the urgent ones. Change nothing yet."
            ))
        },
    },
    Prompt {
        name: "capture-reminder",
        description: "Turn a request into a reminder.",
        argument: Some(Argument { name: "request", description: "What to be reminded of.", required: true }),
        text: |request, today| {
            Ok(format!(
                "Today is {}. Work out a short title, a due date and a priority from my request below. Ask which list \
                 it belongs on only if that is unclear. Call reminders_create, then tell me what you made.\n\n{request}",
                today.strftime("%A %Y-%m-%d")
            ))
        },
    },
    Prompt {
        name: "inbox-triage",
        description: "Sort open reminders and propose what to do with stale ones.",
        argument: None,
        text: |_, today| {
            Ok(format!(
                "Today is {today}. Call reminders_query for my open reminders and sort them into overdue, today, this \
                 week and undated. For each overdue or undated one, propose completing, re-dating or deleting it. \
                 Change nothing until I approve."
            ))
        },
    },
];

/// The prompt's description and text.
pub fn render(name: &str, arguments: &Map<String, Value>, zone: &TimeZone) -> Result<(&'static str, String)> {
    let prompt = ALL.iter().find(|prompt| prompt.name == name).ok_or_else(|| {
        let names = ALL.map(|prompt| prompt.name).join(", ");
        Error::invalid(format!("Unknown prompt: {}. Choose from: {names}.", first_chars(name, 60)))
    })?;
    let argument = prompt.argument.as_ref();
    let value =
        argument.and_then(|argument| arguments.get(argument.name)?.as_str()).unwrap_or_default().trim();
    if let Some(missing) = argument.filter(|argument| argument.required && value.is_empty()) {
        return Err(Error::invalid(format!("Missing required argument for {name}: {}.", missing.name)));
    }
    Ok((prompt.description, (prompt.text)(value, zone.to_datetime(Timestamp::now()).date())?))
}

fn day_or(typed: &str, today: Date) -> Result<Date> {
    if typed.is_empty() { Ok(today) } else { typed.parse().map(TypedDate::written_date) }
}
