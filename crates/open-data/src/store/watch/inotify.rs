//! Linux's change notifications, read without waiting.

use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

pub struct Notifier {
    queue: OwnedFd,
    /// Links can give one watched folder several paths.
    folders: HashMap<i32, BTreeSet<PathBuf>>,
    watches: HashMap<PathBuf, i32>,
}

impl Notifier {
    /// `None` at the system's limit.
    pub fn new() -> Option<Self> {
        let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        Some(Self { queue, folders: HashMap::new(), watches: HashMap::new() })
    }

    /// Whether every change in the folder will be reported.
    pub fn watch(&mut self, root: &Path, folder: &Path) -> bool {
        let path = root.join(folder);
        let events = WatchFlags::CREATE
            | WatchFlags::DELETE
            | WatchFlags::MODIFY
            | WatchFlags::ATTRIB
            | WatchFlags::MOVE
            | WatchFlags::ONLYDIR;
        let Ok(watch) = inotify::add_watch(&self.queue, &path, events) else { return false };
        self.folders.entry(watch).or_default().insert(folder.to_owned());
        self.watches.insert(folder.to_owned(), watch);
        !is_remote(&path)
    }

    pub fn forget(&mut self, folder: &Path) {
        let Some(watch) = self.watches.remove(folder) else { return };
        let paths = self.folders.entry(watch).or_default();
        paths.remove(folder);
        if paths.is_empty() {
            self.folders.remove(&watch);
            let _ = inotify::remove_watch(&self.queue, watch);
        }
    }

    /// Each folder and name that something happened to, or `None` if notifications were lost.
    pub fn drain(&mut self) -> Option<BTreeSet<(PathBuf, OsString)>> {
        let mut buffer = [MaybeUninit::uninit(); 8 << 10];
        let mut reader = inotify::Reader::new(&self.queue, &mut buffer);
        let mut notices = BTreeSet::new();
        loop {
            let event = match reader.next() {
                Err(Errno::AGAIN) => return Some(notices),
                event => event.ok()?,
            };
            let mut folders = self.folders.get(&event.wd()).into_iter().flatten();
            if let Some(name) = event.file_name().map(|name| OsStr::from_bytes(name.to_bytes())) {
                notices.extend(folders.map(|folder| (folder.clone(), name.to_owned())));
            } else if event.events().contains(ReadFlags::QUEUE_OVERFLOW) || folders.next().is_some() {
                // A watched folder itself was removed, unmounted or given other permissions.
                return None;
            }
        }
    }
}

/// File systems that other machines write to without this kernel's knowledge.
fn is_remote(path: &Path) -> bool {
    const NFS: u32 = 0x6969;
    const SMB2: u32 = 0xFE53_4D42;
    const CIFS: u32 = 0xFF53_4D42;
    const FUSE: u32 = 0x6573_5546;
    const PLAN9: u32 = 0x0102_1997;
    const CEPH: u32 = 0x00C3_6400;
    rustix::fs::statfs(path)
        .is_ok_and(|found| [NFS, SMB2, CIFS, FUSE, PLAN9, CEPH].contains(&(found.f_type as u32)))
}
