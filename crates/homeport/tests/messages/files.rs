//! Old, damaged, missing and foreign databases, and what a run leaves on disk.

use std::os::unix::fs::PermissionsExt;

use homeport_invented::{Plan, Size};
use serde_json::json;

use super::*;

#[test]
fn an_old_schema_with_dates_in_seconds_is_read() {
    let home = home!();
    home.config("[messages]\npath = \"sms.db\"");
    let old = "CREATE TABLE handle (ROWID INTEGER PRIMARY KEY, id TEXT);
        CREATE TABLE chat (ROWID INTEGER PRIMARY KEY, chat_identifier TEXT);
        CREATE TABLE chat_message_join (chat_id INTEGER, message_id INTEGER);
        CREATE TABLE message (ROWID INTEGER PRIMARY KEY, guid TEXT, text TEXT, handle_id INTEGER, date INTEGER, is_from_me INTEGER);
        INSERT INTO handle VALUES (1, '+12025550142');
        INSERT INTO chat VALUES (1, '+12025550142');
        INSERT INTO chat_message_join VALUES (1, 1), (1, 2), (1, 3);
        INSERT INTO message VALUES (1, 'a', 'seconds', 1, 400000000, 0), (2, 'b', 'nanoseconds', 1, 390000000000000000, 1),
            (3, 'c', 'older', 1, 300000000, 0);";
    rusqlite::Connection::open(home.path("sms.db")).unwrap().execute_batch(old).unwrap();
    let found = home.call("messages_query", json!({ "since": "2013-01-01" })).ok();
    assert_eq!(texts(&found), ["seconds", "nanoseconds"]);
    assert_eq!(found["messages"][0]["date"], "2013-09-04T15:06:40+00:00");
    for (arguments, total) in [
        (json!({ "search": "old" }), 1),
        (json!({ "handle": "(202) 555-0142" }), 3),
        (json!({ "unread": true }), 0),
    ] {
        assert_eq!(home.call("messages_query", arguments).ok()["total"], total);
    }
}

#[test]
fn a_corrupt_value_costs_at_most_its_row() {
    let world = World::new();
    let chat = world.one_to_one(ANA, "iMessage").unwrap();
    world.say(&chat, THEM, at(0), "sound").unwrap();
    let columns = "text attributedBody subject date handle_id is_from_me service message_summary_info date_edited \
                   part_count thread_originator_guid associated_message_type item_type";
    for column in columns.split(' ') {
        for junk in [
            "NULL",
            "x'7270ff00fe'",
            "CAST(x'c328' AS TEXT)",
            "-1e300",
            "9223372036854775807",
            "-9223372036854775808",
        ] {
            let id = world.say(&chat, THEM, at(1), "damaged").unwrap().id;
            world
                .connection
                .execute(&format!("UPDATE message SET {column} = {junk} WHERE ROWID = {id}"), [])
                .unwrap();
        }
    }
    assert!(world.texts(json!({ "limit": 500 })).contains(&"sound".to_owned()));
    assert_eq!(world.texts(json!({ "search": "sound" })), ["sound"]);
}

#[test]
fn a_database_that_cannot_be_read_is_an_error_that_says_what_to_do() {
    let home = home!();
    let error = |path: &str| {
        home.config(&format!("[messages]\npath = \"{path}\""));
        let status = home.call("bridge_ping", json!({})).ok()["capabilities"]["messages"].clone();
        assert!(!status.as_str().unwrap().starts_with("ok"), "{status}");
        home.call("messages_query", json!({})).error()
    };
    assert!(error("none.db").contains("There is no Messages database") && !home.path("none.db").exists());
    home.write("letter.db", "Dear Ana, ".repeat(200));
    home.write("empty.db", "");
    rusqlite::Connection::open(home.path("other.db"))
        .unwrap()
        .execute_batch("CREATE TABLE message (a)")
        .unwrap();
    for foreign in ["letter.db", "empty.db", "other.db", "."] {
        assert!(error(foreign).contains("is not a Messages database"), "{foreign}");
    }
}

#[test]
fn permissions_decide_between_an_error_and_a_read_only_copy() {
    let world = World::new();
    world.say(&world.one_to_one(ANA, "SMS").unwrap(), THEM, at(0), "in the log").unwrap();
    let home = &world.home;
    let permit = |path: &str, mode| {
        std::fs::set_permissions(home.path(path), PermissionsExt::from_mode(mode)).unwrap()
    };
    for name in ["chat.db", "chat.db-wal"] {
        // Not through this process: closing the file here would release the writer's locks.
        let copy = home.write(&format!("copy/{name}"), "");
        assert!(
            std::process::Command::new("cp")
                .arg(home.path("apple").join(name))
                .arg(copy)
                .status()
                .unwrap()
                .success()
        );
    }
    home.config("[messages]\npath = \"copy/chat.db\"");
    // Root passes every permission check, so it runs the binary as somebody else.
    let is_root = std::os::unix::fs::MetadataExt::uid(&home.path("").metadata().unwrap()) == 0;
    let call = || {
        let mut command = home.command();
        if is_root {
            std::os::unix::process::CommandExt::uid(&mut command, 65_534);
        }
        let output = command.args(["call", "messages_query"]).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    permit("..", 0o755);
    permit("", 0o777);
    permit("copy", 0o555);
    assert!(call().contains("in the log"), "{}", call());
    permit("copy/chat.db", 0o000);
    assert!(call().contains("Full Disk Access"), "{}", call());
    permit("copy", 0o755);
}

#[test]
fn a_run_changes_no_byte_of_the_database_and_keeps_none_of_its_text() {
    let world = World::new();
    world.say(&world.one_to_one(ANA, "SMS").unwrap(), THEM, at(0), "zebrafinch sighting").unwrap();
    let home = home!();
    let scratch = home.write("scratch/.keep", "").parent().unwrap().to_owned();
    let home = home.env("TMPDIR", scratch);
    for name in ["chat.db", "chat.db-wal"] {
        home.write(&format!("apple/{name}"), std::fs::read(world.home.path("apple").join(name)).unwrap());
    }
    home.config("[messages]\npath = \"apple/chat.db\"");
    let before = home.files("apple");

    for arguments in [json!({}), json!({ "search": "zebrafinch" }), json!({ "around": 1 })] {
        assert_eq!(home.call("messages_query", arguments).ok()["count"], 1);
    }
    for (path, bytes) in home.files("") {
        match path.strip_prefix("apple").ok().and_then(|name| before.get(name)) {
            Some(earlier) => assert!(bytes == *earlier, "{path:?} changed"),
            None => assert!(!String::from_utf8_lossy(&bytes).contains("zebrafinch"), "{path:?}"),
        }
    }
}

#[test]
fn the_invented_library_has_its_size_and_its_story() {
    let home = home!();
    let plan = Plan {
        root: home.path("library"),
        now: Timestamp::now().in_tz("UTC").unwrap(),
        seed: 1,
        size: Size::SMALL,
    };
    homeport_invented::messages::write(&plan).unwrap();
    home.config(&format!("[messages]\npath = {:?}", plan.chat_db()));
    let database = rusqlite::Connection::open(plan.chat_db()).unwrap();
    let count = |table| {
        database.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get::<_, i64>(0)).unwrap()
            as usize
    };
    assert_eq!((count("message"), count("chat")), (plan.size.messages, plan.size.chats));
    assert_eq!(home.call("messages_query", json!({ "search": "q3 budget" })).ok()["total"], 2);
    assert!(!home.call("messages_query", json!({})).text.contains("482913"));
}
