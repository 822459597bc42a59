//! Chooses the folder of recordings.

use std::sync::Arc;

use homeport_apple_data::voice_memos::VoiceMemos;
use homeport_core::Result;
use homeport_core::recordings::RecordingSource;
use homeport_models::speech;

use crate::config::Config;

pub fn open(config: &Config) -> Result<Arc<dyn RecordingSource>> {
    let chosen = config.file.voicememos.path.as_deref();
    let folder = match (chosen, std::env::home_dir()) {
        (Some(path), _) => config.path(path),
        (None, Some(user_home)) if cfg!(target_os = "macos") => VoiceMemos::apple_folder(&user_home),
        (None, _) => config.home.join("recordings"),
    };
    Ok(Arc::new(VoiceMemos::new(folder, chosen.is_some(), speech::duration_seconds)))
}
