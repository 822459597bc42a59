//! The account's password, which is asked of a program and kept only in memory.

use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use homeport_core::{Error, Result};
use homeport_system::files;
use homeport_system::program::Program;
use parking_lot::Mutex;

/// Servers lock an account after a few bad logins, so a refused password is not sent again for this long.
const REST: Duration = Duration::from_secs(60);

pub struct Login {
    pub username: Option<String>,
    command: Vec<String>,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    current: Option<String>,
    refused: Option<(String, Instant)>,
}

impl Login {
    pub fn new(username: Option<String>, command: Vec<String>) -> Self {
        Self { username, command, known: Mutex::default() }
    }

    /// The value of the Authorization header, or `None` for a server without logins.
    pub fn authorization(&self) -> Result<Option<String>> {
        let (Some(username), Some((program, arguments))) = (&self.username, self.command.split_first())
        else {
            return Ok(None);
        };
        let mut known = self.known.lock();
        if known.current.is_none() {
            let credentials = format!("{username}:{}", password(program, arguments)?);
            let fresh = format!("Basic {}", STANDARD.encode(credentials));
            if known.refused.as_ref().is_some_and(|(refused, at)| *refused == fresh && at.elapsed() < REST) {
                return Err(refused().with_code(Some(401)));
            }
            known.current = Some(fresh);
        }
        Ok(known.current.clone())
    }

    pub fn has_failed(&self) -> bool {
        self.username.is_some() && !self.command.is_empty() && self.known.lock().current.is_none()
    }

    /// Notes a refusal. `Ok` means that it is worth asking the program again, as the password may have changed.
    pub fn reject(&self, sent: Option<&str>, is_last_try: bool) -> Result<()> {
        let sent = sent.ok_or_else(|| {
            Error::denied("The server wants a login. Set username and password_command in config.toml.")
        })?;
        *self.known.lock() = Known { current: None, refused: Some((sent.to_owned(), Instant::now())) };
        if is_last_try { Err(refused()) } else { Ok(()) }
    }
}

fn refused() -> Error {
    Error::denied(
        "The server refused the username or password. Check username and password_command in config.toml. \
         iCloud and Fastmail need an app password.",
    )
}

/// The first line of the program's output, as `pass` prints more. What it prints is never quoted.
fn password(program: &str, arguments: &[String]) -> Result<String> {
    let finished = Program::new(program, arguments).run();
    let finished = finished.map_err(|error| {
        Error::unavailable(format!("password_command failed: {error}")).with_code(error.code())
    })?;
    let printed = files::decode(&finished.stdout).text;
    let line = printed.split(['\n', '\r']).next().unwrap_or_default();
    if finished.exit_code != Some(0) || line.is_empty() {
        return Err(Error::denied(
            "password_command failed or printed nothing. Run it in a terminal to see why.",
        )
        .with_code(finished.exit_code));
    }
    Ok(line.to_owned())
}
