//! A running server follows every write to the database.

use homeport_apple_data::messages::ChatDatabase;
use homeport_core::messages::{Concealed, MessageSource, Selection};
use homeport_core::phone::Region;
use homeport_core::search::Query;
use homeport_core::time::Window;
use homeport_invented::messages::Posted;
use serde_json::json;

use super::*;

/// A file's time stamp is not trusted while it is fresh, and until then the log is not followed.
fn settle() {
    std::thread::sleep(std::time::Duration::from_millis(30));
}

#[test]
fn each_kind_of_write_shows_in_the_next_call() {
    let world = World::new();
    let chat = world.one_to_one(ANA, "iMessage").unwrap();
    let [first, second, third] =
        [0, 1, 2].map(|minute| world.say(&chat, THEM, at(minute), "landed early").unwrap());
    let mut session = world.home.session();
    let mut landed = || texts(&query(&mut session, json!({ "search": "landed" })));
    assert_eq!(landed().len(), 3);

    world.say(&world.one_to_one(RUI, "SMS").unwrap(), THEM, at(5), "just landed").unwrap();
    assert_eq!(landed()[0], "just landed");
    world.edit(&first, at(6), "took off").unwrap();
    assert_eq!(landed().len(), 3);
    world.unsend(&second, at(6), &[0], 1).unwrap();
    assert_eq!(landed().len(), 2);
    world.delete(&third).unwrap();
    assert_eq!(landed(), ["just landed"]);
    assert_eq!(query(&mut session, json!({ "search": "took off" }))["messages"][0]["edited"], true);
}

#[test]
fn a_kept_index_always_equals_a_fresh_one() {
    let world = World::new();
    let chats = [world.one_to_one(ANA, "iMessage").unwrap(), world.group("Choir", &[ANA, RUI]).unwrap()];
    let mut random = fastrand::Rng::with_seed(18);
    let run = |sql: &str| world.connection.execute_batch(sql).unwrap();
    let say = |random: &mut fastrand::Rng| {
        // Gaps spread a few hundred rows over many blocks.
        run(&format!("UPDATE sqlite_sequence SET seq = seq + {} WHERE name = 'message'", random.u32(..200)));
        let padding = " ".repeat(if random.u8(..30) == 0 { 9_000 } else { 0 });
        let text = format!("{padding}{}", ["red", "tan"][random.usize(..2)]);
        world
            .post(&chats[random.usize(..2)], THEM, at(random.i64(..500).rem_euclid(500)), &[("text", &text)])
            .unwrap()
    };
    let mut rows: Vec<Posted> = (0..200).map(|_| say(&mut random)).collect();
    let open = || ChatDatabase::new(world.home.path("apple/chat.db"), Region::default());
    let (kept, hidden, red) = (open(), Concealed::default(), Query::substring("red").unwrap());
    let all = Selection::all(&hidden);
    let selections = [
        Selection { query: Some(&red), ..all },
        all,
        Selection { chat: Some("Choir"), ..all },
        Selection { unread: Some(true), ..all },
    ];
    let answers = |source: &ChatDatabase| {
        selections
            .map(|selection| source.latest(&selection, None, 3).unwrap())
            .map(|found| (found.total, found.messages.iter().map(|message| message.id).collect::<Vec<_>>()))
    };
    run("PRAGMA wal_checkpoint(TRUNCATE)");
    settle();
    for step in 0..200 {
        let id = rows[random.usize(..rows.len())].id;
        let change = match random.u8(..28) {
            0..4 => {
                rows.push(say(&mut random));
                String::new()
            }
            4..9 => format!("UPDATE message SET text = replace(text, 'red', 'tan') WHERE ROWID = {id}"),
            9..12 => format!("UPDATE message SET is_read = 1 - is_read WHERE ROWID = {id}"),
            12..15 => format!("DELETE FROM message WHERE ROWID = {id}"),
            15 => format!("DELETE FROM message WHERE ROWID BETWEEN {id} AND {id} + 1500"),
            16..18 => format!("DELETE FROM chat_message_join WHERE message_id = {id}"),
            18..21 => format!("UPDATE chat_message_join SET chat_id = 3 - chat_id WHERE message_id = {id}"),
            21..23 => format!("INSERT OR IGNORE INTO chat_recoverable_message_join VALUES (1, {id}, 1)"),
            23 => "DELETE FROM chat_recoverable_message_join".to_owned(),
            24 => "PRAGMA wal_checkpoint(PASSIVE)".to_owned(),
            25 => {
                format!("UPDATE message SET text = 'red' WHERE ROWID = {id}; PRAGMA wal_checkpoint(PASSIVE)")
            }
            26 => format!(
                "UPDATE message SET text = 'red' WHERE ROWID = {id}; PRAGMA wal_checkpoint(RESTART); \
                 UPDATE chat SET state = random()"
            ),
            _ => format!(
                "UPDATE message SET date = date + 1e15 WHERE ROWID = {id}; PRAGMA wal_checkpoint(RESTART)"
            ),
        };
        run(&change);
        if change.contains("checkpoint") {
            settle();
        }
        if random.u8(..4) > 0 {
            assert_eq!(answers(&kept), answers(&open()), "step {step}: {change}");
        }
    }
}

#[test]
fn the_best_matches_rank_by_relevance_and_an_edit_counts_as_news() {
    let world = World::new();
    let chat = world.one_to_one(ANA, "iMessage").unwrap();
    let texts = ["the q3 budget", "our q3 budget", "budget for q3", "overbudget in q3", "lunch"];
    let posted: Vec<Posted> = (texts.iter().zip(0..))
        .map(|(text, minute)| world.say(&chat, THEM, at(minute), text).unwrap())
        .collect();
    world.edit(&posted[0], at(60), texts[0]).unwrap();
    let (source, hidden) =
        (ChatDatabase::new(world.home.path("apple/chat.db"), Region::default()), Concealed::default());
    let best = |words: &str, start, hidden: &Concealed| -> Vec<String> {
        let (query, window) = (Query::words(words).unwrap(), Window { start, end: Timestamp::MAX });
        let selection = Selection { query: Some(&query), window, ..Selection::all(hidden) };
        source.best(&selection, 3).unwrap().into_iter().map(|(_, message)| message.content.text).collect()
    };
    assert_eq!(best("Q3 budget", at(0), &hidden), [texts[1], texts[0], texts[2]]);
    assert_eq!(best("", at(4), &hidden), [texts[0], texts[4]]);
    assert_eq!(
        best("", at(0), &Concealed { messages_since: Some(at(2)), ..hidden }),
        [texts[4], texts[3], texts[2]]
    );
}
