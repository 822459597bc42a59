//! The contract suite. It speaks only in tool calls, so the same checks run on folders, DAV servers and Apple's
//! frameworks, and it writes only inside calendars, lists and cards of its own.

mod calendar;
mod contacts;
mod reminders;
mod scratch;

use std::fmt;

use homeport_core::source::Status;
use homeport_core::{Error, Result};
use homeport_gate::{App, AppId, Gate};
use scratch::{Checked, Scratch};

use crate::calendar::Calendar;
use crate::contacts::Contacts;
use crate::reminders::Reminders;

/// The names of runs whose scratch items may still exist.
const UNFINISHED_RUNS: &str = "selftest";

type Check = (&'static str, fn(&Scratch<'_>) -> Checked);

/// Runs every check on the configured sources. It also clears up after a run that was interrupted.
pub fn run(gate: &Gate) -> Result<Report> {
    let running = gate.try_lock("selftest")?;
    let _running =
        running.ok_or_else(|| Error::unavailable("Another self-test is running. Wait for it to end."))?;
    let scratch = Scratch::new(gate);
    gate.remember(UNFINISHED_RUNS, &[&scratch.name], true)?;
    let runs = gate.remembered(UNFINISHED_RUNS)?;
    let runs: Vec<&str> = runs.iter().map(String::as_str).collect();

    let suites = [
        (Calendar::ID, calendar::CHECKS),
        (Reminders::ID, reminders::CHECKS),
        (Contacts::ID, contacts::CHECKS),
    ];
    let (mut report, mut all_removed) = (Report { lines: Vec::new() }, true);
    let capabilities = gate.capabilities();
    for (app, checks) in suites {
        let status = capabilities.iter().find(|(name, _)| *name == app.0).map(|(_, status)| status);
        let is_served = gate.tools().iter().any(|tool| tool.app == Some(app));
        if !is_served || status.is_none_or(|status| matches!(status, Status::Unconfigured(_))) {
            report.lines.push(Line { app, check: "is not set up", outcome: None });
            continue;
        }
        for (index, (check, body)) in checks.iter().enumerate() {
            // The first check makes what the others work in.
            if !report.add(app, check, body(&scratch)) && index == 0 {
                break;
            }
        }
        all_removed &= report.add(app, "removes what the test made", scratch.remove(app, &runs));
    }
    if all_removed {
        gate.remember(UNFINISHED_RUNS, &runs, false)?;
    }
    Ok(report)
}

/// Prints without personal data, so that it can be pasted into a bug report.
pub struct Report {
    lines: Vec<Line>,
}

struct Line {
    app: AppId,
    check: &'static str,
    /// `None` if skipped.
    outcome: Option<Checked>,
}

impl Report {
    /// A run that checked nothing has not passed.
    pub fn passed(&self) -> bool {
        self.count(true) > 0 && self.count(false) == 0
    }

    fn count(&self, passed: bool) -> usize {
        self.lines
            .iter()
            .filter(|line| line.outcome.as_ref().is_some_and(|outcome| outcome.is_ok() == passed))
            .count()
    }

    fn add(&mut self, app: AppId, check: &'static str, outcome: Checked) -> bool {
        let passed = outcome.is_ok();
        self.lines.push(Line { app, check, outcome: Some(outcome) });
        passed
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Line { app, check, outcome } in &self.lines {
            match outcome {
                None => writeln!(f, "skip  {}: {check}", app.0),
                Some(Ok(())) => writeln!(f, "ok    {}: {check}", app.0),
                Some(Err(why)) => writeln!(f, "FAIL  {}: {check}\n        {why}", app.0),
            }?;
        }
        let (version, system) = (env!("CARGO_PKG_VERSION"), std::env::consts::OS);
        write!(f, "{} passed, {} failed (Homeport {version}, {system})", self.count(true), self.count(false))
    }
}
