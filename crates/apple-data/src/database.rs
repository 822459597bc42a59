//! Opens one of Apple's SQLite stores in place and read-only, write-ahead log included.

use std::fs::File;
use std::io;
use std::ops::Deref;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use homeport_core::source::Status;
use homeport_core::{Error, ErrorKind, OrLog, Result};
use homeport_system::files::{self, Stamp};
use jiff::Timestamp;
use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags};

/// Each connection has to parse the schema first, so more of them gain little.
const MAX_CORES: usize = 4;
/// Enough for the pages of one call's results. The system's own cache holds the rest.
const CACHE_KIB: i64 = 1_024;

pub struct Database {
    path: PathBuf,
    kind: Kind,
    state: Mutex<State>,
}

/// Which store is expected, for telling it from other files and for errors.
#[derive(Debug, Clone, Copy)]
pub struct Kind {
    /// As people know it: `Messages`.
    pub app: &'static str,
    /// Its table in config.toml: `messages`.
    pub section: &'static str,
    /// Its usual name: `chat.db`.
    pub file_name: &'static str,
    /// Tables that every version has.
    pub tables: &'static [&'static str],
}

/// One consistent view of the store.
pub struct Reading<'a> {
    connection: &'a Connection,
    /// The same for two readings only if nothing was written or replaced between them.
    pub version: u64,
    /// Grows when the main file itself was written or replaced, after which anything may differ.
    pub opening: u64,
    /// More connections with the same view.
    helpers: &'a [Mutex<Connection>],
}

#[derive(Default)]
struct State {
    open: Option<Open>,
    version: u64,
    opening: u64,
}

struct Open {
    connection: Connection,
    /// The files whose changes SQLite would not notice, as they were before it opened them.
    watched: Vec<(PathBuf, Option<Stamp>)>,
    /// A watched file was so fresh that it might have changed again unseen.
    unsettled: bool,
    data_version: Option<i64>,
}

impl Database {
    /// Does no I/O.
    pub fn new(path: impl Into<PathBuf>, kind: Kind) -> Self {
        Self { path: path.into(), kind, state: Mutex::default() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where SQLite keeps the write-ahead log: beside the file that any links lead to.
    pub fn log_path(&self) -> Option<PathBuf> {
        Some(beside(&self.path.canonicalize().ok()?, "-wal"))
    }

    /// Runs `look` inside one read transaction. Readings take turns, so `look` must not start another.
    pub fn read<T>(&self, look: impl FnOnce(&Reading<'_>) -> rusqlite::Result<T>) -> Result<T> {
        self.read_on(1, look)
    }

    /// Like [`read`](Self::read), for a pass over a large table that [`Reading::in_parts`] can share out.
    pub fn read_on_all_cores<T>(&self, look: impl FnOnce(&Reading<'_>) -> rusqlite::Result<T>) -> Result<T> {
        self.read_on(MAX_CORES.min(rayon::current_num_threads()), look)
    }

    fn read_on<T>(&self, cores: usize, look: impl FnOnce(&Reading<'_>) -> rusqlite::Result<T>) -> Result<T> {
        let state = &mut *self.state.lock();
        // Closed before it is opened again, or the old connection would keep a stale log index alive.
        let mut open = match state.open.take().filter(Open::is_current) {
            Some(open) => open,
            None => {
                state.opening += 1;
                self.open()?
            }
        };
        let read = || {
            let (version_before, mut helpers) = self.helpers(&open, cores - 1).unzip();
            let transaction = open.connection.unchecked_transaction()?;
            let data_version = data_version(&transaction)?;
            // The helpers began between the two, so they share this view only if nothing was committed meanwhile.
            helpers.take_if(|_| version_before != Some(data_version));
            if open.data_version.replace(data_version) != Some(data_version) {
                state.version += 1;
            }
            let (version, opening, helpers) = (state.version, state.opening, &helpers.unwrap_or_default());
            look(&Reading { connection: &transaction, version, opening, helpers })
        };
        let found = read().map_err(|cause| self.explain(&cause))?;
        state.open = Some(open);
        Ok(found)
    }

    /// Connections to the same file that are each in a transaction, and the version of the data before they began.
    fn helpers(&self, open: &Open, count: usize) -> Option<(i64, Vec<Mutex<Connection>>)> {
        let helpers: Vec<_> =
            (0..count).map_while(|_| self.open().or_log("opening another database connection")).collect();
        if helpers.is_empty() || !open.is_current() {
            return None;
        }
        let version_before = data_version(&open.connection).ok()?;
        let begin = |Open { connection, .. }| {
            connection.execute_batch("BEGIN").and_then(|()| data_version(&connection)).ok()?;
            Some(Mutex::new(connection))
        };
        Some((version_before, helpers.into_iter().map(begin).collect::<Option<_>>()?))
    }

    pub fn status(&self) -> Status {
        // A probe does not wait for a long reading to end.
        let probed = if self.state.is_locked() { self.open().map(drop) } else { self.read(|_| Ok(())) };
        match probed {
            Ok(()) => Status::Ok(format!("reading {}", self.path.display())),
            Err(error) if error.kind() == ErrorKind::Denied => Status::Denied(error.to_string()),
            Err(error) => Status::Unavailable(error.to_string()),
        }
    }

    fn open(&self) -> Result<Open> {
        let path = self.path.canonicalize().map_err(|cause| self.explain_io(&cause))?;
        if !path.is_file() {
            return Err(self.foreign());
        }
        let log = beside(&path, "-wal");
        let open = Open::new(&path, "", vec![self.path.clone()]).or_else(|cause| {
            use ErrorCode::{CannotOpen, ReadOnly};
            if !matches!(cause.sqlite_error_code(), Some(CannotOpen | ReadOnly)) {
                return Err(self.explain(&cause));
            }
            // In a read-only folder SQLite cannot make its shared index. Nobody is writing, or there would be one.
            File::open(&path).map_err(|cause| self.explain_io(&cause))?;
            let options = match File::open(&log) {
                Ok(_) => PRIVATE_LOG_INDEX,
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => "&immutable=1",
                Err(cause) => return Err(self.explain_io(&cause)),
            };
            Open::new(&path, options, vec![self.path.clone(), log]).map_err(|cause| self.explain(&cause))
        })?;
        for table in self.kind.tables {
            if !open.connection.table_exists(None, *table).map_err(|cause| self.explain(&cause))? {
                return Err(self.foreign());
            }
        }
        Ok(open)
    }

    fn explain_io(&self, cause: &io::Error) -> Error {
        let (Kind { app, section, file_name, .. }, path) = (self.kind, self.path.display());
        match cause.kind() {
            io::ErrorKind::NotFound => Error::unavailable(format!(
                "There is no {app} database at {path}. Open {app} once on this Mac, or set `path` under \
                 [{section}] in config.toml to a copy of {file_name}."
            )),
            io::ErrorKind::PermissionDenied => Error::denied(format!(
                "Homeport may not read the {app} database at {path}. On a Mac, add Homeport under System Settings \
                 > Privacy & Security > Full Disk Access, then restart it. For a copy, check the permissions of \
                 the file and its -wal file."
            )),
            _ => files::failure("read", &self.path, cause),
        }.with_code(cause.raw_os_error())
    }

    /// SQLite's own message may quote the file, so only its code is passed on.
    fn explain(&self, cause: &rusqlite::Error) -> Error {
        let (Kind { app, file_name, .. }, path) = (self.kind, self.path.display());
        let code = cause.sqlite_error().map(|error| error.extended_code.get());
        Error::unavailable(match cause.sqlite_error_code() {
            Some(ErrorCode::NotADatabase | ErrorCode::Unknown) | None => return self.foreign().with_code(code),
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
                format!("Another program has locked the {app} database at {path}. Try again in a moment.")
            }
            Some(ErrorCode::DatabaseCorrupt) => format!(
                "The {app} database at {path} is damaged. If it is a copy, copy {file_name} again together with \
                 its -wal file."
            ),
            Some(code) => {
                format!("Cannot read the {app} database at {path} ({code:?}). Check the file and its disk.")
            }
        }).with_code(code)
    }

    fn foreign(&self) -> Error {
        let (Kind { app, section, file_name, .. }, path) = (self.kind, self.path.display());
        Error::unavailable(format!(
            "{path} is not a {app} database that Homeport can read. Set `path` under [{section}] in config.toml \
             to a {file_name} file, with its -wal file beside it if it has one."
        ))
    }
}

/// Takes no locks, which lets SQLite index the log in memory.
const PRIVATE_LOG_INDEX: &str = "&vfs=unix-none";

impl Open {
    fn new(path: &Path, options: &str, watched: Vec<PathBuf>) -> rusqlite::Result<Open> {
        let watched: Vec<_> = watched.into_iter().map(|file| (file.clone(), Stamp::of(&file))).collect();
        let unsettled = watched.iter().any(|(_, stamp)| stamp.is_some_and(|stamp| stamp.is_fresh()));
        let escaped: String = path.as_os_str().as_bytes().iter().map(|byte| format!("%{byte:02x}")).collect();
        let flags =
            OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(format!("file:{escaped}?mode=ro{options}"), flags)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
        connection.busy_timeout(Duration::from_secs(3))?;
        connection.set_prepared_statement_cache_capacity(48);
        if options == PRIVATE_LOG_INDEX {
            connection.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
        }
        // A large sort would otherwise spill the store's text into a temporary file.
        connection.pragma_update(None, "temp_store", "MEMORY")?;
        connection.pragma_update(None, "cache_size", -CACHE_KIB)?;
        connection.query_row("PRAGMA schema_version", [], |_| Ok(()))?;
        Ok(Open { connection, watched, unsettled, data_version: None })
    }

    fn is_current(&self) -> bool {
        !self.unsettled && self.watched.iter().all(|(file, stamp)| Stamp::of(file) == *stamp)
    }
}

/// Differs once another connection has committed. Within a transaction, asking fixes the view.
fn data_version(connection: &Connection) -> rusqlite::Result<i64> {
    connection.prepare_cached("PRAGMA data_version")?.query_row([], |row| row.get(0))
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

impl Reading<'_> {
    /// Cuts `inputs` into one part for each connection, and works on them side by side. The database stays locked
    /// meanwhile, so nothing that runs on rayon may read this same database.
    pub fn in_parts<T: Sync, U: Send>(
        &self,
        inputs: &[T],
        work: impl Fn(&Reading<'_>, &[T]) -> rusqlite::Result<U> + Sync,
    ) -> rusqlite::Result<Vec<U>> {
        let Reading { version, opening, helpers, .. } = *self;
        let mut parts = inputs.chunks(inputs.len().div_ceil(helpers.len() + 1).max(1));
        let Some(own) = parts.next() else { return Ok(Vec::new()) };
        let mut results: Vec<_> = parts.clone().map(|_| None).collect();
        let first = rayon::in_place_scope(|scope| {
            for ((part, helper), result) in parts.zip(helpers).zip(&mut results) {
                let work = &work;
                scope.spawn(move |_| {
                    *result = Some(work(
                        &Reading { connection: &helper.lock(), version, opening, helpers: &[] },
                        part,
                    ));
                });
            }
            work(self, own)
        });
        std::iter::once(first).chain(results.into_iter().flatten()).collect()
    }

    /// Empty if there is no such table.
    pub fn columns(&self, table: &str) -> rusqlite::Result<Columns> {
        let mut statement = self.prepare_cached("SELECT name FROM pragma_table_info(?1)")?;
        statement.query_map([table], |row| row.get(0))?.collect::<rusqlite::Result<_>>().map(Columns)
    }
}

impl Deref for Reading<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.connection
    }
}

/// A table's columns, which come and go between versions of macOS.
#[derive(Debug, Clone, Default)]
pub struct Columns(Vec<String>);

impl Columns {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|column| column.eq_ignore_ascii_case(name))
    }

    /// SQL for `alias.name`, or `NULL` where this version lacks it.
    pub fn or_null(&self, alias: &str, name: &str) -> String {
        if self.has(name) { format!("{alias}.{name}") } else { "NULL".to_owned() }
    }

    /// SQL for the first value among `stem`, `stem1`, `stem2`…, whose numbers Core Data shifts between versions.
    pub fn any_numbered(&self, alias: &str, stem: &str) -> String {
        let is_numbered = |column: &&String| {
            column.strip_prefix(stem).is_some_and(|suffix| suffix.bytes().all(|byte| byte.is_ascii_digit()))
        };
        let found: String =
            self.0.iter().filter(is_numbered).map(|column| format!("{alias}.{column}, ")).collect();
        format!("COALESCE({found}NULL, NULL)")
    }
}

/// 2001-01-01 UTC in Unix seconds.
pub const APPLE_EPOCH: i64 = 978_307_200;

/// A stored date: seconds since 2001, or nanoseconds when it is that large. Zero and junk mean unset.
pub fn apple_time(value: ValueRef<'_>) -> Option<Timestamp> {
    let nanoseconds = apple_nanoseconds(value)?;
    Timestamp::from_nanosecond(i128::from(nanoseconds) + i128::from(APPLE_EPOCH) * 1_000_000_000).ok()
}

/// The same date as nanoseconds since 2001.
pub fn apple_nanoseconds(value: ValueRef<'_>) -> Option<i64> {
    const MOST_SECONDS: u64 = 100_000_000_000;
    let nanoseconds = match value {
        ValueRef::Integer(count) if count.unsigned_abs() > MOST_SECONDS => count,
        ValueRef::Integer(seconds) => seconds.checked_mul(1_000_000_000)?,
        ValueRef::Real(count) if count.abs() > MOST_SECONDS as f64 => count as i64,
        ValueRef::Real(seconds) => ((seconds * 1e6).round() as i64).checked_mul(1_000)?,
        _ => return None,
    };
    (nanoseconds != 0).then_some(nanoseconds)
}

#[cfg(test)]
mod tests {
    use super::*;

    const KIND: Kind = Kind { app: "Tests", section: "tests", file_name: "t.db", tables: &["t"] };

    fn writer(path: &Path, rows: i64) -> Connection {
        let writer = Connection::open(path).unwrap();
        writer.execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE t (n)").unwrap();
        for row in 0..rows {
            writer.execute("INSERT INTO t VALUES (?1)", [row]).unwrap();
        }
        writer
    }

    fn count(reading: &Connection) -> rusqlite::Result<i64> {
        reading.query_row("SELECT count(*) FROM t", [], |row| row.get(0))
    }

    #[test]
    fn commits_and_replaced_files_show_in_the_next_reading() {
        let folder = tempfile::tempdir().unwrap();
        let (path, other) = (folder.path().join("é ?#%41.db"), folder.path().join("other.db"));
        let database = Database::new(&path, KIND);
        let look = || database.read(|reading| Ok((count(reading)?, reading.version))).unwrap();
        drop(writer(&path, 1));
        drop(writer(&other, 5));
        let (rows, first_version) = look();
        assert_eq!(rows, 1);

        std::fs::copy(&other, &path).unwrap();
        assert_eq!(look().0, 5);
        let open_writer = Connection::open(&path).unwrap();
        open_writer.execute("INSERT INTO t VALUES (9)", []).unwrap();
        let (rows, version) = look();
        assert!(rows == 6 && version > first_version);
    }

    #[test]
    fn an_error_carries_the_code_that_sqlite_gave() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "junk ".repeat(500)).unwrap();
        let error = Database::new(file.path(), KIND).read(|reading| count(reading)).unwrap_err();
        assert_eq!(error.code(), Some(rusqlite::ffi::SQLITE_NOTADB.into()));
    }

    #[test]
    fn all_cores_share_one_view_while_another_program_writes() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("t.db");
        let (writer, database) = (writer(&path, 1), Database::new(&path, KIND));
        writer.execute_batch("PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 0").unwrap();
        std::thread::sleep(Duration::from_millis(30));
        let counts =
            || database.read_on(3, |reading| reading.in_parts(&[(); 3], |part, _| count(part))).unwrap();
        assert_eq!(counts(), [1, 1, 1]);
        let writing = std::thread::spawn(move || {
            for _ in 0..2_000 {
                writer.execute("INSERT INTO t VALUES (0)", []).unwrap();
                std::thread::sleep(Duration::from_micros(100));
            }
        });
        while !writing.is_finished() {
            let counts = counts();
            assert!(counts.iter().all(|count| *count == counts[0]), "{counts:?}");
        }
        writing.join().unwrap();
    }

    #[test]
    fn a_log_is_read_without_a_shared_index_and_left_as_it_was() {
        let folder = tempfile::tempdir().unwrap();
        let (live, copy) = (folder.path().join("live.db"), folder.path().join("copy.db"));
        let _writer = writer(&live, 3);
        let bytes = |path: &Path| ["", "-wal"].map(|suffix| std::fs::read(beside(path, suffix)).unwrap());
        for suffix in ["", "-wal"] {
            std::fs::copy(beside(&live, suffix), beside(&copy, suffix)).unwrap();
        }
        assert_eq!(count(&Open::new(&copy, PRIVATE_LOG_INDEX, Vec::new()).unwrap().connection), Ok(3));
        assert!(!beside(&copy, "-shm").exists());
        assert_eq!(Database::new(&copy, KIND).read(|reading| count(reading)), Ok(3));
        assert_eq!(bytes(&copy), bytes(&live));
    }
}
