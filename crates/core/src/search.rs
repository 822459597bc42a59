//! The matching code that every search shares: folded text kept beside each record, queries, ranks and snippets.

mod gram_filter;
pub mod rank;

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use memchr::memmem::Finder;

use self::gram_filter::{GramFilter, Grams};
use crate::text::{first_chars, fold, fold_into, unfolded_offset};
use crate::{Error, Result};

/// Separates the fields of a folded record. No query holds it, so nothing matches across two fields.
pub const FIELD_BREAK: char = '\0';
pub const SNIPPET_CHARS: usize = 160;
const MAX_TERMS: usize = 32;
const MAX_QUERY_BYTES: usize = 2_000;

pub trait Searchable {
    /// The texts that a search looks at, title first.
    fn fields(&self) -> Vec<&str>;
}

/// Folded text that is kept to be searched again and again.
#[derive(Debug)]
pub struct Folded {
    text: Box<str>,
    gram_filter: GramFilter,
}

impl From<String> for Folded {
    fn from(text: String) -> Self {
        Self { gram_filter: GramFilter::of(&text), text: text.into() }
    }
}

impl Default for Folded {
    fn default() -> Self {
        String::new().into()
    }
}

impl Deref for Folded {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.text
    }
}

/// Folded text, with or without a filter that can rule it out unread.
pub trait Haystack {
    fn text(&self) -> &str;

    fn gram_filter(&self) -> Option<&GramFilter> {
        None
    }
}

impl Haystack for Folded {
    fn text(&self) -> &str {
        self
    }

    fn gram_filter(&self) -> Option<&GramFilter> {
        Some(&self.gram_filter)
    }
}

impl Haystack for str {
    fn text(&self) -> &str {
        self
    }
}

impl Haystack for String {
    fn text(&self) -> &str {
        self
    }
}

/// A record with its folded text, which is made on the first search and then kept.
#[derive(Debug)]
pub struct Indexed<T> {
    record: T,
    folded: OnceLock<Folded>,
}

impl<T> Indexed<T> {
    pub fn shared(record: T) -> Arc<Self> {
        Arc::new(Self { record, folded: OnceLock::new() })
    }

    /// For a record that does not itself hold all the text that it is found by. `folded` is from [`fold_fields`].
    pub fn shared_with_text(record: T, folded: String) -> Arc<Self> {
        Arc::new(Self { record, folded: OnceLock::from(Folded::from(folded)) })
    }
}

impl<T: Searchable> Indexed<T> {
    pub fn folded(&self) -> &Folded {
        self.folded.get_or_init(|| fold_fields(&self.record.fields()).into())
    }
}

impl<T> Deref for Indexed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.record
    }
}

pub fn fold_fields(fields: &[&str]) -> String {
    let mut folded = String::with_capacity(fields.iter().map(|field| field.len() + 1).sum());
    for field in fields {
        fold_into(field, &mut folded);
        folded.push(FIELD_BREAK);
    }
    folded
}

/// Terms that must all occur in a folded text.
#[derive(Debug, Clone)]
pub struct Query {
    /// Longest first, since a long term rules out the most.
    terms: Vec<Finder<'static>>,
    /// The terms as typed, in order, when there are several.
    phrase: Option<Finder<'static>>,
    grams: Grams,
    whole_word_grams: Grams,
}

impl Query {
    /// One run of text, as the per-app `search` arguments mean it.
    pub fn substring(text: &str) -> Result<Self> {
        Self::of_terms(&[Self::folded(text)?.trim()])
    }

    /// Words in any order, and phrases in double quotes.
    pub fn words(text: &str) -> Result<Self> {
        let folded = Self::folded(text)?;
        let mut terms = Vec::new();
        for (index, part) in folded.split('"').enumerate() {
            if index % 2 == 1 {
                terms.push(part.trim());
            } else {
                terms.extend(part.split_whitespace().map(without_sentence_marks));
            }
        }
        Self::of_terms(&terms)
    }

    fn folded(text: &str) -> Result<String> {
        if text.len() > MAX_QUERY_BYTES {
            return Err(Error::invalid(format!(
                "The search text is over {MAX_QUERY_BYTES} bytes. Use a few words."
            )));
        }
        Ok(fold(text).replace(FIELD_BREAK, " "))
    }

    fn of_terms(terms: &[&str]) -> Result<Self> {
        let mut terms: Vec<&str> = terms.iter().copied().filter(|term| !term.is_empty()).collect();
        if terms.len() > MAX_TERMS {
            return Err(Error::invalid(format!("The search has over {MAX_TERMS} words. Use fewer.")));
        }
        let finder = |term: &str| Finder::new(term).into_owned();
        let phrase = (terms.len() > 1).then(|| finder(&terms.join(" ")));
        terms.sort_by_key(|term| (std::cmp::Reverse(term.len()), *term));
        terms.dedup();
        let [grams, whole_word_grams] = [false, true].map(|as_whole_words| Grams::of(&terms, as_whole_words));
        Ok(Self { terms: terms.into_iter().map(finder).collect(), phrase, grams, whole_word_grams })
    }

    /// A query with no terms matches everything.
    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// The term to scan a large body of text for, before [`matches`](Self::matches) checks each candidate.
    pub fn leading_term(&self) -> Option<&Finder<'static>> {
        self.terms.first()
    }

    pub fn has_several_terms(&self) -> bool {
        self.terms.len() > 1
    }

    /// False for most texts that do not match, at next to no cost.
    pub fn may_match(&self, folded: &(impl Haystack + ?Sized)) -> bool {
        folded.gram_filter().is_none_or(|filter| filter.may_hold(&self.grams))
    }

    pub fn matches(&self, folded: &(impl Haystack + ?Sized)) -> bool {
        self.may_match(folded) && self.terms.iter().all(|term| term.find(folded.text().as_bytes()).is_some())
    }

    /// How well a record matches, if it does. The text up to the first [`FIELD_BREAK`] is its title; text without
    /// one, such as a message, has none.
    pub fn relevance(&self, folded: &(impl Haystack + ?Sized)) -> Option<Relevance> {
        if self.is_empty() {
            return Some(self.best_untitled_relevance());
        }
        self.matches(folded).then(|| self.relevance_of_match(folded.text()))
    }

    fn relevance_of_match(&self, folded: &str) -> Relevance {
        let title = folded.split_once(FIELD_BREAK).map_or("", |(title, _)| title);
        let all = |test: &dyn Fn(&Finder<'_>) -> bool| self.terms.iter().all(test);
        let whole_words = all(&|term| find_word(term, folded, true).is_some());
        Relevance {
            starts_words: whole_words || all(&|term| find_word(term, folded, false).is_some()),
            terms_in_title: self.terms.iter().filter(|term| find_word(term, title, false).is_some()).count()
                as u8,
            as_typed: self.phrase.as_ref().is_none_or(|phrase| phrase.find(folded.as_bytes()).is_some()),
            whole_words,
        }
    }

    /// The best that text without a title can reach; a newest-first scan may stop once it has enough of these.
    pub fn best_untitled_relevance(&self) -> Relevance {
        Relevance { starts_words: true, terms_in_title: 0, as_typed: true, whole_words: true }
    }

    /// Whether every term stands as whole words, as a person's name must.
    pub fn matches_whole_words(&self, folded: &(impl Haystack + ?Sized)) -> bool {
        folded.gram_filter().is_none_or(|filter| filter.may_hold(&self.whole_word_grams))
            && self.terms.iter().all(|term| find_word(term, folded.text(), true).is_some())
    }

    /// About [`SNIPPET_CHARS`] of `text` on one line: around the first match, or else its start.
    pub fn snippet(&self, text: &str) -> String {
        const LEAD_CHARS: usize = 50;
        let folded = fold(text);
        let found = (self.phrase.iter().chain(&self.terms))
            .find_map(|term| find_word(term, &folded, false).or_else(|| term.find(folded.as_bytes())));
        let before = &text[..found.map_or(0, |offset| unfolded_offset(text, offset))];
        let start = match before.char_indices().rev().nth(LEAD_CHARS) {
            Some((lead, _)) => before[lead..].find([' ', '\n']).map_or(lead, |space| lead + space + 1),
            None => 0,
        };
        let shown = first_chars(&text[start..], SNIPPET_CHARS);
        let ellipsis = |cut: bool| if cut { "…" } else { "" };
        format!("{}{}{}", ellipsis(start > 0), one_line(shown), ellipsis(start + shown.len() < text.len()))
    }
}

/// Greater is better, field by field.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Relevance {
    starts_words: bool,
    terms_in_title: u8,
    as_typed: bool,
    whole_words: bool,
}

pub fn one_line(text: &str) -> String {
    text.replace(['\n', '\r', '\t', '\u{2028}'], " ")
}

fn without_sentence_marks(word: &str) -> &str {
    let bare = word.trim_matches([',', '.', ';', ':', '?', '!', '(', ')', '¿', '¡']);
    if bare.is_empty() { word } else { bare }
}

/// Where `term` first starts a word and, if `whole`, ends one too.
fn find_word(term: &Finder<'_>, folded: &str, whole: bool) -> Option<usize> {
    let is_edge = |beside: Option<char>| beside.is_none_or(is_word_edge);
    term.find_iter(folded.as_bytes()).find(|&start| {
        is_edge(folded[..start].chars().next_back())
            && (!whole || is_edge(folded[start + term.needle().len()..].chars().next()))
    })
}

/// From Thai onwards come the scripts that put no spaces between words.
fn is_word_edge(character: char) -> bool {
    !character.is_alphanumeric() || character >= '\u{0E00}'
}

#[cfg(test)]
mod tests {
    use super::*;

    fn relevance(query: &str, fields: &[&str]) -> Option<Relevance> {
        Query::words(query).unwrap().relevance(&fold_fields(fields))
    }

    #[test]
    fn words_match_in_any_order_and_phrases_in_theirs() {
        assert!(relevance("budget Q3?", &["Plans", "The q3 Búdget"]).is_some());
        assert!(relevance("“budget q3”", &["Plans", "The q3 budget"]).is_none());
        assert!(relevance("\"plans the\"", &["Plans", "The q3 budget"]).is_none());
    }

    #[test]
    fn titles_phrases_and_whole_words_rank_higher() {
        let best_first = [
            ["Q3 budget", ""],
            ["Budget", "for q3"],
            ["Plans", "the q3 budget"],
            ["Plans", "budget for q3"],
            ["Plans", "budgeting for q3"],
            ["Plans", "overbudget in q3"],
        ];
        let ranks = best_first.map(|fields| relevance("q3 budget", &fields).unwrap());
        assert!(ranks.is_sorted_by(|better, worse| better > worse), "{ranks:?}");
    }

    #[test]
    fn a_snippet_shows_the_match_as_written() {
        let text = format!("{}\nSão João\n{}", "é ".repeat(300), "x ".repeat(300));
        let snippet = Query::substring("sao joao").unwrap().snippet(&text);
        assert!(
            snippet.starts_with("…é ") && snippet.contains(" São João ") && snippet.ends_with('…'),
            "{snippet}"
        );
    }
}
