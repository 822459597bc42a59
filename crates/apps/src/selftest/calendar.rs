//! What every calendar source must do.

use homeport_core::time::zone_named;
use serde_json::{Value, json};

use super::Check;
use super::scratch::{Checked, Scratch, column, has, same};

pub const CHECKS: &[Check] = &[
    ("creates calendars", creates_calendars),
    ("stores every field, and changes only those named", stores_fields),
    ("keeps all-day events on their days", keeps_all_day_dates),
    ("keeps a series at its hour when clocks change", follows_its_zone),
    ("finds every occurrence in a ten-year range", covers_long_ranges),
    ("moves one occurrence", moves_one_occurrence),
    ("deletes one occurrence, then all later ones", deletes_parts_of_a_series),
    ("splits a series, and undoes that", splits_a_series),
    ("ends a series part way, and keeps its past", ends_a_series),
    ("changes the rule and alarms of a whole series", changes_a_whole_series),
    ("moves an event to another calendar", moves_between_calendars),
    ("finds free time and overlaps", finds_free_time),
    ("undoes a deletion, an edit and a creation", undoes_writes),
    ("brings back a deleted calendar", restores_a_calendar),
];

fn creates_calendars(scratch: &Scratch<'_>) -> Checked {
    for name in [scratch.name.clone(), scratch.titled("other")] {
        let result = scratch
            .call("calendar_calendars", json!({ "action": "create", "name": name, "color": "#1E88E5" }))?;
        has(&result["created"], &json!({ "title": name, "allowsModify": true }))?;
    }
    Ok(())
}

fn stores_fields(scratch: &Scratch<'_>) -> Checked {
    let mut fields = json!({
        "title": "Lunch; soup, bread\\cheese",
        "start": scratch.at(1, 12),
        "end": scratch.at(1, 14),
        "location": "Café São João",
        "notes": format!("{}\nEND:VEVENT", "é".repeat(90)),
        "url": "https://example.org/menu?a=1,2",
        "alarms": [{ "relativeOffset": -600 }],
    });
    let id = create(scratch, fields.clone())?["created"]["id"].take();
    has(&events(scratch, "cafe sao")?[0], &fields)?;
    scratch.call("calendar_update_event", json!({ "id": id, "start": scratch.at(2, 13), "location": "" }))?;
    (fields["start"], fields["end"]) = (scratch.at(2, 13).into(), scratch.at(2, 15).into());
    fields["location"] = Value::Null;
    has(&events(scratch, "Lunch")?[0], &fields)
}

fn keeps_all_day_dates(scratch: &Scratch<'_>) -> Checked {
    let days = json!({ "title": "Kite festival", "allDay": true, "start": scratch.date(10), "end": scratch.date(11) });
    create(scratch, days.clone())?;
    has(&events(scratch, "Kite")?[0], &days)?;
    for (day, expected) in [(9, 0), (10, 1), (11, 1), (12, 0)] {
        let query = json!({ "calendar": scratch.name, "search": "Kite", "start": scratch.date(day), "end": scratch.date(day) });
        same("events on one day", &scratch.call("calendar_query", query)?["total"], expected)?;
    }
    Ok(())
}

fn follows_its_zone(scratch: &Scratch<'_>) -> Checked {
    let lisbon = zone_named("Europe/Lisbon").map_err(|error| error.to_string())?;
    let (start, rule) = (format!("{}T09:00", scratch.date(14)), json!({ "frequency": "weekly", "count": 4 }));
    create(
        scratch,
        json!({ "title": "Choir", "start": start, "timeZone": "Europe/Lisbon", "recurrence": rule }),
    )?;
    starts_are(scratch, "Choir", [14, 21, 28, 35].map(|day| scratch.at_in(day, 9, &lisbon)))
}

fn covers_long_ranges(scratch: &Scratch<'_>) -> Checked {
    let first = scratch.date(100);
    create(
        scratch,
        json!({ "title": "Anniversary", "start": first, "recurrence": { "frequency": "yearly" } }),
    )?;
    let query = json!({ "calendar": scratch.name, "search": "Anniversary", "start": first, "end": scratch.date(3_650) });
    let years = (0..10).map(|year| jiff::civil::date(first.year() + year, first.month(), first.day()));
    same(
        "starts",
        column(&scratch.call("calendar_query", query)?["events"], "start"),
        years.collect::<Vec<_>>(),
    )
}

fn moves_one_occurrence(scratch: &Scratch<'_>) -> Checked {
    let id = weekly(scratch, "Review")?;
    let moved = json!({ "id": id, "occurrenceDate": scratch.date(7), "start": scratch.at(9, 15) });
    scratch.call("calendar_update_event", moved)?;
    starts_are(
        scratch,
        "Review",
        [(0, 18), (9, 15), (14, 18), (21, 18), (28, 18)].map(|(day, hour)| scratch.at(day, hour)),
    )?;
    let moved = events(scratch, "Review")?[1].clone();
    has(&moved, &json!({ "occurrenceDate": scratch.at(7, 18), "end": scratch.at(9, 16) }))?;
    let deletion =
        json!({ "id": moved["id"], "occurrenceDate": moved["occurrenceDate"], "confirmDelete": true });
    scratch.call("calendar_delete_event", deletion)?;
    evenings_are(scratch, "Review", &[0, 14, 21, 28])
}

fn deletes_parts_of_a_series(scratch: &Scratch<'_>) -> Checked {
    let id = weekly(scratch, "Pottery")?;
    let deletion = |day, span| json!({ "id": id, "occurrenceDate": scratch.date(day), "span": span, "confirmDelete": true });
    scratch.refuses("calendar_delete_event", json!({ "id": id, "confirmDelete": true }))?;
    scratch.refuses("calendar_delete_event", deletion(8, "thisEvent"))?;
    scratch.call("calendar_delete_event", deletion(7, "thisEvent"))?;
    evenings_are(scratch, "Pottery", &[0, 14, 21, 28])?;
    scratch.call("calendar_delete_event", deletion(21, "futureEvents"))?;
    evenings_are(scratch, "Pottery", &[0, 14])?;
    scratch.call("calendar_delete_event", json!({ "id": id, "span": "allEvents", "confirmDelete": true }))?;
    evenings_are(scratch, "Pottery", &[])
}

fn splits_a_series(scratch: &Scratch<'_>) -> Checked {
    let id = weekly(scratch, "Swim")?;
    let split = json!({ "id": id, "occurrenceDate": scratch.date(21), "span": "futureEvents", "start": scratch.at(21, 19) });
    let split = scratch.call("calendar_update_event", split)?;
    starts_are(
        scratch,
        "Swim",
        [(0, 18), (7, 18), (14, 18), (21, 19), (28, 19)].map(|(day, hour)| scratch.at(day, hour)),
    )?;
    scratch.undo(&split)?;
    evenings_are(scratch, "Swim", &[0, 7, 14, 21, 28])
}

fn ends_a_series(scratch: &Scratch<'_>) -> Checked {
    let id = weekly(scratch, "Fencing")?;
    let end = json!({ "id": id, "occurrenceDate": scratch.date(14), "span": "futureEvents", "clearRecurrence": true });
    let ended = scratch.call("calendar_update_event", end)?;
    evenings_are(scratch, "Fencing", &[0, 7, 14])?;
    scratch.undo(&ended)?;
    evenings_are(scratch, "Fencing", &[0, 7, 14, 21, 28])
}

fn changes_a_whole_series(scratch: &Scratch<'_>) -> Checked {
    let (id, alarms) = (weekly(scratch, "Chess")?, json!([{ "relativeOffset": -1800 }]));
    let rule = json!({ "frequency": "weekly", "interval": 2, "count": 3 });
    scratch.call("calendar_update_event", json!({ "id": id, "recurrence": rule, "alarms": alarms }))?;
    evenings_are(scratch, "Chess", &[0, 14, 28])?;
    has(&events(scratch, "Chess")?[2], &json!({ "alarms": alarms, "location": "Hall" }))
}

fn moves_between_calendars(scratch: &Scratch<'_>) -> Checked {
    let (id, other) = (weekly(scratch, "Yoga")?, scratch.titled("other"));
    let moved =
        scratch.call("calendar_update_event", json!({ "id": id, "span": "allEvents", "calendar": other }))?;
    evenings_are(scratch, "Yoga", &[])?;
    same("occurrences moved", column(&events_in(scratch, &other, "Yoga")?, "id").len(), 5)?;
    scratch.undo(&moved)?;
    evenings_are(scratch, "Yoga", &[0, 7, 14, 21, 28])
}

fn finds_free_time(scratch: &Scratch<'_>) -> Checked {
    for (title, start, end) in [("Early", 10, 12), ("Late", 11, 13)] {
        create(
            scratch,
            json!({ "title": title, "start": scratch.at(50, start), "end": scratch.at(50, end) }),
        )?;
    }
    let day = json!({ "calendars": [scratch.name], "start": scratch.at(50, 9), "end": scratch.at(50, 17) });
    let found = scratch.call("calendar_availability", day)?;
    let free = [(9, 10), (13, 17)]
        .map(|(start, end)| json!({ "start": scratch.at(50, start), "end": scratch.at(50, end) }));
    has(&found, &json!({ "free": free, "conflictsTotal": 1 }))
}

fn undoes_writes(scratch: &Scratch<'_>) -> Checked {
    let created = create(scratch, json!({ "title": "Dentist", "start": scratch.at(3, 18) }))?;
    let edited = json!({ "id": created["created"]["id"], "start": scratch.at(4, 18) });
    let edited = scratch.call("calendar_update_event", edited)?;
    scratch.refuses("changes_undo", json!({ "changeId": created["changeId"] }))?;
    scratch.undo(
        &scratch
            .call("calendar_delete_event", json!({ "id": edited["updated"]["id"], "confirmDelete": true }))?,
    )?;
    evenings_are(scratch, "Dentist", &[4])?;
    scratch.undo(&edited)?;
    evenings_are(scratch, "Dentist", &[3])?;
    scratch.undo(&created)?;
    evenings_are(scratch, "Dentist", &[])
}

fn restores_a_calendar(scratch: &Scratch<'_>) -> Checked {
    let other = scratch.titled("other");
    scratch.call(
        "calendar_create_event",
        json!({ "calendar": other, "title": "Fair", "start": scratch.date(5) }),
    )?;
    let deleted = scratch.call(
        "calendar_calendars",
        json!({ "action": "delete", "calendar": other, "confirmDelete": true }),
    )?;
    scratch.refuses(
        "calendar_query",
        json!({ "calendar": other, "start": scratch.date(5), "end": scratch.date(5) }),
    )?;
    scratch.undo(&deleted)?;
    same("starts", column(&events_in(scratch, &other, "Fair")?, "start"), [scratch.date(5)])
}

fn create(scratch: &Scratch<'_>, mut fields: Value) -> Checked<Value> {
    fields["calendar"] = scratch.name.as_str().into();
    scratch.call("calendar_create_event", fields)
}

/// Five evenings, from day 0. Returns the id.
fn weekly(scratch: &Scratch<'_>, title: &str) -> Checked<Value> {
    let fields = json!({
        "title": title,
        "start": scratch.at(0, 18),
        "location": "Hall",
        "recurrence": { "frequency": "weekly", "count": 5 },
        "alarms": [{ "relativeOffset": -600 }],
    });
    Ok(create(scratch, fields)?["created"]["id"].take())
}

fn events(scratch: &Scratch<'_>, search: &str) -> Checked<Value> {
    events_in(scratch, &scratch.name, search)
}

fn events_in(scratch: &Scratch<'_>, calendar: &str, search: &str) -> Checked<Value> {
    let query =
        json!({ "calendar": calendar, "search": search, "start": scratch.date(-7), "end": scratch.date(70) });
    Ok(scratch.call("calendar_query", query)?["events"].take())
}

fn starts_are(scratch: &Scratch<'_>, search: &str, expected: impl serde::Serialize) -> Checked {
    same("starts", column(&events(scratch, search)?, "start"), expected)
}

fn evenings_are(scratch: &Scratch<'_>, search: &str, days: &[i32]) -> Checked {
    starts_are(scratch, search, days.iter().map(|&day| scratch.at(day, 18)).collect::<Vec<_>>())
}
