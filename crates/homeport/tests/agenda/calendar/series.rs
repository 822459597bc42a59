//! Repeating events: rules, and which occurrences a write reaches.

use homeport_testkit::Session;
use serde_json::{Value, json};

use super::{create, events};
use crate::agenda::{assert_has, assert_refused, column, home_in, merged, put};

/// Tuesday evenings from 2 March, with no end. Returns the id.
fn pottery(session: &mut Session) -> Value {
    let rule = json!({ "frequency": "weekly" });
    create(session, json!({ "title": "Pottery", "start": "2027-03-02T18:00", "recurrence": rule }))["id"]
        .take()
}

/// Each start as `month-dayThour`.
fn starts(session: &mut Session, first: &str, last: &str) -> String {
    let starts = column(&events(session, first, last), "start");
    let short = starts
        .as_array()
        .unwrap()
        .iter()
        .map(|start| start.as_str().unwrap().chars().skip(5).take(8).collect());
    short.collect::<Vec<String>>().join(" ")
}

fn march(session: &mut Session) -> String {
    starts(session, "2027-03-01", "2027-04-06")
}

#[test]
fn a_deletion_reaches_exactly_its_span() {
    for (part, count, left) in [
        (json!({ "occurrenceDate": "2027-03-16" }), None, "03-02T18 03-09T18 03-23T18 03-30T18 04-06T18"),
        (
            json!({ "occurrenceDate": "2027-03-02T18:00:00+01:00" }),
            None,
            "03-09T18 03-16T18 03-23T18 03-30T18 04-06T18",
        ),
        (json!({ "occurrenceDate": "2027-03-16", "span": "futureEvents" }), Some(105), "03-02T18 03-09T18"),
        (json!({ "occurrenceDate": "2027-03-02", "span": "futureEvents" }), Some(105), ""),
        (json!({ "span": "allEvents" }), Some(105), ""),
    ] {
        let home = home_in("Europe/Paris");
        let mut session = home.session();
        let arguments = merged(json!({ "id": pottery(&mut session) }), &part);
        let preview = session.ok("calendar_delete_event", arguments.clone());
        let day = &part["occurrenceDate"].as_str().unwrap_or("2027-03-02")[..10];
        assert_eq!(preview["wouldDelete"]["start"], format!("{day}T18:00:00+01:00"));
        // The count runs to two years from now once the series has begun.
        assert_eq!(preview["occurrencesAffected"].as_u64().map(|counted| counted.min(105)), count);
        let deleted =
            session.ok("calendar_delete_event", merged(arguments, &json!({ "confirmDelete": true })));
        assert_eq!(deleted["occurrencesDeleted"], preview["occurrencesAffected"]);
        assert_eq!(march(&mut session), left, "{part}");
    }
}

#[test]
fn an_occurrence_is_never_guessed() {
    let home = home_in("UTC");
    let mut session = home.session();
    let id = pottery(&mut session);
    let unclear = json!([
        [{}, "allEvents"],
        [{ "span": "thisEvent" }, "Next occurrenceDate values"],
        [{ "span": "futureEvents" }, "say which part"],
        [{ "occurrenceDate": "2027-03-17" }, "2027-03-23T18:00:00+00:00"],
        [{ "occurrenceDate": "2027-02-23", "span": "futureEvents" }, "no occurrence on 2027-02-23"],
        [{ "occurrenceDate": "2027-03-17", "span": "allEvents" }, "no occurrence"],
        [{ "span": "everything" }, "thisEvent, futureEvents, allEvents"],
    ]);
    assert_refused(
        &home,
        &mut session,
        "calendar_delete_event",
        json!({ "id": id, "confirmDelete": true }),
        unclear.clone(),
    );
    assert_refused(
        &home,
        &mut session,
        "calendar_update_event",
        json!({ "id": id, "title": "Clay" }),
        unclear,
    );
    let contradictions = json!([
        [{ "span": "thisEvent", "clearAlarms": true }, "say which part"],
        [{ "title": "Clay", "clearAlarms": true }, "say which part"],
        [{ "occurrenceDate": "2027-03-16", "clearRecurrence": true }, "One occurrence cannot"],
        [{ "occurrenceDate": "2027-03-16", "calendar": "Work" }, "One occurrence cannot"],
    ]);
    assert_refused(&home, &mut session, "calendar_update_event", json!({ "id": id }), contradictions);

    session.ok(
        "calendar_update_event",
        json!({ "id": id, "occurrenceDate": "2027-03-09", "start": "2027-03-16T09:00" }),
    );
    let both =
        json!([[{ "occurrenceDate": "2027-03-16" }, "2027-03-09T18:00:00+00:00, 2027-03-16T18:00:00+00:00"]]);
    assert_refused(
        &home,
        &mut session,
        "calendar_delete_event",
        json!({ "id": id, "confirmDelete": true }),
        both,
    );
    let moved = events(&mut session, "2027-03-16", "2027-03-16")[0].take();
    session.ok(
        "calendar_delete_event",
        json!({ "id": id, "occurrenceDate": moved["occurrenceDate"], "confirmDelete": true }),
    );
    assert_eq!(march(&mut session), "03-02T18 03-16T18 03-23T18 03-30T18 04-06T18");
}

#[test]
fn a_plain_occurrence_date_is_read_in_the_events_own_zone() {
    let home = home_in("UTC");
    let mut session = home.session();
    let rule = json!({ "frequency": "daily", "count": 3 });
    let id = &create(
        &mut session,
        json!({ "title": "Run", "start": "2027-03-02T06:00", "timeZone": "Asia/Tokyo", "recurrence": rule }),
    )["id"];
    session.ok(
        "calendar_delete_event",
        json!({ "id": id, "occurrenceDate": "2027-03-03", "confirmDelete": true }),
    );
    assert_eq!(march(&mut session), "03-01T21 03-03T21");
}

#[test]
fn a_move_reaches_exactly_its_span() {
    let moved = json!({ "occurrenceDate": "2027-03-30", "start": "2027-03-31T19:00" });
    for (change, expected) in [
        (moved.clone(), "03-02T18 03-09T18 03-16T18 03-23T18 03-31T19 04-06T18"),
        (
            merged(moved.clone(), &json!({ "span": "futureEvents" })),
            "03-02T18 03-09T18 03-16T18 03-23T18 03-31T19",
        ),
        (merged(moved, &json!({ "span": "allEvents" })), "03-03T19 03-10T19 03-17T19 03-24T19 03-31T19"),
        (
            json!({ "span": "allEvents", "start": "2027-03-03T19:00" }),
            "03-03T19 03-10T19 03-17T19 03-24T19 03-31T19",
        ),
        (
            json!({ "span": "allEvents", "occurrenceDate": "2027-03-30", "allDay": true }),
            "03-02 03-09 03-16 03-23 03-30 04-06",
        ),
        (json!({ "clearRecurrence": true }), "03-02T18"),
    ] {
        let home = home_in("Europe/Paris");
        let mut session = home.session();
        let id = pottery(&mut session);
        session.ok("calendar_update_event", merged(json!({ "id": id }), &change));
        assert_eq!(march(&mut session), expected, "{change}");
    }
}

#[test]
fn a_new_rule_and_alarms_reach_the_whole_series_and_keep_the_rest() {
    let home = home_in("UTC");
    let alarm = "BEGIN:VALARM|ACTION:DISPLAY|DESCRIPTION:x|TRIGGER:-PT10M|END:VALARM";
    let event = "SUMMARY:Sync|DTSTART:20270503T100000Z|RRULE:FREQ=WEEKLY|LOCATION:Loft|ATTENDEE:mailto:ana@example.org";
    put(&home, "calendars/work/sync", &format!("{event}|{alarm}"));
    let mut session = home.session();
    let id = events(&mut session, "2027-05-03", "2027-05-03")[0]["id"].take();
    let alarms = json!([{ "relativeOffset": -1800 }]);
    let rule = json!({ "frequency": "weekly", "interval": 2, "count": 3 });
    session.ok("calendar_update_event", json!({ "id": id, "recurrence": rule, "alarms": alarms }));
    assert_eq!(starts(&mut session, "2027-05-01", "2028-01-01"), "05-03T10 05-17T10 05-31T10");
    let last = &events(&mut session, "2027-05-31", "2027-05-31")[0];
    assert_has(
        last,
        json!({ "alarms": alarms, "location": "Loft", "recurrence": merged(rule, &json!({ "unbounded": false })) }),
    );
    assert_eq!(last["attendees"][0]["email"], "ana@example.org");
}

#[test]
fn a_long_range_is_whole_or_says_that_it_is_cut() {
    let home = home_in("UTC");
    put(&home, "calendars/home/day", "SUMMARY:Day|DTSTART;VALUE=DATE:20200610|RRULE:FREQ=YEARLY");
    let mut session = home.session();
    let years: Value = (2020..2030).map(|year| format!("{year}-06-10")).collect();
    assert_eq!(column(&events(&mut session, "2020-01-01", "2030-01-01"), "start"), years);
    let cut = session.ok("calendar_query", json!({ "start": "2020-01-01", "end": "2030-01-01", "limit": 4 }));
    assert_has(&cut, json!({ "count": 4, "total": 10, "truncated": true }));
}

#[test]
fn rules_give_their_occurrences() {
    for (rule, expected) in [
        (
            json!({ "frequency": "WEEKLY", "daysOfWeek": ["tue", "Thursday", "TU"], "count": 3 }),
            "03-02T18 03-04T18 03-09T18",
        ),
        (json!({ "frequency": "daily", "until": "2027-03-04" }), "03-02T18 03-03T18 03-04T18"),
        (json!({ "frequency": "daily", "end": { "date": "2027-03-03" } }), "03-02T18 03-03T18"),
        (json!({ "frequency": "daily", "interval": 3, "end": { "count": 2 } }), "03-02T18 03-05T18"),
        (json!({ "frequency": "monthly", "daysOfWeek": ["1TU"], "count": 2 }), "03-02T18 04-06T18"),
        (
            json!({ "frequency": "monthly", "daysOfWeek": ["TU"], "setPositions": [1, -1], "count": 3 }),
            "03-02T18 03-30T18 04-06T18",
        ),
        (json!({ "frequency": "monthly", "daysOfMonth": [2, -1], "count": 3 }), "03-02T18 03-31T18 04-02T18"),
        (json!({ "frequency": "yearly", "monthsOfYear": [3, 9], "daysOfMonth": [2] }), "03-02T18 09-02T18"),
    ] {
        let home = home_in("America/New_York");
        let mut session = home.session();
        let result = session.ok(
            "calendar_create_event",
            json!({ "title": "x", "start": "2027-03-02T18:00", "recurrence": rule }),
        );
        assert_eq!(
            (starts(&mut session, "2027-01-01", "2027-12-31").as_str(), &result["warnings"]),
            (expected, &Value::Null)
        );
    }
}

#[test]
fn rules_that_a_source_would_raise_on_or_ignore_are_refused() {
    let home = home_in("UTC");
    let mut session = home.session();
    let cases = [
        (json!({ "frequency": "hourly" }), "daily, weekly"),
        (json!({ "interval": 0 }), "interval must"),
        (json!({ "count": 0 }), "count must"),
        (json!({ "count": -1 }), "count must"),
        (json!({ "count": 2, "until": "2027-05-01" }), "only one of"),
        (json!({ "end": {} }), "only one of"),
        (json!({ "until": "2027-03-01" }), "before the first"),
        (json!({ "until": "May" }), "recurrence.until"),
        (json!({ "byDay": ["MO"] }), "Unknown argument"),
        (json!({ "daysOfWeek": ["Tuesdays"] }), "not a day of the week"),
        (json!({ "daysOfWeek": ["2TU"] }), "monthly or yearly"),
        (json!({ "frequency": "daily", "daysOfWeek": ["MO"] }), "Use frequency weekly"),
        (json!({ "frequency": "monthly", "daysOfWeek": ["6TU"] }), "1 to 5"),
        (json!({ "daysOfMonth": [2] }), "only to a monthly"),
        (json!({ "frequency": "monthly", "daysOfMonth": [258] }), "1 to 31"),
        (json!({ "monthsOfYear": [3] }), "only to a yearly"),
        (json!({ "frequency": "yearly", "monthsOfYear": [13] }), "1 to 12"),
        (json!({ "setPositions": [1] }), "picks among"),
        (json!({ "daysOfWeek": ["TU"], "setPositions": [0] }), "1 to 366"),
    ];
    let cases = json!(cases.map(|(rule, words)| (
        json!({ "recurrence": merged(json!({ "frequency": "weekly" }), &rule) }),
        words
    )));
    let event = json!({ "title": "x", "start": "2027-03-02T18:00" });
    assert_refused(&home, &mut session, "calendar_create_event", event.clone(), cases.clone());
    assert_refused(
        &home,
        &mut session,
        "reminders_create",
        json!({ "title": "x", "due": "2027-03-02" }),
        cases,
    );

    let fridays = json!({ "recurrence": { "frequency": "weekly", "daysOfWeek": ["FR"] } });
    assert!(
        session.ok("calendar_create_event", merged(event, &fridays))["warnings"]
            .to_string()
            .contains("begins on 2027-03-02")
    );
}

#[test]
fn times_that_reach_a_later_occurrence_are_not_taken_for_the_first() {
    let home = home_in("UTC");
    let mut session = home.session();
    let whole = json!({ "id": pottery(&mut session), "span": "allEvents" });
    let escape = "use occurrenceDate 2027-03-02T18:00:00+00:00";
    let cases = json!([
        [{ "start": "2027-03-09T19:00" }, escape],
        [{ "start": "2027-03-18" }, escape],
        [{ "start": "2031-03-04T19:00" }, escape],
        [{ "end": "2027-03-16T19:30" }, escape],
        [{ "start": "2027-03-02T19:00", "end": "2027-03-16T19:30" }, escape],
    ]);
    assert_refused(&home, &mut session, "calendar_update_event", whole.clone(), cases);
    for (change, left) in [
        (json!({ "start": "2027-03-08T19:00" }), "03-08T19 03-15T19 03-22T19 03-29T19 04-05T19"),
        (json!({ "start": "2027-03-29T20:00", "occurrenceDate": "2027-03-08" }), "03-29T20 04-05T20"),
    ] {
        session.ok("calendar_update_event", merged(whole.clone(), &change));
        assert_eq!(march(&mut session), left);
    }
}

#[test]
fn a_rule_that_skips_short_months_gets_a_warning() {
    let home = home_in("UTC");
    let mut session = home.session();
    for (start, rule, warns) in [
        ("2027-01-31", json!({ "frequency": "monthly" }), true),
        ("2027-01-29", json!({ "frequency": "monthly", "daysOfMonth": [29] }), true),
        ("2028-02-29", json!({ "frequency": "yearly" }), true),
        ("2027-01-31", json!({ "frequency": "monthly", "daysOfMonth": [-1] }), false),
        ("2027-01-28", json!({ "frequency": "monthly" }), false),
    ] {
        let result = session
            .ok("calendar_create_event", json!({ "title": "Rent", "start": start, "recurrence": rule }));
        assert_eq!(result["warnings"].to_string().contains("daysOfMonth: [-1]"), warns, "{result}");
    }
}
