//! `NSDateComponents`, and the zone names that Foundation uses.

use homeport_core::time::{Moment, local_instant, zone_named};
use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

/// A part that Foundation leaves undefined is `None`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Components {
    /// A calendar identifier other than Gregorian, as in a lunar birthday.
    pub calendar: Option<String>,
    pub era: Option<i64>,
    pub year: Option<i64>,
    pub month: Option<i64>,
    pub is_leap_month: bool,
    pub day: Option<i64>,
    pub hour: Option<i64>,
    pub minute: Option<i64>,
    pub second: Option<i64>,
    /// Without one, the time floats with the Mac.
    pub zone: Option<String>,
}

impl Components {
    /// A day gets no hour and no zone: with either, Reminders shows it as due at midnight.
    pub(crate) fn of(moment: Moment, zone_name: Option<&str>, floating: &TimeZone) -> Self {
        let zone = zone_or(zone_name, floating);
        let date = moment.date(&zone);
        let day = Components {
            year: Some(date.year().into()),
            month: Some(date.month().into()),
            day: Some(date.day().into()),
            ..Components::default()
        };
        let Moment::At(instant) = moment else { return day };
        let local = zone.to_datetime(instant);
        // The second 01:30 of the night that the clocks go back has no local spelling.
        if local_instant(local, &zone) != instant {
            return Self::of(moment, Some("UTC"), floating);
        }
        Components {
            hour: Some(local.hour().into()),
            minute: Some(local.minute().into()),
            second: Some(local.second().into()),
            zone: zone_name.map(str::to_owned),
            ..day
        }
    }

    pub(crate) fn moment(&self, floating: &TimeZone) -> Option<Moment> {
        let small = |part: Option<i64>| i8::try_from(part.unwrap_or(0)).ok();
        let date = Date::new(self.year?.try_into().ok()?, small(self.month)?, small(self.day)?).ok()?;
        if self.hour.is_none() {
            return Some(Moment::Day(date));
        }
        let time = Time::new(small(self.hour)?, small(self.minute)?, small(self.second)?, 0).ok()?;
        Some(Moment::At(local_instant(date.to_datetime(time), &zone_or(self.zone.as_deref(), floating))))
    }
}

/// Foundation's names are IANA's, or a fixed offset such as `GMT+0530`.
pub(crate) fn zone_or(name: Option<&str>, floating: &TimeZone) -> TimeZone {
    let fixed = |name: &str| BrokenDownTime::parse("GMT%z", name).ok()?.offset().map(TimeZone::fixed);
    name.and_then(|name| zone_named(name).ok().or_else(|| fixed(name))).unwrap_or_else(|| floating.clone())
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    #[test]
    fn every_moment_survives_the_round_trip() {
        let floating = zone_named("America/Sao_Paulo").unwrap();
        let clocks_go_back: Timestamp = "2027-10-31T00:00:00Z".parse().unwrap();
        for zone in [None, Some("Europe/Lisbon"), Some("GMT+0530")] {
            for quarter in 0..16 {
                let instant = clocks_go_back + jiff::SignedDuration::from_mins(15 * quarter);
                for moment in [Moment::At(instant), Moment::Day(Moment::At(instant).date(&floating))] {
                    assert_eq!(Components::of(moment, zone, &floating).moment(&floating), Some(moment));
                }
            }
        }
        assert_eq!(Components::of(Moment::At(clocks_go_back), Some("GMT+0530"), &floating).hour, Some(5));
    }
}
