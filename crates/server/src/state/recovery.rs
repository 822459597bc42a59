//! Takes back a step that did not finish: at once after an error, or on the next use after a crash.
//!
//! A step runs only under its app's lock, so an unfinished step found by whoever holds that lock is abandoned.

use std::time::{Duration, Instant};

use homeport_core::journal::{Journal, Restore};
use homeport_core::source::App;
use homeport_core::{ErrorKind, Result};
use jiff::Timestamp;
use parking_lot::Mutex;

use super::journal::{adopt_restored, rename_key};
use super::{Durability, State};
use crate::server::Server;

/// By app. Held while recovery runs, so that no read sees the half-done step meanwhile. Holds when it last failed,
/// so that reads do not keep waiting on a server that is down.
#[derive(Default)]
pub struct Attempts([Mutex<Option<Instant>>; App::ALL.len()]);

const RETRY_AFTER: Duration = Duration::from_secs(5);

impl Server {
    /// Takes back what a crash left half done in any app, and forgets changes that are past their time.
    pub(crate) fn tidy(&self) {
        App::ALL.into_iter().for_each(|app| self.recover_if_abandoned(app));
        let _ = self.state.forget_expired(Timestamp::now());
    }

    /// Before a read. Does nothing while a live writer holds the lock.
    pub(crate) fn recover_if_abandoned(&self, app: App) {
        if !self.state.summary().is_ok_and(|summary| summary.unfinished.contains(&app)) {
            return;
        }
        let mut failed = self.state.recovery_attempts.0[app as usize].lock();
        if failed.is_none_or(|failed| failed.elapsed() >= RETRY_AFTER)
            && let Ok(Some(_lock)) = self.state.lock(app.name(), Duration::ZERO)
        {
            *failed = self.roll_back_abandoned(app).is_err().then(Instant::now);
        }
    }

    /// Before a write. The caller holds the app's lock.
    pub(crate) fn recover(&self, app: App) -> Result<()> {
        let _recovering = self.state.recovery_attempts.0[app as usize].lock();
        self.roll_back_abandoned(app)
    }

    fn roll_back_abandoned(&self, app: App) -> Result<()> {
        let abandoned: Vec<i64> = self.state.read(|db| {
            db.prepare_cached("SELECT id FROM steps WHERE done = 0 AND app = ? ORDER BY id DESC")?
                .query_map([app.name()], |row| row.get(0))?
                .collect()
        })?;
        abandoned
            .into_iter()
            .try_for_each(|step_id| self.state.roll_back(self.sources.restorer(app)?, app, step_id).map(drop))
    }
}

impl State {
    /// Whether all of it was taken back. It stops at anything that someone else has changed since, because the
    /// writes before that one may hold the only copy of what it removed; those stay, as a change that can be undone.
    pub fn roll_back(&self, source: &dyn Restore, app: App, step_id: i64) -> Result<bool> {
        let entry_ids = self.entry_ids(step_id)?;
        for &entry_id in &entry_ids {
            let entry = self.entry(entry_id)?;
            let current = source.state(&entry.key)?;
            let (now, after) = (current.as_deref(), entry.after.as_deref());
            let is_ours = if entry.finished { now == after } else { source.resulted_from(now, after) };
            let taken_back = source.is_back_at(now, entry.before.as_deref()) || {
                let mut follow = FollowRestore { state: self, app, begun: None };
                let restore = || source.restore(&entry.key, now, entry.before.as_deref(), &mut follow);
                match is_ours.then(restore) {
                    Some(Err(error))
                        if matches!(error.kind(), ErrorKind::Unavailable | ErrorKind::OutcomeUnknown) =>
                    {
                        return Err(error);
                    }
                    Some(restored) => restored.is_ok(),
                    // An unfinished write may have happened before the other's did, so only a lone one is dropped.
                    None => !entry.finished && entry_ids.len() == 1,
                }
            };
            if !taken_back {
                self.write(Durability::Synced, |db| {
                    db.execute("DELETE FROM entries WHERE step_id = ? AND finished = 0", [step_id])?;
                    db.execute("UPDATE steps SET done = 1 WHERE id = ?", [step_id])
                })?;
                return Ok(false);
            }
            // On a full disk this fails, and the next pass finds the entry already taken back.
            let _ = self
                .write(Durability::Written, |db| db.execute("DELETE FROM entries WHERE id = ?", [entry_id]));
        }
        let _ = self.write(Durability::Synced, |db| db.execute("DELETE FROM steps WHERE id = ?", [step_id]));
        Ok(true)
    }
}

/// A rollback is not itself journalled, but older entries must follow the keys and states that it leaves.
struct FollowRestore<'a> {
    state: &'a State,
    app: App,
    begun: Option<(String, Option<Vec<u8>>)>,
}

impl Journal for FollowRestore<'_> {
    fn begin(&mut self, key: &str, _: Option<&[u8]>, intended: Option<&[u8]>) -> Result<()> {
        self.begun = Some((key.to_owned(), intended.map(<[u8]>::to_vec)));
        Ok(())
    }

    fn finish(&mut self, key: &str, after: Option<&[u8]>) -> Result<()> {
        let Some((begun_as, wanted)) = self.begun.take() else { return Ok(()) };
        self.state.write(Durability::Written, |db| {
            adopt_restored(db, self.app, &begun_as, wanted.as_deref(), after)?;
            rename_key(db, self.app, &begun_as, key)
        })
    }

    fn cannot_restore(&mut self, _: &str) {}
}
