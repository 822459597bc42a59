//! Records, source traits and pure rules. Knows nothing of I/O, MCP or macOS.

pub mod alarm;
pub mod cache;
pub mod calendar;
pub mod collection;
pub mod contacts;
pub mod journal;
pub mod language_model;
pub mod messages;
pub mod names;
pub mod notes;
pub mod phone;
pub mod recordings;
pub mod recurrence;
pub mod reminders;
pub mod search;
pub mod shortcuts;
pub mod source;
pub mod text;
pub mod time;

mod error;

pub use error::{Error, ErrorKind, OrLog, Result};
