//! Votes and what comes of them.

use std::time::Duration;

use homeport_testkit::eventually;

use super::*;

#[test]
fn only_three_equal_votes_move_a_reminder() {
    let model = Model::voting(&[
        ("sure", ["Garden"; 3]),
        ("split", ["Garden", "Errands", "Garden"]),
        ("urgent", ["Errands", "Garden", "Work"]),
        ("patchy", ["Garden", "fail", "Garden"]),
        ("lost", ["babble", "garden", "Inbox"]),
    ]);
    let home = with_inbox(&["sure", "split", "urgent", "patchy", "lost"], &model);
    let mut session = home.session();
    update(&mut session, "urgent", json!({ "priority": "high" }));
    let before = home.files("lists");
    let dry = session.ok("reminders_route", json!({}));
    assert_eq!(dry["destinations"], json!(["Errands", "Garden", "Work"]));
    assert!(home.files("lists") == before && !home.path(LEDGER).exists());

    let result = route(&mut session);
    let proposal = json!([{ "id": id(&mut session, "sure"), "title": "sure", "list": "Garden", "votes": "3/3", "runnerUp": "Work" }]);
    assert_eq!((&result["proposals"], &dry["proposals"]), (&proposal, &proposal));
    assert_eq!(sorted(text_column(&result["heldBack"], "title")), ["patchy", "split", "urgent"]);
    let split = result["heldBack"].as_array().unwrap().iter().find(|row| row["title"] == "split").unwrap();
    assert_eq!(
        [&split["votes"], &split["runnerUp"], &split["marked"]],
        [&json!("2/3"), &json!("Errands"), &json!(true)]
    );
    assert_eq!(text_column(&result["failed"], "title"), ["lost"]);
    let standings = ["sure", "split", "urgent", "patchy", "lost"].map(|title| standing(&mut session, title));
    assert_eq!(standings, ["Garden none", "Inbox low", "Inbox high", "Inbox none", "Inbox none"]);

    let again = route(&mut session);
    assert_eq!((&again["considered"], text_column(&again["heldBack"], "title")), (&json!(2), vec!["patchy"]));
}

#[test]
fn a_model_that_always_picks_the_first_option_moves_nothing() {
    let model = Model::answering(|question| question.split('"').nth(1).unwrap().to_owned());
    let home = with_inbox(&["task"], &model);
    let mut session = home.session();
    assert_eq!(text_column(&session.ok("reminders_route", json!({}))["heldBack"], "votes"), ["1/3"]);
    assert!(model.questions()[0].contains("Pull weeds"));
    let of_two = session.ok("reminders_route", json!({ "excludeLists": ["Work"] }));
    assert_eq!(text_column(&of_two["heldBack"], "votes"), ["2/3"]);
    assert!(session.error("reminders_route", json!({ "excludeLists": ["Wrok"] })).contains("Wrok"));
    assert!(
        session
            .error("reminders_route", json!({ "excludeLists": ["Work", "Garden", "Errands"] }))
            .contains("no other")
    );
}

#[test]
fn a_failing_or_babbling_model_is_an_error_and_changes_nothing() {
    for (answer, asked) in [("babble", 15), ("fail", 9)] {
        let model = Model::answering(|_| answer.to_owned());
        let home = with_inbox(&["a", "b", "c", "d", "e"], &model);
        let before = home.files("lists");
        let error = home.call("reminders_route", json!({ "dryRun": false })).error();
        assert!(error.contains("language model") && !error.contains("Once upon"), "{error}");
        assert!(home.files("lists") == before && !home.path(LEDGER).exists());
        assert_eq!(model.questions().len(), asked);
    }
    let without_model = with_reminders(&[("Inbox", "a", "SUMMARY:a"), ("Work", "b", "SUMMARY:b")]);
    assert!(without_model.call("reminders_route", json!({})).error().contains("language model"));
}

#[test]
fn other_writes_pass_a_thinking_model_and_win() {
    let ((thinking, is_thinking), (go, may_go)) =
        (std::sync::mpsc::channel(), std::sync::mpsc::channel::<()>());
    let model = Model::answering(move |_| {
        thinking.send(()).unwrap();
        let _ = may_go.recv();
        "Garden".to_owned()
    });
    let home = with_inbox(&["task"], &model);
    let mut session = home.session();
    session.begin("tools/call", json!({ "name": "reminders_route", "arguments": { "dryRun": false } }));
    is_thinking.recv_timeout(Duration::from_secs(60)).unwrap();
    update(&mut session, "task", json!({ "list": "Work" }));
    drop(go);
    let result = homeport_testkit::ToolReply::of(&session.next_response()).ok();
    assert!(text_column(&result["failed"], "error")[0].contains("changed"));
    assert_eq!(standing(&mut session, "task"), "Work none");
}

#[test]
fn the_daemon_routes_by_itself_and_audits_each_move() {
    let model = Model::voting(&[("rake", ["Garden"; 3]), ("post", ["Errands"; 3])]);
    let home = with_inbox(&["rake", "post"], &model).env("HOMEPORT_AUTO_ROUTE", "1");
    let _daemon = home.daemon();
    eventually("two moves are audited", || home.audit().len() >= 2);
    let audit = json!(home.audit());
    assert_eq!(sorted(text_column(&audit, "to")), ["Errands", "Garden"]);
    assert_eq!(
        (text_column(&audit, "transport"), text_column(&audit, "votes")),
        (vec!["observer"; 2], vec!["3/3"; 2])
    );
    assert_eq!(audit[0]["auto"], true);
    let mut session = home.session();
    assert_eq!(standing(&mut session, "rake"), "Garden none");
    session.ok("changes_undo", json!({ "changeId": audit[0]["changeId"] }));
    assert_eq!(
        standing(&mut session, if audit[0]["to"] == "Garden" { "rake" } else { "post" }),
        "Inbox none"
    );
}

#[test]
#[ignore = "needs llama-server"]
fn a_real_model_votes_for_real_lists() {
    let home = with_reminders(&[
        ("Inbox", "roses", "SUMMARY:Prune the roses"),
        ("Garden", "weeds", "SUMMARY:Pull weeds"),
        ("Work", "report", "SUMMARY:Send report"),
    ]);
    let llama = homeport_testkit::Llama::start();
    let home = home.env("HOMEPORT_LLM_URL", &llama.url);
    let mut session = home.session();
    let result = route(&mut session);
    // A small model may be wrong or unsure, but every vote must count.
    let expected = match result["proposals"][0]["list"].as_str() {
        Some(list) => format!("{list} none"),
        None => "Inbox low".to_owned(),
    };
    assert_eq!(standing(&mut session, "Prune the roses"), expected, "{result}");
}
