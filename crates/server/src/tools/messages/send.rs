//! `messages_send`.

use std::time::{Duration, Instant};

use homeport_core::messages::{Delivery, MessageSource, Position};
use homeport_core::source::App;
use homeport_core::time::render_instant;
use homeport_core::{Error, Result};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::call::{Call, Quota, not_enrolled};
use crate::tool::{Behaviour, Scope, Tool, Trust};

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

impl Tool for MessagesSend {
    const NAME: &'static str = "messages_send";
    const DESCRIPTION: &'static str = "Send an iMessage to a recipient whom the owner has enrolled. Cannot be undone; never resend unasked.";
    const APP: Option<App> = Some(App::Messages);
    const SCOPE: Scope = Scope::Message;
    const TRUST: Trust = Trust::Trusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES.open_world();
    type Args = Args;

    fn run(call: &Call<'_>, Args { to, body, confirm_send }: Args) -> Result<Value> {
        let recipient = call.allowed_recipient(&to)?;
        let to = recipient.handle();
        check_not_hidden(call, to)?;
        call.audit("to", to);
        if body.contains('\0') {
            return Err(Error::invalid("Not sent. The body holds a NUL character. Remove it."));
        }
        if !confirm_send {
            return Ok(json!({
                "sent": false,
                "wouldSend": { "to": to, "body": body },
                "message": format!("Nothing was sent. Call again with confirmSend: true to send it. {CANNOT_BE_UNDONE}"),
            }));
        }
        let send = call
            .sender_to(&recipient)
            .map_err(|missing| Error::new(missing.kind(), format!("Not sent. {missing}")))?;
        // Sending needs no access to the database; without it, the outcome just stays unknown.
        let before = call.messages().and_then(|source| Ok((source, source.end()?)));
        call.check_cancelled()?;
        call.spend(Quota::Sends, 1)?;
        call.act_once(|| send(&body))?;

        let mut result =
            json!({ "dispatched": true, "to": to, "at": render_instant(Timestamp::now(), call.zone()) });
        let delivery = before.ok().and_then(|(source, end)| watch(call, source, end, to, &body));
        let (sent, delivered, advice) = match delivery {
            Some(Delivery::Delivered) => (json!(true), json!(true), "Delivered."),
            Some(Delivery::Sent) => {
                (json!(true), json!("unknown"), "Sent, with no word of delivery yet. Do not resend.")
            }
            Some(Delivery::Failed { .. }) => (
                json!(false),
                json!(false),
                "Messages failed to send it, and it was not tried again. See why in Messages.",
            ),
            Some(Delivery::Pending) | None => (
                json!("unknown"),
                json!("unknown"),
                "Handed to Messages, but unconfirmed. It may still go out: check with messages_query before resending.",
            ),
        };
        call.audit("delivered", delivered.clone());
        (result["sent"], result["delivered"]) = (sent, delivered);
        if let Some(Delivery::Failed { code }) = delivery {
            (result["errorCode"], result["message"]) = (code.into(), advice.into());
        } else {
            result["characters"] = body.chars().count().into();
            result["message"] = format!("{advice} {CANNOT_BE_UNDONE}").into();
        }
        Ok(result)
    }
}

/// A hidden chat cannot be written to, and is refused in the same words as a stranger.
fn check_not_hidden(call: &Call<'_>, handle: &str) -> Result<()> {
    let hidden = super::hidden(call)?;
    if !hidden.chats.is_empty() && call.messages()?.hides(handle, &hidden)? {
        return Err(not_enrolled(Some(handle)));
    }
    Ok(())
}

fn watch(
    call: &Call<'_>,
    source: &dyn MessageSource,
    end: Position,
    to: &str,
    body: &str,
) -> Option<Delivery> {
    let (started, mut seen) = (Instant::now(), None);
    loop {
        // The message is already on its way, so a failed look must not turn into an error that invites a retry.
        seen = source.delivery(end, to, body).ok().flatten().or(seen);
        let is_final = matches!(seen, Some(Delivery::Delivered | Delivery::Failed { .. }));
        if is_final || started.elapsed() >= WATCH || call.check_cancelled().is_err() {
            return seen;
        }
        std::thread::sleep(POLL);
    }
}
