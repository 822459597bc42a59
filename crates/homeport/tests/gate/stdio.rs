use homeport_testkit::{ToolReply, home};
use serde_json::{Value, json};

use crate::gate::{call_line, piped};

#[test]
fn piped_requests_are_all_answered_in_order_with_no_handshake() {
    let home = home!();
    let pair = |round: u64| {
        call_line(2 * round, "reminders_create", json!({ "title": "Post" }))
            + &call_line(2 * round + 1, "reminders_query", json!({}))
    };
    let replies = piped(home.command(), (0..20).map(pair).collect());
    assert_eq!(
        replies.iter().map(|reply| reply["id"].as_u64().unwrap()).collect::<Vec<_>>(),
        (0..40).collect::<Vec<_>>()
    );
    for (round, pair) in replies.chunks(2).enumerate() {
        assert_eq!(ToolReply::of(&pair[1]).ok()["total"], round + 1);
    }
}

#[test]
fn a_bad_line_costs_only_itself() {
    let lines = [
        "\u{FEFF}{\"id\":1,\"method\":\"initialize\"}\r\n\n".to_owned(),
        "{not json\n".to_owned(),
        format!("{}\n", "[".repeat(100_000)),
        format!("\"{}\"\n", "x".repeat(5 << 20)),
        "{\"jsonrpc\":\"2.0\",\"id\":2,\"method\":\"no/such\"}\n".to_owned(),
        call_line(3, "no_such_tool", json!({})),
        "{\"jsonrpc\":\"2.0\",\"id\":4,\"method\":\"prompts/get\",\"params\":{\"name\":\"no-such\"}}\n"
            .to_owned(),
        "{\"jsonrpc\":\"2.0\",\"id\":5,\"method\":\"resources/list\"}".to_owned(),
    ];
    let home = home!();
    let replies = piped(home.command(), lines.concat());
    let codes: Vec<Option<i64>> = replies.iter().map(|reply| reply["error"]["code"].as_i64()).collect();
    assert_eq!(
        codes,
        [None, Some(-32700), Some(-32700), Some(-32600), Some(-32601), Some(-32602), Some(-32602), None]
    );
    assert_eq!(replies[0]["result"]["protocolVersion"], "2025-06-18");
    assert_eq!(replies[7]["result"]["resources"], json!([]));
    assert_eq!(home.audit()[0]["tool"], "no_such_tool");
}

#[test]
fn initialize_echoes_each_older_revision() {
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": { "protocolVersion": version } });
        let home = home!();
        let result = &piped(home.command(), request.to_string())[0]["result"];
        assert_eq!(
            (&result["protocolVersion"], &result["serverInfo"]["name"]),
            (&json!(version), &json!("homeport"))
        );
    }
}

#[test]
fn prompts_name_the_tools_to_call() {
    let home = home!();
    let mut session = home.session();
    assert_eq!(session.request("prompts/list", json!({}))["result"]["prompts"].as_array().unwrap().len(), 4);
    let mut get = |name: &str, arguments: Value| {
        session.request("prompts/get", json!({ "name": name, "arguments": arguments }))
    };
    for (name, arguments, expected) in [
        ("daily-agenda", json!({ "date": "2027-03-04" }), "calendar_query with start and end 2027-03-04"),
        ("weekly-planning", json!({ "start": "2027-02-25" }), "2027-02-25 to 2027-03-03"),
        ("capture-reminder", json!({ "request": "water the ferns" }), "water the ferns"),
        ("inbox-triage", json!({}), "reminders_query"),
    ] {
        assert!(
            get(name, arguments)["result"]["messages"][0]["content"]["text"]
                .as_str()
                .unwrap()
                .contains(expected),
            "{name}"
        );
    }
    assert_eq!(get("capture-reminder", json!({}))["error"]["code"], -32602);
    assert_eq!(get("daily-agenda", json!({ "date": "03/04/2027" }))["error"]["code"], -32602);
}
