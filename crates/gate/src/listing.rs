//! A tool's schema as a model is shown it, in every conversation. It allows whatever the full one does, which the
//! gate still enforces.

use serde_json::{Map, Value, json};

use crate::schema::IDEMPOTENCY_KEY;

/// The server's instructions explain these once.
const COMMON: [&str; 2] = [IDEMPOTENCY_KEY, "cursor"];
/// Objects that lie deeper than this are shown without descriptions.
const MAX_DEPTH: usize = 1;

pub fn of(schema: &Map<String, Value>) -> Map<String, Value> {
    let (mut listing, mut shown) = (schema.clone(), Vec::new());
    let properties = listing.get_mut("properties").and_then(Value::as_object_mut);
    let mut properties: Vec<_> = properties.into_iter().flatten().collect();
    // So that `alarms` is described, and not `addAlarms`.
    properties.sort_by_key(|(name, _)| name.len());
    for (name, property) in properties {
        if COMMON.contains(&name.as_str()) {
            *property = json!({ "type": "string" });
        }
        shorten(property, 1, &mut shown);
    }
    listing
}

/// `shown` holds the properties of the objects that were described, each of which is so only once.
fn shorten(schema: &mut Value, depth: usize, shown: &mut Vec<Value>) {
    let Some(schema) = schema.as_object_mut() else { return };
    schema.retain(|key, value| match key.as_str() {
        "additionalProperties" => *value != false,
        "minimum" => *value != 0 && *value != 1,
        "default" => *value != 0,
        _ => true,
    });
    if let Some(Value::Object(mut properties)) = schema.remove("properties") {
        properties.retain(|_, property| property["deprecated"] != true);
        let shape = Value::Object(properties.clone());
        if depth > MAX_DEPTH || shown.contains(&shape) {
            properties.values_mut().for_each(keep_only_types);
        } else {
            shown.push(shape);
            properties.values_mut().for_each(|property| shorten(property, depth + 1, shown));
        }
        schema.insert("properties".into(), properties.into());
    }
    if let Some(items) = schema.get_mut("items") {
        shorten(items, depth, shown);
    }
    for choice in schema.get_mut("anyOf").and_then(Value::as_array_mut).into_iter().flatten() {
        shorten(choice, depth, shown);
    }
}

/// A strict client takes an object without `properties` for one that must be empty.
fn keep_only_types(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    schema.retain(|key, _| matches!(key.as_str(), "type" | "properties" | "items" | "anyOf"));
    for (key, value) in schema {
        match value {
            Value::Object(properties) if key == "properties" => {
                properties.values_mut().for_each(keep_only_types)
            }
            Value::Array(choices) => choices.iter_mut().for_each(keep_only_types),
            items => keep_only_types(items),
        }
    }
}
