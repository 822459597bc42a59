//! `reminders_lists`.

use homeport_core::collection::Collection;
use homeport_core::reminders::{Reminder, ReminderPatch};
use homeport_core::source::{App, Shared};
use homeport_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::batch::MAX_ROWS;
use super::briefs;
use crate::call::{Call, Quota};
use crate::tool::{Behaviour, Scope, Tool, Trust};
use crate::tools::agenda::{Visible, actions};
use crate::tools::shape::without_empty;

pub struct Lists;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Args {
    action: Option<Action>,
    /// The new name, for create and rename.
    name: Option<String>,
    /// For create: #RRGGBB.
    color: Option<String>,
    /// For rename and delete: its title.
    list: Option<String>,
    list_id: Option<String>,
    /// For merge: the title or id of the list that goes.
    from: Option<String>,
    into: Option<String>,
    #[serde(default)]
    confirm_merge: bool,
    #[serde(default)]
    confirm_delete: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    List,
    Create,
    Rename,
    Merge,
    Delete,
}

impl Tool for Lists {
    const NAME: &'static str = "reminders_lists";
    const DESCRIPTION: &'static str = "List the reminder lists (default), or create, rename, merge or delete one. \
        Merge and delete only preview without their confirm flag.";
    const APP: Option<App> = Some(App::Reminders);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES;
    type Args = Args;

    fn scope(args: &Args) -> Scope {
        if args.action.is_none_or(|action| action == Action::List) { Scope::Read } else { Scope::Write }
    }

    fn run(call: &Call<'_>, args: Args) -> Result<Value> {
        let Args { name, color, list, list_id, from, into, .. } = &args;
        let given = [
            ("name", name),
            ("color", color),
            ("list", list),
            ("listId", list_id),
            ("from", from),
            ("into", into),
        ];
        let lists = Visible::lists(call)?;
        let chosen = || actions::required(&lists, list.as_deref(), list_id.as_deref());
        match args.action.unwrap_or(Action::List) {
            Action::List => {
                actions::admit(call, "list", &[], &given)?;
                Ok(json!({ "lists": lists.all.iter().map(actions::view).collect::<Value>() }))
            }
            Action::Create => {
                actions::admit(call, "create", &["name", "color"], &given)?;
                actions::create(call, &lists, name.as_deref(), color.as_deref())
            }
            Action::Rename => {
                actions::admit(call, "rename", &["list", "listId", "name"], &given)?;
                actions::rename(call, &lists, chosen()?, name.as_deref())
            }
            Action::Merge => {
                actions::admit(call, "merge", &["from", "into"], &given)?;
                call.audit("confirmed", args.confirm_merge);
                let (Some(from), Some(into)) = (from, into) else {
                    return Err(Error::invalid("A merge needs `from` and `into`."));
                };
                merge(call, &lists, lists.named(from)?, lists.named(into)?, args.confirm_merge)
            }
            Action::Delete => {
                actions::admit(call, "delete", &["list", "listId"], &given)?;
                call.audit("confirmed", args.confirm_delete);
                delete(call, &lists, chosen()?, args.confirm_delete)
            }
        }
    }
}

/// One step: if any reminder cannot move, those that did are moved back.
fn merge(
    call: &Call<'_>,
    lists: &Visible,
    from: &Collection,
    into: &Collection,
    confirmed: bool,
) -> Result<Value> {
    if from.id == into.id {
        return Err(Error::invalid("`from` and `into` are the same list. Name two different ones."));
    }
    lists.writable(&from.id)?;
    lists.writable(&into.id)?;
    let reminders = contents(call, from)?;
    if !confirmed {
        let mut preview = json!({
            "merged": false,
            "from": from.title,
            "into": into.title,
            "count": reminders.len(),
            "wouldMove": briefs(&reminders[..reminders.len().min(MAX_ROWS)], lists, call.zone()),
            "message": actions::deletion_message(call, lists, from, "confirmMerge")?,
        });
        if reminders.len() > MAX_ROWS {
            preview["truncated"] = true.into();
        }
        return Ok(preview);
    }
    call.spend(Quota::Deletions, 1)?;
    let source = call.reminders()?;
    let patch = ReminderPatch { list_id: Some(into.id.clone()), ..ReminderPatch::default() };
    let mut subject = actions::subject(from);
    subject.places.push(into.id.clone());
    call.write(App::Reminders, subject, |journal| {
        for (moved, reminder) in reminders.iter().enumerate() {
            call.check_cancelled()?;
            call.client.progress(moved as f64, Some(reminders.len() as f64));
            source.update_reminder(&reminder.id, &patch, journal)?;
        }
        if from.is_immutable { Ok(()) } else { source.delete_collection(&from.id, true, journal) }
    })
    .map_err(|error| error.context("The lists were not merged"))?;
    Ok(without_empty(json!({
        "merged": true,
        "from": from.title,
        "into": into.title,
        "moved": reminders.len(),
        "failed": 0,
        "sourceDeleted": !from.is_immutable,
        "message": from.is_immutable.then_some("The emptied list stays, because it cannot be deleted."),
    })))
}

fn delete(call: &Call<'_>, lists: &Visible, list: &Collection, confirmed: bool) -> Result<Value> {
    actions::check_mutable(lists, list)?;
    let reminders = contents(call, list)?;
    if confirmed {
        return actions::delete(call, lists, actions::subject(list), reminders.len());
    }
    Ok(json!({
        "deleted": false,
        "wouldDelete": list.title,
        "reminders": reminders.len(),
        "incomplete": reminders.iter().filter(|reminder| !reminder.completed).count(),
        "message": actions::deletion_message(call, lists, list, "confirmDelete")?,
    }))
}

/// Every reminder of a list that is about to go, which must not hold any that are hidden.
fn contents(call: &Call<'_>, list: &Collection) -> Result<Vec<Shared<Reminder>>> {
    let all = call.reminders()?.reminders()?.items;
    let mut reminders: Vec<_> = all.iter().filter(|reminder| reminder.list_id == list.id).cloned().collect();
    let holds_sealed = reminders.iter().any(|reminder| reminder.is_sealed(call.hidden()));
    actions::check_nothing_hidden(call, list, holds_sealed)?;
    reminders
        .sort_unstable_by(|one, other| (one.completed, &one.title).cmp(&(other.completed, &other.title)));
    Ok(reminders)
}
