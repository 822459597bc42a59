//! What only the owner may be told, for `homeport doctor`: it names files and the policy's entries.

use std::sync::Arc;
use std::time::Instant;

use homeport_core::names::normalized_name;
use homeport_core::source::Status;
use homeport_core::{Error, OrLog, Result};
use serde_json::Map;

use crate::gate::Gate;
use crate::policy::Policy;
use crate::{Caller, Transport};

/// What the policy's names come to today.
#[derive(Default)]
pub struct HidingReport<'a> {
    pub entries: Vec<EntryReport<'a>>,
    /// The places that are hidden because their name cannot be read: each one's noun, and what stands in for it.
    pub unnamed: Vec<(&'static str, String)>,
}

/// One name in the policy.
pub struct EntryReport<'a> {
    /// What it should name, such as `calendar`.
    pub noun: &'static str,
    pub name: &'a str,
    /// Today's names of the places that it stands for.
    pub covers: Vec<String>,
    /// Whether it hides nothing, as after a typo.
    pub is_idle: bool,
}

impl Gate {
    /// The state of every source and of the system around them, by capability name.
    pub fn capabilities(&self) -> Vec<(&'static str, Status)> {
        let statuses = self.registry.statuses().into_iter().map(|(name, _, status)| (name, status));
        statuses.chain([("audit", self.audit.status())]).collect()
    }

    /// Loads each source, and returns what it could not read. One that fails as a whole has a status of its own.
    pub fn unreadable_files(&self) -> Vec<String> {
        let by_app = self.registry.apps.iter().filter_map(|app| app.unreadable().or_log("loading"));
        let mut texts: Vec<String> = by_app.flatten().collect();
        texts.sort();
        texts.dedup();
        texts
    }

    /// Makes the entries with this name stand only for what has the name now, and returns the names of the places
    /// that they no longer cover.
    pub fn rematch(&self, name: &str) -> Result<Vec<String>> {
        let (started, normalized) = (Instant::now(), normalized_name(name));
        let unknown = || {
            Error::not_found(format!(
                "policy.json hides nothing by the name \"{name}\". `homeport doctor` lists its entries."
            ))
        };
        let policy = self.policy()?.ok_or_else(unknown)?;
        let mut entries = Vec::new();
        for app in &self.registry.apps {
            let Some(entry) = policy.entries_in(app.id()).find(|entry| entry.normalized == normalized) else {
                continue;
            };
            let places = app.places()?;
            if !places.is_complete() {
                return Err(Error::unavailable(format!(
                    "Not every {} can be listed now, so nothing was changed. `homeport doctor` says why.",
                    entry.noun
                )));
            }
            entries.push((&**app, entry, places));
        }
        if entries.is_empty() {
            return Err(unknown());
        }
        self.audit.check()?;
        let mut freed = Vec::new();
        let outcome = entries.into_iter().try_for_each(|(app, entry, places)| {
            let covered =
                || self.resolve(app, &policy, Arc::clone(&places)).map(|it| it.names_covered_by(entry));
            let before = covered()?;
            self.forget_matches(app, entry)?;
            let after = covered()?;
            freed.extend(before.into_iter().filter(|name| !after.contains(name)));
            Ok(())
        });
        let owner = Caller::local(Transport::CommandLine);
        self.audit
            .record(&owner, "(rematch)", outcome.is_ok(), started, Map::new())
            .and(outcome)
            .map(|()| freed)
    }

    /// Resolves every entry of the policy, except in apps that cannot answer.
    pub fn report_hiding<'a>(&self, policy: &'a Arc<Policy>) -> HidingReport<'a> {
        let mut report = HidingReport::default();
        for app in &self.registry.apps {
            let Some(first) = policy.entries_in(app.id()).next() else { continue };
            let resolved = app.places().and_then(|places| self.resolve(&**app, policy, places));
            let Some(resolved) = resolved.or_log("resolving hidden names") else { continue };
            report.unnamed.extend(resolved.places.unnamed().map(|name| (first.noun, name.to_owned())));
            for entry in policy.entries_in(app.id()) {
                if !report.entries.iter().any(|known| (known.noun, known.name) == (entry.noun, &entry.name)) {
                    let covers = resolved.names_covered_by(entry);
                    let is_idle = covers.is_empty() && app.hides_by_other_means(&entry.name) == Ok(false);
                    report.entries.push(EntryReport { noun: entry.noun, name: &entry.name, covers, is_idle });
                }
            }
        }
        report
    }
}
