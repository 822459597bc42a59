//! Sending an iMessage, by Apple Events.

use std::sync::Arc;
use std::time::Duration;

use homeport_core::messages::MessageSender;
use homeport_core::source::{Source, Status};
use homeport_core::{Error, Result};

use crate::Fault;
use crate::access::{Access, Permission, Privacy};
use crate::fault::Effect;
use crate::scripts::{Script, Scripts, Value};

pub const DEADLINE: Duration = Duration::from_secs(20);

pub struct AppleMessages {
    access: Access,
    scripts: Arc<Scripts>,
    deadline: Duration,
}

impl AppleMessages {
    pub fn new(privacy: Arc<dyn Privacy>, scripts: Arc<Scripts>, deadline: Duration) -> Self {
        Self { access: Access::new(Permission::Messages, privacy), scripts, deadline }
    }
}

impl MessageSender for AppleMessages {
    fn send(&self, handle: &str, body: &str) -> Result<()> {
        // Asked first: a send that waits behind the prompt would go out long after its caller gave up.
        self.scripts
            .wake(Script::Messages, self.deadline)
            .map_err(|fault| fault.explain(Permission::Messages, Effect::Reads).context("Not sent"))?;
        match self.scripts.call(Script::Messages, "sendtext", vec![handle.into(), body.into()], self.deadline)
        {
            Ok(Value::Bool(false)) => Err(Error::unavailable(
                "Not sent. No iMessage account is signed in. Sign in under Messages > Settings > iMessage.",
            )),
            Ok(_) => Ok(()),
            Err(Fault::Script(-1728)) => Err(Error::invalid(
                "Not sent. Messages does not know that recipient. Write to them once from Messages.",
            )),
            Err(fault) => {
                Err(fault.explain(Permission::Messages, Effect::Writes("The message may have been sent")))
            }
        }
    }
}

impl Source for AppleMessages {
    fn status(&self) -> Status {
        self.access.status()
    }
}
