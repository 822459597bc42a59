//! What the policy hides stays hidden, whatever happens to it. All data here is invented.

mod arguments;
mod disturbances;
mod equality;
mod libraries;
mod places;
mod recordings;
mod state;
mod write_only;

use std::path::PathBuf;

use homeport_testkit::{Home, ToolReply};
use serde_json::{Value, json};

/// The device that the policy restricts, and one that it does not.
const GUEST: &str = "100.64.0.2";
const OWNER: &str = "100.64.0.3";
/// In everything that must not be shown, and in no argument.
const MARKER: &str = "zebrafishmarker";
const CUT_OFF: &str = "BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nSUMMARY:Cut";

/// A policy with both devices, of which the guest has these scopes and cannot see these things.
fn devices(scopes: &[&str], hidden: Value) -> Value {
    json!({ "allowedUsers": ["me@example.org"], "nodes": {
        "guest": { "address": GUEST, "scopes": scopes, "hidden": hidden },
        "owner": { "address": OWNER, "scopes": ["read", "write"] },
    } })
}

/// A tool, and arguments with which it lists all that its app holds.
fn listing(app: &str) -> (&'static str, Value) {
    match app {
        "calendar" => ("calendar_query", json!({ "start": "2024-03-01", "end": "2024-03-31" })),
        "reminders" => ("reminders_query", json!({ "status": "all" })),
        "contacts" => ("contacts_query", json!({})),
        "notes" => ("notes_query", json!({ "limit": 200 })),
        "messages" => ("messages_query", json!({})),
        _ => panic!("no app is called {app}"),
    }
}

fn list(home: &Home, app: &str) -> ToolReply {
    let (tool, arguments) = listing(app);
    home.call(tool, arguments)
}

/// The files of the state folder that hold this text.
fn files_with(home: &Home, text: &str) -> Vec<PathBuf> {
    let holds = |bytes: &[u8]| bytes.windows(text.len()).any(|part| part == text.as_bytes());
    home.files("").into_iter().filter(|(_, bytes)| holds(bytes)).map(|(path, _)| path).collect()
}
