//! The one way in and the one way out, for every transport and background job.

pub(crate) mod arguments;
pub(crate) mod audit;
mod fence;
pub(crate) mod listing;
pub(crate) mod replay;
pub(crate) mod schema;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use homeport_core::{Error, ErrorKind, Result};
use serde_json::{Map, Value};

use crate::call::Call;
use crate::caller::{Caller, Client, Transport, Unattended};
use crate::server::Server;
use crate::tool::{Bound, Declared, Scope, Trust};
use crate::{paging, tools};

pub struct Reply {
    /// Compact JSON, or `Error: …`; fenced if the tool is untrusted.
    pub text: String,
    pub outcome: Outcome,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Ok,
    Failed,
    /// The caller lacks the scope or the app.
    Forbidden,
    UnknownTool,
}

impl Reply {
    /// The result or the error's text, for Homeport's own commands and jobs.
    pub fn parse(&self) -> Result<Value, String> {
        let text = fence::inside(&self.text);
        match self.outcome {
            Outcome::Ok => serde_json::from_str(text).map_err(|cause| cause.to_string()),
            _ => Err(text.strip_prefix("Error: ").unwrap_or(text).to_owned()),
        }
    }
}

impl Server {
    pub fn call(&self, caller: &Caller, name: &str, arguments: Value, client: &dyn Client) -> Reply {
        let started = Instant::now();
        self.tidied.call_once_force(|_| self.tidy());
        let Some(tool) = self.tools.iter().find(|tool| tool.name == name) else {
            let name = audit::tool_name(name);
            self.audit.record(caller, name, false, started, Map::new());
            return Reply {
                text: format!("Error: Unknown tool: {name}. List the tools to see their names."),
                outcome: Outcome::UnknownTool,
            };
        };
        let call = Call::new(self, caller, tool.name, client);
        let result = guarded(|| self.enter(&call, tool, arguments));
        self.leave(call, tool.trust, result, started)
    }

    /// Runs part of a background job as a call that writes. It is audited only if it changed something.
    pub(crate) fn run_job(&self, name: &'static str, job: impl FnOnce(&Call<'_>) -> Result<Value>) -> Reply {
        let (started, caller) = (Instant::now(), Caller::local(Transport::Observer));
        let call = Call::new(self, &caller, name, &Unattended);
        call.audit_only_if_acted();
        let result = guarded(|| {
            call.rights()?;
            let _writer = self.writers.read_recursive();
            call.check_may_write()?;
            call.conclude(job(&call))
        });
        self.leave(call, Trust::Untrusted, result, started)
    }

    fn enter(&self, call: &Call<'_>, tool: &Declared, arguments: Value) -> Result<Value> {
        // The diagnostic tool is how a local caller learns that the policy is malformed.
        let exempt = tool.name == tools::PING && call.caller.device.is_none() && call.rights().is_err();
        if !exempt {
            call.authorise(|rights| rights.admit(tool))?;
        }
        let (arguments, key) = arguments::check(tool, arguments)?;
        let request = key.map(|key| replay::Request::new(call, &key, &arguments));
        let Bound { scope, run } = (tool.bind)(arguments)?;
        if !exempt {
            call.authorise(|rights| rights.require(scope, tool.name))?;
        }
        if scope == Scope::Read {
            return run(call);
        }
        let _writer = self.writers.read_recursive();
        let act = || {
            call.check_may_write()?;
            if let Some(app) = tool.app {
                call.lock(app)?;
            }
            let result = guarded(|| run(call));
            call.conclude(result)
        };
        match request {
            Some(request) => self.replays.once(call, &request, act),
            None => act(),
        }
    }

    /// Every result leaves here: success, error or replay.
    fn leave(&self, call: Call<'_>, trust: Trust, result: Result<Value>, started: Instant) -> Reply {
        let denied = result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Denied);
        let (text, outcome) = match result {
            Ok(mut value) => {
                call.attach_warnings(&mut value);
                (paging::within_limit(value), Outcome::Ok)
            }
            Err(error) => {
                let outcome = if call.was_forbidden() { Outcome::Forbidden } else { Outcome::Failed };
                (paging::error_text(&error), outcome)
            }
        };
        let (caller, tool) = (call.caller, call.tool);
        if let Some(mut extras) = call.into_audit_extras() {
            if denied {
                extras.insert("denied".into(), true.into());
            }
            self.audit.record(caller, tool, outcome == Outcome::Ok, started, extras);
        }
        let text = if trust == Trust::Untrusted && !self.settings.raw { fence::around(&text) } else { text };
        Reply { text, outcome }
    }
}

/// A panic costs its own call and no other. Its message may quote personal text, so it is dropped.
fn guarded(work: impl FnOnce() -> Result<Value>) -> Result<Value> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Error::outcome_unknown(
            "Homeport hit a bug in this call. Check what it did before retrying, and please report it.",
        ))
    })
}
