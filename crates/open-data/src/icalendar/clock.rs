//! Dates, times and lengths as iCalendar writes them, and the clocks that give them meaning.

use std::ops::{Add, AddAssign, Sub};
use std::sync::Arc;

use homeport_core::time::Moment;
use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

use super::line::Line;
use super::zones::Zone;

/// A reading of a wall clock, in seconds from 1970. It says nothing of the zone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Wall(pub i64);

/// A time by which a series' occurrences are ordered and compared: Unix seconds, or for whole days the reading at
/// midnight. A [`Clock`] converts between this and a [`Wall`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point(pub i64);

pub const DAY: i64 = 86_400;
/// From the year 1 to the last days of 9999, which leaves room for any offset.
pub const EARLIEST: i64 = -62_135_596_800;
pub const LATEST: i64 = 253_402_041_600;

/// Seconds can be added to either type, and two of the same type subtracted. Mixing the two does not compile.
macro_rules! counted_in_seconds {
    ($name:ident) => {
        impl $name {
            pub const MIN: $name = $name(EARLIEST);
            pub const MAX: $name = $name(LATEST);
        }

        impl Add<i64> for $name {
            type Output = $name;

            fn add(self, seconds: i64) -> $name {
                $name(self.0.saturating_add(seconds))
            }
        }

        impl AddAssign<i64> for $name {
            fn add_assign(&mut self, seconds: i64) {
                *self = *self + seconds;
            }
        }

        impl Sub<i64> for $name {
            type Output = $name;

            fn sub(self, seconds: i64) -> $name {
                $name(self.0.saturating_sub(seconds))
            }
        }

        impl Sub for $name {
            type Output = i64;

            fn sub(self, earlier: $name) -> i64 {
                self.0 - earlier.0
            }
        }
    };
}

counted_in_seconds!(Wall);
counted_in_seconds!(Point);

impl Wall {
    pub fn seconds_into_day(self) -> i64 {
        self.0.rem_euclid(DAY)
    }
}

/// Whole days and floating times carry the server's zone, in which they are read.
#[derive(Debug, Clone)]
pub enum Clock {
    Days(Arc<Zone>),
    Floating(Arc<Zone>),
    Utc,
    Zoned(Arc<Zone>),
}

impl Clock {
    pub fn is_days(&self) -> bool {
        matches!(self, Clock::Days(_))
    }

    pub fn zone_name(&self) -> Option<&str> {
        if let Clock::Zoned(zone) = self { Some(&zone.name) } else { None }
    }

    pub fn is_same(&self, other: &Clock) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other) && self.zone_name() == other.zone_name()
    }

    pub fn point(&self, wall: Wall) -> Point {
        Point(match self {
            Clock::Days(_) => midnight(wall).0,
            Clock::Utc => wall.0,
            Clock::Floating(zone) | Clock::Zoned(zone) => zone.instant(wall),
        })
    }

    pub fn wall(&self, point: Point) -> Wall {
        match self {
            Clock::Days(_) | Clock::Utc => Wall(point.0),
            Clock::Floating(zone) | Clock::Zoned(zone) => zone.wall(point.0),
        }
    }

    /// The least and greatest readings that can stand for times near `point`. They differ around a clock change.
    pub fn walls_around(&self, point: Point) -> (Wall, Wall) {
        let [before, after] = [-DAY, DAY].map(|away| self.wall(point + away) - away);
        (before.min(after), before.max(after))
    }

    pub fn instant(&self, point: Point) -> i64 {
        if let Clock::Days(zone) = self { zone.instant(self.wall(point)) } else { point.0 }
    }

    pub fn point_at(&self, instant: i64) -> Point {
        if let Clock::Days(zone) = self { self.point(zone.wall(instant)) } else { Point(instant) }
    }

    pub fn moment(&self, point: Point) -> Moment {
        if self.is_days() {
            Moment::Day(civil(self.wall(point)).date())
        } else {
            Moment::At(timestamp(point.0))
        }
    }

    pub fn point_of(&self, moment: Moment) -> Point {
        match moment {
            Moment::Day(day) => self.point(wall_of(day.into())),
            Moment::At(instant) => self.point_at(instant.as_second()),
        }
    }

    pub fn stamp(&self, wall: Wall) -> Stamp {
        Stamp { wall: if self.is_days() { midnight(wall) } else { wall }, clock: self.clone() }
    }

    /// In UTC if this clock cannot say it: the second pass through a repeated hour has no reading of its own.
    pub fn exact_stamp(&self, point: Point) -> Stamp {
        let stamp = self.stamp(self.wall(point));
        if stamp.point() == point { stamp } else { Stamp::utc(point.0) }
    }

    pub fn format(&self, wall: Wall) -> String {
        let form = match self {
            Clock::Days(_) => "%Y%m%d",
            Clock::Utc => "%Y%m%dT%H%M%SZ",
            Clock::Floating(_) | Clock::Zoned(_) => "%Y%m%dT%H%M%S",
        };
        civil(wall).strftime(form).to_string()
    }

    /// Gives `line` these values, and the parameters that say which clock they are on.
    pub fn onto(&self, line: &Line, values: &str) -> Line {
        let is_stated = line.has_parameter("VALUE", "DATE-TIME").then_some("DATE-TIME");
        let kind = match self {
            Clock::Days(_) => Some("DATE"),
            _ if values.contains('/') => Some("PERIOD"),
            _ => is_stated,
        };
        line.with_value(values).with_parameter("VALUE", kind).with_parameter("TZID", self.zone_name())
    }
}

/// A date or time as it is written.
#[derive(Debug, Clone)]
pub struct Stamp {
    pub wall: Wall,
    pub clock: Clock,
}

impl Stamp {
    pub fn utc(instant: i64) -> Stamp {
        Clock::Utc.stamp(Wall(instant))
    }

    pub fn point(&self) -> Point {
        self.clock.point(self.wall)
    }

    pub fn instant(&self) -> i64 {
        self.clock.instant(self.point())
    }

    pub fn moment(&self) -> Moment {
        self.clock.moment(self.point())
    }

    pub fn line(&self, name: &str) -> Line {
        self.onto(&Line::new(name, ""))
    }

    pub fn onto(&self, line: &Line) -> Line {
        self.clock.onto(line, &self.clock.format(self.wall))
    }

    /// Where `other` falls on this start's clock. Files mix the forms, so each is taken for what it must mean.
    pub fn locate(&self, other: &Stamp) -> Point {
        match (&self.clock, &other.clock) {
            // This is a local midnight written in UTC, so the nearest date is meant.
            (Clock::Days(_), Clock::Utc) => self.clock.point(other.wall + DAY / 2),
            (Clock::Days(_), _) | (_, Clock::Floating(_)) => self.clock.point(other.wall),
            (_, Clock::Days(_)) => self.clock.point(other.wall + self.wall.seconds_into_day()),
            _ => other.point(),
        }
    }
}

/// A date or time value as parsed, before any TZID is applied.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Written {
    Date(Wall),
    Local(Wall),
    Utc(Wall),
}

impl Written {
    pub fn parse(value: &str) -> Option<Written> {
        let value = value.trim();
        let digits = |from: usize, to: usize| {
            let digits = value.as_bytes().get(from..to)?;
            digits
                .iter()
                .try_fold(0i16, |n, digit| digit.is_ascii_digit().then(|| n * 10 + i16::from(digit - b'0')))
        };
        let two = |from: usize| digits(from, from + 2).map(|number| number as i8);
        let date = Date::new(digits(0, 4)?, two(4)?, two(6)?).ok()?;
        let time = || {
            // A leap second reads as the one before it.
            let second = two(13).filter(|&second| second <= 60)?.min(59);
            Some(wall_of(date.to_datetime(jiff::civil::Time::new(two(9)?, two(11)?, second, 0).ok()?)))
        };
        match value.as_bytes()[8..] {
            [] => Some(Written::Date(wall_of(date.into()))),
            [b'T' | b't', _, _, _, _, _, _] => time().map(Written::Local),
            [b'T' | b't', _, _, _, _, _, _, b'Z' | b'z'] => time().map(Written::Utc),
            _ => None,
        }
    }

    pub fn wall(self) -> Wall {
        let (Written::Date(wall) | Written::Local(wall) | Written::Utc(wall)) = self;
        wall
    }
}

/// Days follow the wall clock; seconds are elapsed time.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Length {
    pub days: i64,
    pub seconds: i64,
}

impl Length {
    pub fn between(start: Point, end: Point) -> Length {
        Length { days: 0, seconds: (end - start).max(0) }
    }

    pub fn parse(value: &str) -> Option<Length> {
        let value = value.trim().to_ascii_uppercase();
        let sign = if value.starts_with('-') { -1 } else { 1 };
        let mut length = Length::default();
        for piece in
            value.trim_start_matches(['+', '-']).strip_prefix('P')?.split_inclusive(char::is_alphabetic)
        {
            let Some((last, unit)) = piece.char_indices().next_back().filter(|_| piece != "T") else {
                continue;
            };
            let number = sign * i64::from(piece[..last].parse::<u32>().ok()?);
            match unit {
                'W' => length.days = number * 7,
                'D' => length.days = length.days.saturating_add(number),
                'H' => length.seconds = number * 3600,
                'M' if value.contains('T') => length.seconds = length.seconds.saturating_add(number * 60),
                'S' => length.seconds = length.seconds.saturating_add(number),
                _ => return None,
            }
        }
        (length.days.abs() < LATEST / DAY && length.seconds.abs() < LATEST).then_some(length)
    }

    pub fn nominal_seconds(self) -> i64 {
        self.days * DAY + self.seconds
    }

    pub fn after(self, start: Point, clock: &Clock) -> Point {
        let day = if self.days == 0 { start } else { clock.point(clock.wall(start) + self.days * DAY) };
        (day + self.seconds).max(start)
    }
}

/// `-PT15M`, or `-P1D` for whole days.
pub fn format_offset(seconds: i64) -> String {
    let (sign, size) = (if seconds < 0 { "-" } else { "" }, seconds.unsigned_abs());
    match size {
        0 => "PT0S".to_owned(),
        _ if size % 86_400 == 0 => format!("{sign}P{}D", size / 86_400),
        _ if size % 3600 == 0 => format!("{sign}PT{}H", size / 3600),
        _ if size % 60 == 0 => format!("{sign}PT{}M", size / 60),
        _ => format!("{sign}PT{size}S"),
    }
}

/// Such as `20270302T180000Z`.
pub fn utc_text(instant: Timestamp) -> String {
    Clock::Utc.format(Wall(instant.as_second()))
}

pub fn midnight(wall: Wall) -> Wall {
    wall - wall.seconds_into_day()
}

pub fn timestamp(seconds: i64) -> Timestamp {
    Timestamp::from_second(seconds.clamp(EARLIEST, LATEST)).unwrap_or_default()
}

pub fn civil(wall: Wall) -> DateTime {
    Offset::UTC.to_datetime(timestamp(wall.0))
}

pub fn wall_of(local: DateTime) -> Wall {
    Wall(Offset::UTC.to_timestamp(local).map_or(LATEST, Timestamp::as_second).clamp(EARLIEST, LATEST))
}
