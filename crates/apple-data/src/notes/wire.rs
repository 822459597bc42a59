//! The protobuf messages inside NoteStore.sqlite, and the gzip around them.
//!
//! Nested messages stay bytes until they are needed, so nothing here recurses and a few bytes cannot unfold
//! into many large structs unnoticed.

use std::cell::RefCell;
use std::io::{Cursor, Read};

use flate2::bufread::GzDecoder;
use homeport_core::{Error, Result};
use prost::Message;
use prost::bytes::Bytes;

thread_local! {
    /// Used again and again, because glibc cannot reuse the aligned memory that a new one takes: loading 35 MB of
    /// notes would leave up to 90 MB in fragments.
    static DECODER: RefCell<GzDecoder<Cursor<Vec<u8>>>> = RefCell::new(GzDecoder::new(Cursor::default()));
}

/// The message that both a body and a table keep at field 2, field 3.
pub fn unwrap(gzip: &[u8], max_bytes: usize) -> Result<Bytes> {
    #[derive(Message)]
    struct Root {
        #[prost(message, optional, tag = 2)]
        document: Option<Document>,
    }

    #[derive(Message)]
    struct Document {
        #[prost(bytes = "bytes", optional, tag = 3)]
        content: Option<Bytes>,
    }

    let declared = gzip.last_chunk().map_or(0, |size| u32::from_le_bytes(*size) as usize);
    let mut bytes = Vec::with_capacity(declared.min(max_bytes) + 1);
    let unpacked = DECODER.with_borrow_mut(|decoder| {
        decoder.reset(Cursor::new(gzip.to_vec()));
        let unpacked = decoder.take(max_bytes as u64 + 1).read_to_end(&mut bytes);
        *decoder.get_mut() = Cursor::default();
        unpacked
    });
    unpacked.map_err(|_| damaged())?;
    if bytes.len() > max_bytes {
        return Err(too_large(&format!("{} MiB", max_bytes >> 20)));
    }
    decode::<Root>(bytes.into())?.document.and_then(|document| document.content).ok_or_else(damaged)
}

pub fn decode<M: Message + Default>(bytes: Bytes) -> Result<M> {
    M::decode(bytes).map_err(|_| damaged())
}

pub fn damaged() -> Error {
    Error::invalid("Its stored content is damaged or in an unknown format. Open it in Notes.")
}

pub fn too_large(limit: &str) -> Error {
    Error::invalid(format!("Its content is over the limit of {limit}. Open it in Notes."))
}

#[derive(Message)]
pub struct Text {
    #[prost(string, tag = 2)]
    pub text: String,
    #[prost(message, repeated, tag = 5)]
    pub runs: Vec<Run>,
}

/// A [`Text`] read only to count its runs, which takes no memory.
#[derive(Message)]
pub struct RunCount {
    #[prost(message, repeated, tag = 5)]
    pub runs: Vec<()>,
}

#[derive(Message)]
pub struct Run {
    /// In UTF-16 units.
    #[prost(uint32, tag = 1)]
    pub length: u32,
    #[prost(message, optional, tag = 2)]
    pub paragraph: Option<ParagraphStyle>,
    /// Bit 0 is bold and bit 1 italic.
    #[prost(uint32, tag = 5)]
    pub weight: u32,
    #[prost(bool, tag = 6)]
    pub underline: bool,
    #[prost(bool, tag = 7)]
    pub strikethrough: bool,
    #[prost(int32, tag = 8)]
    pub superscript: i32,
    #[prost(string, optional, tag = 9)]
    pub link: Option<String>,
    #[prost(message, optional, boxed, tag = 12)]
    pub attachment: Option<Box<AttachmentRef>>,
    #[prost(bool, tag = 14)]
    pub highlight: bool,
}

#[derive(Message, Clone, Copy)]
pub struct ParagraphStyle {
    /// Absent means body text, and 0 the title.
    #[prost(int32, optional, tag = 1)]
    pub kind: Option<i32>,
    #[prost(int32, tag = 2)]
    pub alignment: i32,
    #[prost(int32, tag = 4)]
    pub indent: i32,
    #[prost(message, optional, tag = 5)]
    pub checklist: Option<ChecklistItem>,
    #[prost(bool, tag = 8)]
    pub quoted: bool,
}

#[derive(Message, Clone, Copy)]
pub struct ChecklistItem {
    #[prost(bool, tag = 2)]
    pub done: bool,
}

#[derive(Message)]
pub struct AttachmentRef {
    #[prost(string, tag = 1)]
    pub id: String,
    #[prost(string, tag = 2)]
    pub uti: String,
}

#[derive(Message)]
pub struct TableData {
    #[prost(bytes = "bytes", repeated, tag = 3)]
    pub entries: Vec<Bytes>,
    #[prost(string, repeated, tag = 4)]
    pub key_names: Vec<String>,
    #[prost(string, repeated, tag = 5)]
    pub type_names: Vec<String>,
    #[prost(bytes = "bytes", repeated, tag = 6)]
    pub uuids: Vec<Bytes>,
}

#[derive(Message)]
pub struct Entry {
    #[prost(message, optional, tag = 1)]
    pub register: Option<Pair>,
    #[prost(message, optional, tag = 6)]
    pub dictionary: Option<Dictionary>,
    #[prost(bytes = "bytes", optional, tag = 10)]
    pub text: Option<Bytes>,
    #[prost(message, optional, tag = 13)]
    pub map: Option<Map>,
    #[prost(message, optional, tag = 16)]
    pub ordered_set: Option<OrderedSet>,
}

/// A dictionary's element, or a register, which has only the value.
#[derive(Message)]
pub struct Pair {
    #[prost(message, optional, tag = 1)]
    pub key: Option<EntryRef>,
    #[prost(message, optional, tag = 2)]
    pub value: Option<EntryRef>,
}

#[derive(Message, Clone, Copy)]
pub struct EntryRef {
    #[prost(uint32, tag = 6)]
    pub entry: u32,
}

#[derive(Message)]
pub struct Dictionary {
    #[prost(message, repeated, tag = 1)]
    pub elements: Vec<Pair>,
}

#[derive(Message)]
pub struct Map {
    #[prost(uint32, tag = 1)]
    pub type_name: u32,
    #[prost(message, repeated, tag = 3)]
    pub fields: Vec<MapField>,
}

#[derive(Message)]
pub struct MapField {
    #[prost(uint32, tag = 1)]
    pub key_name: u32,
    #[prost(message, optional, tag = 2)]
    pub value: Option<Value>,
}

#[derive(Message)]
pub struct Value {
    #[prost(uint32, tag = 2)]
    pub integer: u32,
    #[prost(string, tag = 4)]
    pub string: String,
    #[prost(uint32, tag = 6)]
    pub entry: u32,
}

#[derive(Message)]
pub struct OrderedSet {
    #[prost(message, optional, tag = 1)]
    pub ordering: Option<Ordering>,
}

#[derive(Message)]
pub struct Ordering {
    #[prost(message, optional, tag = 1)]
    pub array: Option<Array>,
    /// Pairs a UUID of the array with the one that cells use for it.
    #[prost(message, optional, tag = 2)]
    pub aliases: Option<Dictionary>,
}

#[derive(Message)]
pub struct Array {
    #[prost(message, repeated, tag = 2)]
    pub items: Vec<ArrayItem>,
}

#[derive(Message)]
pub struct ArrayItem {
    #[prost(uint32, tag = 1)]
    pub position: u32,
    #[prost(bytes = "bytes", tag = 2)]
    pub uuid: Bytes,
}
