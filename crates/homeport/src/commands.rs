//! One module for each command. `install` is large enough to stand beside this one.

pub mod account;
pub mod allowlist;
pub mod audit;
pub mod call;
pub mod connect;
pub mod demo;
pub mod device;
pub mod doctor;
pub mod model;
pub mod pause;
mod policy_file;
pub mod relay;
pub mod selftest;
pub mod serve;
pub mod tools;
pub mod undo;

use std::io::Write;

/// Prints a line. A reader that has left, as `head` does, is no error.
pub fn say(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

/// A stranger's text must not be able to drive the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
