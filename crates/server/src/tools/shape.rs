//! Small helpers for the shape of arguments and results.

use homeport_core::text::first_chars;
use homeport_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

/// Drops the keys that are null or an empty list.
pub fn without_empty(object: Value) -> Value {
    retained(object, |_, value| !value.is_null() && !value.as_array().is_some_and(Vec::is_empty))
}

/// Also drops those that are false or an empty text.
pub fn without_blank(object: Value) -> Value {
    retained(without_empty(object), |_, value| *value != false && *value != "")
}

fn retained(mut object: Value, keep: impl FnMut(&String, &mut Value) -> bool) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(keep);
    }
    object
}

#[derive(Default, Deserialize, JsonSchema)]
#[schemars(description = "Return only these keys of each row.")]
pub struct Fields(Vec<String>);

impl Fields {
    /// `known` is parted by commas.
    pub fn check(&self, known: &str) -> Result<()> {
        match self.0.iter().find(|field| !known.split(", ").any(|known| known == *field)) {
            Some(unknown) => {
                let unknown = first_chars(unknown, 60);
                Err(Error::invalid(format!("Invalid `fields`: \"{unknown}\" is not one of: {known}.")))
            }
            None => Ok(()),
        }
    }

    /// For keys that say that another is not all that it seems.
    pub fn keep_with(&mut self, key: &str, flags: &[&str]) {
        if self.0.iter().any(|field| field == key) {
            self.0.extend(flags.iter().map(|flag| (*flag).to_owned()));
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.is_empty() || key == "id" || self.0.iter().any(|field| field == key)
    }

    pub fn of(&self, row: Value) -> Value {
        retained(row, |key, _| self.has(key))
    }
}

/// A model that gave key words, as `search` takes them, would take no match for proof that there is none.
pub fn explain_phrase(result: &mut Value, search: Option<&str>) {
    if result["total"] == 0 && search.is_some_and(|search| search.trim().contains(' ')) {
        result["message"] =
            "The text was matched as one phrase. The `search` tool takes words in any order.".into();
    }
}

/// A constant for `#[serde(default = …)]`.
pub fn count<const N: usize>() -> usize {
    N
}

/// Likewise.
pub fn yes() -> bool {
    true
}
