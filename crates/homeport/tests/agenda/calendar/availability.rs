//! Free time, conflicts, and the overlaps that a write reports.

use homeport_testkit::Home;
use serde_json::{Value, json};

use crate::agenda::{assert_has, assert_refused, column, home_in, merged, put};

fn busy_thursday() -> Home {
    let home = home_in("UTC");
    for (path, start, end, more) in [
        ("work/Review", "1000", "1200", "STATUS:CONFIRMED"),
        ("home/Dentist", "1100", "1230", "STATUS:TENTATIVE"),
        ("work/Call", "1230", "1300", "TRANSP:OPAQUE"),
        ("work/Late", "1320", "1400", "TRANSP:OPAQUE"),
        ("work/Optional", "0900", "1700", "TRANSP:TRANSPARENT"),
        ("work/Dropped", "0900", "1700", "STATUS:CANCELLED"),
        ("work/Marker", "1500", "1500", "TRANSP:OPAQUE"),
    ] {
        let times = format!("DTSTART:20370305T{start}00Z|DTEND:20370305T{end}00Z");
        put(&home, &format!("calendars/{path}"), &format!("SUMMARY:{}|{times}|{more}", &path[5..]));
    }
    put(&home, "calendars/home/away", "SUMMARY:Away|DTSTART;VALUE=DATE:20370306");
    home
}

fn hours(stretches: &Value) -> String {
    let time = |stretch: &Value, key: &str| stretch[key].as_str().unwrap()[8..16].to_owned();
    let shown = stretches
        .as_array()
        .unwrap()
        .iter()
        .map(|one| format!("{}/{}", time(one, "start"), time(one, "end")));
    shown.collect::<Vec<_>>().join(" ")
}

#[test]
fn only_busy_events_block_time() {
    let home = busy_thursday();
    let mut session = home.session();
    let days = json!({ "start": "2037-03-05", "end": "2037-03-06", "dayStart": "9:00", "dayEnd": "17:00" });
    let mut find = |more| session.ok("calendar_availability", merged(days.clone(), &more));
    let all = find(json!({}));
    assert_eq!(hours(&all["free"]), "05T09:00/05T10:00 05T13:00/05T13:20 05T14:00/05T17:00");
    assert_eq!(column(&all["blockedAllDayBy"], "title"), json!(["Away"]));
    assert_eq!(hours(&all["conflicts"]), "05T11:00/05T12:00");
    assert_eq!(column(&all["conflicts"][0]["events"], "title"), json!(["Review", "Dentist"]));
    assert_eq!(hours(&find(json!({ "durationMinutes": 60 }))["free"]), "05T09:00/05T10:00 05T14:00/05T17:00");
    let work = find(json!({ "calendars": ["Work", "work"], "durationMinutes": 200, "dayEnd": "24:00" }));
    assert_eq!(hours(&work["free"]), "05T14:00/06T00:00 06T09:00/07T00:00");
    assert_eq!(work["conflicts"], json!([]));
    let cases = json!([
        [{ "dayStart": "9am" }, "`dayStart`"],
        [{ "dayEnd": "09:00" }, "the same"],
        [{ "durationMinutes": 0 }, "`durationMinutes`"],
        [{ "calendars": ["Work", "Planz"] }, "no calendar"],
        [{ "end": "2037-03-04" }, "before start"],
        [{ "end": "2040-01-01" }, "two years"],
    ]);
    assert_refused(&home, &mut session, "calendar_availability", days, cases);
}

#[test]
fn many_conflicts_are_counted_and_paged() {
    let home = home_in("UTC");
    for index in 0..30 {
        put(
            &home,
            &format!("calendars/work/{index}"),
            "SUMMARY:Same|DTSTART:20370305T100000Z|DTEND:20370305T110000Z",
        );
    }
    let mut session = home.session();
    let (mut pairs, mut free, mut cursor) = (std::collections::HashSet::new(), 0, Value::Null);
    loop {
        let page = session.ok(
            "calendar_availability",
            json!({ "start": "2037-03-05", "end": "2037-03-05", "cursor": cursor }),
        );
        assert_has(&page, json!({ "conflictsTotal": 435, "freeTotal": 2 }));
        free += page["free"].as_array().unwrap().len();
        assert!(page["conflicts"].as_array().unwrap().iter().all(|pair| pairs.insert(pair.to_string())));
        cursor = page["nextCursor"].clone();
        if cursor.is_null() {
            break;
        }
    }
    assert_eq!((pairs.len(), free), (435, 2));
    let created =
        session.ok("calendar_create_event", json!({ "title": "One more", "start": "2037-03-05T10:30" }));
    assert_eq!((created["overlaps"].as_array().unwrap().len(), &created["overlapsTotal"]), (10, &json!(30)));
}

#[test]
fn a_write_reports_what_the_event_now_overlaps() {
    let home = busy_thursday();
    let mut session = home.session();
    let created = session.ok("calendar_create_event", json!({ "title": "New", "start": "2037-03-05T12:00" }));
    assert_eq!(column(&created["overlaps"], "title"), json!(["Dentist", "Call"]));
    let mut update = |change| {
        session.ok("calendar_update_event", merged(json!({ "id": created["created"]["id"] }), &change))
    };
    assert_eq!(update(json!({ "start": "2037-03-05T14:00" }))["overlaps"], Value::Null);
    assert_eq!(
        column(&update(json!({ "start": "2037-03-05T09:30" }))["overlaps"], "title"),
        json!(["Review"])
    );
    assert_eq!(update(json!({ "availability": "free" }))["overlaps"], Value::Null);

    let series =
        json!({ "title": "Weekly", "start": "2037-02-19T13:30", "recurrence": { "frequency": "weekly" } });
    assert_eq!(column(&session.ok("calendar_create_event", series)["overlaps"], "title"), json!(["Late"]));
}

#[test]
fn in_a_folder_the_owners_refusal_frees_the_time() {
    for (calendar, setting, is_free) in [
        ("work", "", false),
        ("work", r#"addresses = ["Me@example.org"]"#, true),
        ("work", r#"addresses = ["ana@example.org"]"#, false),
        ("me@example.org", "", true),
        ("me@example.org", r#"addresses = ["ana@example.org"]"#, false),
    ] {
        let home = home_in("UTC");
        home.config(&format!("timezone = \"UTC\"\n[calendar]\npath = \"calendars\"\n{setting}"));
        let lines = "SUMMARY:Sync|DTSTART:20370305T100000Z|DTEND:20370305T110000Z|\
            ORGANIZER:mailto:ana@example.org|ATTENDEE;PARTSTAT=DECLINED:mailto:me@example.org";
        put(&home, &format!("calendars/{calendar}/sync"), lines);
        let found =
            home.call("calendar_availability", json!({ "start": "2037-03-05", "end": "2037-03-05" })).ok();
        assert_eq!(found["freeTotal"], if is_free { 1 } else { 2 }, "{calendar} {setting}");
        assert_eq!(found["warnings"].to_string().contains("`addresses`"), !is_free && setting.is_empty());
    }
}
