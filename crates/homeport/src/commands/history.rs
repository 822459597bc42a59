//! `homeport audit`, `undo`, `pause` and `resume`: see what was done, take it back, stop all writes.

use std::process::ExitCode;

use homeport_core::time::{TypedDate, Window};
use homeport_core::{Error, Result};
use homeport_server::{Caller, Server, Settings, Transport};
use homeport_system::files;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Map, Value, json};

use super::call::Terminal;
use super::{printable, say};
use crate::config::{self, Config};

#[derive(clap::Args)]
pub struct Audit {
    /// How many of the latest lines to show
    #[arg(short = 'n', long, default_value_t = 50)]
    limit: usize,
    /// Only this device; `local` is this machine
    #[arg(long)]
    caller: Option<String>,
    /// Only this tool
    #[arg(long)]
    tool: Option<String>,
    /// Only from this date or time
    #[arg(long)]
    since: Option<TypedDate>,
    /// Only errors and refusals
    #[arg(long)]
    errors: bool,
    /// Print the lines as they are stored
    #[arg(long)]
    json: bool,
}

impl Audit {
    pub fn run(self) -> Result<ExitCode> {
        let settings = Config::load()?.settings();
        let window = Window::between(self.since, None, &settings.zone);
        let is = |line: &Map<String, Value>, key: &str, wanted: Option<&str>| {
            wanted.is_none_or(|wanted| line.get(key).is_some_and(|value| value == wanted))
        };
        let mut newest_first = Vec::new();
        for log in settings.audit_logs() {
            if newest_first.len() == self.limit {
                break;
            }
            let bytes = files::read(&log, u64::MAX - 1)?.unwrap_or_default();
            let lines =
                bytes.rsplit(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
            let wanted = lines.filter(|line| {
                is(line, "caller", self.caller.as_deref())
                    && is(line, "tool", self.tool.as_deref())
                    && is(line, "outcome", self.errors.then_some("error"))
                    && time_of(line).is_none_or(|time| window.contains(time))
            });
            newest_first.extend(wanted.take(self.limit - newest_first.len()));
        }
        if newest_first.is_empty() {
            eprintln!("No such calls are in {}.", settings.audit_log.display());
        }
        for line in newest_first.into_iter().rev() {
            say(if self.json { Value::Object(line).to_string() } else { readable(line, &settings.zone) });
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn time_of(line: &Map<String, Value>) -> Option<Timestamp> {
    line.get("ts")?.as_str()?.parse().ok()
}

fn readable(mut line: Map<String, Value>, zone: &TimeZone) -> String {
    let time = time_of(&line)
        .map(|time| zone.to_datetime(time).strftime("%Y-%m-%d %H:%M:%S").to_string())
        .unwrap_or_default();
    let plain = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let [_, caller, transport, tool, outcome, ms] = ["ts", "caller", "transport", "tool", "outcome", "ms"]
        .map(|key| line.remove(key).map(plain).unwrap_or_default());
    let extras: String = line.into_iter().map(|(key, value)| format!(" {key}={}", plain(value))).collect();
    printable(&format!("{time}  {caller:<12} {transport:<8} {tool:<23} {outcome:<5} {ms:>4} ms{extras}"))
}

#[derive(clap::Args)]
pub struct Undo {
    /// The change to take back; without one, lists the latest changes
    change_id: Option<String>,
    /// Take back the latest change that still stands
    #[arg(long, conflicts_with = "change_id")]
    last: bool,
}

impl Undo {
    pub fn run(self) -> Result<ExitCode> {
        let server = Config::load()?.server()?;
        let change_id = match self.change_id {
            Some(change_id) => change_id.into(),
            None => {
                let listed =
                    call(&server, "changes_list", json!({ "limit": if self.last { 200 } else { 20 } }))?;
                let changes = listed["changes"].as_array().map_or(&[][..], Vec::as_slice);
                if !self.last {
                    changes.iter().for_each(|change| say(change_line(change)));
                    eprintln!(
                        "{}",
                        if changes.is_empty() {
                            "There are no changes."
                        } else {
                            "Take one back with `homeport undo ID`."
                        }
                    );
                    return Ok(ExitCode::SUCCESS);
                }
                let standing =
                    changes.iter().find(|change| change["undoneBy"].is_null() && change["undoes"].is_null());
                standing.ok_or_else(|| Error::not_found("There is no change left to undo."))?["changeId"]
                    .clone()
            }
        };
        let undone = call(&server, "changes_undo", json!({ "changeId": change_id }))?;
        say(format!("Undid {}: {}", text(&undone["tool"]), titles(&undone)));
        undone["notRestored"]
            .as_array()
            .into_iter()
            .flatten()
            .for_each(|lost| say(format!("Not restored: {}", text(lost))));
        say(format!("To bring it back: homeport undo {}", text(&undone["changeId"])));
        Ok(ExitCode::SUCCESS)
    }
}

fn call(server: &Server, tool: &str, arguments: Value) -> Result<Value> {
    server
        .call(&Caller::local(Transport::CommandLine), tool, arguments, &Terminal)
        .parse()
        .map_err(Error::invalid)
}

fn change_line(change: &Value) -> String {
    let (id, tool, device) =
        (text(&change["changeId"]), text(&change["tool"]), change["device"].as_str().unwrap_or("local"));
    let at = text(&change["at"]).get(..16).unwrap_or_default().replace('T', " ");
    let undone = if change["undoneBy"].is_null() { "" } else { " (undone)" };
    format!("{id}  {at}  {device:<12} {tool:<23} {}{undone}", titles(change))
}

fn titles(change: &Value) -> String {
    change["items"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|item| text(&item["title"]))
        .collect::<Vec<_>>()
        .join(", ")
}

fn text(value: &Value) -> String {
    printable(value.as_str().unwrap_or_default())
}

/// Works even when the configuration or the policy is broken.
pub fn set_paused(paused: bool) -> Result<ExitCode> {
    let settings = Settings::new(config::home()?, TimeZone::UTC);
    let marker = settings.pause_file();
    if paused {
        files::create_private_folder(&settings.home)?;
        files::open_private(&marker).map_err(|cause| files::failure("create", &marker, &cause))?;
        say("Paused: nothing is written or sent until `homeport resume`. Reads go on.");
    } else {
        if marker.exists() {
            std::fs::remove_file(&marker).map_err(|cause| files::failure("remove", &marker, &cause))?;
        }
        say("Writes and sends are allowed.");
    }
    Ok(ExitCode::SUCCESS)
}
