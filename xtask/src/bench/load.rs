//! 32 devices call without pause while Messages writes to its database and a memo is transcribed again and again.

use std::fs;
use std::path::Path;
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

use homeport_invented::Result;
use homeport_invented::messages::{Author, ChatWriter};
use homeport_testkit::{Daemon, Home};
use serde_json::json;

use super::jobs::{Job, READS, TRANSCRIBE, WRITES, job};
use super::library::{DEVICES, Library, address};
use super::measure::{figure, percentile, resident_mib, table};

/// From Debian's pocketsphinx-testdata.
const SPEECH: &str =
    "/usr/share/pocketsphinx/test/data/librivox/sense_and_sensibility_01_austen_64kb-0870.wav";
const MESSAGE_INTERVAL: Duration = Duration::from_millis(100);
const ARRIVALS: Job = job("messages_query", r#"{"search":"arrival number"}"#, &[r#""total":<written>}"#]);

pub fn run(library: &Library) -> Result<()> {
    let quick = library.setup.quick;
    let home = if quick { library.home() } else { home_with_speech(library)? };
    let daemon = home.daemon();
    let writes = WRITES.iter().filter(|job| ["reminders_create", "reminders_delete"].contains(&job.tool()));
    let mix: Vec<_> = READS.iter().map(|(job, _)| job).chain(writes).collect();
    let client = |device, jobs: &[&Job], end| call_until(library, &daemon, device, jobs, end);
    client(0, &mix, Instant::now())?;

    let length = Duration::from_secs(if quick { 2 } else { 60 });
    let end = Instant::now() + length;
    let (calls, written, transcriptions, memory) = thread::scope(|scope| -> Result<_> {
        let mix = &mix;
        let clients: Vec<_> =
            (0..DEVICES).map(|device| scope.spawn(move || client(device, mix, end))).collect();
        let writer = scope.spawn(|| write_messages(&library.plan.chat_db(), end));
        let listener = scope.spawn(|| if quick { Ok(Vec::new()) } else { client(0, &[&TRANSCRIBE], end) });
        let mut memory = vec![figure(resident_mib(&daemon.child)?)];
        for _ in 0..6 {
            thread::sleep(length / 6);
            memory.push(figure(resident_mib(&daemon.child)?));
        }
        let times = clients.into_iter().map(joined).collect::<Result<Vec<_>>>()?.concat();
        Ok((times, joined(writer)?, joined(listener)?.len(), memory.join(", ")))
    })?;
    ARRIVALS.run(&mut json!({ "written": written }), |tool, arguments| {
        daemon.call(&address(0), tool, arguments)
    })?;

    table(
        &format!("{DEVICES} clients for {} s, {:?} library", length.as_secs(), library.scale),
        "Calls, all right | Median ms | p99 ms | Worst ms | Messages written | Transcriptions | MiB, from start to end",
    );
    let mut times: Vec<f64> = calls.iter().map(|(_, time)| *time).collect();
    let [median, p99, worst] = [50, 99, 100].map(|percent| figure(percentile(&mut times, percent)));
    println!("| {} | {median} | {p99} | {worst} | {written} | {transcriptions} | {memory} |", times.len());

    let p99_of = |job: &&Job| {
        let own = calls.iter().filter(|(name, _)| *name == job.name).map(|(_, time)| *time);
        (percentile(&mut own.collect::<Vec<_>>(), 99), job.name)
    };
    let mut slowest: Vec<_> = mix.iter().map(p99_of).collect();
    slowest.sort_by(|one, other| other.0.total_cmp(&one.0));
    let slowest: Vec<_> =
        slowest.iter().take(4).map(|(time, name)| format!("{name}: {}", figure(*time))).collect();
    println!("\nThe slowest, by p99 in ms: {}.", slowest.join("; "));
    Ok(())
}

/// Goes through the jobs at least once, and gives each call's name and time.
fn call_until(
    library: &Library,
    daemon: &Daemon,
    device: usize,
    jobs: &[&Job],
    end: Instant,
) -> Result<Vec<(&'static str, f64)>> {
    let (address, mut facts, mut times) = (address(device), library.facts(), Vec::new());
    while times.is_empty() || Instant::now() < end {
        facts["n"] = times.len().into();
        for job in jobs {
            times.push((
                job.name,
                job.run(&mut facts, |tool, arguments| daemon.call(&address, tool, arguments))?.1,
            ));
        }
    }
    Ok(times)
}

/// Returns how many it wrote. SQLite checkpoints the log along the way, as it does for Messages.
fn write_messages(chat_db: &Path, end: Instant) -> Result<usize> {
    let writer = ChatWriter { connection: rusqlite::Connection::open(chat_db)? };
    let chat = writer.one_to_one("+12015550199", "iMessage")?;
    let mut written = 0;
    while Instant::now() < end {
        let transaction = writer.connection.unchecked_transaction()?;
        writer.say(&chat, Author::Member(0), jiff::Timestamp::now(), &format!("Arrival number {written}"))?;
        transaction.commit()?;
        written += 1;
        thread::sleep(MESSAGE_INTERVAL);
    }
    Ok(written)
}

/// Its recordings are the library's and one of real speech, without Apple's database, which would not list that one.
fn home_with_speech(library: &Library) -> Result<Home> {
    let (recordings, models) = (library.plan.recordings(), library.setup.speech_models());
    fs::remove_file(recordings.join("CloudRecordings.db"))?;
    fs::copy(SPEECH, recordings.join("speech.wav"))
        .map_err(|cause| format!("cannot read {SPEECH}: {cause}. Install pocketsphinx-testdata"))?;
    let home = library.home_with(&format!("{}\n[speech]\nmodel = \"tiny\"", library.plan.config()));
    fs::create_dir_all(&models)?;
    std::os::unix::fs::symlink(models, home.path("models"))?;
    super::succeed(home.command().args(["model", "fetch"]).stdout(std::io::stderr()))?;
    Ok(home)
}

fn joined<T>(thread: ScopedJoinHandle<Result<T>>) -> Result<T> {
    thread.join().map_err(|_| "a call failed")?
}
