//! Finding contacts.

use super::*;

#[test]
fn case_accents_punctuation_and_word_order_never_defeat_a_search() {
    let home = book(
        "PT",
        &[
            ("c", "N:Araújo;Conceição;;;|FN:Conceição Araújo|EMAIL:c.araujo@example.org"),
            (
                "z",
                "N:Mu\u{308}ller;Zoe\u{308};Marie;;|FN:Zoe\u{308} Marie Mu\u{308}ller|ORG:Straße AG;Vertrieb",
            ),
            ("j", "N:O’Brien;Jean-Luc;;;|FN:Jean-Luc O’Brien|NICKNAME:Łuki"),
            ("k", "FN:최유림"),
        ],
    );
    let mut session = home.session();
    for (searches, expected) in [
        (
            &["conceicao", "ARAÚJO", "arau\u{301}jo, conc", "C.Araujo@example.org", "@example.org"][..],
            "Conceição Araújo",
        ),
        (&["zoe muller", "Müller", "strasse", "vertrieb", "muller zoe"], "Zoe\u{308} Marie Mu\u{308}ller"),
        (&["obrien", "o'brien", "jean luc", "jeanluc", "luki"], "Jean-Luc O’Brien"),
        (&["유림"], "최유림"),
        (&["zoe araujo", "...", "%"], ""),
    ] {
        for search in searches {
            assert_eq!(found(&mut session, search), expected, "{search}");
        }
    }
    let zoe = session.ok("contacts_query", json!({ "search": "zoë" }));
    assert_eq!(zoe["contacts"][0]["familyName"], "Mu\u{308}ller");
}

#[test]
fn national_numbers_belong_to_the_region() {
    let home = book(
        "GB",
        &[
            ("british", "FN:british|TEL:07700 900482|TEL:85080"),
            ("american", "FN:american|TEL:+17700900482|TEL:+15555550101"),
            ("london", "FN:london|TEL;VALUE=uri:tel:+44-20-7946-0000;ext=4"),
        ],
    );
    let mut session = home.session();
    for (search, expected) in [
        ("+447700900482", "british"),
        ("07700 900482", "british"),
        ("0044 7700 900482", "british"),
        ("+1 770 090 0482", "american"),
        ("555-0101", "american"),
        ("(555) 0101", "american"),
        ("020 7946 0000", "london"),
        ("020 7946", "london"),
    ] {
        assert_eq!(found(&mut session, search), expected, "{search}");
    }
    let british = &session.ok("contacts_query", json!({ "search": "85080" }))["contacts"][0];
    let phones = json!([
        { "label": "other", "value": "07700 900482", "e164": "+447700900482" },
        { "label": "other", "value": "85080", "isShortcode": true },
    ]);
    assert_eq!(
        *british,
        json!({ "id": british["id"], "name": "british", "phones": phones, "phonesE164": ["+447700900482"] })
    );
}

#[test]
fn pages_hold_everyone_once_by_given_name_and_outside_changes_show() {
    let home = book("US", &[]);
    let cards: String =
        (0..700).rev().map(|n| card(&format!("u{n:03}"), &format!("N:X;P{n:03};;;"))).collect();
    home.write("contacts/all.vcf", cards);
    let mut session = home.session();
    let (mut names, mut cursor, mut pages) = (Vec::new(), json!(""), 0);
    while !cursor.is_null() {
        let page = session.ok("contacts_query", json!({ "limit": 0, "cursor": cursor }));
        names.extend(text_column(&page["contacts"], "givenName").into_iter().map(str::to_owned));
        (cursor, pages) = (page["nextCursor"].clone(), pages + 1);
    }
    assert!(pages > 1);
    assert_eq!(names, (0..700).map(|n| format!("P{n:03}")).collect::<Vec<_>>());

    assert_eq!(found(&mut session, "newcomer"), "");
    home.write("contacts/Book/new.vcf", card("new", "FN:Newcomer"));
    assert_eq!(found(&mut session, "newcomer"), "Newcomer");
}

#[test]
fn duplicates_need_a_whole_number_an_address_or_on_request_a_name() {
    let home = book(
        "GB",
        &[
            ("a1", "FN:Ana|TEL:07700 900482|EMAIL:ana@example.org"),
            ("a2", "FN:Ana R|TEL:+44 7700 900482|EMAIL:ANA@example.org"),
            ("b1", "FN:Bea|TEL:+17700900482|TEL:999|EMAIL:bea@example.org"),
            ("b2", "FN:Beatriz|EMAIL:Bea@Example.org"),
            ("c1", "FN:Zoë|TEL:999|TEL:+442079460000 x1"),
            ("c2", "FN:ZOE|TEL:+442079460000 x2"),
        ],
    );
    let result = home.call("contacts_duplicates", json!({ "includeNameOnly": true })).ok();
    let groups = &result["groups"];
    assert_eq!(text_column(groups, "key"), ["…0482", "bea@example.org", "zoe"]);
    assert_eq!(text_column(groups, "matchedOn"), ["phone", "email", "name"]);
    assert_eq!(text_column(groups, "confidence"), ["high", "high", "low"]);
    assert_eq!(text_column(&groups[0]["contacts"], "name"), ["Ana", "Ana R"]);
    let result = home.call("contacts_duplicates", json!({ "limit": 1 })).ok();
    assert_eq!(
        [&result["scanned"], &result["groupCount"], &result["truncated"]],
        [&json!(6), &json!(2), &json!(true)]
    );
}
