//! Follows the server's changes and hands them on, without making every read wait for the network.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use homeport_core::source::Warning;
use homeport_core::{Error, OrLog, Result};
use jiff::Timestamp;
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::client::Client;
use super::home::{Home, Listed};
use super::items::RemoteCollection;
use crate::store::{Address, Changes, Content, Resource, StoredCollection, Version};

/// A read of an older copy starts a check in the background.
const FRESH: Duration = Duration::from_secs(1);
/// A read of an older copy waits for that check.
const USABLE: Duration = Duration::from_secs(3);
/// How long reads wait for a check before they take the copy and say how old it is.
const TIMEOUT: Duration = Duration::from_secs(5);
/// How often a collection is listed in full, since a server may take a token from before a restore for a current one.
const WHOLE_LISTING_INTERVAL: Duration = Duration::from_secs(600);

pub struct Mirror {
    pub client: Client,
    pub content: Content,
    home: OnceLock<Home>,
    /// Held for the whole of a check, so that there is one at a time.
    checking: Mutex<()>,
    state: Mutex<State>,
    checked: Condvar,
}

#[derive(Default)]
struct State {
    collections: BTreeMap<String, Known>,
    has_new_collections: bool,
    /// Changes that `changes` has not yet returned. `None` for a removal.
    pending: BTreeMap<Address, Option<Resource>>,
    /// Items that we wrote during the running check. What the check fetched for them may be older, and is ignored.
    own_writes: HashSet<Address>,
    last_success: Option<Timestamp>,
    last_end: Option<Timestamp>,
    failure: Option<Error>,
    is_distrusted: bool,
    background: Option<Background>,
}

#[derive(Clone, Copy)]
struct Background {
    began: Instant,
    is_awaited: bool,
}

struct Known {
    collection: StoredCollection,
    max_resource_bytes: Option<usize>,
    tag: Option<String>,
    token: Option<String>,
    listed_whole: Option<Timestamp>,
    versions: HashMap<String, Version>,
    /// Items that changed after `token` was issued, and so are fetched again by the next check. If one were changed
    /// back, a server whose tokens are digests of the content would not report it.
    unconfirmed: HashSet<String>,
    problem: Option<Error>,
}

impl Mirror {
    pub fn new(client: Client, content: Content) -> Self {
        let (checking, state) = Default::default();
        Self { client, content, home: OnceLock::new(), checking, state, checked: Condvar::new() }
    }

    pub fn home(&self) -> Result<&Home> {
        if let Some(home) = self.home.get() {
            return Ok(home);
        }
        let found = Home::discover(&self.client, self.content)?;
        Ok(self.home.get_or_init(|| found))
    }

    pub fn remote<'a>(&'a self, id: &'a str) -> Result<RemoteCollection<'a>> {
        Ok(RemoteCollection { client: &self.client, home: self.home()?, id })
    }

    pub fn has_collection(&self, id: &str) -> bool {
        self.state.lock().collections.contains_key(id)
    }

    pub fn max_resource_bytes(&self, collection_id: &str) -> Option<usize> {
        self.state.lock().collections.get(collection_id)?.max_resource_bytes
    }

    pub fn changes(self: &Arc<Self>, exact: bool) -> Result<Changes> {
        if exact || self.state.lock().last_success.is_none() {
            self.check()?;
        }
        let mut state = self.state.lock();
        if state.is_distrusted {
            self.wait_for_background(&mut state);
        }
        if state.background.is_none() && (state.is_distrusted || age(state.last_end) > FRESH) {
            let is_in_doubt = std::mem::take(&mut state.is_distrusted) || state.failure.is_some();
            let is_awaited = is_in_doubt || age(state.last_success) > USABLE;
            state.background = Some(Background { began: Instant::now(), is_awaited });
            let mirror = Arc::clone(self);
            std::thread::spawn(move || {
                // A failure is also kept in the state, and becomes a warning.
                mirror.check().or_log("syncing a DAV account");
                mirror.state.lock().background = None;
                mirror.checked.notify_all();
            });
        }
        if state.background.is_some_and(|check| check.is_awaited) {
            self.wait_for_background(&mut state);
        }

        let mut changes = Changes { warnings: self.warnings(&state), ..Changes::default() };
        if std::mem::take(&mut state.has_new_collections) {
            changes.collections =
                Some(state.collections.values().map(|known| known.collection.clone()).collect());
        }
        for (address, resource) in std::mem::take(&mut state.pending) {
            match resource {
                Some(resource) => changes.written.push(resource),
                None => changes.removed.push(address),
            }
        }
        Ok(changes)
    }

    fn wait_for_background(&self, state: &mut MutexGuard<State>) {
        if let Some(Background { began, .. }) = state.background {
            self.checked.wait_while_until(state, |state| state.background.is_some(), began + TIMEOUT);
        }
    }

    /// Makes our own write show at once.
    pub fn note_write(&self, address: &Address, stored: Option<Resource>) {
        let mut state = self.state.lock();
        state.own_writes.insert(address.clone());
        state.record(address.clone(), stored);
    }

    /// Makes the next read wait for a check, as after a write that failed or had no answer.
    pub fn distrust(&self) {
        self.state.lock().is_distrusted = true;
    }

    pub fn check(&self) -> Result<()> {
        let _alone = self.checking.lock();
        self.state.lock().own_writes.clear();
        let outcome = self.check_all();
        let mut state = self.state.lock();
        state.last_end = Some(Timestamp::now());
        state.failure = outcome.clone().err();
        if outcome.is_ok() {
            state.last_success = state.last_end;
        }
        outcome
    }

    fn check_all(&self) -> Result<()> {
        let listing = self.home()?.list(&self.client)?;
        self.state.lock().set_collections(&listing);
        for listed in &listing {
            let problem = match self.check_collection(listed) {
                Err(error) if !self.client.is_refusal(&error) => return Err(error),
                Err(refusal) => Some(refusal),
                Ok(unread_item) => unread_item,
            };
            if let Some(known) = self.state.lock().collections.get_mut(&listed.collection.id) {
                // A lasting failure would otherwise be logged by every check.
                if let Some(error) = problem.as_ref().filter(|_| known.problem != problem) {
                    error.log("syncing a DAV collection");
                }
                known.problem = problem;
            }
        }
        Ok(())
    }

    /// Returns the failure of an item that the server would not give. It names the item, so it must never become
    /// the failure of the whole check, which every caller is shown.
    fn check_collection(&self, listed: &Listed) -> Result<Option<Error>> {
        let (id, remote) = (&listed.collection.id, self.remote(&listed.collection.id)?);
        if listed.is_only_a_link {
            return Ok(Some(Error::absent(
                "It is a subscription, and the server does not serve its events.",
            )));
        }
        let (token, tag) = match &self.state.lock().collections[id] {
            known if age(known.listed_whole) > WHOLE_LISTING_INTERVAL => (None, None),
            known if listed.tag.is_some() && known.tag == listed.tag && known.unconfirmed.is_empty() => {
                return Ok(None);
            }
            known => (known.token.clone(), known.tag.clone()),
        };
        let mut members = if listed.has_sync_tokens {
            remote.members_since(token.as_deref())?
        } else {
            remote.members()?
        };
        if !members.is_whole && members.versions.is_empty() && tag != listed.tag {
            // Sabre answers so for a calendar that was deleted and made again.
            members = remote.members_since(None)?;
        }
        {
            let Known { versions: held, unconfirmed, .. } = &self.state.lock().collections[id];
            for name in unconfirmed.iter().filter(|_| !members.is_whole) {
                members.versions.entry(name.clone()).or_insert(Some(Version(String::new())));
            }
            for name in held.keys().filter(|_| members.is_whole) {
                members.versions.entry(name.clone()).or_default();
            }
            let is_unknown = |version: &Version| version.0.is_empty();
            members
                .versions
                .retain(|name, version| held.get(name) != version.as_ref() || version.iter().any(is_unknown));
        }
        let (changed, gone): (Vec<_>, Vec<_>) =
            members.versions.keys().map(String::as_str).partition(|name| members.versions[*name].is_some());
        let fetched = remote.fetch(&changed)?;

        let mut state = self.state.lock();
        let mut unread = Vec::new();
        for (name, answer) in
            changed.into_iter().zip(fetched).chain(gone.into_iter().map(|name| (name, Ok(None))))
        {
            let address = Address { collection_id: id.clone(), name: name.to_owned() };
            match answer {
                _ if state.own_writes.contains(&address) => {}
                Ok(resource) => state.record(address, resource),
                Err(error) => unread.push(error.context(name)),
            }
        }
        let more = unread.len().saturating_sub(1);
        let unread_item = unread.into_iter().next().map(|first| match more {
            0 => first,
            more => {
                let message = format!("{first} {more} more items cannot be read.");
                first.reworded(message)
            }
        });
        let is_overtaken = state.own_writes.iter().any(|address| address.collection_id == *id);
        let Some(known) = state.collections.get_mut(id) else { return Ok(unread_item) };
        if unread_item.is_some() || (is_overtaken && members.is_whole) {
            (known.tag, known.token) = (None, None);
        } else if !is_overtaken {
            (known.tag, known.token) = (listed.tag.clone(), members.token);
            known.unconfirmed = HashSet::new();
            if members.is_whole {
                known.listed_whole = Some(Timestamp::now());
            }
        }
        Ok(unread_item)
    }

    fn warnings(&self, state: &State) -> Vec<Warning> {
        let is_overdue = state.background.is_some_and(|check| check.began.elapsed() >= TIMEOUT);
        let slow = is_overdue.then(|| format!("{} is slow to answer.", self.client.host()));
        let stale = state.failure.as_ref().map(Error::to_string).or(slow).map(|cause| {
            let seconds = age(state.last_success).as_secs();
            let text = format!(
                "This is a copy from {:#} ago. {cause}",
                jiff::SignedDuration::from_secs(seconds as i64)
            );
            Warning { place: None, text }
        });
        let unread = state.collections.values().filter_map(|known| {
            let text =
                format!("Not all of {} could be read. {}", known.collection.title, known.problem.as_ref()?);
            Some(Warning { place: Some(known.collection.id.clone()), text })
        });
        stale.into_iter().chain(unread).collect()
    }
}

impl State {
    fn record(&mut self, address: Address, resource: Option<Resource>) {
        let Some(known) = self.collections.get_mut(&address.collection_id) else { return };
        match &resource {
            Some(resource) => known.versions.insert(address.name.clone(), resource.version.clone()),
            None => known.versions.remove(&address.name),
        };
        known.unconfirmed.insert(address.name.clone());
        self.pending.insert(address, resource);
    }

    fn set_collections(&mut self, listing: &[Listed]) {
        let mut earlier = std::mem::take(&mut self.collections);
        for Listed { collection, max_resource_bytes, .. } in listing {
            let known = earlier.remove(&collection.id);
            self.has_new_collections |= known.as_ref().is_none_or(|known| known.collection != *collection);
            let (collection, max_resource_bytes) = (collection.clone(), *max_resource_bytes);
            let (tag, token, listed_whole, versions, unconfirmed, problem) = Default::default();
            let known = match known {
                Some(known) => Known { collection, max_resource_bytes, ..known },
                None => Known {
                    collection,
                    max_resource_bytes,
                    tag,
                    token,
                    listed_whole,
                    versions,
                    unconfirmed,
                    problem,
                },
            };
            self.collections.insert(known.collection.id.clone(), known);
        }
        for (collection_id, gone) in earlier {
            self.has_new_collections = true;
            let addresses =
                gone.versions.into_keys().map(|name| Address { collection_id: collection_id.clone(), name });
            self.pending.extend(addresses.map(|address| (address, None)));
        }
    }
}

/// By the wall clock, which unlike `Instant` runs on while the machine sleeps.
fn age(since: Option<Timestamp>) -> Duration {
    since.map_or(Duration::MAX, |since| Timestamp::now().duration_since(since).unsigned_abs())
}
