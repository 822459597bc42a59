//! Stand-ins for macOS, with the quirks that Apple documents or that others have reported.

pub mod apps;
pub mod contacts;
pub mod event_kit;
pub mod privacy;
mod series;

use std::sync::{Arc, Mutex, MutexGuard};

/// State that a test and the server's worker threads share.
pub struct Fake<T>(Arc<Mutex<T>>);

impl<T> Fake<T> {
    pub fn new(state: T) -> Self {
        Self(Arc::new(Mutex::new(state)))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap()
    }
}

impl<T> Clone for Fake<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}
