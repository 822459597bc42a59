//! `homeport audit`.

use std::path::Path;
use std::process::ExitCode;

use homeport_core::Result;
use homeport_core::time::{TypedDate, Window};
use homeport_system::files;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Map, Value};

use super::{printable, say};
use crate::config::Config;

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
            let wanted = lines_of(&log)?.into_iter().filter(|line| {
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

/// Newest first.
pub fn lines_of(log: &Path) -> Result<Vec<Map<String, Value>>> {
    let bytes = files::read(log, u64::MAX - 1)?.unwrap_or_default();
    Ok(bytes.rsplit(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect())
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
