//! The log on standard error. It holds kinds, codes and timings, never personal text.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use homeport_core::{Error, Result};
use jiff::Timestamp;
use tracing::Level;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::config;

const VARIABLE: &str = "HOMEPORT_LOG";
/// Nothing rotates a service's log on a Mac, so a failure that lasts must not fill it.
const REPEAT_AFTER: Duration = Duration::from_secs(3_600);

pub fn start(default: Level) -> Result<()> {
    let chosen = config::variable(VARIABLE).map(|level| {
        level.trim().parse::<LevelFilter>().map_err(|_| {
            Error::invalid(format!(
                "{VARIABLE} is \"{level}\". Set it to off, error, warn, info or debug, or unset it."
            ))
        })
    });
    let lines = Lines { last_written: chosen.is_none().then(HashMap::new) };
    // Libraries log whole requests and URLs, so only Homeport's own crates are heard.
    let filter = Targets::new().with_target("homeport", chosen.transpose()?.unwrap_or(default.into()));
    let format =
        tracing_subscriber::fmt::layer().without_time().with_target(false).with_writer(Mutex::new(lines));
    tracing_subscriber::registry().with(format).with(filter).init();
    Ok(())
}

/// Stamps each line with the time, and passes over a repeat unless the owner chose a level.
struct Lines {
    last_written: Option<HashMap<String, Instant>>,
}

impl Write for Lines {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let line = String::from_utf8_lossy(bytes);
        if let Some(last_written) = &mut self.last_written {
            let gist: String = line.split_whitespace().filter(|word| !word.starts_with("ms=")).collect();
            last_written.retain(|_, at| at.elapsed() < REPEAT_AFTER);
            if last_written.contains_key(&gist) {
                return Ok(bytes.len());
            }
            last_written.insert(gist, Instant::now());
        }
        // A log that nobody reads is no reason to stop.
        let _ = io::stderr().write_all(format!("{:.3} {line}", Timestamp::now()).as_bytes());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
