//! `homeport rematch`.

use std::process::ExitCode;

use homeport_core::Result;

use super::{printable, say};
use crate::apps;
use crate::config::Config;

pub fn run(name: &str) -> Result<ExitCode> {
    let freed = apps::gate(&Config::load()?)?.rematch(name)?;
    say(format!("\"{}\" now stands only for what has that name today.", printable(name)));
    freed.iter().for_each(|place| say(format!("It no longer covers: {}", printable(place))));
    Ok(ExitCode::SUCCESS)
}
