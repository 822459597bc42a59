//! The Reminders app.

mod attendees;
mod batch;
mod bulk;
mod edit;
mod filter;
mod lists;
mod order;
mod organizer;
mod query;
mod row;
mod search;
mod single;
mod view;

use homeport_gate::Entry;

pub use view::{Reminders, RemindersSettings, RemindersView};

const TOOLS: &[Entry] = &[
    Entry::of::<lists::Lists>(),
    Entry::of::<query::QueryReminders>(),
    Entry::of::<single::Create>(),
    Entry::of::<single::Update>(),
    Entry::of::<single::Complete>(),
    Entry::of::<single::Delete>(),
    Entry::of::<bulk::BulkCreate>(),
    Entry::of::<bulk::BulkUpdate>(),
    Entry::of::<bulk::BulkDelete>(),
    Entry::of::<organizer::Route>(),
    Entry::of::<organizer::Schedule>(),
];
