//! All that a tool is given: its caller's views of the apps, and the ways to write, to ask the owner and to report.

mod owner;
mod writes;

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use homeport_core::source::Status;
use homeport_core::text::first_chars;
use homeport_core::{Error, Result};
use homeport_system::files::Stamp;
use jiff::Timestamp;
use jiff::tz::TimeZone;
pub use owner::{AllowedRecipient, not_enrolled, quoted};
use serde_json::{Map, Value};

use crate::app::{App, AppId};
use crate::caller::{Caller, Client};
use crate::gate::Gate;
use crate::hiding::Restrictions;
use crate::policy::{self, Rights};
use crate::registry::{AnyApp, AnyView};
use crate::settings::Settings;
use crate::tool::Scope;

const SEALED: &str = "sealed";
const WARNINGS_SHOWN: usize = 10;

pub struct Call<'a> {
    pub(crate) gate: &'a Gate,
    pub caller: &'a Caller,
    pub tool: &'static str,
    /// For progress and cancellation. Unlike the call, it can be shared with other threads.
    pub client: &'a dyn Client,
    now: Timestamp,
    rights: Result<Rights>,
    writes: writes::Writes,
    privacy_files: RefCell<PrivacyFiles>,
    warnings: RefCell<Vec<String>>,
    audit_extras: RefCell<Map<String, Value>>,
    forbidden: Cell<bool>,
    is_long: AtomicBool,
}

/// The files that decided what is private, as they were then.
pub(crate) type PrivacyFiles = Vec<(PathBuf, Option<Stamp>)>;

/// For tools.
impl<'a> Call<'a> {
    /// The only way to an app's data. After anything slow, take a new view.
    pub fn view<A: App>(&'a self) -> Result<A::View<'a>> {
        let app = self.gate.registry.get(A::ID)?;
        let typed: &A = (app as &dyn Any).downcast_ref().expect("each id belongs to one app");
        App::view(typed, self, self.enter(app)?)
    }

    pub fn may_use(&self, app: AppId) -> bool {
        self.rights().is_ok_and(|rights| rights.require_app(app).is_ok())
    }

    pub fn may_read(&self) -> bool {
        self.rights().is_ok_and(|rights| rights.has(Scope::Read))
    }

    /// For the part of an error that quotes stored content, which a caller without `read` is not shown.
    pub fn if_readable(&self, text: impl Into<String>) -> String {
        if self.may_read() { text.into() } else { String::new() }
    }

    pub fn rights(&self) -> Result<&Rights> {
        self.rights.as_ref().map_err(Clone::clone)
    }

    /// For an app that can share its storage with another.
    pub fn restrictions_in(&self, app: AppId) -> Result<Restrictions> {
        match self.gate.registry.find(app.0) {
            Some(found) if self.rights()?.entries_in(app).next().is_some() => {
                self.gate.restrictions(found, self.rights()?)
            }
            _ => Ok(Restrictions::default()),
        }
    }

    /// The ids of the items that are hidden from everyone, whatever the policy says.
    pub fn sealed(&self) -> Result<Arc<HashSet<String>>> {
        Ok(self.gate.state.summary()?.set(SEALED))
    }

    /// Hides an item from every later call, for good.
    pub fn seal(&self, id: &str) -> Result<()> {
        self.gate.remember(SEALED, &[id], true)
    }

    /// Call it before reading a file that decides what is private. Once it changes, this result is not replayed whole.
    pub fn depends_on(&self, path: &Path) {
        self.privacy_files.borrow_mut().push((path.to_owned(), Stamp::of(path)));
    }

    /// The state of every capability, as far as this caller may use it.
    pub fn capabilities(&self) -> Vec<(&'static str, Status)> {
        let for_caller = |(name, app, status)| {
            let refusal = self.rights().ok().zip(app).and_then(|(rights, app)| rights.require_app(app).err());
            (name, refusal.map_or(status, |refusal| Status::Denied(refusal.to_string())))
        };
        let policy = self
            .rights()
            .map_or_else(|cause| Status::Unavailable(cause.to_string()), |_| Status::Ok(String::new()));
        self.gate.registry.statuses().into_iter().map(for_caller).chain([("policy", policy)]).collect()
    }

    pub fn tool_count(&self) -> usize {
        self.gate.tools_for(self.caller).len()
    }

    pub fn settings(&self) -> &'a Settings {
        &self.gate.settings
    }

    pub fn zone(&self) -> &'a TimeZone {
        &self.gate.settings.zone
    }

    /// When the call began.
    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// Before anything slow. Later calls on stdio go ahead, and the app's write lock is let go until the next write.
    pub fn let_others_pass(&self) {
        self.unlock();
        self.is_long.store(true, Ordering::Relaxed);
        self.client.let_others_pass();
    }

    /// Whether the client gave up, or the daemon is stopping and this call is a long one. A closure, so that it can
    /// be handed to a source.
    pub fn cancellation(&self) -> impl Fn() -> bool + Sync {
        let (client, gate, is_long) = (self.client, self.gate, &self.is_long);
        move || client.is_cancelled() || (gate.is_stopping() && is_long.load(Ordering::Relaxed))
    }

    pub fn check_cancelled(&self) -> Result<()> {
        if self.cancellation()() { Err(Error::cancelled()) } else { Ok(()) }
    }

    /// Adds to the result's `warnings`, in words that quote nothing stored.
    pub fn warn(&self, text: impl Into<String>) {
        self.warnings.borrow_mut().push(text.into());
    }

    /// Passes on a source's warning, which may name a file.
    pub fn warn_of_unreadable(&self, text: impl Into<String>) {
        self.warn(if self.may_read() {
            text.into()
        } else {
            "Some stored items could not be read.".to_owned()
        });
    }

    /// Adds a field to the audit line: an id, a count, a flag or a collection's name, never content.
    pub fn audit(&self, key: &str, value: impl Into<Value>) {
        let is_in_policy = |text: &str| {
            let mut apps = self.gate.registry.apps.iter();
            self.rights().is_ok_and(|rights| {
                rights.policy.has_entries() && apps.any(|app| rights.is_named_for_anyone(app.id(), text))
            })
        };
        let value = value.into();
        let value = match value.as_str() {
            Some(text) if is_in_policy(text) => return,
            Some(text) => first_chars(text, 200).into(),
            None if value.is_null() => return,
            None => value,
        };
        self.audit_extras.borrow_mut().insert(key.to_owned(), value);
    }
}

/// For the gate.
impl<'a> Call<'a> {
    pub(crate) fn new(
        gate: &'a Gate,
        caller: &'a Caller,
        tool: &'static str,
        client: &'a dyn Client,
    ) -> Self {
        let policy_file = gate.settings.home.join(policy::FILE_NAME);
        let stamp = Stamp::of(&policy_file);
        Self {
            gate,
            caller,
            tool,
            client,
            now: Timestamp::now(),
            rights: gate.policy.rights_of(caller),
            writes: writes::Writes::default(),
            privacy_files: RefCell::new(vec![(policy_file, stamp)]),
            warnings: RefCell::default(),
            audit_extras: RefCell::default(),
            forbidden: Cell::new(false),
            is_long: AtomicBool::new(false),
        }
    }

    pub(crate) fn any_view(&'a self, app: &'a dyn AnyApp) -> Result<Box<dyn AnyView<'a> + 'a>> {
        app.view(self, self.enter(app)?)
    }

    /// A view that is opened only to check something adds no warnings.
    pub(crate) fn quiet_view(&'a self, app: &'a dyn AnyApp) -> Result<Box<dyn AnyView<'a> + 'a>> {
        let earlier = self.warnings.borrow().len();
        let view = self.any_view(app);
        self.warnings.borrow_mut().truncate(earlier);
        view
    }

    fn enter(&self, app: &dyn AnyApp) -> Result<Restrictions> {
        self.rights()?.require_app(app.id())?;
        self.recover_once(app);
        self.gate.restrictions(app, self.rights()?)
    }

    pub(crate) fn privacy_files(&self) -> PrivacyFiles {
        self.privacy_files.borrow().clone()
    }

    pub(crate) fn authorise(&self, check: impl FnOnce(&Rights) -> Result<()>) -> Result<()> {
        self.rights().and_then(check).inspect_err(|_| self.forbidden.set(true))
    }

    pub(crate) fn was_forbidden(&self) -> bool {
        self.forbidden.get()
    }

    pub(crate) fn attach_warnings(&self, result: &mut Value) {
        let mut seen = HashSet::new();
        let mut warnings = self.warnings.take();
        warnings.retain(|warning| seen.insert(warning.clone()));
        let mut shown: Vec<String> = warnings
            .iter()
            .take(WARNINGS_SHOWN)
            .map(|warning| first_chars(warning, 300).to_owned())
            .collect();
        if warnings.len() > WARNINGS_SHOWN {
            shown.push(format!("There are {} more warnings.", warnings.len() - WARNINGS_SHOWN));
        }
        if !shown.is_empty() {
            result["warnings"] = shown.into();
        }
    }

    pub(crate) fn take_audit_extras(&self) -> Map<String, Value> {
        self.audit_extras.take()
    }
}
