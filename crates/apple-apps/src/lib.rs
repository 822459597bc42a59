//! Every decision about Apple's frameworks and apps, in portable code.
//!
//! The sources here stand on four small traits that mirror macOS call for call: [`event_kit::EventKit`],
//! [`contacts::ContactStore`], [`scripts::ScriptRunner`] and [`access::Privacy`]. The macOS crate implements them
//! with the frameworks, and the tests with fakes that have the frameworks' quirks.

pub mod access;
pub mod calendar;
pub mod components;
pub mod contacts;
pub mod event_kit;
pub mod messages;
pub mod notes;
pub mod reminders;
pub mod scripts;

mod cache;
mod fault;
mod state;
mod worker;

pub use cache::Changes;
pub use fault::{Fault, Outcome};
