//! What a check works with: tool calls, names and dates of its own, and comparisons.

use homeport_core::Result;
use homeport_core::time::{local_instant, render_instant};
use homeport_gate::{App, AppId, Caller, Gate, Transport, Unattended};
use jiff::civil::{Date, Weekday, date};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

use crate::calendar::Calendar;
use crate::contacts::Contacts;
use crate::reminders::Reminders;

/// A failure's text goes into the report, so it may quote only what the test itself wrote.
pub type Checked<T = ()> = Result<T, String>;

pub struct Scratch<'a> {
    gate: &'a Gate,
    /// Starts the title of every scratch calendar and list, and is the family name on every scratch card.
    pub name: String,
    /// The first Tuesday of March, two years on: no alarm rings, and clocks change in the weeks after it.
    first_day: Date,
}

impl<'a> Scratch<'a> {
    pub fn new(gate: &'a Gate) -> Self {
        let march = date(Timestamp::now().to_zoned_datetime(TimeZone::UTC).year() + 2, 3, 1);
        let first_day = march.nth_weekday_of_month(1, Weekday::Tuesday).unwrap_or(march);
        Self { gate, name: format!("Homeport selftest {}", homeport_system::random_hex(4)), first_day }
    }

    pub fn call(&self, tool: &str, arguments: Value) -> Checked<Value> {
        let reply = self.gate.call(&Caller::local(Transport::CommandLine), tool, arguments, &Unattended);
        reply.parse().map_err(|error| format!("{tool} failed: {}", without_names(&error)))
    }

    pub fn refuses(&self, tool: &str, arguments: Value) -> Checked {
        self.call(tool, arguments).map_or(Ok(()), |_| Err(format!("{tool} did what it should have refused")))
    }

    pub fn undo(&self, result: &Value) -> Checked<Value> {
        self.call("changes_undo", json!({ "changeId": result["changeId"] }))
    }

    /// The title of a further scratch calendar or list.
    pub fn titled(&self, suffix: &str) -> String {
        format!("{} {suffix}", self.name)
    }

    pub fn date(&self, day: i32) -> Date {
        self.first_day.saturating_add(day.days())
    }

    /// A local time, as results show it.
    pub fn at(&self, day: i32, hour: i8) -> String {
        self.at_in(day, hour, &self.gate.settings.zone)
    }

    pub fn at_in(&self, day: i32, hour: i8, zone: &TimeZone) -> String {
        render_instant(local_instant(self.date(day).at(hour, 0, 0, 0), zone), &self.gate.settings.zone)
    }

    /// Removes all that these runs made, found by name since a failed call may have made something too.
    pub fn remove(&self, app: AppId, runs: &[&str]) -> Checked {
        let (tool, id_key) = match app {
            Calendar::ID => ("calendar_calendars", "calendarId"),
            Reminders::ID => ("reminders_lists", "listId"),
            _ => ("contacts_delete", "id"),
        };
        let mut outcome = Ok(());
        for id in self.leftovers(app, runs)? {
            let mut arguments = json!({ id_key: id, "confirmDelete": true });
            if app != Contacts::ID {
                arguments["action"] = "delete".into();
            }
            outcome = outcome.and(self.call(tool, arguments).map(drop));
        }
        let outcome = outcome.and_then(|()| same("items left", self.leftovers(app, runs)?.len(), 0));
        outcome.map_err(|why| format!("{why} Run the self-test again to remove them."))
    }

    fn leftovers(&self, app: AppId, runs: &[&str]) -> Checked<Vec<Value>> {
        let (found, name_key) = match app {
            Calendar::ID => (self.call("calendar_calendars", json!({}))?["calendars"].take(), "title"),
            Reminders::ID => (self.call("reminders_lists", json!({}))?["lists"].take(), "title"),
            _ => (
                self.call("contacts_query", json!({ "search": "Homeport selftest" }))?["contacts"].take(),
                "familyName",
            ),
        };
        let is_ours = |name: &str| runs.iter().any(|run| name.starts_with(run));
        let ours =
            found.as_array().into_iter().flatten().filter(|one| one[name_key].as_str().is_some_and(is_ours));
        Ok(ours.map(|one| one["id"].clone()).collect())
    }
}

pub fn same(what: &str, found: impl serde::Serialize, expected: impl serde::Serialize) -> Checked {
    let (found, expected) = (json!(found), json!(expected));
    if found == expected { Ok(()) } else { Err(format!("{what}: expected {expected}, found {found}.")) }
}

/// Compares the keys that `expected` has.
pub fn has(found: &Value, expected: &Value) -> Checked {
    expected.as_object().into_iter().flatten().try_for_each(|(key, value)| same(key, &found[key], value))
}

/// One key of every row.
pub fn column<'a>(rows: &'a Value, key: &str) -> Vec<&'a Value> {
    rows.as_array().into_iter().flatten().map(|row| &row[key]).collect()
}

/// Errors quote titles, accounts, paths and hosts. Everything from the first such word to the last is left out.
fn without_names(error: &str) -> String {
    let words: Vec<&str> = error.split_whitespace().collect();
    let names_something = |word: &&str| {
        word.contains(['"', '“', '”', '/', '\\', '@', '(', ')']) || word.trim_end_matches('.').contains('.')
    };
    match (words.iter().position(names_something), words.iter().rposition(names_something)) {
        (Some(first), Some(last)) => [&words[..first], &["…"], &words[last + 1..]].concat().join(" "),
        _ => words.join(" "),
    }
}
