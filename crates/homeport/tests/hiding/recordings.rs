//! What can be learnt about a recording that is confidential or deleted.

use std::fs;

use homeport_invented::recordings::{Memo, write_library};
use homeport_system::sha256_hex;
use homeport_testkit::Home;
use serde_json::json;

use super::{MARKER, files_with};
use crate::snapshots::fixtures::{cache_transcript, march, offline_home, write_categories};

/// Days of March: in no category's window, and in that of the confidential one.
const MONDAY: usize = 4;
const TUESDAY: usize = 5;

fn home() -> Home {
    let home = offline_home("[voicememos]\npath = \"recordings\"");
    write_categories(&home);
    home
}

#[test]
fn three_strong_terms_seal_a_recording_of_any_length() {
    let padding = " and so on".repeat(18);
    for (said, is_sealed) in [
        (format!("dose symptom therapy diagnosis {MARKER} too{padding}"), true),
        (format!("Dose, symptom, THERAPY: {MARKER}"), true),
        (format!("dose symptom therapy tempo encore chorus tempo encore {MARKER}"), true),
        (format!("dose dose symptom symptom {MARKER}{padding}"), false),
    ] {
        for is_embedded in [true, false] {
            let home = home();
            let memo = Memo::new("memo.m4a", march(MONDAY), is_embedded.then_some(&said));
            write_library(&home.path("recordings"), &[memo]).unwrap();
            if !is_embedded {
                cache_transcript(&home, "memo.m4a", &said);
            }
            let mut session = home.session();
            let transcript = session.ok("voicememos_transcript", json!({ "id": "memo" }));
            assert_eq!(transcript.to_string().contains(MARKER), !is_sealed, "{said}: {transcript}");
            assert_eq!(session.ok("search", json!({ "query": MARKER }))["count"] == 0, is_sealed, "{said}");
            let summary = json!({ "id": "memo", "deliver": "return", "confirmMayLeaveMachine": true });
            assert_eq!(session.call("voicememos_summarize", summary).is_error, is_sealed, "{said}");
        }
    }
}

#[test]
fn a_deleted_recordings_transcript_goes_with_the_next_call_and_the_others_stay() {
    for kind in ["Apple's library", "a folder", "a subfolder"] {
        let home = home();
        let memos = ["kept.m4a", "gone.m4a"].map(|file| Memo::new(file, march(MONDAY), None));
        let folder = if kind == "a subfolder" { "Walks/" } else { "" };
        for (memo, said) in memos.iter().zip(["lasting words", MARKER]) {
            let path = format!("{folder}{}", memo.file);
            home.write(&format!("recordings/{path}"), memo.bytes());
            if kind == "Apple's library" {
                write_library(&home.path("recordings"), &memos).unwrap();
            }
            cache_transcript(&home, &if folder.is_empty() { path } else { sha256_hex(path) }, said);
        }
        let mut session = home.session();
        assert_eq!(session.ok("search", json!({ "query": MARKER }))["count"], 1, "{kind}");

        // A disk that is not mounted has lost nothing.
        fs::rename(home.path("recordings"), home.path("unmounted")).unwrap();
        session.error("voicememos_list", json!({}));
        fs::create_dir(home.path("recordings")).unwrap();
        assert_eq!(session.ok("voicememos_list", json!({}))["total"], 0);
        // Nor has a library that another one stands in for.
        home.write("recordings/other.m4a", memos[0].bytes());
        assert_eq!(home.call("voicememos_list", json!({})).ok()["total"], 1);
        fs::remove_dir_all(home.path("recordings")).unwrap();
        fs::rename(home.path("unmounted"), home.path("recordings")).unwrap();
        assert_eq!(session.ok("search", json!({ "query": MARKER }))["count"], 1, "{kind}");

        fs::remove_file(home.path(&format!("recordings/{folder}gone.m4a"))).unwrap();
        if kind == "Apple's library" {
            let database = rusqlite::Connection::open(home.path("recordings/CloudRecordings.db")).unwrap();
            database.execute_batch("DELETE FROM ZCLOUDRECORDING WHERE ZUNIQUEID = 'gone'").unwrap();
        }
        assert_eq!(session.ok("voicememos_list", json!({}))["total"], 1);
        let left = files_with(&home, MARKER);
        assert!(left.is_empty(), "{kind}: {left:?}");
        assert_eq!(
            home.call("voicememos_transcript", json!({ "id": "kept.m4a" })).ok()["text"],
            "lasting words"
        );
    }
}

#[test]
fn the_last_recordings_transcript_goes_too_but_never_by_doctor() {
    let home = home().env("PATH", "");
    home.write("recordings/only.m4a", Memo::new("only.m4a", march(MONDAY), None).bytes());
    cache_transcript(&home, "only.m4a", MARKER);
    assert_eq!(home.call("search", json!({ "query": MARKER })).ok()["count"], 1);
    fs::remove_file(home.path("recordings/only.m4a")).unwrap();
    home.run(&["doctor"]);
    assert_eq!(files_with(&home, MARKER).len(), 1);
    assert_eq!(home.call("voicememos_list", json!({})).ok()["total"], 0);
    assert!(files_with(&home, MARKER).is_empty());
}

#[test]
fn only_its_listed_id_finds_a_confidential_recording_that_is_named_after_its_title() {
    for (paths, is_apples) in [
        (&["Biopsy.m4a"][..], false),
        (&["Clinic/Biopsy.m4a"], false),
        (&["Biopsy.m4a", "Biopsy.qta"], false),
        (&["Biopsy.m4a"], true),
    ] {
        let home = home();
        for path in paths {
            let memo = Memo::new(path, march(TUESDAY), Some(MARKER));
            home.write(&format!("recordings/{path}"), memo.bytes());
            if is_apples {
                let memo = Memo { id: "A1".into(), title: Some("Biopsy".into()), ..memo };
                write_library(&home.path("recordings"), &[memo]).unwrap();
            }
        }
        let mut session = home.session();
        let listed = session.ok("voicememos_list", json!({}));
        assert!(!listed.to_string().contains("Biopsy"), "{listed}");

        let digest = format!("sealed-{}", &sha256_hex(paths[0])[..16]);
        for guess in ["Biopsy", "Biopsy.m4a", paths[0], &digest] {
            for tool in ["voicememos_transcript", "voicememos_transcribe", "voicememos_summarize"] {
                let [right, wrong] = [guess, "Holiday"]
                    .map(|id| session.call(tool, json!({ "id": id })).unfenced().replace(id, "GUESS"));
                assert_eq!(right, wrong, "{tool} {guess} among {paths:?}");
            }
        }
        let by_id = json!({ "id": listed["recordings"][0]["id"] });
        for found in [
            session.ok("voicememos_transcript", by_id.clone()),
            home.call("voicememos_transcript", by_id.clone()).ok(),
        ] {
            assert!(found["id"] == by_id["id"] && found["withheld"].is_string(), "{found}");
        }
    }
}
