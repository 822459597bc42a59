//! Hidden chats, the history limit and one-time codes.

use homeport_invented::messages::{Run, attributed_body};
use serde_json::json;

use super::*;

#[test]
fn one_time_codes_are_masked_and_unsearchable_unless_the_policy_shows_them() {
    let world = World::new();
    let chat = world.one_to_one("55501", "SMS").unwrap();
    let marked = [("🙂 Here: ", false), ("xq-77z", true), (" for 12 minutes", false)];
    let marked = attributed_body(&marked.map(|(text, is_one_time_code)| Run {
        text,
        is_one_time_code,
        ..Run::default()
    }));
    world.post(&chat, THEM, at(0), &[("attributedBody", &marked)]).unwrap();
    world.post(&chat, THEM, at(1), &[("text", &"O seu código de verificação é 482913")]).unwrap();
    world.say(&chat, THEM, at(2), "Order 731905 arrives at 1830").unwrap();

    let mut session = world.home.session();
    let totals = |session: &mut Session| {
        ["xq-77z", "482913", "e 4", "731905", "verificacao"]
            .map(|search| query(session, json!({ "search": search }))["total"].clone())
    };
    let masked = [
        "Order 731905 arrives at 1830",
        "O seu código de verificação é ••••••",
        "🙂 Here: •••••• for 12 minutes",
    ];
    assert_eq!(texts(&query(&mut session, json!({}))), masked);
    assert_eq!(texts(&query(&mut session, json!({ "id": 2 }))), [masked[1]]);
    assert_eq!(totals(&mut session), [0, 0, 0, 1, 1]);
    world.home.policy(json!({ "showOneTimeCodes": true }));
    assert_eq!(totals(&mut session), [1, 1, 1, 1, 1]);
    assert_eq!(texts(&query(&mut session, json!({ "id": 2 }))), ["O seu código de verificação é 482913"]);
}

/// With `secrets`, the same database has further rows in hidden places.
fn library(secrets: bool, now: Timestamp) -> World {
    let world = World::new();
    world.contact("Ana Araújo", "TEL:07700 900482");
    let (rui, choir) =
        (world.one_to_one(RUI, "iMessage").unwrap(), world.group("Choir", &[ANA, RUI]).unwrap());
    let open = world.say(&rui, THEM, now, "open word").unwrap();
    world.say(&choir, THEM, now, "her word in the group").unwrap();
    if secrets {
        let old = world.say(&rui, THEM, at(0), "old word").unwrap();
        world.edit(&old, now, "old word, edited").unwrap();
        world.set(&open, "thread_originator_guid", &old.guid).unwrap();
        let surprise = world.group("Surprise Party 🎉", &[RUI, "+12025550199"]).unwrap();
        for chat in [
            world.one_to_one(ANA, "iMessage").unwrap(),
            world.one_to_one(ANA, "SMS").unwrap(),
            surprise.clone(),
        ] {
            let message = world.say(&chat, THEM, now, "secret word").unwrap();
            world.set(&message, "is_read", &0).unwrap();
            world.say(&chat, ME, now, "secret word").unwrap();
            world.react(&chat, THEM, now, &open, 2000, None).unwrap();
        }
        let in_both = world.say(&rui, THEM, now, "secret word").unwrap();
        world
            .connection
            .execute("INSERT INTO chat_message_join VALUES (?, ?, 0)", [surprise.id, in_both.id])
            .unwrap();
        for chat in [&choir, &surprise] {
            let in_no_chat = world.say(chat, THEM, now, "secret word").unwrap();
            world
                .connection
                .execute("DELETE FROM chat_message_join WHERE message_id = ?", [in_no_chat.id])
                .unwrap();
        }
    }
    world
}

#[test]
fn answers_are_the_same_whether_or_not_hidden_messages_exist() {
    let now = Timestamp::now();
    let mut worlds =
        [true, false].map(|secrets| library(secrets, now)).map(|world| (world.home.session(), world));
    let mut questions =
        vec![json!({}), json!({ "limit": 1 }), json!({ "unread": true }), json!({ "since": "2020-01-01" })];
    questions.extend(["word", "secret", "old"].map(|search| json!({ "search": search })));
    questions.extend([ANA, RUI, "Ana", "0199"].map(|handle| json!({ "handle": handle })));
    questions.extend(["Surprise Party", "r", ANA].map(|chat| json!({ "chat": chat })));
    questions.extend((1..17).flat_map(|id| [json!({ "around": id }), json!({ "id": id })]));
    assert_eq!(query(&mut worlds[0].0, json!({ "search": "secret" }))["total"], 9);

    for her in [ANA, "07700 900482", "ana araujo", "iMessage;-;+447700900482"] {
        let [with, without] = worlds.each_mut().map(|(session, world)| {
            world
                .home
                .policy(json!({ "hidden": { "chats": [her, " surprise party"] }, "messageHistoryDays": 30 }));
            let ask =
                |question: &Value| session.call("messages_query", question.clone()).unfenced().to_owned();
            questions.iter().map(ask).collect::<Vec<_>>()
        });
        assert_eq!(with, without, "{her}");
        assert!(with[0].contains("her word in the group") && with[0].contains("open word"));
    }
    assert_eq!(worlds[0].1.texts(json!({ "handle": ANA })), ["her word in the group"]);
}

#[test]
fn renaming_a_group_or_removing_a_card_reveals_nothing() {
    let world = World::new();
    world.contact("Rui Reis", &format!("TEL:{RUI}"));
    for chat in [world.one_to_one(RUI, "SMS").unwrap(), world.group("🎁 Surprise!", &[ANA, RUI]).unwrap()] {
        world.say(&chat, THEM, at(0), "secret").unwrap();
    }
    let total = || world.home.call("messages_query", json!({})).ok()["total"].clone();
    world.home.policy(json!({ "hidden": { "chats": ["Surprise", "Rui Reis"] }, "apps": ["messages"] }));
    assert_eq!(total(), 0);
    world.connection.execute("UPDATE chat SET display_name = 'Party' WHERE style = 43", []).unwrap();
    std::fs::remove_dir_all(world.home.path("contacts")).unwrap();
    assert_eq!(total(), 0);
    world.home.policy(json!({ "hidden": { "chats": ["Rui Reis"] } }));
    assert_eq!(total(), 1);
}

#[test]
fn a_filtered_sender_is_hidden_found_and_named_by_either_spelling() {
    for (sender, typed) in [("56249", "56249"), (ANA, "07700 900482"), ("AX-COURIER", "ax-courier")] {
        let world = World::new();
        for suffix in ["", "(smsft)", "(smsfp)", "(smsft_fi)"] {
            let chat = world.one_to_one(&format!("{sender}{suffix}"), "SMS").unwrap();
            world.say(&chat, THEM, at(0), "on its way").unwrap();
        }
        world.say(&world.one_to_one(RUI, "SMS").unwrap(), THEM, at(1), "open").unwrap();
        let session = &mut world.home.session();
        for spelling in [typed.to_owned(), format!("{typed}(smsft_rm)")] {
            world.contact("Courier", &format!("TEL:{spelling}"));
            world.home.policy(json!({}));
            for filter in [json!({ "handle": spelling }), json!({ "chat": spelling }), json!({ "around": 2 })]
            {
                assert_eq!(texts(&query(session, filter)), ["on its way"; 4], "{spelling}");
            }
            if homeport_core::phone::is_number(sender) {
                let found = query(session, json!({ "handle": "Courier" }));
                let is_named = |row: &&Value| row["name"] == "Courier" && row["handle"] == sender;
                assert_eq!(
                    found["messages"].as_array().unwrap().iter().filter(is_named).count(),
                    4,
                    "{found}"
                );
            }
            for entry in [&spelling, "Courier", &format!("SMS;-;{sender}(smsft_or)")] {
                world.home.policy(json!({ "hidden": { "chats": [entry] } }));
                assert_eq!(texts(&query(session, json!({}))), ["open"], "{entry}");
            }
        }
    }
}

#[test]
fn a_group_named_in_loose_korean_letters_is_hidden() {
    let world = World::new();
    world.say(&world.group("ㅋㅋㅠㅠ", &[ANA, RUI]).unwrap(), THEM, at(0), "secret").unwrap();
    world.home.policy(json!({ "hidden": { "chats": ["ㅋㅋㅠㅠ"] } }));
    assert_eq!(world.query(json!({}))["total"], 0);
}

#[test]
fn a_chat_hidden_by_a_name_that_cannot_be_looked_up_is_not_shown() {
    let world = World::new();
    world.say(&world.one_to_one(ANA, "iMessage").unwrap(), THEM, at(0), "private").unwrap();
    world.say(&world.group("Choir", &[ANA, RUI]).unwrap(), THEM, at(1), "rehearsal").unwrap();
    world.home.policy(json!({ "hidden": { "chats": ["Ana Araújo"] } }));
    for contacts in ["source = \"dav\"", "source = \"folder\"\npath = \"unmounted\""] {
        world.home.config(&format!("[messages]\npath = \"apple/chat.db\"\n[contacts]\n{contacts}"));
        let refusal = world.home.call("messages_query", json!({})).error();
        assert!(refusal.contains("Contacts cannot be read") && !refusal.contains("Ana"), "{refusal}");
    }
    for (name, shown) in [("choir", "private"), (ANA, "rehearsal")] {
        world.home.policy(json!({ "hidden": { "chats": [name] } }));
        assert_eq!(world.texts(json!({})), [shown]);
    }
}

#[test]
fn a_text_keeps_its_flags_whatever_fields_are_asked_for() {
    let world = World::new();
    let text = format!("Your verification code is 482913. {}", "long ".repeat(1_000));
    world.say(&world.one_to_one(ANA, "SMS").unwrap(), THEM, at(0), &text).unwrap();
    let row = &world.query(json!({ "fields": ["text"] }))["messages"][0];
    assert!(row["textTruncated"] == true && row["codeMasked"] == true && row.get("date").is_none(), "{row}");
}
