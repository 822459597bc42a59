//! Writes that happen whole or not at all, and survive a power cut.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use homeport_core::{Error, Result};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use tempfile::NamedTempFile;

use super::{failure, read};

/// Names of half-written files start with this, so that folder readers can pass over them.
pub const STAGING_PREFIX: &str = ".homeport-";

/// A fresh name for something half-written. It holds the time, since a file that is moved aside keeps its own.
pub fn staging_name() -> String {
    format!(
        "{STAGING_PREFIX}{}-{}.tmp",
        UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
        crate::random_hex(6)
    )
}

/// Something staged outlives its write only when the writer was killed.
pub fn remove_if_abandoned(staged: &Path) {
    const LONGEST_WRITE: Duration = Duration::from_secs(60);
    let Some(name) = staged.file_name().and_then(OsStr::to_str).filter(|name| name.ends_with(".tmp")) else {
        return;
    };
    let in_name = name
        .split('-')
        .nth(1)
        .and_then(|seconds| UNIX_EPOCH.checked_add(Duration::from_secs(seconds.parse().ok()?)));
    let begun = in_name.or_else(|| staged.symlink_metadata().ok()?.modified().ok());
    if begun.and_then(|begun| begun.elapsed().ok()).is_some_and(|age| age > LONGEST_WRITE) {
        let _ = fs::remove_file(staged).or_else(|_| fs::remove_dir_all(staged));
    }
}

/// A new file is owner-only; an existing one keeps its permissions, and a symbolic link stays one.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let path = &fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    write_beside(path, bytes, |staged| {
        copy_permissions(path, &staged)?;
        Ok(staged.persist(path).map(drop)?)
    })
}

/// Like [`replace`], but a file that is already there is a conflict.
pub fn create_new(path: &Path, bytes: &[u8]) -> Result<()> {
    write_beside(path, bytes, |staged| Ok(staged.persist_noclobber(path).map(drop)?))
}

/// Replaces the file with `bytes`, or without them removes it, if it still holds what is expected. False if not.
pub fn swap_if(
    path: &Path,
    bytes: Option<&[u8]>,
    max_bytes: u64,
    is_expected: impl Fn(&[u8]) -> bool,
) -> Result<bool> {
    let holds_expected = |path: &Path| {
        let found = read(path, max_bytes).map_err(io::Error::other)?;
        io::Result::Ok(found.map(|found| is_expected(&found)))
    };
    // Other programs take no lock, and may save between a look and a rename. So the old file is moved aside, looked
    // at again there, and put back if it changed.
    let has_changed = |aside: &Path| holds_expected(aside).map_or(true, |holds| holds == Some(false));
    let Some(bytes) = bytes else {
        return write_beside(path, &[], |aside| {
            if holds_expected(path)? != Some(true) {
                return Ok(false);
            }
            fs::rename(path, aside.path())?;
            let is_changed = has_changed(aside.path());
            if is_changed {
                aside.persist_noclobber(path)?;
            }
            Ok(!is_changed)
        });
    };
    let path = &fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    write_beside(path, bytes, |staged| {
        copy_permissions(path, &staged)?;
        if holds_expected(path)? != Some(true) {
            return Ok(false);
        }
        match renameat_with(CWD, staged.path(), CWD, path, RenameFlags::EXCHANGE) {
            Ok(()) if has_changed(staged.path()) => Ok(staged.persist(path).map(|_| false)?),
            Ok(()) => Ok(true),
            Err(rustix::io::Errno::NOENT) => Ok(false),
            // Network file systems cannot exchange two files.
            Err(_) => Ok(staged.persist(path).map(|_| true)?),
        }
    })
}

pub fn remove(path: &Path) -> Result<()> {
    fs::remove_file(path).and_then(|()| sync_folder_of(path)).map_err(|cause| failure("remove", path, &cause))
}

pub fn sync_folder_of(path: &Path) -> io::Result<()> {
    File::open(folder_of(path))?.sync_all()
}

fn copy_permissions(from: &Path, to: &NamedTempFile) -> io::Result<()> {
    fs::metadata(from).map_or(Ok(()), |existing| to.as_file().set_permissions(existing.permissions()))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// Whatever `put_in_place` leaves under the staged name is removed.
fn write_beside<T>(
    path: &Path,
    bytes: &[u8],
    put_in_place: impl FnOnce(NamedTempFile) -> io::Result<T>,
) -> Result<T> {
    let write = || {
        let mut staged =
            tempfile::Builder::new().prefix(&staging_name()).rand_bytes(0).tempfile_in(folder_of(path))?;
        if !bytes.is_empty() {
            staged.write_all(bytes)?;
            staged.as_file().sync_data()?;
        }
        let outcome = put_in_place(staged)?;
        sync_folder_of(path).map(|()| outcome)
    };
    write().map_err(|cause: io::Error| match cause.downcast::<Error>() {
        Ok(unreadable) => unreadable,
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {
            Error::conflict(format!("{} already exists.", path.display()))
        }
        Err(cause) => failure("write", path, &cause),
    })
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn an_old_file_that_was_just_moved_aside_is_not_cleared_away() {
        let folder = tempfile::tempdir().unwrap();
        let [aside, left] = [&*staging_name(), ".homeport-1000-a.tmp"].map(|name| folder.path().join(name));
        for staged in [&aside, &left] {
            File::create(staged).unwrap().set_modified(UNIX_EPOCH).unwrap();
            remove_if_abandoned(staged);
        }
        assert!(aside.exists() && !left.exists());
    }

    #[test]
    fn what_an_editor_saves_just_after_the_look_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let (path, saved) = (folder.path().join("note"), folder.path().join("saved"));
        let in_place = || fs::write(&path, "theirs").unwrap();
        let by_rename = || fs::write(&saved, "theirs").and_then(|()| fs::rename(&saved, &path)).unwrap();
        for save in [&in_place as &dyn Fn(), &by_rename] {
            for ours in [Some(&b"ours"[..]), None] {
                fs::write(&path, "old").unwrap();
                let has_saved = Cell::new(false);
                let is_expected = |found: &[u8]| {
                    (!has_saved.replace(true)).then(save);
                    found == b"old"
                };
                assert!(!swap_if(&path, ours, 99, is_expected).unwrap());
                assert_eq!(fs::read(&path).unwrap(), b"theirs");

                assert!(swap_if(&path, ours, 99, |found| found == b"theirs").unwrap());
                assert_eq!(fs::read(&path).ok().as_deref(), ours);
                assert_eq!(fs::read_dir(folder.path()).unwrap().count(), usize::from(ours.is_some()));
            }
        }
    }
}
