//! Tells from the words around a number whether it is a one-time code. In doubt, it is one.

use super::is_capitals;
use super::wording::*;

/// How many words of its sentence, on each side, may say what a number is.
const PHRASE_WORDS: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// The wording points at this very number.
    Named,
    /// The message carries a code, and this number could be it.
    Nearby,
}

/// `before` and `after` are folded.
pub fn judge(before: &str, code: &str, after: &str) -> Option<Verdict> {
    // The line that binds a code to a site: `@example.com #482913`.
    let line = before.rsplit('\n').next().unwrap_or_default();
    if line.starts_with('@') && line.ends_with(" #") && line.contains('.') && line.matches(' ').count() == 1 {
        return Some(Verdict::Named);
    }
    let (words_before, words_after) = (words(before), words(after));
    let has = |test: &dyn Fn(&str) -> bool| words_before.iter().chain(&words_after).any(|word| test(word));
    let is_ascii = before.is_ascii() && after.is_ascii();
    let says = |phrases: &[&str]| {
        let mut possible = phrases.iter().filter(|phrase| !is_ascii || phrase.is_ascii());
        possible.any(|phrase| before.contains(phrase) || after.contains(phrase))
    };
    let has_letters = code.contains(|c: char| c.is_ascii_alphabetic());
    let digits = code.chars().filter(|c| c.is_numeric()).count();
    // Few other numbers in a sentence about a code have this shape.
    let is_typical = !has_letters && (6..=8).contains(&digits);
    let says_unspaced_code = says(UNSPACED_CODE_WORDS);
    let speaks_of_a_code = says_unspaced_code || has(&names_a_code);
    let is_certain = says(CERTAIN_PHRASES)
        || is_typical && says(SIGNING_IN)
        || speaks_of_a_code
            && (has(&|word| CERTAIN_WORDS.contains(&word))
                || says(SIGNING_IN)
                || says(&["password"]) && has(&is_code_word));
    let is_instruction = words_before.last().is_some_and(|word| IMPERATIVES.contains(word));
    if !(speaks_of_a_code || is_certain || is_instruction)
        || is_another_number(before, code, after, &words_before)
    {
        return None;
    }
    if has_letters && !is_certain && says(SHOPPING_AND_TRAVEL) {
        return None;
    }
    let is_plain = !has_letters || digits > 0 && code.len() >= 6 && is_capitals(code);
    let names_it = |phrase: &[&str], is_labelled: bool| {
        let is_yours = phrase.iter().any(|word| POSSESSIVES.contains(word));
        let takes_loose_words = is_plain && (is_typical || is_yours || is_labelled || is_certain);
        phrase.iter().any(|word| if takes_loose_words { names_a_code(word) } else { is_code_word(word) })
            && (is_certain || is_typical && is_yours || !names_another_kind(phrase, is_typical || is_yours))
    };

    // "Your code is 4821", "code: 4821", "code 4821".
    let lead = words(before.trim_end().rsplit(['!', '?']).next().unwrap_or_default());
    // A bank describes the whole purchase between the word and the code.
    let lead = if is_typical { &lead[..] } else { &lead[lead.len().saturating_sub(PHRASE_WORDS)..] };
    let last = lead.iter().rev().find(|word| !ARTICLES.contains(word));
    let is_labelled =
        before.trim_end().ends_with([':', '-', '=']) || last.is_some_and(|word| names_a_code(word));
    let is_announced = is_labelled || last.is_some_and(|word| LINKING_WORDS.contains(word));
    // "4821 is your code", "4821 - your code".
    let sequel = &words_after[..words_after.len().min(PHRASE_WORDS)];
    let is_linked = after.trim_start().starts_with([':', '-', '='])
        || sequel.first().is_some_and(|word| LINKING_WORDS.contains(word));
    let is_explained =
        is_linked && sequel.iter().take(3).any(|word| POSSESSIVES.contains(word) || is_code_word(word));
    if is_announced && names_it(lead, is_labelled) || is_explained && names_it(sequel, false) {
        return Some(Verdict::Named);
    }

    let is_year = code.len() == 4 && (code.starts_with("19") || code.starts_with("20"));
    let is_nearby = is_typical && (names_it(lead, false) || names_it(sequel, false))
        || says_unspaced_code && (is_certain || !says(UNSPACED_OTHER_KINDS))
        || !is_year
            && is_plain
            && (is_certain || is_instruction && (is_typical || says(SIGNING_IN) || says(&["password"])));
    is_nearby.then_some(Verdict::Nearby)
}

/// By any word that can mean a code.
pub fn names_a_code(word: &str) -> bool {
    is_code_word(word) || LOOSE_CODE_WORDS.contains(&word)
}

/// German, Dutch and the Nordic languages join it to the word before, and others add endings to it.
fn is_code_word(word: &str) -> bool {
    CODE_WORDS.contains(&word)
        || CERTAIN_WORDS.contains(&word)
        || word.len() > 6 && COMPOUND_ENDINGS.iter().any(|ending| word.ends_with(ending))
        || CODE_STEMS
            .iter()
            .any(|stem| word.strip_prefix(stem).is_some_and(|ending| ending.chars().count() <= 4))
}

/// A door code, say. A sender's name may hold such a word too ("Your Post Office code"), so where the number looks
/// like a one-time code, only a word right `beside` the word for code counts.
fn names_another_kind(phrase: &[&str], beside: bool) -> bool {
    let is_other_kind = |word: &&str| {
        let kind = COMPOUND_ENDINGS.iter().find_map(|ending| word.strip_suffix(ending)).unwrap_or(word);
        OTHER_KINDS.contains(&kind)
    };
    if !beside {
        return phrase.iter().any(is_other_kind);
    }
    let phrase: Vec<&str> = phrase.iter().copied().filter(|word| !JOINERS.contains(word)).collect();
    let mut places = (0..phrase.len()).filter(|&at| names_a_code(phrase[at]));
    places
        .next_back()
        .is_some_and(|at| phrase[at.saturating_sub(1)..phrase.len().min(at + 2)].iter().any(is_other_kind))
}

/// An amount, a time, a phone or order number, or a piece of a longer number.
fn is_another_number(before: &str, code: &str, after: &str, words_before: &[&str]) -> bool {
    let joins_digits = |beside: &mut dyn Iterator<Item = char>| {
        matches!(beside.next(), Some('.' | ',' | ':' | '/' | '-'))
            && beside.next().is_some_and(char::is_numeric)
    };
    // Chinese puts no space after a comma, and the next clause often opens with a number of minutes.
    let ends_clause = after.strip_prefix([',', '.']).is_some_and(|rest| {
        code.len() >= 6 && after.starts_with(',')
            || rest.trim_start_matches(char::is_numeric).starts_with(['分', '秒', '小', '분'])
    });
    let (lead, sequel) = (before.trim_end_matches(' '), after.trim_start_matches(' '));
    let label = words_before.iter().rev().find(|word| !FILLERS.contains(word));
    // In "the code for your order: 482913", the label belongs to the code's name.
    let is_named = lead.ends_with(':') && words_before.iter().rev().take(5).any(|word| names_a_code(word));
    let is_labelled = !is_named
        && !lead.ends_with(['.', '!', '\n'])
        && label.is_some_and(|word| OTHER_LABELS.contains(word));
    let next_word = sequel.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    joins_digits(&mut before.chars().rev())
        || joins_digits(&mut after.chars()) && !ends_clause
        || lead.ends_with(CURRENCY_SIGNS)
        || before.ends_with('+')
        || before.ends_with("**") && !after.starts_with('*')
        || sequel.starts_with(CURRENCY_SIGNS)
        || sequel.starts_with(['%', '元', '円', '원', '年'])
        || UNITS.contains(&next_word)
        || is_labelled
}

fn words(folded: &str) -> Vec<&str> {
    // Scripts from Thai onwards put no space around a Latin word.
    folded.split(|c: char| !c.is_alphanumeric() || c >= '\u{0E00}').filter(|word| !word.is_empty()).collect()
}
