//! Contacts on vCard 2.1, 3.0 and 4.0, in a folder or on a CardDAV server.

mod absorb;
mod edit;
mod read;
mod syntax;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use homeport_core::contacts::{Contact, ContactPatch, ContactSource, Group};
use homeport_core::journal::Journal;
use homeport_core::search::Indexed;
use homeport_core::source::{Listing, Shared, Snapshot};
use homeport_core::{Error, Result};
use jiff::Timestamp;

use crate::library::{Format, Library, Opened, Origin, Stored};
use edit::Draft;
use syntax::Card;

impl ContactSource for Library<Cards> {
    fn contacts(&self) -> Result<Snapshot<Contact>> {
        let Listing { items: book, warnings } = self.snapshot()?;
        Ok(Listing { items: book.contacts.clone(), warnings })
    }

    fn groups(&self) -> Result<Listing<Vec<Group>>> {
        let Listing { items: book, warnings } = self.snapshot()?;
        let cards = book
            .group_cards
            .iter()
            .map(|card| Group { id: card.id.clone(), name: card.item.contact.name.clone() });
        let categories =
            book.categories.iter().map(|name| Group { id: format!("category:{name}"), name: name.clone() });
        Ok(Listing { items: cards.chain(categories).collect(), warnings })
    }

    fn create_contact(&self, patch: &ContactPatch, journal: &mut dyn Journal) -> Result<Shared<Contact>> {
        // Version 3.0, which every server and phone takes.
        let uid = uuid::Uuid::new_v4();
        let blank = format!("BEGIN:VCARD\r\nVERSION:3.0\r\nUID:{uid}\r\nN:;;;;\r\nFN:\r\nEND:VCARD\r\n");
        let text = edited(blank.as_bytes(), |draft| draft.apply(patch));
        Ok(self.add(None, &text, journal)?.item.contact.clone())
    }

    fn update_contact(
        &self,
        id: &str,
        patch: &ContactPatch,
        journal: &mut dyn Journal,
    ) -> Result<Shared<Contact>> {
        let card = self.open(id)?;
        self.save(&card, &edited(&card.text, |draft| draft.apply(patch)), journal)
    }

    fn delete_contact(&self, id: &str, journal: &mut dyn Journal) -> Result<()> {
        self.delete_card(&self.open(id)?, None, journal)
    }

    fn merge_contacts(
        &self,
        keep_id: &str,
        merge_ids: &[&str],
        patch: &ContactPatch,
        journal: &mut dyn Journal,
    ) -> Result<Shared<Contact>> {
        let (keep, others) = (self.open(keep_id)?, self.open_all(merge_ids)?);
        // The patch goes first, so that the name follows it as planned, and again last, to drop equal numbers.
        let filled = edited(&keep.text, |draft| {
            draft.apply(&ContactPatch { phones: None, emails: None, urls: None, ..patch.clone() })
        });
        let (united, _) = absorbed(filled, &others);
        let kept = self.save(&keep, &edited(&united, |draft| draft.apply(patch)), journal)?;
        for other in &others {
            self.delete_card(other, Some(&keep.stored), journal)?;
        }
        if self.get(&kept.id)?.is_some() {
            return Ok(kept);
        }
        // A card that shared its UID with the others has another id now that they are gone.
        let is_kept = |contact: &&Shared<Contact>| {
            Contact { id: contact.id.clone(), ..Contact::clone(&kept) } == ****contact
        };
        Ok(self.contacts()?.items.iter().find(is_kept).cloned().unwrap_or(kept))
    }

    fn lost_on_merge(&self, keep_id: &str, merge_ids: &[&str]) -> Result<Vec<String>> {
        let (keep, others) = (self.open(keep_id)?, self.open_all(merge_ids)?);
        let (_, mut lost) = absorbed(keep.text, &others);
        for other in others
            .iter()
            .filter(|other| other.stored.address.collection_id != keep.stored.address.collection_id)
        {
            lost.extend(self.groups_of(&other.stored)?.iter().map(|group| {
                format!("membership of \"{}\", a group in another address book", group.item.contact.name)
            }));
        }
        Ok(lost)
    }
}

impl Library<Cards> {
    fn open_all(&self, ids: &[&str]) -> Result<Vec<Opened<Entry>>> {
        ids.iter().map(|id| self.open(id)).collect()
    }

    fn save(&self, card: &Opened<Entry>, text: &[u8], journal: &mut dyn Journal) -> Result<Shared<Contact>> {
        if text == card.text {
            return Ok(card.stored.item.contact.clone());
        }
        Ok(self.replace(card, None, text, journal)?.item.contact.clone())
    }

    /// Deletes a card. Its membership of each group goes to `successor`, if that is in the same address book.
    fn delete_card(
        &self,
        card: &Opened<Entry>,
        successor: Option<&Stored<Entry>>,
        journal: &mut dyn Journal,
    ) -> Result<()> {
        let successor = successor
            .filter(|successor| successor.address.collection_id == card.stored.address.collection_id)
            .map(|successor| &*successor.uid);
        let leaving = read::member_key(&card.stored.uid);
        if successor.is_none_or(|uid| read::member_key(uid) != leaving) {
            for group in self.groups_of(&card.stored)? {
                let group = self.open(&group.id)?;
                self.save(
                    &group,
                    &edited(&group.text, |draft| draft.replace_member(&leaving, successor)),
                    journal,
                )?;
            }
        }
        self.remove(card, journal)
    }

    fn groups_of(&self, card: &Stored<Entry>) -> Result<Vec<Arc<Stored<Entry>>>> {
        let key = read::member_key(&card.uid);
        let mut groups = self.snapshot()?.items.group_cards.clone();
        groups.retain(|group| {
            group.address.collection_id == card.address.collection_id
                && group.item.members.as_ref().is_some_and(|members| members.contains(&key))
        });
        Ok(groups)
    }
}

fn edited(text: &[u8], change: impl FnOnce(&mut Draft<'_>)) -> Vec<u8> {
    let card = Card::parse(text);
    let mut draft = Draft::of(&card);
    change(&mut draft);
    draft.finish(Timestamp::now())
}

/// The card with all that the others add to it, and what it could not take.
fn absorbed(mut text: Vec<u8>, others: &[Opened<Entry>]) -> (Vec<u8>, Vec<String>) {
    let mut lost = Vec::new();
    for other in others {
        text = edited(&text, |draft| lost.extend(draft.absorb(&Card::parse(&other.text))));
    }
    (text, lost)
}

/// The vCard format, for a [`Library`].
pub struct Cards;

/// What is kept in memory of one card.
pub struct Entry {
    contact: Shared<Contact>,
    categories: Vec<String>,
    /// `Some` for a group.
    members: Option<HashSet<String>>,
}

pub struct Book {
    contacts: Arc<[Shared<Contact>]>,
    group_cards: Vec<Arc<Stored<Entry>>>,
    categories: BTreeSet<String>,
}

impl Format for Cards {
    type Item = Entry;
    type Snapshot = Book;

    fn parse(&self, origin: &Origin<'_>, text: &[u8]) -> Result<Entry> {
        let card = Card::parse(text);
        if !read::is_legible(&card) {
            return Err(Error::invalid(
                "A card is not in the encoding that it or its file names. Save the file again as UTF-8.",
            ));
        }
        let contact = read::contact(&card);
        let modified = contact.modified.or(origin.modified);
        let guessed_encoding = origin.guessed_encoding.filter(|_| !contact.name.is_ascii());
        Ok(Entry {
            contact: Indexed::shared(Contact {
                id: origin.id.to_owned(),
                modified,
                guessed_encoding,
                ..contact
            }),
            categories: read::categories(&card),
            members: read::is_group(&card)
                .then(|| read::members(&card).into_iter().map(|(_, key)| key).collect()),
        })
    }

    fn snapshot(&self, items: &[Arc<Stored<Entry>>]) -> Book {
        let (groups, people): (Vec<_>, Vec<_>) = items.iter().partition(|card| card.item.members.is_some());
        let categories: BTreeSet<&String> = people.iter().flat_map(|card| &card.item.categories).collect();
        Book {
            contacts: people.iter().map(|card| card.item.contact.clone()).collect(),
            group_cards: groups.into_iter().cloned().collect(),
            categories: categories.into_iter().cloned().collect(),
        }
    }
}
