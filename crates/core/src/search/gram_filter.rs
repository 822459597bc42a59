//! Rules out most texts without reading them.
//!
//! This is a Bloom filter with one hash, over the 4-grams of a text. All word separators count as one character.
//! It takes an eighth of a long text's size, and never rules out a text that matches.

use super::is_word_edge;

const GRAM_CHARS: usize = 4;
const SHORT_WORDS: usize = 4;

#[derive(Debug)]
pub enum GramFilter {
    /// Stored inline, so that ruling a record out follows no pointer.
    Short([u64; SHORT_WORDS]),
    Long(Box<[u64]>),
}

/// The hashes of the grams that a text must have to hold some terms.
#[derive(Debug, Clone)]
pub struct Grams(Vec<u32>);

impl GramFilter {
    pub fn of(folded: &str) -> Self {
        let fill = |bits: &mut [u64]| {
            each_gram(folded, true, |hash| {
                let (word, bit) = bit_of(hash, bits.len());
                bits[word] |= bit;
            });
        };
        let mut filter = match folded.len().div_ceil(64) {
            ..=SHORT_WORDS => GramFilter::Short([0; SHORT_WORDS]),
            words => GramFilter::Long(vec![0; words].into()),
        };
        match &mut filter {
            GramFilter::Short(bits) => fill(bits),
            GramFilter::Long(bits) => fill(bits),
        }
        filter
    }

    #[inline]
    pub fn may_hold(&self, grams: &Grams) -> bool {
        let bits: &[u64] = match self {
            GramFilter::Short(bits) => bits,
            GramFilter::Long(bits) => bits,
        };
        grams.0.iter().map(|hash| bit_of(*hash, bits.len())).all(|(word, bit)| bits[word] & bit != 0)
    }
}

impl Grams {
    pub fn of(terms: &[&str], as_whole_words: bool) -> Self {
        let mut hashes = Vec::new();
        for term in terms {
            let mut own = Vec::new();
            each_gram(term, as_whole_words, |hash| own.push(hash));
            hashes.extend(own.into_iter().skip(GRAM_CHARS - 1));
        }
        Self(hashes)
    }
}

/// Reports the hash of the gram that ends at each character. The first three cover fewer than four characters, so
/// a query skips them. `padded` adds a word separator at both ends.
fn each_gram(folded: &str, padded: bool, mut found: impl FnMut(u32)) {
    const GAP: u16 = 0;
    // A table, because a branch on the kind of each letter would be most of the time.
    const ASCII: [u16; 128] = {
        let (mut table, mut byte) = ([GAP; 128], 0_u8);
        while byte < 128 {
            table[byte as usize] = if byte.is_ascii_alphanumeric() { byte as u16 } else { GAP };
            byte += 1;
        }
        table
    };
    let mut gram = 0_u64;
    let mut add = |unit: u16| {
        gram = gram << 16 | u64::from(unit);
        found((gram.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32);
    };
    if padded {
        add(GAP);
    }
    for character in folded.chars() {
        match ASCII.get(character as usize) {
            Some(unit) => add(*unit),
            // A Chinese character is both a word boundary and text, so it counts as both.
            None if is_word_edge(character) => [GAP, character as u16, GAP].into_iter().for_each(&mut add),
            None => add(character as u16),
        }
    }
    if padded {
        add(GAP);
    }
}

#[inline]
fn bit_of(hash: u32, words: usize) -> (usize, u64) {
    (((u64::from(hash) * words as u64) >> 32) as usize, 1 << (hash & 63))
}

#[cfg(test)]
mod tests {
    use crate::search::{Folded, Query};

    fn random_text(random: &mut fastrand::Rng, length: usize) -> String {
        let alphabet: Vec<char> = "abcdefghijklmnopqrstuvwxyz19   \n,'«жд日本🙂".chars().collect();
        (0..length).map(|_| alphabet[random.usize(..alphabet.len())]).collect()
    }

    #[test]
    fn a_text_that_matches_is_never_ruled_out() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut whole_words = 0;
        for _ in 0..2_000 {
            let [before, term, after] = [600, 12, 3].map(|most| {
                let length = random.usize(..most);
                random_text(&mut random, length)
            });
            let text = Folded::from([&*before, &term, &after].concat());
            let query = Query::substring(&term).unwrap();
            assert!(query.may_match(&text), "{term:?}");
            let is_whole = query.matches_whole_words(&*text);
            assert_eq!(query.matches_whole_words(&text), is_whole, "{term:?}");
            whole_words += usize::from(is_whole);
        }
        assert!(whole_words > 100);
    }

    #[test]
    fn most_texts_without_the_word_are_ruled_out() {
        let mut random = fastrand::Rng::with_seed(4);
        let query = Query::substring("passport").unwrap();
        let passes = |_: &usize| query.may_match(&Folded::from(random_text(&mut random, 2_000)));
        assert!((0..500).filter(passes).count() < 100);
    }
}
