//! The only user of ical-rs, which expands repeat patterns and knows zones by name. An expansion can run almost
//! without end, so its cost is estimated and taken from a [`Budget`] before it starts.

use std::ops::{ControlFlow, RangeInclusive};

use ical::recur::expand::IcalRecurExpand;
use ical::recur::{IcalRecurDateTime, IcalRecurFreq, IcalRecurMonth, IcalRecurRule};

use super::clock::{DAY, Wall};
use super::zones::{Change, LAST_ZONE_YEAR};

/// The most times that one period of a rule, such as the year of a yearly one, may have to hold.
const MAX_PERIOD_STEPS: i64 = 100_000;
const STEPS_PER_INSTANCE: i64 = 16;

/// Work that may still be done, in steps. A step looks at one day or time that might match a rule.
#[derive(Debug)]
pub struct Budget(pub i64);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct OutOfBudget;

impl Budget {
    pub fn for_one_series() -> Budget {
        Budget(1_000_000)
    }

    pub fn spend_on_instance(&mut self) -> Result<(), OutOfBudget> {
        self.spend(STEPS_PER_INSTANCE)
    }

    fn spend(&mut self, steps: i64) -> Result<(), OutOfBudget> {
        self.0 = Some(self.0 - steps).filter(|&left| left >= 0).ok_or(OutOfBudget)?;
        Ok(())
    }
}

/// The times that a rule gives from its start, with no end.
#[derive(Debug)]
pub struct Pattern {
    rule: IcalRecurRule,
    start: Wall,
    /// From one period to the next, at least.
    stride: i64,
    period_steps: i64,
    is_even: bool,
}

impl Pattern {
    /// `rule` has neither COUNT nor UNTIL. The error completes "its repeat rule …".
    pub fn new(rule: &str, start: Wall) -> Result<Pattern, &'static str> {
        use IcalRecurFreq::*;
        let mut rule = IcalRecurRule::parse(rule).map_err(|_| "is malformed")?;
        if rule.scale.as_deref().is_some_and(|scale| scale != "GREGORIAN") {
            return Err("uses a calendar other than the Gregorian");
        }
        let day_parts =
            rule.by_day.len() + rule.by_month_day.len() + rule.by_year_day.len() + rule.by_week_no.len();
        let time_parts = [&rule.by_hour, &rule.by_minute, &rule.by_second].map(Vec::len);
        let parts =
            day_parts + time_parts.iter().sum::<usize>() + rule.by_month.len() + rule.by_set_pos.len();
        if rule.freq == Yearly && day_parts == 0 && rule.by_month.is_empty() {
            // Implied, but saying it spares a look at the other eleven months.
            rule.by_month.push(IcalRecurMonth::regular(IcalRecurDateTime::from_seconds(start.0).month));
        }
        let [hours, minutes, seconds] = time_parts.map(|count| count.clamp(1, 1 << 10) as i64);
        let times = hours * minutes * seconds;
        let months = if rule.by_month.is_empty() { 12 } else { rule.by_month.len().min(12) as i64 };
        let (unit, candidates) = match rule.freq {
            Secondly => (1, 1),
            Minutely => (60, seconds),
            Hourly => (3600, minutes * seconds),
            Daily => (DAY, times),
            Weekly => (7 * DAY, 7 * times),
            Monthly => (28 * DAY, 31 * times),
            Yearly => (365 * DAY, 31 * months * times),
        };
        let period_steps = candidates.saturating_mul(1 + parts as i64 / 16);
        if period_steps > MAX_PERIOD_STEPS {
            return Err("names too many times");
        }
        let is_even = parts == 0 && !matches!(rule.freq, Monthly | Yearly);
        Ok(Pattern { stride: unit * i64::from(rule.interval), period_steps, is_even, start, rule })
    }

    /// The distance between instances, if it is always the same.
    pub fn even_stride(&self) -> Option<i64> {
        self.is_even.then_some(self.stride)
    }

    /// Visits the instances within `range` in order, without looking at the earlier ones.
    pub fn walk(
        &self,
        range: RangeInclusive<Wall>,
        budget: &mut Budget,
        mut visit: impl FnMut(Wall) -> ControlFlow<()>,
    ) -> Result<(), OutOfBudget> {
        let (mut from, to) = (self.start.max(*range.start()), Wall::MAX.min(*range.end()));
        if self.is_even {
            from += (self.start - from).rem_euclid(self.stride);
            while from <= to && budget.spend_on_instance().map(|()| visit(from))?.is_continue() {
                from += self.stride;
            }
            return Ok(());
        }
        // The pieces grow, so that a walk that stops early pays little, and a long one seldom starts again.
        let mut periods = 2;
        while from <= to {
            let until = to.min(from + self.stride.saturating_mul(periods));
            budget.spend(((until - from) / self.stride + 3) * self.period_steps)?;
            for instance in self.between(from, until) {
                budget.spend_on_instance()?;
                if visit(instance).is_break() {
                    return Ok(());
                }
            }
            (from, periods) = (until + 1, (periods * 4).min(128));
        }
        Ok(())
    }

    fn between(&self, from: Wall, to: Wall) -> impl Iterator<Item = Wall> {
        // A numbered week can begin in the year before its own.
        let margin = if self.rule.by_week_no.is_empty() { 0 } else { 7 * DAY };
        let rule = IcalRecurRule {
            until: Some(IcalRecurDateTime::from_seconds((to + margin).0)),
            ..self.rule.clone()
        };
        let mut instances = IcalRecurExpand::new(rule, IcalRecurDateTime::from_seconds(self.start.0));
        instances.skip_to(IcalRecurDateTime::from_seconds(from.0));
        instances.map(|instance| Wall(instance.seconds())).take_while(move |&instance| instance <= to)
    }
}

/// The clock changes of a zone that Windows knows by this name.
pub fn changes_of_windows_zone(name: &str) -> Option<Vec<Change>> {
    let changes = ical::tzdb::zone(name, LAST_ZONE_YEAR.into())?.transitions(LAST_ZONE_YEAR.into());
    Some(
        changes
            .iter()
            .map(|c| Change { wall: Wall(c.local.seconds()), from: c.from.into(), to: c.to.into() })
            .collect(),
    )
}

/// A VTIMEZONE with the rules that an IANA zone has around `instant`.
pub fn zone_definition(name: &str, instant: i64) -> Option<Vec<u8>> {
    Some(ical::tzdb::vtimezone(name, instant)?.to_bytes())
}
