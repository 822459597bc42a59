//! Notes: read from its database, and written by Apple Events, which also read whatever the database cannot give.
//!
//! That is everything without Full Disk Access, IMAP and Exchange accounts, and a note that was just written,
//! since Notes saves some seconds late.

mod app;
mod html;
mod scripted;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use homeport_core::journal::{Journal, Restore};
use homeport_core::notes::{AppendRisk, Note, NoteFolder, NoteFormat, NoteSource, Preview, no_such_note};
use homeport_core::search::{Indexed, fold_fields};
use homeport_core::source::{Listing, Shared, Snapshot, Source, Status, Warning};
use homeport_core::{Error, Result};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use self::app::{App, Html};
use self::scripted::Scripted;
use crate::access::{Access, Permission, Privacy};
use crate::scripts::{Script, Scripts};
use crate::state;

pub const DEADLINE: Duration = Duration::from_secs(45);
/// How long a written note is read from the app: at least the first, then until the database has it or the second.
const LAG: [Duration; 2] = [Duration::from_secs(30), Duration::from_secs(600)];

pub struct AppleNotes {
    database: Arc<dyn NoteSource>,
    scripted: Scripted,
    access: Access,
    written: Mutex<HashMap<String, Written>>,
}

struct Written {
    note: Shared<Note>,
    /// As read back, if it was. While the note's HTML is this, it holds nothing that a rewrite would lose.
    html: Option<String>,
    at: Instant,
}

impl AppleNotes {
    pub fn new(
        database: Arc<dyn NoteSource>,
        privacy: Arc<dyn Privacy>,
        scripts: Arc<Scripts>,
        deadline: Duration,
    ) -> Self {
        Self {
            database,
            scripted: Scripted::new(App { scripts, deadline }),
            access: Access::new(Permission::Notes, privacy),
            written: Mutex::default(),
        }
    }

    fn app(&self) -> &App {
        &self.scripted.app
    }

    /// The note as the database has it, unless the database cannot be trusted on it.
    fn stored(&self, id: &str) -> Option<Shared<Note>> {
        self.forget_saved();
        if self.written.lock().contains_key(id) { None } else { self.database.note(id).ok().flatten() }
    }

    fn forget_saved(&self) {
        self.written.lock().retain(|id, written| {
            let is_saved = || {
                self.database.note(id).ok().flatten().is_some_and(|stored| is_current(&stored, &written.note))
            };
            let age = written.at.elapsed();
            age < LAG[0] || (age < LAG[1] && !is_saved())
        });
    }

    /// Reads a note back after a write. The write stands even if that fails, so then `expected` is all we know.
    fn remember(&self, expected: Note) -> Shared<Note> {
        self.scripted.changes.note();
        let id = expected.id.clone();
        let read_back = || {
            let note = self.app().note(&id)?.ok_or_else(no_such_note)?;
            Ok::<_, Error>((note, self.app().text(&id)?, Some(self.app().html(&id)?.text)))
        };
        let (mut note, text, html) = read_back().unwrap_or((expected, String::new(), None));
        note.characters = html.as_ref().map(|_| text.chars().count());
        let folded = fold_fields(&[&note.title, &text]);
        let note = Indexed::shared_with_text(note, folded);
        self.written.lock().insert(id, Written { note: Arc::clone(&note), html, at: Instant::now() });
        note
    }

    /// The note and HTML that an append would rewrite, and what that would do to them.
    fn examine(&self, id: &str) -> Result<(Note, Html, AppendRisk)> {
        let live = self.app().note(id)?.ok_or_else(no_such_note)?;
        if live.locked {
            return Err(locked());
        }
        let html = self.app().html(id)?;
        let stored = self.database.note(id).ok().flatten();
        let stored_risk = stored.as_ref().and_then(|_| self.database.append_risk(id).ok());
        let is_ours = self.written.lock().get(id).is_some_and(|ours| ours.html.as_ref() == Some(&html.text));
        let risk = match (stored_risk, html::append_risk(&html)) {
            (Some(lost @ AppendRisk::Destroys(_)), _) | (_, lost @ AppendRisk::Destroys(_)) => lost,
            _ if is_ours && !html.text.contains("<u>") => AppendRisk::None,
            (Some(risk), _) if stored.is_some_and(|stored| is_current(&stored, &live)) => risk,
            (_, risk) => risk,
        };
        Ok((live, html, risk))
    }
}

impl NoteSource for AppleNotes {
    fn folders(&self) -> Result<Vec<NoteFolder>> {
        let Ok(mut folders) = self.database.folders() else { return self.scripted.folders(&[]) };
        // The listing of notes says so if this fails.
        folders.extend(self.scripted.folders(&folders).unwrap_or_default());
        Ok(folders)
    }

    fn notes(&self, with_bodies: bool) -> Result<Snapshot<Note>> {
        let from_app =
            |stored: &[NoteFolder]| self.scripted.notes(&self.scripted.folders(stored)?, with_bodies);
        let (mut listed, others) = match self.database.folders() {
            Ok(stored) => (self.database.notes(with_bodies)?, from_app(&stored)),
            Err(_) => (from_app(&[])?, Ok(Listing { items: Arc::default(), warnings: Vec::new() })),
        };
        let others = others.unwrap_or_else(|error| {
            let text =
                format!("Notes in IMAP and Exchange accounts, if there are any, were left out. {error}");
            Listing { items: Arc::default(), warnings: vec![Warning { place: None, text }] }
        });
        listed.warnings.extend(others.warnings);
        self.forget_saved();
        let written = self.written.lock();
        if written.is_empty() && others.items.is_empty() {
            return Ok(listed);
        }
        let mut unlisted: HashMap<&String, &Written> = written.iter().collect();
        // A note that has been moved or edited since our write is shown as it is now.
        let newest = |note: &Shared<Note>| match unlisted.remove(&note.id) {
            Some(ours) if ours.note.folder_id == note.folder_id && is_current(&ours.note, note) => {
                Arc::clone(&ours.note)
            }
            _ => Arc::clone(note),
        };
        let mut notes: Vec<_> = listed.items.iter().chain(others.items.iter()).map(newest).collect();
        notes.extend(unlisted.into_values().map(|ours| Arc::clone(&ours.note)));
        Ok(Listing { items: notes.into(), warnings: listed.warnings })
    }

    fn note(&self, id: &str) -> Result<Option<Shared<Note>>> {
        if let Some(stored) = self.stored(id) {
            return Ok(Some(stored));
        }
        if !id.starts_with("x-coredata://") {
            return Ok(None);
        }
        match self.app().note(id) {
            // Otherwise a missing note would answer differently from a hidden one, which the database has.
            Err(_) if self.database.folders().is_ok() && !self.written.lock().contains_key(id) => Ok(None),
            found => Ok(found?.map(Indexed::shared)),
        }
    }

    fn body(&self, id: &str, format: NoteFormat) -> Result<Listing<String>> {
        if self.stored(id).is_some() {
            return self.database.body(id, format);
        }
        if self.app().note(id)?.ok_or_else(no_such_note)?.locked {
            return Err(locked());
        }
        let html = || Ok::<_, Error>(html::without_embedded_data(&self.app().html(id)?.text));
        let items = match format {
            NoteFormat::PlainText => self.app().text(id)?,
            NoteFormat::Html => html()?,
            NoteFormat::Markdown => htmd::convert(&html()?).map_err(|cause| {
                Error::unavailable(format!(
                    "The note cannot be made into Markdown: {cause}. Read it as HTML."
                ))
            })?,
        };
        Ok(Listing { items, warnings: Vec::new() })
    }

    fn preview(&self, id: &str) -> Result<Preview> {
        if self.stored(id).is_some() {
            return self.database.preview(id);
        }
        let kept = self.scripted.preview(id).filter(|_| !self.written.lock().contains_key(id));
        kept.map_or_else(|| Ok(Preview::of(&self.app().text(id)?)), Ok)
    }

    fn create_note(
        &self,
        folder_id: &str,
        title: &str,
        html: &str,
        _: &mut dyn Journal,
    ) -> Result<Shared<Note>> {
        let html = format!("<h1>{}</h1>{html}", html_escape::encode_text(title));
        Ok(self.remember(Note {
            id: self.app().create(folder_id, &html)?,
            folder_id: folder_id.to_owned(),
            title: title.to_owned(),
            modified: Some(Timestamp::now()),
            locked: false,
            characters: None,
        }))
    }

    fn append_risk(&self, id: &str) -> Result<AppendRisk> {
        Ok(self.examine(id)?.2)
    }

    fn append_note(&self, id: &str, html: &str, _: &mut dyn Journal) -> Result<Shared<Note>> {
        let (note, examined, risk) = self.examine(id)?;
        if let AppendRisk::Destroys(lost) = risk {
            return Err(Error::denied(format!(
                "Nothing was added, since that would lose {lost}. Create a new note."
            )));
        }
        self.app().append(id, &examined, html)?;
        Ok(self.remember(Note { modified: Some(Timestamp::now()), ..note }))
    }

    fn can_undo(&self) -> bool {
        false
    }
}

/// Nothing is journalled here, so any key is another source's.
impl Restore for AppleNotes {
    fn state(&self, _: &str) -> Result<Option<Vec<u8>>> {
        Err(state::foreign_record())
    }

    fn restore(&self, _: &str, _: Option<&[u8]>, _: Option<&[u8]>, _: &mut dyn Journal) -> Result<()> {
        Err(state::foreign_record())
    }
}

impl Source for AppleNotes {
    fn status(&self) -> Status {
        match (self.access.status(), self.database.status()) {
            (refused, _) if refused.is_failure() => refused,
            (Status::Ok(_), database) if database.is_failure() => {
                Status::Ok("read by Apple Events, which is slow; Full Disk Access makes it fast".to_owned())
            }
            (automation, database) if database.is_failure() => automation,
            (_, database) => database,
        }
    }

    /// Notes takes seconds to start, which the first write would otherwise wait for.
    fn warm(&self) {
        self.database.warm();
        if self.app().scripts.wake(Script::Notes, self.app().deadline).is_ok() {
            let _ = self.folders();
        }
    }
}

/// Whether `copy` is as new as `original`. Scripts give times in whole seconds.
fn is_current(copy: &Note, original: &Note) -> bool {
    let is_behind = |(copy, original): (Timestamp, Timestamp)| {
        original.duration_since(copy) >= SignedDuration::from_secs(1)
    };
    copy.modified.zip(original.modified).is_some_and(|times| !is_behind(times))
}

fn locked() -> Error {
    Error::denied("The note is locked. Remove its lock in Notes first.")
}
