//! The Notes tools. All of them reach the source through a [`Notebook`], which applies the folder guard.

mod notebook;
mod read;
mod write;

pub(crate) use notebook::Notebook;
pub(crate) use write::create_in;

use crate::tool::Entry;

pub const TOOLS: &[Entry] = &[
    Entry::of::<read::NotesFolders>(),
    Entry::of::<read::NotesQuery>(),
    Entry::of::<read::NotesRead>(),
    Entry::of::<write::NotesCreate>(),
    Entry::of::<write::NotesAppend>(),
];
