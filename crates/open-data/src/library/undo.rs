//! The library's keys and states in the journal, and taking a write back.
//!
//! An item's state is its own components and nothing else of its file, so an edit to a neighbour does not block an
//! undo. It is stored as one line of JSON and then those bytes. An earlier state may say more, to put the item back
//! exactly where it was: [`UndoHints`] in that line, and the header and zones around the components.

use std::collections::BTreeSet;
use std::fmt;

use homeport_core::journal::{Journal, Restore};
use homeport_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::layout::{Kind, Layout};
use super::splice::UndoHints;
use super::write::{FileWrite, Incoming};
use super::{Format, Library};
use crate::store::{Address, Properties, changed_meanwhile, lines};

/// Keys are stored in the journal, so their spelling in JSON must not change.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Key {
    #[serde(rename = "shelf")]
    Collection(String),
    /// Without a local id, all the items of the file.
    Items {
        #[serde(rename = "shelf")]
        collection: String,
        file: String,
        #[serde(rename = "slot")]
        local_id: Option<String>,
        /// The zones that came with a new item, which has no earlier state to name them in.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        zones: Vec<String>,
    },
    /// A file that the store itself moved. Each end is a collection and a file name.
    Move { from: (String, String), to: (String, String) },
}

impl<F: Format> Restore for Library<F> {
    fn state(&self, key: &str) -> Result<Option<Vec<u8>>> {
        match self.current_key(key)? {
            Key::Move { from, to } => self.move_state(&address(from), &address(to)),
            Key::Collection(id) => Ok(self.store.properties(&id)?.as_ref().map(to_json)),
            Key::Items { collection, file, local_id, .. } => {
                let found = self.store.get(&Address { collection_id: collection, name: file })?;
                Ok(found.and_then(|found| {
                    state_of(&Layout::of(&found.bytes, self.store.content()), local_id.as_deref())
                }))
            }
        }
    }

    fn restore(
        &self,
        key: &str,
        current: Option<&[u8]>,
        wanted: Option<&[u8]>,
        journal: &mut dyn Journal,
    ) -> Result<()> {
        let _lock = self.store.lock()?;
        let (address, local_id, added_zones) = match self.current_key(key)? {
            Key::Move { from, to } => {
                let (from, to) = (address(from), address(to));
                return match self.move_state(&from, &to)?.as_deref() == current {
                    true => self.restore_move(&from, &to, wanted, journal),
                    false => Err(changed_meanwhile()),
                };
            }
            Key::Items { collection, file, local_id, zones } => {
                (Address { collection_id: collection, name: file }, local_id, zones)
            }
            Key::Collection(id) => {
                let found = self.store.properties(&id)?;
                if found != current.map(from_json).transpose()? {
                    return Err(changed_meanwhile());
                }
                return self.write_properties(
                    &id,
                    found.as_ref(),
                    wanted.map(from_json).transpose()?.as_ref(),
                    journal,
                );
            }
        };
        let (content, local_id) = (self.store.content(), local_id.as_deref());
        let found = self.store.get(&address)?;
        let state = found.as_ref().and_then(|found| state_of(&Layout::of(&found.bytes, content), local_id));
        if !self.is_back_at(state.as_deref(), current) {
            return Err(changed_meanwhile());
        }
        if state.as_deref() == wanted {
            return Ok(());
        }
        if found.is_none() && self.store.properties(&address.collection_id)?.is_none() {
            let noun = content.collection_noun();
            return Err(Error::conflict(format!("Its {noun} is gone. Bring that back first.")));
        }
        let (hints, incoming) = wanted.map(decode).transpose()?.unzip();
        let hints = hints.unwrap_or(UndoHints { offsets: Vec::new(), added_zones });
        let incoming = incoming.map(Incoming::Restored);
        self.write_file(
            FileWrite { address: &address, local_id, found: found.as_ref(), incoming, hints },
            journal,
        )
    }

    fn is_back_at(&self, current: Option<&[u8]>, earlier: Option<&[u8]>) -> bool {
        current == earlier
            || (current.is_some()
                && current == earlier.and_then(|state| self.without_hints(state)).as_deref())
    }

    /// Each write stamps the item with its time, and a server that rewords the item keeps that.
    fn resulted_from(&self, current: Option<&[u8]>, intended: Option<&[u8]>) -> bool {
        let stamps = |state: Option<&[u8]>| -> BTreeSet<String> {
            let stamp = |line| {
                ["DTSTAMP", "LAST-MODIFIED", "REV"].iter().find_map(|name| lines::value_of(line, name))
            };
            lines::each(state.unwrap_or_default())
                .filter_map(stamp)
                .map(|time| time.replace(['-', ':'], ""))
                .collect()
        };
        current == intended
            || (self.store.rewrites() && !stamps(intended).is_empty() && stamps(current) == stamps(intended))
    }

    fn conflict_group(&self, key: &str) -> String {
        match from_json(key.as_bytes()) {
            Ok(Key::Items { collection, file, .. } | Key::Move { to: (collection, file), .. }) => {
                format!("{collection}/{file}")
            }
            _ => key.to_owned(),
        }
    }
}

impl<F: Format> Library<F> {
    /// The key, with each collection under the id that it has now.
    fn current_key(&self, key: &str) -> Result<Key> {
        let mut key = from_json(key.as_bytes())?;
        let ids = match &mut key {
            Key::Collection(id) | Key::Items { collection: id, .. } => vec![id],
            Key::Move { from, to } => vec![&mut from.0, &mut to.0],
        };
        for id in ids {
            *id = self.store.current_id(id)?;
        }
        Ok(key)
    }

    /// An item's state without what an earlier state may add. `None` for a collection's state.
    fn without_hints(&self, state: &[u8]) -> Option<Vec<u8>> {
        state_of(&Layout::of(decode(state).ok()?.1, self.store.content()), None)
    }

    pub(super) fn write_properties(
        &self,
        id: &str,
        before: Option<&Properties>,
        wanted: Option<&Properties>,
        journal: &mut dyn Journal,
    ) -> Result<()> {
        let key = Key::Collection(id.to_owned()).to_string();
        journal.begin(&key, before.map(to_json).as_deref(), wanted.map(to_json).as_deref())?;
        match wanted {
            Some(properties) => self.store.put_collection(id, properties)?,
            None => self.store.delete_collection(id)?,
        }
        journal.finish(&key, self.state(&key)?.as_deref())
    }
}

impl Key {
    pub fn moved(from: &Address, to: &Address) -> Self {
        let pair = |address: &Address| (address.collection_id.clone(), address.name.clone());
        Key::Move { from: pair(from), to: pair(to) }
    }

    pub fn items(address: &Address, local_id: Option<&str>, zones: Vec<String>) -> Self {
        Key::Items {
            collection: address.collection_id.clone(),
            file: address.name.clone(),
            local_id: local_id.map(str::to_owned),
            zones,
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&to_json(self)))
    }
}

fn address((collection_id, name): (String, String)) -> Address {
    Address { collection_id, name }
}

/// The blocks of one item, or without a local id those of all.
pub fn blocks_of(file: &Layout, local_id: Option<&str>) -> Vec<usize> {
    match local_id {
        Some(local_id) => file.item(local_id).map(|item| item.blocks.clone()).unwrap_or_default(),
        None => (0..file.blocks.len()).filter(|block| file.blocks[*block].kind == Kind::Own).collect(),
    }
}

pub fn state_of(file: &Layout, local_id: Option<&str>) -> Option<Vec<u8>> {
    let blocks = blocks_of(file, local_id);
    (!blocks.is_empty()).then(|| encode(&UndoHints::default(), &file.joined(&blocks)))
}

/// The state of the outgoing blocks, with no more than a reversal needs.
pub fn earlier_state(
    file: &Layout,
    outgoing: &[usize],
    arriving: &Layout,
    reverse: &UndoHints,
) -> Option<Vec<u8>> {
    let incoming = blocks_of(arriving, None);
    let keeps_zones =
        lines::zone_names(&file.joined(outgoing)) == lines::zone_names(&arriving.joined(&incoming));
    let is_in_place = incoming.len() == outgoing.len() && keeps_zones && reverse.added_zones.is_empty();
    match outgoing {
        [] => None,
        _ if is_in_place => Some(encode(&UndoHints::default(), &file.joined(outgoing))),
        _ => Some(encode(reverse, &file.document(outgoing))),
    }
}

pub fn encode(hints: &UndoHints, body: &[u8]) -> Vec<u8> {
    [&to_json(hints), &b"\n"[..], body].concat()
}

fn decode(state: &[u8]) -> Result<(UndoHints, &[u8])> {
    let end = memchr::memchr(b'\n', state).unwrap_or(0);
    Ok((from_json(&state[..end])?, &state[end + 1..]))
}

fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("keys, properties and hints are plain data")
}

fn from_json<T: for<'a> Deserialize<'a>>(json: &[u8]) -> Result<T> {
    serde_json::from_slice(json).map_err(|_| {
        Error::conflict("That write was made to another source. Configure that source again to undo it.")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_spelt_as_earlier_releases_stored_them() {
        let address = Address { collection_id: "work".into(), name: "a.ics".into() };
        assert_eq!(Key::Collection("work".into()).to_string(), r#"{"shelf":"work"}"#);
        assert_eq!(
            Key::items(&address, Some("u"), Vec::new()).to_string(),
            r#"{"items":{"shelf":"work","file":"a.ics","slot":"u"}}"#
        );
    }
}
