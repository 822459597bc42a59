//! The tools that write many reminders. Each row is a journal step of its own, and one undo takes back the call.

use homeport_core::reminders::ReminderPatch;
use homeport_core::source::{App, Edit};
use homeport_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::batch::{self, Aim, MAX_ROWS};
use super::edit::{Basics, GivenReminder};
use super::{briefs, create, delete, update};
use crate::call::{Call, Quota};
use crate::tool::{Behaviour, Scope, Tool, Trust};
use crate::tools::agenda::{Visible, actions};

pub struct BulkCreate;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CreateArgs {
    #[schemars(length(min = 1, max = MAX_ROWS))]
    items: Vec<GivenReminder>,
    /// For items that name none.
    list: Option<String>,
    list_id: Option<String>,
    #[serde(default)]
    stop_on_error: bool,
}

impl Tool for BulkCreate {
    const NAME: &'static str = "reminders_bulk_create";
    const DESCRIPTION: &'static str =
        "Create up to 100 reminders. Each succeeds or fails on its own; see results.";
    const APP: Option<App> = Some(App::Reminders);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::ADDS;
    type Args = CreateArgs;

    fn run(call: &Call<'_>, args: CreateArgs) -> Result<Value> {
        call.audit("itemCount", args.items.len());
        call.audit("list", args.list.as_deref());
        call.audit("listId", args.list_id.as_deref());
        let lists = Visible::lists(call)?;
        let (title, id) = (args.list.as_deref(), args.list_id.as_deref());
        let fallback = match args.items.iter().all(GivenReminder::names_list) {
            true => lists.chosen(title, id)?,
            false => Some(lists.destination(title, id)?),
        };
        let rows = args.items.into_iter().enumerate().map(|(index, item)| {
            (json!({ "index": index }), item.checked(call, &lists, fallback.map(|list| list.id.as_str())))
        });
        let mut outcome = batch::run(call, "created", args.stop_on_error, rows.collect(), |new, result| {
            let created = create(call, &lists, &new?)?;
            result["id"] = created.id.as_str().into();
            result["title"] = created.title.as_str().into();
            result["list"] = lists.title_of(&created.list_id).into();
            Ok(())
        });
        if let Some(fallback) = fallback {
            outcome["defaultList"] = fallback.title.as_str().into();
        }
        Ok(outcome)
    }
}

pub struct BulkUpdate;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UpdateArgs {
    #[serde(flatten)]
    aim: Aim,
    #[serde(flatten)]
    basics: Basics,
    #[serde(default)]
    clear_due: bool,
    completed: Option<bool>,
}

impl UpdateArgs {
    /// The names of the changes, sorted.
    fn applied(&self) -> Vec<&'static str> {
        let is_given = |text: &Option<String>| text.as_ref().is_some_and(|text| !text.trim().is_empty());
        let all = [
            ("clearDue", self.clear_due),
            ("completed", self.completed.is_some()),
            ("due", self.basics.due.is_some()),
            ("list", is_given(&self.basics.list)),
            ("listId", is_given(&self.basics.list_id)),
            ("priority", self.basics.priority.is_some()),
        ];
        all.into_iter().filter_map(|(name, given)| given.then_some(name)).collect()
    }

    fn patch(&self, call: &Call<'_>, lists: &Visible) -> Result<ReminderPatch> {
        let mut patch = ReminderPatch { completed: self.completed, ..self.basics.patch(lists, call.zone())? };
        if self.clear_due && !patch.due.is_keep() {
            return Err(Error::invalid("Give either due or clearDue, not both."));
        } else if self.clear_due {
            patch.due = Edit::Clear;
        }
        if patch == ReminderPatch::default() {
            return Err(Error::invalid(
                "Nothing to change. Give list, listId, due, clearDue, priority or completed.",
            ));
        }
        patch.list_id.as_deref().map(|id| lists.writable(id)).transpose()?;
        Ok(patch)
    }
}

impl Tool for BulkUpdate {
    const NAME: &'static str = "reminders_bulk_update";
    const DESCRIPTION: &'static str = "Move, re-date, prioritise or complete up to 100 reminders, picked by ids or \
        filter. list is where they go.";
    const APP: Option<App> = Some(App::Reminders);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES;
    type Args = UpdateArgs;

    fn run(call: &Call<'_>, args: UpdateArgs) -> Result<Value> {
        call.audit("fields", args.applied());
        let lists = Visible::lists(call)?;
        let (patch, targets) = (args.patch(call, &lists)?, args.aim.targets(call, &lists)?);
        if let Some(preview) = args.aim.preview(call, &lists, &targets) {
            return Ok(preview);
        }
        let mut outcome =
            batch::run(call, "updated", args.aim.stop_on_error, targets.into_rows(), |old, result| {
                let old = old?;
                let updated = update(call, &lists, &old, patch.clone())?;
                result["id"] = updated.id.as_str().into();
                result["list"] = lists.title_of(&updated.list_id).into();
                Ok(())
            });
        outcome["applied"] = args.applied().into();
        Ok(outcome)
    }
}

pub struct BulkDelete;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeleteArgs {
    #[serde(flatten)]
    aim: Aim,
    #[serde(default)]
    confirm_delete: bool,
}

impl Tool for BulkDelete {
    const NAME: &'static str = "reminders_bulk_delete";
    const DESCRIPTION: &'static str = "Delete up to 100 reminders, picked by ids or filter; only a preview without \
        confirmDelete.";
    const APP: Option<App> = Some(App::Reminders);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES;
    type Args = DeleteArgs;

    fn run(call: &Call<'_>, args: DeleteArgs) -> Result<Value> {
        call.audit("confirmed", args.confirm_delete);
        let lists = Visible::lists(call)?;
        let targets = args.aim.targets(call, &lists)?;
        if let Some(mut preview) = args.aim.preview(call, &lists, &targets) {
            let flags = format!("expectedCount: {} and confirmDelete", targets.found.len());
            preview["message"] = actions::preview_message(call, &lists, &flags)?.into();
            return Ok(preview);
        }
        if !args.confirm_delete {
            return Ok(json!({
                "deleted": false,
                "wouldDelete": briefs(&targets.found, &lists, call.zone()),
                "notFound": targets.unknown_ids,
                "count": targets.found.len(),
                "message": actions::preview_message(call, &lists, "confirmDelete")?,
            }));
        }
        call.spend(Quota::Deletions, targets.found.len())?;
        Ok(batch::run(call, "deleted", args.aim.stop_on_error, targets.into_rows(), |reminder, _| {
            reminder.and_then(|reminder| delete(call, &lists, &reminder))
        }))
    }
}
