//! Calendars and reminder lists.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::journal::{Journal, Restore};
use crate::source::{Listing, Source};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Collection {
    pub id: String,
    pub title: String,
    pub account: String,
    pub kind: CollectionKind,
    /// Whether its items can be changed.
    pub allows_modify: bool,
    /// Whether the collection itself can be neither renamed nor deleted.
    pub is_immutable: bool,
    /// `#RRGGBB`.
    pub color: Option<String>,
    pub is_default: bool,
    /// Whether changing an item here makes a server write to its attendees.
    pub sends_invitations: bool,
    /// Whether an item can move from here to another collection without that.
    #[serde(skip)]
    pub moves_quietly: bool,
    /// Whether it is someone else's, who shares it with the owner.
    #[serde(skip)]
    pub is_foreign: bool,
    /// Whether its account says that its events do not make the owner busy.
    #[serde(skip)]
    pub is_transparent: bool,
    /// What a folder or file is still known by after a rename, which changes its `id`. `None` where ids last.
    #[serde(skip)]
    pub lasting_id: Option<String>,
    /// Whether `title` is only a stand-in, because the real one cannot be read.
    #[serde(skip)]
    pub is_title_unreadable: bool,
    /// Whether its encoding had to be guessed, so that letters outside ASCII may be wrong.
    #[serde(skip)]
    pub is_title_guessed: bool,
    /// Whether it is listed only for lack of evidence: it does not say what it is for, and holds none of this
    /// app's items that can be read.
    #[serde(skip)]
    pub is_presumed: bool,
    /// The order, from 0, in which collections would become the default if those before them were absent.
    /// Read-only and foreign ones come last.
    #[serde(skip)]
    pub default_rank: usize,
}

impl Collection {
    /// Only such a one is ever chosen for the caller, as a default or by routing.
    pub fn is_own_and_writable(&self) -> bool {
        self.allows_modify && !self.is_foreign
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum CollectionKind {
    Local,
    Exchange,
    #[serde(rename = "calDAV/iCloud")]
    CalDav,
    MobileMe,
    Subscribed,
    Birthdays,
    Unknown,
}

pub trait Collections: Source + Restore {
    fn collections(&self) -> Result<Listing<Vec<Collection>>>;

    /// Joins the default collection's account or, if that takes none, another.
    fn create_collection(
        &self,
        title: &str,
        color: Option<&str>,
        journal: &mut dyn Journal,
    ) -> Result<Collection>;

    /// The id stays the same.
    fn rename_collection(&self, id: &str, title: &str, journal: &mut dyn Journal) -> Result<Collection>;

    /// Journals every item in it and then the collection, so that an undo brings all of it back.
    /// With `only_if_empty`, any item found there is a conflict.
    fn delete_collection(&self, id: &str, only_if_empty: bool, journal: &mut dyn Journal) -> Result<()>;

    /// What an undo could not bring back after a deletion from this source, for previews.
    fn lost_on_delete(&self) -> Option<&'static str> {
        None
    }
}
