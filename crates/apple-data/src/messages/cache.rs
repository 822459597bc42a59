//! Keeps the catalog and the index in step with the database, loading no more than a call needs.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use homeport_core::Result;
use homeport_core::cache::Cache;
use homeport_core::phone::Region;
use parking_lot::Mutex;

use super::NANOSECONDS;
use super::index::Index;
use super::log::{Log, Mark};
use super::roster::{ChatFilter, Roster};
use super::rows::{self, Catalog, Depth, IN_LIST};
use crate::database::{Database, Reading};

pub struct IndexCache {
    pub database: Database,
    region: Region,
    catalog: Cache<u64, Arc<Catalog>>,
    loaded: Mutex<Option<Loaded>>,
    is_index_wanted: AtomicBool,
}

/// A catalog and an index of the same version of the database. Scanning them holds up no other call.
pub type Snapshot = (Arc<Catalog>, Arc<Index>);

struct Loaded {
    index: Arc<Index>,
    version: u64,
    opening: u64,
    mark: Mark,
}

impl IndexCache {
    pub fn new(database: Database, region: Region) -> Self {
        Self {
            database,
            region,
            catalog: Cache::default(),
            loaded: Mutex::default(),
            is_index_wanted: false.into(),
        }
    }

    pub fn read<T>(
        &self,
        look: impl FnOnce(&Reading<'_>, &Arc<Catalog>) -> rusqlite::Result<T>,
    ) -> Result<T> {
        self.database.read(|reading| look(reading, &self.catalog(reading)?))
    }

    pub fn with_words(&self) -> Result<Snapshot> {
        self.is_index_wanted.store(true, Ordering::Relaxed);
        let loaded = &mut *self.loaded.lock();
        if let Some(current) = loaded.as_mut().map(|loaded| self.follow_log(loaded)).transpose()?.flatten() {
            return Ok(current);
        }
        let mark = self.mark(Mark::default());
        self.database.read_on_all_cores(|reading| {
            let catalog = self.catalog(reading)?;
            let mut index = loaded.take().map(|loaded| loaded.index).unwrap_or_default();
            Arc::make_mut(&mut index).update_all(reading, &catalog, Depth::Words)?;
            *loaded = Some(Loaded {
                index: index.clone(),
                version: reading.version,
                opening: reading.opening,
                mark,
            });
            Ok((catalog, index))
        })
    }

    /// The first listing reads only the rows that it concerns and no words, since a one-off command never needs
    /// the whole index.
    pub fn for_listing(
        &self,
        filter: impl Fn(&Roster) -> ChatFilter<'_>,
        dates: &Range<i64>,
    ) -> Result<Snapshot> {
        if self.is_index_wanted.swap(true, Ordering::Relaxed) {
            return self.with_words();
        }
        self.database.read_on_all_cores(|reading| {
            let (catalog, mut index) = (self.catalog(reading)?, Index::default());
            match candidates(reading, &catalog, &filter(&catalog.roster), dates)? {
                Some(ids) => index = Index::of_rows(reading, &catalog, &ids)?,
                None => index.update_all(reading, &catalog, Depth::Envelope)?,
            }
            Ok((catalog, Arc::new(index)))
        })
    }

    /// `None` if the log does not tell all that changed.
    fn follow_log(&self, loaded: &mut Loaded) -> Result<Option<Snapshot>> {
        let mark = self.mark(loaded.mark);
        self.read(|reading, catalog| {
            if loaded.version != reading.version {
                // Once the main file is written, the log may be started afresh and lose frames.
                let is_whole = |log: &Log| loaded.opening == reading.opening || log.continues(loaded.mark);
                let written = self.log().filter(is_whole).and_then(|log| log.written_since(loaded.mark));
                let Some(written) = written else { return Ok(None) };
                if !Arc::make_mut(&mut loaded.index).update_written(reading, catalog, &written)? {
                    return Ok(None);
                }
                (loaded.version, loaded.opening, loaded.mark) = (reading.version, reading.opening, mark);
            }
            Ok(Some((catalog.clone(), loaded.index.clone())))
        })
    }

    /// Taken before a reading begins, so that the reading has seen everything up to it.
    fn mark(&self, earlier: Mark) -> Mark {
        self.log().map(|log| log.mark(earlier)).unwrap_or_default()
    }

    fn log(&self) -> Option<Log> {
        Log::open(&self.database.log_path()?)
    }

    fn catalog(&self, reading: &Reading<'_>) -> rusqlite::Result<Arc<Catalog>> {
        self.catalog.try_get(reading.version, || Catalog::read(reading, self.region).map(Arc::new))
    }
}

/// Ids that include every match, if one of Apple's indexes can give them.
fn candidates(
    reading: &Reading<'_>,
    catalog: &Catalog,
    filter: &ChatFilter<'_>,
    dates: &Range<i64>,
) -> rusqlite::Result<Option<Vec<i64>>> {
    let in_chats = |chats| {
        let sql = format!("SELECT message_id FROM chat_message_join WHERE chat_id {IN_LIST}");
        rows::ids(reading, &sql, [rows::list(chats)])
    };
    Ok(Some(if let Some(chats) = &filter.chats {
        in_chats(chats)?
    } else if let Some(people) = &filter.people {
        let sql = format!("SELECT ROWID FROM message WHERE handle_id {IN_LIST}");
        [rows::ids(reading, &sql, [rows::list(&people.handles)])?, in_chats(&people.chats)?].concat()
    } else if filter.unread == Some(true) && catalog.message_columns.has("is_read") {
        rows::ids(reading, "SELECT ROWID FROM message WHERE is_read = 0 AND is_from_me IS NOT 1", [])?
    } else if dates.start > 0 {
        let sql = "SELECT ROWID FROM message WHERE date BETWEEN ?1 AND ?2 OR date BETWEEN ?3 AND ?4";
        let in_seconds = [dates.start / NANOSECONDS, dates.end / NANOSECONDS + 1];
        rows::ids(reading, sql, [dates.start, dates.end, in_seconds[0], in_seconds[1]])?
    } else {
        return Ok(None);
    }))
}
