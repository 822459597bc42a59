//! `install`, `uninstall` and `grant`. Each looks at the system, makes a plan of steps, and prints or runs it.

mod bundle;
mod grant;
mod launchd;
mod plan;
mod systemd;
mod tailscale;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use homeport_core::{Error, OrLog, Result};
use homeport_system::files;

pub use self::grant::Grant;
use self::plan::{Plan, Step};
pub use self::tailscale::status as tailscale_status;
use crate::endpoint::{DEFAULT_PORT, PORT_VARIABLE, new_prefix, prefix_file, stored_prefix};
use crate::platform;
use crate::tailnet::{Exposure, ServeConfig};
use crate::terminal::say;

/// The service gets these from the shell that installs it, and keeps them through upgrades.
const INHERITED_VARIABLES: [&str; 6] = [
    "PATH",
    "HOMEPORT_LLM_URL",
    "HOMEPORT_LLM_MODEL",
    "HOMEPORT_AUTO_ROUTE",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];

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
        variables.extend(
            INHERITED_VARIABLES.iter().filter_map(|name| Some((name.to_string(), std::env::var(name).ok()?))),
        );
        variables.insert(PORT_VARIABLE.to_owned(), port.to_string());

        let mut plan = Plan::default();
        // A plan for another system starts nothing here, so this machine's ports say nothing about it.
        let starts_here = self.options.system.is_none();
        if starts_here && !keeps_port {
            // Otherwise a program that already listens there would be taken for the service.
            plan.push(Step::ExpectFreePort(port));
        }
        let serve = ServeConfig::query();
        // What is already published follows the service, or a new port or prefix would cut every device off.
        let publishes = self.tailscale || serve.as_ref().is_ok_and(|serve| serve.proxies_to(former_port));
        let stored = stored_prefix(state)?;
        let created = (stored.is_none() && (publishes || owner.daemon_needs_prefix(port))).then(new_prefix);
        let write_prefix = created.clone().map(|prefix| Step::Write(prefix_file(state), prefix.into_bytes()));
        let prefix = stored.or(created);
        match owner.system {
            System::Macos => {
                launchd::check_state_folder(&owner.home, state)?;
                let staged = bundle::stage(&mut plan, &owner.home, &executable, self.identity.as_deref())?;
                // After signing, so that a failure there leaves the installed service reachable.
                plan.extend(write_prefix);
                launchd::install(&mut plan, &owner.home, &staged, variables)?;
            }
            System::Linux => {
                plan.extend(write_prefix);
                systemd::install(&mut plan, &owner.home, state, &executable, variables)?;
            }
        }
        let url = publishes
            .then(|| tailscale::publish(&mut plan, &serve?, [former_port, port], prefix.as_deref()))
            .transpose()?;
        if starts_here {
            // This can fail, so it comes after publishing: a second install would not know the former port.
            plan.push(Step::AwaitListener(port, owner.log_hint()));
        }
        plan.secret = prefix;
        if plan.execute(self.options.dry_run)? {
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
        let serve = ServeConfig::query().or_log("asking Tailscale what it serves");
        if serve.is_some_and(|serve| serve.proxies_to(port)) {
            tailscale::unpublish(&mut plan)?;
        }
        match owner.system {
            System::Macos => launchd::uninstall(&mut plan, &owner.home)?,
            System::Linux => systemd::uninstall(&mut plan, &owner.home),
        }
        plan.secret = stored_prefix(state).or_log("reading the path prefix").flatten();
        if plan.execute(self.options.dry_run)? {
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

    /// Whether the daemon would refuse to start without a path prefix.
    fn daemon_needs_prefix(&self, port: u16) -> bool {
        (self.system == System::Macos && platform::other_login_accounts("dscl"))
            || Exposure::of_port(port).is_some()
    }

    fn log_hint(&self) -> &'static str {
        match self.system {
            System::Macos => launchd::LOG_HINT,
            System::Linux => systemd::LOG_HINT,
        }
    }

    /// Homeport's variables in the installed service, if there is one.
    fn service_variables(&self) -> Result<Variables> {
        let mut variables = match self.system {
            System::Macos => launchd::variables(&self.home)?,
            System::Linux => systemd::variables(&self.home)?,
        };
        variables.retain(|name, _| name == PORT_VARIABLE || INHERITED_VARIABLES.contains(&name.as_str()));
        Ok(variables)
    }
}

fn port_in(variables: &Variables) -> u16 {
    variables.get(PORT_VARIABLE).and_then(|port| port.parse().ok()).unwrap_or(DEFAULT_PORT)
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
