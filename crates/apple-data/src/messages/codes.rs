//! Finds one-time codes in a message by its wording, and masks them.

mod context;
#[rustfmt::skip]
mod wording;

use std::ops::Range;

use homeport_core::messages::Content;
use homeport_core::text::{first_chars, fold};

use context::{Verdict, judge, names_a_code};

pub const MASK: &str = "••••••";
/// How many characters on each side of a number are read to tell what it is.
const REACH: usize = 120;
/// Past this many numbers in one message, the rest are masked unread, which bounds the work.
const MAX_CANDIDATES: usize = 2_000;

/// The content with its codes masked, or `None` if it has none. `marked` are those that Messages itself found.
pub fn masked(content: &Content, marked: &[String]) -> Option<Content> {
    let mut codes: Vec<&str> = marked.iter().map(String::as_str).filter(|code| !code.is_empty()).collect();
    if codes.is_empty() && !content.texts().any(may_hold_a_code) {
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

fn may_hold_a_code(text: &str) -> bool {
    let joins_capitals = |(at, _)| {
        text[..at].ends_with(|c: char| c.is_ascii_uppercase())
            && text[at + 1..].starts_with(|c: char| c.is_ascii_uppercase())
    };
    let is_telling = |byte: u8| byte.is_ascii_digit() | !byte.is_ascii() | (byte == b'-');
    // Most texts end here, and a loop that never stops early is vectorised.
    if !text.bytes().fold(false, |any, byte| any | is_telling(byte)) {
        return false;
    }
    text.contains(char::is_numeric) || text.match_indices('-').any(joins_capitals)
}

fn by_wording(text: &str) -> Vec<&str> {
    let judged = candidates(text).enumerate().filter_map(|(count, found)| {
        let (before, code, after) = (&text[..found.start], &text[found.clone()], &text[found.end..]);
        if count >= MAX_CANDIDATES {
            return Some((code, Verdict::Named));
        }
        let start = before.char_indices().rev().nth(REACH).map_or(0, |(start, _)| start);
        let (before, after) = (&before[start..], first_chars(after, REACH));
        Some((code, judge(&folded(before), code, &folded(after))?))
    });
    let judged: Vec<_> = judged.collect();
    // Once a message has named a full-length code, a short number that merely stands near it is something else.
    let is_full = |code: &str| code.chars().count() >= 6;
    let is_settled = judged.iter().any(|&(code, verdict)| verdict == Verdict::Named && is_full(code));
    let codes = judged
        .into_iter()
        .filter(|&(code, verdict)| verdict == Verdict::Named || is_full(code) || !is_settled);
    codes.map(|(code, _)| code).collect()
}

/// Wide commas and colons end a clause, and folded they would seem to join two numbers.
fn folded(text: &str) -> String {
    fold(&text.replace('，', ", ").replace('：', ": "))
}

/// Runs of 4 to 10 digits, or capitals and digits, whole or in equal groups: `482913`, `482 913`, `KQX-4ZP`.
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
            let has_digit = first.contains(char::is_numeric);
            let opens_groups = || {
                text[position..].starts_with('-')
                    && first.len() >= 3
                    && is_capitals(first)
                    && !names_a_code(&fold(first))
            };
            if !has_digit && !opens_groups() {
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
            if (4..=10).contains(&length)
                && (is_capitals(first) || group >= 6)
                && (has_digit || length > group)
            {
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
            "验证码«482913»,5分钟内有效",
            "验证码«4821»,10分钟内有效",
            "«482913» — ваш код Telegram",
            "«4821» – Ihr Code für PayPal",
            "Your Booking.com code is «482913»",
            "Your Booking.com code is «HX4T9Q»",
            "Your Post Office code is «4821»",
            "Your Tax account code is «482913»",
            "Your Slack confirmation code is «KQX-4ZP»",
            "Your Slack confirmation code is «KQX-MZP»",
            "CODE-«4821»",
            "Le code à saisir pour votre achat de 59,00 EUR est «80214467»",
            "Security alert: «4821» is the code",
            "Geben Sie «902217» ein, um sich anzumelden.",
            "Votre code Doctolib est le «482913»",
            "Votre code est le «4821»",
            "Ваш пароль: «482913». Никому не сообщайте",
            "Sua senha de acesso é «482913»",
            "TAN: «482913»",
            "Az Ön ellenőrző kódja: «482913»",
            "Cod de verificare «4821»",
            "Your OTP is «482913». It lasts 1800 seconds, and 72345 answers questions",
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
            "Use code SAVE20 at checkout",
            "Use code WELCOME10 for 10% off",
            "Alarm code 4821",
            "Code for the lockbox is 4821",
            "O código do portão é 4821",
            "ドアのコードは4821です",
            "Security says the door code is 4821",
            "Your confirmation code is HX4T9Q for flight UA1234",
            "レコードを3500で買った",
            "股票代码600519涨了",
            "The cod is 1200 a kilo",
            "Two-step class at 1830 tonight",
            "Ana got her MFA from Yale, thesis was 30000 words",
            "The wifi password is 48291377",
        ] {
            assert_eq!(shown(text), text);
        }
    }

    #[test]
    fn the_wording_is_folded() {
        let lists = include_str!("codes/wording.rs");
        for entry in lists.split('"').skip(1).step_by(2) {
            assert_eq!(fold(entry), entry);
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
