//! Reads Apple's NoteStore.sqlite in place.

mod attachments;
mod body;
mod catalog;
mod html;
mod markdown;
mod render;
mod table;
#[cfg(test)]
mod tests;
mod wire;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use homeport_core::cache::Cache;
use homeport_core::journal::{Journal, Restore};
use homeport_core::notes::{
    AppendRisk, Bodies, Note, NoteFolder, NoteFormat, NoteSource, Preview, no_such_note,
};
use homeport_core::source::{Listing, Shared, Snapshot, Source, Status};
use homeport_core::{Error, OrLog, Result};
use parking_lot::Mutex;

pub use body::{Body, Look, Paragraph, Span, Style, decode_body};
pub use render::{Attachment, render};
pub use table::{Table, decode_table};

use crate::database::{Database, Kind, Reading};
use catalog::Catalog;

/// Under the home folder of a Mac's user.
pub const USUAL_PATH: &str = "Library/Group Containers/group.com.apple.notes/NoteStore.sqlite";

const TABLE_UTI: &str = "com.apple.notes.table";
const INLINE_UTI_PREFIX: &str = "com.apple.notes.inlinetextattachment";
const KIND: Kind = Kind {
    app: "Notes",
    section: "notes",
    file_name: "NoteStore.sqlite",
    tables: &["ZICCLOUDSYNCINGOBJECT", "ZICNOTEDATA", "Z_PRIMARYKEY", "Z_METADATA"],
};

pub struct NoteStore {
    database: Database,
    catalog: Cache<u64, Arc<Catalog>>,
    titles: Cache<u64, Snapshot<Note>>,
    /// With the version of the database that they were loaded from.
    bodies: Mutex<Option<(u64, Bodies)>>,
}

impl NoteStore {
    pub fn new(path: PathBuf) -> Self {
        let database = Database::new(path, KIND);
        Self { database, catalog: Cache::default(), titles: Cache::default(), bodies: Mutex::default() }
    }

    fn read<T>(&self, look: impl FnOnce(&Reading<'_>, &Catalog) -> rusqlite::Result<T>) -> Result<T> {
        self.database.read(|reading| {
            let catalog = self.catalog.try_get(reading.version, || Catalog::load(reading).map(Arc::new))?;
            look(reading, &catalog)
        })
    }

    fn titles(&self) -> Result<(u64, Snapshot<Note>)> {
        self.read(|reading, catalog| {
            Ok((reading.version, self.titles.try_get(reading.version, || catalog.notes(reading))?))
        })
    }

    /// Only the row is fetched under the database's lock, so that notes decode side by side.
    fn decoded(&self, id: &str) -> Result<Body> {
        let (note, data) =
            self.read(|reading, catalog| catalog.body(reading, id))?.ok_or_else(no_such_note)?;
        if note.locked {
            return Err(Error::denied("The note is locked. Only Notes can open it."));
        }
        decode_body(
            &data.ok_or_else(|| Error::invalid("Its content is not stored here yet. Open it in Notes."))?,
        )
    }

    fn refuse_write<T>(&self) -> Result<T> {
        Err(Error::denied(format!(
            "This Notes source is read-only, as it is the database at {}. To write, remove `path` under [notes] in \
             config.toml on a Mac, or use `source = \"folder\"`.",
            self.database.path().display()
        )))
    }
}

impl NoteSource for NoteStore {
    fn folders(&self) -> Result<Vec<NoteFolder>> {
        self.read(|_, catalog| Ok(catalog.folders().cloned().collect()))
    }

    fn notes(&self, with_bodies: bool) -> Result<Snapshot<Note>> {
        if !with_bodies {
            return Ok(self.titles()?.1);
        }
        let mut cache = self.bodies.lock();
        let (version, listed) = self.titles()?;
        if let Some((_, bodies)) =
            cache.as_ref().filter(|(at, bodies)| *at == version && bodies.is_complete())
        {
            return Ok(bodies.snapshot());
        }
        let fingerprints = self.read(|reading, catalog| catalog.fingerprints(reading))?;
        let bodies = Bodies::load(
            &listed,
            cache.take().map(|(_, earlier)| earlier),
            |note| fingerprints.get(&note.id).copied().unwrap_or_default(),
            |note| self.body(&note.id, NoteFormat::PlainText),
        );
        Ok(cache.insert((version, bodies)).1.snapshot())
    }

    fn note(&self, id: &str) -> Result<Option<Shared<Note>>> {
        self.read(|reading, catalog| catalog.note(reading, id))
    }

    fn body(&self, id: &str, format: NoteFormat) -> Result<Listing<String>> {
        let body = self.decoded(id)?;
        let (mut found, mut warnings) = (HashMap::new(), Vec::new());
        if body.attachments().next().is_some() {
            (found, warnings) =
                self.read(|reading, catalog| attachments::load(reading, catalog, id, &body))?;
        }
        Ok(Listing { items: render(&body, found, format), warnings })
    }

    fn preview(&self, id: &str) -> Result<Preview> {
        // The caller has just listed the notes, so the version of the titles is the present one.
        let version = self.titles.version();
        let from_memory = self.bodies.try_lock().and_then(|cache| {
            cache.as_ref().filter(|(at, _)| Some(*at) == version).and_then(|(_, bodies)| bodies.preview(id))
        });
        from_memory.map_or_else(|| Ok(Preview::of(&self.body(id, NoteFormat::PlainText)?.items)), Ok)
    }

    fn create_note(&self, _: &str, _: &str, _: &str, _: &mut dyn Journal) -> Result<Shared<Note>> {
        self.refuse_write()
    }

    fn append_risk(&self, id: &str) -> Result<AppendRisk> {
        match self.decoded(id) {
            Ok(body) => Ok(body.append_risk()),
            Err(error) if error.kind() == homeport_core::ErrorKind::Invalid => Ok(AppendRisk::Unknown(
                "content that Homeport cannot read, which an append might destroy".into(),
            )),
            Err(error) => Err(error),
        }
    }

    fn append_note(&self, _: &str, _: &str, _: &mut dyn Journal) -> Result<Shared<Note>> {
        self.refuse_write()
    }

    fn writable(&self) -> Result<()> {
        self.refuse_write()
    }

    fn can_undo(&self) -> bool {
        false
    }
}

impl Source for NoteStore {
    fn status(&self) -> Status {
        self.database.status()
    }

    fn warm(&self) {
        self.notes(true).or_log("loading the Notes database");
    }
}

impl Restore for NoteStore {
    fn state(&self, _: &str) -> Result<Option<Vec<u8>>> {
        self.refuse_write()
    }

    fn restore(&self, _: &str, _: Option<&[u8]>, _: Option<&[u8]>, _: &mut dyn Journal) -> Result<()> {
        self.refuse_write()
    }
}
