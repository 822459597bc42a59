//! The gate, the transports and the owner's commands, through the real binary. All data here is invented.

mod commands;
mod http;
mod policy;
mod replay;
mod stdio;
mod table;

use serde_json::{Value, json};

const PHONE: &str = "100.64.0.2";

fn phone_with(scopes: &[&str]) -> Value {
    json!({ "allowedUsers": ["ana@example.org"], "nodes": { "phone": { "address": PHONE, "scopes": scopes } } })
}

fn stdout(output: &std::process::Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout.clone()).unwrap()
}

fn stderr_of_failure(output: &std::process::Output) -> String {
    assert!(!output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    String::from_utf8(output.stderr.clone()).unwrap()
}

/// Pipes lines into a command, closes its input and returns the JSON lines that it printed.
fn piped(mut command: std::process::Command, input: String) -> Vec<Value> {
    use std::io::Write;
    use std::process::Stdio;
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    stdout(&child.wait_with_output().unwrap())
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn call_line(id: u64, tool: &str, arguments: Value) -> String {
    format!(
        "{}\n",
        json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": { "name": tool, "arguments": arguments } })
    )
}
