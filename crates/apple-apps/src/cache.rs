//! Keeps what was read from a store until the store says that it changed.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use homeport_core::Result;
use homeport_core::cache::Cache;

/// Notifications wait while a script holds the main thread, so nothing is trusted for longer than this.
const MAX_AGE: Duration = Duration::from_secs(60);

/// Counts a store's change notifications.
#[derive(Debug, Clone, Default)]
pub struct Changes(Arc<AtomicU64>);

impl Changes {
    pub fn note(&self) {
        self.0.fetch_add(1, Ordering::SeqCst);
    }

    fn count(&self) -> u64 {
        self.0.load(Ordering::SeqCst)
    }
}

/// A [`Cache`] whose value expires at the store's next change, or with age.
pub(crate) struct Expiring<T> {
    changes: Changes,
    max_age: Duration,
    /// By the count of changes before the load, and the time at which it ended.
    cache: Cache<(u64, Instant), T>,
}

impl<T: Clone> Expiring<T> {
    pub fn new(changes: &Changes) -> Self {
        Self::after(MAX_AGE, changes)
    }

    pub fn after(max_age: Duration, changes: &Changes) -> Self {
        Self { changes: changes.clone(), max_age, cache: Cache::default() }
    }

    pub fn get(&self, load: impl FnOnce() -> Result<T>) -> Result<T> {
        self.cache.try_get_while(
            |(changes, loaded_at)| *changes == self.changes.count() && loaded_at.elapsed() < self.max_age,
            || {
                // Counted before loading, so that a change during the load is seen by the next call.
                let changes = self.changes.count();
                load().map(|value| ((changes, Instant::now()), value))
            },
        )
    }
}
