//! `homeport serve`.

use std::process::ExitCode;
use std::sync::Arc;

use homeport_core::{Error, Result};
use homeport_server::policy::{self, Policy};
use homeport_server::transport::http::Daemon;
use homeport_system::files;

use crate::config::Config;
use crate::platform;

pub const DEFAULT_PORT: u16 = 8765;
pub const PORT_VARIABLE: &str = "HOMEPORT_HTTP_PORT";
pub const PREFIX_FILE: &str = "http-prefix";

#[derive(clap::Args)]
pub struct Serve {
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, env = PORT_VARIABLE, default_value_t = DEFAULT_PORT)]
    pub port: u16,
}

impl Serve {
    pub fn run(self) -> Result<ExitCode> {
        let config = Config::load()?;
        let prefix = path_prefix(&config)?;
        let server = Arc::new(config.server()?);
        let daemon = Daemon::bind(self.port)?;
        server.start_background();
        daemon.serve(server, prefix.as_deref(), |port| {
            let behind = if prefix.is_some() { " (behind the path prefix)" } else { "" };
            eprintln!("Homeport is serving http://127.0.0.1:{port}/mcp{behind}");
            match Policy::read(&config.home.join(policy::FILE_NAME)) {
                Ok(Some(policy)) if !policy.nodes.is_empty() => {}
                Ok(_) => eprintln!("No device is enrolled yet. Enrol one with `homeport device add NAME`."),
                Err(error) => eprintln!("Every request is refused: {error}"),
            }
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

/// A Mac cannot tell which account a connection is from, so one with several needs a secret in the path.
fn path_prefix(config: &Config) -> Result<Option<String>> {
    let path = config.home.join(PREFIX_FILE);
    match files::read_text(&path)?.as_deref().map(str::trim) {
        Some(prefix) if prefix.len() == 32 && prefix.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            Ok(Some(prefix.to_owned()))
        }
        Some(_) => Err(Error::invalid(format!(
            "{} is not 32 hex digits. Delete it and run `homeport install --tailscale`.",
            path.display()
        ))),
        None if platform::has_other_login_accounts() => Err(Error::denied(
            "This Mac has other login accounts, which could pose as a device. Run `homeport install --tailscale` first.",
        )),
        None => Ok(None),
    }
}
