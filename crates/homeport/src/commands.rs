//! The commands that have no module of their own at the top.

pub mod call;

use std::io::Write;

/// Prints a line. A reader that has left, as `head` does, is no error.
pub fn say(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}
