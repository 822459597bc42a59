//! Registers each app with the sources that the configuration names.

use std::path::Path;

use homeport_apps::{
    Calendar, Contacts, Messages, Notes, Reminders, RemindersSettings, Shortcuts, VoiceMemos,
};
use homeport_core::Result;
use homeport_gate::policy::PolicyFormat;
use homeport_gate::{Gate, Registry};

use crate::config::Config;
use crate::sources::{calendar, contacts, messages, models, notes, recordings, shortcuts};
use crate::{install, platform};

pub fn gate(config: &Config) -> Result<Gate> {
    Gate::new(config.settings(), registry(config))
}

/// The same whatever the configuration says, so that the policy can be edited while that is broken.
pub fn policy_format(home: &Path) -> PolicyFormat {
    registry(&Config::defaults(home.to_owned())).policy_format().clone()
}

fn registry(config: &Config) -> Registry {
    let (cards, model, home) = (contacts::open(config), models::language_model(config), config.home.clone());
    let routing = RemindersSettings {
        saved_places: config.saved_places(),
        language_model: model.clone(),
        auto_route: config.auto_route(),
    };
    let (transcriber, is_watched) = (models::transcriber(config), config.file.voicememos.watch);
    homeport_apps::registry()
        .app(Calendar::new(calendar::events(config)))
        .app(Reminders::new(calendar::reminders(config), routing))
        .app(Contacts::new(cards.clone(), config.region))
        .app(Notes::new(notes::open(config)))
        .app(Messages::new(messages::open(config), messages::sender(config), cards))
        .app(VoiceMemos::new(recordings::open(config), transcriber, model.clone(), is_watched))
        .app(Shortcuts::new(shortcuts::open(config)))
        .service("localModel", model.map(|model| model as _))
        .checks(move || {
            platform::checks().into_iter().chain([("tailscale", install::tailscale_status(&home))]).collect()
        })
}
