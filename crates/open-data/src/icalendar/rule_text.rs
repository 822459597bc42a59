//! The parts of an RRULE as text, to and from the [`Recurrence`] that tools see. Parts that an edit does not name
//! stay, in their order.

use std::fmt;

use homeport_core::recurrence::{DayOfWeek, Frequency, Recurrence, RecurrenceEnd, Weekday};
use homeport_core::time::Moment;
use homeport_core::{Error, Result};

use super::clock::{Clock, DAY, Point, Stamp, Wall, civil, midnight, wall_of};
use super::component::Component;
use super::rule::Rule;
use super::schedule::Schedule;

const FREQUENCIES: [(Frequency, &str); 7] = [
    (Frequency::Secondly, "SECONDLY"),
    (Frequency::Minutely, "MINUTELY"),
    (Frequency::Hourly, "HOURLY"),
    (Frequency::Daily, "DAILY"),
    (Frequency::Weekly, "WEEKLY"),
    (Frequency::Monthly, "MONTHLY"),
    (Frequency::Yearly, "YEARLY"),
];
const SHOWN_PARTS: [&str; 9] =
    ["FREQ", "INTERVAL", "COUNT", "UNTIL", "BYDAY", "BYMONTHDAY", "BYMONTH", "BYSETPOS", "WKST"];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RuleText(Vec<(String, String)>);

impl RuleText {
    pub fn parse(text: &str) -> RuleText {
        let parts = text.split(';').filter_map(|part| part.split_once('='));
        RuleText(
            parts.map(|(name, value)| (name.trim().to_uppercase(), value.trim().to_uppercase())).collect(),
        )
    }

    pub fn of(recurrence: &Recurrence, start: &Stamp) -> Result<RuleText> {
        let mut text = RuleText::default();
        let frequency = FREQUENCIES.iter().filter(|(frequency, _)| *frequency == recurrence.frequency);
        text.set_list("FREQ", frequency.map(|(_, name)| name));
        text.set_list("INTERVAL", Some(recurrence.interval).filter(|&interval| interval > 1));
        text.set_days(&recurrence.days_of_week);
        text.set_list("BYMONTHDAY", &recurrence.days_of_month);
        text.set_list("BYMONTH", &recurrence.months_of_year);
        text.set_list("BYSETPOS", &recurrence.set_positions);
        match recurrence.end {
            RecurrenceEnd::Never => {}
            RecurrenceEnd::Count(count) => text.set("COUNT", count),
            RecurrenceEnd::Until(until) => {
                let until = match until {
                    Moment::Day(day) => start.clock.point(wall_of(day.into()) + DAY - 1),
                    instant => start.clock.point_of(instant),
                };
                if until < start.point() {
                    return Err(Error::invalid(
                        "recurrence.until is before the first occurrence. Give a later one.",
                    ));
                }
                text.end_at(until, &start.clock);
            }
        }
        // Programs disagree on whether COUNT includes a start that is off the pattern. They agree on a last date.
        let rule = text.bind(start)?;
        if rule.count.is_some()
            && !rule.gives_its_start()
            && let Ok([.., last]) = rule.instances(Wall::MAX, usize::MAX).as_deref()
        {
            text.end_at(start.clock.point(*last), &start.clock);
        }
        Ok(text)
    }

    pub fn bind(&self, start: &Stamp) -> Result<Rule> {
        Rule::new(&self.to_string(), start)
            .map_err(|problem| Error::invalid(format!("The repeat rule {problem}. Give another recurrence.")))
    }

    /// The first rule that can be read, as tools show it.
    pub fn shown(master: &Component, schedule: &Schedule) -> Option<Recurrence> {
        let rule = schedule.rules.first()?;
        let line = master.all("RRULE").find(|line| Rule::new(line.value(), &schedule.anchor).is_ok())?;
        RuleText::parse(line.value()).recurrence(rule)
    }

    fn recurrence(&self, rule: &Rule) -> Option<Recurrence> {
        let interval = self.get("INTERVAL").and_then(|interval| interval.parse().ok()).unwrap_or(1);
        let week_start_matters =
            interval > 1 && self.days().len() > 1 && self.get("WKST").is_some_and(|day| day != "MO");
        let has_more =
            week_start_matters || self.0.iter().any(|(name, _)| !SHOWN_PARTS.contains(&name.as_str()));
        Some(Recurrence {
            frequency: self.frequency()?,
            interval,
            end: match (rule.count, rule.until) {
                (Some(count), _) => RecurrenceEnd::Count(count),
                (None, Some(until)) => RecurrenceEnd::Until(rule.clock().moment(until)),
                (None, None) => RecurrenceEnd::Never,
            },
            days_of_week: self.days(),
            days_of_month: self.list("BYMONTHDAY"),
            months_of_year: self.list("BYMONTH"),
            set_positions: self.list("BYSETPOS"),
            full_rule: has_more.then(|| self.to_string()),
        })
    }

    /// UNTIL in the form that goes with the clock, in place of any other end.
    pub fn end_at(&mut self, last: Point, clock: &Clock) {
        self.remove(&["COUNT"]);
        let until = match clock {
            Clock::Zoned(_) => Clock::Utc.format(Clock::Utc.wall(last)),
            _ => clock.format(clock.wall(last)),
        };
        self.set("UNTIL", until);
    }

    /// Updates parts such as BYDAY and BYHOUR to match a start that has moved.
    pub fn follow(&mut self, from: Wall, to: Wall) {
        let (old, new) = (civil(from), civil(to));
        for (name, old, new) in [
            ("BYHOUR", old.hour(), new.hour()),
            ("BYMINUTE", old.minute(), new.minute()),
            ("BYSECOND", old.second(), new.second()),
        ] {
            let moved: Vec<i8> =
                self.list::<i8>(name).iter().map(|value| value.saturating_add(new - old)).collect();
            if old != new {
                self.set_list(name, moved);
            }
        }
        let days = (midnight(to) - midnight(from)) / DAY;
        if days == 0 {
            return;
        }
        if self.list::<i8>("BYMONTH") == [old.month()] {
            self.set("BYMONTH", new.month());
        }
        let from_end = new.day() - new.days_in_month() - 1;
        match self.list::<i8>("BYMONTHDAY")[..] {
            [day] => self.set("BYMONTHDAY", if day < 0 && from_end >= -7 { from_end } else { new.day() }),
            ref several => {
                let moved: Vec<i64> = several.iter().map(|&day| i64::from(day) + days).collect();
                if several.iter().all(|&day| day > 0) && moved.iter().all(|day| (1..=28).contains(day)) {
                    self.set_list("BYMONTHDAY", moved);
                }
            }
        }
        self.follow_weekdays(days, to);
    }

    fn follow_weekdays(&mut self, days: i64, to: Wall) {
        let date = civil(to).date();
        let in_year = self.frequency() == Some(Frequency::Yearly) && self.get("BYMONTH").is_none();
        let (day, last) = match in_year {
            true => (date.day_of_year(), date.days_in_year()),
            false => (date.day().into(), date.days_in_month().into()),
        };
        // A fifth weekday is missing from most months, so it is taken for the last.
        let position = |old: i16| match (day - 1) / 7 + 1 {
            nth if last - day < 7 && (old < 0 || nth == 5) => -1,
            _ if old < -1 => -((last - day) / 7 + 1),
            nth => nth,
        };
        let turn = |day: Weekday| Weekday::FROM_SUNDAY[(day as i64 + days).rem_euclid(7) as usize];
        match (&self.days()[..], &self.list::<i16>("BYSETPOS")[..]) {
            ([DayOfWeek { nth: Some(nth), .. }], []) => {
                self.set_days(&[DayOfWeek {
                    day: Weekday::of(date),
                    nth: Some(position((*nth).into()) as i8),
                }]);
            }
            ([DayOfWeek { nth: None, .. }], &[nth]) => {
                self.set("BYDAY", Weekday::of(date).code());
                self.set("BYSETPOS", position(nth));
            }
            (weekdays, []) if days % 7 != 0 && weekdays.iter().all(|day| day.nth.is_none()) => {
                self.set_list("BYDAY", weekdays.iter().map(|weekday| turn(weekday.day).code()));
                if weekdays.len() > 1 && self.get("INTERVAL").is_some_and(|interval| interval != "1") {
                    let week_start = self.get("WKST").and_then(weekday).unwrap_or(Weekday::Monday);
                    self.set("WKST", turn(week_start).code());
                }
            }
            _ => {}
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn set(&mut self, name: &str, value: impl ToString) {
        match self.0.iter_mut().find(|(key, _)| key == name) {
            Some((_, old)) => *old = value.to_string(),
            None => self.0.push((name.to_owned(), value.to_string())),
        }
    }

    pub fn remove(&mut self, names: &[&str]) {
        self.0.retain(|(name, _)| !names.contains(&name.as_str()));
    }

    fn frequency(&self) -> Option<Frequency> {
        FREQUENCIES.iter().find(|(_, name)| self.get("FREQ") == Some(name)).map(|(frequency, _)| *frequency)
    }

    fn items(&self, name: &str) -> impl Iterator<Item = &str> {
        self.get(name).unwrap_or_default().split(',').map(str::trim)
    }

    fn list<T: std::str::FromStr>(&self, name: &str) -> Vec<T> {
        self.items(name).filter_map(|item| item.parse().ok()).collect()
    }

    fn set_list(&mut self, name: &str, items: impl IntoIterator<Item = impl ToString>) {
        let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
        if !items.is_empty() {
            self.set(name, items.join(","));
        }
    }

    fn days(&self) -> Vec<DayOfWeek> {
        let day = |item: &str| {
            let (nth, code) = item.split_at_checked(item.len().checked_sub(2)?)?;
            Some(DayOfWeek { day: weekday(code)?, nth: nth.parse().ok() })
        };
        self.items("BYDAY").filter_map(day).collect()
    }

    fn set_days(&mut self, days: &[DayOfWeek]) {
        let nth = |day: &DayOfWeek| day.nth.map(|nth| nth.to_string()).unwrap_or_default();
        self.set_list("BYDAY", days.iter().map(|day| nth(day) + day.day.code()));
    }
}

fn weekday(code: &str) -> Option<Weekday> {
    Weekday::FROM_SUNDAY.into_iter().find(|day| day.code() == code)
}

impl fmt::Display for RuleText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<String> = self.0.iter().map(|(name, value)| format!("{name}={value}")).collect();
        f.write_str(&parts.join(";"))
    }
}
