//! A model that a server on localhost runs elsewhere counts as a model on another machine.

use homeport_testkit::mock::Request;

use super::*;

const MARKER: &str = "mango";

/// Ollama with one model, `writer`.
fn ollama(is_remote: bool) -> impl FnMut(&Request) -> Vec<u8> {
    let entry = match is_remote {
        true => json!({ "name": "writer:latest", "remote_host": "https://ollama.example:443" }),
        false => json!({ "name": "writer:latest" }),
    };
    move |request| match request.path.as_str() {
        "/api/tags" => response(200, json!({ "models": [entry] }).to_string()),
        _ => completion(r#"{"title": "Filed"}"#),
    }
}

fn home_using(server: &Server, model: &str) -> Home {
    let memos = [memo("visit", TUESDAY, MARKER), memo("gig", THURSDAY, "hello")];
    home_with(&memos, &server.url).env("HOMEPORT_LLM_MODEL", model)
}

fn confidential_prompts(server: &Server) -> usize {
    server.count(|request| request.body.contains(MARKER))
}

#[test]
fn it_gets_no_confidential_recording_and_an_open_one_is_said_to_have_left() {
    let unclear = Server::start(|request| match request.path.as_str() {
        "/api/tags" => response(500, ""),
        _ => completion(r#"{"title": "Filed"}"#),
    });
    for (server, model) in [
        (Server::start(ollama(false)), "big:120b-cloud"),
        (Server::start(ollama(true)), "writer"),
        (unclear, "writer"),
    ] {
        let home = home_using(&server, model);
        let session = &mut home.session();
        let refusal =
            session.error("voicememos_summarize", json!({ "id": "visit", "confirmMayLeaveMachine": true }));
        assert!(refusal.contains("confidential"), "{refusal}");
        assert_eq!(session.ok("voicememos_summarize", json!({ "id": "gig" }))["leftThisMachine"], true);
        assert_eq!((confidential_prompts(&server), prompts(&server).len()), (0, 1));
        let status = &session.ok("bridge_ping", json!({}))["capabilities"]["localModel"];
        assert!(status.as_str().unwrap().contains("no confidential recording"), "{status}");
    }
}

#[test]
fn a_running_process_follows_a_name_that_is_given_to_another_model() {
    let server = Server::start(ollama(false));
    let home = home_using(&server, "writer");
    let (session, visit) = (&mut home.session(), json!({ "id": "visit" }));
    assert_eq!(session.ok("voicememos_summarize", visit.clone())["leftThisMachine"], false);
    server.follow(ollama(true));
    session.error("voicememos_summarize", visit.clone());
    assert_eq!(confidential_prompts(&server), 1);
    server.follow(ollama(false));
    assert_eq!(session.ok("voicememos_summarize", visit)["leftThisMachine"], false);
}

#[test]
fn a_stopped_server_is_reported_as_stopped_for_a_confidential_recording_too() {
    let home = home_with(&[memo("visit", TUESDAY, MARKER)], "http://127.0.0.1:0");
    assert!(home.call("voicememos_summarize", json!({ "id": "visit" })).error().contains("Start its server"));
}

#[test]
fn a_model_that_becomes_remote_during_the_call_is_sent_nothing() {
    let (mut local, mut remote) = (Some(ollama(false)), ollama(true));
    let server = Server::start(move |request| match local.take() {
        Some(mut local) => local(request),
        None => remote(request),
    });
    let error = home_using(&server, "writer").call("voicememos_summarize", json!({ "id": "visit" })).error();
    assert!(error.contains("no longer") && confidential_prompts(&server) == 0, "{error}");
}
