//! Events in a search, and in the overview of a person.

use std::collections::BTreeMap;
use std::rc::Rc;

use homeport_core::Result;
use homeport_core::calendar::{Event, Occurrence};
use homeport_core::search::{Searchable, rank};
use homeport_core::source::Shared;
use homeport_core::text::fold;
use homeport_core::time::{Moment, Window};
use homeport_gate::App;
use homeport_gate::search::{Found, Hits, ItemId, Person, Search};
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::nearest::{around_now, nearest_occurrences};
use super::row::{EventBrief, occurrence_date};
use super::{Calendar, CalendarView};

const MEETINGS_EACH_WAY: usize = 3;

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EventDetails {
    /// Of an event.
    calendar: String,
    /// Of an event that repeats.
    occurrence_date: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Meetings {
    /// Latest first.
    last_meetings: Vec<Meeting>,
    /// Soonest first.
    next_meetings: Vec<Meeting>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Meeting {
    #[serde(flatten)]
    brief: EventBrief,
    location: Option<String>,
}

pub fn hits<'a>(view: CalendarView<'a>, search: &'a Search<'a>) -> Result<Hits<'a, EventDetails>> {
    let (Search { terms, window, lists_changes, wanted, .. }, zone) = (search, search.call.zone());
    let relevance = |event: &Shared<Event>| {
        terms
            .query
            .relevance(event.folded())
            .filter(|_| terms.person.is_none_or(|person| involves(event, person)))
    };
    let rank = |relevance, event: &Event, start: Moment, end: Moment| {
        let (start, end) = (start.start(zone), end.end(zone));
        // One that began earlier and is still going on belongs to the window too.
        let date = if window.overlaps(start, end) { start.max(window.start) } else { start };
        search.rank(relevance, Some(date), event.modified)
    };
    let matches = view.events(|event| {
        let is_candidate = !lists_changes || event.modified.is_some_and(|changed| window.contains(changed));
        is_candidate.then(|| relevance(event))?
    })?;
    let mut series = BTreeMap::new();
    let singles = matches.iter().filter_map(|(event, relevance)| {
        if event.is_recurring {
            series.entry(event.id.as_str()).or_insert((event, *relevance));
            return None;
        }
        Some((rank(*relevance, event, event.start, event.end)?, event))
    });
    let singles = rank::best(singles, *wanted).into_iter();
    let mut found: Vec<_> = singles.map(|(rank, event)| (rank, Occurrence::first(event))).collect();

    // A series is one result, shown as it next occurs, or else last did.
    if let Some((least, _)) = found.get(wanted - 1) {
        series.retain(|_, (_, relevance)| *relevance >= least.relevance);
    }
    let (window, ids) = (if *lists_changes { Window::ALL } else { *window }, series.keys().copied());
    let mut nearest = nearest_occurrences(&view, window, ids.collect(), &|event| relevance(event).is_some())?;
    found.extend(series.into_iter().filter_map(|(id, (event, relevance))| {
        let shown = nearest.remove(id).unwrap_or_else(|| Occurrence::first(event));
        Some((rank(relevance, &shown.event, shown.start, shown.end)?, shown))
    }));

    let view = Rc::new(view);
    Ok(search.best(found, |occurrence| {
        let view = Rc::clone(&view);
        move || Found {
            source: Calendar::ID,
            id: ItemId::Text(occurrence.event.id.clone()),
            title: occurrence.event.title.clone(),
            date: Some(occurrence.start),
            changed: occurrence.event.modified,
            snippet: terms.snippet(&occurrence.event.fields()[1..]),
            details: EventDetails {
                calendar: view.calendars.title_of(&occurrence.event.calendar_id).to_owned(),
                occurrence_date: occurrence_date(&occurrence, zone),
            },
        }
    }))
}

pub fn meetings(view: &CalendarView<'_>, person: &Person) -> Result<Meetings> {
    let (past, coming) =
        around_now(view, MEETINGS_EACH_WAY, &|event| involves(event, person) && event.is_on())?;
    let meeting = |one: &Occurrence| Meeting { brief: view.brief(one), location: one.event.location.clone() };
    Ok(Meetings {
        last_meetings: past.iter().map(meeting).collect(),
        next_meetings: coming.iter().map(meeting).collect(),
    })
}

/// Whether they take part in the event, or it names them.
fn involves(event: &Shared<Event>, person: &Person) -> bool {
    let takes_part = event.attendees.iter().chain(&event.organizer).any(|participant| {
        let address = participant.email.as_deref().unwrap_or_default();
        person.handles.iter().any(|handle| handle.eq_ignore_ascii_case(address))
            || fold(&participant.name) == person.folded_name
    });
    takes_part || person.named_in(event.folded(), || event.fields()).is_some()
}
