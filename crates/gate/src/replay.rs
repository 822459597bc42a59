//! Idempotency keys: a write that is repeated with its key answers again without acting again.
//!
//! Whole results live in memory only, since they may quote Apple's stores. The state file keeps ids and counts.

use std::collections::VecDeque;
use std::time::Duration;

use homeport_core::{Error, ErrorKind, OrLog, Result};
use homeport_system::files::Stamp;
use homeport_system::sha256_hex;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::call::{Call, PrivacyFiles};
use crate::history::History;
use crate::redact;
use crate::state::State;
use crate::state::replays::EarlierCall;

const WHOLE_RESULTS_KEPT: usize = 500;

#[derive(Default)]
pub struct Replays {
    whole_results: Mutex<VecDeque<WholeResult>>,
}

struct WholeResult {
    change_id: String,
    result: Value,
    /// The result is repeated whole only while the files that decide what is private stay as they were.
    privacy_files: PrivacyFiles,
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

impl Replays {
    pub fn once(
        &self,
        call: &Call<'_>,
        request: &Request,
        act: impl FnOnce() -> Result<Value>,
    ) -> Result<Value> {
        let state = &call.gate.state;
        // Whoever holds this lock is the only one running with the key, in any process.
        let _running = state.lock(&format!("key-{}", &request.key[..3]), Duration::from_secs(60))?.ok_or_else(|| {
            Error::unavailable("A call with this idempotencyKey is still running. Repeat this one later to get its result.")
        })?;
        let now = call.now().as_second();
        if let Some(earlier) = state.earlier_call(&request.key, now)?
            && let Some(result) = self.replay(call, request, &earlier)?
        {
            call.audit("replayed", true);
            return Ok(result);
        }
        state.begin_call(&request.key, &request.arguments, &call.change_id(), now)?;
        call.set_replay_key(&request.key);
        let result = act();
        let recorded = match &result {
            Ok(value) if call.has_acted() => {
                let (change_id, privacy_files) = (call.change_id(), call.privacy_files());
                self.store(state, request, WholeResult { change_id, result: value.clone(), privacy_files })
            }
            Err(error) if call.has_acted() || error.kind() == ErrorKind::OutcomeUnknown => Ok(()),
            _ => state.end_call(&request.key, None),
        };
        // If this fails the row stays as after a crash, which is never a reason to act twice.
        recorded.or_log("recording an idempotency key");
        result
    }

    fn store(&self, state: &State, request: &Request, whole: WholeResult) -> Result<()> {
        let outcome = redact::for_storing(&whole.result).to_string();
        let mut whole_results = self.whole_results.lock();
        whole_results.truncate(WHOLE_RESULTS_KEPT - 1);
        whole_results.push_front(whole);
        drop(whole_results);
        state.end_call(&request.key, Some(&outcome))
    }

    /// `None` if the earlier call left nothing behind, so that this one should act.
    fn replay(&self, call: &Call<'_>, request: &Request, earlier: &EarlierCall) -> Result<Option<Value>> {
        let change = call.gate.state.change(&earlier.change_id, call.now())?;
        if earlier.outcome.is_none() && change.is_none() && !earlier.irreversible {
            return Ok(None);
        }
        if earlier.arguments != request.arguments {
            return Err(Error::invalid(
                "This idempotencyKey was already used with other arguments. Nothing was done; use a new key for a new request.",
            ));
        }
        let is_earlier = |whole: &&WholeResult| {
            whole.change_id == earlier.change_id
                && whole.privacy_files.iter().all(|(path, stamp)| Stamp::of(path) == *stamp)
        };
        let whole = self.whole_results.lock().iter().find(is_earlier).map(|whole| whole.result.clone());
        let stored = earlier.outcome.as_deref().and_then(|outcome| serde_json::from_str(outcome).ok());
        let (mut result, note) = match (whole, stored, &change) {
            (_, _, Some(change)) if History::of(call).is_hidden(change) => {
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
}
