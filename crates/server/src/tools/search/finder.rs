//! Each app's hits for one search, from the same memory and through the same guards as the app's own tools.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::rc::Rc;

use homeport_core::calendar::{Event, Occurrence};
use homeport_core::contacts::Contact;
use homeport_core::notes::Note;
use homeport_core::search::rank::Standing;
use homeport_core::search::{Folded, Query, Relevance, Searchable, fold_fields};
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
use crate::tools::voicememos::Memos;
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
        App::ALL[self as usize]
    }

    pub fn is_allowed(self, call: &Call<'_>) -> bool {
        call.rights().is_ok_and(|rights| rights.require_app(self.app()).is_ok())
    }
}

/// Makes a result's row. Only the rows that are shown pay for a snippet.
pub type Hit<'a> = Box<dyn Fn() -> Value + 'a>;

type Hits<'a> = Result<Vec<(Standing, Hit<'a>)>>;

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
        let relevance = |event: &Shared<Event>| {
            let relevance = self.query.relevance(event.folded())?;
            (calendars.get(&event.calendar_id).is_some()
                && self.person.is_none_or(|person| person.is_in(event)))
            .then_some(relevance)
        };
        let (mut found, mut series) = (Vec::new(), HashMap::new());
        for (event, relevance) in all.items.iter().filter_map(|event| Some((event, relevance(event)?))) {
            let first = Occurrence {
                event: event.clone(),
                start: event.start,
                end: event.end,
                original_start: event.start,
            };
            if !event.is_recurring {
                found.push((first, relevance));
            } else if !self.lists_changes
                || event.modified.is_some_and(|changed| self.window.contains(changed))
            {
                series.entry(event.id.as_str()).or_insert((first, relevance));
            }
        }
        // A series is one result, shown as it next occurs, or else last did.
        let window = if self.lists_changes { Window::ALL } else { self.window };
        let mut nearest =
            nearest_occurrences(self.call, &calendars, window, series.keys().copied().collect(), &|event| {
                relevance(event).is_some()
            })?;
        let mut series: Vec<_> = series.into_iter().collect();
        series.sort_unstable_by_key(|(id, _)| *id);
        found.extend(
            series
                .into_iter()
                .map(|(id, (first, relevance))| (nearest.remove(id).unwrap_or(first), relevance)),
        );

        let zone = self.call.zone();
        let hit = |(occurrence, relevance): (Occurrence, Relevance)| {
            let (event, start) = (occurrence.event.clone(), occurrence.start.start(zone));
            // One that began earlier and is still going on belongs to the window too.
            let date = if self.window.overlaps(start, occurrence.end.end(zone)) {
                start.max(self.window.start)
            } else {
                start
            };
            let standing = self.standing(relevance, Some(date), event.modified)?;
            let calendars = Rc::clone(&calendars);
            let row = move || {
                let snippet = self.snippet(&event.fields()[1..]);
                let row = Row {
                    source: Source::Calendar,
                    id: json!(event.id),
                    title: event.title.clone(),
                    date: Some(occurrence.start),
                    changed: event.modified,
                    snippet,
                };
                let slot = event.is_recurring.then(|| occurrence.original_start.render(zone));
                self.render(
                    row,
                    json!({ "calendar": calendars.title_of(&event.calendar_id), "occurrenceDate": slot }),
                )
            };
            Some((standing, Box::new(row) as Hit<'a>))
        };
        Ok(found.into_iter().filter_map(hit).collect())
    }

    fn reminders(self) -> Hits<'a> {
        let lists = Rc::new(Visible::lists(self.call)?);
        let all = Reminders::open(self.call, &lists)?;
        let hits = all.visible(|_| true).filter_map(|reminder| {
            let relevance = self.relevance(reminder.folded(), || reminder.fields())?;
            let date = reminder.due.or(reminder.completion_date.or(reminder.modified).map(Moment::At));
            let standing =
                self.standing(relevance, date.map(|date| date.start(self.call.zone())), reminder.modified)?;
            let (reminder, lists) = (reminder.clone(), Rc::clone(&lists));
            let row = move || {
                let snippet = self.snippet(&reminder.fields()[1..]);
                let row = Row {
                    source: Source::Reminders,
                    id: json!(reminder.id),
                    title: reminder.title.clone(),
                    date,
                    changed: reminder.modified,
                    snippet,
                };
                self.render(
                    row,
                    json!({ "list": lists.title_of(&reminder.list_id), "completed": reminder.completed }),
                )
            };
            Some((standing, Box::new(row) as Hit<'a>))
        });
        Ok(hits.collect())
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
        let hits = found.into_iter().cloned().filter_map(|contact| {
            // The directory also finds numbers in other formats and names without their punctuation.
            let as_written =
                (!self.query.is_empty()).then(|| self.query.relevance(&fold_fields(&card_fields(&contact))));
            let relevance = as_written
                .flatten()
                .or((!self.text.contains(['"', '“'])).then(|| self.query.best_untitled_relevance()))?;
            let standing = self.standing(relevance, contact.modified, contact.modified)?;
            let row = move || {
                let (date, snippet) =
                    (contact.modified.map(Moment::At), self.snippet(&card_fields(&contact)[1..]));
                self.render(
                    Row {
                        source: Source::Contacts,
                        id: json!(contact.id),
                        title: contact.name.clone(),
                        date,
                        changed: None,
                        snippet,
                    },
                    json!({}),
                )
            };
            Some((standing, Box::new(row) as Hit<'a>))
        });
        Ok(hits.collect())
    }

    fn notes(self) -> Hits<'a> {
        let notebook = Rc::new(Notebook::open(self.call)?);
        let all = notebook.listed(true)?;
        let Finder { query, person, .. } = self;
        let is_candidate = |note: &&Shared<Note>| {
            query.may_match(note.folded())
                && self.standing(Relevance::default(), note.modified, note.modified).is_some()
        };
        let notes: Vec<_> =
            notebook.guard.readable(&all, |folder| !folder.is_trash).filter(is_candidate).collect();
        let relevances =
            parallel::map(&notes, |note| relevance_to(query, person, note.folded(), || note.fields()));
        let hits = notes.into_iter().zip(relevances).filter_map(|(note, relevance)| {
            let standing = self.standing(relevance?, note.modified, note.modified)?;
            let (note, notebook) = (note.clone(), Rc::clone(&notebook));
            let row = move || {
                let snippet = notebook
                    .excerpt(&note, self.sought_in(note.folded(), &note.title))
                    .map(|preview| preview.snippet)
                    .unwrap_or_default();
                let row = Row {
                    source: Source::Notes,
                    id: json!(note.id),
                    title: note.title.clone(),
                    date: note.modified.map(Moment::At),
                    changed: None,
                    snippet,
                };
                let folder = notebook.guard.folder(&note.folder_id).map(|guarded| guarded.folder.full_name());
                self.render(row, json!({ "folder": folder, "locked": note.locked.then_some(true) }))
            };
            Some((standing, Box::new(row) as Hit<'a>))
        });
        Ok(hits.collect())
    }

    fn messages(self) -> Hits<'a> {
        let handles = self.person.map(|person| person.handles.as_slice());
        let best = messages::best(self.call, self.query, handles, self.window, self.wanted)?;
        let viewer = (!best.is_empty()).then(|| Rc::new(messages::Viewer::new(self.call)));
        let hits = best.into_iter().filter_map(|(relevance, message)| {
            let (viewer, edited) =
                (viewer.clone()?, message.content.edited.filter(|edited| self.window.contains(*edited)));
            let standing = self.standing(relevance, Some(message.date), edited.or(Some(message.date)))?;
            let row = move || {
                let (title, snippet) = (viewer.title(&message), message.content.snippet(self.query));
                let row = Row {
                    source: Source::Messages,
                    id: json!(message.id),
                    title,
                    date: Some(Moment::At(message.date)),
                    changed: edited,
                    snippet,
                };
                self.render(row, json!({ "direction": if message.is_from_me { "sent" } else { "received" } }))
            };
            Some((standing, Box::new(row) as Hit<'a>))
        });
        Ok(hits.collect())
    }

    fn recordings(self) -> Hits<'a> {
        let hits = Memos::open(self.call)?.searchable().into_iter().filter_map(|memo| {
            let (recording, transcript) = (memo.recording, memo.transcript);
            let said = transcript.as_ref().map_or("", |transcript| transcript.folded());
            let folded = Folded::unsketched([recording.folded(), said].concat());
            let standing = self.standing(
                self.relevance(&folded, || {
                    transcript
                        .iter()
                        .flat_map(|transcript| transcript.fields())
                        .chain(recording.fields())
                        .collect()
                })?,
                Some(recording.date),
                Some(recording.date),
            )?;
            let row = move || {
                let title = recording.title.clone().unwrap_or_else(|| recording.file.clone());
                let snippet = self
                    .snippet(&transcript.as_ref().map(|transcript| transcript.fields()).unwrap_or_default());
                self.render(
                    Row {
                        source: Source::VoiceMemos,
                        id: json!(recording.id),
                        title,
                        date: Some(Moment::At(recording.date)),
                        changed: None,
                        snippet,
                    },
                    json!({}),
                )
            };
            Some((standing, Box::new(row) as Hit<'a>))
        });
        Ok(hits.collect())
    }

    fn relevance<'t>(self, folded: &Folded, fields: impl Fn() -> Vec<&'t str>) -> Option<Relevance> {
        relevance_to(self.query, self.person, folded, fields)
    }

    /// `None` outside the window. Something with no date is only in a window that has no bounds.
    fn standing(
        self,
        relevance: Relevance,
        date: Option<Timestamp>,
        changed: Option<Timestamp>,
    ) -> Option<Standing> {
        let date = if self.lists_changes { changed } else { date };
        let distance = date.map_or(u64::MAX, |date| date.as_second().abs_diff(self.call.now().as_second()));
        date.map_or(self.window == Window::ALL, |date| self.window.contains(date))
            .then_some(Standing { relevance, seconds_from_now: Reverse(distance) })
    }

    /// What a snippet should show: the query, or without one the person's name.
    fn sought_in(self, folded: &Folded, text: &str) -> &'a Query {
        self.person
            .filter(|_| self.query.is_empty())
            .and_then(|person| person.named_in(folded, || vec![text]))
            .unwrap_or(self.query)
    }

    fn snippet(self, fields: &[&str]) -> String {
        let text = fields.iter().filter(|field| !field.is_empty()).copied().collect::<Vec<_>>().join(" · ");
        self.sought_in(&Folded::unsketched(fold_fields(&[&text])), &text).snippet(&text)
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
    folded: &Folded,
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
