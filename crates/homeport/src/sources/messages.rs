//! `[messages]`: chat.db, and on a Mac the sender.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use homeport_apple_data::messages::{ChatDatabase, USUAL_PATH};
use homeport_core::messages::{MessageSender, MessageSource};
use homeport_core::{Error, Result};

use crate::config::Config;
use crate::platform;

pub fn open(config: &Config) -> Result<Arc<dyn MessageSource>> {
    let path = match &config.file.messages.path {
        Some(path) => config.path(path),
        None if cfg!(target_os = "macos") => usual_path(config),
        None => {
            return Err(Error::absent(
                "Messages is not set up. Run Homeport on a Mac, or set `path` under [messages] in config.toml to a \
                 copy of chat.db.",
            ));
        }
    };
    Ok(Arc::new(ChatDatabase::new(path, config.region)))
}

pub fn sender(config: &Config) -> Result<Arc<dyn MessageSender>> {
    let sender = platform::message_sender().ok_or_else(|| {
        Error::absent("Sending messages needs a Mac. Run Homeport on one that is signed in to Messages.")
    })?;
    // Whoever reads a copy, as the demo does, does not mean to write to real people.
    if config.file.messages.path.as_ref().is_some_and(|path| config.path(path) != usual_path(config)) {
        return Err(Error::absent(
            "Sending needs a Mac's own Messages, and this is a read-only copy. Remove `path` under [messages] in \
             config.toml.",
        ));
    }
    Ok(sender)
}

fn usual_path(config: &Config) -> PathBuf {
    config.path(&Path::new("~").join(USUAL_PATH))
}
