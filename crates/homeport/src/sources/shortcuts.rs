//! `[shortcuts]`: Apple's program where there is one, iCloud, and the folder of builds.

use std::sync::Arc;

use homeport_apple_data::shortcuts::{ICloud, Shortcuts, USUAL_PROGRAM};
use homeport_core::Result;
use homeport_core::shortcuts::ShortcutSource;

use crate::config::Config;
use crate::config::sections::ShortcutsSection;

pub fn open(config: &Config) -> Result<Arc<dyn ShortcutSource>> {
    let ShortcutsSection { program, icloud_url } = &config.file.shortcuts;
    let usual = cfg!(target_os = "macos").then(|| USUAL_PROGRAM.into());
    let program = program.as_ref().map(|program| config.path(program)).or(usual);
    let icloud = icloud_url.as_deref().map(ICloud::stand_in).transpose();
    let icloud = icloud.map_err(|error| error.context("`icloud_url` under [shortcuts] in config.toml"))?;
    Ok(Arc::new(Shortcuts::new(config.home.join("shortcuts"), program, icloud.unwrap_or_default())))
}
