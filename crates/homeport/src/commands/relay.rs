//! `homeport relay`: stdio on one side and a daemon's URL on the other, for clients that only start programs.

mod hangup;

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::process::ExitCode;
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

use homeport_core::{Error, Result};
use homeport_server::transport::stdio::{next_line, write_line};
use homeport_server::transport::{parse_message, protocol_error};
use homeport_system::net;
use serde_json::{Value, json};
use ureq::Body;
use ureq::http::Response;

use self::hangup::Hangup;

const SESSION_HEADER: &str = "mcp-session-id";
/// Long enough to transcribe and summarise a long recording.
const CALL_TIMEOUT: Duration = Duration::from_secs(4 * 3_600);
/// HTTP does not tell that a call is a long one, so the relay goes by the clock.
const LONGEST_TURN: Duration = Duration::from_secs(2);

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
        let link = Link::new(self.url.into());
        let link = &link;
        std::thread::scope(|threads| {
            let (requests, queue) = mpsc::channel::<(Value, Hangup)>();
            // Requests keep their order, as on stdio, and long ones let the next one go.
            threads.spawn(move || {
                for (request, hangup) in queue {
                    let (pass, passed) = mpsc::channel::<()>();
                    let turn = if request["method"] == "tools/call" { LONGEST_TURN } else { CALL_TIMEOUT };
                    threads.spawn(move || link.request(&request, &hangup, pass));
                    let _ = passed.recv_timeout(turn);
                }
            });
            let mut input = std::io::stdin().lock();
            while let Some(line) = next_line(&mut input) {
                match line.and_then(|line| parse_message(&line)) {
                    Err(error) => drop(write_line(&error)),
                    Ok(answer) if answer.get("method").is_none() => link.answer(&answer),
                    Ok(notice) if notice["method"] == "notifications/cancelled" => link.cancel(&notice),
                    Ok(request) => {
                        let hangup = Hangup::default();
                        lock(&link.unanswered).insert(request["id"].clone(), hangup.clone());
                        let _ = requests.send((request, hangup));
                    }
                }
            }
            let questions = lock(&link.questions).take();
            questions.iter().flatten().for_each(|id| link.give_up_question(id));
        });
        if let Some(id) = &lock(&link.session).id {
            let _ = link.agent.delete(&link.url).header(SESSION_HEADER, id).call();
        }
        Ok(ExitCode::SUCCESS)
    }
}

struct Link {
    url: String,
    agent: ureq::Agent,
    session: Mutex<Session>,
    /// The client's requests, by id.
    unanswered: Mutex<HashMap<Value, Hangup>>,
    /// The ids of the daemon's open questions; `None` once the client's input has ended.
    questions: Mutex<Option<Vec<Value>>>,
}

#[derive(Default, Clone)]
struct Session {
    id: Option<String>,
    /// The client's `initialize`, to start again after the daemon restarts.
    opening: Option<Value>,
}

impl Link {
    fn new(url: String) -> Link {
        Link {
            url,
            agent: hangup::agent(net::client(CALL_TIMEOUT).build()),
            session: Mutex::default(),
            unanswered: Mutex::default(),
            questions: Mutex::new(Some(Vec::new())),
        }
    }

    /// Unless cancelled, a request gets an answer even if the daemon gives none. Dropping `turn` lets the next go.
    fn request(&self, message: &Value, hangup: &Hangup, turn: mpsc::Sender<()>) {
        let (mut turn, mut answered) = (Some(turn), false);
        hangup.govern_this_thread();
        let delivered = self.post(message).map_err(|cause| format!("{cause}.")).and_then(|response| {
            each_message(response, |mut reply| {
                if reply.get("method").is_none() {
                    answered = true;
                    // An error about the request as a whole comes without its id.
                    reply["id"] = message["id"].clone();
                } else {
                    turn = None;
                    reply.get("id").into_iter().for_each(|id| self.note_question(id));
                }
                let _ = write_line(&reply);
            })
        });
        lock(&self.unanswered).remove(&message["id"]);
        if let Some(id) = message.get("id").filter(|_| !answered && !hangup.is_requested()) {
            let cause = delivered.err().unwrap_or_else(|| "the connection closed.".into());
            let text = format!(
                "Homeport at {} gave no result: {cause} Check Tailscale and `homeport doctor` there; a write may have happened.",
                self.url
            );
            let _ = write_line(&protocol_error(id, -32000, &text));
        }
    }

    /// A session is told. Without one, hanging up is how a request is cancelled.
    fn cancel(&self, notice: &Value) {
        lock(&self.unanswered).get(&notice["params"]["requestId"]).into_iter().for_each(Hangup::request);
        self.tell(notice);
    }

    fn answer(&self, answer: &Value) {
        lock(&self.questions).iter_mut().for_each(|open| open.retain(|id| *id != answer["id"]));
        self.tell(answer);
    }

    fn note_question(&self, id: &Value) {
        let is_noted = lock(&self.questions).as_mut().map(|open| open.push(id.clone())).is_some();
        if !is_noted {
            self.give_up_question(id);
        }
    }

    fn give_up_question(&self, id: &Value) {
        self.tell(&protocol_error(id, -32603, "The input has ended."));
    }

    /// For a message about a request of this session, which would mean nothing in another.
    fn tell(&self, message: &Value) {
        let session = lock(&self.session).id.clone();
        if session.is_some() {
            let _ = self.post_in(session.as_deref(), message);
        }
    }

    fn post(&self, message: &Value) -> Result<Response<Body>, ureq::Error> {
        if message["method"] == "initialize" {
            let response = self.post_in(None, message)?;
            let id =
                response.headers().get(SESSION_HEADER).and_then(|id| id.to_str().ok()).map(str::to_owned);
            *lock(&self.session) = Session { id, opening: Some(message.clone()) };
            return Ok(response);
        }
        let session = lock(&self.session).clone();
        let response = self.post_in(session.id.as_deref(), message)?;
        match session.opening {
            // An unknown session was refused before anything ran, so the request is safe to repeat.
            Some(opening) if response.status() == 404 && session.id.is_some() => {
                self.post(&opening)?.into_body().read_to_vec()?;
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
