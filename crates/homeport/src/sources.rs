//! Chooses each app's source from the configuration. Nothing is read until a call needs it.

pub mod calendar;
pub mod contacts;
pub mod messages;
pub mod models;
pub mod notes;
pub mod recordings;
pub mod shortcuts;
pub mod store;
