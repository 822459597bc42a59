//! Turns a workflow's property list into JSON and back, value for value.

use base64::prelude::{BASE64_STANDARD, Engine};
use homeport_core::shortcuts::{Order, Workflow};
use homeport_core::{Error, Result};
use plist::{Date, Uid, Value as Plist};
use serde_json::{Map, Value, json};

use crate::property_list;

const ACTIONS: &str = "WFWorkflowActions";
const IDENTIFIER: &str = "WFWorkflowActionIdentifier";
const PARAMETERS: &str = "WFWorkflowActionParameters";
const ICON: &str = "WFWorkflowIcon";
/// Goes before a text that would otherwise be read as a tagged value.
const ESCAPE: &str = "text:";

/// Takes any bytes. `None` unless they are an unsigned workflow.
pub fn decompile(bytes: &[u8]) -> Option<Workflow> {
    let Value::Object(mut properties) = to_json(property_list::parse(bytes)?) else { return None };
    let Value::Array(actions) = properties.remove(ACTIONS)? else { return None };
    let short_form = |action: Value| {
        let Value::Object(mut extra) = action else { return None };
        let fields = [
            ("identifier", Some(extra.remove(IDENTIFIER).filter(Value::is_string)?)),
            ("parameters", extra.remove(PARAMETERS)),
            ("extra", (!extra.is_empty()).then(|| extra.into())),
        ];
        Some(fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect())
    };
    Some(Workflow { actions: actions.into_iter().map(short_form).collect::<Option<_>>()?, properties })
}

/// The unsigned workflow, as a binary property list.
pub fn compile(order: &Order<'_>) -> Result<Vec<u8>> {
    let mut root = json!({
        "WFWorkflowClientVersion": "2607.0.2",
        "WFWorkflowMinimumClientVersion": 900,
        "WFWorkflowMinimumClientVersionString": "900",
        ICON: { "WFWorkflowIconGlyphNumber": 59511, "WFWorkflowIconStartColor": 463140863 },
        "WFWorkflowTypes": [],
        "WFWorkflowInputContentItemClasses": ["WFStringContentItem"],
        "WFWorkflowImportQuestions": [],
    });
    for (key, value) in &order.workflow.properties {
        if key == ACTIONS || key == ICON && !value.is_object() {
            return Err(Error::invalid(format!(
                "`properties` cannot set {key} like this. Use `actions`, `glyph` and `color`."
            )));
        }
        root[key] = value.clone();
    }
    for (key, number) in
        [("WFWorkflowIconGlyphNumber", order.glyph), ("WFWorkflowIconStartColor", order.color)]
    {
        if let Some(number) = number {
            root[ICON][key] = number.into();
        }
    }
    if let Some(classes) = &order.input_classes {
        root["WFWorkflowInputContentItemClasses"] = classes.as_slice().into();
    }
    let mut root = to_plist(&root).map_err(|error| error.context("properties"))?;
    let action = |(index, action)| {
        long_form(action)
            .and_then(|action| to_plist(&action))
            .map_err(|error| error.context(format!("actions[{index}]")))
    };
    let actions = order.workflow.actions.iter().enumerate().map(action).collect::<Result<_>>()?;
    root.as_dictionary_mut()
        .expect("it was made from an object")
        .insert(ACTIONS.into(), Plist::Array(actions));

    let mut bytes = Vec::new();
    root.to_writer_binary(&mut bytes)
        .map_err(|cause| Error::invalid(format!("Cannot write the workflow: {cause}.")))?;
    Ok(bytes)
}

/// An action under Apple's keys, from either spelling.
fn long_form(action: &Map<String, Value>) -> Result<Value> {
    let mut long = Map::new();
    for (key, value) in action {
        let entries = match (key.as_str(), value) {
            ("identifier" | IDENTIFIER, Value::String(id)) if !id.trim().is_empty() => {
                vec![(IDENTIFIER, value)]
            }
            ("parameters" | PARAMETERS, Value::Object(_)) => vec![(PARAMETERS, value)],
            ("parameters" | PARAMETERS, Value::Null) => Vec::new(),
            ("extra", Value::Object(extra)) => {
                extra.iter().map(|(key, value)| (key.as_str(), value)).collect()
            }
            _ => return Err(malformed_action()),
        };
        for (key, value) in entries {
            if long.insert(key.to_owned(), value.clone()).is_some() {
                return Err(malformed_action());
            }
        }
    }
    long.entry(PARAMETERS).or_insert_with(|| json!({}));
    long.contains_key(IDENTIFIER).then(|| long.into()).ok_or_else(malformed_action)
}

fn malformed_action() -> Error {
    Error::invalid(
        "an action takes one `identifier` (text), and may have `parameters` and `extra` (objects), but no other keys.",
    )
}

fn to_json(value: Plist) -> Value {
    match value {
        Plist::Array(items) => items.into_iter().map(to_json).collect(),
        Plist::Dictionary(entries) => entries.into_iter().map(|(key, value)| (key, to_json(value))).collect(),
        Plist::Boolean(boolean) => boolean.into(),
        Plist::Integer(integer) => {
            integer.as_signed().map_or_else(|| integer.as_unsigned().into(), Value::from)
        }
        Plist::Real(real) if real.is_finite() => real.into(),
        Plist::Real(real) => format!("real:{real}").into(),
        Plist::Data(bytes) => format!("base64:{}", BASE64_STANDARD.encode(bytes)).into(),
        Plist::Date(date) => format!("date:{}", date.to_xml_format()).into(),
        Plist::Uid(uid) => format!("uid:{}", uid.get()).into(),
        Plist::String(text) if looks_tagged(&text) => format!("{ESCAPE}{text}").into(),
        Plist::String(text) => text.into(),
        _ => Value::Null,
    }
}

fn to_plist(value: &Value) -> Result<Plist> {
    Ok(match value {
        Value::Null => return Err(Error::invalid("a workflow cannot hold null. Leave that key out.")),
        Value::Bool(boolean) => (*boolean).into(),
        Value::Number(number) => match (number.as_i64(), number.as_u64()) {
            (Some(signed), _) => signed.into(),
            (_, Some(unsigned)) => unsigned.into(),
            _ => number.as_f64().unwrap_or_default().into(),
        },
        Value::String(text) => tagged(text).unwrap_or_else(|| {
            text.strip_prefix(ESCAPE).filter(|escaped| looks_tagged(escaped)).unwrap_or(text).into()
        }),
        Value::Array(items) => Plist::Array(items.iter().map(to_plist).collect::<Result<_>>()?),
        Value::Object(entries) => Plist::Dictionary(
            entries.iter().map(|(key, value)| Ok((key.clone(), to_plist(value)?))).collect::<Result<_>>()?,
        ),
    })
}

/// Only a well-formed value counts, so `date: tomorrow` is plain text.
fn tagged(text: &str) -> Option<Plist> {
    Some(match text.split_once(':')? {
        ("base64", encoded) => Plist::Data(BASE64_STANDARD.decode(encoded).ok()?),
        ("date", date) if date.ends_with('Z') => Plist::Date(Date::from_xml_format(date).ok()?),
        ("real", real) => Plist::Real(real.parse().ok()?),
        ("uid", uid) => Plist::Uid(Uid::new(uid.parse().ok()?)),
        _ => return None,
    })
}

fn looks_tagged(text: &str) -> bool {
    tagged(text.trim_start_matches(ESCAPE)).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn any_value(random: &mut fastrand::Rng, depth: usize) -> Plist {
        const PIECES: [&str; 9] =
            ["text:", "base64:", "date:", "real:", "uid:", "QQ==", "7", "2027-03-04T15:00:00Z", "é"];
        let text = |random: &mut fastrand::Rng| -> String {
            (0..random.usize(..4)).map(|_| PIECES[random.usize(..PIECES.len())]).collect()
        };
        let count = 0..random.usize(..5);
        match random.usize(..if depth == 0 { 8 } else { 10 }) {
            0 => random.bool().into(),
            1 => random.i64(..).into(),
            2 => random.u64(..).into(),
            3 => [1.0, -0.25, f64::INFINITY][random.usize(..3)].into(),
            4 => Plist::Data(count.map(|_| random.u8(..)).collect()),
            5 => Plist::Date(
                (std::time::UNIX_EPOCH + std::time::Duration::from_secs(random.u32(..).into())).into(),
            ),
            6 => Plist::Uid(Uid::new(random.u64(..100))),
            7 => text(random).into(),
            8 => Plist::Array(count.map(|_| any_value(random, depth - 1)).collect()),
            _ => Plist::Dictionary(count.map(|_| (text(random), any_value(random, depth - 1))).collect()),
        }
    }

    #[test]
    fn every_value_survives_json() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..5_000 {
            let value = any_value(&mut random, 3);
            let written = to_json(value.clone()).to_string();
            assert_eq!(to_plist(&serde_json::from_str(&written).unwrap()), Ok(value), "{written}");
        }
    }
}
