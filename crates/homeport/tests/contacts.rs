//! The contact tools on a folder of vCards. Every person here is invented.

mod edits;
mod files;
mod merges;
mod search;

use homeport_testkit::{Home, Session, home, text_column};
use serde_json::{Value, json};

/// A vCard 3.0 from lines parted by `|`.
fn card(uid: &str, lines: &str) -> String {
    format!("BEGIN:VCARD|VERSION:3.0|UID:{uid}|{lines}|END:VCARD|").replace('|', "\r\n")
}

fn book(region: &str, cards: &[(&str, &str)]) -> Home {
    let home = home!();
    home.config(&format!("region = \"{region}\""));
    for (uid, lines) in cards {
        home.write(&format!("contacts/Book/{uid}.vcf"), card(uid, lines));
    }
    home
}

/// The stored lines, unfolded.
fn stored(home: &Home, uid: &str) -> Vec<String> {
    let text = std::fs::read_to_string(home.path(&format!("contacts/Book/{uid}.vcf"))).unwrap();
    text.replace("\r\n ", "").lines().map(str::to_owned).collect()
}

fn found(session: &mut Session, search: &str) -> String {
    text_column(&session.ok("contacts_query", json!({ "search": search }))["contacts"], "name").join(", ")
}

/// Of the one contact that this search finds.
fn id(session: &mut Session, search: &str) -> Value {
    let mut result = session.ok("contacts_query", json!({ "search": search }));
    assert_eq!(result["count"], 1, "{result}");
    result["contacts"][0]["id"].take()
}
