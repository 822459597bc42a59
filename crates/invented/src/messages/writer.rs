//! Writes rows into a chat.db as Messages does.

use std::path::Path;

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, ToSql, params};

use super::archive::plain_body;
use crate::Result;

const INDEXES: [(&str, &str); 10] = [
    ("message", "date"),
    ("message", "handle_id, date"),
    ("message", "associated_message_guid"),
    ("message", "thread_originator_guid"),
    ("message", "is_read, is_from_me, item_type"),
    ("chat_message_join", "message_id"),
    ("chat_message_join", "chat_id, message_date, message_id"),
    ("chat_handle_join", "handle_id"),
    ("message_attachment_join", "attachment_id"),
    ("chat", "chat_identifier"),
];

pub struct ChatWriter {
    pub connection: Connection,
}

#[derive(Debug, Clone)]
pub struct Chat {
    pub id: i64,
    /// The other people's handle rows.
    pub members: Vec<i64>,
    service: String,
    room: Option<String>,
}

#[derive(Debug, Clone, Copy)]
pub enum Author {
    Owner,
    /// By position in [`Chat::members`].
    Member(usize),
}

/// A row that was written.
#[derive(Debug, Clone)]
pub struct Posted {
    pub id: i64,
    pub guid: String,
}

impl ChatWriter {
    /// A new database, which `fill` writes in one go before it gets its indexes and its write-ahead log.
    pub fn create(path: &Path, fill: impl FnOnce(&ChatWriter) -> Result<()>) -> Result<ChatWriter> {
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let writer = ChatWriter { connection: Connection::open(path)? };
        let run = |sql: &str| writer.connection.execute_batch(sql);
        run("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -100000; BEGIN")?;
        run(include_str!("schema.sql"))?;
        fill(&writer)?;
        for (number, (table, columns)) in INDEXES.iter().enumerate() {
            run(&format!("CREATE INDEX {table}_idx_{number} ON {table} ({columns})"))?;
        }
        run("COMMIT; PRAGMA journal_mode = WAL")?;
        Ok(writer)
    }

    pub fn one_to_one(&self, address: &str, service: &str) -> Result<Chat> {
        self.chat(address, "", service, &[address], None)
    }

    pub fn group(&self, name: &str, addresses: &[&str]) -> Result<Chat> {
        let identifier = format!("chat{}", 100_000_000 + self.next_id("chat")?);
        self.chat(&identifier, name, "iMessage", addresses, Some(identifier.clone()))
    }

    fn chat(
        &self,
        identifier: &str,
        name: &str,
        service: &str,
        addresses: &[&str],
        room: Option<String>,
    ) -> Result<Chat> {
        let (mark, style) = if room.is_some() { ('+', 43) } else { ('-', 45) };
        self.connection.execute(
            "INSERT INTO chat (guid, style, chat_identifier, service_name, room_name, display_name) \
             VALUES (?, ?, ?, ?, ?, ?)",
            params![format!("{service};{mark};{identifier}"), style, identifier, service, room, name],
        )?;
        let id = self.connection.last_insert_rowid();
        let members: Vec<i64> =
            addresses.iter().map(|address| self.handle(address, service)).collect::<Result<_>>()?;
        for member in &members {
            self.connection.execute("INSERT INTO chat_handle_join VALUES (?, ?)", [id, *member])?;
        }
        Ok(Chat { id, members, service: service.to_owned(), room })
    }

    fn handle(&self, address: &str, service: &str) -> Result<i64> {
        let row = |sql| self.connection.query_row(sql, [address, service], |row| row.get(0));
        let known = row("SELECT ROWID FROM handle WHERE id = ? AND service = ?").optional()?;
        Ok(known.map_or_else(|| row("INSERT INTO handle (id, service) VALUES (?, ?) RETURNING ROWID"), Ok)?)
    }

    /// A message whose text is only in its archive, as most are.
    pub fn say(&self, chat: &Chat, author: Author, at: Timestamp, text: &str) -> Result<Posted> {
        self.post(chat, author, at, &[("attributedBody", &plain_body(text))])
    }

    /// A row that was read, or sent and delivered, unless `columns` says otherwise.
    pub fn post(
        &self,
        chat: &Chat,
        author: Author,
        at: Timestamp,
        columns: &[(&str, &dyn ToSql)],
    ) -> Result<Posted> {
        let id = self.next_id("message")?;
        let (guid, date) = (format!("{id:08X}-0000-4000-8000-000000000000"), apple_nanoseconds(at));
        let (is_from_me, handle) = match author {
            Author::Member(member) => (false, chat.members[member]),
            Author::Owner => (true, if chat.room.is_some() { 0 } else { chat.members[0] }),
        };
        let usual: [(&str, &dyn ToSql); 11] = [
            ("ROWID", &id),
            ("guid", &guid),
            ("date", &date),
            ("handle_id", &handle),
            ("service", &chat.service),
            ("cache_roomnames", &chat.room),
            ("is_from_me", &is_from_me),
            ("is_sent", &is_from_me),
            ("is_delivered", &true),
            ("is_finished", &true),
            ("is_read", &true),
        ];
        let kept = usual.iter().filter(|(name, _)| columns.iter().all(|(given, _)| given != name));
        let (names, values): (Vec<&str>, Vec<&dyn ToSql>) = kept.chain(columns).copied().unzip();
        let sql =
            format!("INSERT INTO message ({}) VALUES (?{})", names.join(","), ",?".repeat(names.len() - 1));
        self.connection.prepare_cached(&sql)?.execute(values.as_slice())?;
        let link = "INSERT INTO chat_message_join (chat_id, message_id, message_date) VALUES (?, ?, ?)";
        self.connection.prepare_cached(link)?.execute([chat.id, id, date])?;
        Ok(Posted { id, guid })
    }

    /// `kind` is 2000 to 2005 for a tapback, 2006 with an emoji, or 1000 more to take one back.
    pub fn react(
        &self,
        chat: &Chat,
        author: Author,
        at: Timestamp,
        to: &Posted,
        kind: i64,
        emoji: Option<&str>,
    ) -> Result<Posted> {
        let columns: [(&str, &dyn ToSql); 4] = [
            ("text", &"Liked a message"),
            ("associated_message_guid", &format!("p:0/{}", to.guid)),
            ("associated_message_type", &kind),
            ("associated_message_emoji", &emoji),
        ];
        self.post(chat, author, at, &columns)
    }

    /// Returns the attachment's guid.
    pub fn attach(&self, message: &Posted, part: i64, name: &str, mime_type: &str) -> Result<String> {
        let guid = format!("at_{part}_{}", message.guid);
        self.connection.execute(
            "INSERT INTO attachment (guid, original_guid, filename, transfer_name, mime_type, total_bytes) \
             VALUES (?1, ?1, '~/Library/Messages/Attachments/' || ?2, ?2, ?3, 48213)",
            [&guid, name, mime_type],
        )?;
        self.connection
            .execute("INSERT INTO message_attachment_join VALUES (?, last_insert_rowid())", [message.id])?;
        self.set(message, "cache_has_attachments", &true)?;
        Ok(guid)
    }

    pub fn set(&self, message: &Posted, column: &str, value: &dyn ToSql) -> Result<()> {
        self.connection.execute(
            &format!("UPDATE message SET {column} = ? WHERE ROWID = ?"),
            params![value, message.id],
        )?;
        Ok(())
    }

    pub fn edit(&self, message: &Posted, at: Timestamp, text: &str) -> Result<()> {
        self.set(message, "attributedBody", &plain_body(text))?;
        self.set(message, "date_edited", &apple_nanoseconds(at))
    }

    /// Marks parts as unsent and leaves their text in the row, which is the harder case for a reader.
    pub fn unsend(&self, message: &Posted, at: Timestamp, unsent: &[i64], of_parts: i64) -> Result<()> {
        let parts: plist::Dictionary =
            (0..of_parts).map(|part| (part.to_string(), plist::Dictionary::new())).collect();
        let unsent = plist::Value::Array(unsent.iter().map(|part| (*part).into()).collect());
        let mut summary = Vec::new();
        plist::to_writer_binary(
            &mut summary,
            &plist::Dictionary::from_iter([("otr", parts.into()), ("rp", unsent)]),
        )?;
        self.set(message, "message_summary_info", &summary)?;
        self.set(message, "date_edited", &apple_nanoseconds(at))
    }

    /// Moves it to Recently Deleted.
    pub fn delete(&self, message: &Posted) -> Result<()> {
        self.connection.execute(
            "INSERT INTO chat_recoverable_message_join (chat_id, message_id, delete_date) \
             SELECT chat_id, message_id, message_date FROM chat_message_join WHERE message_id = ?",
            [message.id],
        )?;
        self.connection.execute("DELETE FROM chat_message_join WHERE message_id = ?", [message.id])?;
        Ok(())
    }

    fn next_id(&self, table: &str) -> Result<i64> {
        let mut last = self.connection.prepare_cached("SELECT seq FROM sqlite_sequence WHERE name = ?")?;
        Ok(last.query_row([table], |row| row.get(0)).optional()?.unwrap_or(0) + 1)
    }
}

fn apple_nanoseconds(at: Timestamp) -> i64 {
    at.duration_since(Timestamp::constant(978_307_200, 0)).as_nanos() as i64
}
