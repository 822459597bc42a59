//! A repeat rule, as far as tools show and set it.

use std::fmt;
use std::str::FromStr;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::first_chars;
use crate::time::Moment;
use crate::{Error, Result};

const MAX_INTERVAL: u32 = 999;
const MAX_COUNT: u32 = 100_000;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recurrence {
    pub frequency: Frequency,
    pub interval: u32,
    pub end: RecurrenceEnd,
    pub days_of_week: Vec<DayOfWeek>,
    pub days_of_month: Vec<i8>,
    pub months_of_year: Vec<i8>,
    pub set_positions: Vec<i16>,
    /// The stored rule in iCalendar form, when it has parts that the fields above cannot show. Never set by callers.
    pub full_rule: Option<String>,
}

impl Recurrence {
    /// A caller's rule for a series that begins at `start`, in a form that every source stores alike. EventKit raises
    /// an exception on some of what is refused here, and silently drops the rest.
    pub fn checked(mut self, start: Moment, zone: &TimeZone) -> Result<Self> {
        use Frequency::{Daily, Monthly, Weekly, Yearly};

        // A yearly rule takes its day from the start, so naming that day adds nothing.
        if self.frequency == Yearly
            && self.days_of_month == [start.date(zone).day()]
            && !self.months_of_year.is_empty()
            && self.days_of_week.is_empty()
        {
            self.days_of_month.clear();
        }
        let outside = |value: i16, most: i16| value == 0 || !(-most..=most).contains(&value);
        let weeks = if self.frequency == Yearly && self.months_of_year.is_empty() { 53 } else { 5 };
        let nths = || self.days_of_week.iter().filter_map(|day| day.nth);
        let picks_days = !(self.days_of_week.is_empty()
            && self.days_of_month.is_empty()
            && self.months_of_year.is_empty());

        let fault = if !(1..=MAX_INTERVAL).contains(&self.interval) {
            format!("interval must be from 1 to {MAX_INTERVAL}.")
        } else if matches!(self.end, RecurrenceEnd::Count(count) if !(1..=MAX_COUNT).contains(&count)) {
            format!("count must be from 1 to {MAX_COUNT}. Leave it out for a series with no end.")
        } else if self.ends_before(start, zone) {
            format!("until is before the first occurrence, {}. Give a later date.", start.render(zone))
        } else if self.frequency == Daily && !self.days_of_week.is_empty() {
            "daysOfWeek does not apply to a daily rule. Use frequency weekly.".into()
        } else if self.frequency == Weekly && nths().next().is_some() {
            "daysOfWeek can be numbered, as in 2TU, only in a monthly or yearly rule.".into()
        } else if nths().any(|nth| outside(nth.into(), weeks)) {
            format!("daysOfWeek takes a number from 1 to {weeks}, or from -1 (the last) to -{weeks}.")
        } else if self.frequency != Monthly && !self.days_of_month.is_empty() {
            "daysOfMonth applies only to a monthly rule. A yearly one repeats on the day that it starts."
                .into()
        } else if self.days_of_month.iter().any(|&day| outside(day.into(), 31)) {
            "daysOfMonth takes 1 to 31, or -1 (the last) to -31.".into()
        } else if self.frequency != Yearly && !self.months_of_year.is_empty() {
            "monthsOfYear applies only to a yearly rule. Use frequency yearly.".into()
        } else if self.months_of_year.iter().any(|month| !(1..=12).contains(month)) {
            "monthsOfYear takes 1 to 12.".into()
        } else if !picks_days && !self.set_positions.is_empty() {
            "setPositions picks among daysOfWeek, daysOfMonth or monthsOfYear. Give one of those too.".into()
        } else if self.set_positions.iter().any(|&position| outside(position, 366)) {
            "setPositions takes 1 to 366, or -1 (the last) to -366.".into()
        } else {
            return Ok(self);
        };
        Err(Error::invalid(format!("recurrence.{fault}")))
    }

    fn ends_before(&self, start: Moment, zone: &TimeZone) -> bool {
        match self.end {
            RecurrenceEnd::Until(Moment::Day(last)) => last < start.date(zone),
            RecurrenceEnd::Until(Moment::At(last)) => last < start.start(zone),
            RecurrenceEnd::Never | RecurrenceEnd::Count(_) => false,
        }
    }

    /// Whether the rule's weekdays, days or months leave this date out.
    pub fn rules_out(&self, date: Date) -> bool {
        let from_end = date.day() - date.days_in_month() - 1;
        let lacks = |listed: &[i8], any_of: &[i8]| {
            !listed.is_empty() && !any_of.iter().any(|value| listed.contains(value))
        };
        let weekdays: Vec<i8> = self.days_of_week.iter().map(|listed| listed.day as i8).collect();
        lacks(&weekdays, &[Weekday::of(date) as i8])
            || lacks(&self.days_of_month, &[date.day(), from_end])
            || lacks(&self.months_of_year, &[date.month()])
    }
}

/// Callers set daily to yearly; the shorter ones come from files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Frequency {
    Secondly,
    Minutely,
    Hourly,
    Daily,
    Weekly,
    Monthly,
    Yearly,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum RecurrenceEnd {
    Never,
    Count(u32),
    /// Inclusive. A day runs to its end in the item's zone.
    Until(Moment),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct DayOfWeek {
    pub day: Weekday,
    /// Which one in the month or year: 2 is the second, -1 the last.
    pub nth: Option<i8>,
}

/// Reads `TU`, `tue` or `Tuesday`, with a number such as `2` or `-1` in front if it has one.
impl FromStr for DayOfWeek {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parsed = || {
            let (number, name) = text.split_at(text.find(char::is_alphabetic)?);
            let (number, name) = (number.trim(), name.trim());
            let day = Weekday::FROM_SUNDAY.into_iter().find(|day| {
                let full = format!("{day:?}");
                name.len() >= 2
                    && full.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name))
            })?;
            Some(DayOfWeek { day, nth: if number.is_empty() { None } else { Some(number.parse().ok()?) } })
        };
        parsed().ok_or_else(|| {
            Error::invalid(format!(
                "\"{}\" is not a day of the week. Use SU, MO, TU, WE, TH, FR or SA.",
                first_chars(text, 30)
            ))
        })
    }
}

impl fmt::Display for DayOfWeek {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(nth) = self.nth {
            write!(f, "{nth}")?;
        }
        f.write_str(self.day.code())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Weekday {
    Sunday,
    Monday,
    Tuesday,
    Wednesday,
    Thursday,
    Friday,
    Saturday,
}

impl Weekday {
    pub const FROM_SUNDAY: [Weekday; 7] = [
        Weekday::Sunday,
        Weekday::Monday,
        Weekday::Tuesday,
        Weekday::Wednesday,
        Weekday::Thursday,
        Weekday::Friday,
        Weekday::Saturday,
    ];

    /// As in iCalendar: `SU` to `SA`.
    pub fn code(self) -> &'static str {
        ["SU", "MO", "TU", "WE", "TH", "FR", "SA"][self as usize]
    }

    pub fn of(date: Date) -> Weekday {
        Weekday::FROM_SUNDAY[date.weekday().to_sunday_zero_offset() as usize]
    }
}
