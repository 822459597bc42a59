//! `policy.json`: who may call, and what they may see and do. It is read again whenever it changes.

mod document;
mod format;
mod rights;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use document::{FILE_NAME, Node, Policy};
pub(crate) use format::Entry;
pub use format::PolicyFormat;
use homeport_core::{Error, Result};
use homeport_system::files::Stamped;
pub use rights::{Quota, Rights};

use crate::caller::Caller;

pub(crate) struct PolicyFile {
    path: PathBuf,
    format: PolicyFormat,
    last: Stamped<Option<Arc<Policy>>>,
}

impl PolicyFile {
    pub fn new(home: &Path, format: PolicyFormat) -> Self {
        Self { path: home.join(FILE_NAME), format, last: Stamped::default() }
    }

    /// `None` if there is no file.
    pub fn current(&self) -> Result<Option<Arc<Policy>>> {
        self.last.get(&self.path, || Ok(self.format.read(&self.path)?.map(Arc::new)))
    }

    /// Fails closed: a policy that cannot be read might have restricted anything.
    pub fn rights_of(&self, caller: &Caller) -> Result<Rights> {
        let policy = self.current().map_err(|cause| {
            Error::denied(format!("Nothing is served until the policy can be read. {cause}"))
        })?;
        Rights::new(policy.unwrap_or_default(), caller)
    }
}
