//! Conditional, journalled writes of one item.

use std::borrow::Cow;
use std::sync::Arc;

use homeport_core::journal::Journal;
use homeport_core::{Error, ErrorKind, Result};

use super::encoding::Legacy;
use super::layout::{Item, Layout};
use super::splice::{UndoHints, splice};
use super::undo::{self, Key};
use super::{Format, Library, Opened, Origin, Stored, ids, index};
use crate::store::{Address, Content, Resource, StoredCollection, changed_meanwhile, lines, unencodable};

/// One write to one file: some of its components go, and those of `incoming` come.
pub struct FileWrite<'a> {
    pub address: &'a Address,
    /// The item's local id, or `None` for all of the file's items.
    pub local_id: Option<&'a str>,
    pub found: Option<&'a Resource>,
    pub incoming: Option<Incoming<'a>>,
    pub hints: UndoHints,
}

#[derive(Clone, Copy)]
pub enum Incoming<'a> {
    /// UTF-8 from a format, which is converted to the file's encoding.
    Edited(&'a [u8]),
    /// Bytes from the journal, which go back as they were.
    Restored(&'a [u8]),
}

impl<F: Format> Library<F> {
    /// The item as the disk or the server has it now.
    pub fn open(&self, id: &str) -> Result<Opened<F::Item>> {
        let missing = || Error::not_found(format!("Nothing has the id {id} any more. Look it up again."));
        let known = self.get(id)?.ok_or_else(missing)?;
        let resource = self.store.get(&known.address)?.ok_or_else(missing)?;
        let stored = {
            let mut index = self.current(false)?;
            if !index.is_at(&resource) {
                drop(index);
                index = self.current(true)?;
            }
            index.get(id).ok_or_else(missing)?
        };
        // The edit was planned, and checked for attendees, on the item as it was known.
        if stored.digest != known.digest {
            return Err(Error::conflict(
                "Someone else changed it just now, so nothing was written. Read it again and retry.",
            ));
        }
        let layout = Layout::of(&resource.bytes, self.store.content());
        let document = layout.document(&find(&layout, &stored)?.blocks);
        let text = Legacy::of(&layout, self.store.content()).to_utf8(&document).into_owned();
        Ok(Opened { stored, text })
    }

    /// `text` has a UID of its own. Without a collection it goes to the default one, which is made if there is none.
    pub fn add(
        &self,
        collection_id: Option<&str>,
        text: &[u8],
        journal: &mut dyn Journal,
    ) -> Result<Arc<Stored<F::Item>>> {
        let collection = match collection_id {
            Some(id) => self.writable_collection(id)?,
            None => self.default_collection(journal)?,
        };
        let local_id = self.validate(&collection, text)?;
        let name =
            collection.single_file.clone().unwrap_or_else(|| ids::new_name(self.store.content(), &local_id));
        let address = Address { collection_id: collection.id, name };
        self.insert(&address, &local_id, text, journal)?;
        self.written(&address, &local_id)
    }

    /// A conflict if the item changed since it was opened. Naming another collection moves it there.
    pub fn replace(
        &self,
        item: &Opened<F::Item>,
        collection_id: Option<&str>,
        text: &[u8],
        journal: &mut dyn Journal,
    ) -> Result<Arc<Stored<F::Item>>> {
        let (stored, content) = (&item.stored, self.store.content());
        let home = self.writable_collection(&stored.address.collection_id)?;
        if stored.has_duplicate && content != Content::Cards {
            // Under the UID that they share, the edited event would pass for a newer revision of its duplicate.
            let others =
                lines::each(text).filter(|line| lines::value_of(line, "UID").as_ref() != Some(&stored.uid));
            let (text, uid) = (others.collect::<Vec<_>>().concat(), uuid::Uuid::new_v4().to_string());
            let added =
                self.add(collection_id.or(Some(&home.id)), &with_uid(&text, &uid, content), journal)?;
            return self.change(stored, None, journal).map(|_| added);
        }
        let text = with_uid(text, &stored.uid, content);
        if self.validate(&home, &text)? != stored.uid {
            return Err(Error::invalid("An edit cannot change an item's UID."));
        }
        let Some(collection_id) = collection_id.filter(|id| *id != home.id) else {
            let local_id = self.change(stored, Some(&text), journal)?;
            return self.written(&stored.address, &local_id);
        };
        let collection = self.writable_collection(collection_id)?;
        let name = collection
            .single_file
            .unwrap_or_else(|| ids::carrying_name(content, collection_id, &stored.uid, &stored.id));
        let address = Address { collection_id: collection.id, name };
        if self.current(false)?.collection_holds_uid(collection_id, &stored.uid) {
            return Err(uid_taken(content));
        }
        if self.needs_a_move(&home, &item.text) {
            // The move comes first, since taking it back after a failed edit mails nobody.
            self.move_item(&stored.address, &address, journal)?;
            let (moved, edited) = (self.written(&address, &stored.uid)?, Layout::of(&text, content));
            if edited.items.iter().any(|item| edited.digest(item) != stored.digest) {
                if moved.digest != stored.digest {
                    return Err(changed_meanwhile());
                }
                self.change(&moved, Some(&text), journal)?;
            }
            return self.written(&address, &stored.uid);
        }
        // The copy comes first, so that a failure in between loses nothing.
        let copied = self.insert(&address, &stored.uid, &text, journal);
        // A server that sends invitations may refuse to hold one UID twice, even in different calendars.
        let must_go_first =
            home.sends_invitations && copied.as_ref().is_err_and(|error| error.kind() == ErrorKind::Conflict);
        if !must_go_first {
            copied?;
        }
        self.change(stored, None, journal)?;
        if must_go_first {
            self.insert(&address, &stored.uid, &text, journal)?;
        }
        self.written(&address, &stored.uid)
    }

    pub fn remove(&self, item: &Opened<F::Item>, journal: &mut dyn Journal) -> Result<()> {
        self.writable_collection(&item.stored.address.collection_id)?;
        self.change(&item.stored, None, journal).map(drop)
    }

    /// Refuses what could not be read back, and returns the UID.
    fn validate(&self, collection: &StoredCollection, text: &[u8]) -> Result<String> {
        let layout = Layout::of(text, self.store.content());
        match &layout.items[..] {
            [item] if layout.damage.is_none() && !layout.has_foreign() && !layout.uid(item).is_empty() => {
                index::parse(
                    &self.format,
                    &Origin {
                        id: "",
                        uid: &item.local_id,
                        collection,
                        modified: None,
                        guessed_encoding: None,
                    },
                    text,
                )?;
                Ok(item.local_id.clone())
            }
            _ => Err(Error::invalid("What was to be written is not one whole item, so nothing was changed.")),
        }
    }

    fn insert(
        &self,
        address: &Address,
        local_id: &str,
        text: &[u8],
        journal: &mut dyn Journal,
    ) -> Result<()> {
        let (_lock, content) = (self.store.lock()?, self.store.content());
        let found = if self.is_single_file(address)? { self.store.get(address)? } else { None };
        if found.as_ref().is_some_and(|found| Layout::of(&found.bytes, content).item(local_id).is_some()) {
            return Err(uid_taken(content));
        }
        let (incoming, hints) = (Some(Incoming::Edited(text)), UndoHints::default());
        self.write_file(
            FileWrite { address, local_id: Some(local_id), found: found.as_ref(), incoming, hints },
            journal,
        )
    }

    /// Returns the local id where the item was found.
    fn change(
        &self,
        stored: &Stored<F::Item>,
        incoming: Option<&[u8]>,
        journal: &mut dyn Journal,
    ) -> Result<String> {
        let (_lock, address) = (self.store.lock()?, &stored.address);
        let found = self.store.get(address)?.ok_or_else(changed_meanwhile)?;
        let layout = Layout::of(&found.bytes, self.store.content());
        // Of identical items the last is removed, so that the others keep their numbers.
        let duplicate = last_duplicate(&layout, stored).filter(|_| incoming.is_none());
        let local_id = duplicate.map_or_else(|| find(&layout, stored), Ok)?.local_id.clone();
        let (incoming, hints) = (incoming.map(Incoming::Edited), UndoHints::default());
        self.write_file(
            FileWrite { address, local_id: Some(&local_id), found: Some(&found), incoming, hints },
            journal,
        )?;
        Ok(local_id)
    }

    pub(super) fn write_file(&self, write: FileWrite, journal: &mut dyn Journal) -> Result<()> {
        let FileWrite { address, local_id, found, incoming, hints } = write;
        let content = self.store.content();
        let old_bytes = found.map_or(&[][..], |found| &found.bytes);
        let file = Layout::of(old_bytes, content);
        if let Some(damage) = &file.damage {
            return Err(Error::invalid(format!("{} is damaged, as {damage}. Mend it first.", address.name)));
        }
        let (legacy, is_edit) = (Legacy::of(&file, content), matches!(incoming, Some(Incoming::Edited(_))));
        let incoming = incoming.map(|incoming| match incoming {
            Incoming::Edited(text) => legacy.to_stored(text, &file).ok_or_else(|| unencodable(&address.name)),
            Incoming::Restored(bytes) => Ok(Cow::Borrowed(bytes)),
        });
        let incoming = incoming.transpose()?;
        let incoming = incoming.as_deref();
        let outgoing = undo::blocks_of(&file, local_id);
        let arriving = Layout::of(incoming.unwrap_or_default(), content);
        let is_emptied =
            incoming.is_none() && undo::blocks_of(&file, None) == outgoing && !file.has_foreign();

        let mut new_zones = Vec::new();
        let (bytes, before) = if let Some(text) = incoming.filter(|_| found.is_none()) {
            (Some(text.to_vec()), None)
        } else if is_emptied && !self.is_single_file(address)? {
            let (_, reverse) = splice(&file, &outgoing, &arriving, &hints);
            (None, Some(undo::encode(&reverse, old_bytes)))
        } else if content != Content::Cards && file.calendars.is_empty() {
            return Err(Error::invalid(format!(
                "{} is blank. Put a calendar in it, or remove it.",
                address.name
            )));
        } else {
            let (text, reverse) = splice(&file, &outgoing, &arriving, &hints);
            let bytes = file.mark.put_on(text).ok_or_else(|| unencodable(&address.name))?;
            if outgoing.is_empty() {
                new_zones.clone_from(&reverse.added_zones);
            }
            (Some(bytes), undo::earlier_state(&file, &outgoing, &arriving, &reverse))
        };

        let after = Layout::of(bytes.as_deref().unwrap_or_default(), content);
        if is_edit && !legacy.holds_for(&after) {
            return Err(unencodable(&address.name));
        }
        let local_id =
            local_id.map(|local_id| affected_local_id(local_id, &file, &after, &arriving).to_owned());
        let local_id = local_id.as_deref();
        let key = Key::items(address, local_id, new_zones).to_string();
        let intended = undo::state_of(&after, local_id);
        journal.begin(&key, before.as_deref(), intended.as_deref())?;
        let version = found.map(|found| &found.version);
        let stored = match (bytes, version) {
            (Some(bytes), _) if is_edit || !self.store.rewrites() => {
                Some(self.store.put(address, bytes, version)?)
            }
            // To the journal, this is the server's rewording.
            (Some(bytes), _) => Some(self.store.put(
                address,
                self.as_revision(address, found.map(|_| old_bytes), bytes)?,
                version,
            )?),
            (None, Some(version)) => self.store.delete(address, version).map(|()| None)?,
            (None, None) => None,
        };
        let state = stored.and_then(|stored| undo::state_of(&Layout::of(&stored.bytes, content), local_id));
        journal.finish(&key, state.as_deref())
    }

    fn is_single_file(&self, address: &Address) -> Result<bool> {
        let index = self.current(false)?;
        Ok(index
            .collections
            .get(&address.collection_id)
            .is_some_and(|collection| collection.single_file.is_some()))
    }

    fn written(&self, address: &Address, local_id: &str) -> Result<Arc<Stored<F::Item>>> {
        let index = self.current(false)?;
        index
            .items_at(address)
            .iter()
            .find(|stored| stored.local_id == local_id)
            .cloned()
            .ok_or_else(changed_meanwhile)
    }
}

/// The local id under which to journal a write. Duplicates are numbered in file order, so removing one frees the
/// last number, and restoring one may give it a lower number than it had.
fn affected_local_id<'a>(
    local_id: &'a str,
    before: &'a Layout,
    after: &'a Layout,
    arriving: &Layout,
) -> &'a str {
    let duplicates = |layout: &'a Layout| layout.items.iter().rev().filter(|item| item.has_duplicate);
    let duplicate = match (before.item(local_id), arriving.items.first()) {
        (Some(_), None) => duplicates(before).find(|duplicate| after.item(&duplicate.local_id).is_none()),
        (None, Some(new)) => {
            duplicates(after).find(|duplicate| after.digest(duplicate) == arriving.digest(new))
        }
        _ => None,
    };
    duplicate.map_or(local_id, |duplicate| &duplicate.local_id)
}

/// The item in the file as it is now, unless it was changed.
fn find<'a, T>(layout: &'a Layout, stored: &Stored<T>) -> Result<&'a Item> {
    let in_place = layout.item(&stored.local_id).filter(|item| layout.digest(item) == stored.digest);
    in_place.or_else(|| last_duplicate(layout, stored)).ok_or_else(changed_meanwhile)
}

fn last_duplicate<'a, T>(layout: &'a Layout, stored: &Stored<T>) -> Option<&'a Item> {
    layout.items.iter().rfind(|item| stored.has_duplicate && layout.digest(item) == stored.digest)
}

/// An item without a UID is known by a digest of it, which an edit would change. It gets that digest as its UID.
fn with_uid<'a>(text: &'a [u8], uid: &str, content: Content) -> Cow<'a, [u8]> {
    let layout = Layout::of(text, content);
    let mut text = Cow::Borrowed(text);
    for item in layout.items.iter().rev().filter(|item| layout.uid(item).is_empty()) {
        let block = &layout.blocks[item.blocks[0]].range;
        // A card's VERSION must follow its BEGIN, and an event's properties must precede its alarms.
        let at = match content {
            Content::Cards => {
                memchr::memrchr(b'\n', text[..block.end].trim_ascii_end()).map_or(0, |at| at + 1)
            }
            Content::Events | Content::Todos => lines::end_of(&text, block.start),
        };
        let line = [b"UID:", uid.as_bytes(), lines::ending(&text)].concat();
        text.to_mut().splice(at..at, line);
    }
    text
}

fn uid_taken(content: Content) -> Error {
    let noun = content.collection_noun();
    Error::conflict(format!("That {noun} already holds a copy of this item. Delete one of the two instead."))
}
