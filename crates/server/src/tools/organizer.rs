//! `reminders_route` and `reminders_schedule`, and the desk that both work at.

mod auto;
mod route;
mod schedule;

use std::path::PathBuf;

pub use auto::auto_route;
use homeport_core::collection::Collection;
use homeport_core::organizer::ledger::{Finding, Ledger, Scene};
use homeport_core::reminders::{Reminder, ReminderPatch};
use homeport_core::source::{App, Snapshot};
use homeport_core::{Error, Result};
use homeport_system::files;

use super::agenda::Visible;
use super::changes::standing_undo;
use super::reminders::{is_visible, update};
use crate::call::Call;
use crate::tool::Entry;

pub const TOOLS: &[Entry] = &[Entry::of::<route::Route>(), Entry::of::<schedule::Schedule>()];

/// The lists, reminders and ledger, read under the reminders' write lock, which holds against other processes too.
struct Desk {
    lists: Visible,
    hidden_lists: Vec<Collection>,
    reminders: Snapshot<Reminder>,
    ledger: Ledger,
}

impl Desk {
    fn read(call: &Call<'_>) -> Result<Desk> {
        let source = call.reminders()?;
        call.lock(App::Reminders)?;
        let ledger = files::read_json(&ledger_path(call)).map_err(|error| {
            // The parser's own words may quote a title.
            Error::new(error.kind(), format!(
                "{} cannot be read as the record of pins and corrections, so nothing was done. Repair it, or move it \
                 away to start afresh.",
                ledger_path(call).display()
            ))
        })?;
        let (lists, reminders) = (Visible::lists(call)?, source.reminders()?);
        lists.pass_on(call, &reminders.warnings);
        let mut hidden_lists = source.collections()?.items;
        hidden_lists.retain(|list| lists.get(&list.id).is_none());
        Ok(Desk { lists, hidden_lists, reminders, ledger: ledger.unwrap_or_default() })
    }

    fn scene<'a>(&'a self, call: &'a Call<'_>) -> Scene<'a> {
        let is_visible = |reminder: &&Reminder| is_visible(call, &self.lists, reminder);
        let (reminders, hidden_reminders) =
            self.reminders.items.iter().map(|reminder| &***reminder).partition(is_visible);
        Scene {
            lists: &self.lists.all,
            hidden_lists: self.hidden_lists.iter().collect(),
            reminders,
            hidden_reminders,
            hidden_names: &call.hidden().lists,
            is_complete: self.reminders.warnings.is_empty(),
            now: call.now(),
            title_hash: |title| homeport_system::sha256_hex(title)[..16].to_owned(),
        }
    }

    /// The ledger without the claims of changes that were undone.
    fn standing_ledger(&self, call: &Call<'_>) -> Result<Ledger> {
        let mut ledger = self.ledger.clone();
        ledger.forget_undone(|change_id| Ok(standing_undo(call, change_id)?.is_some()))?;
        Ok(ledger)
    }

    /// Reconciles the ledger, lets `work` act, and saves the ledger whether or not that succeeds.
    fn work<T>(
        &self,
        call: &Call<'_>,
        work: impl FnOnce(&Scene<'_>, &mut Ledger) -> Result<T>,
    ) -> Result<(T, Vec<Finding>)> {
        let (scene, mut ledger) = (self.scene(call), self.standing_ledger(call)?);
        let findings = ledger.reconcile(&scene, |marked| {
            let cleared = update(
                call,
                &self.lists,
                marked,
                ReminderPatch { priority: Some(0), ..ReminderPatch::default() },
            );
            cleared
                .inspect_err(|error| call.warn(format!("A low-priority mark could not be cleared: {error}")))
                .is_ok()
        });
        let result = work(&scene, &mut ledger);
        if ledger != self.ledger {
            files::replace(&ledger_path(call), format!("{:#}\n", serde_json::json!(ledger)).as_bytes())?;
        }
        Ok((result?, findings))
    }
}

fn ledger_path(call: &Call<'_>) -> PathBuf {
    call.settings().home.join("organizer-state.json")
}
