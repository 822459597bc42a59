use std::collections::BTreeSet;

use homeport_invented::Size;
use homeport_invented::messages::{Author, ChatWriter};
use homeport_testkit::home;
use jiff::{SignedDuration, Timestamp, ToSpan};
use serde_json::{Value, json};

use crate::everything::{library, text_column};

#[test]
fn one_search_covers_every_app_and_each_id_opens_its_item() {
    let (home, _) = library(Size::STORY);
    let mut session = home.session();
    session.ok("contacts_create", json!({ "organization": "Búdget Q3 Partners" }));
    let found = session.ok("search", json!({ "query": "BUDGET q3?" }));
    let sources: BTreeSet<&str> = text_column(&found["results"], "source").into_iter().collect();
    assert_eq!(sources, ["calendar", "contacts", "messages", "notes", "reminders", "voicememos"].into());
    for hit in found["results"].as_array().unwrap() {
        let (tool, arguments) = match hit["source"].as_str().unwrap() {
            "calendar" => ("calendar_delete_event", json!({ "id": hit["id"] })),
            "reminders" => ("reminders_delete", json!({ "id": hit["id"] })),
            "contacts" => ("contacts_overview", json!({ "id": hit["id"] })),
            "notes" => ("notes_read", json!({ "id": hit["id"] })),
            "messages" => ("messages_query", json!({ "around": hit["id"], "limit": 1 })),
            _ => ("voicememos_transcript", json!({ "id": hit["id"] })),
        };
        assert!(session.ok(tool, arguments).to_string().contains("Q3"), "{hit}");
        assert!(
            hit["date"].is_string() && format!("{}{}", hit["title"], hit["snippet"]).contains("Q3"),
            "{hit}"
        );
    }
    let phrase = session.ok("search", json!({ "query": "\"budget q3\"" }));
    assert_eq!(text_column(&phrase["results"], "title"), ["Búdget Q3 Partners"]);
}

#[test]
fn thousands_of_messages_do_not_drown_a_note_and_pages_join_up() {
    let home = home!();
    let chat_db = home.path("chat.db");
    ChatWriter::create(&chat_db, |db| {
        let chat = db.one_to_one("+12025550100", "iMessage")?;
        (0..3_000).try_for_each(|age| {
            db.say(
                &chat,
                Author::Owner,
                Timestamp::now() + SignedDuration::from_secs(-age),
                "the ferry times",
            )
            .map(drop)
        })
    })
    .unwrap();
    let note = home.write("notes/Trips.md", "Times vary for the ferry.");
    std::fs::File::open(note)
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30))
        .unwrap();
    let mut session = home.config("[messages]\npath = \"chat.db\"").session();
    let whole = session.ok("search", json!({ "query": "ferry times" }));
    assert!(text_column(&whole["results"], "source").contains(&"notes"));

    let (mut paged, mut cursor) = (Vec::new(), Value::Null);
    for _ in 0..5 {
        let page = session.ok("search", json!({ "query": "ferry times", "limit": 4, "cursor": cursor }));
        paged.extend(page["results"].as_array().unwrap().clone());
        cursor = page["nextCursor"].clone();
    }
    assert_eq!(json!(paged), whole["results"]);
}

#[test]
fn a_series_is_one_result_dated_by_its_next_time_in_the_window() {
    let home = home!();
    let mut session = home.session();
    let day =
        |days: i32| (jiff::tz::TimeZone::UTC.to_datetime(Timestamp::now()).date() + days.days()).to_string();
    let weekly = json!({ "title": "Pottery", "start": day(-68), "recurrence": { "frequency": "weekly" } });
    let id = session.ok("calendar_create_event", weekly)["created"]["id"].clone();
    session.ok(
        "calendar_update_event",
        json!({ "id": id, "occurrenceDate": day(30), "title": "Pottery glazing" }),
    );
    let mut dates =
        |arguments: Value| text_column(&session.ok("search", arguments)["results"], "date").join(" ");
    assert_eq!(dates(json!({ "query": "pottery" })), day(2));
    assert_eq!(dates(json!({ "query": "glazing" })), day(30));
    assert_eq!(dates(json!({ "query": "pottery", "since": day(700), "until": day(702) })), day(702));
    assert_eq!(dates(json!({ "query": "pottery", "until": day(-20) })), day(-26));
    assert_eq!(dates(json!({ "query": "pottery", "since": day(3), "until": day(8) })), "");
}

#[test]
fn without_a_query_it_lists_what_changed() {
    let home = home!();
    let stamped = |uid: &str, changed: &str| {
        format!(
            "BEGIN:VEVENT\nUID:{uid}\nSUMMARY:{uid}\nDTSTART:20200101T100000Z\nLAST-MODIFIED:{changed}T100000Z\nEND:VEVENT\n"
        )
    };
    home.write(
        "calendars/Home/a.ics",
        format!(
            "BEGIN:VCALENDAR\n{}{}END:VCALENDAR\n",
            stamped("stale", "20240101"),
            stamped("edited", "20250601")
        ),
    );
    let mut session = home.session();
    session.ok("reminders_create", json!({ "title": "Fresh", "due": "2019-01-01" }));
    let changed = session.ok("search", json!({ "since": "2025-06-01" }));
    assert_eq!(text_column(&changed["results"], "title"), ["Fresh", "edited"]);
    assert_eq!(changed["results"][1]["changed"], "2025-06-01T10:00:00+00:00");
    assert_eq!(text_column(&session.ok("search", json!({}))["results"], "title"), ["Fresh"]);
}

#[test]
fn a_source_that_is_unavailable_is_named_and_the_others_answer() {
    let home = home!();
    home.config("[messages]\npath = \"missing.db\"")
        .call("reminders_create", json!({ "title": "Ferry" }))
        .ok();
    let found = home.call("search", json!({ "query": "ferry" })).ok();
    assert_eq!(found["count"], 1);
    assert!(found["unavailable"]["messages"].as_str().unwrap().contains("missing.db"));
    assert!(
        home.call("search", json!({ "query": "ferry", "sources": ["messages"] }))
            .error()
            .contains("missing.db")
    );
}

#[test]
fn a_person_is_found_in_every_app_and_never_confused_with_a_namesake() {
    let (home, _) = library(Size::STORY);
    let mut session = home.session();
    session.ok("reminders_create", json!({ "title": "Buy bananas for Mariana" }));
    let ana = session.ok("contacts_overview", json!({ "search": "ana" }));
    assert_eq!(ana["contact"]["name"], "Ana Araújo");
    assert_eq!(text_column(&ana["lastMeetings"], "title"), ["Q3 budget kick-off"]);
    assert_eq!(text_column(&ana["nextMeetings"], "title"), ["Q3 budget review with Ana"]);
    assert_eq!(text_column(&ana["reminders"], "title"), ["Send Ana the Q3 budget draft"]);
    assert!(text_column(&ana["notes"], "title").contains(&"Q3 budget"));
    assert!(text_column(&ana["messages"], "text").contains(&"Can you look at the Q3 budget before we meet?"));
    assert_eq!(session.ok("contacts_overview", json!({ "search": "(202) 555-0100" })), ana);

    let with_rui = session
        .ok("search", json!({ "query": "budget", "person": "Rui", "sources": ["calendar", "reminders"] }));
    assert_eq!(text_column(&with_rui["results"], "title"), ["Q3 budget kick-off"]);

    session.ok("contacts_create", json!({ "givenName": "Ana", "familyName": "Reis" }));
    assert_eq!(
        text_column(&session.ok("contacts_overview", json!({ "search": "Ana" }))["candidates"], "name"),
        ["Ana Araújo", "Ana Reis"]
    );
    assert!(session.error("search", json!({ "person": "Ana" })).contains("Ana Reis (id "));
    let namesake = session.ok("contacts_overview", json!({ "search": "Ana Reis" }));
    for list in ["messages", "lastMeetings", "nextMeetings", "notes", "reminders"] {
        assert_eq!(namesake[list], json!([]), "{list}");
    }
    session.ok("contacts_create", json!({ "givenName": "Will", "familyName": "Turner" }));
    session.ok(
        "reminders_bulk_create",
        json!({ "items": [{ "title": "See if it will rain" }, { "title": "Call Will" }] }),
    );
    assert_eq!(
        text_column(
            &session.ok("contacts_overview", json!({ "search": "Will Turner" }))["reminders"],
            "title"
        ),
        ["Call Will"]
    );
    assert!(session.error("contacts_overview", json!({ "search": "Nobody" })).contains("No contact"));
}
