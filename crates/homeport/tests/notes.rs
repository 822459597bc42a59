//! The Notes tools, on invented databases and folders.

mod database;
mod folder;
mod guard;
mod samples;
mod unicode;

use homeport_invented::notes::{Draft, write_store};
use homeport_testkit::{Home, Session, home};
use rusqlite::Connection;
use serde_json::{Value, json};

const STORE: &str = "apple/NoteStore.sqlite";
const STORE_CONFIG: &str = "[notes]\nsource = \"apple\"\npath = \"apple/NoteStore.sqlite\"";

/// Each note is a folder and a text, newest first. One whose text starts with `Locked` is.
fn home_with_store(notes: &[(&str, &str)]) -> Home {
    let home = home!();
    let drafts = notes.iter().zip(0..).map(|((folder, text), age)| Draft {
        folder: folder.to_string(),
        text: text.to_string(),
        modified: jiff::Timestamp::from_second(1_800_000_000 - age * 60).unwrap(),
        locked: text.starts_with("Locked"),
    });
    write_store(&home.path(STORE), drafts).unwrap();
    home.config(STORE_CONFIG);
    home
}

/// Stands in for the Notes app: while it is open, what it writes stays in the log.
fn notes_app(home: &Home) -> Connection {
    Connection::open(home.path(STORE)).unwrap()
}

fn stored_id(home: &Home, title: &str) -> String {
    let sql = "SELECT 'x-coredata://' || Z_UUID || '/ICNote/p' || Z_PK FROM ZICCLOUDSYNCINGOBJECT, Z_METADATA \
               WHERE ZTITLE1 = ?";
    notes_app(home).query_row(sql, [title], |row| row.get(0)).unwrap()
}

#[track_caller]
fn titles(session: &mut Session, query: Value) -> Vec<String> {
    let found = session.ok("notes_query", query);
    found["notes"].as_array().unwrap().iter().map(|note| note["title"].as_str().unwrap().into()).collect()
}

#[track_caller]
fn body(session: &mut Session, title: &str, format: &str) -> String {
    let id = &session.ok("notes_query", json!({ "search": title, "searchBody": false }))["notes"][0]["id"];
    session.ok("notes_read", json!({ "id": id, "format": format }))["body"].as_str().unwrap().into()
}
