//! `homeport device`.

use std::net::IpAddr;
use std::process::ExitCode;

use homeport_core::{Error, Result};
use homeport_gate::Scope;
use serde_json::json;

use super::{policy_file, say};
use crate::tailnet::Tailnet;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Enrol a device, or change its scopes
    Add {
        /// Its name in `tailscale status`
        name: String,
        /// Any of read, write and message, with commas [default: read,write, or what it has]
        #[arg(long, value_delimiter = ',', value_parser = scope)]
        scopes: Vec<Scope>,
        #[arg(hide = true, conflicts_with = "scopes", value_delimiter = ',', value_parser = scope)]
        bare_scopes: Vec<Scope>,
        /// Its tailnet address, in place of asking Tailscale; repeat for IPv4 and IPv6
        #[arg(long, value_delimiter = ',')]
        address: Vec<IpAddr>,
        /// The tailnet login to allow with --address
        #[arg(long, requires = "address")]
        user: Option<String>,
    },
    /// Take a device's access away
    Remove { name: String },
    /// Show the enrolled devices
    List,
}

fn scope(name: &str) -> Result<Scope, &'static str> {
    Scope::ALL
        .into_iter()
        .find(|scope| scope.name() == name.trim())
        .ok_or("choose from read, write and message")
}

pub fn run(action: Action) -> Result<ExitCode> {
    match action {
        Action::Add { name, scopes, bare_scopes, address, user } => {
            add(&name, [scopes, bare_scopes].concat(), address, user)?
        }
        Action::Remove { name } => policy_file::edit(|policy| {
            let removed = policy.get_mut("nodes").and_then(|nodes| nodes.as_object_mut()?.remove(&name));
            removed.map(drop).ok_or_else(|| {
                Error::not_found(format!(
                    "No device named {name} is enrolled. `homeport device list` shows them."
                ))
            })
        })?,
        Action::List => {}
    }
    let policy = policy_file::read()?;
    if policy.nodes.is_empty() {
        eprintln!("No device is enrolled.");
    }
    for (name, node) in &policy.nodes {
        let scopes: Vec<&str> = node.scopes.iter().map(|scope| scope.name()).collect();
        let addresses: Vec<String> = node.address.iter().map(ToString::to_string).collect();
        say(format!("{name:<20} {:<19} {}", scopes.join(","), addresses.join(" ")));
    }
    Ok(ExitCode::SUCCESS)
}

fn add(name: &str, scopes: Vec<Scope>, addresses: Vec<IpAddr>, user: Option<String>) -> Result<()> {
    let (name, addresses, login) = if addresses.is_empty() {
        let peer = Tailnet::ask()
            .map_err(|error| {
                Error::new(error.kind(), format!("{error} To enrol without Tailscale, pass --address."))
            })?
            .peer(name)?;
        (peer.name, peer.addresses, peer.login)
    } else {
        (name.to_owned(), addresses, user)
    };
    if name.is_empty() || name.starts_with('_') {
        return Err(Error::invalid(
            "A device's name cannot be empty or start with `_`, which marks a comment.",
        ));
    }
    policy_file::edit(|policy| {
        let node = &mut policy["nodes"][&name];
        node["address"] = if let [only] = addresses.as_slice() { json!(only) } else { json!(addresses) };
        if !scopes.is_empty() {
            node["scopes"] = json!(scopes);
        } else if node.get("scopes").is_none() {
            node["scopes"] = json!([Scope::Read, Scope::Write]);
        }
        let users = policy_file::list(policy, "allowedUsers");
        match login.map(Into::into) {
            Some(login) if !users.contains(&login) => users.push(login),
            None if users.is_empty() => {
                eprintln!("No login is allowed yet, so only a tagged device gets in. Allow one with --user.")
            }
            _ => {}
        }
        Ok(())
    })
}
