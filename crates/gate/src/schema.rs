//! Derives the flat JSON Schema that every client accepts: no references, nulls or number formats.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

use crate::app::AppId;

pub const IDEMPOTENCY_KEY: &str = "idempotencyKey";

/// Types whose schema depends on the registered apps hold one of these in its place.
pub const SEARCHED_APPS: &str = "$searchedApps";
pub const DETAILS: &str = "$details";
pub const OVERVIEW: &str = "$overview";

type Object = Map<String, Value>;

/// What one app adds to the schemas of the tools across apps.
#[derive(Clone, Copy)]
pub struct AppSchemas {
    pub searched_as: Option<AppId>,
    pub details: fn() -> Object,
    pub overview: fn() -> Object,
}

pub fn of_arguments<T: JsonSchema>() -> Object {
    derive::<T>(SchemaSettings::draft2020_12().with_transform(RecursiveTransform(flatten)))
}

/// A key is required if every result has it.
pub fn of_result<T: JsonSchema>() -> Object {
    derive::<T>(
        SchemaSettings::draft2020_12().for_serialize().with_transform(RecursiveTransform(tidy_result)),
    )
}

fn derive<T: JsonSchema>(settings: SchemaSettings) -> Object {
    let settings = settings.with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let Value::Object(mut schema) = settings.into_generator().into_root_schema_for::<T>().to_value() else {
        unreachable!("arguments and results are objects")
    };
    schema.remove("title");
    schema.remove("description");
    schema
}

/// Replaces the placeholders, at every depth.
pub fn add_apps(schema: &mut Object, apps: &[AppSchemas]) {
    if let Some(choices) = schema.get_mut("enum").filter(|choices| choices[0] == SEARCHED_APPS) {
        *choices = apps.iter().filter_map(|app| app.searched_as).map(|app| app.0).collect();
    }
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        let (details, overview) = (properties.remove(DETAILS), properties.remove(OVERVIEW));
        for app in apps {
            let added = [details.as_ref().map(|_| app.details), overview.as_ref().map(|_| app.overview)];
            for mut added in added.into_iter().flatten().filter_map(|derive| derive().remove("properties")) {
                added.as_object_mut().into_iter().for_each(|added| properties.append(added));
            }
        }
    }
    for value in schema.values_mut() {
        match value {
            Value::Object(inner) => add_apps(inner, apps),
            Value::Array(items) => {
                items.iter_mut().filter_map(Value::as_object_mut).for_each(|inner| add_apps(inner, apps));
            }
            _ => {}
        }
    }
}

/// A key that may be left out is never null. Those that are always there keep their null.
fn tidy_result(schema: &mut Schema) {
    let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    let Some(schema) = schema.as_object_mut() else { return };
    tidy(schema);
    // They are those of the Rust type, and say nothing of the values.
    schema.retain(|key, _| !["minimum", "maximum"].contains(&key.as_str()));
    for (key, property) in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        if let Some(property) = property.as_object_mut().filter(|_| !required.iter().any(|name| name == key))
        {
            remove_null(property);
        }
    }
}

pub fn declare_idempotency_key(schema: &mut Map<String, Value>) {
    schema["properties"][IDEMPOTENCY_KEY] = json!({ "type": "string", "description": "Makes a retry safe." });
}

/// The gate reads null as absent, so an optional value has just its own type.
fn flatten(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    remove_null(schema);
    tidy(schema);
    if schema.get("type").is_some_and(|name| name == "object") && !schema.contains_key("additionalProperties")
    {
        schema.entry("properties").or_insert_with(|| json!({}));
        schema.insert("additionalProperties".into(), false.into());
    }
}

fn remove_null(schema: &mut Object) {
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
}

fn tidy(schema: &mut Object) {
    schema.remove("format");
    if schema
        .get("default")
        .is_some_and(|default| [json!(null), json!(false), json!([]), json!("")].contains(default))
    {
        schema.remove("default");
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
}
