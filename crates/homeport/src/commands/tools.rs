//! `homeport tools`.

mod reference;

use std::process::ExitCode;

use homeport_core::Result;
use homeport_gate::{Caller, Declared, Transport};
use serde_json::{Value, json};

use self::reference::{HEADING, scopes, sections};
use super::say;
use crate::apps;
use crate::config::Config;

#[derive(clap::Args)]
pub struct Tools {
    /// Show this tool's arguments and result
    name: Option<String>,
    /// Print the whole reference, in Markdown
    #[arg(long, conflicts_with_all = ["name", "json"])]
    markdown: bool,
    /// Print names, descriptions and schemas as JSON
    #[arg(long)]
    json: bool,
}

impl Tools {
    pub fn run(self) -> Result<ExitCode> {
        let gate = apps::gate(&Config::load()?)?;
        let mut tools = gate.tools_for(&Caller::local(Transport::CommandLine));
        if let Some(name) = &self.name {
            tools.retain(|tool| tool.name == name);
            if tools.is_empty() {
                return Err(homeport_core::Error::not_found(format!(
                    "There is no tool named {name}. `homeport tools` lists them."
                )));
            }
        }
        if self.json {
            let listed = |tool: &&Declared| json!({ "name": tool.name, "description": tool.description, "inputSchema": tool.schema(), "outputSchema": tool.result_schema() });
            say(Value::from_iter(tools.iter().map(listed)));
        } else if self.markdown || self.name.is_some() {
            let heading = if self.markdown { HEADING } else { "" };
            say(format!("{heading}{}", sections(&tools)).trim());
        } else {
            for tool in tools {
                let first_sentence =
                    tool.description.split(". ").next().unwrap_or_default().trim_end_matches('.');
                say(format!("{:<23} {:<10} {first_sentence}", tool.name, scopes(tool, ",")));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
