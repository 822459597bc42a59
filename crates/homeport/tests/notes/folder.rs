//! Notes as Markdown files.

use std::fs;
use std::os::unix::fs::symlink;

use super::*;

#[test]
fn a_note_is_created_appended_to_and_taken_back() {
    let home = home!();
    let session = &mut home.session();
    let title = "Q3/Q4: <b>plan</b> *draft*";
    let new =
        json!({ "folder": "Notes", "title": title, "body": "<p>Go <b>east</b></p><ul><li>tent</li></ul>" });
    let created = session.ok("notes_create", new);
    assert_eq!(created["created"]["title"], title);
    let file = home.path("notes/Q3 Q4 b plan b draft.md");
    let first = "# Q3/Q4: \\<b>plan\\</b> \\*draft\\*\n\nGo **east**\n\n- tent\n";
    assert_eq!(fs::read_to_string(&file).unwrap(), first);

    let appended = session.ok("notes_append", json!({ "title": title, "html": "one\ntwo" }));
    assert_eq!(appended["note"], json!({ "id": created["created"]["id"], "title": title, "appended": true }));
    assert_eq!(body(session, "q3", "plaintext"), format!("{title}\nGo east\ntent\none\ntwo"));

    let undo = |change: &Value| home.call("changes_undo", json!({ "changeId": change["changeId"] }));
    assert!(undo(&created).is_error);
    undo(&appended).ok();
    assert_eq!(fs::read_to_string(&file).unwrap(), first);
    undo(&created).ok();
    assert!(!file.exists());
}

#[test]
fn a_vault_is_read_as_people_save_it_and_followed_as_it_changes() {
    let home = home!();
    home.write("notes/.obsidian/app.json", "{}");
    home.write("notes/.trash/Deleted.md", "kiwi");
    home.write(
        "notes/Pessoas/Inês.MD",
        "\u{FEFF}--- \r\ntags: [kiwi]\r---\t\r\n# Contact\r\n- [x] call [[Rui|him]], [[Ana]], [map](https://example.org/quay)",
    );
    home.write("notes/Latin.md", b"\xEF\xBB\xBFcaf\xE9 kiwi");
    home.write("notes/Page.md", "<script>x</script>\n\n[a](javascript:alert(1))");
    let session = &mut home.session();
    let found = session.ok("notes_query", json!({ "search": "kiwi" }));
    assert_eq!([&found["notes"][0]["title"], &found["notes"][0]["folder"]], ["Inês", "Pessoas"]);
    assert!(
        found["total"] == 1 && found["warnings"].to_string().contains("Latin.md is not UTF-8"),
        "{found}"
    );
    assert_eq!(
        body(session, "ines", "plaintext"),
        "Contact\n[x] call him, Ana, map\n\nRui\nhttps://example.org/quay\n\ntags: [kiwi]"
    );
    for search in ["rui", "example.org/quay"] {
        assert_eq!(titles(session, json!({ "search": search })), ["Inês"]);
    }
    let html = body(session, "page", "html");
    assert!(!html.contains("<script") && !html.contains("javascript:"), "{html}");

    home.write("notes/New/Deep/Fruit.md", "kiwi");
    fs::remove_dir_all(home.path("notes/Pessoas")).unwrap();
    assert_eq!(titles(session, json!({ "search": "kiwi" })), ["Fruit"]);
    home.write("notes/New/Deep/Fruit.md", "lime");
    assert!(titles(session, json!({ "search": "kiwi" })).is_empty());
}

#[test]
fn an_append_keeps_every_byte_and_the_files_own_conventions() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let home = home!();
    let session = &mut home.session();
    for (before, after) in [
        ("- [x] tent\n- [ ] stove".into(), "- [x] tent\n- [ ] stove\n\nmatches\n".into()),
        ("\u{FEFF}a\r\n".into(), "\u{FEFF}a\r\n\r\nmatches\r\n".into()),
        (utf16("\u{FEFF}é\n\n"), utf16("\u{FEFF}é\n\nmatches\n")),
    ] {
        let file = home.write("notes/List.md", before);
        session.ok("notes_append", json!({ "title": "List", "html": "<p>matches</p>" }));
        assert_eq!(fs::read(file).unwrap(), after);
    }
}

#[test]
fn an_ambiguous_title_or_folder_is_an_error() {
    let home = home!();
    home.write("notes/A/Ideas/Plan.md", "a");
    home.write("notes/B/Ideas/Plan.md", "b");
    let (session, before) = (&mut home.session(), home.files("notes"));
    assert!(
        session.error("notes_append", json!({ "title": "Plan", "html": "x" })).contains("B/Ideas (noteId ")
    );
    let in_folder = |folder| json!({ "folder": folder, "title": "Plan", "body": "x" });
    assert!(session.error("notes_create", in_folder("Ideas")).contains("Several folders"));
    assert_eq!(home.files("notes"), before);

    session.ok("notes_create", in_folder("A/Ideas"));
    assert_eq!(fs::read(home.path("notes/A/Ideas/Plan.md")).unwrap(), b"a");
    assert!(home.path("notes/A/Ideas/Plan ~2.md").exists());
}

#[test]
fn nothing_leads_outside_the_folder() {
    let home = home!();
    let outside = home.write("outside/Secret.md", "papaya");
    home.write("notes/Swapped.md", "plain");
    symlink(&outside, home.path("notes/Link.md")).unwrap();
    symlink(home.path("outside"), home.path("notes/Linked")).unwrap();
    symlink(home.path("outside/New.md"), home.path("notes/Dangling.md")).unwrap();
    let (session, before) = (&mut home.session(), home.files("outside"));
    let swapped = session.ok("notes_query", json!({}))["notes"][0]["id"].as_str().unwrap().to_owned();
    fs::remove_file(home.path("notes/Swapped.md")).unwrap();
    symlink(&outside, home.path("notes/Swapped.md")).unwrap();

    assert!(titles(session, json!({})).is_empty());
    for id in [&swapped, "../outside/Secret.md", outside.to_str().unwrap(), "Link.md"] {
        session.error("notes_read", json!({ "id": id }));
        session.error("notes_append", json!({ "noteId": id, "html": "x" }));
    }
    for folder in ["..", "../outside", "Linked", "/", home.path("outside").to_str().unwrap()] {
        session.error("notes_create", json!({ "folder": folder, "title": "x", "body": "x" }));
    }
    let names = ["../outside/Secret", "..", ".hidden", "Dangling", "a\0b\nc", &"é".repeat(900)];
    for title in names {
        session.ok("notes_create", json!({ "folder": "Notes", "title": title, "body": "x" }));
    }
    assert_eq!(titles(session, json!({})).len(), names.len());
    assert_eq!(home.files("outside"), before);
}

#[test]
fn a_named_folder_that_is_missing_is_an_error() {
    let home = home!();
    home.config("[notes]\nsource = \"folder\"\npath = \"unmounted\"");
    assert!(home.call("notes_query", json!({})).error().contains("unmounted"));
}
