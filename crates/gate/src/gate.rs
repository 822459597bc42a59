//! Everything that outlives a call.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use homeport_core::{Error, Result};
use homeport_system::files::Lock;
use parking_lot::{FairMutex, Once, RwLock};

use crate::app::AppId;
use crate::audit::AuditLog;
use crate::caller::Caller;
use crate::policy::{Policy, PolicyFile};
use crate::registry::Registry;
use crate::replay::Replays;
use crate::settings::Settings;
use crate::state::State;
use crate::tool::Declared;
use crate::{hiding, recovery};

pub struct Gate {
    pub settings: Settings,
    pub(crate) registry: Registry,
    pub(crate) tools: Vec<Declared>,
    pub(crate) policy: PolicyFile,
    pub(crate) state: State,
    pub(crate) replays: Replays,
    pub(crate) audit: AuditLog,
    /// Shared by every call that writes, so that stopping can wait for them.
    pub(crate) writers: RwLock<()>,
    /// Runs before the first call.
    pub(crate) tidied: Once,
    by_app: HashMap<AppId, AppState>,
    stopping: AtomicBool,
}

/// What the gate keeps for each app.
#[derive(Default)]
pub(crate) struct AppState {
    /// This process's writers queue here in order, so that only the first of them polls for the file lock.
    pub write_queue: Arc<FairMutex<()>>,
    pub recovery: recovery::LastFailure,
    pub resolver: hiding::Resolver,
}

impl Gate {
    pub fn new(settings: Settings, registry: Registry) -> Result<Self> {
        Ok(Self {
            tools: select_tools(registry.declare_tools(), settings.tools.as_deref())?,
            policy: PolicyFile::new(&settings.home, registry.policy_format().clone()),
            state: State::new(&settings.home),
            replays: Replays::default(),
            audit: AuditLog::new(settings.audit_log.clone()),
            writers: RwLock::default(),
            tidied: Once::new(),
            by_app: registry.apps.iter().map(|app| (app.id(), AppState::default())).collect(),
            stopping: AtomicBool::new(false),
            settings,
            registry,
        })
    }

    pub fn tools(&self) -> &[Declared] {
        &self.tools
    }

    /// The tools that this caller may call. With a malformed policy that is all of them, so that a call can say why
    /// it is refused.
    pub fn tools_for(&self, caller: &Caller) -> Vec<&Declared> {
        let rights = self.policy.rights_of(caller);
        let listed = |tool: &&Declared| {
            rights.as_ref().map_or(caller.device.is_none(), |rights| rights.admit(tool).is_ok())
        };
        self.tools.iter().filter(listed).collect()
    }

    /// `None` if there is no file.
    pub fn policy(&self) -> Result<Option<Arc<Policy>>> {
        self.policy.current()
    }

    /// A lock that other processes on this state folder share. `None` while one of them has it.
    pub fn try_lock(&self, name: &str) -> Result<Option<Lock>> {
        self.state.lock(name, Duration::ZERO)
    }

    /// A named set of texts that survives restarts.
    pub fn remembered(&self, set: &str) -> Result<Vec<String>> {
        Ok(self.state.summary()?.set(set).iter().cloned().collect())
    }

    /// Adds the texts to the set or, unless `present`, takes them out.
    pub fn remember(&self, set: &str, texts: &[&str], present: bool) -> Result<()> {
        self.state.remember(texts.iter().map(|text| (set, *text)), present)
    }

    /// Refuses new writes, cancels long calls, and waits for the writes under way.
    pub fn stop(&self) {
        self.stopping.store(true, Ordering::SeqCst);
        drop(self.writers.try_write_for(Duration::from_secs(60)));
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::SeqCst)
    }

    /// For an app that is registered.
    pub(crate) fn state_of(&self, app: AppId) -> &AppState {
        &self.by_app[&app]
    }
}

fn select_tools(mut tools: Vec<Declared>, patterns: Option<&[String]>) -> Result<Vec<Declared>> {
    let Some(patterns) = patterns else { return Ok(tools) };
    let matches = |pattern: &str, tool: &Declared| match pattern.strip_suffix('*') {
        Some(start) => tool.name.starts_with(start),
        None => tool.name == pattern,
    };
    if let Some(unknown) = patterns.iter().find(|pattern| !tools.iter().any(|tool| matches(pattern, tool))) {
        let names = tools.iter().map(|tool| tool.name).collect::<Vec<_>>().join(", ");
        return Err(Error::invalid(format!(
            "\"{unknown}\" under `tools` in config.toml matches no tool. Choose from: {names}."
        )));
    }
    tools.retain(|tool| patterns.iter().any(|pattern| matches(pattern, tool)));
    Ok(tools)
}
