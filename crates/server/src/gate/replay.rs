//! Idempotency keys: a write that is repeated with its key answers again without acting again.
//!
//! Whole results live in memory only, since they may quote Apple's stores. The state file keeps ids and counts.

use std::collections::VecDeque;
use std::time::Duration;

use homeport_core::{Error, ErrorKind, Result};
use homeport_system::files::Stamp;
use homeport_system::sha256_hex;
use parking_lot::Mutex;
use rusqlite::{OptionalExtension, params};
use serde_json::{Value, json};

use crate::call::Call;
use crate::state::{Durability, State};
use crate::{policy, tools};

const KEPT_SECONDS: i64 = 6 * 3_600;
const WHOLE_RESULTS_KEPT: usize = 500;

#[derive(Default)]
pub struct Replays {
    whole_results: Mutex<VecDeque<WholeResult>>,
}

struct WholeResult {
    change_id: String,
    result: Value,
    /// The result is repeated whole only while the files that decide what is private stay as they were.
    rules: Rules,
}

type Rules = [Option<Stamp>; 2];

fn rules(call: &Call<'_>) -> Rules {
    [call.settings().home.join(policy::FILE_NAME), call.settings().categories_file()]
        .map(|path| Stamp::of(&path))
}

/// Digests, because both are the caller's text.
pub struct Request {
    key: String,
    arguments: String,
}

impl Request {
    pub fn new(call: &Call<'_>, key: &str, arguments: &Value) -> Self {
        let key = sha256_hex(json!([call.caller.account(), call.tool, key]).to_string());
        Self { arguments: sha256_hex(format!("{key}{arguments}")), key }
    }
}

struct Earlier {
    arguments: String,
    change_id: String,
    irreversible: bool,
    outcome: Option<String>,
}

impl Replays {
    pub fn once(
        &self,
        call: &Call<'_>,
        request: &Request,
        act: impl FnOnce() -> Result<Value>,
    ) -> Result<Value> {
        let state = &call.server.state;
        // Whoever holds this lock is the only one running with the key, in any process.
        let _running = state.lock(&format!("key-{}", &request.key[..3]), Duration::from_secs(60))?.ok_or_else(|| {
            Error::unavailable("A call with this idempotencyKey is still running. Repeat this one later to get its result.")
        })?;
        let now = call.now().as_second();
        if let Some(earlier) = find(state, &request.key, now)?
            && let Some(result) = self.replay(call, request, &earlier)?
        {
            call.audit("replayed", true);
            return Ok(result);
        }
        state.write(Durability::Written, |db| {
            db.execute("DELETE FROM replays WHERE at < ?", [now - KEPT_SECONDS])?;
            let sql = "INSERT OR REPLACE INTO replays (key, arguments, at, change_id) VALUES (?, ?, ?, ?)";
            db.execute(sql, params![request.key, request.arguments, now, call.change_id()])
        })?;
        call.set_replay_key(&request.key);
        let rules = rules(call);
        let result = act();
        // If this fails the row stays as after a crash, which is never a reason to act twice.
        let _ = match &result {
            Ok(value) if call.has_acted() => self.store(
                state,
                request,
                WholeResult { change_id: call.change_id(), result: value.clone(), rules },
            ),
            Err(error) if call.has_acted() || error.kind() == ErrorKind::OutcomeUnknown => Ok(0),
            _ => state.write(Durability::Written, |db| {
                db.execute("DELETE FROM replays WHERE key = ?", [&request.key])
            }),
        };
        result
    }

    fn store(&self, state: &State, request: &Request, whole: WholeResult) -> Result<usize> {
        let outcome = ids_and_counts(&whole.result, "").unwrap_or_default().to_string();
        let mut whole_results = self.whole_results.lock();
        whole_results.truncate(WHOLE_RESULTS_KEPT - 1);
        whole_results.push_front(whole);
        drop(whole_results);
        state.write(Durability::Written, |db| {
            db.execute("UPDATE replays SET outcome = ? WHERE key = ?", [&outcome, &request.key])
        })
    }

    /// `None` if the earlier call left nothing behind, so that this one should act.
    fn replay(&self, call: &Call<'_>, request: &Request, earlier: &Earlier) -> Result<Option<Value>> {
        let change = call.server.state.change(&earlier.change_id, call.now())?;
        if earlier.outcome.is_none() && change.is_none() && !earlier.irreversible {
            return Ok(None);
        }
        if earlier.arguments != request.arguments {
            return Err(Error::invalid(
                "This idempotencyKey was already used with other arguments. Nothing was done; use a new key for a new request.",
            ));
        }
        let is_earlier =
            |whole: &&WholeResult| whole.change_id == earlier.change_id && whole.rules == rules(call);
        let whole = self.whole_results.lock().iter().find(is_earlier).map(|whole| whole.result.clone());
        let stored = earlier.outcome.as_deref().and_then(|outcome| serde_json::from_str(outcome).ok());
        let (mut result, note) = match (whole, stored, &change) {
            (_, _, Some(change)) if tools::changes::is_hidden(call, change) => {
                (json!({}), "This call was already carried out.")
            }
            (Some(whole), _, _) => (
                whole,
                "This is the result of the earlier call with this idempotencyKey. Nothing was done again.",
            ),
            (None, Some(stored), _) => (
                stored,
                "This call was already carried out, and only its outcome and ids were kept. Nothing was done again.",
            ),
            (None, None, Some(change)) => {
                let ids: Vec<&str> = change
                    .steps
                    .iter()
                    .flat_map(|step| &step.subjects)
                    .map(|subject| subject.id.as_str())
                    .collect();
                (
                    json!({ "changeId": change.id, "ids": ids, "interrupted": true }),
                    "The earlier call with this idempotencyKey was interrupted after writing these items. Nothing was done again; use a new key for any that are missing.",
                )
            }
            (None, None, None) => {
                return Err(Error::outcome_unknown(
                    "The earlier call with this idempotencyKey ended without an answer and may have taken effect. Check that before you repeat it with a new key.",
                ));
            }
        };
        result["replayed"] = true.into();
        let note_key = if result.get("note").is_some() { "replayNote" } else { "note" };
        result[note_key] = note.into();
        Ok(Some(result))
    }

    pub fn count(state: &State, now: i64) -> Result<i64> {
        let sql = "SELECT count(*) FROM replays WHERE at >= ? AND outcome IS NOT NULL";
        state.read(|db| db.query_row(sql, [now - KEPT_SECONDS], |row| row.get(0)))
    }

    /// Marks that something which the journal cannot see is about to happen, or turned out not to have.
    pub fn mark_irreversible(state: &State, key: &str, irreversible: bool) -> Result<()> {
        state.write(Durability::Synced, |db| {
            db.execute("UPDATE replays SET irreversible = ? WHERE key = ?", params![irreversible, key])
                .map(drop)
        })
    }
}

fn find(state: &State, key: &str, now: i64) -> Result<Option<Earlier>> {
    let sql = "SELECT arguments, change_id, irreversible, outcome FROM replays WHERE key = ? AND at >= ?";
    state.read(|db| {
        db.query_row(sql, params![key, now - KEPT_SECONDS], |row| {
            Ok(Earlier {
                arguments: row.get(0)?,
                change_id: row.get(1)?,
                irreversible: row.get(2)?,
                outcome: row.get(3)?,
            })
        })
        .optional()
    })
}

/// The result without any text but ids.
fn ids_and_counts(value: &Value, key: &str) -> Option<Value> {
    match value {
        Value::String(_) => (key == "id" || key.ends_with("Id") || key == "delivered").then(|| value.clone()),
        Value::Array(items) => {
            let items: Vec<Value> = items.iter().filter_map(|item| ids_and_counts(item, key)).collect();
            (!items.is_empty()).then(|| items.into())
        }
        Value::Object(fields) => {
            // Below the top, only a record with an id is an outcome; the rest is content.
            let kept = |(name, field): (&String, &Value)| Some((name.clone(), ids_and_counts(field, name)?));
            let is_outcome = key.is_empty() || fields.contains_key("id") || fields.contains_key("ok");
            is_outcome.then(|| Value::Object(fields.iter().filter_map(kept).collect()))
        }
        _ => Some(value.clone()),
    }
}
