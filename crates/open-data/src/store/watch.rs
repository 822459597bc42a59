//! Tells which files under a folder changed since it was last asked.
//!
//! Linux queues a notification before the write that caused it returns, so reading that queue on each call misses
//! nothing and walks nothing. Where notifications cannot be trusted, stamps are compared instead.

#[cfg(target_os = "linux")]
mod inotify;
#[cfg(not(target_os = "linux"))]
#[path = "watch/no_inotify.rs"]
mod inotify;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use homeport_core::{Error, Result};
use homeport_system::files::{self, STAGING_PREFIX, Stamp};
use rayon::prelude::*;

use self::inotify::Notifier;
use crate::MIN_BATCH;

/// Paths are relative to the root. Folders whose name starts with a dot are passed over.
pub struct Watcher {
    root: PathBuf,
    rules: Rules,
    root_identity: Option<Identity>,
    notifier: Option<Notifier>,
    folders: BTreeMap<PathBuf, Listed>,
}

#[derive(Clone, Copy)]
pub struct Rules {
    /// How many levels of subfolders to enter.
    pub depth: usize,
    /// Which files matter, by name.
    pub wants: fn(&str) -> bool,
    /// Whether symbolic links are followed or passed over.
    pub follows_links: bool,
}

#[derive(Debug, Default)]
pub struct Changed {
    /// New files, and those that may have changed.
    pub written: Vec<PathBuf>,
    pub removed: Vec<PathBuf>,
    /// Whether [`Watcher::folders`] may answer differently.
    pub folders: bool,
}

/// Device, inode and time of creation.
type Identity = (u64, u64, Option<SystemTime>);

#[derive(Default)]
struct Listed {
    identity: Identity,
    is_notified: bool,
    failure: Option<String>,
    /// A file has no stamp if it was written so recently that it could change again and keep the same one.
    files: BTreeMap<OsString, Option<Stamp>>,
    subfolders: BTreeSet<OsString>,
    /// Links can change through another path, which no notification here reports.
    links: BTreeSet<OsString>,
}

impl Watcher {
    /// Does no I/O.
    pub fn new(root: PathBuf, rules: Rules) -> Self {
        Self { root, rules, root_identity: None, notifier: None, folders: BTreeMap::new() }
    }

    /// The first call reports every file. A root that cannot be read is an error.
    pub fn changes(&mut self) -> Result<Changed> {
        let root = fs::metadata(&self.root).map_err(|cause| files::failure("read", &self.root, &cause))?;
        let top = Path::new("");
        let mut changed = Changed::default();
        let is_same_root = self.root_identity == Some(identity(&root));
        let notices = self.notifier.as_mut().map_or(Some(BTreeSet::new()), Notifier::drain);
        match notices.filter(|_| is_same_root) {
            Some(notices) => self.follow(&notices, &mut changed),
            None => {
                self.root_identity = None;
                fs::read_dir(&self.root).map_err(|cause| files::failure("read", &self.root, &cause))?;
                self.forget_folder(top, &mut changed);
                self.notifier = Notifier::new();
                self.root_identity = Some(identity(&root));
                self.enter(top, identity(&root), &mut changed);
            }
        }
        if self.folders.get(top).is_some_and(|listed| listed.failure.is_some()) {
            // What was gathered is dropped with the error, so the next call starts over.
            self.root_identity = None;
            let cause = self.folders[top].failure.as_deref().unwrap_or_default();
            let root = self.root.display();
            return Err(Error::unavailable(format!("Cannot read {root}: {cause}. Check its permissions.")));
        }
        for paths in [&mut changed.written, &mut changed.removed] {
            paths.sort_unstable_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
            paths.dedup();
        }
        changed.written.retain(|path| self.knows(path));
        changed.removed.retain(|path| !self.knows(path));
        Ok(changed)
    }

    /// Every subfolder, with the reason if it cannot be read.
    pub fn folders(&self) -> impl Iterator<Item = (&Path, Option<&str>)> {
        self.folders.iter().skip(1).map(|(path, listed)| (path.as_path(), listed.failure.as_deref()))
    }

    /// The files directly in a folder.
    pub fn files_in(&self, folder: &Path) -> impl Iterator<Item = &str> {
        self.folders
            .get(folder)
            .into_iter()
            .flat_map(|listed| listed.files.keys())
            .filter_map(|name| name.to_str())
    }

    fn knows(&self, path: &Path) -> bool {
        let folder = path.parent().and_then(|folder| self.folders.get(folder));
        folder.zip(path.file_name()).is_some_and(|(folder, name)| folder.files.contains_key(name))
    }

    fn follow(&mut self, notices: &BTreeSet<(PathBuf, OsString)>, changed: &mut Changed) {
        for (folder, name) in notices {
            self.look_at(folder, name, true, changed);
        }
        let (mut unnotified, mut links) = (Vec::new(), Vec::new());
        for (path, listed) in &self.folders {
            if listed.is_notified {
                links.extend(listed.links.iter().map(|name| (path.clone(), name.clone())));
            } else {
                unnotified.push(path.clone());
            }
        }
        for folder in unnotified {
            self.list(&folder, changed);
        }
        for (folder, name) in links {
            self.look_at(&folder, &name, false, changed);
        }
    }

    fn enter(&mut self, folder: &Path, identity: Identity, changed: &mut Changed) {
        // Watching before listing leaves no gap.
        let is_notified = self.notifier.as_mut().is_some_and(|notifier| notifier.watch(&self.root, folder));
        self.folders.insert(folder.to_owned(), Listed { identity, is_notified, ..Listed::default() });
        changed.folders = true;
        self.list(folder, changed);
    }

    fn list(&mut self, folder: &Path, changed: &mut Changed) {
        let Some(listed) = self.folders.get_mut(folder) else { return };
        let found = fs::read_dir(self.root.join(folder)).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let failure = found.as_ref().err().map(io::Error::to_string);
        if let Some(cause) = found.as_ref().err().filter(|_| failure != listed.failure) {
            files::failure("read", folder, cause).log("listing a folder");
        }
        changed.folders |= failure != listed.failure;
        listed.is_notified &= failure.is_none();
        listed.failure = failure;
        if listed.failure.is_some() && folder.as_os_str().is_empty() {
            return;
        }
        let mut gone: BTreeSet<_> = listed.files.keys().chain(&listed.subfolders).cloned().collect();
        let found = found.unwrap_or_default();
        let entries =
            found.par_iter().with_min_len(MIN_BATCH).map(|entry| (entry.file_name(), entry.metadata().ok()));
        for (name, metadata) in entries.collect::<Vec<_>>() {
            gone.remove(&name);
            self.record(folder, &name, metadata, false, changed);
        }
        for name in gone {
            self.record(folder, &name, None, false, changed);
        }
    }

    fn look_at(&mut self, folder: &Path, name: &OsString, is_noticed: bool, changed: &mut Changed) {
        let metadata = fs::symlink_metadata(self.root.join(folder).join(name)).ok();
        self.record(folder, name, metadata, is_noticed, changed);
    }

    fn record(
        &mut self,
        folder: &Path,
        name: &OsString,
        mut metadata: Option<Metadata>,
        is_noticed: bool,
        changed: &mut Changed,
    ) {
        let (path, text) = (folder.join(name), name.to_string_lossy());
        if text.starts_with(STAGING_PREFIX) {
            return files::remove_if_abandoned(&self.root.join(path));
        }
        let is_symbolic = metadata.as_ref().is_some_and(Metadata::is_symlink);
        if is_symbolic {
            // A dangling link stays a file, so that its reader can report it.
            metadata =
                fs::metadata(self.root.join(&path)).ok().or(metadata).filter(|_| self.rules.follows_links);
        }
        let subfolder = metadata.as_ref().filter(|found| found.is_dir()).map(identity).filter(|found| {
            let is_loop =
                folder.ancestors().any(|up| self.folders.get(up).is_some_and(|up| up.identity == *found));
            !text.starts_with('.') && folder.components().count() < self.rules.depth && !is_loop
        });
        let wanted = metadata.filter(|_| (self.rules.wants)(&text));
        // A folder where a file is expected is not reported as a file, but may change what its parent means.
        changed.folders |= subfolder.is_none() && wanted.as_ref().is_some_and(Metadata::is_dir);
        let file = wanted.filter(|found| !found.is_dir());

        let Some(listed) = self.folders.get_mut(folder) else { return };
        if is_symbolic || file.as_ref().is_some_and(|file| file.nlink() > 1) {
            listed.links.insert(name.clone());
        } else {
            listed.links.remove(name);
        }
        let was_folder = if subfolder.is_some() {
            !listed.subfolders.insert(name.clone())
        } else {
            listed.subfolders.remove(name)
        };
        if let Some(stamp) = file.as_ref().map(Stamp::from) {
            let earlier = listed.files.insert(name.clone(), Some(stamp).filter(|stamp| !stamp.is_fresh()));
            if is_noticed || earlier != Some(Some(stamp)) {
                changed.written.push(path.clone());
            }
        } else if listed.files.remove(name).is_some() {
            changed.removed.push(path.clone());
        }

        // A folder that is deleted and made again may get its old inode, so one with a notice is always read afresh.
        let is_same =
            was_folder && !is_noticed && self.folders.get(&path).map(|known| known.identity) == subfolder;
        if was_folder && !is_same {
            self.forget_folder(&path, changed);
        }
        if let Some(identity) = subfolder.filter(|_| !is_same) {
            self.enter(&path, identity, changed);
        }
    }

    fn forget_folder(&mut self, folder: &Path, changed: &mut Changed) {
        let Some(listed) = self.folders.remove(folder) else { return };
        if let Some(notifier) = &mut self.notifier {
            notifier.forget(folder);
        }
        changed.folders = true;
        changed.removed.extend(listed.files.keys().map(|name| folder.join(name)));
        for name in listed.subfolders {
            self.forget_folder(&folder.join(name), changed);
        }
    }
}

fn identity(metadata: &Metadata) -> Identity {
    (metadata.dev(), metadata.ino(), metadata.created().ok())
}
