//! What the policy gives one caller. Where it speaks both for everyone and for a device, the stricter holds.

use std::sync::Arc;

use homeport_core::hidden::{Hidden, Names};
use homeport_core::source::App;
use homeport_core::{Error, Result};
use jiff::{SignedDuration, Timestamp};

use super::document::{HiddenNames, Node, Policy};
use crate::caller::{Caller, Transport};
use crate::tool::{Declared, Scope};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quota {
    Sends,
    Deletions,
}

impl Quota {
    pub fn policy_key(self) -> &'static str {
        match self {
            Quota::Sends => "sendsPerHour",
            Quota::Deletions => "deletionsPerHour",
        }
    }
}

pub struct Rights {
    pub policy: Arc<Policy>,
    caller: Caller,
}

impl Rights {
    pub fn new(policy: Arc<Policy>, caller: &Caller) -> Result<Self> {
        if caller.device.as_ref().is_some_and(|name| !policy.nodes.contains_key(name)) {
            return Err(Error::denied(
                "This device is not enrolled. The owner can enrol it with `homeport device add`.",
            ));
        }
        Ok(Self { policy, caller: caller.clone() })
    }

    /// Whether the caller may use at least one action of this tool.
    pub fn admit(&self, tool: &Declared) -> Result<()> {
        if !tool.scopes().into_iter().any(|scope| self.has(scope)) {
            return self.require(tool.scope, tool.name);
        }
        tool.app.map_or(Ok(()), |app| self.require_app(app))
    }

    pub fn require(&self, scope: Scope, tool: &str) -> Result<()> {
        if self.has(scope) {
            return Ok(());
        }
        let key = if self.caller.device.is_some() { "the device's `scopes`" } else { "`localScopes`" };
        Err(Error::denied(format!(
            "This call to {tool} needs the `{}` scope. The owner can add it to {key} in policy.json.",
            scope.name()
        )))
    }

    pub fn require_app(&self, app: App) -> Result<()> {
        let lists = [self.policy.apps.as_ref(), self.node().and_then(|node| node.apps.as_ref())];
        if lists.into_iter().flatten().all(|apps| apps.contains(&app)) {
            return Ok(());
        }
        Err(Error::denied(format!(
            "This caller may not use {}. The owner can add it to `apps` in policy.json.",
            app.name()
        )))
    }

    pub fn has(&self, scope: Scope) -> bool {
        match self.node() {
            Some(node) => node.scopes.contains(&scope),
            None if self.caller.transport == Transport::Observer => true,
            None => self.policy.local_scopes.as_ref().is_none_or(|scopes| scopes.contains(&scope)),
        }
    }

    pub fn per_hour(&self, quota: Quota) -> u32 {
        match quota {
            Quota::Sends => self.least(self.policy.sends_per_hour, |node| node.sends_per_hour).unwrap_or(60),
            Quota::Deletions => {
                self.least(self.policy.deletions_per_hour, |node| node.deletions_per_hour).unwrap_or(1_000)
            }
        }
    }

    pub fn hidden(&self, now: Timestamp) -> Hidden {
        let names = |of: fn(&HiddenNames) -> &Vec<String>| -> Names {
            of(&self.policy.hidden)
                .iter()
                .chain(self.node().into_iter().flat_map(|node| of(&node.hidden)))
                .collect()
        };
        let history_days = self.least(self.policy.message_history_days, |node| node.message_history_days);
        Hidden {
            calendars: names(|hidden| &hidden.calendars),
            lists: names(|hidden| &hidden.lists),
            chats: names(|hidden| &hidden.chats),
            note_folders: names(|hidden| &hidden.note_folders),
            write_only_note_folders: self.policy.read_blocked_note_folders.iter().collect(),
            messages_since: history_days
                .and_then(|days| now.checked_sub(SignedDuration::from_hours(i64::from(days) * 24)).ok()),
            show_one_time_codes: self.policy.show_one_time_codes,
            sealed: Default::default(),
        }
    }

    fn node(&self) -> Option<&Node> {
        self.policy.nodes.get(self.caller.device.as_ref()?)
    }

    fn least(&self, for_everyone: Option<u32>, of_node: fn(&Node) -> Option<u32>) -> Option<u32> {
        for_everyone.into_iter().chain(self.node().and_then(of_node)).min()
    }
}
