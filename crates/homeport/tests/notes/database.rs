//! Reading NoteStore.sqlite.

use homeport_apple_data::notes::NoteStore;
use homeport_core::notes::{AppendRisk, NoteSource};
use homeport_invented::notes::{TRASH, encode};

use super::*;

const RICH: &str = "Trip <plan>\n## Pack\n[x] tent\n[ ] stove\n1. Leave\n1. Arrive\n| Day | Town |\n| 1 | Évora |\n\
                    #travel\n@ map.jpg";

#[test]
fn a_body_comes_in_three_formats() {
    let home = home_with_store(&[("Notes", RICH)]);
    let session = &mut home.session();
    assert_eq!(
        body(session, "trip", "plaintext"),
        "Trip <plan>\nPack\n[x] tent\n[ ] stove\nLeave\nArrive\nDay\tTown\n1\tÉvora\n#travel\n[Attachment: map.jpg]\n"
    );
    assert_eq!(
        body(session, "trip", "markdown"),
        "# Trip \\<plan>\n\n## Pack\n\n- [x] tent\n- [ ] stove\n1. Leave\n2. Arrive\n\n\
         | Day | Town |\n| --- | --- |\n| 1 | Évora |\n\n#travel\n\\[Attachment: map.jpg\\]"
    );
    let html = session.ok("notes_read", json!({ "id": stored_id(&home, "Trip <plan>"), "html": true }));
    for part in
        ["<h1>Trip &lt;plan&gt;</h1>", "checked disabled> tent</li>", "<ol>\n<li>Leave", "<td>Évora</td>"]
    {
        assert!(html["body"].as_str().unwrap().contains(part), "{part} in {html}");
    }
    for word in ["evora", "#TRAVEL", "map.jpg"] {
        assert_eq!(titles(session, json!({ "search": word })), ["Trip <plan>"]);
    }
}

#[test]
fn a_search_shows_its_match_and_leaves_out_the_trash_and_locked_bodies() {
    let long = format!("Long\n{}São João fair{}", "filler ".repeat(300), " more".repeat(300));
    let notes = [
        ("Work/Clients", long.as_str()),
        ("On My Mac/Notes", "Joao's list\nmilk"),
        ("Notes", "Locked diary\nJoão"),
        (TRASH, "Old\nJoão"),
    ];
    let home = home_with_store(&notes);
    let session = &mut home.session();
    let found = session.ok("notes_query", json!({ "search": "JOAO" }));
    let hit = &found["notes"][0];
    assert_eq!(found["total"], 2);
    assert!(hit["snippet"].as_str().unwrap().contains(" São João fair "), "{hit}");
    assert_eq!([&hit["folder"], &hit["path"], &hit["account"]], ["Clients", "Work/Clients", "iCloud"]);
    assert_eq!(hit["characters"], long.chars().count() + 1);
    assert_eq!(hit["modified"], "2027-01-15T08:00:00+00:00");

    assert_eq!(titles(session, json!({ "search": "joao", "searchBody": false })), ["Joao's list"]);
    assert_eq!(titles(session, json!({ "search": "joao", "folder": TRASH })), ["Old"]);
    assert_eq!(titles(session, json!({ "folder": "notes" })), ["Joao's list", "Locked diary"]);
    assert!(session.error("notes_query", json!({ "folder": "Client" })).contains("Folders: Work/Clients, "));
    let locked = session.ok("notes_read", json!({ "id": stored_id(&home, "Locked diary") }));
    assert!(locked["locked"] == true && locked.get("body").is_none(), "{locked}");
    let folders = session.ok("notes_folders", json!({}));
    let clients = json!({ "account": "iCloud", "folder": "Clients", "path": "Work/Clients", "noteCount": 1 });
    assert!(folders["folders"].as_array().unwrap().contains(&clients), "{folders}");
}

#[test]
fn lists_and_long_bodies_come_in_pages() {
    let long = format!("One\n{}", "é\"🙂 ".repeat(20_000));
    let home = home_with_store(&[("Notes", &long), ("Notes", "Two"), ("Notes", "Three")]);
    let session = &mut home.session();
    let cursor = &session.ok("notes_query", json!({ "limit": 2 }))["nextCursor"];
    assert_eq!(titles(session, json!({ "limit": 2, "cursor": cursor })), ["Three"]);

    let (id, mut offset, mut parts) = (stored_id(&home, "One"), json!(0), Vec::new());
    while !offset.is_null() {
        let part = session.ok("notes_read", json!({ "id": id, "offset": offset }));
        parts.push(part["body"].as_str().unwrap().to_owned());
        offset = part["nextOffset"].clone();
    }
    assert!(parts.len() > 1 && parts.concat() == long + "\n");
}

#[test]
fn changes_in_the_log_show_at_once_and_nothing_is_written_or_copied() {
    let home = home_with_store(&[
        ("Notes", "Plan\nquince"),
        ("Notes", "Tagged\n#walnut"),
        ("Notes", "Gone\nquince"),
    ]);
    let (id, app) = (stored_id(&home, "Plan"), notes_app(&home));
    let mut session = home.session();
    assert_eq!(titles(&mut session, json!({ "search": "quince" })), ["Plan", "Gone"]);

    let edited = encode("Plan\nmedlar", &mut fastrand::Rng::with_seed(1)).unwrap().gzip;
    app.execute("UPDATE ZICNOTEDATA SET ZDATA = ? WHERE Z_PK = 1", [edited]).unwrap();
    app.execute_batch(
        "UPDATE ZICCLOUDSYNCINGOBJECT SET ZALTTEXT = '#medlar' WHERE ZALTTEXT = '#walnut';
         UPDATE ZICCLOUDSYNCINGOBJECT SET ZMARKEDFORDELETION = 1 WHERE ZTITLE1 = 'Gone'",
    )
    .unwrap();
    // Another process reads the files: closing them here would release the locks that `app` holds.
    let apples_bytes = || {
        let files = [home.path(STORE), home.path(&format!("{STORE}-wal"))];
        std::process::Command::new("cat").args(files).output().unwrap().stdout
    };
    let before = apples_bytes();
    assert_eq!(session.ok("notes_query", json!({}))["notes"][0]["snippet"], "Plan medlar ");
    assert_eq!(titles(&mut session, json!({ "search": "medlar" })), ["Plan", "Tagged"]);
    assert!(titles(&mut session, json!({ "search": "quince" })).is_empty());
    for (tool, arguments) in [
        ("notes_create", json!({ "folder": "Notes", "title": "New", "body": "text" })),
        ("notes_append", json!({ "noteId": id, "html": "text" })),
    ] {
        assert!(session.error(tool, arguments).contains("read-only"));
    }
    drop(session);

    assert!(before == apples_bytes());
    for (path, bytes) in home.files("").iter().filter(|(path, _)| !path.starts_with("apple")) {
        let text = String::from_utf8_lossy(bytes);
        assert!(!["quince", "medlar", "Tagged"].iter().any(|word| text.contains(word)), "{path:?}");
    }
}

#[test]
fn a_corrupt_row_costs_that_row_only() {
    let notes = [
        ("Notes", "Cut\npear"),
        ("Notes", "Odd\npear"),
        ("Notes", "Grid\n| pear | fig |"),
        ("A/B", "Loop\npear"),
    ];
    let home = home_with_store(&notes);
    notes_app(&home)
        .execute_batch(
            "UPDATE ZICNOTEDATA SET ZDATA = substr(ZDATA, 1, 20) WHERE Z_PK = 1;
             UPDATE ZICCLOUDSYNCINGOBJECT SET ZMODIFICATIONDATE1 = 'soon', ZTITLE1 = x'4f64ff' WHERE ZTITLE1 = 'Odd';
             UPDATE ZICCLOUDSYNCINGOBJECT SET ZMERGEABLEDATA1 = x'1f8b00' WHERE ZSUMMARY IS NOT NULL;
             UPDATE ZICCLOUDSYNCINGOBJECT SET ZPARENT = Z_PK WHERE ZTITLE2 = 'A'",
        )
        .unwrap();
    let (session, cut) = (&mut home.session(), stored_id(&home, "Cut"));
    assert_eq!(titles(session, json!({ "search": "pear" })), ["Grid", "Od\u{FFFD}"]);
    let warnings = session.ok("notes_query", json!({ "search": "pear" }))["warnings"].to_string();
    assert!(warnings.contains(&cut) && warnings.contains("without the grid"), "{warnings}");
    assert!(session.error("notes_read", json!({ "id": cut })).contains("Open it in Notes"));
}

#[test]
fn a_missing_or_foreign_database_says_what_to_do() {
    let home = home!();
    home.config(STORE_CONFIG);
    let error = || home.call("notes_query", json!({})).error();
    assert!(error().contains("There is no Notes database"));
    home.write(STORE, "Plain text, long enough to be taken for a database's header.");
    assert!(error().contains("is not a Notes database"));
    home.write(STORE, "");
    notes_app(&home).execute_batch("CREATE TABLE message (text)").unwrap();
    assert!(error().contains("is not a Notes database"));
}

#[test]
fn what_a_rewrite_would_lose_is_known_beforehand() {
    let home = home_with_store(&[("Notes", RICH), ("Notes", "Plain\ntext\n- a bullet")]);
    let store = NoteStore::new(home.path(STORE));
    assert_eq!(store.append_risk(&stored_id(&home, "Plain")), Ok(AppendRisk::None));
    let lost = "attachments, checklists, headings, tables, tags, mentions or links to notes";
    assert_eq!(store.append_risk(&stored_id(&home, "Trip <plan>")), Ok(AppendRisk::Destroys(lost.into())));
}
