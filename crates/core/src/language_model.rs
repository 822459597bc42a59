//! The trait for a local language model.

use std::time::Duration;

use serde_json::Value;

use crate::source::{Source, Status};
use crate::{Error, Result};

pub trait LanguageModel: Source {
    fn name(&self) -> &str;

    /// Whether a prompt that is sent now stays on this machine; false in doubt. This may ask the server, and the
    /// answer can change, so a caller that relies on it sends through [`LocalOnly`].
    fn is_on_this_machine(&self) -> bool;

    /// An error never quotes the prompt or the reply.
    fn complete(&self, prompt: &Prompt<'_>) -> Result<Completion>;
}

pub struct Prompt<'a> {
    pub system: &'a str,
    pub user: &'a str,
    pub temperature: f32,
    pub max_tokens: u32,
    pub deadline: Duration,
    /// A JSON Schema for the reply, which endpoints that can will enforce.
    pub schema: Option<Value>,
}

#[derive(Debug)]
pub struct Completion {
    /// Without its thinking.
    pub text: String,
    /// Whether the server dropped part of the prompt, or stopped the reply short.
    pub is_cut: bool,
}

/// A model that was found to be on this machine, checked again before each prompt. Transcribing and summarising take
/// minutes, in which its server may be started or its name given to a cloud model.
pub struct LocalOnly<'a>(pub &'a dyn LanguageModel);

impl Source for LocalOnly<'_> {
    fn status(&self) -> Status {
        self.0.status()
    }
}

impl LanguageModel for LocalOnly<'_> {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn is_on_this_machine(&self) -> bool {
        true
    }

    fn complete(&self, prompt: &Prompt<'_>) -> Result<Completion> {
        if !self.0.is_on_this_machine() {
            return Err(Error::denied(
                "The language model no longer shows that it runs on this machine, so nothing more was sent to it. \
                 Check it with `homeport doctor`, then try again.",
            ));
        }
        self.0.complete(prompt)
    }
}

/// The object between a reply's outermost braces, whatever prose or code fence surrounds it.
pub fn object_in(reply: &str) -> Option<serde_json::Map<String, Value>> {
    serde_json::from_str(reply.get(reply.find('{')?..=reply.rfind('}')?)?).ok()
}
