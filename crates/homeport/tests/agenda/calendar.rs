//! The calendar tools.

mod availability;
mod calendars;
mod events;
mod invitations;
mod series;

use homeport_testkit::Session;
use serde_json::{Value, json};

fn create(session: &mut Session, fields: Value) -> Value {
    session.ok("calendar_create_event", fields)["created"].take()
}

fn events(session: &mut Session, start: &str, end: &str) -> Value {
    session.ok("calendar_query", json!({ "start": start, "end": end }))["events"].take()
}
