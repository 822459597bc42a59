//! The log, the audit line's error and `doctor --report` say what failed, and nothing personal.

use std::process::Stdio;

use homeport_testkit::{Home, eventually, home};
use serde_json::json;

const MARKER: &str = "zebrafish";

/// Its calendars are on a disk that is away, and everything that can be named is named after the marker.
fn broken_home() -> Home {
    let home = home!().env("PATH", "");
    home.config(&format!(
        "[calendar]\npath = \"{MARKER}-disk\"\n[voicememos]\npath = \"{MARKER}-memos\"\nwatch = true"
    ));
    home.write(&format!("reminders/{MARKER}/{MARKER}.ics"), MARKER);
    let node = json!({ "address": "100.64.0.2", "hidden": { "lists": [MARKER, format!("{MARKER} two")] } });
    home.policy(json!({ "nodes": { MARKER: node }, "allowedRecipients": [format!("{MARKER}@example.org")] }));
    home
}

#[test]
fn a_failed_call_is_logged_and_audited_by_kind_code_and_origin() {
    let home = broken_home().env("HOMEPORT_LOG", "debug");
    let arguments = json!({ "start": "2027-03-01", "end": "2027-03-02", "search": MARKER }).to_string();
    let output = home.run(&["call", "calendar_query", &arguments]);
    let (answer, log) =
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    assert!(answer.contains(MARKER) && !log.contains(MARKER), "{answer} {log}");
    for part in
        ["WARN", r#"tool="calendar_query""#, r#"kind="unavailable""#, "code=2", "open-data/src/", "ms="]
    {
        assert!(log.contains(part), "{part} is not in {log}");
    }
    let line = home.audit().pop().unwrap();
    assert_eq!((&line["error"], &line["code"]), (&json!("unavailable"), &json!(2)));
}

#[test]
fn the_daemon_logs_failed_loads_and_jobs() {
    let home = broken_home().env("HOMEPORT_LOG", "");
    let path = home.write("daemon.log", "");
    let log = Stdio::from(std::fs::File::create(&path).unwrap());
    let mut daemon = home.command().args(["serve", "--port", "0"]).stderr(log).spawn().unwrap();
    let has_line = |parts: [&str; 2]| {
        std::fs::read_to_string(&path)
            .unwrap()
            .lines()
            .any(|line| parts.iter().all(|part| line.contains(part)))
    };
    eventually("the failures are logged", || {
        has_line([r#"load{app="calendar"}"#, "failed"])
            && has_line([r#"job{tool="voicememos_summarize"}"#, "failed"])
            && has_line([r#"load{app="shortcuts"}"#, "ms="])
    });
    daemon.kill().unwrap();
    daemon.wait().unwrap();
    assert!(!has_line([MARKER, ""]));
}

#[test]
fn the_report_has_states_and_failures_but_no_name_or_path() {
    let home = broken_home();
    home.call("calendar_query", json!({ "start": "2027-03-01", "end": "2027-03-02" })).error();
    home.call("reminders_lists", json!({ "action": "create", "name": format!("{MARKER} three") })).ok();
    home.call(MARKER, json!({})).error();
    let text = |arguments: &[&str]| String::from_utf8(home.run(arguments).stdout).unwrap();
    let (whole, report) = (text(&["doctor"]), text(&["doctor", "--report"]));
    let folder = home.path("").display().to_string();
    assert!(whole.contains(MARKER) && whole.contains(folder.trim_end_matches('/')), "{whole}");
    assert!(
        !report.contains(MARKER)
            && !report.contains(folder.trim_end_matches('/'))
            && !report.contains("127.0.0.1"),
        "{report}"
    );
    for part in
        ["calendar folder", "FAIL calendar       unavailable", "FAIL file", "1 × error=unavailable code=2"]
    {
        assert!(report.contains(part), "{part} is not in {report}");
    }
}

#[test]
fn an_unknown_level_is_refused() {
    let error = home!().env("HOMEPORT_LOG", "loud").call("bridge_ping", json!({})).error();
    assert!(error.contains("HOMEPORT_LOG") && error.contains("debug"), "{error}");
}
