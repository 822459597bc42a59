//! Chooses the speech model and the language model.

use std::sync::Arc;

use homeport_core::language_model::LanguageModel;
use homeport_core::recordings::Transcriber;
use homeport_core::{Error, Result};
use homeport_models::chat::ChatEndpoint;
use homeport_models::speech::{HUB, Origin, Settings, Whisper};

use crate::config::{Config, variable};

pub fn transcriber(config: &Config) -> Result<Arc<dyn Transcriber>> {
    Ok(Arc::new(whisper(config)?))
}

pub fn whisper(config: &Config) -> Result<Whisper> {
    let section = &config.file.speech;
    let origin = match (section.model, &section.path) {
        (Some(_), Some(_)) => {
            return Err(Error::invalid(
                "[speech] in config.toml has both `model` and `path`. Keep one of them.",
            ));
        }
        (None, Some(path)) => Origin::Folder(config.path(path)),
        (size, None) => Origin::Published {
            size: size.unwrap_or_default(),
            hub: variable("HF_ENDPOINT").unwrap_or_else(|| HUB.to_owned()),
            models: config.home.join("models"),
        },
    };
    Ok(Whisper::new(Settings {
        origin,
        // Whisper has no regions, so `pt-BR` means `pt`.
        language: section
            .language
            .as_ref()
            .and_then(|tag| tag.split(['-', '_']).next())
            .map(str::to_lowercase),
        gpu: section.gpu.unwrap_or(false),
        transcripts: config.home.join("transcripts"),
    }))
}

pub fn language_model(_: &Config) -> Result<Arc<dyn LanguageModel>> {
    let (url, model) = (variable("HOMEPORT_LLM_URL"), variable("HOMEPORT_LLM_MODEL"));
    Ok(Arc::new(ChatEndpoint::new(url.as_deref(), model.as_deref())))
}
