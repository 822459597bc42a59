//! What is kept in memory of a range of messages: their dates, envelopes and folded words.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use homeport_core::messages::Content;
use homeport_core::search::Folded;
use homeport_core::text::fold_into;
use rusqlite::types::ValueRef;

use super::content::Decoded;
use super::masking::Masking;
use super::rows::{Column, Row};
use crate::database::apple_nanoseconds;

/// A block spans 1,024 row ids.
const BLOCK_BITS: u32 = 10;

#[derive(Default)]
pub struct Block {
    first_id: i64,
    pub entries: Vec<Entry>,
    /// The entries' folded words, end to end, as they read once they are old. Nothing here depends on the time.
    pub words: Folded,
    /// For the entries that have a code masked in `words`.
    unmasked: Variants,
    /// For the entries that have a doubtful code, which `words` shows.
    fresh: Variants,
    /// When entries were last edited, by position in `entries`.
    pub edits: Vec<(usize, i64)>,
    pub oldest: i64,
    pub newest: i64,
    pub fingerprint: Fingerprint,
}

/// Other folded words for a few entries, which some searches read in place of the usual ones.
#[derive(Default)]
struct Variants {
    /// By position in `entries`, each with the time that it was written.
    words: BTreeMap<usize, (i64, Box<str>)>,
    last_written: Option<i64>,
}

/// The variants that one search must read.
#[derive(Clone, Copy)]
pub struct Overrides<'a> {
    variants: &'a Variants,
    /// `None` for all of them.
    written_after: Option<i64>,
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

    /// `None` if `words` is right for every entry, as it is in all but the last day's blocks while codes are masked.
    pub fn overrides(&self, masking: Masking) -> Option<Overrides<'_>> {
        let (variants, written_after) = match masking {
            Masking::Off => (&self.unmasked, None),
            Masking::On { fresh_after } => (&self.fresh, Some(fresh_after)),
        };
        (variants.last_written > written_after).then_some(Overrides { variants, written_after })
    }

    #[inline]
    pub fn words_at(&self, position: usize) -> &str {
        let start = position.checked_sub(1).map_or(0, |before| self.entries[before].words_end);
        &self.words[start as usize..self.entries[position].words_end as usize]
    }
}

impl Variants {
    fn add(&mut self, position: usize, written: i64, content: &Content) {
        let mut words = String::new();
        fold_words(content, &mut words);
        self.words.insert(position, (written, words.into()));
        self.last_written = self.last_written.max(Some(written));
    }
}

impl<'a> Overrides<'a> {
    pub fn covers(self, position: usize) -> bool {
        self.variants.words.get(&position).is_some_and(|(written, _)| Some(*written) > self.written_after)
    }

    /// Each position in `entries`, with its words.
    pub fn iter(self) -> impl Iterator<Item = (usize, &'a str)> {
        let due =
            self.variants.words.iter().filter(move |(_, (written, _))| Some(*written) > self.written_after);
        due.map(|(position, (_, words))| (*position, &**words))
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
        let unmasked = decoded.content(Masking::Off);
        fold_words(decoded.masked.old.as_ref().unwrap_or(unmasked), &mut self.words);
        if u32::try_from(self.words.len()).is_err() {
            self.words.truncate(start);
        }
        if decoded.masked.old.is_some() {
            self.block.unmasked.add(position, decoded.written, unmasked);
        }
        if let Some(fresh) = &decoded.masked.fresh {
            self.block.fresh.add(position, decoded.written, fresh);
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
