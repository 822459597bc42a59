//! A device with `write` and without `read` gets ids and counts, and nothing that is stored.

use std::collections::BTreeSet;

use homeport_invented::recordings::{Memo, write_library};
use homeport_testkit::{Daemon, Home};
use serde_json::{Value, json};

use super::{CUT_OFF, GUEST, MARKER, OWNER, devices, listing};
use crate::snapshots::fixtures::{
    SHORTCUT_LINK, cache_transcript, card, item, march, offline_home, write_categories, zone_at_night,
};

/// Beside the marker: stored times and numbers, a list's title, and what the model makes of a transcript.
const STORED: [&str; 7] = [MARKER, "09:47", "5550177", "Errands", "Set list", "Play faster", "Book hall"];

/// Every stored text has the marker. Folders' names, which are ids, do not.
fn library() -> (Home, Daemon) {
    let home =
        offline_home(&format!("timezone = \"{}\"\n[voicememos]\npath = \"recordings\"", zone_at_night()));
    let texts =
        format!("SUMMARY:{MARKER}|DESCRIPTION:{MARKER}|LOCATION:{MARKER}|URL:https://example.org/{MARKER}");
    for id in ["a", "b", "c"] {
        for uid in ["1", "2", "3"] {
            let rule = if id == "b" { "|RRULE:FREQ=WEEKLY;COUNT=4" } else { "" };
            let times = format!("DTSTART:2024030{uid}T094700|DURATION:PT1H{rule}");
            home.write(
                &format!("calendars/{id}/{uid}.ics"),
                item("VEVENT", uid, &format!("{texts}|{times}")),
            );
            let due = format!("DUE:2024030{uid}T094700{rule}");
            home.write(&format!("reminders/{id}/{uid}.ics"), item("VTODO", uid, &format!("{texts}|{due}")));
        }
        home.write(&format!("calendars/{id}/displayname"), format!("{MARKER} {id}"));
        home.write(&format!("reminders/{id}/displayname"), format!("{MARKER} {id}"));
        let lines = format!("TEL:+12025550177|EMAIL:{MARKER}@example.org|ORG:{MARKER} {id}|NOTE:{MARKER}");
        home.write(&format!("contacts/people/{id}.vcf"), card(id, MARKER, id, &lines));
    }
    home.write("reminders/d/displayname", "Errands");
    home.write("schedule.json", json!({ "personalLists": [format!("{MARKER} a")] }).to_string());
    for damaged in ["calendars/a/NAME.ics", "reminders/a/NAME.ics", "contacts/people/NAME.vcf"] {
        home.write(&damaged.replace("NAME", MARKER), CUT_OFF);
    }
    home.write(&format!("notes/{MARKER}/{MARKER}.md"), format!("# {MARKER}\n\n{MARKER}\n"));
    for folder in ["Work", &format!("{MARKER}/Work"), &format!("{MARKER}/Twice"), "Work/Twice"] {
        home.write(&format!("notes/{folder}/Plan.md"), format!("# Plan\n\n{MARKER}\n"));
    }
    let memo = Memo {
        title: Some(MARKER.into()),
        folder: Some(MARKER.into()),
        ..Memo::new("gig.m4a", march(7), None)
    };
    write_library(&home.path("recordings"), &[memo]).unwrap();
    cache_transcript(&home, "gig.m4a", MARKER);
    write_categories(&home);
    let mut policy = devices(&["write"], json!({}));
    policy["allowedShortcuts"] = json!(["Echo"]);
    let daemon = home.policy(policy).daemon();
    (home, daemon)
}

/// The ids of the owner's rows that have this value.
fn ids(daemon: &Daemon, app: &str, key: &str, value: &str) -> Vec<Value> {
    let (tool, arguments) = listing(app);
    let listed = daemon.call(OWNER, tool, arguments).ok();
    let rows = listed[if app == "calendar" { "events" } else { app }].as_array().unwrap();
    rows.iter().filter(|row| row[key] == value).map(|row| row["id"].clone()).collect()
}

fn calls(daemon: &Daemon) -> Vec<(&'static str, Value)> {
    let [event, series] = ["a", "b"].map(|id| ids(daemon, "calendar", "calendarId", id).remove(0));
    let [reminders, repeating] = ["a", "b"].map(|id| ids(daemon, "reminders", "listId", id));
    let (cards, notes) =
        (ids(daemon, "contacts", "givenName", MARKER), ids(daemon, "notes", "title", MARKER));
    vec![
        (
            "calendar_create_event",
            json!({ "title": "Year", "start": "2024-01-01T00:00", "end": "2024-12-31T00:00" }),
        ),
        ("calendar_create_event", json!({ "title": "Lost", "start": "2024-01-01", "calendar": "Nowhere" })),
        ("calendar_update_event", json!({ "id": event, "availability": "tentative" })),
        ("calendar_update_event", json!({ "id": event, "end": "2024-12-31T00:00", "calendarId": "c" })),
        ("calendar_update_event", json!({ "id": event, "end": "2023-01-01T00:00" })),
        ("calendar_update_event", json!({ "id": series, "title": "Which" })),
        ("calendar_update_event", json!({ "id": series, "title": "Which", "occurrenceDate": "2024-03-09" })),
        (
            "calendar_update_event",
            json!({ "id": series, "notes": "", "occurrenceDate": "2024-03-15", "span": "futureEvents" }),
        ),
        (
            "calendar_delete_event",
            json!({ "id": series, "occurrenceDate": "2024-03-08", "confirmDelete": true }),
        ),
        ("calendar_delete_event", json!({ "id": event, "confirmDelete": true })),
        ("calendar_calendars", json!({ "action": "create", "name": "New" })),
        ("calendar_calendars", json!({ "action": "delete", "calendarId": "a", "confirmDelete": true })),
        ("calendar_calendars", json!({ "action": "delete", "calendarId": "c", "confirmDelete": true })),
        ("reminders_create", json!({ "title": "New" })),
        ("reminders_create", json!({ "title": "Lost", "list": "Nowhere" })),
        ("reminders_update", json!({ "id": reminders[0], "priority": "high", "listId": "c" })),
        (
            "reminders_update",
            json!({ "id": reminders[0], "addAlarms": [{ "absoluteDate": "2024-02-01T09:47" }] }),
        ),
        ("reminders_update", json!({ "id": reminders[0], "setAlarms": [] })),
        ("reminders_complete", json!({ "id": reminders[0] })),
        ("reminders_complete", json!({ "id": repeating[0] })),
        ("reminders_delete", json!({ "id": reminders[0], "confirmDelete": true })),
        (
            "reminders_bulk_create",
            json!({ "items": [{ "title": "New" }, { "title": "Lost", "list": "Nowhere" }], "listId": "a" }),
        ),
        ("reminders_bulk_update", json!({ "filter": { "dueBefore": "2024-12-31" }, "priority": "low" })),
        ("reminders_bulk_update", json!({ "ids": [reminders[1], "missing"], "priority": "low" })),
        ("reminders_bulk_delete", json!({ "filter": { "listId": "b" } })),
        ("reminders_bulk_delete", json!({ "ids": [reminders[1]], "confirmDelete": true })),
        ("reminders_schedule", json!({})),
        ("reminders_schedule", json!({ "dryRun": false })),
        ("reminders_route", json!({ "from": "b" })),
        ("reminders_route", json!({ "from": "b", "dryRun": false, "limit": 1 })),
        ("reminders_lists", json!({ "action": "merge", "from": "b", "into": "c", "confirmMerge": true })),
        ("reminders_lists", json!({ "action": "rename", "listId": "d", "name": "Other" })),
        ("reminders_lists", json!({ "action": "delete", "listId": "a", "confirmDelete": true })),
        ("reminders_lists", json!({ "action": "delete", "listId": "c", "confirmDelete": true })),
        ("contacts_create", json!({ "givenName": "New", "phones": [{ "value": "+12025550177" }] })),
        ("contacts_update", json!({ "id": cards[0], "jobTitle": "Baker" })),
        ("contacts_update", json!({ "id": cards[0], "setEmails": [] })),
        ("contacts_update", json!({ "id": cards[0], "removePhones": ["1"], "confirmReplace": true })),
        ("contacts_merge", json!({ "keepId": cards[0], "mergeIds": [cards[1]], "confirmMerge": true })),
        ("contacts_delete", json!({ "id": cards[2], "confirmDelete": true })),
        ("notes_create", json!({ "folder": "Work", "title": "New", "body": "New" })),
        ("notes_create", json!({ "folder": "Twice", "title": "New", "body": "New" })),
        ("notes_create", json!({ "folder": "Nowhere", "title": "New", "body": "New" })),
        ("notes_append", json!({ "noteId": notes[0], "html": "More" })),
        ("notes_append", json!({ "title": "Plan", "html": "More" })),
        ("voicememos_transcribe", json!({ "id": "gig" })),
        ("voicememos_summarize", json!({ "id": "gig" })),
        ("voicememos_summarize", json!({ "id": "gig", "deliver": "both" })),
        ("voicememos_summarize", json!({ "id": "gig", "deliver": "return", "remindersList": "Nowhere" })),
        ("shortcuts_build", json!({ "name": "New", "actions": [{ "identifier": "com.example.say" }] })),
        ("shortcuts_fetch", json!({ "link": SHORTCUT_LINK, "save": true })),
        ("shortcuts_run", json!({ "name": "Echo", "confirm": true, "input": "Hello" })),
    ]
}

#[test]
fn a_long_event_does_not_read_the_calendar_through_its_overlaps() {
    let (_home, daemon) = library();
    let (tool, year) = calls(&daemon).remove(0);
    let created = daemon.call(GUEST, tool, year.clone()).ok();
    let others = ids(&daemon, "calendar", "title", MARKER);
    assert!(!others.iter().any(|id| created.to_string().contains(&id.to_string())), "{created}");
    assert!(daemon.call(OWNER, tool, year).ok()["overlaps"].to_string().contains(MARKER));
}

#[test]
fn no_result_preview_replay_warning_or_error_of_any_write_holds_stored_text() {
    let (_home, daemon) = library();
    let (mut leaks, mut succeeded) = (Vec::new(), BTreeSet::new());
    let mut call = |tool: &'static str, arguments: &Value| {
        let reply = daemon.call(GUEST, tool, arguments.clone());
        if STORED.iter().any(|text| reply.text.contains(text) && !arguments.to_string().contains(text)) {
            leaks.push(format!("{tool} {arguments}\n    {}", reply.unfenced()));
        }
        succeeded.extend((!reply.is_error).then_some(tool));
        (!reply.is_error).then(|| reply.ok()["changeId"].clone()).filter(Value::is_string)
    };
    let mut changes = Vec::new();
    for (index, (tool, mut arguments)) in calls(&daemon).into_iter().enumerate() {
        let mut preview = arguments.clone();
        preview.as_object_mut().unwrap().retain(|key, _| !matches!(&**key, "confirmDelete" | "confirmMerge"));
        if preview != arguments {
            call(tool, &preview);
        }
        arguments["idempotencyKey"] = index.to_string().into();
        changes.extend(call(tool, &arguments));
        call(tool, &arguments);
    }
    // The first are refused, since their items have changed again, and the last go through.
    for change in changes[..3].iter().chain(changes.iter().rev()) {
        call("changes_undo", &json!({ "changeId": change }));
    }

    let listed = daemon.request(GUEST, "tools/list", json!({})).unwrap().json();
    for tool in listed["result"]["tools"].as_array().unwrap() {
        let (name, is_read) = (tool["name"].as_str().unwrap(), tool["annotations"]["readOnlyHint"] == true);
        assert!(is_read || succeeded.contains(name), "{name} needs a call here that succeeds");
    }
    leaks.dedup();
    assert!(leaks.is_empty(), "{} answers hold stored text:\n{}", leaks.len(), leaks.join("\n"));
}
