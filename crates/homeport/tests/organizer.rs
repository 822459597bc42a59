//! `reminders_route` and `reminders_schedule` on folders, with a scripted model. All data is invented.

mod ledger;
mod model;
mod route;
mod schedule;

use homeport_testkit::{Home, Session, home, text_column};
use model::Model;
use serde_json::{Value, json};

const LEDGER: &str = "organizer-state.json";

/// Each reminder is its list, its UID and its lines, parted by `|`.
fn with_reminders(reminders: &[(&str, &str, &str)]) -> Home {
    let home = home!();
    home.config("[reminders]\nsource = \"folder\"\npath = \"lists\"\n[calendar]\nsource = \"folder\"\npath = \"events\"");
    std::fs::create_dir(home.path("events")).unwrap();
    for (list, id, lines) in reminders {
        home.write(&format!("lists/{list}/{id}.ics"), component("VTODO", id, lines));
    }
    home
}

fn component(kind: &str, id: &str, lines: &str) -> String {
    let body = format!("BEGIN:{kind}|UID:{id}|DTSTAMP:20200101T000000Z|{lines}|END:{kind}");
    format!("BEGIN:VCALENDAR|VERSION:2.0|PRODID:test|{body}|END:VCALENDAR|").replace('|', "\r\n")
}

/// An inbox with reminders of these titles and three other lists.
fn with_inbox(titles: &[&str], model: &Model) -> Home {
    let home = with_reminders(&[
        ("Inbox", "done", "SUMMARY:Done|STATUS:COMPLETED"),
        ("Errands", "stamps", "SUMMARY:Buy stamps"),
        ("Garden", "weeds", "SUMMARY:Pull weeds|STATUS:COMPLETED"),
        ("Work", "report", "SUMMARY:Send report"),
    ]);
    for title in titles {
        home.write(
            &format!("lists/Inbox/{title}.ics"),
            component("VTODO", title, &format!("SUMMARY:{title}")),
        );
    }
    home.env("HOMEPORT_LLM_URL", &model.url)
}

fn route(session: &mut Session) -> Value {
    session.ok("reminders_route", json!({ "dryRun": false }))
}

fn reminder(session: &mut Session, title: &str) -> Value {
    let all = session.ok("reminders_query", json!({ "status": "all" }));
    all["reminders"].as_array().unwrap().iter().find(|reminder| reminder["title"] == title).unwrap().clone()
}

fn id(session: &mut Session, title: &str) -> String {
    reminder(session, title)["id"].as_str().unwrap().to_owned()
}

fn update(session: &mut Session, title: &str, mut changes: Value) {
    changes["id"] = id(session, title).into();
    session.ok("reminders_update", changes);
}

/// Its list and priority.
fn standing(session: &mut Session, title: &str) -> String {
    let reminder = reminder(session, title);
    format!("{} {}", reminder["list"].as_str().unwrap(), reminder["priority"].as_str().unwrap())
}

fn ledger(home: &Home) -> Value {
    serde_json::from_slice(&std::fs::read(home.path(LEDGER)).unwrap()).unwrap()
}

fn sorted(mut texts: Vec<&str>) -> Vec<&str> {
    texts.sort_unstable();
    texts
}
