//! Whether a past change may be shown or undone under today's policy.

use std::cell::OnceCell;
use std::collections::HashMap;

use homeport_core::collection::Collection;
use homeport_core::notes::guard::Access;
use homeport_core::source::App;

use crate::call::{Call, Subject};
use crate::state::journal::Change;
use crate::tools::agenda::{Kind, is_named};
use crate::tools::notes::Notebook;

pub fn is_hidden(call: &Call<'_>, change: &Change) -> bool {
    Sight::new(call).of(change) == Access::Hidden
}

type CollectionsById = HashMap<String, Collection>;

/// Opens each app once, and only if something is hidden in it. An app that cannot be opened shows nothing.
pub struct Sight<'a> {
    call: &'a Call<'a>,
    calendars: OnceCell<Option<CollectionsById>>,
    lists: OnceCell<Option<CollectionsById>>,
    notebook: OnceCell<Option<Notebook<'a>>>,
}

impl<'a> Sight<'a> {
    pub fn new(call: &'a Call<'a>) -> Self {
        Self { call, calendars: OnceCell::new(), lists: OnceCell::new(), notebook: OnceCell::new() }
    }

    /// The strictest access to anything in the change.
    pub fn of(&self, change: &Change) -> Access {
        let subjects =
            change.steps.iter().flat_map(|step| step.subjects.iter().map(|subject| (step.app, subject)));
        subjects.map(|(app, subject)| self.of_subject(app, subject)).min().unwrap_or(Access::Open)
    }

    fn of_subject(&self, app: App, subject: &Subject) -> Access {
        if self.call.rights().and_then(|rights| rights.require_app(app)).is_err() {
            return Access::Hidden;
        }
        let access = match app {
            App::Calendar => self.in_collections(Kind::Calendar, subject),
            App::Reminders => self.in_collections(Kind::List, subject),
            App::Notes => self.in_notes(subject),
            _ => Access::Open,
        };
        // Whoever filed something sealed may take it back, but never read it.
        if self.call.hidden().sealed.contains(&subject.id) { access.min(Access::WriteOnly) } else { access }
    }

    fn in_collections(&self, kind: Kind, subject: &Subject) -> Access {
        let hidden = kind.hidden(self.call);
        if hidden.is_empty() {
            return Access::Open;
        }
        let Some(known) = self.collections(kind) else { return Access::Hidden };
        let is_hidden =
            |id: &String| hidden.contains(id) || known.get(id).is_some_and(|one| is_named(hidden, one));
        // The subject may itself be a collection, and one that is gone is known only by its title.
        let concealed = subject.places.iter().chain([&subject.id]).any(is_hidden)
            || hidden.contains(&subject.title)
                && subject.places.iter().all(|id| *id == subject.id || !known.contains_key(id))
            || self.place_now(kind, &subject.id).as_ref().is_some_and(is_hidden);
        if concealed { Access::Hidden } else { Access::Open }
    }

    fn collections(&self, kind: Kind) -> Option<&CollectionsById> {
        let load = || {
            let all = kind.source(self.call).ok()?.collections().ok()?.items;
            Some(all.into_iter().map(|one| (one.id.clone(), one)).collect())
        };
        let kept = if kind == Kind::Calendar { &self.calendars } else { &self.lists };
        kept.get_or_init(load).as_ref()
    }

    /// The owner may have moved the item somewhere hidden since.
    fn place_now(&self, kind: Kind, id: &str) -> Option<String> {
        match kind {
            Kind::Calendar => Some(self.call.calendar().ok()?.event(id).ok()??.event.calendar_id.clone()),
            Kind::List => Some(self.call.reminders().ok()?.reminder(id).ok()??.list_id.clone()),
        }
    }

    fn in_notes(&self, subject: &Subject) -> Access {
        let hidden = self.call.hidden();
        if hidden.note_folders.is_empty() && hidden.write_only_note_folders.is_empty() {
            return Access::Open;
        }
        let Some(notebook) = self.notebook.get_or_init(|| Notebook::open(self.call).ok()) else {
            return Access::Hidden;
        };
        let folders = subject
            .places
            .iter()
            .map(|id| notebook.guard.folder(id).map_or(Access::Hidden, |folder| folder.access));
        let note = self.call.notes().ok().and_then(|notes| notes.note(&subject.id).ok()?);
        let note =
            note.filter(|note| !hidden.sealed.contains(&note.id)).map(|note| notebook.guard.access(&note));
        folders.chain(note).min().unwrap_or(Access::Hidden)
    }
}
