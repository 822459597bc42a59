//! Chooses where notes come from: Apple's Notes, a copy of its database, or a folder of Markdown.

use std::path::PathBuf;
use std::sync::Arc;

use homeport_apple_data::notes::{NoteStore, USUAL_PATH};
use homeport_core::notes::NoteSource;
use homeport_core::{Error, Result};
use homeport_open_data::markdown::MarkdownFolder;

use crate::config::Config;
use crate::config::sections::NotesKind;

pub fn kind(config: &Config) -> NotesKind {
    let section = &config.file.notes;
    let is_apple = match &section.path {
        Some(path) => path.extension().is_some_and(|end| end.eq_ignore_ascii_case("sqlite")),
        None => cfg!(target_os = "macos"),
    };
    section.source.unwrap_or(if is_apple { NotesKind::Apple } else { NotesKind::Folder })
}

pub fn open(config: &Config) -> Result<Arc<dyn NoteSource>> {
    match (kind(config), config.file.notes.path.as_deref().map(|path| config.path(path))) {
        (NotesKind::Apple, Some(path)) => Ok(Arc::new(NoteStore::new(path))),
        (NotesKind::Apple, None) => {
            let database = NoteStore::new(config.path(&PathBuf::from("~").join(USUAL_PATH)));
            crate::platform::notes(Arc::new(database)).ok_or_else(|| {
                Error::unavailable(
                    "Apple's Notes needs a Mac. Under [notes] in config.toml, set `path` to a copy of \
                     NoteStore.sqlite, or use `source = \"folder\"`.",
                )
            })
        }
        (NotesKind::Folder, path) => {
            let (is_default, id_key) = (path.is_none(), config.home.join("note-ids.key"));
            Ok(Arc::new(MarkdownFolder::new(path.unwrap_or(config.home.join("notes")), is_default, id_key)))
        }
    }
}
