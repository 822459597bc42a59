//! What is kept in memory to select messages: their dates, envelopes and folded words, in blocks by row id.
//!
//! A change costs only the blocks that it touches.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;

use homeport_core::messages::Content;
use homeport_core::messages::roster::Envelope;
use homeport_core::text::fold_into;
use rusqlite::Result;
use rusqlite::types::ValueRef;

use super::content::Decoded;
use super::rows::{self, Catalog, Column, Depth, Links, Row, Scope};
use crate::database::{Reading, apple_nanoseconds};

/// A block spans 1,024 row ids.
const BLOCK_BITS: u32 = 10;

#[derive(Default)]
pub struct Index {
    pub blocks: BTreeMap<i64, Block>,
    /// Each distinct envelope, with how many messages have it.
    pub envelopes: Vec<(Envelope, usize)>,
    numbers: HashMap<Envelope, u32>,
    /// As [`Catalog::deleted`] was at the last update.
    deleted: BTreeMap<i64, Vec<i64>>,
    /// Links to messages that do not exist, which no block counts.
    stray_links: i64,
}

#[derive(Default)]
pub struct Block {
    pub entries: Vec<Entry>,
    /// The entries' folded words, with one-time codes masked, end to end.
    pub words: String,
    /// The unmasked words of the entries that hold a code, by position in `entries`.
    pub with_codes: BTreeMap<usize, Box<str>>,
    /// When entries were last edited, by position in `entries`.
    pub edits: Vec<(usize, i64)>,
    pub oldest: i64,
    pub newest: i64,
    fingerprint: Fingerprint,
    links: usize,
}

#[derive(Debug, Clone, Copy)]
pub struct Entry {
    /// Nanoseconds since 2001.
    pub date: i64,
    pub id: i64,
    pub envelope: u32,
    pub words_end: u32,
}

impl Index {
    /// Just enough to list and count these rows, for one call.
    pub fn without_words(reading: &Reading<'_>, catalog: &Catalog, scope: &Scope<'_>) -> Result<Self> {
        let (mut index, mut block) = (Index::default(), Block::default());
        catalog.visit_once(reading, scope, Depth::Envelope, |row| {
            if row.is_message() {
                block.push(row, index.number(row.envelope));
            }
        })?;
        index.replace(0, Some(block));
        Ok(index)
    }

    /// Catches up with the database. `written` holds every row id written since the last update, if that is known.
    pub fn update(
        &mut self,
        reading: &Reading<'_>,
        catalog: &Catalog,
        written: Option<Vec<RangeInclusive<i64>>>,
    ) -> Result<()> {
        let is_current = match written {
            Some(written) => self.update_written(reading, catalog, &written)?,
            None => false,
        };
        if !is_current {
            let links = Links::read(reading, &Scope::All)?;
            for key in self.blocks_in(reading, &(i64::MIN..=i64::MAX))? {
                self.update_block(reading, catalog, &links, key)?;
            }
            self.stray_links = links.count(&(i64::MIN..=i64::MAX)) as i64 - self.total(|block| block.links);
        }
        self.deleted.clone_from(&catalog.deleted);
        Ok(())
    }

    /// False if that was not enough, as when rows were removed and left no trace on a written page.
    fn update_written(
        &mut self,
        reading: &Reading<'_>,
        catalog: &Catalog,
        written: &[RangeInclusive<i64>],
    ) -> Result<bool> {
        let mut keys = BTreeSet::new();
        // The log does not say which table a page belongs to, so its ids are tried as both messages and links.
        for ids in written {
            keys.extend(self.blocks_in(reading, ids)?);
            let linked = "SELECT message_id FROM chat_message_join WHERE ROWID BETWEEN ?1 AND ?2";
            keys.extend(rows::ids(reading, linked, [ids.start(), ids.end()])?.into_iter().map(block_of));
        }
        let is_moved = |id: &&i64| self.deleted.get(id) != catalog.deleted.get(id);
        keys.extend(
            self.deleted.keys().chain(catalog.deleted.keys()).filter(is_moved).map(|id| block_of(*id)),
        );
        for key in keys {
            self.update_block(reading, catalog, &Links::read(reading, &Scope::Range(ids_of(key)))?, key)?;
        }
        let count = |table| rows::ids(reading, &format!("SELECT count(*) FROM {table}"), []);
        Ok(count("message")? == [self.total(|block| block.fingerprint.rows)]
            && count("chat_message_join")? == [self.total(|block| block.links) + self.stray_links])
    }

    /// The blocks that overlap these ids, in memory or in the database.
    fn blocks_in(&self, reading: &Reading<'_>, ids: &RangeInclusive<i64>) -> Result<BTreeSet<i64>> {
        if ids.is_empty() {
            return Ok(BTreeSet::new());
        }
        let known = self.blocks.range(block_of(*ids.start())..=block_of(*ids.end()));
        let mut keys: BTreeSet<i64> = known.map(|(key, _)| *key).collect();
        let first = "SELECT ROWID FROM message WHERE ROWID BETWEEN ?1 AND ?2 ORDER BY ROWID LIMIT 1";
        let mut next = Some(*ids.start());
        while let Some(from) = next
            && let [id] = rows::ids(reading, first, [from, *ids.end()])?[..]
        {
            keys.insert(block_of(id));
            next = ids_of(block_of(id)).end().checked_add(1);
        }
        Ok(keys)
    }

    fn update_block(
        &mut self,
        reading: &Reading<'_>,
        catalog: &Catalog,
        links: &Links,
        key: i64,
    ) -> Result<()> {
        let scope = Scope::Range(ids_of(key));
        let link_count = links.count(&ids_of(key));
        if let Some(known) = self.blocks.get_mut(&key) {
            let mut fingerprint = Fingerprint::default();
            catalog.visit(reading, &scope, links, Depth::Words, |row| fingerprint.add(row))?;
            if fingerprint == known.fingerprint {
                known.links = link_count;
                return Ok(());
            }
        }
        let mut block = Block { links: link_count, ..Block::default() };
        catalog.visit(reading, &scope, links, Depth::Words, |row| {
            block.fingerprint.add(row);
            if row.is_message() {
                block.add_words(row);
                block.push(row, self.number(row.envelope));
            }
        })?;
        block.entries.shrink_to_fit();
        block.words.shrink_to_fit();
        self.replace(key, Some(block).filter(|block| block.fingerprint.rows > 0));
        Ok(())
    }

    fn replace(&mut self, key: i64, block: Option<Block>) {
        for entry in self.blocks.remove(&key).iter().flat_map(|old| &old.entries) {
            self.envelopes[entry.envelope as usize].1 -= 1;
        }
        for entry in block.iter().flat_map(|new| &new.entries) {
            self.envelopes[entry.envelope as usize].1 += 1;
        }
        self.blocks.extend(block.map(|block| (key, block)));
    }

    fn number(&mut self, envelope: &Envelope) -> u32 {
        if let Some(number) = self.numbers.get(envelope) {
            return *number;
        }
        let number = self.envelopes.len() as u32;
        self.envelopes.push((envelope.clone(), 0));
        self.numbers.insert(envelope.clone(), number);
        number
    }

    fn total(&self, count: impl Fn(&Block) -> usize) -> i64 {
        self.blocks.values().map(count).sum::<usize>() as i64
    }
}

impl Block {
    pub fn words_at(&self, position: usize) -> &str {
        let start = position.checked_sub(1).map_or(0, |before| self.entries[before].words_end);
        &self.words[start as usize..self.entries[position].words_end as usize]
    }

    /// For the entry that is pushed next.
    fn add_words(&mut self, row: &Row<'_>) {
        let (decoded, position, start) = (Decoded::of(row), self.entries.len(), self.words.len());
        fold_words(decoded.content(false), &mut self.words);
        if u32::try_from(self.words.len()).is_err() {
            self.words.truncate(start);
        }
        if decoded.has_code() {
            let mut unmasked = String::new();
            fold_words(decoded.content(true), &mut unmasked);
            self.with_codes.insert(position, unmasked.into());
        }
        self.edits.extend(apple_nanoseconds(row.value(Column::DateEdited)).map(|date| (position, date)));
    }

    fn push(&mut self, row: &Row<'_>, envelope: u32) {
        if self.entries.is_empty() {
            (self.oldest, self.newest) = (row.date, row.date);
        }
        (self.oldest, self.newest) = (self.oldest.min(row.date), self.newest.max(row.date));
        self.entries.push(Entry { date: row.date, id: row.id, envelope, words_end: self.words.len() as u32 });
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

fn block_of(id: i64) -> i64 {
    id >> BLOCK_BITS
}

fn ids_of(block: i64) -> RangeInclusive<i64> {
    block << BLOCK_BITS..=block << BLOCK_BITS | ((1 << BLOCK_BITS) - 1)
}

/// Differs when anything that a block was made from does. The standard hasher would take longer than the reading.
#[derive(Debug, Default, PartialEq, Eq)]
struct Fingerprint {
    rows: usize,
    hash: u64,
}

impl Fingerprint {
    fn add(&mut self, row: &Row<'_>) {
        self.rows += 1;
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
