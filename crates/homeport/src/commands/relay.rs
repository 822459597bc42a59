//! `homeport relay`: stdio on one side and a daemon's URL on the other, for clients that only start programs.

use std::io::{BufRead, BufReader};
use std::process::ExitCode;
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use homeport_core::{Error, Result};
use homeport_server::transport::protocol_error;
use homeport_server::transport::stdio::{next_line, write_line};
use homeport_system::net;
use serde_json::{Value, json};
use ureq::Body;
use ureq::http::Response;

const SESSION_HEADER: &str = "mcp-session-id";
/// Long enough to transcribe and summarise a long recording.
const CALL_PATIENCE: Duration = Duration::from_secs(4 * 3_600);

#[derive(clap::Args)]
pub struct Relay {
    /// Such as https://mac.example.ts.net/mcp
    url: url::Url,
}

impl Relay {
    pub fn run(self) -> Result<ExitCode> {
        let in_tailnet = self.url.host_str().is_some_and(|host| net::is_under(host, "ts.net"));
        if self.url.scheme() != "https"
            && !(self.url.scheme() == "http" && (in_tailnet || net::is_loopback(&self.url)))
        {
            return Err(Error::invalid(
                "That URL would carry your data unencrypted. Use the https:// address that `homeport connect --remote` prints.",
            ));
        }
        let link = Link {
            url: self.url.into(),
            agent: net::client(CALL_PATIENCE).build().into(),
            session: Mutex::default(),
        };
        let link = &link;
        std::thread::scope(|threads| {
            let (requests, queue) = mpsc::channel::<Value>();
            // Requests keep their order, as on stdio. One that has begun to stream lets the next one go.
            threads.spawn(move || {
                for request in queue {
                    let (pass, passed) = mpsc::channel::<()>();
                    threads.spawn(move || link.forward(&request, Some(pass)));
                    let _ = passed.recv();
                }
            });
            let mut input = std::io::stdin().lock();
            while let Some(line) = next_line(&mut input) {
                let parse_error =
                    |_| protocol_error(&Value::Null, -32700, "Parse error: send one JSON object per line.");
                match line.and_then(|line| serde_json::from_slice::<Value>(&line).map_err(parse_error)) {
                    Ok(message)
                        if message
                            .get("method")
                            .is_some_and(|method| method != "notifications/cancelled") =>
                    {
                        drop(requests.send(message))
                    }
                    Ok(urgent) => link.forward(&urgent, None),
                    Err(error) => drop(write_line(&error)),
                }
            }
        });
        if let Some(id) = &link.session().id {
            let _ = link.agent.delete(&link.url).header(SESSION_HEADER, id).call();
        }
        Ok(ExitCode::SUCCESS)
    }
}

struct Link {
    url: String,
    agent: ureq::Agent,
    session: Mutex<Session>,
}

#[derive(Default, Clone)]
struct Session {
    id: Option<String>,
    /// The client's `initialize`, to start again after the daemon restarts.
    opening: Option<Value>,
}

impl Link {
    /// Every request gets an answer, even if the daemon gives none. Dropping `turn` lets the next request go.
    fn forward(&self, message: &Value, mut turn: Option<mpsc::Sender<()>>) {
        let mut answered = false;
        let delivered = self.post(message).map_err(|cause| cause.to_string()).and_then(|response| {
            each_message(response, |reply| {
                let is_answer = reply.get("method").is_none();
                answered |= is_answer;
                let _ = write_line(&reply);
                turn.take_if(|_| !is_answer);
            })
        });
        if let (false, Some(id), Some(_)) = (answered, message.get("id"), message.get("method")) {
            let cause = delivered.err().unwrap_or_else(|| "the connection closed".into());
            let text = format!(
                "Homeport at {} gave no result: {cause} Check Tailscale and `homeport doctor` there; a write may have happened.",
                self.url
            );
            let _ = write_line(&protocol_error(id, -32000, &text));
        }
    }

    fn post(&self, message: &Value) -> Result<Response<Body>, ureq::Error> {
        if message["method"] == "initialize" {
            let response = self.post_in(None, message)?;
            let id =
                response.headers().get(SESSION_HEADER).and_then(|id| id.to_str().ok()).map(str::to_owned);
            *self.session() = Session { id, opening: Some(message.clone()) };
            return Ok(response);
        }
        let session = self.session().clone();
        let response = self.post_in(session.id.as_deref(), message)?;
        match session.opening {
            // An unknown session was refused before anything ran, so the request is safe to repeat.
            Some(opening) if response.status() == 404 && session.id.is_some() => {
                self.post(&opening)?.into_body().read_to_vec()?;
                let id = self.session().id.clone();
                self.post_in(
                    id.as_deref(),
                    &json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
                )?;
                self.post_in(id.as_deref(), message)
            }
            _ => Ok(response),
        }
    }

    fn post_in(&self, session: Option<&str>, message: &Value) -> Result<Response<Body>, ureq::Error> {
        let headers = [
            ("accept", Some("application/json, text/event-stream")),
            ("content-type", Some("application/json")),
            (SESSION_HEADER, session),
            (
                "mcp-protocol-version",
                message["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str(),
            ),
            ("mcp-method", message["method"].as_str()),
            ("mcp-name", message["params"]["name"].as_str()),
        ];
        let given = headers.into_iter().filter_map(|(name, value)| Some((name, value?)));
        given
            .fold(self.agent.post(&self.url), |request, (name, value)| request.header(name, value))
            .send(message.to_string())
    }

    fn session(&self) -> std::sync::MutexGuard<'_, Session> {
        self.session.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

/// The JSON-RPC messages of a JSON or event-stream reply. The daemon puts each event's data on one line.
fn each_message(response: Response<Body>, mut deliver: impl FnMut(Value)) -> Result<(), String> {
    let status = response.status();
    for line in BufReader::new(response.into_body().into_reader()).lines() {
        let line = line.map_err(|cause| format!("{cause}."))?;
        match serde_json::from_str::<Value>(line.strip_prefix("data:").unwrap_or(&line)) {
            Ok(message) if message.get("jsonrpc").is_some() => deliver(message),
            Ok(refusal) if refusal["error"].is_string() => {
                return Err(refusal["error"].as_str().unwrap_or_default().to_owned());
            }
            _ => {}
        }
    }
    if status.is_success() { Ok(()) } else { Err(format!("HTTP {status}.")) }
}
