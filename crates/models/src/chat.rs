//! The client for an OpenAI-compatible endpoint.

mod ollama;

use std::sync::OnceLock;
use std::time::Duration;

use homeport_core::language_model::{Completion, LanguageModel, Prompt};
use homeport_core::source::{Source, Status};
use homeport_core::{Error, ErrorKind, Result};
use homeport_system::net;
use serde_json::{Value, json};
use url::Url;

use self::ollama::Location;

pub const DEFAULT_URL: &str = "http://localhost:1234/v1/chat/completions";
pub const DEFAULT_MODEL: &str = "qwen/qwen3-14b";
const COMPLETIONS: &str = "/chat/completions";
const PROBE_TIMEOUT: Duration = Duration::from_secs(2);
/// Longer than a probe's, because a server that is only busy would have a confidential recording refused.
const LOCATION_TIMEOUT: Duration = Duration::from_secs(10);
/// No server's context is smaller, so a lower count of the prompt's tokens is not one of all that it read.
const SMALLEST_CONTEXT: u64 = 256;
const MAX_REPLY_BYTES: u64 = 1 << 20;

pub struct ChatEndpoint {
    /// A bad address fails the calls that need it, and no others.
    url: Result<Url>,
    model: String,
    /// False while the owner has not named an endpoint, so that finding none is no failure.
    is_configured: bool,
    agent: OnceLock<ureq::Agent>,
}

impl ChatEndpoint {
    /// `url` is the whole endpoint, or the server's base address with or without `/v1`.
    pub fn new(url: Option<&str>, model: Option<&str>) -> Self {
        Self {
            url: endpoint(url.unwrap_or(DEFAULT_URL)),
            model: model.unwrap_or(DEFAULT_MODEL).to_owned(),
            is_configured: url.is_some(),
            agent: OnceLock::new(),
        }
    }

    fn agent(&self) -> &ureq::Agent {
        // No idle connections: local servers drop them within seconds, and a new one costs nothing beside a reply.
        self.agent.get_or_init(|| net::client(PROBE_TIMEOUT).max_idle_connections(0).build().into())
    }

    fn get(&self, url: &Url, timeout: Duration) -> Result<(u16, Value)> {
        let get = self.agent().get(url.as_str()).config().timeout_global(Some(timeout)).build();
        read_reply(url, get.call(), timeout)
    }

    fn post(&self, url: &Url, request: &Value, timeout: Duration) -> Result<(u16, Value)> {
        let post = self.agent().post(url.as_str()).content_type("application/json");
        let post = post.config().timeout_global(Some(timeout)).build();
        read_reply(url, post.send(request.to_string()), timeout)
    }

    /// Never cached: the owner can point a name at another model at any time.
    fn location(&self, url: &Url, timeout: Duration) -> Result<Location> {
        if !net::is_loopback(url) || ollama::has_cloud_name(&self.model) {
            return Ok(Location::Remote);
        }
        // Behind a reverse proxy, Ollama's own routes are under the same path prefix as its `/v1`.
        let base = url.path().strip_suffix(COMPLETIONS).unwrap_or_default().trim_end_matches("/v1");
        for base in [base].into_iter().filter(|base| !base.is_empty()).chain([""]) {
            let (status, body) = self.get(&with_path(url, &format!("{base}/api/tags")), timeout)?;
            match ollama::location_in_tags(&self.model, status, &body) {
                Some(Location::Unknown) => {
                    return Err(failure(url, "does not say where the model runs.").with_code(Some(status)));
                }
                Some(location) => return Ok(location),
                None => {}
            }
        }
        Ok(Location::Local)
    }

    /// Fails unless the server lists the model.
    fn describe(&self, url: &Url) -> Result<String> {
        let base = url.path().strip_suffix(COMPLETIONS).unwrap_or("/v1");
        let (status, reply) = self.get(&with_path(url, &format!("{base}/models")), PROBE_TIMEOUT)?;
        if status != 200 {
            return Err(status_failure(url, status, &reply));
        }
        if lacks_model(&reply, &self.model) {
            let advice =
                format!("does not list {}. Load that model there, or set HOMEPORT_LLM_MODEL.", self.model);
            return Err(failure(url, &advice));
        }
        let limit = match self.location(url, PROBE_TIMEOUT) {
            Ok(Location::Local) => "",
            Ok(_) => "; it runs on another machine, so it gets no confidential recording",
            Err(_) => {
                "; /api/tags there does not show that it runs on this machine, so it gets no confidential recording"
            }
        };
        Ok(format!("{} at {}{limit}", self.model, origin(url)))
    }
}

impl LanguageModel for ChatEndpoint {
    fn name(&self) -> &str {
        &self.model
    }

    fn is_on_this_machine(&self) -> bool {
        let Ok(url) = &self.url else { return false };
        match self.location(url, LOCATION_TIMEOUT) {
            Ok(location) => location == Location::Local,
            Err(error) => {
                error.log("asking where the language model runs");
                // A server that is not running forwards nothing, and `complete` will say to start it.
                error.kind() == ErrorKind::Absent
            }
        }
    }

    fn complete(&self, prompt: &Prompt<'_>) -> Result<Completion> {
        let url = self.url.as_ref().map_err(Error::clone)?;
        let plain = json!({
            "model": self.model,
            "temperature": (f64::from(prompt.temperature) * 100.0).round() / 100.0,
            "max_tokens": prompt.max_tokens,
            "messages": [
                {"role": "system", "content": prompt.system},
                // This turns off Qwen's reasoning, except under Ollama.
                {"role": "user", "content": format!("{} /no_think", prompt.user.trim_end_matches("/no_think").trim_end())},
            ],
        });
        let format = prompt
            .schema
            .as_ref()
            .map(|schema| json!({"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}));
        // Not every endpoint takes a schema, or a setting for its reasoning.
        let formats = format.map(Some).into_iter().chain([None]);
        let (mut status, mut reply) = (0, Value::Null);
        for (format, effort) in
            formats.flat_map(|format| [(format.clone(), Some(json!("none"))), (format, None)])
        {
            let mut request = plain.clone();
            for (key, value) in [("response_format", format), ("reasoning_effort", effort)] {
                value.into_iter().for_each(|value| request[key] = value);
            }
            (status, reply) = self.post(url, &request, prompt.deadline)?;
            if !matches!(status, 400 | 422 | 501) || exceeds_context(&reply) {
                break;
            }
        }
        if status != 200 {
            return Err(status_failure(url, status, &reply));
        }
        let content = reply["choices"][0]["message"]["content"].as_str().ok_or_else(|| {
            failure(
                url,
                "did not answer with a chat completion. Check HOMEPORT_LLM_URL and the server's log.",
            )
        })?;
        match content.rsplit("</think>").next().unwrap_or_default().trim() {
            answer if answer.is_empty() || answer.starts_with("<think>") => {
                Err(failure(url, "gave no answer. If it spends its reply on thinking, turn that off."))
            }
            answer => Ok(Completion { text: answer.to_owned(), is_cut: is_cut(prompt, &reply) }),
        }
    }
}

impl Source for ChatEndpoint {
    fn status(&self) -> Status {
        let url = match &self.url {
            Ok(url) => url,
            Err(error) => return Status::Unavailable(error.to_string()),
        };
        let error = match self.describe(url) {
            Ok(description) => return Status::Ok(description),
            Err(error) => error,
        };
        if self.is_configured {
            return Status::Unreachable(error.to_string());
        }
        Status::Unconfigured(
            "to route reminders and summarise recordings, set HOMEPORT_LLM_URL and HOMEPORT_LLM_MODEL".into(),
        )
    }
}

/// Ollama silently drops the front of a prompt that is too long. Every word takes at least one token.
fn is_cut(prompt: &Prompt<'_>, reply: &Value) -> bool {
    let words = [prompt.system, prompt.user].iter().flat_map(|text| text.split_whitespace()).count() as u64;
    reply["choices"][0]["finish_reason"] == "length"
        || reply["usage"]["prompt_tokens"]
            .as_u64()
            .is_some_and(|tokens| (SMALLEST_CONTEXT..words).contains(&tokens))
}

fn exceeds_context(reply: &Value) -> bool {
    reply["error"].to_string().contains("context")
}

/// `listing` is the answer to `/models`. llama-server answers to any name with the one model that it has.
fn lacks_model(listing: &Value, name: &str) -> bool {
    let wanted = ollama::bare_name(name);
    let serves = |model: &Value| {
        model["owned_by"] == "llamacpp"
            || model["id"].as_str().is_some_and(|id| ollama::bare_name(id) == wanted)
    };
    listing["data"].as_array().is_some_and(|models| !models.iter().any(serves))
}

fn endpoint(typed: &str) -> Result<Url> {
    let parsed = Url::parse(typed.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = parsed.ok_or_else(|| {
        Error::invalid(format!(
            "HOMEPORT_LLM_URL is not an http or https address. Set it like {DEFAULT_URL}."
        ))
    })?;
    let path = match url.path().trim_end_matches('/') {
        "" => format!("/v1{COMPLETIONS}"),
        base if base.ends_with("/v1") => format!("{base}{COMPLETIONS}"),
        whole => whole.to_owned(),
    };
    url.set_path(&path);
    Ok(url)
}

fn with_path(url: &Url, path: &str) -> Url {
    let mut url = url.clone();
    url.set_path(path);
    url
}

/// The status, and the body as JSON or else null.
fn read_reply(
    url: &Url,
    response: Result<ureq::http::Response<ureq::Body>, ureq::Error>,
    timeout: Duration,
) -> Result<(u16, Value)> {
    let (head, body) = response.map_err(|cause| transport_failure(url, &cause, timeout))?.into_parts();
    let status = head.status.as_u16();
    let body = net::read_body(body, MAX_REPLY_BYTES)
        .map_err(|cause| transport_failure(url, &cause, timeout))
        .and_then(|body| {
            body.ok_or_else(|| {
                failure(url, "sent more than 1 MiB. Check that it is a chat model that works.")
            })
        })
        .map_err(|error| error.with_code(Some(status)))?;
    Ok((status, serde_json::from_slice(&body).unwrap_or_default()))
}

/// Without any password or key that the address holds.
fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

#[track_caller]
fn failure(url: &Url, what: &str) -> Error {
    Error::unavailable(format!("The language model at {} {what}", origin(url)))
}

#[track_caller]
fn status_failure(url: &Url, status: u16, reply: &Value) -> Error {
    failure(url, &format!("answered with status {status}. {}", advice(status, reply))).with_code(Some(status))
}

fn transport_failure(url: &Url, cause: &ureq::Error, timeout: Duration) -> Error {
    use ureq::{Error::Timeout, Timeout::Connect};
    match cause {
        Timeout(stage) if *stage != Connect => {
            let seconds = timeout.as_secs();
            failure(
                url,
                &format!("did not answer within {seconds} seconds. Try again, or use a smaller model."),
            )
        }
        _ => {
            let error =
                failure(url, "is unreachable. Start its server, or set HOMEPORT_LLM_URL to where it runs.");
            // A connection that broke does not mean a stopped server: this prompt may have crashed it.
            // Nor does a timeout on loopback, where a closed port refuses at once.
            let is_overloaded = matches!(cause, Timeout(_)) && net::is_loopback(url);
            if net::never_connected(cause) && !is_overloaded {
                Error::absent(error.to_string())
            } else {
                error
            }
        }
    }
}

/// The server's message may quote the prompt, so it is matched but never shown.
fn advice(status: u16, reply: &Value) -> &'static str {
    match status {
        400 if exceeds_context(reply) => "Give the model a larger context window.",
        300..400 => "Set HOMEPORT_LLM_URL to the address that it redirects to.",
        401 | 403 => "Homeport sends no key, so let the server answer without one.",
        400 | 404 => "Check HOMEPORT_LLM_URL, and that HOMEPORT_LLM_MODEL names a model that it serves.",
        _ => "Check the server's log, then try again.",
    }
}
