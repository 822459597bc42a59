//! The tool table, in the order that clients list it.

pub(crate) mod agenda;
pub(crate) mod calendar;
pub(crate) mod changes;
pub(crate) mod contacts;
mod derived;
pub(crate) mod messages;
pub(crate) mod notes;
pub(crate) mod organizer;
mod overview;
mod ping;
pub(crate) mod reminders;
mod search;
mod shape;
pub(crate) mod shortcuts;
pub(crate) mod voicememos;

use std::sync::Arc;

use homeport_core::source::App;

use crate::call::Call;
use crate::caller::{Caller, Transport, Unattended};
use crate::server::Server;
use crate::tool::{Entry, Tool};

pub const PING: &str = ping::BridgePing::NAME;

pub fn table() -> impl Iterator<Item = Entry> {
    let groups = [
        search::TOOLS,
        calendar::TOOLS,
        reminders::TOOLS,
        organizer::TOOLS,
        overview::TOOLS,
        contacts::TOOLS,
        notes::TOOLS,
        messages::TOOLS,
        voicememos::TOOLS,
        changes::TOOLS,
        shortcuts::TOOLS,
        ping::TOOLS,
    ];
    groups.into_iter().flatten().copied()
}

pub fn start_jobs(server: &Arc<Server>) {
    let start = |job: fn(&Server)| {
        let server = Arc::clone(server);
        std::thread::spawn(move || job(&server));
    };
    if server.settings.auto_route {
        start(organizer::auto_route);
    }
    if server.settings.watch_recordings {
        start(voicememos::watch);
    }
}

/// Builds what the tools keep on top of an app's source.
pub fn warm(server: &Server, app: App) {
    let caller = Caller::local(Transport::Observer);
    if app == App::Contacts
        && let Ok(directory) = contacts::directory(&Call::new(server, &caller, PING, &Unattended))
    {
        directory.warm();
    }
}
