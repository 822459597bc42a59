//! The calendar and reminder sources: iCalendar in a folder or on a DAV server, or else EventKit.

use std::sync::Arc;

use homeport_core::calendar::CalendarSource;
use homeport_core::reminders::ReminderSource;
use homeport_core::{Error, Result};
use homeport_open_data::icalendar::{Events, Todos};
use homeport_open_data::library::Library;
use homeport_open_data::store::Content;

use super::store;
use crate::config::{self, Config};
use crate::platform;

pub fn events(config: &Config) -> Result<Arc<dyn CalendarSource>> {
    let zone = config.zone.clone();
    match store::open(config, Content::Events)? {
        Some(store) => Ok(Arc::new(Library::new(store, Events::new(zone)))),
        None => platform::calendar(zone).ok_or_else(|| needs_a_mac("calendar")),
    }
}

pub fn reminders(config: &Config) -> Result<Arc<dyn ReminderSource>> {
    let zone = config.zone.clone();
    match store::open(config, Content::Todos)? {
        Some(store) => Ok(Arc::new(Library::new(store, Todos::new(zone)))),
        None => platform::reminders(zone).ok_or_else(|| needs_a_mac("reminders")),
    }
}

fn needs_a_mac(section: &str) -> Error {
    let file = config::FILE_NAME;
    Error::unavailable(format!(
        r#"[{section}] in {file}: source "apple" needs a Mac. Use "folder" or "dav"."#
    ))
}
