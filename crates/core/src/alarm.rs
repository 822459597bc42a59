//! Alarms on events and reminders.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Alarm {
    /// Seconds from an event's start or a reminder's due time; negative is before.
    Relative(i64),
    Absolute(Timestamp),
    Location(Place, Proximity),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Place {
    pub title: String,
    pub latitude: f64,
    pub longitude: f64,
    /// In metres.
    pub radius: f64,
}

/// Places are the same when their coordinates agree to five decimals, about a metre.
impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        let near = |one: f64, other: f64| (one * 1e5).round() == (other * 1e5).round();
        near(self.latitude, other.latitude) && near(self.longitude, other.longitude)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Proximity {
    Arrive,
    Leave,
}
