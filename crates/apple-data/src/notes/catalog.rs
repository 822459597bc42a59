//! The folders of one version of the store, and the queries for its notes.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hasher};

use homeport_core::notes::{Note, NoteFolder};
use homeport_core::search::Indexed;
use homeport_core::source::{Listing, Shared, Snapshot};
use rusqlite::types::ValueRef;
use rusqlite::{OptionalExtension, Result, Row};

use crate::database::{Columns, Reading, apple_time};

pub const OBJECTS: &str = "ZICCLOUDSYNCINGOBJECT";
const MAX_FOLDER_DEPTH: usize = 64;
const TRASH_TYPE: i64 = 1;

pub struct Catalog {
    columns: Columns,
    /// What a note's id holds before its row number.
    note_prefix: String,
    folders: BTreeMap<i64, NoteFolder>,
    notes_sql: String,
    note_sql: String,
}

impl Catalog {
    pub fn load(reading: &Reading<'_>) -> Result<Self> {
        let columns = reading.columns(OBJECTS)?;
        let store = reading.query_row("SELECT Z_UUID FROM Z_METADATA", [], |row| Ok(text(row, 0)))?;
        let notes_sql = format!(
            "SELECT o.Z_PK, o.ZFOLDER, o.ZTITLE1, {}, {} FROM {OBJECTS} o WHERE {}",
            columns.any_numbered("o", "ZMODIFICATIONDATE"),
            columns.or_null("o", "ZISPASSWORDPROTECTED"),
            is_live(&columns, "ICNote"),
        );
        Ok(Catalog {
            folders: load_folders(reading, &columns, &store)?,
            note_prefix: format!("x-coredata://{store}/ICNote/p"),
            note_sql: format!("{notes_sql} AND o.Z_PK = ?1"),
            notes_sql,
            columns,
        })
    }

    pub fn folders(&self) -> impl Iterator<Item = &NoteFolder> {
        self.folders.values()
    }

    /// SQL for a column of the table aliased `o`.
    pub fn column(&self, stem: &str) -> String {
        self.columns.any_numbered("o", stem)
    }

    pub fn notes(&self, reading: &Reading<'_>) -> Result<Snapshot<Note>> {
        let mut statement = reading.prepare_cached(&self.notes_sql)?;
        let rows = statement.query_map([], |row| self.note_in(row))?;
        Ok(Listing {
            items: rows.filter_map(Result::transpose).collect::<Result<_>>()?,
            warnings: Vec::new(),
        })
    }

    pub fn note(&self, reading: &Reading<'_>, id: &str) -> Result<Option<Shared<Note>>> {
        let mut statement = reading.prepare_cached(&self.note_sql)?;
        Ok(statement.query_row([self.row_number(id)], |row| self.note_in(row)).optional()?.flatten())
    }

    pub fn body(&self, reading: &Reading<'_>, id: &str) -> Result<Option<StoredNote>> {
        let Some(note) = self.note(reading, id)? else { return Ok(None) };
        let mut statement = reading.prepare_cached("SELECT ZDATA FROM ZICNOTEDATA WHERE ZNOTE = ?1")?;
        let data = statement.query_row([self.row_number(id)], |row| Ok(blob(row, 0).map(Vec::from)));
        Ok(Some((note, data.optional()?.flatten())))
    }

    /// By note id, a number that changes with the note's body or any of its attachments.
    /// A gzip stream ends with the checksum and length of its content.
    pub fn fingerprints(&self, reading: &Reading<'_>) -> Result<HashMap<String, u64>> {
        let [note, alt_text, title, table] =
            ["ZNOTE", "ZALTTEXT", "ZTITLE", "ZMERGEABLEDATA"].map(|stem| self.column(stem));
        let mut statement = reading.prepare(&format!(
            "SELECT ZNOTE, Z_OPT, NULL, substr(ZDATA, -8) FROM ZICNOTEDATA UNION ALL \
             SELECT {note}, o.Z_OPT, COALESCE({alt_text}, {title}), substr({table}, -8) FROM {OBJECTS} o \
             WHERE {note} IS NOT NULL"
        ))?;
        let mut fingerprints: HashMap<String, u64> = HashMap::new();
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let mut hasher = DefaultHasher::new();
            hasher.write_i64(integer(row, 1).unwrap_or_default());
            [2, 3].into_iter().filter_map(|column| blob(row, column)).for_each(|bytes| hasher.write(bytes));
            let sum = fingerprints.entry(self.id(integer(row, 0).unwrap_or_default())).or_default();
            *sum = sum.wrapping_add(hasher.finish());
        }
        Ok(fingerprints)
    }

    /// Only the exact spelling of an id counts, or `p07` would be a way round a rule about `p7`.
    pub fn row_number(&self, id: &str) -> Option<i64> {
        let digits = id.strip_prefix(&self.note_prefix)?;
        digits.parse::<i64>().ok().filter(|number| number.to_string() == digits)
    }

    fn id(&self, row_number: i64) -> String {
        format!("{}{row_number}", self.note_prefix)
    }

    /// `None` for a row outside every folder, which Notes does not show either.
    fn note_in(&self, row: &Row<'_>) -> Result<Option<Shared<Note>>> {
        let Some(folder) = integer(row, 1).and_then(|folder| self.folders.get(&folder)) else {
            return Ok(None);
        };
        Ok(Some(Indexed::shared(Note {
            id: self.id(row.get(0)?),
            folder_id: folder.id.clone(),
            title: text(row, 2),
            modified: apple_time(row.get_ref(3)?),
            locked: integer(row, 4).is_some_and(|flag| flag != 0),
            characters: None,
        })))
    }
}

/// A note and its compressed body, if it has one.
pub type StoredNote = (Shared<Note>, Option<Vec<u8>>);

/// Entity numbers differ between versions of macOS.
fn is_live(columns: &Columns, entity: &str) -> String {
    format!(
        "o.Z_ENT = (SELECT Z_ENT FROM Z_PRIMARYKEY WHERE Z_NAME = '{entity}') AND {} IS NOT 1",
        columns.or_null("o", "ZMARKEDFORDELETION")
    )
}

fn load_folders(reading: &Reading<'_>, columns: &Columns, store: &str) -> Result<BTreeMap<i64, NoteFolder>> {
    struct Stored {
        name: String,
        parent: Option<i64>,
        kind: i64,
        account: String,
    }

    let [parent, kind, owner] = ["ZPARENT", "ZFOLDERTYPE", "ZOWNER"].map(|name| columns.or_null("o", name));
    let mut statement = reading.prepare(&format!(
        "SELECT o.Z_PK, o.ZTITLE2, {parent}, {kind}, {} FROM {OBJECTS} o \
         LEFT JOIN {OBJECTS} account ON account.Z_PK = {owner} WHERE {}",
        columns.or_null("account", "ZNAME"),
        is_live(columns, "ICFolder"),
    ))?;
    let rows = statement.query_map([], |row| {
        let (parent, kind) = (integer(row, 2).filter(|parent| *parent != 0), integer(row, 3).unwrap_or(0));
        Ok((row.get(0)?, Stored { name: text(row, 1), parent, kind, account: text(row, 4) }))
    })?;
    let stored: HashMap<i64, Stored> = rows.collect::<Result<_>>()?;

    // A folder whose ancestry is broken is left out: nobody can tell which rules would cover it.
    let with_path = |(&number, folder): (&i64, &Stored)| {
        let mut line = vec![folder];
        while let Some(parent) = line.last()?.parent {
            line.push(stored.get(&parent).filter(|_| line.len() < MAX_FOLDER_DEPTH)?);
        }
        let is_trash = line.iter().any(|folder| folder.kind == TRASH_TYPE);
        let folder = NoteFolder {
            id: format!("x-coredata://{store}/ICFolder/p{number}"),
            account: folder.account.clone(),
            path: line.iter().rev().map(|folder| folder.name.clone()).collect(),
            is_trash,
            accepts_notes: folder.kind == 0 && !is_trash,
        };
        Some((number, folder))
    };
    Ok(stored.iter().filter_map(with_path).collect())
}

// A value of the wrong type reads as absent, so that it costs one field of one row.

pub fn text(row: &Row<'_>, column: usize) -> String {
    String::from_utf8_lossy(blob(row, column).unwrap_or_default()).into_owned()
}

pub fn blob<'a>(row: &'a Row<'_>, column: usize) -> Option<&'a [u8]> {
    row.get_ref(column).ok()?.as_bytes().ok()
}

fn integer(row: &Row<'_>, column: usize) -> Option<i64> {
    match row.get_ref(column) {
        Ok(ValueRef::Integer(number)) => Some(number),
        _ => None,
    }
}
