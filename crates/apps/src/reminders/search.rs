//! Reminders in a search, and in the overview of a person.

use homeport_core::Result;
use homeport_core::search::Searchable;
use homeport_core::time::Moment;
use homeport_gate::App;
use homeport_gate::search::{Found, Hits, ItemId, Person, Row, Search};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Reminders, RemindersView};

#[derive(Serialize, JsonSchema)]
pub struct ReminderDetails {
    /// Of a reminder.
    list: String,
    /// Of a reminder.
    completed: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct RemindersAbout {
    reminders: Vec<Row<ReminderDetails>>,
}

pub fn hits<'a>(view: &RemindersView<'_>, search: &'a Search<'a>) -> Result<Hits<'a, ReminderDetails>> {
    let found = view.by_due(|_| true)?.filter_map(|reminder| {
        let relevance = search.terms.relevance(reminder.folded(), || reminder.fields())?;
        let date = reminder.due.or(reminder.completion_date.or(reminder.modified).map(Moment::At));
        let instant = date.map(|date| date.start(view.call.zone()));
        Some((search.rank(relevance, instant, reminder.modified)?, (reminder, date)))
    });
    Ok(search.best(found, |(reminder, date)| {
        let (reminder, list) = (reminder.clone(), view.list_title(reminder));
        move || Found {
            source: Reminders::ID,
            id: ItemId::Text(reminder.id.clone()),
            title: reminder.title.clone(),
            date,
            changed: reminder.modified,
            snippet: search.terms.snippet(&reminder.fields()[1..]),
            details: ReminderDetails { list: list.clone(), completed: reminder.completed },
        }
    }))
}

pub fn about(view: &RemindersView<'_>, person: &Person, limit: usize) -> Result<RemindersAbout> {
    let search = Search::about(view.call, person, limit)?;
    Ok(RemindersAbout { reminders: search.rows(hits(view, &search)?) })
}
