//! Wiring.

use std::sync::Arc;

use homeport_core::{Error, Result};

use crate::config::Config;

pub fn open(_: &Config) -> Result<Arc<dyn homeport_core::contacts::ContactSource>> {
    Err(Error::unavailable("Not set up."))
}
