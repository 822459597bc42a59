//! Notes in a search, and in the overview of a person.

use std::rc::Rc;

use homeport_core::Result;
use homeport_core::notes::{Note, NoteFolder};
use homeport_core::search::{Relevance, Searchable};
use homeport_core::time::{Moment, Window};
use homeport_gate::App;
use homeport_gate::results::flag;
use homeport_gate::search::{Found, Hits, ItemId, Person, Row, Search};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::{Notes, NotesView};

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct NoteDetails {
    /// Of a note.
    folder: Option<String>,
    /// Of a note.
    locked: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct NotesAbout {
    notes: Vec<Row<NoteDetails>>,
}

pub fn hits<'a>(view: NotesView<'a>, search: &'a Search<'a>) -> Result<Hits<'a, NoteDetails>> {
    let (view, terms) = (Rc::new(view), &search.terms);
    let rank = |note: &Note, relevance| search.rank(relevance, note.modified, note.modified);
    let mut notes = view.readable(true, |folder| !folder.is_trash)?;
    if search.window != Window::ALL {
        notes.retain(|note| rank(note, Relevance::default()).is_some());
    }
    let matches: Vec<_> = (notes.into_par_iter().with_min_len(64))
        .filter_map(|note| Some((note, terms.relevance(note.folded(), || note.fields())?)))
        .collect();
    let found = matches.into_iter().filter_map(|(note, relevance)| Some((rank(note, relevance)?, note)));
    Ok(search.best(found, |note| {
        let (note, view) = (note.clone(), Rc::clone(&view));
        move || {
            let excerpt = view.excerpt(&note, terms.sought_in(note.folded(), &note.title));
            Found {
                source: Notes::ID,
                id: ItemId::Text(note.id.clone()),
                title: note.title.clone(),
                date: note.modified.map(Moment::At),
                changed: None,
                snippet: excerpt.map(|preview| preview.snippet).unwrap_or_default(),
                details: NoteDetails {
                    folder: view.folder_of(&note).map(NoteFolder::full_name),
                    locked: flag(note.locked),
                },
            }
        }
    }))
}

pub fn about(view: NotesView<'_>, person: &Person, limit: usize) -> Result<NotesAbout> {
    let search = Search::about(view.call, person, limit)?;
    Ok(NotesAbout { notes: search.rows(hits(view, &search)?) })
}
