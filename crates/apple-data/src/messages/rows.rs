//! Reads the `message` table of any version, with the chats that each row is in. A value of the wrong type is
//! read as absent, so a corrupt row costs only itself.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use homeport_core::messages::Chat;
use homeport_core::phone::Region;
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Result, params_from_iter};

use super::roster::{Envelope, Roster};
use crate::database::{Columns, Reading, apple_nanoseconds};

/// In the order of [`COLUMNS`], and so that a cheaper reading is a prefix of a fuller one.
#[derive(Debug, Clone, Copy)]
pub enum Column {
    Date,
    Handle,
    IsFromMe,
    IsRead,
    ItemType,
    AssociatedType,
    Text,
    Body,
    Subject,
    Summary,
    DateEdited,
    DateRetracted,
    Guid,
    Service,
    ThreadOriginator,
    HasAttachments,
    PartCount,
    AssociatedGuid,
    AssociatedEmoji,
    Error,
    IsSent,
    IsDelivered,
    ScheduleType,
}

const COLUMNS: [&str; 23] = [
    "date",
    "handle_id",
    "is_from_me",
    "is_read",
    "item_type",
    "associated_message_type",
    "text",
    "attributedBody",
    "subject",
    "message_summary_info",
    "date_edited",
    "date_retracted",
    "guid",
    "service",
    "thread_originator_guid",
    "cache_has_attachments",
    "part_count",
    "associated_message_guid",
    "associated_message_emoji",
    "error",
    "is_sent",
    "is_delivered",
    "schedule_type",
];

/// How many columns to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Envelope = Column::Text as isize,
    Words = Column::Guid as isize,
    Full = COLUMNS.len() as isize,
}

#[derive(Debug, Clone)]
pub enum Scope<'a> {
    Range(RangeInclusive<i64>),
    Ids(&'a [i64]),
}

/// The small tables and the shape of the large ones, as of one version of the database.
pub struct Catalog {
    pub roster: Roster,
    pub message_columns: Columns,
    pub attachment_columns: Columns,
    /// What is in Recently Deleted: for each message the deleted parts, or none if they are not told apart.
    pub deleted: BTreeMap<i64, Vec<i64>>,
    selects: [String; 3],
}

/// Pairs of message and chat, sorted.
pub struct Links(Vec<(i64, i64)>);

pub struct Row<'a> {
    pub id: i64,
    /// Nanoseconds since 2001.
    pub date: i64,
    pub envelope: &'a Envelope,
    pub is_deleted: bool,
    pub deleted_parts: &'a [i64],
    pub values: &'a [ValueRef<'a>],
}

impl Catalog {
    pub fn read(reading: &Reading<'_>, region: Region) -> Result<Self> {
        let message_columns = reading.columns("message")?;
        let select = |depth: Depth| {
            let columns: Vec<_> =
                COLUMNS[..depth as usize].iter().map(|name| message_columns.or_null("m", name)).collect();
            format!("SELECT m.ROWID, {} FROM message m", columns.join(", "))
        };
        let mut deleted: BTreeMap<i64, Vec<i64>> = BTreeMap::new();
        for (id, _) in pairs_if_present(reading, "chat_recoverable_message_join", "message_id, 0")? {
            deleted.entry(id).or_default();
        }
        for (id, part) in pairs_if_present(reading, "recoverable_message_part", "message_id, part_index")? {
            deleted.entry(id).or_default().push(part);
        }
        Ok(Catalog {
            roster: read_roster(reading, region)?,
            selects: [Depth::Envelope, Depth::Words, Depth::Full].map(select),
            message_columns,
            attachment_columns: reading.columns("attachment")?,
            deleted,
        })
    }

    /// Shows each row in the scope to `visit`, by rising id. `links` must cover the scope.
    pub fn visit(
        &self,
        reading: &Reading<'_>,
        scope: &Scope<'_>,
        links: &Links,
        depth: Depth,
        mut visit: impl FnMut(&Row<'_>),
    ) -> Result<()> {
        let select = match depth {
            Depth::Envelope => &self.selects[0],
            Depth::Words => &self.selects[1],
            Depth::Full => &self.selects[2],
        };
        let (condition, parameters) = scope.condition("m.ROWID");
        let mut statement = reading.prepare_cached(&format!("{select} {condition} ORDER BY m.ROWID"))?;
        let mut rows = statement.query(params_from_iter(parameters))?;
        let mut envelope = Envelope::default();
        let mut links = links.0.as_slice();
        while let Some(row) = rows.next()? {
            let id = integer(row.get_ref(0)?);
            let mut values = [ValueRef::Null; COLUMNS.len()];
            let values = &mut values[..depth as usize];
            for (index, value) in values.iter_mut().enumerate() {
                *value = row.get_ref(index + 1)?;
            }
            if links.first().is_some_and(|link| link.0 < id) {
                links = &links[links.partition_point(|link| link.0 < id)..];
            }
            envelope.chats.clear();
            envelope.chats.extend(links.iter().take_while(|link| link.0 == id).map(|link| link.1));
            links = &links[envelope.chats.len()..];
            envelope.room = if envelope.chats.is_empty() { self.room_of(reading, id)? } else { None };
            envelope.handle = integer(values[Column::Handle as usize]);
            envelope.is_from_me = integer(values[Column::IsFromMe as usize]) != 0;
            envelope.is_unread =
                !envelope.is_from_me && values[Column::IsRead as usize] == ValueRef::Integer(0);
            let deleted = self.deleted.get(&id);
            visit(&Row {
                id,
                date: apple_nanoseconds(values[Column::Date as usize]).unwrap_or(0),
                envelope: &envelope,
                is_deleted: deleted.is_some_and(|parts| parts.is_empty() || envelope.chats.is_empty()),
                deleted_parts: deleted.map_or(&[], Vec::as_slice),
                values,
            });
        }
        Ok(())
    }

    /// Asked for row by row, since few rows are in no chat.
    fn room_of(&self, reading: &Reading<'_>, id: i64) -> Result<Option<String>> {
        if !self.message_columns.has("cache_roomnames") {
            return Ok(None);
        }
        let mut statement = reading.prepare_cached("SELECT cache_roomnames FROM message WHERE ROWID = ?")?;
        let room = statement.query_row([id], |row| Ok(text(row.get_ref(0)?).into_owned()))?;
        Ok(Some(room).filter(|room| !room.is_empty()))
    }

    /// [`visit`](Self::visit), for a scope whose links are not at hand.
    pub fn visit_once(
        &self,
        reading: &Reading<'_>,
        scope: &Scope<'_>,
        depth: Depth,
        visit: impl FnMut(&Row<'_>),
    ) -> Result<()> {
        if matches!(scope, Scope::Ids([])) {
            return Ok(());
        }
        self.visit(reading, scope, &Links::read(reading, scope)?, depth, visit)
    }

    /// The ids of the rows whose `column` holds one of `values`.
    pub fn ids_where(&self, reading: &Reading<'_>, column: Column, values: &[String]) -> Result<Vec<i64>> {
        let name = COLUMNS[column as usize];
        if values.is_empty() || !self.message_columns.has(name) {
            return Ok(Vec::new());
        }
        ids(reading, &format!("SELECT ROWID FROM message WHERE {name} {IN_LIST}"), [list(values)])
    }
}

impl Links {
    pub fn read(reading: &Reading<'_>, scope: &Scope<'_>) -> Result<Self> {
        let (condition, parameters) = scope.condition("message_id");
        let mut links = pairs(
            reading,
            &format!("SELECT message_id, chat_id FROM chat_message_join {condition}"),
            parameters,
        )?;
        links.sort_unstable();
        Ok(Links(links))
    }
}

impl Scope<'_> {
    fn condition(&self, column: &str) -> (String, Vec<Value>) {
        match self {
            Scope::Range(ids) => (
                format!("WHERE {column} BETWEEN ?1 AND ?2"),
                vec![(*ids.start()).into(), (*ids.end()).into()],
            ),
            Scope::Ids(ids) => (format!("WHERE {column} {IN_LIST}"), vec![list(ids).into()]),
        }
    }
}

impl<'a> Row<'a> {
    /// In contrast to a reaction, an event such as a rename, or something deleted.
    pub fn is_message(&self) -> bool {
        !self.is_deleted && self.integer(Column::ItemType) == 0 && self.integer(Column::AssociatedType) < 1000
    }

    pub fn has_words(&self) -> bool {
        self.values.len() >= Depth::Words as usize
    }

    pub fn value(&self, column: Column) -> ValueRef<'a> {
        self.values[column as usize]
    }

    pub fn integer(&self, column: Column) -> i64 {
        integer(self.value(column))
    }

    pub fn bytes(&self, column: Column) -> &'a [u8] {
        bytes(self.value(column))
    }

    pub fn text(&self, column: Column) -> Cow<'a, str> {
        text(self.value(column))
    }
}

fn read_roster(reading: &Reading<'_>, region: Region) -> Result<Roster> {
    const GROUP_STYLE: i64 = 43;
    const ONE_TO_ONE_STYLE: i64 = 45;
    let mut roster = Roster::new(region);
    let mut statement = reading.prepare_cached("SELECT ROWID, id FROM handle")?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        roster.add_handle(integer(row.get_ref(0)?), &text(row.get_ref(1)?));
    }
    let mut members: HashMap<i64, Vec<_>> = HashMap::new();
    for (chat, handle) in pairs_if_present(reading, "chat_handle_join", "chat_id, handle_id")? {
        members.entry(chat).or_default().extend(roster.address(handle));
    }
    let columns = reading.columns("chat")?;
    let wanted = ["guid", "chat_identifier", "display_name", "style"].map(|name| columns.or_null("c", name));
    let mut statement =
        reading.prepare_cached(&format!("SELECT c.ROWID, {} FROM chat c", wanted.join(", ")))?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        let (id, style) = (integer(row.get_ref(0)?), integer(row.get_ref(4)?));
        let mut participants = members.remove(&id).unwrap_or_default();
        participants.sort();
        participants.dedup();
        let chat = Chat {
            guid: text(row.get_ref(1)?).into_owned(),
            identifier: text(row.get_ref(2)?).into_owned(),
            display_name: text(row.get_ref(3)?).into_owned(),
            is_group: style == GROUP_STYLE || style != ONE_TO_ONE_STYLE && participants.len() > 1,
            participants,
        };
        roster.add_chat(id, chat);
    }
    Ok(roster)
}

/// Tests membership in the first parameter, a [`list`], so that one prepared statement serves any length.
pub const IN_LIST: &str = "IN (SELECT value FROM json_each(?1))";

pub fn list<T: serde::Serialize + ?Sized>(values: &T) -> String {
    serde_json::to_string(values).expect("numbers and strings are JSON")
}

pub fn ids(reading: &Reading<'_>, sql: &str, parameters: impl rusqlite::Params) -> Result<Vec<i64>> {
    reading.prepare_cached(sql)?.query_map(parameters, |row| row.get_ref(0).map(integer))?.collect()
}

fn pairs(reading: &Reading<'_>, sql: &str, parameters: Vec<Value>) -> Result<Vec<(i64, i64)>> {
    let pair = |row: &rusqlite::Row<'_>| Ok((integer(row.get_ref(0)?), integer(row.get_ref(1)?)));
    reading.prepare_cached(sql)?.query_map(params_from_iter(parameters), pair)?.collect()
}

fn pairs_if_present(reading: &Reading<'_>, table: &str, columns: &str) -> Result<Vec<(i64, i64)>> {
    if !reading.table_exists(None, table)? {
        return Ok(Vec::new());
    }
    pairs(reading, &format!("SELECT {columns} FROM {table}"), Vec::new())
}

pub fn integer(value: ValueRef<'_>) -> i64 {
    if let ValueRef::Integer(integer) = value { integer } else { 0 }
}

pub fn bytes(value: ValueRef<'_>) -> &[u8] {
    if let ValueRef::Text(bytes) | ValueRef::Blob(bytes) = value { bytes } else { &[] }
}

pub fn text(value: ValueRef<'_>) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes(value))
}
