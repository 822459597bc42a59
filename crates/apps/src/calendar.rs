//! The Calendar app.

mod availability;
mod calendars;
mod create;
mod delete;
mod free_time;
mod meetings;
mod nearest;
mod overlaps;
mod query;
mod row;
mod search;
mod series;
mod times;
mod update;
mod view;

use homeport_gate::Entry;

pub use view::{Calendar, CalendarView};

const TOOLS: &[Entry] = &[
    Entry::of::<calendars::Calendars>(),
    Entry::of::<query::QueryEvents>(),
    Entry::of::<availability::FindAvailability>(),
    Entry::of::<create::CreateEvent>(),
    Entry::of::<update::UpdateEvent>(),
    Entry::of::<delete::DeleteEvent>(),
];
