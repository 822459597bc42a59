//! The rules in `schedule.json`.

use jiff::civil::{Time, time};
use serde::Deserialize;
use serde_json::{Map, Value};

pub const SLOT_MINUTES: std::ops::RangeInclusive<u16> = 5..=1440;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Settings {
    pub work: Hours,
    pub morning: Hours,
    pub evening: Hours,
    pub work_flag_calendar: String,
    pub protected_calendars: Vec<String>,
    pub protected_titles: Vec<String>,
    pub day_off_calendars: Vec<String>,
    pub work_lists: Vec<String>,
    pub personal_lists: Vec<String>,
    pub excluded_lists: Vec<String>,
    pub slot_minutes: u16,
}

/// Empty unless `end` is after `start`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Hours {
    pub start: Time,
    pub end: Time,
}

impl Settings {
    /// Also returns the keys that are malformed, which get their default.
    pub fn read(file: &Map<String, Value>) -> (Settings, Vec<String>) {
        let mut keys = Keys { file, malformed: Vec::new() };
        let settings = Settings {
            work: keys.hours("work", 9, 17),
            morning: keys.hours("morning", 7, 9),
            evening: keys.hours("evening", 19, 22),
            work_flag_calendar: keys
                .get("workFlagCalendar", |name| Some(name.as_str()?.to_owned()))
                .unwrap_or("Work".into()),
            protected_calendars: keys.names("protectedCalendars", &[]),
            protected_titles: keys.names("protectedTitles", &[]),
            day_off_calendars: keys.names("dayOffCalendars", &[]),
            work_lists: keys.names("workLists", &["Work"]),
            personal_lists: keys.names("personalLists", &["Personal"]),
            excluded_lists: keys.names("excludedLists", &["Shopping"]),
            slot_minutes: (keys.get("slotMinutes", |minutes| u16::deserialize(minutes).ok()))
                .map_or(30, |minutes| minutes.clamp(*SLOT_MINUTES.start(), *SLOT_MINUTES.end())),
        };
        (settings, keys.malformed)
    }
}

struct Keys<'a> {
    file: &'a Map<String, Value>,
    malformed: Vec<String>,
}

impl Keys<'_> {
    fn get<T>(&mut self, key: &str, read: impl FnOnce(&Value) -> Option<T>) -> Option<T> {
        let value = read(self.file.get(key)?);
        if value.is_none() {
            self.malformed.push(key.to_owned());
        }
        value
    }

    fn hours(&mut self, name: &str, start: i8, end: i8) -> Hours {
        let mut at = |edge: &str, default| {
            let read = |text: &Value| Time::strptime("%H:%M", text.as_str()?.trim()).ok();
            self.get(&format!("{name}{edge}"), read).unwrap_or(time(default, 0, 0, 0))
        };
        Hours { start: at("Start", start), end: at("End", end) }
    }

    /// One name without brackets is a list of one: dropping it could give protected time away.
    fn names(&mut self, key: &str, default: &[&str]) -> Vec<String> {
        let read = |names: &Value| {
            names.as_str().map(|name| vec![name.to_owned()]).or_else(|| Vec::deserialize(names).ok())
        };
        self.get(key, read).unwrap_or_else(|| default.iter().map(|&name| name.to_owned()).collect())
    }
}
