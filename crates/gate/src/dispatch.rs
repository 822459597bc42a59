//! The one way in and the one way out, for every transport and background job.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use homeport_core::{Error, ErrorKind, OrLog, Result};
use serde_json::{Map, Value};

use crate::call::Call;
use crate::caller::{Caller, Client, Transport, Unattended};
use crate::gate::Gate;
use crate::tool::{Bound, Declared, Scope, Trust};
use crate::{arguments, audit, fence, paging, redact, replay};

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
    /// The result or the error's text, for a command that shows it in its own way.
    pub fn parse(&self) -> Result<Value, String> {
        let text = fence::inside(&self.text);
        match self.outcome {
            Outcome::Ok => serde_json::from_str(text).map_err(|cause| cause.to_string()),
            _ => Err(text.strip_prefix("Error: ").unwrap_or(text).to_owned()),
        }
    }
}

impl Gate {
    pub fn call(&self, caller: &Caller, name: &str, arguments: Value, client: &dyn Client) -> Reply {
        let started = Instant::now();
        self.tidied.call_once_force(|_| self.tidy());
        let Some(tool) = self.tools.iter().find(|tool| tool.name == name) else {
            let name = audit::tool_name(name);
            let extras = Map::from_iter([("error".into(), "unknownTool".into())]);
            self.audit.record(caller, name, false, started, extras).or_log("auditing");
            return Reply {
                text: format!("Error: Unknown tool: {name}. List the tools to see their names."),
                outcome: Outcome::UnknownTool,
            };
        };
        let _span = tracing::error_span!("call", tool = tool.name).entered();
        let call = Call::new(self, caller, tool.name, client);
        let result = guarded(|| self.enter(&call, tool, arguments));
        self.leave(&call, tool, result, started)
    }

    /// The audited refusal, if the caller may use no action of this tool. Nothing runs.
    pub fn refusal(&self, caller: &Caller, name: &str) -> Option<Reply> {
        let (started, tool) = (Instant::now(), self.tools.iter().find(|tool| tool.name == name)?);
        let call = Call::new(self, caller, tool.name, &Unattended);
        let refused = call.authorise(|rights| rights.admit(tool)).err()?;
        Some(self.leave(&call, tool, Err(refused), started))
    }

    /// Audits a request that a transport refused before it became a call.
    pub fn audit_refused(&self, caller: &Caller, started: Instant, mut extras: Map<String, Value>) {
        extras.extend([("denied".into(), true.into()), ("error".into(), ErrorKind::Denied.name().into())]);
        self.audit.record(caller, "(request)", false, started, extras).or_log("auditing");
    }

    /// Runs part of a background job as a call that writes. It is audited only if it changed something, and its
    /// failure is logged.
    pub fn run_job<T>(&self, name: &'static str, job: impl FnOnce(&Call<'_>) -> Result<T>) -> Result<T> {
        let (started, caller) = (Instant::now(), Caller::local(Transport::Observer));
        let _span = tracing::error_span!("job", tool = name).entered();
        let call = Call::new(self, &caller, name, &Unattended);
        let result = guarded(|| {
            call.rights()?;
            let _writer = self.writers.read_recursive();
            call.check_may_write()?;
            call.conclude(job(&call))
        });
        if call.has_acted() {
            self.record(&call, result.as_ref().err(), started);
        }
        result.inspect_err(|error| error.log("the job"))
    }

    /// Lets a background job read, which is not audited.
    pub fn read_for_job<T>(
        &self,
        name: &'static str,
        read: impl FnOnce(&Call<'_>) -> Result<T>,
    ) -> Result<T> {
        guarded(|| read(&Call::new(self, &Caller::local(Transport::Observer), name, &Unattended)))
    }

    fn enter(&self, call: &Call<'_>, tool: &Declared, arguments: Value) -> Result<Value> {
        let exempt = tool.is_diagnostic && call.caller.device.is_none() && call.rights().is_err();
        if !exempt {
            call.authorise(|rights| rights.admit(tool))?;
            // A caller whom these entries restrict meets the same failure in their view.
            self.resolve_new(&call.rights()?.policy).or_log("recording hidden names");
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
            call.conclude(result).map(|value| call.with_change(value))
        };
        match request {
            Some(request) => self.replays.once(call, &request, act),
            None => act(),
        }
    }

    /// Every result leaves here: success, error or replay.
    fn leave(&self, call: &Call<'_>, tool: &Declared, result: Result<Value>, started: Instant) -> Reply {
        self.record(call, result.as_ref().err(), started);
        let (text, outcome) = match result {
            Ok(mut value) => {
                if tool.shows_stored_content && !call.may_read() {
                    value = redact::for_writer(&value);
                }
                call.attach_warnings(&mut value);
                (paging::within_limit(value), Outcome::Ok)
            }
            Err(error) => {
                let outcome = if call.was_forbidden() { Outcome::Forbidden } else { Outcome::Failed };
                (paging::error_text(&error), outcome)
            }
        };
        let is_fenced = tool.trust == Trust::Untrusted && !self.settings.raw;
        Reply { text: if is_fenced { fence::around(&text) } else { text }, outcome }
    }

    /// Writes the call's lines in the log and the audit log.
    fn record(&self, call: &Call<'_>, error: Option<&Error>, started: Instant) {
        let (mut extras, ms) = (call.take_audit_extras(), started.elapsed().as_millis());
        let transport = call.caller.transport.name();
        if let Some(error) = error {
            let (kind, code, origin) = (error.kind().name(), error.code(), error.origin());
            match error.kind() {
                ErrorKind::Unavailable | ErrorKind::OutcomeUnknown => {
                    tracing::warn!(transport, ms, kind, code, origin, "failed");
                }
                _ => tracing::debug!(transport, ms, kind, code, origin, "refused"),
            }
            extras.extend([("error".into(), kind.into()), ("origin".into(), origin.into())]);
            extras.extend(code.map(|code| ("code".into(), code.into())));
            extras.extend((error.kind() == ErrorKind::Denied).then(|| ("denied".into(), true.into())));
        } else {
            tracing::debug!(transport, ms, "answered");
        }
        let recorded = self.audit.record(call.caller, call.tool, error.is_none(), started, extras);
        if recorded.or_log("auditing").is_none() {
            call.warn("The audit log cannot be written, so writes are refused. The owner can run `homeport doctor`.");
        }
    }
}

/// A panic costs its own call and no other. Its message may quote personal text, so it is dropped.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Error::outcome_unknown(
            "Homeport hit a bug in this call. Check what it did before retrying, and please report it.",
        ))
    })
}
