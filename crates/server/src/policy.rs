//! `policy.json`: who may call, and what they may see and do. It is read again whenever it changes.

mod document;
mod rights;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use document::{FILE_NAME, Node, Policy};
use homeport_core::{Error, Result};
use homeport_system::files::Stamp;
use parking_lot::Mutex;
pub(crate) use rights::{Quota, Rights};

use crate::caller::Caller;

/// `None` if there is no file.
type Loaded = Result<Option<Arc<Policy>>>;

pub(crate) struct PolicyFile {
    path: PathBuf,
    last: Mutex<Option<(Stamp, Loaded)>>,
}

impl PolicyFile {
    pub fn new(home: &Path) -> Self {
        Self { path: home.join(FILE_NAME), last: Mutex::new(None) }
    }

    pub fn current(&self) -> Loaded {
        let stamp = Stamp::of(&self.path);
        let mut last = self.last.lock();
        if let Some((_, loaded)) = last.as_ref().filter(|(known, _)| Some(*known) == stamp) {
            return loaded.clone();
        }
        let settled = stamp.filter(|stamp| !stamp.is_fresh());
        let loaded = Policy::read(&self.path).map(|policy| policy.map(Arc::new));
        *last = settled.filter(|_| loaded.is_ok()).map(|stamp| (stamp, loaded.clone()));
        loaded
    }

    /// Fails closed: a policy that cannot be read might have restricted anything.
    pub fn rights_of(&self, caller: &Caller) -> Result<Rights> {
        let policy = self.current().map_err(|cause| {
            Error::denied(format!("Nothing is served until the policy can be read. {cause}"))
        })?;
        Rights::new(policy.unwrap_or_default(), caller)
    }
}
