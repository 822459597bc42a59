//! Running the `tailscale` program.

use std::path::Path;
use std::time::Duration;

use homeport_core::{Error, Result};
use homeport_system::program::Program;
use serde::de::DeserializeOwned;

/// The program inside Tailscale's Mac apps.
pub const APP_PROGRAM: &str = "/Applications/Tailscale.app/Contents/MacOS/Tailscale";
/// Without a terminal, the app's program opens its window unless this variable is 1.
pub const CLI_MODE: &str = "TAILSCALE_BE_CLI";
const TIMEOUT: Duration = Duration::from_secs(5);

pub fn program() -> Result<&'static str> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    if std::env::split_paths(&path).any(|folder| folder.join("tailscale").is_file()) {
        Ok("tailscale")
    } else if Path::new(APP_PROGRAM).is_file() {
        Ok(APP_PROGRAM)
    } else {
        Err(Error::absent("Tailscale is not installed. Other devices need it to reach Homeport."))
    }
}

/// The JSON that `tailscale` prints. Its own words are left out of errors, since they could quote the prefix.
pub fn query<T: DeserializeOwned>(arguments: &[&str]) -> Result<T> {
    const NO_ANSWER: &str = "Tailscale does not answer. Start it and log in, then try again.";
    let mut program = Program::new(program()?, arguments);
    program.deadline = TIMEOUT;
    program.command.env(CLI_MODE, "1");
    let finished = program.run().map_err(|error| error.reworded(NO_ANSWER))?;
    if finished.exit_code != Some(0) {
        return Err(Error::absent(NO_ANSWER).with_code(finished.exit_code));
    }
    serde_json::from_slice(&finished.stdout).map_err(|_| Error::unavailable(NO_ANSWER))
}
