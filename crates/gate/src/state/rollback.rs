//! Takes back the entries of one step, without recording that as a change.

use homeport_core::journal::{Journal, Restore};
use homeport_core::{ErrorKind, OrLog, Result};

use super::journal::{adopt_restored, rename_key};
use super::{Durability, State};
use crate::app::AppId;

impl State {
    /// The unfinished steps in an app, newest first.
    pub fn unfinished_steps(&self, app: AppId) -> Result<Vec<i64>> {
        self.read(|db| {
            db.prepare_cached("SELECT id FROM steps WHERE done = 0 AND app = ? ORDER BY id DESC")?
                .query_map([app.0], |row| row.get(0))?
                .collect()
        })
    }

    /// Whether all of it was taken back. It stops at anything that someone else has changed since, because the
    /// writes before that one may hold the only copy of what it removed; those stay, as a change that can be undone.
    pub fn roll_back(&self, source: &dyn Restore, app: AppId, step_id: i64) -> Result<bool> {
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
                    Some(restored) => restored.or_log("rolling back a write").is_some(),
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
            self.write(Durability::Written, |db| db.execute("DELETE FROM entries WHERE id = ?", [entry_id]))
                .or_log("recording a rollback");
        }
        self.write(Durability::Synced, |db| db.execute("DELETE FROM steps WHERE id = ?", [step_id]))
            .or_log("recording a rollback");
        Ok(true)
    }
}

/// A rollback is not itself journalled, but older entries must follow the keys and states that it leaves.
struct FollowRestore<'a> {
    state: &'a State,
    app: AppId,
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
