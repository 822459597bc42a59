//! The tools that span apps. They reach each app through its traits, so a new app needs no edit here.

mod changes;
mod overview;
mod person;
mod ping;
mod search;

use std::collections::BTreeMap;

use homeport_core::{Error, ErrorKind};
use homeport_gate::Entry;

pub const TOOLS: &[Entry] = &[
    Entry::of::<search::SearchTool>(),
    Entry::of::<overview::ContactsOverview>(),
    Entry::of::<changes::ChangesList>(),
    Entry::of::<changes::ChangesUndo>(),
    Entry::of::<ping::BridgePing>(),
];

/// Why each app that could not answer did not.
type Unavailable = BTreeMap<&'static str, String>;

/// For an app that nobody asked for by name. Set-up advice would be repeated in every result.
fn excuse(error: &Error) -> String {
    if error.kind() == ErrorKind::Absent {
        "Not set up; bridge_ping says how.".to_owned()
    } else {
        error.to_string()
    }
}
