//! The write journal: records the earlier state of everything before it is written, and reads changes back.

use homeport_core::journal::Journal;
use homeport_core::{Error, Result};
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::{Deserialize, Serialize};

use super::{Durability, State};
use crate::app::AppId;

pub const KEPT_DAYS: i64 = 30;

/// What a step is about, so that it can be listed, hidden and guarded later.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Subject {
    /// Empty for something new; it is filled in from what the write returns.
    pub id: String,
    pub title: String,
    /// The ids of the places that the write touches.
    pub places: Vec<String>,
    /// Addresses that a server writes to when this changes, and so again when it is undone.
    pub notifies: Vec<String>,
    /// Whether the write gave a place another name, so that its undo does too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_rename: bool,
}

/// The change that a call's steps belong to.
pub struct ChangeHeader {
    pub id: String,
    pub account: String,
    pub tool: &'static str,
    pub at: Timestamp,
    pub undoes: Option<String>,
}

/// Records one step. Nothing is stored until the source begins its first write.
pub struct StepRecorder<'a> {
    pub state: &'a State,
    pub change: &'a ChangeHeader,
    pub app: AppId,
    pub subjects: Vec<Subject>,
    pub losses: Vec<String>,
    pub step_id: Option<i64>,
    pub open_entry: Option<(i64, String)>,
}

impl Journal for StepRecorder<'_> {
    fn begin(&mut self, key: &str, before: Option<&[u8]>, intended: Option<&[u8]>) -> Result<()> {
        let (step_id, entry_id) = self.state.write(Durability::Synced, |db| {
            let step_id = self.step_id.map_or_else(|| self.insert_step(db), Ok)?;
            db.prepare_cached(
                "INSERT INTO entries (step_id, app, key, before, after) VALUES (?, ?, ?, ?, ?)",
            )?
            .execute(params![step_id, self.app.0, key, before, intended])?;
            Ok((step_id, db.last_insert_rowid()))
        })?;
        self.step_id = Some(step_id);
        self.open_entry = Some((entry_id, key.to_owned()));
        Ok(())
    }

    fn finish(&mut self, key: &str, after: Option<&[u8]>) -> Result<()> {
        let (entry_id, begun_as) =
            self.open_entry.take().expect("a source begins a write before it finishes it");
        self.state.write(Durability::Written, |db| {
            if self.change.undoes.is_some() {
                let intended: Option<Vec<u8>> =
                    db.query_row("SELECT after FROM entries WHERE id = ?", [entry_id], |row| row.get(0))?;
                adopt_restored(db, self.app, &begun_as, intended.as_deref(), after)?;
            }
            rename_key(db, self.app, &begun_as, key)?;
            db.prepare_cached("UPDATE entries SET after = ?, finished = 1 WHERE id = ?")?
                .execute(params![after, entry_id])
                .map(drop)
        })
    }

    fn cannot_restore(&mut self, what: &str) {
        if !self.losses.iter().any(|loss| loss == what) {
            self.losses.push(what.to_owned());
        }
    }
}

impl StepRecorder<'_> {
    fn insert_step(&self, db: &Connection) -> rusqlite::Result<i64> {
        let change = self.change;
        let is_new = db
            .prepare_cached(
                "INSERT OR IGNORE INTO changes (id, account, tool, at, undoes) VALUES (?, ?, ?, ?, ?)",
            )?
            .execute(params![change.id, change.account, change.tool, change.at.as_second(), change.undoes])?;
        if is_new == 1 {
            delete_expired(db, change.at)?;
        }
        db.prepare_cached("INSERT INTO steps (change_id, app, subjects) VALUES (?, ?, ?)")?
            .execute(params![change.id, self.app.0, to_json(&self.subjects)])?;
        Ok(db.last_insert_rowid())
    }

    /// From here on the step stays, even if this process dies.
    pub fn complete(&mut self) -> Result<()> {
        // An undo that found nothing to put back still counts as that change's undo.
        if self.step_id.is_none() && self.change.undoes.is_some() {
            self.step_id = Some(self.state.write(Durability::Written, |db| self.insert_step(db))?);
        }
        let Some(step_id) = self.step_id else { return Ok(()) };
        self.state.write(Durability::Written, |db| {
            db.execute("DELETE FROM entries WHERE step_id = ? AND finished = 0", [step_id])?;
            db.prepare_cached("UPDATE steps SET done = 1, subjects = ?, losses = ? WHERE id = ?")?
                .execute(params![to_json(&self.subjects), to_json(&self.losses), step_id])
                .map(drop)
        })
    }
}

/// A framework may give a thing a new key; its history follows it.
pub(super) fn rename_key(db: &Connection, app: AppId, old: &str, new: &str) -> rusqlite::Result<()> {
    if old != new {
        db.execute("UPDATE entries SET key = ? WHERE app = ? AND key = ?", [new, app.0, old])?;
    }
    Ok(())
}

/// A server may store a restored state in its own words. Earlier changes that ended in that state must still be
/// undoable, so they take the stored form.
pub(super) fn adopt_restored(
    db: &Connection,
    app: AppId,
    key: &str,
    wanted: Option<&[u8]>,
    stored: Option<&[u8]>,
) -> rusqlite::Result<()> {
    if wanted != stored {
        db.execute(
            "UPDATE entries SET after = ? WHERE app = ? AND key = ? AND after = ?",
            params![stored, app.0, key, wanted],
        )?;
    }
    Ok(())
}

pub struct Change {
    pub id: String,
    pub account: String,
    pub tool: String,
    pub at: Timestamp,
    pub undoes: Option<String>,
    /// The finished ones, oldest first.
    pub steps: Vec<Step>,
}

pub struct Step {
    pub id: i64,
    /// Its name, which may be that of an app that is not served.
    pub app: String,
    pub subjects: Vec<Subject>,
    pub losses: Vec<String>,
}

pub struct Entry {
    pub key: String,
    pub finished: bool,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
}

impl State {
    /// Newest first, for one account or for all.
    pub fn changes(&self, account: Option<&str>, now: Timestamp) -> Result<Vec<Change>> {
        self.select_changes("(?2 IS NULL OR account = ?2)", account, now)
    }

    pub fn change(&self, id: &str, now: Timestamp) -> Result<Option<Change>> {
        Ok(self.select_changes("changes.id = ?2", Some(id), now)?.pop())
    }

    pub fn forget_expired(&self, now: Timestamp) -> Result<()> {
        let sql = "SELECT EXISTS (SELECT 1 FROM changes WHERE at < ?)";
        let any: bool = self.read(|db| db.query_row(sql, [oldest_kept(now)], |row| row.get(0)))?;
        if any { self.write(Durability::Written, |db| delete_expired(db, now)) } else { Ok(()) }
    }

    /// Forgets every finished step. One that is under way needs its entries to be rolled back.
    pub fn forget_all(&self) -> Result<()> {
        self.write(Durability::Synced, |db| {
            db.execute_batch(
                "UPDATE replays SET irreversible = 1 WHERE change_id IN (SELECT change_id FROM steps WHERE done = 1);
                 DELETE FROM steps WHERE done = 1;
                 DELETE FROM changes WHERE id NOT IN (SELECT change_id FROM steps);",
            )
        })?;
        self.empty_log()
    }

    /// The undo of this change's steps in one app, unless that was itself undone.
    pub fn standing_undo(&self, change_id: &str, app: &str) -> Result<Option<String>> {
        let sql = "SELECT changes.id FROM changes JOIN steps ON change_id = changes.id
                   WHERE undoes = ? AND app = ? AND done = 1 ORDER BY steps.id DESC";
        let undone_by = |id: &str| -> Result<Option<String>> {
            self.read(|db| db.prepare_cached(sql)?.query_row([id, app], |row| row.get(0)).optional())
        };
        let mut chain: Vec<String> = Vec::new();
        while let Some(undo) = undone_by(chain.last().map_or(change_id, String::as_str))? {
            chain.push(undo);
        }
        Ok((chain.len() % 2 == 1).then(|| chain.swap_remove(0)))
    }

    /// The latest few changes that wrote to the same thing after this entry and still stand, newest first.
    pub fn changes_after(&self, entry_id: i64) -> Result<Vec<String>> {
        let sql = "SELECT changes.id FROM entries own
                   JOIN entries later ON later.app = own.app AND later.key = own.key AND later.id > own.id
                   JOIN steps ON steps.id = later.step_id JOIN changes ON changes.id = change_id
                   WHERE own.id = ? AND done = 1 AND undoes IS NULL
                     AND changes.id NOT IN (SELECT undoes FROM changes WHERE undoes IS NOT NULL)
                   GROUP BY changes.id ORDER BY max(later.id) DESC LIMIT 10";
        self.read(|db| db.prepare_cached(sql)?.query_map([entry_id], |row| row.get(0))?.collect())
    }

    fn select_changes(&self, condition: &str, value: Option<&str>, now: Timestamp) -> Result<Vec<Change>> {
        let sql = format!(
            "SELECT changes.id, account, tool, at, undoes, steps.id, app, subjects, losses
             FROM changes JOIN steps ON change_id = changes.id
             WHERE done = 1 AND at >= ?1 AND {condition} ORDER BY changes.rowid DESC, steps.id"
        );
        self.read(|db| {
            let mut statement = db.prepare_cached(&sql)?;
            let mut rows = statement.query(params![oldest_kept(now), value])?;
            let mut changes: Vec<Change> = Vec::new();
            while let Some(row) = rows.next()? {
                let id: String = row.get(0)?;
                let step = Step {
                    id: row.get(5)?,
                    app: row.get(6)?,
                    subjects: from_json(row, 7)?,
                    losses: from_json(row, 8)?,
                };
                match changes.last_mut().filter(|change| change.id == id) {
                    Some(change) => change.steps.push(step),
                    None => {
                        let at = Timestamp::from_second(row.get(3)?).unwrap_or_default();
                        changes.push(Change {
                            id,
                            account: row.get(1)?,
                            tool: row.get(2)?,
                            at,
                            undoes: row.get(4)?,
                            steps: vec![step],
                        });
                    }
                }
            }
            Ok(changes)
        })
    }

    /// Newest first, the order in which they are taken back.
    pub fn entry_ids(&self, step_id: i64) -> Result<Vec<i64>> {
        self.read(|db| {
            db.prepare_cached("SELECT id FROM entries WHERE step_id = ? ORDER BY id DESC")?
                .query_map([step_id], |row| row.get(0))?
                .collect()
        })
    }

    /// Read one at a time, since restoring one entry can change the key and state of the next.
    pub fn entry(&self, id: i64) -> Result<Entry> {
        let entry = self.read(|db| {
            db.prepare_cached("SELECT key, finished, before, after FROM entries WHERE id = ?")?
                .query_row([id], |row| {
                    Ok(Entry {
                        key: row.get(0)?,
                        finished: row.get(1)?,
                        before: row.get(2)?,
                        after: row.get(3)?,
                    })
                })
                .optional()
        })?;
        entry.ok_or_else(|| Error::not_found("That change has just expired, so it cannot be undone."))
    }
}

fn delete_expired(db: &Connection, now: Timestamp) -> rusqlite::Result<()> {
    db.prepare_cached("DELETE FROM changes WHERE at < ?")?.execute([oldest_kept(now)]).map(drop)
}

fn oldest_kept(now: Timestamp) -> i64 {
    now.as_second() - KEPT_DAYS * 86_400
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("texts and lists always serialise")
}

fn from_json<T: serde::de::DeserializeOwned>(row: &Row<'_>, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(&row.get::<_, String>(column)?).map_err(|cause| {
        rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, cause.into())
    })
}
