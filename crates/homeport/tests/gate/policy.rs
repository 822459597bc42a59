use homeport_testkit::home;
use serde_json::json;

use crate::gate::{PHONE, phone_with, stdout};

#[test]
fn the_policy_is_read_again_and_fails_closed() {
    let home = home!();
    let (daemon, mut session) = (home.daemon(), home.session());
    let status = || daemon.request(PHONE, "tools/list", json!({})).unwrap().status;
    assert_eq!(status(), 403);
    session.ok("calendar_calendars", json!({}));

    let good = phone_with(&["read"]).to_string();
    for (bad, cause) in [
        (good.replace("allowedUsers", "alowedUsers"), "alowedUsers"),
        (good.replace("\"read\"", "\"reed\""), "reed"),
        (good.replace(PHONE, "100.64.0"), "not an IP address"),
        (good.replacen('{', r#"{"hidden":{"calendars":["Work"]},"hidden":{},"#, 1), "twice"),
        (good.replacen('{', r#"{"hidden":{"calendar":["Work"]},"#, 1), "calendar"),
        (good.replace(r#""phone""#, r#""other":{"address":"100.64.0.2"},"phone""#), "share the address"),
        (good[..good.len() - 1].to_owned(), "line 1"),
        ("[]".to_owned(), "object"),
        (String::new(), "EOF"),
    ] {
        home.write("policy.json", &good);
        assert_eq!(status(), 200);
        home.write("policy.json", &bad);
        assert_eq!(status(), 403, "{bad}");
        for tool in ["notes_query", "calendar_calendars", "search"] {
            assert!(session.error(tool, json!({})).contains(cause), "{bad}");
        }
        assert!(
            session.ok("bridge_ping", json!({}))["capabilities"]["policy"]
                .as_str()
                .unwrap()
                .starts_with("unavailable")
        );
    }
}

#[test]
fn settings_saved_as_people_save_them_read_alike() {
    let policy = "{\n\"_comment\": \"née Araújo\",\n\"localScopes\": [\"read\"]\n}\n";
    let config = "# née Araújo\ntimezone = \"Asia/Tokyo\"\n";
    let utf16 = |text: &str| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    type Save = fn(&str) -> Vec<u8>;
    let savers: [Save; 3] =
        [|text| text.into(), |text| format!("\u{FEFF}{}", text.replace('\n', "\r\n")).into(), utf16];
    for save in savers {
        let home = home!();
        home.write("policy.json", save(policy));
        home.write("config.toml", save(config));
        assert_eq!(home.call("bridge_ping", json!({})).ok()["timeZone"], "Asia/Tokyo");
        assert!(home.call("reminders_create", json!({ "title": "x" })).error().contains("`write` scope"));
    }
    let home = home!();
    home.write("config.toml", b"# n\xE9e\ntimezone = \"Asia/Tokyo\"");
    assert_eq!(home.call("bridge_ping", json!({})).ok()["timeZone"], "Asia/Tokyo");
    for (bad, cause) in [
        (&b"timezone = \"Mars/Base\""[..], "Mars/Base"),
        (b"timezon = 1", "timezon"),
        (b"tools = [\"calender_*\"]", "calender_*"),
    ] {
        home.write("config.toml", bad);
        let error = home.call("bridge_ping", json!({})).error();
        assert!(error.contains(cause) && error.contains("config.toml"), "{error}");
    }
}

#[test]
fn apps_and_the_tools_setting_narrow_what_is_listed() {
    let home = home!();
    let mut policy = phone_with(&["read", "write"]);
    policy["apps"] = json!(["calendar", "reminders"]);
    policy["nodes"]["phone"]["apps"] = json!(["reminders", "notes"]);
    home.config("tools = [\"reminders_query\", \"calendar_*\", \"notes_*\", \"search\"]").policy(policy);
    let daemon = home.daemon();
    let listed = daemon.request(PHONE, "tools/list", json!({})).unwrap().json();
    let names: Vec<_> =
        listed["result"]["tools"].as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
    assert_eq!(names, ["search", "reminders_query"]);

    home.call("calendar_create_event", json!({ "title": "Kite festival", "start": "2027-04-06" })).ok();
    assert_eq!(home.call("search", json!({ "query": "kite" })).ok()["count"], 1);
    assert_eq!(
        daemon.call(PHONE, "search", json!({ "query": "kite" })).ok(),
        json!({ "count": 0, "results": [] })
    );
    assert!(
        daemon
            .call(PHONE, "search", json!({ "query": "kite", "sources": ["calendar"] }))
            .error()
            .contains("may not use calendar")
    );
}

#[test]
fn deletions_are_limited_per_hour_and_per_device() {
    let home = home!();
    let mut policy = phone_with(&["read", "write"]);
    policy["nodes"]["phone"]["deletionsPerHour"] = json!(2);
    home.policy(policy);
    let rows = home
        .call("reminders_bulk_create", json!({ "items": vec![json!({ "title": "Old" }); 3] }))
        .ok()["results"]
        .clone();
    let delete = |row: usize| json!({ "id": rows[row]["id"], "confirmDelete": true });
    for row in 0..2 {
        home.daemon().call(PHONE, "reminders_delete", delete(row)).ok();
    }
    assert!(home.daemon().call(PHONE, "reminders_delete", delete(2)).error().contains("deletionsPerHour"));
    home.call("reminders_delete", delete(2)).ok();
}

#[test]
fn pause_stops_writes_at_once_and_reads_go_on() {
    let home = home!();
    let mut session = home.session();
    let change = session.ok("reminders_create", json!({ "title": "Before" }))["changeId"].clone();
    stdout(&home.run(&["pause"]));
    let send = json!({ "to": "+12025550142", "body": "hi", "confirmSend": true });
    for (tool, arguments) in [
        ("reminders_create", json!({ "title": "During" })),
        ("changes_undo", json!({ "changeId": change })),
        ("messages_send", send),
    ] {
        assert!(session.error(tool, arguments).contains("homeport resume"));
    }
    assert_eq!(session.ok("reminders_query", json!({}))["total"], 1);
    stdout(&home.run(&["resume"]));
    session.ok("reminders_create", json!({ "title": "After" }));
}
