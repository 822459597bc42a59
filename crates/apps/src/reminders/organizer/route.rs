//! `reminders_route`: first the model votes, with no lock held; then the votes are carried out.

use std::collections::HashMap;

use homeport_core::reminders::{Reminder, ReminderPatch};
use homeport_core::source::available;
use homeport_core::text::same_text;
use homeport_core::{Error, ErrorKind, Result};
use homeport_gate::results::list;
use homeport_gate::{App, AppId, Behaviour, Call, Scope, Tool, Transport, Trust};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::OrganizerState;
use super::ballot::{Ballot, Tally, VOTES, Verdict, candidates};
use super::ledger::{Claim, Finding, Ledger, MARK, PlanInput};
use crate::reminders::{Reminders, RemindersView};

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

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Routed {
    dry_run: bool,
    from: String,
    /// The lists that the model chose among.
    destinations: Vec<String>,
    considered: usize,
    routed: usize,
    held: usize,
    /// How many of the owner's corrections the model is shown.
    learned: usize,
    /// Those that all votes agreed on.
    pub(super) proposals: Vec<Proposal>,
    pub(super) held_back: Vec<Proposal>,
    pub(super) failed: Option<Vec<Failure>>,
    /// What the owner did to reminders since they were routed or scheduled.
    corrections: Vec<Finding>,
    message: Option<&'static str>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Proposal {
    pub id: String,
    title: String,
    pub list: String,
    /// Such as `2/3`.
    pub votes: String,
    runner_up: String,
    reason: Option<&'static str>,
    /// Whether it was given low priority.
    marked: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Failure {
    id: String,
    title: String,
    error: String,
}

impl Tool for Route {
    const NAME: &'static str = "reminders_route";
    const DESCRIPTION: &'static str = "File inbox reminders into lists with the local language model. Three agreeing \
        votes move one; otherwise it is held at low priority. Only proposes unless dryRun is false.";
    const APP: Option<AppId> = Some(Reminders::ID);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES;
    type Args = Self;
    type Output = Routed;

    fn run(call: &Call<'_>, args: Self) -> Result<Routed> {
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
        let state = OrganizerState::read(call)?;
        let (input, mut ledger) = state.input()?;
        ledger.reconcile(&input, |_| true);
        let from = state.view.lists.named(&self.from)?;
        let mut excluded = vec![&*from.id];
        for name in &self.exclude_lists {
            let named: Vec<&str> = input
                .lists
                .iter()
                .filter(|list| same_text(&list.title, name))
                .map(|list| &*list.id)
                .collect();
            excluded.extend(if named.is_empty() { vec![&*state.view.lists.named(name)?.id] } else { named });
        }
        let ballot = Ballot::new(&input, &ledger, &excluded)?;
        let mut waiting = candidates(&input, &ledger, from);
        waiting.retain(|reminder| wanted(reminder));
        waiting.truncate(self.limit);

        call.let_others_pass();
        let (mut votes, mut failures) = (Vec::new(), 0);
        for reminder in &waiting {
            let model = available(&state.view.settings.language_model)?;
            let tally = if failures < MAX_FAILURES {
                ballot.vote(&reminder.title, |prompt| {
                    call.check_cancelled().and_then(|()| model.complete(prompt)).map(|reply| reply.text)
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
    pub(super) fn carry_out(&self, call: &Call<'_>, dry_run: bool) -> Result<Routed> {
        let (mut proposals, mut held_back, mut failed) = (Vec::new(), Vec::new(), Vec::new());
        let state = OrganizerState::read(call)?;
        let (learned, corrections) = state.work(|input, ledger| {
            let current: HashMap<&str, &Reminder> = input.reminders.iter().map(|r| (&*r.id, *r)).collect();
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
                        self.apply(&state.view, input, ledger, reminder, tally)?;
                    }
                    Ok((tally.verdict(), row))
                });
                match outcome {
                    Ok((Verdict::Move, row)) => proposals.push(row),
                    Ok((_, row)) => held_back.push(row),
                    Err(error) => failed.push(Failure {
                        id: asked.id.clone(),
                        title: asked.title.clone(),
                        error: error.to_string(),
                    }),
                }
            }
            Ok(ledger.visible_corrections(input).len())
        })?;
        Ok(Routed {
            dry_run,
            from: self.from.clone(),
            destinations: self.destinations.iter().map(|(_, name)| name.clone()).collect(),
            considered: self.votes.len(),
            routed: proposals.len(),
            held: held_back.len(),
            learned,
            proposals,
            held_back,
            failed: list(failed),
            corrections,
            message: match self.votes.is_empty() {
                true => Some("Nothing is waiting to be routed."),
                false => dry_run.then_some("Nothing was routed. Repeat with `dryRun: false` to go ahead."),
            },
        })
    }

    fn row(&self, reminder: &Reminder, tally: Tally, dry_run: bool) -> Proposal {
        let reason = match tally.verdict() {
            Verdict::Move => None,
            Verdict::Hold => Some("The votes differed."),
            Verdict::AskAgain => Some("Some votes were lost; it will be asked about again."),
        };
        Proposal {
            id: reminder.id.clone(),
            title: reminder.title.clone(),
            list: self.destinations[tally.winner].1.clone(),
            votes: format!("{}/{VOTES}", tally.votes),
            runner_up: self.runner_up(tally).to_owned(),
            reason,
            marked: reason.map(|_| !dry_run && tally.verdict() == Verdict::Hold && reminder.priority == 0),
        }
    }

    fn runner_up(&self, tally: Tally) -> &str {
        tally.runner_up.map_or("", |index| &self.destinations[index].1)
    }

    fn apply(
        &self,
        view: &RemindersView<'_>,
        input: &PlanInput<'_>,
        ledger: &mut Ledger,
        reminder: &Reminder,
        tally: Tally,
    ) -> Result<()> {
        let gone =
            || Error::conflict("Its list went away while the model was thinking, so it was left alone.");
        let to = input.list(&self.destinations[tally.winner].0).ok_or_else(gone)?;
        let claim = match tally.verdict() {
            Verdict::AskAgain => return Ok(()),
            Verdict::Move => {
                let moved = view.update(
                    reminder,
                    ReminderPatch { list_id: Some(to.id.clone()), ..ReminderPatch::default() },
                )?;
                // Some sources give a moved reminder a new id.
                if let Some(earlier) = ledger.claims.remove(&reminder.id) {
                    ledger.claims.insert(moved.id.clone(), earlier);
                }
                let claim = ledger.claim(&moved, input);
                claim.routed_to = Some(to.title.clone());
                claim
            }
            Verdict::Hold => {
                let is_unmarked = reminder.priority == 0;
                if is_unmarked {
                    view.update(
                        reminder,
                        ReminderPatch { priority: Some(MARK), ..ReminderPatch::default() },
                    )?;
                }
                let claim = ledger.claim(reminder, input);
                claim.captured_in = Some(self.from.clone());
                (claim.proposed_list, claim.routed_to) = (Some(to.title.clone()), None);
                claim.marked_low_priority = is_unmarked;
                claim
            }
        };
        // Undoing an automatic move stays a correction, or the next pass would make it again.
        claim.routed_by = (view.call.caller.transport != Transport::Observer).then(|| view.call.change_id());
        claim.confidence = Some(tally.votes as f64 / VOTES as f64);
        claim.runner_up = Some(self.runner_up(tally).to_owned());
        Ok(())
    }
}

/// Whether the model did not answer at all, as opposed to answering nonsense about one title.
pub(super) fn is_outage(tally: &Result<Tally>) -> bool {
    tally.as_ref().is_err_and(|error| error.kind() != ErrorKind::Invalid)
}
