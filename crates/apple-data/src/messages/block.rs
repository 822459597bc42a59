//! What is kept in memory of a range of messages: their dates, envelopes and folded words.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use homeport_core::messages::Content;
use homeport_core::search::Folded;
use homeport_core::text::fold_into;
use rusqlite::types::ValueRef;

use super::content::Decoded;
use super::rows::{Column, Row};
use crate::database::apple_nanoseconds;

/// A block spans 1,024 row ids.
const BLOCK_BITS: u32 = 10;

#[derive(Default)]
pub struct Block {
    first_id: i64,
    pub entries: Vec<Entry>,
    /// The entries' folded words, with one-time codes masked, end to end.
    pub words: Folded,
    /// The unmasked words of the entries that hold a code, by position in `entries`.
    pub with_codes: BTreeMap<usize, Box<str>>,
    /// When entries were last edited, by position in `entries`.
    pub edits: Vec<(usize, i64)>,
    pub oldest: i64,
    pub newest: i64,
    pub fingerprint: Fingerprint,
}

/// Packed, since there is one for every message.
#[derive(Debug, Clone, Copy)]
#[repr(Rust, packed(2))]
pub struct Entry {
    /// Nanoseconds since 2001.
    pub date: i64,
    pub envelope: u32,
    pub words_end: u32,
    id_in_block: u16,
}

/// A block that its rows are being added to.
#[derive(Default)]
pub struct BlockBuilder {
    block: Block,
    entries: Vec<Entry>,
    words: String,
}

impl Block {
    pub fn id_of(&self, entry: &Entry) -> i64 {
        self.first_id + i64::from(entry.id_in_block)
    }

    #[inline]
    pub fn words_at(&self, position: usize) -> &str {
        let start = position.checked_sub(1).map_or(0, |before| self.entries[before].words_end);
        &self.words[start as usize..self.entries[position].words_end as usize]
    }
}

impl BlockBuilder {
    /// A row that was read without its words is listed and counted, but never found. `envelope` gives the index
    /// of the row's envelope.
    pub fn add(&mut self, row: &Row<'_>, envelope: impl FnOnce() -> u32) {
        self.block.fingerprint.add(row);
        if !row.is_message() {
            return;
        }
        if row.has_words() {
            self.add_words(row);
        }
        self.block.first_id = *ids_of(block_of(row.id)).start();
        let (words_end, id_in_block) = (self.words.len() as u32, (row.id - self.block.first_id) as u16);
        self.entries.push(Entry { date: row.date, envelope: envelope(), words_end, id_in_block });
    }

    /// Leaves the builder empty. Its buffers are copied, so that the block takes no spare room and the next one need not
    /// grow them again.
    pub fn finish(&mut self) -> Block {
        let dates = || self.entries.iter().map(|entry| entry.date);
        let (oldest, newest) = (dates().min().unwrap_or(0), dates().max().unwrap_or(0));
        let (entries, words) = (self.entries.drain(..).collect(), self.words.clone().into());
        self.words.clear();
        Block { entries, words, oldest, newest, ..std::mem::take(&mut self.block) }
    }

    /// Must be called before the row's entry is pushed.
    fn add_words(&mut self, row: &Row<'_>) {
        let (decoded, position, start) = (Decoded::of(row), self.entries.len(), self.words.len());
        fold_words(decoded.content(false), &mut self.words);
        if u32::try_from(self.words.len()).is_err() {
            self.words.truncate(start);
        }
        if decoded.has_code() {
            let mut unmasked = String::new();
            fold_words(decoded.content(true), &mut unmasked);
            self.block.with_codes.insert(position, unmasked.into());
        }
        self.block
            .edits
            .extend(apple_nanoseconds(row.value(Column::DateEdited)).map(|date| (position, date)));
    }
}

pub fn block_of(id: i64) -> i64 {
    id >> BLOCK_BITS
}

pub fn ids_of(block: i64) -> RangeInclusive<i64> {
    block << BLOCK_BITS..=block << BLOCK_BITS | ((1 << BLOCK_BITS) - 1)
}

fn fold_words(content: &Content, folded: &mut String) {
    for text in content.texts() {
        // A search takes the text before a NUL for a title, and would rank it higher.
        for piece in text.split('\0') {
            fold_into(piece, folded);
            folded.push('\n');
        }
    }
}

/// Differs when anything that a block was made from does. The standard hasher would take longer than the reading.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Fingerprint {
    pub rows: usize,
    /// How many links to chats the rows have.
    pub links: usize,
    hash: u64,
}

impl Fingerprint {
    pub fn add(&mut self, row: &Row<'_>) {
        self.rows += 1;
        self.links += row.envelope.chats.len();
        let counts = [row.id, row.is_deleted.into(), row.envelope.chats.len() as i64];
        for number in counts.iter().chain(&row.envelope.chats).chain(row.deleted_parts) {
            self.mix(*number as u64);
        }
        for value in row.values {
            match *value {
                ValueRef::Null => self.mix(u64::MAX),
                ValueRef::Integer(integer) => self.mix(integer as u64),
                ValueRef::Real(real) => self.mix(real.to_bits()),
                ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
                    let (words, rest) = bytes.as_chunks();
                    self.mix(bytes.len() as u64);
                    words.iter().for_each(|word| self.mix(u64::from_le_bytes(*word)));
                    self.mix(rest.iter().fold(0, |word, byte| word << 8 | u64::from(*byte)));
                }
            }
        }
    }

    fn mix(&mut self, word: u64) {
        self.hash = (self.hash ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29);
    }
}
