//! What every client is made to do.

use homeport_testkit::{Home, ToolReply};
use serde_json::{Value, json};

use crate::clients::{policy, wait_for};

pub fn manage_a_calendar_and_a_reminder(home: &Home, mut call: impl FnMut(&str, Value) -> ToolReply) {
    let on_disk = |folder| String::from_utf8(home.files(folder).into_values().flatten().collect()).unwrap();
    call("calendar_calendars", json!({ "action": "create", "name": "Choir" })).ok();
    let weekly = json!({ "frequency": "weekly", "count": 3 });
    let event = json!({ "title": "Ensaio 🎶", "calendar": "Choir", "start": "2031-03-04T19:00", "recurrence": weekly });
    let id = call("calendar_create_event", event).ok()["created"]["id"].take();
    let moved = json!({ "id": id, "occurrenceDate": "2031-03-11T19:00", "start": "2031-03-12T18:30" });
    call("calendar_update_event", moved).ok();
    let march = call("calendar_query", json!({ "start": "2031-03-01", "end": "2031-03-31" }));
    assert!(march.is_fenced());
    let events = march.ok()["events"].take();
    let rows =
        events.as_array().unwrap().iter().map(|row| json!([row["title"], row["calendar"], row["start"]]));
    let starts = ["2031-03-04T19:00:00+00:00", "2031-03-12T18:30:00+00:00", "2031-03-18T19:00:00+00:00"];
    assert_eq!(rows.collect::<Vec<_>>(), starts.map(|start| json!(["Ensaio 🎶", "Choir", start])));
    assert!(on_disk("calendars").contains("SUMMARY:Ensaio 🎶"));

    let impossible = call("reminders_create", json!({ "title": "Print the score", "due": "2031-02-30" }));
    assert!(impossible.error().contains("2031-02-30"));
    let reminder = json!({ "title": "Print the score", "due": "2031-03-03" });
    let id = call("reminders_create", reminder).ok()["created"]["id"].take();
    call("reminders_complete", json!({ "id": id })).ok();
    let all = json!({ "status": "all", "fields": ["id", "title", "due", "completed"] });
    let done = json!({ "id": id, "title": "Print the score", "due": "2031-03-03", "completed": true });
    assert_eq!(call("reminders_query", all).ok()["reminders"], json!([done]));
    assert!(on_disk("reminders").contains("STATUS:COMPLETED"));
}

pub fn echo(input: &str) -> Value {
    json!({ "name": "Echo", "confirm": true, "input": input })
}

/// A shortcut that would succeed after twenty seconds or more.
pub struct LongCall<'a> {
    home: &'a Home,
    audited_before: usize,
}

impl<'a> LongCall<'a> {
    /// `begin` gets the parameters of the `tools/call` to send.
    pub fn start(home: &'a Home, begin: impl FnOnce(Value)) -> Self {
        let audited_before = home.policy(policy(&["Hang"])).audit().len();
        begin(json!({ "name": "shortcuts_run", "arguments": { "name": "Hang", "confirm": true } }));
        wait_for("the shortcut to start", || home.path("stand-in/heartbeat").exists().then_some(()));
        LongCall { home, audited_before }
    }

    pub fn is_running(&self) -> bool {
        self.audit_line().is_none()
    }

    #[track_caller]
    pub fn assert_ends_unfinished(self) {
        let line = wait_for("the shortcut to end", || self.audit_line());
        assert_eq!((&line["outcome"], line.get("exitCode")), (&json!("error"), None), "{line}");
    }

    fn audit_line(&self) -> Option<Value> {
        self.home.audit().into_iter().skip(self.audited_before).find(|line| line["tool"] == "shortcuts_run")
    }
}
