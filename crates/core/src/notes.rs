//! Notes, and the trait for whatever stores them.

use jiff::Timestamp;

use crate::Result;
use crate::journal::{Journal, Restore};
use crate::search::Searchable;
use crate::source::{Listing, Shared, Snapshot, Source};

/// A source lists everything. The folder guard above it decides what a caller sees.
pub trait NoteSource: Source + Restore {
    fn folders(&self) -> Result<Vec<NoteFolder>>;

    /// Every note, in any order. Its folded text covers title and body only if `with_bodies` was asked for.
    fn notes(&self, with_bodies: bool) -> Result<Snapshot<Note>>;

    /// One note, without loading the others.
    fn note(&self, id: &str) -> Result<Option<Shared<Note>>>;

    /// An error for a locked note.
    fn body(&self, id: &str, format: NoteFormat) -> Result<Listing<String>>;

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
