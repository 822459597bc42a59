//! Notes: read from its database, and written by Apple Events, which also read whatever the database cannot give.
//!
//! That is everything without Full Disk Access, IMAP and Exchange accounts, and a note that was just written,
//! since Notes saves some seconds late.

mod app;
mod html;
mod recent;
mod scripted;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use homeport_core::journal::{Journal, Restore};
use homeport_core::notes::{AppendRisk, Note, NoteFolder, NoteFormat, NoteSource, Preview, no_such_note};
use homeport_core::search::Indexed;
use homeport_core::source::{Listing, Shared, Snapshot, Source, Status, Warning};
use homeport_core::{Error, OrLog, Result};
use jiff::{SignedDuration, Timestamp};

use self::app::{App, Html};
use self::recent::Recent;
use self::scripted::Scripted;
use crate::access::{Access, Permission, Privacy};
use crate::fault::Effect;
use crate::scripts::{Script, Scripts};
use crate::state;

pub const DEADLINE: Duration = Duration::from_secs(45);

const READING_DATABASE: &str = "reading the Notes database";

pub struct AppleNotes {
    database: Arc<dyn NoteSource>,
    scripted: Scripted,
    access: Access,
    recent: Recent,
}

impl AppleNotes {
    pub fn new(
        state_folder: &Path,
        database: Arc<dyn NoteSource>,
        privacy: Arc<dyn Privacy>,
        scripts: Arc<Scripts>,
        deadline: Duration,
    ) -> Self {
        Self {
            database,
            scripted: Scripted::new(App { scripts, deadline }, state_folder.join("notes-accounts-checked")),
            access: Access::new(Permission::Notes, privacy),
            recent: Recent::new(state_folder.join("notes-written.json")),
        }
    }

    fn app(&self) -> &App {
        &self.scripted.app
    }

    /// The note as the database has it, unless the database cannot be trusted on it.
    fn stored(&self, id: &str) -> Option<Shared<Note>> {
        if self.is_unsaved(id) { None } else { self.database.note(id).or_log(READING_DATABASE).flatten() }
    }

    fn is_unsaved(&self, id: &str) -> bool {
        self.recent.is_unsaved(id, &*self.database)
    }

    fn write(&self, write: impl FnOnce() -> Result<Note>) -> Result<Shared<Note>> {
        let now = Timestamp::now();
        let written = write();
        self.scripted.changes.note();
        Ok(self.recent.record(self.app(), Note { modified: Some(now), ..written? }, now))
    }

    /// The folders of the accounts that the database lacks.
    fn other_folders(&self, stored: &[NoteFolder]) -> Result<Vec<NoteFolder>> {
        // A read that the database can answer should not wait behind a prompt.
        self.scripted.other_folders(stored, || self.access.check_without_asking())
    }

    /// The note and HTML that an append would rewrite, and what that would do to them.
    fn examine(&self, id: &str) -> Result<(Note, Html, AppendRisk)> {
        let live = self.app().note(id)?.ok_or_else(no_such_note)?;
        if live.locked {
            return Err(locked());
        }
        let html = self.app().html(id)?;
        let stored = self.database.note(id).or_log(READING_DATABASE).flatten();
        let stored_risk =
            stored.as_ref().and_then(|_| self.database.append_risk(id).or_log(READING_DATABASE));
        let is_ours = self.recent.is_as_written(&live, &html.text);
        let risk = match (stored_risk, html::append_risk(&html)) {
            (Some(lost @ AppendRisk::Destroys(_)), _) | (_, lost @ AppendRisk::Destroys(_)) => lost,
            _ if is_ours && !html.text.contains("<u>") => AppendRisk::None,
            (Some(risk), _) if stored.is_some_and(|stored| is_current(stored.modified, live.modified)) => {
                risk
            }
            (_, AppendRisk::None) if html::omits_tags(&html, &self.app().text(id)?) => {
                AppendRisk::Unknown("tags or mentions".to_owned())
            }
            (_, risk) => risk,
        };
        Ok((live, html, risk))
    }
}

impl NoteSource for AppleNotes {
    fn folders(&self) -> Result<Vec<NoteFolder>> {
        let Some(mut folders) = self.database.folders().or_log(READING_DATABASE) else {
            return self.scripted.folders(&[]);
        };
        // The listing of notes says so if this fails.
        folders
            .extend(self.other_folders(&folders).or_log("listing other Notes accounts").unwrap_or_default());
        Ok(folders)
    }

    fn notes(&self, with_bodies: bool) -> Result<Snapshot<Note>> {
        let from_app = |folders: Result<Vec<NoteFolder>>| self.scripted.notes(&folders?, with_bodies);
        let (mut listed, others) = match self.database.folders().or_log(READING_DATABASE) {
            Some(stored) => (self.database.notes(with_bodies)?, from_app(self.other_folders(&stored))),
            None => return from_app(self.scripted.folders(&[])),
        };
        let others = others.unwrap_or_else(|error| {
            let text =
                format!("Notes in IMAP and Exchange accounts, if there are any, were left out. {error}");
            Listing { items: Arc::default(), warnings: vec![Warning { place: None, text }] }
        });
        listed.warnings.extend(others.warnings);
        let mut unsaved = self.recent.unsaved(self.app(), &*self.database);
        if unsaved.is_empty() && others.items.is_empty() {
            return Ok(listed);
        }
        // A note that has been moved, locked or edited since our write is shown as it is now.
        let newest = |note: &Shared<Note>| {
            let is_same = |ours: &Shared<Note>| {
                ours.folder_id == note.folder_id && !note.locked && is_current(ours.modified, note.modified)
            };
            unsaved.remove(&note.id).filter(is_same).unwrap_or_else(|| Arc::clone(note))
        };
        let mut notes: Vec<_> = listed.items.iter().chain(others.items.iter()).map(newest).collect();
        notes.extend(unsaved.into_values());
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
            Err(error) if self.database.folders().is_ok() && !self.is_unsaved(id) => {
                error.log("asking Notes for a note");
                Ok(None)
            }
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
        let kept = self.scripted.preview(id).filter(|_| !self.is_unsaved(id));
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
        self.write(|| {
            Ok(Note {
                id: self.app().create(folder_id, &html)?,
                folder_id: folder_id.to_owned(),
                title: title.to_owned(),
                modified: None,
                locked: false,
                characters: None,
            })
        })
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
        self.write(|| self.app().append(id, &examined, html).map(|()| note))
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
        let woken = self.app().scripts.wake(Script::Notes, self.app().deadline);
        let woken = woken.map_err(|fault| fault.explain(Permission::Notes, Effect::Reads));
        woken.and_then(|()| self.folders()).or_log("starting Notes");
    }
}

/// Whether a copy is as new as the original, by their modification times. Scripts give those in whole seconds.
fn is_current(copy: Option<Timestamp>, original: Option<Timestamp>) -> bool {
    copy.zip(original)
        .is_some_and(|(copy, original)| copy.duration_until(original) < SignedDuration::from_secs(1))
}

fn locked() -> Error {
    Error::denied("The note is locked. Remove its lock in Notes first.")
}
