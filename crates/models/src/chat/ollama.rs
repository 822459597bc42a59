//! Recognises the models that Ollama offers on localhost but runs on another machine.

use serde_json::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Location {
    Local,
    Remote,
    Unknown,
}

/// Ollama forwards such a name even if it does not list it.
pub fn has_cloud_name(model: &str) -> bool {
    let name = canonical_name(model);
    name.ends_with("-cloud") || name.ends_with(":cloud")
}

/// What an answer to `GET /api/tags` says of `model`. `None` if the server has no such route.
pub fn location_in_tags(model: &str, status: u16, body: &Value) -> Option<Location> {
    match (status, body.get("models")) {
        (404 | 405 | 501, _) => None,
        // LM Studio answers an unknown route with status 200 and an object that holds an error.
        (200, None) if body.is_object() => None,
        (200, Some(Value::Array(entries))) => Some(location_among(model, entries)),
        _ => Some(Location::Unknown),
    }
}

fn location_among(model: &str, entries: &[Value]) -> Location {
    let wanted = canonical_name(model);
    let is_wanted = |entry: &&Value| {
        ["name", "model"]
            .iter()
            .filter_map(|key| entry[key].as_str())
            .any(|name| canonical_name(name) == wanted)
    };
    // A copy made with `ollama cp` has a name of its own, but keeps these keys.
    let is_remote = |entry: &Value| {
        ["remote_host", "remote_model"].iter().any(|key| !entry[key].is_null() && entry[key] != "")
    };
    if entries.iter().filter(is_wanted).any(is_remote) {
        Location::Remote
    } else if entries.iter().any(is_remote) && !entries.iter().any(|entry| is_wanted(&entry)) {
        // The server may take the name for one of its remote models by a rule that we lack.
        Location::Unknown
    } else {
        // The name need not be listed: some builds of llama.cpp list their one model here and answer to any name.
        Location::Local
    }
}

/// Ollama ignores case, and fills in the default registry, namespace and tag.
fn canonical_name(model: &str) -> String {
    bare_name(model).trim_start_matches("registry.ollama.ai/").trim_start_matches("library/").to_owned()
}

/// In lower case, and without the default tag.
pub fn bare_name(model: &str) -> String {
    model.trim().to_lowercase().trim_end_matches(":latest").to_owned()
}
