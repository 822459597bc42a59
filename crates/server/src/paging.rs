//! Keeps every result within the size that clients accept, and says so whenever something was cut.

use homeport_core::text::first_chars;
use homeport_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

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

/// `{key: [views], count, total}`, with `truncated`, `nextCursor` and `message` if `limit` or the size cut it.
pub fn page<T>(
    key: &str,
    all: &[T],
    limit: usize,
    cursor: Option<Cursor>,
    view: impl FnMut(&T) -> Value,
) -> Value {
    let start = cursor.unwrap_or_default().0.min(all.len());
    let rows = fitting(all[start..].iter().take(limit).map(view));
    let end = start + rows.len();
    let mut result = json!({ "count": rows.len(), "total": all.len() });
    result[key] = rows.into();
    if end < all.len() && limit > 0 {
        mark_cut(&mut result, end.to_string());
    }
    result
}

/// For a tool with a cursor of its own.
pub fn mark_cut(result: &mut Value, next_cursor: String) {
    result["truncated"] = true.into();
    result["nextCursor"] = next_cursor.into();
    result["message"] = "There is more. Pass `nextCursor` as `cursor`, or narrow the query.".into();
}

/// As many rows as fit on a page, and always the first, shortened if need be.
pub fn fitting(rows: impl Iterator<Item = Value>) -> Vec<Value> {
    let (mut kept, mut used) = (Vec::new(), 0);
    for mut row in rows {
        used += size(&row) + 1;
        if used > PAGE_CHARS {
            if kept.is_empty() {
                shrink(&mut row, PAGE_CHARS);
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
pub fn within_limit(mut result: Value) -> String {
    let text = result.to_string();
    if text.len() <= RESULT_CHARS || text.chars().count() <= RESULT_CHARS {
        return text;
    }
    shrink(&mut result, RESULT_CHARS);
    result.to_string()
}

pub fn error_text(error: &Error) -> String {
    let text = format!("Error: {error}");
    let shown = first_chars(&text, 8_000);
    if shown.len() < text.len() { format!("{shown}…") } else { text }
}

/// Counts the characters of the JSON without building it.
fn size(value: &Value) -> usize {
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
