//! The lines of a vCard, each with its exact bytes. The only module that knows `vcard-rs`.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use vcard::tree::codec::mode::VcardEscaper;
use vcard::tree::line::VcardLine;
use vcard::tree::value::node::VcardValueNode;

use crate::store::lines;

pub struct Card<'a> {
    /// From `BEGIN` to `END`.
    pub lines: Vec<Line<'a>>,
    pub dialect: Dialect,
}

impl<'a> Card<'a> {
    /// Never fails: what is no property is kept as a line without a name.
    pub fn parse(mut rest: &'a [u8]) -> Card<'a> {
        let (mut lines, mut depth) = (Vec::new(), 0usize);
        while !rest.trim_ascii().is_empty() {
            let mut line = Line::take(rest);
            rest = &rest[line.raw.len()..];
            let ends = line.is("END");
            depth += usize::from(line.is("BEGIN"));
            if depth > 1 {
                line.node = None;
            }
            depth = depth.saturating_sub(ends.into());
            lines.push(line);
        }
        let version = match lines.iter().find(|line| line.is("VERSION")).map(Line::text).as_deref() {
            Some("2.1") => Version::V2,
            Some("4.0") => Version::V4,
            _ => Version::V3,
        };
        for line in &mut lines {
            line.escaper = if version == Version::V2 { VcardEscaper::V2_1 } else { VcardEscaper::V4_0 };
        }
        let bare_feeds = lines.first().is_some_and(|begin| !begin.raw.ends_with(b"\r\n"));
        Card { lines, dialect: Dialect { version, newline: if bare_feeds { "\n" } else { "\r\n" } } }
    }

    pub fn all<'s>(&'s self, name: &'s str) -> impl Iterator<Item = (usize, &'s Line<'a>)> {
        self.lines.iter().enumerate().filter(move |(_, line)| line.is(name))
    }

    pub fn first(&self, name: &str) -> Option<&Line<'a>> {
        self.lines.iter().find(|line| line.is(name))
    }

    pub fn text(&self, name: &str) -> String {
        self.first(name).map(Line::text).unwrap_or_default()
    }

    pub fn parts(&self, name: &str) -> Vec<String> {
        self.first(name).map(Line::parts).unwrap_or_default()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Version {
    V2,
    V3,
    V4,
}

/// One property, with its folds.
pub struct Line<'a> {
    pub raw: &'a [u8],
    /// `None` for what is no property of this card: stray text, or a line of a card nested in it.
    node: Option<VcardLine<'a>>,
    escaper: VcardEscaper,
}

impl<'a> Line<'a> {
    fn take(rest: &'a [u8]) -> Line<'a> {
        let first_line = memchr::memchr(b'\n', rest).map_or(rest, |end| &rest[..=end]);
        // Blank lines stand alone, since one ends a photo in vCard 2.1 and must not go with the next property.
        let taken = if first_line.trim_ascii().is_empty() { None } else { Some(VcardLine::take(rest)) };
        let (node, len) = match taken {
            Some(Ok((node, tail))) => (Some(node), rest.len() - tail.len()),
            Some(Err(_)) => (None, lines::end_of(rest, 0)),
            None => (None, first_line.len()),
        };
        Line { raw: &rest[..len], node, escaper: VcardEscaper::V4_0 }
    }

    pub fn is(&self, name: &str) -> bool {
        self.name().eq_ignore_ascii_case(name)
    }

    /// Empty if this is no property.
    pub fn name(&self) -> &str {
        self.node.as_ref().map_or("", VcardLine::bare_name)
    }

    /// The prefix, such as `item1`, that ties a value to its label, in lower case.
    pub fn group(&self) -> Option<String> {
        self.node.as_ref()?.group().map(str::to_ascii_lowercase)
    }

    /// Names in upper case, and values as written. A bare parameter of vCard 2.1 gets the name that it stands for.
    pub fn params(&self) -> impl Iterator<Item = (String, &str)> {
        self.node.iter().flat_map(|node| &node.params).flat_map(|param| {
            let name = param.name.get().to_ascii_uppercase();
            let bare = param.values.is_empty().then(|| {
                let is_encoding = matches!(&*name, "QUOTED-PRINTABLE" | "BASE64" | "8BIT" | "7BIT");
                (if is_encoding { "ENCODING" } else { "TYPE" }.to_owned(), param.name.get())
            });
            param.values.iter().map(move |value| (name.clone(), value.get())).chain(bare)
        })
    }

    pub fn param(&self, name: &str) -> Option<&str> {
        self.params().find(|(found, _)| found == name).map(|(_, value)| value.trim_matches('"'))
    }

    pub fn types(&self) -> Vec<&str> {
        let values = self.params().filter(|(name, _)| name == "TYPE");
        values.flat_map(|(_, value)| value.trim_matches('"').split(',')).collect()
    }

    /// False if the value is neither UTF-8 nor in a declared character set.
    pub fn is_legible(&self) -> bool {
        self.node.as_ref().is_none_or(|node| str::from_utf8(&node.value.decode_bytes()).is_ok())
            || self.charset() != UTF_8
    }

    pub fn text(&self) -> String {
        self.read(|value| vec![value.decode()]).pop().unwrap_or_default()
    }

    /// The parts between semicolons.
    pub fn parts(&self) -> Vec<String> {
        self.read(|value| {
            // Asking for a part costs as much as all parts before it.
            const MAX_PARTS: usize = 64;
            (0..value.component_count().min(MAX_PARTS)).map(|part| value.decode_component(part)).collect()
        })
    }

    /// The items between commas.
    pub fn items(&self) -> Vec<String> {
        let mut items = self.read(|value| value.decode_list());
        items.retain(|item| !item.is_empty());
        items
    }

    /// Whether [`escaped`](Self::escaped) is not yet the value's text.
    pub fn is_encoded(&self) -> bool {
        self.param("ENCODING").is_some() || self.charset() != UTF_8
    }

    /// The value unfolded, with its escapes.
    pub fn escaped(&self) -> String {
        self.node.as_ref().map(|node| node.value.to_string().replace('\r', "")).unwrap_or_default()
    }

    pub fn escaped_parts(&self) -> Vec<String> {
        let mut is_escaped = false;
        let is_separator = |character| {
            let separates = character == ';' && !is_escaped;
            is_escaped = character == '\\' && !is_escaped;
            separates
        };
        self.escaped().split(is_separator).map(str::to_owned).collect()
    }

    fn read(&self, pick: impl for<'v> Fn(&'v VcardValueNode<'v>) -> Vec<Cow<'v, str>>) -> Vec<String> {
        let Some(node) = &self.node else { return Vec::new() };
        let charset = self.charset();
        let is_quoted = self.param("ENCODING").is_some_and(|e| e.eq_ignore_ascii_case("QUOTED-PRINTABLE"));
        let recoded = (charset != UTF_8).then(|| charset.decode_without_bom_handling(self.raw).0);
        let recoded = recoded.as_ref().and_then(|text| VcardLine::take(text.as_bytes()).ok());
        let mut value = recoded.as_ref().map_or(&node.value, |(line, _)| &line.value).clone();
        value.escaper = self.escaper;
        let finish = |text: Cow<'_, str>| {
            let text = if is_quoted { unquote(&text, charset).into() } else { text };
            text.trim().replace('\r', "")
        };
        pick(&value).into_iter().map(finish).collect()
    }

    fn charset(&self) -> &'static Encoding {
        self.param("CHARSET").and_then(|label| Encoding::for_label(label.as_bytes())).unwrap_or(UTF_8)
    }
}

/// `vcard-rs` decodes quoted-printable only for a whole value, which would mistake `=3B` for a separator.
fn unquote(text: &str, charset: &'static Encoding) -> String {
    let mut pieces = text.split('=');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok()) {
            Some(byte) => bytes.extend([byte].iter().chain(&piece.as_bytes()[2..])),
            None => bytes.extend([b'='].iter().chain(piece.as_bytes())),
        }
    }
    charset.decode_without_bom_handling(&bytes).0.trim_end_matches(char::REPLACEMENT_CHARACTER).to_owned()
}

/// How one card is written, which its new lines follow.
#[derive(Debug, Clone, Copy)]
pub struct Dialect {
    pub version: Version,
    pub newline: &'static str,
}

impl Dialect {
    /// A line from a name with its parameters, and texts to be joined by `separator`.
    pub fn line<S: AsRef<str>>(self, head: &str, texts: &[S], separator: &str) -> String {
        let escaped: Vec<String> = texts.iter().map(|text| self.escape(text.as_ref())).collect();
        self.escaped_line(head, &escaped.join(separator))
    }

    pub fn escape(self, text: &str) -> String {
        match self.version {
            // Version 2.1 cannot escape a backslash, and one at the end would swallow the separator.
            Version::V2 => text.replace(';', "\\;") + if text.ends_with('\\') { " " } else { "" },
            _ => text.replace('\\', "\\\\").replace(';', "\\;").replace(',', "\\,"),
        }
    }

    pub fn escaped_line(self, head: &str, value: &str) -> String {
        let value = value.replace('\r', "");
        if self.version == Version::V2 {
            let is_plain = value.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic());
            return if is_plain {
                format!("{head}:{value}{}", self.newline)
            } else {
                self.quoted(head, &value)
            };
        }
        lines::fold(&format!("{head}:{}", value.replace('\n', "\\n")), self.newline)
    }

    fn quoted(self, head: &str, value: &str) -> String {
        const WIDTH: usize = 72;
        let mut line = format!("{head};CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:");
        let mut column = line.len();
        for byte in value.replace('\n', "\r\n").bytes() {
            if column >= WIDTH {
                line.extend(["=", self.newline]);
                column = 0;
            }
            // With colons encoded too, no continued line can look like a property.
            let is_plain = byte.is_ascii_graphic() && !matches!(byte, b'=' | b':');
            let piece = if is_plain { char::from(byte).to_string() } else { format!("={byte:02X}") };
            column += piece.len();
            line.push_str(&piece);
        }
        line + self.newline
    }
}
