//! Writing events, with the stored bytes checked.

use serde_json::{Value, json};

use crate::icalendar::support::{Fixture, assert_holds, event};

#[test]
fn an_all_day_event_stays_on_its_day_in_every_zone() {
    for zone in ["Pacific/Auckland", "America/Los_Angeles", "Pacific/Kiritimati"] {
        for start in ["2027-04-06", "2027-04-06T00:00:00+12:00", "2027-04-06T23:00:00-08:00"] {
            let mut fixture = Fixture::new(zone);
            fixture.create(json!({"title": "Kite festival", "start": start, "allDay": true}));
            assert_holds(&fixture.stored(), &["DTSTART;VALUE=DATE:20270406", "DTEND;VALUE=DATE:20270407"]);

            let mut elsewhere = Fixture::new("America/Los_Angeles");
            elsewhere.save("a.ics", fixture.stored());
            for fixture in [&mut fixture, &mut elsewhere] {
                let counts =
                    ["2027-04-05", "2027-04-06", "2027-04-07"].map(|day| fixture.events(day, day).len());
                assert_eq!(counts, [0, 1, 0], "{zone} {start}");
            }
        }
    }
}

#[test]
fn a_series_keeps_its_wall_clock_time_when_clocks_change() {
    let rule = json!({"frequency": "weekly", "count": 3});
    let mut fixture = Fixture::new("UTC");
    fixture.create(json!({"title": "Choir", "start": "2027-03-18T09:00", "timeZone": "Europe/Lisbon", "recurrence": rule}));
    assert_holds(&fixture.stored(), &["DTSTART;TZID=Europe/Lisbon:20270318T090000", "TZID:Europe/Lisbon"]);
    assert_eq!(fixture.starts("2027-03-01", "2027-04-30"), ["03-18T09:00", "03-25T09:00", "04-01T08:00"]);
    assert_eq!(fixture.events("2027-04-01", "2027-04-01")[0]["end"], "2027-04-01T09:00:00+00:00");

    // So does one in the server's zone, and an event stored in UTC that becomes a series.
    let mut created = Fixture::new("Europe/Lisbon");
    created.create(json!({"title": "Choir", "start": "2027-03-18T09:00:00Z", "recurrence": rule}));
    let mut grown = Fixture::holding("Europe/Lisbon", &event("a", "DTSTART:20270318T090000Z"));
    grown.update(json!({"recurrence": rule}));
    for mut fixture in [created, grown] {
        assert_eq!(fixture.starts("2027-03-01", "2027-04-30"), ["03-18T09:00", "03-25T09:00", "04-01T09:00"]);
    }
}

#[test]
fn an_update_applies_all_that_it_names_and_nothing_else() {
    let kept = ["LOCATION;LANGUAGE=pt:Sótão", "ATTENDEE;CN=Rui:mailto:rui@example.org", "X-COLOUR:teal"];
    let alarm = "BEGIN:VALARM\nACTION:DISPLAY\nTRIGGER:-PT10M\nEND:VALARM";
    let lines = format!("DTSTART:20270503T100000Z\nRRULE:FREQ=WEEKLY;BYDAY=MO\n{}\n{alarm}", kept.join("\n"));
    let mut fixture = Fixture::holding("UTC", &event("a", &lines));
    fixture.update(json!({
        "recurrence": {"frequency": "weekly", "interval": 2, "count": 3},
        "alarms": [{"relativeOffset": -1800}],
    }));
    assert_eq!(fixture.starts("2027-05-01", "2027-12-31"), ["05-03T10:00", "05-17T10:00", "05-31T10:00"]);
    let stored = fixture.stored();
    assert_holds(&stored, &kept);
    assert_holds(&stored, &["RRULE:FREQ=WEEKLY;INTERVAL=2;COUNT=3", "TRIGGER:-PT30M", "SEQUENCE:1"]);
    assert!(!stored.contains("PT10M"));

    for (name, value) in [
        ("title", "Renamed"),
        ("notes", "Bring; the, map"),
        ("url", "https://example.org/a,b;c"),
        ("timeZone", "Asia/Tokyo"),
        ("availability", "tentative"),
        ("availability", "free"),
        ("availability", "unavailable"),
        ("availability", "busy"),
    ] {
        fixture.update(json!({"span": "allEvents", name: value}));
        assert_eq!(fixture.events("2027-05-17", "2027-05-17")[0][name], value);
    }
    assert_eq!(fixture.starts("2027-05-01", "2027-12-31"), ["05-03T10:00", "05-17T10:00", "05-31T10:00"]);
}

#[test]
fn written_text_stays_text() {
    let title = "Lunch; soup, bread\\cheese";
    let notes = format!("{}\nEND:VEVENT\nBEGIN:VEVENT\n {}", "é".repeat(90), "🙂".repeat(40));
    let mut fixture = Fixture::new("UTC");
    fixture.create(json!({"title": title, "notes": notes, "location": "a\r\nATTENDEE:mailto:x@example.org", "start": "2027-05-03"}));
    let stored = fixture.stored();
    assert!(stored.split_inclusive('\n').all(|line| line.ends_with("\r\n") && line.len() <= 77), "{stored}");
    assert_eq!(
        stored
            .lines()
            .filter(|line| line.starts_with("BEGIN:VEVENT") || line.starts_with("ATTENDEE"))
            .count(),
        1
    );
    let found = &fixture.events("2027-05-03", "2027-05-03")[0];
    assert_eq!([&found["title"], &found["notes"]], [title, &notes]);
}

/// Second Tuesdays until September, without April's, and with June's renamed and July's moved.
fn committee() -> Fixture {
    let at = |name: &str, time: &str| format!("{name};TZID=Europe/Berlin:2027{time}00\n");
    let rule = "SUMMARY:Committee\nDURATION:PT1H\nRRULE:FREQ=MONTHLY;BYDAY=2TU;UNTIL=20270914T160000Z\n";
    let parts = [
        format!("{rule}{}{}", at("DTSTART", "0309T1800"), at("EXDATE", "0413T1800")),
        format!(
            "SUMMARY:Picnic\nDURATION:PT1H\n{}{}",
            at("RECURRENCE-ID", "0608T1800"),
            at("DTSTART", "0608T1800")
        ),
        format!(
            "SUMMARY:Committee\nDURATION:PT1H\n{}{}",
            at("RECURRENCE-ID", "0713T1800"),
            at("DTSTART", "0720T0900")
        ),
    ];
    Fixture::holding("Europe/Berlin", &parts.map(|lines| event("a", lines.trim_end())).concat())
}

#[test]
fn a_series_takes_its_exceptions_along() {
    let cases: [(Value, &[&str], &[&str]); 5] = [
        (
            json!({"span": "allEvents", "start": "2027-03-10T19:00"}),
            &["03-10T19:00", "05-12T19:00", "06-09T19:00", "07-20T09:00", "08-11T19:00", "09-08T19:00"],
            &[
                "EXDATE;TZID=Europe/Berlin:20270414T190000",
                "RRULE:FREQ=MONTHLY;BYDAY=2WE;UNTIL=20270914T160000Z",
            ],
        ),
        (
            json!({"span": "futureEvents", "occurrenceDate": "2027-05-11", "start": "2027-05-11T20:00"}),
            &["03-09T18:00", "05-11T20:00", "06-08T20:00", "07-20T09:00", "08-10T20:00", "09-14T20:00"],
            &[
                "RRULE:FREQ=MONTHLY;BYDAY=2TU;UNTIL=20270511T155959Z",
                "RECURRENCE-ID;TZID=Europe/Berlin:20270713T200000",
            ],
        ),
        (
            json!({"span": "allEvents", "start": "2027-03-09", "allDay": true}),
            &["03-09", "05-11", "06-08", "07-20T09:00", "08-10", "09-14"],
            &["EXDATE;VALUE=DATE:20270413", "RRULE:FREQ=MONTHLY;BYDAY=2TU;UNTIL=20270914"],
        ),
        (
            json!({"span": "thisEvent", "occurrenceDate": "2027-08-10", "start": "2027-08-12", "allDay": true}),
            &["03-09T18:00", "05-11T18:00", "06-08T18:00", "07-20T09:00", "08-12", "09-14T18:00"],
            &["RECURRENCE-ID;TZID=Europe/Berlin:20270810T180000", "DTSTART;VALUE=DATE:20270812"],
        ),
        (json!({"clearRecurrence": true}), &["03-09T18:00"], &["SUMMARY:Committee"]),
    ];
    for (change, starts, lines) in cases {
        let mut fixture = committee();
        fixture.update(change.clone());
        assert_eq!(fixture.starts("2027-01-01", "2027-12-31"), starts, "{change}");
        assert_holds(&fixture.stored(), lines);
    }
}

#[test]
fn an_occurrence_keeps_what_was_edited_by_hand() {
    let mut fixture = committee();
    fixture.update(json!({"span": "allEvents", "title": "Board"}));
    let titles: Vec<Value> =
        fixture.events("2027-06-01", "2027-08-31").iter().map(|one| one["title"].clone()).collect();
    assert_eq!(titles, ["Picnic", "Board", "Board"]);

    let updated = fixture.update(json!({"recurrence": {"frequency": "monthly", "count": 2}}));
    assert!(updated["warnings"].to_string().contains("2027-06-08"), "{updated}");
    assert_eq!(
        fixture.starts("2027-01-01", "2027-12-31"),
        ["03-09T18:00", "04-09T18:00", "06-08T18:00", "07-20T09:00"]
    );
}

#[test]
fn a_rule_that_cannot_follow_a_move_is_refused() {
    let lines = "DTSTART:20270129T090000Z\nRRULE:FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1";
    let mut fixture = Fixture::holding("UTC", &event("a", lines));
    let (before, id) = (fixture.stored(), fixture.first_id());
    let error = fixture
        .error("calendar_update_event", json!({"id": id, "span": "allEvents", "start": "2027-01-20T09:00"}));
    assert!(error.contains("recurrence"), "{error}");
    assert_eq!(fixture.stored(), before);
}

#[test]
fn a_series_moves_to_another_calendar_whole_or_from_one_occurrence() {
    for (mut change, moved) in [
        (json!({"span": "allEvents"}), 6),
        (json!({"span": "futureEvents", "occurrenceDate": "2027-06-08"}), 4),
    ] {
        let mut fixture = committee();
        let before = fixture.starts("2027-01-01", "2027-12-31");
        fixture.call("calendar_calendars", json!({"action": "create", "name": "Club"}));
        change["calendar"] = json!("Club");
        fixture.update(change);
        assert_eq!(fixture.starts("2027-01-01", "2027-12-31"), before);
        assert_eq!(
            fixture.events("2027-01-01", "2027-12-31").iter().filter(|one| one["calendar"] == "Club").count(),
            moved
        );
    }
}
