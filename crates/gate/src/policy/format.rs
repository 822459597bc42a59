//! The keys that the registered apps add to the policy. Any other key makes it malformed.

use std::collections::BTreeMap;
use std::path::Path;

use homeport_core::names::normalized_name;
use homeport_core::{Error, Result};
use homeport_system::{files, sha256_hex};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::document::{OneOrMany, Policy, malformed};
use super::rights::Quota;
use crate::app::{AppId, PolicyKey};
use crate::hiding::Access;

const TOP_KEYS: [&str; 6] = ["allowedUsers", "nodes", "localScopes", "allowedRecipients", "apps", "hidden"];
const NODE_KEYS: [&str; 4] = ["address", "scopes", "apps", "hidden"];

#[derive(Clone, Default)]
pub struct PolicyFormat {
    apps: Vec<(AppId, &'static [PolicyKey])>,
}

/// One name of a place.
#[derive(Debug, Clone)]
pub struct Entry {
    pub app: AppId,
    /// `None` if it holds for everyone.
    pub device: Option<String>,
    pub access: Access,
    pub noun: &'static str,
    pub name: String,
    pub normalized: String,
    /// The set in the state file that holds what it has stood for.
    pub record: String,
}

type Check = fn(&Value) -> serde_json::Result<()>;

impl PolicyFormat {
    pub(crate) fn add(&mut self, app: AppId, keys: &'static [PolicyKey]) {
        self.apps.push((app, keys));
    }

    /// `None` if there is no file.
    pub fn read(&self, path: &Path) -> Result<Option<Policy>> {
        match files::read_text(path)? {
            Some(text) => self.parse(&text).map(Some),
            None if path.is_symlink() => Err(malformed("it is a link to a file that does not exist")),
            None => Ok(None),
        }
    }

    pub fn parse(&self, text: &str) -> Result<Policy> {
        let mut policy = Policy::parse(text)?;
        self.check(None, policy.apps.as_deref(), &policy.hidden, &policy.others)?;
        for (name, node) in &policy.nodes {
            self.check(Some(name), node.apps.as_deref(), &node.hidden, &node.others)?;
        }
        policy.entries = self.entries(&policy);
        Ok(policy)
    }

    /// The keys of this app's [`PolicyKey::Limit`]s.
    pub(crate) fn limits_of(&self, app: AppId) -> impl Iterator<Item = &'static str> {
        self.keys().filter_map(move |declared| match declared {
            (owner, PolicyKey::Limit(key)) if owner == app => Some(key),
            _ => None,
        })
    }

    fn keys(&self) -> impl Iterator<Item = (AppId, PolicyKey)> {
        self.apps.iter().flat_map(|(app, keys)| keys.iter().map(|key| (*app, *key)))
    }

    /// Checks the top of the policy, or one node.
    fn check(
        &self,
        node: Option<&str>,
        apps: Option<&[String]>,
        hidden: &BTreeMap<String, Vec<String>>,
        others: &Map<String, Value>,
    ) -> Result<()> {
        let path = node.map(|name| format!("nodes.{name}.")).unwrap_or_default();
        let app_names: Vec<&str> = self.apps.iter().map(|(app, _)| app.0).collect();
        if let Some(name) = apps.into_iter().flatten().find(|name| !app_names.contains(&name.as_str())) {
            return Err(unknown(&format!("{path}apps"), "app", name, &app_names));
        }
        let limit: Check = |value| Option::<u32>::deserialize(value).map(drop);
        let texts: Check = |value| OneOrMany::deserialize(value).map(drop);
        let mut checks: Vec<(&str, Check)> = Quota::ALL.map(|quota| (quota.policy_key(), limit)).into();
        let mut hidden_keys = Vec::new();
        for (_, key) in self.keys() {
            match key {
                PolicyKey::Places { hidden, write_only, .. } => {
                    hidden_keys.push(hidden);
                    checks.extend(write_only.filter(|_| node.is_none()).map(|key| (key, texts)));
                }
                PolicyKey::Limit(key) => checks.push((key, limit)),
                PolicyKey::Flag(_) | PolicyKey::Texts(_) if node.is_some() => {}
                PolicyKey::Flag(key) => checks.push((key, |value| bool::deserialize(value).map(drop))),
                PolicyKey::Texts(key) => checks.push((key, texts)),
            }
        }
        if let Some(key) = hidden.keys().find(|key| !hidden_keys.contains(&key.as_str())) {
            return Err(unknown(&format!("{path}hidden.{key}"), "field", key, &hidden_keys));
        }
        for (key, value) in others {
            let Some((_, check)) = checks.iter().find(|(known, _)| known == key) else {
                let own = if node.is_some() { &NODE_KEYS[..] } else { &TOP_KEYS };
                let known: Vec<&str> =
                    own.iter().copied().chain(checks.iter().map(|(key, _)| *key)).collect();
                return Err(unknown(&format!("{path}{key}"), "field", key, &known));
            };
            check(value).map_err(|cause| malformed(format!("{path}{key}: {cause}")))?;
        }
        Ok(())
    }

    fn entries(&self, policy: &Policy) -> Vec<Entry> {
        let mut entries = Vec::new();
        for (app, key) in self.keys() {
            let PolicyKey::Places { noun, hidden, write_only, .. } = key else { continue };
            let mut add = |device: Option<&String>, access, names: Option<&Vec<String>>| {
                entries.extend(names.into_iter().flatten().map(|name| {
                    let normalized = normalized_name(name);
                    let record = format!("hidden in {app} {}", sha256_hex(&normalized));
                    Entry {
                        app,
                        device: device.cloned(),
                        access,
                        noun,
                        name: name.clone(),
                        normalized,
                        record,
                    }
                }));
            };
            add(None, Access::Hidden, policy.hidden.get(hidden));
            add(None, Access::WriteOnly, write_only.map(|key| policy.texts(key)).as_ref());
            policy
                .nodes
                .iter()
                .for_each(|(name, node)| add(Some(name), Access::Hidden, node.hidden.get(hidden)));
        }
        entries
    }
}

fn unknown(path: &str, kind: &str, name: &str, known: &[&str]) -> Error {
    malformed(format!("{path}: unknown {kind} `{name}`, expected one of `{}`", known.join("`, `")))
}
