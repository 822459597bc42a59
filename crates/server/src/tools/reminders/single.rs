//! The tools that write one reminder.

use homeport_core::Result;
use homeport_core::reminders::{Reminder, ReminderPatch};
use homeport_core::source::App;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::edit::{GivenChanges, GivenReminder};
use super::{create, delete, find, update, view};
use crate::call::{Call, Quota};
use crate::tool::{Behaviour, Scope, Tool, Trust};
use crate::tools::agenda::{Visible, actions};
use crate::tools::shape::without_empty;

pub struct Create;

impl Tool for Create {
    const NAME: &'static str = "reminders_create";
    const DESCRIPTION: &'static str = "Create a reminder, in the default list unless one is named.";
    const APP: Option<App> = Some(App::Reminders);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::ADDS;
    type Args = GivenReminder;

    fn run(call: &Call<'_>, given: GivenReminder) -> Result<Value> {
        let lists = Visible::lists(call)?;
        let created = create(call, &lists, &given.checked(call, &lists, None)?)?;
        call.audit("id", created.id.as_str());
        Ok(json!({ "created": view(&created, &lists, call.zone()) }))
    }
}

pub struct Update;

#[derive(Deserialize, JsonSchema)]
pub struct UpdateArgs {
    id: String,
    #[serde(flatten)]
    changes: GivenChanges,
}

impl Tool for Update {
    const NAME: &'static str = "reminders_update";
    const DESCRIPTION: &'static str = "Change a reminder or move it to another list. Only what is named changes; \
        an empty text clears.";
    const APP: Option<App> = Some(App::Reminders);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES;
    type Args = UpdateArgs;

    fn run(call: &Call<'_>, args: UpdateArgs) -> Result<Value> {
        change(call, &args.id, |lists, old| args.changes.checked(call, lists, old))
    }
}

pub struct Complete;

#[derive(Deserialize, JsonSchema)]
pub struct CompleteArgs {
    id: String,
    /// false reopens it.
    #[schemars(extend("default" = true))]
    completed: Option<bool>,
}

impl Tool for Complete {
    const NAME: &'static str = "reminders_complete";
    const DESCRIPTION: &'static str =
        "Mark a reminder as done. A repeating one stays open with its next due date.";
    const APP: Option<App> = Some(App::Reminders);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES;
    type Args = CompleteArgs;

    fn run(call: &Call<'_>, args: CompleteArgs) -> Result<Value> {
        let completed = Some(args.completed.unwrap_or(true));
        change(call, &args.id, |_, _| Ok(ReminderPatch { completed, ..ReminderPatch::default() }))
    }
}

fn change(
    call: &Call<'_>,
    id: &str,
    patch: impl FnOnce(&Visible, &Reminder) -> Result<ReminderPatch>,
) -> Result<Value> {
    let lists = Visible::lists(call)?;
    let old = find(call, &lists, id)?;
    call.audit("id", id);
    let patch = patch(&lists, &old)?;
    let completes = patch.completed == Some(true);
    let updated = update(call, &lists, &old, patch)?;
    let next_due = updated.due.filter(|_| completes && !updated.completed).map(|due| due.render(call.zone()));
    Ok(without_empty(json!({ "updated": view(&updated, &lists, call.zone()), "nextDue": next_due })))
}

pub struct Delete;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeleteArgs {
    id: String,
    #[serde(default)]
    confirm_delete: bool,
}

impl Tool for Delete {
    const NAME: &'static str = "reminders_delete";
    const DESCRIPTION: &'static str = "Delete a reminder; only a preview without confirmDelete.";
    const APP: Option<App> = Some(App::Reminders);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES;
    type Args = DeleteArgs;

    fn run(call: &Call<'_>, args: DeleteArgs) -> Result<Value> {
        call.audit("confirmed", args.confirm_delete);
        let lists = Visible::lists(call)?;
        let reminder = find(call, &lists, &args.id)?;
        call.audit("id", args.id);
        lists.writable(&reminder.list_id)?;
        if !args.confirm_delete {
            return Ok(json!({
                "deleted": false,
                "wouldDelete": view(&reminder, &lists, call.zone()),
                "message": actions::preview_message(call, &lists, "confirmDelete")?,
            }));
        }
        call.spend(Quota::Deletions, 1)?;
        delete(call, &lists, &reminder)?;
        Ok(json!({ "deleted": { "id": reminder.id, "title": reminder.title } }))
    }
}
