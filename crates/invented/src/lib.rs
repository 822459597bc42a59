//! An invented library in the real file formats, for the demo, tests and benchmarks. Every person, message and
//! number in it is made up.
//!
//! Each app's module writes a short story by hand, then filler up to the plan's size. The story is shared: the owner
//! is preparing the Q3 budget with [`ANA`], whom they meet tomorrow.

pub mod agenda;
pub mod contacts;
pub mod messages;
pub mod notes;
pub mod recordings;
mod words;

use std::path::{Path, PathBuf};

use jiff::ZonedDateTime;
pub use words::{ANA, Person, RUI, sentence, title};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub struct Plan {
    /// Stands in for a home folder.
    pub root: PathBuf,
    pub now: ZonedDateTime,
    pub seed: u64,
    pub size: Size,
}

/// How many of each, the story included.
#[derive(Debug, Clone, Copy)]
pub struct Size {
    pub events: usize,
    pub reminders: usize,
    pub contacts: usize,
    pub notes: usize,
    pub messages: usize,
    pub chats: usize,
    pub recordings: usize,
}

impl Size {
    /// The story alone.
    pub const STORY: Size =
        Size { events: 0, reminders: 0, contacts: 0, notes: 0, messages: 0, chats: 0, recordings: 0 };
    pub const SMALL: Size = Size {
        events: 100,
        reminders: 20,
        contacts: 50,
        notes: 50,
        messages: 5_000,
        chats: 10,
        recordings: 5,
    };
    pub const LARGE: Size = Size {
        events: 10_000,
        reminders: 2_000,
        contacts: 5_000,
        notes: 5_000,
        messages: 500_000,
        chats: 300,
        recordings: 100,
    };

    pub fn times(self, factor: usize) -> Size {
        Size {
            events: self.events * factor,
            reminders: self.reminders * factor,
            contacts: self.contacts * factor,
            notes: self.notes * factor,
            messages: self.messages * factor,
            chats: self.chats * factor,
            recordings: self.recordings * factor,
        }
    }
}

impl Plan {
    pub fn write(&self) -> Result<()> {
        [agenda::write, contacts::write, messages::write, notes::write, recordings::write]
            .iter()
            .try_for_each(|write| write(self))
    }

    /// The `config.toml` that serves this library.
    pub fn config(&self) -> String {
        let quoted = |path: PathBuf| serde_json::Value::from(path.to_string_lossy());
        let section =
            |name: &str, source: &str, path| format!("\n[{name}]\n{source}path = {}\n", quoted(path));
        let folder = "source = \"folder\"\n";
        [
            format!(
                "timezone = \"{}\"\nregion = \"US\"\n",
                self.now.time_zone().iana_name().unwrap_or("UTC")
            ),
            section("calendar", folder, self.calendars()),
            section("reminders", folder, self.reminders()),
            section("contacts", folder, self.contacts()),
            section("notes", "source = \"apple\"\n", self.note_store()),
            section("messages", "", self.chat_db()),
            section("voicememos", "", self.recordings()),
        ]
        .concat()
    }

    pub fn calendars(&self) -> PathBuf {
        self.root.join("calendars")
    }

    pub fn reminders(&self) -> PathBuf {
        self.root.join("reminders")
    }

    pub fn contacts(&self) -> PathBuf {
        self.root.join("contacts")
    }

    pub fn note_store(&self) -> PathBuf {
        self.root.join("Library/Group Containers/group.com.apple.notes/NoteStore.sqlite")
    }

    pub fn chat_db(&self) -> PathBuf {
        self.root.join("Library/Messages/chat.db")
    }

    pub fn recordings(&self) -> PathBuf {
        self.root.join("recordings")
    }

    /// A generator of its own for each part, so that one part's size never changes another's content.
    pub fn random(&self, part: &str) -> fastrand::Rng {
        fastrand::Rng::with_seed(
            part.bytes().fold(self.seed, |seed, byte| seed.wrapping_mul(31).wrapping_add(byte.into())),
        )
    }
}

/// Writes a file, making its folder.
pub fn write_file(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    Ok(std::fs::write(path, contents)?)
}
