//! What a query returns, and which messages its arguments pick.

use homeport_invented::messages::{Run, attributed_body, plain_body};
use serde_json::json;

use super::*;

#[test]
fn search_sees_archived_text_and_not_the_archive() {
    let world = World::new();
    let chat = world.one_to_one(ANA, "iMessage").unwrap();
    world.post(&chat, THEM, at(0), &[("text", &"ferry at six")]).unwrap();
    for (minute, text) in [(1, "The Ferry is late"), (2, "see you"), (3, "São João, ΟΔΌΣ, 東京駅, 100%")]
    {
        world.say(&chat, THEM, at(minute), text).unwrap();
    }
    assert_eq!(world.texts(json!({ "search": "ferry" })), ["The Ferry is late", "ferry at six"]);
    for (search, total) in
        [("NSString", 0), ("latesee", 0), ("_", 0), ("%", 1), ("SAO joao", 1), ("οδος", 1), ("京", 1)]
    {
        assert_eq!(world.query(json!({ "search": search }))["total"], total, "{search}");
    }
}

#[test]
fn long_bodies_decode_exactly_and_a_broken_one_costs_only_itself() {
    let world = World::new();
    let chat = world.one_to_one(ANA, "iMessage").unwrap();
    let bodies = ["k".repeat(127), "k".repeat(128), "k".repeat(300), "ã".repeat(70) + "🙂"];
    for body in bodies.iter().rev() {
        world.say(&chat, THEM, at(0), body).unwrap();
    }
    let long_body = "k".repeat(70_000) + " needle";
    let long = world.say(&chat, THEM, at(-1), &long_body).unwrap();
    world.post(&chat, THEM, at(-2), &[("attributedBody", &&plain_body(&bodies[2])[..200])]).unwrap();

    let all = world.query(json!({}));
    assert_eq!(texts(&all)[..4], bodies);
    assert_eq!(
        (&all["messages"][4]["textTruncated"], &all["messages"][4]["characters"]),
        (&json!(true), &json!(70_007))
    );
    assert_eq!((&all["messages"][5]["undecodable"], &all["messages"][5]["text"]), (&json!(true), &json!("")));
    assert!(
        world.query(json!({ "search": "needle" }))["messages"][0]["snippet"]
            .as_str()
            .unwrap()
            .contains("needle")
    );

    let (mut whole, mut offset) = (String::new(), json!(0));
    while !offset.is_null() {
        let page = world.query(json!({ "id": long.id, "offset": offset }));
        whole += &texts(&page)[0];
        offset = page["nextOffset"].clone();
    }
    assert_eq!(whole, long_body);
}

#[test]
fn reactions_belong_to_their_message() {
    let world = World::new();
    world.contact("Rui Reis", &format!("TEL:{RUI}"));
    let (group, ana, rui) =
        (world.group("Picnic", &[ANA, RUI]).unwrap(), Author::Member(0), Author::Member(1));
    let picnic = world.say(&group, ME, at(0), "Picnic Sunday?").unwrap();
    let events = [
        (ana, 2001, None),
        (rui, 2006, Some("🧺")),
        (ana, 3001, None),
        (ME, 2002, None),
        (ME, 2000, None),
        (ME, 3002, None),
    ];
    for ((author, kind, emoji), minute) in events.into_iter().zip(1..) {
        world.react(&group, author, at(minute * 1_000), &picnic, kind, emoji).unwrap();
    }
    world.post(&group, ana, at(9), &[("item_type", &2), ("group_title", &"Picnic")]).unwrap();

    let found = world.query(json!({ "limit": 1, "until": "2024-03-01" }));
    let expected = json!({
        "id": picnic.id, "date": "2024-03-01T12:00:00+00:00", "direction": "sent", "text": "Picnic Sunday?",
        "handle": null, "chat": "Picnic", "service": "iMessage", "isGroup": true, "participants": [RUI, ANA],
        "reactions": [{ "reaction": "🧺", "handle": RUI, "name": "Rui Reis" }, { "reaction": "loved", "fromMe": true }],
    });
    assert_eq!(found, json!({ "messages": [expected], "count": 1, "total": 1 }));
    assert_eq!(world.query(json!({}))["total"], 1);
    assert_eq!(world.query(json!({ "search": "liked" }))["total"], 0);
}

#[test]
fn a_handle_is_one_person_in_any_spelling_and_on_every_service() {
    let world = World::new();
    world.contact("Ana Araújo", "TEL:07700 900482\nEMAIL:Ana@example.org");
    world.contact("Tomás Reis", "TEL:+12025550142");
    world.contact("Tomás Reid", "TEL:+12025550143");
    let chats = [
        (ANA, "iMessage"),
        (ANA, "SMS"),
        (ANA, "RCS"),
        ("ana@example.org", "iMessage"),
        ("+17700900482", "SMS"),
        ("diana@example.org", "iMessage"),
        ("Bank24", "SMS"),
    ];
    for (address, service) in chats {
        let chat = world.one_to_one(address, service).unwrap();
        world.say(&chat, THEM, at(0), &format!("{address} {service}")).unwrap();
        world.post(&chat, ME, at(-1), &[("text", &"reply"), ("handle_id", &0)]).unwrap();
    }
    let group = world.group("Choir", &[ANA, RUI]).unwrap();
    world.say(&group, Author::Member(1), at(1), "not hers").unwrap();
    world.post(&group, ME, at(2), &[("text", &"to all"), ("handle_id", &group.members[0])]).unwrap();
    world.say(&group, THEM, at(3), "hers").unwrap();

    let mut session = world.home.session();
    for (handle, total) in [
        ("07700 900482", 7),
        ("+44 (0)7700-900482", 7),
        ("ANA@example.org", 2),
        ("ana araujo", 9),
        ("Ana", 9),
        ("900482", 9),
        ("@example.org", 4),
        ("bank24", 2),
        ("+17700900482", 2),
        ("Nobody", 0),
    ] {
        assert_eq!(query(&mut session, json!({ "handle": handle }))["total"], total, "{handle}");
    }
    for message in query(&mut session, json!({ "handle": "900482" }))["messages"].as_array().unwrap() {
        assert_eq!(message["name"], json!((message["handle"] == ANA).then_some("Ana Araújo")), "{message}");
    }
    let ambiguous = session.error("messages_query", json!({ "handle": "Tomás" }));
    assert!(
        ambiguous.contains("Tomás Reis (+12025550142)") && ambiguous.contains("Tomás Reid"),
        "{ambiguous}"
    );
    assert_eq!(texts(&query(&mut session, json!({ "chat": "choir" }))), ["hers", "to all", "not hers"]);
    assert_eq!(world.texts(json!({ "chat": "cho", "handle": RUI })), ["not hers"]);

    world.home.policy(json!({ "apps": ["messages"] }));
    let nameless = world.query(json!({ "handle": ANA }));
    assert!(nameless["total"] == 7 && !nameless.to_string().contains("Araújo"));
    assert!(
        world.query(json!({ "handle": "Ana Araújo" }))["message"]
            .as_str()
            .unwrap()
            .contains("cannot be looked up")
    );
}

#[test]
fn dates_are_local_and_a_plain_one_includes_its_day() {
    let world = World::new();
    let chat = world.one_to_one(ANA, "iMessage").unwrap();
    for instant in
        ["2024-06-30T22:59:59Z", "2024-06-30T23:00:00Z", "2024-07-01T22:59:59.9Z", "2024-07-01T23:00:00Z"]
    {
        world.say(&chat, THEM, instant.parse().unwrap(), instant).unwrap();
    }
    world.post(&chat, THEM, Timestamp::now(), &[("text", &"new"), ("is_read", &0)]).unwrap();
    world.post(&chat, ME, at(0), &[("text", &"mine"), ("is_read", &0)]).unwrap();

    let day = world.query(json!({ "since": "2024-07-01", "until": "2024-07-01" }));
    assert_eq!(texts(&day), ["2024-07-01T22:59:59.9Z", "2024-06-30T23:00:00Z"]);
    assert_eq!(day["messages"][1]["date"], "2024-07-01T00:00:00+01:00");
    assert_eq!(world.texts(json!({ "sinceDays": 1 })), ["new"]);
    assert_eq!(world.texts(json!({ "unread": true })), ["new"]);
    assert_eq!(world.query(json!({ "unread": false }))["total"], 5);
    for wrong in [
        json!({ "since": "2024-07-02", "until": "2024-07-01" }),
        json!({ "cursor": "x" }),
        json!({ "around": 1, "search": "a" }),
        json!({ "offset": 3 }),
    ] {
        world.home.call("messages_query", wrong).error();
    }
}

#[test]
fn pages_miss_and_repeat_nothing_while_messages_arrive() {
    let world = World::new();
    let chat = world.one_to_one(ANA, "iMessage").unwrap();
    let mut expected: Vec<String> =
        (0..40).map(|number| format!("{number} {}", "word ".repeat(number * 19))).collect();
    for (number, text) in expected.iter().enumerate() {
        world.say(&chat, THEM, at(number as i64 / 3), text).unwrap();
    }
    expected.reverse();
    let mut session = world.home.session();
    for limit in [7, 500] {
        let (mut seen, mut cursor) = (Vec::new(), Value::Null);
        loop {
            let reply = session
                .call("messages_query", json!({ "limit": limit, "cursor": cursor, "until": "2024-03-01" }));
            assert!(reply.text.len() < 40_000);
            seen.extend(texts(&reply.ok()));
            cursor = reply.ok()["nextCursor"].clone();
            if cursor.is_null() {
                break;
            }
        }
        assert_eq!(seen, expected);
    }
    let cursor = query(&mut session, json!({ "limit": 39 }))["nextCursor"].clone();
    let next = texts(&query(&mut session, json!({ "cursor": cursor })));
    world.say(&chat, THEM, at(100), "newer").unwrap();
    assert_eq!(texts(&query(&mut session, json!({ "cursor": cursor }))), next);
}

#[test]
fn around_gives_the_neighbours_in_the_same_conversation() {
    let world = World::new();
    let [blue, green, other] =
        [(ANA, "iMessage"), (ANA, "SMS"), (RUI, "SMS")].map(|(who, how)| world.one_to_one(who, how).unwrap());
    let say = |minute: i64| {
        world.say(&other, THEM, at(minute), "elsewhere").unwrap();
        world
            .say(if minute % 2 == 0 { &blue } else { &green }, THEM, at(minute), &minute.to_string())
            .unwrap()
            .id
    };
    let ids: Vec<i64> = (0..9).map(say).collect();
    assert_eq!(world.texts(json!({ "around": ids[4], "limit": 5 })), ["6", "5", "4", "3", "2"]);
    assert_eq!(world.texts(json!({ "around": ids[8], "limit": 3 })), ["8", "7", "6"]);
    assert_eq!(world.texts(json!({ "around": ids[0], "limit": 3 })), ["2", "1", "0"]);
}

#[test]
fn attachments_transcripts_and_replies_are_named() {
    let world = World::new();
    let chat = world.one_to_one(ANA, "iMessage").unwrap();
    let audio =
        attributed_body(&[Run { text: "\u{FFFC}", transcript: Some("Bring the tent"), ..Run::default() }]);
    let first = world.post(&chat, THEM, at(0), &[("attributedBody", &audio)]).unwrap();
    world.attach(&first, 0, "Audio Message.caf", "audio/x-caf").unwrap();
    let reply = world.say(&chat, ME, at(1), "Which\rone?").unwrap();
    world.set(&reply, "thread_originator_guid", &first.guid).unwrap();
    world.attach(&reply, 0, "preview.pluginPayloadAttachment", "").unwrap();

    let voice = &world.query(json!({ "search": "tent" }))["messages"][0];
    assert_eq!(
        (&voice["text"], &voice["transcript"], &voice["hasAttachments"]),
        (&json!(""), &json!("Bring the tent"), &json!(true))
    );
    assert_eq!(
        voice["attachments"],
        json!([{ "name": "Audio Message.caf", "type": "audio/x-caf", "bytes": 48213 }])
    );
    let answer = &world.query(json!({ "limit": 1 }))["messages"][0];
    assert_eq!((&answer["text"], &answer["replyTo"]), (&json!("Which\none?"), &json!(first.id)));
    assert!(answer.get("hasAttachments").is_none() && answer.get("attachments").is_none());
}

#[test]
fn unsent_and_deleted_words_never_show() {
    let world = World::new();
    let chat = world.one_to_one(ANA, "iMessage").unwrap();
    let two_parts = |minute| {
        let message = world.post(&chat, THEM, at(minute), &[("text", &"kept secret")]).unwrap();
        let guid = world.attach(&message, 1, "secret.jpeg", "image/jpeg").unwrap();
        let second = Run { text: "\u{FFFC}secret", part: 1, attachment_guid: Some(&guid), ..Run::default() };
        world
            .set(
                &message,
                "attributedBody",
                &attributed_body(&[Run { text: "kept", ..Run::default() }, second]),
            )
            .unwrap();
        message
    };
    world.unsend(&two_parts(0), at(9), &[1], 2).unwrap();
    world.unsend(&two_parts(1), at(9), &[0, 1], 2).unwrap();
    world.set(&two_parts(2), "date_retracted", &1).unwrap();
    let deleted = two_parts(3);
    world.delete(&deleted).unwrap();
    let part = "INSERT INTO recoverable_message_part (chat_id, message_id, part_index) VALUES (?, ?, 1)";
    world.connection.execute(part, [chat.id, two_parts(4).id]).unwrap();

    let all = world.query(json!({}));
    assert_eq!(texts(&all), ["kept", "", "", "kept"]);
    assert!(!all.to_string().contains("secret") && all["messages"][1]["unsent"] == true, "{all}");
    assert_eq!(world.query(json!({ "search": "secret" }))["total"], 0);
    world.home.call("messages_query", json!({ "id": deleted.id })).error();
}
