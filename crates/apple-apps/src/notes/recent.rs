//! The notes that Homeport wrote lately, which Notes may not have saved to its database yet.
//!
//! Their ids and times are in a file, since the next read may come to another process. Their text is not.

use std::collections::HashMap;
use std::path::PathBuf;

use homeport_core::OrLog;
use homeport_core::notes::{Note, NoteSource};
use homeport_core::search::{Indexed, fold_fields};
use homeport_core::source::Shared;
use homeport_system::files;
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use super::app::App;

/// A note counts as unsaved for at least this long, and then until the database shows the write.
const SHORTEST_LAG: SignedDuration = SignedDuration::from_secs(30);
const LONGEST_LAG: SignedDuration = SignedDuration::from_mins(10);

pub struct Recent {
    file: PathBuf,
    read_back: Mutex<HashMap<String, ReadBack>>,
}

struct ReadBack {
    written_at: Timestamp,
    note: Option<Shared<Note>>,
    /// The HTML straight after our own write. It cannot alone show that a note is untouched, since turning a list
    /// into a checklist leaves it the same.
    html: Option<String>,
}

impl Recent {
    pub fn new(file: PathBuf) -> Self {
        Self { file, read_back: Mutex::default() }
    }

    /// Reads a note back after a write. The write stands even if that fails, and `expected` is then all we know.
    pub fn record(&self, app: &App, expected: Note, written_at: Timestamp) -> Shared<Note> {
        let id = expected.id.clone();
        let mut times = self.times();
        times.insert(id.clone(), written_at);
        let json = serde_json::to_vec(&times).expect("ids and times are plain data");
        files::replace(&self.file, &json).or_log("recording a recent note");
        let found = read(app, &id);
        let html =
            found.as_ref().and_then(|_| app.html(&id).or_log("reading back a note")).map(|html| html.text);
        let note = found.unwrap_or_else(|| Indexed::shared(expected));
        self.read_back.lock().insert(id, ReadBack { written_at, note: Some(note.clone()), html });
        note
    }

    pub fn is_unsaved(&self, id: &str, database: &dyn NoteSource) -> bool {
        self.times().get(id).is_some_and(|written_at| lags(database, id, *written_at))
    }

    /// By id, with their text for searching.
    pub fn unsaved(&self, app: &App, database: &dyn NoteSource) -> HashMap<String, Shared<Note>> {
        let times = self.times();
        let mut read_back = self.read_back.lock();
        read_back.retain(|id, kept| times.get(id) == Some(&kept.written_at));
        let note = |(id, written_at): (String, Timestamp)| {
            let fresh = || ReadBack { written_at, note: read(app, &id), html: None };
            let note = read_back.entry(id.clone()).or_insert_with(fresh).note.clone()?;
            Some((id, note))
        };
        times
            .into_iter()
            .filter(|(id, written_at)| lags(database, id, *written_at))
            .filter_map(note)
            .collect()
    }

    /// Whether nobody has touched the note since our recent write.
    pub fn is_as_written(&self, live: &Note, html: &str) -> bool {
        let written_at = self.times().remove(&live.id);
        self.read_back.lock().get(&live.id).is_some_and(|kept| {
            written_at == Some(kept.written_at)
                && kept.html.as_deref() == Some(html)
                && kept
                    .note
                    .as_ref()
                    .is_some_and(|note| note.modified.is_some() && note.modified == live.modified)
        })
    }

    fn times(&self) -> HashMap<String, Timestamp> {
        let mut times: HashMap<String, Timestamp> = files::read_json(&self.file)
            .or_log("reading the list of recent notes")
            .flatten()
            .unwrap_or_default();
        times.retain(|_, written_at| written_at.duration_until(Timestamp::now()) < LONGEST_LAG);
        times
    }
}

fn lags(database: &dyn NoteSource, id: &str, written_at: Timestamp) -> bool {
    let saved_at = || database.note(id).or_log(super::READING_DATABASE)??.modified;
    written_at.duration_until(Timestamp::now()) < SHORTEST_LAG
        || !super::is_current(saved_at(), Some(written_at))
}

fn read(app: &App, id: &str) -> Option<Shared<Note>> {
    let note = app.note(id).or_log("reading back a note")?.filter(|note| !note.locked)?;
    let text = app.text(id).or_log("reading back a note")?;
    let folded = fold_fields(&[&note.title, &text]);
    Some(Indexed::shared_with_text(Note { characters: Some(text.chars().count()), ..note }, folded))
}
