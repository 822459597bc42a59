//! Finds the zone that a TZID means: an IANA zone, else the file's own definition, else a Windows name.
//!
//! The database beats a file's definition of an IANA zone because that definition is a copy, made on the day the
//! event was written, and governments change the rules afterwards.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use homeport_core::Result;
use homeport_core::time::{Moment, local_instant, zone_named};
use jiff::civil::date;
use jiff::tz::TimeZone;
use parking_lot::Mutex;

use super::clock::{Clock, DAY, Stamp, Wall, Written, civil, timestamp, wall_of};
use super::component::Component;
use super::engine::{self, Budget};
use super::line::{Line, stored_lines};
use super::rule::Rule;

/// Zones other than IANA ones are worked out for these years, and keep their last offset afterwards.
const FIRST_ZONE_YEAR: i16 = 1900;
pub const LAST_ZONE_YEAR: i16 = 2200;
const STEPS_PER_ZONE: i64 = 100_000;
const MAX_KEPT_ZONES: usize = 1_000;

#[derive(Debug)]
pub struct Zone {
    /// Its TZID.
    pub name: String,
    rules: Rules,
}

#[derive(Debug)]
enum Rules {
    Database(TimeZone),
    /// In order, and never empty.
    Listed(Vec<Change>),
}

/// At `wall` on the old clock, the offset from UTC changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    pub wall: Wall,
    pub from: i64,
    pub to: i64,
}

impl Zone {
    fn from_database(name: &str, zone: TimeZone) -> Arc<Zone> {
        Arc::new(Zone { name: name.to_owned(), rules: Rules::Database(zone) })
    }

    fn listed(name: &str, mut changes: Vec<Change>) -> Option<Arc<Zone>> {
        changes.sort_unstable();
        (!changes.is_empty()).then(|| Arc::new(Zone { name: name.to_owned(), rules: Rules::Listed(changes) }))
    }

    pub fn wall(&self, instant: i64) -> Wall {
        let offset = match &self.rules {
            Rules::Database(zone) => zone.to_offset(timestamp(instant)).seconds().into(),
            Rules::Listed(changes) => offset_after(changes, |change| change.wall.0 - change.from <= instant),
        };
        Wall(instant) + offset
    }

    /// A repeated reading means its first instance, and a skipped one takes the offset before the jump.
    pub fn instant(&self, wall: Wall) -> i64 {
        match &self.rules {
            Rules::Database(zone) => local_instant(civil(wall), zone).as_second(),
            Rules::Listed(changes) => {
                wall.0
                    - offset_after(changes, |change| change.wall + (change.to - change.from).max(0) <= wall)
            }
        }
    }

    pub fn iana_name(&self) -> Option<&str> {
        if let Rules::Database(zone) = &self.rules { zone.iana_name() } else { None }
    }
}

fn offset_after(changes: &[Change], has_happened: impl FnMut(&Change) -> bool) -> i64 {
    changes.partition_point(has_happened).checked_sub(1).map_or(changes[0].from, |last| changes[last].to)
}

/// The server's zone and every other one met so far, shared by all files.
#[derive(Debug)]
pub struct KnownZones {
    pub home_zone: TimeZone,
    home: Arc<Zone>,
    /// By TZID, or by the bytes of a definition.
    kept: Mutex<HashMap<Vec<u8>, Option<Arc<Zone>>>>,
}

impl KnownZones {
    pub fn new(home: TimeZone) -> KnownZones {
        let name = home.iana_name().unwrap_or_default().to_owned();
        KnownZones { home: Zone::from_database(&name, home.clone()), home_zone: home, kept: Mutex::default() }
    }

    pub fn days(&self) -> Clock {
        Clock::Days(self.home.clone())
    }

    /// The clock to write `moment` on: an item keeps the one that it has unless a zone is named.
    pub fn clock_for(&self, moment: Moment, zone: Option<&str>, stored: Option<&Clock>) -> Result<Clock> {
        match stored {
            _ if moment.is_day() => Ok(self.days()),
            Some(stored) if zone.is_none() && !stored.is_days() => Ok(stored.clone()),
            _ => self.clock(zone),
        }
    }

    /// The clock for new times: that of the named IANA zone, or else the server's.
    pub fn clock(&self, name: Option<&str>) -> Result<Clock> {
        let zone = match name.map(zone_named).transpose()? {
            Some(zone) => Zone::from_database(zone.iana_name().unwrap_or("UTC"), zone.clone()),
            None => self.home.clone(),
        };
        Ok(match zone.name.as_str() {
            "UTC" | "Etc/UTC" => Clock::Utc,
            "" => Clock::Floating(zone),
            _ => Clock::Zoned(zone),
        })
    }

    fn kept_or(&self, key: &[u8], find: impl FnOnce() -> Option<Arc<Zone>>) -> Option<Arc<Zone>> {
        let mut kept = self.kept.lock();
        if let Some(zone) = kept.get(key) {
            return zone.clone();
        }
        if kept.len() >= MAX_KEPT_ZONES {
            kept.clear();
        }
        kept.entry(key.to_vec()).or_insert(find()).clone()
    }
}

/// The zones of one item.
pub struct Zones<'a> {
    pub known: &'a KnownZones,
    definitions: Vec<&'a [u8]>,
    by_name: OnceCell<HashMap<String, &'a [u8]>>,
    found: RefCell<HashMap<String, Option<Arc<Zone>>>>,
}

impl<'a> Zones<'a> {
    pub fn new(known: &'a KnownZones, definitions: Vec<&'a [u8]>) -> Self {
        Zones { known, definitions, by_name: OnceCell::new(), found: RefCell::default() }
    }

    pub fn definition(&self, name: &str) -> Option<&'a [u8]> {
        let named = |&bytes: &&'a [u8]| {
            let line =
                stored_lines(bytes).map(|(_, stored)| Line::read(stored)).find(|line| line.is("TZID"))?;
            Some((line.text().trim().to_owned(), bytes))
        };
        self.by_name.get_or_init(|| self.definitions.iter().filter_map(named).collect()).get(name).copied()
    }

    pub fn stamp(&self, line: &Line) -> Option<Stamp> {
        self.stamp_in(line, line.value())
    }

    /// One of the values of `line`. In an unknown zone it floats.
    pub fn stamp_in(&self, line: &Line, value: &str) -> Option<Stamp> {
        let written = Written::parse(value)?;
        let clock = match written {
            Written::Date(_) => self.known.days(),
            Written::Utc(_) => Clock::Utc,
            Written::Local(_) => (line.parameter("TZID").and_then(|name| self.named(&name)))
                .map_or_else(|| Clock::Floating(self.known.home.clone()), Clock::Zoned),
        };
        Some(clock.stamp(written.wall()))
    }

    pub fn named(&self, name: &str) -> Option<Arc<Zone>> {
        if let Some(zone) = self.found.borrow().get(name) {
            return zone.clone();
        }
        let by_name = || self.known.kept_or(name.as_bytes(), || by_name(name));
        let defined = || {
            let bytes = self.definition(name)?;
            self.known.kept_or(bytes, || Zone::listed(name, changes_in(&Component::read(bytes)?)?))
        };
        let zone = if name.contains('/') { by_name().or_else(defined) } else { defined().or_else(by_name) };
        self.found.borrow_mut().insert(name.to_owned(), zone.clone());
        zone
    }
}

/// The VTIMEZONE of an IANA zone, with the rules that it has around `instant`. They are dated from 1970, as is usual,
/// because an earlier item may come to share the definition.
pub fn define(name: &str, instant: i64) -> Option<Component> {
    let mut definition = Component::read(&engine::zone_definition(name, instant)?)?;
    for era in definition.children_mut() {
        let Some(rule) = era.value("RRULE") else { continue };
        let onset = Written::parse(era.value("DTSTART")?)?.wall();
        let rule = Rule::new(rule, &Stamp::utc(onset.seconds_into_day())).ok()?;
        if let [_, first] = rule.instances(onset, 2).ok()?[..] {
            era.set_value("DTSTART", Clock::Utc.format(first).trim_end_matches('Z'));
        }
    }
    Some(definition)
}

fn by_name(name: &str) -> Option<Arc<Zone>> {
    // Some programs put their own path in front: /mozilla.org/20050126_1/Europe/Lisbon.
    let tails =
        name.match_indices('/').take(4).filter(|_| name.starts_with('/')).map(|(at, _)| &name[at + 1..]);
    match std::iter::once(name).chain(tails).find_map(|name| zone_named(name).ok()) {
        Some(zone) => Some(Zone::from_database(name, zone)),
        None => Zone::listed(name, engine::changes_of_windows_zone(name)?),
    }
}

fn changes_in(definition: &Component) -> Option<Vec<Change>> {
    let [first, last] = [FIRST_ZONE_YEAR, LAST_ZONE_YEAR + 1].map(|year| wall_of(date(year, 1, 1).into()));
    let (mut changes, mut budget) = (Vec::new(), Budget(STEPS_PER_ZONE));
    for era in definition.children().filter(|child| child.is("STANDARD") || child.is("DAYLIGHT")) {
        let to = parse_offset(era.value("TZOFFSETTO")?)?;
        let from = era.value("TZOFFSETFROM").map_or(Some(to), parse_offset)?;
        let start = Written::parse(era.value("DTSTART")?)?.wall();
        let listed = era.all("RDATE").flat_map(|line| line.value().split(',')).filter_map(Written::parse);
        changes.extend(listed.map(Written::wall).chain([start]).map(|wall| Change { wall, from, to }));
        if let Some(rule) = era.value("RRULE") {
            // Read as UTC, so a UTC end is off by the offset: a day's grace keeps the last change.
            let rule = Rule::new(rule, &Clock::Utc.stamp(start)).ok()?.ending_later_by(DAY);
            let note = |wall| {
                changes.push(Change { wall, from, to });
                ControlFlow::Continue(())
            };
            rule.walk(first..=last, &mut budget, note).ok()?;
        }
    }
    Some(changes)
}

/// `+0530` or `-075258`.
fn parse_offset(value: &str) -> Option<i64> {
    let (sign, digits) =
        value.strip_prefix('-').map_or((1, value.trim_start_matches('+')), |rest| (-1, rest));
    let number = i64::from(digits.parse::<u32>().ok()?) * if digits.len() == 4 { 100 } else { 1 };
    Some(sign * (number / 10_000 * 3600 + number / 100 % 100 * 60 + number % 100))
        .filter(|size| size.abs() < DAY)
}
