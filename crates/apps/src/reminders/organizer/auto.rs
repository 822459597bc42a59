//! Routes the inbox in the background.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use homeport_core::OrLog;
use homeport_gate::{Gate, Tool};

use super::ballot::Verdict;
use super::route::{MAX_FAILURES, Route, Vote, is_outage};
use crate::reminders::Reminders;

const FIRST_PASS: Duration = Duration::from_secs(2);
const QUIET: Duration = Duration::from_secs(4);
const INTERVAL: Duration = Duration::from_secs(20);
const LONGEST_WAIT: Duration = Duration::from_secs(600);
const TICK: Duration = Duration::from_secs(1);

/// Runs on its own thread until the daemon stops, so passes never overlap.
pub fn auto_route(gate: &Gate) {
    let (mut seen, mut changed_at) = (None, None::<Instant>);
    let (mut next_pass, mut wait) = (Instant::now() + FIRST_PASS, INTERVAL);
    while !gate.is_stopping() {
        // A source that fails here fails the next pass too, which logs it.
        if let Ok(version) = gate.read_for_job(Route::NAME, |call| call.view::<Reminders>()?.version())
            && seen.replace(version).is_some_and(|before| Some(&before) != seen.as_ref())
        {
            changed_at = Some(Instant::now());
        }
        if Instant::now() >= next_pass || changed_at.is_some_and(|at| at.elapsed() >= QUIET) {
            let is_clean = pass(gate);
            if !is_clean && wait == INTERVAL {
                tracing::warn!(
                    "Automatic routing is held up. Run `homeport call reminders_route` to see why."
                );
            }
            wait = if is_clean { INTERVAL } else { LONGEST_WAIT.min(wait * 2) };
            (next_pass, changed_at) = (Instant::now() + wait, None);
        }
        std::thread::sleep(TICK);
    }
}

/// One reminder at a time, so that each move is its own change and audit line. False if anything must be retried.
fn pass(gate: &Gate) -> bool {
    let (mut asked, mut failures, mut is_clean) = (HashSet::new(), 0, true);
    while failures < MAX_FAILURES {
        let routed = gate.run_job(Route::NAME, |call| {
            let poll = Route::of_one().poll(call, |reminder| !asked.contains(&reminder.id))?;
            let result = poll.carry_out(call, false)?;
            call.audit("auto", true);
            for row in result.proposals.iter().chain(&result.held_back) {
                call.audit("id", row.id.as_str());
                call.audit("votes", row.votes.as_str());
            }
            call.audit("to", result.proposals.first().map(|row| row.list.as_str()));
            is_clean &= result.failed.is_none();
            Ok(poll.votes.into_iter().next())
        });
        let Ok(Some(Vote { reminder, tally })) = routed else { return is_clean && routed.is_ok() };
        asked.insert(reminder.id);
        failures = if is_outage(&tally) { failures + 1 } else { 0 };
        is_clean &= tally
            .or_log("asking the language model")
            .is_some_and(|tally| tally.verdict() != Verdict::AskAgain);
    }
    false
}
