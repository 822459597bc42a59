//! Where iCalendar and vCard files live. A store moves bytes; it never looks inside them.

use std::sync::Arc;

use homeport_core::Result;
use homeport_core::collection::CollectionKind;
use homeport_core::source::{Status, Warning};
use jiff::Timestamp;

/// What a store holds, which decides file extensions and DAV collection types.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Events,
    Todos,
    Cards,
}

pub trait Store: Send + Sync {
    /// A quick probe that loads nothing.
    fn status(&self) -> Status;

    /// What changed since the last call, by anyone; the first call reports everything. When nothing changed it
    /// costs next to nothing. With `exact`, as before a write, an answer from a stale copy is an error.
    fn changes(&self, exact: bool) -> Result<Changes>;

    /// Writes the resource if it is still at version `expected` (`None`: if it does not exist), else a conflict.
    /// Returns it as stored, which a server may have rewritten.
    fn put(&self, address: &Address, bytes: &[u8], expected: Option<&Version>) -> Result<Resource>;

    fn delete(&self, address: &Address, expected: &Version) -> Result<()>;

    /// An unused id for a new shelf with this title.
    fn new_shelf_id(&self, title: &str) -> Result<String>;

    /// Makes the shelf, or gives an existing one this title and colour.
    fn put_shelf(&self, id: &str, title: &str, color: Option<&str>) -> Result<Shelf>;

    /// A conflict while it holds any resource.
    fn delete_shelf(&self, id: &str) -> Result<()>;
}

/// A calendar, list or address book.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shelf {
    pub id: String,
    pub title: String,
    pub color: Option<String>,
    pub account: String,
    pub kind: CollectionKind,
    pub writable: bool,
    /// Whether it was made for this store's content. `None` if it does not say, and then its items decide.
    pub is_for_content: Option<bool>,
    /// A file lying directly in the folder is a shelf with just this resource, which takes new items too.
    pub sole_resource: Option<String>,
    pub sends_invitations: bool,
    /// The account owner's e-mail addresses, to recognise them among attendees.
    pub owner_addresses: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub shelf_id: String,
    /// The file name, extension included.
    pub name: String,
}

/// An ETag, or a digest of a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Version(pub String);

#[derive(Debug, Clone)]
pub struct Resource {
    pub address: Address,
    pub version: Version,
    pub bytes: Arc<[u8]>,
    pub modified: Option<Timestamp>,
}

#[derive(Debug, Default)]
pub struct Changes {
    /// Every shelf, if any was added, removed or changed.
    pub shelves: Option<Vec<Shelf>>,
    pub written: Vec<Resource>,
    /// Includes the resources of a shelf that is gone, and those that became unreadable.
    pub removed: Vec<Address>,
    /// All that hold now: unreadable files, or how old the copy is while the server is down.
    pub warnings: Vec<Warning>,
}
