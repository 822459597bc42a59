//! Chooses each app's source from the configuration. Nothing is read until a call needs it.

pub mod calendar;
pub mod contacts;
pub mod messages;
pub mod models;
pub mod notes;
pub mod recordings;
pub mod shortcuts;
pub mod store;

use homeport_server::Sources;

use crate::config::Config;
use crate::{install, platform};

pub fn open(config: &Config) -> Sources {
    let home = config.home.clone();
    Sources {
        calendar: calendar::events(config),
        reminders: calendar::reminders(config),
        contacts: contacts::open(config),
        notes: notes::open(config),
        messages: messages::open(config),
        sender: messages::sender(config),
        recordings: recordings::open(config),
        transcriber: models::transcriber(config),
        language_model: models::language_model(config),
        shortcuts: shortcuts::open(config),
        system_checks: Box::new(move || {
            let mut checks = platform::checks();
            checks.push(("tailscale", install::tailscale_status(&home)));
            checks
        }),
    }
}
