//! Orders the hits of several sources as one list.

use std::cmp::Reverse;

use super::Relevance;

/// After this many hits from one source, its next ones count one point less.
const HITS_PER_POINT: usize = 3;

/// Greater is better: by relevance, then by nearness to now.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub relevance: Relevance,
    pub seconds_from_now: Reverse<u64>,
}

/// The best `wanted` of one source's hits, best first. Equals keep their order.
pub fn best<T>(hits: impl IntoIterator<Item = (Rank, T)>, wanted: usize) -> Vec<(Rank, T)> {
    let mut kept = Vec::new();
    let trim = |kept: &mut Vec<(Rank, T)>| {
        kept.sort_by_key(|(rank, _)| Reverse(*rank));
        kept.truncate(wanted);
    };
    let mut bar = None;
    for hit in hits {
        if bar.is_none_or(|bar| hit.0 > bar) {
            kept.push(hit);
        }
        if kept.len() > 2 * wanted {
            trim(&mut kept);
            bar = kept.last().map(|(rank, _)| *rank);
        }
    }
    trim(&mut kept);
    kept
}

/// The first `wanted` of all the sources' hits. Each source's own order holds, but its hits count for less the more
/// of them came before, so that a source with thousands cannot drown one with a single hit. Asking for more never
/// changes the order of the earlier ones.
pub fn merged<T>(sources: Vec<Vec<(Rank, T)>>, wanted: usize) -> Vec<T> {
    let mut scored = Vec::new();
    for hits in sources {
        scored.extend(best(hits, wanted).into_iter().enumerate().map(|(position, (rank, hit))| {
            let score = rank.relevance.points() - (position / HITS_PER_POINT) as i64;
            ((Reverse(score), Reverse(rank.seconds_from_now)), hit)
        }));
    }
    scored.sort_by_key(|(order, _)| *order);
    scored.into_iter().take(wanted).map(|(_, hit)| hit).collect()
}

impl Relevance {
    fn points(self) -> i64 {
        let title = i64::from(self.terms_in_title.min(3));
        16 * i64::from(self.starts_words)
            + 4 * title
            + 2 * i64::from(self.as_typed)
            + i64::from(self.whole_words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::Query;

    fn hit(text: &'static str, age: u64) -> (Rank, &'static str) {
        let relevance = Query::words("q3 budget").unwrap().relevance(text).unwrap();
        (Rank { relevance, seconds_from_now: Reverse(age) }, text)
    }

    #[test]
    fn a_crowd_of_newer_and_better_hits_does_not_drown_one_old_note() {
        let messages = (0..5_000).map(|age| hit("the q3 budget", age)).collect();
        let note = hit("plans\0a budget for q3", 99_999);
        let first_page = merged(vec![messages, vec![note]], 10);
        assert_eq!(first_page[0], "the q3 budget");
        assert!(first_page.contains(&note.1));
    }

    #[test]
    fn the_best_are_the_start_of_a_stable_sort() {
        let mut random = fastrand::Rng::with_seed(9);
        for wanted in 1..40 {
            let mut hits: Vec<_> =
                (0..200).map(|index| (hit("q3 budget", random.u64(..20)).0, index)).collect();
            let picked = best(hits.clone(), wanted);
            hits.sort_by_key(|(rank, _)| Reverse(*rank));
            assert_eq!(picked, hits[..wanted]);
        }
    }

    #[test]
    fn a_longer_list_starts_with_the_shorter_one() {
        let texts = ["q3 budget\0", "x\0q3 budget", "budget q3", "xq3 budgets"];
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..200 {
            let mut source = |name: usize| {
                let hits = (0..random.usize(..30))
                    .map(|index| (hit(texts[random.usize(..4)], random.u64(..5)).0, (name, index)));
                hits.collect::<Vec<_>>()
            };
            let sources = vec![source(0), source(1), source(2)];
            let (short, long) = (merged(sources.clone(), 7), merged(sources, 60));
            assert_eq!(short, long[..short.len()]);
        }
    }
}
