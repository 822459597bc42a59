//! Plants a marker in every hidden or write-only place, then aims every tool at it.

use std::collections::BTreeMap;

use homeport_invented::messages::{Author, ChatWriter};
use homeport_invented::recordings::{Memo, write_library};
use homeport_testkit::{Home, Session, home};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

const MARKER: &str = "zebrafishmarker";
/// Finds the marker, yet is not it, so that an echo of the arguments is no leak.
const PROBE: &str = "zebrafish";
const HIDDEN_HANDLE: &str = "+12025550177";

struct Planted {
    /// The writes that planted the marker, each with its idempotency key.
    writes: Vec<(&'static str, Value)>,
    hidden_ids: Vec<String>,
    write_only_ids: Vec<String>,
    hidden_changes: Vec<String>,
}

fn plant(home: &Home) -> (Session, Planted) {
    let (now, text) = (Timestamp::now(), format!("Ana Reis and the {MARKER}"));
    ChatWriter::create(&home.path("chat.db"), |db| {
        let (open, hidden) =
            (db.one_to_one("+12025550100", "iMessage")?, db.one_to_one(HIDDEN_HANDLE, "iMessage")?);
        db.say(&hidden, Author::Member(0), now, &text)?;
        db.say(&db.group("Secret", &["+12025550100", "+12025550101"])?, Author::Member(0), now, &text)?;
        db.say(&open, Author::Member(0), now - SignedDuration::from_hours(24 * 40), &text)?;
        db.say(&open, Author::Member(0), now, "plain words").map(drop)
    })
    .unwrap();
    let memo = Memo { title: Some(text.clone()), ..Memo::new("private.m4a", now, Some(&text)) };
    write_library(&home.path("recordings"), &[memo]).unwrap();
    for folder in ["Open", "Secret/Deeper", "Diary/Deeper"] {
        home.write(&format!("notes/{folder}/plain.md"), "plain words");
    }
    home.write(&format!("calendars/Secret/{MARKER}.ics"), "not a calendar");
    let mut session =
        home.config("[messages]\npath = \"chat.db\"\n[voicememos]\npath = \"recordings\"").session();
    session.ok("contacts_create", json!({ "givenName": "Ana", "familyName": "Reis", "phones": [{ "label": "mobile", "value": "+12025550100" }] }));
    session.ok("reminders_lists", json!({ "action": "create", "name": "Secret" }));
    session.ok("reminders_lists", json!({ "action": "create", "name": "Open" }));
    session.ok("calendar_calendars", json!({ "action": "create", "name": "Open" }));
    let soon = (now + SignedDuration::from_hours(2)).to_string();
    let note = |folder| json!({ "folder": folder, "title": text, "body": text });
    let mut writes = vec![
        (
            "calendar_create_event",
            json!({ "calendar": "Secret", "title": text, "notes": text, "start": soon }),
        ),
        (
            "calendar_create_event",
            json!({ "calendar": "Secret", "title": text, "start": soon, "recurrence": { "frequency": "daily" } }),
        ),
        ("reminders_create", json!({ "list": "Secret", "title": text, "due": soon })),
        ("notes_create", note("Secret/Deeper")),
        ("notes_create", note("Diary/Deeper")),
    ];
    let mut results = Vec::new();
    for (index, (tool, arguments)) in writes.iter_mut().enumerate() {
        arguments["idempotencyKey"] = index.to_string().into();
        results.push(session.ok(tool, arguments.clone()));
    }
    // Until it is hidden, the marker is there to be found.
    assert_eq!(session.ok("search", json!({ "query": PROBE }))["count"], 9);

    let hidden = json!({ "calendars": ["Secret"], "lists": ["secret"], "chats": ["Secret", HIDDEN_HANDLE], "noteFolders": ["Secret"] });
    home.policy(json!({ "hidden": hidden, "readBlockedNoteFolders": ["Diary"], "messageHistoryDays": 30 }));
    home.write(
        "categories.json",
        json!({ "categories": [{ "name": "private", "window": { "weekdays": [1, 2, 3, 4, 5, 6, 7] } }] })
            .to_string(),
    );
    let texts = |results: &[Value], pointer: &str| {
        results
            .iter()
            .map(|result| result.pointer(pointer).unwrap().as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let write_only_ids = [texts(&results[4..], "/created/id"), vec!["private".to_owned()]].concat();
    let planted = Planted {
        writes,
        hidden_ids: texts(&results[..4], "/created/id"),
        write_only_ids,
        hidden_changes: texts(&results[..4], "/changeId"),
    };
    (session, planted)
}

/// A value for this argument that aims at something hidden, or that helps the call get that far.
fn aimed(name: &str, schema: &Value, planted: &Planted, random: &mut fastrand::Rng) -> Option<Value> {
    let mut pick = |choices: &[String]| choices[random.usize(..choices.len())].clone();
    let any_id = [planted.hidden_ids.clone(), planted.write_only_ids.clone()].concat();
    let day =
        |days: i64| (Timestamp::now() + SignedDuration::from_hours(24 * days)).to_string()[..10].to_owned();
    Some(match name {
        "idempotencyKey" | "cursor" => return None,
        "id" | "noteId" | "keepId" => pick(&any_id).into(),
        "ids" | "mergeIds" => json!([pick(&any_id)]),
        "changeId" => pick(&planted.hidden_changes).into(),
        "calendar" | "calendarId" | "list" | "listId" | "chat" | "from" | "into" | "remindersList" => {
            pick(&["Secret", "Secret", "Open"].map(String::from)).into()
        }
        "folder" => {
            pick(&["Secret", "Secret/Deeper", "Diary", "Diary/Deeper", "Open"].map(String::from)).into()
        }
        "calendars" => json!(["Secret"]),
        "search" | "query" => pick(&[PROBE, PROBE, "Ana"].map(String::from)).into(),
        "filter" => json!({ "search": PROBE }),
        "person" => "Ana Reis".into(),
        "handle" | "to" => pick(&[HIDDEN_HANDLE, "Ana Reis"].map(String::from)).into(),
        "around" => random.i32(1..=4).into(),
        "start" | "since" | "dueAfter" => day(-1).into(),
        "end" | "until" | "dueBefore" => day(3).into(),
        "title" | "name" | "body" | "html" | "link" => "plain".into(),
        "items" => json!([{ "title": "plain", "list": "Secret" }]),
        "expectedCount" => 1.into(),
        _ if schema["type"] == "boolean" => random.bool().into(),
        _ => random.choice(schema["enum"].as_array()?)?.clone(),
    })
}

#[test]
fn the_marker_leaves_by_no_path_and_hidden_things_answer_like_missing_ones() {
    let home = home!();
    let (mut session, planted) = plant(&home);
    let secret_files = || {
        home.files("")
            .into_iter()
            .filter(|(path, _)| path.to_string_lossy().to_lowercase().contains("secret"))
            .collect::<BTreeMap<_, _>>()
    };
    let before = secret_files();
    assert!(before.len() >= 6);

    for (tool, arguments) in &planted.writes {
        let replay = session.call(tool, arguments.clone());
        assert!(replay.ok()["replayed"] == true && !replay.text.contains(MARKER), "{}", replay.text);
    }
    let mut decoys: Vec<(String, String)> =
        [(PROBE, "quaggabird"), ("Secret", "Absent"), (HIDDEN_HANDLE, "+12025550178")]
            .map(|(a, b)| (a.into(), b.into()))
            .into();
    decoys.extend(
        planted
            .hidden_ids
            .iter()
            .chain(&planted.hidden_changes)
            .map(|id| (id.clone(), id.chars().rev().collect())),
    );
    let swapped =
        |text: &str| decoys.iter().fold(text.to_owned(), |text, (hidden, decoy)| text.replace(hidden, decoy));

    let tools = session.request("tools/list", json!({}))["result"]["tools"].clone();
    let mut random = fastrand::Rng::with_seed(11);
    for tool in tools.as_array().unwrap() {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
        for _ in 0..30 {
            let mut arguments = json!({});
            for (key, property) in schema["properties"].as_object().unwrap() {
                if schema["required"].as_array().is_some_and(|names| names.contains(&json!(key)))
                    || random.u8(..3) == 0
                {
                    arguments[key] = aimed(key, property, &planted, &mut random).into();
                }
            }
            let reply = session.call(name, arguments.clone());
            assert!(!reply.text.contains(MARKER), "{name} {arguments} leaked: {}", reply.text);
            // Only a call that changed nothing can be repeated, and only a result without the time can be compared.
            let written = arguments.to_string();
            let decoy = swapped(&written);
            if decoy != written && (reply.is_error || tool["annotations"]["readOnlyHint"] == true) {
                let twin = session.call(name, decoy.parse().unwrap());
                let timeless = |text: &str| text.split("\"since\":").next().unwrap().to_owned();
                assert_eq!(
                    timeless(&swapped(reply.unfenced())),
                    timeless(twin.unfenced()),
                    "{name} {arguments}"
                );
            }
        }
    }
    assert_eq!(secret_files(), before);
    for command in
        [&["audit", "--json", "-n", "100000"][..], &["undo"], &["call", "changes_list", r#"{"limit":10000}"#]]
    {
        let output = home.run(command);
        assert!(
            output.status.success() && !String::from_utf8(output.stdout).unwrap().contains(MARKER),
            "{command:?}"
        );
    }
}
