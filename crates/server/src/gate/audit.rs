//! The audit log: one line per call, saying who did what, and never with what content.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use homeport_system::files::{self, Lock};
use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::caller::Caller;

const ROTATE_AT_BYTES: u64 = 5 << 20;
const OLD_LOGS: u32 = 5;

pub struct AuditLog {
    path: PathBuf,
}

impl AuditLog {
    pub fn new(path: PathBuf) -> Self {
        Self { path }
    }

    pub fn record(
        &self,
        caller: &Caller,
        tool: &str,
        ok: bool,
        started: Instant,
        mut line: Map<String, Value>,
    ) {
        line.insert("ts".into(), format!("{:.3}", Timestamp::now()).into());
        line.insert("transport".into(), caller.transport.name().into());
        line.insert("caller".into(), caller.name().into());
        line.insert("tool".into(), tool.into());
        line.insert("outcome".into(), if ok { "ok" } else { "error" }.into());
        line.insert("ms".into(), (started.elapsed().as_millis() as u64).into());
        // A log that cannot be written must not fail the call.
        let _ = self.append(format!("{}\n", Value::Object(line)).as_bytes());
    }

    fn append(&self, line: &[u8]) -> io::Result<()> {
        let mut log = files::open_private(&self.path)?;
        if log.metadata()?.len() >= ROTATE_AT_BYTES {
            self.rotate(log)?;
            log = files::open_private(&self.path)?;
        }
        log.write_all(line)
    }

    fn rotate(&self, full: fs::File) -> io::Result<()> {
        let lock = Lock::acquire(full, Duration::from_secs(1))?;
        // Another thread or process may have rotated it while we waited.
        if lock.is_none() || fs::metadata(&self.path).map_or(0, |log| log.len()) < ROTATE_AT_BYTES {
            return Ok(());
        }
        for pair in generations(&self.path).windows(2).rev() {
            let _ = fs::rename(&pair[0], &pair[1]);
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
