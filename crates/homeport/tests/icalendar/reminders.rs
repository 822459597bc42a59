//! To-dos, with the stored bytes checked.

use serde_json::{Value, json};

use crate::icalendar::support::{Fixture, assert_holds, todo};

fn listed(fixture: &mut Fixture, status: &str) -> Vec<Value> {
    fixture.call("reminders_query", json!({"status": status}))["reminders"]
        .as_array()
        .cloned()
        .unwrap_or_default()
}

fn dues(fixture: &mut Fixture, status: &str) -> Vec<Value> {
    listed(fixture, status).iter().map(|reminder| reminder["due"].clone()).collect()
}

fn complete_first(fixture: &mut Fixture) -> Value {
    let id = listed(fixture, "incomplete")[0]["id"].clone();
    fixture.call("reminders_complete", json!({"id": id}))["updated"].take()
}

#[test]
fn a_due_date_gains_no_time() {
    for zone in ["America/Sao_Paulo", "Pacific/Auckland"] {
        let mut fixture = Fixture::new(zone);
        let created =
            fixture.call("reminders_create", json!({"title": "Return library books", "due": "2027-05-14"}));
        let id = &created["created"]["id"];
        fixture.call("reminders_update", json!({"id": id, "priority": "high"}));
        assert_holds(&fixture.stored(), &["DUE;VALUE=DATE:20270514", "PRIORITY:1"]);
        assert!(!fixture.stored().contains("VALARM"));
        assert_eq!(dues(&mut fixture, "all"), ["2027-05-14"]);

        fixture.call("reminders_update", json!({"id": id, "due": "2027-05-14T00:00"}));
        assert_holds(
            &fixture.stored(),
            &[&format!("DUE;TZID={zone}:20270514T000000"), &format!("TZID:{zone}")],
        );
        fixture.call("reminders_update", json!({"id": id, "due": "2027-05-15"}));
        assert_holds(&fixture.stored(), &["DUE;VALUE=DATE:20270515"]);
    }
}

#[test]
fn completing_a_repeating_reminder_moves_it_on() {
    let mut fixture = Fixture::new("Europe/Lisbon");
    fixture.call(
        "reminders_create",
        json!({"title": "Water ferns", "due": "2027-03-04", "recurrence": {"frequency": "weekly"}}),
    );
    let next = complete_first(&mut fixture);
    assert_eq!([&next["due"], &next["recurrence"]["frequency"]], ["2027-03-11", "weekly"]);
    assert_eq!(dues(&mut fixture, "incomplete"), ["2027-03-11"]);
    assert_eq!(dues(&mut fixture, "completed"), ["2027-03-04"]);
    let stored = fixture.stored();
    assert_holds(
        &stored,
        &[
            "DTSTART;VALUE=DATE:20270311",
            "DUE;VALUE=DATE:20270311",
            "STATUS:COMPLETED",
            "PERCENT-COMPLETE:100",
        ],
    );
    assert_eq!(stored.matches("RRULE").count(), 1);
}

#[test]
fn its_alarm_follows_over_a_clock_change_until_the_count_runs_out() {
    let mut fixture = Fixture::new("Europe/Lisbon");
    let rule = json!({"frequency": "weekly", "count": 2});
    fixture.call("reminders_create", json!({"title": "Bins", "due": "2027-03-25T09:00", "recurrence": rule}));
    let next = complete_first(&mut fixture);
    assert_eq!([&next["due"], &next["alarms"][0]["absoluteDate"]], ["2027-04-01T09:00:00+01:00"; 2]);
    assert_holds(&fixture.stored(), &["RRULE:FREQ=WEEKLY;COUNT=1"]);
    assert_eq!(complete_first(&mut fixture)["completed"], true);
    assert_eq!((listed(&mut fixture, "incomplete").len(), listed(&mut fixture, "completed").len()), (0, 2));

    fixture.call("reminders_complete", json!({"id": next["id"], "completed": false}));
    assert_eq!(dues(&mut fixture, "incomplete"), ["2027-04-01T09:00:00+01:00"]);
    assert_eq!(fixture.stored().matches("COMPLETE").count(), 3);
}

#[test]
fn series_of_other_programs_move_on_too() {
    for (lines, next) in [
        ("DUE;VALUE=DATE:20270131\nRRULE:FREQ=MONTHLY", "2027-03-31"),
        ("DTSTART;VALUE=DATE:20270301\nDUE;VALUE=DATE:20270304\nRRULE:FREQ=WEEKLY", "2027-03-11"),
        ("DUE:20270304T090000Z\nRRULE:FREQ=DAILY\nEXDATE:20270305T090000Z", "2027-03-06T09:00:00+00:00"),
    ] {
        assert_eq!(complete_first(&mut Fixture::holding("UTC", &todo("a", lines)))["due"], next, "{lines}");
    }
}

#[test]
fn completions_recorded_as_overrides_are_read_and_kept() {
    let done = todo(
        "a",
        "SUMMARY:Ferns\nRECURRENCE-ID;VALUE=DATE:20270304\nDUE;VALUE=DATE:20270304\nSTATUS:COMPLETED",
    );
    let series = todo("a", "SUMMARY:Ferns\nDUE;VALUE=DATE:20270304\nRRULE:FREQ=WEEKLY");
    let mut fixture = Fixture::holding("UTC", &(series + &done));
    assert_eq!(dues(&mut fixture, "incomplete"), ["2027-03-11"]);
    assert_eq!(complete_first(&mut fixture)["due"], "2027-03-18");
    assert_eq!(dues(&mut fixture, "completed"), ["2027-03-04", "2027-03-11"]);

    let id = listed(&mut fixture, "completed")[0]["id"].clone();
    fixture.call("reminders_complete", json!({"id": id, "completed": false}));
    assert_eq!(dues(&mut fixture, "incomplete"), ["2027-03-04", "2027-03-18"]);
    assert_eq!(dues(&mut fixture, "completed"), ["2027-03-11"]);
}

#[test]
fn a_new_due_date_leaves_the_rule_and_a_start_of_its_own() {
    for (lines, kept) in [
        (
            "DTSTART;VALUE=DATE:20270301\nDUE;VALUE=DATE:20270301\nRRULE:FREQ=WEEKLY;BYDAY=MO",
            "RRULE:FREQ=WEEKLY;BYDAY=MO",
        ),
        ("DTSTART;VALUE=DATE:20270220\nDUE;VALUE=DATE:20270301\nPRIORITY:3", "DTSTART;VALUE=DATE:20270220"),
    ] {
        let mut fixture = Fixture::holding("UTC", &todo("a", lines));
        let id = listed(&mut fixture, "all")[0]["id"].clone();
        fixture.call("reminders_update", json!({"id": id, "due": "2027-03-03"}));
        assert_holds(&fixture.stored(), &[kept, "DUE;VALUE=DATE:20270303"]);
        let cleared =
            fixture.call("reminders_update", json!({"id": id, "clearDue": true, "clearRecurrence": true}));
        assert!(
            cleared["updated"].get("due").is_none() && cleared["updated"].get("recurrence").is_none(),
            "{cleared}"
        );
    }
}

#[test]
fn an_alarm_at_a_place_is_stored_in_apples_form() {
    let place = json!({"title": "Shop: \"A; B\"", "latitude": 38.7, "longitude": -9.14, "radius": 150.5});
    let alarms = json!([{"location": place, "proximity": "leave"}]);
    let mut fixture = Fixture::new("UTC");
    fixture.call("reminders_create", json!({"title": "Buy matches", "alarms": alarms}));
    assert_eq!(listed(&mut fixture, "all")[0]["alarms"], alarms);
    let location = "X-APPLE-STRUCTURED-LOCATION;VALUE=URI;X-APPLE-RADIUS=150.5;X-TITLE=\"Shop: ^'A; B^'\":geo:38.7,-9.14";
    assert_holds(&fixture.stored(), &["X-APPLE-PROXIMITY:DEPART", location]);
}
