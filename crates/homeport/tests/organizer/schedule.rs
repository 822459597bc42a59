//! Plans, and the due times that come of them. Today is always a day off, so that the time of day cannot matter.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

use super::*;

struct Week {
    home: Home,
    today: Date,
}

impl Week {
    fn new(reminders: &[(&str, &str, &str)]) -> Week {
        let week = Week {
            home: with_reminders(reminders),
            today: TimeZone::UTC.to_datetime(Timestamp::now()).date(),
        };
        let rules = json!({
            "_comment": "", "workStart": "08:30", "workEnd": "11:00", "morningStart": "08:00", "eveningEnd": "20:00",
            "protectedCalendars": ["Choir"], "protectedTitles": ["dentist"], "dayOffCalendars": ["Holidays"],
            "personalLists": ["Personal", "Work", "Shopping"],
        });
        week.home.write("schedule.json", format!("\u{FEFF}{rules:#}").replace('\n', "\r\n"));
        week.event(
            "Holidays",
            "Off",
            &format!("DTSTART;VALUE=DATE:{}|DTEND;VALUE=DATE:{}", week.day(0), week.day(2)),
        );
        week.event(
            "Choir",
            "Tour",
            &format!("DTSTART:{}T120000Z|DTEND:{}T081000Z", week.day(-3), week.day(2)),
        );
        week.event("Work", "DENTIST", &format!("DTSTART:{0}T090000Z|DTEND:{0}T094500Z", week.day(2)));
        week
    }

    fn day(&self, offset: i32) -> String {
        (self.today + offset.days()).strftime("%Y%m%d").to_string()
    }

    fn event(&self, calendar: &str, title: &str, times: &str) {
        self.home.write(
            &format!("events/{calendar}/{title}.ics"),
            component("VEVENT", title, &format!("SUMMARY:{title}|{times}")),
        );
    }

    /// Each slot as its reminder, its distance from today and its time.
    fn slots(&self, result: &Value) -> Vec<String> {
        let slot = |(title, iso): (&str, &str)| {
            let days = (iso[..10].parse::<Date>().unwrap() - self.today).get_days();
            format!("{title} +{days} {}", &iso[11..16])
        };
        text_column(&result["plan"], "title")
            .into_iter()
            .zip(text_column(&result["plan"], "iso"))
            .map(slot)
            .collect()
    }
}

#[test]
fn a_plan_fills_only_free_time_in_a_fixed_order() {
    let week = Week::new(&[
        ("Work", "late", "SUMMARY:Late|DUE:20200102T100000Z"),
        ("Work", "later", "SUMMARY:Later|DUE;VALUE=DATE:20200101"),
        ("Work", "w1", "SUMMARY:work"),
        ("Work", "w2", "SUMMARY:work"),
        ("Work", "weekly", "SUMMARY:Weekly|DTSTART:20200101T100000Z|DUE:20200101T100000Z|RRULE:FREQ=WEEKLY"),
        ("Personal", "p1", "SUMMARY:own"),
        ("Personal", "p2", "SUMMARY:own"),
        ("Personal", "p3", "SUMMARY:own"),
        ("Shopping", "milk", "SUMMARY:Milk"),
    ]);
    let due_today = format!("SUMMARY:Today|DUE;VALUE=DATE:{}", week.day(0));
    week.home.write("lists/Personal/today.ics", component("VTODO", "today", &due_today));
    week.event("Choir", "Retreat", &format!("DTSTART;VALUE=DATE:{}", week.day(3)));
    let before = week.home.files("lists");
    let result = week.home.call("reminders_schedule", json!({ "dryRun": false, "writeDue": false })).ok();
    let expected =
        ["work +2 08:30", "work +2 09:45", "Later +2 10:15", "own +2 19:00", "own +2 19:30", "own +4 08:00"];
    assert_eq!(week.slots(&result), expected);
    assert_eq!(text_column(&result["unplaced"], "title"), ["Late"]);
    let day = (week.today + 2.days()).strftime("%a %m-%d").to_string();
    assert_eq!(result["plan"][0]["at"], format!("{day} 08:30"));
    let summary = json!({ "day": day, "workDay": true, "workFreeMinutes": 105, "personalFreeMinutes": 80, "placed": 5 });
    assert_eq!(result["days"][2], summary);
    assert_eq!(week.home.files("lists"), before);
}

#[test]
fn written_slots_stay_booked_and_a_changed_one_pins() {
    let rings = "SUMMARY:b|DUE:20200102T100000Z|BEGIN:VALARM|ACTION:DISPLAY|TRIGGER;VALUE=DATE-TIME:20200102T100000Z|END:VALARM";
    let week = Week::new(&[("Personal", "a", "SUMMARY:a"), ("Personal", "b", rings)]);
    let mut session = week.home.session();
    let result = session.ok("reminders_schedule", json!({ "dryRun": false, "slotMinutes": 45 }));
    assert_eq!(week.slots(&result), ["a +2 19:00", "b +3 08:00"]);
    let (a, b) = (reminder(&mut session, "a"), reminder(&mut session, "b"));
    assert_eq!(
        (&a["due"], a.get("alarms")),
        (&json!(format!("{}T19:00:00+00:00", week.today + 2.days())), None)
    );
    assert_eq!(b["alarms"], json!([{ "absoluteDate": b["due"] }]));

    week.home.write("lists/Personal/c.ics", component("VTODO", "c", "SUMMARY:c"));
    let result = session.ok("reminders_schedule", json!({}));
    assert_eq!((week.slots(&result), &result["corrections"]), (vec!["c +3 19:00".to_owned()], &json!([])));

    update(&mut session, "a", json!({ "clearDue": true, "title": "Some day" }));
    let result = session.ok("reminders_schedule", json!({}));
    assert_eq!(
        (week.slots(&result), text_column(&result["corrections"], "kind")),
        (vec!["c +2 19:00".to_owned()], vec!["schedule"])
    );
}

#[test]
fn hidden_calendars_and_lists_leave_no_trace_in_a_plan() {
    let week = Week::new(&[("Work", "w", "SUMMARY:Secret"), ("Personal", "p", "SUMMARY:Open")]);
    week.home.policy(json!({ "hidden": { "calendars": ["Choir"], "lists": ["Work"] } }));
    let hidden = week.home.call("reminders_schedule", json!({})).ok();
    week.home.policy(json!({}));
    for folder in ["events/Choir", "lists/Work"] {
        std::fs::remove_dir_all(week.home.path(folder)).unwrap();
    }
    assert_eq!(week.slots(&hidden), ["Open +2 08:00"]);
    assert_eq!(hidden, week.home.call("reminders_schedule", json!({})).ok());
}

#[test]
fn faults_in_the_rules_are_named() {
    let week = Week::new(&[("Personal", "p", "SUMMARY:Open")]);
    week.home.write("schedule.json", r#"{"workStart": "25:00", "slotMinutes": "long"}"#);
    let result = week.home.call("reminders_schedule", json!({})).ok();
    assert_eq!((&result["slotMinutes"], result["warnings"].as_array().unwrap().len()), (&json!(30), 2));
    week.home.write("schedule.json", r#"{"protectedCalendars": ["Choir",]}"#);
    assert!(
        week.home.call("reminders_schedule", json!({ "dryRun": false })).error().contains("schedule.json")
    );
}

#[test]
fn an_undo_pins_nothing_and_pinned_reminders_are_counted() {
    let week = Week::new(&[("Personal", "a", "SUMMARY:a")]);
    let mut session = week.home.session();
    let first = session.ok("reminders_schedule", json!({ "dryRun": false }));
    session.ok("changes_undo", json!({ "changeId": first["changeId"] }));
    let second = session.ok("reminders_schedule", json!({ "dryRun": false }));
    assert_eq!((&second["plan"], &second["corrections"]), (&first["plan"], &json!([])));

    update(&mut session, "a", json!({ "clearDue": true }));
    let third = session.ok("reminders_schedule", json!({}));
    assert_eq!((&third["considered"], &third["pinned"]), (&json!(0), &json!(1)));
    assert!(third["message"].as_str().unwrap().contains("pinned"));
}
