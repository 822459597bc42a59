//! Puts back the recorded states of a change, as a change of its own.

use std::collections::{BTreeSet, HashSet};

use homeport_core::{Error, Result};

use crate::hiding::Access;
use crate::history::{History, PastChange};
use crate::registry::AnyApp;
use crate::state::journal::{Change, Step, Subject};

impl History<'_> {
    pub fn undo(&self, past: &PastChange) -> Result<()> {
        let (call, change) = (self.call, &past.change);
        call.audit("undoes", change.id.as_str());
        call.set_undoes(&change.id);
        let subjects = change.steps.iter().flat_map(|step| &step.subjects);
        let notified: BTreeSet<String> = subjects.flat_map(|subject| subject.notifies.clone()).collect();
        call.approve_notifying(&Vec::from_iter(notified), "undo a change to an item with attendees")?;

        let veiled = |error: Error| {
            match past.access {
            Access::Open => error,
            // A source's error may name the file, and so the title.
            _ => error.reworded("Nothing was undone. The item is read-blocked and may have changed since; the owner can look."),
        }
        };
        let apps = self.apps_to_undo(change).map_err(veiled)?;
        let Err(error) = apps.into_iter().try_for_each(|app| self.restore(change, app)) else {
            return Ok(());
        };
        // Each app is a step of its own, so those that came before the failure go back too.
        let error = veiled(error);
        if call.roll_back_all() {
            return Err(error);
        }
        let cause = if past.access == Access::Open { format!(" {error}") } else { String::new() };
        Err(error
            .reworded(format!("Only part of the change was undone.{cause} Repeat the undo to finish it.")))
    }

    /// Checked for all of it before any is restored, since even a rolled-back write may notify someone. An undo that
    /// was interrupted between two apps has left some of them done.
    fn apps_to_undo(&self, change: &Change) -> Result<Vec<&dyn AnyApp>> {
        let (call, mut waiting, mut undos) = (self.call, Vec::new(), Vec::new());
        let apps = call.gate.registry.apps.iter().map(AsRef::as_ref);
        for app in apps.filter(|app| steps(change, *app).next().is_some()) {
            call.lock(app.id())?;
            if let Some(undo) = call.gate.state.standing_undo(&change.id, app.id().0)? {
                undos.push(undo);
                continue;
            }
            let view = call.quiet_view(app)?;
            steps(change, app).flat_map(|step| &step.subjects).try_for_each(|it| view.check_undo(it))?;
            self.check_unchanged(change, app)?;
            waiting.push(app);
        }
        if waiting.is_empty() {
            undos.dedup();
            return Err(Error::conflict(format!(
                "That change was already undone. To bring it back, undo change {}.",
                undos.join(" and ")
            )));
        }
        Ok(waiting)
    }

    fn restore(&self, change: &Change, app: &dyn AnyApp) -> Result<()> {
        let (call, source, entry_ids) = (self.call, app.restorer()?, self.entry_ids(change, app)?);
        let subjects: Vec<Subject> = steps(change, app).flat_map(|step| step.subjects.clone()).collect();
        call.write_about(app.id(), subjects, |journal| {
            entry_ids.into_iter().try_for_each(|id| {
                let entry = call.gate.state.entry(id)?;
                source.restore(&entry.key, entry.after.as_deref(), entry.before.as_deref(), journal)
            })
        })
    }

    fn check_unchanged(&self, change: &Change, app: &dyn AnyApp) -> Result<()> {
        let (state, source, mut checked) = (&self.call.gate.state, app.restorer()?, HashSet::new());
        for id in self.entry_ids(change, app)? {
            let entry = state.entry(id)?;
            let current = || source.state(&entry.key).map_err(|error| self.call.without_content(error));
            if checked.insert(source.conflict_group(&entry.key)) && current()? != entry.after {
                let mut later = state.changes_after(id)?;
                later.retain(|later| *later != change.id && self.find(later).is_ok());
                let next = match &later[..] {
                    [] => "Edit the item directly.".to_owned(),
                    later => format!(
                        "Undo the later changes first ({}), or edit the item directly.",
                        later.join(", ")
                    ),
                };
                return Err(Error::conflict(format!(
                    "Nothing was undone, because an item has been changed since. {next}"
                )));
            }
        }
        Ok(())
    }

    /// Newest first.
    fn entry_ids(&self, change: &Change, app: &dyn AnyApp) -> Result<Vec<i64>> {
        let by_step = steps(change, app).rev().map(|step| self.call.gate.state.entry_ids(step.id));
        Ok(by_step.collect::<Result<Vec<_>>>()?.concat())
    }
}

fn steps<'c>(change: &'c Change, app: &dyn AnyApp) -> impl DoubleEndedIterator<Item = &'c Step> + use<'c> {
    let name = app.id().0;
    change.steps.iter().filter(move |step| step.app == name)
}
