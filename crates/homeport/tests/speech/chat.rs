//! The client for the language model.

use std::time::Duration;

use homeport_core::language_model::{LanguageModel, LocalOnly, Prompt};
use homeport_core::source::Source;
use homeport_models::chat::ChatEndpoint;
use homeport_testkit::home;
use homeport_testkit::mock::{Server, completion, response};
use serde_json::{Value, json};

fn prompt(schema: Option<Value>) -> Prompt<'static> {
    let deadline = Duration::from_secs(30);
    Prompt { system: "Be brief.", user: "secret", temperature: 0.2, max_tokens: 9, deadline, schema }
}

fn ask(url: &str, schema: Option<Value>) -> homeport_core::Result<String> {
    ChatEndpoint::new(Some(url), Some("tested")).complete(&prompt(schema)).map(|reply| reply.text)
}

fn is_local(url: &str, model: &str) -> bool {
    ChatEndpoint::new(Some(url), Some(model)).is_on_this_machine()
}

fn ollama_tags() -> Vec<u8> {
    let models = json!([
        { "name": "qwen3:14b", "model": "qwen3:14b" },
        { "name": "tiny:latest", "remote_host": "" },
        { "name": "Alias:latest", "remote_host": "https://ollama.example:443", "remote_model": "big:120b" },
        { "name": "alias:8b" },
        { "model": "ana/tuned:v2", "remote_model": "big:120b" },
    ]);
    response(200, json!({ "models": models }).to_string())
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
        let expected = json!({ "model": "tested", "temperature": 0.2, "max_tokens": 9, "reasoning_effort": "none", "messages": messages });
        assert_eq!(request.body.parse::<Value>().unwrap(), expected);
    }
}

#[test]
fn an_endpoint_is_asked_again_without_only_what_it_refuses() {
    let options = ["json_schema", "reasoning_effort"];
    for refused in [&options[..0], &options[..1], &options[1..], &options] {
        let unwanted = refused.to_vec();
        let server =
            Server::start(move |request| match unwanted.iter().any(|it| request.body.contains(it)) {
                true => response(400, ""),
                false => completion("{}"),
            });
        assert_eq!(ask(&server.url, Some(json!({ "type": "object" }))).unwrap(), "{}");
        let last = server.requests().pop().unwrap().body;
        assert!(options.iter().all(|option| last.contains(option) != refused.contains(option)), "{last}");
    }
}

#[test]
fn a_model_that_the_server_does_not_list_is_a_failure() {
    for (model, is_served) in [
        (json!({ "id": "Tested:latest" }), true),
        (json!({ "id": "tested:8b" }), false),
        (json!({ "id": "any.gguf", "owned_by": "llamacpp" }), true),
    ] {
        let server = Server::start(move |_| response(200, json!({ "data": [model] }).to_string()));
        let status = ChatEndpoint::new(Some(&server.url), Some("tested")).status();
        assert_eq!(
            (!status.is_failure(), !status.to_string().contains("does not list")),
            (is_served, is_served)
        );
    }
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
fn a_failure_carries_the_http_status_for_the_log() {
    let server = Server::start(|_| response(503, ""));
    assert_eq!(ask(&server.url, None).unwrap_err().code(), Some(503));
}

#[test]
fn only_loopback_counts_as_this_machine() {
    let server = Server::start(|_| response(404, ""));
    assert!(is_local(&server.url.replace("127.0.0.1", "localhost"), "tested"));
    assert!(!is_local("http://localhost.example.com", "tested"));
    assert!(!is_local("http://localhost@example.com", "tested"));
}

#[test]
fn a_cloud_name_is_remote_whatever_the_server_lists() {
    let server = Server::start(|_| response(404, ""));
    for name in ["big:120b-cloud", "big:cloud", "BIG:Cloud ", "big-CLOUD", "big-cloud:latest"] {
        assert!(!is_local(&server.url, name), "{name}");
    }
    assert!(is_local(&server.url, "cloudy:8b") && is_local(&server.url, "wordcloud"));
}

#[test]
fn ollamas_list_is_found_under_any_address_and_matched_by_any_spelling() {
    for (tags, address) in [
        ("/api/tags", ""),
        ("/ollama/api/tags", "/ollama/v1"),
        ("/ollama/api/tags", "/ollama/chat/completions"),
        ("/api/tags", "/openai/v1"),
    ] {
        let server = Server::start(
            move |request| if request.path == tags { ollama_tags() } else { response(404, "") },
        );
        let url = format!("{}{address}", server.url);
        for name in ["qwen3:14b", "QWEN3:14B", "tiny", "library/tiny:latest", "alias:8b"] {
            assert!(is_local(&url, name), "{name} at {address}");
        }
        for name in ["alias", "ALIAS:latest", "registry.ollama.ai/library/alias", "ana/tuned:v2", "unlisted"]
        {
            assert!(!is_local(&url, name), "{name} at {address}");
        }
    }
}

#[test]
fn a_server_without_the_list_is_local_and_an_unclear_answer_is_not() {
    for (answer, expected) in [
        (response(404, r#"{"error":{"code":404}}"#), true),
        (response(200, r#"{"error":"Unexpected endpoint or method. (GET /api/tags)"}"#), true),
        (response(200, r#"{"models":[{"name":"/models/one.gguf"}]}"#), true),
        (response(500, r#"{"error":"busy"}"#), false),
        (response(401, ""), false),
        (response(307, ""), false),
        (response(200, r#"{"models":[{"name":"#), false),
        (response(200, r#"{"models":"tested"}"#), false),
        (response(200, format!("{{{}}}", " ".repeat(2 << 20))), false),
        (Vec::new(), false),
    ] {
        let shown = String::from_utf8_lossy(&answer[..answer.len().min(200)]).into_owned();
        let server = Server::start(move |_| answer.clone());
        assert_eq!(is_local(&server.url, "tested"), expected, "{shown}");
    }
}

#[test]
fn a_local_only_model_is_sent_nothing_once_it_has_become_remote() {
    let server = Server::start(|_| completion("yes"));
    let endpoint = ChatEndpoint::new(Some(&server.url), Some("alias"));
    assert_eq!(LocalOnly(&endpoint).complete(&prompt(None)).unwrap().text, "yes");
    server.follow(|_| ollama_tags());
    assert!(LocalOnly(&endpoint).complete(&prompt(None)).unwrap_err().to_string().contains("no longer"));
    assert_eq!(server.count(|request| request.method == "POST"), 1);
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
