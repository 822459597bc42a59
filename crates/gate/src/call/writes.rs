//! How a tool writes: one app at a time, in steps that happen whole or not at all.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use homeport_core::journal::Journal;
use homeport_core::source::Identified;
use homeport_core::{Error, ErrorKind, OrLog, Result};
use homeport_system::files::Lock;
use parking_lot::RawFairMutex;
use parking_lot::lock_api::ArcMutexGuard;
use serde_json::Value;

use super::Call;
use crate::app::AppId;
use crate::policy::Quota;
use crate::registry::AnyApp;
use crate::results;
use crate::state::Durability;
use crate::state::journal::{ChangeHeader, StepRecorder, Subject};

const LOCK_TIMEOUT: Duration = Duration::from_secs(90);

/// The first place in an app's queue of writers.
type Turn = ArcMutexGuard<RawFairMutex, ()>;

#[derive(Default)]
pub struct Writes {
    /// At most one, so that two calls can never wait for each other.
    lock: RefCell<Option<(AppId, Lock, Turn)>>,
    checked_for_recovery: RefCell<Vec<AppId>>,
    change_id: OnceCell<String>,
    undoes: OnceCell<String>,
    replay_key: OnceCell<String>,
    /// The finished steps that the journal holds, oldest first.
    steps: RefCell<Vec<(AppId, i64)>>,
    acted: Cell<bool>,
    losses: RefCell<Vec<String>>,
    /// The addresses that a server may write to because of this call.
    pub(super) may_notify: RefCell<BTreeSet<String>>,
    notified: RefCell<BTreeSet<String>>,
}

impl Call<'_> {
    /// Runs one step. If `work` fails, whatever it wrote is taken back. All of a call's steps are one change, which
    /// one undo reverses; a batch makes a step of each row.
    pub fn write<T: Identified>(
        &self,
        app: AppId,
        subject: Subject,
        work: impl FnOnce(&mut dyn Journal) -> Result<T>,
    ) -> Result<T> {
        self.write_about(app, vec![subject], work)
    }

    /// [`write`](Self::write), for a step about several things.
    pub fn write_about<T: Identified>(
        &self,
        app: AppId,
        subjects: Vec<Subject>,
        work: impl FnOnce(&mut dyn Journal) -> Result<T>,
    ) -> Result<T> {
        self.check_not_paused()?;
        let notifies: Vec<String> = subjects.iter().flat_map(|subject| subject.notifies.clone()).collect();
        if !notifies.iter().all(|address| self.may_notify(address)) {
            return Err(Error::denied("This would notify people without approval, so nothing was done."));
        }
        self.lock(app)?;
        if subjects.iter().any(|subject| subject.is_rename) {
            // Another app may keep its items in the same place.
            self.gate.resolve_all(&self.rights()?.policy, |_| true)?;
        }
        let (state, writes) = (&self.gate.state, &self.writes);
        let change = ChangeHeader {
            id: self.change_id(),
            account: self.caller.account(),
            tool: self.tool,
            at: self.now,
            undoes: writes.undoes.get().cloned(),
        };
        let mut step = StepRecorder {
            state,
            change: &change,
            app,
            subjects,
            losses: Vec::new(),
            step_id: None,
            open_entry: None,
        };
        let written = work(&mut step).map_err(|error| self.without_content(error)).and_then(|value| {
            if let (Some(id), [subject]) = (value.id(), step.subjects.as_mut_slice()) {
                id.clone_into(&mut subject.id);
            }
            step.complete().map(|()| value)
        });
        match (written, step.step_id) {
            (Ok(value), step_id) => {
                writes.acted.set(true);
                writes.steps.borrow_mut().extend(step_id.map(|id| (app, id)));
                writes.losses.borrow_mut().append(&mut step.losses);
                if !notifies.is_empty() {
                    writes.notified.borrow_mut().extend(notifies);
                    self.audit("notified", writes.notified.borrow().len());
                }
                Ok(value)
            }
            (Err(error), None) => Err(error),
            (Err(error), Some(step_id)) => {
                if let (ErrorKind::Conflict, Some((entry_id, _))) = (error.kind(), step.open_entry) {
                    // Whatever is there now is someone else's, even if it is what we meant to write.
                    state.write(Durability::Written, |db| {
                        db.execute("DELETE FROM entries WHERE id = ?", [entry_id])
                    })?;
                }
                Err(match state.roll_back(self.gate.registry.get(app)?.restorer()?, app, step_id) {
                    Ok(true) => error,
                    Ok(false) => Error::outcome_unknown(format!(
                        "{error} Part of the write stays, as change {}. Check the item before retrying.",
                        change.id
                    )),
                    Err(failure) => {
                        failure.log("rolling back a write");
                        let message = format!(
                            "{error} Any part that was written is taken back once the source answers again."
                        );
                        error.reworded(message)
                    }
                })
            }
        }
    }

    /// Whom a server may have written to because of this call's steps so far, if anyone.
    pub fn notified(&self) -> Option<Vec<String>> {
        results::list(self.writes.notified.borrow().clone())
    }

    /// A source's error may name a file, or say what an item holds.
    pub fn without_content(&self, error: Error) -> Error {
        let outcome = match error.kind() {
            _ if self.may_read() => return error,
            ErrorKind::Cancelled => return error,
            ErrorKind::OutcomeUnknown => {
                "The write may have happened; ask the owner to check before you retry."
            }
            ErrorKind::Conflict => "The item was changed meanwhile, so it was left alone.",
            ErrorKind::Invalid => {
                "The source refused this change. If it holds unusual characters, try without them."
            }
            _ => "The write failed; the owner can look with `homeport doctor`.",
        };
        error.reworded(format!("{outcome} The full reason needs the `read` scope."))
    }

    /// Takes back this call's finished steps too. Whether nothing of them is left.
    pub(crate) fn roll_back_all(&self) -> bool {
        loop {
            let Some((app, step_id)) = self.writes.steps.borrow().last().copied() else {
                self.writes.acted.set(false);
                return true;
            };
            let roll_back = || {
                self.lock(app)?;
                self.gate.state.roll_back(self.gate.registry.get(app)?.restorer()?, app, step_id)
            };
            if roll_back().or_log("rolling back a write") != Some(true) {
                return false;
            }
            self.writes.steps.borrow_mut().pop();
        }
    }

    /// Runs something that the journal cannot take back, such as a send. Once it has begun, a retry with the same
    /// idempotency key never runs it again, unless it fails with an error that is not `OutcomeUnknown`.
    pub fn act_once<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check_not_paused()?;
        let mark = |irreversible| {
            self.writes
                .replay_key
                .get()
                .map_or(Ok(()), |key| self.gate.state.mark_irreversible(key, irreversible))
        };
        mark(true)?;
        let result = work();
        if result.as_ref().is_err_and(|error| error.kind() != ErrorKind::OutcomeUnknown) {
            mark(self.has_acted()).or_log("recording an idempotency key");
        } else {
            self.writes.acted.set(true);
        }
        result
    }

    /// Counts against the caller's hourly limit. Call it after the preview and before acting.
    pub fn spend(&self, quota: Quota, amount: usize) -> Result<()> {
        let (limit, key) = (self.rights()?.per_hour(quota), quota.policy_key());
        let amount = u32::try_from(amount).unwrap_or(u32::MAX);
        if self.gate.state.spend(&self.caller.account(), key, amount, limit, self.now.as_second())? {
            return Ok(());
        }
        Err(Error::denied(format!(
            "This would pass the limit of {limit} per hour, so nothing was done. Wait, or ask the owner to raise `{key}` in policy.json."
        )))
    }

    /// Takes the app's write lock, which the gate has already done for the tool's own app. After
    /// [`let_others_pass`](Self::let_others_pass), call this before reading what a write depends on.
    pub fn lock(&self, app: AppId) -> Result<()> {
        if self.writes.lock.borrow().as_ref().is_some_and(|(held, ..)| *held == app) {
            return Ok(());
        }
        self.unlock();
        let found = self.gate.registry.get(app)?;
        let busy = || {
            Error::unavailable(format!("Another write to {app} is taking long. Nothing was done; try again."))
        };
        let deadline = Instant::now() + LOCK_TIMEOUT;
        let turn = self.gate.state_of(app).write_queue.try_lock_arc_until(deadline).ok_or_else(busy)?;
        let timeout = deadline.saturating_duration_since(Instant::now());
        let lock = self.gate.state.lock(app.0, timeout)?.ok_or_else(busy)?;
        self.gate.recover(found)?;
        let mut sources = found.capabilities().into_iter().filter_map(|capability| capability.source.ok());
        sources.try_for_each(|source| source.catch_up())?;
        self.gate.resolve_before_write(found, &self.rights()?.policy)?;
        self.writes.lock.replace(Some((app, lock, turn)));
        Ok(())
    }

    pub(super) fn unlock(&self) {
        self.writes.lock.take();
    }

    pub(super) fn recover_once(&self, app: &dyn AnyApp) {
        let mut checked = self.writes.checked_for_recovery.borrow_mut();
        if !checked.contains(&app.id()) {
            checked.push(app.id());
            self.gate.recover_if_abandoned(app);
        }
    }

    pub(crate) fn check_may_write(&self) -> Result<()> {
        if self.gate.is_stopping() {
            return Err(Error::unavailable(
                "Homeport is stopping, so nothing was done. Try again when it is back.",
            ));
        }
        self.check_not_paused()?;
        self.gate
            .audit
            .check()
            .map_err(|error| error.context("Nothing was done, since it could not be recorded"))
    }

    fn check_not_paused(&self) -> Result<()> {
        if self.settings().pause_file().exists() {
            return Err(Error::denied(
                "The owner has paused all writes and sends. They can lift that with `homeport resume`.",
            ));
        }
        Ok(())
    }

    /// Makes the call's writes durable.
    pub(crate) fn conclude<T>(&self, result: Result<T>) -> Result<T> {
        self.unlock();
        if self.has_acted() {
            // What was just made may have a hidden name, and be renamed before the next call.
            let is_changed = |other: &dyn AnyApp| {
                self.writes.steps.borrow().iter().any(|(app, _)| other.is_named_by(*app))
            };
            self.gate.resolve_all(&self.rights()?.policy, is_changed).or_log("recording hidden names");
        } else if result.is_ok() {
            self.audit("preview", true);
        }
        if self.writes.steps.borrow().is_empty() {
            return result;
        }
        let change_id = self.change_id();
        self.audit("changeId", change_id.as_str());
        // The steps are already written, so a failure to sync is no reason to call them failed.
        let synced = self.gate.state.write(Durability::Synced, |db| {
            db.execute("UPDATE changes SET answered = 1 WHERE id = ?", [&change_id])
        });
        synced.or_log("syncing the journal");
        result.map_err(|error| {
            let message = format!("{error} What was done before that is change {change_id}.");
            error.reworded(message)
        })
    }

    /// Names the call's change in its result, if it made one.
    pub(crate) fn with_change(&self, mut result: Value) -> Value {
        if !self.writes.steps.borrow().is_empty() {
            let mut losses = self.writes.losses.take();
            losses.sort();
            losses.dedup();
            if !losses.is_empty() {
                result["undoCannotRestore"] = losses.into();
            }
            result["changeId"] = self.change_id().into();
        }
        result
    }

    pub fn change_id(&self) -> String {
        self.writes.change_id.get_or_init(|| homeport_system::random_hex(6)).clone()
    }

    pub(crate) fn set_undoes(&self, change_id: &str) {
        self.writes.undoes.get_or_init(|| change_id.to_owned());
    }

    pub(crate) fn set_replay_key(&self, key: &str) {
        self.writes.replay_key.get_or_init(|| key.to_owned());
    }

    pub(crate) fn has_acted(&self) -> bool {
        self.writes.acted.get()
    }
}
