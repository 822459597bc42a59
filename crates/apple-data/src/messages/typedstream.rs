//! Reads the typedstream archives in which Messages keeps its text.
//!
//! Values go on one flat tape in the order read and borrow from the input, so time and memory are linear in its size.

const HEADER: &[u8] = b"\x04\x0bstreamtyped\x81\xe8\x03";
pub const MAX_DEPTH: usize = 64;

const TWO_BYTES: u8 = 0x81;
const FOUR_BYTES: u8 = 0x82;
const FLOAT: u8 = 0x83;
const NEW: u8 = 0x84;
const NIL: u8 = 0x85;
const END: u8 = 0x86;
const EIGHT_BYTES: u8 = 0x87;
/// References count from the first byte after the tags, read as signed.
const FIRST_REFERENCE: i64 = -110;
/// Longer than any real list of types. A shared one could otherwise be walked over and over.
const MAX_TYPES: usize = 64;

#[derive(Debug)]
pub struct Archive<'a> {
    tape: Vec<Value<'a>>,
    /// Objects, classes and C strings, which share one numbering.
    table: Vec<Entry<'a>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Value<'a> {
    Nil,
    Integer(i64),
    Real(f64),
    Bytes(&'a [u8]),
    Object(ObjectId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ObjectId(usize);

#[derive(Debug, Clone, Copy)]
enum Entry<'a> {
    /// Its fields lie on the tape from `start` to `end`.
    Object {
        class: &'a [u8],
        start: usize,
        end: usize,
    },
    Class(&'a [u8]),
    CString(&'a [u8]),
}

impl<'a> Archive<'a> {
    /// `None` if the bytes are cut short, malformed or nested deeper than [`MAX_DEPTH`].
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let archive = Archive { tape: Vec::with_capacity(24), table: Vec::with_capacity(20) };
        let mut parser =
            Parser { rest: bytes.strip_prefix(HEADER)?, strings: Vec::with_capacity(16), archive };
        parser.group(0)?;
        Some(parser.archive)
    }

    pub fn root(&self) -> Value<'a> {
        self.tape.first().copied().unwrap_or(Value::Nil)
    }

    /// Empty for anything but an object.
    pub fn class(&self, value: Value<'a>) -> &'a [u8] {
        self.object(value).0
    }

    /// An object's own values, in order. Objects may refer to each other in a circle.
    pub fn fields(&self, value: Value<'a>) -> impl Iterator<Item = Value<'a>> {
        let (_, mut position, end) = self.object(value);
        std::iter::from_fn(move || {
            let field = *self.tape[..end].get(position)?;
            position += 1;
            // The fields of an object that is first written here follow it.
            let (_, inner_start, inner_end) = self.object(field);
            if inner_start == position {
                position = inner_end;
            }
            Some(field)
        })
    }

    /// The UTF-8 of an `NSString`, unchecked.
    pub fn string(&self, value: Value<'a>) -> Option<&'a [u8]> {
        match (self.class(value), self.fields(value).next()?) {
            (b"NSString" | b"NSMutableString", Value::Bytes(bytes)) => Some(bytes),
            _ => None,
        }
    }

    /// The integer or real in an `NSNumber`.
    pub fn number(&self, value: Value<'a>) -> Option<Value<'a>> {
        self.fields(value).nth(1).filter(|_| self.class(value) == b"NSNumber")
    }

    /// The entries of an `NSDictionary` whose keys are strings.
    pub fn entries(&self, value: Value<'a>) -> impl Iterator<Item = (&'a [u8], Value<'a>)> {
        let mut fields = self.fields(value).skip(1);
        std::iter::from_fn(move || Some((self.string(fields.next()?)?, fields.next()?)))
    }

    fn object(&self, value: Value<'a>) -> (&'a [u8], usize, usize) {
        match value {
            Value::Object(ObjectId(id))
                if let Some(&Entry::Object { class, start, end }) = self.table.get(id) =>
            {
                (class, start, end)
            }
            _ => (b"", 0, 0),
        }
    }
}

struct Parser<'a> {
    rest: &'a [u8],
    strings: Vec<&'a [u8]>,
    archive: Archive<'a>,
}

impl<'a> Parser<'a> {
    /// A list of types, then one value for each.
    fn group(&mut self, depth: usize) -> Option<()> {
        let mut types = self.shared_string().filter(|types| types.len() <= MAX_TYPES)?;
        while let Some(&kind) = types.split_off_first() {
            let value = match kind {
                b'@' => {
                    self.object(depth)?;
                    continue;
                }
                b'+' => Value::Bytes(self.counted_bytes()?),
                b'*' => self.c_string()?,
                b'c' => Value::Integer((self.byte()? as i8).into()),
                b'C' => Value::Integer(self.byte()?.into()),
                b's' | b'i' | b'l' | b'q' => Value::Integer(self.integer(true)?),
                b'S' | b'I' | b'L' | b'Q' => Value::Integer(self.integer(false)?),
                b'f' if self.skip(FLOAT) => Value::Real(f32::from_le_bytes(self.array()?).into()),
                b'd' if self.skip(FLOAT) => Value::Real(f64::from_le_bytes(self.array()?)),
                b'f' | b'd' => Value::Real(self.integer(true)? as f64),
                b'[' => {
                    let (count, rest) = str::from_utf8(types).ok()?.split_once("c]")?;
                    types = rest.as_bytes();
                    Value::Bytes(self.rest.split_off(..count.parse().ok()?)?)
                }
                _ => return None,
            };
            self.archive.tape.push(value);
        }
        Some(())
    }

    fn object(&mut self, depth: usize) -> Option<()> {
        if !self.skip(NEW) {
            let value = if self.skip(NIL) {
                Value::Nil
            } else {
                let id = self.reference()?;
                matches!(self.archive.table.get(id)?, Entry::Object { .. })
                    .then_some(Value::Object(ObjectId(id)))?
            };
            self.archive.tape.push(value);
            return Some(());
        }
        if depth >= MAX_DEPTH {
            return None;
        }
        // An object takes its number before its class does.
        let id = self.archive.table.len();
        self.archive.table.push(Entry::Object { class: b"", start: 0, end: 0 });
        self.archive.tape.push(Value::Object(ObjectId(id)));
        let (class, start) = (self.class()?, self.archive.tape.len());
        while !self.skip(END) {
            self.group(depth + 1)?;
        }
        self.archive.table[id] = Entry::Object { class, start, end: self.archive.tape.len() };
        Some(())
    }

    /// A class and its ancestors, up to nil or one that is known.
    fn class(&mut self) -> Option<&'a [u8]> {
        let mut own_name = None;
        while self.skip(NEW) {
            let name = self.shared_string()?;
            let _version = self.integer(true)?;
            self.archive.table.push(Entry::Class(name));
            own_name.get_or_insert(name);
        }
        if self.skip(NIL) {
            return own_name;
        }
        let id = self.reference()?;
        let Entry::Class(known) = *self.archive.table.get(id)? else { return None };
        own_name.or(Some(known))
    }

    fn c_string(&mut self) -> Option<Value<'a>> {
        if self.skip(NIL) {
            return Some(Value::Nil);
        }
        if self.skip(NEW) {
            let text = self.shared_string()?;
            self.archive.table.push(Entry::CString(text));
            return Some(Value::Bytes(text));
        }
        let id = self.reference()?;
        let Entry::CString(text) = *self.archive.table.get(id)? else { return None };
        Some(Value::Bytes(text))
    }

    fn shared_string(&mut self) -> Option<&'a [u8]> {
        if self.skip(NEW) {
            let text = self.counted_bytes()?;
            self.strings.push(text);
            return Some(text);
        }
        let id = self.reference()?;
        self.strings.get(id).copied()
    }

    fn reference(&mut self) -> Option<usize> {
        self.integer(true)?.checked_sub(FIRST_REFERENCE)?.try_into().ok()
    }

    fn counted_bytes(&mut self) -> Option<&'a [u8]> {
        let count = self.integer(false)?.try_into().ok()?;
        self.rest.split_off(..count)
    }

    fn integer(&mut self, signed: bool) -> Option<i64> {
        Some(match self.byte()? {
            TWO_BYTES if signed => i16::from_le_bytes(self.array()?).into(),
            TWO_BYTES => u16::from_le_bytes(self.array()?).into(),
            FOUR_BYTES if signed => i32::from_le_bytes(self.array()?).into(),
            FOUR_BYTES => u32::from_le_bytes(self.array()?).into(),
            EIGHT_BYTES => i64::from_le_bytes(self.array()?),
            0x80..=0x91 => return None,
            byte if signed => (byte as i8).into(),
            byte => byte.into(),
        })
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.rest.split_off(..N)?.try_into().ok()
    }

    fn byte(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn skip(&mut self, tag: u8) -> bool {
        let is_next = self.rest.first() == Some(&tag);
        self.rest = &self.rest[usize::from(is_next)..];
        is_next
    }
}
