//! Small helpers for the shape of arguments and results.

use serde_json::Value;

/// Drops the keys that are null or an empty list.
pub fn without_empty(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, value| !value.is_null() && !value.as_array().is_some_and(Vec::is_empty));
    }
    object
}

/// A constant for `#[serde(default = …)]`.
pub fn count<const N: usize>() -> usize {
    N
}
