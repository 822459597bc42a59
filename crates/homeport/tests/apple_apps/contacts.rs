//! Contacts over the Contacts framework.

use homeport_apple_apps::contacts::{Card, Entry, Image, ListKey, TextKey, Value};
use serde_json::json;

use crate::apple_apps::Mac;

impl Mac {
    fn add_card(&self, id: &str, texts: &[(TextKey, &str)], phone: &str) {
        let phone = Entry { label: Some("_$!<Mobile>!$_".to_owned()), value: Value::Text(phone.to_owned()) };
        let texts = texts.iter().map(|(key, text)| (*key, text.to_string())).collect();
        let card = Card {
            id: id.to_owned(),
            texts,
            lists: [(ListKey::Phones, vec![phone])].into(),
            ..Card::default()
        };
        self.address_book.lock().cards.insert(id.to_owned(), card);
    }

    fn card(&self, id: &str) -> Card {
        let mut card = self.address_book.lock().cards[id].clone();
        card.texts.retain(|_, text| !text.is_empty());
        card.lists.retain(|_, entries| !entries.is_empty());
        card
    }
}

#[test]
fn a_merge_keeps_what_the_tools_never_show_and_an_undo_brings_both_cards_back() {
    let mac = Mac::new();
    mac.add_card("keep", &[(TextKey::GivenName, "Ana"), (TextKey::NameSuffix, "Jr.")], "+12025550111");
    let texts = [(TextKey::GivenName, "Ana"), (TextKey::NamePrefix, "Dr."), (TextKey::NameSuffix, "PhD")];
    mac.add_card("other", &texts, "+1 (202) 555-0111");
    let sister = Entry { label: Some("_$!<Sister>!$_".to_owned()), value: Value::Text("Rita".to_owned()) };
    {
        let mut book = mac.address_book.lock();
        book.groups.insert("Choir".to_owned(), ["other".to_owned()].into());
        let other = book.cards.get_mut("other").unwrap();
        other.image = Some(Image(vec![0xFF, 0xD8]));
        other.lists.insert(ListKey::Relations, vec![sister.clone()]);
    }
    let (keep, other) = (mac.card("keep"), mac.card("other"));
    let preview = mac.call("contacts_merge", json!({"keepId": "keep", "mergeIds": ["other"]})).to_string();
    assert!(preview.contains("name suffix") && preview.contains("any note"), "{preview}");

    let merged =
        mac.call("contacts_merge", json!({"keepId": "keep", "mergeIds": ["other"], "confirmMerge": true}));
    assert_eq!(merged["kept"]["phones"][0]["label"], "mobile");
    let survivor = mac.card("keep");
    assert_eq!((&survivor.texts[&TextKey::NamePrefix], &survivor.image), (&"Dr.".to_owned(), &other.image));
    assert_eq!(survivor.lists[&ListKey::Relations], [sister]);
    assert_eq!(survivor.lists[&ListKey::Phones], keep.lists[&ListKey::Phones]);
    assert!(mac.address_book.lock().groups["Choir"].iter().eq(["keep"]));

    mac.undo(&merged);
    let restored = mac.address_book.lock().groups["Choir"].first().unwrap().clone();
    assert_eq!(mac.card("keep"), keep);
    assert_eq!(mac.card(&restored), Card { id: restored, ..other });
}

#[test]
fn linked_cards_of_one_contact_are_never_merged() {
    let mac = Mac::new();
    mac.add_card("unified", &[(TextKey::GivenName, "Ana")], "+12025550111");
    mac.add_card("linked", &[(TextKey::GivenName, "Ana")], "+12025550112");
    mac.address_book.lock().links.insert("linked".to_owned(), "unified".to_owned());
    let refusal = mac.refusal(
        "contacts_merge",
        json!({"keepId": "unified", "mergeIds": ["linked"], "confirmMerge": true}),
    );
    assert!(refusal.contains("linked cards"), "{refusal}");
    assert_eq!(mac.address_book.lock().cards.len(), 2);
}

#[test]
fn a_save_that_fails_halfway_on_a_card_with_a_note_is_taken_back_and_deletes_nothing() {
    let mac = Mac::new();
    mac.add_card("keep", &[(TextKey::GivenName, "Ana")], "+12025550111");
    mac.add_card("other", &[(TextKey::GivenName, "Ana"), (TextKey::JobTitle, "Pilot")], "+12025550112");
    mac.address_book.lock().noted.insert("keep".to_owned());
    let before = mac.card("keep");
    let refusal =
        mac.refusal("contacts_merge", json!({"keepId": "keep", "mergeIds": ["other"], "confirmMerge": true}));
    assert!(refusal.contains("card that has a note"), "{refusal}");
    assert_eq!((mac.card("keep"), mac.address_book.lock().cards.len()), (before, 2));
}
