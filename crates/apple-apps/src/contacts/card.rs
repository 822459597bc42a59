//! A `CNContact` as plain data, and how a [`Contact`] is read from it and written to it.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use homeport_core::contacts::{Birthday, Contact, ContactPatch, Labelled, List};
use homeport_core::source::Edit;
use serde::{Deserialize, Serialize};

use crate::components::Components;

const BUILT_IN_LABELS: [(&str, &str); 7] = [
    ("home", "Home"),
    ("work", "Work"),
    ("other", "Other"),
    ("main", "Main"),
    ("mobile", "Mobile"),
    ("home fax", "HomeFAX"),
    ("work fax", "WorkFAX"),
];

/// Every property but the note, which macOS keeps for apps that Apple has approved. Empty ones are left out.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Card {
    #[serde(skip)]
    pub id: String,
    /// By `CNContactFormatter`, so in the owner's order of names.
    #[serde(skip)]
    pub full_name: String,
    pub is_company: bool,
    pub texts: BTreeMap<TextKey, String>,
    pub lists: BTreeMap<ListKey, Vec<Entry>>,
    pub birthday: Option<Components>,
    pub non_gregorian_birthday: Option<Components>,
    pub image: Option<Image>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum TextKey {
    NamePrefix,
    GivenName,
    MiddleName,
    FamilyName,
    PreviousFamilyName,
    NameSuffix,
    Nickname,
    Organization,
    Department,
    JobTitle,
    PhoneticGivenName,
    PhoneticMiddleName,
    PhoneticFamilyName,
    PhoneticOrganization,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ListKey {
    Phones,
    Emails,
    Urls,
    PostalAddresses,
    Dates,
    Relations,
    SocialProfiles,
    InstantMessages,
}

/// A `CNLabeledValue`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub label: Option<String>,
    pub value: Value,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Value {
    /// A phone number, email address, URL or relation's name.
    Text(String),
    Date(Components),
    /// Street, sub-locality, city, sub-administrative area, state, postal code, country and country code.
    Address {
        parts: Box<[String; 8]>,
        formatted: String,
    },
    /// URL, user name, user identifier and service.
    Profile([String; 4]),
    /// User name and service.
    Messaging([String; 2]),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Image(pub Vec<u8>);

#[derive(Debug, Clone, PartialEq)]
pub enum CardSetter {
    IsCompany(bool),
    Text(TextKey, String),
    /// A stored labelled value that reads as one of these is reused, and so keeps its identifier.
    List(ListKey, Vec<Entry>),
    Birthday(Option<Components>),
    NonGregorianBirthday(Option<Components>),
    Image(Option<Image>),
}

impl Card {
    pub(super) fn shown(&self) -> Contact {
        let list = |key, list| self.list(key).iter().map(|entry| entry.shown(list)).collect();
        let mut contact = Contact {
            id: self.id.clone(),
            name: self.full_name.clone(),
            given_name: self.text(TextKey::GivenName).to_owned(),
            middle_name: self.text(TextKey::MiddleName).to_owned(),
            family_name: self.text(TextKey::FamilyName).to_owned(),
            nickname: self.text(TextKey::Nickname).to_owned(),
            organization: self.text(TextKey::Organization).to_owned(),
            department: self.text(TextKey::Department).to_owned(),
            job_title: self.text(TextKey::JobTitle).to_owned(),
            phones: list(ListKey::Phones, List::Phones),
            emails: list(ListKey::Emails, List::Emails),
            urls: list(ListKey::Urls, List::Urls),
            postal_addresses: list(ListKey::PostalAddresses, List::PostalAddresses),
            birthday: self.birthday.as_ref().and_then(birthday),
            modified: None,
            guessed_encoding: None,
        };
        if contact.name.is_empty() {
            contact.name = contact.composed_name();
        }
        contact
    }

    pub(super) fn patched(mut self, patch: &ContactPatch) -> Card {
        for (key, text) in [
            (TextKey::GivenName, &patch.given_name),
            (TextKey::MiddleName, &patch.middle_name),
            (TextKey::FamilyName, &patch.family_name),
            (TextKey::Nickname, &patch.nickname),
            (TextKey::Organization, &patch.organization),
            (TextKey::Department, &patch.department),
            (TextKey::JobTitle, &patch.job_title),
        ] {
            self.texts.extend(text.clone().map(|text| (key, text)));
        }
        for (key, list, wanted) in [
            (ListKey::Phones, List::Phones, &patch.phones),
            (ListKey::Emails, List::Emails, &patch.emails),
            (ListKey::Urls, List::Urls, &patch.urls),
        ] {
            let Some(wanted) = wanted else { continue };
            let entry = |wanted: &Labelled| {
                let stored = self.list(key).iter().find(|stored| stored.shown(list) == *wanted);
                stored.cloned().unwrap_or_else(|| Entry::of(wanted))
            };
            let entries = wanted.iter().map(entry).collect();
            self.lists.insert(key, entries);
        }
        match patch.birthday {
            Edit::Keep => {}
            Edit::Clear => self.birthday = None,
            Edit::Set(Birthday { month, day, year }) => {
                let (year, month, day) = (year.map(i64::from), Some(month.into()), Some(day.into()));
                self.birthday = Some(Components { year, month, day, ..Components::default() });
            }
        }
        self.tidied()
    }

    /// Takes over whatever `other` has and this lacks, and names what it cannot.
    pub(super) fn absorb(&mut self, other: &Card) -> Vec<&'static str> {
        let mut lost = Vec::new();
        for (key, text) in &other.texts {
            if self.texts.entry(*key).or_insert_with(|| text.clone()) != text {
                lost.extend(key.name_if_unseen());
            }
        }
        for (key, entries) in &other.lists {
            let held = self.lists.entry(*key).or_default();
            for entry in entries {
                match held.iter().position(|held| held.value == entry.value) {
                    None => held.push(entry.clone()),
                    Some(at) if entry.has_label() && !held[at].has_label() => {
                        held.remove(at);
                        held.push(entry.clone());
                    }
                    Some(_) => {}
                }
            }
        }
        if clashes(&mut self.image, &other.image) {
            lost.push("photo");
        }
        if clashes(&mut self.non_gregorian_birthday, &other.non_gregorian_birthday) {
            lost.push("alternate birthday");
        }
        lost
    }

    /// The setters that turn this into `wanted`, and no others.
    pub(super) fn setters(&self, wanted: &Card) -> Vec<CardSetter> {
        let cleared_texts = self.texts.keys().filter(|key| !wanted.texts.contains_key(key));
        let texts =
            wanted.texts.keys().chain(cleared_texts).filter(|key| self.text(**key) != wanted.text(**key));
        let cleared_lists = self.lists.keys().filter(|key| !wanted.lists.contains_key(key));
        let lists =
            wanted.lists.keys().chain(cleared_lists).filter(|key| self.list(**key) != wanted.list(**key));
        let others = [
            (self.is_company != wanted.is_company).then_some(CardSetter::IsCompany(wanted.is_company)),
            (self.birthday != wanted.birthday).then(|| CardSetter::Birthday(wanted.birthday.clone())),
            (self.non_gregorian_birthday != wanted.non_gregorian_birthday)
                .then(|| CardSetter::NonGregorianBirthday(wanted.non_gregorian_birthday.clone())),
            (self.image != wanted.image).then(|| CardSetter::Image(wanted.image.clone())),
        ];
        let texts = texts.map(|key| CardSetter::Text(*key, wanted.text(*key).to_owned()));
        let lists = lists.map(|key| CardSetter::List(*key, wanted.list(*key).to_vec()));
        texts.chain(lists).chain(others.into_iter().flatten()).collect()
    }

    /// Whether a setter took effect. Accounts reformat numbers, relabel values and re-encode photos, so those are
    /// counted.
    pub(super) fn kept(&self, setter: &CardSetter) -> (&'static str, bool) {
        match setter {
            CardSetter::Text(key, text) => ("names and job details", self.text(*key).trim() == text.trim()),
            CardSetter::List(key, entries) => {
                ("numbers and addresses", self.list(*key).len() == entries.len())
            }
            CardSetter::Birthday(date) => {
                ("birthday", self.birthday.as_ref().and_then(birthday) == date.as_ref().and_then(birthday))
            }
            CardSetter::NonGregorianBirthday(date) => {
                ("alternate birthday", self.non_gregorian_birthday.is_some() == date.is_some())
            }
            CardSetter::Image(image) => ("photo", self.image.is_some() == image.is_some()),
            CardSetter::IsCompany(_) => ("kind of card", true),
        }
    }

    pub(super) fn tidied(mut self) -> Card {
        self.texts.retain(|_, text| !text.is_empty());
        self.lists.retain(|_, entries| !entries.is_empty());
        self
    }

    pub(super) fn text(&self, key: TextKey) -> &str {
        self.texts.get(&key).map_or("", String::as_str)
    }

    fn list(&self, key: ListKey) -> &[Entry] {
        self.lists.get(&key).map_or(&[], Vec::as_slice)
    }
}

impl TextKey {
    /// `None` for the fields of [`Contact`], which the merge plan reports on.
    fn name_if_unseen(self) -> Option<&'static str> {
        use TextKey::{PhoneticFamilyName, PhoneticGivenName, PhoneticMiddleName, PhoneticOrganization};
        match self {
            TextKey::NamePrefix => Some("name prefix"),
            TextKey::NameSuffix => Some("name suffix"),
            TextKey::PreviousFamilyName => Some("previous family name"),
            PhoneticGivenName | PhoneticMiddleName | PhoneticFamilyName | PhoneticOrganization => {
                Some("phonetic name")
            }
            _ => None,
        }
    }
}

impl Entry {
    fn of(labelled: &Labelled) -> Self {
        let built_in = BUILT_IN_LABELS.iter().find(|(ours, _)| *ours == labelled.label);
        let label = built_in.map_or(labelled.label.clone(), |(_, apples)| format!("_$!<{apples}>!$_"));
        Self { label: Some(label), value: Value::Text(labelled.value.clone()) }
    }

    fn has_label(&self) -> bool {
        self.shown(List::Emails).has_label()
    }

    fn shown(&self, list: List) -> Labelled {
        let label = self.label.as_deref().unwrap_or("other");
        let built_in = label.strip_prefix("_$!<").and_then(|inner| inner.strip_suffix(">!$_"));
        let value = match &self.value {
            Value::Text(text) | Value::Address { formatted: text, .. } => text.clone(),
            _ => String::new(),
        };
        Labelled { label: list.label(&built_in.map_or(label.to_owned(), str::to_lowercase)), value }
    }
}

fn birthday(date: &Components) -> Option<Birthday> {
    let year = date.year.and_then(|year| year.try_into().ok());
    Birthday::new(date.month?.try_into().ok()?, date.day?.try_into().ok()?, year)
}

/// Fills an empty field, and says whether a full one differs.
fn clashes<T: Clone + PartialEq>(held: &mut Option<T>, other: &Option<T>) -> bool {
    other.as_ref().is_some_and(|other| held.get_or_insert_with(|| other.clone()) != other)
}

impl From<Image> for String {
    fn from(image: Image) -> String {
        BASE64_STANDARD.encode(image.0)
    }
}

impl TryFrom<String> for Image {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        BASE64_STANDARD.decode(text).map(Image)
    }
}
