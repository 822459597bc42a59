//! `homeport selftest`.

use std::env::consts::{ARCH, OS};
use std::process::ExitCode;

use homeport_core::Result;

use super::say;
use crate::apps;
use crate::config::Config;
use crate::platform;

pub fn run() -> Result<ExitCode> {
    let gate = apps::gate(&Config::load()?)?;
    say(format!("Homeport {} on {OS} {ARCH}", env!("CARGO_PKG_VERSION")));
    let mut passed = true;
    for (script, compiled) in platform::compile_scripts() {
        passed &= compiled.is_ok();
        say(compiled.map_or_else(
            |error| format!("FAIL  AppleScript {script}: {error}"),
            |()| format!("ok    AppleScript {script} compiles"),
        ));
    }
    let report = homeport_apps::selftest::run(&gate)?;
    say(&report);
    Ok(if passed && report.passed() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
