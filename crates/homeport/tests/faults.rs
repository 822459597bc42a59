//! Nothing is lost or doubled when processes die, disks fill, or many things happen at once. All data is invented.

mod crowd;
mod disk;
mod kills;
mod limits;
mod stored;

use homeport_testkit::{Home, home};
use serde_json::{Value, json};

const PHONE: &str = "100.64.0.2";

fn enrolled() -> Home {
    let home = home!();
    enrol(&home);
    home
}

fn enrol(home: &Home) {
    home.policy(json!({ "deletionsPerHour": 100_000, "nodes": { "phone": { "address": PHONE, "scopes": ["read", "write"] } } }));
}

fn titles(reminders: &Value) -> Vec<String> {
    assert!(reminders.get("warnings").is_none() && reminders.get("truncated").is_none(), "{reminders}");
    let mut titles: Vec<String> = reminders["reminders"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["title"].as_str().unwrap().into())
        .collect();
    titles.sort();
    titles
}
