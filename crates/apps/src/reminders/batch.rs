//! What the bulk tools share: which reminders they pick, and running one row after another.

use std::collections::{HashMap, HashSet};

use homeport_core::reminders::Reminder;
use homeport_core::source::Shared;
use homeport_core::{Error, ErrorKind, Result};
use homeport_gate::Call;
use homeport_gate::results::flag;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use super::RemindersView;
use super::filter::{Filter, Status};
use super::row::ReminderBrief;
use super::view::unknown;
use crate::agenda::fields;

pub const MAX_ROWS: usize = 100;

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Batch {
    failed: usize,
    total: usize,
    results: Vec<RowResult>,
    /// Whether the rows after a failed one were skipped.
    halted_on_error: Option<bool>,
    message: Option<String>,
    /// Whom the calendar server tells.
    notified: Option<Vec<String>>,
}

#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub struct RowResult {
    /// Its position in `items`.
    pub index: Option<usize>,
    pub id: Option<String>,
    pub title: Option<String>,
    pub list: Option<String>,
    pub ok: bool,
    pub skipped: Option<bool>,
    pub error: Option<String>,
}

/// The answer to a filter whose count the caller has not yet seen.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FilterPreview {
    preview_only: bool,
    /// Pass it as `expectedCount`.
    matched: usize,
    would_affect: Option<Vec<ReminderBrief>>,
    pub message: String,
}

/// Runs `work` on each row; a row's failure is its own. Each row comes with what identifies it in `results`, to
/// which `work` adds. Returns how many succeeded too.
pub fn run<T>(
    call: &Call<'_>,
    stop_on_error: bool,
    rows: Vec<(RowResult, T)>,
    mut work: impl FnMut(T, &mut RowResult) -> Result<()>,
) -> (usize, Batch) {
    call.audit("stopOnError", stop_on_error);
    let (total, mut done, mut failed) = (rows.len(), 0, 0);
    let mut halted = false;
    let mut results = Vec::with_capacity(total);
    for (mut result, row) in rows {
        if halted {
            result.skipped = Some(true);
            result.error = Some("Not attempted, because an earlier row failed.".into());
        } else if let Err(error) = call.check_cancelled().and_then(|()| work(row, &mut result)) {
            failed += 1;
            // A source that does not answer would make every later row wait just as long.
            halted =
                stop_on_error || matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::OutcomeUnknown);
            result.error = Some(error.to_string());
        } else {
            done += 1;
            result.ok = true;
        }
        results.push(result);
        call.client.progress(results.len() as f64, Some(total as f64));
    }
    let message = (failed > 0)
        .then(|| format!("{failed} of {total} failed; see results. The {done} that succeeded stay."));
    (
        done,
        Batch { failed, total, results, halted_on_error: flag(halted), message, notified: call.notified() },
    )
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Selection {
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

impl Selection {
    pub fn targets(&self, view: &RemindersView<'_>) -> Result<Targets> {
        let call = view.call;
        call.audit("expectedCount", self.expected_count);
        call.audit("stopOnError", self.stop_on_error);
        let targets = match (&self.ids, &self.filter) {
            (Some(ids), None) if !ids.is_empty() => by_ids(view, ids)?,
            (None, Some(filter)) => Targets { found: by_filter(view, filter)?, unknown_ids: Vec::new() },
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

    pub fn preview(&self, view: &RemindersView<'_>, targets: &Targets) -> Option<FilterPreview> {
        let matched = targets.found.len();
        (self.filter.is_some() && self.expected_count.is_none()).then(|| FilterPreview {
            preview_only: true,
            matched,
            would_affect: view.call.may_read().then(|| view.briefs(&targets.found)),
            message: format!("Nothing was changed. Repeat with expectedCount: {matched} to go ahead."),
        })
    }
}

impl Targets {
    /// For [`run`]; unknown ids come first, and fail.
    pub fn into_rows(self) -> Vec<(RowResult, Result<Shared<Reminder>>)> {
        let row = |id: &str, title: Option<&String>| RowResult {
            id: Some(id.into()),
            title: title.cloned(),
            ..RowResult::default()
        };
        let unknown = self.unknown_ids.iter().map(|id| (row(id, None), Err(unknown(id))));
        unknown.chain(self.found.into_iter().map(|one| (row(&one.id, Some(&one.title)), Ok(one)))).collect()
    }
}

fn by_ids(view: &RemindersView<'_>, ids: &[String]) -> Result<Targets> {
    view.call.audit("targetedBy", "ids");
    view.call.audit("idCount", ids.len());
    let by_id: HashMap<&str, &Shared<Reminder>> =
        view.by_due(|_| true)?.map(|one| (one.id.as_str(), one)).collect();
    let (mut targets, mut seen) = (Targets { found: Vec::new(), unknown_ids: Vec::new() }, HashSet::new());
    for id in ids.iter().filter(|id| seen.insert(*id)) {
        match by_id.get(id.as_str()) {
            Some(&reminder) => targets.found.push(reminder.clone()),
            None => targets.unknown_ids.push(id.clone()),
        }
    }
    Ok(targets)
}

fn by_filter(view: &RemindersView<'_>, filter: &Filter) -> Result<Vec<Shared<Reminder>>> {
    let (call, given) = (view.call, json!(filter));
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
    Ok(filter.select(view, Status::All)?.into_iter().cloned().collect())
}
