//! The trait for a local language model.

use std::time::Duration;

use serde_json::Value;

use crate::Result;
use crate::source::Source;

pub trait LanguageModel: Source {
    fn name(&self) -> &str;

    /// Whether prompts stay on this machine.
    fn is_on_this_machine(&self) -> bool;

    /// The reply without its thinking. An error never quotes the prompt or the reply.
    fn complete(&self, prompt: &Prompt<'_>) -> Result<String>;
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

/// The object between a reply's outermost braces, whatever prose or code fence surrounds it.
pub fn object_in(reply: &str) -> Option<serde_json::Map<String, Value>> {
    serde_json::from_str(reply.get(reply.find('{')?..=reply.rfind('}')?)?).ok()
}
