//! Everything that outlives a call.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use homeport_core::phone::Region;
use homeport_core::source::Status;
use homeport_core::{Error, Result};
use jiff::tz::TimeZone;
use parking_lot::{Mutex, Once, RwLock};

use crate::caller::Caller;
use crate::gate::audit::{self, AuditLog};
use crate::gate::replay::Replays;
use crate::policy::PolicyFile;
use crate::sources::Sources;
use crate::state::State;
use crate::tool::Declared;
use crate::tools;

pub struct Settings {
    /// The state folder.
    pub home: PathBuf,
    pub audit_log: PathBuf,
    pub places: PathBuf,
    pub zone: TimeZone,
    pub region: Region,
    /// Tool names, each of which may end in `*`. `None` serves every tool.
    pub tools: Option<Vec<String>>,
    /// Leaves untrusted results unfenced.
    pub raw: bool,
    pub auto_route: bool,
    pub watch_recordings: bool,
}

impl Settings {
    /// The defaults, with every file inside `home`.
    pub fn new(home: PathBuf, zone: TimeZone) -> Self {
        Self {
            audit_log: home.join("homeport-audit.log"),
            places: home.join("places.json"),
            home,
            zone,
            region: Region::default(),
            tools: None,
            raw: false,
            auto_route: false,
            watch_recordings: false,
        }
    }

    /// The audit log and its rotated copies, newest first.
    pub fn audit_logs(&self) -> Vec<PathBuf> {
        audit::generations(&self.audit_log)
    }

    pub fn categories_file(&self) -> PathBuf {
        self.home.join("categories.json")
    }

    /// While this file exists, nothing is written or sent.
    pub fn pause_file(&self) -> PathBuf {
        self.home.join("paused")
    }
}

pub struct Server {
    pub settings: Settings,
    pub(crate) sources: Sources,
    pub(crate) tools: Vec<Declared>,
    pub(crate) policy: PolicyFile,
    pub(crate) state: State,
    pub(crate) replays: Replays,
    pub(crate) audit: AuditLog,
    /// Shared by every call that writes, so that stopping can wait for them.
    pub(crate) writers: RwLock<()>,
    /// Runs before the first call.
    pub(crate) tidied: Once,
    stopping: AtomicBool,
    kept: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

impl Server {
    pub fn new(settings: Settings, sources: Sources) -> Result<Self> {
        Ok(Self {
            tools: select_tools(settings.tools.as_deref())?,
            policy: PolicyFile::new(&settings.home),
            state: State::new(&settings.home),
            replays: Replays::default(),
            audit: AuditLog::new(settings.audit_log.clone()),
            writers: RwLock::default(),
            tidied: Once::new(),
            stopping: AtomicBool::new(false),
            kept: Mutex::default(),
            settings,
            sources,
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

    /// The state of every source and of the system around them, by capability name.
    pub fn capabilities(&self) -> Vec<(&'static str, Status)> {
        let sources = self.sources.all().map(|(name, _, source)| {
            (
                name,
                source.map_or_else(
                    |missing| Status::Unconfigured(missing.to_string()),
                    |source| source.status(),
                ),
            )
        });
        sources.into_iter().chain((self.sources.system_checks)()).collect()
    }

    /// What only the daemon does: loads every source ahead of need, and starts the jobs that are switched on.
    pub fn start_background(self: &Arc<Self>) {
        let server = Arc::clone(self);
        std::thread::spawn(move || (0..server.sources.all().len()).for_each(|index| server.warm(index)));
        tools::start_jobs(self);
    }

    /// One source at a time, since each uses every core and leaves memory that the next can use. One that waits for
    /// a server or a prompt is left to finish on its own.
    fn warm(self: &Arc<Self>, index: usize) {
        let (server, (working, finished)) = (Arc::clone(self), mpsc::channel::<()>());
        std::thread::spawn(move || {
            if let (_, Some(app), Ok(source)) = &server.sources.all()[index] {
                server.recover_if_abandoned(*app);
                source.warm();
                tools::warm(&server, *app);
            }
            drop(working);
        });
        let _ = finished.recv_timeout(Duration::from_secs(2));
    }

    /// Refuses new writes, cancels long calls, and waits for the writes under way.
    pub fn stop(&self) {
        self.stopping.store(true, Ordering::SeqCst);
        drop(self.writers.try_write_for(Duration::from_secs(60)));
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::SeqCst)
    }

    /// The one value of this type that lives as long as the server, for what tools keep between calls.
    pub(crate) fn kept<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let value =
            Arc::clone(self.kept.lock().entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(T::default())));
        value.downcast().expect("a value is kept under its own type")
    }
}

fn select_tools(patterns: Option<&[String]>) -> Result<Vec<Declared>> {
    let mut tools: Vec<Declared> = tools::table().map(|entry| entry.declare()).collect();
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
