//! `homeport serve`.

use std::process::ExitCode;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use homeport_core::{Error, Result};
use homeport_gate::Gate;
use homeport_server::http::Daemon;
use rustix::process::{Signal, getpid, kill_process};

use crate::apps;
use crate::config::Config;
pub use crate::endpoint::PORT_VARIABLE;
use crate::endpoint::{DEFAULT_PORT, stored_prefix};
use crate::platform;
use crate::tailnet::Exposure;

const EXPOSURE_CHECK_INTERVAL: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Serve {
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, env = PORT_VARIABLE, default_value_t = DEFAULT_PORT)]
    pub port: u16,
}

impl Serve {
    pub fn run(self) -> Result<ExitCode> {
        let config = Config::load()?;
        let prefix = stored_prefix(&config.home)?;
        if prefix.is_none() {
            check_safe_without_prefix(self.port)?;
        }
        let gate = Arc::new(apps::gate(&config)?);
        let daemon = Daemon::bind(self.port)?;
        let (report, stop_reason) = mpsc::channel();
        daemon.serve(Arc::clone(&gate), prefix.as_deref(), |port| {
            announce(&gate, port, prefix.is_some());
            // Only now, since scripts take the address from the first line.
            gate.start_daemon();
            if prefix.is_none() {
                std::thread::spawn(move || stop_when_exposed(port, &report));
            }
        })?;
        stop_reason.try_recv().map_or(Ok(ExitCode::SUCCESS), Err)
    }
}

/// Without a prefix, the daemon believes the headers of whoever reaches its port.
fn check_safe_without_prefix(port: u16) -> Result<()> {
    // macOS does not tell which account a connection is from.
    if platform::has_other_login_accounts() {
        return Err(Error::denied(
            "This Mac has other login accounts, which could pose as a device. Run `homeport install --tailscale` first.",
        ));
    }
    Exposure::of_port(port).map_or(Ok(()), |exposure| Err(exposure.error(port)))
}

/// Tailscale may be started, or given a TCP forward, after the daemon.
fn stop_when_exposed(port: u16, report: &mpsc::Sender<Error>) {
    let exposure = loop {
        std::thread::sleep(EXPOSURE_CHECK_INTERVAL);
        if let Some(exposure) = Exposure::of_port(port) {
            break exposure;
        }
    };
    // Without a receiver the daemon has stopped already.
    if report.send(exposure.error(port).context("Stopped")).is_ok() {
        // SIGTERM closes the port at once and lets the writes under way finish.
        kill_process(getpid(), Signal::TERM).expect("a process may signal itself");
    }
}

fn announce(gate: &Gate, port: u16, has_prefix: bool) {
    let behind = if has_prefix { " (behind the path prefix, which `tailscale serve` adds)" } else { "" };
    eprintln!("Homeport is serving http://127.0.0.1:{port}/mcp{behind}");
    match gate.policy() {
        Ok(Some(policy)) if !policy.nodes.is_empty() => {}
        Ok(_) => eprintln!("No device is enrolled yet. Enrol one with `homeport device add NAME`."),
        Err(error) => {
            // The message can quote the policy's names, and standard error is the service's log.
            error.log("reading the policy");
            eprintln!("policy.json cannot be read, so every request is refused. `homeport doctor` says why.");
        }
    }
}
