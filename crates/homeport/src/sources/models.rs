//! Wiring.

use std::sync::Arc;

use homeport_core::{Error, Result};

use crate::config::Config;

#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SpeechSection {}

pub fn transcriber(_: &Config) -> Result<Arc<dyn homeport_core::recordings::Transcriber>> {
    Err(Error::unavailable("Not set up."))
}

pub fn language_model(_: &Config) -> Result<Arc<dyn homeport_core::language_model::LanguageModel>> {
    Err(Error::unavailable("Not set up."))
}
