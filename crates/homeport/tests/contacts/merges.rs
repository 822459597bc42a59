//! Merging contacts.

use super::*;

#[test]
fn a_merge_keeps_every_field_and_group_and_can_be_undone() {
    let home = book(
        "GB",
        &[
            (
                "keep",
                "N:Reis;Ana;;;|FN:Ana Reis|TITLE:Pilot|item1.TEL:07700 900482|item1.X-ABLabel:Boat|BDAY:--0322|\
            ADR;TYPE=HOME:;;1 Quay;Porto;;;|NOTE:First note|CATEGORIES:Choir",
            ),
            (
                "other",
                "N:Reis;Ana;Maria;Dr.;|FN:Ana Maria Reis|TITLE:Captain|ORG:Harbour;Tugs;Night shift|BDAY:1980-03-22|\
            item1.TEL:+447700900482|item1.X-ABLabel:Same boat|item2.TEL:112|item2.X-ABLabel:Desk|X-SHOE-SIZE:41|\
            ADR;TYPE=HOME:;;1 QUAY;Porto;;;|ADR;TYPE=WORK:;;2 Dock;Porto;;;|PHOTO;ENCODING=b;TYPE=JPEG:/9j/4AAQ|\
            NOTE:Second note|CATEGORIES:Choir,Sailing",
            ),
            ("third", "FN:ana@example.org|EMAIL;TYPE=WORK:ana@example.org"),
            (
                "club",
                "FN:Club|X-ADDRESSBOOKSERVER-KIND:group|X-ADDRESSBOOKSERVER-MEMBER:urn:uuid:other|\
            X-ADDRESSBOOKSERVER-MEMBER:urn:uuid:third",
            ),
        ],
    );
    let (before, mut session) = (home.files("contacts"), home.session());
    let [keep, other, third] = ["pilot", "captain", "@"].map(|text| id(&mut session, text));
    let mut arguments = json!({ "keepId": keep, "mergeIds": [other, keep, third, other] });
    let preview = session.ok("contacts_merge", arguments.clone());
    assert_eq!(
        preview["wouldLose"],
        json!(["jobTitle \"Captain\"", "label \"Same boat\" of \"+447700900482\""])
    );
    assert_eq!(home.files("contacts"), before);

    arguments["confirmMerge"] = true.into();
    let result = session.ok("contacts_merge", arguments);
    let kept = &result["kept"];
    assert_eq!((kept, &result["lost"]), (&preview["wouldKeep"], &preview["wouldLose"]));
    assert_eq!((&kept["name"], &kept["birthday"]["year"]), (&json!("Ana Maria Reis"), &json!(1980)));
    assert_eq!(text_column(&kept["phones"], "label"), ["Boat", "Desk"]);
    assert_eq!(text_column(&kept["postalAddresses"], "value"), ["1 Quay\nPorto", "2 Dock\nPorto"]);
    assert!(!result.to_string().contains("note"));
    assert_eq!(found(&mut session, ""), "Ana Maria Reis");
    let lines = stored(&home, "keep");
    for line in [
        "N:Reis;Ana;Maria;Dr.;",
        "ORG:Harbour;Tugs;Night shift",
        "X-SHOE-SIZE:41",
        "PHOTO;ENCODING=b;TYPE=JPEG:/9j/4AAQ",
        "NOTE:First note\\n\\nSecond note",
        "CATEGORIES:Choir,Sailing",
        "EMAIL;TYPE=WORK:ana@example.org",
    ] {
        assert!(lines.iter().any(|stored| stored == line), "{line} in {lines:#?}");
    }
    let members: Vec<_> = stored(&home, "club").into_iter().filter(|line| line.contains("MEMBER")).collect();
    assert_eq!(members, ["X-ADDRESSBOOKSERVER-MEMBER:urn:uuid:keep"]);

    session.ok("changes_undo", json!({ "changeId": result["changeId"] }));
    assert_eq!(home.files("contacts"), before);
}

#[test]
fn cards_of_one_export_merge_even_with_no_uid_or_the_same_one() {
    for uid in ["", "UID:same\r\n"] {
        let home = book("US", &[]);
        let cards = ["TEL:111", "TEL:222", "TEL:333"]
            .map(|line| format!("BEGIN:VCARD\r\nVERSION:2.1\r\n{uid}FN:Ana\r\n{line}\r\nEND:VCARD\r\n"));
        home.write("contacts/export.vcf", cards.concat());
        let mut session = home.session();
        let [first, second, third] = ["111", "222", "333"].map(|number| id(&mut session, number));
        let result = session.ok(
            "contacts_merge",
            json!({ "keepId": second, "mergeIds": [first, third], "confirmMerge": true }),
        );
        assert_eq!(text_column(&result["kept"]["phones"], "value"), ["222", "111", "333"]);
        assert_eq!(session.ok("contacts_query", json!({}))["contacts"], json!([result["kept"]]));
    }
}

#[test]
fn a_merge_with_an_unknown_id_or_nothing_to_merge_is_an_error() {
    let home = book("US", &[("a", "FN:Ana"), ("b", "FN:Bea")]);
    let (before, mut session) = (home.files("contacts"), home.session());
    let [a, b] = ["ana", "bea"].map(|name| id(&mut session, name));
    for (ids, cause) in [(json!([a]), "nothing to merge"), (json!([b, "x"]), "No contact")] {
        let error = home
            .call("contacts_merge", json!({ "keepId": a, "mergeIds": ids, "confirmMerge": true }))
            .error();
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(home.files("contacts"), before);
}

#[test]
fn a_label_replaces_none_whichever_card_survives() {
    let bare = "FN:Ana|TITLE:Bare|TEL:07700 900482|EMAIL:ana@example.org|ADR:;;1 Quay;Porto;;;";
    let labelled = "FN:Ana|TITLE:Rich|TEL;TYPE=CELL:+447700900482|EMAIL;TYPE=WORK:ana@example.org|\
        item1.ADR:;;1 Quay;Porto;;;|item1.X-ABLabel:Boat";
    for order in [["bare", "rich"], ["rich", "bare"]] {
        let home = book("GB", &[("a", bare), ("b", labelled)]);
        let mut session = home.session();
        let [keep, other] = order.map(|title| id(&mut session, title));
        let mut arguments = json!({ "keepId": keep, "mergeIds": [other] });
        let preview = session.ok("contacts_merge", arguments.clone());
        arguments["confirmMerge"] = true.into();
        let result = session.ok("contacts_merge", arguments);
        assert_eq!(result["kept"], preview["wouldKeep"]);
        let labels =
            ["phones", "emails", "postalAddresses"].map(|list| text_column(&result["kept"][list], "label"));
        assert_eq!(labels, [["mobile"], ["work"], ["Boat"]]);
        assert!(!result["lost"].to_string().contains("label"));
    }
}
