//! Repeat rules as callers give and see them.

use homeport_core::recurrence::{Frequency, Recurrence, RecurrenceEnd};
use homeport_core::source::Edit;
use homeport_core::time::Moment;
use homeport_core::{Error, Result};
use homeport_gate::Call;
use homeport_gate::results::list;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::fields;

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RuleRow {
    frequency: Frequency,
    interval: u32,
    days_of_week: Option<Vec<String>>,
    days_of_month: Option<Vec<i8>>,
    months_of_year: Option<Vec<i8>>,
    set_positions: Option<Vec<i16>>,
    /// Whether it never ends.
    unbounded: bool,
    count: Option<u32>,
    until: Option<String>,
    /// The stored rule, when the other keys cannot show all of it.
    full_rule: Option<String>,
}

impl RuleRow {
    pub fn of(rule: &Recurrence, zone: &TimeZone) -> Self {
        let (count, until) = match rule.end {
            RecurrenceEnd::Count(count) => (Some(count), None),
            RecurrenceEnd::Until(last) => (None, Some(last.render(zone))),
            RecurrenceEnd::Never => (None, None),
        };
        Self {
            frequency: rule.frequency,
            interval: rule.interval,
            days_of_week: list(rule.days_of_week.iter().map(ToString::to_string)),
            days_of_month: list(rule.days_of_month.clone()),
            months_of_year: list(rule.months_of_year.clone()),
            set_positions: list(rule.set_positions.clone()),
            unbounded: rule.end == RecurrenceEnd::Never,
            count,
            until,
            full_rule: rule.full_rule.clone(),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GivenRule {
    frequency: GivenFrequency,
    interval: Option<i64>,
    /// Last date, inclusive.
    until: Option<String>,
    count: Option<i64>,
    /// Older form of until and count.
    #[schemars(extend("deprecated" = true))]
    end: Option<OlderEnd>,
    /// SU to SA; in a monthly rule also 2TU or -1FR.
    #[serde(default)]
    days_of_week: Vec<String>,
    /// Monthly only; -1 is the last.
    #[serde(default)]
    days_of_month: Vec<i64>,
    /// Yearly only.
    #[serde(default)]
    months_of_year: Vec<i64>,
    #[serde(default)]
    set_positions: Vec<i64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum GivenFrequency {
    Daily,
    Weekly,
    Monthly,
    Yearly,
}

#[derive(Deserialize, JsonSchema)]
struct OlderEnd {
    count: Option<i64>,
    date: Option<String>,
}

impl GivenRule {
    /// For a series that begins at `start` and follows the clock of `zone`.
    pub fn checked(self, call: &Call<'_>, start: Moment, zone: &TimeZone) -> Result<Recurrence> {
        let rule = Recurrence {
            frequency: match self.frequency {
                GivenFrequency::Daily => Frequency::Daily,
                GivenFrequency::Weekly => Frequency::Weekly,
                GivenFrequency::Monthly => Frequency::Monthly,
                GivenFrequency::Yearly => Frequency::Yearly,
            },
            interval: self.interval.map_or(1, narrowed),
            end: self.end(start, zone)?,
            days_of_week: distinct(
                self.days_of_week.iter().map(|day| day.parse()).collect::<Result<Vec<_>>>()?,
            ),
            days_of_month: distinct(self.days_of_month.into_iter().map(narrowed)),
            months_of_year: distinct(self.months_of_year.into_iter().map(narrowed)),
            set_positions: distinct(self.set_positions.into_iter().map(narrowed)),
            full_rule: None,
        };
        let rule = rule.checked(start, zone)?;
        let first_day = start.date(zone);
        // Both warnings quote the start, which may be the stored one.
        if rule.rules_out(first_day) && call.may_read() {
            call.warn(format!(
                "The series begins on {first_day}, which is not one of the days that it repeats on."
            ));
        }
        if let Some(warning) = skipped_months(&rule, first_day).filter(|_| call.may_read()) {
            call.warn(warning);
        }
        Ok(rule)
    }

    fn end(&self, start: Moment, zone: &TimeZone) -> Result<RecurrenceEnd> {
        let (older_count, older_date) =
            self.end.as_ref().map_or((None, None), |end| (end.count, end.date.as_ref()));
        let mut ends: Vec<_> = self
            .count
            .into_iter()
            .chain(older_count)
            .map(|count| RecurrenceEnd::Count(narrowed(count)))
            .collect();
        for text in self.until.iter().chain(older_date) {
            let until = fields::date("recurrence.until", Some(text))?;
            ends.extend(until.map(|until| match start {
                Moment::Day(_) => RecurrenceEnd::Until(Moment::Day(until.written_date())),
                Moment::At(_) => RecurrenceEnd::Until(until.moment(zone)),
            }));
        }
        match ends[..] {
            [] if self.end.is_none() => Ok(RecurrenceEnd::Never),
            [only] => Ok(only),
            _ => Err(Error::invalid("recurrence takes only one of until, count, end.count and end.date.")),
        }
    }
}

/// A day that a month lacks is skipped, not moved to the month's end.
fn skipped_months(rule: &Recurrence, first_day: Date) -> Option<String> {
    let day = rule.days_of_month.iter().copied().min().unwrap_or(first_day.day());
    if day < 29 || !rule.days_of_week.is_empty() {
        return None;
    }
    match rule.frequency {
        Frequency::Monthly if rule.set_positions.is_empty() => Some(format!(
            "The series skips months that have no day {day}. For each month's last day, give daysOfMonth: [-1]."
        )),
        Frequency::Yearly if first_day.month() == 2 && rule.months_of_year.is_empty() => Some(
            "The series occurs only in leap years. For the last day of each February, give a monthly rule with \
             interval 12 and daysOfMonth: [-1]."
                .to_owned(),
        ),
        _ => None,
    }
}

/// What does not fit becomes 0, which every part of a rule refuses with its own range.
fn narrowed<T: TryFrom<i64> + Default>(number: i64) -> T {
    T::try_from(number).unwrap_or_default()
}

fn distinct<T: PartialEq>(values: impl IntoIterator<Item = T>) -> Vec<T> {
    values.into_iter().fold(Vec::new(), |mut kept, value| {
        if !kept.contains(&value) {
            kept.push(value);
        }
        kept
    })
}

/// For the owner to read: null if the edit keeps the rule.
pub fn described(edit: &Edit<Recurrence>, zone: &TimeZone) -> Value {
    match edit {
        Edit::Keep => Value::Null,
        Edit::Clear => "none".into(),
        Edit::Set(rule) => json!(RuleRow::of(rule, zone)),
    }
}
