//! Routes the inbox in the background.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use homeport_core::organizer::route::Verdict;
use serde_json::json;

use super::route::{MAX_FAILURES, Route, is_outage};
use crate::Server;
use crate::tool::Tool;

const FIRST_PASS: Duration = Duration::from_secs(2);
const QUIET: Duration = Duration::from_secs(4);
const INTERVAL: Duration = Duration::from_secs(20);
const LONGEST_WAIT: Duration = Duration::from_secs(600);
const TICK: Duration = Duration::from_secs(1);

/// Runs on its own thread until the daemon stops, so passes never overlap.
pub fn auto_route(server: &Server) {
    let Ok(source) = &server.sources.reminders else { return };
    let (mut seen, mut changed_at) = (None, None::<Instant>);
    let (mut next_pass, mut wait) = (Instant::now() + FIRST_PASS, INTERVAL);
    while !server.is_stopping() {
        if let Ok(snapshot) = source.reminders()
            && seen
                .replace(snapshot.items.clone())
                .is_some_and(|before| !Arc::ptr_eq(&before, &snapshot.items))
        {
            changed_at = Some(Instant::now());
        }
        if Instant::now() >= next_pass || changed_at.is_some_and(|at| at.elapsed() >= QUIET) {
            let is_clean = pass(server);
            if !is_clean && wait == INTERVAL {
                eprintln!("Automatic routing is held up. Run `homeport call reminders_route` to see why.");
            }
            wait = if is_clean { INTERVAL } else { LONGEST_WAIT.min(wait * 2) };
            (next_pass, changed_at) = (Instant::now() + wait, None);
        }
        std::thread::sleep(TICK);
    }
}

/// One reminder at a time, so that each move is its own change and audit line. False if anything must be retried.
fn pass(server: &Server) -> bool {
    let (mut asked, mut failures, mut is_clean) = (HashSet::new(), 0, true);
    while failures < MAX_FAILURES {
        let mut last = None;
        let reply = server.run_job(Route::NAME, |call| {
            let poll = Route::of_one().poll(call, |reminder| !asked.contains(&reminder.id))?;
            last = poll.votes.first().map(|vote| (vote.reminder.id.clone(), vote.tally.clone()));
            let result = poll.carry_out(call, false)?;
            call.audit("auto", true);
            for row in [&result["proposals"][0], &result["heldBack"][0]] {
                call.audit("id", row["id"].clone());
                call.audit("votes", row["votes"].clone());
            }
            call.audit("to", result["proposals"][0]["list"].clone());
            is_clean &= result.get("failed").is_none();
            Ok(json!({}))
        });
        let (Ok(_), Some((id, tally))) = (reply.parse(), last) else {
            return is_clean && reply.parse().is_ok();
        };
        asked.insert(id);
        failures = if is_outage(&tally) { failures + 1 } else { 0 };
        is_clean &= tally.is_ok_and(|tally| tally.verdict() != Verdict::AskAgain);
    }
    false
}
