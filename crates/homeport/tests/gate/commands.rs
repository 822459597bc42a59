use std::fs;
use std::os::unix::fs::PermissionsExt;

use homeport_testkit::{Home, home};
use serde_json::{Value, json};

use crate::gate::{stderr_of_failure, stdout};

fn policy(home: &Home) -> Value {
    serde_json::from_slice(&fs::read(home.path("policy.json")).unwrap()).unwrap()
}

fn with_tailscale(home: Home) -> Home {
    let status = json!({
        "BackendState": "Running",
        "Self": { "DNSName": "mac.example.ts.net." },
        "Peer": {
            "nodekey:1": { "DNSName": "phone.example.ts.net.", "UserID": 7, "TailscaleIPs": ["100.64.0.2", "fd7a:115c:a1e0::2"] },
            "nodekey:2": { "DNSName": "robot.example.ts.net.", "UserID": 8, "TailscaleIPs": ["100.64.0.3"], "Tags": ["tag:ci"] },
        },
        "User": { "7": { "LoginName": "ana@example.org" }, "8": { "LoginName": "tagged-devices" } },
    });
    home.program("bin/tailscale", &format!("#!/bin/sh\necho '{status}'\n"));
    let path = home.path("bin");
    home.env("PATH", path)
}

#[test]
fn devices_are_enrolled_from_tailscale_and_the_rest_of_the_policy_is_kept() {
    let home = with_tailscale(home!());
    home.policy(json!({ "_comment": "mine", "nodes": { "phone": { "address": "100.64.0.9", "scopes": ["read"], "apps": ["notes"] } } }));
    stdout(&home.run(&["device", "add", "Phone"]));
    stdout(&home.run(&["device", "add", "robot.example.ts.net", "--scopes", "read,message"]));
    stdout(&home.run(&["device", "add", "manual", "--address", "100.64.0.4"]));
    let nodes = json!({
        "phone": { "address": ["100.64.0.2", "fd7a:115c:a1e0::2"], "scopes": ["read"], "apps": ["notes"] },
        "robot": { "address": "100.64.0.3", "scopes": ["read", "message"] },
        "manual": { "address": "100.64.0.4", "scopes": ["read", "write"] },
    });
    let expected = json!({ "_comment": "mine", "allowedUsers": ["ana@example.org"], "nodes": nodes });
    assert_eq!(policy(&home), expected);

    assert!(stderr_of_failure(&home.run(&["device", "add", "mac"])).contains("this machine"));
    assert!(stderr_of_failure(&home.run(&["device", "add", "fone"])).contains("phone.example.ts.net"));
    assert!(
        stderr_of_failure(&home.run(&["device", "add", "twin", "--address", "100.64.0.4"]))
            .contains("share the address")
    );
    assert_eq!(policy(&home), expected);
    assert!(!stdout(&home.run(&["device", "remove", "robot"])).contains("robot"));
}

#[test]
fn allowlists_are_edited_and_a_malformed_policy_is_left_alone() {
    let home = home!();
    assert_eq!(
        stdout(&home.run(&["recipient", "add", "+1 (202) 555-0142", "Ana@Example.org", "+12025550142"])),
        "+12025550142\nana@example.org\n"
    );
    assert!(stderr_of_failure(&home.run(&["recipient", "add", "Tomás"])).contains("not a phone number"));
    assert_eq!(stdout(&home.run(&["recipient", "remove", "+1 202 555 0142"])), "ana@example.org\n");
    stdout(&home.run(&["shortcut", "add", "Log Water"]));
    assert_eq!(
        policy(&home),
        json!({ "allowedRecipients": ["ana@example.org"], "allowedShortcuts": ["Log Water"] })
    );

    let broken = home.write("policy.json", "{ \"allowedRecipients\": [");
    assert!(stderr_of_failure(&home.run(&["shortcut", "add", "x"])).contains("malformed"));
    assert_eq!(fs::read_to_string(broken).unwrap(), "{ \"allowedRecipients\": [");
}

#[test]
fn connect_prints_what_each_client_takes() {
    let home = with_tailscale(home!());
    let json_of = |arguments: &[&str]| serde_json::from_str::<Value>(&stdout(&home.run(arguments))).unwrap();
    let local = &json_of(&["connect", "cursor"])["mcpServers"]["homeport"];
    assert!(fs::exists(local["command"].as_str().unwrap()).unwrap());
    assert_eq!(local["env"]["HOMEPORT_HOME"], home.path("").to_str().unwrap());
    let url = "https://mac.example.ts.net/mcp";
    assert_eq!(
        json_of(&["connect", "vscode", "--remote"])["servers"]["homeport"],
        json!({ "type": "http", "url": url })
    );
    assert_eq!(
        json_of(&["connect", "claude-desktop", "--url", url])["mcpServers"]["homeport"]["args"],
        json!(["relay", url])
    );
    assert_eq!(
        stdout(&home.run(&["connect", "codex", "--remote"])),
        format!("codex mcp add homeport --url {url}\n")
    );
    let connect = |client| stdout(&home.run(&["connect", client, "--remote"]));
    assert_eq!(connect("gemini"), format!("gemini mcp add --scope user --transport http homeport {url}\n"));
    assert_eq!(connect("lm-studio"), connect("cursor"));
    assert!(stdout(&home.run(&["completions", "zsh"])).starts_with("#compdef homeport"));
}

// On a Mac, `doctor` also wants a signed bundle and its permissions.
#[cfg(not(target_os = "macos"))]
#[test]
fn doctor_passes_on_a_new_machine_and_names_what_is_broken() {
    use homeport_testkit::mock;

    let model = mock::Server::start(|_| mock::response(200, r#"{"data": [{"id": "qwen/qwen3-14b"}]}"#));
    let home = home!().env("PATH", "").env("HOMEPORT_LLM_URL", &model.url);
    assert!(stdout(&home.run(&["doctor"])).contains("ok   calendar"));
    home.policy(json!({ "hidden": { "calendars": ["Famly", "family"] }, "readBlockedNoteFolders": ["Diary", "Dairy"] }));
    home.write("calendars/Family/damaged.ics", "not a calendar");
    home.write("notes/Diary/today.md", "text");
    let text = String::from_utf8(home.run(&["doctor"]).stdout).unwrap();
    let failures: Vec<&str> = text
        .lines()
        .filter(|line| line.starts_with("FAIL hidden") || line.starts_with("FAIL file"))
        .collect();
    assert!(
        failures.len() == 3
            && failures
                .iter()
                .zip(["Famly", "Dairy", "damaged.ics"])
                .all(|(line, named)| line.contains(named)),
        "{text}"
    );

    home.config("[calendar]\nsource = \"folder\"\npath = \"nowhere\"").write("policy.json", "{");
    let report = home.run(&["doctor"]);
    let text = String::from_utf8(report.stdout).unwrap();
    assert!(
        report.status.code() == Some(1) && text.contains("FAIL calendar") && text.contains("FAIL policy"),
        "{text}"
    );
}

#[test]
fn the_audit_log_rotates_and_is_read_across_its_files() {
    let home = home!();
    let old = format!(
        "{}\n",
        json!({ "ts": "2026-01-01T00:00:00Z", "tool": "old_tool", "pad": "x".repeat(5 << 20) })
    );
    for generation in 1..=5 {
        home.write(&format!("homeport-audit.log.{generation}"), generation.to_string());
    }
    home.write("homeport-audit.log", &old);
    home.call("reminders_query", json!({})).ok();
    assert_eq!(home.audit().len(), 1);
    assert_eq!(fs::read_to_string(home.path("homeport-audit.log.5")).unwrap(), "4");
    assert!(!home.path("homeport-audit.log.6").exists());
    assert_eq!(stdout(&home.run(&["audit", "--json"])).lines().count(), 2);
    let recent = stdout(&home.run(&["audit", "--since", "2026-06-01"]));
    assert!(recent.lines().count() == 1 && recent.contains("reminders_query"));
}

#[test]
fn everything_that_homeport_makes_is_owner_only() {
    let home = home!().env("HOMEPORT_HOME", "");
    let fresh = home.path("fresh/state");
    let home = home.env("HOMEPORT_HOME", &fresh);
    stdout(&home.run(&["recipient", "add", "ana@example.org"]));
    fs::copy(home.path("config.toml"), fresh.join("config.toml")).unwrap();
    let mut session = home.session();
    session.ok("reminders_create", json!({ "title": "Private", "idempotencyKey": "k" }));
    let made: Vec<_> =
        home.files("fresh/state").into_keys().filter(|path| !path.ends_with("config.toml")).collect();
    assert!(made.len() >= 5, "{made:?}");
    for path in made.iter().flat_map(|path| path.ancestors()) {
        assert_eq!(fs::metadata(fresh.join(path)).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn the_demo_shows_real_answers_and_touches_nothing_else() {
    let home = home!();
    let (before, folder) = (home.files(""), tempfile::tempdir().unwrap());
    let demo = || home.run(&["demo", "--folder", folder.path().to_str().unwrap()]);
    stdout(&demo());
    let shown = stdout(&demo());
    let expected = [
        "Ana Araújo, Controller",
        "Q3 budget review with Ana",
        "Call with the printers overlaps Dentist",
        "0 choir events remain",
        "Renew the passport",
        "Move the offsite",
        "UNTRUSTED_DATA]",
        "Not sent. Recipient is not enrolled.",
        "HTTP 403",
    ];
    for text in expected {
        assert!(shown.contains(text), "{text} is not in:\n{shown}");
    }
    assert_eq!(shown.matches("  Choir\n").count(), 3);
    assert!(shown.lines().last().unwrap().starts_with("claude mcp add"));
    assert_eq!(home.files(""), before);
    assert!(
        stderr_of_failure(&home.run(&["demo", "--folder", home.path("").to_str().unwrap()]))
            .contains("left alone")
    );
}
