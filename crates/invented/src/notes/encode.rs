//! Writes note bodies and tables as gzip around protobuf. It shares no code with the reader that it helps to test.

use std::io::Write;

use fastrand::Rng;
use flate2::Compression;
use flate2::write::GzEncoder;
use prost::encoding::{bytes, uint64};

use crate::Result;

pub struct Encoded {
    pub gzip: Vec<u8>,
    pub(super) text: String,
    /// By identifier.
    pub(super) attached: Vec<(String, Attached)>,
}

pub(super) enum Attached {
    Tag(String),
    File(String),
    Table { gzip: Vec<u8>, summary: String },
}

/// The first line is the title. Any other may start with `## `, `- `, `1. `, `[ ] ` or `[x] `, or be a `#tag`,
/// an attachment (`@ name.jpg`) or a table's row (`| a | b |`).
pub fn encode(notation: &str, random: &mut Rng) -> Result<Encoded> {
    const STYLES: [(&str, usize); 5] = [("## ", 1), ("- ", 100), ("1. ", 102), ("[ ] ", 103), ("[x] ", 103)];
    let (mut text, mut runs, mut attached) = (String::new(), Vec::new(), Vec::new());
    let lines: Vec<&str> = notation.lines().collect();
    for block in lines.chunk_by(|one, next| one.starts_with('|') && next.starts_with('|')) {
        let line = block[0];
        let styled = STYLES.iter().find(|(marker, _)| line.starts_with(marker));
        let attachment = match line.as_bytes() {
            [b'|', ..] => Some(table(block, random)?),
            [b'@', b' ', ..] => Some(Attached::File(line[2..].into())),
            [b'#', ..] if styled.is_none() => Some(Attached::Tag(line.into())),
            _ => None,
        };
        let mut style = Vec::new();
        if let Some(kind) = styled.map(|(_, kind)| *kind).or(text.is_empty().then_some(0)) {
            style = number(1, kind);
            if kind == 103 {
                style.extend(part(
                    5,
                    [part(1, uuid(random)), number(2, line.starts_with("[x]").into())].concat(),
                ));
            }
        }
        let mut words = &line[styled.map_or(0, |(marker, _)| marker.len())..];
        if let Some(attachment) = attachment {
            let id = identifier(random);
            runs.extend(part(
                5,
                [number(1, 1), part(12, [part(1, &*id), part(2, attachment.uti())].concat())].concat(),
            ));
            attached.push((id, attachment));
            text.push('\u{FFFC}');
            words = "";
        }
        runs.extend(part(5, [number(1, words.encode_utf16().count() + 1), part(2, style)].concat()));
        text.extend([words, "\n"]);
    }
    Ok(Encoded { gzip: wrapped([part(2, &*text), runs].concat())?, text, attached })
}

impl Attached {
    pub(super) fn uti(&self) -> &'static str {
        match self {
            Attached::Tag(_) => "com.apple.notes.inlinetextattachment.hashtag",
            Attached::File(_) => "public.jpeg",
            Attached::Table { .. } => "com.apple.notes.table",
        }
    }
}

fn table(lines: &[&str], random: &mut Rng) -> Result<Attached> {
    const KEYS: [&str; 4] = ["UUIDIndex", "crRows", "crColumns", "cellColumns"];
    const TYPES: [&str; 2] = ["com.apple.CRDT.NSUUID", "com.apple.notes.ICTable"];
    let rows: Vec<Vec<&str>> =
        lines.iter().map(|line| line.trim_matches('|').split('|').map(str::trim).collect()).collect();
    let (height, width) = (rows.len(), rows[0].len());
    let uuids: Vec<Vec<u8>> = (0..height + width).map(|_| uuid(random)).collect();
    let map = |kind, fields: &[(usize, Vec<u8>)]| {
        let fields =
            fields.iter().flat_map(|(key, value)| part(3, [number(1, *key), part(2, &**value)].concat()));
        part(13, number(1, kind).into_iter().chain(fields).collect::<Vec<_>>())
    };
    let pair = |key, value| part(1, [part(1, number(6, key)), part(2, number(6, value))].concat());

    // The first entries stand for the UUIDs of the rows and then of the columns.
    let mut entries: Vec<Vec<u8>> = (0..uuids.len()).map(|index| map(0, &[(0, number(2, index))])).collect();
    let mut add = |entry| {
        entries.push(entry);
        entries.len() - 1
    };
    let mut axis = |first: usize, count: usize| {
        let item = |position| part(2, [number(1, position), part(2, &*uuids[first + position])].concat());
        let aliases: Vec<u8> = (first..first + count).flat_map(|index| pair(index, index)).collect();
        add(part(
            16,
            part(1, [part(1, (0..count).flat_map(item).collect::<Vec<_>>()), part(2, aliases)].concat()),
        ))
    };
    let (row_set, column_set) = (axis(0, height), axis(height, width));
    let mut columns = Vec::new();
    for column in 0..width {
        let mut cells = Vec::new();
        for (row, text) in rows.iter().map(|row| row.get(column).copied().unwrap_or_default()).enumerate() {
            let cell = [part(2, text), part(5, number(1, text.encode_utf16().count()))].concat();
            cells.extend(pair(row, add(part(10, cell))));
        }
        columns.extend(pair(height + column, add(part(6, cells))));
    }
    let cells = add(part(6, columns));
    add(map(1, &[(1, number(6, row_set)), (2, number(6, column_set)), (3, number(6, cells))]));

    let names = KEYS.iter().map(|key| part(4, *key)).chain(TYPES.iter().map(|kind| part(5, *kind)));
    let parts = entries
        .into_iter()
        .map(|entry| part(3, entry))
        .chain(names)
        .chain(uuids.iter().map(|uuid| part(6, &**uuid)));
    Ok(Attached::Table { gzip: wrapped(parts.flatten().collect())?, summary: rows.concat().join("\n") })
}

fn wrapped(content: Vec<u8>) -> Result<Vec<u8>> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    gzip.write_all(
        &[number(1, 0), part(2, [number(1, 0), number(2, 0), part(3, content)].concat())].concat(),
    )?;
    Ok(gzip.finish()?)
}

fn number(tag: u32, value: usize) -> Vec<u8> {
    let mut field = Vec::new();
    uint64::encode(tag, &(value as u64), &mut field);
    field
}

fn part(tag: u32, content: impl Into<Vec<u8>>) -> Vec<u8> {
    let mut field = Vec::new();
    bytes::encode(tag, &content.into(), &mut field);
    field
}

fn uuid(random: &mut Rng) -> Vec<u8> {
    random.u128(..).to_be_bytes().into()
}

pub(super) fn identifier(random: &mut Rng) -> String {
    let hex = format!("{:032X}", random.u128(..));
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}
