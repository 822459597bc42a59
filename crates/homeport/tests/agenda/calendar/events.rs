//! Single events: dates, fields, queries and bad input.

use serde_json::json;

use super::{create, events};
use crate::agenda::{assert_has, assert_refused, column, home_in, merged, put, stored};

#[test]
fn an_all_day_event_stays_on_its_day_in_every_zone() {
    let home = home_in("Pacific/Auckland");
    let mut session = home.session();
    for times in [
        json!({ "start": "2027-04-06" }),
        json!({ "start": "2027-04-06", "end": "2027-04-06", "timeZone": "America/Lima" }),
        json!({ "start": "2027-04-06T00:00:00+12:00", "allDay": true }),
        json!({ "start": "2027-04-06T00:00:00Z", "end": "2027-04-07T00:00:00Z", "allDay": true }),
        json!({ "start": "2027-04-06T00:00", "end": "2027-04-06T23:59:59", "allDay": true }),
    ] {
        let created = create(&mut session, merged(json!({ "title": "Kite festival" }), &times));
        assert_has(&created, json!({ "allDay": true, "start": "2027-04-06", "end": "2027-04-06" }));
    }
    let files = stored(&home, "calendars");
    assert_eq!(files.matches("DTSTART;VALUE=DATE:20270406").count(), 5);
    assert_eq!(files.matches("DTEND;VALUE=DATE:20270407").count(), 5);

    let config = std::fs::read_to_string(home.path("config.toml")).unwrap();
    home.config(&config.replace("Pacific/Auckland", "America/Los_Angeles"));
    for mut session in [session, home.session()] {
        for (day, expected) in [("2027-04-05", 0), ("2027-04-06", 5), ("2027-04-07", 0)] {
            assert_eq!(events(&mut session, day, day).as_array().unwrap().len(), expected, "{day}");
        }
    }
}

#[test]
fn a_new_event_has_what_was_given_and_lasts_an_hour_in_the_default_calendar() {
    let home = home_in("Europe/Paris");
    let mut session = home.session();
    let fields = json!({
        "title": "Tea",
        "location": "Kyoto",
        "notes": "One\nTwo",
        "url": "https://example.org/tea",
        "timeZone": "Asia/Tokyo",
        "availability": "free",
        "alarms": [{ "relativeOffset": -600 }, { "absoluteDate": "2027-03-03T09:00:00+01:00" }],
    });
    let created = create(&mut session, merged(json!({ "start": "2027-03-04 17:00" }), &fields));
    assert_has(&created, fields);
    assert_has(&created, json!({ "start": "2027-03-04T09:00:00+01:00", "end": "2027-03-04T10:00:00+01:00" }));
    assert_has(
        &created,
        json!({ "calendar": "Home", "calendarId": "home", "isRecurring": false, "attendees": null }),
    );
    assert_eq!(events(&mut session, "2027-03-04", "2027-03-04"), json!([created]));
    assert_eq!(home.audit()[0]["id"], created["id"]);
}

#[test]
fn bad_fields_are_named_and_nothing_is_written() {
    let home = home_in("UTC");
    let mut session = home.session();
    let id = create(&mut session, json!({ "title": "Kept", "start": "2027-03-04T15:00" }))["id"].take();
    let cases = json!([
        [{ "start": "03/04/2027" }, "`start`"],
        [{ "start": "2027-02-30" }, "yyyy-MM-dd"],
        [{ "end": "tomorrow" }, "`end`"],
        [{ "end": "2027-03-04T14:00" }, "before start"],
        [{ "start": "2027-03-04", "end": "2027-03-03", "allDay": true }, "before start"],
        [{ "title": " " }, "title"],
        [{ "notes": "a\u{0}b" }, "`notes`"],
        [{ "timeZone": "Mars/Olympus" }, "`timeZone`"],
        [{ "url": "not a link" }, "`url`"],
        [{ "url": "https://example.org/\nATTENDEE:x" }, "`url`"],
        [{ "availability": "maybe" }, "busy, free"],
        [{ "allDay": "perhaps" }, "`allDay`"],
        [{ "calendar": "Planz" }, "Choose from"],
        [{ "calendarId": "planz" }, "no calendar"],
        [{ "attendees": ["a@example.org"] }, "Unknown argument"],
        [{ "alarms": [{}] }, "exactly one"],
        [{ "alarms": [{ "relativeOffset": 0, "absoluteDate": "2027-03-04" }] }, "exactly one"],
        [{ "alarms": [{ "absoluteDate": "soon" }] }, "`absoluteDate`"],
        [{ "alarms": [{ "relativeOffset": 1e12 }] }, "five years"],
        [{ "alarms": [{ "location": "Home" }] }, "Unknown argument"],
        [{ "alarms": vec![json!({ "relativeOffset": 0 }); 21] }, "20 alarms"],
    ]);
    let base = json!({ "title": "Changed", "start": "2027-03-04T15:00" });
    assert_refused(&home, &mut session, "calendar_create_event", base.clone(), cases.clone());
    assert_refused(&home, &mut session, "calendar_update_event", merged(base, &json!({ "id": id })), cases);
    let cases = json!([
        [{}, "Nothing to change"],
        [{ "id": "missing", "title": "x" }, "no event with id"],
        [{ "title": "x", "occurrenceDate": "2027-03-05" }, "no occurrence on 2027-03-05"],
        [{ "title": "x", "setAlarms": [] }, "confirmReplace"],
    ]);
    assert_refused(&home, &mut session, "calendar_update_event", json!({ "id": id }), cases);
}

#[test]
fn an_update_keeps_the_parts_of_the_time_that_it_does_not_name() {
    let home = home_in("UTC");
    let mut session = home.session();
    let timed = json!({ "title": "Timed", "start": "2027-03-04T15:00", "end": "2027-03-04T17:30" });
    let days = json!({ "title": "Days", "start": "2027-03-04", "end": "2027-03-06" });
    for (event, change, start, end) in [
        (
            &timed,
            json!({ "start": "2027-03-05T09:00" }),
            "2027-03-05T09:00:00+00:00",
            "2027-03-05T11:30:00+00:00",
        ),
        (&timed, json!({ "start": "2027-03-08" }), "2027-03-08T15:00:00+00:00", "2027-03-08T17:30:00+00:00"),
        (
            &timed,
            json!({ "end": "2027-03-04T16:00" }),
            "2027-03-04T15:00:00+00:00",
            "2027-03-04T16:00:00+00:00",
        ),
        (
            &timed,
            json!({ "timeZone": "Asia/Tokyo" }),
            "2027-03-04T15:00:00+00:00",
            "2027-03-04T17:30:00+00:00",
        ),
        (&timed, json!({ "allDay": true }), "2027-03-04", "2027-03-04"),
        (&days, json!({ "start": "2027-03-10" }), "2027-03-10", "2027-03-12"),
        (&days, json!({ "start": "2027-03-10T00:00:00+12:00" }), "2027-03-10", "2027-03-12"),
        (
            &days,
            json!({ "start": "2027-03-10T09:00" }),
            "2027-03-10T09:00:00+00:00",
            "2027-03-10T10:00:00+00:00",
        ),
    ] {
        let id = create(&mut session, event.clone())["id"].take();
        let result = session.ok("calendar_update_event", merged(json!({ "id": id }), &change));
        assert_has(&result["updated"], json!({ "start": start, "end": end }));
    }
    let id = create(&mut session, days)["id"].take();
    let cases = json!([[{ "allDay": false }, "time of day"], [{ "timeZone": "Asia/Tokyo" }, "no time zone"]]);
    assert_refused(&home, &mut session, "calendar_update_event", json!({ "id": id }), cases);
}

#[test]
fn alarm_edits_apply_in_their_order() {
    let home = home_in("UTC");
    let mut session = home.session();
    let alarms = |offsets: &[i64]| {
        json!(offsets.iter().map(|offset| json!({ "relativeOffset": offset })).collect::<Vec<_>>())
    };
    for (edit, expected) in [
        (json!({ "addAlarms": alarms(&[-60, -180]) }), alarms(&[-60, -120, -180])),
        (json!({ "removeAlarms": alarms(&[-60]), "addAlarms": alarms(&[0]) }), alarms(&[-120, 0])),
        (json!({ "alarms": alarms(&[-300]), "addAlarms": alarms(&[0]) }), alarms(&[-300, 0])),
        (json!({ "alarms": alarms(&[-300]), "clearAlarms": true }), json!(null)),
        (
            json!({ "setAlarms": alarms(&[-300]), "confirmReplace": true, "addAlarms": alarms(&[0]) }),
            alarms(&[-300]),
        ),
    ] {
        let event = create(
            &mut session,
            json!({ "title": "Bell", "start": "2027-03-04T15:00", "alarms": alarms(&[-60, -120]) }),
        );
        let result = session.ok("calendar_update_event", merged(json!({ "id": event["id"] }), &edit));
        assert_eq!(result["updated"]["alarms"], expected, "{edit}");
    }
}

#[test]
fn queries_filter_page_and_warn() {
    let home = home_in("UTC");
    put(&home, "calendars/home/c", "SUMMARY:Third|DTSTART:20270304T230000Z|DTEND:20270305T010000Z");
    put(
        &home,
        "calendars/work/b",
        "SUMMARY:Second|LOCATION:CAFÉ|DTSTART:20270304T100000Z|DTEND:20270304T110000Z",
    );
    put(
        &home,
        "calendars/home/a",
        "SUMMARY:First|DESCRIPTION:the cafe|DTSTART:20270303T220000Z|DTEND:20270304T020000Z",
    );
    home.write("calendars/work/broken.ics", "not a calendar");
    let mut session = home.session();
    let day = json!({ "start": "2027-03-04", "end": "2027-03-04" });
    let mut query = |more| session.ok("calendar_query", merged(day.clone(), &more));
    for (more, titles) in [
        (json!({}), json!(["First", "Second", "Third"])),
        (json!({ "search": "Café" }), json!(["First", "Second"])),
        (json!({ "calendar": "Work" }), json!(["Second"])),
        (json!({ "start": "2027-03-04T02:00", "end": "2027-03-04T10:00" }), json!([])),
        (json!({ "start": "2027-03-04T10:00", "end": "2027-03-04T10:00" }), json!(["Second"])),
    ] {
        assert_eq!(column(&query(more)["events"], "title"), titles);
    }
    let first = query(json!({ "limit": 2 }));
    assert_has(&first, json!({ "count": 2, "total": 3, "truncated": true }));
    assert!(first["warnings"][0].as_str().unwrap().contains("broken.ics"));
    assert_eq!(column(&query(json!({ "cursor": first["nextCursor"] }))["events"], "title"), json!(["Third"]));
    assert_has(&query(json!({ "limit": 0 })), json!({ "events": [], "count": 0, "total": 3 }));
    let cases = json!([[{ "end": "2027-03-03" }, "before start"], [{ "calendar": "work " }, "no calendar"], [{ "limit": -1 }, "`limit`"]]);
    assert_refused(&home, &mut session, "calendar_query", day, cases);
}

#[test]
fn a_deletion_is_previewed_audited_and_counted_against_the_limit() {
    let home = home_in("UTC");
    home.policy(json!({ "deletionsPerHour": 1 }));
    let mut session = home.session();
    let [one, other] =
        ["One", "Other"].map(|title| create(&mut session, json!({ "title": title, "start": "2027-03-04" })));
    let preview = session.ok("calendar_delete_event", json!({ "id": one["id"] }));
    assert_has(
        &preview,
        json!({ "deleted": false, "wouldDelete": one, "span": "thisEvent", "changeId": null }),
    );
    let deleted = session.ok("calendar_delete_event", json!({ "id": one["id"], "confirmDelete": true }));
    assert_has(
        &deleted,
        json!({ "deleted": { "id": one["id"], "title": "One" }, "occurrencesDeleted": null }),
    );
    assert_eq!(column(&json!(home.audit()[2..]), "confirmed"), json!([false, true]));
    let cases = json!([[{ "id": other["id"] }, "deletionsPerHour"], [{ "id": one["id"] }, "no event"]]);
    assert_refused(&home, &mut session, "calendar_delete_event", json!({ "confirmDelete": true }), cases);
}

#[test]
fn a_time_of_day_in_end_is_never_dropped_unasked() {
    let home = home_in("UTC");
    let mut session = home.session();
    let day = json!({ "title": "Fair", "start": "2027-10-01" });
    let mut id = json!(null);
    for end in [
        json!({ "end": "2027-10-02T00:00" }),
        json!({ "end": "2027-10-01T23:59:59" }),
        json!({ "end": "2027-10-01T12:00", "allDay": true }),
    ] {
        let mut created = create(&mut session, merged(day.clone(), &end));
        assert_has(&created, json!({ "allDay": true, "end": "2027-10-01" }));
        id = created["id"].take();
    }
    let cases = json!([[{ "end": "2027-10-01T12:00" }, "set allDay"]]);
    assert_refused(&home, &mut session, "calendar_create_event", day, cases.clone());
    assert_refused(&home, &mut session, "calendar_update_event", json!({ "id": id }), cases);
}
