//! The tools that write many reminders. Each row is a journal step of its own, and one undo takes back the call.

use homeport_core::reminders::ReminderPatch;
use homeport_core::source::Edit;
use homeport_core::{Error, Result};
use homeport_gate::{App, AppId, Behaviour, Call, Quota, Scope, Tool, Trust};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::attendees::plain;
use super::batch::{self, Batch, FilterPreview, MAX_ROWS, RowResult, Selection};
use super::edit::{Basics, GivenReminder};
use super::row::ReminderBrief;
use super::{Reminders, RemindersView};
use crate::agenda::actions;
use crate::agenda::invitations::WouldNotify;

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

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Created {
    created: usize,
    /// Where the items that named no list went.
    default_list: Option<String>,
    #[serde(flatten)]
    batch: Batch,
}

impl Tool for BulkCreate {
    const NAME: &'static str = "reminders_bulk_create";
    const DESCRIPTION: &'static str =
        "Create up to 100 reminders. Each succeeds or fails on its own; see results.";
    const APP: Option<AppId> = Some(Reminders::ID);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::ADDS;
    type Args = CreateArgs;
    type Output = Created;

    fn run(call: &Call<'_>, args: CreateArgs) -> Result<Created> {
        call.audit("itemCount", args.items.len());
        call.audit("list", args.list.as_deref());
        call.audit("listId", args.list_id.as_deref());
        let view = call.view::<Reminders>()?;
        let (title, id) = (args.list.as_deref(), args.list_id.as_deref());
        let fallback = match args.items.iter().all(GivenReminder::names_list) {
            true => view.lists.chosen(title, id)?,
            false => Some(view.lists.destination(title, id)?),
        };
        let rows = args.items.into_iter().enumerate().map(|(index, item)| {
            let row = RowResult { index: Some(index), ..RowResult::default() };
            (row, item.checked(&view, fallback.map(|list| list.id.as_str())))
        });
        let (created, batch) = batch::run(call, args.stop_on_error, rows.collect(), |new, result| {
            let created = view.create(&new?, false)?;
            (result.id, result.title) = (Some(created.id.clone()), Some(created.title.clone()));
            result.list = Some(view.list_title(&created));
            Ok(())
        });
        Ok(Created { created, default_list: fallback.map(|list| list.title.clone()), batch })
    }
}

pub struct BulkUpdate;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UpdateArgs {
    #[serde(flatten)]
    selection: Selection,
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

    fn patch(&self, view: &RemindersView<'_>) -> Result<ReminderPatch> {
        let mut patch = ReminderPatch { completed: self.completed, ..self.basics.patch(view)? };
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
        patch.list_id.as_deref().map(|id| view.lists.writable(id)).transpose()?;
        Ok(patch)
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Updated {
    Preview(FilterPreview),
    Done {
        updated: usize,
        /// The arguments that were set on each.
        applied: Vec<&'static str>,
        #[serde(flatten)]
        batch: Batch,
    },
}

impl Tool for BulkUpdate {
    const NAME: &'static str = "reminders_bulk_update";
    const DESCRIPTION: &'static str = "Move, re-date, prioritise or complete up to 100 reminders, picked by ids or \
        filter. list is where they go.";
    const APP: Option<AppId> = Some(Reminders::ID);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES.open_world();
    type Args = UpdateArgs;
    type Output = Updated;

    fn run(call: &Call<'_>, args: UpdateArgs) -> Result<Updated> {
        call.audit("fields", args.applied());
        let view = call.view::<Reminders>()?;
        let (patch, targets) = (args.patch(&view)?, args.selection.targets(&view)?);
        if let Some(preview) = args.selection.preview(&view, &targets) {
            return Ok(Updated::Preview(preview));
        }
        view.approve(&plain(&targets.found), Some(&patch))?;
        let (updated, batch) =
            batch::run(call, args.selection.stop_on_error, targets.into_rows(), |old, result| {
                let updated = view.update(&**old?, patch.clone())?;
                (result.id, result.list) = (Some(updated.id.clone()), Some(view.list_title(&updated)));
                Ok(())
            });
        Ok(Updated::Done { updated, applied: args.applied(), batch })
    }
}

pub struct BulkDelete;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeleteArgs {
    #[serde(flatten)]
    selection: Selection,
    #[serde(default)]
    confirm_delete: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Deleted {
    FilterPreview(FilterPreview),
    Preview {
        deleted: bool,
        would_delete: Vec<ReminderBrief>,
        /// The given ids that name no reminder.
        not_found: Vec<String>,
        count: usize,
        #[serde(flatten)]
        notice: WouldNotify,
    },
    Done {
        /// How many; false in a preview.
        deleted: usize,
        #[serde(flatten)]
        batch: Batch,
    },
}

impl Tool for BulkDelete {
    const NAME: &'static str = "reminders_bulk_delete";
    const DESCRIPTION: &'static str = "Delete up to 100 reminders, picked by ids or filter; only a preview without \
        confirmDelete.";
    const APP: Option<AppId> = Some(Reminders::ID);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES.open_world();
    type Args = DeleteArgs;
    type Output = Deleted;

    fn run(call: &Call<'_>, args: DeleteArgs) -> Result<Deleted> {
        call.audit("confirmed", args.confirm_delete);
        let view = call.view::<Reminders>()?;
        let targets = args.selection.targets(&view)?;
        if let Some(mut preview) = args.selection.preview(&view, &targets) {
            let flags = format!("expectedCount: {} and confirmDelete", targets.found.len());
            preview.message = actions::preview_message(&view.lists, &flags);
            return Ok(Deleted::FilterPreview(preview));
        }
        if !args.confirm_delete {
            return Ok(Deleted::Preview {
                deleted: false,
                would_delete: view.briefs(&targets.found),
                not_found: targets.unknown_ids,
                count: targets.found.len(),
                notice: WouldNotify::after(
                    actions::preview_message(&view.lists, "confirmDelete"),
                    view.reached(&plain(&targets.found), None)?,
                ),
            });
        }
        view.approve(&plain(&targets.found), None)?;
        call.spend(Quota::Deletions, targets.found.len())?;
        let (deleted, batch) =
            batch::run(call, args.selection.stop_on_error, targets.into_rows(), |reminder, _| {
                view.delete(&**reminder?)
            });
        Ok(Deleted::Done { deleted, batch })
    }
}
