//! Dates as callers type them, and as records hold them.

use std::fmt;
use std::str::FromStr;

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::text::first_chars;
use crate::{Error, Result};

/// A whole day, which belongs to no zone, or an instant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Moment {
    Day(Date),
    At(Timestamp),
}

impl Moment {
    /// The instant, or the first one of the day.
    pub fn start(self, zone: &TimeZone) -> Timestamp {
        match self {
            Moment::Day(day) => day_start(day, zone),
            Moment::At(instant) => instant,
        }
    }

    /// The instant, or the first one after the day.
    pub fn end(self, zone: &TimeZone) -> Timestamp {
        match self {
            Moment::Day(day) => day.tomorrow().map_or(Timestamp::MAX, |next| day_start(next, zone)),
            Moment::At(instant) => instant,
        }
    }

    pub fn date(self, zone: &TimeZone) -> Date {
        match self {
            Moment::Day(day) => day,
            Moment::At(instant) => zone.to_datetime(instant).date(),
        }
    }

    pub fn is_day(self) -> bool {
        matches!(self, Moment::Day(_))
    }

    /// `2027-03-04`, or `2027-03-04T15:00:00+01:00`.
    pub fn render(self, zone: &TimeZone) -> String {
        match self {
            Moment::Day(day) => day.to_string(),
            Moment::At(instant) => render_instant(instant, zone),
        }
    }
}

/// To the second, with the local offset.
pub fn render_instant(instant: Timestamp, zone: &TimeZone) -> String {
    format!("{:.0}", instant.display_with_offset(zone.to_offset(instant)))
}

pub fn day_start(day: Date, zone: &TimeZone) -> Timestamp {
    local_instant(day.to_datetime(Time::midnight()), zone)
}

/// A repeated local time means its first instance, and a skipped one moves on by the gap.
pub fn local_instant(local: DateTime, zone: &TimeZone) -> Timestamp {
    zone.to_timestamp(local).unwrap_or(if local.year() < 0 { Timestamp::MIN } else { Timestamp::MAX })
}

/// From `start`, up to but not including `end`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Window {
    pub start: Timestamp,
    pub end: Timestamp,
}

impl Window {
    pub const ALL: Window = Window { start: Timestamp::MIN, end: Timestamp::MAX };

    /// Both bounds are optional and inclusive; a plain date includes its whole day.
    pub fn between(since: Option<TypedDate>, until: Option<TypedDate>, zone: &TimeZone) -> Window {
        let end = |until: TypedDate| match until.moment(zone) {
            Moment::At(instant) => {
                instant.checked_add(SignedDuration::from_secs(1)).unwrap_or(Timestamp::MAX)
            }
            day => day.end(zone),
        };
        Window {
            start: since.map_or(Timestamp::MIN, |since| since.moment(zone).start(zone)),
            end: until.map_or(Timestamp::MAX, end),
        }
    }

    pub fn contains(&self, instant: Timestamp) -> bool {
        self.start <= instant && instant < self.end
    }

    /// Something of no length counts where it starts.
    pub fn overlaps(&self, start: Timestamp, end: Timestamp) -> bool {
        self.contains(start) || (start < self.end && end > self.start)
    }
}

/// A date as a caller typed it, before a zone gives it meaning.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum TypedDate {
    Day(Date),
    Local(DateTime),
    Exact(DateTime, Offset),
}

impl TypedDate {
    /// `zone` reads a time that has no offset.
    pub fn moment(self, zone: &TimeZone) -> Moment {
        match self {
            TypedDate::Day(day) => Moment::Day(day),
            TypedDate::Local(local) => Moment::At(local_instant(local, zone)),
            TypedDate::Exact(local, offset) => Moment::At(local_instant(local, &TimeZone::fixed(offset))),
        }
    }

    /// The date as written, whatever its offset.
    pub fn written_date(self) -> Date {
        match self {
            TypedDate::Day(day) => day,
            TypedDate::Local(local) | TypedDate::Exact(local, _) => local.date(),
        }
    }
}

impl FromStr for TypedDate {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        // ISO 8601 also allows 20270304, which could as well be a day or month first.
        let pieces = Pieces::parse(text).ok().filter(|pieces| {
            text.as_bytes().get(4) == Some(&b'-')
                && (1..9999).contains(&pieces.date().year())
                && (pieces.time_zone_annotation().is_none() || pieces.offset().is_some())
        });
        let Some(pieces) = pieces else {
            return Err(Error::invalid(format!(
                "\"{}\" is not a real date in an accepted form. Use yyyy-MM-dd, yyyy-MM-ddTHH:mm, or RFC 3339 such \
                 as 2027-03-04T15:00:00+01:00. bridge_ping gives the time now.",
                first_chars(text, 60)
            )));
        };
        let local = pieces.time().map(|time| pieces.date().at(time.hour(), time.minute(), time.second(), 0));
        Ok(match (local, pieces.to_numeric_offset()) {
            (None, _) => TypedDate::Day(pieces.date()),
            (Some(local), None) => TypedDate::Local(local),
            (Some(local), Some(offset)) => TypedDate::Exact(local, offset),
        })
    }
}

impl TryFrom<String> for TypedDate {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl schemars::JsonSchema for TypedDate {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "TypedDate".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": "string" })
    }
}

impl fmt::Display for TypedDate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            TypedDate::Day(day) => day.fmt(f),
            TypedDate::Local(local) => local.fmt(f),
            TypedDate::Exact(local, offset) => Pieces::from(local).with_offset(offset).fmt(f),
        }
    }
}

/// An IANA zone, by name in any case.
pub fn zone_named(name: &str) -> Result<TimeZone> {
    TimeZone::get(name.trim()).ok().filter(|zone| !zone.is_unknown()).ok_or_else(|| {
        let name = first_chars(name, 60);
        Error::invalid(format!(
            "\"{name}\" is not a known time zone. Use an IANA name such as Europe/Lisbon."
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepted_forms_are_read_in_the_local_zone() {
        let paris = zone_named("Europe/Paris").unwrap();
        for (typed, shown) in [
            (" 2027-03-04 ", "2027-03-04"),
            ("2027-03-04 15:00", "2027-03-04T15:00:00+01:00"),
            ("2027-03-04T15:00:30", "2027-03-04T15:00:30+01:00"),
            ("2027-03-04T15:00:00.250Z", "2027-03-04T16:00:00+01:00"),
            ("2027-03-28T02:30", "2027-03-28T03:30:00+02:00"),
            ("2027-10-31T02:30", "2027-10-31T02:30:00+02:00"),
        ] {
            assert_eq!(typed.parse::<TypedDate>().unwrap().moment(&paris).render(&paris), shown);
        }
    }

    #[test]
    fn ambiguous_and_impossible_dates_are_refused() {
        for typed in
            ["03/04/2027", "2027-02-30", "20270304", "2027-03-04T25:00", "2027-03-04T10:00[Asia/Tokyo]", ""]
        {
            assert!(typed.parse::<TypedDate>().is_err(), "{typed}");
        }
    }
}
