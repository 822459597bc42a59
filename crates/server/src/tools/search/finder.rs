//! Each app's hits for one search, from the same memory and through the same guards as the app's own tools.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use homeport_core::calendar::{Event, Occurrence};
use homeport_core::contacts::Contact;
use homeport_core::notes::Note;
use homeport_core::search::rank::{self, Rank};
use homeport_core::search::{Haystack, Query, Relevance, Searchable, fold_fields};
use homeport_core::source::{App, Shared};
use homeport_core::time::{Moment, Window, render_instant};
use homeport_core::{Result, parallel};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::meetings::nearest_occurrences;
use super::person::Person;
use crate::call::Call;
use crate::tools::agenda::Visible;
use crate::tools::notes::Notebook;
use crate::tools::reminders::Reminders;
use crate::tools::shape::without_empty;
use crate::tools::voicememos::{Memos, ReadableMemo};
use crate::tools::{contacts, messages};

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Calendar,
    Reminders,
    Contacts,
    Notes,
    Messages,
    VoiceMemos,
}

impl Source {
    pub const ALL: [Source; 6] = [
        Source::Calendar,
        Source::Reminders,
        Source::Contacts,
        Source::Notes,
        Source::Messages,
        Source::VoiceMemos,
    ];

    pub fn app(self) -> App {
        match self {
            Source::Calendar => App::Calendar,
            Source::Reminders => App::Reminders,
            Source::Contacts => App::Contacts,
            Source::Notes => App::Notes,
            Source::Messages => App::Messages,
            Source::VoiceMemos => App::VoiceMemos,
        }
    }

    pub fn is_allowed(self, call: &Call<'_>) -> bool {
        call.rights().is_ok_and(|rights| rights.require_app(self.app()).is_ok())
    }
}

/// Makes a result's row. Only the rows that are shown pay for a snippet.
pub type Hit<'a> = Box<dyn Fn() -> Value + 'a>;

type Hits<'a> = Result<Vec<(Rank, Hit<'a>)>>;

#[derive(Clone, Copy)]
pub struct Finder<'a> {
    pub call: &'a Call<'a>,
    /// The query as it was typed.
    pub text: &'a str,
    pub query: &'a Query,
    pub person: Option<&'a Person>,
    pub window: Window,
    /// Whether the window and the order go by when things were last changed, and not by their own dates.
    pub lists_changes: bool,
    /// No source need give more than this many.
    pub wanted: usize,
}

/// What every source's rows share.
struct Row {
    source: Source,
    id: Value,
    title: String,
    date: Option<Moment>,
    changed: Option<Timestamp>,
    snippet: String,
}

impl<'a> Finder<'a> {
    pub fn hits(self, source: Source) -> Hits<'a> {
        match source {
            Source::Calendar => self.events(),
            Source::Reminders => self.reminders(),
            Source::Contacts => self.contacts(),
            Source::Notes => self.notes(),
            Source::Messages => self.messages(),
            Source::VoiceMemos => self.recordings(),
        }
    }

    fn events(self) -> Hits<'a> {
        let (calendars, all) = (Rc::new(Visible::calendars(self.call)?), self.call.calendar()?.events()?);
        calendars.pass_on(self.call, &all.warnings);
        let (Finder { query, person, window, lists_changes, .. }, visible) = (self, &*calendars);
        let relevance = |event: &Shared<Event>| {
            query.relevance(event.folded()).filter(|_| {
                person.is_none_or(|person| person.is_in(event)) && visible.get(&event.calendar_id).is_some()
            })
        };
        let rank = |relevance, event: &Event, start: Moment, end: Moment| {
            let (start, end) = (start.start(self.call.zone()), end.end(self.call.zone()));
            // One that began earlier and is still going on belongs to the window too.
            let date = if self.window.overlaps(start, end) { start.max(self.window.start) } else { start };
            self.rank(relevance, Some(date), event.modified)
        };
        let matches = parallel::filter_map(&all.items, |event| {
            let is_candidate =
                !lists_changes || event.modified.is_some_and(|changed| window.contains(changed));
            Some((event, is_candidate.then(|| relevance(event))??))
        });
        let mut series = BTreeMap::new();
        let singles = matches.into_iter().filter_map(|(event, relevance)| {
            if event.is_recurring {
                series.entry(event.id.as_str()).or_insert((event, relevance));
                return None;
            }
            Some((rank(relevance, event, event.start, event.end)?, event))
        });
        let mut found: Vec<_> = rank::best(singles, self.wanted)
            .into_iter()
            .map(|(rank, event)| (rank, Occurrence::first(event)))
            .collect();

        // A series is one result, shown as it next occurs, or else last did.
        if let Some((least, _)) = found.get(self.wanted - 1) {
            series.retain(|_, (_, relevance)| *relevance >= least.relevance);
        }
        let (window, ids) =
            (if self.lists_changes { Window::ALL } else { self.window }, series.keys().copied());
        let mut nearest = nearest_occurrences(self.call, &calendars, window, ids.collect(), &|event| {
            relevance(event).is_some()
        })?;
        found.extend(series.into_iter().filter_map(|(id, (event, relevance))| {
            let shown = nearest.remove(id).unwrap_or_else(|| Occurrence::first(event));
            Some((rank(relevance, &shown.event, shown.start, shown.end)?, shown))
        }));

        Ok(self.best(found, |Occurrence { event, start, original_start, .. }| {
            let calendars = Rc::clone(&calendars);
            move || {
                let snippet = self.snippet(&event.fields()[1..]);
                let (id, title, changed) = (json!(event.id), event.title.clone(), event.modified);
                let slot = event.is_recurring.then(|| original_start.render(self.call.zone()));
                self.render(
                    Row { source: Source::Calendar, id, title, date: Some(start), changed, snippet },
                    json!({ "calendar": calendars.title_of(&event.calendar_id), "occurrenceDate": slot }),
                )
            }
        }))
    }

    fn reminders(self) -> Hits<'a> {
        let lists = Rc::new(Visible::lists(self.call)?);
        let all = Reminders::open(self.call, &lists)?;
        let found = all.visible(|_| true).filter_map(|reminder| {
            let relevance = self.relevance(reminder.folded(), || reminder.fields())?;
            let date = reminder.due.or(reminder.completion_date.or(reminder.modified).map(Moment::At));
            let instant = date.map(|date| date.start(self.call.zone()));
            Some((self.rank(relevance, instant, reminder.modified)?, (reminder, date)))
        });
        Ok(self.best(found, |(reminder, date)| {
            let (reminder, lists) = (reminder.clone(), Rc::clone(&lists));
            move || {
                let snippet = self.snippet(&reminder.fields()[1..]);
                let (id, title, changed) = (json!(reminder.id), reminder.title.clone(), reminder.modified);
                self.render(
                    Row { source: Source::Reminders, id, title, date, changed, snippet },
                    json!({ "list": lists.title_of(&reminder.list_id), "completed": reminder.completed }),
                )
            }
        }))
    }

    fn contacts(self) -> Hits<'a> {
        let directory = contacts::directory_with_warnings(self.call)?;
        let mut found = if self.query.is_empty() {
            directory.all().collect()
        } else {
            directory.search(&self.text.replace(['"', '“', '”'], " "))?
        };
        found.retain(|contact| {
            self.person.is_none_or(|person| person.card.as_ref().is_some_and(|card| card.id == contact.id))
        });
        let found = found.into_iter().filter_map(|contact| {
            // The directory also finds numbers in other formats and names without their punctuation.
            let as_written =
                (!self.query.is_empty()).then(|| self.query.relevance(&fold_fields(&card_fields(contact))));
            let relevance = as_written
                .flatten()
                .or((!self.text.contains(['"', '“'])).then(|| self.query.best_untitled_relevance()))?;
            Some((self.rank(relevance, contact.modified, contact.modified)?, contact))
        });
        Ok(self.best(found, |contact| {
            let contact = contact.clone();
            move || {
                let (date, snippet) =
                    (contact.modified.map(Moment::At), self.snippet(&card_fields(&contact)[1..]));
                let (id, title) = (json!(contact.id), contact.name.clone());
                self.render(
                    Row { source: Source::Contacts, id, title, date, changed: None, snippet },
                    json!({}),
                )
            }
        }))
    }

    fn notes(self) -> Hits<'a> {
        let notebook = Rc::new(Notebook::open(self.call)?);
        let all = notebook.listed(true)?;
        let rank = |note: &Note, relevance| self.rank(relevance, note.modified, note.modified);
        let mut notes: Vec<_> = notebook.guard.readable(&all, |folder| !folder.is_trash).collect();
        if self.window != Window::ALL {
            notes.retain(|note| rank(note, Relevance::default()).is_some());
        }
        let Finder { query, person, .. } = self;
        let matches = parallel::filter_map(&notes, |note| {
            Some((*note, relevance_to(query, person, note.folded(), || note.fields())?))
        });
        let found = matches.into_iter().filter_map(|(note, relevance)| Some((rank(note, relevance)?, note)));
        Ok(self.best(found, |note| {
            let (note, notebook) = (note.clone(), Rc::clone(&notebook));
            move || {
                let excerpt = notebook.excerpt(&note, self.sought_in(note.folded(), &note.title));
                let snippet = excerpt.map(|preview| preview.snippet).unwrap_or_default();
                let (id, title, date) = (json!(note.id), note.title.clone(), note.modified.map(Moment::At));
                let folder = notebook.guard.folder(&note.folder_id).map(|guarded| guarded.folder.full_name());
                self.render(
                    Row { source: Source::Notes, id, title, date, changed: None, snippet },
                    json!({ "folder": folder, "locked": note.locked.then_some(true) }),
                )
            }
        }))
    }

    fn messages(self) -> Hits<'a> {
        let handles = self.person.map(|person| person.handles.as_slice());
        let best = messages::best(self.call, self.query, handles, self.window, self.wanted)?;
        let viewer = LazyCell::new(|| Rc::new(messages::Viewer::new(self.call)));
        let found = best.into_iter().filter_map(|(relevance, message)| {
            let edited = message.content.edited.filter(|edited| self.window.contains(*edited));
            Some((
                self.rank(relevance, Some(message.date), edited.or(Some(message.date)))?,
                (message, edited),
            ))
        });
        Ok(self.best(found, |(message, changed)| {
            let viewer = Rc::clone(&viewer);
            move || {
                let (title, snippet) = (viewer.title(&message), message.content.snippet(self.query));
                let (id, date) = (json!(message.id), Some(Moment::At(message.date)));
                self.render(
                    Row { source: Source::Messages, id, title, date, changed, snippet },
                    json!({ "direction": if message.is_from_me { "sent" } else { "received" } }),
                )
            }
        }))
    }

    fn recordings(self) -> Hits<'a> {
        let found = Memos::open(self.call)?.searchable().into_iter().filter_map(|memo| {
            let said = memo.transcript.as_ref().map_or("", |transcript| transcript.folded());
            let fields = || {
                memo.transcript.iter().flat_map(|said| said.fields()).chain(memo.recording.fields()).collect()
            };
            let relevance = self.relevance(&[memo.recording.folded(), said].concat(), fields)?;
            Some((self.rank(relevance, Some(memo.recording.date), Some(memo.recording.date))?, memo))
        });
        Ok(self.best(found, |ReadableMemo { recording, transcript }| {
            move || {
                let title = recording.title.clone().unwrap_or_else(|| recording.file.clone());
                let snippet =
                    self.snippet(&transcript.as_ref().map(|said| said.fields()).unwrap_or_default());
                let (id, date) = (json!(recording.id), Some(Moment::At(recording.date)));
                self.render(
                    Row { source: Source::VoiceMemos, id, title, date, changed: None, snippet },
                    json!({}),
                )
            }
        }))
    }

    /// Only what may be shown is made into a hit.
    fn best<T, MakeRow: Fn() -> Value + 'a>(
        self,
        found: impl IntoIterator<Item = (Rank, T)>,
        hit: impl Fn(T) -> MakeRow,
    ) -> Vec<(Rank, Hit<'a>)> {
        let best = rank::best(found, self.wanted).into_iter();
        best.map(|(rank, one)| (rank, Box::new(hit(one)) as Hit<'a>)).collect()
    }

    fn relevance<'t>(self, folded: &impl Haystack, fields: impl Fn() -> Vec<&'t str>) -> Option<Relevance> {
        relevance_to(self.query, self.person, folded, fields)
    }

    /// `None` outside the window. Something with no date is only in a window that has no bounds.
    fn rank(self, relevance: Relevance, date: Option<Timestamp>, changed: Option<Timestamp>) -> Option<Rank> {
        let date = if self.lists_changes { changed } else { date };
        let distance = date.map_or(u64::MAX, |date| date.as_second().abs_diff(self.call.now().as_second()));
        date.map_or(self.window == Window::ALL, |date| self.window.contains(date))
            .then_some(Rank { relevance, seconds_from_now: Reverse(distance) })
    }

    /// What a snippet should show: the query, or without one the person's name.
    fn sought_in(self, folded: &impl Haystack, text: &str) -> &'a Query {
        self.person
            .filter(|_| self.query.is_empty())
            .and_then(|person| person.named_in(folded, || vec![text]))
            .unwrap_or(self.query)
    }

    fn snippet(self, fields: &[&str]) -> String {
        let text = fields.iter().filter(|field| !field.is_empty()).copied().collect::<Vec<_>>().join(" · ");
        self.sought_in(&fold_fields(&[&text]), &text).snippet(&text)
    }

    fn render(self, row: Row, mut view: Value) -> Value {
        let zone = self.call.zone();
        view["changed"] =
            row.changed.filter(|_| self.lists_changes).map(|changed| render_instant(changed, zone)).into();
        view["date"] = row.date.map(|date| date.render(zone)).into();
        let mut view = without_empty(view);
        view["source"] = row.source.app().name().into();
        view["id"] = row.id;
        view["snippet"] =
            if row.snippet.is_empty() { self.query.snippet(&row.title) } else { row.snippet }.into();
        view["title"] = row.title.into();
        view
    }
}

fn relevance_to<'t>(
    query: &Query,
    person: Option<&Person>,
    folded: &impl Haystack,
    fields: impl Fn() -> Vec<&'t str>,
) -> Option<Relevance> {
    query.relevance(folded).filter(|_| person.is_none_or(|person| person.named_in(folded, fields).is_some()))
}

fn card_fields(contact: &Contact) -> Vec<&str> {
    let texts =
        [&contact.name, &contact.nickname, &contact.job_title, &contact.department, &contact.organization];
    texts
        .into_iter()
        .chain(contact.phones.iter().chain(&contact.emails).map(|each| &each.value))
        .map(String::as_str)
        .collect()
}
