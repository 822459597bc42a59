//! Derives the flat JSON Schema that every client accepts: no references, nulls or number formats.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

pub const IDEMPOTENCY_KEY: &str = "idempotencyKey";

pub fn of<T: JsonSchema>() -> Map<String, Value> {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        })
        .with_transform(RecursiveTransform(flatten));
    let Value::Object(mut schema) = settings.into_generator().into_root_schema_for::<T>().to_value() else {
        unreachable!("arguments are a struct")
    };
    schema.remove("title");
    schema.remove("description");
    schema
}

pub fn declare_idempotency_key(schema: &mut Map<String, Value>) {
    schema["properties"][IDEMPOTENCY_KEY] = json!({ "type": "string", "description": "Makes a retry safe." });
}

/// The gate reads null as absent, so an optional value has just its own type.
fn flatten(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    schema.remove("format");
    if let Some(Value::Array(mut choices)) = schema.remove("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
        match choices.as_mut_slice() {
            [Value::Object(only)] => schema.append(only),
            _ => drop(schema.insert("anyOf".into(), choices.into())),
        }
    }
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = types.as_slice() {
            schema["type"] = only.clone();
        }
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if schema
        .get("default")
        .is_some_and(|default| [json!(null), json!(false), json!([]), json!("")].contains(default))
    {
        schema.remove("default");
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    if schema.get("type").is_some_and(|name| name == "object") && !schema.contains_key("additionalProperties")
    {
        schema.entry("properties").or_insert_with(|| json!({}));
        schema.insert("additionalProperties".into(), false.into());
    }
}
