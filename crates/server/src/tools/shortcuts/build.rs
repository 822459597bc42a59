//! `shortcuts_build`.

use homeport_core::Result;
use homeport_core::shortcuts::{Order, Workflow};
use homeport_core::source::App;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::call::Call;
use crate::tool::{Behaviour, Scope, Tool, Trust};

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

impl Tool for ShortcutsBuild {
    const NAME: &'static str = "shortcuts_build";
    const DESCRIPTION: &'static str =
        "Build a shortcut file from actions, signed on a Mac. It is not installed or run.";
    const APP: Option<App> = Some(App::Shortcuts);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Trusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES.open_world();
    type Args = Args;

    fn run(call: &Call<'_>, args: Args) -> Result<Value> {
        let source = call.shortcuts()?;
        let order = Order {
            name: &args.name,
            workflow: Workflow { actions: args.actions, properties: args.properties.unwrap_or_default() },
            glyph: args.glyph,
            color: args.color,
            input_classes: args.input_classes,
            mode: match args.mode {
                Some(Mode::PeopleWhoKnowMe) => "people-who-know-me",
                Some(Mode::Anyone) | None => "anyone",
            },
            overwrite: args.overwrite,
        };
        // Signing is slow, but the write lock stays: two builds of one name must take turns.
        call.client.let_others_pass();
        let build = call.act_once(|| source.build(&order, &call.cancellation()))?;
        call.audit("sha256", build.sha256.as_str());

        let mut result = json!({
            "ok": true,
            "name": order.name,
            "stem": build.stem,
            "mode": order.mode,
            "actionCount": order.workflow.actions.len(),
            "bytes": build.bytes,
            "sha256": build.sha256,
            "signed": build.signed_path.is_some(),
            "unsignedPath": build.unsigned_path.to_string_lossy(),
            "manifestPath": build.manifest_path.to_string_lossy(),
            "importable": format!(
                "No: it is unsigned, because signing needs a Mac. There, run `shortcuts sign --mode {} --input FILE.wflow \
                 --output FILE.shortcut`.",
                order.mode
            ),
            "verified": "Only its structure. Action identifiers and parameters are not checked, so try it once.",
            "toPublish": {
                "why": "Only the Shortcuts app can make an iCloud link.",
                "steps": [
                    "Open the signed file and add it to Shortcuts.",
                    "Choose Share, then Copy iCloud Link.",
                    format!("Call shortcuts_fetch with that link and attachTo: \"{}\".", build.stem),
                ],
            },
        });
        if let Some(path) = build.signed_path {
            result["signedPath"] = path.to_string_lossy().into();
            result["importable"] = "Yes: open the signed file on a Mac, iPhone or iPad.".into();
        }
        Ok(result)
    }
}
