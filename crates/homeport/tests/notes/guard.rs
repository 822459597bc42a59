//! Write-only and hidden folders.

use homeport_invented::notes::TRASH;

use super::*;

fn move_note(home: &Home, title: &str, folder: &str) {
    let sql = "UPDATE ZICCLOUDSYNCINGOBJECT \
               SET ZFOLDER = (SELECT Z_PK FROM ZICCLOUDSYNCINGOBJECT WHERE ZTITLE2 = ?2) WHERE ZTITLE1 = ?1";
    assert_eq!(notes_app(home).execute(sql, [title, folder]), Ok(1));
}

#[test]
fn results_are_the_same_whatever_restricted_folders_hold() {
    let policy = json!({ "readBlockedNoteFolders": ["diário"], "hidden": { "noteFolders": ["Work/HR"] } });
    let answers = |secret: &str, copies: usize| {
        let open = [("Notes", "Open\nguava"), ("Work", "Also open\nguava")];
        let restricted =
            ["Diário", "Diário/2026", "Work/HR", "Work/HR/Reviews", TRASH].map(|folder| (folder, secret));
        let home = home_with_store(&[&open[..], &restricted.repeat(copies)].concat());
        // The last restricted row is damaged, which must not show either.
        notes_app(&home).execute("UPDATE ZICNOTEDATA SET ZDATA = x'00' WHERE Z_PK = 8", []).unwrap();
        let mut session = home.policy(policy.clone()).session();
        let mut calls = vec![("notes_folders", json!({})), ("notes_query", json!({ "limit": 1 }))];
        for folder in ["", "Diário", "2026", "Work", "HR", "Reviews", TRASH] {
            calls.push(("notes_query", json!({ "search": "guava", "folder": folder })));
        }
        calls
            .into_iter()
            .map(|(tool, arguments)| session.call(tool, arguments).unfenced().to_owned())
            .collect::<Vec<_>>()
    };
    let with_matches = answers("Mango guava\nguava", 3);
    assert_eq!(with_matches, answers("Other\ntext", 1));
    assert!(with_matches[0].contains(r#""readable":false"#) && !with_matches[0].contains("HR"));
    assert!(with_matches[2].contains("Also open") && !with_matches.concat().contains("Mango"));
}

#[test]
fn a_hidden_note_answers_as_a_missing_one() {
    let home = home_with_store(&[("Secret/Inner", "Mango")]);
    let (id, session) = (stored_id(&home, "Mango"), &mut home.session());
    session.ok("notes_read", json!({ "id": id }));
    home.policy(json!({ "hidden": { "noteFolders": ["secret"] } }));
    let missing = session.error("notes_read", json!({ "id": format!("{id}99") }));
    for spelling in [id.clone(), id.replace("/p", "/p0"), id.replace("/p", "/p+")] {
        assert_eq!(session.error("notes_read", json!({ "id": spelling })), missing);
    }
}

#[test]
fn a_note_stays_blocked_after_leaving_its_folder_and_a_restart() {
    let home =
        home_with_store(&[("Diary", "Mango"), ("Diary", "Guava"), (TRASH, "Never seen"), ("Notes", "Open")]);
    home.policy(json!({ "readBlockedNoteFolders": ["Diary"] }));
    home.call("notes_folders", json!({})).ok();
    move_note(&home, "Mango", TRASH);
    move_note(&home, "Guava", "Notes");

    let session = &mut home.session();
    for title in ["Mango", "Guava", "Never seen"] {
        let denied = session.ok("notes_read", json!({ "id": stored_id(&home, title) }));
        assert_eq!(
            denied.as_object().unwrap().keys().collect::<Vec<_>>(),
            ["denied", "folder", "id", "message"]
        );
    }
    assert_eq!(titles(session, json!({})), ["Open"]);
    assert!(titles(session, json!({ "folder": TRASH })).is_empty());
    assert_eq!(session.ok("notes_folders", json!({}))["folders"][1]["noteCount"], 1);

    home.policy(json!({}));
    assert_eq!(titles(session, json!({})), ["Guava", "Open"]);
    home.write("policy.json", "{\"readBlockedNoteFolders\": [");
    session.error("notes_query", json!({}));
}

#[test]
fn a_write_only_folder_takes_writes_and_tells_nothing() {
    let home = home!();
    home.write("notes/Diary/Old/Mango.md", "text");
    home.write("notes/Hidden/Guava.md", "text");
    let session = &mut home.session();
    let hidden_id = session.ok("notes_query", json!({ "folder": "Hidden" }))["notes"][0]["id"].clone();
    home.policy(json!({ "readBlockedNoteFolders": ["Diary"], "hidden": { "noteFolders": ["Hidden"] } }));

    let created = session.ok("notes_create", json!({ "folder": "Old", "title": "Papaya", "body": "x" }));
    let id = &created["created"]["id"];
    assert_eq!(session.ok("notes_read", json!({ "id": id }))["denied"], true);
    let append = json!({ "noteId": id, "html": "y", "idempotencyKey": "k" });
    assert_eq!(session.ok("notes_append", append.clone())["note"]["titleWithheld"], true);
    let replay = session.ok("notes_append", append);
    assert!(replay["replayed"] == true && !replay.to_string().contains("Papaya"), "{replay}");

    let by_title = |title, folder| json!({ "title": title, "folder": folder, "html": "x" });
    for folder in ["", "Old", "Hidden"] {
        let missing = session.error("notes_append", by_title("None", folder));
        for title in ["Mango", "Guava"] {
            assert_eq!(session.error("notes_append", by_title(title, folder)), missing);
        }
    }
    session.error("notes_append", json!({ "noteId": hidden_id, "html": "x" }));
    session.error("notes_create", json!({ "folder": "Hidden", "title": "x", "body": "x" }));

    home.write("notes/Diary/Old/Papaya.md", b"\xFF\0");
    let error = session.error("notes_append", json!({ "noteId": id, "html": "z" }));
    assert!(error.contains("read-blocked") && !error.contains("Papaya"), "{error}");
    assert!(!json!(home.audit()).to_string().contains("Papaya"));
}

#[test]
fn a_renamed_folder_stays_restricted_for_old_and_new_notes() {
    let policy = json!({ "readBlockedNoteFolders": ["Private"] });
    let apple = home_with_store(&[("🔒 Private", "Mango"), ("Notes", "Guava"), ("Notes", "Open")]);
    apple.policy(policy.clone()).call("notes_folders", json!({})).ok();
    let rename = "UPDATE ZICCLOUDSYNCINGOBJECT SET ZTITLE2 = 'Private 2027' WHERE ZTITLE2 = '🔒 Private'";
    assert_eq!(notes_app(&apple).execute(rename, []), Ok(1));
    move_note(&apple, "Guava", "Private 2027");

    let files = home!();
    files.write("notes/Private/Mango.md", "text");
    files.write("notes/Open.md", "text");
    let running = &mut files.policy(policy).session();
    running.ok("notes_folders", json!({}));
    std::fs::rename(files.path("notes/Private"), files.path("notes/Private 2027")).unwrap();
    files.write("notes/Private 2027/New/Guava.md", "text");
    assert_eq!(titles(running, json!({})), ["Open"]);

    for home in [&apple, &files] {
        assert_eq!(titles(&mut home.session(), json!({})), ["Open"]);
        assert_eq!(titles(&mut home.policy(json!({})).session(), json!({})).len(), 3);
    }
}
