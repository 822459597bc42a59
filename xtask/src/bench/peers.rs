//! Homeport beside the fastest other MCP server that does each job right, all on stdio and the same library.

use std::process::{Command, Stdio};

use homeport_invented::Result;
use homeport_testkit::{Session, ToolReply};
use serde_json::{Value, json};

use super::jobs::{self, Job, job};
use super::library::Library;
use super::measure::{figure, resident_mib, table, verdict, warm};
use super::python;
use super::radicale::{self, Radicale};
use super::tools::start_to_list;

const OLDER_MCP: &[&str] = &["mcp==1.30.0"];
const WEEK: Job = job(
    "calendar_list_events",
    r#"{"start":"<today>","end":"<weekEnd>","limit":500}"#,
    &["Lunch with Rui", "Team stand-up"],
);
const CONTACT: Job = job("contacts_search_contacts", r#"{"query":"<ana>"}"#, &["ana.araujo@example.org"]);

pub fn run(library: &Library) -> Result<()> {
    let (home, radicale) = (library.home(), Radicale::start(library)?);
    let mut race = Race { ours: home.session(), facts: library.facts(), memory: Vec::new() };
    table(
        &format!("Peers, {:?} library", library.scale),
        "Job | Peer | Its ms | Homeport's ms | Ratio | Goal",
    );

    let name = "mac-messages-mcp==1.1.0";
    let start = || Peer::command(library, name, OLDER_MCP);
    let theirs = warm(2.0, || start().map(|command| start_to_list(|| Session::start(command, None))))?;
    print_row(
        "Start to `tools/list`",
        name,
        theirs,
        warm(2.0, || Ok(start_to_list(|| home.session())))?,
        20.0,
    );
    race.against(Peer::start(name, start()?), MESSAGES)?;

    let name = "apple-notes-brain==1.0.4";
    let mut command = Peer::command(library, name, OLDER_MCP)?;
    command.env("APPLE_NOTES_BRAIN_NO_PREWARM", "1").env("NOTES_MCP_AUTO_REFRESH", "0");
    race.against(Peer::start(name, command), NOTES_BRAIN)?;

    let name = "apple-notes-mcp==0.1.1";
    race.facts["note"] = typical_note(&mut race.ours)?;
    race.against(Peer::start(name, Peer::command(library, name, OLDER_MCP)?), NOTES_MCP)?;

    let name = "icloud-mcp-server==0.12.1";
    let mut peer = Peer::start(name, icloud_command(library, name, &radicale)?);
    let dav_home = library.home_with(&radicale.config());
    let mut dav = dav_home.session();
    for (what, theirs, their_count, ours, goals) in [
        ("Find a contact by name", CONTACT, "total_matches", jobs::CONTACT, [10.0, 10.0]),
        ("One week of events", WEEK, "total", jobs::WEEK, [50.0, 10.0]),
    ] {
        let their_time = peer.time(&theirs, &mut race.facts)?;
        let sources = [("a folder", &mut race.ours), ("Radicale", &mut dav)];
        for ((source, session), goal) in sources.into_iter().zip(goals) {
            let our_time = time(session, &ours, &mut race.facts)?;
            let (found, total) = (&race.facts[ours.tool()]["total"], &race.facts[theirs.tool()][their_count]);
            if found != total {
                return Err(format!("{what}: Homeport finds {found} in {source}, and {name} {total}").into());
            }
            print_row(&format!("{what}, ours from {source}"), name, their_time, our_time, goal);
        }
    }
    race.memory.push(peer.memory()?);
    println!(
        "\nMemory in MiB: {}; Homeport, for all of these, {:.0}.",
        race.memory.join(", "),
        resident_mib(&race.ours.child)?
    );
    Ok(())
}

/// What is done, the peer's call, ours, and how many times faster ours should be.
type Heat = (&'static str, Job, Job, f64);

#[rustfmt::skip]
const MESSAGES: &[Heat] = &[
    ("Latest messages with one person", job("tool_get_recent_messages", r#"{"hours":87600,"contact":"<phone>"}"#, &["small room free"]), jobs::LATEST_MESSAGES, 10.0),
    ("Search messages", job("tool_fuzzy_search_messages", r#"{"search_term":"trim travel","hours":0,"threshold":0.9}"#, &["works if we trim travel"]), jobs::MESSAGE_SEARCH, 20.0),
];
#[rustfmt::skip]
const NOTES_BRAIN: &[Heat] = &[
    ("Search note bodies", job("search_notes", r#"{"query":"supplier quotes"}"#, &["Q3 budget"]), jobs::NOTE_SEARCH, 20.0),
    ("List note folders", job("list_folders", r#"{"include_counts":true}"#, &["Work/Meetings"]), jobs::NOTE_FOLDERS, 10.0),
];
#[rustfmt::skip]
const NOTES_MCP: &[Heat] = &[
    ("Search note titles", job("search-notes", r#"{"query":"caldo verde"}"#, &["- Caldo verde"]), jobs::NOTE_TITLES, 3.0),
    ("Read a note", job("read-note", r#"{"note_id":"<note/row>"}"#, &["<note/lastLine>"]), job("notes_read", r#"{"id":"<note/id>"}"#, &["<note/lastLine>"]), 3.0),
];

struct Race {
    ours: Session,
    facts: Value,
    memory: Vec<String>,
}

impl Race {
    fn against(&mut self, mut peer: Peer, heats: &[Heat]) -> Result<()> {
        for (what, theirs, ours, goal) in heats {
            let theirs = peer.time(theirs, &mut self.facts)?;
            print_row(what, peer.name, theirs, time(&mut self.ours, ours, &mut self.facts)?, *goal);
        }
        self.memory.push(peer.memory()?);
        Ok(())
    }
}

struct Peer {
    name: &'static str,
    session: Session,
}

impl Peer {
    /// It sees the library as its home folder, and no program or variable of this machine.
    fn command(library: &Library, package: &str, beside: &[&str]) -> Result<Command> {
        let programs = python::environment(library.setup, package, beside)?;
        let mut command = Command::new(programs.join(python::name_of(package)));
        let root = &library.plan.root;
        command.env_clear().env("HOME", root).env("PATH", programs).current_dir(root).stderr(Stdio::null());
        Ok(command)
    }

    fn start(name: &'static str, command: Command) -> Peer {
        Peer { name, session: Session::start(command, None) }
    }

    fn time(&mut self, job: &Job, facts: &mut Value) -> Result<f64> {
        time(&mut self.session, job, facts)
    }

    fn memory(&self) -> Result<String> {
        Ok(format!("{} {:.0}", python::name_of(self.name), resident_mib(&self.session.child)?))
    }
}

/// Left to its defaults, this peer signs in at Apple's hosts.
fn icloud_command(library: &Library, package: &str, radicale: &Radicale) -> Result<Command> {
    let mut command = Peer::command(library, package, &["mcp==2.4.1", "caldav==3.7.0"])?;
    command.arg("--stdio").env("DATA_DIR", library.plan.root.join("icloud-mcp")).envs([
        ("CALDAV_URL", radicale.url.as_str()),
        ("CARDDAV_URL", &radicale.url),
        ("IMAP_HOST", "127.0.0.1"),
        ("SMTP_HOST", "127.0.0.1"),
        ("ENABLE_MAIL", "false"),
        ("CALDAV_REQUIRE_TLS", "false"),
        ("ICLOUD_KEYCHAIN", "false"),
        ("ICLOUD_USERNAME", radicale::USER),
        ("ICLOUD_APP_PASSWORD", radicale::PASSWORD),
        ("DEFAULT_TIMEZONE", "Europe/Lisbon"),
    ]);
    Ok(command)
}

fn time(session: &mut Session, job: &Job, facts: &mut Value) -> Result<f64> {
    let mut call = |tool: &str, arguments| {
        let response = session.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        // A peer may answer with a list, one part to an item.
        let parts = response["result"]["content"].as_array().into_iter().flatten();
        let text = parts.filter_map(|part| part["text"].as_str()).collect();
        ToolReply { text, ..ToolReply::of(&response) }
    };
    warm(2.0, || Ok(job.run(facts, &mut call)?.1))
}

/// The note nearest to the library's average length among the newest.
fn typical_note(session: &mut Session) -> Result<Value> {
    let listed = session.ok("notes_query", json!({}));
    let notes = listed["notes"].as_array().into_iter().flatten();
    let note = notes.min_by_key(|note| note["characters"].as_u64().unwrap_or(0).abs_diff(7_000));
    let id = note.and_then(|note| note["id"].as_str()).ok_or("there are no notes")?;
    let read = session.ok("notes_read", json!({ "id": id }));
    let last_line = read["body"].as_str().and_then(|body| body.lines().rfind(|line| line.len() > 60));
    let last_line =
        last_line.ok_or("the note has no paragraph")?.trim_start_matches(|c: char| !c.is_uppercase());
    Ok(json!({ "id": id, "row": id.rsplit("/p").next(), "lastLine": last_line }))
}

fn print_row(what: &str, package: &str, theirs: f64, ours: f64, goal: f64) {
    let (peer, ratio) = (python::name_of(package), theirs / ours);
    let [their_time, our_time, times] = [theirs, ours, ratio].map(figure);
    println!(
        "| {what} | {peer} | {their_time} | {our_time} | {times}x | {goal}x, {} |",
        verdict(ratio >= goal)
    );
}
