//! `homeport relay` through the proxy, where a client needs finer control than an SDK gives.

use std::io::Write;
use std::process::{Command, Stdio};

use homeport_testkit::{Home, Session, ToolReply};
use serde_json::{Value, json};

use crate::clients::proxy::Proxy;
use crate::clients::scenes::{LongCall, echo, manage_a_calendar_and_a_reminder};
use crate::clients::tickets::{asked, assert_ran, run_echo};
use crate::clients::{has_run, mac, modern, served};

fn relay(home: &Home, proxy: &Proxy) -> Command {
    let mut command = home.command();
    command.args(["relay", &proxy.url]);
    command
}

fn cancel(session: &mut Session, id: u64) {
    session.send(
        &json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } }),
    );
}

#[test]
fn a_relayed_client_works_as_the_device() {
    let home = mac();
    let (_daemon, proxy) = served(&home);
    let mut session = Session::start(relay(&home, &proxy), None);
    manage_a_calendar_and_a_reminder(&home, |tool, arguments| session.call(tool, arguments));
    assert!(home.audit().iter().all(|line| line["caller"] == "phone"));
}

#[test]
fn a_listing_is_never_to_be_cached_for_another_device() {
    let home = mac();
    let (_daemon, proxy) = served(&home);
    let listed = Session::start(relay(&home, &proxy), None).request("tools/list", modern(json!({})));
    assert_eq!(listed["result"]["cacheScope"], "private");
}

#[test]
fn a_session_outlives_a_restart_of_the_daemon() {
    let home = mac();
    let (daemon, proxy) = served(&home);
    let mut session = Session::start(relay(&home, &proxy), Some(true));
    session.ok("reminders_create", json!({ "title": "Before" }));

    proxy.point_at(None);
    drop(daemon);
    let down = session.request("tools/call", json!({ "name": "bridge_ping" }));
    assert!(down["error"]["message"].as_str().unwrap().contains("homeport doctor"), "{down}");

    let daemon = home.daemon();
    proxy.point_at(Some(&daemon));
    session.ok("reminders_create", json!({ "title": "After" }));
    assert_eq!(session.ok("reminders_query", json!({}))["total"], 2);
    // The new session knows, as the old one did, that this client can ask its owner.
    assert_eq!(session.ok("shortcuts_run", echo("hi"))["output"], "hi");
    assert_eq!(session.questions.len(), 1);
}

#[test]
fn a_stateless_approval_is_relayed() {
    let home = mac();
    let (_daemon, proxy) = served(&home);
    let mut session = Session::start(relay(&home, &proxy), None);
    let ticket = asked(&home, session.request("tools/call", run_echo("hi", None)));
    assert_ran(&home, session.request("tools/call", run_echo("hi", Some(&ticket))), "hi");
}

#[test]
fn a_long_call_lets_others_pass_and_can_be_cancelled() {
    let eras: [fn(Value) -> Value; 2] = [|params| params, modern];
    for (era, is_relayed) in eras.into_iter().flat_map(|era| [(era, false), (era, true)]) {
        let home = mac();
        let (_daemon, proxy) = served(&home);
        let mut session =
            if is_relayed { Session::start(relay(&home, &proxy), None) } else { home.session() };
        let mut id = 0;
        let long = LongCall::start(&home, |params| id = session.begin("tools/call", era(params)));
        let query = era(json!({ "name": "reminders_query" }));
        ToolReply::of(&session.request("tools/call", query.clone())).ok();
        assert!(long.is_running());
        cancel(&mut session, id);
        long.assert_ends_unfinished();
        // The next response is to the next request: a cancelled one gets none.
        ToolReply::of(&session.request("tools/call", query)).ok();
    }
}

#[test]
fn a_question_that_nobody_is_left_to_answer_is_a_refusal() {
    let home = mac();
    let (_daemon, proxy) = served(&home);
    let mut child = relay(&home, &proxy).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let messages = [
        json!({ "id": 1, "method": "initialize", "params": { "capabilities": { "elicitation": {} } } }),
        json!({ "id": 2, "method": "tools/call", "params": { "name": "shortcuts_run", "arguments": echo("hi") } }),
    ];
    child
        .stdin
        .take()
        .unwrap()
        .write_all(messages.map(|message| format!("{message}\n")).concat().as_bytes())
        .unwrap();
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    let last = serde_json::from_str(output.lines().last().unwrap()).unwrap();
    assert!(ToolReply::of(&last).error().contains("homeport shortcut add Echo"));
    assert!(!has_run(&home));
}
