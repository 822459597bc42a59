//! `format-1` is a state folder that version 2.0.0 wrote. Every later version must open it whole, so never rewrite
//! it: add a folder for a new format beside it.

use std::path::Path;

use homeport_invented::messages::{Author, ChatWriter};
use homeport_testkit::{Home, home};
use serde_json::json;

use crate::faults::titles;

fn restored(format: &str) -> Home {
    fn copy(from: &Path, home: &Home, relative: &Path) {
        for entry in std::fs::read_dir(from.join(relative)).unwrap().map(Result::unwrap) {
            let relative = relative.join(entry.file_name());
            match entry.path().is_dir() {
                true => copy(from, home, &relative),
                false => drop(home.write(relative.to_str().unwrap(), std::fs::read(entry.path()).unwrap())),
            }
        }
    }
    let home = home!();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/faults").join(format), &home, Path::new(""));
    // Changes and keys expire, so they are brought up to today.
    let state = rusqlite::Connection::open(home.path("state.sqlite")).unwrap();
    state.execute_batch("UPDATE changes SET at = unixepoch(); UPDATE replays SET at = unixepoch()").unwrap();
    home
}

#[test]
fn keys_and_changes_of_the_first_format_still_work() {
    let home = restored("format-1");
    let mut session = home.session();
    let replay = session.ok(
        "reminders_create",
        json!({ "title": "Water ferns", "list": "Garden", "idempotencyKey": "first" }),
    );
    assert_eq!(replay["replayed"], true);
    assert_eq!(titles(&session.ok("reminders_query", json!({}))), Vec::<String>::new());

    let changes = session.ok("changes_list", json!({}))["changes"].as_array().unwrap().clone();
    assert_eq!(changes.len(), 9);
    session.ok("changes_undo", json!({ "changeId": changes[0]["changeId"] }));
    assert_eq!(session.ok("reminders_query", json!({}))["reminders"][0]["id"], replay["created"]["id"]);
    for change in &changes[1..] {
        session.ok("changes_undo", json!({ "changeId": change["changeId"] }));
    }
    assert_eq!(session.ok("search", json!({ "since": "2000-01-01" }))["results"], json!([]));
}

#[test]
fn a_state_file_from_a_newer_version_is_left_alone() {
    let home = restored("format-1");
    rusqlite::Connection::open(home.path("state.sqlite"))
        .unwrap()
        .pragma_update(None, "user_version", 999)
        .unwrap();
    let before = home.files("reminders");
    assert!(home.call("reminders_create", json!({ "title": "x" })).error().contains("newer Homeport"));
    assert_eq!(home.files("reminders"), before);
}

#[test]
fn what_a_hidden_name_stood_for_in_the_first_format_stays_hidden() {
    let home = restored("format-1");
    ChatWriter::create(&home.path("chat.db"), |db| {
        let group = db.group("Renamed", &["+12025550100", "+12025550101"])?;
        db.say(&group, Author::Member(0), jiff::Timestamp::now(), "secret").map(drop)
    })
    .unwrap();
    home.config("[messages]\npath = \"chat.db\"");
    let folders = ["Renamed", "Renamed too"].map(|name| {
        let note = home.write(&format!("notes/{name}/today.md"), "secret");
        homeport_system::files::lasting_id(note.parent().unwrap()).unwrap()
    });
    let chats = rusqlite::Connection::open(home.path("chat.db")).unwrap();
    let chat: String = chats.query_row("SELECT chat_identifier FROM chat", [], |row| row.get(0)).unwrap();
    let decomposed = "\u{110B}\u{1175}\u{11AF}\u{1100}\u{1175}";
    let state = rusqlite::Connection::open(home.path("state.sqlite")).unwrap();
    for (set, id) in [
        (format!("hidden chat {}", homeport_system::sha256_hex("familia")), &chat),
        ("note folders under diary".to_owned(), &folders[0]),
        (format!("note folders under {decomposed}"), &folders[1]),
    ] {
        state.execute("INSERT INTO remembered VALUES (?, ?)", [&set, id]).unwrap();
    }
    let found = || home.call("search", json!({ "query": "secret" })).ok()["count"].clone();
    assert_eq!(found(), 3);
    home.policy(json!({ "hidden": { "chats": ["Família"], "noteFolders": ["Diary", decomposed] } }));
    assert_eq!(found(), 0);
}
