//! Every tool through every transport, warm and cold, and the memory that this takes.

use homeport_invented::Result;
use homeport_testkit::{Home, ToolReply};
use serde_json::{Value, json};

use super::jobs::{Job, READS, TRANSCRIBE, WRITES};
use super::library::{Library, Scale, address};
use super::measure::{figure, percentile, resident_mib, table, timed, verdict, warm};

type Caller<'a> = &'a mut dyn FnMut(&str, Value) -> ToolReply;

const START_GOAL_MS: f64 = 15.0;
const COLD_GOAL_MS: f64 = 1_000.0;
const IDLE_GOAL_MIB: f64 = 15.0;
const LOADED_GOAL_MIB: f64 = 150.0;

pub fn run(library: &Library) -> Result<()> {
    let homes = [library.home(), library.writable_home()];
    check_coverage(&homes[0])?;
    let mut timer = Timer { facts: library.facts(), rounds: 0, quick: library.setup.quick };
    let device = address(0);

    let start = warm(1.0, || Ok(start_to_list(|| homes[0].session())))?;
    let mut session = homes[0].session();
    session.request("tools/list", json!({}));
    let idle = resident_mib(&session.child)?;
    let mut stdio = timer.warm_reads(&mut |tool, arguments| session.call(tool, arguments))?;
    let loaded = resident_mib(&session.child)?;
    session = homes[1].session();
    stdio.extend(timer.warm_writes(&mut |tool, arguments| session.call(tool, arguments))?);
    drop(session);

    let mut daemon = homes[0].daemon();
    let mut http = timer.warm_reads(&mut |tool, arguments| daemon.call(&device, tool, arguments))?;
    let daemon_loaded = resident_mib(&daemon.child)?;
    daemon = homes[1].daemon();
    http.extend(timer.warm_writes(&mut |tool, arguments| daemon.call(&device, tool, arguments))?);
    drop(daemon);

    let one_shot = timer.cold(&homes, |home, tool, arguments| home.call(tool, arguments))?;
    let cold_stdio = timer.cold(&homes, |home, tool, arguments| home.session().call(tool, arguments))?;
    let cold_http =
        timer.cold(&homes, |home, tool, arguments| home.daemon().call(&device, tool, arguments))?;
    let columns = [
        ("stdio", stdio),
        ("HTTP", http),
        ("`homeport call`", one_shot),
        ("Cold stdio", cold_stdio),
        ("Cold HTTP", cold_http),
    ];

    let names: Vec<_> = columns.iter().map(|(name, _)| *name).collect();
    table(&format!("Tools, {:?} library, ms", library.scale), &format!("Call | {}", names.join(" | ")));
    for (row, job) in READS.iter().map(|(job, _)| job).chain(WRITES).enumerate() {
        let cells: Vec<_> = columns.iter().map(|(_, times)| figure(times[row])).collect();
        println!("| {} | {} |", job.name, cells.join(" | "));
    }

    let mut goals = vec![
        ("Start to `tools/list`, ms".to_owned(), start, START_GOAL_MS),
        ("Memory before a source is loaded, MiB".into(), idle, IDLE_GOAL_MIB),
        ("Memory with everything loaded, stdio, MiB".into(), loaded, LOADED_GOAL_MIB),
        ("Memory with everything loaded, daemon, MiB".into(), daemon_loaded, LOADED_GOAL_MIB),
    ];
    if library.scale == Scale::Large {
        let reads = || READS.iter().zip(columns[0].1.iter().zip(&columns[2].1));
        let of_one_app =
            reads().filter(|((job, _), _)| !matches!(job.tool(), "search" | "contacts_overview"));
        let slowest = of_one_app.map(|(_, (_, cold))| *cold).fold(0.0, f64::max);
        goals.push(("Slowest first read of one app, ms".into(), slowest, COLD_GOAL_MS));
        goals.extend(
            reads()
                .filter_map(|((job, goal), (warm, _))| Some((format!("{}, ms", job.name), *warm, (*goal)?))),
        );
    }
    table(&format!("Goals, {:?} library", library.scale), "What | Measured | Goal");
    for (what, measured, goal) in goals {
        let goal =
            if library.scale == Scale::Tenfold && goal == LOADED_GOAL_MIB { goal * 10.0 } else { goal };
        println!("| {what} | {} | {goal}, {} |", figure(measured), verdict(measured <= goal));
    }
    Ok(())
}

/// Milliseconds from starting a server to having its tools.
pub fn start_to_list(start: impl FnOnce() -> homeport_testkit::Session) -> f64 {
    let ((_session, listed), time) = timed(|| {
        let mut session = start();
        let listed = session.request("tools/list", json!({}));
        (session, listed)
    });
    assert!(listed["result"]["tools"][0]["name"].is_string(), "no tools in {listed}");
    time
}

fn check_coverage(home: &Home) -> Result<()> {
    let listed = home.session().request("tools/list", json!({}));
    let jobs = || READS.iter().map(|(job, _)| job).chain(WRITES).chain([&TRANSCRIBE]);
    let mut tools = listed["result"]["tools"].as_array().into_iter().flatten();
    match tools.find(|tool| jobs().all(|job| tool["name"] != job.tool())) {
        Some(tool) => Err(format!("{} is not timed: add it to bench/jobs.rs", tool["name"]).into()),
        None => Ok(()),
    }
}

/// Each method gives one time for each of its jobs.
struct Timer {
    facts: Value,
    rounds: usize,
    quick: bool,
}

impl Timer {
    fn warm_reads(&mut self, call: Caller) -> Result<Vec<f64>> {
        // A daemon would otherwise still be loading while the first calls are timed.
        self.round(READS.iter().map(|(job, _)| job), call)?;
        let seconds = if self.quick { 0.0 } else { 0.2 };
        READS.iter().map(|(job, _)| warm(seconds, || Ok(job.run(&mut self.facts, &mut *call)?.1))).collect()
    }

    fn warm_writes(&mut self, call: Caller) -> Result<Vec<f64>> {
        self.round(WRITES, call)?;
        let count = if self.quick { 1 } else { 7 };
        let rounds = (0..count).map(|_| self.round(WRITES, call)).collect::<Result<Vec<_>>>()?;
        let times = |job: usize| rounds.iter().map(|round| round[job]).collect::<Vec<_>>();
        Ok((0..WRITES.len()).map(|job| percentile(&mut times(job), 50)).collect())
    }

    /// One call each, to a process whose start and end count.
    fn cold(
        &mut self,
        homes: &[Home; 2],
        call: impl Fn(&Home, &str, Value) -> ToolReply,
    ) -> Result<Vec<f64>> {
        let reads = READS.iter().map(|(job, _)| job);
        let mut times = self.round(reads, &mut |tool, arguments| call(&homes[0], tool, arguments))?;
        times.extend(self.round(WRITES, &mut |tool, arguments| call(&homes[1], tool, arguments))?);
        Ok(times)
    }

    fn round<'a>(&mut self, jobs: impl IntoIterator<Item = &'a Job>, call: Caller) -> Result<Vec<f64>> {
        self.rounds += 1;
        self.facts["n"] = self.rounds.into();
        jobs.into_iter().map(|job| Ok(job.run(&mut self.facts, &mut *call)?.1)).collect()
    }
}
