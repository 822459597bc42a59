//! `tailscale serve`: what it publishes now, and pointing it at the service.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use homeport_core::source::Status;
use homeport_core::{Error, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::plan::{Plan, output_within};
use super::{Owner, port_in, stored_prefix};
use crate::platform;
use crate::tailnet::Tailnet;

const APP_PROGRAM: &str = "/Applications/Tailscale.app/Contents/MacOS/Tailscale";
const PROBE_DEADLINE: Duration = Duration::from_secs(5);
const STATUS_AGE: Duration = Duration::from_secs(30);

pub struct Serve {
    program: String,
    /// What `https://<this machine>/` leads to: a URL, or empty for files or text.
    target: Option<String>,
    is_funnelled: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Settings {
    /// By host and port.
    web: BTreeMap<String, Site>,
    allow_funnel: BTreeMap<String, bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Site {
    handlers: BTreeMap<String, Handler>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Handler {
    proxy: String,
}

/// For `doctor` and `bridge_ping`. Never shows the prefix.
pub fn status(state: &Path) -> Status {
    static KEPT: Mutex<Option<(Instant, Status)>> = Mutex::new(None);
    let mut kept = KEPT.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    kept.take_if(|(read_at, _)| read_at.elapsed() > STATUS_AGE);
    let probe = || probe(state).unwrap_or_else(|error| Status::Unavailable(error.to_string()));
    kept.get_or_insert_with(|| (Instant::now(), probe())).1.clone()
}

fn probe(state: &Path) -> Result<Status> {
    const FIX: &str = "Run `homeport install --tailscale`.";
    let serve = match Serve::now() {
        Ok(serve) => serve,
        Err(error) => return Ok(Status::Unconfigured(error.to_string())),
    };
    let (port, prefix) = (port_in(&Owner::on(None)?.service_variables()?), stored_prefix(state)?);
    let is_exact = serve.target.as_deref().map(|target| target.trim_end_matches('/'))
        == Some(&target(port, prefix.as_deref()));
    Ok(if !serve.leads_to(port) {
        Status::Unconfigured(format!("`tailscale serve` does not lead to port {port}. {FIX}"))
    } else if serve.is_funnelled {
        Status::Denied(format!(
            "Funnel puts this address on the internet, though Homeport refuses its requests. {FIX}"
        ))
    } else if !is_exact || (prefix.is_none() && platform::has_other_login_accounts()) {
        Status::Unreachable(format!("`tailscale serve` lacks the service's path prefix. {FIX}"))
    } else if prefix.is_some() && !Path::new(APP_PROGRAM).exists() {
        Status::Ok(
            "but under tailscaled every local account can read the path prefix; Tailscale's apps hide it"
                .into(),
        )
    } else {
        Status::Ok(String::new())
    })
}

impl Serve {
    pub fn now() -> Result<Self> {
        let program = program()?;
        let settings: Option<Settings> = ask_tailscale(&["serve", "status", "--json"])?;
        let Settings { web, allow_funnel } = settings.unwrap_or_default();
        let site = web.into_iter().find(|(address, _)| address.ends_with(":443"));
        Ok(Self {
            program,
            target: site.and_then(|(_, mut site)| site.handlers.remove("/")).map(|handler| handler.proxy),
            is_funnelled: allow_funnel.iter().any(|(address, allowed)| *allowed && address.ends_with(":443")),
        })
    }

    pub fn leads_to(&self, port: u16) -> bool {
        let authority =
            self.target.as_deref().and_then(|target| target.strip_prefix("http://")?.split('/').next());
        authority.is_some_and(|authority| {
            ["127.0.0.1", "localhost"].iter().any(|host| authority == format!("{host}:{port}"))
        })
    }

    /// Returns the address for clients.
    pub fn publish(
        &self,
        plan: &mut Plan,
        [former_port, port]: [u16; 2],
        prefix: Option<&str>,
    ) -> Result<String> {
        if self.target.is_some() && !self.leads_to(former_port) && !self.leads_to(port) {
            return Err(Error::conflict(
                "`tailscale serve` already publishes something else on port 443, so nothing was changed. Move that to \
                 another port, or stop it with `tailscale serve --https=443 --set-path=/ off`.",
            ));
        }
        let endpoint = Tailnet::ask()?.endpoint();
        plan.run(
            &[&self.program, "serve", "--bg", "--https=443", &target(port, prefix)],
            "Turn on HTTPS certificates in Tailscale's admin console. On Linux, also run `sudo tailscale set --operator=$USER`.",
        );
        Ok(endpoint)
    }

    pub fn withdraw(&self, plan: &mut Plan) {
        plan.run(
            &[&self.program, "serve", "--https=443", "--set-path=/", "off"],
            "Stop it by hand, then try again.",
        );
    }
}

fn target(port: u16, prefix: Option<&str>) -> String {
    format!("http://127.0.0.1:{port}{}", prefix.map(|prefix| format!("/{prefix}")).unwrap_or_default())
}

fn program() -> Result<String> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    if std::env::split_paths(&path).any(|folder| folder.join("tailscale").is_file()) {
        return Ok("tailscale".to_owned());
    }
    let missing =
        || Error::unavailable("Tailscale is not installed. Other devices need it to reach Homeport.");
    Path::new(APP_PROGRAM).is_file().then(|| APP_PROGRAM.to_owned()).ok_or_else(missing)
}

/// The JSON that `tailscale` prints. Its own words are left out of errors, since they could quote the prefix.
pub fn ask_tailscale<T: DeserializeOwned>(arguments: &[&str]) -> Result<T> {
    let program = program()?;
    let command = [&[program.as_str()], arguments].concat();
    let answer =
        output_within(&command, PROBE_DEADLINE).ok().and_then(|json| serde_json::from_str(&json).ok());
    answer
        .ok_or_else(|| Error::unavailable("Tailscale does not answer. Start it and log in, then try again."))
}
