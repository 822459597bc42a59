//! Text for the owner's terminal.

use std::io::Write;

/// Prints a line. A closed pipe, as after `head`, is no error.
pub fn say(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

/// A stranger's text must not be able to drive the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// A command that can be pasted into a shell.
pub fn command_line<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter.join(words).expect("shlex refuses only NUL, which is allowed here")
}
