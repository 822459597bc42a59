//! How a tool writes: one app at a time, in steps that happen whole or not at all.

use std::cell::{Cell, OnceCell, RefCell};
use std::time::{Duration, Instant};

use homeport_core::calendar::Occurrence;
use homeport_core::collection::Collection;
use homeport_core::contacts::Contact;
use homeport_core::journal::Journal;
use homeport_core::notes::Note;
use homeport_core::reminders::Reminder;
use homeport_core::source::{App, Listing, Shared};
use homeport_core::{Error, ErrorKind, Result};
use homeport_system::files::Lock;
use parking_lot::{FairMutex, FairMutexGuard};
use serde_json::Value;

use super::{Call, Quota, Subject};
use crate::gate::replay::Replays;
use crate::state::Durability;
use crate::state::journal::{ChangeHeader, StepRecorder};

const LOCK_TIMEOUT: Duration = Duration::from_secs(90);

/// By app. This process's writers queue here in order, so that only the first of them polls for the file lock.
static QUEUES: [FairMutex<()>; App::ALL.len()] = [const { FairMutex::new(()) }; App::ALL.len()];

#[derive(Default)]
pub struct Writes {
    /// At most one, so that two calls can never wait for each other.
    lock: RefCell<Option<(App, Lock, FairMutexGuard<'static, ()>)>>,
    checked_for_recovery: RefCell<Vec<App>>,
    change_id: OnceCell<String>,
    undoes: OnceCell<String>,
    replay_key: OnceCell<String>,
    journalled: Cell<bool>,
    acted: Cell<bool>,
    losses: RefCell<Vec<String>>,
}

impl Call<'_> {
    /// Runs one step. If `work` fails, whatever it wrote is taken back. All of a call's steps are one change, which
    /// one undo reverses; a batch makes a step of each row.
    pub fn write<T: Written>(
        &self,
        app: App,
        subject: Subject,
        work: impl FnOnce(&mut dyn Journal) -> Result<T>,
    ) -> Result<T> {
        self.write_about(app, vec![subject], work)
    }

    /// [`write`](Self::write), for a step about several things.
    pub fn write_about<T: Written>(
        &self,
        app: App,
        subjects: Vec<Subject>,
        work: impl FnOnce(&mut dyn Journal) -> Result<T>,
    ) -> Result<T> {
        self.check_not_paused()?;
        self.lock(app)?;
        let (state, writes) = (&self.server.state, &self.writes);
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
        let written = work(&mut step).and_then(|value| {
            if let (Some(id), [subject]) = (value.id(), step.subjects.as_mut_slice()) {
                id.clone_into(&mut subject.id);
            }
            step.complete().map(|()| value)
        });
        match (written, step.step_id) {
            (Ok(value), step_id) => {
                writes.acted.set(true);
                writes.journalled.set(writes.journalled.get() || step_id.is_some());
                writes.losses.borrow_mut().append(&mut step.losses);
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
                Err(match state.roll_back(self.server.sources.restorer(app)?, app, step_id) {
                    Ok(true) => error,
                    Ok(false) => Error::outcome_unknown(format!(
                        "{error} Part of the write stays, as change {}. Check the item before retrying.",
                        change.id
                    )),
                    Err(_) => Error::new(
                        error.kind(),
                        format!(
                            "{error} Any part that was written is taken back once the source answers again."
                        ),
                    ),
                })
            }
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
                .map_or(Ok(()), |key| Replays::mark_irreversible(&self.server.state, key, irreversible))
        };
        mark(true)?;
        let result = work();
        if result.as_ref().is_err_and(|error| error.kind() != ErrorKind::OutcomeUnknown) {
            let _ = mark(self.has_acted());
        } else {
            self.writes.acted.set(true);
        }
        result
    }

    /// Counts against the caller's hourly limit. Call it after the preview and before acting.
    pub fn spend(&self, quota: Quota, amount: usize) -> Result<()> {
        let (limit, key) = (self.rights()?.per_hour(quota), quota.policy_key());
        let amount = u32::try_from(amount).unwrap_or(u32::MAX);
        if self.server.state.spend(&self.caller.account(), key, amount, limit, self.now.as_second())? {
            return Ok(());
        }
        Err(Error::denied(format!(
            "This would pass the limit of {limit} per hour, so nothing was done. Wait, or ask the owner to raise `{key}` in policy.json."
        )))
    }

    /// Takes the app's write lock, which the gate has already done for the tool's own app. After
    /// [`let_others_pass`](Self::let_others_pass), call this before reading what a write depends on.
    pub fn lock(&self, app: App) -> Result<()> {
        if self.writes.lock.borrow().as_ref().is_some_and(|(held, ..)| *held == app) {
            return Ok(());
        }
        self.unlock();
        let busy = || {
            Error::unavailable(format!(
                "Another write to {} is taking long. Nothing was done; try again.",
                app.name()
            ))
        };
        let deadline = Instant::now() + LOCK_TIMEOUT;
        let turn = QUEUES[app as usize].try_lock_until(deadline).ok_or_else(busy)?;
        let timeout = deadline.saturating_duration_since(Instant::now());
        let lock = self.server.state.lock(app.name(), timeout)?.ok_or_else(busy)?;
        self.server.recover(app)?;
        self.server.sources.catch_up(app)?;
        self.writes.lock.replace(Some((app, lock, turn)));
        Ok(())
    }

    pub(super) fn unlock(&self) {
        self.writes.lock.take();
    }

    pub(super) fn recover_once(&self, app: App) {
        let mut checked = self.writes.checked_for_recovery.borrow_mut();
        if !checked.contains(&app) {
            checked.push(app);
            self.server.recover_if_abandoned(app);
        }
    }

    pub(crate) fn check_may_write(&self) -> Result<()> {
        if self.server.is_stopping() {
            return Err(Error::unavailable(
                "Homeport is stopping, so nothing was done. Try again when it is back.",
            ));
        }
        self.check_not_paused()
    }

    fn check_not_paused(&self) -> Result<()> {
        if self.settings().pause_file().exists() {
            return Err(Error::denied(
                "The owner has paused all writes and sends. They can lift that with `homeport resume`.",
            ));
        }
        Ok(())
    }

    /// Makes the call's writes durable and names them in its result.
    pub(crate) fn conclude(&self, result: Result<Value>) -> Result<Value> {
        self.unlock();
        if !self.has_acted() && result.is_ok() {
            self.audit("preview", true);
        }
        if !self.writes.journalled.get() {
            return result;
        }
        let change_id = self.change_id();
        self.audit("changeId", change_id.as_str());
        // The steps are already written, so a failure to sync is no reason to call them failed.
        let _ = self.server.state.write(Durability::Synced, |db| {
            db.execute("UPDATE changes SET answered = 1 WHERE id = ?", [&change_id])
        });
        let mut value = result.map_err(|error| {
            Error::new(error.kind(), format!("{error} What was done before that is change {change_id}."))
        })?;
        let mut losses = self.writes.losses.take();
        losses.sort();
        losses.dedup();
        if !losses.is_empty() {
            value["undoCannotRestore"] = losses.into();
        }
        value["changeId"] = change_id.into();
        Ok(value)
    }

    pub(crate) fn change_id(&self) -> String {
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

/// What a write returns. Its id, if it has one, becomes the subject's.
pub trait Written {
    fn id(&self) -> Option<&str> {
        None
    }
}

impl Written for () {}

impl<T> Written for Vec<T> {}

impl<T: Written> Written for Listing<T> {
    fn id(&self) -> Option<&str> {
        self.items.id()
    }
}

impl Written for Occurrence {
    fn id(&self) -> Option<&str> {
        Some(&self.event.id)
    }
}

macro_rules! written_with_id {
    ($($record:ty),*) => {$(
        impl Written for $record {
            fn id(&self) -> Option<&str> {
                Some(&self.id)
            }
        }
    )*};
}

written_with_id!(Collection, Shared<Reminder>, Shared<Contact>, Shared<Note>);
