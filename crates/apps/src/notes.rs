//! The Notes app.

mod guard;
mod naming;
mod places;
mod read;
mod row;
mod search;
mod view;
mod write;

use homeport_gate::Entry;

pub use row::CreatedNote;
pub use view::{Notes, NotesView};

const TOOLS: &[Entry] = &[
    Entry::of::<read::NotesFolders>(),
    Entry::of::<read::NotesQuery>(),
    Entry::of::<read::NotesRead>(),
    Entry::of::<write::NotesCreate>(),
    Entry::of::<write::NotesAppend>(),
];
