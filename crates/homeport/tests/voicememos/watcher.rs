//! The daemon's job that files new recordings. Each start of the daemon makes one pass.

use homeport_testkit::wait_for;

use super::*;

/// Runs the daemon until `watch-state.json` has something at `pointer`, and returns the file.
#[track_caller]
fn pass_until(home: &Home, pointer: &str) -> Value {
    let _daemon = home.daemon();
    wait_for(pointer, || {
        let state: Value = std::fs::read_to_string(home.path("watch-state.json")).ok()?.parse().ok()?;
        state.pointer(pointer).is_some().then_some(state)
    })
}

#[test]
fn a_new_recording_is_filed_at_its_second_sighting_and_old_ones_never() {
    let model = model(json!({ "title": "Set list" }));
    let old = memo("old", "2027-02-25T19:30:00Z", "hello");
    let home = home_with(std::slice::from_ref(&old), &model.url);
    pass_until(&home, "/processed/old");

    write_library(
        &home.path("recordings"),
        &[old, memo("gig", THURSDAY, "hello"), memo("walk", MONDAY, "hello")],
    )
    .unwrap();
    assert!(pass_until(&home, "/seen/walk")["processed"].get("gig").is_none());
    let processed = &pass_until(&home, "/processed/walk")["processed"];
    assert_eq!([&processed["gig"]["action"], &processed["walk"]["action"]], ["filed", "held-for-review"]);
    assert_eq!((prompts(&model).len(), home.files("notes/Band").len()), (1, 1));
    assert_eq!(home.audit()[0]["transport"], "observer");
}

#[test]
fn an_existing_state_file_is_kept_and_the_third_failure_is_the_last() {
    let model = Server::start(|_| response(500, ""));
    let memos =
        [memo("third", THURSDAY, "hello"), memo("first", TUESDAY, "hello"), memo("walk", MONDAY, "hello")];
    let home = home_with(&memos, &model.url);
    let at = "2027-03-05T10:00:00";
    let earlier = json!({ "seen": { "third": at, "first": at, "walk": at }, "attempts": { "third": 2 }, "_comment": "mine" });
    home.write("watch-state.json", earlier.to_string());
    let state = pass_until(&home, "/processed/walk");
    assert!(state["processed"]["third"]["action"] == "failed" && state["_comment"] == "mine", "{state}");
    assert!(
        state["attempts"] == json!({ "first": 1 }) && state["processed"].get("first").is_none(),
        "{state}"
    );
}

#[test]
fn a_model_that_is_away_costs_no_attempt() {
    let home =
        home_with(&[memo("gig", THURSDAY, "hello"), memo("walk", MONDAY, "hello")], "http://127.0.0.1:0");
    let at = "2027-03-05T10:00:00";
    home.write(
        "watch-state.json",
        json!({ "seen": { "gig": at, "walk": at }, "attempts": { "gig": 2 } }).to_string(),
    );
    let state = pass_until(&home, "/processed/walk");
    assert!(state["attempts"]["gig"] == 2 && state["processed"].get("gig").is_none(), "{state}");
}
