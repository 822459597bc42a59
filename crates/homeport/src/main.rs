//! The command line, configuration and wiring. Holds no tool logic.

mod apps;
mod cli;
mod commands;
mod config;
mod endpoint;
mod install;
mod logging;
mod platform;
mod sources;
mod tailnet;
mod terminal;

use std::process::ExitCode;

fn main() -> ExitCode {
    // A panic's message can quote personal text, and standard error ends up in logs.
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        eprintln!("homeport: hit a bug at {place}. Please report it.");
    }));
    platform::run(|| {
        cli::run().unwrap_or_else(|error| {
            eprintln!("homeport: {error}");
            ExitCode::FAILURE
        })
    })
}
