//! Everyday questions, each of which one call should answer.

use homeport_invented::Size;
use homeport_testkit::{home, text_column};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

use crate::everything::library;

#[test]
fn whose_birthday_is_coming() {
    let (home, today) = (home!(), TimeZone::UTC.to_datetime(Timestamp::now()).date());
    let mut session = home.session();
    for (name, days) in [("Later", 20), ("Past", -2), ("Soon", 3), ("Far", 60)] {
        let day = today + days.days();
        let birthday = json!({ "month": day.month(), "day": day.day() });
        session.ok("contacts_create", json!({ "givenName": name, "birthday": birthday }));
    }
    session.ok("contacts_create", json!({ "givenName": "Unknown" }));
    let coming = session.ok("contacts_query", json!({ "birthdayWithinDays": 30 }));
    assert_eq!(text_column(&coming["contacts"], "name"), ["Soon", "Later"]);
}

#[test]
fn what_was_finished_lately() {
    let (home, plan) = library(Size::STORY);
    let finished = |days: i32| {
        let since = (plan.now.date() - days.days()).to_string();
        home.call("reminders_query", json!({ "completedAfter": since })).ok()["reminders"].take()
    };
    assert_eq!(text_column(&finished(7), "title"), ["Book a room for the review"]);
    assert_eq!(finished(1), json!([]));
}

#[test]
fn free_time_today_is_not_in_the_past() {
    let (home, before) = (home!(), Timestamp::now());
    // A zone where it is about noon, so that the day cannot end during the test.
    let hours_east = 12 - TimeZone::UTC.to_datetime(before).hour();
    let zone = format!("Etc/GMT{:+}", -hours_east);
    home.config(&format!("timezone = \"{zone}\""));
    let today = TimeZone::get(&zone).unwrap().to_datetime(before).date();
    let first_free = |start: String| -> Timestamp {
        let found = home.call("calendar_availability", json!({ "start": start, "end": today })).ok();
        found["free"][0]["start"].as_str().unwrap().parse().unwrap()
    };
    assert!((before..Timestamp::now() + 6.minutes()).contains(&first_free(today.to_string())));
    assert!(first_free(format!("{today}T00:00")) < before - 11.hours());
}

#[test]
fn what_names_no_place_goes_to_the_inbox_and_the_personal_calendar() {
    let (home, _) = library(Size::STORY);
    assert_eq!(home.call("reminders_create", json!({ "title": "Rent" })).ok()["created"]["list"], "Inbox");
    let event = home.call("calendar_create_event", json!({ "title": "Swim", "start": "2027-03-04" })).ok();
    assert_eq!(event["created"]["calendar"], "Personal");
}

#[test]
fn fields_keep_only_what_was_asked_and_know_every_key() {
    let (home, plan) = library(Size::STORY);
    let mut session = home.session();
    let week = json!({ "start": plan.now.date(), "end": plan.now.date() + 7.days() });
    for (tool, mut arguments, rows, kept) in [
        ("calendar_query", week, "events", "start"),
        ("reminders_query", json!({ "status": "all" }), "reminders", "title"),
        ("contacts_query", json!({}), "contacts", "name"),
        ("messages_query", json!({}), "messages", "date"),
    ] {
        let mut with_fields = |fields: Value| {
            arguments["fields"] = fields;
            session.ok(tool, arguments.clone())[rows].as_array().unwrap().clone()
        };
        let whole = with_fields(json!([]));
        let brief: Vec<_> = whole.iter().map(|row| json!({ "id": row["id"], kept: row[kept] })).collect();
        assert!(whole.len() > 3 && with_fields(json!([kept])) == brief, "{tool}");
        let every_key = whole.iter().flat_map(|row| row.as_object().unwrap().keys().cloned()).collect();
        assert_eq!(with_fields(every_key), whole, "{tool}");
        arguments["fields"] = json!(["colour"]);
        assert!(session.error(tool, arguments).contains(kept), "{tool}");
    }
}

#[test]
fn finding_nothing_says_what_to_try() {
    let (home, _) = library(Size::STORY);
    let mut session = home.session();
    let mut advice = |tool, arguments| session.ok(tool, arguments)["message"].to_string();
    for tool in ["notes_query", "messages_query", "reminders_query"] {
        assert!(advice(tool, json!({ "search": "travel q3" })).contains("any order"), "{tool}");
        assert_eq!(advice(tool, json!({ "search": "q3 budget" })), "null", "{tool}");
    }
    assert!(advice("search", json!({ "query": "travel budgets" })).contains("fewer words"));
    assert!(advice("messages_query", json!({ "chat": "Ana" })).contains("`handle`"));
    assert_eq!(advice("contacts_overview", json!({ "search": "Ana Araújo" })), "null");
    advice("contacts_create", json!({ "givenName": "Ana", "familyName": "Reis" }));
    assert!(advice("contacts_overview", json!({ "search": "Ana Araújo" })).contains("also called Ana"));
}

#[test]
fn an_app_that_was_never_set_up_costs_a_search_few_words() {
    let home = home!();
    let reason = |arguments| home.call("search", arguments).ok()["unavailable"]["messages"].to_string();
    assert!(reason(json!({})).len() < 50 && reason(json!({})).contains("bridge_ping"));
    assert!(reason(json!({ "sources": ["notes", "messages"] })).contains("config.toml"));
}

#[test]
fn a_second_card_for_someone_is_pointed_out_to_a_caller_who_may_read() {
    let (home, _) = library(Size::STORY);
    let create = |card| home.call("contacts_create", card).ok()["possibleDuplicates"].take();
    let same_number = json!({ "givenName": "A.", "phones": [{ "value": "(202) 555-0100" }] });
    assert_eq!(text_column(&create(same_number.clone()), "name"), ["Ana Araújo"]);
    assert_eq!(
        text_column(&create(json!({ "givenName": "rui", "familyName": "Conceicao" })), "name"),
        ["Rui Conceição"]
    );
    assert!(create(json!({ "givenName": "Ana", "familyName": "Reis" })).is_null());
    home.policy(json!({ "localScopes": ["write"] }));
    assert!(create(same_number).is_null());
}

#[test]
fn a_refused_undo_names_the_changes_in_its_way() {
    let home = home!();
    let mut session = home.session();
    let created = session.ok("reminders_create", json!({ "title": "One" }));
    let [second, third] = ["Two", "Three"].map(|title| {
        let renamed =
            session.ok("reminders_update", json!({ "id": created["created"]["id"], "title": title }));
        renamed["changeId"].as_str().unwrap().to_owned()
    });
    let first = json!({ "changeId": created["changeId"] });
    assert!(session.error("changes_undo", first.clone()).contains(&format!("({third}, {second})")));
    session.ok("changes_undo", json!({ "changeId": third }));
    assert!(session.error("changes_undo", first).contains(&format!("({second})")));
}

#[test]
fn plain_text_with_a_less_than_sign_keeps_its_lines() {
    let home = home!();
    let note = json!({ "folder": "Notes", "title": "Sums", "body": "x < 3\nand more" });
    let id = home.call("notes_create", note).ok()["created"]["id"].take();
    assert_eq!(home.call("notes_read", json!({ "id": id })).ok()["body"], "Sums\nx < 3\nand more");
}
