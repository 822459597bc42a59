//! A running server over folders of .ics files, and shorthand for writing them.

use std::path::PathBuf;

use homeport_testkit::{Home, Session, home};
use serde_json::{Value, json};

pub struct Fixture {
    session: Session,
    home: Home,
}

impl Fixture {
    pub fn new(zone: &str) -> Fixture {
        let home = home!();
        home.config(&format!("timezone = {zone:?}"));
        Fixture { session: home.session_with_owner(true), home }
    }

    pub fn holding(zone: &str, components: &str) -> Fixture {
        let fixture = Fixture::new(zone);
        let folder = if components.contains("BEGIN:VTODO") { "reminders" } else { "calendars" };
        fixture.home.write(&format!("{folder}/a.ics"), calendar(components));
        fixture
    }

    pub fn folder(&self) -> PathBuf {
        self.home.path("")
    }

    pub fn save(&self, name: &str, bytes: impl AsRef<[u8]>) {
        self.home.write(&format!("calendars/{name}"), bytes);
    }

    /// Every .ics file, joined.
    pub fn stored(&self) -> String {
        let files =
            self.home.files("").into_iter().filter(|(path, _)| path.extension() == Some("ics".as_ref()));
        files.map(|(_, bytes)| String::from_utf8(bytes).unwrap()).collect()
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.session.ok(tool, arguments)
    }

    #[track_caller]
    pub fn error(&mut self, tool: &str, arguments: Value) -> String {
        self.session.error(tool, arguments)
    }

    pub fn create(&mut self, arguments: Value) -> Value {
        self.call("calendar_create_event", arguments)["created"].take()
    }

    pub fn first_id(&mut self) -> Value {
        self.events("2027-01-01", "2027-12-31")[0]["id"].take()
    }

    /// Updates the first event of 2027.
    pub fn update(&mut self, mut arguments: Value) -> Value {
        arguments["id"] = self.first_id();
        self.call("calendar_update_event", arguments)
    }

    pub fn query(&mut self, start: &str, end: &str) -> Value {
        self.call("calendar_query", json!({"start": start, "end": end}))
    }

    /// From all pages.
    pub fn events(&mut self, start: &str, end: &str) -> Vec<Value> {
        let (mut arguments, mut events) = (json!({"start": start, "end": end}), Vec::new());
        loop {
            let page = self.call("calendar_query", arguments.clone());
            events.extend(page["events"].as_array().into_iter().flatten().cloned());
            let Some(cursor) = page.get("nextCursor") else { return events };
            arguments["cursor"] = cursor.clone();
        }
    }

    /// In the server's zone, as `05-03T10:00` or `05-03`.
    pub fn starts(&mut self, start: &str, end: &str) -> Vec<String> {
        let short = |event: &Value| event["start"].as_str().unwrap().chars().skip(5).take(11).collect();
        self.events(start, end).iter().map(short).collect()
    }
}

pub fn calendar(components: &str) -> String {
    format!("BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:-//Invented//EN\n{components}END:VCALENDAR\n")
        .replace('\n', "\r\n")
}

pub fn event(uid: &str, lines: &str) -> String {
    format!("BEGIN:VEVENT\nUID:{uid}\n{lines}\nEND:VEVENT\n")
}

pub fn todo(uid: &str, lines: &str) -> String {
    format!("BEGIN:VTODO\nUID:{uid}\n{lines}\nEND:VTODO\n")
}

#[track_caller]
pub fn assert_holds(stored: &str, lines: &[&str]) {
    let unfolded = stored.replace("\r\n ", "");
    for line in lines {
        assert!(unfolded.lines().any(|found| found == *line), "no line {line} in\n{stored}");
    }
}
