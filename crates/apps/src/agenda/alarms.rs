//! Alarms as callers give, edit and see them.

use homeport_core::alarm::{Alarm, Place, Proximity, add_new};
use homeport_core::time::render_instant;
use homeport_core::{Error, Result};
use homeport_gate::Call;
use homeport_gate::results::list;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields;
use super::locations::{Location, SavedPlaces};

const MAX_GIVEN: usize = 20;
const MAX_OFFSET_SECONDS: u64 = 5 * 366 * 86_400;

#[derive(Serialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum AlarmRow {
    Relative {
        /// Seconds; negative is before.
        relative_offset: i64,
    },
    Absolute {
        absolute_date: String,
    },
    Location {
        location: Place,
        proximity: Proximity,
    },
}

pub fn rows(alarms: &[Alarm], zone: &TimeZone) -> Option<Vec<AlarmRow>> {
    list(alarms.iter().cloned().map(|alarm| match alarm {
        Alarm::Relative(relative_offset) => AlarmRow::Relative { relative_offset },
        Alarm::Absolute(instant) => AlarmRow::Absolute { absolute_date: render_instant(instant, zone) },
        Alarm::Location(location, proximity) => AlarmRow::Location { location, proximity },
    }))
}

/// `zone` reads times that have no offset.
pub fn checked<A: GivenAlarm>(given: Vec<A>, saved: &A::Saved<'_>, zone: &TimeZone) -> Result<Vec<Alarm>> {
    if given.len() > MAX_GIVEN {
        return Err(Error::invalid(format!("That is over the limit of {MAX_GIVEN} alarms. Give fewer.")));
    }
    let mut alarms = Vec::new();
    for alarm in given {
        add_new(&mut alarms, [alarm.checked(saved, zone)?]);
    }
    Ok(alarms)
}

pub trait GivenAlarm {
    /// Where the names that it may use are kept.
    type Saved<'a>;

    fn checked(self, saved: &Self::Saved<'_>, zone: &TimeZone) -> Result<Alarm>;
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TimeAlarm {
    /// Seconds; negative is before.
    relative_offset: Option<i64>,
    absolute_date: Option<String>,
}

impl GivenAlarm for TimeAlarm {
    type Saved<'a> = ();

    fn checked(self, (): &(), zone: &TimeZone) -> Result<Alarm> {
        match (self.relative_offset, fields::date("absoluteDate", self.absolute_date.as_deref())?) {
            (Some(seconds), None) if seconds.unsigned_abs() > MAX_OFFSET_SECONDS => {
                Err(Error::invalid("Invalid `relativeOffset`: it is in seconds, and at most five years."))
            }
            (Some(seconds), None) => Ok(Alarm::Relative(seconds)),
            (None, Some(date)) => Ok(Alarm::Absolute(date.moment(zone).start(zone))),
            _ => Err(not_exactly_one()),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ReminderAlarm {
    #[serde(flatten)]
    time: TimeAlarm,
    /// Coordinates, or a saved place's name.
    location: Option<Location>,
    /// arrive (default) or leave.
    proximity: Option<String>,
}

impl GivenAlarm for ReminderAlarm {
    type Saved<'a> = SavedPlaces<'a>;

    fn checked(self, saved: &SavedPlaces<'_>, zone: &TimeZone) -> Result<Alarm> {
        let Some(location) = self.location else {
            return match self.proximity {
                Some(_) => Err(Error::invalid("`proximity` goes only with `location`.")),
                None => self.time.checked(&(), zone),
            };
        };
        if self.time.relative_offset.is_some() || self.time.absolute_date.is_some() {
            return Err(not_exactly_one());
        }
        let proximity = match self.proximity.map(|word| word.trim().to_lowercase()).as_deref() {
            None | Some("arrive" | "arriving" | "enter") => Proximity::Arrive,
            Some("leave" | "leaving" | "depart") => Proximity::Leave,
            Some(_) => return Err(Error::invalid("Invalid `proximity`: it must be arrive or leave.")),
        };
        Ok(Alarm::Location(location.place(saved)?, proximity))
    }
}

fn not_exactly_one() -> Error {
    Error::invalid("An alarm takes exactly one of relativeOffset, absoluteDate or, on a reminder, location.")
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AlarmEdits<A> {
    #[serde(default)]
    clear_alarms: bool,
    /// Replaces all; needs confirmReplace.
    set_alarms: Option<Vec<A>>,
    #[serde(default)]
    confirm_replace: bool,
    remove_alarms: Option<Vec<A>>,
    add_alarms: Option<Vec<A>>,
}

pub struct EditedAlarms {
    pub alarms: Vec<Alarm>,
    /// Whether the caller named the whole set.
    pub replaced: bool,
}

impl<A: GivenAlarm> AlarmEdits<A> {
    /// `all` is the `alarms` argument. `None` if the call says nothing about alarms.
    pub fn apply(
        self,
        all: Option<Vec<A>>,
        current: &[Alarm],
        call: &Call<'_>,
        saved: &A::Saved<'_>,
        zone: &TimeZone,
    ) -> Result<Option<EditedAlarms>> {
        let check = |given: Option<Vec<A>>| given.map(|given| checked(given, saved, zone)).transpose();
        let (all, set) = (check(all)?, check(self.set_alarms)?);
        let (removed, added) = (check(self.remove_alarms)?, check(self.add_alarms)?);
        if let Some(alarms) = set {
            return match self.confirm_replace {
                true => Ok(Some(EditedAlarms { alarms, replaced: true })),
                false => Err(Error::invalid(
                    "setAlarms replaces every alarm, so it needs confirmReplace: true. To keep them, use addAlarms.",
                )),
            };
        }
        let replacement = if self.clear_alarms { Some(Vec::new()) } else { all };
        let replaced = replacement.is_some();
        if !replaced && removed.is_none() && added.is_none() {
            return Ok(None);
        }
        let mut alarms = replacement.unwrap_or_else(|| current.to_vec());
        let removed = removed.unwrap_or_default();
        if !removed.iter().all(|alarm| alarms.contains(alarm)) {
            call.warn("An alarm in removeAlarms was not there.");
        }
        alarms.retain(|alarm| !removed.contains(alarm));
        add_new(&mut alarms, added.unwrap_or_default());
        Ok(Some(EditedAlarms { alarms, replaced }))
    }
}
