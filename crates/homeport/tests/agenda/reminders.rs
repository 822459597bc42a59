//! The reminder tools.

mod bulk;
mod lists;
mod query;
mod single;

use homeport_testkit::{Session, column};
use serde_json::{Value, json};

fn create(session: &mut Session, fields: Value) -> Value {
    session.ok("reminders_create", fields)["created"].take()
}

/// One key of every reminder in a list, completed ones included.
fn in_list(session: &mut Session, list: &str, key: &str) -> Value {
    column(&session.ok("reminders_query", json!({ "list": list, "status": "all" }))["reminders"], key)
}
