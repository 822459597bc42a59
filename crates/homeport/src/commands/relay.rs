//! `homeport relay`: stdio on one side and a daemon's URL on the other, for clients that only start programs.

mod hangup;

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::process::ExitCode;
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

use homeport_core::{Error, OrLog, Result};
use homeport_server::stdio::{next_line, write_line};
use homeport_server::{parse_message, protocol_error};
use homeport_system::net;
use serde_json::{Value, json};
use ureq::Body;
use ureq::http::Response;

use self::hangup::Hangup;

const SESSION_HEADER: &str = "mcp-session-id";
/// Long enough to transcribe and summarise a long recording.
const CALL_TIMEOUT: Duration = Duration::from_secs(4 * 3_600);
/// How long a tool call holds up the next request. HTTP does not say which calls are long ones.
const MAX_ORDERING_WAIT: Duration = Duration::from_secs(2);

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
        let connection = Connection::new(self.url.into());
        let connection = &connection;
        std::thread::scope(|threads| {
            let (requests, queue) = mpsc::channel::<(Value, Hangup)>();
            // Each request waits for the one before it, as on stdio, unless that is a long call.
            threads.spawn(move || {
                for (request, hangup) in queue {
                    let (release_next, released) = mpsc::channel::<()>();
                    let wait =
                        if request["method"] == "tools/call" { MAX_ORDERING_WAIT } else { CALL_TIMEOUT };
                    threads.spawn(move || connection.request(&request, &hangup, release_next));
                    let _ = released.recv_timeout(wait);
                }
            });
            let mut input = std::io::stdin().lock();
            while let Some(line) = next_line(&mut input) {
                match line.and_then(|line| parse_message(&line)) {
                    Err(error) => drop(write_line(&error)),
                    Ok(answer) if answer.get("method").is_none() => connection.answer(&answer),
                    Ok(notice) if notice["method"] == "notifications/cancelled" => connection.cancel(&notice),
                    Ok(request) => {
                        let hangup = Hangup::default();
                        lock(&connection.pending).insert(request["id"].clone(), hangup.clone());
                        let _ = requests.send((request, hangup));
                    }
                }
            }
            let elicitations = lock(&connection.elicitations).take();
            elicitations.iter().flatten().for_each(|id| connection.fail_elicitation(id));
        });
        if let Some(id) = &lock(&connection.session).id {
            let closed = connection.agent.delete(&connection.url).header(SESSION_HEADER, id).call();
            check_accepted(closed).or_log("closing the relay's session");
        }
        Ok(ExitCode::SUCCESS)
    }
}

struct Connection {
    url: String,
    agent: ureq::Agent,
    session: Mutex<Session>,
    /// The client's requests that have no answer yet, by id.
    pending: Mutex<HashMap<Value, Hangup>>,
    /// The ids of the daemon's open elicitations; `None` once the client's input has ended.
    elicitations: Mutex<Option<Vec<Value>>>,
}

#[derive(Default, Clone)]
struct Session {
    id: Option<String>,
    /// The client's `initialize`, to start again after the daemon restarts.
    initialize: Option<Value>,
}

impl Connection {
    fn new(url: String) -> Connection {
        Connection {
            url,
            agent: hangup::agent(net::client(CALL_TIMEOUT).build()),
            session: Mutex::default(),
            pending: Mutex::default(),
            elicitations: Mutex::new(Some(Vec::new())),
        }
    }

    /// Unless cancelled, a request gets an answer even if the daemon gives none. Dropping `release_next`
    /// starts the next request.
    fn request(&self, message: &Value, hangup: &Hangup, release_next: mpsc::Sender<()>) {
        let (mut release_next, mut answered) = (Some(release_next), false);
        hangup.attach_to_this_thread();
        let delivered = self.post(message).map_err(|cause| format!("{cause}.")).and_then(|response| {
            each_message(response, |mut reply| {
                if reply.get("method").is_none() {
                    answered = true;
                    // An error about the request as a whole comes without its id.
                    reply["id"] = message["id"].clone();
                } else {
                    release_next = None;
                    reply.get("id").into_iter().for_each(|id| self.track_elicitation(id));
                }
                let _ = write_line(&reply);
            })
        });
        lock(&self.pending).remove(&message["id"]);
        if let Some(id) = message.get("id").filter(|_| !answered && !hangup.is_requested()) {
            let cause = delivered.err().unwrap_or_else(|| "the connection closed.".into());
            let text = format!(
                "Homeport at {} gave no result: {cause} Check Tailscale and `homeport doctor` there; a write may have happened.",
                self.url
            );
            let _ = write_line(&protocol_error(id, -32000, &text));
        }
    }

    /// Without a session the daemon takes a closed connection as the cancellation. With one it needs the notice too.
    fn cancel(&self, notice: &Value) {
        lock(&self.pending).get(&notice["params"]["requestId"]).into_iter().for_each(Hangup::request);
        self.send_in_session(notice);
    }

    fn answer(&self, answer: &Value) {
        lock(&self.elicitations).iter_mut().for_each(|open| open.retain(|id| *id != answer["id"]));
        self.send_in_session(answer);
    }

    fn track_elicitation(&self, id: &Value) {
        let is_tracked = lock(&self.elicitations).as_mut().map(|open| open.push(id.clone())).is_some();
        if !is_tracked {
            self.fail_elicitation(id);
        }
    }

    fn fail_elicitation(&self, id: &Value) {
        self.send_in_session(&protocol_error(id, -32603, "The input has ended."));
    }

    /// Never opens a new session, because the message names a request of the current one.
    fn send_in_session(&self, message: &Value) {
        let session = lock(&self.session).id.clone();
        if session.is_some() {
            check_accepted(self.post_in(session.as_deref(), message))
                .or_log("relaying an answer or a cancellation");
        }
    }

    fn post(&self, message: &Value) -> Result<Response<Body>, ureq::Error> {
        if message["method"] == "initialize" {
            let response = self.post_in(None, message)?;
            let id =
                response.headers().get(SESSION_HEADER).and_then(|id| id.to_str().ok()).map(str::to_owned);
            *lock(&self.session) = Session { id, initialize: Some(message.clone()) };
            return Ok(response);
        }
        let session = lock(&self.session).clone();
        let response = self.post_in(session.id.as_deref(), message)?;
        match session.initialize {
            // An unknown session was refused before anything ran, so the request is safe to repeat.
            Some(initialize) if response.status() == 404 && session.id.is_some() => {
                self.post(&initialize)?.into_body().read_to_vec()?;
                let id = lock(&self.session).id.clone();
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
}

#[track_caller]
fn check_accepted(response: Result<Response<Body>, ureq::Error>) -> Result<()> {
    match response.map(|response| response.status()) {
        Ok(status) if status.is_success() => Ok(()),
        Ok(status) => Err(Error::unavailable(format!("HTTP {status}.")).with_code(Some(status.as_u16()))),
        Err(cause) => Err(Error::unavailable(format!("{cause}."))),
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The JSON-RPC messages of a JSON or event-stream reply. The daemon puts each event's data on one line.
fn each_message(response: Response<Body>, mut deliver: impl FnMut(Value)) -> Result<(), String> {
    let status = response.status();
    for line in BufReader::new(response.into_body().into_reader()).lines() {
        let line = line.map_err(|cause| format!("{cause}."))?;
        let message = serde_json::from_str::<Value>(line.strip_prefix("data:").unwrap_or(&line));
        message.into_iter().filter(|message| message.get("jsonrpc").is_some()).for_each(&mut deliver);
    }
    if status.is_success() { Ok(()) } else { Err(format!("HTTP {status}.")) }
}
