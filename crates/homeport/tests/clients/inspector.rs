//! The MCP Inspector's command line, which connects anew for each call.

use homeport_testkit::{Home, ToolReply};
use serde_json::Value;

use crate::clients::scenes::manage_a_calendar_and_a_reminder;
use crate::clients::{mac, node, served, variables};

#[test]
#[ignore = "needs the MCP Inspector"]
fn the_inspector_works_on_stdio() {
    for era in ["legacy", "modern"] {
        let home = mac();
        let mut server = vec![env!("CARGO_BIN_EXE_homeport").to_owned()];
        for (name, value) in variables(&home) {
            server.extend(["-e".to_owned(), format!("{name}={value}")]);
        }
        exercise(&home, &server, era);
    }
}

#[test]
#[ignore = "needs the MCP Inspector"]
fn the_inspector_works_through_the_proxy() {
    for era in ["legacy", "modern"] {
        let home = mac();
        let (_daemon, proxy) = served(&home);
        exercise(&home, &[proxy.url], era);
    }
}

fn exercise(home: &Home, server: &[String], era: &str) {
    let inspect = |arguments: &[&str]| {
        let mut command = node(home, "node_modules/.bin/mcp-inspector");
        command.arg("--cli").args(server).args(["--protocol-era", era, "--format", "json", "--method"]);
        let output = command.args(arguments).output().unwrap();
        let remarks = String::from_utf8(output.stderr).unwrap();
        let printed: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{remarks}"));
        (output.status.success(), printed, remarks)
    };
    let (passed, listed, remarks) = inspect(&["tools/list", "--strict"]);
    assert!(passed && remarks.is_empty(), "{remarks}");
    assert!(
        listed["result"]["tools"].as_array().unwrap().iter().any(|tool| tool["name"] == "calendar_query")
    );
    manage_a_calendar_and_a_reminder(home, |tool, arguments| {
        ToolReply::of(
            &inspect(&["tools/call", "--tool-name", tool, "--tool-args-json", &arguments.to_string()]).1,
        )
    });
}
