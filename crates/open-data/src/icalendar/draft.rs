//! One item, which is every event or to-do of one UID, taken apart to be read or edited and put together again.

use std::collections::{BTreeMap, BTreeSet};

use homeport_core::source::{Edit, Warning};
use homeport_core::text::first_chars;
use homeport_core::{Error, Result};
use jiff::Timestamp;

use super::clock::{Point, Written, timestamp, utc_text};
use super::component::Component;
use super::line::{Line, stored_lines};
use super::schedule::{Schedule, sequence};
use super::zones::{self, KnownZones, Zones};
use crate::library::Stored;
use crate::store::lines;

pub const TIMING_LINES: [&str; 8] =
    ["DTSTART", "DTEND", "DUE", "DURATION", "RRULE", "RDATE", "EXDATE", "RECURRENCE-ID"];

pub struct Draft<'a> {
    /// The master first, if there is one, then the overrides.
    pub parts: Vec<Component>,
    pub zones: Zones<'a>,
    /// Older revisions of the master, which are kept but not shown.
    superseded: Vec<Component>,
    kind: &'static str,
    text: &'a [u8],
}

impl<'a> Draft<'a> {
    /// `kind` is VEVENT or VTODO.
    pub fn read(text: &'a [u8], kind: &'static str, known: &'a KnownZones) -> Result<Draft<'a>> {
        let (mut masters, mut overrides, mut definitions) = (Vec::new(), Vec::new(), Vec::new());
        let mut lines = stored_lines(text);
        while let Some((offset, line)) = lines.next() {
            let Some(found) = [kind, "VTIMEZONE"].into_iter().find(|kind| is_marker(line, "BEGIN:", kind))
            else {
                continue;
            };
            let end = lines.find(|(_, line)| is_marker(line, "END:", found));
            let bytes = &text[offset..end.map_or(text.len(), |(start, line)| start + line.len())];
            if found != kind {
                definitions.push(bytes);
                continue;
            }
            let mut part = Component::read(bytes).ok_or_else(|| {
                Error::invalid("its BEGIN and END lines do not pair up, or nest too deeply")
            })?;
            part.offset = Some(offset);
            if part.line("RECURRENCE-ID").is_some() { &mut overrides } else { &mut masters }.push(part);
        }
        masters.sort_by_key(|master| std::cmp::Reverse(sequence(master)));
        let superseded = masters.split_off(masters.len().min(1));
        masters.append(&mut overrides);
        if masters.is_empty() {
            return Err(Error::invalid(format!("it holds no {kind}")));
        }
        Ok(Draft { parts: masters, zones: Zones::new(known, definitions), superseded, kind, text })
    }

    pub fn new(kind: &'static str, known: &'a KnownZones) -> Draft<'a> {
        let (parts, zones) = (vec![Component::new(kind)], Zones::new(known, Vec::new()));
        let mut draft = Draft { parts, zones, superseded: Vec::new(), kind, text: b"" };
        draft.become_new_item();
        draft
    }

    /// The item again, as it was before any edit.
    pub fn as_stored(&self) -> Result<Draft<'a>> {
        Draft::read(self.text, self.kind, self.zones.known)
    }

    pub fn become_new_item(&mut self) {
        let uid = uuid::Uuid::new_v4().to_string().to_uppercase();
        self.superseded.clear();
        for part in &mut self.parts {
            part.set_value("UID", &uid);
            part.set_value("CREATED", &now());
        }
    }

    pub fn master_mut(&mut self) -> Option<&mut Component> {
        self.parts.first_mut().filter(|part| part.line("RECURRENCE-ID").is_none())
    }

    /// For an item that is known to have a time.
    pub fn schedule(&self) -> Result<Schedule> {
        (Schedule::read(&self.parts, &self.zones, &mut Vec::new()).map_err(Error::invalid)?)
            .ok_or_else(|| Error::invalid("It has no date. Give it one first."))
    }

    /// The schedule, and what a reader should be told about the item.
    pub fn examine(&self) -> Result<(Option<Schedule>, Vec<String>)> {
        let mut problems = Vec::new();
        let schedule = Schedule::read(&self.parts, &self.zones, &mut problems).map_err(Error::invalid)?;
        let lines = || self.parts.iter().flat_map(Component::lines);
        if lines().any(|line| line.is_garbled() && !line.is("UID")) {
            problems.push(
                "some of its text is not UTF-8 and shows as \u{FFFD}; save the file as UTF-8".to_owned(),
            );
        }
        let local = lines().filter(|line| matches!(Written::parse(line.value()), Some(Written::Local(_))));
        if let Some(name) =
            local.filter_map(|line| line.parameter("TZID")).find(|name| self.zones.named(name).is_none())
        {
            let name = first_chars(&name, 60);
            problems
                .push(format!("its time zone \"{name}\" is unknown, so its times are read as local ones"));
        }
        problems.dedup();
        Ok((schedule, problems))
    }

    /// The slot that a part overrides.
    pub fn slot_of(part: &Component, schedule: &Schedule, zones: &Zones) -> Option<Point> {
        Some(schedule.anchor.locate(&zones.stamp(part.line("RECURRENCE-ID")?)?))
    }

    pub fn remove_overrides(&mut self, schedule: &Schedule, unwanted: impl Fn(Point, &Component) -> bool) {
        let zones = &self.zones;
        self.parts
            .retain(|part| !Draft::slot_of(part, schedule, zones).is_some_and(|slot| unwanted(slot, part)));
    }

    /// A whole calendar, with each changed part stamped and a definition for each zone that is named.
    pub fn into_text(mut self) -> Vec<u8> {
        let stored = self.as_stored().map(|stored| stored.parts).unwrap_or_default();
        let stored: BTreeMap<_, _> = stored.iter().map(|part| (part.offset, part)).collect();
        for part in &mut self.parts {
            stamp_if_changed(part, stored.get(&part.offset).copied());
        }
        self.into_unstamped_text()
    }

    pub fn into_unstamped_text(mut self) -> Vec<u8> {
        let first_line = stored_lines(self.text).next();
        let ending = if first_line.is_none_or(|(_, line)| line.ends_with(b"\r\n")) { "\r\n" } else { "\n" };
        let mut text = Vec::new();
        for (name, value) in
            [("BEGIN", "VCALENDAR"), ("VERSION", "2.0"), ("PRODID", "-//Homeport//Homeport//EN")]
        {
            Line::new(name, value).write(ending, &mut text);
        }
        self.write_zones(ending, &mut text);
        self.parts.append(&mut self.superseded);
        self.parts.sort_by_key(|part| part.offset.unwrap_or(usize::MAX));
        self.parts.iter().for_each(|part| part.write(ending, &mut text));
        Line::new("END", "VCALENDAR").write(ending, &mut text);
        text
    }

    fn write_zones(&self, ending: &str, text: &mut Vec<u8>) {
        let mut written = BTreeSet::new();
        for line in self.parts.iter().flat_map(Component::lines) {
            let Some(name) = line.parameter("TZID").filter(|name| written.insert(name.to_string())) else {
                continue;
            };
            if let Some(definition) = self.zones.definition(&name) {
                text.extend_from_slice(definition);
            } else if let Some(stamp) = self.zones.stamp(line)
                && let Some(definition) = zones::define(&name, stamp.instant())
            {
                let mut bytes = Vec::new();
                definition.write("\r\n", &mut bytes);
                text.extend(String::from_utf8_lossy(&bytes).replace("\r\n", ending).bytes());
            }
        }
    }
}

fn is_marker(line: &[u8], marker: &str, kind: &str) -> bool {
    lines::after(line, marker).is_some_and(|rest| rest.eq_ignore_ascii_case(kind.as_bytes()))
}

fn stamp_if_changed(part: &mut Component, stored: Option<&Component>) {
    let bytes = |part: &Component| {
        let mut bytes = Vec::new();
        part.write("\n", &mut bytes);
        bytes
    };
    if stored.is_some_and(|stored| bytes(stored) == bytes(part)) {
        return;
    }
    part.set_value("DTSTAMP", &now());
    part.set_value("LAST-MODIFIED", &now());
    let is_override = part.line("RECURRENCE-ID").is_some();
    if stored.map_or(is_override, |stored| !agree(stored, part, &TIMING_LINES)) {
        part.set_value("SEQUENCE", &sequence(part).saturating_add(1).to_string());
    }
}

/// Whether two components have the same lines of these names.
pub fn agree(one: &Component, other: &Component, names: &[&str]) -> bool {
    names.iter().all(|name| {
        one.all(name).count() == other.all(name).count()
            && one.all(name).zip(other.all(name)).all(|(one, other)| one.says_the_same_as(other))
    })
}

pub fn now() -> String {
    utc_text(Timestamp::now())
}

/// For a line such as LAST-MODIFIED, which is always in UTC.
pub fn instant_in(part: &Component, name: &str) -> Option<Timestamp> {
    Some(timestamp(Written::parse(part.value(name)?)?.wall().0))
}

pub fn modified(part: &Component) -> Option<Timestamp> {
    instant_in(part, "LAST-MODIFIED").or_else(|| instant_in(part, "DTSTAMP"))
}

pub fn edit_text(part: &mut Component, name: &str, edit: &Edit<String>) {
    match edit {
        Edit::Keep => {}
        Edit::Set(text) if name == "URL" && !text.is_empty() => part.set_value(name, text),
        Edit::Set(text) if !text.is_empty() => part.set_text(name, text),
        Edit::Set(_) | Edit::Clear => part.remove(name),
    }
}

/// One warning for each problem in each collection. It names the first item by its file and id, never by what it says.
pub fn warnings<'a, T: 'a>(problems: impl IntoIterator<Item = (&'a Stored<T>, &'a str)>) -> Vec<Warning> {
    let mut alike = BTreeMap::new();
    for (stored, problem) in problems {
        alike
            .entry((&stored.address.collection_id, problem))
            .and_modify(|(_, more)| *more += 1)
            .or_insert((stored, 0));
    }
    let warning = |((collection_id, problem), (stored, more)): ((&String, &str), (&Stored<T>, usize))| {
        let (file, id) = (&stored.address.name, first_chars(&stored.id, 120));
        let more = if more > 0 { format!(" The same goes for {more} more.") } else { String::new() };
        Warning { place: Some(collection_id.clone()), text: format!("{file}, item {id}: {problem}.{more}") }
    };
    alike.into_iter().map(warning).collect()
}
