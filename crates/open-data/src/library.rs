//! The layer between a store and a format: keeps the parsed items current, and writes them through the journal.
//!
//! A format sees one item at a time, as a document of its own, however many share a file.

#[cfg(test)]
mod collection_tests;
mod collections;
mod encoding;
mod ids;
mod index;
mod layout;
mod meetings;
mod splice;
#[cfg(test)]
mod tests;
mod undo;
mod write;

use std::sync::Arc;

use homeport_core::source::{Listing, Source, Status};
use homeport_core::{OrLog, Result};
use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};

use self::index::Index;
use crate::store::{Address, Content, Store, StoredCollection};

pub struct Library<F: Format> {
    store: Box<dyn Store>,
    format: F,
    /// Never held during a write, so readers do not wait for one.
    index: Mutex<Index<F>>,
}

pub trait Format: Send + Sync {
    /// What stays in memory. The library keeps no bytes.
    type Item: Send + Sync;
    /// What readers are given. It is built again when first asked for after a change.
    type Snapshot: Send + Sync;

    /// `text` is one VCARD, or a VCALENDAR with the components of one UID and their zones. An error becomes a
    /// warning that names the file, or refuses the write.
    fn parse(&self, origin: &Origin, text: &[u8]) -> Result<Self::Item>;

    /// What to store in place of `restored`, if its attendees would otherwise keep what they were last `sent`.
    fn superseding(&self, _restored: &[u8], _sent: Option<&[u8]>) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    /// The items come in a stable order.
    fn snapshot(&self, items: &[Arc<Stored<Self::Item>>]) -> Self::Snapshot;
}

pub struct Origin<'a> {
    pub id: &'a str,
    /// For an item without one, the UID that its first write gives it.
    pub uid: &'a str,
    pub collection: &'a StoredCollection,
    pub modified: Option<Timestamp>,
    pub guessed_encoding: Option<&'static str>,
}

pub struct Stored<T> {
    pub id: String,
    pub uid: String,
    pub address: Address,
    pub item: T,
    local_id: String,
    digest: u64,
    has_duplicate: bool,
}

/// An item fresh from the disk or the server, to edit.
pub struct Opened<T> {
    pub stored: Arc<Stored<T>>,
    pub text: Vec<u8>,
}

impl<F: Format> Library<F> {
    pub fn new(store: Box<dyn Store>, format: F) -> Self {
        Self { index: Mutex::new(Index::new(store.content())), store, format }
    }

    pub fn format(&self) -> &F {
        &self.format
    }

    pub fn snapshot(&self) -> Result<Listing<Arc<F::Snapshot>>> {
        let mut index = self.current(false)?;
        Ok(Listing { items: index.snapshot(&self.format), warnings: index.warnings() })
    }

    pub fn get(&self, id: &str) -> Result<Option<Arc<Stored<F::Item>>>> {
        Ok(self.current(false)?.get(id))
    }

    fn current(&self, exact: bool) -> Result<MutexGuard<'_, Index<F>>> {
        let mut index = self.index.lock();
        index.apply(self.store.changes(exact)?, &self.format);
        Ok(index)
    }
}

impl<F: Format> Source for Library<F> {
    fn status(&self) -> Status {
        self.store.status()
    }

    fn warm(&self) {
        self.snapshot().or_log(match self.store.content() {
            Content::Events => "loading events",
            Content::Todos => "loading reminders",
            Content::Cards => "loading contacts",
        });
    }

    fn catch_up(&self) -> Result<()> {
        self.current(true).map(drop)
    }
}
