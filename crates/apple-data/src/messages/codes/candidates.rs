//! Finds what has the shape of a code.

use std::ops::Range;

use homeport_core::text::fold;

use super::context::names_a_code;
use super::phrases::FIRST_UNSPACED;
use super::wording::{LINKING_WORDS, NOT_CODES};

/// Runs of 4 to 10 digits or letters, whole or in equal groups: `482913`, `482 913`, `KQX-4ZP`, `QWERT`.
pub fn candidates(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut position = 0;
    std::iter::from_fn(move || {
        loop {
            let start = position + text[position..].find(is_part)?;
            let (before, first) = (&text[..start], first_token(&text[start..]));
            position = start + first.len();
            if let Some(code) = irregular(&text[start..], first).filter(|_| is_introduced(before)) {
                position = start + code.len();
                return Some(start..position);
            }
            let (has_digit, group) = (first.contains(char::is_numeric), first.chars().count());
            if !has_digit && !is_capitals(first) {
                if (4..=10).contains(&group) && ends_a_clause(&text[position..]) && is_introduced(before) {
                    return Some(start..position);
                }
                continue;
            }
            if has_digit || group >= 3 && !is_word(first) {
                position += further_groups(before, first, &text[position..]);
            }
            let code = &text[start..position];
            let is_plausible = || match code.contains(char::is_numeric) {
                true => is_capitals(first) || group >= 6,
                false => !text[position..].starts_with(is_letter) && !before.ends_with(is_letter),
            };
            if (4..=10).contains(&code.chars().filter(|c| is_part(*c)).count()) && is_plausible() {
                return Some(start..position);
            }
        }
    })
}

/// A looser shape, for what fills the rest of a clause: `a8f3k`, `xq-77z`, `hq7 x2m`, `48-2913`.
fn irregular<'a>(text: &'a str, first: &str) -> Option<&'a str> {
    let is_mixed = |token: &str| token.contains(char::is_numeric) && !token.chars().all(char::is_numeric);
    let rest = &text[first.len()..];
    let second = match rest.split_at_checked(1) {
        Some(("-", rest)) => first_token(rest),
        Some((" ", rest)) if is_mixed(first) && is_mixed(first_token(rest)) => first_token(rest),
        _ => "",
    };
    let code = &text[..first.len() + if second.is_empty() { 0 } else { 1 + second.len() }];
    let is_code_like = (5..=9).contains(&code.chars().count()) && code.contains(char::is_numeric);
    (is_code_like && ends_a_clause(&text[code.len()..])).then_some(code)
}

/// How many bytes of `rest` continue the code that starts with `first`.
fn further_groups(before: &str, first: &str, rest: &str) -> usize {
    let (group, mut end) = (first.chars().count(), 0);
    let is_number = |token: &str| token.chars().all(char::is_numeric);
    while let Some(separator @ (' ' | '-' | '\u{A0}' | '\u{2009}' | '\u{2011}' | '\u{202F}')) =
        rest[end..].chars().next()
    {
        let next = first_token(&rest[end + separator.len_utf8()..]);
        let continues = || match separator {
            '-' | '\u{2011}' => is_capitals(next),
            _ if is_number(first) && is_number(next) => true,
            // Capitals after a space are as often a word, as in "4821 FROM".
            _ => {
                let is_mixed = first.contains(char::is_numeric) && !is_number(first);
                let is_code_like = group >= 3 && is_capitals(first) && is_capitals(next) && !is_word(next);
                is_code_like && (is_mixed || (group == 3 || !is_number(first)) && is_introduced(before))
            }
        };
        if group > 5 || next.chars().count() != group || !continues() {
            break;
        }
        end += separator.len_utf8() + next.len();
    }
    end
}

/// Whether what follows comes after a colon, or after a word such as "is".
fn is_introduced(before: &str) -> bool {
    let lead = before.trim_end_matches([' ', '\n', '"', '“', '«']);
    let last_word = || lead.rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    lead.len() < before.len() && lead.ends_with(':')
        || lead.ends_with('：')
        || last_word().len() <= 12 && LINKING_WORDS.contains(&&*fold(last_word()))
}

fn ends_a_clause(after: &str) -> bool {
    let mut rest = after.trim_start_matches(['"', '”', '»', ' ']).chars();
    match rest.next() {
        Some('.' | ',' | '!') => rest.next().is_none_or(char::is_whitespace),
        next => matches!(next, None | Some('\n' | '(' | '，' | '。')),
    }
}

/// Whether these letters are known to be a word, and so no code.
pub fn is_word(token: &str) -> bool {
    let folded = token.to_ascii_lowercase();
    NOT_CODES.contains(&&*folded) || names_a_code(&folded)
}

pub fn is_capitals(token: &str) -> bool {
    !token.contains(|c: char| c.is_ascii_lowercase())
}

fn first_token(text: &str) -> &str {
    text.find(|c| !is_part(c)).map_or(text, |end| &text[..end])
}

fn is_part(character: char) -> bool {
    character.is_ascii_alphanumeric() || character.is_numeric()
}

/// One that would make the ASCII beside it a part of a longer word.
fn is_letter(character: char) -> bool {
    character.is_alphabetic() && character < FIRST_UNSPACED
}
