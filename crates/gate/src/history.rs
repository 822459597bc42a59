//! Past changes, as far as a caller may see them under today's policy.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use homeport_core::{Error, OrLog, Result};
use jiff::Timestamp;
use serde_json::Map;

use crate::app::AppId;
use crate::call::Call;
use crate::caller::{Caller, Transport};
use crate::gate::Gate;
use crate::hiding::Access;
use crate::registry::AnyView;
use crate::state::journal::{Change, KEPT_DAYS, Subject};

pub struct History<'a> {
    pub(crate) call: &'a Call<'a>,
    /// Each app is opened once. One that cannot be opened shows nothing.
    views: RefCell<HashMap<AppId, Option<Box<dyn AnyView<'a> + 'a>>>>,
}

/// A change that is not hidden.
pub struct PastChange {
    pub(crate) change: Change,
    pub(crate) access: Access,
}

/// One thing that a change wrote.
pub struct Item<'c> {
    pub app: &'c str,
    pub id: &'c str,
    /// `None` if the caller may not read it.
    pub title: Option<&'c str>,
}

impl<'a> History<'a> {
    pub fn of(call: &'a Call<'a>) -> Self {
        Self { call, views: RefCell::default() }
    }

    /// Newest first.
    pub fn since(&self, start: Timestamp) -> Result<Vec<PastChange>> {
        let changes = self.call.gate.state.changes(self.own_account().as_deref(), self.call.now())?;
        Ok(changes
            .into_iter()
            .filter(|change| change.at >= start)
            .filter_map(|it| self.visible(it))
            .collect())
    }

    pub fn find(&self, id: &str) -> Result<PastChange> {
        let change = self.call.gate.state.change(id, self.call.now())?;
        let own = change.filter(|change| self.own_account().is_none_or(|account| account == change.account));
        own.and_then(|change| self.visible(change)).ok_or_else(|| {
            Error::not_found(format!(
                "There is no such change. changes_list shows this device's changes of the last {KEPT_DAYS} days."
            ))
        })
    }

    /// The undo that took back all of this change, or the last of its parts, unless that was itself undone.
    pub fn undone_by(&self, change: &PastChange) -> Result<Option<String>> {
        let apps: BTreeSet<&str> = change.change.steps.iter().map(|step| step.app.as_str()).collect();
        let undos = apps.into_iter().map(|app| self.call.gate.state.standing_undo(change.id(), app));
        Ok(undos.collect::<Result<Option<Vec<_>>>>()?.and_then(|mut undos| undos.pop()))
    }

    /// Whether a change's writes to this app stand undone, whoever made it.
    pub fn is_undone(&self, change_id: &str, app: AppId) -> Result<bool> {
        Ok(self.call.gate.state.standing_undo(change_id, app.0)?.is_some())
    }

    pub(crate) fn is_hidden(&self, change: &Change) -> bool {
        self.access(change) == Access::Hidden
    }

    /// Whose changes the caller may see and undo. The owner's command line reaches everyone's.
    fn own_account(&self) -> Option<String> {
        (self.call.caller.transport != Transport::CommandLine).then(|| self.call.caller.account())
    }

    fn visible(&self, change: Change) -> Option<PastChange> {
        let access = self.access(&change);
        (access > Access::Hidden).then_some(PastChange { change, access })
    }

    /// The strictest access to anything in the change.
    fn access(&self, change: &Change) -> Access {
        let accesses = subjects(change).map(|(app, subject)| self.access_to(app, subject));
        accesses.map(|access| access.unwrap_or(Access::Hidden)).min().unwrap_or(Access::Open)
    }

    fn access_to(&self, app: &str, subject: &Subject) -> Option<Access> {
        let (call, registry) = (self.call, &self.call.gate.registry);
        let (app, rights) = (registry.find(app).filter(|app| call.may_use(app.id()))?, call.rights().ok()?);
        let is_restricted = rights.entries_in(app.id()).next().is_some()
            || registry.policy_format().limits_of(app.id()).any(|key| rights.limit(key).is_some());
        let access = if is_restricted {
            let mut views = self.views.borrow_mut();
            let open = || call.quiet_view(app).or_log("opening an app for its changes");
            views.entry(app.id()).or_insert_with(open).as_ref()?.access(subject)
        } else {
            Access::Open
        };
        // Whoever filed something sealed may take it back, but never read it.
        Some(if call.sealed().ok()?.contains(&subject.id) { access.min(Access::WriteOnly) } else { access })
    }
}

impl PastChange {
    pub fn id(&self) -> &str {
        &self.change.id
    }

    pub fn tool(&self) -> &str {
        &self.change.tool
    }

    pub fn at(&self) -> Timestamp {
        self.change.at
    }

    /// `None` if it was made on this machine.
    pub fn device(&self) -> Option<&str> {
        self.change.account.strip_prefix("device:")
    }

    pub fn undoes(&self) -> Option<&str> {
        self.change.undoes.as_deref()
    }

    pub fn items(&self) -> impl Iterator<Item = Item<'_>> {
        subjects(&self.change).map(|(app, subject)| Item {
            app,
            id: &subject.id,
            title: (self.access == Access::Open).then_some(&*subject.title),
        })
    }

    /// What an undo cannot bring back.
    pub fn losses(&self) -> BTreeSet<String> {
        self.change.steps.iter().flat_map(|step| &step.losses).cloned().collect()
    }
}

impl Gate {
    /// Erases the earlier state of everything that was changed, so that none of it can be undone or recovered.
    pub fn forget_history(&self) -> Result<()> {
        let started = Instant::now();
        self.audit.check()?;
        self.tidy();
        let forgotten = self.state.forget_all();
        let owner = Caller::local(Transport::CommandLine);
        self.audit.record(&owner, "(forget)", forgotten.is_ok(), started, Map::new()).and(forgotten)
    }
}

fn subjects(change: &Change) -> impl Iterator<Item = (&str, &Subject)> {
    change.steps.iter().flat_map(|step| step.subjects.iter().map(|subject| (step.app.as_str(), subject)))
}
