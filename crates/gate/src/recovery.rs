//! Takes back a step that did not finish: at once after an error, or on the next use after a crash.
//!
//! A step runs only under its app's lock, so an unfinished step found by whoever holds that lock is abandoned.

use std::time::{Duration, Instant};

use homeport_core::{OrLog, Result};
use jiff::Timestamp;
use parking_lot::Mutex;

use crate::gate::Gate;
use crate::registry::AnyApp;

/// When an app's recovery last failed, so that reads do not keep waiting on a server that is down. It is locked
/// while recovery runs, so that no read sees the half-done step meanwhile.
pub type LastFailure = Mutex<Option<Instant>>;

const RETRY_AFTER: Duration = Duration::from_secs(5);

impl Gate {
    /// Takes back what a crash left half done in any app, and forgets changes that are past their time.
    pub(crate) fn tidy(&self) {
        self.registry.apps.iter().for_each(|app| self.recover_if_abandoned(&**app));
        self.state.forget_expired(Timestamp::now()).or_log("forgetting old changes");
    }

    /// Before a read. Does nothing while a live writer holds the lock.
    pub(crate) fn recover_if_abandoned(&self, app: &dyn AnyApp) {
        let name = app.id().0;
        if !self.state.summary().is_ok_and(|summary| summary.unfinished.iter().any(|app| app == name)) {
            return;
        }
        let mut failed = self.state_of(app.id()).recovery.lock();
        if failed.is_none_or(|failed| failed.elapsed() >= RETRY_AFTER)
            && let Some(Some(_lock)) = self.try_lock(name).or_log("locking for recovery")
        {
            *failed = self.roll_back_abandoned(app).or_log("recovery").is_none().then(Instant::now);
        }
    }

    /// Before a write. The caller holds the app's lock.
    pub(crate) fn recover(&self, app: &dyn AnyApp) -> Result<()> {
        let _recovering = self.state_of(app.id()).recovery.lock();
        self.roll_back_abandoned(app)
    }

    fn roll_back_abandoned(&self, app: &dyn AnyApp) -> Result<()> {
        for step_id in self.state.unfinished_steps(app.id())? {
            let is_whole = self.state.roll_back(app.restorer()?, app.id(), step_id)?;
            tracing::info!(app = app.id().0, is_whole, "rolled back an interrupted write");
        }
        Ok(())
    }
}
