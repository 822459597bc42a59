//! Alarms, between EventKit's form and ours.

use homeport_core::alarm::{Alarm, Proximity};

use super::StoredAlarm;

const ENTER: i64 = 1;
const LEAVE: i64 = 2;

impl StoredAlarm {
    /// `None` for a trigger with no coordinates, such as getting into the car.
    pub(crate) fn shown(&self) -> Option<Alarm> {
        Some(match (self.proximity, self.absolute_date) {
            (ENTER, _) => Alarm::Location(self.place.clone()?, Proximity::Arrive),
            (LEAVE, _) => Alarm::Location(self.place.clone()?, Proximity::Leave),
            (_, Some(instant)) => Alarm::Absolute(instant),
            (_, None) => Alarm::Relative(self.relative_offset),
        })
    }

    fn of(alarm: &Alarm) -> Self {
        match alarm {
            Alarm::Relative(seconds) => Self { relative_offset: *seconds, ..Self::default() },
            Alarm::Absolute(instant) => Self { absolute_date: Some(*instant), ..Self::default() },
            Alarm::Location(place, proximity) => Self {
                proximity: if *proximity == Proximity::Arrive { ENTER } else { LEAVE },
                place: Some(place.clone()),
                ..Self::default()
            },
        }
    }
}

pub fn shown(stored: &[StoredAlarm]) -> Vec<Alarm> {
    stored.iter().filter_map(StoredAlarm::shown).collect()
}

/// Alarms that stay are left as they are stored, and so are those that the caller could not see.
pub fn replace(stored: &mut Vec<StoredAlarm>, wanted: &[Alarm]) {
    stored.retain(|alarm| alarm.shown().is_none_or(|alarm| wanted.contains(&alarm)));
    let present = shown(stored);
    stored.extend(wanted.iter().filter(|alarm| !present.contains(alarm)).map(StoredAlarm::of));
}

pub fn missing_from(these: &[StoredAlarm], alarms: &[StoredAlarm]) -> impl Iterator<Item = StoredAlarm> {
    alarms.iter().filter(|alarm| !these.contains(alarm)).cloned()
}
