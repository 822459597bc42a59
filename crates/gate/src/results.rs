//! The parts that typed results are made of.

use std::borrow::Cow;
use std::marker::PhantomData;

use homeport_core::text::first_chars;
use homeport_core::{Error, Result};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::schema;

/// A flag that is left out unless it is set.
pub fn flag(is_set: bool) -> Option<bool> {
    is_set.then_some(true)
}

/// A list that is left out if it is empty.
pub fn list<T>(items: impl IntoIterator<Item = T>) -> Option<Vec<T>> {
    Some(items.into_iter().collect::<Vec<_>>()).filter(|items| !items.is_empty())
}

/// A text that is left out if it is empty.
pub fn text(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

pub(crate) fn to_json(result: &impl Serialize) -> Value {
    serde_json::to_value(result).expect("a result is plain data")
}

/// A `T` that is already JSON, so that it can be measured, shortened or reduced to some of its keys.
#[derive(Serialize)]
#[serde(transparent, bound = "")]
pub struct Json<T> {
    pub(crate) value: Value,
    #[serde(skip)]
    of: PhantomData<fn() -> T>,
}

impl<T> Json<T> {
    pub(crate) fn from_value(value: Value) -> Self {
        Self { value, of: PhantomData }
    }
}

impl<T: Serialize> From<T> for Json<T> {
    fn from(row: T) -> Self {
        Self::from_value(to_json(&row))
    }
}

impl<T: JsonSchema> JsonSchema for Json<T> {
    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn schema_id() -> Cow<'static, str> {
        format!("Json<{}>", T::schema_id()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        T::json_schema(generator)
    }
}

/// The `fields` argument, which takes the keys of `Row`.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "Vec<String>", bound = "Row: JsonSchema")]
#[schemars(with = "Vec<String>", description = "Return only these keys of each row.")]
pub struct Fields<Row> {
    keys: Vec<String>,
    of: PhantomData<fn() -> Row>,
}

impl<Row> Default for Fields<Row> {
    fn default() -> Self {
        Self { keys: Vec::new(), of: PhantomData }
    }
}

impl<Row: JsonSchema> TryFrom<Vec<String>> for Fields<Row> {
    type Error = Error;

    fn try_from(keys: Vec<String>) -> Result<Self> {
        let schema = schema::of_result::<Row>();
        let known: Vec<&str> =
            schema["properties"].as_object().into_iter().flatten().map(|(key, _)| key.as_str()).collect();
        match keys.iter().find(|key| !known.contains(&key.as_str())) {
            Some(unknown) => Err(Error::invalid(format!(
                "\"{}\" is not one of: {}.",
                first_chars(unknown, 60),
                known.join(", ")
            ))),
            None => Ok(Self { keys, of: PhantomData }),
        }
    }
}

impl<Row: Serialize> Fields<Row> {
    pub fn has(&self, key: &str) -> bool {
        self.keys.is_empty() || key == "id" || self.keys.iter().any(|field| field == key)
    }

    /// For keys that say that another is not all that it seems.
    pub fn keep_with(&mut self, key: &str, keys: &[&str]) {
        if !self.keys.is_empty() && self.has(key) {
            self.keys.extend(keys.iter().map(|key| (*key).to_owned()));
        }
    }

    pub fn of(&self, row: Row) -> Json<Row> {
        let mut row = Json::from(row);
        if let Some(fields) = row.value.as_object_mut().filter(|_| !self.keys.is_empty()) {
            fields.retain(|key, _| self.has(key));
        }
        row
    }
}
