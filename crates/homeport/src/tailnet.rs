//! What Tailscale reports: the devices on the tailnet, and how they can reach this machine.

pub mod cli;
mod exposure;
mod serve;

use std::collections::HashMap;
use std::net::IpAddr;

use homeport_core::{Error, Result};
use serde::Deserialize;

pub use self::exposure::Exposure;
pub use self::serve::ServeConfig;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Tailnet {
    backend_state: String,
    /// False in userspace mode.
    #[serde(rename = "TUN")]
    has_interface: Option<bool>,
    #[serde(rename = "Self")]
    this_machine: Option<Node>,
    peer: Option<HashMap<String, Node>>,
    user: Option<HashMap<String, User>>,
}

#[derive(Deserialize)]
struct Node {
    #[serde(rename = "DNSName", default)]
    dns_name: String,
    #[serde(rename = "UserID", default)]
    user_id: i64,
    #[serde(rename = "TailscaleIPs")]
    addresses: Option<Vec<IpAddr>>,
    #[serde(rename = "Tags")]
    tags: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct User {
    login_name: String,
}

pub struct Peer {
    pub name: String,
    pub addresses: Vec<IpAddr>,
    /// A tagged device has none.
    pub login: Option<String>,
}

impl Tailnet {
    fn query() -> Result<Tailnet> {
        cli::query(&["status", "--json"])
    }

    /// Fails unless Tailscale is connected.
    pub fn ask() -> Result<Tailnet> {
        let tailnet = Tailnet::query()?;
        if tailnet.backend_state != "Running" {
            return Err(Error::unavailable(format!(
                "Tailscale is in the state {}. Run `tailscale up`.",
                tailnet.backend_state
            )));
        }
        Ok(tailnet)
    }

    /// Where other devices reach this machine's Homeport.
    pub fn endpoint(&self) -> String {
        format!("https://{}/mcp", self.this_machine.as_ref().map_or("", Node::full_name))
    }

    /// By DNS name, short or full: a device's own host name need not be unique.
    pub fn peer(&self, name: &str) -> Result<Peer> {
        let name = name.trim_end_matches('.');
        let is_named = |node: &&Node| {
            [node.short_name(), node.full_name()].iter().any(|own| own.eq_ignore_ascii_case(name))
        };
        if self.this_machine.iter().any(|node| is_named(&node)) {
            return Err(Error::invalid(format!(
                "{name} is this machine, and any program on it could use its address. Connect local clients over stdio."
            )));
        }
        let peers = || self.peer.iter().flat_map(HashMap::values);
        let [node] = peers().filter(is_named).collect::<Vec<_>>()[..] else {
            let mut names: Vec<&str> = peers().map(Node::full_name).collect();
            names.sort_unstable();
            return Err(Error::not_found(format!(
                "{name} does not name exactly one device on the tailnet. Its devices are: {}.",
                names.join(", ")
            )));
        };
        let owner = self.user.as_ref().and_then(|users| users.get(&node.user_id.to_string()));
        Ok(Peer {
            name: node.short_name().to_owned(),
            addresses: node.addresses.clone().unwrap_or_default(),
            login: owner
                .filter(|_| node.tags.as_ref().is_none_or(Vec::is_empty))
                .map(|user| user.login_name.clone()),
        })
    }
}

impl Node {
    fn full_name(&self) -> &str {
        self.dns_name.trim_end_matches('.')
    }

    fn short_name(&self) -> &str {
        self.dns_name.split('.').next().unwrap_or_default()
    }
}
