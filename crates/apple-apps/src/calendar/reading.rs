//! Range queries: cut to what EventKit answers in full, and kept in memory by the month.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use homeport_core::Result;
use homeport_core::calendar::{Event, Occurrence};
use homeport_core::search::Indexed;
use homeport_core::source::{Listing, Shared, Warning};
use homeport_core::time::{Moment, Window};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::event_kit::store::Store;
use crate::event_kit::{Pick, StoredEvent};

const DAY: i64 = 86_400;
const YEAR: i64 = 366 * DAY;
const PAGE: i64 = 32 * DAY;
/// Just under the four years after which EventKit silently drops the rest of a range.
const PAGES_PER_QUERY: i64 = 45;
const MAX_KEPT_PAGES: usize = 240;
const MAX_OCCURRENCES: usize = 200_000;
/// 1900 to 2200. EventKit cannot list everything, only a range at a time.
pub const REACH: Window =
    Window { start: Timestamp::constant(-2_208_988_800, 0), end: Timestamp::constant(7_258_118_400, 0) };

/// What has been read since the store last changed.
pub struct Loaded {
    mac_zone: TimeZone,
    pages: BTreeMap<i64, Vec<Occurrence>>,
    /// By identifier; `None` if EventKit has no such series.
    series: HashMap<String, Option<Shared<Event>>>,
}

impl Loaded {
    pub fn new(mac_zone: TimeZone) -> Self {
        Self { mac_zone, pages: BTreeMap::new(), series: HashMap::new() }
    }

    pub fn occurrences(
        &mut self,
        store: &Store,
        window: Window,
        is_wanted: &dyn Fn(&Occurrence) -> bool,
    ) -> Result<Listing<Vec<Occurrence>>> {
        let mut listing = Listing { items: Vec::new(), warnings: Vec::new() };
        let mut warn = |text: String| listing.warnings.push(Warning { place: None, text });
        if window.start < REACH.start || window.end > REACH.end {
            warn("Only the years 1900 to 2199 were read from Calendar.".to_owned());
        }
        // All-day events lie in the Mac's zone, up to 26 hours from the caller's.
        let wide = widened(window, 2 * DAY);
        let pages = pages_of(wide.start, wide.end);
        let mut seen = HashSet::new();
        for page in pages.clone() {
            if listing.items.len() >= MAX_OCCURRENCES {
                warn(format!(
                    "Only the first {MAX_OCCURRENCES} occurrences were read. Ask for a shorter range."
                ));
                break;
            }
            if !self.pages.contains_key(&page) {
                let limit = pages.end.min(page + PAGES_PER_QUERY);
                let end = (page..limit).find(|later| self.pages.contains_key(later)).unwrap_or(limit);
                self.load(store, page..end)?;
            }
            let is_new = |found: &&Occurrence| seen.insert((found.event.id.clone(), found.original_start));
            listing
                .items
                .extend(self.pages[&page].iter().filter(|found| is_wanted(found)).filter(is_new).cloned());
        }
        Ok(listing)
    }

    fn load(&mut self, store: &Store, pages: Range<i64>) -> Result<()> {
        let window = Window { start: instant(pages.start * PAGE), end: instant(pages.end * PAGE) };
        let mut loaded: BTreeMap<i64, Vec<Occurrence>> = pages.map(|page| (page, Vec::new())).collect();
        for stored in store.read(move |kit| kit.events(window, None, &Pick::All))? {
            let occurrence = self.occurrence(store, &stored)?;
            for (_, page) in loaded.range_mut(pages_of(stored.start, stored.end)) {
                page.push(occurrence.clone());
            }
        }
        if self.pages.len() > MAX_KEPT_PAGES {
            self.pages.clear();
        }
        self.pages.append(&mut loaded);
        Ok(())
    }

    /// Each series once, plus its edited occurrences, from 1970 until eight years from now.
    pub fn searchable(&mut self, store: &Store) -> Result<Arc<[Shared<Event>]>> {
        let end = instant(Timestamp::now().as_second() + 8 * YEAR);
        let found = scan(store, Window { start: Timestamp::UNIX_EPOCH, end }, None, &Pick::OnePerIdentifier)?;
        found.iter().map(|stored| Ok(self.occurrence(store, stored)?.event)).collect()
    }

    pub fn occurrence(&mut self, store: &Store, stored: &StoredEvent) -> Result<Occurrence> {
        let (start, end) = stored.times(&self.mac_zone);
        let is_edited = stored.is_detached || stored.series_id() != stored.id;
        let series =
            if is_edited || stored.repeats() { self.series(store, stored.series_id())? } else { None };
        // Someone invited to one occurrence has it without its series, and it then stands alone.
        let Some(series) = series else {
            let event = Indexed::shared(stored.shown(&self.mac_zone));
            return Ok(Occurrence { event, start, end, original_start: start });
        };
        let original_start = stored.slot(series.start.is_day(), &self.mac_zone);
        let edited = || Event {
            id: series.id.clone(),
            is_recurring: true,
            recurrence: series.recurrence.clone(),
            ..stored.shown(&self.mac_zone)
        };
        let event = if is_edited { Indexed::shared(edited()) } else { series };
        Ok(Occurrence { event, start, end, original_start })
    }

    fn series(&mut self, store: &Store, id: &str) -> Result<Option<Shared<Event>>> {
        if !self.series.contains_key(id) {
            let shown = first(store, id)?.map(|first| Indexed::shared(first.shown(&self.mac_zone)));
            self.series.insert(id.to_owned(), shown);
        }
        Ok(self.series[id].clone())
    }
}

pub fn first(store: &Store, id: &str) -> Result<Option<StoredEvent>> {
    let id = id.to_owned();
    store.read(move |kit| kit.event(&id))
}

/// A series' occurrences in and near the window. EventKit finds them by where they are now, and one may have been
/// moved far from its slot.
pub fn around(store: &Store, first: &StoredEvent, window: Window) -> Result<Vec<StoredEvent>> {
    within(store, first, widened(window, YEAR))
}

/// The occurrence in this slot, and never another in its place.
pub fn in_slot(store: &Store, first: &StoredEvent, slot: Moment, mac_zone: &TimeZone) -> Result<StoredEvent> {
    let window = Window { start: slot.start(mac_zone), end: slot.end(mac_zone) };
    for margin in [DAY, 20 * YEAR] {
        let mut near = within(store, first, widened(window, margin))?.into_iter();
        if let Some(found) = near.find(|found| found.slot(first.is_all_day, mac_zone) == slot) {
            return Ok(found);
        }
    }
    Err(store.gone())
}

pub fn within(store: &Store, first: &StoredEvent, window: Window) -> Result<Vec<StoredEvent>> {
    if !first.repeats() {
        return Ok(vec![first.clone()]);
    }
    let start = window.start.max(instant(first.start.as_second() - YEAR));
    let pick = Pick::IdentifiersStartingWith(first.id.clone());
    let mut found = scan(store, Window { start, ..window }, Some(&first.item.calendar_id), &pick)?;
    found.retain(|stored| stored.series_id() == first.id);
    Ok(found)
}

/// Every match in a window of any length, once.
pub fn scan(
    store: &Store,
    window: Window,
    calendar_id: Option<&str>,
    pick: &Pick,
) -> Result<Vec<StoredEvent>> {
    let (step, end) = (PAGES_PER_QUERY * PAGE, window.end.min(REACH.end).as_second());
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    for start in (window.start.max(REACH.start).as_second()..end).step_by(step as usize) {
        let part = Window { start: instant(start), end: instant(end.min(start + step)) };
        let (calendar_id, owned_pick) = (calendar_id.map(str::to_owned), pick.clone());
        let matches = store.read(move |kit| kit.events(part, calendar_id.as_deref(), &owned_pick))?;
        found.extend(matches.into_iter().filter(|stored| {
            seen.insert((
                stored.id.clone(),
                (*pick != Pick::OnePerIdentifier).then_some(stored.occurrence_date),
            ))
        }));
    }
    Ok(found)
}

pub fn widened(window: Window, seconds: i64) -> Window {
    Window {
        start: instant(window.start.as_second() - seconds),
        end: instant(window.end.as_second() + seconds),
    }
}

fn pages_of(start: Timestamp, end: Timestamp) -> Range<i64> {
    start.as_second().div_euclid(PAGE)..end.max(start).as_second().div_euclid(PAGE) + 1
}

fn instant(second: i64) -> Timestamp {
    Timestamp::constant(second.clamp(REACH.start.as_second(), REACH.end.as_second()), 0)
}
