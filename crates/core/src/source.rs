//! What every source has in common.
//!
//! Making a source does no I/O. It loads when first asked, and checks for outside changes on every call.

use std::fmt;
use std::sync::Arc;

use crate::Result;
use crate::calendar::Occurrence;
use crate::collection::Collection;
use crate::contacts::Contact;
use crate::notes::Note;
use crate::reminders::Reminder;
use crate::search::Indexed;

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

/// A source as the configuration gave it. One that is not set up is the error that says how to set it up.
pub type Configured<T> = Result<Arc<T>>;

pub fn available<T: ?Sized>(source: &Configured<T>) -> Result<&T> {
    source.as_deref().map_err(Clone::clone)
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

    /// Its name, which holds nothing personal, and its text, which may name a path or a host.
    pub fn parts(&self) -> (&'static str, &str) {
        match self {
            Status::Ok(detail) => ("ok", detail),
            Status::NotProbed(detail) => ("not probed", detail),
            Status::Unconfigured(detail) => ("unconfigured", detail),
            Status::Denied(detail) => ("denied", detail),
            Status::Restricted(detail) => ("restricted", detail),
            Status::NotDetermined(detail) => ("notDetermined", detail),
            Status::WriteOnly(detail) => ("writeOnly", detail),
            Status::Unavailable(detail) => ("unavailable", detail),
            Status::Unreachable(detail) => ("unreachable", detail),
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (state, detail) = self.parts();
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

impl<T> Listing<T> {
    pub fn into_warning_texts(self) -> Vec<String> {
        self.warnings.into_iter().map(|warning| warning.text).collect()
    }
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

/// What a write returns. The journal files the write under its id, if it has one.
pub trait Identified {
    fn id(&self) -> Option<&str>;
}

impl Identified for () {
    fn id(&self) -> Option<&str> {
        None
    }
}

impl<T: Identified> Identified for Listing<T> {
    fn id(&self) -> Option<&str> {
        self.items.id()
    }
}

impl Identified for Occurrence {
    fn id(&self) -> Option<&str> {
        Some(&self.event.id)
    }
}

macro_rules! identified_by_field {
    ($($record:ty),*) => {$(
        impl Identified for $record {
            fn id(&self) -> Option<&str> {
                Some(&self.id)
            }
        }
    )*};
}

identified_by_field!(Collection, Shared<Reminder>, Shared<Contact>, Shared<Note>);
