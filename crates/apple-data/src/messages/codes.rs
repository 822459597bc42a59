//! Finds sign-in, payment and verification codes and links in a text, and masks them.
//!
//! This is a pure function of the text. The caller says how old the text is, and which codes its source marked.

mod candidates;
mod context;
mod links;
mod phrases;
#[cfg(test)]
mod tests;
#[rustfmt::skip]
mod wording;

use std::collections::HashMap;
use std::ops::Range;

use homeport_core::text::{first_chars, fold};
use jiff::SignedDuration;

use candidates::candidates;
use context::{Verdict, judge};

pub const MASK: &str = "••••••";
/// How long a text counts as [`Age::Fresh`].
pub const FRESH_FOR: SignedDuration = SignedDuration::from_hours(24);
/// How many characters on each side of a code are read to tell what it is.
const CONTEXT_CHARS: usize = 120;
/// Past this many candidates in one text, the rest are masked unread, which bounds the work.
const MAX_CANDIDATES: usize = 2_000;
/// How many codes are also looked for inside longer words.
const MAX_EMBEDDED: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Age {
    /// Doubtful codes are masked too.
    Fresh,
    Old,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    /// May be a one-time code, or may open a door. Masked while fresh.
    Doubtful,
    /// Always masked.
    Certain,
}

/// Where the codes of one text are.
pub struct Codes<'a> {
    text: &'a str,
    /// Sorted by start. They may overlap.
    spans: Vec<(Range<usize>, Certainty)>,
}

impl<'a> Codes<'a> {
    /// `marked` are codes that the text is known to hold. They may have any shape.
    pub fn find(text: &'a str, marked: &[String]) -> Self {
        let mut spans = Vec::new();
        if marked.is_empty() && !may_hold_a_code(text) {
            return Self { text, spans };
        }
        let (links, candidates): (Vec<_>, Vec<_>) = (links::find(text).collect(), candidates(text).collect());
        spans.extend(links.iter().filter_map(|link| links::secret_part(text, link)));

        let worded = by_wording(text, &candidates, &links);
        let marked = marked.iter().filter(|code| !code.is_empty()).map(|code| (&**code, Certainty::Certain));
        // A link may repeat a code inside a longer word.
        let embedded = worded.iter().copied().filter(|(code, _)| code.len() >= 6).take(MAX_EMBEDDED);
        for (code, certainty) in marked.clone().chain(embedded) {
            spans.extend(text.match_indices(code).map(|(start, _)| (start..start + code.len(), certainty)));
        }
        // A code is masked wherever it is repeated, however its digits are grouped.
        let mut known = HashMap::new();
        for (code, certainty) in marked.chain(worded.iter().copied()) {
            let kept = known.entry(without_separators(code)).or_insert(certainty);
            *kept = certainty.max(*kept);
        }
        for found in candidates.into_iter().filter(|_| !known.is_empty()) {
            spans.extend(known.get(&without_separators(&text[found.clone()])).map(|kept| (found, *kept)));
        }
        spans.sort_by_key(|(span, _)| span.start);
        Self { text, spans }
    }

    /// Whether anything is masked at this age.
    pub fn any(&self, age: Age) -> bool {
        self.spans_at(age).next().is_some()
    }

    /// Whether the text's age matters.
    pub fn any_doubtful(&self) -> bool {
        self.spans.iter().any(|(_, certainty)| *certainty == Certainty::Doubtful)
    }

    pub fn masked(&self, age: Age) -> String {
        self.masked_part(0..self.text.len(), age)
    }

    /// For a text that joins several fields, so that a subject can say what the number in the body is.
    pub fn masked_part(&self, part: Range<usize>, age: Age) -> String {
        let (mut shown, mut done) = (String::with_capacity(part.len()), part.start);
        for span in self.spans_at(age).filter(|span| span.start < part.end && span.end > part.start) {
            if span.start >= done || shown.is_empty() {
                shown.extend([&self.text[done..span.start.max(done)], MASK]);
            }
            done = done.max(span.end.min(part.end));
        }
        shown + &self.text[done..part.end]
    }

    fn spans_at(&self, age: Age) -> impl Iterator<Item = &Range<usize>> {
        let is_masked = move |certainty| age == Age::Fresh || certainty == Certainty::Certain;
        self.spans.iter().filter(move |(_, certainty)| is_masked(*certainty)).map(|(span, _)| span)
    }
}

/// Rules out most texts. A code or link needs a digit, a colon, a slash, two capitals in a row, another script, or
/// the `od` that most languages' word for code has.
fn may_hold_a_code(text: &str) -> bool {
    let is_telling = |(&byte, &next): (&u8, &u8)| {
        (b'/'..=b':').contains(&next)
            | !next.is_ascii()
            | (byte.is_ascii_uppercase() & next.is_ascii_uppercase())
            | ((byte == b'o') & (next == b'd'))
    };
    // A loop that never stops early is vectorised.
    let bytes = text.as_bytes();
    bytes.iter().zip(bytes.get(1..).unwrap_or_default()).fold(false, |any, pair| any | is_telling(pair))
}

fn by_wording<'a>(
    text: &'a str,
    candidates: &[Range<usize>],
    links: &[Range<usize>],
) -> Vec<(&'a str, Certainty)> {
    let judged = candidates.iter().enumerate().filter_map(|(count, found)| {
        let code = &text[found.clone()];
        if count >= MAX_CANDIDATES {
            return code.contains(char::is_numeric).then_some((code, Verdict::named(Certainty::Certain)));
        }
        let link = links.get(links.partition_point(|link| link.end <= found.start));
        let (before, after) = surroundings(text, found);
        Some((code, judge(&before, code, &after, link.is_some_and(|link| link.contains(&found.start)))?))
    });
    let mut judged: Vec<_> = judged.collect();
    // Once a text has named a full-length code, a short number that merely stands near it is something else.
    let is_full = |code: &str| code.chars().count() >= 6;
    if judged.iter().any(|(code, verdict)| *verdict == Verdict::named(Certainty::Certain) && is_full(code)) {
        judged.retain(|(code, verdict)| verdict.is_named || is_full(code));
    }
    judged.into_iter().map(|(code, verdict)| (code, verdict.certainty)).collect()
}

/// The folded text before and after a span.
fn surroundings(text: &str, span: &Range<usize>) -> (String, String) {
    // Wide commas and colons end a clause, and folded they would seem to join two numbers.
    let folded = |text: &str| fold(&text.replace('，', ", ").replace('：', ": "));
    let before = &text[..span.start];
    let start = before.char_indices().rev().nth(CONTEXT_CHARS).map_or(0, |(start, _)| start);
    (folded(&before[start..]), folded(first_chars(&text[span.end..], CONTEXT_CHARS)))
}

fn without_separators(code: &str) -> String {
    code.chars().filter(|c| c.is_alphanumeric()).collect()
}
