//! `changes_undo`: puts back the recorded states, as a change of its own.

use std::collections::HashSet;

use homeport_core::journal::Restore;
use homeport_core::notes::guard::Access;
use homeport_core::source::App;
use homeport_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Sight, losses, own_account, standing_undo, view};
use crate::call::{Call, Subject};
use crate::state::journal::{Change, KEPT_DAYS};
use crate::tool::{Behaviour, Scope, Tool, Trust};

pub struct ChangesUndo;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Args {
    /// From a write's result or changes_list.
    change_id: String,
}

impl Tool for ChangesUndo {
    const NAME: &'static str = "changes_undo";
    const DESCRIPTION: &'static str = "Take back one write, whole. Refuses if an item was changed since, so undo later writes first. An undo can itself be undone.";
    const APP: Option<App> = None;
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES;
    type Args = Args;

    fn run(call: &Call<'_>, args: Args) -> Result<Value> {
        let (access, change) = visible_change(call, args.change_id.trim())?;
        call.audit("undoes", change.id.as_str());
        call.set_undoes(&change.id);

        let mut notified: Vec<String> =
            subjects(&change, None).into_iter().flat_map(|subject| subject.notifies).collect();
        notified.sort();
        notified.dedup();
        call.approve_notifying(&notified, "undo a change to a meeting")?;

        take_back(call, &change).map_err(|error| match access {
            Access::Open => error,
            // A source's error may name the file, and so the title.
            _ => Error::new(error.kind(), "Nothing was undone. The item is read-blocked and may have changed since; the owner can look."),
        })?;

        let undone = view(call, &change, access);
        let mut result =
            json!({ "undone": true, "undoes": change.id, "tool": change.tool, "items": undone["items"] });
        if let Some(lost) = Some(losses(&change)).filter(|lost| !lost.is_empty()) {
            result["notRestored"] = lost.into();
        }
        Ok(result)
    }
}

fn visible_change(call: &Call<'_>, id: &str) -> Result<(Access, Change)> {
    let change = call.server.state.change(id, call.now())?;
    let own = change.filter(|change| own_account(call).is_none_or(|account| account == change.account));
    let seen = own.map(|change| (Sight::new(call).of(&change), change));
    seen.filter(|(access, _)| *access > Access::Hidden).ok_or_else(|| {
        Error::not_found(format!(
            "There is no such change. changes_list shows this device's changes of the last {KEPT_DAYS} days."
        ))
    })
}

fn take_back(call: &Call<'_>, change: &Change) -> Result<()> {
    let apps: Vec<App> =
        App::ALL.into_iter().filter(|app| change.steps.iter().any(|step| step.app == *app)).collect();
    for &app in &apps {
        call.lock(app)?;
        if let Some(undo) = standing_undo(call, &change.id)? {
            return Err(Error::conflict(format!(
                "That change was already undone. To bring it back, undo change {undo}."
            )));
        }
        check_unchanged(call, change, app)?;
    }
    for &app in &apps {
        let (source, entry_ids) = (call.server.sources.restorer(app)?, entry_ids(call, change, app)?);
        call.write_about(app, subjects(change, Some(app)), |journal| {
            entry_ids.into_iter().try_for_each(|id| {
                let entry = call.server.state.entry(id)?;
                source.restore(&entry.key, entry.after.as_deref(), entry.before.as_deref(), journal)
            })
        })?;
    }
    Ok(())
}

fn subjects(change: &Change, app: Option<App>) -> Vec<Subject> {
    change
        .steps
        .iter()
        .filter(|step| app.is_none_or(|app| step.app == app))
        .flat_map(|step| step.subjects.clone())
        .collect()
}

/// Newest first.
fn entry_ids(call: &Call<'_>, change: &Change, app: App) -> Result<Vec<i64>> {
    let steps = change.steps.iter().rev().filter(|step| step.app == app);
    Ok(steps.map(|step| call.server.state.entry_ids(step.id)).collect::<Result<Vec<_>>>()?.concat())
}

/// Checked for all of it before any is restored, since even a rolled-back write may notify someone.
fn check_unchanged(call: &Call<'_>, change: &Change, app: App) -> Result<()> {
    let source: &dyn Restore = call.server.sources.restorer(app)?;
    let mut checked = HashSet::new();
    for id in entry_ids(call, change, app)? {
        let entry = call.server.state.entry(id)?;
        if checked.insert(source.conflict_group(&entry.key)) && source.state(&entry.key)? != entry.after {
            let mut later = call.server.state.changes_after(id)?;
            later.retain(|later| *later != change.id && visible_change(call, later).is_ok());
            let next = match &later[..] {
                [] => "Edit the item directly.".to_owned(),
                later => {
                    format!("Undo the later changes first ({}), or edit the item directly.", later.join(", "))
                }
            };
            return Err(Error::conflict(format!(
                "Nothing was undone, because an item has been changed since. {next}"
            )));
        }
    }
    Ok(())
}
