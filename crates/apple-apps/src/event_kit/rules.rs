//! Repeat rules, between EventKit's form and ours.

use homeport_core::recurrence::{DayOfWeek, Frequency, Recurrence, RecurrenceEnd, Weekday};
use homeport_core::time::Moment;
use homeport_core::{Error, Result};
use jiff::SignedDuration;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::{Rule, case};

const FREQUENCIES: [Frequency; 4] =
    [Frequency::Daily, Frequency::Weekly, Frequency::Monthly, Frequency::Yearly];
const WEEKLY: i64 = 1;

/// Checked first, because EventKit raises an exception for some rules and silently ignores parts of others.
pub fn stored(recurrence: &Recurrence, start: Moment, zone: &TimeZone) -> Result<Rule> {
    let recurrence = recurrence.clone().checked(start, zone)?;
    let Some(frequency) = FREQUENCIES.iter().position(|known| *known == recurrence.frequency) else {
        return Err(Error::invalid(
            "Apple's apps repeat daily at most. Use daily, weekly, monthly or yearly.",
        ));
    };
    let weekday = |day: &DayOfWeek| (day.day as i64 + 1, day.nth.map_or(0, i64::from));
    let mut rule = Rule {
        frequency: frequency as i64,
        interval: recurrence.interval.into(),
        days_of_week: recurrence.days_of_week.iter().map(weekday).collect(),
        days_of_month: widen(&recurrence.days_of_month),
        months_of_year: widen(&recurrence.months_of_year),
        set_positions: widen(&recurrence.set_positions),
        ..Rule::default()
    };
    match recurrence.end {
        RecurrenceEnd::Never => {}
        RecurrenceEnd::Count(count) => rule.count = Some(count),
        RecurrenceEnd::Until(Moment::At(instant)) => rule.until = Some(instant),
        RecurrenceEnd::Until(day) => rule.until = Some(day.end(zone) - SignedDuration::from_secs(1)),
    }
    Ok(rule)
}

pub fn shown(rules: &[Rule], is_all_day: bool, zone: &TimeZone) -> Option<Recurrence> {
    let rule = rules.first()?;
    let weekday = |&(day, week): &(i64, i64)| {
        let nth = i8::try_from(week).ok().filter(|nth| *nth != 0);
        Some(DayOfWeek { day: case(&Weekday::FROM_SUNDAY, day - 1)?, nth })
    };
    let has_more = rules.len() > 1 || !rule.weeks_of_year.is_empty() || !rule.days_of_year.is_empty();
    Some(Recurrence {
        frequency: case(&FREQUENCIES, rule.frequency)?,
        interval: rule.interval.try_into().ok()?,
        end: match (rule.count, rule.until.map(Moment::At)) {
            (Some(count), _) => RecurrenceEnd::Count(count),
            (None, Some(until)) if is_all_day => RecurrenceEnd::Until(Moment::Day(until.date(zone))),
            (None, Some(until)) => RecurrenceEnd::Until(until),
            (None, None) => RecurrenceEnd::Never,
        },
        days_of_week: rule.days_of_week.iter().filter_map(weekday).collect(),
        days_of_month: narrow(&rule.days_of_month),
        months_of_year: narrow(&rule.months_of_year),
        set_positions: narrow(&rule.set_positions),
        full_rule: has_more.then(|| rules.iter().map(Rule::text).collect::<Vec<_>>().join("\n")),
    })
}

impl Rule {
    /// Makes the rule follow a series that moves to another day. EventKit would move only the first occurrence and
    /// leave the rest on the days that the rule names.
    pub(crate) fn follow(&mut self, from: Date, to: Date) -> Result<()> {
        if from == to {
            return Ok(());
        }
        let days = to.duration_since(from).as_hours() / 24;
        let only = |values: &[i64], own: i8| values.is_empty() || values == [i64::from(own)];
        let is_plain_weekly = self.frequency == WEEKLY && (self.interval == 1 || self.days_of_week.len() < 2);
        let follows = (self.days_of_week.is_empty() || is_plain_weekly)
            && only(&self.days_of_month, from.day())
            && only(&self.months_of_year, from.month())
            && [&self.set_positions, &self.weeks_of_year, &self.days_of_year]
                .iter()
                .all(|part| part.is_empty());
        if !follows {
            return Err(Error::invalid(
                "The series' rule names its days, so they cannot all shift by this much. Pass the new recurrence too.",
            ));
        }
        for (day, _) in &mut self.days_of_week {
            *day = (*day - 1 + days).rem_euclid(7) + 1;
        }
        self.days_of_month.fill(to.day().into());
        self.months_of_year.fill(to.month().into());
        Ok(())
    }

    fn text(&self) -> String {
        let numbers = |values: &[i64]| values.iter().map(i64::to_string).collect::<Vec<_>>().join(",");
        let weekday = |&(day, week): &(i64, i64)| {
            let code = case(&Weekday::FROM_SUNDAY, day - 1)?.code();
            Some(if week == 0 { code.to_owned() } else { format!("{week}{code}") })
        };
        let frequency = case(&["DAILY", "WEEKLY", "MONTHLY", "YEARLY"], self.frequency);
        let parts = [
            ("FREQ", frequency.unwrap_or_default().to_owned()),
            ("INTERVAL", self.interval.to_string()),
            ("COUNT", self.count.map(|count| count.to_string()).unwrap_or_default()),
            ("UNTIL", self.until.map(|end| end.strftime("%Y%m%dT%H%M%SZ").to_string()).unwrap_or_default()),
            ("BYDAY", self.days_of_week.iter().filter_map(weekday).collect::<Vec<_>>().join(",")),
            ("BYMONTHDAY", numbers(&self.days_of_month)),
            ("BYYEARDAY", numbers(&self.days_of_year)),
            ("BYWEEKNO", numbers(&self.weeks_of_year)),
            ("BYMONTH", numbers(&self.months_of_year)),
            ("BYSETPOS", numbers(&self.set_positions)),
        ];
        let present = parts.iter().filter(|(_, value)| !value.is_empty());
        present.map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(";")
    }
}

fn widen<T: Copy + Into<i64>>(values: &[T]) -> Vec<i64> {
    values.iter().map(|value| (*value).into()).collect()
}

fn narrow<T: TryFrom<i64>>(values: &[i64]) -> Vec<T> {
    values.iter().filter_map(|value| T::try_from(*value).ok()).collect()
}
