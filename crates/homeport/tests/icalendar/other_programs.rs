//! Files that other programs wrote, and another program's reading of ours.

use std::process::Command;

use homeport_testkit::{fixtures, required_variable};
use jiff::Timestamp;
use jiff::civil::Date;
use serde_json::{Value, json};

use crate::icalendar::support::Fixture;

/// An instant in UTC, or a date, moved on by `days`.
fn plain(moment: &Value, days: i64) -> String {
    let text = moment.as_str().unwrap();
    match text.parse::<Timestamp>() {
        Ok(instant) => instant.to_string(),
        Err(_) => (text.parse::<Date>().unwrap() + jiff::Span::new().days(days)).to_string(),
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn sorted<T: Ord>(rows: impl Iterator<Item = T>) -> Vec<T> {
    let mut rows: Vec<T> = rows.collect();
    rows.sort();
    rows
}

#[test]
#[ignore = "needs the sample calendars"]
fn public_calendars_give_their_expected_occurrences() {
    let samples = fixtures("calendar");
    let expected: Value =
        serde_json::from_slice(&std::fs::read(samples.join("expected.json")).unwrap()).unwrap();
    assert_eq!(expected.as_object().unwrap().len(), 66);
    for (file, expected) in expected.as_object().unwrap() {
        let mut fixture = Fixture::new("UTC");
        fixture.save(file, std::fs::read(samples.join(file)).unwrap());
        let found = fixture.events(&text(&expected["start"]), &text(&expected["end"]));
        let row =
            |one: &Value, days| [plain(&one["start"], 0), plain(&one["end"], days), text(&one["title"])];
        let mut wanted = sorted(expected["occurrences"].as_array().unwrap().iter().map(|one| row(one, 0)));
        // The list takes dates that carry a TZID for midnights there. RFC 5545 gives a date no zone, and the event
        // itself says that it lasts all day.
        if file == "nodeical-sabredav-school-holidays.ics" {
            assert_eq!(wanted[0][..2], ["2018-07-01T22:00:00Z", "2018-08-10T22:00:00Z"]);
            (wanted[0][0], wanted[0][1]) = ("2018-07-02".into(), "2018-08-11".into());
        }
        assert_eq!(sorted(found.iter().map(|one| row(one, 1))), wanted, "{file}");
    }
}

#[test]
#[ignore = "needs Python's icalendar and recurring-ical-events"]
fn python_reads_what_is_written_alike() {
    let mut fixture = Fixture::new("Europe/Lisbon");
    let notes = format!("{}\nEND:VEVENT\n \"a\": b\\c;", "é".repeat(90));
    let rules = [
        json!({"frequency": "weekly", "count": 30}),
        json!({"frequency": "weekly", "interval": 2, "daysOfWeek": ["TU", "SU"], "until": "2027-11-14"}),
        json!({"frequency": "monthly", "daysOfWeek": ["TU"], "setPositions": [2]}),
        json!({"frequency": "monthly", "daysOfMonth": [9], "count": 9}),
    ];
    let zones = [None, Some("America/New_York"), Some("Australia/Sydney"), Some("Asia/Kathmandu")];
    let kinds = zones.map(|zone| ("2027-03-09T09:30", zone)).into_iter().chain([("2027-03-09", None)]);
    for (kind, (start, zone)) in kinds.enumerate() {
        for (number, rule) in rules.iter().enumerate() {
            let title = format!("Lunch; soup, bread\\cheese {kind}.{number}");
            let mut new = json!({"title": title, "notes": notes, "start": start, "recurrence": rule});
            if let Some(zone) = zone {
                new["timeZone"] = json!(zone);
            }
            let id = fixture.create(new)["id"].clone();
            let found = fixture
                .call("calendar_query", json!({"start": "2027-01-01", "end": "2027-12-31", "search": title}));
            let slot = |index: usize| &found["events"][index]["occurrenceDate"];
            let later = |index: usize| match slot(index).as_str().unwrap().parse::<Timestamp>() {
                Ok(instant) => (instant + jiff::SignedDuration::from_hours(25)).to_string(),
                Err(_) => plain(slot(index), 1),
            };
            for index in [1, 6] {
                fixture.call(
                    "calendar_delete_event",
                    json!({"id": id, "occurrenceDate": slot(index), "confirmDelete": true}),
                );
            }
            for mut change in [
                json!({"occurrenceDate": slot(2), "start": later(2)}),
                json!({"occurrenceDate": slot(7), "title": "Renamed"}),
                json!({"occurrenceDate": slot(4), "span": "futureEvents", "start": later(4)}),
                json!({"occurrenceDate": slot(0), "span": "allEvents", "start": later(0)}),
            ] {
                change["id"] = id.clone();
                fixture.call("calendar_update_event", change);
            }
        }
    }
    for due in ["2027-03-25", "2027-03-25T09:00"] {
        let new =
            json!({"title": "Ferns; all, of\\them", "notes": notes, "due": due, "recurrence": rules[0]});
        let id = fixture.call("reminders_create", new)["created"]["id"].take();
        fixture.call("reminders_complete", json!({"id": id}));
    }

    let python = required_variable("ICALENDAR_PYTHON");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/icalendar/read_back.py");
    let output = Command::new(python).arg(script).arg(fixture.folder()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let theirs: Value = serde_json::from_slice(&output.stdout).unwrap();

    let events = fixture.events("2027-01-01", "2027-12-31");
    assert!(events.len() > 300);
    let row = |one: &Value| {
        [plain(&one["start"], 0), plain(&one["end"], 1), text(&one["title"]), text(&one["notes"])]
    };
    assert_eq!(json!(sorted(events.iter().map(row))), theirs["events"]);
    let reminders = fixture.call("reminders_query", json!({"status": "all"}));
    let row = |one: &Value| {
        let status = if one["completed"] == true { "COMPLETED" } else { "NEEDS-ACTION" };
        [plain(&one["due"], 0), status.to_owned(), text(&one["title"]), text(&one["notes"])]
    };
    assert_eq!(json!(sorted(reminders["reminders"].as_array().unwrap().iter().map(row))), theirs["todos"]);
}
