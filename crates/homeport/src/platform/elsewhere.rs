//! Any system but macOS.

use std::process::ExitCode;

use super::Frameworks;

pub fn run(work: impl FnOnce() -> ExitCode + Send) -> ExitCode {
    work()
}

pub(super) fn frameworks() -> Option<Frameworks> {
    None
}
