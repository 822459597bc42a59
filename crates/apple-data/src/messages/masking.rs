//! Applies the rule for codes to a message: which of its spellings a caller gets, and when.

use std::borrow::Cow;

use homeport_core::messages::{Concealed, Content};
use jiff::Timestamp;

use super::codes::{Age, Codes, FRESH_FOR};
use super::nanoseconds;

/// Fixed once for each call, so that what it finds and what it shows agree.
#[derive(Debug, Clone, Copy)]
pub enum Masking {
    Off,
    /// Messages written after this, in nanoseconds since 2001, are fresh. That includes any dated in the future.
    On {
        fresh_after: i64,
    },
}

impl Masking {
    pub fn new(hidden: &Concealed, now: Timestamp) -> Self {
        match hidden.show_one_time_codes {
            true => Masking::Off,
            false => Masking::On { fresh_after: nanoseconds(now - FRESH_FOR) },
        }
    }
}

/// A message's content with its codes masked, where that differs.
#[derive(Default)]
pub struct Masked {
    /// `None` unless it has a code that is always masked.
    pub old: Option<Content>,
    /// `None` unless it has a doubtful code.
    pub fresh: Option<Content>,
}

impl Masked {
    /// `marked` are the codes that Messages itself found.
    pub fn of(content: &Content, marked: &[String]) -> Self {
        let Content { subject, text, transcript, .. } = content;
        // Read as one text, because a subject may say what the number in the body is.
        let (whole, text_start) = match subject.is_empty() && transcript.is_empty() {
            true => (Cow::from(text), 0),
            false => (format!("{subject}\n{text}\n{transcript}").into(), subject.len() + 1),
        };
        let codes = Codes::find(&whole, marked);
        let at = |age| Content {
            subject: codes.masked_part(0..subject.len(), age),
            text: codes.masked_part(text_start..text_start + text.len(), age),
            transcript: codes.masked_part(whole.len() - transcript.len()..whole.len(), age),
            has_masked_code: true,
            ..*content
        };
        Self {
            old: codes.any(Age::Old).then(|| at(Age::Old)),
            fresh: codes.any_doubtful().then(|| at(Age::Fresh)),
        }
    }
}
