//! The contract suite. It speaks only in tool calls, so the same checks run on folders, DAV servers and Apple's
//! frameworks, and it writes only inside calendars, lists and cards of its own.

mod calendar;
mod contacts;
mod reminders;
mod scratch;

use std::fmt;
use std::time::Duration;

use homeport_core::source::{App, Status};
use homeport_core::{Error, Result};
use scratch::{Checked, Scratch};

use crate::server::Server;

/// The names of runs whose scratch items may still exist.
const UNFINISHED_RUNS: &str = "selftest";

type Check = (&'static str, fn(&Scratch<'_>) -> Checked);

/// Runs every check on the configured sources. It also clears up after a run that was interrupted.
pub fn run(server: &Server) -> Result<Report> {
    let running = server.state.lock("selftest", Duration::ZERO)?;
    let _running =
        running.ok_or_else(|| Error::unavailable("Another self-test is running. Wait for it to end."))?;
    let scratch = Scratch::new(server);
    server.state.remember(UNFINISHED_RUNS, &[&scratch.name], true)?;
    let runs = server.state.summary()?.remembered.get(UNFINISHED_RUNS).cloned().unwrap_or_default();
    let runs: Vec<&str> = runs.iter().map(String::as_str).collect();

    let suites = [
        (App::Calendar, calendar::CHECKS),
        (App::Reminders, reminders::CHECKS),
        (App::Contacts, contacts::CHECKS),
    ];
    let (mut report, mut all_removed) = (Report { lines: Vec::new() }, true);
    for (app, checks) in suites {
        let source = server
            .sources
            .all()
            .into_iter()
            .find_map(|(name, _, source)| source.ok().filter(|_| name == app.name()));
        let is_served = server.tools().iter().any(|tool| tool.app == Some(app));
        if !is_served || source.is_none_or(|source| matches!(source.status(), Status::Unconfigured(_))) {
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
        server.state.remember(UNFINISHED_RUNS, &runs, false)?;
    }
    Ok(report)
}

/// Prints without personal data, so that it can be pasted into a bug report.
pub struct Report {
    lines: Vec<Line>,
}

struct Line {
    app: App,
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

    fn add(&mut self, app: App, check: &'static str, outcome: Checked) -> bool {
        let passed = outcome.is_ok();
        self.lines.push(Line { app, check, outcome: Some(outcome) });
        passed
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Line { app, check, outcome } in &self.lines {
            match outcome {
                None => writeln!(f, "skip  {}: {check}", app.name()),
                Some(Ok(())) => writeln!(f, "ok    {}: {check}", app.name()),
                Some(Err(why)) => writeln!(f, "FAIL  {}: {check}\n        {why}", app.name()),
            }?;
        }
        let (version, system) = (env!("CARGO_PKG_VERSION"), std::env::consts::OS);
        write!(f, "{} passed, {} failed (Homeport {version}, {system})", self.count(true), self.count(false))
    }
}
