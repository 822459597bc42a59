//! Reminders over EventKit.

use homeport_apple_apps::components::Components;
use homeport_apple_apps::event_kit::StoredAlarm;
use serde_json::json;

use crate::apple_apps::{Mac, column};

#[test]
fn a_due_date_gets_no_time_and_midnight_stays_one() {
    let mac = Mac::in_zones("America/Sao_Paulo", "Asia/Tokyo");
    for due in ["2027-05-14", "2027-05-14T00:00:00-03:00"] {
        assert_eq!(
            mac.call("reminders_create", json!({"title": "Return books", "due": due}))["created"]["due"],
            due
        );
    }
    let day = Components { year: Some(2027), month: Some(5), day: Some(14), ..Components::default() };
    let zone = Some("America/Sao_Paulo".to_owned());
    let midnight = Components { hour: Some(0), minute: Some(0), second: Some(0), zone, ..day.clone() };
    let stored = &mac.calendars.lock().reminders;
    assert_eq!((&stored[0].due, stored[0].item.alarms.len()), (&Some(day), 0));
    assert_eq!((&stored[1].due, stored[1].item.alarms.len()), (&Some(midnight), 1));
}

#[test]
fn rescheduling_moves_the_start_and_keeps_an_alarm_that_callers_cannot_see() {
    let mac = Mac::new();
    let id =
        mac.call("reminders_create", json!({"title": "Renew", "due": "2027-05-14"}))["created"]["id"].take();
    let in_the_car = StoredAlarm { proximity: 1, ..StoredAlarm::default() };
    mac.calendars.lock().reminders[0].start.as_mut().unwrap().day = Some(10);
    mac.calendars.lock().reminders[0].item.alarms.push(in_the_car.clone());
    let updated = mac.call("reminders_update", json!({"id": id, "due": "2027-05-07", "clearAlarms": true}));
    assert_eq!(updated["updated"]["alarms"], json!(null));
    let stored = &mac.calendars.lock().reminders[0];
    assert_eq!((stored.start.as_ref().unwrap().day, &stored.item.alarms), (Some(3), &vec![in_the_car]));
}

#[test]
fn undoing_the_completion_of_a_repeating_reminder_removes_the_completed_copy() {
    let mac = Mac::new();
    let ferns = json!({"title": "Water ferns", "due": "2027-03-04", "recurrence": {"frequency": "weekly"}});
    let id = mac.call("reminders_create", ferns)["created"]["id"].take();
    let dues = || column(&mac.call("reminders_query", json!({"status": "all"}))["reminders"], "due");
    let completed = mac.call("reminders_complete", json!({"id": id}));
    assert_eq!(dues(), json!(["2027-03-04", "2027-03-11"]));
    mac.undo(&completed);
    assert_eq!(dues(), json!(["2027-03-04"]));
}

#[test]
fn a_fetch_that_delivers_nil_is_an_error_and_never_an_empty_list() {
    let mac = Mac::new();
    mac.call("reminders_lists", json!({"action": "create", "name": "Shed"}));
    mac.call("reminders_create", json!({"title": "Oil the gate", "list": "Shed"}));
    mac.calendars.lock().delivers_nil = true;
    assert!(mac.refusal("reminders_query", json!({})).contains("no usable answer"));
    mac.refusal(
        "reminders_lists",
        json!({"action": "merge", "from": "Shed", "into": "Inbox", "confirmMerge": true}),
    );
    assert_eq!(mac.calendars.lock().reminders.len(), 1);
}

#[test]
fn a_list_that_also_holds_events_is_not_deleted() {
    let mac = Mac::new();
    mac.call("reminders_lists", json!({"action": "create", "name": "Both"}));
    mac.call("reminders_create", json!({"title": "Oil the gate", "list": "Both"}));
    mac.calendars.lock().calendars[2].1.is_mixed = true;
    let refusal =
        mac.refusal("reminders_lists", json!({"action": "delete", "list": "Both", "confirmDelete": true}));
    assert!(refusal.contains("both events and reminders"), "{refusal}");
    assert_eq!(mac.calendars.lock().reminders.len(), 1);
}

#[test]
fn a_reminder_moves_into_a_shared_list_as_a_copy_and_comes_back_with_one_undo() {
    let mac = Mac::new();
    let shared =
        mac.call("reminders_lists", json!({"action": "create", "name": "Groceries"}))["created"]["id"].take();
    mac.calendars.lock().shared_lists.push(shared.as_str().unwrap().to_owned());
    let milk = json!({"title": "Milk", "notes": "Oat", "due": "2027-03-04T09:00", "priority": "high"});
    let mut before = mac.call("reminders_create", milk)["created"].take();
    let only = || {
        let found = mac.call("reminders_query", json!({}));
        assert_eq!(found["total"], 1);
        found["reminders"][0].clone()
    };
    let moved = mac.call("reminders_update", json!({"id": before["id"], "list": "Groceries"}));
    assert!(moved["undoCannotRestore"][0].as_str().unwrap().contains("moved by copying"), "{moved}");
    assert_eq!((&only()["id"], &only()["list"]), (&moved["updated"]["id"], &json!("Groceries")));
    for key in ["title", "notes", "due", "priority", "alarms"] {
        assert_eq!(only()[key], before[key]);
    }
    mac.undo(&moved);
    before["id"] = only()["id"].take();
    assert_eq!(only(), before);

    let merge = json!({"action": "merge", "from": "Inbox", "into": "Groceries", "confirmMerge": true});
    assert_eq!(mac.call("reminders_lists", merge)["moved"], 1);
    assert_eq!(only()["list"], "Groceries");
}
