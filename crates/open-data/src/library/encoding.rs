//! How an iCalendar or vCard file's bytes become the UTF-8 that the formats read, and how an edit goes back.
//!
//! A file with a byte-order mark is converted whole. One in a legacy encoding is converted line by line, as it is
//! read or edited, so that the journal holds its own bytes and an undo needs no conversion.

use std::borrow::Cow;
use std::collections::HashMap;

use homeport_system::files;

use super::layout::Layout;
use crate::store::{Content, lines};

pub const MARK: &[u8] = "\u{FEFF}".as_bytes();

/// A file's byte-order mark.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    None,
    Utf8,
    Utf16 { encoding: files::Encoding, is_malformed: bool },
}

impl Mark {
    pub fn take_off(bytes: &[u8]) -> (Cow<'_, [u8]>, Mark) {
        match encoding_rs::Encoding::for_bom(bytes) {
            None => (Cow::Borrowed(bytes), Mark::None),
            // Not decoded yet, since a line may be folded in the middle of a character.
            Some((encoding, length)) if encoding == encoding_rs::UTF_8 => {
                (Cow::Borrowed(&bytes[length..]), Mark::Utf8)
            }
            Some(_) => {
                let files::Decoded { text, encoding, is_malformed } = files::decode(bytes);
                (text.into_owned().into_bytes().into(), Mark::Utf16 { encoding, is_malformed })
            }
        }
    }

    /// `None` if that would lose any of the file or of `text`.
    pub fn put_on(self, text: Vec<u8>) -> Option<Vec<u8>> {
        match self {
            Mark::None => Some(text),
            Mark::Utf8 => Some([MARK, &text].concat()),
            Mark::Utf16 { is_malformed: true, .. } => None,
            Mark::Utf16 { encoding, .. } => {
                // A line that is folded in the middle of a character has to be joined first.
                let line = |line| {
                    let joined = || String::from_utf8(lines::unfold(line)).map(Cow::Owned);
                    encoding.encode(&str::from_utf8(line).map(Cow::Borrowed).or_else(|_| joined()).ok()?)
                };
                Some(
                    [MARK]
                        .into_iter()
                        .chain(lines::each(&text))
                        .map(line)
                        .collect::<Option<Vec<_>>>()?
                        .concat(),
                )
            }
        }
    }
}

/// The encoding of a file's lines that are not UTF-8, if it has any.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Legacy {
    encoding: Option<files::Encoding>,
    content: Content,
}

impl Legacy {
    pub fn of(file: &Layout, content: Content) -> Legacy {
        let none = Legacy { encoding: None, content };
        if file.mark != Mark::None || str::from_utf8(&file.text).is_ok() {
            return none;
        }
        let sample: Vec<u8> =
            lines::each(&file.text).filter_map(|line| none.legacy_line(line)).flatten().collect();
        Legacy { encoding: Some(files::decode(&sample).encoding).filter(|found| found.is_guessed()), content }
    }

    pub fn name(self) -> Option<&'static str> {
        self.encoding.map(files::Encoding::name)
    }

    /// Converts any part of the file.
    pub fn to_utf8(self, text: &[u8]) -> Cow<'_, [u8]> {
        let Some(encoding) = self.encoding else { return Cow::Borrowed(text) };
        let convert = |line| match self.legacy_line(line) {
            Some(joined) => {
                let ending = if line.ends_with(b"\r\n") { "\r\n" } else { "\n" };
                Cow::Owned(lines::fold(&encoding.decode(lines::without_ending(&joined)), ending).into_bytes())
            }
            None => Cow::Borrowed(line),
        };
        Cow::Owned(lines::each(text).map(convert).collect::<Vec<_>>().concat())
    }

    /// Converts an edited item for `file`. Lines that the file already has keep their bytes. `None` if a new line
    /// cannot be written in the file's encoding, or the file has no single one.
    pub fn to_stored<'a>(self, text: &'a [u8], file: &Layout) -> Option<Cow<'a, [u8]>> {
        let Some(encoding) = self.encoding else { return Some(Cow::Borrowed(text)) };
        let stored = || lines::each(&file.text).filter(|line| self.is_converted(line));
        let is_mixed = stored().any(|line| self.legacy_line(line).is_none());
        let known: HashMap<_, _> = stored().map(|line| (self.to_utf8(line), line)).collect();
        let convert = |line: &[u8]| match known.get(line) {
            Some(stored) => Some(stored.to_vec()),
            None if !self.is_converted(line) => Some(line.to_vec()),
            None if is_mixed => None,
            None => {
                let whole =
                    String::from_utf8(line.to_vec()).or_else(|_| String::from_utf8(lines::unfold(line)));
                // Bytes that happen to be valid UTF-8 would be read back as that.
                encoding.encode(&whole.ok()?).filter(|bytes| self.legacy_line(bytes).is_some())
            }
        };
        Some(Cow::Owned(lines::each(text).map(convert).collect::<Option<Vec<_>>>()?.concat()))
    }

    /// Whether a changed file is still read as it was written. New text can change the guess.
    pub fn holds_for(self, changed: &Layout) -> bool {
        self.encoding.is_none()
            || Legacy::of(changed, self.content).to_utf8(&changed.text) == self.to_utf8(&changed.text)
    }

    /// The line unfolded, if it needs converting to UTF-8.
    fn legacy_line(self, line: &[u8]) -> Option<Vec<u8>> {
        self.is_converted(line).then(|| lines::unfold(line)).filter(|joined| str::from_utf8(joined).is_err())
    }

    /// A vCard's line may name its own character set, and a UID must stay the same in every file.
    fn is_converted(self, line: &[u8]) -> bool {
        let names_charset = || {
            let line = lines::unfold(line);
            let head = line.split(|byte| *byte == b':').next().unwrap_or_default();
            head.split(|byte| *byte == b';').any(|parameter| lines::after(parameter, "CHARSET=").is_some())
        };
        !(line.is_ascii()
            || lines::value_of(line, "UID").is_some()
            || (self.content == Content::Cards && names_charset()))
    }
}
