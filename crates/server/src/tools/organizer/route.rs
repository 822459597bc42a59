//! `reminders_route`: first the model votes, with no lock held; then the votes are carried out.

use std::collections::HashMap;

use homeport_core::organizer::ledger::{Claim, Ledger, MARK, Scene};
use homeport_core::organizer::route::{Ballot, Tally, VOTES, Verdict, candidates};
use homeport_core::reminders::{Reminder, ReminderPatch};
use homeport_core::source::App;
use homeport_core::{Error, ErrorKind, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Desk;
use crate::call::Call;
use crate::caller::Transport;
use crate::tool::{Behaviour, Scope, Tool, Trust};
use crate::tools::agenda::Visible;
use crate::tools::reminders::update;

/// A model that fails for this many reminders in a row is not asked about the rest.
pub(super) const MAX_FAILURES: usize = 3;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Route {
    dry_run: bool,
    /// The list to empty.
    from: String,
    limit: usize,
    /// Lists never to move into.
    exclude_lists: Vec<String>,
    /// Ignored.
    #[serde(rename = "marginThreshold")]
    _margin_threshold: Option<f64>,
}

impl Default for Route {
    fn default() -> Self {
        Route {
            dry_run: true,
            from: "Inbox".into(),
            limit: 25,
            exclude_lists: Vec::new(),
            _margin_threshold: None,
        }
    }
}

impl Tool for Route {
    const NAME: &'static str = "reminders_route";
    const DESCRIPTION: &'static str = "File inbox reminders into lists with the local language model. Three agreeing \
        votes move one; otherwise it is held at low priority. Only proposes unless dryRun is false.";
    const APP: Option<App> = Some(App::Reminders);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES;
    type Args = Self;

    fn run(call: &Call<'_>, args: Self) -> Result<Value> {
        let poll = args.poll(call, |_| true)?;
        if poll.votes.iter().all(|vote| vote.tally.is_err())
            && let Some(Vote { tally: Err(error), .. }) = poll.votes.first()
        {
            return Err(error.clone().context("No reminder was routed"));
        }
        poll.carry_out(call, args.dry_run)
    }
}

impl Route {
    pub(super) fn of_one() -> Route {
        Route { limit: 1, ..Route::default() }
    }

    /// Asks the model about the candidates that pass `wanted`. Changes nothing.
    pub(super) fn poll(&self, call: &Call<'_>, wanted: impl Fn(&Reminder) -> bool) -> Result<Poll> {
        let desk = Desk::read(call)?;
        let (scene, mut ledger) = (desk.scene(call), desk.standing_ledger(call)?);
        ledger.reconcile(&scene, |_| true);
        let from = desk.lists.named(&self.from)?;
        let mut excluded = vec![&*from.id];
        for name in &self.exclude_lists {
            let named: Vec<&str> =
                scene.lists.iter().filter(|list| list.title == *name).map(|list| &*list.id).collect();
            excluded.extend(if named.is_empty() { vec![&*desk.lists.named(name)?.id] } else { named });
        }
        let ballot = Ballot::new(&scene, &ledger, &excluded)?;
        let mut waiting = candidates(&scene, &ledger, from);
        waiting.retain(|reminder| wanted(reminder));
        waiting.truncate(self.limit);

        call.let_others_pass();
        let (mut votes, mut failures) = (Vec::new(), 0);
        for reminder in &waiting {
            let model = call.language_model()?;
            let tally = if failures < MAX_FAILURES {
                ballot.vote(&reminder.title, |prompt| {
                    call.check_cancelled().and_then(|()| model.complete(prompt))
                })
            } else {
                Err(Error::unavailable(
                    "The language model kept failing, so it was not asked. Try again later.",
                ))
            };
            call.check_cancelled()?;
            failures = if is_outage(&tally) { failures + 1 } else { 0 };
            votes.push(Vote { reminder: (*reminder).clone(), tally });
            call.client.progress(votes.len() as f64, Some(waiting.len() as f64));
        }
        let destinations = ballot.destinations.into_iter().map(|to| (to.list.id.clone(), to.name)).collect();
        Ok(Poll { from: from.title.clone(), destinations, votes })
    }
}

pub(super) struct Poll {
    from: String,
    /// Each list's id, and its name as the model saw it.
    destinations: Vec<(String, String)>,
    pub votes: Vec<Vote>,
}

pub(super) struct Vote {
    /// As it was when the model was asked.
    pub reminder: Reminder,
    pub tally: Result<Tally>,
}

impl Poll {
    pub(super) fn carry_out(&self, call: &Call<'_>, dry_run: bool) -> Result<Value> {
        let (mut proposals, mut held_back, mut failed) = (Vec::new(), Vec::new(), Vec::new());
        let desk = Desk::read(call)?;
        let (learned, corrections) = desk.work(call, |scene, ledger| {
            let current: HashMap<&str, &Reminder> = scene.reminders.iter().map(|r| (&*r.id, *r)).collect();
            for Vote { reminder: asked, tally } in &self.votes {
                // Deleted or hidden meanwhile.
                let Some(&reminder) = current.get(&*asked.id) else { continue };
                let is_settled = ledger.claims.get(&asked.id).is_some_and(Claim::is_settled);
                let outcome = tally.clone().and_then(|tally| {
                    if is_settled
                        || reminder.completed
                        || (&reminder.title, &reminder.list_id) != (&asked.title, &asked.list_id)
                    {
                        return Err(Error::conflict(
                            "It changed while the model was thinking, so it was left alone.",
                        ));
                    }
                    let row = self.row(reminder, tally, dry_run);
                    if !dry_run {
                        self.apply(call, &desk.lists, scene, ledger, reminder, tally)?;
                    }
                    Ok((tally.verdict(), row))
                });
                match outcome {
                    Ok((Verdict::Move, row)) => proposals.push(row),
                    Ok((_, row)) => held_back.push(row),
                    Err(error) => failed
                        .push(json!({ "id": asked.id, "title": asked.title, "error": error.to_string() })),
                }
            }
            Ok(ledger.visible_corrections(scene).len())
        })?;
        let mut result = json!({
            "dryRun": dry_run,
            "from": self.from,
            "destinations": self.destinations.iter().map(|(_, name)| name.as_str()).collect::<Value>(),
            "considered": self.votes.len(),
            "routed": proposals.len(),
            "held": held_back.len(),
            "learned": learned,
            "proposals": proposals,
            "heldBack": held_back,
            "corrections": corrections,
        });
        if !failed.is_empty() {
            result["failed"] = failed.into();
        }
        if self.votes.is_empty() {
            result["message"] = "Nothing is waiting to be routed.".into();
        } else if dry_run {
            result["message"] = "Nothing was routed. Repeat with `dryRun: false` to go ahead.".into();
        }
        Ok(result)
    }

    fn row(&self, reminder: &Reminder, tally: Tally, dry_run: bool) -> Value {
        let mut row = json!({
            "id": reminder.id,
            "title": reminder.title,
            "list": self.destinations[tally.winner].1,
            "votes": format!("{}/{VOTES}", tally.votes),
            "runnerUp": self.runner_up(tally),
        });
        let reason = match tally.verdict() {
            Verdict::Move => return row,
            Verdict::Hold => "The votes differed.",
            Verdict::AskAgain => "Some votes were lost; it will be asked about again.",
        };
        row["reason"] = reason.into();
        row["marked"] = (!dry_run && tally.verdict() == Verdict::Hold && reminder.priority == 0).into();
        row
    }

    fn runner_up(&self, tally: Tally) -> &str {
        tally.runner_up.map_or("", |index| &self.destinations[index].1)
    }

    fn apply(
        &self,
        call: &Call<'_>,
        lists: &Visible,
        scene: &Scene<'_>,
        ledger: &mut Ledger,
        reminder: &Reminder,
        tally: Tally,
    ) -> Result<()> {
        let gone =
            || Error::conflict("Its list went away while the model was thinking, so it was left alone.");
        let to = scene.list(&self.destinations[tally.winner].0).ok_or_else(gone)?;
        let claim = match tally.verdict() {
            Verdict::AskAgain => return Ok(()),
            Verdict::Move => {
                let moved = update(
                    call,
                    lists,
                    reminder,
                    ReminderPatch { list_id: Some(to.id.clone()), ..ReminderPatch::default() },
                )?;
                // Some sources give a moved reminder a new id.
                if let Some(earlier) = ledger.claims.remove(&reminder.id) {
                    ledger.claims.insert(moved.id.clone(), earlier);
                }
                let claim = ledger.claim(&moved, scene);
                claim.routed_to = Some(to.title.clone());
                claim
            }
            Verdict::Hold => {
                let is_unmarked = reminder.priority == 0;
                if is_unmarked {
                    update(
                        call,
                        lists,
                        reminder,
                        ReminderPatch { priority: Some(MARK), ..ReminderPatch::default() },
                    )?;
                }
                let claim = ledger.claim(reminder, scene);
                claim.captured_in = Some(self.from.clone());
                (claim.proposed_list, claim.routed_to) = (Some(to.title.clone()), None);
                claim.marked_low_priority = is_unmarked;
                claim
            }
        };
        // Undoing an automatic move stays a correction, or the next pass would make it again.
        claim.routed_by = (call.caller.transport != Transport::Observer).then(|| call.change_id());
        claim.confidence = Some(tally.votes as f64 / VOTES as f64);
        claim.runner_up = Some(self.runner_up(tally).to_owned());
        Ok(())
    }
}

/// Whether the model did not answer at all, as opposed to answering nonsense about one title.
pub(super) fn is_outage(tally: &Result<Tally>) -> bool {
    tally.as_ref().is_err_and(|error| error.kind() != ErrorKind::Invalid)
}
