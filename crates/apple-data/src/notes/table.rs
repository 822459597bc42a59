//! Rebuilds a table's grid from the mergeable structure that Notes stores.

use std::cell::Cell;
use std::collections::HashMap;

use homeport_core::Result;
use prost::bytes::Bytes;

use super::body::Body;
use super::wire::{self, Dictionary, Entry, Map, TableData, Value, damaged, too_large};

const MAX_TABLE_BYTES: usize = 2 << 20;
const MAX_CELLS: usize = 100_000;

#[derive(Debug, Default)]
pub struct Table {
    /// All of one length, in stored column order.
    pub rows: Vec<Vec<Body>>,
    /// The first column is drawn rightmost.
    pub right_to_left: bool,
}

/// Decodes the gzip and protobuf of `ZMERGEABLEDATA1`.
pub fn decode_table(gzip: &[u8]) -> Result<Table> {
    let message = wire::unwrap(gzip, MAX_TABLE_BYTES)?;
    let graph = Graph { allowance: Cell::new(message.len() * 16), data: wire::decode(message)? };
    let root = graph.root()?;
    let part = |name| graph.entry(graph.field(&root, name)?.entry);
    let (rows, columns) = (graph.axis(part("crRows")?)?, graph.axis(part("crColumns")?)?);
    if rows.len.max(1) * columns.len.max(1) > MAX_CELLS {
        return Err(too_large(&format!("{MAX_CELLS} cells")));
    }

    let empty_row = |_| (0..columns.len).map(|_| Body::default()).collect();
    let mut grid: Vec<Vec<Body>> = (0..rows.len).map(empty_row).collect();
    for (column, cells) in pairs(part("cellColumns")?.dictionary) {
        let Some(&column) = columns.positions.get(graph.uuid(column)?) else { continue };
        for (row, cell) in pairs(graph.entry(cells)?.dictionary) {
            if let Some(&row) = rows.positions.get(graph.uuid(row)?) {
                grid[row][column] = Body::from_message(graph.entry(cell)?.text.unwrap_or_default())?;
            }
        }
    }
    let direction = || {
        let register = part("crTableColumnDirection").ok()?.register?;
        let map = graph.entry(register.value?.entry).ok()?.map?;
        Some(graph.field(&map, "self").ok()?.string.ends_with("RightToLeft"))
    };
    Ok(Table { rows: grid, right_to_left: direction().unwrap_or(false) })
}

struct Graph {
    data: TableData,
    /// Bytes that may still be decoded. Entries can point at one large entry any number of times.
    allowance: Cell<usize>,
}

/// The rows or the columns.
struct Axis {
    len: usize,
    positions: HashMap<Bytes, usize>,
}

impl Graph {
    fn entry(&self, index: u32) -> Result<Entry> {
        let bytes = self.data.entries.get(index as usize).ok_or_else(damaged)?;
        self.allowance.set(self.allowance.get().checked_sub(bytes.len()).ok_or_else(damaged)?);
        wire::decode(bytes.clone())
    }

    fn root(&self) -> Result<Map> {
        let is_table = |map: &Map| {
            self.data
                .type_names
                .get(map.type_name as usize)
                .is_some_and(|name| name == "com.apple.notes.ICTable")
        };
        let mut maps = (0..self.data.entries.len()).filter_map(|index| self.entry(index as u32).ok()?.map);
        maps.find(is_table).ok_or_else(damaged)
    }

    fn field<'m>(&self, map: &'m Map, name: &str) -> Result<&'m Value> {
        let is_named = |key: u32| self.data.key_names.get(key as usize).is_some_and(|key| key == name);
        let field = map.fields.iter().find(|field| is_named(field.key_name));
        field.and_then(|field| field.value.as_ref()).ok_or_else(damaged)
    }

    fn uuid(&self, entry: u32) -> Result<&Bytes> {
        let map = self.entry(entry)?.map.ok_or_else(damaged)?;
        let uuid = self.data.uuids.get(self.field(&map, "UUIDIndex")?.integer as usize);
        uuid.filter(|uuid| uuid.len() == 16).ok_or_else(damaged)
    }

    fn axis(&self, entry: Entry) -> Result<Axis> {
        let ordering = entry.ordered_set.and_then(|set| set.ordering).ok_or_else(damaged)?;
        let mut items = ordering.array.unwrap_or_default().items;
        items.sort_by_key(|item| item.position);
        let len = items.len();
        let mut positions: HashMap<_, _> = items.into_iter().map(|item| item.uuid).zip(0..).collect();
        for (listed, alias) in pairs(ordering.aliases) {
            if let Some(&position) = positions.get(self.uuid(listed)?) {
                positions.insert(self.uuid(alias)?.clone(), position);
            }
        }
        Ok(Axis { len, positions })
    }
}

/// The entry indexes of each key and its value.
fn pairs(dictionary: Option<Dictionary>) -> impl Iterator<Item = (u32, u32)> {
    let elements = dictionary.unwrap_or_default().elements.into_iter();
    elements.filter_map(|pair| Some((pair.key?.entry, pair.value?.entry)))
}
