//! What is kept in memory to select messages, in blocks by row id. A change costs only the blocks that it touches.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::sync::Arc;

use rusqlite::Result;

use super::block::{Block, BlockBuilder, Fingerprint, block_of, ids_of};
use super::roster::Envelope;
use super::rows::{self, Catalog, Depth, Links, Scope};
use crate::database::Reading;

/// How many blocks' links are read at a time in a pass over all.
const BLOCKS_AT_ONCE: usize = 64;

/// Cheap to copy, so that one caller can scan it while another brings it up to date.
#[derive(Default, Clone)]
pub struct Index {
    pub blocks: BTreeMap<i64, Arc<Block>>,
    pub envelopes: Envelopes,
    /// As [`Catalog::deleted`] was at the last update.
    deleted: BTreeMap<i64, Vec<i64>>,
    /// Links to messages that do not exist, which no block counts.
    stray_links: i64,
}

#[derive(Default, Clone)]
pub struct Envelopes {
    /// Each distinct envelope, with how many messages have it.
    pub counted: Vec<(Envelope, usize)>,
    numbers: HashMap<Envelope, u32>,
}

/// Blocks that were just read. Their entries index these envelopes until [`Index::merge`] renumbers them.
#[derive(Default)]
struct NewBlocks {
    blocks: Vec<(i64, Block)>,
    envelopes: Envelopes,
}

impl Index {
    /// Just enough to list and count these rows, for one call.
    pub fn of_rows(reading: &Reading<'_>, catalog: &Catalog, ids: &[i64]) -> Result<Self> {
        let (mut new, mut index) = (NewBlocks::default(), Index::default());
        let mut builders: BTreeMap<i64, BlockBuilder> = BTreeMap::new();
        catalog.visit_once(reading, &Scope::Ids(ids), Depth::Envelope, |row| {
            builders.entry(block_of(row.id)).or_default().add(row, || new.envelopes.number(row.envelope));
        })?;
        new.blocks.extend(builders.iter_mut().map(|(key, builder)| (*key, builder.finish())));
        index.merge(new);
        Ok(index)
    }

    /// Catches up with the database by a pass over every row.
    pub fn update_all(&mut self, reading: &Reading<'_>, catalog: &Catalog, depth: Depth) -> Result<()> {
        let keys: Vec<i64> = self.blocks_in(reading, &(i64::MIN..=i64::MAX))?.into_iter().collect();
        let read = |reading: &Reading<'_>, keys: &[i64]| {
            self.read_changed(reading, catalog, depth, keys.chunks(BLOCKS_AT_ONCE))
        };
        for new in reading.in_parts(&keys, read)? {
            self.merge(new);
        }
        self.stray_links = count(reading, "chat_message_join")? - self.total(|fingerprint| fingerprint.links);
        self.deleted.clone_from(&catalog.deleted);
        Ok(())
    }

    /// Catches up from every row id that was written since the last update. False if that was not enough, as when
    /// rows were removed and left no trace on a written page.
    pub fn update_written(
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
        let new = self.read_changed(reading, catalog, Depth::Words, keys.iter().map(std::slice::from_ref))?;
        self.merge(new);
        self.deleted.clone_from(&catalog.deleted);
        Ok(count(reading, "message")? == self.total(|fingerprint| fingerprint.rows)
            && count(reading, "chat_message_join")?
                == self.total(|fingerprint| fingerprint.links) + self.stray_links)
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

    /// Reads the blocks whose fingerprint has changed. Each batch has the sorted keys of neighbouring blocks, whose
    /// links to chats are read in one query.
    fn read_changed<'a>(
        &self,
        reading: &Reading<'_>,
        catalog: &Catalog,
        depth: Depth,
        batches: impl Iterator<Item = &'a [i64]>,
    ) -> Result<NewBlocks> {
        let (mut new, mut builder) = (NewBlocks::default(), BlockBuilder::default());
        for keys in batches {
            let ids = *ids_of(keys[0]).start()..=*ids_of(keys[keys.len() - 1]).end();
            let links = Links::read(reading, &Scope::Range(ids))?;
            for &key in keys {
                let scope = Scope::Range(ids_of(key));
                if let Some(known) = self.blocks.get(&key) {
                    let mut fingerprint = Fingerprint::default();
                    catalog.visit(reading, &scope, &links, depth, |row| fingerprint.add(row))?;
                    if fingerprint == known.fingerprint {
                        continue;
                    }
                }
                catalog.visit(reading, &scope, &links, depth, |row| {
                    builder.add(row, || new.envelopes.number(row.envelope));
                })?;
                new.blocks.push((key, builder.finish()));
            }
        }
        Ok(new)
    }

    fn merge(&mut self, new: NewBlocks) {
        let own = new.envelopes.counted.iter().map(|(envelope, _)| self.envelopes.number(envelope));
        let numbers: Vec<u32> = own.collect();
        for (key, mut block) in new.blocks {
            for entry in self.blocks.remove(&key).iter().flat_map(|old| &old.entries) {
                self.envelopes.counted[entry.envelope as usize].1 -= 1;
            }
            for entry in &mut block.entries {
                entry.envelope = numbers[entry.envelope as usize];
                self.envelopes.counted[entry.envelope as usize].1 += 1;
            }
            if block.fingerprint.rows > 0 {
                self.blocks.insert(key, Arc::new(block));
            }
        }
    }

    fn total(&self, count: impl Fn(&Fingerprint) -> usize) -> i64 {
        self.blocks.values().map(|block| count(&block.fingerprint)).sum::<usize>() as i64
    }
}

impl Envelopes {
    fn number(&mut self, envelope: &Envelope) -> u32 {
        if let Some(number) = self.numbers.get(envelope) {
            return *number;
        }
        let number = self.counted.len() as u32;
        self.counted.push((envelope.clone(), 0));
        self.numbers.insert(envelope.clone(), number);
        number
    }
}

fn count(reading: &Reading<'_>, table: &str) -> Result<i64> {
    reading.prepare_cached(&format!("SELECT count(*) FROM {table}"))?.query_row([], |row| row.get(0))
}
