//! Lays undated and overdue reminders into free time.

use homeport_core::reminders::Reminder;
use homeport_core::text::{fold, same_text};
use homeport_core::time::{Moment, Window, local_instant};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};

use super::ledger::{Ledger, PlanInput};
use super::settings::{Hours, Settings};

pub struct Planner<'a> {
    pub settings: &'a Settings,
    pub zone: &'a TimeZone,
    pub days: u16,
    pub limit: usize,
}

/// One occurrence of an event.
pub struct Appointment<'a> {
    pub calendar: &'a str,
    pub title: &'a str,
    pub start: Moment,
    pub end: Moment,
}

#[derive(Debug, Default, PartialEq)]
pub struct Plan<'a> {
    /// In time order.
    pub slots: Vec<(Timestamp, &'a Reminder)>,
    pub days: Vec<Day>,
    pub unplaced: Vec<&'a Reminder>,
    /// How many would be waiting if they were not pinned.
    pub pinned: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Day {
    pub date: Date,
    pub is_work_day: bool,
    /// Still ahead, before placing.
    pub work_free_minutes: i64,
    pub personal_free_minutes: i64,
    pub placed: usize,
}

impl Planner<'_> {
    /// The whole days that a plan made at `now` covers.
    pub fn horizon(&self, now: Timestamp) -> Window {
        let today = Moment::At(now).date(self.zone);
        let after = today.saturating_add(i32::from(self.days).days());
        Window { start: Moment::Day(today).start(self.zone), end: Moment::Day(after).start(self.zone) }
    }

    pub fn plan<'r>(
        &self,
        input: &PlanInput<'r>,
        ledger: &Ledger,
        appointments: &[Appointment<'_>],
    ) -> Plan<'r> {
        let booked = input.reminders.iter().filter_map(|reminder| self.earlier_slot(reminder, ledger));
        let titles: Vec<String> =
            self.settings.protected_titles.iter().map(|title| fold(title.trim())).collect();
        let protected = appointments
            .iter()
            .filter(|event| self.is_protected(event, &titles))
            .map(|event| self.span(event));
        // Due times keep no seconds, so the first slot starts on the next whole minute.
        let past = Window { start: Timestamp::MIN, end: input.now };
        let taken = united(booked.chain(protected).chain([past]).map(in_whole_minutes).collect());
        let at_work =
            appointments.iter().filter(|event| same_text(event.calendar, &self.settings.work_flag_calendar));
        let at_work: Vec<Window> = at_work.map(|event| self.span(event)).collect();

        let (queues, pinned) = self.queues(input, ledger);
        let [mut work_queue, mut personal_queue] = queues.map(Vec::into_iter);
        let mut plan = Plan { pinned, ..Plan::default() };
        for date in Moment::At(input.now).date(self.zone).series(1.day()).take(self.days.into()) {
            let day =
                Window { start: Moment::Day(date).start(self.zone), end: Moment::Day(date).end(self.zone) };
            let is_work_day = at_work.iter().any(|event| day.overlaps(event.start, event.end));
            let at = |time| local_instant(date.to_datetime(time), self.zone);
            let window = |hours: Hours| Window { start: at(hours.start), end: at(hours.end) };
            let work = united(is_work_day.then(|| window(self.settings.work)).into_iter().collect());
            let personal =
                without(&united(vec![window(self.settings.morning), window(self.settings.evening)]), &work);
            let (work, personal) = (without(&work, &taken), without(&personal, &taken));
            let before = plan.slots.len();
            plan.slots.extend(self.slots(&work).zip(&mut work_queue));
            plan.slots.extend(self.slots(&personal).zip(&mut personal_queue));
            plan.days.push(Day {
                date,
                is_work_day,
                work_free_minutes: minutes(&work),
                personal_free_minutes: minutes(&personal),
                placed: plan.slots.len() - before,
            });
        }
        plan.slots.sort_by_key(|(start, _)| *start);
        plan.unplaced = work_queue.chain(personal_queue).collect();
        plan
    }

    /// Work, then personal, and the number of pinned reminders left out. A list that is named as both is for work.
    fn queues<'r>(&self, input: &PlanInput<'r>, ledger: &Ledger) -> ([Vec<&'r Reminder>; 2], usize) {
        let is_overdue = |due: Moment| {
            if due.is_day() { due.end(self.zone) <= input.now } else { due.end(self.zone) < input.now }
        };
        let queue = |reminder: &Reminder| {
            let list = input.list(&reminder.list_id).filter(|list| list.is_own_and_writable())?;
            let named = [&self.settings.work_lists, &self.settings.personal_lists];
            named
                .iter()
                .position(|names| has_name(names, &list.title))
                .filter(|_| !has_name(&self.settings.excluded_lists, &list.title))
        };
        let is_waiting = |reminder: &&Reminder| {
            !reminder.completed
                && reminder.recurrence.is_none()
                && reminder.due.is_none_or(is_overdue)
                && self.earlier_slot(reminder, ledger).is_none_or(|slot| slot.end <= input.now)
        };
        let waiting = input.reminders.iter().copied().filter(is_waiting);
        let (pinned, mut waiting): (Vec<_>, Vec<_>) = waiting
            .filter_map(|reminder| Some((queue(reminder)?, reminder)))
            .partition(|(_, reminder)| ledger.is_pinned(&reminder.id));
        waiting.sort_by_key(|(_, reminder)| (reminder.due.map(|due| due.start(self.zone)), &reminder.id));
        let mut queues = [Vec::new(), Vec::new()];
        for (queue, reminder) in waiting.into_iter().take(self.limit) {
            queues[queue].push(reminder);
        }
        (queues, pinned.len())
    }

    /// The time that an earlier run gave this reminder, or to which the owner then moved it.
    fn earlier_slot(&self, reminder: &Reminder, ledger: &Ledger) -> Option<Window> {
        let claim = ledger
            .claims
            .get(&reminder.id)
            .filter(|claim| claim.due_set_to.is_some() && !reminder.completed)?;
        let Some(Moment::At(start)) = reminder.due else { return None };
        let length =
            SignedDuration::from_mins(claim.slot_minutes.unwrap_or(self.settings.slot_minutes).into());
        Some(Window { start, end: start.checked_add(length).ok()? })
    }

    fn is_protected(&self, event: &Appointment<'_>, folded_titles: &[String]) -> bool {
        let is_on = |calendars: &[String]| has_name(calendars, event.calendar);
        is_on(&self.settings.protected_calendars)
            || (event.start.is_day() && is_on(&self.settings.day_off_calendars))
            || folded_titles.iter().any(|title| !title.is_empty() && fold(event.title).contains(title))
    }

    fn span(&self, event: &Appointment<'_>) -> Window {
        Window { start: event.start.start(self.zone), end: event.end.end(self.zone) }
    }

    /// The starts of whole slots, back to back in each stretch.
    fn slots(&self, free: &[Window]) -> impl Iterator<Item = Timestamp> {
        let length = i64::from(self.settings.slot_minutes);
        free.iter().flat_map(move |stretch| {
            stretch.start.series(length.minutes()).take((minutes(&[*stretch]) / length) as usize)
        })
    }
}

fn minutes(windows: &[Window]) -> i64 {
    windows.iter().map(|window| window.end.duration_since(window.start).as_mins()).sum()
}

fn in_whole_minutes(window: Window) -> Window {
    let ceiling = jiff::TimestampRound::new().smallest(jiff::Unit::Minute).mode(jiff::RoundMode::Ceil);
    Window { end: window.end.round(ceiling).unwrap_or(window.end), ..window }
}

/// In order, apart from each other and none empty.
fn united(mut windows: Vec<Window>) -> Vec<Window> {
    windows.retain(|window| window.start < window.end);
    windows.sort_by_key(|window| window.start);
    windows.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    windows
}

/// Both must be [`united`].
fn without(windows: &[Window], taken: &[Window]) -> Vec<Window> {
    let mut free = Vec::new();
    for &Window { mut start, end } in windows {
        let relevant = &taken[taken.partition_point(|gap| gap.end <= start)..];
        for gap in relevant.iter().take_while(|gap| gap.start < end) {
            free.push(Window { start, end: gap.start });
            start = gap.end;
        }
        free.push(Window { start, end });
    }
    united(free)
}

#[cfg(test)]
mod tests;

fn has_name(names: &[String], name: &str) -> bool {
    names.iter().any(|other| same_text(other, name))
}
