//! The daemon and `doctor` under a stand-in `tailscale` whose peers can, or cannot, write their own headers.

// A Mac with other accounts never serves without a prefix, and its `doctor` also wants a signed bundle.
#![cfg(not(target_os = "macos"))]

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::net::TcpListener;
use std::process::Stdio;

use homeport_testkit::{Home, home, wait_for};
use serde_json::{Value, json};

const LAPTOP: &str = "100.64.0.2";

fn home_under(has_interface: bool, serve_config: &Value) -> Home {
    let home = home!();
    home.policy(json!({ "nodes": { "laptop": { "address": LAPTOP, "scopes": ["read"] } } }));
    let script = r#"#!/bin/sh
        case "$1 $2" in
            'status --json') /bin/cat "$HOMEPORT_HOME/status.json";;
            'serve status') /bin/cat "$HOMEPORT_HOME/serve.json";;
            'serve --bg') printf %s "$4" > "$HOMEPORT_HOME/target";;
        esac"#;
    home.program("bin/tailscale", script);
    home.program("bin/systemctl", "#!/bin/sh\n");
    set_tailscale(&home, has_interface, serve_config);
    let path = home.path("bin");
    home.env("PATH", path)
}

fn set_tailscale(home: &Home, has_interface: bool, serve_config: &Value) {
    let status = json!({ "TUN": has_interface, "BackendState": "Running", "Self": { "DNSName": "box.example.ts.net." } });
    home.write("serve.json", serve_config.to_string());
    home.write("status.json", status.to_string());
}

fn forward(target: &str) -> Value {
    json!({ "TCP": { "443": { "HTTPS": true }, "2222": { "TCPForward": target } } })
}

fn doctor_line(home: &Home) -> String {
    let printed = String::from_utf8(home.run(&["doctor"]).stdout).unwrap();
    printed.lines().find(|line| line.split_whitespace().nth(1) == Some("tailscale")).unwrap().to_owned()
}

#[test]
fn without_a_prefix_the_daemon_and_doctor_refuse_exactly_the_set_ups_that_pass_headers_on() {
    // The port is taken, so a daemon that passes its checks ends too, with another error.
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let local = forward(&format!("127.0.0.1:{port}"));
    let proxy = json!({ "Handlers": { "/": { "Proxy": format!("http://127.0.0.1:{port}") } } });
    for (has_interface, serve_config, cause) in [
        (false, json!({}), Some("userspace mode")),
        (true, local.clone(), Some("raw TCP")),
        (true, forward(&format!("localhost:{port}")), Some("raw TCP")),
        (true, json!({ "Foreground": { "a1": local } }), Some("raw TCP")),
        (true, json!({ "Services": { "svc:mcp": local } }), Some("raw TCP")),
        (true, Value::Null, None),
        (true, json!({ "Web": { "box.example.ts.net:443": proxy } }), None),
        (true, forward("127.0.0.1:22"), None),
        (true, forward(&format!("192.0.2.1:{port}")), None),
    ] {
        let home = home_under(has_interface, &serve_config).env("HOMEPORT_HTTP_PORT", port.to_string());
        let (error, check) = (String::from_utf8(home.run(&["serve"]).stderr).unwrap(), doctor_line(&home));
        assert_eq!(check.starts_with("FAIL"), cause.is_some(), "{serve_config}: {check}");
        let Some(cause) = cause else {
            assert!(error.contains("Cannot listen"), "{serve_config}: {error}");
            continue;
        };
        for text in [error, check] {
            assert!(text.contains(cause) && text.contains("homeport install --tailscale"), "{text}");
        }
    }
}

#[test]
fn the_daemon_serves_without_a_prefix_under_kernel_mode_or_a_stopped_tailscale() {
    let home = home_under(true, &json!({}));
    home.daemon().call(LAPTOP, "bridge_ping", json!({})).ok();
    home.program("bin/tailscale", "#!/bin/sh\nexit 1\n");
    home.daemon().call(LAPTOP, "bridge_ping", json!({})).ok();
}

#[test]
fn a_daemon_without_a_prefix_stops_when_its_port_is_forwarded_later() {
    let home = home_under(true, &json!({}));
    let mut daemon = home.command().args(["serve", "--port", "0"]).stderr(Stdio::piped()).spawn().unwrap();
    let (mut log, mut printed) = (BufReader::new(daemon.stderr.take().unwrap()), String::new());
    log.read_line(&mut printed).unwrap();
    let address = printed.split('/').nth(2).unwrap();
    set_tailscale(&home, true, &forward(address));

    let status = wait_for("the daemon stops", || daemon.try_wait().unwrap());
    log.read_to_string(&mut printed).unwrap();
    assert!(status.code() == Some(1) && printed.contains("raw TCP"), "{printed}");
}

#[test]
fn after_install_only_what_tailscale_serve_proxies_is_admitted() {
    let home = home_under(false, &json!({}));
    assert!(home.run(&["install", "--tailscale", "--system", "linux"]).status.success());
    let target = fs::read_to_string(home.path("target")).unwrap();
    let site = json!({ "Handlers": { "/": { "Proxy": target } } });
    set_tailscale(&home, false, &json!({ "Web": { "box.example.ts.net:443": site } }));
    assert!(doctor_line(&home).starts_with("ok"));

    let mut daemon = home.daemon();
    assert_eq!(daemon.request(LAPTOP, "tools/list", json!({})).unwrap().status, 404);
    // The proxy appends the client's path to its target.
    let connect = String::from_utf8(home.run(&["connect", "codex", "--remote"]).stdout).unwrap();
    let (_, client_path) = connect.trim().split_once("https://box.example.ts.net").unwrap();
    daemon.url = target.replace("http://127.0.0.1:8765", daemon.url.trim_end_matches("/mcp")) + client_path;
    daemon.call(LAPTOP, "bridge_ping", json!({})).ok();
}

#[test]
fn the_demo_runs_under_userspace_tailscale() {
    let home = home_under(false, &json!({}));
    let output = home.run(&["demo", "--folder", home.path("demo").to_str().unwrap()]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(!home.path("demo/http-prefix").exists());
}
