//! Alarms on events and reminders.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Moment;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Alarm {
    /// Seconds from an event's start or a reminder's due time; negative is before.
    Relative(i64),
    Absolute(Timestamp),
    Location(Place, Proximity),
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Proximity {
    Arrive,
    Leave,
}

/// A reminder's alarms after its due date changes. A due time alone notifies nobody, so it has an alarm that moves
/// with it, unless an alarm counted from the due time already does.
pub fn following_due(alarms: &[Alarm], old_due: Option<Moment>, new_due: Option<Moment>) -> Vec<Alarm> {
    let at_due = |due: Option<Moment>| match due {
        Some(Moment::At(instant)) => Some(Alarm::Absolute(instant)),
        _ => None,
    };
    let is_relative = |alarm: &Alarm| matches!(alarm, Alarm::Relative(_));
    let old_alarm = at_due(old_due).filter(|alarm| alarms.contains(alarm));
    let mut following = alarms.to_vec();
    following.retain(|alarm| Some(alarm) != old_alarm.as_ref() && (new_due.is_some() || !is_relative(alarm)));
    if old_alarm.is_some() || !alarms.iter().any(is_relative) {
        add_new(&mut following, at_due(new_due));
    }
    following
}

/// Adds the alarms that are not there yet.
pub fn add_new(alarms: &mut Vec<Alarm>, added: impl IntoIterator<Item = Alarm>) {
    for alarm in added {
        if !alarms.contains(&alarm) {
            alarms.push(alarm);
        }
    }
}
