//! Which recordings there are: the rows of Apple's database where there is one, else the folder's audio files.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use homeport_core::Result;
use homeport_core::cache::Cache;
use homeport_core::source::{Listing, Warning};
use homeport_system::files;
use jiff::Timestamp;

use crate::database::{Database, Kind, Reading, apple_time};

pub const DATABASE: &str = "CloudRecordings.db";
const KIND: Kind =
    Kind { app: "Voice Memos", section: "voicememos", file_name: DATABASE, tables: &["ZCLOUDRECORDING"] };
const EXTENSIONS: [&str; 4] = ["m4a", "qta", "wav", "mp3"];
const MAX_DEPTH: usize = 8;

pub struct Catalogue {
    folder: PathBuf,
    database: Database,
    rows: Cache<u64, Arc<[Entry]>>,
}

/// A recording as far as it is known without opening its audio.
pub struct Entry {
    pub id: String,
    pub path: PathBuf,
    pub date: Option<Timestamp>,
    pub duration_seconds: Option<f64>,
    pub title: Option<String>,
    pub folder: Option<String>,
}

impl Catalogue {
    pub fn new(folder: &Path) -> Self {
        let database = Database::new(folder.join(DATABASE), KIND);
        Self { folder: folder.to_owned(), database, rows: Cache::default() }
    }

    pub fn entries(&self) -> Result<Listing<Arc<[Entry]>>> {
        let mut warnings = Vec::new();
        let items = if self.has_database() {
            self.database.read(|reading| self.rows.try_get(reading.version, || self.read_rows(reading)))?
        } else {
            let mut entries = Vec::new();
            self.walk(Path::new(""), &mut entries, &mut warnings);
            entries.into()
        };
        Ok(Listing { items, warnings })
    }

    pub fn check(&self) -> Result<()> {
        if self.has_database() { self.database.read(|_| Ok(())) } else { Ok(()) }
    }

    /// When in doubt, yes: listing Apple's folder without its database would bring back deleted recordings.
    fn has_database(&self) -> bool {
        self.database.path().try_exists().unwrap_or(true)
    }

    fn read_rows(&self, reading: &Reading<'_>) -> rusqlite::Result<Arc<[Entry]>> {
        let columns = reading.columns("ZCLOUDRECORDING")?;
        let wanted = [
            "ZUNIQUEID",
            "ZPATH",
            "ZDATE",
            "ZDURATION",
            "ZENCRYPTEDTITLE",
            "ZCUSTOMLABELFORSORTING",
            "ZCUSTOMLABEL",
        ];
        let selected = wanted.map(|name| columns.or_null("r", name)).join(", ");
        let folder = if columns.has("ZFOLDER") && reading.columns("ZFOLDER")?.has("ZENCRYPTEDNAME") {
            "(SELECT f.ZENCRYPTEDNAME FROM ZFOLDER f WHERE f.Z_PK = r.ZFOLDER)"
        } else {
            "NULL"
        };
        let deleted = columns.or_null("r", "ZEVICTIONDATE");
        let query = format!("SELECT {selected}, {folder} FROM ZCLOUDRECORDING r WHERE {deleted} IS NULL");
        let mut statement = reading.prepare(&query)?;
        let entries = statement.query_map([], |row| {
            let text = |column: usize| row.get::<_, String>(column).ok().filter(|text| !text.is_empty());
            // Old stores hold absolute paths. The name alone also keeps a row from pointing out of the folder.
            let stored_path = text(1).unwrap_or_default();
            let Some(name) = Path::new(&stored_path).file_name() else { return Ok(None) };
            Ok(Some(Entry {
                id: text(0).unwrap_or_else(|| name.to_string_lossy().into_owned()),
                path: self.folder.join(name),
                date: apple_time(row.get_ref(2)?),
                duration_seconds: row
                    .get(3)
                    .ok()
                    .filter(|seconds: &f64| seconds.is_normal() && *seconds > 0.0),
                title: (4..=6).filter_map(text).find_map(|label| title(&label)),
                folder: text(7),
            }))
        })?;
        entries.filter_map(Result::transpose).collect()
    }

    fn walk(&self, inner: &Path, entries: &mut Vec<Entry>, warnings: &mut Vec<Warning>) {
        let place = Some(inner.to_string_lossy().into_owned()).filter(|name| !name.is_empty());
        let folder = self.folder.join(inner);
        let children = match fs::read_dir(&folder) {
            Ok(children) if inner.components().count() <= MAX_DEPTH => children,
            Ok(_) => {
                let text = format!("{} is over {MAX_DEPTH} folders deep. Move it up.", folder.display());
                return warnings.push(Warning { place, text });
            }
            Err(cause) => {
                let text = files::failure("read", &folder, &cause).to_string();
                return warnings.push(Warning { place, text });
            }
        };
        for child in
            children.flatten().filter(|child| !child.file_name().as_encoded_bytes().starts_with(b"."))
        {
            let inner = inner.join(child.file_name());
            let ends_in =
                |wanted: &str| inner.extension().is_some_and(|end| end.eq_ignore_ascii_case(wanted));
            if child.file_type().is_ok_and(|kind| kind.is_dir()) {
                // Voice Memos keeps the pieces of an edited recording in such a folder.
                if !ends_in("composition") {
                    self.walk(&inner, entries, warnings);
                }
            } else if EXTENSIONS.into_iter().any(ends_in) {
                entries.push(Entry {
                    id: inner.to_string_lossy().into_owned(),
                    path: child.path(),
                    date: None,
                    duration_seconds: None,
                    title: inner.file_stem().and_then(|stem| title(&stem.to_string_lossy())),
                    folder: place.clone(),
                });
            }
        }
    }
}

/// `None` for the timestamp that an untitled recording is labelled with.
fn title(label: &str) -> Option<String> {
    let label = label.trim();
    (!label.is_empty() && label.parse::<Timestamp>().is_err()).then(|| label.to_owned())
}
