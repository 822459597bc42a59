//! `homeport pause` and `homeport resume`.

use std::process::ExitCode;

use homeport_core::Result;
use homeport_gate::Settings;
use homeport_system::files;
use jiff::tz::TimeZone;

use super::say;
use crate::config;

/// Works even when the configuration or the policy is broken.
pub fn set_paused(paused: bool) -> Result<ExitCode> {
    let settings = Settings::new(config::home()?, TimeZone::UTC);
    let marker = settings.pause_file();
    if paused {
        files::create_private_folder(&settings.home)?;
        files::open_private(&marker).map_err(|cause| files::failure("create", &marker, &cause))?;
        say("Paused: nothing is written or sent until `homeport resume`. Reads go on.");
    } else {
        if marker.exists() {
            std::fs::remove_file(&marker).map_err(|cause| files::failure("remove", &marker, &cause))?;
        }
        say("Writes and sends are allowed.");
    }
    Ok(ExitCode::SUCCESS)
}
