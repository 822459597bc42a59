//! Files as programs and people really save them.

use homeport_testkit::fixtures;

use super::*;

#[test]
fn every_way_of_saving_a_card_gives_the_same_contact_and_takes_an_edit() {
    let clean = card("z", "N:Müller;Zoë;;;|FN:Zoë Müller|TEL;TYPE=CELL:+12025550111");
    let latin = |text: String| text.chars().map(|character| character as u8).collect::<Vec<_>>();
    let utf16 = format!("\u{FEFF}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mid_character = clean.find('ü').unwrap() + 1;
    let quoted = "BEGIN:VCARD\r\nVERSION:2.1\r\nUID:z\r\nN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:M=C3=\r\n=BCller;Zo=C3=AB\r\n\
        TEL;CELL:+12025550111\r\nEND:VCARD\r\n";
    let variants: [(&str, Vec<u8>); 10] = [
        ("Book/z.vcf", clean.clone().into()),
        ("Família/Zoë.VCF", format!("\u{FEFF}{clean}").into()),
        ("z.vcf", clean.replace('\r', "").trim_end().into()),
        ("z.vcf", clean.replace('\r', "\r\r").into()),
        ("z.vcf", format!("\r\n{}\r\n", clean.replace("\r\n", "\r\n\r\n")).into()),
        (
            "z.vcf",
            clean.replace("BEGIN:VCARD", "begin:vCard").replace("TEL;TYPE=CELL", "tel;type=cell").into(),
        ),
        ("z.vcf", utf16),
        (
            "z.vcf",
            latin(clean.replace("N:M", "N;CHARSET=ISO-8859-1:M").replace("FN:", "FN;CHARSET=Windows-1252:")),
        ),
        (
            "z.vcf",
            [&clean.as_bytes()[..mid_character], b"\r\n ", &clean.as_bytes()[mid_character..]].concat(),
        ),
        ("z.vcf", quoted.into()),
    ];
    let phones = json!([{ "label": "mobile", "value": "+12025550111", "e164": "+12025550111" }]);
    for (index, (path, bytes)) in variants.into_iter().enumerate() {
        let home = book("US", &[]);
        home.write(&format!("contacts/{path}"), bytes);
        let mut session = home.session();
        let zoe = id(&mut session, "");
        let mut expected = json!({
            "id": zoe, "name": "Zoë Müller", "givenName": "Zoë", "familyName": "Müller",
            "phones": phones, "phonesE164": ["+12025550111"],
        });
        assert_eq!(
            home.call("contacts_query", json!({})).ok()["contacts"],
            json!([expected]),
            "variant {index}"
        );
        session.ok("contacts_update", json!({ "id": zoe, "givenName": "Łucja" }));
        (expected["givenName"], expected["name"]) = ("Łucja".into(), "Łucja Müller".into());
        assert_eq!(
            home.call("contacts_query", json!({})).ok()["contacts"],
            json!([expected]),
            "variant {index}"
        );
    }
}

#[test]
fn an_unreadable_card_is_named_and_the_rest_are_served() {
    let home = book("US", &[("a", "FN:Ana")]);
    home.write(
        "contacts/Book/old.vcf",
        b"BEGIN:VCARD\r\nVERSION:3.0\r\nFN;CHARSET=UTF-8:Zo\xEB\r\nEND:VCARD\r\n",
    );
    home.write("contacts/Book/cut.vcf", "BEGIN:VCARD\r\nVERSION:3.0\r\nFN:Be");
    let result = home.call("contacts_query", json!({})).ok();
    assert_eq!(text_column(&result["contacts"], "name"), ["Ana"]);
    let warnings = result["warnings"].to_string();
    assert!(["old.vcf", "UTF-8", "cut.vcf"].iter().all(|word| warnings.contains(word)), "{warnings}");
}

#[test]
#[ignore = "needs the sample vCards"]
fn cards_from_other_programs_give_their_expected_values_and_survive_an_edit() {
    let expected: Value =
        serde_json::from_slice(&std::fs::read(fixtures("contacts/expected.json")).unwrap()).unwrap();
    for (file, cards) in expected.as_object().unwrap() {
        let (home, original) =
            (book("US", &[]), std::fs::read(fixtures(&format!("contacts/{file}"))).unwrap());
        let path = home.write("contacts/sample.vcf", &original);
        let mut session = home.session();
        let result = session.ok("contacts_query", json!({}));
        assert_eq!(result.get("warnings"), None, "{file}");
        let mut contacts = result["contacts"].as_array().unwrap().clone();
        for card in cards.as_array().unwrap() {
            if card["kind"] == "group" {
                assert_eq!(
                    session.ok("contacts_groups", json!({}))["groups"][0]["name"],
                    card["fullName"],
                    "{file}"
                );
                continue;
            }
            let position = contacts.iter().position(|contact| is_as_expected(contact, card));
            let contact =
                contacts.remove(position.unwrap_or_else(|| panic!("{file}: {card} is not in {contacts:#?}")));
            let edit = json!({ "id": contact["id"], "addUrls": [{ "value": "https://example.org/new" }], "confirmReplace": true });
            assert!(is_as_expected(&session.ok("contacts_update", edit)["updated"], card), "{file}");
        }
        assert!(contacts.is_empty(), "{file}: {contacts:?}");
        let edited = std::fs::read(path).unwrap();
        let mut remaining = edited.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        for line in
            original.trim_ascii().split(|&byte| byte == b'\n').filter(|line| !line.starts_with(b"REV"))
        {
            assert!(
                remaining.any(|kept| kept == line.trim_ascii()),
                "{file}: {}",
                String::from_utf8_lossy(line)
            );
        }
    }
}

fn is_as_expected(contact: &Value, card: &Value) -> bool {
    let birthday = contact.get("birthday").map(|date| {
        let year = date.get("year").map_or("-".to_owned(), Value::to_string);
        format!("{year}-{:02}-{:02}", date["month"].as_u64().unwrap(), date["day"].as_u64().unwrap())
    });
    (card["fullName"].is_null() || card["fullName"] == contact["name"])
        && ["givenName", "familyName", "organization"]
            .iter()
            .all(|key| card[key] == contact[key].as_str().unwrap_or(""))
        && ["phones", "emails"].iter().all(|key| card[key] == json!(text_column(&contact[key], "value")))
        && card["birthday"] == json!(birthday)
}
