//! `install`, `uninstall` and `grant`. Each looks at the system, makes a plan of steps, and prints or runs it.

pub mod bundle;
mod grant;
mod launchd;
mod plan;
mod systemd;
mod tailscale;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use homeport_core::{Error, Result};
use homeport_system::{files, random_hex};

pub use self::grant::Grant;
use self::plan::{Plan, Step};
use self::tailscale::Serve;
pub use self::tailscale::{ask_tailscale, status as tailscale_status};
use crate::commands::say;
use crate::commands::serve::{DEFAULT_PORT, PORT_VARIABLE, PREFIX_FILE};
use crate::platform;

/// The service gets these from the shell that installs it, and keeps them through upgrades.
const PASSED_ON: [&str; 4] = ["PATH", "HOMEPORT_LLM_URL", "HOMEPORT_LLM_MODEL", "HOMEPORT_AUTO_ROUTE"];

type Variables = BTreeMap<String, String>;

#[derive(clap::Args)]
pub struct Install {
    /// The local port [default: the installed service's, else 8765]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    port: Option<u16>,
    /// Also publish the service on your tailnet, with `tailscale serve`
    #[arg(long)]
    tailscale: bool,
    /// On a Mac, sign with this identity instead of one that Homeport makes
    #[arg(long, env = "CODESIGN_IDENTITY")]
    identity: Option<String>,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
pub struct Uninstall {
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
struct Options {
    /// Print the steps and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Plan for another system than this one
    #[arg(long, hide = true)]
    system: Option<System>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum System {
    Macos,
    Linux,
}

/// The account that the service is for.
struct Owner {
    system: System,
    home: PathBuf,
}

impl Install {
    pub fn run(self, state: &Path) -> Result<ExitCode> {
        let owner = Owner::on(self.options.system)?;
        let executable =
            std::env::current_exe().map_err(|cause| files::failure("find", Path::new("homeport"), &cause))?;
        let mut variables = owner.service_variables()?;
        let former_port = port_in(&variables);
        let port = self.port.unwrap_or(former_port);
        let keeps_port = variables.contains_key(PORT_VARIABLE) && port == former_port;
        variables
            .extend(PASSED_ON.iter().filter_map(|name| Some((name.to_string(), std::env::var(name).ok()?))));
        variables.insert(PORT_VARIABLE.to_owned(), port.to_string());

        let mut plan = Plan::default();
        // A plan for another system starts nothing here, so this machine's ports say nothing about it.
        let starts_here = self.options.system.is_none();
        if starts_here && !keeps_port {
            // Or whatever listens there would pass for the service.
            plan.push(Step::ExpectFreePort(port));
        }
        let mut prefix = stored_prefix(state)?;
        if owner.system == System::Macos && prefix.is_none() && platform::other_login_accounts("dscl") {
            let made = prefix.insert(random_hex(16));
            plan.push(Step::Write(state.join(PREFIX_FILE), made.clone().into_bytes()));
        }
        match owner.system {
            System::Macos => {
                launchd::check_state_folder(&owner.home, state)?;
                let staged = bundle::stage(&mut plan, &owner.home, &executable, self.identity.as_deref())?;
                launchd::install(&mut plan, &owner.home, &staged, variables)?;
            }
            System::Linux => systemd::install(&mut plan, &owner.home, state, &executable, variables)?,
        }
        let serve = Serve::now();
        // What is already published follows the service, or a new port or prefix would cut every device off.
        let publishes = self.tailscale || serve.as_ref().is_ok_and(|serve| serve.leads_to(former_port));
        let url = publishes
            .then(|| serve?.publish(&mut plan, [former_port, port], prefix.as_deref()))
            .transpose()?;
        if starts_here {
            // After publishing, since a second try would no longer know the former port.
            plan.push(Step::AwaitListener(port, owner.see_log()));
        }
        plan.secret = prefix;
        if plan.carry_out(self.options.dry_run)? {
            say(next_steps(&owner, port, url.as_deref()));
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Uninstall {
    pub fn run(self, state: &Path) -> Result<ExitCode> {
        let owner = Owner::on(self.options.system)?;
        let mut plan = Plan::default();
        let port = port_in(&owner.service_variables()?);
        // First, because once the port is free any account could take it and receive the devices' requests.
        if let Some(serve) = Serve::now().ok().filter(|serve| serve.leads_to(port)) {
            serve.withdraw(&mut plan);
        }
        match owner.system {
            System::Macos => launchd::uninstall(&mut plan, &owner.home)?,
            System::Linux => systemd::uninstall(&mut plan, &owner.home),
        }
        plan.secret = stored_prefix(state)?;
        if plan.carry_out(self.options.dry_run)? {
            say(format!(
                "\nThe service is removed. Your settings and data are still in {}.",
                state.display()
            ));
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Owner {
    fn on(system: Option<System>) -> Result<Self> {
        let this_system = if cfg!(target_os = "macos") { System::Macos } else { System::Linux };
        let home =
            std::env::home_dir().ok_or_else(|| Error::invalid("There is no home folder. Set HOME."))?;
        Ok(Self { system: system.unwrap_or(this_system), home })
    }

    fn see_log(&self) -> &'static str {
        match self.system {
            System::Macos => launchd::SEE_LOG,
            System::Linux => systemd::SEE_LOG,
        }
    }

    /// Homeport's variables in the installed service, if there is one.
    fn service_variables(&self) -> Result<Variables> {
        let mut variables = match self.system {
            System::Macos => launchd::variables(&self.home)?,
            System::Linux => systemd::variables(&self.home)?,
        };
        variables.retain(|name, _| name == PORT_VARIABLE || PASSED_ON.contains(&name.as_str()));
        Ok(variables)
    }
}

fn port_in(variables: &Variables) -> u16 {
    variables.get(PORT_VARIABLE).and_then(|port| port.parse().ok()).unwrap_or(DEFAULT_PORT)
}

fn stored_prefix(state: &Path) -> Result<Option<String>> {
    let text = files::read_text(&state.join(PREFIX_FILE))?;
    Ok(text.map(|text| text.trim().to_owned()).filter(|prefix| !prefix.is_empty()))
}

fn next_steps(owner: &Owner, port: u16, url: Option<&str>) -> String {
    let mut steps = match owner.system {
        System::Macos => vec![
            "Run `homeport grant` and allow each prompt.".to_owned(),
            "For Messages, Voice Memos and fast Notes, add ~/Applications/Homeport.app under System Settings > \
             Privacy & Security > Full Disk Access."
                .to_owned(),
        ],
        System::Linux => vec!["To keep it running while you are logged out, run `loginctl enable-linger`.".to_owned()],
    };
    if launchd::has_swift_watcher(&owner.home) {
        steps.push(launchd::RETIRE_WATCHER.to_owned());
    }
    steps.push("Check it with `homeport doctor`, and set up a client with `homeport connect`.".to_owned());
    steps.push(match url {
        Some(url) => format!("Enrol each device with `homeport device add NAME`. It then reaches {url}."),
        None => "To reach it from your other devices, run `homeport install --tailscale`.".to_owned(),
    });
    let steps: String = (1..).zip(steps).map(|(number, step)| format!("\n  {number}. {step}")).collect();
    format!("\nHomeport is installed as a service on port {port}. Next:{steps}")
}
