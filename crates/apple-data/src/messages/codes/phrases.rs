//! Looks for words and phrases in folded text.

use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use homeport_core::text::fold;

/// Scripts from Thai onwards put no space around a Latin word.
pub const FIRST_UNSPACED: char = '\u{0E00}';

/// Phrases, folded and compiled when first used.
pub struct Phrases(&'static [&'static str], OnceLock<AhoCorasick>);

impl Phrases {
    pub const fn new(phrases: &'static [&'static str]) -> Self {
        Self(phrases, OnceLock::new())
    }

    /// A phrase must start a word, except from Hebrew onwards, where scripts join articles or whole words.
    pub fn occur_in(&self, folded: &str) -> bool {
        let finder = self.1.get_or_init(|| {
            AhoCorasick::new(self.0.iter().map(|phrase| fold(phrase))).expect("the lists are small")
        });
        let is_letter = |c: char| c.is_alphabetic() && c < '\u{0590}';
        finder.find_overlapping_iter(folded).any(|found| {
            let (before, rest) = folded.split_at(found.start());
            !(before.ends_with(is_letter) && rest.starts_with(is_letter))
        })
    }
}

pub fn words(folded: &str) -> Vec<&str> {
    folded
        .split(|c: char| !c.is_alphanumeric() || c >= FIRST_UNSPACED)
        .filter(|word| !word.is_empty())
        .collect()
}

/// An entry that ends in `*` takes any ending.
pub fn is_listed(list: &[&str], word: &str) -> bool {
    list.iter().any(|entry| entry.strip_suffix('*').map_or(*entry == word, |stem| word.starts_with(stem)))
}
