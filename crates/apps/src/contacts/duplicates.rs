//! Finds contacts that may be one person.

use std::collections::{HashMap, HashSet};

use homeport_core::contacts::{Contact, List};
use homeport_core::phone::{self, Region};
use homeport_core::source::Shared;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::Directory;
use super::directory::plain_words;

#[derive(Debug)]
pub struct Duplicates {
    pub matched_on: Likeness,
    /// What they share; of a number, only its last digits.
    pub key: String,
    pub contacts: Vec<Shared<Contact>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Likeness {
    Phone,
    Email,
    Name,
}

impl Directory {
    /// Strongest likeness first. The same set of contacts is reported once.
    pub fn duplicates(&self, include_name_only: bool) -> &[Duplicates] {
        self.duplicates[usize::from(include_name_only)]
            .get_or_init(|| self.find_duplicates(include_name_only))
    }

    /// Those who share a number, an address or their name with this contact.
    pub fn alike(&self, contact: &Contact) -> Vec<&Shared<Contact>> {
        let likenesses = [Likeness::Phone, Likeness::Email, Likeness::Name];
        let own = likenesses.map(|likeness| (likeness, likeness.keys(contact, self.region())));
        let shares_a_key = |other: &Contact| {
            let mut wanted = own.iter().filter(|(_, keys)| !keys.is_empty());
            wanted.any(|(likeness, keys)| {
                likeness.keys(other, self.region()).iter().any(|key| keys.contains(key))
            })
        };
        self.unordered().par_iter().with_min_len(128).filter(|other| shares_a_key(other)).collect()
    }

    fn find_duplicates(&self, include_name_only: bool) -> Vec<Duplicates> {
        let contacts: Vec<_> = self.all().collect();
        let by_name = include_name_only.then_some(Likeness::Name);
        let (mut reported, mut found) = (HashSet::new(), Vec::new());
        for likeness in [Likeness::Phone, Likeness::Email].into_iter().chain(by_name) {
            let mut sharing: HashMap<String, Vec<usize>> = HashMap::new();
            for (position, contact) in contacts.iter().enumerate() {
                for key in likeness.keys(contact, self.region()) {
                    let positions = sharing.entry(key).or_default();
                    if positions.last() != Some(&position) {
                        positions.push(position);
                    }
                }
            }
            let mut sets: Vec<_> = sharing.into_iter().filter(|(_, positions)| positions.len() > 1).collect();
            sets.sort_unstable_by(|a, b| (&a.1, &a.0).cmp(&(&b.1, &b.0)));
            sets.retain(|(_, positions)| reported.insert(positions.clone()));
            found.extend(sets.into_iter().map(|(key, positions)| Duplicates {
                matched_on: likeness,
                key: likeness.shown(key),
                contacts: positions.into_iter().map(|position| contacts[position].clone()).collect(),
            }));
        }
        found
    }
}

impl Likeness {
    fn keys(self, contact: &Contact, region: Region) -> Vec<String> {
        let keys = |list: List, counts: fn(&str) -> bool| {
            let values = list.of(contact).iter().filter(|entry| counts(&entry.value));
            values.map(|entry| list.key(&entry.value, region)).collect()
        };
        match self {
            // Many people share an emergency number or an office extension.
            Likeness::Phone => keys(List::Phones, phone::is_whole_number),
            Likeness::Email => keys(List::Emails, |address| address.contains('@')),
            Likeness::Name => {
                let full = plain_words(&format!("{} {}", contact.given_name, contact.family_name));
                let name = if full.is_empty() { plain_words(&contact.name) } else { full };
                if name.is_empty() { Vec::new() } else { vec![name] }
            }
        }
    }

    fn shown(self, key: String) -> String {
        if self != Likeness::Phone {
            return key;
        }
        let digits = phone::digits(phone::without_extension(&key));
        format!("…{}", &digits[digits.len().saturating_sub(4)..])
    }
}
