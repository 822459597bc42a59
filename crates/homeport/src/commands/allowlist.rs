//! `homeport recipient` and `homeport shortcut`.

use std::process::ExitCode;

use homeport_apps::ALLOWED_SHORTCUTS;
use homeport_core::phone::{is_whole_number, literal_handle};
use homeport_core::{Error, Result};
use serde_json::Value;

use super::{policy_file, say};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Allow these
    Add {
        #[arg(required = true)]
        values: Vec<String>,
    },
    /// Stop allowing these
    Remove {
        #[arg(required = true)]
        values: Vec<String>,
    },
    /// Show what is allowed
    List,
}

pub fn recipient(action: Action) -> Result<ExitCode> {
    if let Action::Add { values } = &action
        && let Some(bad) = values.iter().find(|value| !is_handle(value))
    {
        return Err(Error::invalid(format!(
            "\"{bad}\" is not a phone number or e-mail address. Write it as Messages does, such as +12025550142."
        )));
    }
    if let Action::Add { values } = &action
        && values.iter().any(|value| is_whole_number(value) && !literal_handle(value).starts_with('+'))
    {
        eprintln!(
            "Numbers are compared as written, and results show them with + and a country code. Add that form too."
        );
    }
    run(action, "allowedRecipients", literal_handle)
}

pub fn shortcut(action: Action) -> Result<ExitCode> {
    run(action, ALLOWED_SHORTCUTS, |name| name.to_owned())
}

fn is_handle(typed: &str) -> bool {
    match typed.trim().split_once('@') {
        Some((name, host)) => {
            !name.is_empty() && !host.is_empty() && !typed.trim().contains(char::is_whitespace)
        }
        None => {
            !typed.contains(char::is_alphabetic) && typed.chars().filter(char::is_ascii_digit).count() >= 3
        }
    }
}

fn run(action: Action, key: &str, normalize: fn(&str) -> String) -> Result<ExitCode> {
    let matches =
        |entry: &Value, value: &str| entry.as_str().is_some_and(|entry| normalize(entry) == normalize(value));
    match action {
        Action::Add { values } => policy_file::edit(|policy| {
            let list = policy_file::list(policy, key);
            for value in &values {
                if !list.iter().any(|entry| matches(entry, value)) {
                    list.push(normalize(value).into());
                }
            }
            Ok(())
        })?,
        Action::Remove { values } => policy_file::edit(|policy| {
            let list = policy_file::list(policy, key);
            if let Some(absent) = values.iter().find(|value| !list.iter().any(|entry| matches(entry, value)))
            {
                return Err(Error::not_found(format!(
                    "\"{absent}\" is not in `{key}`, so nothing was changed. `list` shows what is."
                )));
            }
            list.retain(|entry| !values.iter().any(|value| matches(entry, value)));
            Ok(())
        })?,
        Action::List => {}
    }
    let policy = policy_file::read()?;
    let allowed = if key == ALLOWED_SHORTCUTS { policy.texts(key) } else { policy.allowed_recipients };
    if allowed.is_empty() {
        eprintln!("`{key}` is empty.");
    }
    allowed.iter().for_each(say);
    Ok(ExitCode::SUCCESS)
}
