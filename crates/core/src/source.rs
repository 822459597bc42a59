//! What every source has in common.
//!
//! Making a source does no I/O. It loads when first asked, and checks for outside changes on every call.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::search::Indexed;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum App {
    Calendar,
    Reminders,
    Contacts,
    Notes,
    Messages,
    VoiceMemos,
    Shortcuts,
}

impl App {
    pub const ALL: [App; 7] = [
        App::Calendar,
        App::Reminders,
        App::Contacts,
        App::Notes,
        App::Messages,
        App::VoiceMemos,
        App::Shortcuts,
    ];

    pub fn name(self) -> &'static str {
        match self {
            App::Calendar => "calendar",
            App::Reminders => "reminders",
            App::Contacts => "contacts",
            App::Notes => "notes",
            App::Messages => "messages",
            App::VoiceMemos => "voicememos",
            App::Shortcuts => "shortcuts",
        }
    }

    pub fn named(name: &str) -> Option<App> {
        App::ALL.into_iter().find(|app| app.name() == name)
    }
}

pub trait Source: Send + Sync {
    /// A quick probe that loads nothing. Its text is shown unfenced, so it never quotes what the source holds.
    fn status(&self) -> Status;

    /// Loads whatever makes later calls fast. The daemon calls this in the background.
    fn warm(&self) {}

    /// For a source whose reads may lag: catches up, so that a write is planned and guarded on what is there now.
    fn catch_up(&self) -> Result<()> {
        Ok(())
    }
}

/// A capability's state. The text of a failure says how to fix it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Status {
    Ok(String),
    NotProbed(String),
    /// Not set up, which is the owner's choice and no failure.
    Unconfigured(String),
    Denied(String),
    Restricted(String),
    NotDetermined(String),
    WriteOnly(String),
    Unavailable(String),
    Unreachable(String),
}

impl Status {
    pub fn is_failure(&self) -> bool {
        !matches!(self, Status::Ok(_) | Status::NotProbed(_) | Status::Unconfigured(_))
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (state, detail) = match self {
            Status::Ok(detail) => ("ok", detail),
            Status::NotProbed(detail) => ("not probed", detail),
            Status::Unconfigured(detail) => ("unconfigured", detail),
            Status::Denied(detail) => ("denied", detail),
            Status::Restricted(detail) => ("restricted", detail),
            Status::NotDetermined(detail) => ("notDetermined", detail),
            Status::WriteOnly(detail) => ("writeOnly", detail),
            Status::Unavailable(detail) => ("unavailable", detail),
            Status::Unreachable(detail) => ("unreachable", detail),
        };
        if detail.is_empty() { f.write_str(state) } else { write!(f, "{state}: {detail}") }
    }
}

/// A record that a source keeps in memory and shares with every call.
pub type Shared<T> = Arc<Indexed<T>>;

/// What a source could read, and what it could not.
#[derive(Debug, Clone)]
pub struct Listing<T> {
    pub items: T,
    pub warnings: Vec<Warning>,
}

/// Every record of a source. Cheap to hand out: it is rebuilt only when something changes.
pub type Snapshot<T> = Listing<Arc<[Shared<T>]>>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Warning {
    /// The collection or folder concerned, so that warnings about hidden ones can be dropped.
    pub place: Option<String>,
    pub text: String,
}

/// An edit to a field that may be absent.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Edit<T> {
    #[default]
    Keep,
    Set(T),
    Clear,
}

impl<T> Edit<T> {
    pub fn is_keep(&self) -> bool {
        matches!(self, Edit::Keep)
    }

    pub fn apply(self, field: &mut Option<T>) {
        match self {
            Edit::Keep => {}
            Edit::Set(value) => *field = Some(value),
            Edit::Clear => *field = None,
        }
    }
}

impl<T> From<Option<T>> for Edit<T> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Edit::Keep, Edit::Set)
    }
}
