//! How a prompt is declared. Prompts name tools to call and hold no personal data.

use homeport_core::text::first_chars;
use homeport_core::{Error, Result};
use jiff::Timestamp;
use jiff::civil::Date;
use serde_json::{Map, Value};

use crate::gate::Gate;

pub struct Prompt {
    pub name: &'static str,
    pub description: &'static str,
    pub argument: Option<PromptArgument>,
    /// Takes the argument's value, or an empty text, and today's date.
    pub text: fn(&str, Date) -> Result<String>,
}

pub struct PromptArgument {
    pub name: &'static str,
    pub description: &'static str,
    pub required: bool,
}

impl Gate {
    pub fn instructions(&self) -> &'static str {
        self.registry.instructions
    }

    pub fn prompts(&self) -> &'static [Prompt] {
        self.registry.prompts
    }

    /// The prompt's description and text.
    pub fn prompt(&self, name: &str, arguments: &Map<String, Value>) -> Result<(&'static str, String)> {
        let prompt = self.prompts().iter().find(|prompt| prompt.name == name).ok_or_else(|| {
            let names = self.prompts().iter().map(|prompt| prompt.name).collect::<Vec<_>>().join(", ");
            Error::invalid(format!("Unknown prompt: {}. Choose from: {names}.", first_chars(name, 60)))
        })?;
        let argument = prompt.argument.as_ref();
        let value =
            argument.and_then(|argument| arguments.get(argument.name)?.as_str()).unwrap_or_default().trim();
        if let Some(missing) = argument.filter(|argument| argument.required && value.is_empty()) {
            return Err(Error::invalid(format!("Missing required argument for {name}: {}.", missing.name)));
        }
        let today = self.settings.zone.to_datetime(Timestamp::now()).date();
        Ok((prompt.description, (prompt.text)(value, today)?))
    }
}
