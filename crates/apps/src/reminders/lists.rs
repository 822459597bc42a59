//! `reminders_lists`.

use homeport_core::collection::Collection;
use homeport_core::text::same_text;
use homeport_core::{Error, Result};
use homeport_gate::results::flag;
use homeport_gate::{App, AppId, Behaviour, Call, Scope, Tool, Trust};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::attendees::plain;
use super::batch::MAX_ROWS;
use super::row::ReminderBrief;
use super::{Reminders, RemindersView};
use crate::agenda::CollectionsView;
use crate::agenda::actions::{self, CollectionRow};
use crate::agenda::invitations::WouldNotify;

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

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Output {
    Listed {
        lists: Vec<CollectionRow>,
    },
    Created {
        created: CollectionRow,
    },
    Renamed {
        /// False if it already had that name.
        renamed: Renaming,
    },
    NotRenamed {
        renamed: bool,
        message: &'static str,
    },
    MergePreview {
        merged: bool,
        from: String,
        into: String,
        count: usize,
        /// The first 100.
        would_move: Vec<ReminderBrief>,
        truncated: Option<bool>,
        message: String,
    },
    Merged {
        merged: bool,
        from: String,
        into: String,
        moved: usize,
        /// Whether the emptied list is gone.
        source_deleted: bool,
        message: Option<&'static str>,
        /// Whom the calendar server tells.
        notified: Option<Vec<String>>,
    },
    DeletePreview {
        deleted: bool,
        would_delete: String,
        /// How many it holds.
        reminders: usize,
        incomplete: usize,
        #[serde(flatten)]
        notice: WouldNotify,
    },
    Deleted {
        /// Its title; false in a preview.
        deleted: String,
        /// Whom the calendar server tells.
        notified: Option<Vec<String>>,
    },
}

#[derive(Serialize, JsonSchema)]
pub struct Renaming {
    id: String,
    from: String,
    to: String,
}

impl Tool for Lists {
    const NAME: &'static str = "reminders_lists";
    const DESCRIPTION: &'static str = "List the reminder lists (default), or create, rename, merge or delete one. \
        Merge and delete only preview without their confirm flag.";
    const APP: Option<AppId> = Some(Reminders::ID);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES.open_world();
    type Args = Args;
    type Output = Output;

    fn scope(args: &Args) -> Scope {
        if args.action.is_none_or(|action| action == Action::List) { Scope::Read } else { Scope::Write }
    }

    fn run(call: &Call<'_>, args: Args) -> Result<Output> {
        let Args { name, color, list, list_id, from, into, .. } = &args;
        let given = [
            ("name", name),
            ("color", color),
            ("list", list),
            ("listId", list_id),
            ("from", from),
            ("into", into),
        ];
        let view = call.view::<Reminders>()?;
        let lists = &view.lists;
        let chosen = || actions::required(lists, list.as_deref(), list_id.as_deref());
        match args.action.unwrap_or(Action::List) {
            Action::List => {
                actions::admit(call, "list", &[], &given)?;
                Ok(Output::Listed { lists: lists.all.iter().map(CollectionRow::of).collect() })
            }
            Action::Create => {
                actions::admit(call, "create", &["name", "color"], &given)?;
                Ok(Output::Created { created: actions::create(lists, name.as_deref(), color.as_deref())? })
            }
            Action::Rename => {
                actions::admit(call, "rename", &["list", "listId", "name"], &given)?;
                rename(lists, chosen()?, name.as_deref())
            }
            Action::Merge => {
                actions::admit(call, "merge", &["from", "into"], &given)?;
                call.audit("confirmed", args.confirm_merge);
                let (Some(from), Some(into)) = (from, into) else {
                    return Err(Error::invalid("A merge needs `from` and `into`."));
                };
                merge(&view, lists.named(from)?, lists.named(into)?, args.confirm_merge)
            }
            Action::Delete => {
                actions::admit(call, "delete", &["list", "listId"], &given)?;
                call.audit("confirmed", args.confirm_delete);
                delete(&view, chosen()?, args.confirm_delete)
            }
        }
    }
}

fn rename(lists: &CollectionsView<'_>, old: &Collection, name: Option<&str>) -> Result<Output> {
    if name.is_some_and(|name| same_text(name.trim(), &old.title)) {
        return Ok(Output::NotRenamed { renamed: false, message: "It already has that name." });
    }
    let new = lists.rename(old, actions::title(name)?)?;
    Ok(Output::Renamed { renamed: Renaming { id: new.id, from: old.title.clone(), to: new.title } })
}

fn merge(view: &RemindersView<'_>, from: &Collection, into: &Collection, confirmed: bool) -> Result<Output> {
    if from.id == into.id {
        return Err(Error::invalid("`from` and `into` are the same list. Name two different ones."));
    }
    view.lists.check_own(from)?;
    view.lists.writable(&from.id)?;
    view.lists.writable(&into.id)?;
    if confirmed {
        return Ok(Output::Merged {
            merged: true,
            moved: view.merge(from, into)?,
            from: from.title.clone(),
            into: into.title.clone(),
            source_deleted: !from.is_immutable,
            message: from.is_immutable.then_some("The emptied list stays, because it cannot be deleted."),
            notified: view.call.notified(),
        });
    }
    let reminders = view.contents(from)?;
    Ok(Output::MergePreview {
        merged: false,
        from: from.title.clone(),
        into: into.title.clone(),
        count: reminders.len(),
        would_move: view.briefs(&reminders[..reminders.len().min(MAX_ROWS)]),
        truncated: flag(reminders.len() > MAX_ROWS),
        message: actions::deletion_message(&view.lists, from, "confirmMerge"),
    })
}

fn delete(view: &RemindersView<'_>, list: &Collection, confirmed: bool) -> Result<Output> {
    view.lists.check_mutable(list)?;
    let reminders = view.contents(list)?;
    if confirmed {
        view.delete_list(list)?;
        return Ok(Output::Deleted { deleted: list.title.clone(), notified: view.call.notified() });
    }
    Ok(Output::DeletePreview {
        deleted: false,
        would_delete: list.title.clone(),
        reminders: reminders.len(),
        incomplete: reminders.iter().filter(|reminder| !reminder.completed).count(),
        notice: WouldNotify::after(
            actions::deletion_message(&view.lists, list, "confirmDelete"),
            view.reached(&plain(&reminders), None)?,
        ),
    })
}
