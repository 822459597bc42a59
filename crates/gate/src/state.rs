//! Homeport's own SQLite file, which several processes may share: the journal, replays, quotas and remembered ids.

pub(crate) mod journal;
pub(crate) mod replays;
mod rollback;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use homeport_core::{Error, Result};
use homeport_system::files;
use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior, params};

const FORMAT_VERSION: u32 = 1;
const SCHEMA: &str = include_str!("state/schema.sql");

pub struct State {
    home: PathBuf,
    writer: Mutex<Option<Connection>>,
    /// Apart from the writer, so that a read never waits for the disk to sync.
    reader: Mutex<Option<(Connection, Option<Arc<Summary>>)>>,
}

/// The little that every call needs to know.
#[derive(Default)]
pub struct Summary {
    data_version: i64,
    remembered: HashMap<String, Arc<HashSet<String>>>,
    /// Apps with a step that is under way, or was abandoned by a process that died.
    pub unfinished: Vec<String>,
}

impl Summary {
    pub fn set(&self, name: &str) -> Arc<HashSet<String>> {
        self.remembered.get(name).cloned().unwrap_or_default()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// Survives a power cut, and so does everything written before it.
    Synced,
    /// Survives the death of this process.
    Written,
}

impl State {
    pub fn new(home: &Path) -> Self {
        Self { home: home.to_owned(), writer: Mutex::default(), reader: Mutex::default() }
    }

    pub fn write<T>(
        &self,
        durability: Durability,
        work: impl FnOnce(&Transaction<'_>) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let mut writer = self.writer.lock();
        let connection = match &mut *writer {
            Some(connection) => connection,
            empty => empty.insert(self.open()?),
        };
        let run = || {
            connection.pragma_update(
                None,
                "synchronous",
                if durability == Durability::Synced { "FULL" } else { "NORMAL" },
            )?;
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let value = work(&transaction)?;
            transaction.commit().map(|()| value)
        };
        run().map_err(|cause| self.failure(&cause))
    }

    /// The default, if nothing was ever written.
    pub fn read<T: Default>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        self.with_reader(|connection, _| work(connection))
    }

    pub fn summary(&self) -> Result<Arc<Summary>> {
        self.with_reader(|connection, last| {
            let data_version =
                connection.prepare_cached("PRAGMA data_version")?.query_row([], |row| row.get(0))?;
            match last {
                Some(summary) if summary.data_version == data_version => Ok(Arc::clone(summary)),
                _ => Ok(Arc::clone(last.insert(Arc::new(summarise(connection, data_version)?)))),
            }
        })
    }

    /// `members` are pairs of a set's name and an id.
    pub fn remember<'a>(
        &self,
        mut members: impl Iterator<Item = (&'a str, &'a str)>,
        present: bool,
    ) -> Result<()> {
        let sql = match present {
            true => "INSERT OR IGNORE INTO remembered (name, id) VALUES (?, ?)",
            false => "DELETE FROM remembered WHERE name = ? AND id = ?",
        };
        self.write(Durability::Synced, |db| {
            members.try_for_each(|(set, id)| db.prepare_cached(sql)?.execute([set, id]).map(drop))
        })
    }

    /// Counts `amount` against the last hour, unless that would pass `limit`.
    pub fn spend(&self, account: &str, quota: &str, amount: u32, limit: u32, now: i64) -> Result<bool> {
        self.write(Durability::Written, |db| {
            db.execute("DELETE FROM spent WHERE at <= ?", [now - 3_600])?;
            let sum = "SELECT coalesce(sum(amount), 0) FROM spent WHERE account = ? AND quota = ?";
            let spent: i64 = db.query_row(sum, [account, quota], |row| row.get(0))?;
            let fits = spent + i64::from(amount) <= i64::from(limit);
            if fits {
                db.execute("INSERT INTO spent VALUES (?, ?, ?, ?)", params![account, quota, now, amount])?;
            }
            Ok(fits)
        })
    }

    /// Moves the write-ahead log into the file and empties it, since it holds deleted rows too.
    pub fn empty_log(&self) -> Result<()> {
        let is_busy: bool =
            self.read(|db| db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0)))?;
        if is_busy {
            return Err(Error::unavailable(format!(
                "Another program is reading {}, so its log still holds what was deleted. Close it, then try again.",
                self.path().display()
            )));
        }
        Ok(())
    }

    fn with_reader<T: Default>(
        &self,
        work: impl FnOnce(&Connection, &mut Option<Arc<Summary>>) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let mut reader = self.reader.lock();
        let (connection, summary) = match &mut *reader {
            Some(open) => open,
            None if self.path().try_exists().is_ok_and(|exists| !exists) => return Ok(T::default()),
            empty => empty.insert((self.open()?, None)),
        };
        work(connection, summary).map_err(|cause| self.failure(&cause))
    }

    fn path(&self) -> PathBuf {
        self.home.join("state.sqlite")
    }

    fn open(&self) -> Result<Connection> {
        let path = self.path();
        files::create_private_folder(&self.home)?;
        // Made here so that it is owner-only; SQLite gives its side files the same mode.
        if !path.exists() {
            files::create_new(&path, &[]).or_else(|cause| if path.exists() { Ok(()) } else { Err(cause) })?;
        }
        let failed = |cause| self.failure(&cause);
        let connection = Connection::open(&path).map_err(failed)?;
        connection.busy_timeout(Duration::from_secs(20)).map_err(failed)?;
        connection.execute_batch("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON").map_err(failed)?;
        let version = || {
            connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0)).map_err(failed)
        };
        if version()? == 0 {
            // Switching to a write-ahead log does not wait for other processes, so they take turns.
            let _turn = self.lock("state", Duration::from_secs(20))?;
            if version()? == 0 {
                connection.execute_batch(SCHEMA).map_err(failed)?;
            }
        }
        if version()? > FORMAT_VERSION {
            return Err(Error::unavailable(format!(
                "{} was written by a newer Homeport. Upgrade this one.",
                path.display()
            )));
        }
        Ok(connection)
    }

    /// A lock shared with other processes. `None` if it stays taken.
    pub fn lock(&self, name: &str, timeout: Duration) -> Result<Option<files::Lock>> {
        let path = self.home.join("locks").join(name);
        files::open_private(&path)
            .and_then(|file| files::Lock::acquire(file, timeout))
            .map_err(|cause| files::failure("lock", &path, &cause))
    }

    #[track_caller]
    fn failure(&self, cause: &rusqlite::Error) -> Error {
        let next = match cause.sqlite_error_code() {
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => "Free some disk space, then try again.",
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                "Restore it from a backup. Moving it aside loses the undo history and the record of which notes and reminders are private."
            }
            _ => "Check the file's permissions, then try again.",
        };
        Error::unavailable(format!("Cannot use {}: {cause}. {next}", self.path().display()))
            .with_code(cause.sqlite_error().map(|error| error.extended_code.get()))
    }
}

fn summarise(connection: &Connection, data_version: i64) -> rusqlite::Result<Summary> {
    let mut remembered: HashMap<String, HashSet<String>> = HashMap::new();
    let mut statement = connection.prepare_cached("SELECT name, id FROM remembered")?;
    for row in statement.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))? {
        let (name, id) = row?;
        remembered.entry(name).or_default().insert(id);
    }
    let mut statement = connection.prepare_cached("SELECT DISTINCT app FROM steps WHERE done = 0")?;
    let unfinished: Vec<String> = statement.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    Ok(Summary {
        data_version,
        remembered: remembered.into_iter().map(|(name, ids)| (name, Arc::new(ids))).collect(),
        unfinished,
    })
}
