//! A vdir: one subfolder for each calendar, list or address book, as vdirsyncer and khal keep them.

mod listing;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hasher};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use homeport_core::source::{Status, Warning};
use homeport_core::text::{first_chars, fold};
use homeport_core::{Error, ErrorKind, Result};
use homeport_system::files::{self, Lock, STAGING_PREFIX};
use jiff::Timestamp;
use parking_lot::Mutex;
use rayon::prelude::*;
use rustix::fs::Access;

use super::watch::{Rules, Watcher};
use super::{
    Address, COLOR, Changes, Content, HOLDS, Properties, Resource, Store, TITLE, Version, changed_meanwhile,
};
use crate::MIN_BATCH;

const MAX_FILE_BYTES: u64 = 256 << 20;
const MAX_PROPERTY_BYTES: u64 = 1 << 20;
const PROPERTY_FILES: [&str; 5] = [TITLE, COLOR, HOLDS, "description", "order"];

pub struct Folder {
    root: PathBuf,
    content: Content,
    is_made_on_demand: bool,
    owner_addresses: Vec<String>,
    seen: Mutex<Seen>,
}

struct Seen {
    watcher: Watcher,
    unreadable: BTreeMap<PathBuf, Warning>,
    /// Files whose reading failed for a reason that may pass without any change to them, such as a lack of
    /// descriptors. Each call tries them again.
    to_retry: BTreeSet<PathBuf>,
    /// The same for any collection's properties.
    has_unread_property: bool,
}

impl Folder {
    /// A folder that the owner named, which must exist.
    pub fn new(root: impl Into<PathBuf>, content: Content) -> Self {
        let wants: fn(&str) -> bool = match content {
            Content::Cards => |name| is_item(name, "vcf") || PROPERTY_FILES.contains(&name),
            Content::Events | Content::Todos => |name| is_item(name, "ics") || PROPERTY_FILES.contains(&name),
        };
        let root = root.into();
        let watcher = Watcher::new(root.clone(), Rules { depth: 1, wants, follows_links: true });
        let seen = Mutex::new(Seen {
            watcher,
            unreadable: BTreeMap::new(),
            to_retry: BTreeSet::new(),
            has_unread_property: false,
        });
        Self { root, content, is_made_on_demand: false, owner_addresses: Vec::new(), seen }
    }

    /// Homeport's own folder, which is made with one empty collection when first needed.
    pub fn made_on_demand(root: impl Into<PathBuf>, content: Content) -> Self {
        Self { is_made_on_demand: true, ..Self::new(root, content) }
    }

    #[must_use]
    pub fn owned_by(self, owner_addresses: Vec<String>) -> Self {
        Self { owner_addresses, ..self }
    }

    fn make_if_missing(&self) -> Result<()> {
        if !self.is_made_on_demand || self.root.exists() {
            return Ok(());
        }
        // Made aside and then moved, so that a second process never finds it half done.
        let staged = self.root.with_file_name(files::staging_name());
        let (id, properties) = self.propose_collection(self.content.default_title())?;
        write_properties(&staged.join(id), &properties)?;
        fs::rename(&staged, &self.root).or_else(|cause| {
            let _ = fs::remove_dir_all(&staged);
            if self.root.exists() { Ok(()) } else { Err(files::failure("create", &self.root, &cause)) }
        })
    }

    fn address_of(&self, path: &Path) -> Option<Address> {
        let name = path.file_name()?.to_str().filter(|name| is_item(name, self.content.extension()))?;
        Some(Address { collection_id: path.iter().next()?.to_str()?.to_owned(), name: name.to_owned() })
    }

    fn path_of(&self, address: &Address) -> Result<PathBuf> {
        let collection = child(&self.root, &address.collection_id)?;
        if address.collection_id == address.name && !collection.is_dir() {
            Ok(collection)
        } else {
            child(&collection, &address.name)
        }
    }

    /// Errors name files relative to the folder.
    fn shorten(&self, error: &Error) -> String {
        error.to_string().replace(&self.root.join("").display().to_string(), "")
    }
}

impl Store for Folder {
    fn content(&self) -> Content {
        self.content
    }

    fn status(&self) -> Status {
        match fs::read_dir(&self.root) {
            Err(cause) if !(self.is_made_on_demand && cause.kind() == io::ErrorKind::NotFound) => {
                Status::Unavailable(files::failure("read", &self.root, &cause).to_string())
            }
            _ => Status::Ok(format!("folder {}", self.root.display())),
        }
    }

    fn changes(&self, _exact: bool) -> Result<Changes> {
        let Seen { watcher, unreadable, to_retry, has_unread_property } = &mut *self.seen.lock();
        self.make_if_missing()?;
        let mut changed = watcher.changes()?;
        let mut changes = Changes::default();
        let describes_collection =
            |path: &PathBuf| path.iter().count() == 1 || self.address_of(path).is_none();
        let has_new_properties = changed.written.iter().chain(&changed.removed).any(describes_collection);
        if changed.folders || has_new_properties || *has_unread_property {
            let (collections, unread) = self.collections(watcher);
            if let Some(error) = unread.as_ref().filter(|_| !*has_unread_property) {
                error.log("reading a collection's properties");
            }
            *has_unread_property = unread.is_some();
            changes.collections = Some(collections);
        }
        for path in changed.removed.iter().chain(&changed.written) {
            to_retry.remove(path);
        }
        let retried = std::mem::take(to_retry);
        changed.written.extend(retried.iter().cloned());
        for path in changed.removed.iter().chain(&changed.written) {
            unreadable.remove(path);
        }
        changes.removed.extend(changed.removed.iter().filter_map(|path| self.address_of(path)));

        let read = changed.written.par_iter().with_min_len(MIN_BATCH).map(|path| {
            self.address_of(path).map(|address| (read(&self.root.join(path), &address), address))
        });
        let read: Vec<_> = read.collect();
        for (path, read) in changed.written.into_iter().zip(read) {
            let name = path.display();
            let text = match read {
                Some((Ok(Some(resource)), _)) => {
                    changes.written.push(resource);
                    continue;
                }
                Some((failed, address)) => {
                    changes.removed.push(address);
                    match failed {
                        Err(error) => {
                            if !retried.contains(&path) {
                                error.log("reading an item's file");
                            }
                            to_retry.extend((error.kind() == ErrorKind::Unavailable).then(|| path.clone()));
                            self.shorten(&error)
                        }
                        _ if self.root.join(&path).is_symlink() => dangling(&path).to_string(),
                        _ => continue,
                    }
                }
                None if path.to_str().is_none() => format!("The name of {name} is not UTF-8. Rename it."),
                None => continue,
            };
            let place = path.iter().next().map(|collection| collection.to_string_lossy().into_owned());
            unreadable.insert(path, Warning { place, text });
        }

        let closed_folders = watcher.folders().filter_map(|(path, failure)| {
            let text = format!("Cannot read {}: {}. Check its permissions.", path.display(), failure?);
            Some(Warning { place: Some(path.display().to_string()), text })
        });
        changes.warnings = closed_folders.chain(unreadable.values().cloned()).collect();
        Ok(changes)
    }

    fn lock(&self) -> Result<Option<Lock>> {
        self.make_if_missing()?;
        let folder = File::open(&self.root).map_err(|cause| files::failure("open", &self.root, &cause))?;
        match Lock::acquire(folder, Duration::from_secs(20)) {
            Ok(None) => {
                Err(Error::unavailable("Another process keeps the folder locked. Try again shortly."))
            }
            // Some network file systems have no locks. Versions are still compared there.
            held => Ok(held.unwrap_or(None)),
        }
    }

    fn get(&self, address: &Address) -> Result<Option<Resource>> {
        // A folder that is away, such as an unmounted disk, must not pass for one whose files were deleted.
        fs::metadata(&self.root).map_err(|cause| files::failure("read", &self.root, &cause))?;
        read(&self.path_of(address)?, address)
    }

    fn put(&self, address: &Address, bytes: Vec<u8>, expected: Option<&Version>) -> Result<Resource> {
        let path = self.path_of(address)?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            let (name, limit) = (&address.name, MAX_FILE_BYTES >> 20);
            return Err(Error::invalid(format!(
                "{name} would pass the limit of {limit} MiB. Split it first."
            )));
        }
        match expected {
            Some(expected) => swap(&path, Some(&bytes), expected)?,
            None => files::create_new(&path, &bytes)?,
        }
        Ok(Resource {
            address: address.clone(),
            version: digest(&bytes),
            bytes,
            modified: Some(Timestamp::now()),
        })
    }

    fn delete(&self, address: &Address, expected: &Version) -> Result<()> {
        swap(&self.path_of(address)?, None, expected)
    }

    fn propose_collection(&self, title: &str) -> Result<(String, Properties)> {
        let folded = fold(title);
        let words: Vec<_> =
            folded.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let stem = if words.is_empty() { "untitled".to_owned() } else { words.join("-") };
        let mut id = first_chars(&stem, 40).to_owned();
        // The suffix is always added. Adding it only on a clash would reveal a hidden collection of that name.
        let needs_suffix = |id: &str| id == first_chars(&stem, 40) && title != self.content.default_title();
        while needs_suffix(&id) || self.root.join(&id).symlink_metadata().is_ok() {
            id = format!("{}-{}", first_chars(&stem, 40), homeport_system::random_hex(2));
        }
        Ok((id, self.content.properties(title)))
    }

    fn properties(&self, collection_id: &str) -> Result<Option<Properties>> {
        let collection = child(&self.root, collection_id)?;
        if !collection.is_dir() {
            return Ok(None);
        }
        let mut properties = Properties::new();
        for name in PROPERTY_FILES {
            properties.extend(
                files::read(&collection.join(name), MAX_PROPERTY_BYTES)?
                    .map(|bytes| (name.to_owned(), bytes)),
            );
        }
        Ok(Some(properties))
    }

    fn put_collection(&self, id: &str, properties: &Properties) -> Result<()> {
        let collection = child(&self.root, id)?;
        if collection.is_dir() {
            return write_properties(&collection, properties);
        }
        let staged = self.root.join(files::staging_name());
        write_properties(&staged, properties)?;
        rename(&staged, &collection)
    }

    fn delete_collection(&self, id: &str) -> Result<()> {
        let collection = child(&self.root, id)?;
        if collection.is_symlink() {
            return Err(Error::denied(format!("{id} is a link to another folder. Remove the link by hand.")));
        }
        for entry in fs::read_dir(&collection).map_err(|cause| files::failure("read", &collection, &cause))? {
            let name = entry.map_err(|cause| files::failure("read", &collection, &cause))?.file_name();
            let name = name.to_string_lossy();
            if !(PROPERTY_FILES.contains(&&*name) || name == ".DS_Store" || name.starts_with(STAGING_PREFIX))
            {
                return Err(Error::conflict(format!("{id} still holds {name}. Move that away, then retry.")));
            }
        }
        // Moved aside in one step, so that a crash leaves all of its properties or none.
        let staged = self.root.join(files::staging_name());
        rename(&collection, &staged)?;
        fs::remove_dir_all(&staged).map_err(|cause| files::failure("remove", &staged, &cause))
    }
}

fn dangling(link: &Path) -> Error {
    Error::invalid(format!("{} is a link to nothing. Mend or remove it.", link.display()))
}

fn is_item(name: &str, extension: &str) -> bool {
    !name.starts_with('.')
        && name.rsplit_once('.').is_some_and(|(_, end)| end.eq_ignore_ascii_case(extension))
}

fn child(folder: &Path, name: &str) -> Result<PathBuf> {
    let mut parts = Path::new(name).components();
    match (parts.next(), parts.next()) {
        (Some(Component::Normal(_)), None) => Ok(folder.join(name)),
        _ => Err(Error::invalid(format!("{name} is not a name in the folder."))),
    }
}

fn read(path: &Path, address: &Address) -> Result<Option<Resource>> {
    Ok(files::read(path, MAX_FILE_BYTES)?.map(|bytes| Resource {
        address: address.clone(),
        version: digest(&bytes),
        bytes,
        modified: modified(path),
    }))
}

fn modified(path: &Path) -> Option<Timestamp> {
    fs::metadata(path).and_then(|found| found.modified()).ok()?.try_into().ok()
}

fn digest(bytes: &[u8]) -> Version {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    Version(hasher.finish().to_string())
}

fn swap(path: &Path, bytes: Option<&[u8]>, expected: &Version) -> Result<()> {
    check_writable(path)?;
    let is_swapped = files::swap_if(path, bytes, MAX_FILE_BYTES, |found| digest(found) == *expected)?;
    if is_swapped { Ok(()) } else { Err(changed_meanwhile()) }
}

/// Replacing a file needs only the right to write to its folder, but a file marked read-only is meant to stay.
fn check_writable(path: &Path) -> Result<()> {
    match rustix::fs::access(path, Access::WRITE_OK) {
        Ok(()) | Err(rustix::io::Errno::NOENT) => Ok(()),
        Err(cause) => Err(files::failure("write", path, &cause.into())),
    }
}

fn write_properties(collection: &Path, properties: &Properties) -> Result<()> {
    files::create_private_folder(collection)?;
    for name in PROPERTY_FILES {
        let path = collection.join(name);
        match (properties.get(name), files::read(&path, MAX_PROPERTY_BYTES)?) {
            (Some(wanted), found) if found.as_ref() != Some(wanted) => files::replace(&path, wanted)?,
            (None, Some(_)) => files::remove(&path)?,
            _ => {}
        }
    }
    Ok(())
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to)
        .and_then(|()| files::sync_folder_of(to))
        .map_err(|cause| files::failure("write", to, &cause))
}
