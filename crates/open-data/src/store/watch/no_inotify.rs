//! Other systems deliver notifications late, so they are not used and every folder is compared by stamps.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub enum Notifier {}

impl Notifier {
    pub fn new() -> Option<Self> {
        None
    }

    pub fn watch(&mut self, _root: &Path, _folder: &Path) -> bool {
        match *self {}
    }

    pub fn forget(&mut self, _folder: &Path) {
        match *self {}
    }

    pub fn drain(&mut self) -> Option<BTreeSet<(PathBuf, OsString)>> {
        match *self {}
    }
}
