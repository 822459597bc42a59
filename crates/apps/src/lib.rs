//! One module for each app, with its view, tools, planners and jobs, and the tools that span apps. Knows nothing of
//! MCP, nor which source an app was given.

mod across;
mod agenda;
mod calendar;
mod contacts;
mod copies;
mod guidance;
mod messages;
mod notes;
mod ordered;
mod reminders;
pub mod selftest;
mod shortcuts;
mod voicememos;

use homeport_gate::Registry;

pub use calendar::Calendar;
pub use contacts::Contacts;
pub use messages::Messages;
pub use notes::Notes;
pub use reminders::{Reminders, RemindersSettings};
pub use shortcuts::{ALLOWED_SHORTCUTS, Shortcuts};
pub use voicememos::VoiceMemos;

/// The tools across apps, to which the apps are then added.
pub fn registry() -> Registry {
    Registry::default().tools(across::TOOLS).guidance(guidance::INSTRUCTIONS, guidance::PROMPTS)
}
