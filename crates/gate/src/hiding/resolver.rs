//! Works out what each name in the policy stands for, and records it in the state file.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use homeport_core::cache::{ByAddress, Cache};
use homeport_core::text::fold;
use homeport_core::{OrLog, Result};
use parking_lot::Mutex;
use unicode_normalization::UnicodeNormalization;

use super::{Place, Places, Restrictions};
use crate::gate::Gate;
use crate::policy::{Entry, Policy, Rights};
use crate::registry::AnyApp;
use crate::state::Summary;

/// Holds the record names of the entries that have been compared with all of their app's places.
const RESOLVED_ONCE: &str = "resolved names";
/// How long a call waits for the places of an app that it does not use.
const BRIEF_WAIT: Duration = Duration::from_secs(2);
/// How long such an app is left alone once it has failed to list them all in that time.
const RETRY_AFTER: Duration = Duration::from_secs(30);

/// What is kept for one app between calls.
#[derive(Default)]
pub struct Resolver {
    last: Cache<Inputs, Arc<Resolved>>,
    /// When a brief listing last failed, and its thread, which may still be waiting.
    failed: Mutex<Option<(Instant, JoinHandle<()>)>>,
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

    /// Waits for as long as it takes only for the apps that are `awaited`. Fails only if what it found cannot be
    /// recorded.
    pub(crate) fn resolve_all(
        &self,
        policy: &Arc<Policy>,
        awaited: impl Fn(&dyn AnyApp) -> bool,
    ) -> Result<()> {
        self.resolve_where(policy, awaited, |_| true)
    }

    /// Before a write to `app`. Fails if its places could change and it does not answer.
    pub(crate) fn resolve_before_write(&self, app: &dyn AnyApp, policy: &Arc<Policy>) -> Result<()> {
        if app.restorer().is_ok() {
            self.resolve_one(app, policy)?;
        }
        self.resolve_where(policy, |other| other.is_named_by(app.id()), |entry| entry.app != app.id())
    }

    /// Fails if the app does not answer.
    pub(crate) fn resolve_one(&self, app: &dyn AnyApp, policy: &Arc<Policy>) -> Result<()> {
        match policy.entries_in(app.id()).next() {
            Some(_) => self.resolve(app, policy, app.places()?).map(drop),
            None => Ok(()),
        }
    }

    /// For entries that were never resolved, so that a rename before their app's first use reveals nothing.
    pub(crate) fn resolve_new(&self, policy: &Arc<Policy>) -> Result<()> {
        if !policy.has_entries() {
            return Ok(());
        }
        let resolved = self.state.summary()?.set(RESOLVED_ONCE);
        self.resolve_where(policy, |_| false, |entry| !resolved.contains(&entry.record))
    }

    fn resolve_where(
        &self,
        policy: &Arc<Policy>,
        awaited: impl Fn(&dyn AnyApp) -> bool,
        is_wanted: impl Fn(&Entry) -> bool,
    ) -> Result<()> {
        for app in self.registry.apps.iter().filter(|app| policy.entries_in(app.id()).any(&is_wanted)) {
            let _span = tracing::error_span!("hiding", app = app.id().0).entered();
            let places = match awaited(&**app) {
                true => app.places().or_log("listing places"),
                false => self.state_of(app.id()).resolver.list_briefly(app),
            };
            places.map(|places| self.resolve(&**app, policy, places)).transpose()?;
        }
        Ok(())
    }

    /// Forgets all that an entry has matched, so that it stands only for what has its name now.
    pub(super) fn forget_matches(&self, app: &dyn AnyApp, entry: &Entry) -> Result<()> {
        let summary = self.state.summary()?;
        let names = [entry.record.clone()].into_iter().chain(format_1_sets(app, entry));
        let sets: Vec<_> = names.map(|name| (summary.set(&name), name)).collect();
        let members =
            sets.iter().flat_map(|(ids, name)| ids.iter().map(move |id| (name.as_str(), id.as_str())));
        self.state.remember(members, false)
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

impl Resolver {
    /// On a thread of its own, so that a server which never answers cannot hold up the other apps.
    fn list_briefly(&self, app: &Arc<dyn AnyApp>) -> Option<Arc<Places>> {
        let is_recent =
            |(at, thread): &(Instant, JoinHandle<()>)| at.elapsed() < RETRY_AFTER || !thread.is_finished();
        if self.failed.lock().as_ref().is_some_and(is_recent) {
            return None;
        }
        let (app, span, (sender, receiver)) = (Arc::clone(app), tracing::Span::current(), mpsc::channel());
        let thread = thread::spawn(move || {
            let _ = sender.send(span.in_scope(|| app.places().or_log("listing places")));
        });
        let places = receiver.recv_timeout(BRIEF_WAIT).ok().flatten();
        let is_whole = places.as_ref().is_some_and(|places| places.is_complete());
        *self.failed.lock() = (!is_whole).then(|| (Instant::now(), thread));
        places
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
