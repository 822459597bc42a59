//! Which notes the folder holds, kept up to date from change notices.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use homeport_core::notes::{Note, NoteFolder, SEALED_TITLE_PREFIX};
use homeport_core::search::{Indexed, fold_fields};
use homeport_core::source::{Listing, Shared, Snapshot, Warning};
use homeport_core::{OrLog, Result};
use homeport_system::{files, sha256_hex};
use jiff::Timestamp;
use rayon::prelude::*;

use super::convert;
use super::paths::{self, Root};
use crate::MIN_BATCH;
use crate::store::watch::{Rules, Watcher};

/// The folder of the files that lie directly in the root. A real subfolder of this name is one with it.
const TOP_FOLDER: &str = "Notes";
const ACCOUNT: &str = "Markdown";
const RULES: Rules = Rules { depth: 32, wants: paths::is_note, follows_links: false };

pub struct Index {
    root: Root,
    watcher: Watcher,
    key_file: PathBuf,
    key: Option<Vec<u8>>,
    /// By note id.
    files: Arc<HashMap<String, Arc<File>>>,
    /// Grows with every change.
    generation: u64,
    snapshot: Option<Snapshot<Note>>,
}

pub struct File {
    pub path: PathBuf,
    /// When it last changed.
    pub generation: u64,
    note: OnceLock<Shared<Note>>,
}

impl Index {
    pub fn new(root: Root, key_file: PathBuf) -> Self {
        let watcher = Watcher::new(root.path.clone(), RULES);
        Self { root, watcher, key_file, key: None, files: Arc::default(), generation: 0, snapshot: None }
    }

    pub fn refresh(&mut self) -> Result<()> {
        if self.root.is_default && !self.root.path.exists() {
            files::create_private_folder(&self.root.path)?;
        }
        if self.key.is_none() {
            self.key = Some(files::secret(&self.key_file)?);
        }
        let changed = self.watcher.changes()?;
        if changed.written.is_empty() && changed.removed.is_empty() && !changed.folders {
            return Ok(());
        }
        self.generation += 1;
        self.snapshot = None;
        for path in changed.removed {
            let id = self.id_of(&path);
            Arc::make_mut(&mut self.files).remove(&id);
        }
        for path in changed.written {
            let file = File { path, generation: self.generation, note: OnceLock::new() };
            let id = self.id_of(&file.path);
            Arc::make_mut(&mut self.files).insert(id, Arc::new(file));
        }
        Ok(())
    }

    pub fn generation(&self) -> u64 {
        self.generation
    }

    pub fn files(&self) -> Arc<HashMap<String, Arc<File>>> {
        self.files.clone()
    }

    pub fn path_of(&self, id: &str) -> Option<PathBuf> {
        self.files.get(id).map(|file| file.path.clone())
    }

    pub fn folders(&self) -> Vec<NoteFolder> {
        let folder = |(id, _): (String, _)| NoteFolder {
            account: ACCOUNT.into(),
            path: id.split('/').map(String::from).collect(),
            id,
            is_trash: false,
            accepts_notes: true,
        };
        self.folder_paths().into_iter().map(folder).collect()
    }

    pub fn folder_path(&self, id: &str) -> Option<PathBuf> {
        self.folder_paths().get(id).map(|path| path.to_path_buf())
    }

    pub fn note(&self, id: &str) -> Option<Shared<Note>> {
        let file = self.files.get(id)?;
        Some(file.note.get_or_init(|| describe(&self.root, id, &file.path)).clone())
    }

    pub fn note_at(&self, path: &Path) -> Option<Shared<Note>> {
        self.note(&self.id_of(path))
    }

    pub fn snapshot(&mut self) -> Snapshot<Note> {
        if let Some(snapshot) = &self.snapshot {
            return snapshot.clone();
        }
        let (root, files) = (&self.root, self.files.iter().collect::<Vec<_>>());
        let notes = files
            .par_iter()
            .with_min_len(MIN_BATCH)
            .map(|(id, file)| file.note.get_or_init(|| describe(root, id, &file.path)).clone());
        let unreadable = self.watcher.folders().filter_map(|(path, failure)| {
            let text =
                format!("Cannot read the folder {}: {}. Check its permissions.", path.display(), failure?);
            Some(Warning { place: Some(folder_id(path)), text })
        });
        let snapshot = Listing { items: notes.collect::<Vec<_>>().into(), warnings: unreadable.collect() };
        self.snapshot.insert(snapshot).clone()
    }

    fn folder_paths(&self) -> BTreeMap<String, &Path> {
        let paths = [Path::new("")].into_iter().chain(self.watcher.folders().map(|(path, _)| path));
        paths.map(|path| (folder_id(path), path)).collect()
    }

    /// A path would carry the title into logs, and let a caller test for titles in a folder that they cannot read.
    fn id_of(&self, path: &Path) -> String {
        let keyed = [self.key.as_deref().unwrap_or_default(), path.as_os_str().as_encoded_bytes()].concat();
        format!("md-{}", &sha256_hex(keyed)[..16])
    }
}

fn folder_id(folder: &Path) -> String {
    if folder.as_os_str().is_empty() { TOP_FOLDER.into() } else { folder.to_string_lossy().into() }
}

/// A file that cannot be read is listed under its name; reading its body says why.
fn describe(root: &Root, id: &str, path: &Path) -> Shared<Note> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    // Obsidian names a note after its file, whatever heading it opens with.
    let names_the_note = |heading: &String| {
        stem.starts_with(&paths::file_stem(heading))
            || heading.starts_with(SEALED_TITLE_PREFIX)
            || !root.path.join(".obsidian").is_dir()
    };
    let heading = root
        .read_text(path)
        .or_log("reading a note's title")
        .and_then(|(text, _)| convert::opening_heading(&text));
    let title = heading.filter(names_the_note).unwrap_or_else(|| stem.to_string());
    let modified = root.path.join(path).symlink_metadata().and_then(|file| file.modified());
    let folded = fold_fields(&[&title, &stem]);
    let note = Note {
        id: id.into(),
        folder_id: folder_id(path.parent().unwrap_or(Path::new(""))),
        title,
        modified: modified.ok().and_then(|time| Timestamp::try_from(time).ok()),
        locked: false,
        characters: None,
    };
    Indexed::shared_with_text(note, folded)
}
