//! `shortcuts_run`.

use std::time::Duration;

use homeport_core::{Error, Result};
use homeport_gate::results::{flag, text};
use homeport_gate::{App, AppId, Behaviour, Call, Scope, Tool, Trust};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::Shortcuts;

pub struct ShortcutsRun;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunArgs {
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

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ran {
    /// Whether it exited with 0.
    ok: bool,
    name: String,
    /// Null if a signal ended it.
    #[serialize_always]
    exit_code: Option<i32>,
    output: Option<String>,
    output_truncated: Option<bool>,
    stderr: Option<String>,
    message: &'static str,
}

impl Tool for ShortcutsRun {
    const NAME: &'static str = "shortcuts_run";
    const DESCRIPTION: &'static str =
        "Run a shortcut that the owner allows or approves. It can do anything, and cannot be undone.";
    const APP: Option<AppId> = Some(Shortcuts::ID);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES.open_world();
    const SHOWS_STORED_CONTENT: bool = false;
    type Args = RunArgs;
    type Output = Ran;

    fn run(call: &Call<'_>, RunArgs { name, confirm, input, timeout_seconds }: RunArgs) -> Result<Ran> {
        let view = call.view::<Shortcuts>()?;
        if !confirm {
            return Err(Error::invalid(
                "Not run. A shortcut can do anything and cannot be undone. Pass confirm: true.",
            ));
        }
        call.let_others_pass();
        let run = view.run(&name, input.as_deref(), Duration::from_secs(timeout_seconds))?;
        call.audit("exitCode", run.exit_code);
        Ok(Ran {
            ok: run.exit_code == Some(0),
            name,
            exit_code: run.exit_code,
            output: text(&run.output),
            output_truncated: flag(run.is_output_cut),
            stderr: text(&run.stderr),
            message: "What a shortcut does cannot be undone.",
        })
    }
}
