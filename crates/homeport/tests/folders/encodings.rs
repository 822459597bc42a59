//! Files that are not UTF-8. All data is invented.

use std::path::Path;

use super::*;

/// Right for the letters that Windows-1252 shares with Latin-1.
fn windows_1252(text: &str) -> Vec<u8> {
    text.chars().map(|character| u8::try_from(character).unwrap()).collect()
}

fn titled(uid: &str, title: &str) -> String {
    event(uid).replace(&format!("SUMMARY:{uid}"), &format!("SUMMARY:{title}"))
}

fn holds(path: &Path, bytes: &[u8]) -> bool {
    fs::read(path).unwrap().windows(bytes.len()).any(|window| window == bytes)
}

#[test]
fn windows_1252_is_searched_edited_in_kind_and_restored_exactly() {
    let home = shared(&[]);
    let card = "BEGIN:VCARD\r\nVERSION:3.0\r\nUID:j\r\nN:Reis;José;;;\r\nFN:José Reis\r\nEND:VCARD\r\n";
    let events = file(&(titled("à", "Almoço com José") + &titled("b", "Reunião")));
    let paths =
        [("vdir/h/a.ics", &*events), ("contacts/Book/j.vcf", card), ("notes/N.md", "Ligar ao José\n")]
            .map(|(name, text)| home.write(name, windows_1252(text)));
    let (before, session) = (paths.clone().map(|path| fs::read(path).unwrap()), &mut home.session());
    let found = session.ok("search", json!({ "query": "jose" }));
    assert_eq!((&found["count"], &found["warnings"]), (&json!(3), &Value::Null), "{found}");

    let event = id_of(session, "jose");
    let contact = session.ok("contacts_query", json!({}))["contacts"][0]["id"].clone();
    let note = session.ok("notes_query", json!({}))["notes"][0]["id"].clone();
    assert!(session.call("notes_read", json!({ "id": note })).text.contains("read as windows-1252"));
    let edits = [
        ("calendar_update_event", "id", event, "location"),
        ("contacts_update", "id", contact, "jobTitle"),
        ("notes_append", "noteId", note, "html"),
    ];
    for (((tool, key, id, field), path), before) in edits.into_iter().zip(&paths).zip(before) {
        let refusal = session.error(tool, json!({ key: id, field: "Łódź 🙂" }));
        assert!(refusal.contains("Save that file as UTF-8"), "{refusal}");
        assert_eq!(fs::read(path).unwrap(), before);

        let edited = session.ok(tool, json!({ key: id, field: "Estação" }));
        assert!(holds(path, b"Esta\xE7\xE3o") && holds(path, b"Jos\xE9"), "{tool}");
        undo(&home, &edited);
        assert_eq!(fs::read(path).unwrap(), before);
    }
}

#[test]
fn an_event_moved_out_of_a_legacy_file_becomes_utf8() {
    let home = shared(&[("work/b.ics", event("B"))]);
    home.write("vdir/h/a.ics", windows_1252(&file(&titled("a", "Almoço com José"))));
    let (before, session) = (home.files("vdir"), &mut home.session());
    let id = id_of(session, "jose");
    let moved = session.ok("calendar_update_event", json!({ "id": id, "calendar": "work", "notes": "🙂" }));
    assert_eq!(titles(session), ["Almoço com José", "B"]);
    assert!(home.files("vdir").values().all(|bytes| str::from_utf8(bytes).is_ok()));
    undo(&home, &moved);
    assert_eq!(home.files("vdir"), before);
}

#[test]
fn one_legacy_line_does_not_garble_a_utf8_file() {
    let home = shared(&[]);
    let text = file(&(titled("a", "Caf~ com leite") + &titled("b", "Reunião")));
    let bytes: Vec<u8> = text.bytes().map(|byte| if byte == b'~' { 0xE9 } else { byte }).collect();
    let (path, session) = (home.write("vdir/h/a.ics", bytes), &mut home.session());
    assert_eq!(titles(session), ["Café com leite", "Reunião"]);
    let id = id_of(session, "leite");
    let refusal = session.error("calendar_update_event", json!({ "id": id, "location": "Estação" }));
    assert!(refusal.contains("encoding of a.ics"), "{refusal}");
    session.ok("calendar_update_event", json!({ "id": id, "location": "Quay" }));
    assert!(holds(&path, b"Caf\xE9 ") && holds(&path, "Reunião".as_bytes()));
}

#[test]
fn an_edit_that_would_be_read_back_in_another_encoding_is_refused() {
    let home = shared(&[]);
    home.write("vdir/h/a.ics", windows_1252(&file(&titled("a", "Almoço com José"))));
    home.write("notes/N.md", windows_1252("Ligar ao José\n"));
    let session = &mut home.session();
    let (event, note) =
        (id_of(session, "jose"), session.ok("notes_query", json!({}))["notes"][0]["id"].clone());
    // In Windows-1251 these bytes are a Russian sentence.
    let text = "Âñòðå÷à ñ âðà÷îì â ïîíåäåëüíèê óòðîì. ".repeat(9);
    for refusal in [
        session.error("calendar_update_event", json!({ "id": event, "title": text })),
        session.error("notes_append", json!({ "noteId": note, "html": text })),
    ] {
        assert!(refusal.contains("Save that file as UTF-8"), "{refusal}");
    }
}

#[test]
fn a_utf16_file_with_half_a_character_is_read_but_not_rewritten() {
    let home = shared(&[]);
    let text = format!("\u{FEFF}{}", file(&(titled("a", "Cut ~") + &event("Whole"))));
    let units = text.encode_utf16().map(|unit| if unit == u16::from(b'~') { 0xD83D } else { unit });
    home.write("vdir/h/a.ics", units.flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let session = &mut home.session();
    let id = id_of(session, "Whole");
    assert!(session.error("calendar_update_event", json!({ "id": id, "title": "New" })).contains("encoding"));
}

#[test]
fn a_title_in_windows_1252_is_read_and_hidden_by_its_name() {
    let home = shared(&[("h/a.ics", event("A"))]);
    home.write("vdir/h/displayname", windows_1252("Família"));
    let found = home.call("calendar_query", march()).ok();
    assert_eq!(found["events"][0]["calendar"], "Família");
    assert!(found["warnings"].to_string().contains("h/displayname is not UTF-8"), "{found}");

    let policy = json!({ "hidden": { "calendars": ["Família"] } });
    home.policy(policy.clone());
    let found = home.call("calendar_query", march()).ok();
    assert_eq!((&found["total"], &found["warnings"]), (&json!(0), &Value::Null));
    home.write("policy.json", windows_1252(&policy.to_string()));
    assert!(home.call("calendar_query", march()).error().contains("UTF-8"));
}
