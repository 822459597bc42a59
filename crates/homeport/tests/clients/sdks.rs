//! The official Python and TypeScript clients. A small program for each takes orders, one JSON line at a time, and
//! answers with what the client saw, so that the checks are written once, here.

use std::io::{BufRead, BufReader, Lines, Write};
use std::net::TcpListener;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc;

use homeport_testkit::{Home, ToolReply, required_variable};
use serde_json::{Map, Value, json};

use crate::clients::proxy::{Proxy, next_request};
use crate::clients::scenes::{LongCall, echo, manage_a_calendar_and_a_reminder};
use crate::clients::{LOGIN, MODERN, beside, has_run, mac, node, policy, served, variables, wait_for};

const TITLES: [&str; 2] = ["Tune the harp", "Restring the viola"];

macro_rules! on_every_route {
    ($($name:ident: $sdk:expr,)*) => {$(
        mod $name {
            use super::*;
            on_every_route!($sdk => stdio Stdio, http Http, relay Relay);
        }
    )*};
    ($sdk:expr => $($name:ident $route:ident),*) => {$(
        #[test]
        #[ignore = "needs the official MCP clients"]
        fn $name() {
            exercise($sdk, Route::$route);
        }
    )*};
}

on_every_route! {
    python_legacy: Sdk::Python("legacy"),
    python_stateless: Sdk::Python(MODERN),
    python_negotiating: Sdk::Python("auto"),
    typescript: Sdk::TypeScript,
}

#[derive(Clone, Copy)]
enum Sdk {
    Python(&'static str),
    TypeScript,
}

#[derive(Clone, Copy, PartialEq)]
enum Route {
    Stdio,
    Http,
    Relay,
}

fn exercise(sdk: Sdk, route: Route) {
    let (model, release_model) = stalling_model();
    let home = mac().env("HOMEPORT_LLM_URL", model).env("HOMEPORT_LLM_MODEL", "stalling");
    let (_daemon, proxy) = served(&home);
    let mut client = Driver::start(sdk, route, &home, &proxy, true);
    lists_everything(&mut client, sdk);
    manage_a_calendar_and_a_reminder(&home, |tool, arguments| client.call(tool, arguments));
    asks_the_owner(&mut client, &home);
    reports_progress(&mut client, release_model);
    cancels(&mut client, &home);
    is_told_of_a_lost_right(&mut client, &home);

    let refusal = Driver::start(sdk, route, &home, &proxy, false).call("shortcuts_run", echo("hi")).error();
    assert!(refusal.contains("homeport shortcut add Echo") && !has_run(&home), "{refusal}");
    let transport = if route == Route::Stdio { "stdio" } else { "http" };
    assert!(home.audit().iter().all(|line| line["transport"] == transport));
    if route != Route::Stdio {
        is_told_of_being_unenrolled(&mut client, &home);
    }
}

fn lists_everything(client: &mut Driver, sdk: Sdk) {
    let seen = client.order(json!({ "list": true }));
    let is_legacy = matches!(sdk, Sdk::Python("legacy") | Sdk::TypeScript);
    assert_eq!(seen["version"], if is_legacy { "2025-11-25" } else { MODERN });
    assert_eq!(seen["prompts"].as_array().unwrap().len(), 4);
    let tools = seen["tools"].as_array().unwrap();
    assert_eq!(client.call("bridge_ping", json!({})).ok()["toolCount"], tools.len());
    // Python has also checked each schema against JSON Schema 2020-12, and output schemas would need the same.
    assert!(
        tools.iter().all(|tool| tool["inputSchema"]["type"] == "object" && tool["outputSchema"].is_null())
    );
}

fn asks_the_owner(client: &mut Driver, home: &Home) {
    let ticked = |approve| json!({ "action": "accept", "content": { "approve": approve } });
    for answer in [ticked(true), ticked(false), json!({ "action": "decline" }), json!({ "action": "cancel" })]
    {
        let call = json!({ "name": "shortcuts_run", "arguments": echo("olá") });
        let seen = client.order(json!({ "call": call, "owner": answer }));
        let question = r#"Allow Homeport to run the shortcut "Echo"? Its input, 3 characters, begins "olá"."#;
        assert_eq!(seen["questions"], json!([question]));
        assert_eq!(has_run(home), answer == ticked(true));
        match answer == ticked(true) {
            true => assert_eq!(ToolReply::of(&seen).ok()["output"], "olá"),
            false => assert!(ToolReply::of(&seen).error().contains("did not approve")),
        }
    }
}

fn reports_progress(client: &mut Driver, release_model: mpsc::Sender<()>) {
    client.call("reminders_lists", json!({ "action": "create", "name": "Music" })).ok();
    // TypeScript complains, which fails any order, of progress that arrives together with the result.
    let items = TITLES.map(|title| json!({ "title": title }));
    client.call("reminders_bulk_create", json!({ "items": items })).ok();

    client.order(json!({ "start": { "name": "reminders_route", "arguments": { "from": "Reminders" } } }));
    let latest = || client.order(json!({}))["progress"].as_array_mut().unwrap().pop();
    assert_eq!(serde_json::from_value::<[f64; 2]>(wait_for("progress", latest)).unwrap(), [1.0, 2.0]);
    drop(release_model);
    assert_eq!(ToolReply::of(&client.order(json!({ "finish": true }))).ok()["routed"], 2);
}

/// A language model that files everything under Music, but stalls at the second title until the sender is dropped.
fn stalling_model() -> (String, mpsc::Sender<()>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1/chat/completions", listener.local_addr().unwrap());
    let (release, released) = mpsc::channel();
    std::thread::spawn(move || {
        let mut unseen = TITLES.to_vec();
        for mut stream in listener.incoming().flatten() {
            let request = next_request(&mut BufReader::new(&stream), "").unwrap_or_default();
            unseen.retain(|title| !String::from_utf8_lossy(&request).contains(title));
            if unseen.is_empty() {
                let _ = released.recv();
            }
            let body = json!({ "choices": [{ "message": { "content": r#"{"first":"Music"}"# } }] });
            let _ = write!(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{body}");
        }
    });
    (url, release)
}

fn cancels(client: &mut Driver, home: &Home) {
    let long = LongCall::start(home, |params| drop(client.order(json!({ "start": params }))));
    client.call("reminders_query", json!({})).ok();
    assert!(long.is_running());
    client.order(json!({ "cancel": true }));
    long.assert_ends_unfinished();
    assert!(has_run(home));
}

/// The model should read why, and the connection should live on.
fn is_told_of_a_lost_right(client: &mut Driver, home: &Home) {
    let mut narrowed = policy(&[]);
    narrowed["localScopes"] = json!(["read"]);
    narrowed["nodes"]["phone"]["scopes"] = json!(["read"]);
    home.policy(narrowed);
    assert!(client.call("reminders_create", json!({ "title": "No" })).error().contains("scope"));
    client.call("reminders_query", json!({})).ok();
    home.policy(policy(&[]));
}

fn is_told_of_being_unenrolled(client: &mut Driver, home: &Home) {
    home.policy(json!({ "allowedUsers": [LOGIN] }));
    let seen = client.exchange(&json!({ "call": { "name": "bridge_ping" } }));
    assert!(seen["error"].as_str().unwrap().contains("homeport device add"), "{seen}");
}

struct Driver {
    child: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Driver {
    fn start(sdk: Sdk, route: Route, home: &Home, proxy: &Proxy, can_ask: bool) -> Driver {
        let environment: Map<_, _> =
            variables(home).into_iter().map(|(name, value)| (name, value.into())).collect();
        let program = |args: &[&str]| json!({ "command": env!("CARGO_BIN_EXE_homeport"), "args": args, "env": environment });
        let mut setup = match route {
            Route::Stdio => json!({ "program": program(&[]) }),
            Route::Relay => json!({ "program": program(&["relay", &proxy.url]) }),
            Route::Http => json!({ "url": proxy.url }),
        };
        setup["canAsk"] = can_ask.into();
        let mut command;
        if let Sdk::Python(mode) = sdk {
            setup["mode"] = mode.into();
            command = Command::new(required_variable("CLIENTS_PYTHON"));
            command.arg(beside("python_sdk.py")).env("no_proxy", "127.0.0.1");
        } else {
            command = node(home, &beside("typescript_sdk.cjs"));
            command.env("NODE_PATH", required_variable("CLIENTS_NODE") + "/node_modules");
        }
        let mut child =
            command.arg(setup.to_string()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Driver { replies: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    #[track_caller]
    fn exchange(&mut self, order: &Value) -> Value {
        writeln!(self.child.stdin.as_ref().unwrap(), "{order}").unwrap();
        let reply = self.replies.next().unwrap_or_else(|| panic!("the client ended at {order}")).unwrap();
        serde_json::from_str(&reply).unwrap()
    }

    #[track_caller]
    fn order(&mut self, order: Value) -> Value {
        let seen = self.exchange(&order);
        assert_eq!(seen["complaints"], json!([]), "{order}");
        seen
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value) -> ToolReply {
        ToolReply::of(&self.order(json!({ "call": { "name": tool, "arguments": arguments } })))
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        // Waiting closes its input first, upon which it disconnects.
        let status = self.child.wait().unwrap();
        assert!(status.success() || std::thread::panicking(), "the client did not disconnect cleanly");
    }
}
