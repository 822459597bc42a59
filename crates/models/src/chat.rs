//! The client for an OpenAI-compatible endpoint.

use std::sync::OnceLock;
use std::time::Duration;

use homeport_core::language_model::{LanguageModel, Prompt};
use homeport_core::source::{Source, Status};
use homeport_core::{Error, Result};
use homeport_system::net;
use serde_json::{Value, json};
use url::Url;

pub const DEFAULT_URL: &str = "http://localhost:1234/v1/chat/completions";
pub const DEFAULT_MODEL: &str = "qwen/qwen3-14b";
const COMPLETIONS: &str = "/chat/completions";
const PROBE_DEADLINE: Duration = Duration::from_secs(2);
const MAX_REPLY_BYTES: u64 = 1 << 20;

pub struct ChatEndpoint {
    /// A bad address fails the calls that need it, and no others.
    url: Result<Url>,
    model: String,
    /// False while the owner has not named an endpoint, so that finding none is no failure.
    chosen: bool,
    agent: OnceLock<ureq::Agent>,
}

impl ChatEndpoint {
    /// `url` is the whole endpoint, or the server's base address with or without `/v1`.
    pub fn new(url: Option<&str>, model: Option<&str>) -> Self {
        Self {
            url: endpoint(url.unwrap_or(DEFAULT_URL)),
            model: model.unwrap_or(DEFAULT_MODEL).to_owned(),
            chosen: url.is_some(),
            agent: OnceLock::new(),
        }
    }

    fn agent(&self) -> &ureq::Agent {
        // No idle connections: local servers drop them within seconds, and a new one costs nothing beside a reply.
        self.agent.get_or_init(|| net::client(PROBE_DEADLINE).max_idle_connections(0).build().into())
    }

    fn post(&self, url: &Url, request: &Value, deadline: Duration) -> Result<(u16, Value)> {
        let post = self.agent().post(url.as_str()).content_type("application/json");
        let post = post.config().timeout_global(Some(deadline)).build();
        let failed = |cause| unanswered(url, &cause, deadline);
        let (head, body) = post.send(request.to_string()).map_err(failed)?.into_parts();
        let body = net::read_body(body, MAX_REPLY_BYTES).map_err(failed)?;
        let body = body
            .ok_or_else(|| trouble(url, "sent more than 1 MiB. Check that it is a chat model that works."))?;
        Ok((head.status.as_u16(), serde_json::from_slice(&body).unwrap_or_default()))
    }
}

impl LanguageModel for ChatEndpoint {
    fn name(&self) -> &str {
        &self.model
    }

    fn is_on_this_machine(&self) -> bool {
        self.url.as_ref().is_ok_and(net::is_loopback)
    }

    fn complete(&self, prompt: &Prompt<'_>) -> Result<String> {
        let url = self.url.as_ref().map_err(Error::clone)?;
        let plain = json!({
            "model": self.model,
            "temperature": (f64::from(prompt.temperature) * 100.0).round() / 100.0,
            "max_tokens": prompt.max_tokens,
            "messages": [
                {"role": "system", "content": prompt.system},
                // Qwen's switch against thinking aloud. Other models pass over it.
                {"role": "user", "content": format!("{} /no_think", prompt.user.trim_end_matches("/no_think").trim_end())},
            ],
        });
        let strict = prompt.schema.as_ref().map(|schema| {
            let mut request = plain.clone();
            request["response_format"] =
                json!({"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}});
            self.post(url, &request, prompt.deadline)
        });
        let (status, reply) = match strict.transpose()? {
            // Not every endpoint takes a schema.
            None | Some((400 | 422 | 501, _)) => self.post(url, &plain, prompt.deadline)?,
            Some(answer) => answer,
        };
        if status != 200 {
            return Err(trouble(url, &format!("answered with status {status}. {}", advice(status, &reply))));
        }
        let content = reply["choices"][0]["message"]["content"].as_str().ok_or_else(|| {
            trouble(
                url,
                "did not answer with a chat completion. Check HOMEPORT_LLM_URL and the server's log.",
            )
        })?;
        match content.rsplit("</think>").next().unwrap_or_default().trim() {
            answer if answer.is_empty() || answer.starts_with("<think>") => {
                Err(trouble(url, "gave no answer. If it spends its reply on thinking, turn that off."))
            }
            answer => Ok(answer.to_owned()),
        }
    }
}

impl Source for ChatEndpoint {
    fn status(&self) -> Status {
        let url = match &self.url {
            Ok(url) => url,
            Err(error) => return Status::Unavailable(error.to_string()),
        };
        let mut models = url.clone();
        models.set_path(
            &url.path()
                .strip_suffix(COMPLETIONS)
                .map_or("/v1/models".into(), |base| format!("{base}/models")),
        );
        let error = match self.agent().get(models.as_str()).call().map(|response| response.status().as_u16())
        {
            Ok(200) => return Status::Ok(format!("{} at {}", self.model, server(url))),
            Ok(status) => {
                trouble(url, &format!("answered with status {status}. {}", advice(status, &Value::Null)))
            }
            Err(cause) => unanswered(url, &cause, PROBE_DEADLINE),
        };
        if self.chosen {
            return Status::Unreachable(error.to_string());
        }
        Status::Unconfigured(
            "to route reminders and summarise recordings, set HOMEPORT_LLM_URL and HOMEPORT_LLM_MODEL".into(),
        )
    }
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

/// Without any password or key that the address holds.
fn server(url: &Url) -> String {
    url.origin().ascii_serialization()
}

fn trouble(url: &Url, what: &str) -> Error {
    Error::unavailable(format!("The language model at {} {what}", server(url)))
}

fn unanswered(url: &Url, cause: &ureq::Error, deadline: Duration) -> Error {
    use ureq::{Error::Timeout, Timeout::Connect};
    match cause {
        Timeout(stage) if *stage != Connect => {
            let seconds = deadline.as_secs();
            trouble(
                url,
                &format!("did not answer within {seconds} seconds. Try again, or use a smaller model."),
            )
        }
        _ => {
            let error =
                trouble(url, "is unreachable. Start its server, or set HOMEPORT_LLM_URL to where it runs.");
            // A connection that breaks may have been broken by this very prompt.
            if net::never_connected(cause) { Error::absent(error.to_string()) } else { error }
        }
    }
}

/// The server's own words may repeat the prompt, so they only choose among ours.
fn advice(status: u16, reply: &Value) -> &'static str {
    match status {
        400 if reply["error"].to_string().contains("context") => "Give the model a larger context window.",
        300..400 => "Set HOMEPORT_LLM_URL to the address that it redirects to.",
        401 | 403 => "Homeport sends no key, so let the server answer without one.",
        400 | 404 => "Check HOMEPORT_LLM_URL, and that HOMEPORT_LLM_MODEL names a model that it serves.",
        _ => "Check the server's log, then try again.",
    }
}
