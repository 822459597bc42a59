//! Keeps what the tools work out from a source's snapshot, such as its order, until the source has another.

use std::sync::Arc;

use homeport_core::source::Shared;
use parking_lot::Mutex;

type Records<T> = Arc<[Shared<T>]>;

/// Every caller shares the value, so it must not depend on what is hidden from one of them.
pub struct Derived<T, Value>(Mutex<Option<(Records<T>, Arc<Value>)>>);

impl<T, Value> Derived<T, Value> {
    pub fn of(&self, records: &Records<T>, derive: impl FnOnce(&Records<T>) -> Value) -> Arc<Value> {
        let mut kept = self.0.lock();
        kept.take_if(|(known, _)| !Arc::ptr_eq(known, records));
        kept.get_or_insert_with(|| (records.clone(), Arc::new(derive(records)))).1.clone()
    }
}

impl<T, Value> Default for Derived<T, Value> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}
