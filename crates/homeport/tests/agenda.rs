//! The calendar and reminder tools, through the binary.

mod calendar;
mod reminders;

use homeport_testkit::{Home, Session, column, home};
use serde_json::{Value, json};

/// A home in this zone whose `calendars` and `lists` folders each hold the empty collections `home` and `work`.
fn home_in(zone: &str) -> Home {
    let home = home!();
    let section = |app, path| format!("[{app}]\nsource = \"folder\"\npath = \"{path}\"\n");
    home.config(&format!(
        "timezone = \"{zone}\"\n{}{}",
        section("calendar", "calendars"),
        section("reminders", "lists")
    ));
    for folder in ["calendars", "lists"] {
        home.write(&format!("{folder}/home/displayname"), "Home");
        home.write(&format!("{folder}/work/displayname"), "Work");
    }
    home
}

/// Writes one item, whose UID is its file's stem. `lines` are parted by `|`.
fn put(home: &Home, path: &str, lines: &str) {
    let component = if path.starts_with("lists") { "VTODO" } else { "VEVENT" };
    let uid = path.rsplit('/').next().unwrap();
    let text = format!(
        "BEGIN:VCALENDAR|VERSION:2.0|PRODID:test|BEGIN:{component}|UID:{uid}|{lines}|END:{component}|END:VCALENDAR|"
    );
    home.write(&format!("{path}.ics"), text.replace('|', "\r\n"));
}

/// The ids of all reminders and of the events in the first week of March 2027, by title.
fn ids(home: &Home) -> Value {
    let mut session = home.session();
    let events = session.ok("calendar_query", json!({ "start": "2027-03-01", "end": "2027-03-07" }));
    let reminders = session.ok("reminders_query", json!({ "status": "all" }));
    let rows =
        [&events["events"], &reminders["reminders"]].into_iter().flat_map(|rows| rows.as_array().unwrap());
    rows.map(|row| (row["title"].as_str().unwrap(), row["id"].clone())).collect()
}

/// Every file of a folder, joined.
fn stored(home: &Home, folder: &str) -> String {
    home.files(folder).into_values().map(|bytes| String::from_utf8(bytes).unwrap()).collect()
}

fn merged(mut base: Value, more: &Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

/// Checks the keys that `expected` has; null stands for an absent key.
#[track_caller]
fn assert_has(found: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&found[key], value, "{key} in {found}");
    }
}

/// Each case is arguments to add to `base`, and words that the error must hold. No file may change.
#[track_caller]
fn assert_refused(home: &Home, session: &mut Session, tool: &str, base: Value, cases: Value) {
    let files = || (home.files("calendars"), home.files("lists"));
    let before = files();
    for case in cases.as_array().unwrap() {
        let reply = session.call(tool, merged(base.clone(), &case[0]));
        assert!(reply.is_error && reply.text.contains(case[1].as_str().unwrap()), "{case}: {}", reply.text);
    }
    assert!(before == files(), "a refused call changed a file");
}
