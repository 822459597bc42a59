//! The undo history and the audit log: each is whole or says that it is not, and the history can be forgotten.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use homeport_invented::recordings::{Memo, write_library};
use homeport_testkit::Home;
use serde_json::{Value, json};

use super::{GUEST, MARKER, devices, files_with, list};
use crate::snapshots::fixtures::{march, offline_home, write_categories};

const AUDIT_LOG: &str = "homeport-audit.log";

/// Creates and then deletes an item with the marker in each app.
fn write_and_delete(mut call: impl FnMut(&str, Value) -> Value) {
    // Long enough to spill onto the database's overflow pages.
    let text = format!("{MARKER} ").repeat(1_000);
    for (create, mut item, delete) in [
        ("reminders_create", json!({ "title": MARKER, "notes": text }), "reminders_delete"),
        ("calendar_create_event", json!({ "title": MARKER, "start": "2024-03-04" }), "calendar_delete_event"),
        ("contacts_create", json!({ "givenName": MARKER }), "contacts_delete"),
    ] {
        item["idempotencyKey"] = "once".into();
        let id = call(create, item)["created"]["id"].clone();
        call(delete, json!({ "id": id, "confirmDelete": true, "idempotencyKey": "once" }));
    }
    let note = call("notes_create", json!({ "folder": "Notes", "title": MARKER, "body": text }));
    call("changes_undo", json!({ "changeId": note["changeId"] }));
    assert_eq!(call("changes_list", json!({}))["total"], 8);
}

#[track_caller]
fn assert_forgets(home: &Home) {
    let output = home.run(&["undo", "--forget"]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let left = files_with(home, MARKER);
    assert!(left.is_empty(), "{left:?}");
    assert_eq!(home.call("changes_list", json!({})).ok()["total"], 0);
}

#[test]
fn forgetting_leaves_a_deleted_items_text_in_no_file() {
    let home = offline_home("");
    write_and_delete(|tool, arguments| home.call(tool, arguments).ok());
    assert_forgets(&home);
}

#[test]
fn forgetting_works_beside_a_running_daemon_which_carries_on() {
    let home = offline_home("");
    let daemon = home.policy(devices(&["read", "write"], json!({}))).daemon();
    let call = |tool: &str, arguments| daemon.call(GUEST, tool, arguments).ok();
    write_and_delete(call);
    assert_forgets(&home);
    assert_eq!(call("changes_list", json!({}))["total"], 0);
    let later = call("reminders_create", json!({ "title": "Later" }));
    call("changes_undo", json!({ "changeId": later["changeId"] }));
}

#[test]
fn forgetting_the_history_does_not_forget_what_is_hidden() {
    let home = offline_home("");
    home.write("notes/Diary/a.md", MARKER);
    list(home.policy(json!({ "hidden": { "noteFolders": ["Diary"] } })), "notes").ok();
    fs::rename(home.path("notes/Diary"), home.path("notes/Other")).unwrap();
    assert!(home.run(&["undo", "--forget"]).status.success());
    assert_eq!(list(&home, "notes").ok()["total"], 0);
}

#[test]
fn without_its_audit_log_homeport_refuses_writes_warns_on_reads_and_fails_doctor() {
    let faults: &[_] =
        if cfg!(target_os = "linux") { &["a directory", "a full disk"] } else { &["a directory"] };
    for fault in faults {
        let home = offline_home("");
        home.policy(json!({ "allowedShortcuts": ["Echo"] }));
        let id = home.call("reminders_create", json!({ "title": "Kept" })).ok()["created"]["id"].clone();
        let fails_doctor = || {
            let report = home.run(&["doctor"]);
            let is_audit = |line: &str| line.split_whitespace().take(2).eq(["FAIL", "audit"]);
            !report.status.success() && String::from_utf8(report.stdout).unwrap().lines().any(is_audit)
        };
        assert!(!fails_doctor());
        let (log, before) = (home.path(AUDIT_LOG), home.files("reminders"));
        fs::remove_file(&log).unwrap();
        match *fault {
            "a directory" => fs::create_dir(&log).unwrap(),
            _ => std::os::unix::fs::symlink("/dev/full", &log).unwrap(),
        }

        let mut session = home.session();
        for (tool, arguments) in [
            ("reminders_create", json!({ "title": "New" })),
            ("reminders_delete", json!({ "id": id, "confirmDelete": true })),
            ("notes_create", json!({ "folder": "Notes", "title": "New", "body": "New" })),
            ("shortcuts_run", json!({ "name": "Echo", "confirm": true, "input": "Hello" })),
        ] {
            // A new process has not yet seen the log fail.
            for refusal in [home.call(tool, arguments.clone()).error(), session.error(tool, arguments)] {
                assert!(refusal.contains("audit"), "{fault}: {refusal}");
            }
        }
        assert!(home.files("reminders") == before && home.files("notes").is_empty(), "{fault}");
        let ran = fs::read_to_string(home.path("stand-in/arguments")).unwrap_or_default();
        assert!(!ran.contains("Echo"), "{fault}");
        let read = list(&home, "reminders").ok();
        assert!(read["total"] == 1 && read["warnings"].to_string().contains("audit"), "{fault}: {read}");
        assert!(fails_doctor(), "{fault}");

        fs::remove_file(&log).or_else(|_| fs::remove_dir(&log)).unwrap();
        session.ok("reminders_create", json!({ "title": "New" }));
        assert!(
            home.audit().iter().any(|line| line["tool"] == "reminders_create" && line["outcome"] == "ok")
        );
    }
}

#[test]
fn an_undo_across_two_apps_is_whole_or_absent() {
    let home = offline_home("[voicememos]\npath = \"recordings\"");
    write_library(&home.path("recordings"), &[Memo::new("gig.m4a", march(7), Some("Play faster"))]).unwrap();
    write_categories(&home);
    fs::create_dir_all(home.path("notes/Work")).unwrap();
    let filed = home.call("voicememos_summarize", json!({ "id": "gig" })).ok();
    assert_eq!(filed["remindersCreated"], 1);
    let (undo, files) =
        (json!({ "changeId": filed["changeId"] }), || [home.files("reminders"), home.files("notes")]);
    let before = files();

    let note = home.path("notes").join(before[1].keys().next().unwrap());
    fs::set_permissions(&note, Permissions::from_mode(0o400)).unwrap();
    for _ in 0..2 {
        let refusal = home.call("changes_undo", undo.clone()).error();
        assert!(files() == before, "part of the change was undone");
        assert!(refusal.contains("read-only"), "{refusal}");
    }
    let changes = home.call("changes_list", json!({})).ok();
    assert!(changes["total"] == 1 && changes["changes"][0]["undoneBy"].is_null(), "{changes}");

    fs::set_permissions(&note, Permissions::from_mode(0o600)).unwrap();
    let undone = home.call("changes_undo", undo).ok();
    assert!(list(&home, "reminders").ok()["total"] == 0 && home.files("notes").is_empty());
    home.call("changes_undo", json!({ "changeId": undone["changeId"] })).ok();
    assert!(files() == before);

    // As if the process had died between the reminders and the note.
    let again = json!({ "changeId": filed["changeId"] });
    let interrupted = home.call("changes_undo", again.clone()).ok();
    let state = rusqlite::Connection::open(home.path("state.sqlite")).unwrap();
    state
        .execute(
            "DELETE FROM steps WHERE app = 'notes' AND change_id = ?",
            [interrupted["changeId"].as_str()],
        )
        .unwrap();
    fs::write(&note, before[1].values().next().unwrap()).unwrap();
    home.call("changes_undo", again.clone()).ok();
    assert!(list(&home, "reminders").ok()["total"] == 0 && home.files("notes").is_empty());
    assert!(home.call("changes_undo", again).error().contains("already undone"));
}
