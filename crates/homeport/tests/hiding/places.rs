//! Ways in which a hidden calendar, list, note folder or chat once slipped out from under its name.

use std::fs;
use std::io::{ErrorKind, Read};
use std::net::TcpListener;

use homeport_invented::messages::{Author, ChatWriter};
use homeport_testkit::{Home, ToolReply, eventually};
use serde_json::json;

use super::libraries::{VERA, hidden_item, secret};
use super::{CUT_OFF, GUEST, MARKER, OWNER, devices, list, listing};
use crate::snapshots::fixtures::{card, item, march, offline_home};

/// Each app with its default folder and its key under `hidden`.
const COLLECTIONS: [(&str, &str, &str); 2] =
    [("calendar", "calendars", "calendars"), ("reminders", "reminders", "lists")];
const SHARED: &str =
    "[calendar]\nsource = \"folder\"\npath = \"agenda\"\n[reminders]\nsource = \"folder\"\npath = \"agenda\"";

#[track_caller]
fn assert_hidden(reply: &ToolReply, case: &str) {
    assert!(!reply.ok().to_string().contains(MARKER), "{case}: {}", reply.unfenced());
}

/// A chat with Vera Lopes, who has a card, and the group Surprise.
fn with_chats() -> (Home, ChatWriter) {
    let home = offline_home("[messages]\npath = \"chat.db\"");
    home.write("contacts/people/vera.vcf", card("vera", "Vera", "Lopes", &format!("TEL:{VERA}")));
    home.write("contacts/people/eva.vcf", card("eva", "Eva", "Lima", "TEL:+12025550145"));
    let writer = write_chats(&home, "chat.db", "Surprise");
    assert_eq!(list(&home, "messages").ok()["total"], 2);
    (home, writer)
}

fn write_chats(home: &Home, file: &str, group: &str) -> ChatWriter {
    let writer = ChatWriter::create(&home.path(file), |db| {
        db.say(&db.one_to_one(VERA, "iMessage")?, Author::Member(0), march(1), &secret())?;
        db.say(&db.group(group, &[VERA, "+12025550145"])?, Author::Member(1), march(2), &secret()).map(drop)
    });
    writer.unwrap()
}

#[test]
fn editing_a_card_before_any_messages_call_does_not_unhide_its_chat() {
    for editor in [None, Some(GUEST), Some(OWNER)] {
        for edit in ["rename", "remove the number", "merge", "delete"] {
            let (home, _writer) = with_chats();
            let cards = list(&home, "contacts").ok();
            let (eva, vera) = (&cards["contacts"][0]["id"], &cards["contacts"][1]["id"]);
            let (tool, arguments) = match edit {
                "rename" => ("contacts_update", json!({ "id": vera, "givenName": "Verena" })),
                "merge" => {
                    ("contacts_merge", json!({ "keepId": eva, "mergeIds": [vera], "confirmMerge": true }))
                }
                "delete" => ("contacts_delete", json!({ "id": vera, "confirmDelete": true })),
                _ => {
                    ("contacts_update", json!({ "id": vera, "removePhones": [VERA], "confirmReplace": true }))
                }
            };
            let hidden = json!({ "chats": ["Vera Lopes", "Surprise"] });
            let Some(editor) = editor else {
                home.policy(json!({ "hidden": hidden })).call(tool, arguments).ok();
                assert_hidden(&list(&home, "messages"), edit);
                continue;
            };
            let daemon = home.policy(devices(&["read", "write"], hidden)).daemon();
            daemon.call(editor, tool, arguments).ok();
            assert_hidden(&daemon.call(GUEST, "messages_query", json!({})), &format!("{edit} by {editor}"));
        }
    }
}

#[test]
fn places_that_are_renamed_after_only_doctor_has_run_stay_hidden() {
    let (home, writer) = with_chats();
    let places =
        [("calendar", "calendars", "ics"), ("reminders", "reminders", "ics"), ("notes", "notes", "md")];
    for (app, folder, extension) in places {
        home.write(&format!("{folder}/Diary/a.{extension}"), hidden_item(app, "a"));
    }
    let hidden = json!({ "chats": ["Surprise", "Vera Lopes"], "calendars": ["Diary"], "lists": ["Diary"], "noteFolders": ["Diary"] });
    home.policy(json!({ "hidden": hidden })).run(&["doctor"]);
    writer.connection.execute_batch("UPDATE chat SET display_name = 'Party' WHERE style = 43").unwrap();
    fs::remove_file(home.path("contacts/people/vera.vcf")).unwrap();
    for (_, folder, _) in places {
        fs::rename(home.path(&format!("{folder}/Diary")), home.path(&format!("{folder}/Other"))).unwrap();
    }
    for app in ["messages", "calendar", "reminders", "notes"] {
        assert_hidden(&list(&home, app), app);
    }
}

#[test]
fn a_group_that_is_renamed_after_only_the_daemon_has_started_stays_hidden() {
    let (home, _writer) = with_chats();
    let _daemon = home.policy(json!({ "hidden": { "chats": ["Surprise", VERA] } })).daemon();
    // Later processes read a copy in which the group is renamed, so only the daemon can learn the old name.
    let _renamed = write_chats(&home, "renamed.db", "Party");
    home.config("[messages]\npath = \"renamed.db\"");
    eventually("the renamed group is hidden", || list(&home, "messages").ok()["total"] == 0);
}

/// The collection `h`, titled Therapy and hidden by that title, beside the visible `open`.
fn with_therapy(app: &str, folder: &str, key: &str) -> Home {
    let home = offline_home("");
    home.write(&format!("{folder}/h/displayname"), "Therapy");
    home.write(&format!("{folder}/h/a.ics"), hidden_item(app, "a"));
    home.write(&format!("{folder}/open/a.ics"), hidden_item(app, "b").replace(MARKER, "others"));
    assert!(list(&home, app).text.contains(MARKER));
    home.policy(devices(&["read"], json!({ key: ["Therapy"] })));
    home
}

#[test]
fn a_collection_whose_title_becomes_unreadable_stays_hidden() {
    for (app, folder, key) in COLLECTIONS {
        for fault in ["empty", "missing", "a directory", "a link to nothing", "invalid bytes"] {
            let (home, (tool, arguments)) = (with_therapy(app, folder, key), listing(app));
            let (daemon, title) = (home.daemon(), home.path(&format!("{folder}/h/displayname")));
            daemon.call(OWNER, "bridge_ping", json!({})).ok();
            fs::remove_file(&title).unwrap();
            match fault {
                "empty" => fs::write(&title, "").unwrap(),
                "a directory" => fs::create_dir(&title).unwrap(),
                "a link to nothing" => std::os::unix::fs::symlink("nothing", &title).unwrap(),
                "invalid bytes" => fs::write(&title, b"\x81\xFF\x00\xC3").unwrap(),
                _ => {}
            }
            let reply = daemon.call(GUEST, tool, arguments);
            assert_hidden(&reply, &format!("{app}, {fault}"));
            assert!(reply.text.contains("others"));
        }
    }
}

#[test]
fn a_collection_whose_title_was_never_readable_counts_as_hidden() {
    for (app, folder, key) in COLLECTIONS {
        let (home, (tool, arguments)) = (with_therapy(app, folder, key), listing(app));
        let title = home.path(&format!("{folder}/h/displayname"));
        fs::remove_file(&title).and_then(|()| fs::create_dir(&title)).unwrap();
        assert_hidden(&home.daemon().call(GUEST, tool, arguments), app);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_daemon_that_runs_out_of_descriptors_shows_nothing_hidden() {
    use std::net::TcpStream;
    use std::time::Duration;

    use rustix::process::{Pid, Resource, Rlimit, prlimit};

    const LIMIT: u64 = 64;
    for (app, folder, key) in COLLECTIONS {
        let (home, (tool, arguments)) = (with_therapy(app, folder, key), listing(app));
        let daemon = home.daemon();
        assert_hidden(&daemon.call(GUEST, tool, arguments.clone()), "at first");
        let limit = Rlimit { current: Some(LIMIT), maximum: Some(LIMIT) };
        prlimit(Some(Pid::from_child(&daemon.child)), Resource::Nofile, limit).unwrap();
        let address = daemon.url.split('/').nth(2).unwrap().parse().unwrap();
        let connect = |_| TcpStream::connect_timeout(&address, Duration::from_millis(200)).ok();
        let idle: Vec<_> = (0..LIMIT + 20).map_while(connect).collect();
        // The daemon is free to refuse a call, or to make it wait for a descriptor.
        let ask = || {
            let reply = daemon.request(GUEST, "tools/call", json!({ "name": tool, "arguments": arguments }));
            let body = reply.map(|reply| reply.body).unwrap_or_default();
            assert!(!body.contains(MARKER), "{body}");
            body
        };
        let pause = |_| std::thread::sleep(Duration::from_millis(20));
        std::thread::scope(|scope| {
            // Asked again and again, since the daemon takes up the idle connections bit by bit.
            let calls = scope.spawn(|| {
                for round in 0..20 {
                    home.write(&format!("{folder}/open/color"), format!("#1E88{round:02}"));
                    ask();
                    pause(round);
                }
            });
            (0..100).take_while(|_| !calls.is_finished()).for_each(pause);
            drop(idle);
        });
        eventually("the visible items are back", || ask().contains("others"));
    }
}

#[test]
fn a_collection_that_is_renamed_in_its_own_app_stays_hidden_until_its_entry_goes() {
    for (app, folder, key) in COLLECTIONS {
        let home = with_therapy(app, folder, key);
        home.policy(json!({ "hidden": { key: ["Therapy"] } }));
        assert_hidden(&list(&home, app), "at first");
        home.write(&format!("{folder}/h/displayname"), "Therapy 2027");
        assert_hidden(&list(&home, app), app);
        assert_hidden(&home.call("search", json!({ "query": "budget" })), "search");
        home.policy(json!({ "hidden": { key: ["Something else"] } }));
        assert!(list(&home, app).text.contains(MARKER));
    }
}

#[test]
fn undoing_a_rename_does_not_unhide_the_calendar_in_the_same_folder() {
    for undoer in [GUEST, OWNER] {
        let home = offline_home(SHARED);
        home.write("agenda/s/displayname", "Stuff");
        home.write("agenda/s/event.ics", hidden_item("calendar", "event"));
        home.write("agenda/s/todo.ics", item("VTODO", "todo", "SUMMARY:Plain"));
        let daemon = home.policy(devices(&["read", "write"], json!({}))).daemon();
        let renamed = daemon
            .call(
                undoer,
                "reminders_lists",
                json!({ "action": "rename", "list": "Stuff", "name": "Private" }),
            )
            .ok();
        home.policy(devices(&["read", "write"], json!({ "calendars": ["Private"] })));
        let undo = daemon.call(undoer, "changes_undo", json!({ "changeId": renamed["changeId"] }));
        let (tool, arguments) = listing("calendar");
        assert_hidden(&daemon.call(GUEST, tool, arguments), undoer);
        if undoer == GUEST {
            undo.error();
            assert_eq!(fs::read_to_string(home.path("agenda/s/displayname")).unwrap().trim(), "Private");
        }
    }
}

#[test]
fn no_warning_names_a_file_in_a_collection_that_the_other_app_hides() {
    for (app, _, key) in COLLECTIONS {
        let home = offline_home(SHARED);
        home.write("contacts/people/ana.vcf", card("ana", "Ana", "Reis", "TEL:+12025550142"));
        home.write("agenda/h/displayname", "Therapy");
        home.write("agenda/h/a.ics", hidden_item(app, "a"));
        home.write(&format!("agenda/h/Session with {MARKER}.ics"), CUT_OFF);
        home.write("agenda/open/Plain.ics", CUT_OFF);
        let mut session = home.policy(json!({ "hidden": { key: ["Therapy"] } })).session();
        let others =
            [("search", json!({ "query": "budget" })), ("contacts_overview", json!({ "search": "Ana" }))];
        for (tool, arguments) in [listing("calendar"), listing("reminders")].into_iter().chain(others) {
            let reply = session.call(tool, arguments);
            assert_hidden(&reply, &format!("{tool} with a hidden place in {app}"));
            assert!(reply.text.contains("Plain.ics"), "{}", reply.text);
        }
    }
}

#[test]
fn a_title_is_hidden_however_it_is_encoded() {
    let utf16: Vec<u8> = "\u{FEFF}Família".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (app, folder, key) in COLLECTIONS {
        for title in
            [&utf16[..], "Fami\u{301}lia\r\n".as_bytes(), "\u{FEFF}FAMÍLIA".as_bytes(), b"Fam\xEDlia"]
        {
            let home = with_therapy(app, folder, key);
            home.write(&format!("{folder}/h/displayname"), title);
            home.policy(json!({ "hidden": { key: ["Família"] } }));
            assert_hidden(&list(&home, app), &format!("{app}, {}", title.escape_ascii()));
        }
    }
}

#[test]
fn a_sync_programs_copy_of_a_hidden_place_is_hidden_and_a_longer_name_is_not() {
    let copies = [
        "Diary (conflicted copy)",
        "Diary (Ana's conflicted copy 2024-03-04)",
        "Diary (conflicted copy 2024-03-04 101500)",
        "Diary.sync-conflict-20240304-101500-ABCDEF2",
        "Diary 2",
        "Diary copy",
        "Diary copy 2",
        "Diary - Copy",
        "Diary - Copy (2)",
        "Diary (2)",
    ];
    let others = ["Diary 2027", "Diary of a trip"];
    // Each is an app, the policy's key, and the files in which NAME is a place's name.
    let kinds: [(_, _, &[_]); 7] = [
        ("notes", "noteFolders", &["notes/NAME/a.md"]),
        ("notes", "noteFolders", &["notes/Work/NAME/Deeper/a.md"]),
        ("notes", "readBlockedNoteFolders", &["notes/NAME/a.md"]),
        ("calendar", "calendars", &["calendars/NAME/a.ics"]),
        ("calendar", "calendars", &["calendars/NAME.ics"]),
        ("calendar", "calendars", &["calendars/NUMBER/a.ics", "calendars/NUMBER/displayname"]),
        ("reminders", "lists", &["reminders/NAME/a.ics"]),
    ];
    for (app, key, files) in kinds {
        let home = offline_home("");
        for (number, name) in ["Diary"].iter().chain(&copies).chain(&others).enumerate() {
            let path = |file: &str| file.replace("NAME", name).replace("NUMBER", &number.to_string());
            home.write(&path(files[0]), hidden_item(app, "a").replace(MARKER, &format!("place “{name}”")));
            files[1..].iter().for_each(|title| drop(home.write(&path(title), name)));
        }
        let entry = json!({ key: ["Diary"] });
        home.policy(if key == "readBlockedNoteFolders" { entry } else { json!({ "hidden": entry }) });
        let listed = list(&home, app).ok().to_string();
        let shown: Vec<_> = ["Diary"]
            .into_iter()
            .chain(copies)
            .chain(others)
            .filter(|name| listed.contains(&format!("“{name}”")))
            .collect();
        // A sync program renames files, not titles, so there a bare number is the owner's own.
        let numbered = if files.len() > 1 { &["Diary 2", "Diary (2)"][..] } else { &[] };
        assert_eq!(shown, [numbered, &others].concat(), "{key}: {files:?}");
    }
}

#[test]
fn a_title_of_guessed_encoding_is_hidden_only_if_it_may_be_a_hidden_name() {
    let home = offline_home("");
    // The first is Windows-1257 for the hidden name, and too short to be told from other encodings.
    for (id, title) in [("a", &b"Sveikat\xE0 \xF0"[..]), ("b", b"F\xE9rias")] {
        home.write(&format!("calendars/{id}/displayname"), title);
    }
    let shown =
        || homeport_testkit::column(&home.call("calendar_calendars", json!({})).ok()["calendars"], "title");
    assert_ne!(shown()[0], "Sveikatą š");
    home.policy(json!({ "hidden": { "calendars": ["Sveikatą š"] } }));
    assert_eq!(shown(), json!(["Férias"]));
}

#[test]
fn doctor_says_what_each_name_covers_and_which_names_cannot_be_read() {
    let home = offline_home("").env("PATH", "");
    for folder in ["Diary", "Diary 2", "Di\u{FFFD}rio", "Work"] {
        home.write(&format!("notes/{folder}/a.md"), "text");
    }
    home.policy(json!({ "hidden": { "noteFolders": ["diary"] } }));
    let text = String::from_utf8(home.run(&["doctor"]).stdout).unwrap();
    assert!(text.contains("the note folder \"diary\" covers Diary, Diary 2\n"), "{text}");
    assert!(
        text.contains(
            "FAIL hidden         unavailable: the name of the note folder \"Di\u{FFFD}rio\" cannot be read"
        ),
        "{text}"
    );
}

#[test]
fn a_chat_is_hidden_by_a_card_whose_encoding_is_guessed_wrongly() {
    for (name, bytes) in [
        ("Anaïs Roy", &b"Ana\xEFs Roy"[..]),
        ("Işıl Ağa", b"I\xFE\xFDl A\xF0a"),
        ("José Silva", b"Jos\x8E Silva"),
    ] {
        let (home, _writer) = with_chats();
        let end = format!("\r\nTEL:{VERA}\r\nEND:VCARD\r\n");
        home.write(
            "contacts/people/vera.vcf",
            [b"BEGIN:VCARD\r\nVERSION:3.0\r\nFN:", bytes, end.as_bytes()].concat(),
        );
        assert!(!list(&home, "contacts").text.contains(name), "{name} is guessed rightly");
        home.policy(json!({ "hidden": { "chats": ["Anaïs Roux", "Surprise"] } }));
        assert_eq!(list(&home, "messages").ok()["total"], 1);
        home.policy(json!({ "hidden": { "chats": [name, "Surprise"] } }));
        assert_eq!(list(&home, "messages").ok()["total"], 0, "{name}");
    }
}

#[test]
fn an_account_that_never_answers_holds_up_no_other_app() {
    for (app, key) in [("contacts", "chats"), ("calendar", "calendars")] {
        // The system accepts its connections, and nobody reads them.
        let silent = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/", silent.local_addr().unwrap());
        let home = offline_home(&format!("[{app}]\nsource = \"dav\"\nurl = \"{url}\""));
        home.write("reminders/l/a.ics", item("VTODO", "a", "SUMMARY:Plain"));
        let mut session = home.policy(json!({ "hidden": { key: ["Therapy"] } })).session();
        session.ok("reminders_create", json!({ "title": "Second" }));
        assert_eq!(session.ok("reminders_query", json!({}))["total"], 2);

        // Its first request is still waiting, so the calls above did not wait for that to time out.
        let (mut first, _) = silent.accept().unwrap();
        first.set_nonblocking(true).unwrap();
        assert_eq!(
            first.read_to_end(&mut Vec::new()).map_err(|error| error.kind()),
            Err(ErrorKind::WouldBlock)
        );
    }
}

#[test]
fn rematch_frees_what_a_name_matched_by_mistake_and_keeps_the_rest_hidden() {
    let (home, _writer) = with_chats();
    home.write("notes/Diary/a.md", secret());
    home.policy(json!({ "hidden": { "chats": ["Nina Reis"], "noteFolders": ["Diary"] } }));
    let made = home.call(
        "contacts_create",
        json!({ "givenName": "Nina", "familyName": "Reis", "phones": [{ "value": VERA }] }),
    );
    home.call("changes_undo", json!({ "changeId": made.ok()["changeId"] })).ok();
    for (from, to) in [("notes/Diary", "notes/Archive"), ("notes/Archive", "notes/Diary")] {
        fs::rename(home.path(from), home.path(to)).unwrap();
        assert_hidden(&list(&home, "notes"), to);
    }
    home.write("notes/Archive/b.md", "Plain");
    let totals = || ["messages", "notes"].map(|app| list(&home, app).ok()["total"].as_u64().unwrap());
    assert_eq!(totals(), [1, 0]);

    let said = String::from_utf8(home.run(&["rematch", "diary"]).stdout).unwrap();
    assert!(said.ends_with("It no longer covers: Archive\n"), "{said}");
    assert_eq!(totals(), [1, 1]);
    assert!(home.run(&["rematch", "Nina Reis"]).status.success());
    assert_eq!(totals(), [2, 1]);
    fs::rename(home.path("notes/Diary"), home.path("notes/Other")).unwrap();
    assert_hidden(&list(&home, "notes"), "renamed afterwards");
    assert!(!home.run(&["rematch", "Work"]).status.success());
}

#[test]
fn a_caller_who_may_only_write_is_not_told_the_saved_places() {
    let home = offline_home("");
    home.write("reminders/l/a.ics", item("VTODO", "a", "SUMMARY:Plain"));
    for place in [json!({ "latitude": 1, "longitude": 2 }), json!({ "latitude": "x" })] {
        home.write("places.json", json!({ MARKER: place }).to_string());
        for (scopes, is_told) in [(json!(["read", "write"]), true), (json!(["write"]), false)] {
            home.policy(json!({ "localScopes": scopes }));
            let reply =
                home.call("reminders_create", json!({ "title": "x", "alarms": [{ "location": "zz" }] }));
            assert_eq!(reply.error().contains(MARKER), is_told, "{}", reply.text);
        }
    }
}
