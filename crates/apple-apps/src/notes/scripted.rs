//! Listing, by Apple Events, the accounts that the database cannot give.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use homeport_core::notes::{Bodies, Note, NoteFolder, Preview, no_such_note};
use homeport_core::search::Indexed;
use homeport_core::source::{Listing, Snapshot};
use homeport_core::{OrLog, Result};
use homeport_system::files;
use parking_lot::Mutex;

use super::app::App;
use crate::Changes;
use crate::cache::Expiring;

/// Notes announces no changes, so what it listed is trusted just long enough to serve one call.
const LISTING_AGE: Duration = Duration::from_secs(3);
const SURVEY_AGE: Duration = Duration::from_secs(3_600);
/// While Notes does not answer, asking again would hold up each read of the database.
const FAILURE_AGE: Duration = Duration::from_secs(120);

pub struct Scripted {
    pub app: App,
    /// Our own writes.
    pub changes: Changes,
    /// An empty file, written whenever the database is found to hold every account.
    none_found: PathBuf,
    answers: Expiring<Result<()>>,
    folders: Expiring<Vec<NoteFolder>>,
    notes: Expiring<Snapshot<Note>>,
    bodies: Mutex<Option<Bodies>>,
}

impl Scripted {
    pub fn new(app: App, none_found: PathBuf) -> Self {
        let changes = Changes::default();
        Self {
            app,
            none_found,
            answers: Expiring::after(FAILURE_AGE, &Changes::default()),
            folders: Expiring::after(LISTING_AGE, &changes),
            notes: Expiring::after(LISTING_AGE, &changes),
            bodies: Mutex::default(),
            changes,
        }
    }

    /// The folders of every account that has none among the `stored` ones.
    pub fn folders(&self, stored: &[NoteFolder]) -> Result<Vec<NoteFolder>> {
        let load = || {
            let stored: HashSet<&str> = stored.iter().map(|folder| folder.id.as_str()).collect();
            let mut folders = Vec::new();
            for account in self.app.accounts()? {
                if !account.folder_ids.iter().any(|id| stored.contains(id.as_str())) {
                    folders.extend(self.app.folders(&account)?);
                }
            }
            Ok(folders)
        };
        self.folders.get(load)
    }

    /// [`folders`](Self::folders), unless a recent look, by any process, found no such account. Looking starts
    /// Notes, which takes far longer than the read that it is for.
    pub fn other_folders(
        &self,
        stored: &[NoteFolder],
        may_ask: impl FnOnce() -> Result<()>,
    ) -> Result<Vec<NoteFolder>> {
        let age =
            fs::metadata(&self.none_found).ok().and_then(|marker| marker.modified().ok()?.elapsed().ok());
        if age.is_some_and(|age| age < SURVEY_AGE) {
            return Ok(Vec::new());
        }
        may_ask()?;
        self.answers.get(|| Ok(self.folders(stored).map(drop)))??;
        let folders = self.folders(stored)?;
        if folders.is_empty() {
            files::replace(&self.none_found, b"").or_log("noting that Notes has no other accounts");
        }
        Ok(folders)
    }

    pub fn notes(&self, folders: &[NoteFolder], with_bodies: bool) -> Result<Snapshot<Note>> {
        if folders.is_empty() {
            return Ok(Listing { items: Arc::default(), warnings: Vec::new() });
        }
        let load = || {
            let mut notes = Vec::new();
            for folder in folders {
                notes.extend(self.app.notes(&folder.id)?.into_iter().map(Indexed::shared));
            }
            Ok(Listing { items: notes.into(), warnings: Vec::new() })
        };
        let listed = self.notes.get(load)?;
        if !with_bodies {
            return Ok(listed);
        }
        let by_folder: Mutex<HashMap<String, Result<HashMap<String, String>>>> = Mutex::default();
        let text = |note: &Note| {
            let mut by_folder = by_folder.lock();
            let texts =
                by_folder.entry(note.folder_id.clone()).or_insert_with(|| self.app.texts(&note.folder_id));
            let text = texts.as_mut().map_err(|error| error.clone())?.remove(&note.id);
            Ok(Listing { items: text.ok_or_else(no_such_note)?, warnings: Vec::new() })
        };
        let mut bodies = self.bodies.lock();
        let loaded = Bodies::load_serially(&listed, bodies.take(), |_| 0, text);
        Ok(bodies.insert(loaded).snapshot())
    }

    pub fn preview(&self, id: &str) -> Option<Preview> {
        self.bodies.lock().as_ref()?.preview(id)
    }
}
