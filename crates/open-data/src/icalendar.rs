//! Events and reminders as iCalendar (RFC 5545), over any store.
//!
//! `line`, `component` and `draft` keep an item's bytes through an edit. `clock`, `zones`, `rule` and `schedule`
//! say when it happens, and `reshape` and `retime` change that. `events` and `todos` are the two sources.

mod alarms;
mod clock;
mod component;
mod draft;
mod engine;
mod event_fields;
mod event_index;
mod events;
mod line;
#[cfg(test)]
mod properties;
mod reshape;
mod retime;
mod revision;
mod rule;
mod rule_text;
mod schedule;
mod todo_fields;
mod todos;
mod zones;

pub use events::Events;
pub use todos::Todos;
