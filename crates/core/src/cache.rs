//! A value that is made again whenever what it was made from changes.

use std::convert::Infallible;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

/// Holds one value with the version that it was made from. Callers wait while it is made, so it is made once.
pub struct Cache<Version, Value>(Mutex<Option<(Version, Value)>>);

impl<Version: PartialEq, Value: Clone> Cache<Version, Value> {
    pub fn get(&self, version: Version, make: impl FnOnce() -> Value) -> Value {
        let Ok(value) = self.try_get(version, || Ok::<_, Infallible>(make()));
        value
    }

    /// A failure is not kept, so the next call tries again.
    pub fn try_get<E>(&self, version: Version, make: impl FnOnce() -> Result<Value, E>) -> Result<Value, E> {
        let kept = self.0.lock();
        let is_current = kept.as_ref().is_some_and(|(known, _)| *known == version);
        keep_or_make(kept, is_current, || Ok((version, make()?)))
    }
}

impl<Version, Value: Clone> Cache<Version, Value> {
    /// For a version that equality cannot judge, such as one that expires. `make` returns the new version too.
    pub fn try_get_while<E>(
        &self,
        is_current: impl FnOnce(&Version) -> bool,
        make: impl FnOnce() -> Result<(Version, Value), E>,
    ) -> Result<Value, E> {
        let kept = self.0.lock();
        let is_current = kept.as_ref().is_some_and(|(known, _)| is_current(known));
        keep_or_make(kept, is_current, make)
    }

    /// The version of the value that is kept, if any.
    pub fn version(&self) -> Option<Version>
    where
        Version: Clone,
    {
        self.0.lock().as_ref().map(|(version, _)| version.clone())
    }

    pub fn clear(&self) {
        *self.0.lock() = None;
    }
}

fn keep_or_make<Version, Value: Clone, E>(
    mut kept: MutexGuard<'_, Option<(Version, Value)>>,
    is_current: bool,
    make: impl FnOnce() -> Result<(Version, Value), E>,
) -> Result<Value, E> {
    // A stale value is dropped first, so that the two are never in memory together.
    let current = kept.take().filter(|_| is_current).map_or_else(make, Ok)?;
    Ok(kept.insert(current).1.clone())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_kept_for_its_version_and_a_failure_is_not() {
        let cache = Cache::default();
        assert_eq!([cache.get(1, || "a"), cache.get(1, || "b"), cache.get(2, || "c")], ["a", "a", "c"]);
        assert_eq!(cache.try_get(3, || Err("broken")), Err("broken"));
        assert_eq!((cache.version(), cache.get(3, || "d")), (None, "d"));
        let before = |limit| cache.try_get_while(|known| *known < limit, || Ok::<_, ()>((9, "e")));
        assert_eq!([before(4), before(3)], [Ok("d"), Ok("e")]);
    }
}
