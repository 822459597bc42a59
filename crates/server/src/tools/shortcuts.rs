//! The Shortcuts tools.

mod build;
mod fetch;

use std::time::Duration;

use homeport_core::source::App;
use homeport_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::call::Call;
use crate::paging::{self, Cursor};
use crate::tool::{Behaviour, Entry, Scope, Tool, Trust};

pub const TOOLS: &[Entry] = &[
    Entry::of::<build::ShortcutsBuild>(),
    Entry::of::<fetch::ShortcutsFetch>(),
    Entry::of::<ShortcutsList>(),
    Entry::of::<ShortcutsRun>(),
];

struct ShortcutsList;

#[derive(Deserialize, JsonSchema)]
struct ListArgs {
    /// Only this folder's; `none` for those in no folder.
    folder: Option<String>,
    /// List the folders instead.
    #[serde(default)]
    folders: bool,
    cursor: Option<Cursor>,
}

impl Tool for ShortcutsList {
    const NAME: &'static str = "shortcuts_list";
    const DESCRIPTION: &'static str = "List the shortcuts on this Mac, or their folders.";
    const APP: Option<App> = Some(App::Shortcuts);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = ListArgs;

    fn run(call: &Call<'_>, args: ListArgs) -> Result<Value> {
        let source = call.shortcuts()?;
        call.let_others_pass();
        let (key, lines) = match (args.folders, args.folder.as_deref().filter(|folder| !folder.is_empty())) {
            (true, Some(_)) => return Err(Error::invalid("Pass `folder` or `folders`, not both.")),
            (true, None) => ("folders", source.folders()?),
            (false, folder) => ("shortcuts", source.shortcuts(folder)?),
        };
        let mut result = paging::page(key, &lines, usize::MAX, args.cursor, |line| line.as_str().into());
        result["ok"] = true.into();
        Ok(result)
    }
}

struct ShortcutsRun;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RunArgs {
    /// Its name or identifier.
    #[schemars(length(max = 500))]
    name: String,
    /// Must be true.
    confirm: bool,
    /// Text to pass to it.
    input: Option<String>,
    #[serde(default = "default_timeout")]
    #[schemars(range(min = 5, max = 300))]
    timeout_seconds: u64,
}

fn default_timeout() -> u64 {
    60
}

impl Tool for ShortcutsRun {
    const NAME: &'static str = "shortcuts_run";
    const DESCRIPTION: &'static str =
        "Run a shortcut that the owner allows or approves. It can do anything, and cannot be undone.";
    const APP: Option<App> = Some(App::Shortcuts);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES.open_world();
    type Args = RunArgs;

    fn run(call: &Call<'_>, RunArgs { name, confirm, input, timeout_seconds }: RunArgs) -> Result<Value> {
        let source = call.shortcuts()?;
        if !confirm {
            return Err(Error::invalid(
                "Not run. A shortcut can do anything and cannot be undone. Pass confirm: true.",
            ));
        }
        call.let_others_pass();
        // The owner knows a shortcut by its name, both in the policy and when asked.
        let listed = if is_identifier(&name) { source.shortcuts(None)? } else { Vec::new() };
        let ending = format!(" ({})", name.to_ascii_uppercase());
        let title = listed.iter().find_map(|line| line.strip_suffix(&ending)).unwrap_or(&name);
        call.approve_shortcut(title, &[&name], input.as_deref())?;

        let deadline = Duration::from_secs(timeout_seconds);
        let run = call.act_once(|| source.run(&name, input.as_deref(), deadline, &call.cancellation()))?;
        call.audit("exitCode", run.exit_code);
        let mut result = json!({
            "ok": run.exit_code == Some(0),
            "name": name,
            "exitCode": run.exit_code,
            "message": "What a shortcut does cannot be undone.",
        });
        if run.is_output_cut {
            result["outputTruncated"] = true.into();
        }
        for (key, text) in [("output", run.output), ("stderr", run.stderr)] {
            if !text.is_empty() {
                result[key] = text.into();
            }
        }
        Ok(result)
    }
}

fn is_identifier(name: &str) -> bool {
    name.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && name.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}
