//! The client for the language model.

use std::time::Duration;

use homeport_core::language_model::{LanguageModel, Prompt};
use homeport_models::chat::ChatEndpoint;
use homeport_testkit::home;
use serde_json::{Value, json};

use homeport_testkit::mock::{Server, completion, response};

fn ask(url: &str, schema: Option<Value>) -> homeport_core::Result<String> {
    let deadline = Duration::from_secs(30);
    let prompt =
        Prompt { system: "Be brief.", user: "secret", temperature: 0.2, max_tokens: 9, deadline, schema };
    ChatEndpoint::new(Some(url), Some("tested")).complete(&prompt)
}

#[test]
fn any_form_of_the_address_gives_the_answer_without_its_thinking() {
    let server = Server::start(|_| completion("<think>hm</think>\n yes"));
    for path in ["", "/", "/v1/", "/v1/chat/completions"] {
        assert_eq!(ask(&format!("{}{path}", server.url), None).unwrap(), "yes");
    }
    for request in server.requests() {
        assert_eq!((&*request.method, &*request.path), ("POST", "/v1/chat/completions"));
        let messages = json!([
            { "role": "system", "content": "Be brief." },
            { "role": "user", "content": "secret /no_think" },
        ]);
        let expected =
            json!({ "model": "tested", "temperature": 0.2, "max_tokens": 9, "messages": messages });
        assert_eq!(request.body.parse::<Value>().unwrap(), expected);
    }
}

#[test]
fn an_endpoint_that_takes_no_schema_is_asked_without_one() {
    let server = Server::start(|request| match request.body.contains("json_schema") {
        true => response(400, ""),
        false => completion("{}"),
    });
    assert_eq!(ask(&server.url, Some(json!({ "type": "object" }))).unwrap(), "{}");
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn a_failure_names_its_cause_and_quotes_nothing() {
    let cases = [
        (response(500, "secret"), "status 500"),
        (response(400, r#"{"error":{"message":"secret exceeds the context size"}}"#), "larger context"),
        (b"HTTP/1.1 307 -\r\nLocation: /secret\r\nContent-Length: 0\r\n\r\n".to_vec(), "status 307"),
        (response(200, "<html>secret"), "chat completion"),
        (completion("<think>secret"), "no answer"),
        (completion(&"secret".repeat(200_000)), "1 MiB"),
        (b"secret\r\n\r\n".to_vec(), "unreachable"),
    ];
    for (reply, cause) in cases {
        let server = Server::start(move |_| reply.clone());
        let error = ask(&format!("{}/v1?key=secret", server.url), None).unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains("secret"), "{error}");
        assert_eq!(server.requests().len(), 1);
    }
}

#[test]
fn only_loopback_counts_as_this_machine() {
    let is_here = |url| ChatEndpoint::new(Some(url), None).is_on_this_machine();
    assert!(is_here("http://localhost:1234") && is_here("http://[::1]/v1"));
    assert!(!is_here("http://localhost.example.com") && !is_here("http://localhost@example.com"));
}

#[test]
fn ping_probes_the_list_of_models() {
    let server = Server::start(|_| response(200, "{}"));
    let state = |url: &str| {
        let ping = home!().env("HOMEPORT_LLM_URL", url).call("bridge_ping", json!({})).ok();
        ping["capabilities"]["localModel"].as_str().unwrap().to_owned()
    };
    assert!(state(&server.url).starts_with("ok"));
    let probe = &server.requests()[0];
    assert_eq!((&*probe.method, &*probe.path), ("GET", "/v1/models"));
    assert!(state("http://127.0.0.1:0").starts_with("unreachable"));
    assert!(state("localhost:1234").contains("not an http or https address"));
}
