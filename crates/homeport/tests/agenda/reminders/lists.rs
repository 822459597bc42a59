//! Lists themselves, and what is hidden in them.

use homeport_testkit::Home;
use serde_json::{Value, json};

use super::{create, in_list};
use crate::agenda::{assert_has, assert_refused, column, home_in, ids, merged, put};

#[test]
fn lists_are_created_renamed_merged_and_deleted() {
    let home = home_in("UTC");
    put(&home, "lists/home/a", "SUMMARY:Apples");
    put(&home, "lists/home/b", "SUMMARY:Bread|STATUS:COMPLETED");
    let mut session = home.session();
    let id =
        session.ok("reminders_lists", json!({ "action": "create", "name": "Shop" }))["created"]["id"].take();
    let rename = json!({ "action": "rename", "listId": id, "name": "Market" });
    assert_eq!(
        session.ok("reminders_lists", rename.clone())["renamed"],
        json!({ "from": "Shop", "to": "Market", "id": id })
    );
    assert_eq!(session.ok("reminders_lists", rename)["renamed"], false);
    let cases = json!([
        [{ "action": "rename", "list": "Home" }, "needs `name`"],
        [{ "action": "rename", "name": "x" }, "needs `list`"],
        [{ "action": "rename", "list": "Home", "name": "x", "color": "#112233" }, "`color` does not go"],
        [{ "action": "merge", "from": "Home" }, "`from` and `into`"],
        [{ "action": "merge", "from": "Home", "into": "home" }, "same list"],
        [{ "action": "merge", "from": "Home", "into": "Wrok" }, "no list"],
    ]);
    assert_refused(&home, &mut session, "reminders_lists", json!({ "confirmMerge": true }), cases);

    let merge = json!({ "action": "merge", "from": "Home", "into": id });
    let preview = session.ok("reminders_lists", merge.clone());
    assert_has(&preview, json!({ "merged": false, "from": "Home", "into": "Market", "count": 2 }));
    assert_eq!(column(&preview["wouldMove"], "title"), json!(["Apples", "Bread"]));
    let result = session.ok("reminders_lists", merged(merge, &json!({ "confirmMerge": true })));
    assert_has(&result, json!({ "merged": true, "moved": 2, "sourceDeleted": true }));
    assert_eq!(in_list(&mut session, "Market", "title"), json!(["Apples", "Bread"]));

    let deletion = json!({ "action": "delete", "list": "Market" });
    let preview = json!({ "deleted": false, "wouldDelete": "Market", "reminders": 2, "incomplete": 1 });
    assert_has(&session.ok("reminders_lists", deletion.clone()), preview);
    assert_eq!(
        session.ok("reminders_lists", merged(deletion, &json!({ "confirmDelete": true })))["deleted"],
        "Market"
    );
    assert_eq!(column(&session.ok("reminders_lists", json!({}))["lists"], "title"), json!(["Work"]));
}

#[test]
fn a_merge_that_cannot_finish_is_taken_back() {
    let home = home_in("UTC");
    put(&home, "lists/home/a", "SUMMARY:Apples");
    home.write("lists/home/unreadable.ics", "half a file");
    let merge = json!({ "action": "merge", "from": "Home", "into": "Work", "confirmMerge": true });
    assert_refused(&home, &mut home.session(), "reminders_lists", merge, json!([[{}, "not merged"]]));
}

#[test]
fn a_shared_title_never_picks_a_list() {
    let home = home_in("UTC");
    let mut session = home.session();
    let twin = session.ok("reminders_lists", json!({ "action": "create", "name": "Work" }));
    assert!(twin["warnings"].to_string().contains("by id"));
    let cases = json!([[{ "list": "Work" }, "2 lists are called"]]);
    assert_refused(&home, &mut session, "reminders_create", json!({ "title": "x" }), cases);
    let id = &twin["created"]["id"];
    assert_eq!(&create(&mut session, json!({ "title": "x", "listId": id }))["listId"], id);
}

/// As a confidential recording's summary does.
fn seal(home: &Home, id: &Value) {
    home.call("reminders_create", json!({ "title": "Opens the state file", "list": "Home" })).ok();
    let state = rusqlite::Connection::open(home.path("state.sqlite")).unwrap();
    state.execute("INSERT INTO remembered VALUES ('sealed', ?)", [id.as_str().unwrap()]).unwrap();
}

#[test]
fn hidden_lists_and_sealed_reminders_answer_exactly_as_missing_ones() {
    let [with, without] = [true, false].map(|exists| {
        let home = home_in("UTC");
        home.write("lists/a/displayname", "gifts");
        home.write("lists/a/marker.ics", "broken");
        put(&home, "lists/work/open", "SUMMARY:Open");
        put(&home, "lists/a/secret", "SUMMARY:Secret marker");
        put(&home, "lists/work/sealed", "SUMMARY:Sealed marker");
        let id = ids(&home);
        let unseen = [&id["Secret marker"], &id["Sealed marker"]];
        home.policy(json!({ "hidden": { "lists": ["Gifts"] } }));
        seal(&home, unseen[1]);
        if !exists {
            std::fs::remove_dir_all(home.path("lists/a")).unwrap();
            std::fs::remove_file(home.path("lists/work/sealed.ics")).unwrap();
        }
        let before = home.files("lists");
        let mut session = home.session();
        let mut calls = vec![
            ("reminders_lists", json!({})),
            ("reminders_lists", json!({ "action": "create", "name": "gifts" })),
            ("reminders_lists", json!({ "action": "rename", "list": "Work", "name": "gifts" })),
            ("reminders_lists", json!({ "action": "rename", "listId": "a", "name": "Shown" })),
            (
                "reminders_lists",
                json!({ "action": "merge", "from": "a", "into": "Work", "confirmMerge": true }),
            ),
            (
                "reminders_lists",
                json!({ "action": "merge", "from": "Home", "into": "a", "confirmMerge": true }),
            ),
            ("reminders_lists", json!({ "action": "delete", "list": "gifts", "confirmDelete": true })),
            ("reminders_query", json!({ "list": "Work", "flagVague": true })),
            ("reminders_query", json!({ "search": "marker" })),
            ("reminders_query", json!({ "list": "gifts" })),
            ("reminders_create", json!({ "title": "x", "listId": "a" })),
            ("reminders_update", json!({ "id": id["Open"], "list": "gifts" })),
            ("reminders_bulk_create", json!({ "items": [{ "title": "x", "list": "gifts" }] })),
            ("reminders_bulk_update", json!({ "ids": unseen, "list": "Home" })),
            ("reminders_bulk_update", json!({ "filter": { "list": "Work" }, "completed": true })),
            (
                "reminders_bulk_delete",
                json!({ "filter": { "search": "marker" }, "expectedCount": 0, "confirmDelete": true }),
            ),
            ("reminders_bulk_delete", json!({ "ids": unseen })),
        ];
        for id in unseen {
            calls.push(("reminders_update", json!({ "id": id, "list": "Home" })));
            calls.push(("reminders_complete", json!({ "id": id })));
            calls.push(("reminders_delete", json!({ "id": id, "confirmDelete": true })));
        }
        let replies: Vec<_> = calls
            .into_iter()
            .map(|(tool, arguments)| session.call(tool, arguments).unfenced().to_owned())
            .collect();
        assert!(before == home.files("lists"));
        assert_eq!(create(&mut session, json!({ "title": "In the default list" }))["list"], "Home");
        replies
    });
    assert_eq!(with, without);
}

#[test]
fn a_list_that_holds_or_names_something_hidden_stays() {
    let home = home_in("UTC");
    put(&home, "lists/work/sealed", "SUMMARY:Marker");
    seal(&home, &ids(&home)["Marker"]);
    home.write("lists/both/displayname", "Clinic");
    let phone = json!({ "address": "100.64.0.9", "scopes": ["read"], "hidden": { "lists": ["Home"] } });
    home.policy(json!({ "hidden": { "calendars": ["Clinic"] }, "nodes": { "phone": phone } }));
    let cases = json!([
        [{ "action": "delete", "list": "Work" }, "protected"],
        [{ "action": "delete", "list": "Work", "confirmDelete": true }, "protected"],
        [{ "action": "merge", "from": "Work", "into": "Home", "confirmMerge": true }, "protected"],
        [{ "action": "delete", "list": "Clinic", "confirmDelete": true }, "protected"],
        [{ "action": "rename", "list": "Clinic", "name": "Shown" }, "policy"],
        [{ "action": "rename", "list": "Home", "name": "Shown" }, "policy"],
    ]);
    assert_refused(&home, &mut home.session(), "reminders_lists", json!({}), cases);
}
