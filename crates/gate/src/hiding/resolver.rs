//! Works out what each name in the policy stands for, and records it in the state file.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use homeport_core::cache::{ByAddress, Cache};
use homeport_core::text::fold;
use homeport_core::{OrLog, Result};
use parking_lot::Mutex;
use unicode_normalization::UnicodeNormalization;

use super::{Place, Places, Restrictions};
use crate::app::AppId;
use crate::gate::Gate;
use crate::policy::{Entry, Policy, Rights};
use crate::registry::AnyApp;
use crate::state::Summary;

/// Holds the record names of the entries that have been compared with all of their app's places.
const RESOLVED_ONCE: &str = "resolved names";
/// An app that did not answer is left alone for this long, so that it does not hold up the others.
const RETRY_AFTER: Duration = Duration::from_secs(30);

/// What is kept for one app between calls.
#[derive(Default)]
pub struct Resolver {
    last: Cache<Inputs, Arc<Resolved>>,
    failed_at: Mutex<Option<Instant>>,
}

type Inputs = (ByAddress<Places>, ByAddress<Policy>, ByAddress<Summary>);

pub struct Resolved {
    pub places: Arc<Places>,
    /// By normalized name.
    ids: HashMap<String, Arc<HashSet<String>>>,
}

impl Gate {
    /// Any caller's use of an app records what every device's entries stand for.
    pub(crate) fn restrictions(&self, app: &dyn AnyApp, rights: &Rights) -> Result<Restrictions> {
        if rights.policy.entries_in(app.id()).next().is_none() {
            return Ok(Restrictions::default());
        }
        let resolved = app.places().and_then(|places| self.resolve(app, &rights.policy, places));
        if rights.entries_in(app.id()).next().is_none() {
            resolved.or_log("resolving hidden names");
            return Ok(Restrictions::default());
        }
        Ok(Restrictions::new(rights.entries_in(app.id()), &*resolved?))
    }

    /// Fails if what it found cannot be recorded, or if the app that is `about_to_change` does not answer.
    pub(crate) fn resolve_all(&self, policy: &Arc<Policy>, about_to_change: Option<AppId>) -> Result<()> {
        self.resolve_where(policy, about_to_change, |_| true)
    }

    /// For entries that were never resolved, so that a rename before their app's first use reveals nothing.
    pub(crate) fn resolve_new(&self, policy: &Arc<Policy>) -> Result<()> {
        if !policy.has_entries() {
            return Ok(());
        }
        let resolved = self.state.summary()?.set(RESOLVED_ONCE);
        self.resolve_where(policy, None, |entry| !resolved.contains(&entry.record))
    }

    fn resolve_where(
        &self,
        policy: &Arc<Policy>,
        about_to_change: Option<AppId>,
        is_wanted: impl Fn(&Entry) -> bool,
    ) -> Result<()> {
        for app in self.registry.apps.iter().filter(|app| policy.entries_in(app.id()).any(&is_wanted)) {
            let failed_at = &self.state_of(app.id()).resolver.failed_at;
            let places = if about_to_change == Some(app.id()) {
                Some(app.places()?)
            } else if failed_at.lock().is_some_and(|at| at.elapsed() < RETRY_AFTER) {
                None
            } else {
                let _span = tracing::error_span!("hiding", app = app.id().0).entered();
                let places = app.places().or_log("listing places");
                *failed_at.lock() = places.is_none().then(Instant::now);
                places
            };
            places.map(|places| self.resolve(&**app, policy, places)).transpose()?;
        }
        Ok(())
    }

    pub(crate) fn resolve(
        &self,
        app: &dyn AnyApp,
        policy: &Arc<Policy>,
        places: Arc<Places>,
    ) -> Result<Arc<Resolved>> {
        let summary = self.state.summary()?;
        let inputs = (ByAddress::of(&places), ByAddress::of(policy), ByAddress::of(&summary));
        self.state_of(app.id()).resolver.last.try_get(inputs, || {
            let mut ids: HashMap<String, Arc<HashSet<String>>> = HashMap::new();
            let mut unrecorded: Vec<(&str, String)> = Vec::new();
            for entry in policy.entries_in(app.id()) {
                let known = ids.entry(entry.normalized.clone()).or_insert_with(|| summary.set(&entry.record));
                let mut add = |known: &mut Arc<HashSet<String>>, id: &String| {
                    if !known.contains(id) {
                        Arc::make_mut(known).insert(id.clone());
                        unrecorded.push((&entry.record, id.clone()));
                    }
                };
                for set in format_1_sets(app, entry) {
                    summary.set(&set).iter().for_each(|id| add(known, id));
                }
                places
                    .covered(&entry.normalized, known)
                    .flat_map(Place::all_ids)
                    .for_each(|id| add(known, id));
                if places.is_complete() && !summary.set(RESOLVED_ONCE).contains(&entry.record) {
                    unrecorded.push((RESOLVED_ONCE, entry.record.clone()));
                }
            }
            if !unrecorded.is_empty() {
                self.state.remember(unrecorded.iter().map(|(set, id)| (*set, id.as_str())), true)?;
            }
            Ok(Arc::new(Resolved { places, ids }))
        })
    }
}

impl Resolved {
    pub(super) fn ids_of(&self, entry: &Entry) -> Arc<HashSet<String>> {
        Arc::clone(&self.ids[&entry.normalized])
    }

    pub fn names_covered_by(&self, entry: &Entry) -> Vec<String> {
        let covered = self.places.covered(&entry.normalized, &self.ids_of(entry));
        covered.map(|place| place.name().to_owned()).collect()
    }
}

/// Format 1 kept a Korean name decomposed if it was typed so.
fn format_1_sets(app: &dyn AnyApp, entry: &Entry) -> Vec<String> {
    let folded = fold(entry.name.trim());
    [folded.nfd().collect(), folded].iter().flat_map(|name| app.format_1_sets(name)).collect()
}
