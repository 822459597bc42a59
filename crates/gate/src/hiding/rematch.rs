//! The owner's way to free what a hidden name matched by mistake.

use std::sync::Arc;
use std::time::Instant;

use homeport_core::names::normalized_name;
use homeport_core::{Error, Result};
use serde_json::Map;

use crate::gate::Gate;
use crate::{Caller, Transport};

impl Gate {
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
}
