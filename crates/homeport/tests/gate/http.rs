use std::io::{Read, Write};
use std::net::TcpStream;

use homeport_testkit::{ToolReply, home};
use serde_json::json;

use crate::gate::{PHONE, call_line, phone_with, piped, stderr_of_failure};

const FROM_PHONE: (&str, &str) = ("X-Forwarded-For", PHONE);
const STREAMS: (&str, &str) = ("Accept", "application/json, text/event-stream");
const INITIALIZE: &str =
    r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}"#;

#[test]
fn a_request_needs_all_of_the_checks() {
    let home = home!();
    let mut policy = phone_with(&["read"]);
    policy["nodes"]["phone"]["address"] = json!([PHONE, "fd7a:115c:a1e0::2"]);
    policy["allowedUsers"] = json!(["ana@example.org", "joão@example.org"]);
    let daemon = home.policy(policy).daemon();
    let cases: &[(&[(&str, &str)], u16)] = &[
        (&[FROM_PHONE], 200),
        (&[("X-Forwarded-For", "FD7A:115C:A1E0:0::2")], 200),
        (&[FROM_PHONE, ("Host", "mac.example.ts.net"), ("Tailscale-User-Login", "ana@example.org")], 200),
        (&[FROM_PHONE, ("Tailscale-User-Login", "=?utf-8?q?jo=C3=A3o@exa?= =?utf-8?q?mple.org?=")], 200),
        (&[FROM_PHONE, ("Origin", "http://localhost")], 403),
        (&[FROM_PHONE, ("Origin", "https://mac.example.ts.net")], 403),
        (&[FROM_PHONE, ("Tailscale-Funnel-Request", "?1")], 403),
        (&[FROM_PHONE, ("Host", "example.org")], 403),
        (&[FROM_PHONE, ("Host", "mac.ts.net.example.org")], 403),
        (&[FROM_PHONE, ("Host", "carts.net")], 403),
        (&[], 401),
        (&[("X-Forwarded-For", "100.64.0.2, 100.64.0.9")], 401),
        (&[FROM_PHONE, ("X-Forwarded-For", "100.64.0.9")], 401),
        (&[("X-Forwarded-For", "100.64.0.9")], 403),
        (&[FROM_PHONE, ("Tailscale-User-Login", "rui@example.org")], 403),
        (&[FROM_PHONE, ("Tailscale-User-Login", "")], 403),
    ];
    for (headers, status) in cases {
        let reply = daemon
            .send("POST", &daemon.url, headers, &call_line(1, "calendar_calendars", json!({})))
            .unwrap();
        assert_eq!(reply.status, *status, "{headers:?}: {}", reply.body);
        assert_eq!(reply.json()["error"].is_string(), *status != 200);
    }
    let audit = home.audit();
    assert_eq!(audit.len(), cases.len());
    assert_eq!((&audit[0]["caller"], &audit[0]["transport"]), (&json!("phone"), &json!("http")));
    assert_eq!((&audit[13]["reason"], &audit[13]["address"]), (&json!("device"), &json!("100.64.0.9")));
}

#[test]
fn plain_scripts_get_plain_answers() {
    let home = home!();
    let daemon = home.policy(phone_with(&["read"])).daemon();
    let send = |method, url: &str, body: &str| daemon.send(method, url, &[FROM_PHONE], body).unwrap();
    let reply = send("POST", &daemon.url, &call_line(7, "bridge_ping", json!({})));
    assert_eq!(reply.headers["content-type"], "application/json");
    assert_eq!(ToolReply::of(&reply.json()).ok()["transport"], "http");
    assert_eq!(send("POST", &daemon.url, INITIALIZE).json()["result"]["serverInfo"]["name"], "homeport");
    assert_eq!(
        send("POST", &daemon.url, r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#).status,
        202
    );
    for bad in ["{", "[]"] {
        let reply = send("POST", &daemon.url, bad);
        assert_eq!((reply.status, &reply.json()["error"]["code"]), (400, &json!(-32700)));
    }
    assert_eq!(send("POST", &daemon.url, &" ".repeat(5 << 20)).status, 413);
    assert_eq!(send("POST", &daemon.url.replace("/mcp", "/other"), "{}").status, 404);
    assert_eq!(send("PUT", &daemon.url, "{}").status, 405);
    assert_eq!(send("DELETE", &daemon.url, "").status, 204);
}

#[test]
fn a_session_belongs_to_its_device_and_follows_the_policy() {
    let home = home!();
    let mut policy = phone_with(&["read"]);
    policy["nodes"]["tablet"] = json!({ "address": "100.64.0.3", "scopes": ["read"] });
    let daemon = home.policy(policy).daemon();
    let opened = daemon.send("POST", &daemon.url, &[FROM_PHONE, STREAMS], INITIALIZE).unwrap();
    let session = ("Mcp-Session-Id", opened.headers["mcp-session-id"].to_str().unwrap());
    let ping = |from| {
        daemon
            .send("POST", &daemon.url, &[from, STREAMS, session], &call_line(1, "bridge_ping", json!({})))
            .unwrap()
    };
    assert!(ping(FROM_PHONE).body.contains("toolCount"));
    assert_eq!(ping(("X-Forwarded-For", "100.64.0.3")).status, 404);
    home.policy(json!({}));
    assert_eq!(ping(FROM_PHONE).status, 403);
}

#[test]
fn a_device_that_is_not_enrolled_is_told_so_in_answer_to_its_first_request() {
    let home = home!();
    let daemon = home.policy(phone_with(&["read"])).daemon();
    let stranger = ("X-Forwarded-For", "100.64.0.9");
    let send = |headers: &[_], body: &str| daemon.send("POST", &daemon.url, headers, body).unwrap();
    let reply = send(&[stranger, STREAMS], INITIALIZE);
    assert_eq!(
        (reply.status, &reply.json()["id"]),
        (200, &INITIALIZE.parse::<serde_json::Value>().unwrap()["id"])
    );
    assert!(reply.json()["error"]["message"].as_str().unwrap().contains("homeport device add"));
    assert!(!reply.headers.contains_key("mcp-session-id") && home.audit()[0]["reason"] == "device");
    assert_eq!(send(&[stranger, STREAMS], &call_line(1, "bridge_ping", json!({}))).status, 403);
    assert_eq!(send(&[stranger, STREAMS, ("Origin", "http://localhost")], INITIALIZE).status, 403);
}

#[test]
fn a_path_prefix_is_required_and_never_logged() {
    let (home, prefix) = (home!(), "0123456789abcdef0123456789abcdef");
    home.write("http-prefix", format!("{prefix}\n"));
    let daemon = home.policy(phone_with(&["read"])).daemon();
    let status = |path: &str| {
        daemon.send("POST", &daemon.url.replace("/mcp", path), &[FROM_PHONE], INITIALIZE).unwrap().status
    };
    assert_eq!(
        [status("/mcp"), status(&format!("/{prefix}/x/../mcp")), status(&format!("/{prefix}/mcp"))],
        [404, 404, 200]
    );
    assert!(!daemon.url.contains(prefix) && !json!(home.audit()).to_string().contains(prefix));
}

#[test]
fn a_client_that_stalls_holds_up_nobody() {
    let home = home!();
    let daemon = home.policy(phone_with(&["read"])).daemon();
    let address = daemon.url.trim_start_matches("http://").split('/').next().unwrap();
    let path = daemon.url.split_once(address).unwrap().1;
    let body = call_line(1, "bridge_ping", json!({}));
    let head = format!(
        "POST {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nX-Forwarded-For: {PHONE}\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    let mut stalled: Vec<TcpStream> = (0..40).map(|_| TcpStream::connect(address).unwrap()).collect();
    stalled.iter_mut().for_each(|stream| stream.write_all(head.as_bytes()).unwrap());
    daemon.call(PHONE, "bridge_ping", json!({})).ok();
    let mut answer = String::new();
    stalled[0].write_all(body.as_bytes()).unwrap();
    stalled[0].read_to_string(&mut answer).unwrap();
    assert!(answer.starts_with("HTTP/1.1 200"));

    let port = address.rsplit(':').next().unwrap();
    let second = home.command().env("HOMEPORT_HTTP_PORT", port).output().unwrap();
    assert!(stderr_of_failure(&second).contains(&format!("Cannot listen on 127.0.0.1:{port}")));
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs root or sudo, to connect as another account"]
fn another_account_on_this_machine_is_refused() {
    let home = home!();
    let daemon = home.policy(phone_with(&["read"])).daemon();
    let curl =
        ["curl", "-s", "--noproxy", "*", "-H", "X-Forwarded-For: 100.64.0.2", "-d", INITIALIZE, &daemon.url];
    let run = |words: &[&str]| {
        crate::gate::stdout(&std::process::Command::new(words[0]).args(&words[1..]).output().unwrap())
    };
    let as_nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"];
    let sudo: &[&str] = if run(&["id", "-u"]).trim() == "0" { &[] } else { &["sudo", "-n"] };
    assert!(run(&curl).contains("serverInfo"));
    assert!(run(&[sudo, &as_nobody, &curl].concat()).contains("another account"));
}

#[test]
fn the_relay_reports_a_refusal_as_the_answer() {
    let home = home!();
    let daemon = home.policy(phone_with(&["read"])).daemon();
    let mut relay = home.command();
    relay.args(["relay", &daemon.url]);
    let replies = piped(relay, format!("{INITIALIZE}\nnot json\n"));
    assert_eq!(replies.len(), 2);
    assert!(
        replies.iter().any(|reply| reply["id"] == 0
            && reply["error"]["message"].as_str().unwrap().contains("tailscale serve"))
    );
    assert!(stderr_of_failure(&home.run(&["relay", "http://homeport.invalid/mcp"])).contains("unencrypted"));
}
