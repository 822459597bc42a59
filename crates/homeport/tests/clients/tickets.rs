//! In the stateless revision an approval is a ticket that the client brings back. It is good for one call only.

use homeport_testkit::{Daemon, Home, ToolReply};
use serde_json::{Value, json};

use crate::clients::scenes::echo;
use crate::clients::{MODERN, PHONE, TABLET, has_run, mac, modern};

/// The parameters of a `shortcuts_run`, which bring the owner's yes if there is a ticket.
pub fn run_echo(input: &str, ticket: Option<&Value>) -> Value {
    let mut params = modern(json!({ "name": "shortcuts_run", "arguments": echo(input) }));
    if let Some(ticket) = ticket {
        params["requestState"] = ticket.clone();
        params["inputResponses"] =
            json!({ "approve": { "action": "accept", "content": { "approve": true } } });
    }
    params
}

/// The ticket of a response that asks the owner, having run nothing.
#[track_caller]
pub fn asked(home: &Home, response: Value) -> Value {
    assert_eq!(response["result"]["resultType"], "input_required", "{response}");
    assert!(!has_run(home));
    response["result"]["requestState"].clone()
}

#[track_caller]
pub fn assert_ran(home: &Home, response: Value, output: &str) {
    assert_eq!(ToolReply::of(&response).ok()["output"], output);
    assert!(has_run(home));
}

fn post(daemon: &Daemon, device: &str, params: Value) -> Value {
    let headers = [
        ("X-Forwarded-For", device),
        ("Mcp-Protocol-Version", MODERN),
        ("Mcp-Method", "tools/call"),
        ("Mcp-Name", "shortcuts_run"),
    ];
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    daemon.send("POST", &daemon.url, &headers, &request.to_string()).unwrap().json()
}

fn works_once_for_its_own_arguments(home: &Home, mut send: impl FnMut(Value) -> Value) {
    // The owner is shown only the beginning of an input, so the question is the same for both of these.
    let [approved, other] = ["a", "b"].map(|last| "x".repeat(600) + last);
    let ticket = asked(home, send(run_echo(&approved, None)));
    for invented in [json!(""), json!("0".repeat(32))] {
        asked(home, send(run_echo(&approved, Some(&invented))));
    }
    asked(home, send(run_echo(&other, Some(&ticket))));
    assert_ran(home, send(run_echo(&approved, Some(&ticket))), &approved);
    let next = asked(home, send(run_echo(&approved, Some(&ticket))));

    let mut declined = run_echo(&approved, Some(&next));
    declined["inputResponses"]["approve"] = json!({ "action": "decline" });
    assert!(ToolReply::of(&send(declined)).error().contains("did not approve"));
    asked(home, send(run_echo(&approved, Some(&next))));
}

#[test]
fn a_ticket_works_once_for_its_own_arguments_on_stdio() {
    let home = mac();
    let mut session = home.session();
    works_once_for_its_own_arguments(&home, |params| session.request("tools/call", params));
}

#[test]
fn a_ticket_works_once_for_its_own_arguments_over_http() {
    let home = mac();
    let daemon = home.daemon();
    works_once_for_its_own_arguments(&home, |params| post(&daemon, PHONE, params));
}

#[test]
fn a_ticket_is_of_no_use_to_another_device_or_another_daemon() {
    let home = mac();
    let daemon = home.daemon();
    let ticket = asked(&home, post(&daemon, PHONE, run_echo("hi", None)));
    asked(&home, post(&daemon, TABLET, run_echo("hi", Some(&ticket))));
    asked(&home, post(&home.daemon(), PHONE, run_echo("hi", Some(&ticket))));
    assert_ran(&home, post(&daemon, PHONE, run_echo("hi", Some(&ticket))), "hi");
}

#[test]
fn a_retry_with_an_idempotency_key_is_asked_once_and_runs_once() {
    let home = mac();
    let daemon = home.daemon();
    let keyed = |ticket| {
        let mut params = run_echo("hi", ticket);
        params["arguments"]["idempotencyKey"] = "once".into();
        post(&daemon, PHONE, params)
    };
    let ticket = asked(&home, keyed(None));
    assert_ran(&home, keyed(Some(&ticket)), "hi");
    assert_eq!(ToolReply::of(&keyed(None)).ok()["output"], "hi");
    assert!(!has_run(&home));
}
