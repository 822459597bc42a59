//! Messages, from chat.db.
//!
//! An index in memory picks and counts messages; the few that a call returns are then read whole from the database.

pub mod body;
pub mod revisions;
pub mod typedstream;

mod content;
mod details;
mod index;
mod log;
mod rows;
mod scan;

use std::ops::Range;
use std::path::PathBuf;

use homeport_core::Result;
use homeport_core::hidden::Hidden;
use homeport_core::messages::roster::Sieve;
use homeport_core::messages::{Delivery, Latest, Message, MessageSource, Position, Selection, Who};
use homeport_core::phone::Region;
use homeport_core::search::Relevance;
use homeport_core::source::{Source, Status};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use crate::database::{APPLE_EPOCH, Database, Kind, Reading};
use content::Decoded;
use details::Details;
use index::Index;
use log::{Log, Mark};
use rows::{Catalog, Column, Depth, IN_LIST, Scope};
use scan::Scan;

/// Under the home folder, on a Mac.
pub const USUAL_PATH: &str = "Library/Messages/chat.db";

const KIND: Kind = Kind {
    app: "Messages",
    section: "messages",
    file_name: "chat.db",
    tables: &["message", "handle", "chat", "chat_message_join"],
};
const NANOSECONDS: i64 = 1_000_000_000;

pub struct ChatDatabase {
    database: Database,
    region: Region,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    catalog: Option<Catalog>,
    loaded: Option<Loaded>,
    has_listed: bool,
}

struct Loaded {
    index: Index,
    version: u64,
    opening: u64,
    mark: Mark,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    Rows,
    /// The first listing reads only the rows that it concerns, since it may be the process's last.
    Listing,
    Words,
}

/// One consistent view, with the index if it is loaded.
struct View<'a> {
    reading: &'a Reading<'a>,
    catalog: &'a Catalog,
    index: Option<&'a Index>,
}

impl ChatDatabase {
    /// Does no I/O.
    pub fn new(path: impl Into<PathBuf>, region: Region) -> Self {
        Self { database: Database::new(path, KIND), region, kept: Mutex::default() }
    }

    fn view<T>(&self, need: Need, look: impl FnOnce(&View<'_>) -> rusqlite::Result<T>) -> Result<T> {
        let Kept { catalog, loaded, has_listed } = &mut *self.kept.lock();
        let uses_index = match need {
            Need::Rows => false,
            Need::Listing => std::mem::replace(has_listed, true) || loaded.is_some(),
            Need::Words => true,
        };
        let log = || Log::open(&self.database.log_path()?);
        // Taken before the reading begins, so that the reading has seen everything up to it.
        let earlier = loaded.as_ref().map(|loaded| loaded.mark).unwrap_or_default();
        let mark = uses_index.then(log).flatten().map(|log| log.mark(earlier)).unwrap_or_default();
        self.database.read(|reading| {
            let catalog = match catalog.take().filter(|catalog| catalog.version == reading.version) {
                Some(current) => catalog.insert(current),
                None => catalog.insert(Catalog::read(reading, self.region)?),
            };
            if uses_index && loaded.as_ref().is_none_or(|loaded| loaded.version != reading.version) {
                // Once the main file is written, the log may have lost frames.
                let is_logged = loaded.as_ref().is_some_and(|loaded| loaded.opening == reading.opening);
                let written = is_logged.then(|| log()?.written_since(earlier)).flatten();
                let mut index = loaded.take().map(|loaded| loaded.index).unwrap_or_default();
                index.update(reading, catalog, written)?;
                *loaded = Some(Loaded { index, version: reading.version, opening: reading.opening, mark });
            }
            let index = loaded.as_ref().filter(|_| uses_index).map(|loaded| &loaded.index);
            look(&View { reading, catalog, index })
        })
    }
}

impl Source for ChatDatabase {
    fn status(&self) -> Status {
        self.database.status()
    }

    fn warm(&self) {
        // The first call meets the same failure, and reports it.
        let _ = self.view(Need::Words, |_| Ok(()));
    }
}

impl MessageSource for ChatDatabase {
    fn latest(&self, selection: &Selection<'_>, before: Option<Position>, limit: usize) -> Result<Latest> {
        let need = if selection.search().is_some() { Need::Words } else { Need::Listing };
        self.view(need, |view| {
            let sieve = view.catalog.roster.sieve(selection);
            let before = before.map(|before| (nanoseconds(before.date), before.id));
            let (mut ids, total) = view.scan(&sieve, selection, |scan| scan.newest(before, limit + 1))?;
            let has_more = ids.len() > limit;
            ids.truncate(limit);
            Ok(Latest { messages: view.details(&sieve, selection.hidden).messages(&ids)?, total, has_more })
        })
    }

    fn best(&self, selection: &Selection<'_>, limit: usize) -> Result<Vec<(Relevance, Message)>> {
        self.view(Need::Words, |view| {
            let sieve = view.catalog.roster.sieve(selection);
            let ranked = view.scan(&sieve, selection, |scan| match selection.search() {
                Some(query) => scan.most_relevant(query, limit),
                None => {
                    let ids = scan.last_changed(history_floor(selection.hidden), limit);
                    ids.into_iter().map(|id| (Relevance::default(), id)).collect()
                }
            })?;
            let ids: Vec<i64> = ranked.iter().map(|(_, id)| *id).collect();
            let mut ranks = ranked.into_iter();
            let with_rank = |message: Message| Some((ranks.find(|(_, id)| *id == message.id)?.0, message));
            Ok(view
                .details(&sieve, selection.hidden)
                .messages(&ids)?
                .into_iter()
                .filter_map(with_rank)
                .collect())
        })
    }

    fn around(&self, id: i64, limit: usize, hidden: &Hidden) -> Result<Vec<Message>> {
        self.view(if limit > 1 { Need::Listing } else { Need::Rows }, |view| {
            let (roster, all) = (&view.catalog.roster, Selection::all(hidden));
            let mut centre = None;
            view.details(&roster.sieve(&all), hidden).each_visible(&[id], |row| {
                centre =
                    row.is_message().then(|| ((row.date, id), roster.sieve_around(row.envelope, hidden)));
            })?;
            let Some((key, sieve)) = centre else { return Ok(Vec::new()) };
            let room = limit.saturating_sub(1);
            let (mut later, mut earlier) = match room {
                0 => Default::default(),
                _ => {
                    view.scan(&sieve, &all, |scan| (scan.oldest(key, room), scan.newest(Some(key), room).0))?
                }
            };
            // Half on each side, and what one side cannot use goes to the other.
            later.truncate((room / 2).max(room - earlier.len()));
            earlier.truncate(room - later.len());
            let ids: Vec<i64> = later.into_iter().rev().chain([id]).chain(earlier).collect();
            view.details(&sieve, hidden).messages(&ids)
        })
    }

    fn hides(&self, handle: &str, hidden: &Hidden) -> Result<bool> {
        self.view(Need::Rows, |view| Ok(view.catalog.roster.hides(handle, hidden)))
    }

    fn identifiers_of(&self, folded_name: &str) -> Result<Vec<String>> {
        self.view(Need::Rows, |view| Ok(view.catalog.roster.identifiers_of(folded_name)))
    }

    fn end(&self) -> Result<Position> {
        let last = self.database.read(|reading| rows::ids(reading, "SELECT max(ROWID) FROM message", []))?;
        Ok(Position { date: Timestamp::now(), id: last.first().copied().unwrap_or(0) })
    }

    fn delivery(&self, end: Position, handle: &str, body: &str) -> Result<Option<Delivery>> {
        // An old message that iCloud brings in meanwhile has a new id too.
        let floor = nanoseconds(end.date - SignedDuration::from_mins(1));
        self.view(Need::Rows, |view| {
            let (nothing_hidden, recipient) = (Hidden::default(), [handle.to_owned()]);
            let selection =
                Selection { who: Some(Who::Handles(&recipient)), ..Selection::all(&nothing_hidden) };
            let sieve = view.catalog.roster.sieve(&selection);
            let mut delivery = None;
            let scope = Scope::Range(end.id.saturating_add(1)..=i64::MAX);
            view.catalog.visit_once(view.reading, &scope, Depth::Full, |row| {
                let is_ours = row.is_message()
                    && row.envelope.is_from_me
                    && row.date >= floor
                    && sieve.keeps(row.envelope)
                    && Decoded::of(row).content(true).text.split_whitespace().eq(body.split_whitespace());
                if is_ours {
                    delivery.get_or_insert(match row.integer(Column::Error) {
                        0 if row.integer(Column::IsDelivered) != 0 => Delivery::Delivered,
                        0 if row.integer(Column::IsSent) != 0 => Delivery::Sent,
                        0 => Delivery::Pending,
                        code => Delivery::Failed { code },
                    });
                }
            })?;
            Ok(delivery)
        })
    }
}

impl View<'_> {
    fn details<'a>(&'a self, sieve: &'a Sieve<'a>, hidden: &'a Hidden) -> Details<'a> {
        Details { reading: self.reading, catalog: self.catalog, sieve, hidden }
    }

    fn scan<T>(
        &self,
        sieve: &Sieve<'_>,
        selection: &Selection<'_>,
        pick: impl FnOnce(&Scan<'_>) -> T,
    ) -> rusqlite::Result<T> {
        let window = selection.visible_window();
        let dates = nanoseconds(window.start)..nanoseconds(window.end);
        let passing;
        let index = match self.index {
            Some(index) => index,
            None => {
                let candidates = self.candidates(sieve, &dates)?;
                let scope = candidates.as_deref().map_or(Scope::All, Scope::Ids);
                passing = Index::without_words(self.reading, self.catalog, &scope)?;
                &passing
            }
        };
        Ok(pick(
            &Scan::new(index, sieve, dates)
                .searching(selection.search(), selection.hidden.show_one_time_codes),
        ))
    }

    /// Ids that include every match, if one of Apple's indexes can give them.
    fn candidates(&self, sieve: &Sieve<'_>, dates: &Range<i64>) -> rusqlite::Result<Option<Vec<i64>>> {
        let in_chats = |chats| {
            let sql = format!("SELECT message_id FROM chat_message_join WHERE chat_id {IN_LIST}");
            rows::ids(self.reading, &sql, [rows::list(chats)])
        };
        Ok(Some(if let Some(chats) = &sieve.chats {
            in_chats(chats)?
        } else if let Some(people) = &sieve.people {
            let sql = format!("SELECT ROWID FROM message WHERE handle_id {IN_LIST}");
            [rows::ids(self.reading, &sql, [rows::list(&people.handles)])?, in_chats(&people.chats)?].concat()
        } else if sieve.unread == Some(true) && self.catalog.message_columns.has("is_read") {
            rows::ids(
                self.reading,
                "SELECT ROWID FROM message WHERE is_read = 0 AND is_from_me IS NOT 1",
                [],
            )?
        } else if dates.start > 0 {
            let sql = "SELECT ROWID FROM message WHERE date BETWEEN ?1 AND ?2 OR date BETWEEN ?3 AND ?4";
            let in_seconds = [dates.start / NANOSECONDS, dates.end / NANOSECONDS + 1];
            rows::ids(self.reading, sql, [dates.start, dates.end, in_seconds[0], in_seconds[1]])?
        } else {
            return Ok(None);
        }))
    }
}

/// The date of the oldest message that may be seen.
fn history_floor(hidden: &Hidden) -> i64 {
    hidden.messages_since.map_or(i64::MIN, nanoseconds)
}

/// Since 2001, as rows and the index count.
fn nanoseconds(instant: Timestamp) -> i64 {
    let since_2001 = instant.as_nanosecond() - i128::from(APPLE_EPOCH * NANOSECONDS);
    since_2001.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

fn timestamp(nanoseconds: i64) -> Timestamp {
    Timestamp::constant(APPLE_EPOCH, 0) + SignedDuration::from_nanos(nanoseconds)
}
