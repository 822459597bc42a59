//! The Messages tools, and what the tools that span apps need of Messages.

mod hiding;
mod query;
mod send;
mod view;

use homeport_core::Result;
use homeport_core::messages::{Message, Selection, Who};
use homeport_core::search::{Query, Relevance};
use homeport_core::time::Window;
use serde_json::Value;

use crate::call::Call;
use crate::tool::Entry;
use hiding::hidden;
pub use view::Viewer;

pub const TOOLS: &[Entry] = &[Entry::of::<query::MessagesQuery>(), Entry::of::<send::MessagesSend>()];

/// The best `limit` matches, by relevance and then recency. With an empty query, the messages last written or edited
/// in the window. `handles` keeps only what was exchanged with that person.
pub fn best(
    call: &Call<'_>,
    query: &Query,
    handles: Option<&[String]>,
    window: Window,
    limit: usize,
) -> Result<Vec<(Relevance, Message)>> {
    let (source, hidden) = (call.messages()?, hidden(call)?);
    let selection =
        Selection { who: handles.map(Who::Handles), window, query: Some(query), ..Selection::all(&hidden) };
    source.best(&selection, limit)
}

/// The latest messages with one person, over all their numbers and addresses, as `messages_query` shows them.
pub fn latest_with(call: &Call<'_>, handles: &[String], limit: usize) -> Result<Vec<Value>> {
    let (source, hidden) = (call.messages()?, hidden(call)?);
    let selection = Selection { who: Some(Who::Handles(handles)), ..Selection::all(&hidden) };
    let viewer = Viewer::new(call);
    Ok(source
        .latest(&selection, None, limit)?
        .messages
        .iter()
        .map(|message| viewer.view(message, None))
        .collect())
}
