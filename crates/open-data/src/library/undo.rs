//! The library's keys and states in the journal, and taking a write back.
//!
//! An item's state is its own components and nothing else of its file, so an edit to a neighbour does not block an
//! undo. It is stored as one line of JSON and then those bytes. An earlier state may say more, to put the item back
//! exactly where it was: a [`Placement`] in that line, and the header and zones around the components.

use std::collections::BTreeSet;
use std::fmt;

use homeport_core::journal::{Journal, Restore};
use homeport_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::layout::{Kind, Layout};
use super::splice::Placement;
use super::write::{Incoming, Swap};
use super::{Format, Library};
use crate::store::{Address, Label, changed_meanwhile, lines};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Key {
    Shelf(String),
    /// Without a slot, all the items of the file.
    Items {
        shelf: String,
        file: String,
        slot: Option<String>,
        /// The zones that came with a new item, which has no earlier state to name them in.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        zones: Vec<String>,
    },
}

impl<F: Format> Restore for Library<F> {
    fn state(&self, key: &str) -> Result<Option<Vec<u8>>> {
        match from_json(key.as_bytes())? {
            Key::Shelf(id) => Ok(self.store.label(&id)?.as_ref().map(to_json)),
            Key::Items { shelf, file, slot, .. } => {
                let found = self.store.get(&Address { shelf_id: shelf, name: file })?;
                Ok(found.and_then(|found| {
                    state_of(&Layout::of(&found.bytes, self.store.content()), slot.as_deref())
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
        let (address, slot, added_zones) = match from_json(key.as_bytes())? {
            Key::Items { shelf, file, slot, zones } => (Address { shelf_id: shelf, name: file }, slot, zones),
            Key::Shelf(id) => {
                let found = self.store.label(&id)?;
                if found != current.map(from_json).transpose()? {
                    return Err(changed_meanwhile());
                }
                return self.swap_label(
                    &id,
                    found.as_ref(),
                    wanted.map(from_json).transpose()?.as_ref(),
                    journal,
                );
            }
        };
        let (content, slot) = (self.store.content(), slot.as_deref());
        let found = self.store.get(&address)?;
        let state = found.as_ref().and_then(|found| state_of(&Layout::of(&found.bytes, content), slot));
        if !self.is_back_at(state.as_deref(), current) {
            return Err(changed_meanwhile());
        }
        if state.as_deref() == wanted {
            return Ok(());
        }
        if found.is_none() && self.store.label(&address.shelf_id)?.is_none() {
            let noun = content.shelf_noun();
            return Err(Error::conflict(format!("Its {noun} is gone. Bring that back first.")));
        }
        let (placement, incoming) = wanted.map(decode).transpose()?.unzip();
        let placement = placement.unwrap_or(Placement { offsets: Vec::new(), added_zones });
        let incoming = incoming.map(Incoming::Restored);
        self.swap(Swap { address: &address, slot, found: found.as_ref(), incoming, placement }, journal)
    }

    fn is_back_at(&self, current: Option<&[u8]>, earlier: Option<&[u8]>) -> bool {
        current == earlier
            || (current.is_some() && current == earlier.and_then(|state| self.bare(state)).as_deref())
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
            Ok(Key::Items { shelf, file, .. }) => format!("{shelf}/{file}"),
            _ => key.to_owned(),
        }
    }
}

impl<F: Format> Library<F> {
    /// An item's state without what an earlier state may add. `None` for a shelf's state.
    fn bare(&self, state: &[u8]) -> Option<Vec<u8>> {
        state_of(&Layout::of(decode(state).ok()?.1, self.store.content()), None)
    }

    pub(super) fn swap_label(
        &self,
        id: &str,
        before: Option<&Label>,
        wanted: Option<&Label>,
        journal: &mut dyn Journal,
    ) -> Result<()> {
        let key = Key::Shelf(id.to_owned()).to_string();
        journal.begin(&key, before.map(to_json).as_deref(), wanted.map(to_json).as_deref())?;
        match wanted {
            Some(label) => self.store.put_shelf(id, label)?,
            None => self.store.delete_shelf(id)?,
        }
        journal.finish(&key, self.state(&key)?.as_deref())
    }
}

impl Key {
    pub fn items(address: &Address, slot: Option<&str>, zones: Vec<String>) -> Self {
        Key::Items {
            shelf: address.shelf_id.clone(),
            file: address.name.clone(),
            slot: slot.map(str::to_owned),
            zones,
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&to_json(self)))
    }
}

/// The blocks of one item, or without a slot those of all.
pub fn blocks_of(file: &Layout, slot: Option<&str>) -> Vec<usize> {
    match slot {
        Some(slot) => file.item(slot).map(|item| item.blocks.clone()).unwrap_or_default(),
        None => (0..file.blocks.len()).filter(|block| file.blocks[*block].kind == Kind::Own).collect(),
    }
}

pub fn state_of(file: &Layout, slot: Option<&str>) -> Option<Vec<u8>> {
    let blocks = blocks_of(file, slot);
    (!blocks.is_empty()).then(|| encode(&Placement::default(), &file.joined(&blocks)))
}

/// The state of the outgoing blocks, with no more than a reversal needs.
pub fn earlier_state(
    file: &Layout,
    outgoing: &[usize],
    arriving: &Layout,
    reverse: &Placement,
) -> Option<Vec<u8>> {
    let incoming = blocks_of(arriving, None);
    let keeps_zones =
        lines::zone_names(&file.joined(outgoing)) == lines::zone_names(&arriving.joined(&incoming));
    let is_in_place = incoming.len() == outgoing.len() && keeps_zones && reverse.added_zones.is_empty();
    match outgoing {
        [] => None,
        _ if is_in_place => Some(encode(&Placement::default(), &file.joined(outgoing))),
        _ => Some(encode(reverse, &file.document(outgoing))),
    }
}

pub fn encode(placement: &Placement, body: &[u8]) -> Vec<u8> {
    [&to_json(placement), &b"\n"[..], body].concat()
}

fn decode(state: &[u8]) -> Result<(Placement, &[u8])> {
    let end = memchr::memchr(b'\n', state).unwrap_or(0);
    Ok((from_json(&state[..end])?, &state[end + 1..]))
}

fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("keys, labels and placements are plain data")
}

fn from_json<T: for<'a> Deserialize<'a>>(json: &[u8]) -> Result<T> {
    serde_json::from_slice(json).map_err(|_| {
        Error::conflict("That write was made to another source. Configure that source again to undo it.")
    })
}
