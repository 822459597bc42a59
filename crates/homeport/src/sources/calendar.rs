//! Wiring.

use std::sync::Arc;

use homeport_core::{Error, Result};

use crate::config::Config;

pub fn events(_: &Config) -> Result<Arc<dyn homeport_core::calendar::CalendarSource>> {
    Err(Error::unavailable("Not set up."))
}

pub fn reminders(_: &Config) -> Result<Arc<dyn homeport_core::reminders::ReminderSource>> {
    Err(Error::unavailable("Not set up."))
}
