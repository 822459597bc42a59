//! The state folder, `config.toml` and the environment, resolved into what the gate and the sources need.

pub mod sections;

use std::path::{Path, PathBuf};

use homeport_core::phone::Region;
use homeport_core::time::zone_named;
use homeport_core::{Error, Result};
use homeport_gate::Settings;
use homeport_system::files;
use jiff::tz::TimeZone;
use serde::Deserialize;

use self::sections::{
    MessagesSection, NotesSection, ShortcutsSection, SpeechSection, StoreSection, VoiceMemosSection,
};

pub const FILE_NAME: &str = "config.toml";

pub struct Config {
    /// The state folder.
    pub home: PathBuf,
    pub zone: TimeZone,
    pub region: Region,
    pub file: ConfigFile,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ConfigFile {
    timezone: Option<String>,
    region: Option<String>,
    tools: Option<Vec<String>>,
    pub calendar: StoreSection,
    pub reminders: StoreSection,
    pub contacts: StoreSection,
    pub notes: NotesSection,
    pub messages: MessagesSection,
    pub voicememos: VoiceMemosSection,
    pub speech: SpeechSection,
    pub shortcuts: ShortcutsSection,
}

impl Config {
    pub fn load() -> Result<Config> {
        Config::in_home(home()?)
    }

    pub fn in_home(home: PathBuf) -> Result<Config> {
        let path = home.join(FILE_NAME);
        let file: ConfigFile = toml_edit::de::from_str(&files::read_settings(&path)?.unwrap_or_default())
            .map_err(|cause| {
                Error::invalid(format!("{} is malformed. Correct it:\n{cause}", path.display()))
            })?;
        let in_file = |error: Error| error.context(path.display());
        let zone = file.timezone.as_deref().map_or_else(|| Ok(system_zone()), zone_named).map_err(in_file)?;
        let region =
            file.region.as_deref().map_or_else(|| Ok(system_region()), Region::named).map_err(in_file)?;
        Ok(Config { home, zone, region, file })
    }

    /// As if there were no `config.toml`.
    pub fn defaults(home: PathBuf) -> Config {
        Config { home, zone: TimeZone::UTC, region: Region::default(), file: ConfigFile::default() }
    }

    /// A path as the owner wrote it: `~` is their home folder, and a relative path starts at the state folder.
    pub fn path(&self, written: &Path) -> PathBuf {
        match (written.strip_prefix("~"), std::env::home_dir()) {
            (Ok(rest), Some(user_home)) => user_home.join(rest),
            _ => self.home.join(written),
        }
    }

    pub fn settings(&self) -> Settings {
        let mut settings = Settings::new(self.home.clone(), self.zone.clone());
        if let Some(user_home) = std::env::home_dir()
            .filter(|_| cfg!(target_os = "macos") && path_variable("HOMEPORT_HOME").is_none())
        {
            settings.audit_log = user_home.join("Library/Logs/homeport-audit.log");
        }
        settings.region = self.region;
        settings.tools.clone_from(&self.file.tools);
        settings.raw = switched_on("HOMEPORT_RAW");
        settings
    }

    pub fn saved_places(&self) -> PathBuf {
        path_variable("HOMEPORT_PLACES").unwrap_or_else(|| self.home.join("places.json"))
    }

    pub fn auto_route(&self) -> bool {
        switched_on("HOMEPORT_AUTO_ROUTE")
    }
}

/// The state folder.
pub fn home() -> Result<PathBuf> {
    if let Some(chosen) = path_variable("HOMEPORT_HOME") {
        return std::path::absolute(&chosen).map_err(|cause| files::failure("find", &chosen, &cause));
    }
    let user_home =
        std::env::home_dir().ok_or_else(|| Error::invalid("There is no home folder. Set HOMEPORT_HOME."))?;
    let data = match cfg!(target_os = "macos") {
        true => user_home.join("Library/Application Support"),
        false => xdg_folder("XDG_DATA_HOME").unwrap_or(user_home.join(".local/share")),
    };
    Ok(data.join("homeport"))
}

/// An empty variable counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Likewise, but a path need not be UTF-8.
fn path_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The XDG specification has a relative path ignored.
pub fn xdg_folder(name: &str) -> Option<PathBuf> {
    path_variable(name).filter(|path| path.is_absolute())
}

fn switched_on(name: &str) -> bool {
    variable(name).is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"))
}

pub fn system_zone() -> TimeZone {
    TimeZone::try_system().unwrap_or(TimeZone::UTC)
}

fn system_region() -> Region {
    let locale = sys_locale::get_locale().unwrap_or_default();
    locale.split(['-', '_']).skip(1).find_map(|part| Region::named(part).ok()).unwrap_or_default()
}
