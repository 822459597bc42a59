//! Where the daemon answers: its port, and the secret path prefix that only `tailscale serve` knows.

use std::path::{Path, PathBuf};

use homeport_core::{Error, Result};
use homeport_system::{files, random_hex};

pub const DEFAULT_PORT: u16 = 8765;
pub const PORT_VARIABLE: &str = "HOMEPORT_HTTP_PORT";
const PREFIX_DIGITS: usize = 32;

pub fn prefix_file(state: &Path) -> PathBuf {
    state.join("http-prefix")
}

pub fn new_prefix() -> String {
    random_hex(PREFIX_DIGITS / 2)
}

pub fn stored_prefix(state: &Path) -> Result<Option<String>> {
    let path = prefix_file(state);
    let Some(text) = files::read_text(&path)? else { return Ok(None) };
    let prefix = text.trim();
    if prefix.len() != PREFIX_DIGITS || !prefix.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(Error::invalid(format!(
            "{} is not {PREFIX_DIGITS} hex digits. Delete it and run `homeport install --tailscale`.",
            path.display()
        )));
    }
    Ok(Some(prefix.to_owned()))
}
