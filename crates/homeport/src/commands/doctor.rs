//! `homeport doctor`.

mod report;

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::ExitCode;

use homeport_core::Result;
use homeport_core::source::Status;
use homeport_gate::{EntryReport, Gate};

use super::{policy_file, printable, say};
use crate::apps;
use crate::config::{self, Config};

/// Only routing and summaries use a language model, so a machine without one is healthy.
const OPTIONAL: &str = "localModel";

#[derive(clap::Args)]
pub struct Doctor {
    /// Print what is safe to paste into a bug report: no names, paths, hosts or content
    #[arg(long)]
    report: bool,
}

type Check = (&'static str, Status);

impl Doctor {
    pub fn run(self) -> Result<ExitCode> {
        let home = config::home()?;
        let mut checks = vec![("stateFolder", state_folder(&home)), ("policy", policy_status(&home))];
        let loaded = Config::load().and_then(|config| Ok((apps::gate(&config)?, config)));
        match &loaded {
            Ok((gate, _)) => checks.extend(gate_checks(gate)),
            Err(error) => checks.push(("config", Status::Unavailable(error.to_string()))),
        }
        if self.report {
            report::heading(loaded.as_ref().ok().map(|(_, config)| config));
        }
        let model_is_chosen = config::variable("HOMEPORT_LLM_URL").is_some();
        let mut failed = false;
        for (name, status) in checks {
            let fails = fails(name, &status, model_is_chosen);
            failed |= fails;
            let (mark, text) = match &status {
                Status::Ok(detail) => ("ok", detail.clone()),
                _ => (if fails { "FAIL" } else { "-" }, status.to_string()),
            };
            say(format!("{mark:<5}{name:<15}{}", if self.report { status.parts().0 } else { &text })
                .trim_end());
        }
        if let Some((gate, _)) = loaded.as_ref().ok().filter(|_| self.report) {
            report::calls(gate);
        }
        Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

fn fails(name: &str, status: &Status, model_is_chosen: bool) -> bool {
    status.is_failure() && (name != OPTIONAL || model_is_chosen)
}

fn gate_checks(gate: &Gate) -> Vec<Check> {
    let zone = gate.settings.zone.iana_name().unwrap_or("the system's");
    let mut checks = vec![("config", Status::Ok(format!("{} tools, time zone {zone}", gate.tools().len())))];
    if gate.settings.pause_file().exists() {
        checks.push(("writes", Status::NotProbed("paused; `homeport resume` lifts that".into())));
    }
    checks.extend(gate.capabilities());
    if let Ok(Some(policy)) = gate.policy() {
        let report = gate.report_hiding(&policy);
        checks.extend(report.entries.iter().map(|entry| ("hidden", entry_status(entry))));
        for (noun, name) in report.unnamed {
            let text = format!(
                "the name of the {noun} \"{name}\" cannot be read, so it is hidden wherever any {noun} is. Rename it."
            );
            checks.push(("hidden", Status::Unavailable(printable(&text))));
        }
    }
    checks.extend(gate.unreadable_files().iter().map(|text| ("file", Status::Unavailable(printable(text)))));
    checks
}

fn state_folder(home: &Path) -> Status {
    let shown = home.display();
    match std::fs::metadata(home) {
        Ok(folder) if !folder.is_dir() => {
            Status::Unavailable(format!("{shown} is not a folder. Point HOMEPORT_HOME at one."))
        }
        Ok(folder) if folder.permissions().mode() & 0o022 != 0 => Status::Denied(format!(
            "other accounts can write to {shown}, and so replace the policy. Run `chmod 700` on it."
        )),
        Ok(_) => Status::Ok(shown.to_string()),
        Err(_) => Status::Ok(format!("{shown} is made on first use")),
    }
}

fn policy_status(home: &Path) -> Status {
    match policy_file::read_in(home) {
        Ok(Some(policy)) => Status::Ok(format!(
            "devices: {}, recipients: {}",
            policy.nodes.len(),
            policy.allowed_recipients.len()
        )),
        Ok(None) => Status::Unconfigured(
            "stdio works; HTTP and sending wait for `homeport device add` and `homeport recipient add`."
                .into(),
        ),
        Err(error) => Status::Unavailable(error.to_string()),
    }
}

fn entry_status(EntryReport { noun, name, covers, is_idle }: &EntryReport<'_>) -> Status {
    const SHOWN: usize = 10;
    if *is_idle {
        return Status::Unavailable(printable(&format!(
            "no {noun} is named \"{name}\". Correct or remove that entry in policy.json."
        )));
    }
    let more =
        if covers.len() > SHOWN { format!(" and {} more", covers.len() - SHOWN) } else { String::new() };
    let covers =
        if covers.is_empty() { name.to_string() } else { covers[..covers.len().min(SHOWN)].join(", ") };
    Status::Ok(printable(&format!("the {noun} \"{name}\" covers {covers}{more}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_language_model_fails_only_if_one_was_chosen() {
        let down = Status::Unreachable(String::new());
        let failing = [(OPTIONAL, false), (OPTIONAL, true), ("calendar", false)];
        assert_eq!(failing.map(|(name, is_chosen)| fails(name, &down, is_chosen)), [false, true, true]);
    }
}
