use homeport_testkit::home;
use serde_json::json;

use crate::gate::{PHONE, phone_with};

#[test]
fn a_repeated_key_answers_again_without_acting_even_after_a_restart() {
    let home = home!();
    let arguments = json!({ "title": "Water ferns", "idempotencyKey": "k" });
    let mut session = home.session();
    let first = session.ok("reminders_create", arguments.clone());
    let again = session.call("reminders_create", arguments.clone());
    assert!(again.is_fenced());
    assert_eq!((&again.ok()["created"], &again.ok()["replayed"]), (&first["created"], &json!(true)));

    drop(session);
    let later = home.call("reminders_create", arguments).ok();
    assert_eq!((&later["created"]["id"], &later["changeId"]), (&first["created"]["id"], &first["changeId"]));
    assert!(later["replayed"] == true && later["created"].get("title").is_none());
    assert!(
        home.call("reminders_create", json!({ "title": "Other", "idempotencyKey": "k" }))
            .error()
            .contains("other arguments")
    );
    assert_eq!(home.call("reminders_query", json!({})).ok()["total"], 1);
}

#[test]
fn only_real_writes_take_a_key_and_only_for_their_caller_and_tool() {
    let home = home!();
    let daemon = home.policy(phone_with(&["read", "write"])).daemon();
    let create = json!({ "title": "Post", "idempotencyKey": "k" });
    home.call("reminders_create", json!({ "title": "Post", "list": "Nowhere", "idempotencyKey": "k" }))
        .error();
    let id = home.call("reminders_create", create.clone()).ok()["created"]["id"].clone();
    assert!(daemon.call(PHONE, "reminders_create", create).ok().get("replayed").is_none());

    assert_eq!(
        home.call("reminders_delete", json!({ "id": id, "idempotencyKey": "k" })).ok()["deleted"],
        false
    );
    assert_eq!(home.audit().last().unwrap()["preview"], true);
    assert_eq!(
        home.call("reminders_delete", json!({ "id": id, "confirmDelete": true, "idempotencyKey": "k" })).ok()
            ["deleted"]["id"],
        id
    );
}

#[test]
fn racing_retries_from_several_processes_write_once() {
    let home = home!();
    let daemons = [home.policy(phone_with(&["read", "write"])).daemon(), home.daemon()];
    let ids: Vec<_> = std::thread::scope(|threads| {
        let create = |racer: usize| {
            daemons[racer % 2].call(
                PHONE,
                "reminders_create",
                json!({ "title": "Once", "idempotencyKey": "k" }),
            )
        };
        let racers: Vec<_> =
            (0..8).map(|racer| threads.spawn(move || create(racer).ok()["created"]["id"].clone())).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    });
    assert!(ids.iter().all(|id| id.is_string() && *id == ids[0]));
    assert_eq!(home.call("reminders_query", json!({})).ok()["total"], 1);
}
