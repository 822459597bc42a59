//! Reads and edits `policy.json` for the commands, keeping whatever they do not name.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use homeport_core::{Error, Result};
use homeport_gate::policy::{FILE_NAME, Policy};
use homeport_system::files::{self, Lock};
use serde_json::{Value, json};

use crate::{apps, config};

pub fn read() -> Result<Policy> {
    Ok(read_in(&config::home()?)?.unwrap_or_default())
}

/// `None` if there is no file.
pub fn read_in(home: &Path) -> Result<Option<Policy>> {
    apps::policy_format(home).read(&home.join(FILE_NAME))
}

/// A malformed file is left alone, and an edit that would make one is refused.
pub fn edit(change: impl FnOnce(&mut Value) -> Result<()>) -> Result<()> {
    let home = config::home()?;
    files::create_private_folder(&home)?;
    let _lock = (File::open(&home).and_then(|folder| Lock::acquire(folder, Duration::from_secs(10))))
        .map_err(|cause| files::failure("lock", &home, &cause))?
        .ok_or_else(|| Error::unavailable("Another command is editing the policy. Try again."))?;
    read()?;
    let path = home.join(FILE_NAME);
    let mut document = files::read_json(&path)?.unwrap_or_else(|| json!({}));
    change(&mut document)?;
    let text = format!("{document:#}\n");
    apps::policy_format(&home)
        .parse(&text)
        .map_err(|error| error.context("Nothing was changed. With this edit"))?;
    files::replace(&path, text.as_bytes())
}

/// The list under `key`, made if it is absent and widened if it is a single text.
pub fn list<'a>(document: &'a mut Value, key: &str) -> &'a mut Vec<Value> {
    let value = &mut document[key];
    if !value.is_array() {
        *value = value.as_str().into_iter().collect();
    }
    value.as_array_mut().expect("it was just made a list")
}
