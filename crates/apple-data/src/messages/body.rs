//! A message's text and the attributes that matter, from its `attributedBody`.

use super::typedstream::{Archive, Value};

/// More than any real run has. One dictionary could otherwise be walked once for every run.
const MAX_ATTRIBUTES: usize = 64;
pub const MAX_MARKED_CODES: usize = 8;

#[derive(Debug, Clone, PartialEq)]
pub struct Body<'a> {
    pub text: &'a str,
    pub runs: Vec<Run<'a>>,
}

/// Texts are unchecked UTF-8.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Run<'a> {
    pub text: &'a str,
    /// Which bubble it belongs to.
    pub part: Option<i64>,
    pub attachment_guid: Option<&'a [u8]>,
    pub transcript: Option<&'a [u8]>,
    /// Messages took this run for a one-time code. Empty if it does not say which.
    pub code: Option<&'a [u8]>,
}

impl<'a> Body<'a> {
    /// Takes any bytes, in time linear in their size. `None` unless they are a whole attributed string.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let archive = Archive::parse(bytes)?;
        let mut fields = archive.fields(archive.root());
        let text = str::from_utf8(archive.string(fields.next()?)?).ok()?;
        let mut runs: Vec<Run<'a>> = Vec::new();
        // For each set of attributes, the run that first had it.
        let mut sets: Vec<usize> = Vec::new();
        let mut rest = text;
        while let Some(set) = fields.next() {
            let (Value::Integer(set), Value::Integer(units)) = (set, fields.next()?) else { return None };
            let attributes = match sets.get(usize::try_from(set).ok()?.checked_sub(1)?) {
                Some(&first) => runs[first],
                None => {
                    sets.push(runs.len());
                    attributes(&archive, fields.next()?)
                }
            };
            let (own, later) = rest.split_at(utf16_offset(rest, units.try_into().ok()?));
            runs.push(Run { text: own, ..attributes });
            rest = later;
        }
        if !rest.is_empty() {
            runs.push(Run { text: rest, ..Run::default() });
        }
        Some(Body { text, runs })
    }

    /// Each code as Messages understood it and, if that differs, as it is written.
    pub fn marked_codes(&self) -> Vec<String> {
        let mut codes = Vec::new();
        for (written, code) in
            self.runs.iter().filter_map(|run| Some((run.text, run.code?))).take(MAX_MARKED_CODES)
        {
            let code = String::from_utf8_lossy(code);
            if code.is_empty() || !written.contains(&*code) {
                codes.push(written.trim().to_owned());
            }
            codes.push(code.into_owned());
        }
        // No real code is this short or looks like the mask, and either would be replaced all over the text.
        codes.retain(|code| code.len() >= 3 && !code.contains('•'));
        codes
    }
}

fn attributes<'a>(archive: &Archive<'a>, dictionary: Value<'a>) -> Run<'a> {
    let mut run = Run::default();
    for (key, value) in archive.entries(dictionary).take(MAX_ATTRIBUTES) {
        match key {
            b"__kIMMessagePartAttributeName" => {
                if let Some(Value::Integer(part)) = archive.number(value) {
                    run.part = Some(part);
                }
            }
            b"__kIMFileTransferGUIDAttributeName" => run.attachment_guid = archive.string(value),
            b"IMAudioTranscription" => run.transcript = archive.string(value),
            b"__kIMOneTimeCodeAttributeName" => {
                let code = archive.entries(value).take(MAX_ATTRIBUTES).find(|(key, _)| *key == b"code");
                run.code = Some(code.and_then(|(_, code)| archive.string(code)).unwrap_or_default());
            }
            _ => {}
        }
    }
    run
}

/// The byte offset after `units` UTF-16 code units, or the end.
fn utf16_offset(text: &str, units: usize) -> usize {
    if text.as_bytes().get(..units).is_some_and(<[u8]>::is_ascii) {
        return units;
    }
    let mut seen = 0;
    let is_past = |character: char| {
        let is_past = seen >= units;
        seen += character.len_utf16();
        is_past
    };
    text.find(is_past).unwrap_or(text.len())
}
