//! Messages, from chat.db.
//!
//! An index in memory picks and counts messages; the few that a call returns are then read whole from the database.

pub mod body;
pub mod codes;
pub mod revisions;
pub mod typedstream;

mod block;
mod cache;
mod content;
mod details;
mod index;
mod log;
mod masking;
mod roster;
mod rows;
mod scan;

use std::path::PathBuf;
use std::sync::Arc;

use cache::IndexCache;
use content::Decoded;
use details::Details;
use homeport_core::messages::{
    Chat, Concealed, Delivery, Latest, Message, MessageSource, Position, Selection, Who,
};
use homeport_core::phone::Region;
use homeport_core::search::Relevance;
use homeport_core::source::{Source, Status};
use homeport_core::{OrLog, Result};
use jiff::{SignedDuration, Timestamp};
use masking::Masking;
use roster::{ChatFilter, Roster};
use rows::{Column, Depth, Scope};
use scan::Scan;

use crate::database::{APPLE_EPOCH, Database, Kind};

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
    cache: IndexCache,
    clock: Box<dyn Fn() -> Timestamp + Send + Sync>,
}

impl ChatDatabase {
    /// Does no I/O.
    pub fn new(path: impl Into<PathBuf>, region: Region) -> Self {
        Self { cache: IndexCache::new(Database::new(path, KIND), region), clock: Box::new(Timestamp::now) }
    }

    /// Tells the age of messages by another clock than the system's.
    #[must_use]
    pub fn with_clock(self, clock: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self { clock: Box::new(clock), ..self }
    }

    fn masking(&self, hidden: &Concealed) -> Masking {
        Masking::new(hidden, (self.clock)())
    }

    fn scan<T>(
        &self,
        selection: &Selection<'_>,
        masking: Masking,
        needs_words: bool,
        filter: impl Fn(&Roster) -> ChatFilter<'_>,
        pick: impl FnOnce(&Scan<'_>) -> T,
    ) -> Result<T> {
        let window = selection.visible_window();
        let dates = nanoseconds(window.start)..nanoseconds(window.end);
        let (catalog, index) =
            if needs_words { self.cache.with_words() } else { self.cache.for_listing(&filter, &dates) }?;
        let scan = Scan::new(&index, &filter(&catalog.roster), dates);
        Ok(pick(&scan.searching(selection.search(), masking)))
    }

    /// What is hidden is decided again here, as the database may have changed since the scan.
    fn details<T>(
        &self,
        hidden: &Concealed,
        masking: Masking,
        look: impl FnOnce(&Details<'_>) -> rusqlite::Result<T>,
    ) -> Result<T> {
        self.cache.read(|reading, catalog| {
            look(&Details {
                reading,
                catalog,
                filter: &catalog.roster.filter(&Selection::all(hidden)),
                hidden,
                masking,
            })
        })
    }
}

impl Source for ChatDatabase {
    fn status(&self) -> Status {
        self.cache.database.status()
    }

    fn warm(&self) {
        self.cache.with_words().or_log("loading messages");
    }
}

impl MessageSource for ChatDatabase {
    fn latest(&self, selection: &Selection<'_>, before: Option<Position>, limit: usize) -> Result<Latest> {
        let masking = self.masking(selection.hidden);
        let before = before.map(|before| (nanoseconds(before.date), before.id));
        let newest = |scan: &Scan<'_>| scan.newest(before, limit + 1);
        let (mut ids, total) = self.scan(
            selection,
            masking,
            selection.search().is_some(),
            |roster| roster.filter(selection),
            newest,
        )?;
        let has_more = ids.len() > limit;
        ids.truncate(limit);
        Ok(Latest {
            messages: self.details(selection.hidden, masking, |details| details.messages(&ids))?,
            total,
            has_more,
        })
    }

    fn best(&self, selection: &Selection<'_>, limit: usize) -> Result<Vec<(Relevance, Message)>> {
        let masking = self.masking(selection.hidden);
        let best = |scan: &Scan<'_>| match selection.search() {
            Some(query) => scan.most_relevant(query, limit),
            None => {
                let ids = scan.last_changed(history_floor(selection.hidden), limit);
                ids.into_iter().map(|id| (Relevance::default(), id)).collect()
            }
        };
        let ranked = self.scan(selection, masking, true, |roster| roster.filter(selection), best)?;
        let ids: Vec<i64> = ranked.iter().map(|(_, id)| *id).collect();
        let messages = self.details(selection.hidden, masking, |details| details.messages(&ids))?;
        let mut ranks = ranked.into_iter();
        let with_rank = |message: Message| Some((ranks.find(|(_, id)| *id == message.id)?.0, message));
        Ok(messages.into_iter().filter_map(with_rank).collect())
    }

    fn around(&self, id: i64, limit: usize, hidden: &Concealed) -> Result<Vec<Message>> {
        let masking = self.masking(hidden);
        let mut centre = None;
        self.details(hidden, masking, |details| {
            details.each_visible(&[id], |row| {
                centre = row.is_message().then(|| ((row.date, id), row.envelope.clone()))
            })
        })?;
        let Some((key, envelope)) = centre else { return Ok(Vec::new()) };
        let room = limit.saturating_sub(1);
        let beside = |scan: &Scan<'_>| (scan.oldest(key, room), scan.newest(Some(key), room).0);
        let (mut later, mut earlier) = match room {
            0 => Default::default(),
            _ => self.scan(
                &Selection::all(hidden),
                masking,
                false,
                |roster| roster.filter_around(&envelope, hidden),
                beside,
            )?,
        };
        // Half on each side, and what one side cannot use goes to the other.
        later.truncate((room / 2).max(room - earlier.len()));
        earlier.truncate(room - later.len());
        let ids: Vec<i64> = later.into_iter().rev().chain([id]).chain(earlier).collect();
        self.details(hidden, masking, |details| details.messages(&ids))
    }

    fn hides(&self, handle: &str, hidden: &Concealed) -> Result<bool> {
        self.cache.read(|_, catalog| Ok(catalog.roster.hides(handle, hidden)))
    }

    fn chats(&self) -> Result<Arc<[Arc<Chat>]>> {
        self.cache.read(|_, catalog| Ok(catalog.roster.chats()))
    }

    fn end(&self) -> Result<Position> {
        let last =
            self.cache.database.read(|reading| rows::ids(reading, "SELECT max(ROWID) FROM message", []))?;
        Ok(Position { date: Timestamp::now(), id: last.first().copied().unwrap_or(0) })
    }

    fn delivery(&self, end: Position, handle: &str, body: &str) -> Result<Option<Delivery>> {
        // An old message that iCloud brings in meanwhile has a new id too.
        let floor = nanoseconds(end.date - SignedDuration::from_mins(1));
        self.cache.read(|reading, catalog| {
            let (nothing_hidden, recipient) = (Concealed::default(), [handle.to_owned()]);
            let selection =
                Selection { who: Some(Who::Handles(&recipient)), ..Selection::all(&nothing_hidden) };
            let filter = catalog.roster.filter(&selection);
            let mut delivery = None;
            let scope = Scope::Range(end.id.saturating_add(1)..=i64::MAX);
            catalog.visit_once(reading, &scope, Depth::Full, |row| {
                let is_ours = row.is_message()
                    && row.envelope.is_from_me
                    && row.date >= floor
                    && filter.keeps(row.envelope)
                    && Decoded::of(row)
                        .content(Masking::Off)
                        .text
                        .split_whitespace()
                        .eq(body.split_whitespace());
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

/// The date of the oldest message that may be seen.
fn history_floor(hidden: &Concealed) -> i64 {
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
