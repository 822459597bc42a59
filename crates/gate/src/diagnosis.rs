//! What only the owner may be told, for `homeport doctor`: it names files and the policy's entries.

use std::sync::Arc;

use homeport_core::OrLog;
use homeport_core::source::Status;

use crate::gate::Gate;
use crate::policy::Policy;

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
