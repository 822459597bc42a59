//! Other people's MCP clients against the real binary: on stdio, through a stand-in for `tailscale serve`, and through
//! `homeport relay`. All data here is invented.

mod conformance;
mod inspector;
mod proxy;
mod relay;
mod scenes;
mod sdks;
mod tickets;

use std::path::Path;
use std::process::Command;

use homeport_testkit::{Daemon, Home, home, required_variable, wait_for};
use proxy::Proxy;
use serde_json::{Value, json};

const PHONE: &str = "100.64.0.2";
const TABLET: &str = "100.64.0.3";
const LOGIN: &str = "ana@example.org";
const PREFIX: &str = "0123456789abcdef0123456789abcdef";
const MODERN: &str = "2026-07-28";

/// Has a stand-in for Apple's `shortcuts`, two enrolled devices, and no shortcut allowed.
fn mac() -> Home {
    let home = home!();
    home.program("stand-in/shortcuts", include_str!("shortcuts/stand-in.sh"));
    home.config("[shortcuts]\nprogram = \"stand-in/shortcuts\"").policy(policy(&[]));
    home
}

fn policy(shortcuts: &[&str]) -> Value {
    let device = |address| json!({ "address": address, "scopes": ["read", "write", "message"] });
    let nodes = json!({ "phone": device(PHONE), "tablet": device(TABLET) });
    json!({ "allowedUsers": [LOGIN], "allowedShortcuts": shortcuts, "nodes": nodes })
}

/// A daemon behind a path prefix, and the proxy by which the phone reaches it.
fn served(home: &Home) -> (Daemon, Proxy) {
    home.write("http-prefix", PREFIX);
    let daemon = home.daemon();
    let proxy = Proxy::start(&daemon);
    (daemon, proxy)
}

/// Whether the stand-in has run since this was last asked.
fn has_run(home: &Home) -> bool {
    std::fs::remove_file(home.path("stand-in/arguments")).is_ok()
}

/// A request's parameters as the stateless revision wants them, from a client that can ask its owner.
fn modern(mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": MODERN,
        "io.modelcontextprotocol/clientCapabilities": { "elicitation": {} },
        "io.modelcontextprotocol/clientInfo": { "name": "test", "version": "0" },
    });
    params
}

/// A file in this folder.
fn beside(name: &str) -> String {
    format!("{}/tests/clients/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// The variables that a Homeport started by a client needs in order to live in `home`.
fn variables(home: &Home) -> Vec<(String, String)> {
    let text = |text: &std::ffi::OsStr| text.to_str().unwrap().to_owned();
    home.command().get_envs().filter_map(|(name, value)| Some((text(name), text(value?)))).collect()
}

/// Node running a script, which may be given relative to the folder of the installed packages.
fn node(home: &Home, script: &str) -> Command {
    let folder = required_variable("CLIENTS_NODE");
    let mut command = Command::new(Path::new(&folder).join("bin/node"));
    command.arg(Path::new(&folder).join(script)).current_dir(home.path(""));
    command.envs(variables(home)).env("NO_COLOR", "1").env("NO_PROXY", "127.0.0.1");
    command
}
