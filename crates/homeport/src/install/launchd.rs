//! The LaunchAgent.

use std::path::{Path, PathBuf};

use homeport_core::{Error, Result};
use homeport_system::files;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Variables;
use super::bundle::{IDENTIFIER, property_list};
use super::plan::{Plan, Step, output, owned, text};
use crate::platform::{BUNDLE, EXECUTABLE, STATE_FOLDER};

pub const RETIRE_WATCHER: &str = "The Swift Homeport's Voice Memos watcher is still installed. Delete \
    ~/Library/LaunchAgents/dev.homeport.voicememo-watch.plist, and set `watch = true` under [voicememos] in config.toml.";
pub const LOG_HINT: &str = "See why in ~/Library/Logs/homeport.err.log.";
const NEEDS_LOGIN: &str =
    "launchd starts it only while you are logged in on the Mac's screen. Log in there, then try again.";

/// The owner's graphical session, in which permission prompts appear and apps run.
pub struct Domain(String);

impl Domain {
    pub fn of_owner() -> Result<Self> {
        Ok(Self(format!("gui/{}", output(&["id", "-u"])?.trim())))
    }

    pub fn start(&self, plan: &mut Plan, agent: &Path) -> Result<()> {
        plan.run(&["launchctl", "bootstrap", &self.0, text(agent)?], NEEDS_LOGIN);
        Ok(())
    }

    /// `bootout` returns before the job has gone, and until then it cannot be started again.
    pub fn stop(&self, plan: &mut Plan, label: &str) {
        let job = format!("{}/{label}", self.0);
        plan.push(Step::Try(owned(&["launchctl", "bootout", &job])));
        plan.push(Step::AwaitFailure(owned(&["launchctl", "print", &job])));
    }

    pub fn restart_service(&self) -> Result<()> {
        output(&["launchctl", "kickstart", "-k", &format!("{}/{IDENTIFIER}", self.0)]).map(drop)
    }
}

pub fn install(plan: &mut Plan, home: &Path, staged: &Path, variables: Variables) -> Result<()> {
    let domain = Domain::of_owner()?;
    let logs = home.join("Library/Logs");
    let mut job =
        job(IDENTIFIER, home, &[], [&logs.join("homeport.out.log"), &logs.join("homeport.err.log")])?;
    job["EnvironmentVariables"] = json!(variables);
    job["KeepAlive"] = true.into();
    domain.stop(plan, IDENTIFIER);
    plan.push(Step::Remove(home.join(BUNDLE)));
    plan.push(Step::Move { from: staged.to_owned(), to: home.join(BUNDLE) });
    plan.push(Step::Write(agent(home, IDENTIFIER), property_list(&job)));
    domain.start(plan, &agent(home, IDENTIFIER))
}

/// The signing identity stays, so a later install has its permissions again.
pub fn uninstall(plan: &mut Plan, home: &Path) -> Result<()> {
    Domain::of_owner()?.stop(plan, IDENTIFIER);
    plan.push(Step::Remove(agent(home, IDENTIFIER)));
    plan.push(Step::Remove(home.join(BUNDLE)));
    Ok(())
}

/// A job that runs the installed bundle once it is loaded.
pub fn job(label: &str, home: &Path, arguments: &[&str], [output, errors]: [&Path; 2]) -> Result<Value> {
    let executable = home.join(BUNDLE).join(EXECUTABLE);
    let command = [&[text(&executable)?], arguments].concat();
    Ok(json!({
        "Label": label,
        "ProgramArguments": command,
        "AssociatedBundleIdentifiers": [IDENTIFIER],
        "RunAtLoad": true,
        // Otherwise launchd throttles its processor and disk use.
        "ProcessType": "Interactive",
        // Otherwise a file that iCloud has evicted cannot be read.
        "MaterializeDatalessFiles": true,
        "Umask": 0o077,
        "StandardOutPath": text(output)?,
        "StandardErrorPath": text(errors)?,
    }))
}

pub fn variables(home: &Path) -> Result<Variables> {
    #[derive(Deserialize)]
    struct Job {
        #[serde(rename = "EnvironmentVariables", default)]
        variables: Variables,
    }
    let path = agent(home, IDENTIFIER);
    let Some(bytes) = files::read(&path, files::MAX_SETTINGS_BYTES)? else { return Ok(Variables::new()) };
    plist::from_bytes(&bytes).map(|job: Job| job.variables).map_err(|cause| {
        Error::invalid(format!("{} is malformed: {cause}. Correct or delete it.", path.display()))
    })
}

pub fn check_state_folder(home: &Path, state: &Path) -> Result<()> {
    if state == home.join(STATE_FOLDER) {
        return Ok(());
    }
    Err(Error::invalid(
        "On a Mac the service has its permissions only with the usual state folder. Unset HOMEPORT_HOME, then try again.",
    ))
}

pub fn has_swift_watcher(home: &Path) -> bool {
    agent(home, "dev.homeport.voicememo-watch").exists()
}

fn agent(home: &Path, label: &str) -> PathBuf {
    home.join(format!("Library/LaunchAgents/{label}.plist"))
}
