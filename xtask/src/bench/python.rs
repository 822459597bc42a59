//! Python programs, each installed on demand in a virtual environment of its own.

use std::path::PathBuf;
use std::process::Command;

use homeport_invented::Result;

use super::{Setup, succeed};

pub const TOKENIZERS: &str = "tokenizers==0.23.3";

/// The `bin` folder of an environment that holds `package` and `beside`, which are pip's requirements.
pub fn environment(setup: &Setup, package: &str, beside: &[&str]) -> Result<PathBuf> {
    let folder = setup.tools.join("bench").join(name_of(package));
    let (programs, record) = (folder.join("bin"), folder.join("installed"));
    let wanted = [&[package], beside].concat();
    if std::fs::read_to_string(&record).ok() != Some(wanted.join(" ")) {
        eprintln!("Installing {package}");
        let python = std::env::var_os("PYTHON").unwrap_or("python3".into());
        succeed(Command::new(python).args(["-m", "venv", "--clear"]).arg(&folder))?;
        succeed(
            Command::new(programs.join("python")).args(["-m", "pip", "install", "--quiet"]).args(&wanted),
        )
        .map_err(|cause| format!("{cause}. Set PYTHON to Python 3.12 or later"))?;
        std::fs::write(record, wanted.join(" "))?;
    }
    Ok(programs)
}

pub fn name_of(requirement: &str) -> &str {
    requirement.split_once("==").map_or(requirement, |(name, _)| name)
}
