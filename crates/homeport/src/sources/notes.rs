//! Chooses where notes come from: Apple's Notes, a copy of its database, or a folder of Markdown.

use std::path::PathBuf;
use std::sync::Arc;

use homeport_apple_data::notes::{NoteStore, USUAL_PATH};
use homeport_core::notes::NoteSource;
use homeport_core::{Error, Result};
use homeport_open_data::markdown::MarkdownFolder;
use serde::Deserialize;

use crate::config::Config;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Section {
    source: Option<Kind>,
    path: Option<PathBuf>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Apple,
    Folder,
}

pub fn open(config: &Config) -> Result<Arc<dyn NoteSource>> {
    let section = &config.file.notes;
    let path = section.path.as_deref().map(|path| config.path(path));
    let is_apple = match &path {
        Some(path) => path.extension().is_some_and(|end| end.eq_ignore_ascii_case("sqlite")),
        None => cfg!(target_os = "macos"),
    };
    match (section.source.unwrap_or(if is_apple { Kind::Apple } else { Kind::Folder }), path) {
        (Kind::Apple, Some(path)) => Ok(Arc::new(NoteStore::new(path))),
        (Kind::Apple, None) => {
            let database = NoteStore::new(config.path(&PathBuf::from("~").join(USUAL_PATH)));
            crate::platform::notes(Arc::new(database)).ok_or_else(|| {
                Error::unavailable(
                    "Apple's Notes needs a Mac. Under [notes] in config.toml, set `path` to a copy of \
                     NoteStore.sqlite, or use `source = \"folder\"`.",
                )
            })
        }
        (Kind::Folder, path) => {
            let (is_default, id_key) = (path.is_none(), config.home.join("note-ids.key"));
            Ok(Arc::new(MarkdownFolder::new(path.unwrap_or(config.home.join("notes")), is_default, id_key)))
        }
    }
}
