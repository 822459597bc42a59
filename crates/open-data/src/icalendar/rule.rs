//! A repeat rule bound to a start: its pattern, and where it ends.

use std::ops::{ControlFlow, RangeInclusive};

use parking_lot::Mutex;

use super::clock::{Clock, DAY, Point, Stamp, Wall, Written};
use super::engine::{Budget, OutOfBudget, Pattern};
use super::rule_text::RuleText;

#[derive(Debug)]
pub struct Rule {
    pattern: Pattern,
    start: Stamp,
    pub count: Option<u32>,
    /// Inclusive.
    pub until: Option<Point>,
    /// How far instances have been counted, so that no later query counts them again.
    counted: Mutex<Counted>,
}

#[derive(Debug)]
struct Counted {
    through: Wall,
    instances: u32,
}

impl Rule {
    /// The error completes "its repeat rule …".
    pub fn new(text: &str, start: &Stamp) -> Result<Rule, &'static str> {
        let mut text = RuleText::parse(text);
        let count = text.get("COUNT").map(|count| count.parse::<i64>().map_err(|_| "has a malformed COUNT"));
        // Some programs write 0 or -1 for no end.
        let count = count.transpose()?.and_then(|count| u32::try_from(count).ok()).filter(|&count| count > 0);
        let until = text.get("UNTIL").map(|until| Written::parse(until).ok_or("has a malformed UNTIL"));
        let until = until.transpose()?.map(|until| match until {
            Written::Date(day) => start.clock.point(day + DAY - 1),
            Written::Utc(wall) if !start.clock.is_days() => Clock::Utc.point(wall),
            Written::Utc(wall) | Written::Local(wall) => start.clock.point(wall),
        });
        text.remove(&["COUNT", "UNTIL"]);
        if start.clock.is_days() {
            text.remove(&["BYHOUR", "BYMINUTE", "BYSECOND"]);
        }
        let pattern = Pattern::new(&text.to_string(), start.wall)?;
        // The start is the first instance, whether or not the pattern gives it.
        let counted = match (count, pattern.even_stride()) {
            (Some(count), Some(stride)) => {
                let through = start.wall + stride.saturating_mul(i64::from(count) - 1);
                Counted { through: through.min(Wall::MAX), instances: count }
            }
            _ => Counted { through: start.wall, instances: 1 },
        };
        Ok(Rule { pattern, start: start.clone(), count, until, counted: Mutex::new(counted) })
    }

    pub fn ending_later_by(self, seconds: i64) -> Rule {
        Rule { until: self.until.map(|until| until + seconds), ..self }
    }

    pub fn clock(&self) -> &Clock {
        &self.start.clock
    }

    /// No instance comes after this, as far as is known without a walk.
    pub fn horizon(&self) -> Wall {
        let counted = self.counted.lock();
        let by_count = if self.count == Some(counted.instances) { counted.through } else { Wall::MAX };
        self.until.map_or(by_count, |until| by_count.min(self.clock().walls_around(until).1))
    }

    /// Whether the pattern itself gives the start, as RFC 5545 asks but does not demand.
    pub fn gives_its_start(&self) -> bool {
        let mut found = false;
        let walked = self.pattern.walk(Wall::MIN..=self.start.wall, &mut Budget::for_one_series(), |_| {
            found = true;
            ControlFlow::Break(())
        });
        walked.is_ok() && found
    }

    /// Visits the instances within `range` in order, the start among them.
    pub fn walk(
        &self,
        range: RangeInclusive<Wall>,
        budget: &mut Budget,
        mut visit: impl FnMut(Wall) -> ControlFlow<()>,
    ) -> Result<(), OutOfBudget> {
        let (start, from, to) = (self.start.wall, *range.start(), self.horizon().min(*range.end()));
        if from > to {
            return Ok(());
        }
        let mut visit = |wall: Wall| match self.until {
            // No zone is two days from UTC, so the slow conversion is needed only near the end.
            Some(until) if wall.0 > until.0 - 2 * DAY && self.clock().point(wall) > until => {
                ControlFlow::Continue(())
            }
            _ => visit(wall),
        };
        if (from..=to).contains(&start) && visit(start).is_break() {
            return Ok(());
        }
        let from = from.max(start + 1);
        let Some(count) = self.count else { return self.pattern.walk(from..=to, budget, visit) };

        // What is already counted can be jumped into. The rest is counted as it is visited.
        let mut counted = self.counted.lock();
        let mut flow = ControlFlow::Continue(());
        self.pattern.walk(from..=to.min(counted.through), budget, |wall| {
            flow = visit(wall);
            flow
        })?;
        if flow.is_break() || counted.instances == count {
            return Ok(());
        }
        self.pattern.walk(counted.through + 1..=to, budget, |wall| {
            *counted = Counted { through: wall, instances: counted.instances + 1 };
            flow = if wall >= from { visit(wall) } else { flow };
            flow = if counted.instances == count { ControlFlow::Break(()) } else { flow };
            flow
        })?;
        if flow.is_continue() {
            counted.through = counted.through.max(to);
        }
        Ok(())
    }

    /// The first `limit` instances, or fewer if the rule or `through` comes first.
    pub fn instances(&self, through: Wall, limit: usize) -> Result<Vec<Wall>, OutOfBudget> {
        let mut instances = Vec::new();
        self.walk(Wall::MIN..=through, &mut Budget::for_one_series(), |wall| {
            instances.push(wall);
            if instances.len() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        instances.truncate(limit);
        Ok(instances)
    }
}
