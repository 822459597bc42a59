//! The commands.

use std::process::ExitCode;
use std::sync::Arc;

use clap::{Parser, Subcommand};
use homeport_core::Result;
use homeport_server::transport;

use crate::config::{self, Config};
use crate::{account, commands, install, model};

/// Gives your AI your Calendar, Reminders, Contacts, Notes, Messages, Voice Memos and Shortcuts, over MCP.
///
/// With no command it serves MCP on standard input and output, or over HTTP if HOMEPORT_HTTP_PORT is set.
#[derive(Parser)]
#[command(name = "homeport", version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Call one tool, through the same gate as any client
    Call(commands::call::Call),
    /// Set up the service, or upgrade it
    Install(install::Install),
    /// Remove the service and keep your data
    Uninstall(install::Uninstall),
    /// Raise the macOS permission prompts
    #[command(long_flag = "grant")]
    Grant(install::Grant),
    /// Add a CalDAV or CardDAV account
    Account(account::Account),
    /// Fetch the speech model
    Model(model::Model),
}

pub fn run() -> Result<ExitCode> {
    let Some(command) = Cli::parse().command else {
        transport::stdio::serve(Arc::new(Config::load()?.server()?))?;
        return Ok(ExitCode::SUCCESS);
    };
    match command {
        Command::Call(call) => call.run(),
        Command::Install(install) => install.run(&config::home()?),
        Command::Uninstall(uninstall) => uninstall.run(&config::home()?),
        Command::Grant(grant) => grant.run(&config::home()?),
        Command::Account(account) => account.run(&config::home()?),
        Command::Model(model) => model.run(&Config::load()?),
    }
}
