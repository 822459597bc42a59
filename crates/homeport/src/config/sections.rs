//! The sections of `config.toml` as they are written. `sources` gives them their meaning.

use std::path::PathBuf;

use homeport_models::speech::Size;
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StoreSection {
    pub source: Option<StoreKind>,
    pub path: Option<PathBuf>,
    pub url: Option<String>,
    pub username: Option<String>,
    pub password_command: Vec<String>,
    /// The owner's, which a folder cannot tell.
    pub addresses: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StoreKind {
    Apple,
    Folder,
    Dav,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NotesSection {
    pub source: Option<NotesKind>,
    pub path: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NotesKind {
    Apple,
    Folder,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MessagesSection {
    /// A chat.db, or an iPhone's sms.db, to read in place of this Mac's.
    pub path: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct VoiceMemosSection {
    pub path: Option<PathBuf>,
    pub watch: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SpeechSection {
    pub model: Option<Size>,
    pub path: Option<PathBuf>,
    pub language: Option<String>,
    pub gpu: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ShortcutsSection {
    /// A program to run in place of Apple's.
    pub program: Option<PathBuf>,
    /// A server on this machine to ask in place of iCloud.
    pub icloud_url: Option<String>,
}
