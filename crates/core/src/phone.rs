//! Phone numbers and other handles, compared the same way everywhere.
//!
//! The `phonenumber` crate supplies the numbering plans, through build.rs. Its parser is not used: it takes the
//! home region's trunk prefix off foreign numbers too.

use std::borrow::Cow;
use std::sync::OnceLock;

use regex_lite::Regex;

use crate::text::{fold, nfc};
use crate::{Error, Result};

/// Anything shorter is a short code or an internal number.
const MIN_FULL_DIGITS: usize = 7;
const E164_DIGITS: std::ops::RangeInclusive<usize> = 8..=15;

include!(concat!(env!("OUT_DIR"), "/plans.rs"));

struct Plan {
    region: &'static str,
    country_code: &'static str,
    exit_code: Option<Prefix>,
    trunk_prefix: Option<&'static str>,
    /// Where there is more to a trunk prefix than fixed digits.
    trunk_pattern: Option<Prefix>,
    trunk_rewrite: Option<&'static str>,
    /// Of a whole national number.
    lengths: &'static [usize],
}

/// A pattern for the start of a number, compiled when first used.
struct Prefix(&'static str, OnceLock<Regex>);

impl Prefix {
    fn regex(&self) -> &Regex {
        self.1.get_or_init(|| Regex::new(self.0).expect("a test compiles every plan"))
    }
}

/// Where national numbers belong. Without one, only numbers that start with `+` have an E.164 form.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Region(Option<usize>);

impl Region {
    pub fn named(code: &str) -> Result<Region> {
        let found = PLANS.iter().position(|plan| plan.region.eq_ignore_ascii_case(code.trim()));
        let plan = found.ok_or_else(|| {
            Error::invalid(format!(
                "\"{code}\" is not a known region. Use a two-letter code such as PT or US."
            ))
        })?;
        Ok(Region(Some(plan)))
    }

    /// `+` and digits, without the extension. The number need not be in service, but a national one must be whole:
    /// an area code is never guessed.
    pub fn e164(self, typed: &str) -> Option<String> {
        let number = without_extension(typed);
        if !is_number(number) {
            return None;
        }
        let digits = digits(number);
        if has_plus(number) {
            return international(&digits);
        }
        if digits.len() < MIN_FULL_DIGITS || digits.len() > 2 * E164_DIGITS.end() {
            return None;
        }
        national(&PLANS[self.0?], &digits)
    }

    /// Equal for two spellings of one phone number or e-mail address, and never empty.
    pub fn handle_key(self, typed: &str) -> Option<String> {
        let typed = without_filter_suffix(typed);
        let number = without_extension(typed);
        if typed.contains('@') || !is_number(number) {
            return (!typed.is_empty()).then(|| nfc(typed).to_lowercase());
        }
        Some(self.e164(number).unwrap_or_else(|| digits(number)))
    }

    /// Like [`handle_key`](Self::handle_key), but two extensions of one switchboard differ.
    pub fn line_key(self, typed: &str) -> Option<String> {
        let key = self.handle_key(typed)?;
        let number = without_extension(typed);
        let extension = digits(typed).split_off(digits(number).len());
        Some(if extension.is_empty() || !is_number(number) { key } else { format!("{key};{extension}") })
    }
}

fn international(digits: &str) -> Option<String> {
    if !E164_DIGITS.contains(&digits.len()) || digits.starts_with('0') {
        return None;
    }
    let (code, mut rest) = digits.split_at(country_code_len(digits));
    // People write +44 (0)20…, but in Italy the zero belongs to the number.
    if let Some(after_zero) = rest.strip_prefix('0')
        && PLANS.iter().any(|plan| plan.country_code == code && plan.trunk_prefix == Some("0"))
    {
        rest = after_zero;
    }
    Some(format!("+{code}{rest}"))
}

/// No country code starts another, so the first two digits tell its length.
fn country_code_len(digits: &str) -> usize {
    match digits[..2].parse().unwrap_or(0) {
        10..=19 | 70..=79 => 1,
        21..=26 | 28 | 29 | 35 | 37 | 38 | 42 | 50 | 59 | 67..=69 | 80 | 83 | 85 | 87..=89 | 96 | 97 | 99 => {
            3
        }
        _ => 2,
    }
}

fn national(plan: &Plan, digits: &str) -> Option<String> {
    let exit_code = plan.exit_code.as_ref().and_then(|prefix| prefix.regex().find(digits));
    if let Some(number) = exit_code.and_then(|found| international(&digits[found.end()..])) {
        return Some(number);
    }
    let code = plan.country_code;
    let without_trunk = without_trunk_prefix(plan, digits);
    let readings = [without_trunk.as_deref(), Some(digits), digits.strip_prefix(code)];
    let number = readings.into_iter().flatten().find(|reading| plan.lengths.contains(&reading.len()))?;
    international(&format!("{code}{number}"))
}

/// Some plans rewrite what follows the prefix too, as Argentina's does for mobiles.
fn without_trunk_prefix<'a>(plan: &Plan, digits: &'a str) -> Option<Cow<'a, str>> {
    let Some(pattern) = plan.trunk_pattern.as_ref().map(Prefix::regex) else {
        return digits.strip_prefix(plan.trunk_prefix?).map(Cow::from);
    };
    let groups = pattern.captures(digits)?;
    Some(match plan.trunk_rewrite {
        Some(rule) if groups.get(groups.len() - 1).is_some() => pattern.replace(digits, rule),
        _ => digits[groups[0].len()..].into(),
    })
}

/// Whether `typed` could be `e164` without its country code. For lookups that have no region to go by.
pub fn could_be_national(typed: &str, e164: &str) -> bool {
    let digits = digits(without_extension(typed));
    let national = digits.trim_start_matches('0');
    !has_plus(typed) && national.len() > MIN_FULL_DIGITS && e164.ends_with(national)
}

/// Digits and punctuation only, unlike a sender's name such as `Bank24`.
pub fn is_number(text: &str) -> bool {
    let text = without_filter_suffix(text);
    text.chars().any(|c| digit(c).is_some()) && !text.chars().any(char::is_alphabetic)
}

/// Long enough to be one person's, unlike a short code or an internal number.
pub fn is_whole_number(typed: &str) -> bool {
    let number = without_extension(typed);
    is_number(number) && digits(number).len() >= MIN_FULL_DIGITS
}

fn has_plus(number: &str) -> bool {
    number.chars().take_while(|&c| digit(c).is_none()).any(|c| matches!(c, '+' | '＋'))
}

/// Three to eight digits and nothing else.
pub fn is_short_code(typed: &str) -> bool {
    let typed = without_filter_suffix(typed);
    (3..=8).contains(&typed.len()) && typed.bytes().all(|byte| byte.is_ascii_digit())
}

/// The digits, in ASCII whatever script they were typed in.
pub fn digits(text: &str) -> String {
    text.chars().filter_map(digit).collect()
}

fn digit(character: char) -> Option<char> {
    // Arabic, Persian, Devanagari, Bengali, Thai and full-width.
    const ZEROS: [char; 7] = ['0', '٠', '۰', '०', '০', '๐', '０'];
    ZEROS.iter().find_map(|&zero| char::from_digit(u32::from(character).checked_sub(zero.into())?, 10))
}

/// Trimmed, and without the tag that iOS adds to a sender whose messages it filters: `(smsft)`, `(smsfp)`,
/// `(smsft_fi)`, `(filtered)` and the like.
pub fn without_filter_suffix(handle: &str) -> &str {
    let is_tag = |tag: &str| {
        tag.eq_ignore_ascii_case("filtered")
            || tag.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("smsf"))
                && tag.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
    };
    let mut handle = handle.trim();
    while let Some((sender, tag)) = handle.strip_suffix(')').and_then(|rest| rest.rsplit_once('('))
        && !sender.is_empty()
        && is_tag(tag)
    {
        handle = sender.trim_end();
    }
    handle
}

/// Without `tel:`, and without what follows a whole number: `;ext=2`, `,,2`, `x2` or a remark.
pub fn without_extension(typed: &str) -> &str {
    let typed = without_filter_suffix(typed);
    let number =
        typed.split_at_checked(4).filter(|(scheme, _)| fold(scheme) == "tel:").map_or(typed, |s| s.1);
    let number = number.split([';', ',']).next().unwrap_or(number);
    let before_words = number.split(|c: char| c.is_alphabetic() || c == '#').next().unwrap_or(number);
    let is_whole = before_words.chars().filter_map(digit).count() >= MIN_FULL_DIGITS;
    if is_whole { before_words } else { number }.trim()
}

/// A handle as the allowlist compares it. No country code is inferred.
pub fn literal_handle(typed: &str) -> String {
    let typed = typed.trim().to_lowercase();
    if typed.contains('@') {
        typed
    } else {
        typed.chars().filter(|c| c.is_ascii_digit() || *c == '+').collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_get_their_own_country() {
        for (region, typed, expected) in [
            ("GB", "07700 900482", Some("+447700900482")),
            ("GB", "+44 (0)7700 900482", Some("+447700900482")),
            ("GB", "447700900482", Some("+447700900482")),
            ("GB", "001 770 090 0482", Some("+17700900482")),
            ("GB", "+39 02 1234 5678", Some("+390212345678")),
            ("GB", "\u{202A}+1 (202) 555‑0111\u{202C}", Some("+12025550111")),
            ("US", "1-202-555-0111 x12", Some("+12025550111")),
            ("US", "TEL:+1-202-555-0111;ext=4", Some("+12025550111")),
            ("US", "011 49 151 2345 6789", Some("+4915123456789")),
            ("US", "+49 151 2345 6789", Some("+4915123456789")),
            ("US", "555-0101", None),
            ("US", "1-800-FLOWERS", None),
            ("IT", "02 1234 5678", Some("+390212345678")),
            ("RU", "800 555 35 35", Some("+78005553535")),
            ("RU", "8 800 555 35 35", Some("+78005553535")),
            ("AR", "011 15 2345 6789", Some("+5491123456789")),
            ("BR", "0 21 11 96123 4567", Some("+5511961234567")),
            ("EG", "٠١٠٠١٢٣٤٥٦٧", Some("+201001234567")),
        ] {
            assert_eq!(Region::named(region).unwrap().e164(typed).as_deref(), expected, "{region} {typed}");
        }
        assert_eq!(Region::default().e164("202 555 0111"), None);
    }

    #[test]
    fn every_regions_example_mobile_is_read_in_both_forms() {
        for prefix in PLANS.iter().flat_map(|plan| plan.exit_code.iter().chain(&plan.trunk_pattern)) {
            prefix.regex();
        }
        for plan in phonenumber::metadata::DATABASE.iter() {
            let example = plan.descriptors().mobile().and_then(|mobile| mobile.example());
            let (Ok(region), Some(example)) = (Region::named(plan.id()), example) else { continue };
            let full = format!("+{}{example}", plan.country_code());
            if example.len() >= MIN_FULL_DIGITS {
                let at_home = format!("{}{example}", plan.national_prefix().unwrap_or_default());
                assert_eq!(country_code_len(&full[1..]), plan.country_code().to_string().len());
                assert_eq!(region.e164(&at_home).as_ref(), Some(&full), "{}", plan.id());
                assert_eq!(Region::default().e164(&full), Some(full));
            }
        }
    }

    #[test]
    fn a_filter_suffix_does_not_make_another_sender() {
        let region = Region::named("GB").unwrap();
        for sender in ["56249", "+447700900482", "07700 900482", "AX-BANK24", "alerts@example.com"] {
            for suffix in
                ["(smsft)", "(smsfp)", "(smsft_fi)", " (SMSFT_RM)", "(filtered)", "(smsft)(smsfp_of)"]
            {
                let tagged = format!("{sender}{suffix}");
                assert_eq!(region.handle_key(&tagged), region.handle_key(sender), "{tagged}");
                assert_eq!(is_number(&tagged), is_number(sender), "{tagged}");
            }
        }
        assert_ne!(region.handle_key("Shop (north)"), region.handle_key("Shop"));
        assert!(region.handle_key("(smsft)").is_some());
    }

    #[test]
    fn different_handles_have_different_keys() {
        let region = Region::default();
        assert_ne!(region.handle_key("Bank24"), region.handle_key("Shop24"));
        assert_ne!(region.line_key("+12025550100;ext=1"), region.line_key("+12025550100 x2"));
        assert_eq!(region.line_key("+12025550100;ext=2"), region.line_key("+1 202 555 0100 x2"));
    }
}
