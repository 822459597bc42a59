//! Creating, changing and deleting contacts.

use super::*;

#[test]
fn an_edit_keeps_what_it_does_not_understand() {
    let lines = "N:Reis;Inês;Ana,Maria;Dr.;|FN:Dr. Reis\\, Inês|PHOTO;ENCODING=b;TYPE=JPEG:/9j/4AAQ| SkZJRg==|\
        X-SHOE-SIZE:41|item1.TEL:+12025550111|item1.X-ABLabel:Boat";
    let home = book("US", &[("i", lines)]);
    let (before, mut session) = (stored(&home, "i"), home.session());
    let ines = id(&mut session, "ines");
    let result =
        session.ok("contacts_update", json!({ "id": ines, "addEmails": [{ "value": "ines@example.org" }] }));
    assert_eq!(result["updated"]["emails"], json!([{ "label": "other", "value": "ines@example.org" }]));
    assert_eq!(result["updated"]["phones"][0]["label"], "Boat");
    let mut after = stored(&home, "i");
    after.retain(|line| !line.starts_with("REV:") && line != "EMAIL:ines@example.org");
    assert_eq!(after, before);

    let edit = json!({ "id": ines, "familyName": "Lima", "removePhones": ["(202) 555-0111"], "confirmReplace": true });
    assert_eq!(session.ok("contacts_update", edit)["updated"]["name"], "Dr. Lima, Inês");
    let after = stored(&home, "i").join("\n");
    assert!(after.contains("N:Lima;Inês;Ana,Maria;Dr.;") && !after.contains("item1"), "{after}");
    let audit = home.audit().pop().unwrap();
    assert_eq!((&audit["contact"], &audit["edits"]), (&ines, &json!(["familyName", "removePhones"])));
    assert!(!audit.to_string().contains("Lima"));
}

#[test]
fn a_new_contact_reads_back_exactly_whatever_its_text() {
    let home = book("US", &[]);
    let company = format!("Soup; bread, \\n {}\nEND:VCARD", "é".repeat(90));
    let created = home.call("contacts_create", json!({
        "givenName": "Tomás", "familyName": "Reis", "organization": company, "birthday": { "month": 2, "day": 29 },
        "phones": [
            { "label": "cell", "value": "202 555 0142" },
            { "value": "+12025550142" },
            { "label": "workfax", "value": "+12025550143" },
            { "label": "iphone", "value": "+12025550144" },
            { "value": "+12025550145" },
        ],
        "urls": [{ "label": "Shop: a;b", "value": "https://example.org/a,b;c" }],
    })).ok()["created"].take();
    assert_eq!((&created["name"], &created["organization"]), (&json!("Tomás Reis"), &json!(company)));
    assert_eq!(text_column(&created["phones"], "label"), ["mobile", "work fax", "iPhone", "main"]);
    assert_eq!(created["urls"], json!([{ "label": "Shop: a;b", "value": "https://example.org/a,b;c" }]));
    assert_eq!(created["birthday"], json!({ "month": 2, "day": 29 }));
    assert_eq!(home.call("contacts_query", json!({})).ok()["contacts"], json!([created]));
    let files = home.files("contacts");
    let file = files.iter().find(|(path, _)| path.extension().is_some_and(|end| end == "vcf")).unwrap().1;
    assert!(str::from_utf8(file).unwrap().split("\r\n").all(|line| line.len() <= 75 && !line.contains('\n')));
}

#[test]
fn a_refused_edit_names_its_cause_and_changes_nothing() {
    let home = book("US", &[("a", "N:;Ana;;;|FN:Ana|TEL:112|EMAIL:ana@example.org")]);
    let (before, mut session) = (home.files("contacts"), home.session());
    let ana = id(&mut session, "ana");
    for (mut arguments, cause) in [
        (json!({ "nickname": "A", "addPhones": [{ "value": "113" }] }), "confirmReplace"),
        (json!({ "setUrls": [] }), "confirmReplace"),
        (json!({ "removeEmails": ["ana@example.org"] }), "confirmReplace"),
        (json!({ "removePhones": ["12"], "confirmReplace": true }), "not among"),
        (json!({ "addEmails": [{ "value": "ana" }], "confirmReplace": true }), "name@example.org"),
        (json!({ "birthday": { "month": 2, "day": 29, "year": 2027 } }), "not a real date"),
        (json!({ "nickname": "a\u{0}" }), "control character"),
        (json!({ "nickname": "a".repeat(2001) }), "2000"),
        (
            json!({ "givenName": "", "setPhones": [], "setEmails": [], "confirmReplace": true }),
            "without any name",
        ),
        (json!({}), "nothing to change"),
    ] {
        arguments["id"] = ana.clone();
        let error = session.error("contacts_update", arguments);
        assert!(error.contains(cause), "{error}");
    }
    assert!(session.error("contacts_create", json!({ "nickname": "A" })).contains("givenName"));
    assert!(session.error("contacts_delete", json!({ "id": "b" })).contains("No contact"));
    assert_eq!(home.files("contacts"), before);

    let edit = json!({ "id": ana, "removePhones": ["112"], "addEmails": [{ "value": "ANA@example.org" }], "confirmReplace": true });
    let updated = &session.ok("contacts_update", edit)["updated"];
    assert_eq!(
        (text_column(&updated["phones"], "value"), text_column(&updated["emails"], "value")),
        (vec![], vec!["ana@example.org"])
    );
}

#[test]
fn deleting_previews_leaves_groups_and_counts_against_the_limit() {
    let group = "FN:Club|KIND:group|MEMBER:urn:uuid:A|MEMBER:urn:uuid:b";
    let home =
        book("US", &[("a", "FN:Ana"), ("b", "FN:Bea|CATEGORIES:Choir"), ("c", "FN:Caio"), ("g", group)]);
    home.policy(json!({ "deletionsPerHour": 1 }));
    let mut session = home.session();
    let [ana, bea, caio] = ["ana", "bea", "caio"].map(|name| id(&mut session, name));
    assert_eq!(text_column(&session.ok("contacts_groups", json!({}))["groups"], "name"), ["Choir", "Club"]);
    assert_eq!(session.ok("contacts_delete", json!({ "id": ana }))["wouldDelete"]["name"], "Ana");
    assert_eq!(found(&mut session, ""), "Ana, Bea, Caio");

    let deleted = session.ok("contacts_delete", json!({ "id": ana, "confirmDelete": true }));
    assert_eq!(deleted["deleted"], json!({ "id": ana, "name": "Ana" }));
    assert_eq!(
        stored(&home, "g").iter().filter(|line| line.starts_with("MEMBER")).collect::<Vec<_>>(),
        ["MEMBER:urn:uuid:b"]
    );
    assert!(
        session
            .error("contacts_delete", json!({ "id": bea, "confirmDelete": true }))
            .contains("deletionsPerHour")
    );
    let merge = json!({ "keepId": bea, "mergeIds": [caio], "confirmMerge": true });
    assert!(session.error("contacts_merge", merge).contains("deletionsPerHour"));
    assert_eq!(found(&mut session, ""), "Bea, Caio");
}

#[test]
fn a_new_name_part_loses_no_word_of_the_name() {
    for (lines, mut change, name, parts) in [
        ("FN:Maria Santos", json!({ "middleName": "J" }), "Maria J Santos", "Santos;Maria;J"),
        ("FN:Maria Santos", json!({ "familyName": "Lima" }), "Maria Santos Lima", "Lima;Maria Santos;"),
        ("FN:Maria Santos", json!({ "familyName": "Santos" }), "Maria Santos", "Santos;Maria;"),
        ("FN:Maria Santos", json!({ "givenName": "Ana" }), "Ana Maria Santos", "Maria Santos;Ana;"),
        (
            "FN:Maria Santos",
            json!({ "givenName": "Maria", "familyName": "Lima" }),
            "Maria Lima",
            "Lima;Maria;",
        ),
        ("FN:Santos\\, Maria", json!({ "middleName": "J" }), "Santos, Maria J", "Santos;Maria;J"),
        ("N:Santos;;;;|FN:Dr. Santos", json!({ "givenName": "Maria" }), "Dr. Maria Santos", "Santos;Maria;"),
        ("N:Santos;Maria;;;|FN:Mum", json!({ "familyName": "Lima" }), "Mum", "Lima;Maria;"),
    ] {
        let home = book("US", &[("a", lines)]);
        let mut session = home.session();
        change["id"] = id(&mut session, "");
        session.ok("contacts_update", change.clone());
        assert_eq!(found(&mut session, ""), name, "{change}");
        assert!(stored(&home, "a").contains(&format!("N:{parts};;")), "{:?}", stored(&home, "a"));
    }
}
