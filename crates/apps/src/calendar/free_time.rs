//! Free time and clashes.

use homeport_core::calendar::{Availability, Event, Occurrence};
use homeport_core::time::{Moment, Window, day_start, local_instant};
use jiff::civil::Time;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

/// The stretches of `window`, within `hours` if given, that nothing in `busy` touches and that last at least
/// `shortest`. `busy` is sorted by start.
pub fn free_stretches(
    window: Window,
    hours: Option<DailyHours>,
    busy: &[Window],
    shortest: SignedDuration,
    zone: &TimeZone,
) -> Vec<Window> {
    let mut free: Vec<Window> = Vec::new();
    let mut busy = busy.iter().filter(|taken| taken.start < taken.end).peekable();
    let mut busy_until = Timestamp::MIN;
    for open in hours.map_or_else(|| vec![window], |hours| hours.within(window, zone)) {
        loop {
            let next = busy.next_if(|taken| taken.start < open.end);
            let gap =
                Window { start: open.start.max(busy_until), end: next.map_or(open.end, |next| next.start) };
            match free.last_mut() {
                _ if gap.start >= gap.end => {}
                Some(last) if last.end == gap.start => last.end = gap.end,
                _ => free.push(gap),
            }
            let Some(next) = next else { break };
            busy_until = busy_until.max(next.end);
        }
    }
    free.retain(|gap| gap.end.duration_since(gap.start) >= shortest);
    free
}

/// The part of each day that counts, by the wall clock. An `end` that is not after `start` is on the next day.
#[derive(Debug, Clone, Copy)]
pub struct DailyHours {
    pub start: Time,
    pub end: Time,
}

impl DailyHours {
    fn within(self, window: Window, zone: &TimeZone) -> Vec<Window> {
        let first = Moment::At(window.start).date(zone);
        std::iter::successors(Some(first.yesterday().unwrap_or(first)), |day| day.tomorrow().ok())
            .take_while(|day| day_start(*day, zone) < window.end)
            .filter_map(|day| {
                let last_day = if self.end > self.start { day } else { day.tomorrow().ok()? };
                let start = local_instant(day.to_datetime(self.start), zone).max(window.start);
                let end = local_instant(last_day.to_datetime(self.end), zone).min(window.end);
                (start < end).then_some(Window { start, end })
            })
            .collect()
    }
}

/// The overlapping pairs in a list of stretches that have a length and are sorted by start. There can be
/// quadratically many, so they are counted and skipped without being listed.
pub struct Clashes {
    /// For each stretch, the index after the last one that starts before it ends.
    reach: Vec<usize>,
}

impl Clashes {
    pub fn among(busy: &[Window]) -> Self {
        Self { reach: busy.iter().map(|one| busy.partition_point(|other| other.start < one.end)).collect() }
    }

    pub fn count(&self) -> usize {
        self.partners().map(|(_, others)| others.len()).sum()
    }

    /// Pairs of indices, in order, after the first `skipped`.
    pub fn pairs(&self, mut skipped: usize) -> impl Iterator<Item = (usize, usize)> {
        self.partners().flat_map(move |(one, others)| {
            let skipped_here = skipped.min(others.len());
            skipped -= skipped_here;
            (others.start + skipped_here..others.end).map(move |other| (one, other))
        })
    }

    fn partners(&self) -> impl Iterator<Item = (usize, std::ops::Range<usize>)> {
        self.reach.iter().enumerate().map(|(one, &reach)| (one, one + 1..reach))
    }
}

/// Whether the owner's time is taken while this event is on.
pub fn blocks_time(event: &Event) -> bool {
    let marks_busy = match event.availability {
        Availability::Free => false,
        // Birthday and holiday calendars cannot mark their days as free.
        Availability::NotSupported => !event.start.is_day(),
        Availability::Busy | Availability::Tentative | Availability::Unavailable => true,
    };
    marks_busy && event.is_on()
}

/// The time that an occurrence takes from the owner, if any.
pub fn time_taken(occurrence: &Occurrence, zone: &TimeZone) -> Option<Window> {
    let taken = Window { start: occurrence.start.start(zone), end: occurrence.end.end(zone) };
    (taken.start < taken.end && blocks_time(&occurrence.event)).then_some(taken)
}

#[cfg(test)]
mod tests {
    use super::*;
    use homeport_core::time::zone_named;

    const SLOT_SECONDS: i64 = 30 * 60;

    /// Checks the planner against a grid of half hours, over a weekend on which the clocks go forward.
    #[test]
    fn free_time_and_clashes_agree_with_a_slot_by_slot_count() {
        let zone = zone_named("Europe/Lisbon").unwrap();
        let origin: Timestamp = "2027-03-26T00:00:00Z".parse().unwrap();
        let at = |slot: i64| origin + SignedDuration::from_secs(slot * SLOT_SECONDS);
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..300 {
            let slots = random.i64(0..100)..random.i64(100..200);
            let window = Window { start: at(slots.start), end: at(slots.end) };
            let mut busy: Vec<Window> = (0..random.usize(..20))
                .map(|_| {
                    let start = random.i64(-10..210);
                    Window { start: at(start), end: at(start + random.i64(1..30)) }
                })
                .collect();
            busy.sort_by_key(|taken| taken.start);
            let mut hour = || Time::constant([0, 6, 9, 17, 22][random.usize(..5)], 0, 0, 0);
            let hours = DailyHours { start: hour(), end: hour() };
            let hours = random.bool().then_some(hours);
            let shortest = SignedDuration::from_secs(random.i64(1..6) * SLOT_SECONDS);

            let is_open = |slot: i64| {
                let time = zone.to_datetime(at(slot)).time();
                hours.is_none_or(|DailyHours { start, end }| {
                    if start < end { start <= time && time < end } else { start <= time || time < end }
                })
            };
            let free_slots: Vec<i64> = slots
                .filter(|&slot| is_open(slot) && !busy.iter().any(|taken| taken.contains(at(slot))))
                .collect();
            let expected: Vec<Window> = (free_slots.chunk_by(|one, next| one + 1 == *next))
                .map(|run| Window { start: at(run[0]), end: at(run[run.len() - 1] + 1) })
                .filter(|run| run.end.duration_since(run.start) >= shortest)
                .collect();
            assert_eq!(free_stretches(window, hours, &busy, shortest, &zone), expected);

            let pairs: Vec<(usize, usize)> = (0..busy.len())
                .flat_map(|one| (one + 1..busy.len()).map(move |other| (one, other)))
                .filter(|&(one, other)| busy[one].overlaps(busy[other].start, busy[other].end))
                .collect();
            let (clashes, skipped) = (Clashes::among(&busy), random.usize(..=pairs.len()));
            assert_eq!(clashes.count(), pairs.len());
            assert_eq!(clashes.pairs(skipped).collect::<Vec<_>>(), pairs[skipped..]);
        }
    }
}
