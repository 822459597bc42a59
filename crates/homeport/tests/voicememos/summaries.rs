//! Summarising, and filing the result.

use homeport_testkit::mock;
use serde_json::Value;

use super::*;

fn summary() -> Value {
    let items = json!([{ "task": "Book <b>the</b> hall", "owner": "Rui", "due": "Friday" }, { "task": "Tune", "due": "unspecified" }]);
    json!({ "title": "Set list", "summary": "Faster & louder.", "actionItems": items })
}

#[test]
fn a_summary_becomes_a_note_and_reminders_that_one_undo_takes_back() {
    let model = model(format!("<think>{{}}</think>```json\n{}\n```", summary()));
    let home = home_with(&[memo("gig", THURSDAY, "play faster")], &model.url);
    let session = &mut home.session();
    let call = json!({ "id": "gig", "deliver": "both", "idempotencyKey": "k" });
    let filed = session.ok("voicememos_summarize", call.clone());
    assert_eq!([&filed["category"], &filed["title"], &filed["note"]["folder"]], ["band", "Set list", "Band"]);
    assert!(
        filed["summary"] == summary() && filed["remindersCreated"] == 2 && filed["chunks"] == 1,
        "{filed}"
    );
    assert_eq!(session.ok("voicememos_summarize", call)["note"], filed["note"]);
    assert_eq!(prompts(&model).len(), 1);

    let note = session.ok("notes_read", json!({ "id": filed["note"]["id"] }));
    let lines =
        ["Set list", "2027-03-04 19:30 · 1.0 min · embedded transcript", "Summary", "Faster & louder."];
    assert_eq!(note["body"], lines.join("\n") + "\nTo do\nBook <b>the</b> hall (Rui, due Friday)\nTune");
    let reminder = &session.ok("reminders_query", json!({ "search": "hall" }))["reminders"][0];
    assert_eq!(reminder["notes"], "From the voice memo: gig.qta\nOwner: Rui\nStated due date: Friday");

    session.ok("changes_undo", json!({ "changeId": filed["changeId"] }));
    assert!(home.files("notes").is_empty());
    assert_eq!(session.ok("reminders_query", json!({}))["total"], 0);
}

#[test]
fn a_long_transcript_is_condensed_in_overlapping_parts() {
    let (model, said) =
        (model(summary()), (0..2_281).map(|number| format!("w{number} ")).collect::<String>());
    let home = home_with(&[memo("gig", THURSDAY, &said)], &model.url);
    let call = json!({ "id": "gig", "deliver": "return", "createReminders": false });
    assert_eq!(home.call("voicememos_summarize", call).ok()["chunks"], 3);
    let requests = prompts(&model);
    for (request, (first, last)) in requests.iter().zip([(0, 1199), (1080, 2279), (2160, 2280)]) {
        let part = request["messages"][1]["content"].as_str().unwrap();
        assert!(part.starts_with(&format!("w{first} ")) && part.ends_with(&format!("w{last} /no_think")));
    }
    assert_eq!(
        requests.iter().map(|request| &request["max_tokens"]).collect::<Vec<_>>(),
        [700, 700, 700, 1400]
    );
    assert!(home.files("notes").is_empty());
}

#[test]
fn what_cannot_be_delivered_fails_before_the_model_is_asked() {
    let model = model(summary());
    let memos = [memo("gig", THURSDAY, "hello"), memo("walk", MONDAY, "hello"), memo("hum", THURSDAY, "")];
    let home = home_with(&memos, &model.url);
    let session = &mut home.session();
    for (call, cause) in [
        (json!({ "id": "gig", "folder": "Nowhere" }), "No note folder"),
        (json!({ "id": "gig", "remindersList": "Nowhere" }), "no list"),
        (json!({ "id": "hum" }), "No speech"),
        (json!({ "id": "walk", "deliver": "return" }), "confirmMayLeaveMachine"),
        (json!({ "id": "walk", "deliver": "return", "category": "band" }), "confirmMayLeaveMachine"),
    ] {
        let error = session.error("voicememos_summarize", call);
        assert!(error.contains(cause), "{error}");
    }
    assert!(prompts(&model).is_empty());
    let confirmed = json!({ "id": "walk", "deliver": "return", "confirmMayLeaveMachine": true });
    assert_eq!(session.ok("voicememos_summarize", confirmed)["leftThisMachine"], true);
}

#[test]
fn a_babbling_model_changes_nothing_and_is_not_quoted() {
    let home = home_with(&[memo("gig", THURSDAY, "hello")], &model("mango {papaya").url);
    let error = home.call("voicememos_summarize", json!({ "id": "gig" })).error();
    assert!(error.contains("no usable JSON") && !error.contains("mango"), "{error}");
    assert!(home.files("notes").is_empty());
}

#[test]
fn a_summary_filed_in_a_write_only_folder_is_withheld() {
    let home = home_with(&[memo("gig", THURSDAY, "hello")], &model(summary()).url);
    home.policy(json!({ "readBlockedNoteFolders": ["Band"] }));
    let filed = home.call("voicememos_summarize", json!({ "id": "gig", "deliver": "both" })).ok();
    assert!(filed["withheld"].is_string() && filed["note"]["id"].is_string(), "{filed}");
    assert!(!filed.to_string().contains("Set list") && !filed.to_string().contains("louder"));
    assert!(texts_in(&home, "notes")[0].contains("louder"));
}

#[test]
#[ignore = "needs llama-server and a model"]
fn a_real_model_summarises_a_recording() {
    let llama = homeport_testkit::Llama::start();
    let said =
        "The band meets on Friday. We play the new song faster, and Rui books the hall for the concert.";
    let home = home_with(&[memo("gig", THURSDAY, said)], &llama.url);
    let filed = home.call("voicememos_summarize", json!({ "id": "gig", "deliver": "both" })).ok();
    let note = home.call("notes_read", json!({ "id": filed["note"]["id"] })).ok();
    assert_eq!(note["title"], filed["title"]);
    let body = note["body"].as_str().unwrap().to_lowercase();
    assert!(["friday", "song", "hall", "concert"].iter().any(|word| body.contains(word)), "{body}");
}

#[test]
fn no_prompt_of_a_very_long_recording_outgrows_a_small_context_and_a_cut_is_reported() {
    let said: String = (0..12_000).map(|number| format!("w{number} ")).collect();
    for (finish_reason, prompt_tokens, is_cut) in
        [("stop", 2_000, false), ("length", 2_000, true), ("stop", 512, true)]
    {
        let model = mock::Server::start(move |request| {
            let content = if request.body.contains("json_schema") {
                summary().to_string()
            } else {
                "note ".repeat(400)
            };
            let choice = json!({ "message": { "content": content }, "finish_reason": finish_reason });
            mock::response(
                200,
                json!({ "choices": [choice], "usage": { "prompt_tokens": prompt_tokens } }).to_string(),
            )
        });
        let home = home_with(&[memo("gig", THURSDAY, &said)], &model.url);
        let call = json!({ "id": "gig", "createReminders": false, "confirmMayLeaveMachine": true });
        let filed = home.call("voicememos_summarize", call).ok();
        let words =
            |request: &Value| request["messages"][1]["content"].as_str().unwrap().split_whitespace().count();
        assert_eq!(prompts(&model).iter().map(words).max(), Some(1_201));
        let note = String::from_utf8(home.files("notes").into_values().collect::<Vec<_>>().concat()).unwrap();
        assert_eq!(
            [filed["warnings"].to_string(), note].map(|text| text.contains("ran out of room")),
            [is_cut; 2]
        );
    }
}
