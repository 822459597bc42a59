//! Groups tokens into words, and times each by where the decoder looked as it wrote it.

use std::ops::Range;

use super::cpu::math::{add_scaled, greater, simd};
use super::decode::Pick;
use super::vocabulary::Vocabulary;

/// Languages written without spaces, where each token counts as a word.
const UNSPACED: [&str; 6] = ["zh", "ja", "th", "lo", "my", "yue"];

pub struct Word {
    /// With the space before it and the punctuation after it.
    pub text: String,
    pub ticks: Range<usize>,
}

/// The last pick only marks where the one before it ends.
pub fn words(picks: &[Pick], ticks: usize, vocabulary: &Vocabulary, language: &str) -> Vec<Word> {
    let starts = warp(&closeness(picks, ticks.max(1)));
    let (mut words, mut bytes, mut first) = (Vec::<Word>::new(), Vec::new(), 0);
    for (index, pick) in picks.iter().enumerate().take(picks.len().saturating_sub(1)) {
        bytes.extend(vocabulary.bytes(pick.token));
        // A character may be spread over several tokens.
        if str::from_utf8(&bytes).is_err_and(|error| error.error_len().is_none()) {
            continue;
        }
        let piece =
            String::from_utf8_lossy(&std::mem::take(&mut bytes)).replace(char::REPLACEMENT_CHARACTER, "");
        let (span, is_spoken) = (starts[first]..starts[index + 1], piece.contains(char::is_alphanumeric));
        first = index + 1;
        let starts_word = piece.starts_with(' ') || is_spoken && UNSPACED.contains(&language);
        match words.last_mut().filter(|_| !starts_word) {
            Some(word) => {
                word.text.push_str(&piece);
                if is_spoken {
                    word.ticks.end = span.end;
                }
            }
            None => words.push(Word { text: piece, ticks: span }),
        }
    }
    words
}

/// For each pick and tick, how much more the alignment heads attend to it than other picks do.
fn closeness(picks: &[Pick], ticks: usize) -> Vec<Vec<f32>> {
    let mut total = vec![vec![0.0; ticks]; picks.len()];
    let share = 1.0 / picks.len() as f32;
    for head in 0..picks.first().map_or(0, |pick| pick.attention.len()) {
        let mut rows = vec![vec![0.0; ticks]; picks.len()];
        let (mut mean, mut variance) = (vec![0.0; ticks], vec![1e-20; ticks]);
        for (row, pick) in rows.iter_mut().zip(picks) {
            let heard = &pick.attention[head][..ticks];
            add_scaled(row, heard, heard.iter().sum::<f32>().max(1e-20).recip());
            add_scaled(&mut mean, row, share);
        }
        for row in &mut rows {
            add_scaled(row, &mean, -1.0);
            variance.iter_mut().zip(&*row).for_each(|(sum, value)| *sum += value * value * share);
        }
        for (row, total) in rows.iter_mut().zip(&mut total) {
            row.iter_mut().zip(&variance).for_each(|(value, variance)| *value /= variance.sqrt());
            add_medians(total, &[&[row[0]; 3][..], row, &[row[ticks - 1]; 3]].concat());
        }
    }
    total
}

/// Adds the median of every seven neighbours. The sort has no branches, so that it is vectorised.
fn add_medians(sums: &mut [f32], padded: &[f32]) {
    let mut shifted: [Vec<f32>; 7] = std::array::from_fn(|shift| padded[shift..][..sums.len()].to_vec());
    for round in 0..7 {
        for [low, high] in shifted[round % 2..].as_chunks_mut().0 {
            simd!(for (a, b) in low.iter_mut().zip(high.iter_mut()) {
                (*a, *b) = (if *a < *b { *a } else { *b }, greater(*b, *a));
            });
        }
    }
    add_scaled(sums, &shifted[3], 1.0);
}

/// Dynamic time warping: the tick at which the closest path that never turns back enters each row.
fn warp(closeness: &[Vec<f32>]) -> Vec<usize> {
    let (rows, ticks) = (closeness.len(), closeness.first().map_or(0, Vec::len));
    let mut best = vec![vec![f32::NEG_INFINITY; ticks + 1]; rows + 1];
    best[0][0] = 0.0;
    for row in 0..rows {
        for tick in 0..ticks {
            let before = greater(greater(best[row][tick], best[row][tick + 1]), best[row + 1][tick]);
            best[row + 1][tick + 1] = before + closeness[row][tick];
        }
    }
    let (mut starts, mut row, mut tick) = (vec![0; rows], rows, ticks);
    while row > 0 && tick > 0 {
        starts[row - 1] = tick - 1;
        let ways = [(row, tick - 1), (row - 1, tick), (row - 1, tick - 1)];
        (row, tick) =
            ways.into_iter().max_by(|a, b| best[a.0][a.1].total_cmp(&best[b.0][b.1])).unwrap_or_default();
    }
    starts
}
