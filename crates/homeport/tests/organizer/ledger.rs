//! Pins, corrections and the file that holds them.

use super::*;

const SURE: [&str; 3] = ["Garden"; 3];
const UNSURE: [&str; 3] = ["Garden", "Work", "Garden"];

#[test]
fn the_owners_changes_pin_teach_and_clear_marks() {
    let model = Model::voting(&[
        ("moved", SURE),
        ("both", SURE),
        ("gone", SURE),
        ("kept", SURE),
        ("held", UNSURE),
        ("vague", UNSURE),
        ("clearer", SURE),
    ]);
    let home = with_inbox(&["moved", "both", "gone", "kept", "held", "vague"], &model);
    let mut session = home.session();
    route(&mut session);
    update(&mut session, "moved", json!({ "list": "Inbox" }));
    update(&mut session, "both", json!({ "list": "Errands", "title": "Collect compost" }));
    update(&mut session, "held", json!({ "list": "Work" }));
    update(&mut session, "vague", json!({ "title": "clearer" }));
    let gone = id(&mut session, "gone");
    session.ok("reminders_delete", json!({ "id": gone, "confirmDelete": true }));
    model.questions();

    let result = session.ok("reminders_route", json!({}));
    assert_eq!(
        sorted(text_column(&result["corrections"], "kind")),
        ["resolved-hold", "rewritten", "routing", "routing", "vanished"]
    );
    assert_eq!(
        (&result["learned"], text_column(&result["proposals"], "title")),
        (&json!(3), vec!["clearer"])
    );
    assert!(model.questions()[0].contains(r#"{"list":"Errands","title":"Collect compost"}"#));
    assert_eq!(["held", "clearer"].map(|title| standing(&mut session, title)), ["Work none", "Inbox none"]);
    let claims = ledger(&home)["claims"].take();
    assert_eq!(
        ["Collect compost", "held", "kept", "moved"]
            .map(|title| claims[id(&mut session, title)]["pinned"] == true),
        [true, true, false, true]
    );

    session.ok("reminders_lists", json!({ "action": "rename", "list": "Garden", "name": "Yard" }));
    assert_eq!(session.ok("reminders_route", json!({ "limit": 0 }))["corrections"], json!([]));
    assert_eq!(ledger(&home)["claims"][id(&mut session, "kept")]["routedTo"], "Yard");
}

#[test]
fn an_older_ledger_keeps_its_pins_and_corrections() {
    let model = Model::voting(&[("new", SURE)]);
    let home = with_inbox(&["pinned", "new"], &model);
    let claim = |pinned: bool, list: &str, hash: &str| json!({ "routedTo": list, "titleHash": hash, "at": "2026-03-02T08:00:00Z", "markedLowPriority": false, "pinned": pinned });
    let corrections: Vec<Value> = (0..30)
        .map(|n| json!({ "title": format!("Lesson {n}."), "from": "Garden", "to": "Errands", "at": "2026-03-03T18:10:00Z", "embedding": [0.5] }))
        .collect();
    let mut session = home.session();
    let [pinned, report] = ["pinned", "Send report"].map(|title| id(&mut session, title));
    let old = json!({
        "claims": { &pinned: claim(true, "Garden", "0"), report: claim(false, "Renamed since", "a44d35311325e654") },
        "corrections": corrections,
    });
    home.write(LEDGER, format!("\u{FEFF}{old}\r\n"));
    let result = route(&mut session);
    assert_eq!(
        (text_column(&result["proposals"], "title"), &result["corrections"]),
        (vec!["new"], &json!([]))
    );
    let question = &model.questions()[0];
    assert!(question.contains("Lesson 22.") && !question.contains("Lesson 21."));
    let new = ledger(&home);
    assert_eq!(
        (&new["claims"][&pinned], &new["corrections"]),
        (&old["claims"][&pinned], &old["corrections"])
    );
}

#[test]
fn an_unreadable_ledger_stops_both_tools_and_is_kept() {
    let model = Model::voting(&[]);
    let home = with_inbox(&["task"], &model);
    for broken in ["", "{\"claims\": {\"a\": ", "[]", r#"{"corrections": "Secret title"}"#] {
        home.write(LEDGER, broken);
        for tool in ["reminders_route", "reminders_schedule"] {
            let error = home.call(tool, json!({ "dryRun": false })).error();
            assert!(error.contains(LEDGER) && !error.contains("Secret"), "{error}");
        }
        assert_eq!(std::fs::read_to_string(home.path(LEDGER)).unwrap(), broken);
    }
}

#[test]
fn several_processes_lose_none_of_each_others_claims() {
    let model = Model::answering(|_| "Garden".to_owned());
    let home = with_inbox(&["a", "b", "c", "d"], &model);
    std::thread::scope(|scope| {
        for tool in ["reminders_route", "reminders_schedule", "reminders_route", "reminders_route"] {
            scope.spawn(|| home.call(tool, json!({ "dryRun": false })).ok());
        }
    });
    let (ledger, mut session) = (ledger(&home), home.session());
    assert_eq!(
        ["a", "b", "c", "d"].map(|title| ledger["claims"][id(&mut session, title)]["routedTo"].as_str()),
        [Some("Garden"); 4]
    );
    assert_eq!(ledger["corrections"], json!([]));
}

#[test]
fn a_hidden_or_unreadable_list_tells_nothing_and_keeps_its_claims() {
    let model = Model::voting(&[
        ("orchid", SURE),
        ("fern", ["Work"; 3]),
        ("moss", ["Work"; 3]),
        ("next", ["Errands"; 3]),
    ]);
    let home = with_inbox(&["orchid", "fern", "moss"], &model);
    let mut session = home.session();
    route(&mut session);
    update(&mut session, "fern", json!({ "list": "Garden" }));
    assert_eq!(route(&mut session)["learned"], 1);
    update(&mut session, "moss", json!({ "list": "Garden" }));
    session.ok("reminders_create", json!({ "title": "next", "list": "Inbox" }));
    let before = ledger(&home);
    model.questions();

    home.policy(json!({ "hidden": { "lists": ["Garden"] } }));
    let result = session.ok("reminders_route", json!({}));
    let seen = format!("{result} {:?}", model.questions());
    assert!(["Garden", "orchid", "fern", "moss", "weeds"].iter().all(|word| !seen.contains(word)), "{seen}");
    assert_eq!((&result["learned"], &result["routed"]), (&json!(0), &json!(1)));
    let mut refusal =
        |list: &str| session.error("reminders_route", json!({ "from": list })).replace(list, "");
    assert_eq!(refusal("Garden"), refusal("Nowhere"));
    assert_eq!(ledger(&home), before);

    home.policy(json!({}));
    let orchid = id(&mut session, "orchid");
    let is_orchid = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains("SUMMARY:orchid");
    let (file, _) = home.files("lists").into_iter().find(|(_, bytes)| is_orchid(bytes)).unwrap();
    home.write(&format!("lists/{}", file.display()), "BEGIN:VCALENDAR\r\nBEGIN:VTODO\r\nUID:orch");
    session.ok("reminders_route", json!({ "limit": 0 }));
    assert_eq!(ledger(&home)["claims"][&orchid], before["claims"][&orchid]);
}

#[test]
fn an_undone_routing_is_no_correction() {
    let model = Model::voting(&[("moved", SURE), ("held", UNSURE)]);
    let home = with_inbox(&["moved", "held"], &model);
    let mut session = home.session();
    let change = route(&mut session)["changeId"].take();
    session.ok("changes_undo", json!({ "changeId": change }));
    let again = session.ok("reminders_route", json!({ "limit": 0 }));
    assert_eq!((&again["corrections"], &again["learned"]), (&json!([]), &json!(0)));
    assert_eq!(ledger(&home)["claims"], json!({}));
}
