//! `bridge_ping`.

use std::collections::BTreeMap;

use homeport_core::Result;
use homeport_core::time::render_instant;
use homeport_gate::{AppId, Behaviour, Call, Scope, Tool, Trust};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::notes::Notes;

pub struct BridgePing;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Args {
    /// Also start and probe Notes.
    #[serde(default)]
    warm: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pong {
    ok: bool,
    server: &'static str,
    version: &'static str,
    /// How many tools this caller may use.
    tool_count: usize,
    transport: &'static str,
    time: String,
    time_zone: Option<String>,
    /// Whether the owner has stopped all writes.
    paused: bool,
    /// The state of each source, and how to fix it.
    capabilities: BTreeMap<&'static str, String>,
}

impl Tool for BridgePing {
    const NAME: &'static str = "bridge_ping";
    const DESCRIPTION: &'static str =
        "The current local time and zone, and the state of each app with how to fix it.";
    const APP: Option<AppId> = None;
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Trusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    const SHOWS_STORED_CONTENT: bool = false;
    const IS_DIAGNOSTIC: bool = true;
    type Args = Args;
    type Output = Pong;

    fn run(call: &Call<'_>, args: Args) -> Result<Pong> {
        // The capabilities say why, if it cannot be opened.
        if let Some(Ok(notes)) = args.warm.then(|| call.view::<Notes>()) {
            notes.warm();
        }
        Ok(Pong {
            ok: true,
            server: "homeport",
            version: env!("CARGO_PKG_VERSION"),
            tool_count: call.tool_count(),
            transport: call.caller.transport.name(),
            time: render_instant(call.now(), call.zone()),
            time_zone: call.zone().iana_name().map(str::to_owned),
            paused: call.settings().pause_file().exists(),
            capabilities: call
                .capabilities()
                .into_iter()
                .map(|(name, status)| (name, status.to_string()))
                .collect(),
        })
    }
}
