//! One content line. A line that was read is written back with its own bytes; a new one is escaped and folded.

use std::borrow::Cow;

use crate::store::lines;

const DATED: [&str; 6] = ["DTSTART", "DTEND", "DUE", "RECURRENCE-ID", "RDATE", "EXDATE"];

#[derive(Debug, Clone)]
pub struct Line {
    /// Unfolded, without its ending.
    text: String,
    name_len: usize,
    stored: Option<Box<[u8]>>,
}

/// Each line of `bytes` with its continuations and ending, and the offset at which it starts.
pub fn stored_lines(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    lines::each(bytes).scan(0, |next, line| Some((std::mem::replace(next, *next + line.len()), line)))
}

impl Line {
    pub fn read(stored: &[u8]) -> Line {
        let mut joined = lines::unfold(stored);
        joined.truncate(lines::without_ending(&joined).len());
        let text = String::from_utf8(joined)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        Line { stored: Some(stored.into()), ..Line::of(text) }
    }

    fn of(text: String) -> Line {
        Line { name_len: text.find([';', ':']).unwrap_or(text.len()), text, stored: None }
    }

    /// For a value that needs no escaping. Control characters, which no value may hold, are dropped.
    pub fn new(name: &str, value: &str) -> Line {
        Line::of(format!("{name}:{}", without_controls(value)))
    }

    pub fn of_text(name: &str, text: &str) -> Line {
        Line::new(name, &escape(text))
    }

    pub fn is(&self, name: &str) -> bool {
        self.name().eq_ignore_ascii_case(name)
    }

    pub fn name(&self) -> &str {
        &self.text[..self.name_len]
    }

    /// Whether bytes that are not UTF-8 were replaced in what this line shows.
    pub fn is_garbled(&self) -> bool {
        self.text.contains(char::REPLACEMENT_CHARACTER)
            && self.stored.as_deref().is_some_and(|stored| str::from_utf8(stored).is_err())
    }

    pub fn value(&self) -> &str {
        self.raw_value().trim()
    }

    pub fn text(&self) -> String {
        unescape(self.raw_value())
    }

    pub fn parameter(&self, name: &str) -> Option<Cow<'_, str>> {
        let value =
            self.parameters().find_map(|parameter| value_if_named(parameter, name))?.trim_matches('"');
        if !value.contains('^') {
            return Some(value.into());
        }
        let pieces: Vec<_> = value.split("^^").map(|s| s.replace("^n", "\n").replace("^'", "\"")).collect();
        Some(pieces.join("^").into())
    }

    pub fn has_parameter(&self, name: &str, value: &str) -> bool {
        self.parameter(name).is_some_and(|found| found.eq_ignore_ascii_case(value))
    }

    /// Sets or removes one parameter and keeps the others.
    pub fn with_parameter(&self, name: &str, value: Option<&str>) -> Line {
        if self.parameter(name).as_deref() == value {
            return self.clone();
        }
        let mut head = vec![Cow::from(self.name())];
        head.extend(self.parameters().filter(|other| value_if_named(other, name).is_none()).map(Cow::from));
        head.extend(value.map(|value| format!("{name}={}", quote(value)).into()));
        Line::of(format!("{}:{}", head.join(";"), self.raw_value()))
    }

    pub fn with_value(&self, value: &str) -> Line {
        Line::new(&self.text[..self.head_len()], value)
    }

    pub fn says_the_same_as(&self, other: &Line) -> bool {
        self.text == other.text
    }

    pub fn write(&self, ending: &str, out: &mut Vec<u8>) {
        if let Some(stored) = &self.stored {
            out.extend_from_slice(stored);
            if !stored.ends_with(b"\n") {
                out.extend_from_slice(ending.as_bytes());
            }
            return;
        }
        out.extend_from_slice(lines::fold(&self.text, ending).as_bytes());
    }

    fn raw_value(&self) -> &str {
        self.text.get(self.head_len() + 1..).unwrap_or_default()
    }

    fn head_len(&self) -> usize {
        // Outlook leaves zone names such as (UTC+07:00) Bangkok unquoted. A date holds no colon.
        if DATED.iter().any(|name| self.is(name)) {
            return self.text.rfind(':').unwrap_or(self.text.len());
        }
        let mut is_colon = outside_quotes(':');
        let colon = self.text[self.name_len..].char_indices().find(|&(_, character)| is_colon(character));
        // With a stray quote, the first colon is the best guess.
        (colon.map(|(offset, _)| self.name_len + offset).or_else(|| self.text.find(':')))
            .unwrap_or(self.text.len())
    }

    fn parameters(&self) -> impl Iterator<Item = &str> {
        self.text[self.name_len..self.head_len()].split(outside_quotes(';')).skip(1)
    }
}

fn outside_quotes(wanted: char) -> impl FnMut(char) -> bool {
    let mut quoted = false;
    move |character| {
        quoted ^= character == '"';
        character == wanted && !quoted
    }
}

fn value_if_named<'a>(parameter: &'a str, name: &str) -> Option<&'a str> {
    parameter.split_once('=').filter(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}

fn without_controls(value: &str) -> String {
    value.replace(|character: char| character.is_ascii_control() && character != '\t', "")
}

/// A parameter value, as RFC 6868 has it.
fn quote(value: &str) -> String {
    let value = without_controls(&value.replace('^', "^^").replace('\n', "^n").replace('"', "^'"));
    if value.contains([':', ';', ',', ' ']) { format!("\"{value}\"") } else { value }
}

pub fn escape(text: &str) -> String {
    (text.replace('\\', "\\\\").replace(';', "\\;").replace(',', "\\,"))
        .replace("\r\n", "\n")
        .replace(['\n', '\r'], "\\n")
}

fn unescape(mut value: &str) -> String {
    let mut text = String::with_capacity(value.len());
    while let Some((before, after)) = value.split_once('\\') {
        text.push_str(before);
        let (character, used) = match after.bytes().next() {
            Some(b'n' | b'N') => ('\n', 1),
            Some(byte @ (b'\\' | b';' | b',')) => (char::from(byte), 1),
            _ => ('\\', 0),
        };
        text.push(character);
        value = &after[used..];
    }
    text + value
}
