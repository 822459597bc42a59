//! The tools behave on real servers as they do on a folder.

use std::process::Command;

use serde_json::{Value, json};

use crate::dav::servers::on_both_servers;
use crate::dav::servers::{Kind, Server, program};
use crate::dav::{PASSWORD, agenda, event, eventually, home_for, march, text};

on_both_servers!(
    the_selftest_passes,
    an_independent_client_sees_our_writes_and_we_see_its,
    collections_are_made_renamed_deleted_and_brought_back,
    edits_keep_unknown_lines_and_are_undone_in_turn,
    a_meeting_is_guarded_where_the_server_sends_invitations,
);

fn the_selftest_passes(server: &mut Server) {
    let output = home_for(&server.url()).run(&["selftest"]);
    let report = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{report}");
}

fn an_independent_client_sees_our_writes_and_we_see_its(server: &mut Server) {
    let home = home_for(&server.url());
    let session = &mut home.session();
    let weekly = json!({ "frequency": "weekly", "count": 3 });
    let choir = json!({
        "title": "Coro; <é> & mais", "start": "2027-03-02T18:00", "timeZone": "Europe/Lisbon", "recurrence": weekly,
        "calendarId": "calendar",
    });
    let id = session.ok("calendar_create_event", choir)["created"]["id"].clone();
    let split = json!({ "id": id, "occurrenceDate": "2027-03-09", "span": "futureEvents", "title": "Band" });
    session.ok("calendar_update_event", split);
    session.ok("reminders_create", json!({ "title": "Tune", "listId": "calendar" }));
    session.ok("reminders_lists", json!({ "action": "create", "name": "Café & <more>" }));
    let ours = ["02 Coro; <é> & mais", "09 Band", "16 Band"];
    assert_eq!(agenda(session), ours);

    let script = include_str!("other_client.py");
    let output =
        Command::new(program("python")).args(["-c", script, &server.url(), PASSWORD]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let seen: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(seen, json!({ "events": ours, "todos": ["Tune"], "calendars": ["Café & <more>"] }));

    eventually("its event shows", || agenda(session).last().unwrap() == "20 From Python");
    eventually("its to-do shows", || {
        session.ok("reminders_query", json!({ "search": "python" }))["count"] == 1
    });
}

fn collections_are_made_renamed_deleted_and_brought_back(server: &mut Server) {
    let home = home_for(&server.url());
    let session = &mut home.session();
    let errands = json!({ "action": "create", "name": "Errands", "color": "#336699" });
    let list = session.ok("reminders_lists", errands)["created"].clone();
    assert_eq!((text(&list["title"]), text(&list["color"])), ("Errands", "#336699"));
    assert!(!session.ok("calendar_calendars", json!({})).to_string().contains("Errands"));

    let id =
        session.ok("reminders_create", json!({ "title": "Stamps", "listId": "calendar" }))["created"]["id"]
            .clone();
    let moved = session.ok("reminders_update", json!({ "id": id, "list": "Errands" }));
    assert_eq!(moved["updated"]["id"], id);
    session.ok("reminders_lists", json!({ "action": "rename", "list": "Errands", "name": "Town" }));
    let stored = || ["reminders_lists", "reminders_query"].map(|tool| home.call(tool, json!({})).ok());
    let before = stored();
    assert_eq!(before[1]["reminders"][0]["list"], "Town");

    let deleted =
        session.ok("reminders_lists", json!({ "action": "delete", "list": "Town", "confirmDelete": true }));
    assert_eq!(home.call("reminders_query", json!({})).ok()["count"], 0);
    assert!(!home.call("reminders_lists", json!({})).text.contains("Town"));
    undo(session, &deleted);
    assert_eq!(stored(), before);
}

fn edits_keep_unknown_lines_and_are_undone_in_turn(server: &mut Server) {
    let name = "a%20b%40%C3%A9.ics";
    server.put(name, &event("pottery", "Pottery", "RRULE:FREQ=WEEKLY;COUNT=3\r\nX-KILN:hot\r\n"));
    let body = || server.get(name).split_once("\r\n\r\n").unwrap().1.to_owned();
    let (original, home) = (body(), home_for(&server.url()));
    let session = &mut home.session();
    let id = session.ok("calendar_query", march())["events"][0]["id"].clone();

    let one = json!({ "id": id, "occurrenceDate": "2027-03-09", "span": "thisEvent", "title": "Glaze" });
    let first = session.ok("calendar_update_event", one);
    let second =
        session.ok("calendar_update_event", json!({ "id": id, "span": "allEvents", "location": "Shed" }));
    assert!(body().contains("X-KILN:hot") && body().contains("LOCATION:Shed"));
    let third =
        session.ok("calendar_delete_event", json!({ "id": id, "span": "allEvents", "confirmDelete": true }));
    assert_eq!(agenda(session), [""; 0]);
    for change in [third, second, first] {
        undo(session, &change);
    }
    assert_eq!(body(), original);
}

fn a_meeting_is_guarded_where_the_server_sends_invitations(server: &mut Server) {
    let people = "ORGANIZER:mailto:ines@example.org\r\nATTENDEE:mailto:rui@example.org\r\n";
    server.put("meeting.ics", &event("meeting", "Meeting", people));
    let home = home_for(&server.url());
    let id = home.call("calendar_query", march()).ok()["events"][0]["id"].clone();
    let edit =
        home.session_with_owner(false).call("calendar_update_event", json!({ "id": id, "notes": "secret" }));
    let schedules = server.kind == Kind::Xandikos;
    assert_eq!(edit.is_error && edit.text.contains("rui@example.org"), schedules, "{}", edit.text);
    assert_eq!(server.get("meeting.ics").contains("secret"), !schedules);
}

#[track_caller]
fn undo(session: &mut homeport_testkit::Session, result: &Value) {
    session.ok("changes_undo", json!({ "changeId": result["changeId"] }));
}
