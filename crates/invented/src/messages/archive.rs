//! Writes a message's text as Messages does: an attributed string in a typedstream.

const NEW: u8 = 0x84;
const NIL: u8 = 0x85;
const END: u8 = 0x86;

/// A stretch of text in one bubble.
#[derive(Debug, Clone, Copy, Default)]
pub struct Run<'a> {
    pub text: &'a str,
    pub part: i64,
    pub attachment_guid: Option<&'a str>,
    pub transcript: Option<&'a str>,
    pub is_one_time_code: bool,
}

pub fn plain_body(text: &str) -> Vec<u8> {
    attributed_body(&[Run { text, ..Run::default() }])
}

pub fn attributed_body(runs: &[Run<'_>]) -> Vec<u8> {
    let mut archive = Writer { bytes: Vec::with_capacity(256), strings: Vec::new(), table: Vec::new() };
    archive.bytes.extend(b"\x04\x0bstreamtyped\x81\xe8\x03");
    archive.object(&[("NSAttributedString", 0)], |archive| {
        archive.string(&runs.iter().map(|run| run.text).collect::<String>());
        for (run, set) in runs.iter().zip(1..) {
            archive.shared("iI");
            archive.signed(set);
            archive.unsigned(run.text.encode_utf16().count());
            archive.attributes(run);
        }
    });
    archive.bytes
}

struct Writer {
    bytes: Vec<u8>,
    strings: Vec<&'static str>,
    /// Classes by name. Objects and C strings take a number too.
    table: Vec<&'static str>,
}

impl Writer {
    fn attributes(&mut self, run: &Run<'_>) {
        let texts = [
            ("__kIMFileTransferGUIDAttributeName", run.attachment_guid),
            ("IMAudioTranscription", run.transcript),
        ];
        let texts = || texts.iter().filter_map(|(key, text)| Some((key, (*text)?)));
        self.dictionary(1 + texts().count() + usize::from(run.is_one_time_code), |archive| {
            archive.string("__kIMMessagePartAttributeName");
            archive.number(run.part);
            for (key, text) in texts() {
                archive.string(key);
                archive.string(text);
            }
            if run.is_one_time_code {
                archive.string("__kIMOneTimeCodeAttributeName");
                archive.dictionary(1, |archive| {
                    archive.string("code");
                    archive.string(run.text);
                });
            }
        });
    }

    fn dictionary(&mut self, count: usize, entries: impl FnOnce(&mut Self)) {
        self.object(&[("NSDictionary", 0)], |archive| {
            archive.shared("i");
            archive.signed(count as i64);
            entries(archive);
        });
    }

    fn string(&mut self, text: &str) {
        self.object(&[("NSString", 1)], |archive| {
            archive.shared("+");
            archive.unsigned(text.len());
            archive.bytes.extend(text.as_bytes());
        });
    }

    fn number(&mut self, number: i64) {
        self.object(&[("NSNumber", 0), ("NSValue", 0)], |archive| {
            archive.shared("*");
            archive.bytes.push(NEW);
            archive.shared("i");
            archive.table.push("");
            archive.shared("i");
            archive.signed(number);
        });
    }

    /// `classes` are names and versions, from the object's own class up to but not including `NSObject`.
    fn object(&mut self, classes: &[(&'static str, i64)], fields: impl FnOnce(&mut Self)) {
        self.shared("@");
        self.bytes.push(NEW);
        self.table.push("");
        self.class(classes);
        fields(self);
        self.bytes.push(END);
    }

    fn class(&mut self, classes: &[(&'static str, i64)]) {
        for &(name, version) in classes.iter().chain(&[("NSObject", 0)]) {
            if let Some(known) = self.table.iter().position(|class| *class == name) {
                return self.reference(known);
            }
            self.bytes.push(NEW);
            self.shared(name);
            self.signed(version);
            self.table.push(name);
        }
        self.bytes.push(NIL);
    }

    fn shared(&mut self, text: &'static str) {
        if let Some(known) = self.strings.iter().position(|string| *string == text) {
            return self.reference(known);
        }
        self.strings.push(text);
        self.bytes.push(NEW);
        self.unsigned(text.len());
        self.bytes.extend(text.as_bytes());
    }

    fn reference(&mut self, index: usize) {
        self.signed(index as i64 - 110);
    }

    fn signed(&mut self, number: i64) {
        self.integer(number, (-110..=127).contains(&number), i16::try_from(number).is_ok());
    }

    fn unsigned(&mut self, number: usize) {
        self.integer(number as i64, number < 0x80, number <= 0xFFFF);
    }

    fn integer(&mut self, number: i64, fits_one_byte: bool, fits_two: bool) {
        let (tag, width) = match (fits_one_byte, fits_two) {
            (true, _) => (None, 1),
            (_, true) => (Some(0x81), 2),
            _ => (Some(0x82), 4),
        };
        self.bytes.extend(tag.iter().chain(&number.to_le_bytes()[..width]));
    }
}
