//! Input past a limit is refused by a process that could not have held it.
#![cfg(target_os = "linux")]

use std::fs::File;
use std::io::Write;

use homeport_testkit::Session;
use rustix::process::{Pid, Resource, Rlimit, prlimit};
use serde_json::json;

use crate::faults::enrolled;

const MEMORY_CAP: u64 = 256 << 20;

fn capped(session: Session) -> Session {
    let cap = Rlimit { current: Some(MEMORY_CAP), maximum: Some(MEMORY_CAP) };
    prlimit(Some(Pid::from_child(&session.child)), Resource::Data, cap).unwrap();
    session
}

#[test]
fn oversized_files_are_named_and_the_rest_is_served() {
    let home = enrolled();
    let sparse = |path: &str| File::create(home.write(path, "")).unwrap().set_len(8 * MEMORY_CAP).unwrap();
    [
        "calendars/Home/huge.ics",
        "reminders/Home/huge.ics",
        "contacts/Home/huge.vcf",
        "notes/huge.md",
        "recordings/huge.m4a",
    ]
    .into_iter()
    .for_each(sparse);
    let mut session = capped(home.config("[voicememos]\npath = \"recordings\"").session());
    for (tool, arguments) in [
        ("calendar_query", json!({ "start": "2027-01-01", "end": "2027-01-02" })),
        ("reminders_query", json!({})),
        ("contacts_query", json!({})),
        ("notes_query", json!({ "search": "x" })),
    ] {
        let warnings = session.ok(tool, arguments)["warnings"].to_string();
        assert!(warnings.contains("huge") && warnings.contains("MiB"), "{tool}: {warnings}");
    }
    assert_eq!(session.ok("voicememos_list", json!({}))["count"], 1);
    for (file, tool) in [
        ("categories.json", "voicememos_list"),
        ("schedule.json", "reminders_schedule"),
        ("policy.json", "search"),
    ] {
        sparse(file);
        let reply = session.call(tool, json!({}));
        assert!(reply.text.contains(file) && reply.text.contains("MiB"), "{}", reply.text);
    }
}

#[test]
fn oversized_and_deeply_nested_requests_are_refused() {
    let home = enrolled();
    let mut session = capped(home.session());
    let deep = format!("{}x{}", "<div>".repeat(100_000), "</div>".repeat(100));
    let cases = [
        ("reminders_bulk_create", json!({ "items": vec![json!({ "title": "x" }); 101] }), "100"),
        ("reminders_bulk_delete", json!({ "ids": vec!["x"; 200_000] }), "`ids`"),
        ("search", json!({ "query": "x ".repeat(100_000) }), "2000 bytes"),
        ("search", json!({ "query": "x", "cursor": "4000000000" }), "2000 results"),
        ("notes_create", json!({ "folder": "Notes", "title": "Deep", "body": deep }), "nest"),
        (
            "notes_create",
            json!({ "folder": "Notes", "title": "Wide", "body": "<div><!--</div>-->".repeat(50_000) }),
            "20000 tags",
        ),
    ];
    for (tool, arguments, limit) in cases {
        let error = session.error(tool, arguments);
        assert!(error.contains(limit), "{tool}: {error}");
    }
    let megabyte = vec![b'x'; 1 << 20];
    (0..MEMORY_CAP / (1 << 19)).for_each(|_| session.input.write_all(&megabyte).unwrap());
    session.input.write_all(b"\n").unwrap();
    assert!(session.next_response()["error"]["message"].as_str().unwrap().contains("4 MiB"));
    session.ok("reminders_query", json!({}));
}
