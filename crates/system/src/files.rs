//! Reading files within a limit, and making ones that only the owner can read.

mod atomic;
mod lock;
mod stamp;
mod text;

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

pub use atomic::{
    STAGING_PREFIX, create_new, remove, remove_if_abandoned, replace, staging_name, swap_if, sync_folder_of,
};
use homeport_core::{Error, ErrorKind, Result};
pub use lock::Lock;
use rustix::fs::OFlags;
use serde::de::DeserializeOwned;
pub use stamp::{Stamp, Stamped, lasting_id};
pub use text::{Decoded, Encoding, decode, other_readings};

pub const MAX_SETTINGS_BYTES: u64 = 16 << 20;

/// An error that names the path, the cause and the next step.
#[track_caller]
pub fn failure(verb: &str, path: &Path, cause: &io::Error) -> Error {
    let next = match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "Free some disk space, then try again.",
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => "Check its permissions.",
        // How macOS refuses to download a file for a process.
        io::ErrorKind::Deadlock => {
            "It is in iCloud and not downloaded. Choose Keep Downloaded for it in Finder."
        }
        _ => "Check the path, then try again.",
    };
    Error::unavailable(format!("Cannot {verb} {}: {cause}. {next}", path.display()))
        .with_code(cause.raw_os_error())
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

/// A settings file's text in any encoding, or `None` if nothing is there.
pub fn read_settings(path: &Path) -> Result<Option<String>> {
    read_text_if(path, |decoded| !decoded.is_malformed)
}

/// Like [`read_settings`], but a file whose encoding would have to be guessed is refused. This is for the policy
/// and any other file where a misread name would reveal something, and for files that are written back.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    read_text_if(path, |decoded| decoded.is_certain())
}

/// [`read_settings`] for JSON.
pub fn read_json_settings<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    read_settings(path)?.map(|text| parse_json(&text, path)).transpose()
}

/// [`read_text`] for JSON.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    read_text(path)?.map(|text| parse_json(&text, path)).transpose()
}

/// The error for a file whose text cannot be trusted.
#[track_caller]
pub fn not_utf8(path: &Path) -> Error {
    Error::invalid(format!("{} is not UTF-8 text. Save it again as UTF-8.", path.display()))
}

fn read_text_if(path: &Path, is_accepted: fn(&Decoded) -> bool) -> Result<Option<String>> {
    let Some(bytes) = read(path, MAX_SETTINGS_BYTES)? else { return Ok(None) };
    let decoded = Some(decode(&bytes)).filter(is_accepted).ok_or_else(|| not_utf8(path))?;
    Ok(Some(decoded.text.into_owned()))
}

fn parse_json<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T> {
    serde_json::from_str(text).map_err(|cause| {
        Error::invalid(format!("{} is malformed: {cause}. Correct the file.", path.display()))
    })
}

/// Makes the folder and its parents, for the owner alone.
pub fn create_private_folder(path: &Path) -> Result<()> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)
        .map_err(|cause| failure("create", path, &cause))
}

/// Opens an owner-only file for appending or locking, making it and its folder if need be.
pub fn open_private(path: &Path) -> io::Result<File> {
    let open = || OpenOptions::new().create(true).append(true).mode(0o600).open(path);
    open().or_else(|_| {
        let _ = path.parent().map(create_private_folder);
        open()
    })
}

/// The secret in a file that is made on first use, for digests that nobody can test a guess against.
pub fn secret(path: &Path) -> Result<Vec<u8>> {
    if !path.exists() {
        path.parent().map(create_private_folder).transpose()?;
        match create_new(path, crate::random_hex(16).as_bytes()) {
            Err(error) if error.kind() != ErrorKind::Conflict => return Err(error),
            _ => {}
        }
    }
    read(path, MAX_SETTINGS_BYTES)?.ok_or_else(|| failure("read", path, &io::ErrorKind::NotFound.into()))
}
