//! Wiring.

use std::sync::Arc;

use homeport_core::{Error, Result};

use crate::config::Config;

#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Section {}

pub fn open(_: &Config) -> Result<Arc<dyn homeport_core::messages::MessageSource>> {
    Err(Error::unavailable("Not set up."))
}

pub fn sender(_: &Config) -> Result<Arc<dyn homeport_core::messages::MessageSender>> {
    Err(Error::unavailable("Not set up."))
}
