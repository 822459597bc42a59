//! What is kept in memory of a stretch of messages: their dates, envelopes and folded words.

use std::collections::BTreeMap;

use homeport_core::messages::Content;
use homeport_core::search::Folded;
use homeport_core::text::fold_into;
use rusqlite::types::ValueRef;

use super::content::Decoded;
use super::rows::{Column, Row};
use crate::database::apple_nanoseconds;

#[derive(Default)]
pub struct Block {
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

#[derive(Debug, Clone, Copy)]
pub struct Entry {
    /// Nanoseconds since 2001.
    pub date: i64,
    pub id: i64,
    pub envelope: u32,
    pub words_end: u32,
}

/// A block that rows are being added to.
#[derive(Default)]
pub struct Draft {
    block: Block,
    words: String,
}

impl Block {
    #[inline]
    pub fn words_at(&self, position: usize) -> &str {
        let start = position.checked_sub(1).map_or(0, |before| self.entries[before].words_end);
        &self.words[start as usize..self.entries[position].words_end as usize]
    }
}

impl Draft {
    /// A row that was read without its words is listed and counted, but never found. `envelope` gives the number
    /// of the row's.
    pub fn add(&mut self, row: &Row<'_>, envelope: impl FnOnce() -> u32) {
        self.block.fingerprint.add(row);
        if !row.is_message() {
            return;
        }
        if row.has_words() {
            self.add_words(row);
        }
        let words_end = self.words.len() as u32;
        self.block.entries.push(Entry { date: row.date, id: row.id, envelope: envelope(), words_end });
    }

    pub fn finish(mut self) -> Block {
        let dates = || self.block.entries.iter().map(|entry| entry.date);
        let (oldest, newest) = (dates().min().unwrap_or(0), dates().max().unwrap_or(0));
        self.block.entries.shrink_to_fit();
        Block { words: self.words.into(), oldest, newest, ..self.block }
    }

    /// For the entry that is pushed next.
    fn add_words(&mut self, row: &Row<'_>) {
        let (decoded, position, start) = (Decoded::of(row), self.block.entries.len(), self.words.len());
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

fn fold_words(content: &Content, folded: &mut String) {
    for text in content.texts() {
        // A NUL would pass what comes before it off as a title, which ranks higher.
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
    /// To chats.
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
