//! The daemon's job that transcribes new recordings and files their summaries.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use homeport_core::{Error, ErrorKind, OrLog, Result};
use homeport_gate::{Call, Gate, Tool};
use homeport_system::files;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::VoiceMemos;
use super::classify::UNKNOWN;
use super::summarize::{Args, VoiceMemosSummarize, summarize};

const INTERVAL: Duration = Duration::from_secs(600);
const NEWEST: usize = 50;
const MAX_ATTEMPTS: u32 = 3;

/// `watch-state.json`, each map by recording id.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Progress {
    seen: BTreeMap<String, Value>,
    processed: BTreeMap<String, Value>,
    attempts: BTreeMap<String, u32>,
    #[serde(flatten)]
    other: Map<String, Value>,
}

/// Runs on its own thread until the daemon stops.
pub fn watch(gate: &Gate) {
    while !gate.is_stopping() {
        // Another daemon with the same state folder may be in the middle of its own pass.
        if let Some(Some(_only_watcher)) = gate.try_lock("watcher").or_log("locking for the memo watcher") {
            pass(gate);
        }
        std::thread::sleep(INTERVAL);
    }
}

fn pass(gate: &Gate) {
    // The gate logs why a job failed, and the next pass tries again.
    let due = gate.run_job(VoiceMemosSummarize::NAME, look).unwrap_or_default();
    // A call for each, so that each is its own change and sees the policy as it is then.
    for id in due {
        let _ = gate.run_job(VoiceMemosSummarize::NAME, |call| attempt(call, &id));
    }
}

/// The recordings that are seen for the second time, and so have finished syncing.
fn look(call: &Call<'_>) -> Result<Vec<String>> {
    let view = call.view::<VoiceMemos>()?;
    let Some(mut progress) = Progress::read(call)? else {
        // Switching the watcher on must not file every old recording.
        let seeded =
            view.memos().map(|memo| (memo.key().to_owned(), json!({ "action": "seeded", "at": now(call) })));
        Progress { processed: seeded.collect(), ..Progress::default() }.save(call)?;
        return Ok(Vec::new());
    };
    let waiting = view
        .memos()
        .take(NEWEST)
        .map(|memo| memo.key().to_owned())
        .filter(|id| !progress.processed.contains_key(id));
    let (due, new): (Vec<_>, Vec<_>) = waiting.partition(|id| progress.seen.contains_key(id));
    if !new.is_empty() {
        progress.seen.extend(new.into_iter().map(|id| (id, now(call).into())));
        progress.save(call)?;
    }
    Ok(due)
}

fn attempt(call: &Call<'_>, id: &str) -> Result<Value> {
    let mut progress = Progress::read(call)?.unwrap_or_default();
    let attempts = progress.attempts.get(id).map_or(1, |count| count.saturating_add(1));
    call.audit("auto", true);
    let outcome = if attempts > MAX_ATTEMPTS {
        Ok(json!({ "action": "failed" }))
    } else {
        // Counted first, or a recording that crashes the daemon would do so at every start.
        progress.attempts.insert(id.into(), attempts);
        progress.save(call)?;
        process(call, id)
    };
    let mut record = match &outcome {
        Ok(record) => record.clone(),
        // A model that is switched off is no fault of the recording.
        Err(error) if matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::Absent) => {
            progress.attempts.insert(id.into(), attempts - 1);
            return progress.save(call).and(outcome);
        }
        // The note may exist, and a retry would make a second one.
        Err(error) if error.kind() == ErrorKind::OutcomeUnknown => json!({ "action": "outcome-unknown" }),
        Err(_) if attempts == MAX_ATTEMPTS => json!({ "action": "failed" }),
        Err(_) => return outcome,
    };
    record["at"] = now(call).into();
    progress.attempts.remove(id);
    progress.processed.insert(id.into(), record);
    progress.save(call).and(outcome)
}

fn process(call: &Call<'_>, id: &str) -> Result<Value> {
    let view = call.view::<VoiceMemos>()?;
    let memo = view.memos().find(|memo| memo.key() == id);
    let memo = memo.ok_or_else(|| Error::not_found("The recording is gone."))?;
    let found = memo.transcript()?.classification;
    if found.category == UNKNOWN || found.needs_adjudication {
        return Ok(json!({ "action": "held-for-review", "category": found.category }));
    }
    summarize(&view, &memo, &Args::default())?;
    Ok(json!({ "action": "filed", "category": found.category }))
}

impl Progress {
    fn read(call: &Call<'_>) -> Result<Option<Self>> {
        files::read_json(&Self::path(call))
    }

    fn save(&self, call: &Call<'_>) -> Result<()> {
        files::replace(&Self::path(call), format!("{:#}\n", json!(self)).as_bytes())
    }

    fn path(call: &Call<'_>) -> PathBuf {
        call.settings().home.join("watch-state.json")
    }
}

fn now(call: &Call<'_>) -> String {
    format!("{:.0}", call.zone().to_datetime(call.now()))
}
