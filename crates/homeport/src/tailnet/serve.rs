//! What `tailscale serve` publishes now.

use std::collections::BTreeMap;
use std::net::IpAddr;

use homeport_core::Result;
use serde::Deserialize;

use super::cli;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct ServeConfig {
    /// By tailnet port.
    #[serde(rename = "TCP")]
    tcp: BTreeMap<String, PortHandler>,
    /// By host and port.
    web: BTreeMap<String, Site>,
    allow_funnel: BTreeMap<String, bool>,
    /// One for each `tailscale serve` that runs without `--bg`.
    foreground: BTreeMap<String, ServeConfig>,
    services: BTreeMap<String, ServeConfig>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PortHandler {
    #[serde(rename = "TCPForward")]
    forward: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Site {
    /// By path.
    handlers: BTreeMap<String, PathHandler>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct PathHandler {
    proxy: String,
}

impl ServeConfig {
    pub fn query() -> Result<Self> {
        cli::query::<Option<Self>>(&["serve", "status", "--json"]).map(Option::unwrap_or_default)
    }

    /// What `https://<this machine>/` leads to: a URL, or an empty text if it serves files or text.
    pub fn target(&self) -> Option<&str> {
        let (_, site) = self.web.iter().find(|(address, _)| address.ends_with(":443"))?;
        Some(&site.handlers.get("/")?.proxy)
    }

    pub fn proxies_to(&self, port: u16) -> bool {
        let authority = self.target().and_then(|target| target.strip_prefix("http://")?.split('/').next());
        authority.is_some_and(|authority| {
            ["127.0.0.1", "localhost"].iter().any(|host| authority == format!("{host}:{port}"))
        })
    }

    pub fn uses_funnel(&self) -> bool {
        self.allow_funnel.iter().any(|(address, allowed)| *allowed && address.ends_with(":443"))
    }

    /// Whether a TCP forward, which passes every header on as it came, may end at this local port.
    pub fn forwards_tcp_to(&self, port: u16) -> bool {
        // Any host name may stand for this machine.
        let may_be_local = |host: &str| {
            let address = host.trim_matches(['[', ']']).parse().ok().map(|ip: IpAddr| ip.to_canonical());
            address.is_none_or(|address| address.is_loopback() || address.is_unspecified())
        };
        let mut targets = self.tcp.values().filter_map(|handler| handler.forward.rsplit_once(':'));
        let mut nested = self.foreground.values().chain(self.services.values());
        targets.any(|(host, target_port)| target_port.parse() == Ok(port) && may_be_local(host))
            || nested.any(|config| config.forwards_tcp_to(port))
    }
}
