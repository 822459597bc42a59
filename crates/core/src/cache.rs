//! A value that is made again whenever what it was made from changes.

use std::convert::Infallible;
use std::sync::Arc;

use parking_lot::Mutex;

/// Holds one value with the version that it was made from. Callers wait while it is made, so it is made once.
pub struct Cache<Version, Value>(Mutex<Option<(Version, Value)>>);

impl<Version: PartialEq, Value: Clone> Cache<Version, Value> {
    pub fn get(&self, version: Version, make: impl FnOnce() -> Value) -> Value {
        let Ok(value) = self.try_get(version, || Ok::<_, Infallible>(make()));
        value
    }

    /// A failure is not kept, so the next call tries again.
    pub fn try_get<E>(&self, version: Version, make: impl FnOnce() -> Result<Value, E>) -> Result<Value, E> {
        let mut kept = self.0.lock();
        if let Some((_, value)) = kept.as_ref().filter(|(known, _)| *known == version) {
            return Ok(value.clone());
        }
        // The old value goes first, so that the two are never in memory together.
        *kept = None;
        Ok(kept.insert((version, make()?)).1.clone())
    }
}

impl<Version, Value> Default for Cache<Version, Value> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

/// A shared value as a version: it equals only itself, whatever it holds.
pub struct ByAddress<T: ?Sized>(Arc<T>);

impl<T: ?Sized> ByAddress<T> {
    pub fn of(shared: &Arc<T>) -> Self {
        Self(Arc::clone(shared))
    }
}

impl<T: ?Sized> PartialEq for ByAddress<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
