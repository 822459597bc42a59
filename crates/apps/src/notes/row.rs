//! How notes and folders appear in results.

use homeport_core::Result;
use homeport_core::notes::{Note, NoteFolder};
use homeport_core::time::render_instant;
use homeport_gate::results::flag;
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::NotesView;
use super::guard::GuardedFolder;

#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub struct FolderName {
    account: String,
    folder: String,
    /// Of a subfolder.
    path: Option<String>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct NoteRow {
    id: String,
    title: String,
    #[serde(flatten)]
    folder: FolderName,
    modified: Option<String>,
    locked: Option<bool>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CreatedNote {
    id: String,
    pub title: Option<String>,
    #[serde(flatten)]
    folder: FolderName,
    /// Whether it is in iCloud.
    syncs_to_other_devices: bool,
}

impl FolderName {
    pub fn of(folder: &NoteFolder) -> Self {
        let path = (folder.path.len() > 1).then(|| folder.full_name());
        Self { account: folder.account.clone(), folder: folder.name().to_owned(), path }
    }
}

impl NotesView<'_> {
    pub(super) fn row(&self, note: &Note) -> NoteRow {
        NoteRow {
            id: note.id.clone(),
            title: note.title.clone(),
            folder: self.folder_of(note).map(FolderName::of).unwrap_or_default(),
            modified: note.modified.map(|modified| render_instant(modified, self.call.zone())),
            locked: flag(note.locked),
        }
    }

    /// Makes a note and returns it as results show it. A `sealed` one has no title there.
    pub fn file(&self, to: &GuardedFolder, title: &str, html: &str, sealed: bool) -> Result<CreatedNote> {
        Ok(CreatedNote {
            id: self.create(to, title, html, sealed)?,
            title: (!sealed).then(|| title.to_owned()),
            folder: FolderName::of(&to.folder),
            syncs_to_other_devices: to.folder.account == "iCloud",
        })
    }
}
