//! MCP over stdio and HTTP. Only this crate knows rmcp, and it knows no app.

mod admission;
mod approval;
mod handler;
pub mod http;
mod progress;
mod sessions;
mod socket_owner;
pub mod stdio;

use serde_json::{Value, json};

pub const MAX_REQUEST_BYTES: usize = 4 << 20;

/// One JSON-RPC message, or the error to answer with.
pub fn parse_message(bytes: &[u8]) -> Result<Value, Value> {
    let bytes = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes);
    let mut message = match serde_json::from_slice(bytes) {
        Ok(message @ Value::Object(_)) => message,
        Ok(_) => {
            return Err(protocol_error(&Value::Null, -32700, "Parse error: send one JSON object at a time."));
        }
        Err(cause) => return Err(protocol_error(&Value::Null, -32700, &format!("Parse error: {cause}."))),
    };
    make_strict(&mut message);
    Ok(message)
}

/// Scripts leave out parts that carry no meaning here, and some clients send `arguments` as a string of JSON.
fn make_strict(message: &mut Value) {
    fill(message, "jsonrpc", json!("2.0"));
    // The stateless revision has no `initialize`, and its client must be told so.
    let is_stateless = message["params"]["_meta"].get("io.modelcontextprotocol/protocolVersion").is_some();
    if message["method"] == "initialize" && !is_stateless {
        let params = fill(message, "params", json!({}));
        fill(params, "protocolVersion", json!("2025-06-18"));
        fill(params, "capabilities", json!({}));
        let client = fill(params, "clientInfo", json!({}));
        fill(client, "name", json!("script"));
        fill(client, "version", json!("0"));
    } else if let Some(arguments) = message.pointer_mut("/params/arguments") {
        *arguments = match arguments.take() {
            Value::Null => json!({}),
            given => homeport_gate::arguments::unquoted(given),
        };
    }
}

fn fill<'a>(object: &'a mut Value, key: &str, default: Value) -> &'a mut Value {
    match object {
        Value::Object(fields) => fields.entry(key).or_insert(default),
        other => other,
    }
}

pub fn protocol_error(id: &Value, code: i32, message: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } })
}

/// Listens from this call on, not only once it is awaited.
fn stop_requested() -> impl Future<Output = ()> {
    use tokio::signal::unix::{SignalKind, signal};
    let signals = (signal(SignalKind::terminate()), signal(SignalKind::interrupt()));
    async {
        let (Ok(mut terminate), Ok(mut interrupt)) = signals else { return std::future::pending().await };
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}
