//! Reading files within a limit, and replacing them atomically.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, Instant};

use homeport_core::{Error, Result};
use rustix::fs::OFlags;
use serde::de::DeserializeOwned;

pub const MAX_SETTINGS_BYTES: u64 = 16 << 20;

/// An error that names the path, the cause and the next step.
pub fn failure(verb: &str, path: &Path, cause: &io::Error) -> Error {
    let next = match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "Free some disk space, then try again.",
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => "Check its permissions.",
        _ => "Check the path, then try again.",
    };
    Error::unavailable(format!("Cannot {verb} {}: {cause}. {next}", path.display()))
}

/// A regular file's bytes, or `None` if nothing is there.
pub fn read(path: &Path, max_bytes: u64) -> Result<Option<Vec<u8>>> {
    let failed = |cause| failure("read", path, &cause);
    // Non-blocking, or a named pipe in a folder would hang the call.
    let file = match OpenOptions::new().read(true).custom_flags(OFlags::NONBLOCK.bits() as i32).open(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => opened.map_err(failed)?,
    };
    let metadata = file.metadata().map_err(failed)?;
    if !metadata.is_file() {
        return Err(Error::invalid(format!(
            "{} is not a regular file. Replace it with one.",
            path.display()
        )));
    }
    if metadata.len() > max_bytes {
        let (path, limit) = (path.display(), max_bytes >> 20);
        return Err(Error::invalid(format!(
            "{path} is over the limit of {limit} MiB. Split it into smaller files."
        )));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(max_bytes + 1).read_to_end(&mut bytes).map_err(failed)?;
    Ok(Some(bytes))
}

/// Text from UTF-8, or from UTF-16 that has a byte-order mark. `None` if the bytes are neither.
pub fn decode(bytes: &[u8]) -> Option<std::borrow::Cow<'_, str>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed).then_some(text)
}

/// A settings file's text, or `None` if nothing is there.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let Some(bytes) = read(path, MAX_SETTINGS_BYTES)? else { return Ok(None) };
    let text = decode(&bytes).ok_or_else(|| {
        Error::invalid(format!("{} is not UTF-8 text. Save it again as UTF-8.", path.display()))
    })?;
    Ok(Some(text.into_owned()))
}

/// A JSON settings file, or `None` if nothing is there.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let parse = |text: String| {
        serde_json::from_str(&text).map_err(|cause| {
            Error::invalid(format!("{} is malformed: {cause}. Correct the file.", path.display()))
        })
    };
    read_text(path)?.map(parse).transpose()
}

/// Makes the folder and its parents, for the owner alone.
pub fn create_private_folder(path: &Path) -> Result<()> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)
        .map_err(|cause| failure("create", path, &cause))
}

/// Writes the whole file or nothing, durably. A new file is owner-only; an existing one keeps its permissions, and
/// a symbolic link stays one.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_if(path, bytes, || Ok(()))
}

/// Like [`replace`], unless `check` fails. It runs after the slow part, just before the old file goes.
pub fn replace_if(path: &Path, bytes: &[u8], check: impl FnOnce() -> Result<()>) -> Result<()> {
    let path = &fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    write_beside(path, bytes, |staged| {
        if let Ok(existing) = fs::metadata(path) {
            staged.as_file().set_permissions(existing.permissions())?;
        }
        check().map_err(io::Error::other)?;
        staged.persist(path).map_err(|failed| failed.error)
    })
}

/// Like [`replace`], but a file that is already there is a conflict.
pub fn create_new(path: &Path, bytes: &[u8]) -> Result<()> {
    write_beside(path, bytes, |staged| staged.persist_noclobber(path).map_err(|failed| failed.error))
}

/// Names of half-written files start with this, so that folder readers can pass over them.
pub const STAGING_PREFIX: &str = ".homeport-";

fn write_beside(
    path: &Path,
    bytes: &[u8],
    put_in_place: impl FnOnce(tempfile::NamedTempFile) -> io::Result<File>,
) -> Result<()> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let write = || {
        let mut staged =
            tempfile::Builder::new().prefix(STAGING_PREFIX).suffix(".tmp").tempfile_in(folder)?;
        staged.write_all(bytes)?;
        staged.as_file().sync_data()?;
        put_in_place(staged)?;
        File::open(folder)?.sync_all()
    };
    write().map_err(|cause| match cause.downcast::<Error>() {
        Ok(refusal) => refusal,
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {
            Error::conflict(format!("{} already exists.", path.display()))
        }
        Err(cause) => failure("write", path, &cause),
    })
}

/// Holds an advisory lock on an open file or folder, against other processes too, until it is dropped.
pub struct Lock(File);

impl Lock {
    /// `None` if someone else still holds it at the deadline.
    pub fn acquire(file: File, patience: Duration) -> io::Result<Option<Lock>> {
        let deadline = Instant::now() + patience;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Lock(file))),
                Err(fs::TryLockError::Error(cause)) => return Err(cause),
                Err(fs::TryLockError::WouldBlock) if Instant::now() >= deadline => return Ok(None),
                Err(fs::TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that is being started still shares the descriptor.
        let _ = self.0.unlock();
    }
}

/// Opens an owner-only file for appending or locking, making it if need be.
pub fn open_private(path: &Path) -> io::Result<File> {
    OpenOptions::new().create(true).append(true).mode(0o600).open(path)
}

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
        std::time::UNIX_EPOCH.elapsed().is_ok_and(|now| now.abs_diff(changed) < TICK)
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
