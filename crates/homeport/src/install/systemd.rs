//! The systemd user unit.

use std::path::{Path, PathBuf};

use homeport_core::Result;
use homeport_system::files;

use super::Variables;
use super::plan::{Plan, Step, owned, text};
use crate::config::xdg_folder;

pub const LOG_HINT: &str = "See why with `journalctl --user -u homeport`.";
const UNIT: &str = "homeport.service";
const ADVICE: &str =
    "This needs a systemd user session. Without one, start `homeport serve` from your own init system.";

pub fn install(
    plan: &mut Plan,
    home: &Path,
    state: &Path,
    executable: &Path,
    mut variables: Variables,
) -> Result<()> {
    variables.insert("HOMEPORT_HOME".to_owned(), text(state)?.to_owned());
    let line = |(name, value)| format!("Environment={}\n", quoted(&format!("{name}={value}")));
    let environment: String = variables.into_iter().map(line).collect();
    let program = quoted(text(executable)?);
    let unit = format!(
        "# `homeport install` rewrites this file. Make your own changes with `systemctl --user edit homeport`.\n\
         [Unit]\nDescription=Homeport MCP server\n\n\
         [Service]\nType=exec\nExecStart={program}\n{environment}Restart=on-failure\nRestartSec=2\nUMask=0077\n\n\
         [Install]\nWantedBy=default.target\n"
    );
    plan.push(Step::Write(unit_file(home), unit.into_bytes()));
    plan.run(&["systemctl", "--user", "daemon-reload"], ADVICE);
    plan.run(&["systemctl", "--user", "enable", UNIT], ADVICE);
    plan.run(&["systemctl", "--user", "restart", UNIT], LOG_HINT);
    Ok(())
}

pub fn uninstall(plan: &mut Plan, home: &Path) {
    if unit_file(home).exists() {
        plan.run(&["systemctl", "--user", "disable", "--now", UNIT], ADVICE);
    }
    plan.push(Step::Remove(unit_file(home)));
    plan.push(Step::Try(owned(&["systemctl", "--user", "daemon-reload"])));
}

pub fn variables(home: &Path) -> Result<Variables> {
    let variable = |line: &str| {
        let assignment: String =
            serde_json::from_str(&line.strip_prefix("Environment=")?.replace("%%", "%")).ok()?;
        assignment.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()))
    };
    Ok(files::read_text(&unit_file(home))?.unwrap_or_default().lines().filter_map(variable).collect())
}

/// A unit file does not follow shell rules. It takes JSON's escapes, and a doubled percent sign.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('%', "%%")
}

fn unit_file(home: &Path) -> PathBuf {
    let settings = xdg_folder("XDG_CONFIG_HOME");
    settings.unwrap_or_else(|| home.join(".config")).join("systemd/user").join(UNIT)
}
