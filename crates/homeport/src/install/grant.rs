//! `homeport grant`.

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use homeport_apple_apps::access::Permission;
use homeport_core::source::Status;
use homeport_core::{Error, OrLog, Result};
use homeport_system::files;

use super::bundle::property_list;
use super::launchd::{self, Domain};
use super::plan::{Plan, Step, wait_until};
use super::{Options, Owner, System};
use crate::platform::{self, BUNDLE};
use crate::terminal::say;

const TIMEOUT: Duration = Duration::from_secs(180);
const LABEL: &str = "dev.homeport.grant";
/// A report ends with one of these lines, which is how `grant` over SSH sees that the prompts are over.
const ALL_GRANTED: &str = "Every prompt has been allowed.";
const SOME_REFUSED: &str = "Some permissions are missing; the lines above say how to give them.";

#[derive(clap::Args)]
pub struct Grant {
    #[command(flatten)]
    options: Options,
}

impl Grant {
    pub fn run(self, state: &Path) -> Result<ExitCode> {
        let owner = Owner::on(self.options.system)?;
        let is_granted = if owner.system != System::Macos {
            say("There is nothing to grant: only macOS asks for permissions.");
            true
        } else if !self.options.dry_run && !owner.home.join(BUNDLE).exists() {
            // The prompts would grant the terminal, and no client.
            return Err(Error::unavailable("Homeport.app is not installed. Run `homeport install` first."));
        } else if std::env::var_os("SSH_CONNECTION").is_some() {
            self.run_in_gui_session(&owner.home, state)?
        } else if self.options.dry_run {
            Permission::ALL
                .iter()
                .for_each(|permission| say(format!("ask     for access to {}", permission.app())));
            true
        } else {
            request_permissions()
        };
        Ok(if is_granted { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    /// An SSH session cannot raise prompts, so launchd runs this command in the owner's graphical one.
    fn run_in_gui_session(&self, home: &Path, state: &Path) -> Result<bool> {
        let (domain, log) = (Domain::of_owner()?, home.join("Library/Logs/homeport-grant.log"));
        let agent = state.join("grant").join(format!("{LABEL}.plist"));
        let mut plan = Plan::default();
        plan.scratch = agent.parent().map(Path::to_owned);
        domain.stop(&mut plan, LABEL);
        plan.push(Step::Write(log.clone(), Vec::new()));
        plan.push(Step::Write(
            agent.clone(),
            property_list(&launchd::job(LABEL, home, &["grant"], [&log, &log])?),
        ));
        domain.start(&mut plan, &agent)?;
        if !plan.execute(self.options.dry_run)? {
            return Ok(true);
        }
        say("\nThe prompts are on the Mac's screen. Answer them there, or through Screen Sharing.\n");
        let report = || files::read_text(&log).ok().flatten().unwrap_or_default();
        let has_ended = || [ALL_GRANTED, SOME_REFUSED, "homeport: "].iter().any(|end| report().contains(end));
        wait_until(TIMEOUT * (Permission::ALL.len() as u32 + 1), has_ended);
        say(report());
        let mut plan = Plan::default();
        domain.stop(&mut plan, LABEL);
        plan.execute(false)?;
        Ok(report().contains(ALL_GRANTED))
    }
}

fn request_permissions() -> bool {
    let mut is_granted = true;
    for permission in Permission::ALL {
        let status = platform::request(permission, TIMEOUT).unwrap_or(Status::NotProbed(String::new()));
        is_granted &= matches!(status, Status::Ok(_));
        say(format!("{:<16}{status}", permission.app()));
    }
    for (name, status) in platform::checks() {
        say(format!("{name:<16}{status}"));
    }
    // A running process may not notice a new permission, especially Full Disk Access.
    if platform::own_bundle().is_some()
        && Domain::of_owner()
            .and_then(|domain| domain.restart_service())
            .or_log("restarting the service")
            .is_some()
    {
        say("The service has been restarted.");
    }
    say(if is_granted { ALL_GRANTED } else { SOME_REFUSED });
    is_granted
}
