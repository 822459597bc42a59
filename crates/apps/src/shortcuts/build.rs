//! `shortcuts_build`.

use homeport_core::Result;
use homeport_core::shortcuts::{Order, Workflow};
use homeport_gate::{App, AppId, Behaviour, Call, Scope, Tool, Trust};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use super::Shortcuts;

pub struct ShortcutsBuild;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Args {
    #[schemars(length(max = 500))]
    name: String,
    /// Each is `{identifier, parameters?}`, as shortcuts_fetch gives them.
    #[schemars(length(min = 1))]
    actions: Vec<Map<String, Value>>,
    /// Who may import it. Default: anyone.
    mode: Option<Mode>,
    /// The icon's number.
    glyph: Option<i64>,
    /// The icon's colour, as an RGBA integer.
    color: Option<i64>,
    /// Default: WFStringContentItem.
    input_classes: Option<Vec<String>>,
    /// Other top-level workflow keys, as shortcuts_fetch gives them.
    properties: Option<Map<String, Value>>,
    #[serde(default)]
    overwrite: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Mode {
    Anyone,
    PeopleWhoKnowMe,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Built {
    ok: bool,
    name: String,
    /// Its files' name, which `attachTo` of shortcuts_fetch takes.
    stem: String,
    mode: &'static str,
    action_count: usize,
    bytes: usize,
    sha256: String,
    signed: bool,
    signed_path: Option<String>,
    unsigned_path: String,
    manifest_path: String,
    /// Whether Shortcuts can open it, and how to get there.
    importable: String,
    /// What was checked.
    verified: &'static str,
    to_publish: Publishing,
}

#[derive(Serialize, JsonSchema)]
struct Publishing {
    why: &'static str,
    steps: Vec<String>,
}

impl Tool for ShortcutsBuild {
    const NAME: &'static str = "shortcuts_build";
    const DESCRIPTION: &'static str =
        "Build a shortcut file from actions, signed on a Mac. It is not installed or run.";
    const APP: Option<AppId> = Some(Shortcuts::ID);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Trusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES.open_world();
    const SHOWS_STORED_CONTENT: bool = false;
    type Args = Args;
    type Output = Built;

    fn run(call: &Call<'_>, args: Args) -> Result<Built> {
        let view = call.view::<Shortcuts>()?;
        let mode = match args.mode {
            Some(Mode::PeopleWhoKnowMe) => "people-who-know-me",
            Some(Mode::Anyone) | None => "anyone",
        };
        let order = Order {
            name: &args.name,
            workflow: Workflow { actions: args.actions, properties: args.properties.unwrap_or_default() },
            glyph: args.glyph,
            color: args.color,
            input_classes: args.input_classes,
            mode,
            overwrite: args.overwrite,
        };
        // Signing is slow, but the write lock stays: two builds of one name must take turns.
        call.client.let_others_pass();
        let build = view.build(&order)?;
        call.audit("sha256", build.sha256.as_str());

        let importable = match build.signed_path {
            Some(_) => "Yes: open the signed file on a Mac, iPhone or iPad.".to_owned(),
            None => format!(
                "No: it is unsigned, because signing needs a Mac. There, run `shortcuts sign --mode {mode} --input \
                 FILE.wflow --output FILE.shortcut`."
            ),
        };
        let steps = vec![
            "Open the signed file and add it to Shortcuts.".to_owned(),
            "Choose Share, then Copy iCloud Link.".to_owned(),
            format!("Call shortcuts_fetch with that link and attachTo: \"{}\".", build.stem),
        ];
        Ok(Built {
            ok: true,
            name: order.name.to_owned(),
            stem: build.stem,
            mode,
            action_count: order.workflow.actions.len(),
            bytes: build.bytes,
            sha256: build.sha256,
            signed: build.signed_path.is_some(),
            signed_path: build.signed_path.map(|path| path.display().to_string()),
            unsigned_path: build.unsigned_path.display().to_string(),
            manifest_path: build.manifest_path.display().to_string(),
            importable,
            verified: "Only its structure. Action identifiers and parameters are not checked, so try it once.",
            to_publish: Publishing { why: "Only the Shortcuts app can make an iCloud link.", steps },
        })
    }
}
