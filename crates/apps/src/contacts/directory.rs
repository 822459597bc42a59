//! Contacts in order, with the indexes that find them by name, address or number.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use homeport_core::Result;
use homeport_core::contacts::Contact;
use homeport_core::phone::{self, Region};
use homeport_core::search::{FIELD_BREAK, Query, fold_fields};
use homeport_core::source::Shared;
use homeport_core::text::fold_name;
use memchr::memmem::Finder;
use rayon::prelude::*;

use super::duplicates::Duplicates;

/// Each index is made when first needed, so keep a directory for as long as the source's snapshot.
#[derive(Debug, Default)]
pub struct Directory {
    contacts: Arc<[Shared<Contact>]>,
    region: Region,
    words: OnceLock<Column>,
    numbers: OnceLock<Column>,
    handles: OnceLock<HashMap<String, Owners>>,
    order: OnceLock<Vec<usize>>,
    /// Without those that share only a name, and with them.
    pub(super) duplicates: [OnceLock<Vec<Duplicates>>; 2],
}

#[derive(Debug, Default)]
struct Owners {
    positions: Vec<usize>,
    name: OnceLock<String>,
}

impl Directory {
    pub fn new(contacts: Arc<[Shared<Contact>]>, region: Region) -> Directory {
        Directory { contacts, region, ..Directory::default() }
    }

    pub fn region(&self) -> Region {
        self.region
    }

    /// Everyone, by given name.
    pub fn all(&self) -> impl ExactSizeIterator<Item = &Shared<Contact>> {
        self.order().iter().map(|&position| &self.contacts[position])
    }

    pub(super) fn unordered(&self) -> &[Shared<Contact>] {
        &self.contacts
    }

    pub fn get(&self, id: &str) -> Option<&Shared<Contact>> {
        self.contacts.iter().find(|contact| contact.id == id)
    }

    /// Whose number or address this is, in any format. One that people share gives `Ana Reis or Rui Reis`.
    pub fn name_for(&self, handle: &str) -> Option<&str> {
        const MAX_NAMES: usize = 3;
        if self.contacts.is_empty() {
            return None;
        }
        let owners = self.handles().get(&self.region.handle_key(handle)?)?;
        Some(owners.name.get_or_init(|| {
            let mut names: Vec<&str> = owners.positions.iter().map(|&at| &*self.contacts[at].name).collect();
            names.sort_unstable();
            names.dedup();
            let others = if names.len() > MAX_NAMES { " or others" } else { "" };
            names.truncate(MAX_NAMES);
            names.join(" or ") + others
        }))
    }

    /// The [`Region::handle_key`] of each of the contact's numbers and addresses.
    pub fn handle_keys(&self, contact: &Contact) -> Vec<String> {
        // A company's texts can come from a short name in place of a number.
        let is_sender_name = |text: &str| {
            (3..=11).contains(&text.len())
                && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        let is_handle = |text: &str| phone::is_number(phone::without_extension(text)) || is_sender_name(text);
        let phones =
            contact.phones.iter().filter(|phone| is_handle(phone::without_filter_suffix(&phone.value)));
        let emails = contact.emails.iter().filter(|email| email.value.contains('@'));
        let mut keys: Vec<_> =
            phones.chain(emails).filter_map(|h| self.region.handle_key(&h.value)).collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    /// Those with the text in a name field, an address or a number, by given name. Case, accents and punctuation are
    /// ignored. If nobody has the text as one run, its words may start words in any order.
    pub fn search(&self, text: &str) -> Result<Vec<&Shared<Contact>>> {
        let run = plain_words(text);
        let any_order = Query::words(&run)?;
        let mut found = self.words().holding(&run);
        if phone::is_number(phone::without_extension(text)) {
            found.extend(self.with_number(phone::without_extension(text)));
        } else if found.is_empty() && run.contains(' ') && !run.contains('@') {
            let longest = run.split(' ').max_by_key(|word| word.len()).unwrap_or_default();
            found = self.words().holding(longest);
            found.retain(|&at| {
                let row = self.words().row(at);
                any_order.matches(row) && run.split(' ').all(|word| starts_a_word(row, word))
            });
        }
        Ok(self.in_order(found))
    }

    /// Those whom this name means: all who have exactly that name, else all whose name or nickname holds each
    /// of its words whole. `Ana` never means Mariana.
    pub fn named(&self, name: &str) -> Result<Vec<&Shared<Contact>>> {
        let run = plain_words(name);
        let query = Query::words(&run)?;
        let longest = run.split(' ').max_by_key(|word| word.len()).unwrap_or_default();
        let mut found = self.in_order(self.words().holding(longest));
        found.retain(|c| {
            let names = [&*c.name, &c.given_name, &c.middle_name, &c.family_name, &c.nickname];
            query.matches_whole_words(&plain_words(&names.join(" ")))
        });
        if run.contains(' ') && found.iter().any(|contact| plain_words(&contact.name) == run) {
            found.retain(|contact| plain_words(&contact.name) == run);
        }
        Ok(found)
    }

    /// Builds the indexes ahead of the first call.
    pub fn warm(&self) {
        self.words();
        self.handles();
    }

    fn with_number(&self, typed: &str) -> Vec<usize> {
        let numbers = self.numbers.get_or_init(|| {
            self.column(|contact, row| {
                for phone in &contact.phones {
                    let e164 = self.region.e164(&phone.value).unwrap_or_default();
                    row.extend([&*phone::digits(&phone.value), "\0", &e164, "\0"]);
                }
            })
        });
        let digits = phone::digits(typed);
        let Some(e164) = self.region.e164(typed) else {
            // Part of a number, perhaps with a trunk zero that the stored form lacks.
            let bare = digits.trim_start_matches('0');
            return numbers.holding(if bare.len() >= 6 { bare } else { &digits });
        };
        let mut found = numbers.holding(&e164);
        found.extend(numbers.holding(&digits));
        if self.region == Region::default() {
            found.extend(self.all().zip(0..).filter_map(|(contact, at)| {
                contact.phones.iter().any(|phone| phone::could_be_national(&phone.value, &e164)).then_some(at)
            }));
        }
        found
    }

    fn in_order(&self, mut rows: Vec<usize>) -> Vec<&Shared<Contact>> {
        rows.sort_unstable();
        rows.dedup();
        rows.into_iter().map(|row| &self.contacts[self.order()[row]]).collect()
    }

    fn map<T: Send>(&self, work: impl Fn(&Shared<Contact>) -> T + Send + Sync) -> Vec<T> {
        self.contacts.par_iter().with_min_len(128).map(work).collect()
    }

    fn order(&self) -> &[usize] {
        self.order.get_or_init(|| {
            let keys = self.map(|contact| {
                let first = if contact.given_name.is_empty() { &contact.name } else { &contact.given_name };
                fold_fields(&[first, &contact.family_name])
            });
            let mut order: Vec<_> =
                keys.iter().zip(self.contacts.iter().map(|contact| &contact.id)).zip(0..).collect();
            order.sort_unstable();
            order.iter().map(|(_, position)| *position).collect()
        })
    }

    fn words(&self) -> &Column {
        self.words.get_or_init(|| {
            self.column(|c, row| {
                let without_middle = [&*c.given_name, " ", &c.family_name].concat();
                let names = [&c.name, &without_middle, &c.middle_name, &c.nickname];
                let work = [&c.organization, &c.department, &c.job_title];
                let fields = names.into_iter().chain(work).chain(c.emails.iter().map(|email| &email.value));
                for field in fields.filter(|field| !field.is_empty()) {
                    row.extend([&*plain_words(field), "\0"]);
                    if field.contains('-') {
                        row.extend([&*plain_words(&field.replace('-', "")), "\0"]);
                    }
                }
            })
        })
    }

    fn column(&self, write: impl Fn(&Contact, &mut String) + Sync) -> Column {
        let rows = self.map(|contact| {
            let mut row = String::with_capacity(128);
            write(contact, &mut row);
            row
        });
        let mut text = String::with_capacity(rows.iter().map(String::len).sum());
        let add_row = |position: &usize| {
            text.push_str(&rows[*position]);
            text.len()
        };
        Column { row_ends: self.order().iter().map(add_row).collect(), text }
    }

    fn handles(&self) -> &HashMap<String, Owners> {
        self.handles.get_or_init(|| {
            let mut handles: HashMap<String, Owners> = HashMap::new();
            let keys = self.map(|contact| self.handle_keys(contact));
            for (position, keys) in keys.into_iter().enumerate() {
                for key in keys {
                    handles.entry(key).or_default().positions.push(position);
                }
            }
            handles
        })
    }
}

/// Folded, with one space between words and no punctuation but `@`.
pub(super) fn plain_words(text: &str) -> String {
    let (mut plain, mut is_after_gap) = (String::with_capacity(text.len()), false);
    for character in fold_name(text).chars() {
        if character.is_whitespace() || character == '-' || character == FIELD_BREAK {
            is_after_gap = !plain.is_empty();
        } else if character == '@' || !character.is_ascii_punctuation() {
            plain.extend(std::mem::take(&mut is_after_gap).then_some(' '));
            plain.push(character);
        }
    }
    plain
}

fn starts_a_word(row: &str, start: &str) -> bool {
    row.split([' ', '@', FIELD_BREAK]).any(|word| word.starts_with(start))
}

/// One text for all contacts, a row each, so that a search is a single scan.
#[derive(Debug)]
struct Column {
    text: String,
    row_ends: Vec<usize>,
}

impl Column {
    fn row(&self, row: usize) -> &str {
        &self.text[row.checked_sub(1).map_or(0, |before| self.row_ends[before])..self.row_ends[row]]
    }

    fn holding(&self, needle: &str) -> Vec<usize> {
        let finder = Finder::new(needle);
        let (mut rows, mut from) = (Vec::new(), 0);
        while !needle.is_empty()
            && let Some(offset) = finder.find(&self.text.as_bytes()[from..])
        {
            let row = self.row_ends.partition_point(|&end| end <= from + offset);
            rows.push(row);
            from = self.row_ends[row];
        }
        rows
    }
}
