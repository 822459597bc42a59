//! `homeport demo`: builds an invented library, serves it with the real daemon and shows real calls.

mod daemon;
mod tour;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use homeport_core::{Error, Result};
use homeport_invented::{Plan, Size};
use homeport_system::files;
use jiff::{Timestamp, ZonedDateTime};
use serde_json::json;

use crate::commands::connect::{self, Client};
use crate::commands::say;
use crate::config;

/// Only a folder that holds this file is ever emptied.
const MARKER: &str = "INVENTED.txt";
const MARKER_TEXT: &str = "Everything in this folder is invented. `homeport demo` empties and rebuilds it.\n";
/// Every tool but Shortcuts, which on a Mac would be the owner's real ones.
const TOOLS: &str = r#"tools = ["search", "calendar_*", "reminders_*", "contacts_*", "notes_*", "messages_*", "voicememos_*", "changes_*", "bridge_ping"]"#;
const LAPTOP: &str = "100.64.0.2";

#[derive(clap::Args)]
pub struct Demo {
    /// Where to build the library [default: homeport-demo in your cache folder]
    #[arg(long)]
    folder: Option<PathBuf>,
}

impl Demo {
    pub fn run(self) -> Result<ExitCode> {
        let folder = self.folder.map_or_else(default_folder, Ok)?;
        let folder = std::path::absolute(&folder).map_err(|cause| files::failure("find", &folder, &cause))?;
        let plan = build(&folder)?;
        say(
            "Homeport demo. Everyone and everything here is invented; each answer comes from the real daemon.",
        );
        tour::show(&daemon::Daemon::start(&folder)?, &plan)?;
        say(
            "\nTo ask your own AI about this library, run this (`homeport connect --help` has other clients):",
        );
        say(connect::local(Client::ClaudeCode, "homeport-demo", Some(&folder))?.1);
        Ok(ExitCode::SUCCESS)
    }
}

fn default_folder() -> Result<PathBuf> {
    let user_home =
        std::env::home_dir().ok_or_else(|| Error::invalid("There is no home folder. Pass --folder."))?;
    let usual = user_home.join(if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" });
    Ok(config::xdg_folder("XDG_CACHE_HOME").unwrap_or(usual).join("homeport-demo"))
}

fn build(folder: &Path) -> Result<Plan> {
    if fs::read(folder.join(MARKER)).is_ok_and(|text| text == MARKER_TEXT.as_bytes()) {
        fs::remove_dir_all(folder).map_err(|cause| files::failure("empty", folder, &cause))?;
    } else if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Error::invalid(format!(
            "{} holds other files, so it is left alone. Pass an empty or new --folder.",
            folder.display()
        )));
    }
    files::create_private_folder(folder)?;
    files::replace(&folder.join(MARKER), MARKER_TEXT.as_bytes())?;
    let now = ZonedDateTime::new(Timestamp::now(), config::system_zone());
    let plan = Plan { root: folder.to_owned(), now, seed: 1, size: Size::STORY };
    plan.write().map_err(|cause| {
        Error::unavailable(format!("Cannot build the library in {}: {cause}.", folder.display()))
    })?;
    let policy =
        json!({ "nodes": { "laptop": { "address": LAPTOP, "scopes": ["read", "write", "message"] } } });
    let schedule = json!({ "personalLists": ["Home", "Inbox"], "excludedLists": ["Groceries"], "protectedCalendars": ["Personal", "Work", "Family"] });
    let settings = [
        (config::FILE_NAME, format!("{TOOLS}\n{}", plan.config())),
        (homeport_gate::policy::FILE_NAME, format!("{policy:#}\n")),
        ("schedule.json", format!("{schedule:#}\n")),
    ];
    settings.iter().try_for_each(|(name, text)| files::replace(&folder.join(name), text.as_bytes()))?;
    Ok(plan)
}
