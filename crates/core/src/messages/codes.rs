//! Finds one-time codes in a message by its wording, and masks them.

#[rustfmt::skip]
mod wording;

use std::ops::Range;

use super::Content;
use crate::text::fold;
use wording::*;

pub const MASK: &str = "••••••";
/// How many characters on each side of a number are read to tell what it is.
const REACH: usize = 120;
/// Past this many numbers in one message, the rest are masked unread, which bounds the work.
const MAX_CANDIDATES: usize = 2_000;

/// The content with its codes masked, or `None` if it has none. `marked` are those that Messages itself found.
pub fn masked(content: &Content, marked: &[String]) -> Option<Content> {
    let mut codes: Vec<&str> = marked.iter().map(String::as_str).filter(|code| !code.is_empty()).collect();
    if codes.is_empty() && !content.texts().any(|text| text.contains(char::is_numeric)) {
        return None;
    }
    // Read as one text, because a subject may say what the number in the body is.
    let whole = content.texts().collect::<Vec<_>>().join("\n");
    let marked_count = codes.len();
    codes.extend(by_wording(&whole));
    if codes.is_empty() {
        return None;
    }
    let bare: std::collections::HashSet<String> = codes.iter().map(|code| without_separators(code)).collect();
    let mask = |text: &str| {
        let mut shown = String::with_capacity(text.len());
        let mut done = 0;
        for found in candidates(text).filter(|found| bare.contains(&without_separators(&text[found.clone()])))
        {
            shown.extend([&text[done..found.start], MASK]);
            done = found.end;
        }
        shown.push_str(&text[done..]);
        // A marked code may have any shape, and a link may repeat a code inside a longer token.
        let repeats = codes[marked_count..].iter().take(8).filter(|code| code.len() >= 6);
        codes[..marked_count].iter().chain(repeats).fold(shown, |shown, code| shown.replace(code, MASK))
    };
    Some(Content {
        text: mask(&content.text),
        subject: mask(&content.subject),
        transcript: mask(&content.transcript),
        has_masked_code: true,
        ..content.clone()
    })
}

fn by_wording(text: &str) -> impl Iterator<Item = &str> {
    candidates(text).enumerate().filter_map(move |(count, found)| {
        let (before, code, after) = (&text[..found.start], &text[found.clone()], &text[found.end..]);
        let start = before.char_indices().rev().nth(REACH).map_or(0, |(start, _)| start);
        let (before, after) = (&before[start..], crate::text::first_chars(after, REACH));
        (count >= MAX_CANDIDATES || is_code(&folded(before), code, &folded(after))).then_some(code)
    })
}

/// Wide commas and colons end a clause, and folded they would seem to join two numbers.
fn folded(text: &str) -> String {
    fold(&text.replace('，', ", ").replace('：', ": "))
}

/// Runs of 4 to 10 digits, or capitals and digits, whole or in equal groups: `482913`, `482 913`, `7KQ-4ZP`.
fn candidates(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_part = |c: char| c.is_ascii_alphanumeric() || c.is_numeric();
    let token_end =
        move |start: usize| text[start..].find(|c| !is_part(c)).map_or(text.len(), |end| start + end);
    let mut position = 0;
    std::iter::from_fn(move || {
        loop {
            let start = position + text[position..].find(is_part)?;
            position = token_end(start);
            let first = &text[start..position];
            if !first.contains(char::is_numeric) {
                continue;
            }
            let group = first.chars().count();
            while let Some(separator @ (' ' | '-' | '\u{A0}')) = text[position..].chars().next() {
                let next_start = position + separator.len_utf8();
                let next = &text[next_start..token_end(next_start)];
                let both_numbers = first.chars().chain(next.chars()).all(char::is_numeric);
                let continues = if separator == '-' { is_capitals(next) } else { both_numbers };
                if group > 5 || next.chars().count() != group || !continues {
                    break;
                }
                position = next_start + next.len();
            }
            let length = text[start..position].chars().filter(|c| is_part(*c)).count();
            if (4..=10).contains(&length) && (is_capitals(first) || group >= 6) {
                return Some(start..position);
            }
        }
    })
}

fn is_capitals(token: &str) -> bool {
    !token.contains(|c: char| c.is_ascii_lowercase())
}

fn without_separators(code: &str) -> String {
    code.chars().filter(|c| c.is_alphanumeric()).collect()
}

/// `before` and `after` are folded.
fn is_code(before: &str, code: &str, after: &str) -> bool {
    // The line that binds a code to a site: `@example.com #482913`.
    let line = before.rsplit('\n').next().unwrap_or_default();
    if line.starts_with('@') && line.ends_with(" #") && line.contains('.') && line.matches(' ').count() == 1 {
        return true;
    }
    let (words_before, words_after) = (words(before), words(after));
    let all_words = || words_before.iter().chain(&words_after);
    let says =
        |phrases: &[&str]| phrases.iter().any(|phrase| before.contains(phrase) || after.contains(phrase));
    let names_a_code = all_words().any(|word| is_code_word(word)) || says(UNSPACED_CODE_WORDS);
    let is_certain = all_words().any(|word| CERTAIN_WORDS.contains(word))
        || says(CERTAIN_PHRASES)
        || names_a_code && says(SIGNING_IN);
    let is_instruction = || words_before.last().is_some_and(|word| IMPERATIVES.contains(word));
    if !(names_a_code || is_certain || is_instruction()) || is_another_number(before, after, &words_before) {
        return false;
    }
    let names_its_code = |words: &[&str]| {
        let has = |test: &dyn Fn(&str) -> bool| words.iter().any(|word| test(word));
        has(&|word| is_code_word(word) || CERTAIN_WORDS.contains(&word))
            && (is_certain || !has(&is_other_kind))
    };
    // "Your code is 4821", "code: 4821", "code 4821".
    let sentence = words(before.trim_end().rsplit(['!', '?']).next().unwrap_or_default());
    let lead = &sentence[sentence.len().saturating_sub(8)..];
    let is_announced = before.trim_end().ends_with([':', '-', '='])
        || lead.last().is_some_and(|word| LINKING_WORDS.contains(word) || is_code_word(word));
    // "4821 is your code".
    let sequel = &words_after[..words_after.len().min(8)];
    let is_explained = sequel.first().is_some_and(|word| LINKING_WORDS.contains(word))
        && sequel.iter().take(3).any(|word| POSSESSIVES.contains(word));
    let is_beside_keyword = is_announced && names_its_code(lead)
        || is_explained && names_its_code(sequel)
        || says(UNSPACED_CODE_WORDS) && !says(UNSPACED_OTHER_KINDS);
    let is_year = code.len() == 4 && (code.starts_with("19") || code.starts_with("20"));
    let is_plain = code.chars().all(|c| !c.is_ascii_alphabetic()) || code.len() >= 6 && is_capitals(code);
    is_beside_keyword || !is_year && is_plain && (is_certain || is_instruction() && says(SIGNING_IN))
}

/// An amount, a time, a phone or order number, or a piece of a longer number.
fn is_another_number(before: &str, after: &str, words_before: &[&str]) -> bool {
    let joins_digits = |beside: &mut dyn Iterator<Item = char>| {
        matches!(beside.next(), Some('.' | ',' | ':' | '/' | '-'))
            && beside.next().is_some_and(char::is_numeric)
    };
    let (lead, sequel) = (before.trim_end_matches(' '), after.trim_start_matches(' '));
    let label = words_before.iter().rev().find(|word| !FILLERS.contains(word));
    let is_labelled =
        !lead.ends_with(['.', '!', '\n']) && label.is_some_and(|word| OTHER_LABELS.contains(word));
    let next_word = sequel.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    joins_digits(&mut before.chars().rev())
        || joins_digits(&mut after.chars())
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

/// German, Dutch and the Nordic languages join it to the word before.
fn is_code_word(word: &str) -> bool {
    CODE_WORDS.contains(&word)
        || word.len() > 8 && COMPOUND_ENDINGS.iter().any(|ending| word.ends_with(ending))
}

fn is_other_kind(word: &str) -> bool {
    let kind = COMPOUND_ENDINGS.iter().find_map(|ending| word.strip_suffix(ending)).unwrap_or(word);
    OTHER_KINDS.contains(&kind)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str) -> String {
        masked(&Content { text: text.into(), ..Content::default() }, &[])
            .map_or(text.into(), |masked| masked.text)
    }

    #[test]
    fn codes_are_masked_and_the_numbers_beside_them_stay() {
        for text in [
            "Your verification code is «482913». It expires in 10 minutes.",
            "«482913» is your Example code",
            "G-«482913» is your Example verification code.",
            "Your Example code: «482-913». Don't share it",
            "Your code is «2019»",
            "Code «4821»",
            "Use «482 913» to sign in.",
            "Enter «4821» to verify your number",
            "Your login code is «7KQ4ZP»",
            "Your code is «a8f3k2»",
            "Your Example Account code is: «482913»\n\n@example.com #«482913»",
            "OTP for the purchase of $1250 on the card ending in 7731 is «482913». Call 0800-555-0199. © 2027",
            "«482913» is the OTP for your order 55512345",
            "Your temporary PIN is «4821»",
            "Your code is «482913», or tap https://example.com/v/«482913»abcde",
            "O seu código de verificação é «482913»",
            "Tu código de Example es «482913». No lo compartas.",
            "Votre code de sécurité : «482 913»",
            "Ihr Bestätigungscode lautet «482913»",
            "Die mTAN für Ihre Überweisung über 1200 EUR lautet «482913»",
            "Il tuo codice è «482913»",
            "Je verificatiecode is «482913»",
            "Din engångskod är «482913»",
            "Twój kod to «482913»",
            "Doğrulama kodunuz: «482913»",
            "Ваш код подтверждения: «4821»",
            "【示例】您的验证码是«482913»，5分钟内有效",
            "認証コード：«４８２９１３»",
            "[예시] 인증번호 [«482913»]를 입력해 주세요",
            "رمز التحقق الخاص بك هو «٤٨٢٩١٣»",
            "קוד האימות שלך הוא «482913»",
            "आपका ओटीपी «482913» है",
            "รหัสยืนยันของคุณคือ «482913»",
            "Mã xác minh của bạn là «482913»",
            "Kode verifikasi Anda «482913»",
        ] {
            let expected: Vec<&str> = text.split(['«', '»']).step_by(2).collect();
            assert_eq!(shown(&text.replace(['«', '»'], "")), expected.join(MASK));
        }
    }

    #[test]
    fn ordinary_numbers_stay() {
        for text in [
            "482913",
            "See you at 1830, room 4821",
            "The rent is 1250 from March 2027",
            "My zip code is 94110",
            "The postcode is 2000",
            "O código postal é 1100-148",
            "The door code is 4821",
            "Use promo code SAVE2027 for 20% off",
            "It fails with error code 5003",
            "I pushed the code for ticket 4821",
            "We wrote 12000 lines of code in 2026",
            "Dress code is smart, call me on 202-555-0142",
            "Your order 482913 has shipped on flight TP1234",
            "Your booking confirmation code is HX4T9Q",
            "Can you verify that the total is 4821?",
            "郵便番号は1000001です",
        ] {
            assert_eq!(shown(text), text);
        }
    }

    #[test]
    fn a_marked_code_is_masked_in_any_spelling_and_field() {
        let content =
            Content { subject: "482913".into(), text: "482 913, 77123".into(), ..Content::default() };
        let masked = masked(&content, &["482913".into()]).unwrap();
        assert_eq!((masked.subject.as_str(), masked.text), (MASK, format!("{MASK}, 77123")));
    }
}
