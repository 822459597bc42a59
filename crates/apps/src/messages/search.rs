//! Messages in a search, and in the overview of a person.

use std::cell::LazyCell;
use std::rc::Rc;

use homeport_core::Result;
use homeport_core::messages::{Selection, Who};
use homeport_core::time::Moment;
use homeport_gate::App;
use homeport_gate::search::{Found, Hits, ItemId, Person, Search};
use schemars::JsonSchema;
use serde::Serialize;

use super::row::{Direction, MessageRow, Rows};
use super::{Messages, MessagesView};

#[derive(Serialize, JsonSchema)]
pub struct MessageDetails {
    /// Of a message.
    direction: Direction,
}

#[derive(Serialize, JsonSchema)]
pub struct MessagesAbout {
    /// Over all their numbers and addresses, newest first.
    messages: Vec<MessageRow>,
}

pub fn hits<'a>(view: &MessagesView<'_>, search: &'a Search<'a>) -> Result<Hits<'a, MessageDetails>> {
    let (query, window) = (&search.terms.query, search.window);
    let who = search.terms.person.map(|person| Who::Handles(&person.handles));
    let best = view.best(Selection { who, window, query: Some(query), ..view.all() }, search.wanted)?;
    let found = best.into_iter().filter_map(|(relevance, message)| {
        let edited = message.content.edited.filter(|edited| window.contains(*edited));
        Some((search.rank(relevance, Some(message.date), edited.or(Some(message.date)))?, (message, edited)))
    });
    let rows = LazyCell::new(|| Rc::new(Rows::new(search.call)));
    Ok(search.best(found, |(message, changed)| {
        let rows = Rc::clone(&rows);
        move || Found {
            source: Messages::ID,
            id: ItemId::Number(message.id),
            title: rows.title(&message),
            date: Some(Moment::At(message.date)),
            changed,
            snippet: message.content.snippet(query),
            details: MessageDetails { direction: Direction::of(&message) },
        }
    }))
}

pub fn about(view: &MessagesView<'_>, person: &Person, limit: usize) -> Result<MessagesAbout> {
    let latest =
        view.latest(Selection { who: Some(Who::Handles(&person.handles)), ..view.all() }, None, limit)?;
    let rows = Rows::new(view.call);
    Ok(MessagesAbout { messages: latest.messages.iter().map(|message| rows.row(message, None)).collect() })
}
