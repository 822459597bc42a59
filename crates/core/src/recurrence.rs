//! A repeat rule, as far as tools show and set it.

use serde::{Deserialize, Serialize};

use crate::time::Moment;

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

/// Callers set daily to yearly; the shorter ones come from files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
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

    pub fn of(date: jiff::civil::Date) -> Weekday {
        Weekday::FROM_SUNDAY[date.weekday().to_sunday_zero_offset() as usize]
    }
}
