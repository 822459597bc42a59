//! `changes_list` and `changes_undo`, on the write journal.

mod undo;
mod visibility;

use homeport_core::Result;
use homeport_core::notes::guard::Access;
use homeport_core::source::App;
use homeport_core::time::{TypedDate, Window, render_instant};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use visibility::Sight;
pub use visibility::is_hidden;

use crate::call::Call;
use crate::caller::Transport;
use crate::paging::{self, Cursor};
use crate::state::journal::Change;
use crate::tool::{Behaviour, Entry, Scope, Tool, Trust};
use crate::tools::shape::count;

pub const TOOLS: &[Entry] = &[Entry::of::<ChangesList>(), Entry::of::<undo::ChangesUndo>()];

const ITEMS_SHOWN: usize = 10;

struct ChangesList;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    since: Option<TypedDate>,
    #[serde(default = "count::<20>")]
    limit: usize,
    cursor: Option<Cursor>,
}

impl Tool for ChangesList {
    const NAME: &'static str = "changes_list";
    const DESCRIPTION: &'static str = "This device's writes of the last 30 days, newest first, each with the `changeId` that changes_undo takes.";
    const APP: Option<App> = None;
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = Args;

    fn run(call: &Call<'_>, args: Args) -> Result<Value> {
        let window = Window::between(args.since, None, call.zone());
        let mut changes = call.server.state.changes(own_account(call).as_deref(), call.now())?;
        let sight = Sight::new(call);
        changes.retain(|change| window.contains(change.at) && sight.of(change) > Access::Hidden);
        Ok(paging::page("changes", &changes, args.limit, args.cursor, |change| {
            view(call, change, sight.of(change))
        }))
    }
}

/// Whose changes the caller may see and undo. The owner's command line reaches everyone's.
fn own_account(call: &Call<'_>) -> Option<String> {
    (call.caller.transport != Transport::CommandLine).then(|| call.caller.account())
}

fn view(call: &Call<'_>, change: &Change, access: Access) -> Value {
    let items: Vec<_> = change
        .steps
        .iter()
        .flat_map(|step| step.subjects.iter().map(|subject| (step.app, subject)))
        .collect();
    let shown = items.iter().take(ITEMS_SHOWN).map(|(app, subject)| match access {
        Access::Open => json!({ "source": app, "id": subject.id, "title": subject.title }),
        _ => json!({ "source": app, "id": subject.id, "titleWithheld": true }),
    });
    let mut view = json!({
        "changeId": change.id,
        "tool": change.tool,
        "at": render_instant(change.at, call.zone()),
        "items": shown.collect::<Vec<_>>(),
    });
    let optional = [
        ("itemCount", (items.len() > ITEMS_SHOWN).then(|| items.len().into())),
        (
            "device",
            change.account.strip_prefix("device:").filter(|_| call.caller.device.is_none()).map(Value::from),
        ),
        ("undoes", change.undoes.clone().map(Value::from)),
        ("undoneBy", standing_undo(call, &change.id).ok().flatten().map(Value::from)),
        ("undoCannotRestore", Some(losses(change)).filter(|losses| !losses.is_empty()).map(Value::from)),
    ];
    for (key, value) in optional.into_iter().filter_map(|(key, value)| Some((key, value?))) {
        view[key] = value;
    }
    view
}

/// The undo of this change, unless that was itself undone.
pub fn standing_undo(call: &Call<'_>, change_id: &str) -> Result<Option<String>> {
    let mut chain: Vec<String> = Vec::new();
    while let Some(undo) = call.server.state.undone_by(chain.last().map_or(change_id, String::as_str))? {
        chain.push(undo);
    }
    Ok((chain.len() % 2 == 1).then(|| chain.swap_remove(0)))
}

fn losses(change: &Change) -> Vec<String> {
    let losses: std::collections::BTreeSet<_> = change.steps.iter().flat_map(|step| &step.losses).collect();
    losses.into_iter().cloned().collect()
}
