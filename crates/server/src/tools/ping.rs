//! `bridge_ping`.

use homeport_core::Result;
use homeport_core::source::{App, Status};
use homeport_core::time::render_instant;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::call::Call;
use crate::gate::replay::Replays;
use crate::tool::{Behaviour, Entry, Scope, Tool, Trust};

pub const TOOLS: &[Entry] = &[Entry::of::<BridgePing>()];

pub struct BridgePing;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Args {
    /// Also start and probe Notes.
    #[serde(default)]
    warm: bool,
}

impl Tool for BridgePing {
    const NAME: &'static str = "bridge_ping";
    const DESCRIPTION: &'static str =
        "The current local time and zone, and the state of each app with how to fix it.";
    const APP: Option<App> = None;
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Trusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = Args;

    fn run(call: &Call<'_>, args: Args) -> Result<Value> {
        let server = call.server;
        if let Some(notes) = args.warm.then(|| call.notes().ok()).flatten() {
            notes.warm();
        }
        let policy = call
            .rights()
            .map_or_else(|cause| Status::Unavailable(cause.to_string()), |_| Status::Ok(String::new()));
        let mut capabilities: Map<String, Value> = server
            .capabilities()
            .into_iter()
            .chain([("policy", policy)])
            .map(|(name, status)| (name.to_owned(), status.to_string().into()))
            .collect();
        for (name, app, _) in server.sources.all() {
            if let Some(Err(refusal)) =
                call.rights().ok().zip(app).map(|(rights, app)| rights.require_app(app))
            {
                capabilities[name] = Status::Denied(refusal.to_string()).to_string().into();
            }
        }
        Ok(json!({
            "ok": true,
            "server": "homeport",
            "version": env!("CARGO_PKG_VERSION"),
            "payloadVersion": 4,
            "toolCount": server.tools_for(call.caller).len(),
            "transport": call.caller.transport.name(),
            "time": render_instant(call.now(), call.zone()),
            "timeZone": call.zone().iana_name(),
            "paused": call.settings().pause_file().exists(),
            "idempotencyKeysCached": Replays::count(&server.state, call.now().as_second()).unwrap_or(0),
            "capabilities": capabilities,
        }))
    }
}
