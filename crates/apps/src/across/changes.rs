//! `changes_list` and `changes_undo`, on the write journal.

use homeport_core::time::{TypedDate, Window, render_instant};
use homeport_core::{OrLog, Result};
use homeport_gate::arguments::count;
use homeport_gate::history::{History, PastChange};
use homeport_gate::paging::{self, Cursor, Page};
use homeport_gate::results::{Json, flag, list};
use homeport_gate::{AppId, Behaviour, Call, Scope, Tool, Trust};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

const ITEMS_SHOWN: usize = 10;

pub struct ChangesList;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListArgs {
    since: Option<TypedDate>,
    #[serde(default = "count::<20>")]
    limit: usize,
    cursor: Option<Cursor>,
}

#[derive(Serialize, JsonSchema)]
pub struct Changes {
    changes: Vec<Json<ChangeRow>>,
    #[serde(flatten)]
    page: Page,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ChangeRow {
    change_id: String,
    tool: String,
    at: String,
    /// The first ten things that it wrote.
    items: Vec<ItemRow>,
    /// How many it wrote, if more than ten.
    item_count: Option<usize>,
    /// Which device made it, on the owner's command line.
    device: Option<String>,
    /// The change that this one took back.
    undoes: Option<String>,
    undone_by: Option<String>,
    undo_cannot_restore: Option<Vec<String>>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ItemRow {
    /// Its app.
    source: String,
    id: String,
    title: Option<String>,
    /// The item is read-blocked or sealed.
    title_withheld: Option<bool>,
}

impl Tool for ChangesList {
    const NAME: &'static str = "changes_list";
    const DESCRIPTION: &'static str = "This device's writes of the last 30 days, newest first, each with the `changeId` that changes_undo takes.";
    const APP: Option<AppId> = None;
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = ListArgs;
    type Output = Changes;

    fn run(call: &Call<'_>, args: ListArgs) -> Result<Changes> {
        let history = History::of(call);
        let all = history.since(Window::between(args.since, None, call.zone()).start)?;
        let (changes, page) = paging::page(&all, args.limit, args.cursor, |change| {
            Json::from(ChangeRow {
                change_id: change.id().to_owned(),
                tool: change.tool().to_owned(),
                at: render_instant(change.at(), call.zone()),
                items: items(change),
                item_count: Some(change.items().count()).filter(|count| *count > ITEMS_SHOWN),
                device: change.device().filter(|_| call.caller.device.is_none()).map(str::to_owned),
                undoes: change.undoes().map(str::to_owned),
                undone_by: history.undone_by(change).or_log("reading the journal").flatten(),
                undo_cannot_restore: list(change.losses()),
            })
        });
        Ok(Changes { changes, page })
    }
}

pub struct ChangesUndo;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UndoArgs {
    /// From a write's result or changes_list.
    change_id: String,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Undone {
    undone: bool,
    /// The change that was taken back.
    undoes: String,
    tool: String,
    /// The first ten things that it had written.
    items: Vec<ItemRow>,
    not_restored: Option<Vec<String>>,
    /// Whom the calendar server tells.
    notified: Option<Vec<String>>,
}

impl Tool for ChangesUndo {
    const NAME: &'static str = "changes_undo";
    const DESCRIPTION: &'static str = "Take back one write, whole. Refuses if an item was changed since, so undo later writes first. An undo can itself be undone.";
    const APP: Option<AppId> = None;
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES.open_world();
    type Args = UndoArgs;
    type Output = Undone;

    fn run(call: &Call<'_>, args: UndoArgs) -> Result<Undone> {
        let history = History::of(call);
        let change = history.find(args.change_id.trim())?;
        history.undo(&change)?;
        let (undoes, tool) = (change.id().to_owned(), change.tool().to_owned());
        Ok(Undone {
            undone: true,
            undoes,
            tool,
            items: items(&change),
            not_restored: list(change.losses()),
            notified: call.notified(),
        })
    }
}

fn items(change: &PastChange) -> Vec<ItemRow> {
    let rows = change.items().take(ITEMS_SHOWN).map(|item| ItemRow {
        source: item.app.to_owned(),
        id: item.id.to_owned(),
        title: item.title.map(str::to_owned),
        title_withheld: flag(item.title.is_none()),
    });
    rows.collect()
}
