//! Routing and scheduling of reminders: the two tools, their planners, and the ledger of what they did.

mod auto;
mod ballot;
mod ledger;
mod planner;
mod route;
mod schedule;
mod settings;

use std::path::PathBuf;

use homeport_core::Result;
use homeport_core::reminders::ReminderPatch;
use homeport_gate::history::History;
use homeport_gate::{App, Call};
use homeport_system::files;
use ledger::{Finding, Ledger, PlanInput};

use super::{Reminders, RemindersView};

pub use auto::auto_route;
pub use route::Route;
pub use schedule::Schedule;

/// The reminders and the ledger, read under the reminders' write lock, which holds against other processes too.
struct OrganizerState<'a> {
    view: RemindersView<'a>,
    ledger: Ledger,
}

impl<'a> OrganizerState<'a> {
    fn read(call: &'a Call<'a>) -> Result<Self> {
        call.lock(Reminders::ID)?;
        let view = call.view::<Reminders>()?;
        let ledger = files::read_json(&ledger_path(call)).map_err(|error| {
            // The parser's own words may quote a title.
            error.reworded(format!(
                "{} cannot be read as the record of pins and corrections, so nothing was done. Repair it, or move it \
                 away to start afresh.",
                ledger_path(call).display()
            ))
        })?;
        Ok(Self { view, ledger: ledger.unwrap_or_default() })
    }

    /// What to plan with, and the ledger without the claims of changes that were undone.
    fn input(&self) -> Result<(PlanInput<'_>, Ledger)> {
        let (view, history, mut ledger) = (&self.view, History::of(self.view.call), self.ledger.clone());
        ledger.forget_undone(|change_id| history.is_undone(change_id, Reminders::ID))?;
        let ((reminders, hidden), is_complete) = (view.to_organize()?, view.is_complete()?);
        Ok((
            PlanInput { lists: &view.lists.all, reminders, hidden, is_complete, now: view.call.now() },
            ledger,
        ))
    }

    /// Reconciles the ledger, lets `work` act, and saves the ledger whether or not that succeeds.
    fn work<T>(
        &self,
        work: impl FnOnce(&PlanInput<'_>, &mut Ledger) -> Result<T>,
    ) -> Result<(T, Vec<Finding>)> {
        let (call, (input, mut ledger)) = (self.view.call, self.input()?);
        let findings = ledger.reconcile(&input, |marked| {
            let cleared =
                self.view.update(marked, ReminderPatch { priority: Some(0), ..ReminderPatch::default() });
            cleared
                .inspect_err(|error| call.warn(format!("A low-priority mark could not be cleared: {error}")))
                .is_ok()
        });
        let result = work(&input, &mut ledger);
        if ledger != self.ledger {
            files::replace(&ledger_path(call), format!("{:#}\n", serde_json::json!(ledger)).as_bytes())?;
        }
        Ok((result?, findings))
    }
}

fn ledger_path(call: &Call<'_>) -> PathBuf {
    call.settings().home.join("organizer-state.json")
}
