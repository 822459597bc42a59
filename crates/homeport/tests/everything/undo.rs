use std::collections::BTreeMap;
use std::path::PathBuf;

use homeport_testkit::{Home, Session, home};
use serde_json::{Value, json};

use crate::everything::text_column;

const EXPORT: &str = "BEGIN:VCALENDAR\nX-KEPT:yes\nBEGIN:VEVENT\nUID:a\nSUMMARY:Choir\nDTSTART:20270301T180000Z\nRRULE:FREQ=DAILY;COUNT=9\nEND:VEVENT\n\
    BEGIN:VEVENT\nUID:b\nSUMMARY:Dentist\nX-ODD:1\nDTSTART:20270302T090000Z\nEND:VEVENT\n\
    BEGIN:VEVENT\nUID:c\nSUMMARY:Fair\nDTSTART;VALUE=DATE:20270303\nEND:VEVENT\nEND:VCALENDAR\n";
const CARDS: &str = "BEGIN:VCARD\r\nVERSION:3.0\r\nUID:1\r\nFN:Ana Reis\r\nTEL:+12025550100\r\nEND:VCARD\r\n\
    BEGIN:VCARD\r\nVERSION:2.1\r\nN:Reis;Rui\r\nX-SHOE-SIZE:41\r\nEND:VCARD\r\n";
const TODO: &str = "BEGIN:VCALENDAR\nBEGIN:VTODO\nUID:t\nSUMMARY:Ferns\nDUE;VALUE=DATE:20270304\nRRULE:FREQ=WEEKLY\nEND:VTODO\nEND:VCALENDAR\n";

fn folders(home: &Home) -> Vec<BTreeMap<PathBuf, String>> {
    let texts = |folder| {
        home.files(folder)
            .into_iter()
            .map(|(path, bytes)| (path, String::from_utf8(bytes).unwrap()))
            .collect()
    };
    ["calendars", "reminders", "contacts", "notes"].map(texts).into()
}

/// A write that makes sense for what is there now. Some are refused, which must change nothing.
fn any_write(session: &mut Session, random: &mut fastrand::Rng) -> (&'static str, Value) {
    let mut rows = |tool: &str, arguments: Value, key: &str| {
        let all = session.ok(tool, arguments)[key].as_array().unwrap().clone();
        [(); 2].map(|()| random.choice(&all).cloned().unwrap_or_default())
    };
    let [event, _] = rows("calendar_query", json!({ "start": "2027-02-01", "end": "2027-05-01" }), "events");
    let [calendar, _] = rows("calendar_calendars", json!({}), "calendars");
    let [reminder, second] = rows("reminders_query", json!({ "status": "all" }), "reminders");
    let [list, other_list] = rows("reminders_lists", json!({}), "lists");
    let [card, other_card] = rows("contacts_query", json!({}), "contacts");
    let [note, _] = rows("notes_query", json!({}), "notes");
    let (word, span) =
        (format!("w{}", random.u16(..)), ["thisEvent", "futureEvents", "allEvents"][random.usize(..3)]);
    let (start, slot) = (format!("2027-03-{:02}T10:00", random.u8(1..20)), &event["occurrenceDate"]);
    let writes = [
        (
            "calendar_create_event",
            json!({ "title": word, "start": start, "calendarId": calendar["id"], "timeZone": "Europe/Lisbon", "recurrence": { "frequency": "weekly", "count": 4 } }),
        ),
        (
            "calendar_update_event",
            json!({ "id": event["id"], "occurrenceDate": slot, "span": span, "title": word }),
        ),
        (
            "calendar_update_event",
            json!({ "id": event["id"], "occurrenceDate": slot, "span": span, "start": start }),
        ),
        (
            "calendar_update_event",
            json!({ "id": event["id"], "span": "allEvents", "calendarId": calendar["id"] }),
        ),
        (
            "calendar_delete_event",
            json!({ "id": event["id"], "occurrenceDate": slot, "span": span, "confirmDelete": true }),
        ),
        ("calendar_calendars", json!({ "action": "create", "name": word, "color": "#336699" })),
        (
            "calendar_calendars",
            json!({ "action": "delete", "calendarId": calendar["id"], "confirmDelete": true }),
        ),
        (
            "reminders_bulk_create",
            json!({ "listId": list["id"], "items": [{ "title": word, "due": start }, { "title": word }] }),
        ),
        ("reminders_complete", json!({ "id": reminder["id"] })),
        (
            "reminders_bulk_update",
            json!({ "ids": [reminder["id"], second["id"]], "listId": list["id"], "priority": "high" }),
        ),
        ("reminders_bulk_delete", json!({ "ids": [reminder["id"], second["id"]], "confirmDelete": true })),
        ("reminders_lists", json!({ "action": "create", "name": word })),
        ("reminders_lists", json!({ "action": "rename", "listId": list["id"], "name": word })),
        (
            "reminders_lists",
            json!({ "action": "merge", "from": list["id"], "into": other_list["id"], "confirmMerge": true }),
        ),
        ("reminders_lists", json!({ "action": "delete", "listId": list["id"], "confirmDelete": true })),
        ("contacts_create", json!({ "givenName": word })),
        ("contacts_update", json!({ "id": card["id"], "nickname": word })),
        (
            "contacts_merge",
            json!({ "keepId": card["id"], "mergeIds": [other_card["id"]], "confirmMerge": true }),
        ),
        ("contacts_delete", json!({ "id": card["id"], "confirmDelete": true })),
        ("notes_create", json!({ "folder": "Work", "title": word, "body": "<p>text</p>" })),
        ("notes_append", json!({ "noteId": note["id"], "html": word })),
    ];
    random.choice(writes).unwrap()
}

#[test]
fn any_writes_undone_in_reverse_leave_the_folders_as_they_were() {
    for seed in 0..12 {
        let home = home!();
        let files = [
            ("calendars/export.ics", EXPORT),
            ("reminders/Home/ferns.ics", TODO),
            ("contacts/People/all.vcf", CARDS),
            ("notes/Work/Plan.md", "# Plan"),
        ];
        files.iter().for_each(|(path, text)| drop(home.write(path, text)));
        let (mut session, mut random, mut history) =
            (home.session(), fastrand::Rng::with_seed(seed), Vec::new());
        for _ in 0..25 {
            let (before, (tool, arguments)) = (folders(&home), any_write(&mut session, &mut random));
            let reply = session.call(tool, arguments.clone());
            match (!reply.is_error).then(|| reply.ok()["changeId"].clone()).filter(Value::is_string) {
                Some(change) => history.push((change, before, format!("seed {seed}: {tool} {arguments}"))),
                None => assert_eq!(folders(&home), before, "seed {seed}: {tool} {arguments}"),
            }
        }
        assert!(history.len() >= 8, "seed {seed}");
        let (written, mut session, mut undos) = (folders(&home), home.session(), Vec::new());
        for (change, before, write) in history.iter().rev() {
            let undone = session.call("changes_undo", json!({ "changeId": change }));
            assert!(!undone.is_error, "{write}: {}", undone.text);
            assert_eq!(folders(&home), *before, "{write}");
            undos.push(undone.ok()["changeId"].clone());
        }
        undos.iter().rev().for_each(|undo| drop(session.ok("changes_undo", json!({ "changeId": undo }))));
        assert_eq!(folders(&home), written, "seed {seed}: undoing the undos");
    }
}

#[test]
fn an_undo_is_refused_whole_if_someone_changed_one_of_its_items() {
    let home = home!();
    let created = home
        .call("reminders_bulk_create", json!({ "items": [{ "title": "First" }, { "title": "Second" }] }))
        .ok();
    let (path, text) = home
        .files("reminders")
        .into_iter()
        .find(|(_, bytes)| String::from_utf8_lossy(bytes).contains("First"))
        .unwrap();
    home.write(
        &format!("reminders/{}", path.display()),
        String::from_utf8(text).unwrap().replace("First", "Edited"),
    );
    let before = folders(&home);
    assert!(
        home.call("changes_undo", json!({ "changeId": created["changeId"] }))
            .error()
            .contains("changed since")
    );
    assert_eq!(folders(&home), before);
}

#[test]
fn a_device_sees_and_undoes_only_its_own_changes_and_the_owner_all() {
    let home = home!();
    let node = |address| json!({ "address": address, "scopes": ["read", "write"] });
    let daemon = home
        .policy(json!({ "nodes": { "phone": node("100.64.0.2"), "local": node("100.64.0.3") } }))
        .daemon();
    let change =
        daemon.call("100.64.0.2", "reminders_create", json!({ "title": "From the phone" })).ok()["changeId"]
            .clone();
    home.session().ok("reminders_create", json!({ "title": "From here" }));
    assert_eq!(
        text_column(&daemon.call("100.64.0.2", "changes_list", json!({})).ok()["changes"], "changeId"),
        [change.as_str().unwrap()]
    );
    assert_eq!(daemon.call("100.64.0.3", "changes_list", json!({})).ok()["total"], 0);
    let undo_as_other =
        |id: &Value| daemon.call("100.64.0.3", "changes_undo", json!({ "changeId": id })).error();
    assert_eq!(undo_as_other(&change), undo_as_other(&json!("000000000000")));

    let run = |arguments: &[&str]| String::from_utf8(home.run(arguments).stdout).unwrap();
    assert!(run(&["undo"]).lines().any(|line| line.contains("phone ") && line.ends_with("From the phone")));
    assert!(
        run(&["undo", "--last"]).contains("From here") && run(&["undo", "--last"]).contains("From the phone")
    );
    assert_eq!(home.call("reminders_query", json!({})).ok()["total"], 0);
    assert!(
        daemon
            .call("100.64.0.2", "changes_undo", json!({ "changeId": change }))
            .error()
            .contains("already undone")
    );
}

#[test]
fn changes_are_kept_for_thirty_days() {
    let home = home!();
    let create = |title| {
        home.call("reminders_create", json!({ "title": title })).ok()["changeId"].as_str().unwrap().to_owned()
    };
    let (old, recent) = (create("Expired"), create("Recent"));
    let state = rusqlite::Connection::open(home.path("state.sqlite")).unwrap();
    for (id, days) in [(&old, 31), (&recent, 29)] {
        state
            .execute("UPDATE changes SET at = at - ? * 86400 WHERE id = ?", rusqlite::params![days, id])
            .unwrap();
    }
    assert!(home.call("changes_undo", json!({ "changeId": old })).error().contains("30 days"));
    home.call("changes_undo", json!({ "changeId": recent })).ok();
    let kept = "SELECT count(*) FROM entries WHERE instr(after, CAST('Expired' AS BLOB))";
    assert_eq!(state.query_row(kept, [], |row| row.get::<_, i64>(0)).unwrap(), 0);
}
