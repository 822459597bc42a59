//! Which codes are masked, and for how long.

use std::sync::{Arc, Mutex};

use homeport_apple_data::messages::ChatDatabase;
use homeport_core::messages::{Concealed, MessageSource, Selection};
use homeport_core::phone::Region;
use homeport_core::search::Query;
use homeport_invented::messages::{Run, attributed_body};
use serde_json::json;

use super::*;

#[test]
fn a_doubtful_code_is_masked_for_a_day_whoever_sent_it() {
    let world = World::new();
    world.contact("Ana", &format!("TEL:{ANA}"));
    let (ana, stranger) =
        (world.one_to_one(ANA, "iMessage").unwrap(), world.one_to_one("55501", "SMS").unwrap());
    let hours_ago = |hours| Timestamp::now() - SignedDuration::from_hours(hours);
    let undated = world.say(&stranger, THEM, at(0), "610001").unwrap();
    world.set(&undated, "date", &"damaged").unwrap();
    let edited = world.say(&ana, THEM, hours_ago(800), "soon").unwrap();
    world.edit(&edited, hours_ago(1), "code 610002").unwrap();
    let messages = [
        (&stranger, THEM, 720, "Your login code is 610003", "Your login code is ••••••"),
        (
            &stranger,
            THEM,
            719,
            "Sign in: https://example.com/l/a610004",
            "Sign in: https://example.com/••••••",
        ),
        (&ana, THEM, 25, "Mudei outra vez, o novo código é 7395", "Mudei outra vez, o novo código é 7395"),
        (&ana, THEM, 23, "o novo código é 6105", "o novo código é ••••••"),
        (&ana, ME, 3, "610006", "••••••"),
        (&stranger, THEM, 2, "Your code is QWERT", "Your code is ••••••"),
        (&ana, THEM, 1, "The door code is 7396", "The door code is 7396"),
        (&stranger, THEM, -9_000, "610007", "••••••"),
    ];
    let mut expected = vec!["••••••", "code ••••••"];
    for (chat, author, age, text, shown) in messages {
        world.say(chat, author, hours_ago(age), text).unwrap();
        expected.push(shown);
    }
    expected.reverse();
    assert_eq!(world.texts(json!({})), expected);

    let session = &mut world.home.session();
    let found = |session: &mut Session, search: &str| {
        let everywhere = session.ok("search", json!({ "query": search, "sources": ["messages"] }));
        let total = query(session, json!({ "search": search }))["total"].as_u64().unwrap();
        assert_eq!(everywhere["count"], total, "{everywhere}");
        total
    };
    assert_eq!(["610", "qwert", "739", "novo codigo"].map(|search| found(session, search)), [0, 0, 2, 2]);
    world.home.policy(json!({ "showOneTimeCodes": true }));
    assert_eq!(["610", "qwert", "739", "novo codigo"].map(|search| found(session, search)), [7, 1, 2, 2]);
}

#[test]
fn a_loaded_index_finds_a_doubtful_code_once_its_day_is_over() {
    let world = World::new();
    let chat = world.one_to_one(ANA, "iMessage").unwrap();
    world.say(&chat, THEM, at(0), "The new code is 7395. The login code is 4821").unwrap();
    world.say(&chat, THEM, at(30), "7395").unwrap();
    let now = Arc::new(Mutex::new(at(0)));
    let clock = now.clone();
    let source = ChatDatabase::new(world.home.path("apple/chat.db"), Region::default())
        .with_clock(move || *clock.lock().unwrap());
    let hidden = Concealed::default();
    let count = |search: &str| {
        let query = Query::substring(search).unwrap();
        let selection = Selection { query: Some(&query), ..Selection::all(&hidden) };
        let found = source.latest(&selection, None, 9).unwrap();
        assert!(found.messages.iter().all(|message| message.content.text.contains(search)), "{found:?}");
        assert_eq!(source.best(&selection, 9).unwrap().len(), found.total);
        found.total
    };
    const DAY: i64 = 24 * 60;
    // The last step sets the clock back.
    for (minutes, shown) in [(DAY - 1, 0), (DAY, 1), (DAY + 30, 2), (0, 0)] {
        *now.lock().unwrap() = at(minutes);
        assert_eq!(["7395", "4821", "new code"].map(count), [shown, 0, 1], "{minutes}");
    }
}

#[test]
fn a_marked_code_stays_masked_when_an_edit_drops_the_mark() {
    let world = World::new();
    let version = |text, is_one_time_code| {
        let body = attributed_body(&[Run { text, is_one_time_code, ..Run::default() }]);
        plist::Value::Dictionary([("t", plist::Value::Data(body))].into_iter().collect())
    };
    let versions = plist::Value::Array(vec![version("xq-77z", true), version("It was xq-77z", false)]);
    let parts = plist::Value::Dictionary([("0", versions)].into_iter().collect());
    let mut summary = Vec::new();
    plist::Value::Dictionary([("ec", parts)].into_iter().collect()).to_writer_binary(&mut summary).unwrap();
    let chat = world.one_to_one(ANA, "iMessage").unwrap();
    let message = world.say(&chat, THEM, at(0), "xq-77z").unwrap();
    world.edit(&message, at(1), "It was xq-77z").unwrap();
    world.set(&message, "message_summary_info", &summary).unwrap();
    assert_eq!(world.texts(json!({})), ["It was ••••••"]);
}
