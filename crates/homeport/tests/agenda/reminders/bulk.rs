//! Writing many reminders at once.

use homeport_testkit::Home;
use serde_json::json;

use super::in_list;
use crate::agenda::{assert_has, assert_refused, column, home_in, ids, merged, put};

fn filled() -> Home {
    let home = home_in("UTC");
    put(&home, "lists/home/a", "SUMMARY:Apples");
    put(&home, "lists/home/b", "SUMMARY:Bread|STATUS:COMPLETED");
    put(&home, "lists/work/c", "SUMMARY:Cables");
    home
}

#[test]
fn each_new_item_succeeds_or_fails_on_its_own() {
    let home = home_in("UTC");
    let mut session = home.session();
    let items =
        json!([{ "title": "One" }, { "title": "Two", "due": "never" }, { "title": "Three", "list": "Home" }]);
    let result = session.ok("reminders_bulk_create", json!({ "items": items, "list": "Work" }));
    assert_has(
        &result,
        json!({ "created": 2, "failed": 1, "total": 3, "defaultList": "Work", "haltedOnError": null }),
    );
    assert_eq!(column(&result["results"], "list"), json!(["Work", null, "Home"]));
    assert_has(&result["results"][1], json!({ "index": 1, "ok": false }));
    assert_has(&home.audit()[0], json!({ "itemCount": 3, "list": "Work", "stopOnError": false }));

    let halted = session.ok("reminders_bulk_create", json!({ "items": items, "stopOnError": true }));
    assert_has(&halted, json!({ "created": 1, "failed": 1, "haltedOnError": true }));
    assert_has(&halted["results"][2], json!({ "ok": false, "skipped": true }));
    assert_eq!(in_list(&mut session, "Home", "title"), json!(["One", "Three"]));
    let cases = json!([
        [{ "items": [] }, "1 to 100"],
        [{ "items": vec![json!({ "title": "x" }); 101] }, "1 to 100"],
        [{ "items": [{ "title": "x" }, { "title": "y", "dueDate": "2027-03-04" }] }, "Unknown argument"],
        [{ "items": [{ "title": "x" }], "list": "Wrok" }, "no list"],
    ]);
    assert_refused(&home, &mut session, "reminders_bulk_create", json!({}), cases);
}

#[test]
fn a_filter_previews_until_its_count_is_given() {
    let home = filled();
    let id = ids(&home);
    let mut session = home.session();
    let change = json!({ "filter": { "list": "Home" }, "list": "Work", "due": "2027-03-04T09:00", "priority": "high" });
    let preview = session.ok("reminders_bulk_update", change.clone());
    assert_has(&preview, json!({ "previewOnly": true, "matched": 2, "changeId": null }));
    assert_eq!(
        preview["wouldAffect"][1],
        json!({ "id": id["Bread"], "title": "Bread", "list": "Home", "completed": true })
    );
    let result = session.ok("reminders_bulk_update", merged(change, &json!({ "expectedCount": 2 })));
    assert_has(
        &result,
        json!({ "updated": 2, "failed": 0, "applied": ["due", "list", "priority"], "message": null }),
    );
    assert_eq!(
        result["results"][0],
        json!({ "id": id["Apples"], "ok": true, "title": "Apples", "list": "Work" })
    );
    assert_eq!(
        in_list(&mut session, "Work", "alarms")[0],
        json!([{ "absoluteDate": "2027-03-04T09:00:00+00:00" }])
    );
    let audited =
        json!({ "targetedBy": "filter", "filterKeys": ["list"], "filterList": "Home", "expectedCount": 2 });
    assert_has(&home.audit()[3], audited);
}

#[test]
fn unknown_ids_come_first_and_count_as_failed() {
    let home = filled();
    let id = ids(&home);
    let mut session = home.session();
    let aim = json!({ "ids": [id["Apples"], "gone", id["Cables"], id["Apples"]] });
    let preview = session.ok("reminders_bulk_delete", aim.clone());
    assert_has(&preview, json!({ "deleted": false, "count": 2, "notFound": ["gone"] }));
    let halted = session
        .ok("reminders_bulk_update", merged(aim.clone(), &json!({ "completed": true, "stopOnError": true })));
    assert_has(&halted, json!({ "updated": 0, "failed": 1, "haltedOnError": true }));
    let result = session.ok("reminders_bulk_delete", merged(aim, &json!({ "confirmDelete": true })));
    assert_has(&result, json!({ "deleted": 2, "failed": 1, "total": 3 }));
    assert_eq!(column(&result["results"], "id"), json!(["gone", id["Apples"], id["Cables"]]));
    assert_eq!(in_list(&mut session, "Home", "id"), json!([id["Bread"]]));
}

#[test]
fn an_unclear_target_changes_nothing() {
    let home = filled();
    let id = ids(&home);
    for index in 0..101 {
        put(&home, &format!("lists/work/{index}"), "SUMMARY:Many");
    }
    home.policy(json!({ "deletionsPerHour": 1 }));
    let mut session = home.session();
    let cases = json!([
        [{}, "exactly one"],
        [{ "ids": [] }, "exactly one"],
        [{ "ids": [id["Apples"]], "filter": { "list": "Home" } }, "exactly one"],
        [{ "ids": [id["Apples"]], "expectedCount": 2 }, "expectedCount is 2"],
        [{ "filter": {} }, "at least one of"],
        [{ "filter": { "search": " \u{200B}", "list": "" }, "expectedCount": 104 }, "at least one of"],
        [{ "filter": { "list": "Wrok" } }, "no list"],
        [{ "filter": { "completed": true } }, "Unknown argument"],
        [{ "filter": { "dueBefore": 5 } }, "`dueBefore`"],
        [{ "filter": { "list": "Home" }, "expectedCount": 1 }, "2 reminders match"],
        [{ "filter": { "search": "Many" }, "expectedCount": 101 }, "at most 100"],
    ]);
    assert_refused(&home, &mut session, "reminders_bulk_update", json!({ "completed": true }), cases.clone());
    assert_refused(&home, &mut session, "reminders_bulk_delete", json!({ "confirmDelete": true }), cases);
    let cases = json!([
        [{}, "Nothing to change"],
        [{ "due": "2027-03-04", "clearDue": true }, "not both"],
        [{ "list": "Wrok" }, "no list"],
    ]);
    assert_refused(&home, &mut session, "reminders_bulk_update", json!({ "ids": [id["Apples"]] }), cases);
    let cases = json!([[{ "ids": [id["Apples"], id["Bread"]] }, "deletionsPerHour"]]);
    assert_refused(&home, &mut session, "reminders_bulk_delete", json!({ "confirmDelete": true }), cases);
    let filter = json!({ "filter": { "list": "Home" }, "confirmDelete": true });
    assert_eq!(session.ok("reminders_bulk_delete", filter)["previewOnly"], true);
}
