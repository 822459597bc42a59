//! `messages_send`.

use std::time::{Duration, Instant};

use homeport_core::messages::Delivery;
use homeport_core::time::render_instant;
use homeport_core::{Error, Result};
use homeport_gate::{App, AppId, Behaviour, Call, Scope, Tool, Trust};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use super::Messages;

const WATCH: Duration = Duration::from_secs(6);
const POLL: Duration = Duration::from_millis(100);
const CANNOT_BE_UNDONE: &str = "A sent message cannot be undone.";

pub struct MessagesSend;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Args {
    /// An enrolled phone number or e-mail address, never a name.
    to: String,
    #[schemars(length(max = 20_000))]
    body: String,
    /// Without it, only previews.
    #[serde(default)]
    confirm_send: bool,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Output {
    Preview {
        sent: bool,
        would_send: Draft,
        message: String,
    },
    Dispatched {
        /// Messages was given the text.
        dispatched: bool,
        to: String,
        at: String,
        sent: Certainty,
        delivered: Certainty,
        characters: Option<usize>,
        /// Why Messages could not send it.
        error_code: Option<i64>,
        message: String,
    },
}

#[derive(Serialize, JsonSchema)]
pub struct Draft {
    to: String,
    body: String,
}

/// True, false or `unknown`.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Certainty {
    Known(bool),
    Unknown(&'static str),
}

impl Tool for MessagesSend {
    const NAME: &'static str = "messages_send";
    const DESCRIPTION: &'static str = "Send an iMessage to a recipient whom the owner has enrolled. Cannot be undone; never resend unasked.";
    const APP: Option<AppId> = Some(Messages::ID);
    const SCOPE: Scope = Scope::Message;
    const TRUST: Trust = Trust::Trusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES.open_world();
    const SHOWS_STORED_CONTENT: bool = false;
    type Args = Args;
    type Output = Output;

    fn run(call: &Call<'_>, Args { to, body, confirm_send }: Args) -> Result<Output> {
        let recipient = call.allowed_recipient(&to)?;
        let to = recipient.handle();
        let view = call.view::<Messages>()?;
        view.check_not_hidden(&recipient)?;
        call.audit("to", to);
        if body.contains('\0') {
            return Err(Error::invalid("Not sent. The body holds a NUL character. Remove it."));
        }
        if !confirm_send {
            return Ok(Output::Preview {
                sent: false,
                would_send: Draft { to: to.to_owned(), body },
                message: format!(
                    "Nothing was sent. Call again with confirmSend: true to send it. {CANNOT_BE_UNDONE}"
                ),
            });
        }
        let look = view.send(&recipient, &body)?;
        let at = render_instant(Timestamp::now(), call.zone());
        let delivery = look.and_then(|look| watch(call, look));
        let (yes, no, unknown) =
            (Certainty::Known(true), Certainty::Known(false), Certainty::Unknown("unknown"));
        let (sent, delivered, advice) = match delivery {
            Some(Delivery::Delivered) => (yes, yes, "Delivered."),
            Some(Delivery::Sent) => (yes, unknown, "Sent, with no word of delivery yet. Do not resend."),
            Some(Delivery::Failed { .. }) => {
                (no, no, "Messages failed to send it, and it was not tried again. See why in Messages.")
            }
            Some(Delivery::Pending) | None => (
                unknown,
                unknown,
                "Handed to Messages, but unconfirmed. It may still go out: check with messages_query before resending.",
            ),
        };
        call.audit("delivered", json!(delivered));
        let (characters, error_code, message) = match delivery {
            Some(Delivery::Failed { code }) => (None, Some(code), advice.to_owned()),
            _ => (Some(body.chars().count()), None, format!("{advice} {CANNOT_BE_UNDONE}")),
        };
        Ok(Output::Dispatched {
            dispatched: true,
            to: to.to_owned(),
            at,
            sent,
            delivered,
            characters,
            error_code,
            message,
        })
    }
}

fn watch(call: &Call<'_>, look: impl Fn() -> Option<Delivery>) -> Option<Delivery> {
    let (started, mut seen) = (Instant::now(), None);
    loop {
        seen = look().or(seen);
        let is_final = matches!(seen, Some(Delivery::Delivered | Delivery::Failed { .. }));
        if is_final || started.elapsed() >= WATCH || call.check_cancelled().is_err() {
            return seen;
        }
        std::thread::sleep(POLL);
    }
}
