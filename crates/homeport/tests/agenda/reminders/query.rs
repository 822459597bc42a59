//! `reminders_query`.

use homeport_testkit::Home;
use serde_json::json;

use crate::agenda::{assert_has, assert_refused, column, home_in, ids, put};

fn filled() -> Home {
    let home = home_in("UTC");
    put(&home, "lists/home/undated", "SUMMARY:Milk");
    put(&home, "lists/home/number", "SUMMARY:42 for the lock");
    put(&home, "lists/work/late", "SUMMARY:Send report|DUE:20270305T170000Z|DESCRIPTION:Ask Zoë first");
    put(&home, "lists/home/early", "SUMMARY:Call Zoe|DUE;VALUE=DATE:20270304");
    put(&home, "lists/work/done", "SUMMARY:Book a room|STATUS:COMPLETED");
    home
}

#[test]
fn filters_combine_and_undated_reminders_come_last() {
    let home = filled();
    let mut session = home.session();
    for (filter, titles) in [
        (json!({}), json!(["Call Zoe", "Send report", "42 for the lock", "Milk"])),
        (json!({ "status": "completed" }), json!(["Book a room"])),
        (json!({ "status": "all", "list": "Work" }), json!(["Send report", "Book a room"])),
        (json!({ "search": "ZOË" }), json!(["Call Zoe", "Send report"])),
        (json!({ "dueBefore": "2027-03-05" }), json!(["Call Zoe", "Send report"])),
        (json!({ "dueAfter": "2027-03-04T12:00" }), json!(["Call Zoe", "Send report"])),
        (json!({ "dueAfter": "2027-03-05T17:00", "dueBefore": "2027-03-05T17:00" }), json!(["Send report"])),
        (json!({ "limit": 2, "cursor": "1" }), json!(["Send report", "42 for the lock"])),
    ] {
        assert_eq!(
            column(&session.ok("reminders_query", filter.clone())["reminders"], "title"),
            titles,
            "{filter}"
        );
    }
    assert_has(&session.ok("reminders_query", json!({ "limit": 0 })), json!({ "count": 0, "total": 4 }));
    let cases = json!([
        [{ "list": "Wrok" }, "no list"],
        [{ "status": "open" }, "incomplete, completed, all"],
        [{ "dueBefore": "Friday" }, "`dueBefore`"],
        [{ "dueAfter": "2027-03-05", "dueBefore": "2027-03-04" }, "Swap"],
        [{ "fields": ["titel"] }, "`fields`"],
    ]);
    assert_refused(&home, &mut session, "reminders_query", json!({}), cases);
}

#[test]
fn rows_can_be_trimmed_and_flagged() {
    let home = filled();
    let mut session = home.session();
    let id = &ids(&home)["Send report"];
    for (mut shape, row) in [
        (json!({ "fields": ["title"], "excludeNotes": true }), json!({ "id": id, "title": "Send report" })),
        (json!({ "fields": ["notes"], "maxNotesLength": 13 }), json!({ "id": id, "notes": "Ask Zoë first" })),
        (
            json!({ "fields": ["notes"], "maxNotesLength": 7 }),
            json!({ "id": id, "notes": "Ask Zoë", "notesLength": 13, "notesTruncated": true }),
        ),
        (
            json!({ "fields": ["notes"], "maxNotesLength": 7, "excludeNotes": true }),
            json!({ "id": id, "notesLength": 13 }),
        ),
    ] {
        shape["list"] = "Work".into();
        assert_eq!(session.ok("reminders_query", shape)["reminders"], json!([row]));
    }
    let flagged = session.ok("reminders_query", json!({ "flagVague": true, "fields": ["title"] }));
    assert_eq!(
        (column(&flagged["reminders"], "vague"), &flagged["vagueCount"]),
        (json!([null, null, true, true]), &json!(2))
    );
}
