//! Archives, summaries and a schema that Apple's own software wrote.

use homeport_apple_data::messages::body::Body;
use homeport_apple_data::messages::revisions::Revisions;
use homeport_apple_data::messages::typedstream::{Archive, Value as Field};
use homeport_testkit::fixtures;
use serde_json::json;

use super::*;

/// Each file of one kind, with what it should give.
fn samples(kind: &str) -> Vec<(String, Vec<u8>, Value)> {
    let read = |name: &str| std::fs::read(fixtures("messages").join(name)).unwrap();
    let expected: Value = serde_json::from_slice(&read("expected.json")).unwrap();
    let samples: Vec<_> = expected[kind]
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, value)| (name.clone(), read(name), value.clone()))
        .collect();
    assert!(!samples.is_empty());
    samples
}

fn to_json<'a>(archive: &Archive<'a>, value: Field<'a>) -> Value {
    let text = |bytes| str::from_utf8(bytes).unwrap();
    let field = |index| to_json(archive, archive.fields(value).nth(index).unwrap());
    match (value, text(archive.class(value)).replace("Mutable", "").as_str()) {
        (Field::Integer(integer), _) => integer.into(),
        (Field::Real(real), _) => real.into(),
        (_, "NSString") => text(archive.string(value).unwrap()).into(),
        (_, "NSNumber") => field(1),
        (_, "NSData") => json!({ "data_bytes": field(0) }),
        (_, "NSURL") => json!({ "url": field(1) }),
        (_, "NSArray") => archive.fields(value).skip(1).map(|item| to_json(archive, item)).collect(),
        (_, "NSDictionary") => {
            archive.entries(value).map(|(key, item)| (text(key), to_json(archive, item))).collect()
        }
        other => panic!("unexpected {other:?}"),
    }
}

#[test]
#[ignore = "needs the sample files"]
fn every_archive_gives_its_text_runs_and_attributes() {
    for (name, bytes, expected) in samples("typedstream") {
        let Some(body) = Body::parse(&bytes) else {
            assert!(expected["error"].is_string(), "{name}");
            continue;
        };
        assert_eq!(body.text, expected["text"], "{name}");
        let runs = expected["runs"].as_array().unwrap();
        let read: Vec<Value> =
            body.runs.iter().map(|run| json!([run.text.encode_utf16().count(), run.part])).collect();
        let wanted: Vec<Value> = runs
            .iter()
            .map(|run| json!([run["length"], run["attributes"]["__kIMMessagePartAttributeName"]]))
            .collect();
        assert_eq!(read, wanted, "{name}");

        let archive = Archive::parse(&bytes).unwrap();
        let sets: Vec<Value> =
            archive.fields(archive.root()).skip(1).map(|field| to_json(&archive, field)).collect();
        assert!(runs.iter().all(|run| sets.contains(&run["attributes"])), "{name}");
    }
    for (name, bytes, expected) in samples("typedstream_other") {
        let archive = Archive::parse(&bytes).unwrap();
        assert_eq!(to_json(&archive, archive.root()), expected["value"], "{name}");
    }
}

#[test]
#[ignore = "needs the sample files"]
fn every_summary_gives_its_unsent_parts_and_current_texts() {
    for (name, bytes, expected) in samples("summary_info") {
        let revisions = Revisions::parse(&bytes).unwrap();
        let histories = expected["history"].as_object().unwrap().iter();
        let newest: Value = histories
            .map(|(part, versions)| (part, versions.as_array().unwrap().last().unwrap()["text"].clone()))
            .collect();
        assert_eq!(
            json!([revisions.original_parts, revisions.unsent_parts, revisions.edited_parts]),
            json!([expected["original_parts"], expected["unsent_parts"], newest]),
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs the sample files"]
fn apples_schema_serves_every_archive_and_summary() {
    let home = home!();
    home.config("[messages]\npath = \"chat.db\"");
    let path = home.write("chat.db", std::fs::read(fixtures("messages/chat-empty.db")).unwrap());
    let mut session = home.session();
    assert_eq!(query(&mut session, json!({}))["total"], 0);
    let writer = ChatWriter { connection: rusqlite::Connection::open(path).unwrap() };
    let chat = writer.one_to_one(ANA, "iMessage").unwrap();

    for (name, bytes, expected) in samples("typedstream") {
        let id = writer.post(&chat, THEM, at(0), &[("attributedBody", &bytes)]).unwrap().id;
        let message = query(&mut session, json!({ "id": id }))["messages"][0].take();
        let words = |text: &Value| {
            text.as_str()
                .unwrap_or_default()
                .replace('\u{FFFC}', " ")
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
        };
        assert_eq!(words(&message["text"]), words(&expected["text"]), "{name}");
        assert_eq!(message["undecodable"] == true, expected["error"].is_string(), "{name}");
    }
    assert_eq!(
        query(&mut session, json!({ "search": "this is a test" }))["messages"][0]["transcript"],
        "This is a test"
    );
    assert_eq!(query(&mut session, json!({ "search": "hello world" }))["total"], 1);

    for (name, bytes, expected) in samples("summary_info") {
        let id = writer
            .post(&chat, THEM, at(0), &[("message_summary_info", &bytes), ("date_edited", &1)])
            .unwrap()
            .id;
        let message = query(&mut session, json!({ "id": id }))["messages"][0].take();
        let flags = (message["unsent"] == true, message["edited"] == true);
        assert_eq!(
            flags,
            (expected["unsent_parts"] != json!([]), expected["edited_parts"] != json!([])),
            "{name}"
        );
    }
}
