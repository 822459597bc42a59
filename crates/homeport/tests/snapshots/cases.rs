//! The calls that each snapshot records. Reads come first, since a write's time decides later orders.

use serde_json::json;

use super::Recorder;
use super::fixtures::{SHORTCUT_LINK, item, zone_at_night};
use super::library::{self, ANA};

#[test]
fn calendar() {
    let mut run = Recorder::new();
    run.ok("calendar_calendars", json!({}));
    run.ok("calendar_query", json!({ "start": "2024-03-04", "end": "2024-03-08" }));
    run.pages(
        "calendar_query",
        json!({ "start": "2024-03-04", "end": "2024-03-04", "limit": 1, "fields": ["title"] }),
    );
    run.ok("calendar_query", json!({ "start": "2024-03-04", "end": "2024-03-08", "limit": 0 }));
    run.ok(
        "calendar_query",
        json!({ "start": "2024-03-04", "end": "2024-03-08", "search": "review budget" }),
    );
    run.error("calendar_query", json!({ "start": "2024-03-04", "end": "2024-03-08", "calendar": "Nowhere" }));
    run.error("calendar_query", json!({ "begin": "2024-03-04" }));
    let days = json!({ "start": "2024-03-04", "end": "2024-03-07", "dayStart": "08:00", "dayEnd": "18:00" });
    run.ok("calendar_availability", days);
    run.pages("calendar_availability", json!({ "start": "2024-03-04", "end": "2024-03-04", "limit": 1 }));

    let [budget, swim] = ["budget", "swim"].map(|word| run.id("calendar", word));
    let series = json!({
        "title": "Lesson", "start": "2024-03-04T10:00", "timeZone": "Europe/Paris", "calendar": "Personal",
        "location": "Studio", "notes": "Scales", "url": "https://example.org", "availability": "tentative",
        "alarms": [{ "relativeOffset": -600 }, { "absoluteDate": "2024-03-03T10:00" }],
        "recurrence": { "frequency": "weekly", "interval": 2, "daysOfWeek": ["MO"], "until": "2024-06-01" },
    });
    let lesson = run.ok("calendar_create_event", series)["created"]["id"].clone();
    let rule = json!({
        "frequency": "yearly", "monthsOfYear": [5], "daysOfWeek": ["FR"], "setPositions": [-1], "count": 1,
    });
    let fair =
        json!({ "title": "Fair", "start": "2024-05-31", "recurrence": rule, "idempotencyKey": "fair" });
    run.ok("calendar_create_event", fair.clone());
    run.ok("calendar_create_event", fair.clone());
    run.session = run.home.session();
    run.ok("calendar_create_event", fair);
    run.ok("calendar_update_event", json!({ "id": swim, "start": "2024-03-06T09:00", "calendar": "Work" }));
    run.ok("calendar_update_event", json!({ "id": budget, "location": "Room 3" }));
    run.error("calendar_update_event", json!({ "id": lesson, "title": "Piano" }));
    run.ok("calendar_update_event", json!({ "id": lesson, "occurrenceDate": "2024-03-18", "title": "Exam" }));
    run.ok("calendar_query", json!({ "start": "2024-03-18", "end": "2024-03-18", "calendar": "Personal" }));
    let later =
        json!({ "id": lesson, "occurrenceDate": "2024-04-29", "span": "futureEvents", "title": "Piano" });
    run.ok("calendar_update_event", later);
    run.confirmed(
        "calendar_delete_event",
        "confirmDelete",
        json!({ "id": lesson, "occurrenceDate": "2024-04-01" }),
    );
    run.confirmed("calendar_delete_event", "confirmDelete", json!({ "id": lesson, "span": "allEvents" }));
    run.confirmed("calendar_delete_event", "confirmDelete", json!({ "id": budget }));
    run.error("calendar_delete_event", json!({ "id": budget }));
    run.ok("calendar_calendars", json!({ "action": "create", "name": "Choir", "color": "#0a0" }));
    run.confirmed("calendar_calendars", "confirmDelete", json!({ "action": "delete", "calendar": "Work" }));
    run.home.write("calendars/personal/cut.ics", "BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\n");
    run.ok("calendar_query", json!({ "start": "2024-01-01", "end": "2024-01-01" }));
    run.compare("calendar");
}

#[test]
fn reminders() {
    let mut run = Recorder::new();
    run.ok("reminders_lists", json!({}));
    run.ok("reminders_query", json!({ "list": "Personal", "status": "all" }));
    run.pages("reminders_query", json!({ "limit": 1, "maxNotesLength": 8 }));
    run.ok("reminders_query", json!({ "limit": 1, "excludeNotes": true }));
    run.ok("reminders_query", json!({ "list": "Inbox", "flagVague": true }));
    run.ok("reminders_query", json!({ "search": "stamps buy", "fields": ["title"] }));
    run.error("reminders_query", json!({ "list": "Nowhere" }));

    let [budget, rent, shelf, stamps] =
        ["budget", "rent", "shelf", "stamps"].map(|word| run.id("reminders", word));
    let market = json!({ "title": "Market", "latitude": 38.7, "longitude": -9.1, "radius": 150 });
    let full = json!({
        "title": "Buy figs", "list": "Errands", "due": "2024-03-15T10:00", "notes": "Ripe", "priority": "medium",
        "url": "https://example.org", "alarms": [{ "relativeOffset": -60 }, { "location": market, "proximity": "leave" }],
        "recurrence": { "frequency": "monthly", "daysOfMonth": [15], "count": 3 },
    });
    run.ok("reminders_create", full);
    run.ok("reminders_update", json!({ "id": shelf, "due": "2024-03-09", "list": "Garden" }));
    run.ok("reminders_complete", json!({ "id": stamps }));
    run.ok("reminders_complete", json!({ "id": rent }));
    run.confirmed("reminders_delete", "confirmDelete", json!({ "id": rent }));
    run.error("reminders_complete", json!({ "id": rent }));

    let items = json!([{ "title": "Sand" }, { "title": "Prime", "list": "Nowhere" }, { "title": "Paint" }]);
    run.ok("reminders_bulk_create", json!({ "items": items, "list": "Garden" }));
    run.ok("reminders_bulk_create", json!({ "items": items, "stopOnError": true }));
    run.ok(
        "reminders_bulk_update",
        json!({ "ids": [budget, "missing"], "priority": "low", "due": "2024-03-06" }),
    );
    run.ok("reminders_bulk_update", json!({ "filter": { "search": "weeds" }, "list": "Errands" }));
    run.error(
        "reminders_bulk_update",
        json!({ "filter": { "search": "weeds" }, "completed": true, "expectedCount": 2 }),
    );
    run.ok(
        "reminders_bulk_update",
        json!({ "filter": { "search": "weeds" }, "list": "Errands", "expectedCount": 1 }),
    );
    run.confirmed("reminders_bulk_delete", "confirmDelete", json!({ "ids": [stamps, "missing"] }));
    run.confirmed(
        "reminders_bulk_delete",
        "confirmDelete",
        json!({ "filter": { "search": "weeds" }, "expectedCount": 1 }),
    );

    run.ok("reminders_lists", json!({ "action": "create", "name": "Shed", "color": "#795548" }));
    run.ok("reminders_lists", json!({ "action": "rename", "list": "Shed", "name": "Shed" }));
    run.ok("reminders_lists", json!({ "action": "rename", "list": "Shed", "name": "Barn" }));
    run.confirmed(
        "reminders_lists",
        "confirmMerge",
        json!({ "action": "merge", "from": "Errands", "into": "Barn" }),
    );
    run.confirmed("reminders_lists", "confirmDelete", json!({ "action": "delete", "list": "Barn" }));
    run.compare("reminders");
}

#[test]
fn organizer() {
    let mut run = Recorder::on(library::write(&zone_at_night()));
    run.home.write(
        "calendars/work/shift.ics",
        item("VEVENT", "shift", "SUMMARY:Shift|DTSTART;VALUE=DATE:20240101|RRULE:FREQ=DAILY"),
    );
    run.ok("reminders_route", json!({}));
    run.ok("reminders_route", json!({ "dryRun": false }));
    let [milk, shelf] = ["milk", "shelf"].map(|word| run.id("reminders", word));
    run.session.ok("reminders_update", json!({ "id": milk, "list": "Garden" }));
    run.ok("reminders_route", json!({ "from": "Garden", "excludeLists": ["Inbox"] }));
    run.session.ok("reminders_lists", json!({ "action": "create", "name": "Empty" }));
    run.ok("reminders_route", json!({ "from": "Empty" }));
    run.error("reminders_route", json!({ "from": "Nowhere" }));

    run.ok("reminders_schedule", json!({ "days": 1, "slotMinutes": 180 }));
    run.ok("reminders_schedule", json!({ "days": 2, "dryRun": false }));
    run.session.ok("reminders_update", json!({ "id": shelf, "due": "2024-03-09" }));
    run.ok("reminders_schedule", json!({ "days": 1 }));
    run.home.write("schedule.json", r#"{ "personalLists": [], "slotMinutes": "long" }"#);
    run.ok("reminders_schedule", json!({ "days": 1 }));
    run.compare("organizer");
}

#[test]
fn contacts() {
    let mut run = Recorder::new();
    run.ok("contacts_query", json!({ "search": "Ana" }));
    run.pages("contacts_query", json!({ "limit": 2, "fields": ["name"] }));
    run.ok("contacts_query", json!({ "birthdayWithinDays": 366 }));
    run.ok("contacts_query", json!({ "search": "Nobody" }));
    run.ok("contacts_groups", json!({}));
    run.ok("contacts_duplicates", json!({}));

    let [rui, twin, eva] = ["rui@example.org", "Former", "Eva"].map(|word| run.id("contacts", word));
    let full = json!({
        "givenName": "Eva", "middleName": "Maria", "familyName": "Lima", "nickname": "Evita", "organization": "Choir",
        "department": "Altos", "jobTitle": "Lead", "birthday": { "day": 2, "month": 3 },
        "phones": [{ "label": "mobile", "value": "202 555 0144" }], "emails": [{ "value": "eva@example.org" }],
        "urls": [{ "label": "home", "value": "https://example.org/eva" }],
    });
    run.ok("contacts_create", full);
    run.ok("contacts_update", json!({ "id": eva, "jobTitle": "Baker" }));
    run.error("contacts_update", json!({ "id": eva, "setPhones": [{ "value": "+12025550145" }] }));
    run.confirmed("contacts_merge", "confirmMerge", json!({ "keepId": rui, "mergeIds": [twin] }));
    run.confirmed("contacts_delete", "confirmDelete", json!({ "id": eva }));
    run.error("contacts_delete", json!({ "id": eva }));
    run.ok("contacts_duplicates", json!({}));
    run.compare("contacts");
}

#[test]
fn notes() {
    let mut run = Recorder::new();
    run.ok("notes_folders", json!({}));
    run.pages("notes_query", json!({ "limit": 2 }));
    run.ok("notes_query", json!({ "search": "travel" }));
    run.ok("notes_query", json!({ "folder": "Journal" }));
    run.error("notes_query", json!({ "folder": "Nowhere" }));
    let [budget, song] = ["budget", "song"].map(|word| run.id("notes", word));
    for format in ["plaintext", "markdown", "html"] {
        run.ok("notes_read", json!({ "id": budget, "format": format }));
    }
    let next = run.ok("notes_read", json!({ "id": song }))["nextOffset"].clone();
    run.ok("notes_read", json!({ "id": song, "offset": next }));
    run.error("notes_read", json!({ "id": "missing" }));

    run.ok("notes_create", json!({ "folder": "Work/Clients", "title": "Visit", "body": "<p>Friday</p>" }));
    run.ok("notes_append", json!({ "title": "Budget", "html": "<p>Agreed</p>" }));
    let blocked = run.ok("notes_create", json!({ "folder": "Journal", "title": "Tuesday", "body": "Sun" }));
    let appended = run.ok("notes_append", json!({ "noteId": blocked["created"]["id"], "html": "Wind" }));
    run.ok("notes_read", json!({ "id": blocked["created"]["id"] }));
    run.ok("changes_undo", json!({ "changeId": appended["changeId"] }));
    run.compare("notes");
}

#[test]
fn apple_notes() {
    let mut run = Recorder::on(library::write_apple_notes());
    run.ok("notes_folders", json!({}));
    let listed = run.ok("notes_query", json!({}));
    run.ok("notes_query", json!({ "folder": "Recently Deleted" }));
    run.ok("search", json!({ "query": "door", "sources": ["notes"] }));
    run.ok("notes_read", json!({ "id": listed["notes"][0]["id"], "format": "markdown" }));
    run.ok("notes_read", json!({ "id": listed["notes"][1]["id"] }));
    run.error("notes_read", json!({ "id": listed["notes"][2]["id"] }));
    run.error("notes_create", json!({ "folder": "Clients", "title": "Visit", "body": "Friday" }));
    run.compare("apple-notes");
}

#[test]
fn messages() {
    let mut run = Recorder::new();
    run.ok("messages_query", json!({ "until": "2024-03-08" }));
    run.pages("messages_query", json!({ "handle": "Ana Reis", "limit": 2, "fields": ["date"] }));
    run.ok("messages_query", json!({ "search": "refrain" }));
    let next = run.ok("messages_query", json!({ "id": 11 }))["nextOffset"].clone();
    run.ok("messages_query", json!({ "id": 11, "offset": next, "fields": ["text"] }));
    run.ok("messages_query", json!({ "around": 7, "limit": 3, "fields": ["date"] }));
    run.ok("messages_query", json!({ "chat": "Nowhere" }));
    run.ok("messages_query", json!({ "handle": "Nobody" }));
    run.error("messages_query", json!({ "handle": "Ana" }));
    run.error("messages_query", json!({ "id": 99 }));
    run.ok("messages_send", json!({ "to": ANA, "body": "On my way" }));
    run.error("messages_send", json!({ "to": "+12025550199", "body": "On my way" }));
    run.compare("messages");
}

#[test]
fn voicememos() {
    let mut run = Recorder::new();
    let listed = run.ok("voicememos_list", json!({}));
    let sealed = &listed["recordings"][4]["id"];
    run.pages("voicememos_list", json!({ "limit": 1, "classify": false }));
    run.error("voicememos_list", json!({ "category": "nothing" }));
    run.ok("voicememos_transcript", json!({ "id": "gig" }));
    run.ok("voicememos_transcript", json!({ "id": "gig", "segments": true, "maxWords": 2 }));
    run.ok("voicememos_transcript", json!({ "id": "hum" }));
    run.ok("voicememos_transcript", json!({ "id": "visit" }));
    run.ok("voicememos_transcript", json!({ "id": sealed }));
    run.error("voicememos_transcript", json!({ "id": "missing" }));
    run.ok("voicememos_transcribe", json!({ "id": "walk" }));
    run.ok("voicememos_transcribe", json!({ "id": sealed }));

    let filed = run.ok("voicememos_summarize", json!({ "id": "gig", "deliver": "both" }));
    run.ok("changes_undo", json!({ "changeId": filed["changeId"] }));
    run.ok("voicememos_summarize", json!({ "id": "gig", "folder": "Journal", "createReminders": false }));
    run.ok("voicememos_summarize", json!({ "id": "visit", "category": "band" }));
    run.error("voicememos_summarize", json!({ "id": "visit", "deliver": "return" }));
    run.error("voicememos_summarize", json!({ "id": "walk", "deliver": "return" }));
    run.ok(
        "voicememos_summarize",
        json!({ "id": "walk", "deliver": "return", "confirmMayLeaveMachine": true }),
    );
    std::fs::rename(run.home.path("reminders"), run.home.path("moved")).unwrap();
    std::fs::create_dir(run.home.path("reminders")).unwrap();
    run.ok("voicememos_summarize", json!({ "id": "gig" }));
    run.compare("voicememos");
}

#[test]
fn shortcuts() {
    let mut run = Recorder::new();
    run.ok("shortcuts_list", json!({}));
    run.ok("shortcuts_list", json!({ "folders": true }));
    let order = json!({ "name": "Greeting", "actions": [{ "identifier": "com.example.say" }] });
    run.ok("shortcuts_build", order.clone());
    run.error("shortcuts_build", order);
    run.ok("shortcuts_fetch", json!({ "link": SHORTCUT_LINK }));
    let mut arguments = json!({ "link": SHORTCUT_LINK, "includeParameters": true });
    while let Some(next) = run.ok("shortcuts_fetch", arguments.clone()).get("nextCursor") {
        arguments["cursor"] = next.clone();
    }
    for stem in ["greeting", "missing"] {
        run.ok(
            "shortcuts_fetch",
            json!({ "link": SHORTCUT_LINK, "includeActions": false, "save": true, "attachTo": stem }),
        );
    }
    for name in ["Echo", "Fail", "Flood"] {
        run.ok("shortcuts_run", json!({ "name": name, "confirm": true, "input": "Hello" }));
    }
    run.error("shortcuts_run", json!({ "name": "Other", "confirm": true }));
    run.compare("shortcuts");
}

#[test]
#[cfg(not(target_os = "macos"))]
fn shortcuts_off_a_mac() {
    let mut run = Recorder::on(homeport_testkit::home!());
    run.ok(
        "shortcuts_build",
        json!({ "name": "Greeting", "actions": [{ "identifier": "com.example.say" }] }),
    );
    run.error("shortcuts_list", json!({}));
    run.compare("shortcuts-off-a-mac");
}

#[test]
fn across_apps() {
    let mut run = Recorder::new();
    run.ok("bridge_ping", json!({}));
    run.ok("search", json!({ "query": "budget" }));
    run.ok("search", json!({ "query": "standup", "since": "2024-03-01", "until": "2024-03-05" }));
    run.ok("search", json!({ "query": "taxes" }));
    run.pages("search", json!({ "person": "Ana Reis", "limit": 2 }));
    run.ok(
        "search",
        json!({ "since": "2023-12-31", "until": "2024-01-02", "sources": ["calendar"], "limit": 1 }),
    );
    run.ok("search", json!({ "query": "budget zebra" }));
    run.ok("search", json!({}));
    run.error("search", json!({ "person": "Ana" }));
    let daily = "SUMMARY:Coffee with Ana Reis|LOCATION:Kitchen|DTSTART:20240401T080000Z|RRULE:FREQ=DAILY";
    run.home.write("calendars/work/coffee.ics", item("VEVENT", "coffee", daily));
    run.ok("contacts_overview", json!({ "search": "Ana Reis", "limit": 1 }));
    run.ok("contacts_overview", json!({ "search": "Ana" }));
    run.error("contacts_overview", json!({ "search": "Nobody" }));

    let items: Vec<_> = (1..=12).map(|number| json!({ "title": format!("Step {number}") })).collect();
    let bulk = run.session.ok("reminders_bulk_create", json!({ "items": items }));
    let created = run.session.ok("calendar_create_event", json!({ "title": "Fair", "start": "2024-05-31" }));
    let moved =
        run.session.ok("calendar_update_event", json!({ "id": created["created"]["id"], "title": "Show" }));
    run.error("changes_undo", json!({ "changeId": created["changeId"] }));
    run.ok("changes_undo", json!({ "changeId": moved["changeId"] }));
    run.error("changes_undo", json!({ "changeId": moved["changeId"] }));
    run.error("changes_undo", json!({ "changeId": "missing" }));
    run.pages("changes_list", json!({ "limit": 2 }));
    run.ok("changes_undo", json!({ "changeId": bulk["changeId"] }));

    std::fs::remove_file(run.home.path("chat.db")).unwrap();
    run.session = run.home.session();
    run.ok("search", json!({ "query": "shelf" }));
    run.ok("contacts_overview", json!({ "search": "Eva" }));
    run.home.policy(json!({ "localScopes": ["read"], "apps": ["notes"] }));
    run.error("reminders_query", json!({}));
    run.error("notes_create", json!({ "folder": "Work", "title": "Visit", "body": "Friday" }));
    run.compare("across-apps");
}
