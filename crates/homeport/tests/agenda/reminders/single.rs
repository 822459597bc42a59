//! Writing one reminder: due dates, alarms, completion and bad input.

use serde_json::{Value, json};

use super::{create, in_list};
use crate::agenda::{assert_has, assert_refused, column, home_in, merged, stored};

#[test]
fn a_due_date_gains_no_time_and_is_not_overdue_on_its_day() {
    let home = home_in("America/Sao_Paulo");
    let mut session = home.session();
    let created = create(&mut session, json!({ "title": "Return library books", "due": "2027-05-14" }));
    assert_has(&created, json!({ "due": "2027-05-14", "alarms": null, "list": "Home", "priority": "none" }));
    let files = stored(&home, "lists");
    assert!(files.contains("DUE;VALUE=DATE:20270514") && !files.contains("VALARM"), "{files}");
    for (before, expected) in
        [("2027-05-14T10:00", 0), ("2027-05-14", 1), ("2027-05-14T23:59", 1), ("2027-05-13", 0)]
    {
        assert_eq!(
            session.ok("reminders_query", json!({ "dueBefore": before }))["total"],
            expected,
            "{before}"
        );
    }
    assert_eq!(
        create(&mut session, json!({ "title": "Midnight", "due": "2027-05-14T00:00" }))["due"],
        "2027-05-14T00:00:00-03:00"
    );
}

#[test]
fn the_locale_never_swaps_day_and_month() {
    for locale in ["en_US.UTF-8", "pt_BR.UTF-8", "de_DE.UTF-8"] {
        let home = home_in("Europe/Berlin").env("LC_ALL", locale);
        let mut session = home.session();
        assert_eq!(
            create(&mut session, json!({ "title": "x", "due": "2027-03-04T15:00:45" }))["due"],
            "2027-03-04T15:00:00+01:00"
        );
        let cases =
            json!([[{ "due": "03/04/2027" }, "Invalid `due`"], [{ "due": "2027-02-30" }, "yyyy-MM-dd"]]);
        assert_refused(&home, &mut session, "reminders_create", json!({ "title": "x" }), cases);
    }
}

#[test]
fn the_alarm_at_the_due_time_follows_it() {
    let home = home_in("UTC");
    let mut session = home.session();
    let (old, new) = ("2027-03-04T15:00:00+00:00", "2027-03-05T09:00:00+00:00");
    let at = |instant: &str| json!({ "absoluteDate": instant });
    let (other, before) = (at("2027-03-01T08:00:00+00:00"), json!({ "relativeOffset": -600 }));
    for (fields, change, expected) in [
        (json!({ "due": old }), json!({ "title": "y" }), json!([at(old)])),
        (json!({ "due": old }), json!({ "due": new }), json!([at(new)])),
        (json!({ "due": old }), json!({ "due": "2027-03-05" }), Value::Null),
        (json!({ "due": old }), json!({ "due": new, "clearDue": true }), Value::Null),
        (json!({ "due": old }), json!({ "due": new, "alarms": [] }), Value::Null),
        (json!({ "due": old }), json!({ "due": new, "addAlarms": [before] }), json!([before, at(new)])),
        (json!({ "due": "2027-03-04" }), json!({ "due": new }), json!([at(new)])),
        (json!({ "due": old, "alarms": [] }), json!({ "title": "y" }), Value::Null),
        (json!({ "due": old, "alarms": [other, at(old)] }), json!({ "due": new }), json!([other, at(new)])),
        (json!({ "due": old, "alarms": [before] }), json!({ "due": new }), json!([before])),
        (json!({ "due": old, "alarms": [before, other] }), json!({ "clearDue": true }), json!([other])),
    ] {
        let id = create(&mut session, merged(json!({ "title": "x" }), &fields))["id"].take();
        let result = session.ok("reminders_update", merged(json!({ "id": id }), &change));
        assert_eq!(result["updated"]["alarms"], expected, "{fields} then {change}");
    }
}

#[test]
fn a_place_alarm_takes_coordinates_or_a_saved_name() {
    let home = home_in("UTC");
    let mut session = home.session();
    let alarm = |location: Value| json!({ "title": "x", "alarms": [{ "location": location }] });
    let pinned = create(&mut session, alarm(json!({ "latitude": 38.7, "longitude": "-9.1" })));
    let place = json!({ "title": "Pinned location", "latitude": 38.7, "longitude": -9.1, "radius": 100.0 });
    assert_eq!(pinned["alarms"], json!([{ "location": place, "proximity": "arrive" }]));
    let nearly = json!([{ "location": { "latitude": 38.700001, "longitude": -9.1 } }]);
    assert_eq!(
        session.ok("reminders_update", json!({ "id": pinned["id"], "removeAlarms": nearly }))["updated"]["alarms"],
        Value::Null
    );

    home.write(
        "places.json",
        "\u{FEFF}{\"Zoë's Café\": {\"latitude\": 1, \"longitude\": 2, \"radius\": 50}}\r\n",
    );
    let saved = create(
        &mut session,
        json!({ "title": "x", "alarms": [{ "location": "zoes cafe", "proximity": "Leaving" }] }),
    );
    let place = json!({ "title": "Zoë's Café", "latitude": 1.0, "longitude": 2.0, "radius": 50.0 });
    assert_eq!(saved["alarms"], json!([{ "location": place, "proximity": "leave" }]));
    let cases = json!([
        [alarm(json!("Zoo")), "Saved: Zoë's Café"],
        [alarm(json!({ "latitude": 91, "longitude": 0 })), "-90 to 90"],
        [alarm(json!({ "latitude": 0, "longitude": 0, "radius": 100_001 })), "radius"],
        [alarm(json!({ "latitude": 0 })), "longitude"],
        [{ "alarms": [{ "location": "zoes cafe", "proximity": "near" }] }, "arrive or leave"],
        [{ "alarms": [{ "location": "zoes cafe", "relativeOffset": 0 }] }, "exactly one"],
        [{ "alarms": [{ "proximity": "leave", "absoluteDate": "2027-03-04" }] }, "only with `location`"],
    ]);
    assert_refused(&home, &mut session, "reminders_create", json!({ "title": "x" }), cases);
    for malformed in ["{", r#"{"Pier": {"lat": 1}}"#] {
        home.write("places.json", malformed);
        assert!(session.error("reminders_create", alarm(json!("Pier"))).contains("places.json"));
    }
}

#[test]
fn completing_a_repeating_reminder_leaves_it_open_for_next_time() {
    let home = home_in("Europe/Lisbon");
    let mut session = home.session();
    let weekly = json!({ "frequency": "weekly" });
    let id = create(
        &mut session,
        json!({ "title": "Water ferns", "due": "2027-03-04", "recurrence": weekly }),
    )["id"]
        .take();
    assert_eq!(session.ok("reminders_complete", json!({ "id": id }))["nextDue"], "2027-03-11");
    assert_eq!(
        session.ok("reminders_update", json!({ "id": id, "completed": true }))["nextDue"],
        "2027-03-18"
    );
    session.ok("reminders_bulk_update", json!({ "ids": [id], "completed": true }));
    let open = &session.ok("reminders_query", json!({}))["reminders"];
    assert_eq!(
        (column(open, "due"), &open[0]["recurrence"]["frequency"]),
        (json!(["2027-03-25"]), &json!("weekly"))
    );
    let cases = json!([[{ "clearDue": true }, "needs a due date"]]);
    assert_refused(&home, &mut session, "reminders_update", json!({ "id": id }), cases);

    let timed =
        create(&mut session, json!({ "title": "Bins", "due": "2027-03-25T20:00", "recurrence": weekly }));
    let next = "2027-04-01T20:00:00+01:00";
    let result = session.ok("reminders_complete", json!({ "id": timed["id"] }));
    assert_has(
        &result["updated"],
        json!({ "due": next, "completed": false, "alarms": [{ "absoluteDate": next }] }),
    );
}

#[test]
fn a_reminder_is_edited_moved_completed_and_deleted() {
    let home = home_in("UTC");
    let mut session = home.session();
    let id = create(
        &mut session,
        json!({ "title": "Post", "notes": "Stamp", "url": "mailto:a@example.org" }),
    )["id"]
        .take();
    for (given, shown) in
        [(json!("MED"), "medium"), (json!(3), "high"), (json!("12"), "low"), (json!(-1), "none")]
    {
        assert_eq!(
            session.ok("reminders_update", json!({ "id": id, "priority": given }))["updated"]["priority"],
            shown
        );
    }
    let moved = session.ok("reminders_update", json!({ "id": id, "list": "Work", "notes": "" }));
    assert_has(
        &moved["updated"],
        json!({ "id": id, "title": "Post", "listId": "work", "notes": null, "url": "mailto:a@example.org" }),
    );
    let done = session.ok("reminders_complete", json!({ "id": id }));
    assert!(done["updated"]["completionDate"].is_string() && done["nextDue"].is_null());
    let open = session.ok("reminders_complete", json!({ "id": id, "completed": false }));
    assert_has(&open["updated"], json!({ "completed": false, "completionDate": null }));

    assert_has(
        &session.ok("reminders_delete", json!({ "id": id })),
        json!({ "deleted": false, "wouldDelete": open["updated"] }),
    );
    let deleted = session.ok("reminders_delete", json!({ "id": id, "confirmDelete": true }));
    assert_eq!(
        (&deleted["deleted"], in_list(&mut session, "Work", "id")),
        (&json!({ "id": id, "title": "Post" }), json!([]))
    );
    assert_has(&home.audit()[home.audit().len() - 2], json!({ "id": id, "confirmed": true }));
}

#[test]
fn bad_fields_are_named_and_nothing_is_written() {
    let home = home_in("UTC");
    let mut session = home.session();
    let id = create(&mut session, json!({ "title": "Kept" }))["id"].take();
    let cases = json!([
        [{ "title": "" }, "title"],
        [{ "list": "Wrok" }, "Choose from"],
        [{ "listId": "missing" }, "no list"],
        [{ "priority": "urgent" }, "`priority`"],
        [{ "priority": true }, "`priority`"],
        [{ "url": "example.org" }, "`url`"],
        [{ "recurrence": { "frequency": "daily" } }, "needs a due date"],
        [{ "alarms": [{ "relativeOffset": -60 }] }, "counts from the due date"],
    ]);
    assert_refused(&home, &mut session, "reminders_create", json!({ "title": "New" }), cases.clone());
    assert_refused(&home, &mut session, "reminders_update", json!({ "id": id, "title": "New" }), cases);
    assert_refused(
        &home,
        &mut session,
        "reminders_update",
        json!({ "id": id }),
        json!([[{}, "Nothing to change"]]),
    );
    for tool in ["reminders_update", "reminders_complete", "reminders_delete"] {
        assert_refused(
            &home,
            &mut session,
            tool,
            json!({}),
            json!([[{ "id": "missing" }, "no reminder with id"]]),
        );
    }
}
