//! The commands.

use std::io::IsTerminal;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, Parser, Subcommand};
use homeport_core::{Error, Result};

use crate::commands::{
    account, allowlist, audit, call, connect, demo, device, doctor, model, pause, relay, rematch, say,
    selftest, serve, tools, undo,
};
use crate::config::{self, Config};
use crate::{apps, install, logging};
use tracing::Level;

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
    /// Build an invented library, serve it and show real calls
    Demo(demo::Demo),
    /// Run the HTTP daemon, on 127.0.0.1 only
    Serve(serve::Serve),
    /// Call one tool, through the same gate as any client
    Call(call::Call),
    /// List the tools
    Tools(tools::Tools),
    /// Check every capability and say how to fix it
    Doctor(doctor::Doctor),
    /// Print the set-up for an MCP client
    Connect(connect::Connect),
    /// Choose which devices may connect
    #[command(subcommand)]
    Device(device::Action),
    /// Choose the phone numbers and e-mail addresses that may be written to
    #[command(subcommand)]
    Recipient(allowlist::Action),
    /// Choose which shortcuts may run without asking; '*' is all
    #[command(subcommand)]
    Shortcut(allowlist::Action),
    /// Make a hidden name forget what it matched in the past, and match afresh
    Rematch {
        /// As it is written in policy.json
        name: String,
    },
    /// On another device: connect a client that only starts programs to the daemon
    Relay(relay::Relay),
    /// Show who called what
    Audit(audit::Audit),
    /// List recent changes, or take one back
    Undo(undo::Undo),
    /// Stop all writes and sends at once
    Pause,
    /// Allow writes and sends again
    Resume,
    /// Set up the service, or upgrade it
    Install(install::Install),
    /// Remove the service and keep your data
    Uninstall(install::Uninstall),
    /// Raise the macOS permission prompts
    Grant(install::Grant),
    /// Test the configured sources inside scratch calendars, lists and cards
    Selftest,
    /// Add a CalDAV or CardDAV account
    Account(account::Account),
    /// Fetch the speech model
    Model(model::Model),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

pub fn run() -> Result<ExitCode> {
    let command = Cli::parse().command;
    // A command shows its failures itself, while a server has only its log.
    logging::start(match command {
        Some(Command::Serve(_)) => Level::INFO,
        None if config::variable(serve::PORT_VARIABLE).is_some() => Level::INFO,
        None => Level::WARN,
        Some(_) => Level::ERROR,
    })?;
    let Some(command) = command else { return serve_by_default() };
    match command {
        Command::Demo(demo) => demo.run(),
        Command::Serve(serve) => serve.run(),
        Command::Call(call) => call.run(),
        Command::Tools(tools) => tools.run(),
        Command::Doctor(doctor) => doctor.run(),
        Command::Connect(connect) => connect.run(),
        Command::Device(action) => device::run(action),
        Command::Recipient(action) => allowlist::recipient(action),
        Command::Shortcut(action) => allowlist::shortcut(action),
        Command::Rematch { name } => rematch::run(&name),
        Command::Relay(relay) => relay.run(),
        Command::Audit(audit) => audit.run(),
        Command::Undo(undo) => undo.run(),
        Command::Pause => pause::set_paused(true),
        Command::Resume => pause::set_paused(false),
        Command::Install(install) => install.run(&config::home()?),
        Command::Uninstall(uninstall) => uninstall.run(&config::home()?),
        Command::Grant(grant) => grant.run(&config::home()?),
        Command::Selftest => selftest::run(),
        Command::Account(account) => account.run(&config::home()?),
        Command::Model(model) => model.run(&Config::load()?),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "homeport", &mut script);
            say(String::from_utf8_lossy(&script));
            Ok(ExitCode::SUCCESS)
        }
    }
}

fn serve_by_default() -> Result<ExitCode> {
    if let Some(port) = config::variable(serve::PORT_VARIABLE) {
        let not_a_port = |_| {
            Error::invalid(format!(
                "HOMEPORT_HTTP_PORT is \"{port}\". Set it to a port such as 8765, or unset it for stdio."
            ))
        };
        return serve::Serve { port: port.trim().parse().map_err(not_a_port)? }.run();
    }
    let gate = Arc::new(apps::gate(&Config::load()?)?);
    if std::io::stdin().is_terminal() {
        eprintln!(
            "Waiting for MCP requests on standard input. New here? Press Ctrl-C and try `homeport demo`."
        );
    }
    homeport_server::stdio::serve(gate)?;
    Ok(ExitCode::SUCCESS)
}
