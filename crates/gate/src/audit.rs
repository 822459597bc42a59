//! The audit log: one line per call, saying who did what, and never with what content.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use homeport_core::source::Status;
use homeport_core::{OrLog, Result};
use homeport_system::files::{self, Lock};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Map, Value};

use crate::caller::Caller;

const ROTATE_AT_BYTES: u64 = 5 << 20;
const OLD_LOGS: u32 = 5;
/// A write needs this much free space on the log's disk.
const ROOM_BYTES: u64 = 16 << 10;
const MAX_UNWRITTEN: usize = 1_000;

pub struct AuditLog {
    path: PathBuf,
    /// Lines that could not be written, oldest first. They go in as soon as the log takes them.
    unwritten: Mutex<VecDeque<String>>,
}

impl AuditLog {
    pub fn new(path: PathBuf) -> Self {
        Self { path, unwritten: Mutex::default() }
    }

    /// Whether a line could be written now. A write that cannot be recorded must not happen.
    pub fn check(&self) -> Result<()> {
        let probe = || {
            let mut log = self.open()?;
            let disk = rustix::fs::fstatvfs(&log)?;
            if log.metadata()?.is_file() && disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < ROOM_BYTES {
                return Err(rustix::io::Errno::NOSPC.into());
            }
            // A device that takes nothing refuses an empty write too.
            log.write(&[]).map(drop)
        };
        self.flush()?;
        probe().map_err(|cause| files::failure("write the audit log", &self.path, &cause))
    }

    pub fn status(&self) -> Status {
        // Looking must not make the state folder.
        if self.path.parent().is_some_and(|folder| folder.symlink_metadata().is_err()) {
            return Status::Ok(String::new());
        }
        match self.check() {
            Ok(()) => Status::Ok(String::new()),
            Err(error) => Status::Unavailable(format!("{error} Until then, writes are refused.")),
        }
    }

    pub fn record(
        &self,
        caller: &Caller,
        tool: &str,
        ok: bool,
        started: Instant,
        mut line: Map<String, Value>,
    ) -> Result<()> {
        line.insert("ts".into(), format!("{:.3}", Timestamp::now()).into());
        line.insert("transport".into(), caller.transport.name().into());
        line.insert("caller".into(), caller.name().into());
        line.insert("tool".into(), tool.into());
        line.insert("outcome".into(), if ok { "ok" } else { "error" }.into());
        line.insert("ms".into(), (started.elapsed().as_millis() as u64).into());
        let mut unwritten = self.unwritten.lock();
        if unwritten.len() < MAX_UNWRITTEN {
            unwritten.push_back(format!("{}\n", Value::Object(line)));
        }
        drop(unwritten);
        self.flush()
    }

    fn flush(&self) -> Result<()> {
        let mut unwritten = self.unwritten.lock();
        while let Some(line) = unwritten.front() {
            self.append(line).map_err(|cause| files::failure("write the audit log", &self.path, &cause))?;
            unwritten.pop_front();
        }
        Ok(())
    }

    fn append(&self, line: &str) -> io::Result<()> {
        let mut log = self.open()?;
        let written = log.write(line.as_bytes())?;
        if written < line.len() {
            // Half a line would spoil the next one too.
            log.set_len(log.metadata()?.len().saturating_sub(written as u64))?;
            return Err(io::ErrorKind::StorageFull.into());
        }
        Ok(())
    }

    fn open(&self) -> io::Result<File> {
        let log = files::open_private(&self.path)?;
        if log.metadata()?.len() < ROTATE_AT_BYTES {
            return Ok(log);
        }
        self.rotate(log)?;
        files::open_private(&self.path)
    }

    fn rotate(&self, full: File) -> io::Result<()> {
        let lock = Lock::acquire(full, Duration::from_secs(1))?;
        // Another thread or process may have rotated it while we waited.
        if lock.is_none() || fs::metadata(&self.path).map_or(0, |log| log.len()) < ROTATE_AT_BYTES {
            return Ok(());
        }
        for pair in generations(&self.path).windows(2).rev() {
            if pair[0].exists() {
                let renamed = fs::rename(&pair[0], &pair[1]);
                renamed
                    .map_err(|cause| files::failure("rename", &pair[0], &cause))
                    .or_log("rotating the audit log");
            }
        }
        Ok(())
    }
}

pub fn generations(log: &Path) -> Vec<PathBuf> {
    let rotated = (1..=OLD_LOGS).map(|number| log.with_added_extension(number.to_string()));
    std::iter::once(log.to_owned()).chain(rotated).collect()
}

/// An unknown tool's name is the caller's text, so it is repeated only if it looks like a name.
pub fn tool_name(name: &str) -> &str {
    let plain = name.len() <= 48 && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if plain { name } else { "(not a name)" }
}
