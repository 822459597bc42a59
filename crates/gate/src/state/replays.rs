//! The rows that say what became of each idempotency key.

use homeport_core::Result;
use rusqlite::{OptionalExtension, params};

use super::{Durability, State};

const KEPT_SECONDS: i64 = 6 * 3_600;

pub struct EarlierCall {
    pub arguments: String,
    pub change_id: String,
    pub irreversible: bool,
    pub outcome: Option<String>,
}

impl State {
    pub fn earlier_call(&self, key: &str, now: i64) -> Result<Option<EarlierCall>> {
        let sql = "SELECT arguments, change_id, irreversible, outcome FROM replays WHERE key = ? AND at >= ?";
        self.read(|db| {
            db.query_row(sql, params![key, now - KEPT_SECONDS], |row| {
                Ok(EarlierCall {
                    arguments: row.get(0)?,
                    change_id: row.get(1)?,
                    irreversible: row.get(2)?,
                    outcome: row.get(3)?,
                })
            })
            .optional()
        })
    }

    pub fn begin_call(&self, key: &str, arguments: &str, change_id: &str, now: i64) -> Result<()> {
        self.write(Durability::Written, |db| {
            db.execute("DELETE FROM replays WHERE at < ?", [now - KEPT_SECONDS])?;
            let sql = "INSERT OR REPLACE INTO replays (key, arguments, at, change_id) VALUES (?, ?, ?, ?)";
            db.execute(sql, params![key, arguments, now, change_id]).map(drop)
        })
    }

    /// Marks that something which the journal cannot see is about to happen, or turned out not to have.
    pub fn mark_irreversible(&self, key: &str, irreversible: bool) -> Result<()> {
        self.write(Durability::Synced, |db| {
            db.execute("UPDATE replays SET irreversible = ? WHERE key = ?", params![irreversible, key])
                .map(drop)
        })
    }

    /// Without an outcome, the call did nothing and the key is free again.
    pub fn end_call(&self, key: &str, outcome: Option<&str>) -> Result<()> {
        self.write(Durability::Written, |db| match outcome {
            Some(outcome) => {
                db.execute("UPDATE replays SET outcome = ? WHERE key = ?", [outcome, key]).map(drop)
            }
            None => db.execute("DELETE FROM replays WHERE key = ?", [key]).map(drop),
        })
    }
}
