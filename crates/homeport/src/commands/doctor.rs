//! `homeport doctor`.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::ExitCode;

use homeport_core::Result;
use homeport_core::source::Status;
use homeport_server::Server;
use homeport_server::policy::{self, Policy};

use super::{printable, say};
use crate::config::{self, Config};

/// Only routing and summaries use a language model, so a machine without one is healthy.
const OPTIONAL: &str = "localModel";

pub fn run() -> Result<ExitCode> {
    let home = config::home()?;
    let mut checks = vec![("stateFolder", state_folder(&home)), ("policy", policy_status(&home))];
    match Config::load().and_then(|config| config.server()) {
        Ok(server) => {
            let zone = server.settings.zone.iana_name().unwrap_or("the system's");
            checks.push(("config", Status::Ok(format!("{} tools, time zone {zone}", server.tools().len()))));
            if server.settings.pause_file().exists() {
                checks.push(("writes", Status::NotProbed("paused; `homeport resume` lifts that".into())));
            }
            checks.extend(server.capabilities());
            checks.extend(idle_names(&server, &home).into_iter().map(|status| ("hidden", status)));
            checks.extend(
                server.unreadable_files().iter().map(|text| ("file", Status::Unavailable(printable(text)))),
            );
        }
        Err(error) => checks.push(("config", Status::Unavailable(error.to_string()))),
    }
    let model_is_chosen = config::variable("HOMEPORT_LLM_URL").is_some();
    let mut failed = false;
    for (name, status) in checks {
        let fails = status.is_failure() && (name != OPTIONAL || model_is_chosen);
        failed |= fails;
        let mark = if fails {
            "FAIL"
        } else if matches!(status, Status::Ok(_)) {
            "ok"
        } else {
            "-"
        };
        let status = status.to_string();
        say(format!(
            "{mark:<5}{name:<15}{}",
            status.strip_prefix("ok").map_or(&*status, |rest| rest.trim_start_matches(": "))
        )
        .trim_end());
    }
    Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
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
    match Policy::read(&home.join(policy::FILE_NAME)) {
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

fn idle_names(server: &Server, home: &Path) -> Vec<Status> {
    let policy = Policy::read(&home.join(policy::FILE_NAME)).ok().flatten().unwrap_or_default();
    let status = |(kind, name)| {
        Status::Unavailable(format!(
            "no {kind} is named \"{name}\". Correct or remove that entry in policy.json."
        ))
    };
    server.idle_hidden_names(&policy).into_iter().map(status).collect()
}
