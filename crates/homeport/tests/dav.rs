//! Calendar, Reminders and Contacts over CalDAV and CardDAV. Every server here is started on loopback by the test.

mod account;
mod contract;
mod cyrus;
mod faults;
mod protocol;
mod sabre;
mod servers;

use homeport_testkit::{Home, Session, eventually};
use serde_json::{Value, json};

const PASSWORD: &str = "sésame: open";

fn home_for(url: &str) -> Home {
    let home = homeport_testkit::home!();
    let password = home.write("password", format!("{PASSWORD}\nsecond line\n"));
    let account = format!(
        "source = \"dav\"\nurl = {url:?}\nusername = \"test\"\npassword_command = [\"cat\", {password:?}]"
    );
    home.config(&format!("[calendar]\n{account}\n[reminders]\n{account}\n[contacts]\n{account}"));
    home
}

fn march() -> Value {
    json!({ "start": "2027-03-01", "end": "2027-03-31" })
}

/// Each event in March as "day title".
fn agenda(session: &mut Session) -> Vec<String> {
    let found = session.ok("calendar_query", march());
    assert_eq!(found["warnings"], Value::Null);
    rows(&found)
}

fn rows(found: &Value) -> Vec<String> {
    let row = |event: &Value| format!("{} {}", &text(&event["start"])[8..10], text(&event["title"]));
    found["events"].as_array().into_iter().flatten().map(row).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("not text: {value}"))
}

fn event(uid: &str, title: &str, more: &str) -> String {
    format!(
        "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Invented//EN\r\nBEGIN:VEVENT\r\nUID:{uid}\r\n\
         DTSTAMP:20270101T000000Z\r\nDTSTART:20270302T180000Z\r\nDTEND:20270302T190000Z\r\nSUMMARY:{title}\r\n\
         {more}END:VEVENT\r\nEND:VCALENDAR\r\n"
    )
}
