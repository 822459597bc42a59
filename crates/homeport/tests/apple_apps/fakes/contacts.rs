//! The Contacts framework.

use std::collections::{BTreeMap, BTreeSet};

use homeport_apple_apps::contacts::{Card, CardSetter, ContactStore};
use homeport_apple_apps::{Changes, Fault, Outcome};
use homeport_core::contacts::Group;

use super::Fake;

#[derive(Default)]
pub struct AddressBook {
    pub cards: BTreeMap<String, Card>,
    /// The identifier of a linked card, and of the unified contact that it resolves to.
    pub links: BTreeMap<String, String>,
    /// Members, by the group's name, which is also its identifier.
    pub groups: BTreeMap<String, BTreeSet<String>>,
    /// Cards with a note. An update of one applies its first change and then fails.
    pub noted: BTreeSet<String>,
    last_id: usize,
}

impl Fake<AddressBook> {
    pub fn opener(&self) -> impl FnOnce(Changes) -> Box<dyn ContactStore> + use<> {
        let fake = self.clone();
        move |_| Box::new(fake)
    }
}

impl ContactStore for Fake<AddressBook> {
    fn cards(&self) -> Outcome<Vec<Card>> {
        Ok(self.lock().cards.values().map(|card| Card { image: None, ..card.clone() }).collect())
    }

    fn card(&self, id: &str) -> Outcome<Option<Card>> {
        let book = self.lock();
        Ok(book.cards.get(book.links.get(id).map_or(id, String::as_str)).cloned())
    }

    fn container_of(&self, _: &str) -> Outcome<Option<String>> {
        Ok(Some("icloud".to_owned()))
    }

    fn groups(&self) -> Outcome<Vec<Group>> {
        Ok(self.lock().groups.keys().map(|name| Group { id: name.clone(), name: name.clone() }).collect())
    }

    fn members(&self, group_id: &str) -> Outcome<Vec<String>> {
        Ok(self.lock().groups[group_id].iter().cloned().collect())
    }

    fn add(&self, _: Option<&str>, setters: &[CardSetter]) -> Outcome<String> {
        let mut book = self.lock();
        book.last_id += 1;
        let mut card = Card { id: format!("{}:ABPerson", book.last_id), ..Card::default() };
        setters.iter().for_each(|setter| set(&mut card, setter));
        book.cards.insert(card.id.clone(), card.clone());
        Ok(card.id)
    }

    fn update(&self, id: &str, setters: &[CardSetter]) -> Outcome<()> {
        let book = &mut *self.lock();
        let card = book.cards.get_mut(id).ok_or(Fault::Gone)?;
        for (index, setter) in setters.iter().enumerate() {
            if index == 1 && book.noted.contains(id) {
                return Err(Fault::Code("NSCocoaErrorDomain".to_owned(), 134092));
            }
            set(card, setter);
        }
        Ok(())
    }

    fn delete(&self, id: &str) -> Outcome<()> {
        let mut book = self.lock();
        book.groups.values_mut().for_each(|members| members.retain(|member| member != id));
        book.cards.remove(id).map(drop).ok_or(Fault::Gone)
    }

    fn set_membership(&self, id: &str, group_id: &str, is_member: bool) -> Outcome<()> {
        let mut book = self.lock();
        let members = book.groups.get_mut(group_id).ok_or(Fault::Gone)?;
        members.remove(id);
        members.extend(is_member.then(|| id.to_owned()));
        Ok(())
    }
}

fn set(card: &mut Card, setter: &CardSetter) {
    match setter.clone() {
        CardSetter::IsCompany(is_company) => card.is_company = is_company,
        CardSetter::Text(key, text) => drop(card.texts.insert(key, text)),
        CardSetter::List(key, entries) => drop(card.lists.insert(key, entries)),
        CardSetter::Birthday(date) => card.birthday = date,
        CardSetter::NonGregorianBirthday(date) => card.non_gregorian_birthday = date,
        CardSetter::Image(image) => card.image = image,
    }
}
