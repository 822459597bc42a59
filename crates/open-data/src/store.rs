//! Where iCalendar and vCard files live. A store moves bytes; it never looks inside them.

mod dav;
mod folder;
pub(crate) mod lines;
pub mod watch;

use std::collections::BTreeMap;

use homeport_core::collection::CollectionKind;
use homeport_core::source::{Status, Warning};
use homeport_core::{Error, Result};
use homeport_system::files::Lock;
use jiff::Timestamp;

pub use dav::{Account, Dav};
pub use folder::Folder;

pub trait Store: Send + Sync {
    fn content(&self) -> Content;

    /// A quick probe that loads nothing.
    fn status(&self) -> Status;

    /// What changed since the last call, by anyone; the first call reports everything. When nothing changed it
    /// costs next to nothing. With `exact`, as before a write, an answer from a stale copy is an error.
    fn changes(&self, exact: bool) -> Result<Changes>;

    /// Keeps other Homeport processes from writing meanwhile, where the store has no conditional write of its own.
    fn lock(&self) -> Result<Option<Lock>> {
        Ok(None)
    }

    /// Whether the store may reformat what is written to it, as servers do.
    fn rewrites(&self) -> bool {
        false
    }

    /// The resource as it is now, never from a copy.
    fn get(&self, address: &Address) -> Result<Option<Resource>>;

    /// Writes the resource if it is still at version `expected` (`None`: if it does not exist), else a conflict.
    /// Returns it as stored, which a server may have rewritten.
    fn put(&self, address: &Address, bytes: Vec<u8>, expected: Option<&Version>) -> Result<Resource>;

    fn delete(&self, address: &Address, expected: &Version) -> Result<()>;

    /// The store's own way to move a resource, if it has one.
    fn mover(&self) -> Option<&dyn Move> {
        None
    }

    /// The id under which a collection is there now, or under which it can be made again.
    fn current_id(&self, collection_id: &str) -> Result<String> {
        Ok(collection_id.to_owned())
    }

    /// An unused id and the properties for a new collection that holds this store's content.
    fn propose_collection(&self, title: &str) -> Result<(String, Properties)>;

    /// The collection's properties as they are now, or `None` if there is no such collection.
    fn properties(&self, collection_id: &str) -> Result<Option<Properties>>;

    /// Makes the collection, or gives an existing one these properties.
    fn put_collection(&self, id: &str, properties: &Properties) -> Result<()>;

    /// A conflict while it holds any resource.
    fn delete_collection(&self, id: &str) -> Result<()>;
}

/// A server takes a copy for an invitation and a deletion for a cancellation, but tells nobody of a move.
pub trait Move {
    /// A conflict if the resource has changed or `to` is taken.
    fn move_to(&self, resource: &Resource, to: &Address) -> Result<()>;
}

/// What a store holds, which decides file extensions and DAV collection types.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Events,
    Todos,
    Cards,
}

impl Content {
    pub fn component(self) -> &'static str {
        match self {
            Content::Events => "VEVENT",
            Content::Todos => "VTODO",
            Content::Cards => "VCARD",
        }
    }

    pub fn extension(self) -> &'static str {
        if self == Content::Cards { "vcf" } else { "ics" }
    }

    pub fn collection_noun(self) -> &'static str {
        match self {
            Content::Events => "calendar",
            Content::Todos => "list",
            Content::Cards => "address book",
        }
    }

    fn properties(self, title: &str) -> Properties {
        Properties::from([(TITLE.into(), title.into()), (HOLDS.into(), self.component().into())])
    }

    /// The title that people and servers usually give the default collection.
    pub fn usual_title(self) -> Option<&'static str> {
        match self {
            Content::Events => Some("Personal"),
            Content::Todos => Some("Inbox"),
            Content::Cards => None,
        }
    }

    pub fn default_title(self) -> &'static str {
        match self {
            Content::Events => "Calendar",
            Content::Todos => "Reminders",
            Content::Cards => "Contacts",
        }
    }
}

/// A collection's own properties by name, exactly as stored, so that an undo puts the same bytes back.
pub type Properties = BTreeMap<String, Vec<u8>>;
pub const TITLE: &str = "displayname";
pub const COLOR: &str = "color";
/// The components that a collection is for, which tells an empty calendar from an empty list.
const HOLDS: &str = ".holds";

/// `#RRGGBB`, also from Apple's `#RRGGBBAA`.
fn color_of(stored: &str) -> Option<String> {
    let digits = stored.trim().strip_prefix('#')?.get(..6)?;
    digits.bytes().all(|digit| digit.is_ascii_hexdigit()).then(|| format!("#{}", digits.to_uppercase()))
}

#[track_caller]
pub(crate) fn changed_meanwhile() -> Error {
    Error::conflict("Someone else changed it meanwhile, so it was left alone. Read it again, then retry.")
}

#[track_caller]
pub(crate) fn unencodable(file: &str) -> Error {
    Error::invalid(format!(
        "This text cannot be written in the encoding of {file}, so nothing was changed. Save that file as UTF-8, \
         then try again."
    ))
}

/// A calendar, list or address book.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredCollection {
    pub id: String,
    /// What it is still known by after a rename, if that changes its id.
    pub lasting_id: Option<String>,
    pub title: String,
    /// Why `title` is only a stand-in for the real one, and what to do about it.
    pub title_problem: Option<String>,
    /// Whether that problem is only that its encoding was guessed.
    pub is_title_guessed: bool,
    pub color: Option<String>,
    pub account: String,
    pub kind: CollectionKind,
    pub writable: bool,
    /// Whether it is someone else's, who shares it with the account.
    pub is_foreign: bool,
    /// Whether its events do not make the account's owner busy.
    pub is_transparent: bool,
    /// Whether the store names it as the default.
    pub is_preferred: bool,
    /// When Homeport made it, if it did.
    pub made_at: Option<Timestamp>,
    pub purpose: Purpose,
    /// A file lying directly in the folder is a collection with just this resource, which takes new items too.
    pub single_file: Option<String>,
    pub sends_invitations: bool,
    /// The account owner's e-mail addresses, to recognise them among attendees.
    pub owner_addresses: Vec<String>,
}

impl StoredCollection {
    pub fn is_own_and_writable(&self) -> bool {
        self.writable && !self.is_foreign
    }
}

/// What a collection says that it is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    ThisContent,
    OtherContent,
    /// A CalDAV collection that names no components, and so takes them all.
    Unrestricted,
    /// A folder or file that does not say. Its items decide.
    Unstated,
}

impl Purpose {
    fn stated(is_this_content: bool) -> Purpose {
        if is_this_content { Purpose::ThisContent } else { Purpose::OtherContent }
    }

    pub fn accepts_this_content(self) -> bool {
        matches!(self, Purpose::ThisContent | Purpose::Unrestricted)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub collection_id: String,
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
    pub bytes: Vec<u8>,
    pub modified: Option<Timestamp>,
}

#[derive(Debug, Default)]
pub struct Changes {
    /// Every collection, if any was added, removed or changed.
    pub collections: Option<Vec<StoredCollection>>,
    pub written: Vec<Resource>,
    /// Includes the resources of a collection that is gone, and those that became unreadable.
    pub removed: Vec<Address>,
    /// Every warning that applies now: unreadable files, or how old the copy is while the server is down. A `place`
    /// is a collection id.
    pub warnings: Vec<Warning>,
}
