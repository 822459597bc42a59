//! Keeps what was read from a store until the store says that it changed.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use homeport_core::Result;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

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

pub(crate) struct Cache<T> {
    changes: Changes,
    max_age: Duration,
    kept: Mutex<Option<Kept<T>>>,
}

struct Kept<T> {
    value: T,
    changes: u64,
    read_at: Instant,
}

impl<T> Cache<T> {
    pub fn new(changes: &Changes) -> Self {
        Self::lasting(MAX_AGE, changes)
    }

    pub fn lasting(max_age: Duration, changes: &Changes) -> Self {
        Self { changes: changes.clone(), max_age, kept: Mutex::new(None) }
    }

    pub fn get(&self, load: impl FnOnce() -> Result<T>) -> Result<MappedMutexGuard<'_, T>> {
        let mut guard = self.kept.lock();
        // Counted before loading, so a change during the load is seen by the next call.
        let changes = self.changes.count();
        let kept = match guard.take() {
            Some(kept) if kept.changes == changes && kept.read_at.elapsed() < self.max_age => kept,
            _ => Kept { value: load()?, changes, read_at: Instant::now() },
        };
        Ok(MutexGuard::map(guard, |slot| &mut slot.insert(kept).value))
    }
}
