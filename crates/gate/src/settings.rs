//! What a gate needs to know of this machine and its owner.

use std::path::PathBuf;

use homeport_core::phone::Region;
use jiff::tz::TimeZone;

use crate::audit;

pub struct Settings {
    /// The state folder.
    pub home: PathBuf,
    pub audit_log: PathBuf,
    pub zone: TimeZone,
    pub region: Region,
    /// Tool names, each of which may end in `*`. `None` serves every tool.
    pub tools: Option<Vec<String>>,
    /// Leaves untrusted results unfenced.
    pub raw: bool,
}

impl Settings {
    /// The defaults, with every file inside `home`.
    pub fn new(home: PathBuf, zone: TimeZone) -> Self {
        let audit_log = home.join("homeport-audit.log");
        Self { audit_log, home, zone, region: Region::default(), tools: None, raw: false }
    }

    /// The audit log and its rotated copies, newest first.
    pub fn audit_logs(&self) -> Vec<PathBuf> {
        audit::generations(&self.audit_log)
    }

    /// While this file exists, nothing is written or sent.
    pub fn pause_file(&self) -> PathBuf {
        self.home.join("paused")
    }
}
