//! A confidential recording's words leave by no path.

use std::sync::Arc;

use homeport_apple_data::voice_memos::VoiceMemos;
use homeport_core::Result;
use homeport_core::language_model::{Completion, LanguageModel, Prompt};
use homeport_core::recordings::{Observer, Recording, Transcriber, Transcript, TranscriptSource};
use homeport_core::search::Indexed;
use homeport_core::source::{Shared, Source, Status};

use homeport_gate::{Caller, Settings, Transport, Unattended};

use super::*;

const MARKER: &str = "mango";

#[test]
fn nothing_of_it_or_made_from_it_can_be_read() {
    let titled = |memo| Memo { title: Some(MARKER.into()), ..memo };
    let memos = [
        titled(memo("by-time", TUESDAY, MARKER)),
        titled(memo("by-words", MONDAY, &at_length("mango dose symptom therapy"))),
        titled(memo("outvoted", TUESDAY, &at_length("mango tempo encore sound check"))),
    ];
    let model = model(
        json!({ "title": MARKER, "summary": MARKER, "actionItems": [{ "task": MARKER, "owner": MARKER }] }),
    );
    let home = home_with(&memos, &model.url);
    let (session, mut replies) = (&mut home.session(), Vec::new());
    for Memo { id, .. } in &memos {
        let loosened =
            json!({ "id": id, "deliver": "both", "category": "band", "confirmMayLeaveMachine": true });
        assert!(session.error("voicememos_summarize", loosened).contains("confidential"));
    }
    assert!(prompts(&model).is_empty());
    for Memo { id, .. } in &memos {
        replies
            .push(session.ok("voicememos_transcript", json!({ "id": id, "segments": true, "maxWords": 1 })));
        let call = json!({ "id": id, "category": "band", "idempotencyKey": id });
        let filed = session.ok("voicememos_summarize", call.clone());
        assert_eq!(filed["remindersCreated"], 1, "{filed}");
        session.error("notes_read", json!({ "id": filed["note"]["id"] }));
        replies.extend([filed, session.ok("voicememos_summarize", call)]);
    }
    for folder in ["notes", "reminders"] {
        assert_eq!(texts_in(&home, folder).iter().filter(|text| text.contains(MARKER)).count(), 3);
    }
    let in_band = texts_in(&home, "notes/Band");
    assert_eq!(in_band.len(), 1, "only the recording that is classified as band is filed there");
    home.write("notes/A copy.md", &in_band[0]);
    let reminder = texts_in(&home, "reminders").into_iter().find(|text| text.contains(MARKER)).unwrap();
    home.write("reminders/Elsewhere/a copy.ics", reminder);

    let session = &mut home.session();
    for (tool, arguments) in [
        ("notes_query", json!({})),
        ("reminders_query", json!({ "status": "all" })),
        ("search", json!({ "query": MARKER })),
    ] {
        assert_eq!(session.ok(tool, arguments)["count"], 0, "{tool}");
    }
    replies.extend(["voicememos_list", "changes_list"].map(|tool| session.ok(tool, json!({}))));
    let everything = json!([replies, home.audit()]).to_string();
    assert!(!everything.contains(MARKER) && !everything.contains("dose"), "{everything}");
}

#[test]
fn a_file_that_is_named_after_its_title_goes_by_another_id() {
    let model = model(json!({ "summary": "Untitled, so the note is named after the file." }));
    let home = home!().env("HOMEPORT_LLM_URL", &model.url);
    home.config("[voicememos]\npath = \"recordings\"");
    home.write("categories.json", categories().to_string());
    for memo in [memo("About the mango", TUESDAY, "hello"), memo("Gig", THURSDAY, "hello")] {
        home.write(&format!("recordings/2027/{}", memo.file), memo.bytes());
    }
    let mut replies = vec![home.session().ok("voicememos_list", json!({}))];
    let [open, sealed] = [0, 1].map(|index| replies[0]["recordings"][index].clone());
    assert_eq!((&open["id"], &open["file"]), (&json!("2027/Gig.qta"), &json!("Gig.qta")));

    let session = &mut home.session();
    for tool in ["voicememos_transcript", "voicememos_transcribe", "voicememos_summarize"] {
        let reply = session.ok(tool, json!({ "id": sealed["id"] }));
        assert!(reply["id"] == sealed["id"] && reply["withheld"].is_string(), "{reply}");
        replies.push(reply);
    }
    replies.push(session.ok("changes_list", json!({})));
    assert!(!json!(replies).to_string().contains(MARKER), "{replies:?}");
    let by_name = session.error("voicememos_transcript", json!({ "id": "2027/About the mango.qta" }));
    assert!(by_name.contains("No recording is"), "{by_name}");
}

/// A transcriber with no cache, and a language model on another machine.
struct Elsewhere;

impl Source for Elsewhere {
    fn status(&self) -> Status {
        Status::Ok(String::new())
    }
}

impl Transcriber for Elsewhere {
    fn cached(&self, _: &Recording) -> Option<Shared<Transcript>> {
        None
    }

    fn transcribe(&self, _: &Recording, _: Observer<'_>) -> Result<Shared<Transcript>> {
        let (text, source) = (at_length("mango dose symptom therapy"), TranscriptSource::OnDevice);
        Ok(Indexed::shared(Transcript { text, source, language: None, segments: [].into() }))
    }

    fn keep_only(&self, _: &[Shared<Recording>], _: &str) -> Result<()> {
        Ok(())
    }
}

impl LanguageModel for Elsewhere {
    fn name(&self) -> &str {
        "elsewhere"
    }

    fn is_on_this_machine(&self) -> bool {
        false
    }

    fn complete(&self, _: &Prompt<'_>) -> Result<Completion> {
        panic!("a confidential transcript was sent to another machine")
    }
}

#[test]
fn a_new_transcript_is_judged_before_any_of_it_is_shown_or_sent() {
    let home = home_with(&[Memo { transcript: None, ..memo("new", MONDAY, "") }], &model("").url);
    let recordings = Arc::new(VoiceMemos::new(home.path("recordings"), true, |_| None));
    let app = homeport_apps::VoiceMemos::new(
        Ok(recordings),
        Ok(Arc::new(Elsewhere)),
        Ok(Arc::new(Elsewhere)),
        false,
    );
    let registry = homeport_apps::registry().app(app);
    let server =
        homeport_gate::Gate::new(Settings::new(home.path(""), jiff::tz::TimeZone::UTC), registry).unwrap();
    let call =
        |tool, arguments| server.call(&Caller::local(Transport::Stdio), tool, arguments, &Unattended).text;
    assert!(call("voicememos_list", json!({})).contains(r#""category":"unknown""#));
    for (tool, arguments) in [
        ("voicememos_transcript", json!({ "id": "new", "maxWords": 1 })),
        ("voicememos_transcribe", json!({ "id": "new" })),
        ("voicememos_summarize", json!({ "id": "new", "confirmMayLeaveMachine": true })),
    ] {
        let reply = call(tool, arguments);
        assert!(reply.contains("is confidential") && !reply.contains(MARKER), "{reply}");
    }
}

#[test]
fn a_replay_withholds_what_has_since_become_confidential() {
    let home = home_with(&[memo("gig", THURSDAY, "hello")], &model(json!({ "title": MARKER })).url);
    let (session, call) =
        (&mut home.session(), json!({ "id": "gig", "deliver": "both", "idempotencyKey": "k" }));
    assert_eq!(session.ok("voicememos_summarize", call.clone())["title"], MARKER);
    home.write(
        "categories.json",
        categories().to_string().replace("\"confidential\":false", "\"confidential\":true"),
    );
    let replay = session.ok("voicememos_summarize", call);
    assert!(replay["replayed"] == true && !replay.to_string().contains(MARKER), "{replay}");
}

#[test]
fn a_confidential_category_argument_seals_only_the_summary_and_says_so() {
    let model = model(json!({ "title": MARKER }));
    let home = home_with(&[memo("gig", THURSDAY, "hello")], &model.url);
    let session = &mut home.session();
    let filed = session.ok("voicememos_summarize", json!({ "id": "gig", "category": "clinic" }));
    let refused = session
        .error("voicememos_summarize", json!({ "id": "gig", "category": "clinic", "deliver": "both" }));
    for reply in [filed.to_string(), refused] {
        assert!(reply.contains("this summary is sealed") && !reply.contains(MARKER), "{reply}");
    }
    assert_eq!(session.ok("voicememos_transcript", json!({ "id": "gig" }))["text"], "hello");
}

#[test]
fn an_entry_that_protects_nothing_is_warned_of() {
    let home = home_with(&[memo("visit", TUESDAY, "hello")], &model("").url);
    assert!(home.call("voicememos_list", json!({})).ok().get("warnings").is_none());
    for (entry, flaw) in [
        (json!({ "Name": "clinic" }), "is skipped"),
        (json!({ "name": " " }), "is skipped"),
        (json!({ "name": "clinic", "window": { "startMinute": 540 } }), "without `weekdays`"),
        (json!({ "name": "clinic", "_note": 1, "windows": {} }), "unknown key `windows`"),
    ] {
        home.write("categories.json", json!({ "categories": [entry] }).to_string());
        for (tool, arguments) in
            [("voicememos_list", json!({})), ("voicememos_transcript", json!({ "id": "visit" }))]
        {
            let reply = home.call(tool, arguments).ok();
            assert!(reply["warnings"].to_string().contains(flaw), "{reply}");
        }
    }
}
