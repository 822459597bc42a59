//! The Messages app.

mod places;
mod query;
mod row;
mod search;
mod send;
mod view;

use homeport_gate::Entry;

pub use view::{Messages, MessagesView};

const TOOLS: &[Entry] = &[Entry::of::<query::MessagesQuery>(), Entry::of::<send::MessagesSend>()];
