//! Reduces a result to its ids and counts. It keeps what it knows to be harmless, so a new key is left out.

use serde_json::{Map, Value};

/// Keys whose texts are Homeport's own or the caller's. No tool puts stored content under them.
const OWN_WORDS: [&str; 10] = [
    "message",
    "error",
    "note",
    "replayNote",
    "notFound",
    "notRestored",
    "undoCannotRestore",
    "undoes",
    "remindersWarning",
    "ids",
];

#[derive(Clone, Copy)]
struct Kept {
    own_words: &'static [&'static str],
    /// Whether a record keeps the ids of others, such as its calendar's, which can spell a folder's name.
    inner_ids: bool,
}

/// For the state file, which keeps no text.
pub fn for_storing(result: &Value) -> Value {
    record(result, true, Kept { own_words: &["delivered"], inner_ids: true }).unwrap_or_default()
}

/// For a caller who may write but not read.
pub fn for_writer(result: &Value) -> Value {
    let mut kept = record(result, true, Kept { own_words: &OWN_WORDS, inner_ids: false }).unwrap_or_default();
    if kept != *result {
        kept["withheld"] = "Without the `read` scope, results hold only ids and counts.".into();
    }
    kept
}

/// The numbers and flags of a whole result or of a batch's row say what happened. Those of other records are content.
fn record(value: &Value, is_whole: bool, rule: Kept) -> Option<Value> {
    let fields = value.as_object()?;
    let is_outcome = is_whole || fields.contains_key("ok");
    let kept = |(key, field): (&String, &Value)| {
        let keeps_text = key == "id"
            || key.ends_with("Id") && (is_outcome || rule.inner_ids)
            || is_outcome && rule.own_words.contains(&key.as_str());
        let kept = |value: &Value| match value {
            Value::Object(_) | Value::Array(_) => record(value, false, rule),
            Value::String(_) => keeps_text.then(|| value.clone()),
            _ => (is_outcome || keeps_text).then(|| value.clone()),
        };
        let field = match field {
            Value::Array(items) if !items.is_empty() => {
                Some(items.iter().filter_map(kept).collect::<Vec<_>>())
                    .filter(|items| !items.is_empty())?
                    .into()
            }
            Value::Array(_) if is_outcome => field.clone(),
            field => kept(field)?,
        };
        Some((key.clone(), field))
    };
    let fields: Map<String, Value> = fields.iter().filter_map(kept).collect();
    (is_whole || !fields.is_empty()).then(|| fields.into())
}
