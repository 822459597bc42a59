//! Keeps every result within the size that clients accept, and says so whenever something was cut.

use homeport_core::text::first_chars;
use homeport_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::results::Json;

/// Of a whole result. Lists and long texts stop at [`PAGE_CHARS`], which leaves room for the keys around them.
const RESULT_CHARS: usize = 39_800;
pub const PAGE_CHARS: usize = 36_000;

#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", description = "`nextCursor` of the last page.")]
pub struct Cursor(pub usize);

impl TryFrom<String> for Cursor {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        let offset = if text.is_empty() { Ok(0) } else { text.parse::<u32>() };
        offset
            .map(|offset| Cursor(offset as usize))
            .map_err(|_| Error::invalid("pass `nextCursor` from the last page as it is."))
    }
}

/// What a result says about the rows that it holds.
#[derive(Serialize, JsonSchema)]
pub struct Page {
    /// How many rows this page has.
    pub count: usize,
    /// How many match, on all pages.
    pub total: usize,
    #[serde(flatten)]
    pub more: More,
}

/// Says that a list goes on, or else why it is empty.
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct More {
    pub truncated: Option<bool>,
    pub next_cursor: Option<String>,
    pub message: Option<String>,
}

impl More {
    pub fn after(next_cursor: Option<impl ToString>) -> Self {
        next_cursor.map_or_else(Self::default, |cursor| Self {
            truncated: Some(true),
            next_cursor: Some(cursor.to_string()),
            message: Some("There is more. Pass `nextCursor` as `cursor`, or narrow the query.".into()),
        })
    }
}

impl Page {
    /// A model that gave key words, as `search` takes them, would take no match for proof that there is none.
    pub fn explain_phrase(&mut self, search: Option<&str>) {
        if self.total == 0 && search.is_some_and(|search| search.trim().contains(' ')) {
            self.more.message = Some(
                "The text was matched as one phrase. The `search` tool takes words in any order.".into(),
            );
        }
    }
}

/// The rows from the cursor on, as far as `limit` and the size allow.
pub fn page<T, Row>(
    all: &[T],
    limit: usize,
    cursor: Option<Cursor>,
    row: impl FnMut(&T) -> Json<Row>,
) -> (Vec<Json<Row>>, Page) {
    let start = cursor.unwrap_or_default().0.min(all.len());
    let rows = fitting(all[start..].iter().take(limit).map(row));
    let end = start + rows.len();
    let more = More::after((end < all.len() && limit > 0).then_some(end));
    (rows, Page { count: end - start, total: all.len(), more })
}

/// As many rows as fit on a page, and always the first, shortened if need be.
pub fn fitting<Row>(rows: impl Iterator<Item = Json<Row>>) -> Vec<Json<Row>> {
    let (mut kept, mut used) = (Vec::new(), 0);
    for mut row in rows {
        used += size(&row.value) + 1;
        if used > PAGE_CHARS {
            if kept.is_empty() {
                shrink(&mut row.value, PAGE_CHARS);
                kept.push(row);
            }
            break;
        }
        kept.push(row);
    }
    kept
}

/// The part of `text` that fits on a page from character `offset`, and the offset of the rest.
pub fn text_page(text: &str, offset: usize) -> (&str, Option<usize>) {
    let rest = &text[first_chars(text, offset).len()..];
    let mut used = 0;
    for (count, (end, character)) in rest.char_indices().enumerate() {
        used += match character {
            '"' | '\\' | '\n' | '\r' | '\t' => 2,
            '\0'..' ' => 6,
            _ => 1,
        };
        if used > PAGE_CHARS {
            return (&rest[..end], Some(offset + count));
        }
    }
    (rest, None)
}

/// The gate's last resort, for results that are no page of anything, such as the echo of a very long note.
pub(crate) fn within_limit(mut result: Value) -> String {
    let text = result.to_string();
    if text.len() <= RESULT_CHARS || text.chars().count() <= RESULT_CHARS {
        return text;
    }
    shrink(&mut result, RESULT_CHARS);
    result.to_string()
}

pub(crate) fn error_text(error: &Error) -> String {
    let text = format!("Error: {error}");
    let shown = first_chars(&text, 8_000);
    if shown.len() < text.len() { format!("{shown}…") } else { text }
}

/// Counts the characters of the JSON without building it.
pub fn size(value: &impl Serialize) -> usize {
    struct Characters(usize);
    impl std::io::Write for Characters {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0 += bytes.iter().filter(|byte| **byte & 0xC0 != 0x80).count();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let mut characters = Characters(0);
    let _ = serde_json::to_writer(&mut characters, value);
    characters.0
}

/// Cuts the longest texts first and long lists after that, flagging each `key` with `keyTruncated`.
fn shrink(value: &mut Value, budget: usize) {
    const SHORTEST_TEXT: usize = 200;
    let (mut text_chars, mut list_items) = (budget - 2_000, usize::MAX);
    while size(value) > budget && list_items > 0 {
        cut(value, text_chars, list_items);
        if text_chars > SHORTEST_TEXT {
            text_chars = (text_chars * 3 / 4).max(SHORTEST_TEXT);
        } else {
            list_items = list_items.min(1_024) / 2;
        }
    }
}

/// Whether `value` itself was cut.
fn cut(value: &mut Value, text_chars: usize, list_items: usize) -> bool {
    match value {
        Value::String(text) => {
            let (kept, whole) = (first_chars(text, text_chars).len(), text.len());
            text.truncate(kept);
            kept < whole
        }
        Value::Array(items) => {
            let too_long = items.len() > list_items;
            items.truncate(list_items);
            items.iter_mut().fold(too_long, |any, item| cut(item, text_chars, list_items) | any)
        }
        Value::Object(fields) => {
            let shortened = fields
                .iter_mut()
                .filter_map(|(key, field)| cut(field, text_chars, list_items).then_some(key));
            let flags: Vec<_> = shortened.map(|key| (format!("{key}Truncated"), Value::Bool(true))).collect();
            fields.extend(flags);
            false
        }
        _ => false,
    }
}
