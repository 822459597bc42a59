//! What needs a server with a second user, attendees and its own mind about vCards.
#![cfg(target_os = "linux")]

mod mails;
mod server;

use homeport_testkit::{Session, column};
use serde_json::{Value, json};

use self::server::{ANN, BOB, Cyrus};
use crate::dav::{agenda, event, march, text};

fn to_do(uid: &str, title: &str, more: &str) -> String {
    event(uid, title, more).replace("VEVENT", "VTODO").replace("DTEND", "DUE")
}

fn undo(session: &mut Session, change: &Value) -> Value {
    session.ok("changes_undo", json!({ "changeId": change["changeId"] }))
}

/// Bob shares `Personal`, which by its title would be the default, with an event and a to-do in it.
fn with_bobs_calendar() -> Cyrus {
    let cyrus = Cyrus::start();
    cyrus.make_calendar(BOB, "Personal");
    cyrus.put(BOB, "Personal/event.ics", &event("event", "Dentist", ""));
    cyrus.put(BOB, "Personal/todo.ics", &to_do("todo", "Tyres", ""));
    cyrus.share_with_ann("Personal");
    cyrus
}

const BOBS: &str = "bob@example.test.Personal";

#[test]
#[ignore = "needs Cyrus"]
fn a_calendar_that_is_shared_with_the_owner_is_never_deleted_merged_or_the_default() {
    let cyrus = with_bobs_calendar();
    cyrus.make_calendar(ANN, "Also");
    let (home, before) = (cyrus.home(), cyrus.get(BOB, "Personal/"));
    let session = &mut home.session_with_owner(true);
    let calendars = session.ok("calendar_calendars", json!({}))["calendars"].clone();
    assert_eq!(column(&calendars, "id"), json!(["Also", "Default", BOBS]));
    assert_eq!(column(&calendars, "isSomeoneElses"), json!([null, null, true]));
    for confirmed in [false, true] {
        for (tool, arguments) in [
            (
                "calendar_calendars",
                json!({ "action": "delete", "calendarId": BOBS, "confirmDelete": confirmed }),
            ),
            ("reminders_lists", json!({ "action": "delete", "listId": BOBS, "confirmDelete": confirmed })),
            (
                "reminders_lists",
                json!({ "action": "merge", "from": BOBS, "into": "Default", "confirmMerge": confirmed }),
            ),
        ] {
            assert!(session.error(tool, arguments).contains("is someone else's"));
        }
    }
    let new = json!({ "title": "Therapy", "start": "2027-03-05T10:00" });
    assert_eq!(session.ok("calendar_create_event", new.clone())["created"]["calendarId"], "Default");
    // Nor when it is the only one left to see.
    home.policy(json!({ "hidden": { "calendars": ["Also", "Default"], "lists": ["Also", "Default"] } }));
    assert!(session.error("calendar_create_event", new).contains("There is no default calendar"));
    assert!(
        session.error("reminders_create", json!({ "title": "Pills" })).contains("There is no default list")
    );
    assert_eq!(cyrus.get(BOB, "Personal/"), before);
    assert_eq!(cyrus.mails(), [""; 0]);
    assert_eq!(
        session.ok("reminders_create", json!({ "title": "Oil", "listId": BOBS }))["created"]["listId"],
        BOBS
    );
}

#[test]
#[ignore = "needs Cyrus"]
fn routing_and_scheduling_leave_someone_elses_list_alone() {
    let cyrus = with_bobs_calendar();
    cyrus.make_calendar(ANN, "Inbox2");
    cyrus.put(ANN, "Inbox2/private.ics", &to_do("private", "Call therapist", ""));
    cyrus.put(
        BOB,
        "Personal/undated.ics",
        &to_do("undated", "Wipers", "")
            .replace("DUE:2027", "DUE:2026")
            .replace("DTSTART:2027", "DTSTART:2026"),
    );
    let (home, before) = (cyrus.home(), cyrus.get(BOB, "Personal/"));
    let route = json!({ "from": "Inbox2", "excludeLists": ["Default"], "dryRun": false });
    assert!(home.call("reminders_route", route).error().contains("no other writable list"));
    home.write("schedule.json", json!({ "personalLists": ["Personal"] }).to_string());
    let planned = home.call("reminders_schedule", json!({ "dryRun": false }));
    assert!(!planned.ok().to_string().contains("Wipers"), "{}", planned.text);
    assert_eq!(cyrus.get(BOB, "Personal/"), before);
}

#[test]
#[ignore = "needs Cyrus"]
fn the_default_calendar_is_the_one_that_the_inbox_names() {
    let cyrus = Cyrus::start();
    cyrus.make_calendar(ANN, "Work");
    let href = format!("<href>/dav/calendars/user/{ANN}/Work/</href>");
    let property = format!(
        r#"<c:schedule-default-calendar-URL xmlns:c="urn:ietf:params:xml:ns:caldav">{href}</c:schedule-default-calendar-URL>"#
    );
    let body = format!(r#"<propertyupdate xmlns="DAV:"><set><prop>{property}</prop></set></propertyupdate>"#);
    cyrus.ask(
        ANN,
        "PROPPATCH",
        &format!("/dav/calendars/user/{ANN}/Inbox/"),
        &[("content-type", "application/xml")],
        &body,
    );
    let created =
        cyrus.home().call("calendar_create_event", json!({ "title": "x", "start": "2027-03-05" })).ok();
    assert_eq!(created["created"]["calendarId"], "Work");
}

#[test]
#[ignore = "needs Cyrus"]
fn a_shared_calendar_blocks_time_only_when_it_is_named() {
    let cyrus = with_bobs_calendar();
    let home = cyrus.home();
    let session = &mut home.session();
    let mut hour = json!({ "start": "2027-03-02T18:00:00Z", "end": "2027-03-02T19:00:00Z" });
    let free = session.ok("calendar_availability", hour.clone());
    assert_eq!((&free["freeTotal"], &free["calendarsNotCounted"]), (&json!(1), &json!(["Personal"])));
    let mut new = json!({ "title": "Run", "start": "2027-03-02T18:00:00Z" });
    let created = session.ok("calendar_create_event", new.clone());
    assert_eq!(created["overlaps"], Value::Null);
    undo(session, &created);

    hour["calendars"] = json!([BOBS]);
    assert_eq!(session.ok("calendar_availability", hour)["freeTotal"], 0);
    new["calendarId"] = BOBS.into();
    assert_eq!(column(&session.ok("calendar_create_event", new)["overlaps"], "title"), json!(["Dentist"]));
}

#[test]
#[ignore = "needs Cyrus"]
fn an_item_is_read_and_written_whatever_its_file_is_called() {
    let cyrus = Cyrus::start();
    let names = ["a%5B1%5D.ics", "b%7Cc.ics", "F%E9rias.ics", "F%E8rias.ics", "d%25%20%2B@%5E.ics"];
    for (number, name) in names.iter().enumerate() {
        cyrus.put(ANN, &format!("Default/{name}"), &event(&format!("uid{number}"), "Old", ""));
    }
    let home = cyrus.home();
    let session = &mut home.session();
    assert_eq!(agenda(session), ["02 Old"; 5]);
    for row in session.ok("calendar_query", march())["events"].as_array().unwrap() {
        session.ok("calendar_update_event", json!({ "id": row["id"], "title": "New" }));
    }
    assert!(names.iter().all(|name| cyrus.get(ANN, &format!("Default/{name}")).contains("SUMMARY:New")));
}

#[test]
#[ignore = "needs Cyrus"]
fn a_card_keeps_its_version_and_all_that_it_holds_through_an_edit_and_its_undo() {
    let cyrus = Cyrus::start();
    for (number, (version, lines)) in
        [
            (
                "4.0",
                &[
                    "UID:urn:uuid:4fbe8971-0bc3-424c-9c26-36c3e1eff6b1",
                    "PHOTO:data:image/jpeg;base64,/9j/4AAQ",
                ][..],
            ),
            ("4.0", &["UID:ranked", "EMAIL;PREF=2:vera@example.test", "ANNIVERSARY:--0415"]),
            ("3.0", &["UID:older", "PHOTO;ENCODING=b;TYPE=JPEG:/9j/4AAQ"]),
            ("3.0", &["UID:mixed", "ANNIVERSARY:2001-02-03", "PHOTO;ENCODING=b;TYPE=JPEG:/9j/4AAQ"]),
            ("3.0", &["UID:plain"]),
        ]
        .into_iter()
        .enumerate()
    {
        let path = format!("/dav/addressbooks/user/{ANN}/Default/{number}.vcf");
        let card = format!(
            "BEGIN:VCARD\r\nVERSION:{version}\r\nFN:Vera{number}\r\nN:;Vera{number};;;\r\n{}\r\nEND:VCARD\r\n",
            lines.join("\r\n")
        );
        cyrus.ask(ANN, "PUT", &path, &[("content-type", "text/vcard")], &card);
        let stored = || {
            let text =
                cyrus.ask(ANN, "GET", &path, &[("accept", &format!("text/vcard; version={version}"))], "");
            // Its size shows that this is the stored version and no conversion.
            assert!(
                cyrus
                    .ask(ANN, "PROPFIND", &path, &[("depth", "0")], "")
                    .contains(&format!("getcontentlength>{}<", text.len()))
            );
            text
        };
        let home = cyrus.home();
        let session = &mut home.session();
        let found = session.ok("contacts_query", json!({ "search": format!("Vera{number}") }));
        let change = session
            .ok("contacts_update", json!({ "id": text(&found["contacts"][0]["id"]), "jobTitle": "Baker" }));
        let edited = stored();
        assert!(lines.iter().chain(&["TITLE:Baker"]).all(|line| edited.contains(line)), "{edited}");
        undo(session, &change);
        assert_eq!(stored(), card);
    }
}

#[test]
#[ignore = "needs Cyrus"]
fn an_unknown_authority_is_named_as_the_cause() {
    let cyrus = Cyrus::start();
    let error = cyrus.untrusting_home().call("calendar_query", march()).error();
    assert!(error.contains("certificate") && error.contains("SSL_CERT_FILE"), "{error}");
}

#[test]
#[ignore = "needs Cyrus"]
fn the_selftest_passes_and_touches_nobody_else() {
    let cyrus = with_bobs_calendar();
    let before = cyrus.get(BOB, "Personal/");
    let run = cyrus.home().run(&["selftest"]);
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stdout));
    assert_eq!((cyrus.get(BOB, "Personal/"), cyrus.mails()), (before, Vec::new()));
}
