//! Exactly which mails each write and its undo send, and that none is sent without consent.

use homeport_testkit::{Home, Session, column};
use serde_json::{Value, json};

use super::server::{ANN, Cyrus};
use super::{to_do, undo};
use crate::dav::{event, march};

const GUEST: &str = "guest@outside.test";
const BOSS: &str = "boss@outside.test";
const WEEKLY: &str = "RRULE:FREQ=WEEKLY;COUNT=4\r\n";

/// Ann organises `own` and `task`, and is invited to `theirs` and `duty`. `Work` is empty.
fn with_meetings() -> (Cyrus, Home, Value) {
    let cyrus = Cyrus::start();
    cyrus.make_calendar(ANN, "Work");
    cyrus.make_calendar(ANN, "Tasks");
    let people = |organizer: &str| {
        format!(
            "ORGANIZER:mailto:{organizer}\r\nATTENDEE;PARTSTAT=ACCEPTED:mailto:{ANN}\r\nATTENDEE:mailto:{GUEST}\r\n"
        )
    };
    for (name, organizer) in [("own", ANN), ("theirs", BOSS)] {
        cyrus.put(ANN, &format!("Default/{name}.ics"), &event(name, name, &(people(organizer) + WEEKLY)));
    }
    for (name, more) in [
        ("task", people(ANN)),
        ("duty", people(BOSS)),
        ("chore", people(ANN) + WEEKLY),
        ("alone", String::new()),
    ] {
        cyrus.put(ANN, &format!("Tasks/{name}.ics"), &to_do(name, name, &more));
    }
    let home = cyrus.home();
    let (events, reminders) =
        (home.call("calendar_query", march()).ok(), home.call("reminders_query", json!({})).ok());
    let rows = events["events"].as_array().unwrap().iter().chain(reminders["reminders"].as_array().unwrap());
    let ids = rows.map(|row| (row["title"].as_str().unwrap().to_owned(), row["id"].clone())).collect();
    (cyrus, home, Value::Object(ids))
}

fn all_of_anns(cyrus: &Cyrus) -> [String; 3] {
    ["Default/", "Work/", "Tasks/"].map(|calendar| cyrus.get(ANN, calendar))
}

/// Makes the write and undoes it, each first without consent. The mails are methods, all to one address.
#[track_caller]
fn check_mailed(cyrus: &Cyrus, home: &Home, (tool, arguments): (&str, Value), to: &str, mails: [&[&str]; 2]) {
    let mut call = (tool, arguments);
    for expected in mails {
        let (tool, arguments) = call;
        let before = tool != "changes_undo" && arguments["action"] != "delete";
        let before = before.then(|| all_of_anns(cyrus));
        home.session_with_owner(false).error(tool, arguments.clone());
        assert!(
            home.session().error(tool, arguments.clone()).contains(&format!("recipient add {to}")),
            "{arguments}"
        );
        assert_eq!(cyrus.mails(), [""; 0], "{arguments}");
        before.inspect(|before| assert_eq!(&all_of_anns(cyrus), before));

        let done = home.session_with_owner(true).ok(tool, arguments.clone());
        assert_eq!(done["notified"], json!([to]), "{arguments}");
        let expected = Vec::from_iter(expected.iter().map(|method| format!("{method} {to}")));
        assert_eq!(cyrus.mails(), expected, "{tool} {arguments}");
        call = ("changes_undo", json!({ "changeId": done["changeId"] }));
    }
}

#[test]
#[ignore = "needs Cyrus"]
fn writes_to_a_meeting_are_mailed_only_with_consent() {
    let (cyrus, home, id) = with_meetings();
    let (update, delete, alarm) =
        ("calendar_update_event", "calendar_delete_event", json!([{ "relativeOffset": -60 }]));
    let (own, day) = (&id["own"], "2027-03-09");
    let check = |call, to, mails| check_mailed(&cyrus, &home, call, to, mails);
    check(
        (update, json!({ "id": own, "span": "allEvents", "title": "New" })),
        GUEST,
        [&["REQUEST"], &["REQUEST"]],
    );
    check(
        (update, json!({ "id": own, "span": "allEvents", "title": "New", "calendar": "Work" })),
        GUEST,
        [&["REQUEST"], &["REQUEST"]],
    );
    check(
        (update, json!({ "id": own, "occurrenceDate": day, "span": "futureEvents", "addAlarms": alarm })),
        GUEST,
        [&["REQUEST"; 2], &["CANCEL", "REQUEST"]],
    );
    for day in ["2027-03-16", "2027-03-23"] {
        let earlier = json!({ "id": own, "occurrenceDate": day, "start": format!("{day}T10:00") });
        check((update, earlier), GUEST, [&["REQUEST"], &["REQUEST"]]);
    }
    // Cyrus keeps this one to itself, but sabre invites everyone again.
    check((update, json!({ "id": own, "occurrenceDate": day, "addAlarms": alarm })), GUEST, [&[], &[]]);
    check(
        (delete, json!({ "id": own, "span": "allEvents", "confirmDelete": true })),
        GUEST,
        [&["CANCEL"], &["REQUEST"]],
    );
    let theirs = &id["theirs"];
    check(
        (update, json!({ "id": theirs, "occurrenceDate": day, "addAlarms": alarm })),
        BOSS,
        [&["REPLY"], &["REPLY"]],
    );
    check(
        (delete, json!({ "id": theirs, "span": "allEvents", "confirmDelete": true })),
        BOSS,
        [&["REPLY"], &["REPLY"]],
    );
}

#[test]
#[ignore = "needs Cyrus"]
fn writes_to_an_assigned_to_do_are_mailed_only_with_consent() {
    let (cyrus, home, id) = with_meetings();
    let check = |call, to, mails| check_mailed(&cyrus, &home, call, to, mails);
    let (task, both) = (&id["task"], json!([id["alone"], id["task"]]));
    check(
        ("reminders_update", json!({ "id": task, "notes": "The door code" })),
        GUEST,
        [&["REQUEST"], &["REQUEST"]],
    );
    check(("reminders_complete", json!({ "id": task })), GUEST, [&[], &[]]);
    check(("reminders_complete", json!({ "id": id["chore"] })), GUEST, [&["REQUEST"], &["REQUEST"]]);
    check(
        ("reminders_bulk_update", json!({ "ids": both, "due": "2027-03-20T10:00" })),
        GUEST,
        [&["REQUEST"], &["REQUEST"]],
    );
    check(
        ("reminders_delete", json!({ "id": task, "confirmDelete": true })),
        GUEST,
        [&["CANCEL"], &["REQUEST"]],
    );
    check(
        ("reminders_bulk_delete", json!({ "ids": both, "confirmDelete": true })),
        GUEST,
        [&["CANCEL"], &["REQUEST"]],
    );
    check(
        ("reminders_delete", json!({ "id": id["duty"], "confirmDelete": true })),
        BOSS,
        [&["REPLY"], &["REPLY"]],
    );
    for (tool, arguments, reached) in [
        ("reminders_delete", json!({ "id": id["duty"] }), json!([BOSS])),
        ("reminders_bulk_delete", json!({ "ids": both }), json!([GUEST])),
        ("reminders_lists", json!({ "action": "delete", "list": "Tasks" }), json!([BOSS, GUEST])),
    ] {
        assert_eq!(home.call(tool, arguments).ok()["wouldNotify"], reached);
    }
    home.call("reminders_delete", json!({ "id": id["alone"], "confirmDelete": true })).ok();
    home.session_with_owner(true).ok("reminders_delete", json!({ "id": id["duty"], "confirmDelete": true }));
    cyrus.mails();
    let delete_list = json!({ "action": "delete", "list": "Tasks", "confirmDelete": true });
    check(("reminders_lists", delete_list), GUEST, [&["CANCEL"; 2], &["REQUEST"; 2]]);
}

#[test]
#[ignore = "needs Cyrus"]
fn moves_and_whole_item_alarms_mail_nobody_and_need_nobody() {
    let (cyrus, home, id) = with_meetings();
    let session = &mut home.policy(json!({ "localScopes": ["read", "write"] })).session();
    let (update, alarm) = ("calendar_update_event", json!([{ "relativeOffset": -60 }]));
    for (tool, arguments) in [
        (update, json!({ "id": id["own"], "span": "allEvents", "calendar": "Work" })),
        (update, json!({ "id": id["theirs"], "span": "allEvents", "calendar": "Work" })),
        (update, json!({ "id": id["own"], "addAlarms": alarm })),
        (update, json!({ "id": id["theirs"], "span": "allEvents", "calendar": "Work", "addAlarms": alarm })),
        ("reminders_update", json!({ "id": id["task"], "addAlarms": alarm })),
        ("reminders_update", json!({ "id": id["duty"], "list": "Work" })),
        (
            "reminders_lists",
            json!({ "action": "merge", "from": "Tasks", "into": "Work", "confirmMerge": true }),
        ),
    ] {
        let before = contents(session);
        let done = session.ok(tool, arguments.clone());
        let after = contents(session);
        assert_ne!(after, before, "{arguments}");
        let undone = undo(session, &done);
        assert_eq!(contents(session), before, "{arguments}");
        let redone = undo(session, &undone);
        assert_eq!(contents(session), after, "{arguments}");
        undo(session, &redone);
        assert_eq!((cyrus.mails(), &done["notified"]), (Vec::new(), &Value::Null), "{arguments}");
    }
}

/// Each item's id, place and alarms.
fn contents(session: &mut Session) -> Vec<Value> {
    let (events, reminders) =
        (session.ok("calendar_query", march()), session.ok("reminders_query", json!({})));
    let keys = ["id", "calendarId", "listId", "alarms"].into_iter();
    keys.flat_map(|key| [column(&events["events"], key), column(&reminders["reminders"], key)]).collect()
}

#[test]
#[ignore = "needs Cyrus"]
fn only_the_organiser_changes_a_time_or_a_rule_and_the_organizer_tools_change_neither() {
    let (cyrus, home, id) = with_meetings();
    let (before, session) = (all_of_anns(&cyrus), &mut home.session_with_owner(true));
    let (update, theirs, day) = ("calendar_update_event", &id["theirs"], "2027-03-09");
    for (tool, arguments) in [
        (update, json!({ "id": theirs, "occurrenceDate": day, "start": "2027-03-09T08:00" })),
        (update, json!({ "id": theirs, "span": "allEvents", "clearRecurrence": true })),
        (update, json!({ "id": theirs, "occurrenceDate": day, "span": "futureEvents", "title": "Mine" })),
        (
            "calendar_delete_event",
            json!({ "id": theirs, "occurrenceDate": day, "span": "futureEvents", "confirmDelete": true }),
        ),
        ("reminders_update", json!({ "id": id["duty"], "due": "2027-04-01" })),
    ] {
        assert!(session.error(tool, arguments).contains("Someone else organises this"));
    }
    let planned = session.ok("reminders_schedule", json!({}));
    assert!(planned["warnings"].to_string().contains("other people in them are left alone: 3"), "{planned}");
    assert_eq!((all_of_anns(&cyrus), cyrus.mails()), (before, Vec::new()));
}
