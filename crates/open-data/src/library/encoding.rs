//! Takes a byte-order mark off a file, and puts it back on.

use std::borrow::Cow;

use encoding_rs::{UTF_8, UTF_16LE};

pub const MARK: &[u8] = "\u{FEFF}".as_bytes();

/// What the mark said. Without one the bytes stay as they are, since a vCard may name a character set per line.
#[derive(Clone, Copy)]
pub struct Encoding(Option<&'static encoding_rs::Encoding>);

impl Encoding {
    pub fn decode(bytes: &[u8]) -> (Cow<'_, [u8]>, Self) {
        match encoding_rs::Encoding::for_bom(bytes) {
            None => (Cow::Borrowed(bytes), Self(None)),
            Some((encoding, mark)) if encoding == UTF_8 => (Cow::Borrowed(&bytes[mark..]), Self(Some(UTF_8))),
            Some((encoding, _)) => {
                (encoding.decode(bytes).0.into_owned().into_bytes().into(), Self(Some(encoding)))
            }
        }
    }

    pub fn encode(self, text: Vec<u8>) -> Vec<u8> {
        let Some(encoding) = self.0 else { return text };
        let marked = [MARK, &text].concat();
        if encoding == UTF_8 {
            return marked;
        }
        let to_bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        String::from_utf8_lossy(&marked).encode_utf16().flat_map(to_bytes).collect()
    }
}
