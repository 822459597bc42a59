//! Notes, and the trait for whatever stores them.

mod bodies;

use jiff::Timestamp;

use crate::journal::{Journal, Restore};
use crate::search::{SNIPPET_CHARS, Searchable, one_line};
use crate::source::{Listing, Shared, Snapshot, Source};
use crate::text::first_chars;
use crate::{Error, Result};

pub use bodies::Bodies;

/// Starts the title of a note made from a confidential recording. Unlike an id, it stays with a note that is
/// copied, moved between folders or synced, and it is there even if the write never reports back.
pub const SEALED_TITLE_PREFIX: &str = "Sealed memo – ";

/// A source lists everything. The folder guard above it decides what a caller sees.
pub trait NoteSource: Source + Restore {
    fn folders(&self) -> Result<Vec<NoteFolder>>;

    /// What a folder on disk is still known by after a rename, which changes its `id`. `None` where ids last.
    fn lasting_id(&self, _: &NoteFolder) -> Option<String> {
        None
    }

    /// Every note, in any order. Its folded text covers title and body only if `with_bodies` was asked for.
    fn notes(&self, with_bodies: bool) -> Result<Snapshot<Note>>;

    /// One note, without loading the others.
    fn note(&self, id: &str) -> Result<Option<Shared<Note>>>;

    /// An error for a locked note.
    fn body(&self, id: &str, format: NoteFormat) -> Result<Listing<String>>;

    /// A source that has loaded the bodies answers this from memory.
    fn preview(&self, id: &str) -> Result<Preview> {
        Ok(Preview::of(&self.body(id, NoteFormat::PlainText)?.items))
    }

    /// The source puts `title`, as text, in a heading before `html`.
    fn create_note(
        &self,
        folder_id: &str,
        title: &str,
        html: &str,
        journal: &mut dyn Journal,
    ) -> Result<Shared<Note>>;

    /// What an append would do to what the note already holds.
    fn append_risk(&self, id: &str) -> Result<AppendRisk>;

    fn append_note(&self, id: &str, html: &str, journal: &mut dyn Journal) -> Result<Shared<Note>>;

    /// The error that any write would give, if the source is read-only.
    fn writable(&self) -> Result<()> {
        Ok(())
    }

    /// Whether writes are journalled. If not, results say that they cannot be undone.
    fn can_undo(&self) -> bool;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NoteFolder {
    pub id: String,
    pub account: String,
    /// The names from the top-level folder down to this one.
    pub path: Vec<String>,
    pub is_trash: bool,
    /// False for the trash and for smart folders.
    pub accepts_notes: bool,
}

impl NoteFolder {
    pub fn name(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }

    /// `Work/Clients`.
    pub fn full_name(&self) -> String {
        self.path.join("/")
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Note {
    pub id: String,
    pub folder_id: String,
    pub title: String,
    pub modified: Option<Timestamp>,
    pub locked: bool,
    /// Of the plain text; `None` until bodies are loaded.
    pub characters: Option<usize>,
}

impl Searchable for Note {
    fn fields(&self) -> Vec<&str> {
        vec![&self.title]
    }
}

/// What a list shows of a note's plain text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Preview {
    pub characters: usize,
    pub snippet: String,
}

impl Preview {
    pub fn of(text: &str) -> Self {
        Self { characters: text.chars().count(), snippet: one_line(first_chars(text, SNIPPET_CHARS)) }
    }
}

/// The one answer for an id that is unknown or hidden.
pub fn no_such_note() -> Error {
    Error::not_found("No note has that id. Find its id with notes_query.")
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NoteFormat {
    PlainText,
    Html,
    Markdown,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AppendRisk {
    None,
    /// The source cannot tell whether this would be lost, so the owner must approve.
    Unknown(String),
    /// This would be lost, so the append is refused.
    Destroys(String),
}

/// Whether a link may be shown as one. Others, such as `javascript:`, would run code in whatever shows the note.
pub fn is_safe_link(url: &str) -> bool {
    let scheme: String = url.chars().filter(|c| *c > ' ').take(12).collect::<String>().to_ascii_lowercase();
    !["javascript:", "vbscript:", "data:"].iter().any(|unsafe_scheme| scheme.starts_with(unsafe_scheme))
}
