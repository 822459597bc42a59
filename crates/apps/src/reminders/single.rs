//! The tools that write one reminder.

use homeport_core::Result;
use homeport_core::reminders::{Reminder, ReminderPatch};
use homeport_gate::{App, AppId, Behaviour, Call, Quota, Scope, Tool, Trust};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::edit::{GivenChanges, GivenReminder};
use super::row::ReminderRow;
use super::{Reminders, RemindersView};
use crate::agenda::actions::{self, Named};
use crate::agenda::invitations::WouldNotify;

pub struct Create;

#[derive(Serialize, JsonSchema)]
pub struct Created {
    created: ReminderRow,
}

impl Tool for Create {
    const NAME: &'static str = "reminders_create";
    const DESCRIPTION: &'static str = "Create a reminder, in the default list unless one is named.";
    const APP: Option<AppId> = Some(Reminders::ID);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::ADDS;
    type Args = GivenReminder;
    type Output = Created;

    fn run(call: &Call<'_>, given: GivenReminder) -> Result<Created> {
        let view = call.view::<Reminders>()?;
        let created = view.create(&given.checked(&view, None)?, false)?;
        call.audit("id", created.id.as_str());
        Ok(Created { created: view.row(&created) })
    }
}

pub struct Update;

#[derive(Deserialize, JsonSchema)]
pub struct UpdateArgs {
    id: String,
    #[serde(flatten)]
    changes: GivenChanges,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Updated {
    updated: ReminderRow,
    /// When a repeating reminder that was completed is next due.
    next_due: Option<String>,
    /// Whom the calendar server tells.
    notified: Option<Vec<String>>,
}

impl Tool for Update {
    const NAME: &'static str = "reminders_update";
    const DESCRIPTION: &'static str = "Change a reminder or move it to another list. Only what is named changes; \
        an empty text clears.";
    const APP: Option<AppId> = Some(Reminders::ID);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES.open_world();
    type Args = UpdateArgs;
    type Output = Updated;

    fn run(call: &Call<'_>, args: UpdateArgs) -> Result<Updated> {
        change(call, &args.id, |view, old| args.changes.checked(view, old))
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
    const APP: Option<AppId> = Some(Reminders::ID);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES.open_world();
    type Args = CompleteArgs;
    type Output = Updated;

    fn run(call: &Call<'_>, args: CompleteArgs) -> Result<Updated> {
        let completed = Some(args.completed.unwrap_or(true));
        change(call, &args.id, |_, _| Ok(ReminderPatch { completed, ..ReminderPatch::default() }))
    }
}

fn change(
    call: &Call<'_>,
    id: &str,
    patch: impl FnOnce(&RemindersView<'_>, &Reminder) -> Result<ReminderPatch>,
) -> Result<Updated> {
    let view = call.view::<Reminders>()?;
    let old = view.find(id)?;
    call.audit("id", id);
    let patch = patch(&view, &old)?;
    let completes = patch.completed == Some(true);
    let updated = view.update(&old, patch)?;
    let next_due = updated.due.filter(|_| completes && !updated.completed).map(|due| due.render(call.zone()));
    Ok(Updated { updated: view.row(&updated), next_due, notified: call.notified() })
}

pub struct Delete;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeleteArgs {
    id: String,
    #[serde(default)]
    confirm_delete: bool,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Deleted {
    Preview {
        deleted: bool,
        would_delete: Box<ReminderRow>,
        #[serde(flatten)]
        notice: WouldNotify,
    },
    Done {
        /// False in a preview.
        deleted: Named,
        /// Whom the calendar server tells.
        notified: Option<Vec<String>>,
    },
}

impl Tool for Delete {
    const NAME: &'static str = "reminders_delete";
    const DESCRIPTION: &'static str = "Delete a reminder; only a preview without confirmDelete.";
    const APP: Option<AppId> = Some(Reminders::ID);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES.open_world();
    type Args = DeleteArgs;
    type Output = Deleted;

    fn run(call: &Call<'_>, args: DeleteArgs) -> Result<Deleted> {
        call.audit("confirmed", args.confirm_delete);
        let view = call.view::<Reminders>()?;
        let reminder = view.find(&args.id)?;
        call.audit("id", args.id);
        view.lists.writable(&reminder.list_id)?;
        if !args.confirm_delete {
            let message = actions::preview_message(&view.lists, "confirmDelete");
            return Ok(Deleted::Preview {
                deleted: false,
                would_delete: Box::new(view.row(&reminder)),
                notice: WouldNotify::after(message, view.reached(&[&reminder], None)?),
            });
        }
        view.approve(&[&reminder], None)?;
        call.spend(Quota::Deletions, 1)?;
        view.delete(&reminder)?;
        Ok(Deleted::Done {
            deleted: Named { id: reminder.id.clone(), title: reminder.title.clone() },
            notified: call.notified(),
        })
    }
}
