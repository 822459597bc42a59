//! `homeport connect`.

use std::path::Path;
use std::process::ExitCode;

use homeport_core::{Error, Result};
use serde_json::{Value, json};

use super::say;
use crate::tailnet::Tailnet;
use crate::terminal::command_line;
use crate::{config, platform};

#[derive(clap::Args)]
pub struct Connect {
    client: Client,
    /// For a client on another device, through this machine's tailnet address
    #[arg(long)]
    remote: bool,
    /// For a client on another device, at this address
    #[arg(long, conflicts_with = "remote")]
    url: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    #[value(alias = "vs-code")]
    Vscode,
    Codex,
    #[value(alias = "gemini-cli")]
    Gemini,
    #[value(alias = "lmstudio")]
    LmStudio,
}

impl Connect {
    pub fn run(self) -> Result<ExitCode> {
        let url = if self.remote { Some(Tailnet::ask()?.endpoint()) } else { self.url };
        if url.is_none() && platform::lacks_bundle() {
            eprintln!(
                "Run `homeport install` and `homeport grant` first. Without them, macOS refuses Calendar, Reminders \
                 and Contacts under most clients, and shows no prompt."
            );
        }
        let (instruction, text) = match url {
            Some(url) => remote(self.client, &url),
            None => local(
                self.client,
                "homeport",
                std::env::var_os("HOMEPORT_HOME").map(|_| config::home()).transpose()?.as_deref(),
            )?,
        };
        // Only the part to paste goes to standard output, so that it can be piped.
        eprintln!("{instruction}");
        say(text);
        Ok(ExitCode::SUCCESS)
    }
}

/// What to do with the set-up, and the set-up that starts this binary under `name`.
pub fn local(client: Client, name: &str, home: Option<&Path>) -> Result<(&'static str, String)> {
    let binary = std::env::current_exe()
        .map_err(|cause| Error::unavailable(format!("Cannot find this program's own path: {cause}.")))?;
    let (binary, home) = (binary.to_string_lossy(), home.map(Path::to_string_lossy));
    let variable = home
        .as_ref()
        .map(|home| format!(" --env HOMEPORT_HOME={}", command_line([&**home])))
        .unwrap_or_default();
    let mut entry = json!({ "command": binary });
    if let Some(home) = &home {
        entry["env"] = json!({ "HOMEPORT_HOME": home });
    }
    let text = match client {
        Client::ClaudeCode => {
            format!("claude mcp add --scope user {name}{variable} -- {}", command_line([&*binary]))
        }
        Client::Codex => format!("codex mcp add {name}{variable} -- {}", command_line([&*binary])),
        Client::Gemini => {
            format!("gemini mcp add --scope user {name} {}{variable}", command_line([&*binary]))
        }
        Client::ClaudeDesktop | Client::Cursor | Client::LmStudio => servers("mcpServers", name, entry),
        Client::Vscode => {
            entry["type"] = "stdio".into();
            servers("servers", name, entry)
        }
    };
    Ok((instruction(client), text))
}

fn remote(client: Client, url: &str) -> (&'static str, String) {
    let text = match client {
        Client::ClaudeCode => {
            format!("claude mcp add --scope user --transport http homeport {}", command_line([url]))
        }
        Client::Codex => format!("codex mcp add homeport --url {}", command_line([url])),
        Client::Gemini => {
            format!("gemini mcp add --scope user --transport http homeport {}", command_line([url]))
        }
        Client::Cursor | Client::LmStudio => servers("mcpServers", "homeport", json!({ "url": url })),
        Client::Vscode => servers("servers", "homeport", json!({ "type": "http", "url": url })),
        // Claude Desktop opens URLs from the cloud, which cannot reach a tailnet.
        Client::ClaudeDesktop => {
            let instruction = "Install Homeport on that device too. Add this to its claude_desktop_config.json, with the full path \
                         that `which homeport` prints there:";
            return (
                instruction,
                servers("mcpServers", "homeport", json!({ "command": "homeport", "args": ["relay", url] })),
            );
        }
    };
    (instruction(client), text)
}

fn instruction(client: Client) -> &'static str {
    match client {
        Client::ClaudeCode | Client::Codex | Client::Gemini => "Run:",
        Client::LmStudio => "Add this to ~/.lmstudio/mcp.json:",
        Client::ClaudeDesktop => {
            "Add this to claude_desktop_config.json, on a Mac in ~/Library/Application Support/Claude:"
        }
        Client::Cursor => "Add this to ~/.cursor/mcp.json:",
        Client::Vscode => "Add this to .vscode/mcp.json:",
    }
}

fn servers(key: &str, name: &str, entry: Value) -> String {
    format!("{:#}", json!({ key: { name: entry } }))
}
