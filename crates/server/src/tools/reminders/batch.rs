//! What the bulk tools share: which reminders they aim at, and running one row after another.

use std::collections::{HashMap, HashSet};

use homeport_core::reminders::Reminder;
use homeport_core::source::Shared;
use homeport_core::{Error, ErrorKind, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::filter::{Filter, Status};
use super::{Reminders, briefs, unknown};
use crate::call::Call;
use crate::tools::agenda::{Visible, fields};

pub const MAX_ROWS: usize = 100;

/// Runs `work` on each row; a row's failure is its own. Each row comes with the keys that identify it in `results`,
/// to which `work` adds. `verb` names the count of successes.
pub fn run<T>(
    call: &Call<'_>,
    verb: &str,
    stop_on_error: bool,
    rows: Vec<(Value, T)>,
    mut work: impl FnMut(T, &mut Value) -> Result<()>,
) -> Value {
    call.audit("stopOnError", stop_on_error);
    let (total, mut done, mut failed) = (rows.len(), 0, 0);
    let mut halted = false;
    let mut results = Vec::with_capacity(total);
    for (mut result, row) in rows {
        if halted {
            result["ok"] = false.into();
            result["skipped"] = true.into();
            result["error"] = "Not attempted, because an earlier row failed.".into();
        } else if let Err(error) = call.check_cancelled().and_then(|()| work(row, &mut result)) {
            failed += 1;
            // A source that does not answer would make every later row wait just as long.
            halted =
                stop_on_error || matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::OutcomeUnknown);
            result["ok"] = false.into();
            result["error"] = error.to_string().into();
        } else {
            done += 1;
            result["ok"] = true.into();
        }
        results.push(result);
        call.client.progress(results.len() as f64, Some(total as f64));
    }
    let mut outcome = json!({ verb: done, "failed": failed, "total": total, "results": results });
    if failed > 0 {
        outcome["message"] =
            format!("{failed} of {total} failed; see results. The {done} that succeeded stay.").into();
    }
    if halted {
        outcome["haltedOnError"] = true.into();
    }
    outcome
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Aim {
    /// Up to 100. Give either ids or filter.
    ids: Option<Vec<String>>,
    /// As in reminders_query, but status defaults to all.
    filter: Option<Filter>,
    /// How many the filter matches. Without it, a filter only previews.
    expected_count: Option<usize>,
    #[serde(default)]
    pub stop_on_error: bool,
}

pub struct Targets {
    pub found: Vec<Shared<Reminder>>,
    pub unknown_ids: Vec<String>,
}

impl Aim {
    pub fn targets(&self, call: &Call<'_>, lists: &Visible) -> Result<Targets> {
        call.audit("expectedCount", self.expected_count);
        call.audit("stopOnError", self.stop_on_error);
        let targets = match (&self.ids, &self.filter) {
            (Some(ids), None) if !ids.is_empty() => by_ids(call, lists, ids)?,
            (None, Some(filter)) => {
                Targets { found: by_filter(call, lists, filter)?, unknown_ids: Vec::new() }
            }
            _ => {
                return Err(Error::invalid("Give exactly one of `ids`, with at least one id, and `filter`."));
            }
        };
        let count = targets.found.len() + targets.unknown_ids.len();
        if count > MAX_ROWS {
            return Err(Error::invalid(format!(
                "That is {count} reminders, and one call takes at most {MAX_ROWS}. Split it or narrow the filter."
            )));
        }
        match self.expected_count {
            Some(expected) if expected != count => Err(Error::conflict(format!(
                "expectedCount is {expected}, but {count} reminders match, so nothing was changed. Preview again \
                 without it."
            ))),
            _ => Ok(targets),
        }
    }

    /// The answer to a filter whose count the caller has not yet seen.
    pub fn preview(&self, call: &Call<'_>, lists: &Visible, targets: &Targets) -> Option<Value> {
        let matched = targets.found.len();
        (self.filter.is_some() && self.expected_count.is_none()).then(|| {
            json!({
                "previewOnly": true,
                "matched": matched,
                "wouldAffect": briefs(&targets.found, lists, call.zone()),
                "message": format!("Nothing was changed. Repeat with expectedCount: {matched} to go ahead."),
            })
        })
    }
}

impl Targets {
    /// For [`run`]; unknown ids come first, and fail.
    pub fn into_rows(self) -> Vec<(Value, Result<Shared<Reminder>>)> {
        let unknown = self.unknown_ids.into_iter().map(|id| (json!({ "id": id }), Err(unknown(&id))));
        let found = self.found.into_iter().map(|one| (json!({ "id": one.id, "title": one.title }), Ok(one)));
        unknown.chain(found).collect()
    }
}

fn by_ids(call: &Call<'_>, lists: &Visible, ids: &[String]) -> Result<Targets> {
    call.audit("targetedBy", "ids");
    call.audit("idCount", ids.len());
    let all = Reminders::open(call, lists)?;
    let by_id: HashMap<&str, &Shared<Reminder>> =
        all.visible(|_| true).map(|one| (one.id.as_str(), one)).collect();
    let (mut targets, mut seen) = (Targets { found: Vec::new(), unknown_ids: Vec::new() }, HashSet::new());
    for id in ids.iter().filter(|id| seen.insert(*id)) {
        match by_id.get(id.as_str()) {
            Some(&reminder) => targets.found.push(reminder.clone()),
            None => targets.unknown_ids.push(id.clone()),
        }
    }
    Ok(targets)
}

fn by_filter(call: &Call<'_>, lists: &Visible, filter: &Filter) -> Result<Vec<Shared<Reminder>>> {
    let given = json!(filter);
    let mut keys = Vec::new();
    for (key, value) in given.as_object().into_iter().flatten() {
        // A text with nothing in it would match everything.
        if fields::search(value.as_str())?.is_some() {
            keys.push(key.as_str());
        }
    }
    call.audit("targetedBy", "filter");
    call.audit("filterList", filter.list.as_deref().or(filter.list_id.as_deref()));
    call.audit("filterStatus", given["status"].clone());
    call.audit("filterKeys", keys.clone());
    if keys.is_empty() {
        return Err(Error::invalid(
            "filter needs at least one of list, listId, status, dueBefore, dueAfter, completedAfter and search.",
        ));
    }
    Ok(filter.select(&Reminders::open(call, lists)?, Status::All)?.into_iter().cloned().collect())
}
