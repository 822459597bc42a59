//! The scenarios of the official conformance suite that fit any server. The rest need the suite's own tools.

use crate::clients::{MODERN, beside, mac, node, served};

const IN_BOTH: [&str; 4] =
    ["tools-list", "prompts-list", "server-sse-multiple-streams", "dns-rebinding-protection"];

#[test]
#[ignore = "needs the MCP conformance suite"]
fn the_last_revision_with_sessions_conforms() {
    check("2025-11-25", &["server-initialize", "server-session-lifecycle", "ping"]);
}

#[test]
#[ignore = "needs the MCP conformance suite"]
fn the_stateless_revision_conforms() {
    check(
        MODERN,
        &[
            "server-stateless",
            "caching",
            "http-header-validation",
            "input-required-result-unsupported-methods",
        ],
    );
}

fn check(version: &str, scenarios: &[&str]) {
    let home = mac();
    let (_daemon, proxy) = served(&home);
    let mut failures = String::new();
    for scenario in IN_BOTH.iter().chain(scenarios) {
        let mut command = node(&home, "node_modules/.bin/conformance");
        command.args(["server", "--url", &proxy.url, "--scenario", scenario, "--spec-version", version]);
        let output =
            command.args(["--expected-failures", &beside("expected-failures.yml")]).output().unwrap();
        let report = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        println!("{report}");
        // A scenario that does not apply to the revision is skipped with success.
        if !output.status.success() || !report.contains("Passed: ") || report.contains("Passed: 0/") {
            failures += &format!(" {scenario}");
        }
    }
    assert_eq!(failures, "");
}
