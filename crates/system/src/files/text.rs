//! From bytes to text, and back.

use std::borrow::Cow;
use std::collections::BTreeSet;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

/// Those of the WHATWG Encoding Standard.
const LEGACY_ENCODINGS: &str = "windows-874 windows-1250 windows-1251 windows-1252 windows-1253 windows-1254 \
    windows-1255 windows-1256 windows-1257 windows-1258 iso-8859-2 iso-8859-3 iso-8859-4 iso-8859-5 iso-8859-6 \
    iso-8859-7 iso-8859-8 iso-8859-10 iso-8859-13 iso-8859-14 iso-8859-15 iso-8859-16 ibm866 koi8-r koi8-u macintosh \
    x-mac-cyrillic gb18030 big5 euc-jp shift_jis euc-kr";

pub struct Decoded<'a> {
    /// Without any byte-order mark.
    pub text: Cow<'a, str>,
    pub encoding: Encoding,
    /// Whether some bytes did not fit the encoding, and became U+FFFD.
    pub is_malformed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Encoding(&'static encoding_rs::Encoding);

/// Reads text in the encoding that its byte-order mark names, else as UTF-8, else as chardetng guesses.
pub fn decode(bytes: &[u8]) -> Decoded<'_> {
    // The detector too would answer UTF-8 for valid UTF-8, but it is far slower.
    let (mut text, mut encoding, mut is_malformed) = UTF_8.decode(bytes);
    if is_malformed {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, true);
        (text, encoding, is_malformed) = detector.guess(None, Utf8Detection::Allow).decode(bytes);
    }
    Decoded { text, encoding: Encoding(encoding), is_malformed }
}

/// What `text` may really say, if the encoding of this name was guessed wrongly.
pub fn other_readings(text: &str, guessed: &str) -> BTreeSet<String> {
    let named = |name: &str| encoding_rs::Encoding::for_label(name.as_bytes()).map(Encoding);
    let Some(bytes) = named(guessed).and_then(|encoding| encoding.encode(text)) else {
        return BTreeSet::new();
    };
    let readings =
        LEGACY_ENCODINGS.split_whitespace().filter_map(named).map(|it| it.decode(&bytes).into_owned());
    readings.filter(|reading| !reading.contains('\u{FFFD}')).collect()
}

impl Decoded<'_> {
    /// Whether the text is surely what its author wrote.
    pub fn is_certain(&self) -> bool {
        !self.is_malformed && !self.encoding.is_guessed()
    }
}

impl Encoding {
    pub fn name(self) -> &'static str {
        self.0.name()
    }

    /// A guess can be wrong, above all on a short text, and then letters outside ASCII are misread.
    pub fn is_guessed(self) -> bool {
        ![UTF_8, UTF_16LE, UTF_16BE].contains(&self.0)
    }

    /// For another part of the text that this encoding was found in.
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        self.0.decode_without_bom_handling(bytes).0
    }

    /// Adds no byte-order mark. `None` if the encoding lacks one of the characters.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        // encoding_rs does not write UTF-16.
        let bytes = if self.0 == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.0 == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            self.0.encode(text).0.into_owned()
        };
        (self.decode(&bytes) == text).then_some(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::{read_json, read_json_settings};

    #[test]
    fn text_is_read_and_written_in_the_encoding_that_it_was_saved_in() {
        for (mark, bytes, text, is_certain) in [
            (&b""[..], "Família".as_bytes(), "Família", true),
            (b"\xEF\xBB\xBF", "Família".as_bytes(), "Família", true),
            (b"\xFF\xFE", b"Z\0o\0\xEB\0", "Zoë", true),
            (b"\xFE\xFF", b"\0Z\0o\0\xEB", "Zoë", true),
            (b"", b"Fam\xEDlia", "Família", false),
            (b"", b"\xC2\xF1\xF2\xF0\xE5\xF7\xE0 \xF1 \xE2\xF0\xE0\xF7\xEE\xEC", "Встреча с врачом", false),
        ] {
            let file = [mark, bytes].concat();
            let decoded = decode(&file);
            assert_eq!((&*decoded.text, decoded.is_certain()), (text, is_certain));
            assert_eq!(decoded.encoding.encode(text).unwrap(), bytes);
            assert_eq!(decoded.encoding.encode("🙂").is_some(), is_certain);
        }
        assert!(decode(b"\xEF\xBB\xBFZo\xEB").is_malformed);
    }

    #[test]
    fn only_the_readers_of_settings_accept_a_guess() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, b"\"Fam\xEDlia\"").unwrap();
        assert_eq!(read_json_settings(file.path()), Ok(Some("Família".to_owned())));
        assert!(read_json::<String>(file.path()).unwrap_err().to_string().contains("Save it again as UTF-8"));
    }
}
