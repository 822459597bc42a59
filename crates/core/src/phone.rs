//! Phone numbers and other handles, compared the same way everywhere.

use phonenumber::country::Id;

use crate::{Error, Result};

/// Where national numbers belong. Without one, only numbers that start with `+` have an E.164 form.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Region(Option<Id>);

impl Region {
    pub fn named(code: &str) -> Result<Region> {
        let id = code.trim().to_ascii_uppercase().parse().map_err(|_| {
            Error::invalid(format!(
                "\"{code}\" is not a known region. Use a two-letter code such as PT or US."
            ))
        })?;
        Ok(Region(Some(id)))
    }

    /// `+` and digits, without the extension. The number need not be in service.
    pub fn e164(self, typed: &str) -> Option<String> {
        let number = without_extension(typed);
        let digits = digits(number);
        let international =
            number.trim_start_matches(|c: char| !c.is_ascii_digit() && c != '+').starts_with('+');
        if international && number.len() == digits.len() + 1 {
            return (8..=15).contains(&digits.len()).then(|| number.to_owned());
        }
        if digits.len() < 7 || (!international && self.0.is_none()) {
            return None;
        }
        let parsed = phonenumber::parse(self.0, number).ok()?;
        Some(format!("+{}{}", parsed.code().value(), parsed.national()))
    }

    /// Equal for two spellings of one phone number or e-mail address, and never empty.
    pub fn handle_key(self, typed: &str) -> Option<String> {
        let typed = typed.trim();
        if typed.contains('@') || !typed.contains(|c: char| c.is_ascii_digit()) {
            return (!typed.is_empty()).then(|| typed.to_lowercase());
        }
        Some(self.e164(typed).unwrap_or_else(|| digits(without_extension(typed))))
    }
}

pub fn digits(text: &str) -> String {
    text.chars().filter(char::is_ascii_digit).collect()
}

pub fn without_extension(typed: &str) -> &str {
    let number = typed.trim();
    let number = number.strip_prefix("tel:").unwrap_or(number);
    number.split([';', ',']).next().unwrap_or(number).trim()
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
