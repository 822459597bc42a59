//! Picks and counts messages in the index, skipping the blocks that cannot matter.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use homeport_core::search::{Query, Relevance};
use rayon::prelude::*;

use super::block::{Block, Entry, Overrides};
use super::index::Index;
use super::masking::Masking;
use super::roster::ChatFilter;

/// A date in nanoseconds since 2001, then a row id: the order of messages.
pub type Key = (i64, i64);

pub struct Scan<'a> {
    index: &'a Index,
    /// For each envelope in the index.
    is_kept: Vec<bool>,
    dates: Range<i64>,
    query: Option<&'a Query>,
    masking: Masking,
}

impl<'a> Scan<'a> {
    pub fn new(index: &'a Index, filter: &ChatFilter<'_>, dates: Range<i64>) -> Self {
        let is_kept = index.envelopes.counted.iter().map(|(envelope, _)| filter.keeps(envelope)).collect();
        Self { index, is_kept, dates, query: None, masking: Masking::Off }
    }

    pub fn searching(self, query: Option<&'a Query>, masking: Masking) -> Self {
        Self { query, masking, ..self }
    }

    /// The ids of the newest matches before a key, newest first, and how many matches there are in all.
    pub fn newest(&self, before: Option<Key>, limit: usize) -> (Vec<i64>, usize) {
        let mut blocks = self.newest_blocks();
        let total = self.total_by_envelope().unwrap_or_else(|| self.count_and_narrow(&mut blocks));
        let mut top = Top::new(limit);
        for block in blocks.into_iter().filter(|block| before.is_none_or(|before| block.oldest <= before.0)) {
            if !top.takes(&(block.newest, i64::MAX)) {
                break;
            }
            self.each_match(block, |entry, _| {
                if before.is_none_or(|before| key(block, entry) < before) {
                    top.offer(key(block, entry));
                }
            });
        }
        (top.best_first().map(|(_, id)| id).collect(), total)
    }

    /// Counts the matches on all cores, and keeps the blocks that have any.
    fn count_and_narrow(&self, blocks: &mut Vec<&Block>) -> usize {
        // Fewer are scanned sooner than another thread wakes.
        const MIN_BLOCKS_PER_TASK: usize = 64;
        // This takes no lock, and its caller holds none, so it cannot deadlock the pool.
        let count_in = |block: &&Block| {
            let mut count = 0;
            self.each_match(block, |_, _| count += 1);
            count
        };
        let counts: Vec<usize> = blocks.par_iter().with_min_len(MIN_BLOCKS_PER_TASK).map(count_in).collect();
        let mut each = counts.iter();
        blocks.retain(|_| each.next() != Some(&0));
        counts.iter().sum()
    }

    /// The ids of the oldest matches after a key, oldest first.
    pub fn oldest(&self, after: Key, limit: usize) -> Vec<i64> {
        let mut top = Top::new(limit);
        for block in self.newest_blocks().into_iter().rev() {
            if block.newest >= after.0 && top.takes(&Reverse((block.oldest, i64::MIN))) {
                self.each_match(block, |entry, _| {
                    if key(block, entry) > after {
                        top.offer(Reverse(key(block, entry)));
                    }
                });
            }
        }
        top.best_first().map(|Reverse((_, id))| id).collect()
    }

    /// The best matches, by relevance and then recency.
    pub fn most_relevant(&self, query: &Query, limit: usize) -> Vec<(Relevance, i64)> {
        let (mut top, best) = (Top::new(limit), query.best_untitled_relevance());
        for block in self.newest_blocks() {
            if !top.takes(&(best, (block.newest, i64::MAX))) {
                break;
            }
            self.each_match(block, |entry, words| {
                if let Some(relevance) = query.relevance(words) {
                    top.offer((relevance, key(block, entry)));
                }
            });
        }
        top.best_first().map(|(relevance, (_, id))| (relevance, id)).collect()
    }

    /// The ids of the messages last written or edited within the dates, leaving out those older than `floor`.
    pub fn last_changed(&self, floor: i64, limit: usize) -> Vec<i64> {
        let mut top = Top::new(limit);
        let mut edited = std::collections::HashSet::new();
        for block in self.index.blocks.values() {
            for &(position, date) in block.edits.iter().filter(|(_, date)| self.dates.contains(date)) {
                let entry = &block.entries[position];
                if entry.date >= floor && self.is_kept[entry.envelope as usize] {
                    edited.insert(block.id_of(entry));
                    top.offer((date.max(entry.date), block.id_of(entry)));
                }
            }
        }
        for block in self.newest_blocks() {
            if top.takes(&(block.newest, i64::MAX)) {
                self.each_match(block, |entry, _| {
                    if !edited.contains(&block.id_of(entry)) {
                        top.offer(key(block, entry));
                    }
                });
            }
        }
        top.best_first().map(|(_, id)| id).collect()
    }

    /// The count, when neither words nor dates have to be looked at.
    fn total_by_envelope(&self) -> Option<usize> {
        let is_inside = |block: &Block| {
            block.entries.is_empty()
                || self.dates.contains(&block.oldest) && self.dates.contains(&block.newest)
        };
        let kept = self.index.envelopes.counted.iter().zip(&self.is_kept).filter(|(_, is_kept)| **is_kept);
        (self.query.is_none() && self.index.blocks.values().all(|block| is_inside(block)))
            .then(|| kept.map(|((_, count), _)| count).sum())
    }

    fn newest_blocks(&self) -> Vec<&'a Block> {
        let overlaps = |block: &&Block| block.newest >= self.dates.start && block.oldest < self.dates.end;
        let may_match = |block: &&Block| {
            self.query.is_none_or(|query| query.may_match(&block.words))
                || block.overrides(self.masking).is_some()
        };
        let mut blocks: Vec<&Block> = self
            .index
            .blocks
            .values()
            .rev()
            .map(|block| &**block)
            .filter(overlaps)
            .filter(may_match)
            .collect();
        blocks.sort_by_key(|block| Reverse(block.newest));
        blocks
    }

    /// `found` also gets the entry's words, if there is a query.
    fn each_match(&self, block: &Block, mut found: impl FnMut(&Entry, &str)) {
        let is_kept =
            |entry: &Entry| self.is_kept[entry.envelope as usize] && self.dates.contains(&{ entry.date });
        let Some((query, term)) = self.query.and_then(|query| Some((query, query.leading_term()?))) else {
            return block
                .entries
                .iter()
                .rev()
                .filter(|entry| is_kept(entry))
                .for_each(|entry| found(entry, ""));
        };
        let overrides = block.overrides(self.masking);
        let (mut offset, mut position) = (0, 0);
        while let Some(hit) = term.find(&block.words.as_bytes()[offset..]).map(|found| offset + found) {
            while block.entries[position].words_end as usize <= hit {
                position += 1;
            }
            let (entry, words) = (&block.entries[position], block.words_at(position));
            offset = entry.words_end as usize;
            let is_certain = !query.has_several_terms() && hit + term.needle().len() <= offset;
            let is_overridden = overrides.is_some_and(|overrides| overrides.covers(position));
            if !is_overridden && is_kept(entry) && (is_certain || query.matches(words)) {
                found(entry, words);
            }
        }
        for (position, words) in overrides.into_iter().flat_map(Overrides::iter) {
            if is_kept(&block.entries[position]) && query.matches(words) {
                found(&block.entries[position], words);
            }
        }
    }
}

fn key(block: &Block, entry: &Entry) -> Key {
    (entry.date, block.id_of(entry))
}

/// Keeps the greatest few of what it is offered.
struct Top<T> {
    kept: BinaryHeap<Reverse<T>>,
    limit: usize,
}

impl<T: Ord> Top<T> {
    fn new(limit: usize) -> Self {
        Self { kept: BinaryHeap::new(), limit }
    }

    fn takes(&self, item: &T) -> bool {
        self.kept.len() < self.limit || self.kept.peek().is_some_and(|Reverse(least)| item > least)
    }

    fn offer(&mut self, item: T) {
        if self.takes(&item) {
            if self.kept.len() == self.limit {
                self.kept.pop();
            }
            self.kept.push(Reverse(item));
        }
    }

    fn best_first(self) -> impl Iterator<Item = T> {
        self.kept.into_sorted_vec().into_iter().map(|Reverse(item)| item)
    }
}
