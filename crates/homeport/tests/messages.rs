//! The Messages tools, on invented databases in Apple's format.

mod changes;
mod codes;
mod files;
mod hidden;
mod parsers;
mod reading;
mod samples;
mod sending;

use std::ops::Deref;

use homeport_invented::messages::{Author, ChatWriter};
use homeport_testkit::{Home, Session, home};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

const ANA: &str = "+447700900482";
const RUI: &str = "+12025550142";
const THEM: Author = Author::Member(0);
const ME: Author = Author::Owner;

/// A home whose chat.db has a writer that stays open, as Messages does.
struct World {
    home: Home,
    writer: ChatWriter,
}

impl World {
    fn new() -> World {
        let home = home!();
        home.config("timezone = \"Europe/London\"\nregion = \"GB\"\n[messages]\npath = \"apple/chat.db\"");
        World { writer: ChatWriter::create(&home.path("apple/chat.db"), |_| Ok(())).unwrap(), home }
    }

    fn contact(&self, name: &str, lines: &str) {
        let card = format!("BEGIN:VCARD\nVERSION:3.0\nUID:{name}\nFN:{name}\n{lines}\nEND:VCARD\n");
        self.home.write(&format!("contacts/people/{name}.vcf"), card);
    }

    /// Asks a new process, which reads rows directly, and checks that one with the index loaded agrees.
    #[track_caller]
    fn query(&self, arguments: Value) -> Value {
        let mut session = self.home.session();
        let direct = query(&mut session, arguments.clone());
        assert_eq!(direct, query(&mut session, arguments));
        direct
    }

    #[track_caller]
    fn texts(&self, arguments: Value) -> Vec<String> {
        texts(&self.query(arguments))
    }
}

impl Deref for World {
    type Target = ChatWriter;

    fn deref(&self) -> &ChatWriter {
        &self.writer
    }
}

#[track_caller]
fn query(session: &mut Session, arguments: Value) -> Value {
    session.ok("messages_query", arguments)
}

fn texts(result: &Value) -> Vec<String> {
    result["messages"]
        .as_array()
        .unwrap()
        .iter()
        .map(|message| message["text"].as_str().unwrap().to_owned())
        .collect()
}

/// Minutes after noon on 1 March 2024.
fn at(minutes: i64) -> Timestamp {
    "2024-03-01T12:00:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_mins(minutes)
}
