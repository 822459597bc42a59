//! The notes' source, and the notes that one caller may see and change.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::sync::Arc;

use homeport_core::cache::{ByAddress, Cache};
use homeport_core::journal::{Journal, Restore};
use homeport_core::notes::{
    AppendRisk, Note, NoteFolder, NoteFormat, NoteSource, Preview, SEALED_TITLE_PREFIX, no_such_note,
};
use homeport_core::search::Query;
use homeport_core::source::{Configured, Listing, Shared, available};
use homeport_core::text::fold;
use homeport_core::{Error, ErrorKind, OrLog, Result};
use homeport_gate::hiding::{Places, Restrictions};
use homeport_gate::search::{Hits, Person, Search};
use homeport_gate::{Access, App, AppId, Call, Capability, Entry, PolicyKey, Subject, View};

use super::guard::{Guard, GuardedFolder, Timeline};
use super::places::{folder_ids, places};
use super::search::{self, NoteDetails, NotesAbout};

pub struct Notes {
    source: Configured<dyn NoteSource>,
    /// Without the bodies, and with them.
    timelines: [Cache<Listed, Arc<Timeline>>; 2],
    places: Cache<PlaceInputs, Arc<Places>>,
}

type Listed = ByAddress<[Shared<Note>]>;

/// The notes, and each folder with its ids.
type PlaceInputs = (ByAddress<Timeline>, Arc<[(NoteFolder, Vec<String>)]>);

impl Notes {
    pub fn new(source: Configured<dyn NoteSource>) -> Self {
        Self { source, timelines: Default::default(), places: Cache::default() }
    }

    fn timeline(&self, with_bodies: bool) -> Result<Listing<Arc<Timeline>>> {
        let Listing { items, warnings } = available(&self.source)?.notes(with_bodies)?;
        let kept = &self.timelines[usize::from(with_bodies)];
        Ok(Listing { items: kept.get(ByAddress::of(&items), || Arc::new(Timeline::of(&items))), warnings })
    }
}

impl App for Notes {
    const ID: AppId = AppId("notes");
    const TOOLS: &[Entry] = super::TOOLS;
    const POLICY_KEYS: &[PolicyKey] = &[PolicyKey::Places {
        noun: "note folder",
        hidden: "noteFolders",
        write_only: Some("readBlockedNoteFolders"),
        named_by: &[],
    }];
    const IN_SEARCH: bool = true;
    const IN_OVERVIEW: bool = true;
    type View<'a> = NotesView<'a>;

    fn view<'a>(&'a self, call: &'a Call<'a>, restrictions: Restrictions) -> Result<NotesView<'a>> {
        let (sealed, source) = (call.sealed()?, available(&self.source)?);
        let guard = Guard::new(source, restrictions, sealed)?;
        Ok(NotesView { call, app: self, source, guard, listed: Default::default() })
    }

    fn places(&self) -> Result<Arc<Places>> {
        let source = available(&self.source)?;
        let with_ids = |folder: NoteFolder| {
            let ids = folder_ids(source, &folder);
            (folder, ids)
        };
        let folders: Arc<[_]> = source.folders()?.into_iter().map(with_ids).collect();
        let notes = self.timeline(false)?.items;
        Ok(self
            .places
            .get((ByAddress::of(&notes), Arc::clone(&folders)), || Arc::new(places(&folders, &notes))))
    }

    fn capabilities(&self) -> Vec<Capability<'_>> {
        vec![Capability { name: "notes", source: available(&self.source).map(|source| source as _) }]
    }

    fn restorer(&self) -> Option<Result<&dyn Restore>> {
        Some(available(&self.source).map(|source| source as _))
    }

    /// Listing Apple's notes can start the app, which a check must not do.
    fn unreadable(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn format_1_sets(name: &str) -> Vec<String> {
        vec![format!("note folders under {name}"), format!("notes under {name}")]
    }
}

pub struct NotesView<'a> {
    pub call: &'a Call<'a>,
    app: &'a Notes,
    source: &'a dyn NoteSource,
    guard: Guard,
    /// Without the bodies, and with them.
    listed: [OnceCell<Arc<Timeline>>; 2],
}

impl NotesView<'_> {
    /// Those that are open or write-only.
    pub(super) fn folders(&self) -> impl Iterator<Item = &GuardedFolder> {
        self.guard.folders()
    }

    pub(super) fn folder_of(&self, note: &Note) -> Option<&NoteFolder> {
        self.guard.folder(&note.folder_id).filter(|it| it.access > Access::Hidden).map(|it| &it.folder)
    }

    /// The notes that the caller may read in the folders that `wanted` picks, last modified first.
    pub(super) fn readable(
        &self,
        with_bodies: bool,
        wanted: impl Fn(&NoteFolder) -> bool,
    ) -> Result<Vec<&Shared<Note>>> {
        Ok(self.guard.readable(self.listed(with_bodies)?, wanted).collect())
    }

    /// How many notes the caller may read, by folder id.
    pub(super) fn counts(&self) -> Result<HashMap<&str, usize>> {
        Ok(self.guard.counts(self.listed(false)?))
    }

    /// A note with its folder and the access to it, which is open or write-only. The title of a write-only one is blank.
    pub(super) fn note(&self, id: &str) -> Result<(Note, &GuardedFolder, Access)> {
        let note = Note::clone(&**self.source.note(id)?.ok_or_else(no_such_note)?);
        match (self.guard.folder(&note.folder_id), self.guard.access(&note)) {
            (Some(folder), Access::Open) => Ok((note, folder, Access::Open)),
            (Some(folder), Access::WriteOnly) => {
                Ok((Note { title: String::new(), ..note }, folder, Access::WriteOnly))
            }
            _ => Err(no_such_note()),
        }
    }

    pub(super) fn body(&self, note: &Note, format: NoteFormat) -> Result<String> {
        if self.guard.access(note) != Access::Open {
            return Err(no_such_note());
        }
        let body =
            self.source.body(&note.id, format).map_err(|error| error.context("Cannot read the note"))?;
        body.warnings.into_iter().for_each(|warning| self.call.warn_of_unreadable(warning.text));
        Ok(body.items)
    }

    /// The length of a note's text and its words around the match. `None` if it is locked or cannot be read.
    pub(super) fn excerpt(&self, note: &Note, query: &Query) -> Option<Preview> {
        if note.locked || self.guard.access(note) != Access::Open {
            return None;
        }
        let opening = self.source.preview(&note.id).or_log("reading a note")?;
        if query.matches(&fold(&opening.snippet)) {
            return Some(opening);
        }
        let text = self.source.body(&note.id, NoteFormat::PlainText).or_log("reading a note")?.items;
        Some(Preview { snippet: query.snippet(&text), ..opening })
    }

    /// Starts Notes, where that is how it is read.
    pub fn warm(&self) {
        self.source.warm();
    }

    pub(super) fn check_writable(&self) -> Result<()> {
        self.source.writable()
    }

    pub(super) fn can_undo(&self) -> bool {
        self.source.can_undo()
    }

    /// A `sealed` note is hidden from every later call. Returns its id.
    pub(super) fn create(&self, to: &GuardedFolder, title: &str, html: &str, sealed: bool) -> Result<String> {
        let is_readable = to.access == Access::Open && !sealed;
        let heading = if sealed { format!("{SEALED_TITLE_PREFIX}{title}") } else { title.to_owned() };
        let title = if is_readable { title.into() } else { String::new() };
        let subject = Subject { title, places: vec![to.folder.id.clone()], ..Subject::default() };
        let id = self.write(subject, is_readable, |journal| {
            self.source.create_note(&to.folder.id, &heading, html, journal)
        })?;
        // The note exists now, and its title already guards it.
        if sealed && let Err(error) = self.call.seal(&id) {
            self.call.warn(error.to_string());
        }
        Ok(id)
    }

    pub(super) fn append_risk(&self, note: &Note) -> Result<AppendRisk> {
        self.source
            .append_risk(&note.id)
            .map_err(|error| self.veiled(error, self.guard.access(note) == Access::Open))
    }

    pub(super) fn append(&self, note: &Note, html: &str) -> Result<()> {
        let Note { id, title, folder_id, .. } = note.clone();
        let subject = Subject { id, title, places: vec![folder_id], ..Subject::default() };
        let is_readable = self.guard.access(note) == Access::Open;
        self.write(subject, is_readable, |journal| self.source.append_note(&note.id, html, journal)).map(drop)
    }

    /// An error may name a file, or say what a note holds.
    pub(super) fn veiled(&self, error: Error, is_readable: bool) -> Error {
        let outcome = match error.kind() {
            _ if is_readable => return self.call.without_content(error),
            ErrorKind::OutcomeUnknown => {
                "The write may have happened; ask the owner to check before you retry."
            }
            _ => "Nothing was written.",
        };
        error.reworded(format!(
            "The reason for this failure is withheld, as the note is read-blocked. {outcome}"
        ))
    }

    fn write(
        &self,
        subject: Subject,
        is_readable: bool,
        work: impl FnOnce(&mut dyn Journal) -> Result<Shared<Note>>,
    ) -> Result<String> {
        let work = |journal: &mut dyn Journal| work(journal).map_err(|error| self.veiled(error, is_readable));
        let step = || self.call.write(Notes::ID, subject, work);
        let note = if self.can_undo() { step() } else { self.call.act_once(step) }?;
        self.call.audit("id", note.id.as_str());
        Ok(note.id.clone())
    }

    /// What could not be read becomes the call's warnings.
    fn listed(&self, with_bodies: bool) -> Result<&Timeline> {
        let kept = &self.listed[usize::from(with_bodies)];
        if let Some(listed) = kept.get() {
            return Ok(listed);
        }
        let all = self.app.timeline(with_bodies)?;
        self.guard
            .warnings(&all.warnings, &all.items)
            .into_iter()
            .for_each(|text| self.call.warn_of_unreadable(text));
        Ok(kept.get_or_init(|| all.items))
    }
}

impl<'a> View<'a> for NotesView<'a> {
    type Details = NoteDetails;
    type Overview = NotesAbout;

    fn search(self, search: &'a Search<'a>) -> Result<Hits<'a, NoteDetails>> {
        search::hits(self, search)
    }

    fn overview(self, person: &Person, limit: usize) -> Result<NotesAbout> {
        search::about(self, person, limit)
    }

    fn access(&self, subject: &Subject) -> Access {
        let Some(note) = self.source.note(&subject.id).or_log("finding a changed note") else {
            return Access::Hidden;
        };
        let folders =
            subject.places.iter().map(|id| self.guard.folder(id).map_or(Access::Hidden, |it| it.access));
        // The gate decides about what was sealed.
        let now = note.filter(|note| !self.guard.is_sealed(&note.id)).map(|note| self.guard.access(&note));
        folders.chain(now).min().unwrap_or(Access::Hidden)
    }

    fn check_undo(&self, _: &Subject) -> Result<()> {
        Ok(())
    }
}
