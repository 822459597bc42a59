//! What answers at once in place of the language model, iCloud and Apple's `shortcuts`.

use homeport_testkit::mock::{Request, Server, completion, response};
use serde_json::json;

pub const SHORTCUTS: &str = r#"#!/bin/sh
command=$1
for argument; do
    case $option in
    --input | --input-path) input=$argument ;;
    --output | --output-path) output=$argument ;;
    esac
    option=$argument
done
case $command in
list) echo "Echo (0A1B2C3D-0000-4000-8000-00000000000F)" ;;
sign) { printf AEA1 && cat "$input"; } >"$output" ;;
run) cat "$input" >"$output" ;;
esac
"#;
const WORKFLOW: &str = "<plist><dict><key>WFWorkflowActions</key><array><dict>\
    <key>WFWorkflowActionIdentifier</key><string>com.example.echo</string></dict></array></dict></plist>";

/// Serves on loopback until the benchmark ends, and returns its address.
pub fn serve() -> String {
    Server::start(answer).url
}

fn answer(request: &Request) -> Vec<u8> {
    if request.path == "/workflow" {
        return response(200, WORKFLOW);
    }
    if request.path.starts_with("/shortcuts/") {
        let download = format!("http://{}/workflow", request.headers["host"]);
        let fields =
            json!({ "name": { "value": "Echo" }, "shortcut": { "value": { "downloadURL": download } } });
        return response(200, json!({ "fields": fields }).to_string());
    }
    // One reply serves as a vote and as a summary.
    let content = json!({
        "first": "Home", "p1": 0.9, "second": "Work", "p2": 0.1,
        "title": "Budget memo", "summary": "Keep a reserve.",
    });
    completion(&content.to_string())
}
