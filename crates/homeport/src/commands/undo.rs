//! `homeport undo`.

use std::process::ExitCode;

use homeport_core::{Error, Result};
use homeport_gate::{Caller, Gate, Transport};
use serde_json::{Value, json};

use super::call::Terminal;
use super::{printable, say};
use crate::apps;
use crate::config::Config;

#[derive(clap::Args)]
pub struct Undo {
    /// The change to take back; without one, lists the latest changes
    change_id: Option<String>,
    /// Take back the latest change that still stands
    #[arg(long, conflicts_with = "change_id")]
    last: bool,
    /// Erase the history, so that nothing deleted or overwritten stays on disk; none of it can then be undone
    #[arg(long, conflicts_with_all = ["change_id", "last"])]
    forget: bool,
}

impl Undo {
    pub fn run(self) -> Result<ExitCode> {
        let gate = apps::gate(&Config::load()?)?;
        if self.forget {
            gate.forget_history()?;
            say("The history is erased. Earlier changes can no longer be undone.");
            return Ok(ExitCode::SUCCESS);
        }
        let change_id = match self.change_id {
            Some(change_id) => change_id.into(),
            None => {
                let listed =
                    call(&gate, "changes_list", json!({ "limit": if self.last { 200 } else { 20 } }))?;
                let changes = listed["changes"].as_array().map_or(&[][..], Vec::as_slice);
                if !self.last {
                    changes.iter().for_each(|change| say(change_line(change)));
                    eprintln!(
                        "{}",
                        if changes.is_empty() {
                            "There are no changes."
                        } else {
                            "Take one back with `homeport undo ID`."
                        }
                    );
                    return Ok(ExitCode::SUCCESS);
                }
                let standing =
                    changes.iter().find(|change| change["undoneBy"].is_null() && change["undoes"].is_null());
                standing.ok_or_else(|| Error::not_found("There is no change left to undo."))?["changeId"]
                    .clone()
            }
        };
        let undone = call(&gate, "changes_undo", json!({ "changeId": change_id }))?;
        say(format!("Undid {}: {}", text(&undone["tool"]), titles(&undone)));
        undone["notRestored"]
            .as_array()
            .into_iter()
            .flatten()
            .for_each(|lost| say(format!("Not restored: {}", text(lost))));
        say(format!("To bring it back: homeport undo {}", text(&undone["changeId"])));
        Ok(ExitCode::SUCCESS)
    }
}

fn call(gate: &Gate, tool: &str, arguments: Value) -> Result<Value> {
    gate.call(&Caller::local(Transport::CommandLine), tool, arguments, &Terminal)
        .parse()
        .map_err(Error::invalid)
}

fn change_line(change: &Value) -> String {
    let (id, tool, device) =
        (text(&change["changeId"]), text(&change["tool"]), change["device"].as_str().unwrap_or("local"));
    let at = text(&change["at"]).get(..16).unwrap_or_default().replace('T', " ");
    let undone = if change["undoneBy"].is_null() { "" } else { " (undone)" };
    format!("{id}  {at}  {device:<12} {tool:<23} {}{undone}", titles(change))
}

fn titles(change: &Value) -> String {
    change["items"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|item| text(&item["title"]))
        .collect::<Vec<_>>()
        .join(", ")
}

fn text(value: &Value) -> String {
    printable(value.as_str().unwrap_or_default())
}
