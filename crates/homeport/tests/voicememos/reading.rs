//! Listing recordings and reading transcripts.

use super::*;

#[test]
fn a_list_is_classified_filtered_and_paged() {
    let memos = [
        memo("by-time", THURSDAY, "hello"),
        memo("clinic", TUESDAY, "hello"),
        memo("by-words", MONDAY, &at_length("Tempo, sound check, encore")),
        memo("other", "2027-02-01T10:00:00Z", "hello"),
    ];
    let home = home_with(&memos, &model("").url);
    let session = &mut home.session();
    let all = session.ok("voicememos_list", json!({}));
    assert_eq!(all["byCategory"], json!({ "band": 2, "clinic": 1, "unknown": 1 }));
    let by_words = &all["recordings"][2]["classification"];
    assert_eq!([&by_words["metadataCategory"], &by_words["contentCategory"]], ["unknown", "band"]);

    let first = session.ok("voicememos_list", json!({ "category": "band", "classify": false, "limit": 1 }));
    assert!(first["recordings"][0]["id"] == "by-time" && first["truncated"] == true, "{first}");
    let next = session.ok("voicememos_list", json!({ "category": "band", "cursor": first["nextCursor"] }));
    assert_eq!(next["recordings"][0]["id"], "by-words");
    assert_eq!(session.ok("voicememos_list", json!({ "since": "2027-03-02" }))["count"], 2);
    assert!(
        session.error("voicememos_list", json!({ "category": "choir" })).contains("band, clinic, unknown")
    );
}

#[test]
fn a_transcript_is_cut_and_paged_together_with_its_segments() {
    let said = (0..3_000).map(|number| format!("é{number}")).collect::<Vec<_>>().join(" ");
    let home = home_with(&[memo("long", MONDAY, &said)], &model("").url);
    let session = &mut home.session();
    let cut =
        session.ok("voicememos_transcript", json!({ "id": "long.qta", "maxWords": 2, "segments": true }));
    assert!(cut["text"] == "é0 é1" && cut["truncated"] == true && cut["wordCount"] == 3_000, "{cut}");
    assert_eq!(cut["segments"].as_array().unwrap().len(), 2);

    let (mut offset, mut texts, mut words) = (json!(0), Vec::new(), Vec::new());
    while !offset.is_null() {
        let part =
            session.ok("voicememos_transcript", json!({ "id": "long", "segments": true, "offset": offset }));
        texts.push(part["text"].as_str().unwrap().to_owned());
        words.extend(
            part["segments"].as_array().unwrap().iter().map(|it| it["text"].as_str().unwrap().to_owned()),
        );
        offset = part["nextOffset"].clone();
    }
    assert!(texts.len() > 1 && texts.concat() == said && words.join(" ") == said);
}

#[test]
fn categories_are_read_as_people_save_them_and_fail_closed() {
    let home = home_with(&[memo("visit", TUESDAY, "mango")], &model("").url);
    let session = &mut home.session();
    home.write("categories.json", format!("\u{FEFF}{:#}", categories()).replace('\n', "\r\n"));
    assert_eq!(session.ok("voicememos_list", json!({}))["byCategory"], json!({ "clinic": 1 }));
    for malformed in [
        "",
        r#"{"categories": ["#,
        r#"{"catgories": []}"#,
        r#"{"categories": [{"name": "a", "confidential": "yes"}]}"#,
        r#"{"categories": [{"name": "a", "window": {"weekdays": [0]}}]}"#,
    ] {
        home.write("categories.json", malformed);
        assert!(session.error("voicememos_list", json!({})).contains("categories.json"));
        for tool in ["voicememos_transcript", "voicememos_transcribe", "voicememos_summarize"] {
            assert!(session.error(tool, json!({ "id": "visit" })).contains("categories.json"));
        }
    }
    std::fs::remove_file(home.path("categories.json")).unwrap();
    assert_eq!(session.ok("voicememos_transcript", json!({ "id": "visit" }))["text"], "mango");
}
