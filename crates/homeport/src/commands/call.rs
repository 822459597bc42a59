//! `homeport call`.

use std::io::{IsTerminal, Read};
use std::process::ExitCode;

use homeport_core::{Error, Result};
use homeport_gate::{Answer, Caller, Client, Outcome, Transport};
use homeport_server::MAX_REQUEST_BYTES;
use serde_json::Value;

use super::{printable, say};
use crate::apps;
use crate::config::Config;

#[derive(clap::Args)]
pub struct Call {
    /// A name from `homeport tools`
    tool: String,
    /// The arguments as a JSON object, or - to read them from standard input
    #[arg(default_value = "{}")]
    json: String,
    /// Leave out the markers around untrusted text
    #[arg(long)]
    raw: bool,
}

impl Call {
    pub fn run(self) -> Result<ExitCode> {
        let arguments = self.arguments()?;
        let mut gate = apps::gate(&Config::load()?)?;
        gate.settings.raw |= self.raw;
        let reply = gate.call(&Caller::local(Transport::CommandLine), &self.tool, arguments, &Terminal);
        say(&reply.text);
        // Freeing a large library piece by piece would only delay the exit.
        std::mem::forget(gate);
        Ok(if reply.outcome == Outcome::Ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn arguments(&self) -> Result<Value> {
        let parsed = match self.json.as_str() {
            "-" => serde_json::from_reader(std::io::stdin().lock().take(MAX_REQUEST_BYTES as u64)),
            json => serde_json::from_str(json),
        };
        parsed.map_err(|cause| {
            Error::invalid(format!(
                "The arguments are not JSON of at most 4 MiB: {cause}. Quote them like '{{\"limit\": 5}}'."
            ))
        })
    }
}

/// Asks the owner at the keyboard, if there is one.
pub struct Terminal;

impl Client for Terminal {
    fn ask_owner(&self, question: &str) -> Answer {
        if !std::io::stdin().is_terminal() || !std::io::stderr().is_terminal() {
            return Answer::CannotAsk;
        }
        eprint!("{} [y/N] ", printable(question));
        let mut answer = String::new();
        let _ = std::io::stdin().read_line(&mut answer);
        if matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") { Answer::Yes } else { Answer::No }
    }
}
