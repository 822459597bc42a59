//! Checks arguments against the tool's own schema, forgiving only the slips that cannot change their meaning.

use homeport_core::text::first_chars;
use homeport_core::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::{Map, Number, Value};

use crate::schema::IDEMPOTENCY_KEY;
use crate::tool::Declared;

const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_LIST_ITEMS: u64 = 10_000;

type Schema = Map<String, Value>;

/// The arguments in their declared types, and the idempotency key.
pub(crate) fn check(tool: &Declared, arguments: Value) -> Result<(Value, Option<String>)> {
    let mut arguments = match unquoted(arguments) {
        Value::Null => Map::new(),
        Value::Object(arguments) => arguments,
        _ => return Err(Error::invalid(format!("The arguments for {} must be a JSON object.", tool.name))),
    };
    // A tool that only reads accepts the key and ignores it.
    if tool.behaviour.read_only {
        arguments.remove(IDEMPOTENCY_KEY);
    }
    let mut arguments = Checker { tool: tool.name }.object(tool.schema(), arguments, "")?;
    let key = arguments.remove(IDEMPOTENCY_KEY).and_then(|key| key.as_str().map(str::to_owned));
    Ok((arguments.into(), key.filter(|key| !key.is_empty())))
}

pub(crate) fn into_type<T: DeserializeOwned>(checked: Value) -> Result<T> {
    serde_path_to_error::deserialize(checked)
        .map_err(|cause| invalid(&cause.path().to_string(), cause.inner()))
}

fn invalid(path: &str, problem: impl std::fmt::Display) -> Error {
    Error::invalid(format!("Invalid `{path}`: {problem}"))
}

/// Some clients send an object or a list as a string of JSON.
pub fn unquoted(value: Value) -> Value {
    let parsed = value.as_str().and_then(|text| serde_json::from_str(text).ok());
    parsed.filter(|parsed: &Value| parsed.is_object() || parsed.is_array()).unwrap_or(value)
}

struct Checker {
    tool: &'static str,
}

impl Checker {
    fn value(&self, schema: &Value, value: Value, path: &str) -> Result<Value> {
        let Some(schema) = schema.as_object() else { return Ok(value) };
        if let Some(choices) = schema.get("anyOf").and_then(Value::as_array) {
            let fitting = choices.iter().find(|choice| is_of_type(&value, &choice["type"]));
            return self.value(fitting.unwrap_or(&choices[0]), value, path);
        }
        match schema.get("type").and_then(Value::as_str) {
            Some("string") => text(schema, value, path),
            Some("integer") => number(schema, &value, true, path),
            Some("number") => number(schema, &value, false, path),
            Some("boolean") => {
                boolean(&value).map(Value::Bool).ok_or_else(|| invalid(path, "it must be true or false."))
            }
            Some("array") => match unquoted(value) {
                Value::Array(items) => self.list(schema, items, path),
                _ => Err(invalid(path, "it must be a list.")),
            },
            Some("object") => match unquoted(value) {
                Value::Object(fields) if schema.get("additionalProperties") != Some(&Value::Bool(false)) => {
                    Ok(fields.into())
                }
                Value::Object(fields) => self.object(schema, fields, path).map(Value::Object),
                _ => Err(invalid(path, "it must be an object.")),
            },
            _ => Ok(value),
        }
    }

    fn object(&self, schema: &Schema, fields: Map<String, Value>, path: &str) -> Result<Map<String, Value>> {
        let properties = &schema["properties"];
        let place = if path.is_empty() { self.tool.to_owned() } else { format!("{} `{path}`", self.tool) };
        let unknown: Vec<&String> = fields.keys().filter(|key| properties.get(key).is_none()).collect();
        if !unknown.is_empty() {
            let plural = if unknown.len() > 1 { "s" } else { "" };
            let accepted = listed(properties.as_object().into_iter().flat_map(Map::keys));
            let unknown = listed(unknown);
            return Err(Error::invalid(format!(
                "Unknown argument{plural} for {place}: {unknown}. Accepted arguments: {accepted}."
            )));
        }
        let required =
            schema.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
        let is_blank =
            |value: &Value| value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty());
        let missing: Vec<&str> = required.filter(|name| fields.get(*name).is_none_or(is_blank)).collect();
        if !missing.is_empty() {
            let (plural, received) = (if missing.len() > 1 { "s" } else { "" }, listed(fields.keys()));
            return Err(Error::invalid(format!(
                "Missing required argument{plural} for {place}: {}. Received: {received}.",
                missing.join(", ")
            )));
        }
        let given = fields.into_iter().filter(|(_, value)| !value.is_null());
        given
            .map(|(key, value)| {
                let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
                let value = self.value(&properties[&key], value, &path)?;
                Ok((key, value))
            })
            .collect()
    }

    fn list(&self, schema: &Schema, items: Vec<Value>, path: &str) -> Result<Value> {
        let fewest = schema.get("minItems").and_then(Value::as_u64).unwrap_or(0);
        let most = schema.get("maxItems").and_then(Value::as_u64).unwrap_or(MAX_LIST_ITEMS);
        if !(fewest..=most).contains(&(items.len() as u64)) {
            return Err(invalid(
                path,
                format!("it has {} items, and takes {fewest} to {most}.", items.len()),
            ));
        }
        let item_schema = schema.get("items").unwrap_or(&Value::Null);
        let check = |(index, item)| self.value(item_schema, item, &format!("{path}[{index}]"));
        items.into_iter().enumerate().map(check).collect()
    }
}

fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let mut names: Vec<&str> = names.into_iter().take(60).map(|name| first_chars(name, 60)).collect();
    names.sort_unstable();
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}

fn is_of_type(value: &Value, name: &Value) -> bool {
    match value {
        Value::String(_) => name == "string",
        Value::Object(_) => name == "object",
        Value::Array(_) => name == "array",
        Value::Bool(_) => name == "boolean",
        Value::Number(_) => name == "integer" || name == "number",
        Value::Null => false,
    }
}

fn text(schema: &Schema, value: Value, path: &str) -> Result<Value> {
    let text = match value {
        Value::String(text) => text,
        Value::Number(number) if !number.is_f64() => number.to_string(),
        _ => return Err(invalid(path, "it must be text.")),
    };
    if let Some(choices) = schema.get("enum").and_then(Value::as_array) {
        let choices: Vec<&str> = choices.iter().filter_map(Value::as_str).collect();
        return match choices.iter().find(|choice| choice.eq_ignore_ascii_case(text.trim())) {
            Some(choice) => Ok((*choice).into()),
            None => Err(invalid(
                path,
                format!("\"{}\" is not one of: {}.", first_chars(&text, 60), choices.join(", ")),
            )),
        };
    }
    if text.len() > MAX_TEXT_BYTES {
        return Err(invalid(path, "it is over the limit of 1 MiB. Shorten it."));
    }
    match schema.get("maxLength").and_then(Value::as_u64) {
        Some(most) if text.chars().count() as u64 > most => {
            Err(invalid(path, format!("it is over {most} characters. Shorten it.")))
        }
        _ => Ok(text.into()),
    }
}

fn number(schema: &Schema, value: &Value, whole: bool, path: &str) -> Result<Value> {
    const LARGEST_EXACT: f64 = (1u64 << 53) as f64;
    let number =
        value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| number.is_finite());
    let number = match number {
        Some(number) if !whole || (number.fract() == 0.0 && number.abs() < LARGEST_EXACT) => number,
        _ => {
            return Err(invalid(
                path,
                if whole { "it must be a whole number." } else { "it must be a number." },
            ));
        }
    };
    let bound = |name| schema.get(name).and_then(Value::as_f64);
    match (bound("minimum"), bound("maximum")) {
        (Some(least), Some(most)) if !(least..=most).contains(&number) => {
            Err(invalid(path, format!("it must be from {least} to {most}.")))
        }
        (Some(least), _) if number < least => Err(invalid(path, format!("it must be at least {least}."))),
        (_, Some(most)) if number > most => Err(invalid(path, format!("it must be at most {most}."))),
        _ if whole => Ok((number as i64).into()),
        _ => Ok(Number::from_f64(number).into()),
    }
}

fn boolean(value: &Value) -> Option<bool> {
    match value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase()).as_str() {
        "true" | "yes" | "1" => Some(true),
        "false" | "no" | "0" => Some(false),
        _ => None,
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
