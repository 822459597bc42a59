//! Calendar over EventKit.

use homeport_apple_apps::event_kit::{Entity, StoredCalendar, StoredParticipant};
use homeport_gate::Answer;
use jiff::ToSpan;
use jiff::civil::date;
use serde_json::{Value, json};

use crate::apple_apps::fakes::event_kit::calendar;
use crate::apple_apps::{Mac, column};

impl Mac {
    fn create_event(&self, fields: Value) -> Value {
        self.call("calendar_create_event", fields)["created"]["id"].take()
    }

    fn events(&self, start: &str, end: &str) -> Value {
        self.call("calendar_query", json!({"start": start, "end": end}))["events"].take()
    }

    /// Tuesdays at six, from 2 March.
    fn pottery(&self, rule: Value) -> Value {
        self.create_event(json!({"title": "Pottery", "start": "2027-03-02T18:00", "recurrence": rule}))
    }

    fn days_in_march(&self) -> Vec<u8> {
        let events = self.events("2027-03-01", "2027-03-31");
        events
            .as_array()
            .unwrap()
            .iter()
            .map(|event| event["start"].as_str().unwrap()[8..10].parse().unwrap())
            .collect()
    }
}

#[test]
fn a_range_longer_than_four_years_is_read_in_full() {
    let mac = Mac::new();
    mac.create_event(
        json!({"title": "Regatta", "start": "2020-06-10", "recurrence": {"frequency": "yearly"}}),
    );
    mac.create_event(json!({"title": "Degree", "start": "2021-09-01", "end": "2028-06-30"}));
    let mut expected: Vec<String> = (2020..2030).map(|year| format!("{year}-06-10")).collect();
    expected.insert(2, "2021-09-01".to_owned());
    assert_eq!(column(&mac.events("2020-01-01", "2030-01-01"), "start"), json!(expected));
    let cut = mac.call("calendar_query", json!({"start": "2020-01-01", "end": "2030-01-01", "limit": 3}));
    assert_eq!((&cut["truncated"], &cut["total"]), (&json!(true), &json!(11)));
}

#[test]
fn an_all_day_event_stays_on_its_days_in_any_zone_and_with_either_kind_of_end() {
    for (server_zone, mac_zone) in
        [("Pacific/Auckland", "America/Los_Angeles"), ("Pacific/Pago_Pago", "Pacific/Kiritimati")]
    {
        let mac = Mac::in_zones(server_zone, mac_zone);
        mac.create_event(json!({"title": "Kite festival", "start": "2027-04-06"}));
        for extra_second in [0, 1] {
            mac.calendars.lock().series[0].first.end += extra_second.seconds();
            mac.calendars.lock().notify();
            for (day, ends) in
                [("2027-04-05", json!([])), ("2027-04-06", json!(["2027-04-06"])), ("2027-04-07", json!([]))]
            {
                assert_eq!(column(&mac.events(day, day), "end"), ends, "{day} in {server_zone}");
            }
        }
    }
}

#[test]
fn what_was_read_is_kept_until_the_store_says_that_it_changed() {
    let mac = Mac::new();
    mac.pottery(json!({"frequency": "weekly"}));
    mac.days_in_march();
    let fetches = mac.calendars.lock().fetches;
    assert_eq!(column(&mac.events("2027-03-09", "2027-03-09"), "title"), json!(["Pottery"]));
    assert_eq!(mac.calendars.lock().fetches, fetches);
    mac.calendars.lock().series[0].first.item.title = "Glazing".to_owned();
    mac.calendars.lock().notify();
    assert_eq!(column(&mac.events("2027-03-09", "2027-03-09"), "title"), json!(["Glazing"]));
}

#[test]
fn an_occurrence_is_found_by_its_slot_however_far_it_moved() {
    let mac = Mac::new();
    let id = mac.pottery(json!({"frequency": "weekly", "count": 3}));
    mac.call(
        "calendar_update_event",
        json!({"id": id, "occurrenceDate": "2027-03-09", "start": "2027-11-20T10:00"}),
    );
    let moved = mac.events("2027-11-20", "2027-11-20")[0].take();
    assert_eq!((&moved["id"], &moved["occurrenceDate"]), (&id, &json!("2027-03-09T18:00:00+00:00")));
    mac.call(
        "calendar_delete_event",
        json!({"id": id, "occurrenceDate": moved["occurrenceDate"], "confirmDelete": true}),
    );
    assert_eq!(mac.events("2027-11-20", "2027-11-20"), json!([]));
    assert_eq!(mac.days_in_march(), [2, 16]);
}

#[test]
fn a_series_that_moves_to_another_day_takes_its_weekdays_and_its_end_along() {
    let mac = Mac::new();
    let id = mac.pottery(json!({"frequency": "weekly", "daysOfWeek": ["TU", "TH"], "until": "2027-03-11"}));
    mac.call("calendar_update_event", json!({"id": id, "span": "allEvents", "start": "2027-03-03T19:00"}));
    assert_eq!(mac.days_in_march(), [3, 5, 10, 12]);
}

#[test]
fn a_change_that_the_store_ignores_fails_and_is_taken_back() {
    let mac = Mac::new();
    let id = mac.create_event(
        json!({"title": "Market", "start": "2027-03-06", "recurrence": {"frequency": "weekly"}}),
    );
    let timed = json!({"id": id, "occurrenceDate": "2027-03-13", "title": "Fair", "allDay": false, "start": "2027-03-13T09:00"});
    assert!(mac.refusal("calendar_update_event", timed).contains("did not store the start and end"));
    assert_eq!(column(&mac.events("2027-03-13", "2027-03-13"), "title"), json!(["Market"]));

    mac.calendars.lock().keeps_one_alarm = true;
    let alarms = json!([{"relativeOffset": -60}, {"relativeOffset": -600}]);
    let refusal = mac.refusal(
        "calendar_create_event",
        json!({"title": "Ferry", "start": "2027-03-01T08:00", "alarms": alarms}),
    );
    assert!(refusal.contains("did not store the alarms"), "{refusal}");
    assert_eq!(mac.calendars.lock().series.len(), 1);

    mac.calendars.lock().ignores_removals = true;
    let deletion = json!({"id": id, "occurrenceDate": "2027-03-20", "confirmDelete": true});
    assert!(mac.refusal("calendar_delete_event", deletion).contains("still there"));
}

#[test]
fn undoing_a_deleted_series_keeps_its_gaps_and_its_moved_occurrences() {
    let mac = Mac::new();
    let id = mac.pottery(json!({"frequency": "weekly"}));
    mac.call(
        "calendar_delete_event",
        json!({"id": id, "occurrenceDate": "2027-03-09", "confirmDelete": true}),
    );
    mac.call(
        "calendar_update_event",
        json!({"id": id, "occurrenceDate": "2027-03-23", "start": "2027-03-25T18:00"}),
    );
    mac.undo(
        &mac.call("calendar_delete_event", json!({"id": id, "span": "allEvents", "confirmDelete": true})),
    );
    assert_eq!(mac.days_in_march(), [2, 16, 25, 30]);
    assert_eq!(mac.calendars.lock().series.len(), 1);
}

#[test]
fn an_event_with_attendees_needs_approval_and_says_what_an_undo_loses() {
    let mac = Mac::new();
    let created = mac.call("calendar_create_event", json!({"title": "Review", "start": "2027-03-01T10:00"}));
    let rui = StoredParticipant { url: Some("MAILTO:rui@example.org".to_owned()), ..Default::default() };
    mac.calendars.lock().series[0].first.attendees.push(rui);
    mac.refusal("changes_undo", json!({"changeId": created["changeId"]}));
    let deletion = json!({"id": created["created"]["id"], "confirmDelete": true});
    assert!(mac.refusal("calendar_delete_event", deletion.clone()).contains("rui@example.org"));
    let deleted = mac.ask("calendar_delete_event", deletion, Answer::Yes).unwrap();
    assert!(deleted["undoCannotRestore"].to_string().contains("attendees"), "{deleted}");
}

#[test]
fn any_write_to_a_series_can_be_undone() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..12 {
        let mac = Mac::in_zones("Europe/Lisbon", "Asia/Tokyo");
        mac.pottery(json!({"frequency": "weekly", "count": 8}));
        let listed = || mac.events("2027-01-01", "2027-12-31");
        let shape = |events: Value| ["title", "start", "end"].map(|key| column(&events, key));
        for step in 0..5 {
            let before = listed();
            let Some(chosen) = random.choice(before.as_array().unwrap()) else { break };
            let mut arguments = json!({"id": chosen["id"]});
            if chosen["isRecurring"] == true {
                arguments["occurrenceDate"] = chosen["occurrenceDate"].clone();
                arguments["span"] = ["thisEvent", "futureEvents", "allEvents"][random.usize(..3)].into();
            }
            let day = chosen["start"].as_str().unwrap()[..10].parse().unwrap_or(date(2027, 1, 1));
            let (tool, key, value) = match random.u8(..3) {
                0 => ("calendar_delete_event", "confirmDelete", json!(true)),
                1 => ("calendar_update_event", "title", json!(format!("Step {step}"))),
                _ => (
                    "calendar_update_event",
                    "start",
                    json!((day + 1.day()).at(8 + step, 0, 0, 0).to_string()),
                ),
            };
            arguments[key] = value;
            let result = mac.call(tool, arguments.clone());
            let after = listed();
            let undone = mac.undo(&result);
            assert_eq!(shape(listed()), shape(before), "undoing {tool} {arguments}");
            if random.bool() {
                mac.undo(&undone);
                assert_eq!(shape(listed()), shape(after), "redoing {tool} {arguments}");
            }
        }
    }
}

#[test]
fn a_calendar_without_a_title_is_marked_and_the_default_ranks_first() {
    use homeport_apple_apps::calendar::AppleCalendar;
    use homeport_apple_apps::event_kit::{Entity, StoredCalendar};
    use homeport_core::collection::Collections;

    let mac = Mac::new();
    let stored = |id: &str, title: &str, allows_modifications| {
        let (id, title) = (id.to_owned(), title.to_owned());
        (Entity::Event, StoredCalendar { id, title, allows_modifications, ..StoredCalendar::default() })
    };
    mac.calendars.lock().calendars.splice(..0, [stored("feed", "Feed", false), stored("blank", " ", true)]);
    let privacy = std::sync::Arc::new(mac.grants.clone());
    let source = AppleCalendar::new(jiff::tz::TimeZone::UTC, privacy, mac.calendars.opener());
    let listed = source.collections().unwrap();
    let facts: Vec<_> =
        listed.items.iter().map(|it| (&*it.id, it.default_rank, it.is_title_unreadable)).collect();
    assert_eq!(facts, [("feed", 2, false), ("blank", 1, true), ("home", 0, false)]);
    assert_eq!(listed.warnings.iter().map(|it| it.place.as_deref()).collect::<Vec<_>>(), [Some("blank")]);
}

#[test]
fn ending_a_series_part_way_keeps_its_past() {
    for (day, left) in [("2027-03-16", &[2, 9, 16][..]), ("2027-03-09", &[2, 9]), ("2027-03-02", &[2])] {
        let mac = Mac::new();
        let id = mac.pottery(json!({"frequency": "weekly"}));
        let end = json!({"id": id, "occurrenceDate": day, "span": "futureEvents", "clearRecurrence": true, "title": "Last"});
        let ended = mac.call("calendar_update_event", end);
        assert_eq!(
            (&ended["updated"]["title"], &ended["updated"]["recurrence"]),
            (&json!("Last"), &Value::Null)
        );
        assert_eq!(mac.days_in_march(), left);
        assert_eq!(mac.events(day, day)[0]["title"], "Last");
        mac.undo(&ended);
        assert_eq!(column(&mac.events("2027-03-01", "2027-03-31"), "title"), Value::from(["Pottery"; 5]));
    }
}

#[test]
fn a_change_to_later_occurrences_that_erases_the_earlier_ones_is_taken_back() {
    let mac = Mac::new();
    let id = mac.pottery(json!({"frequency": "weekly"}));
    mac.calendars.lock().never_splits = true;
    let later = json!({"id": id, "occurrenceDate": "2027-03-16", "span": "futureEvents", "title": "Glazing"});
    assert!(mac.refusal("calendar_update_event", later).contains("earlier occurrences too"));
    assert_eq!(mac.days_in_march(), [2, 9, 16, 23, 30]);
}

#[test]
fn a_new_calendar_goes_to_icloud_when_the_default_account_takes_none() {
    let mac = Mac::new();
    let create = json!({"action": "create", "name": "Trips"});
    mac.calendars.lock().calendars[0].1.source_id = "google".to_owned();
    assert!(mac.refusal("calendar_calendars", create.clone()).contains("does not let apps add"));
    let work =
        StoredCalendar { source_id: "work".into(), source_title: "Work".into(), ..calendar("w", "Work") };
    mac.calendars.lock().calendars.extend([work, calendar("family", "Family")].map(|it| (Entity::Event, it)));
    let created = mac.call("calendar_calendars", create);
    assert_eq!(mac.calendars.lock().calendars.last().unwrap().1.source_id, "icloud");
    mac.undo(&created);
    assert_eq!(mac.calendars.lock().calendars.len(), 4);
}
