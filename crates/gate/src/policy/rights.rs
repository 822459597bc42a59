//! What the policy gives one caller. Where it speaks both for everyone and for a device, the stricter holds.

use std::sync::Arc;

use homeport_core::names::normalized_name;
use homeport_core::{Error, Result};

use super::document::{Node, Policy};
use super::format::Entry;
use crate::app::AppId;
use crate::caller::{Caller, Transport};
use crate::tool::{Declared, Scope};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quota {
    Sends,
    Deletions,
}

impl Quota {
    pub(crate) const ALL: [Quota; 2] = [Quota::Sends, Quota::Deletions];

    pub(crate) fn policy_key(self) -> &'static str {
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
    pub(crate) fn new(policy: Arc<Policy>, caller: &Caller) -> Result<Self> {
        if caller.device.as_ref().is_some_and(|name| !policy.nodes.contains_key(name)) {
            return Err(Error::denied(
                "This device is not enrolled. The owner can enrol it with `homeport device add`.",
            ));
        }
        Ok(Self { policy, caller: caller.clone() })
    }

    /// Whether the caller may use at least one action of this tool.
    pub(crate) fn admit(&self, tool: &Declared) -> Result<()> {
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

    pub fn require_app(&self, app: AppId) -> Result<()> {
        let lists = [self.policy.apps.as_ref(), self.node().and_then(|node| node.apps.as_ref())];
        if lists.into_iter().flatten().all(|apps| apps.iter().any(|name| name == app.0)) {
            return Ok(());
        }
        Err(Error::denied(format!(
            "This caller may not use {app}. The owner can add it to `apps` in policy.json."
        )))
    }

    pub fn has(&self, scope: Scope) -> bool {
        match self.node() {
            Some(node) => node.scopes.contains(&scope),
            None if self.caller.transport == Transport::Observer => true,
            None => self.policy.local_scopes.as_ref().is_none_or(|scopes| scopes.contains(&scope)),
        }
    }

    /// The value of a [`PolicyKey::Limit`](crate::PolicyKey::Limit).
    pub fn limit(&self, key: &str) -> Option<u32> {
        let levels = [&self.policy.others].into_iter().chain(self.node().map(|node| &node.others));
        levels.filter_map(|level| level.get(key)?.as_u64()?.try_into().ok()).min()
    }

    /// Whether the policy has this name for any device.
    pub fn is_named_for_anyone(&self, app: AppId, name: &str) -> bool {
        let name = normalized_name(name);
        self.policy.entries_in(app).any(|entry| entry.normalized == name)
    }

    pub(crate) fn per_hour(&self, quota: Quota) -> u32 {
        self.limit(quota.policy_key()).unwrap_or(match quota {
            Quota::Sends => 60,
            Quota::Deletions => 1_000,
        })
    }

    pub(crate) fn entries_in(&self, app: AppId) -> impl Iterator<Item = &Entry> {
        self.policy
            .entries_in(app)
            .filter(|entry| entry.device.is_none() || entry.device == self.caller.device)
    }

    fn node(&self) -> Option<&Node> {
        self.policy.nodes.get(self.caller.device.as_ref()?)
    }
}
