//! Pointing `tailscale serve` at the service, and checking that it still leads there.

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use homeport_core::source::Status;
use homeport_core::{Error, Result};

use super::plan::Plan;
use super::{Owner, port_in};
use crate::endpoint::{PORT_VARIABLE, stored_prefix};
use crate::tailnet::{Exposure, ServeConfig, Tailnet, cli};
use crate::{config, platform};

const STATUS_MAX_AGE: Duration = Duration::from_secs(30);

/// For `doctor` and `bridge_ping`. Never shows the prefix.
pub fn status(state: &Path) -> Status {
    static CACHE: Mutex<Option<(Instant, Status)>> = Mutex::new(None);
    let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    cache.take_if(|(read_at, _)| read_at.elapsed() > STATUS_MAX_AGE);
    let probe = || probe(state).unwrap_or_else(|error| Status::Unavailable(error.to_string()));
    cache.get_or_insert_with(|| (Instant::now(), probe())).1.clone()
}

fn probe(state: &Path) -> Result<Status> {
    const FIX: &str = "Run `homeport install --tailscale`.";
    // A daemon that is started by hand has its port in the environment, not in a service file.
    let port = match config::variable(PORT_VARIABLE).and_then(|port| port.trim().parse().ok()) {
        Some(port) => port,
        None => port_in(&Owner::on(None)?.service_variables()?),
    };
    let prefix = stored_prefix(state)?;
    if prefix.is_none()
        && let Some(exposure) = Exposure::of_port(port)
    {
        return Ok(Status::Denied(exposure.error(port).to_string()));
    }
    let serve = match ServeConfig::query() {
        Ok(serve) => serve,
        Err(error) => return Ok(Status::Unconfigured(error.to_string())),
    };
    let is_exact =
        serve.target().map(|target| target.trim_end_matches('/')) == Some(&target(port, prefix.as_deref()));
    let needs_secrecy = platform::has_other_login_accounts();
    Ok(if !serve.proxies_to(port) {
        Status::Unconfigured(format!("`tailscale serve` does not lead to port {port}. {FIX}"))
    } else if serve.uses_funnel() {
        Status::Denied(format!(
            "Funnel puts this address on the internet, though Homeport refuses its requests. {FIX}"
        ))
    } else if !is_exact || (prefix.is_none() && needs_secrecy) {
        Status::Unreachable(format!("`tailscale serve` lacks the service's path prefix. {FIX}"))
    } else if needs_secrecy && !Path::new(cli::APP_PROGRAM).exists() {
        Status::Ok(
            "but under tailscaled every local account can read the path prefix; Tailscale's apps hide it"
                .into(),
        )
    } else {
        Status::Ok(String::new())
    })
}

/// Returns the address for clients, which has no prefix: `tailscale serve` adds it.
pub fn publish(
    plan: &mut Plan,
    serve: &ServeConfig,
    [former_port, port]: [u16; 2],
    prefix: Option<&str>,
) -> Result<String> {
    if serve.target().is_some() && !serve.proxies_to(former_port) && !serve.proxies_to(port) {
        return Err(Error::conflict(
            "`tailscale serve` already publishes something else on port 443, so nothing was changed. Move that to \
             another port, or stop it with `tailscale serve --https=443 --set-path=/ off`.",
        ));
    }
    let endpoint = Tailnet::ask()?.endpoint();
    plan.run(
        &[cli::program()?, "serve", "--bg", "--https=443", &target(port, prefix)],
        "Turn on HTTPS certificates in Tailscale's admin console. On Linux, also run `sudo tailscale set --operator=$USER`.",
    );
    Ok(endpoint)
}

pub fn unpublish(plan: &mut Plan) -> Result<()> {
    plan.run(
        &[cli::program()?, "serve", "--https=443", "--set-path=/", "off"],
        "Stop it by hand, then try again.",
    );
    Ok(())
}

fn target(port: u16, prefix: Option<&str>) -> String {
    format!("http://127.0.0.1:{port}{}", prefix.map(|prefix| format!("/{prefix}")).unwrap_or_default())
}
