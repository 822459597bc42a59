//! Telling whether a file changed without reading it.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use homeport_core::Result;
use homeport_core::cache::Cache;

/// Differs whenever a file was written or replaced.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    inode: u64,
    size: u64,
    changed: (i64, i64),
}

impl Stamp {
    /// `None` if nothing is there.
    pub fn of(path: &Path) -> Option<Stamp> {
        fs::metadata(path).ok().as_ref().map(Stamp::from)
    }

    /// File times tick coarsely, so a file this fresh could change again and keep its stamp.
    pub fn is_fresh(&self) -> bool {
        const TICK: Duration = Duration::from_millis(20);
        let changed = Duration::new(self.changed.0.max(0) as u64, self.changed.1 as u32);
        UNIX_EPOCH.elapsed().is_ok_and(|now| now.abs_diff(changed) < TICK)
    }
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        Stamp {
            inode: metadata.ino(),
            size: metadata.len(),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

/// What a file or folder is still known by after a rename. A symbolic link is followed.
///
/// It holds the time of creation where the file system keeps one, since a deleted file's inode is used again.
/// These ids are stored, so the format must not change.
pub fn lasting_id(path: &Path) -> Option<String> {
    let found = fs::metadata(path).ok()?;
    let created = found.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    Some(format!("{} {}", found.ino(), created.unwrap_or_default().as_nanos()))
}

/// What was made of a file, kept until the file changes, comes or goes.
pub struct Stamped<T>(Cache<Option<Stamp>, T>);

impl<T: Clone> Stamped<T> {
    pub fn get(&self, path: &Path, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let stamp = Stamp::of(path);
        // A file that cannot even be looked at may be there all the same.
        let is_settled = stamp.map_or_else(|| is_absent(path), |stamp| !stamp.is_fresh());
        if is_settled {
            return self.0.try_get(stamp, read);
        }
        self.0.clear();
        read()
    }
}

impl<T> Default for Stamped<T> {
    fn default() -> Self {
        Self(Cache::default())
    }
}

fn is_absent(path: &Path) -> bool {
    path.symlink_metadata().is_err_and(|cause| cause.kind() == std::io::ErrorKind::NotFound)
}
