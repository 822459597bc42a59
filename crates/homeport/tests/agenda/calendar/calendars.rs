//! Calendars themselves: naming, creating, deleting and hiding them.

use serde_json::json;

use super::{create, events};
use crate::agenda::{assert_has, assert_refused, column, home_in, ids, put, stored};

#[test]
fn a_shared_title_is_an_error_that_lists_the_ids() {
    let home = home_in("UTC");
    home.write("calendars/club/displayname", "Plans");
    home.write("calendars/Plans/color", "#112233");
    let mut session = home.session();
    let event = json!({ "title": "Meet", "start": "2027-03-04", "end": "2027-03-04" });
    let cases = json!([
        [{ "calendar": "Plans" }, "(id club, account Local)"],
        [{ "calendar": "Plans" }, "(id Plans, account Local)"],
        [{ "calendar": "Planz" }, "no calendar"],
    ]);
    assert_refused(&home, &mut session, "calendar_create_event", event, cases.clone());
    assert_refused(
        &home,
        &mut session,
        "calendar_query",
        json!({ "start": "2027-03-04", "end": "2027-03-04" }),
        cases.clone(),
    );
    assert_refused(
        &home,
        &mut session,
        "calendar_calendars",
        json!({ "action": "delete", "confirmDelete": true }),
        cases,
    );
    create(&mut session, json!({ "title": "Meet", "start": "2027-03-04", "calendarId": "club" }));
    assert_eq!(column(&events(&mut session, "2027-03-04", "2027-03-04"), "calendarId"), json!(["club"]));
}

#[test]
fn calendars_are_created_listed_and_deleted() {
    let home = home_in("UTC");
    put(&home, "calendars/home/kept", "SUMMARY:Kept|DTSTART:20270305T100000Z");
    let before = stored(&home, "calendars");
    let mut session = home.session();
    let created =
        session.ok("calendar_calendars", json!({ "action": "create", "name": "Trips", "color": "0af" }));
    let expected = json!({ "title": "Trips", "color": "#00AAFF", "type": "local", "allowsModify": true, "isImmutable": false });
    assert_has(&created["created"], expected);
    let listed = &session.ok("calendar_calendars", json!({}))["calendars"];
    assert_eq!(
        (column(listed, "title"), column(listed, "isDefault")),
        (json!(["Home", "Trips", "Work"]), json!([true, false, false]))
    );
    let cases = json!([
        [{ "action": "create" }, "needs `name`"],
        [{ "action": "create", "name": "a\nb" }, "one line"],
        [{ "action": "create", "name": "x", "color": "blue" }, "`color`"],
        [{ "action": "delete", "confirmDelete": true }, "needs `calendar`"],
        [{ "action": "delete", "name": "Trips" }, "does not go with action delete"],
        [{ "name": "Forgot the action" }, "does not go with action list"],
        [{ "action": "rename" }, "list, create, delete"],
    ]);
    assert_refused(&home, &mut session, "calendar_calendars", json!({}), cases);

    let today = jiff::Timestamp::now().to_string();
    create(&mut session, json!({ "title": "Near", "start": today, "calendar": "Trips" }));
    create(&mut session, json!({ "title": "Far", "start": "2001-01-01", "calendar": "Trips" }));
    let preview = session.ok("calendar_calendars", json!({ "action": "delete", "calendar": "Trips" }));
    assert_has(&preview, json!({ "deleted": false, "wouldDelete": "Trips", "eventsWithinAYear": 1 }));
    let deletion = json!({ "action": "delete", "calendar": "Trips", "confirmDelete": true });
    assert_eq!(session.ok("calendar_calendars", deletion)["deleted"], "Trips");
    assert_eq!(stored(&home, "calendars"), before);
    assert_has(
        home.audit().last().unwrap(),
        json!({ "action": "delete", "calendar": "Trips", "confirmed": true }),
    );
}

#[test]
fn only_listing_is_a_read() {
    let home = home_in("UTC");
    home.policy(json!({ "localScopes": ["read"] }));
    let mut session = home.session();
    for tool in ["calendar_calendars", "reminders_lists"] {
        session.ok(tool, json!({ "action": "list" }));
        let cases = json!([[{ "action": "create", "name": "x" }, "`write` scope"], [{ "action": "delete" }, "`write` scope"]]);
        assert_refused(&home, &mut session, tool, json!({}), cases);
    }
}

#[test]
fn a_hidden_calendar_answers_exactly_as_a_missing_one() {
    let [with, without] = [true, false].map(|exists| {
        let home = home_in("UTC");
        put(&home, "calendars/home/past", "SUMMARY:Past|DTSTART:20010305T100000Z");
        home.write("calendars/a/displayname", "Clínic");
        home.write("calendars/by-id/displayname", "Work");
        home.write("calendars/a/marker.ics", "broken");
        put(&home, "calendars/work/open", "SUMMARY:Open|DTSTART:20270305T100000Z|DTEND:20270305T110000Z");
        put(
            &home,
            "calendars/a/secret",
            "SUMMARY:Marker|DTSTART:20270305T100000Z|DURATION:PT4H|RRULE:FREQ=DAILY",
        );
        put(&home, "calendars/by-id/other", "SUMMARY:Other marker|DTSTART;VALUE=DATE:20270305");
        let id = ids(&home);
        home.policy(json!({ "hidden": { "calendars": ["clinic", "by-id"] } }));
        for folder in ["calendars/a", "calendars/by-id"].iter().filter(|_| !exists) {
            std::fs::remove_dir_all(home.path(folder)).unwrap();
        }
        let before = (home.files("calendars/a"), home.files("calendars/by-id"));
        let mut session = home.session();
        let day = "2027-03-05";
        let calls = [
            ("calendar_calendars", json!({})),
            ("calendar_calendars", json!({ "action": "create", "name": "CLINIC" })),
            ("calendar_calendars", json!({ "action": "delete", "calendarId": "a", "confirmDelete": true })),
            ("calendar_query", json!({ "start": day, "end": day })),
            ("calendar_query", json!({ "start": day, "end": day, "search": "marker" })),
            ("calendar_query", json!({ "start": day, "end": day, "calendar": "Work" })),
            ("calendar_query", json!({ "start": day, "end": day, "calendar": "Clínic" })),
            ("calendar_availability", json!({ "start": day, "end": day })),
            ("calendar_availability", json!({ "start": day, "end": day, "calendars": ["by-id"] })),
            ("calendar_create_event", json!({ "title": "x", "start": day, "calendarId": "a" })),
            ("calendar_update_event", json!({ "id": id["Marker"], "title": "x" })),
            ("calendar_update_event", json!({ "id": id["Open"], "calendar": "Clínic" })),
            ("calendar_delete_event", json!({ "id": id["Other marker"], "confirmDelete": true })),
        ];
        let mut replies =
            calls.map(|(tool, arguments)| session.call(tool, arguments).unfenced().to_owned()).to_vec();
        let created =
            session.ok("calendar_create_event", json!({ "title": "x", "start": "2027-03-05T10:30" }));
        replies.push(format!("{} {}", created["created"]["calendar"], created["overlaps"]));
        assert!(before == (home.files("calendars/a"), home.files("calendars/by-id")));
        replies
    });
    assert_eq!(with, without);
    assert!(with[3].contains("Open") && with[12].contains("no event with id"), "{with:?}");
}
