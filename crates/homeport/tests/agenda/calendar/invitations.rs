//! Meetings and read-only calendars. These tests give the server a folder that behaves as an account does.

use std::sync::{Arc, Mutex};

use homeport_apps::Calendar;
use homeport_core::Result;
use homeport_core::source::Status;
use homeport_gate::{Answer, Caller, Client, Gate, Settings, Transport};
use homeport_open_data::icalendar::Events;
use homeport_open_data::library::Library;
use homeport_open_data::store::{Address, Changes, Content, Folder, Properties, Resource, Store, Version};
use homeport_testkit::Home;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use crate::agenda::{home_in, ids, put, stored};

const GUESTS: &str =
    "ORGANIZER:mailto:me@example.org|ATTENDEE:mailto:me@example.org|ATTENDEE:mailto:Ana@example.org";

fn home_with_meetings() -> Home {
    let home = home_in("UTC");
    let weekly = "DTSTART:20270302T100000Z|RRULE:FREQ=WEEKLY";
    put(&home, "calendars/work/meeting", &format!("SUMMARY:meeting|{weekly}|{GUESTS}"));
    put(&home, "calendars/home/copy", &format!("SUMMARY:copy|{weekly}|{GUESTS}"));
    put(&home, "calendars/work/alone", &format!("SUMMARY:alone|{weekly}|ATTENDEE:mailto:me@example.org"));
    let invited = "ORGANIZER:mailto:ana@example.org|ATTENDEE;PARTSTAT=DECLINED:mailto:me@example.org";
    put(
        &home,
        "calendars/work/invited",
        &format!("SUMMARY:invited|DTSTART:20270301T100000Z|DURATION:PT1H|{invited}"),
    );
    let once = "UID:once|RECURRENCE-ID:20270309T100000Z|DTSTART:20270309T100000Z";
    put(
        &home,
        "calendars/work/once",
        &format!("SUMMARY:once|{weekly}|END:VEVENT|BEGIN:VEVENT|{once}|{GUESTS}"),
    );
    home
}

fn writes_that_notify(id: &Value) -> [(&'static str, Value); 9] {
    let (update, delete) = ("calendar_update_event", "calendar_delete_event");
    [
        (update, json!({ "id": id["meeting"], "span": "allEvents", "notes": "The door code" })),
        (update, json!({ "id": id["meeting"], "occurrenceDate": "2027-03-09", "start": "2027-03-09T11:00" })),
        (
            update,
            json!({ "id": id["meeting"], "occurrenceDate": "2027-03-09", "span": "futureEvents", "title": "Split" }),
        ),
        (update, json!({ "id": id["meeting"], "span": "allEvents", "calendar": "Home" })),
        (update, json!({ "id": id["copy"], "span": "allEvents", "calendar": "Work" })),
        (update, json!({ "id": id["once"], "span": "allEvents", "title": "A guest in one week only" })),
        (delete, json!({ "id": id["meeting"], "occurrenceDate": "2027-03-09", "confirmDelete": true })),
        (delete, json!({ "id": id["invited"], "confirmDelete": true })),
        ("calendar_calendars", json!({ "action": "delete", "calendar": "Work", "confirmDelete": true })),
    ]
}

#[test]
fn a_write_that_notifies_needs_the_scope_and_the_owner() {
    let allowed = json!(["ana@example.org"]);
    for (tool, arguments) in writes_that_notify(&ids(&home_with_meetings())) {
        for (policy, answer, refusal) in [
            (json!({}), Answer::CannotAsk, Some("homeport recipient add ana@example.org")),
            (json!({}), Answer::No, Some("did not approve")),
            (
                json!({ "localScopes": ["read", "write"], "allowedRecipients": allowed }),
                Answer::Yes,
                Some("`message` scope"),
            ),
            (json!({}), Answer::Yes, None),
            (json!({ "allowedRecipients": allowed }), Answer::No, None),
        ] {
            let home = home_with_meetings();
            home.policy(policy);
            let before = stored(&home, "calendars");
            let result = call(&home, &Owner::answering(answer), tool, arguments.clone());
            assert_eq!(stored(&home, "calendars") == before, refusal.is_some(), "{arguments}: {result:?}");
            match (result, refusal) {
                (Err(error), Some(words)) => {
                    assert!(error.contains(words) && error.contains("notify ana@example.org:"), "{error}");
                }
                (result, _) => assert!(result.is_ok(), "{arguments}: {result:?}"),
            }
        }
    }
}

#[test]
fn the_owner_and_the_preview_are_told_what_would_reach_whom() {
    let (home, owner) = (home_with_meetings(), Owner::answering(Answer::No));
    let id = ids(&home);
    let [(tool, arguments), ..] = writes_that_notify(&id);
    call(&home, &owner, tool, arguments).unwrap_err();
    let question = owner.question.lock().unwrap().clone();
    for words in ["every occurrence of \"meeting\"", "The door code", "ana@example.org"] {
        assert!(question.contains(words), "{question}");
    }
    for (tool, arguments) in [
        ("calendar_delete_event", json!({ "id": id["invited"] })),
        ("calendar_calendars", json!({ "action": "delete", "calendar": "Work" })),
    ] {
        assert_eq!(call(&home, &owner, tool, arguments).unwrap()["wouldNotify"], json!(["ana@example.org"]));
    }
}

#[test]
fn a_write_that_sends_nothing_needs_nobody() {
    let (home, owner) = (home_with_meetings(), Owner::answering(Answer::No));
    let id = ids(&home);
    home.policy(json!({ "localScopes": ["read", "write"] }));
    for arguments in [
        json!({ "id": id["meeting"], "addAlarms": [{ "relativeOffset": -60 }] }),
        json!({ "id": id["alone"], "span": "allEvents", "title": "Only me" }),
        json!({ "id": id["copy"], "span": "allEvents", "title": "In a plain folder" }),
    ] {
        assert!(call(&home, &owner, "calendar_update_event", arguments).unwrap()["changeId"].is_string());
    }
}

#[test]
fn a_declined_invitation_blocks_no_time() {
    let hour = json!({ "start": "2027-03-01T10:00", "end": "2027-03-01T11:00" });
    let found = call(&home_with_meetings(), &Owner::answering(Answer::No), "calendar_availability", hour);
    assert_eq!(found.unwrap()["freeTotal"], 1);
}

#[test]
fn a_read_only_calendar_refuses_writes_and_their_previews() {
    let home = home_with_meetings();
    put(&home, "calendars/feed/holiday", "SUMMARY:holiday|DTSTART;VALUE=DATE:20270301");
    let id = ids(&home);
    for (tool, arguments, words) in [
        (
            "calendar_create_event",
            json!({ "title": "x", "start": "2027-03-01", "calendar": "feed" }),
            "read-only",
        ),
        ("calendar_update_event", json!({ "id": id["holiday"], "title": "x" }), "read-only"),
        (
            "calendar_update_event",
            json!({ "id": id["alone"], "span": "allEvents", "calendar": "feed" }),
            "read-only",
        ),
        ("calendar_delete_event", json!({ "id": id["holiday"] }), "read-only"),
        (
            "calendar_calendars",
            json!({ "action": "delete", "calendar": "feed" }),
            "cannot be renamed or deleted",
        ),
    ] {
        let error = call(&home, &Owner::answering(Answer::Yes), tool, arguments).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
}

fn call(home: &Home, owner: &Owner, tool: &str, arguments: Value) -> Result<Value, String> {
    let store = Account(Folder::new(home.path("calendars"), Content::Events));
    let calendar = Arc::new(Library::new(Box::new(store), Events::new(TimeZone::UTC)));
    let registry = homeport_apps::registry().app(Calendar::new(Ok(calendar)));
    let server = Gate::new(Settings::new(home.path(""), TimeZone::UTC), registry).unwrap();
    server.call(&Caller::local(Transport::Stdio), tool, arguments, owner).parse()
}

struct Owner {
    answer: Answer,
    question: Mutex<String>,
}

impl Owner {
    fn answering(answer: Answer) -> Self {
        Self { answer, question: Mutex::default() }
    }
}

impl Client for Owner {
    fn ask_owner(&self, question: &str) -> Answer {
        question.clone_into(&mut self.question.lock().unwrap());
        self.answer
    }
}

/// Its `work` calendar sends invitations, and its `feed` is read-only.
struct Account(Folder);

macro_rules! as_the_folder_does {
    ($($method:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        fn $method(&self, $($argument: $type),*) -> $result {
            self.0.$method($($argument),*)
        }
    )*};
}

impl Store for Account {
    fn changes(&self, exact: bool) -> Result<Changes> {
        let mut changes = self.0.changes(exact)?;
        for collection in changes.collections.iter_mut().flatten() {
            collection.sends_invitations = collection.id == "work";
            collection.writable = collection.id != "feed";
            collection.owner_addresses = vec!["me@example.org".to_owned()];
        }
        Ok(changes)
    }

    as_the_folder_does! {
        content() -> Content;
        status() -> Status;
        get(address: &Address) -> Result<Option<Resource>>;
        put(address: &Address, bytes: Vec<u8>, expected: Option<&Version>) -> Result<Resource>;
        delete(address: &Address, expected: &Version) -> Result<()>;
        propose_collection(title: &str) -> Result<(String, Properties)>;
        properties(collection_id: &str) -> Result<Option<Properties>>;
        put_collection(id: &str, properties: &Properties) -> Result<()>;
        delete_collection(id: &str) -> Result<()>;
    }
}
