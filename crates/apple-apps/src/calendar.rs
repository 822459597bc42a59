//! Calendar, over EventKit.

mod details;
mod reading;
mod series;
mod writing;

use std::sync::Arc;

use homeport_core::calendar::{CalendarSource, Event, EventPatch, NewEvent, Occurrence, Target};
use homeport_core::collection::{Collection, Collections};
use homeport_core::journal::{Journal, Restore};
use homeport_core::source::{Listing, Shared, Snapshot, Source, Status};
use homeport_core::time::Window;
use homeport_core::{OrLog, Result};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use self::reading::Loaded;
use self::series::Key;
use self::writing::Editor;
use crate::access::Privacy;
use crate::cache::Expiring;
use crate::event_kit::store::{COLLECTION_KEY, Store};
use crate::event_kit::{Entity, EventKit};
use crate::{Changes, state};

pub struct AppleCalendar {
    store: Store,
    zone: TimeZone,
    loaded: Expiring<Arc<Mutex<Loaded>>>,
    all: Expiring<Arc<[Shared<Event>]>>,
}

impl AppleCalendar {
    /// `open` makes the event store when it is first needed, and has it report to the given counter.
    pub fn new(
        zone: TimeZone,
        privacy: Arc<dyn Privacy>,
        open: impl FnOnce(Changes) -> Box<dyn EventKit> + Send + 'static,
    ) -> Self {
        let store = Store::new(Entity::Event, privacy, open);
        Self { loaded: Expiring::new(&store.changes), all: Expiring::new(&store.changes), store, zone }
    }

    fn fresh(&self) -> Result<Loaded> {
        self.store.mac_zone().map(Loaded::new)
    }

    fn editor(&self) -> Result<Editor<'_>> {
        Ok(Editor { store: &self.store, zone: &self.zone, mac_zone: self.store.mac_zone()? })
    }
}

impl CalendarSource for AppleCalendar {
    fn occurrences(
        &self,
        window: Window,
        calendar_ids: &[&str],
        keep: &dyn Fn(&Shared<Event>) -> bool,
    ) -> Result<Listing<Vec<Occurrence>>> {
        self.store.access.check()?;
        let is_wanted = |found: &Occurrence| {
            calendar_ids.contains(&found.event.calendar_id.as_str())
                && window.overlaps(found.start.start(&self.zone), found.end.end(&self.zone))
                && keep(&found.event)
        };
        let loaded = self.loaded.get(|| Ok(Arc::new(Mutex::new(self.fresh()?))))?;
        loaded.lock().occurrences(&self.store, window, &is_wanted)
    }

    fn events(&self) -> Result<Snapshot<Event>> {
        self.store.access.check()?;
        let items = self.all.get(|| self.fresh()?.searchable(&self.store))?;
        Ok(Listing { items, warnings: Vec::new() })
    }

    fn event(&self, id: &str) -> Result<Option<Occurrence>> {
        let Some(first) = reading::first(&self.store, id)? else { return Ok(None) };
        self.fresh()?.occurrence(&self.store, &first).map(Some)
    }

    fn occurrences_of(&self, id: &str, window: Window) -> Result<Vec<Occurrence>> {
        let Some(first) = reading::first(&self.store, id)? else { return Ok(Vec::new()) };
        let mut loaded = self.fresh()?;
        let mut found = Vec::new();
        for stored in reading::around(&self.store, &first, window)? {
            let occurrence = loaded.occurrence(&self.store, &stored)?;
            if window.overlaps(occurrence.start.start(&self.zone), occurrence.end.end(&self.zone))
                || window.contains(occurrence.original_start.start(&self.zone))
            {
                found.push(occurrence);
            }
        }
        Ok(found)
    }

    fn create_event(&self, event: &NewEvent, journal: &mut dyn Journal) -> Result<Occurrence> {
        let stored = self.editor()?.create(event, journal)?;
        self.fresh()?.occurrence(&self.store, &stored)
    }

    fn update_event(
        &self,
        id: &str,
        target: Target,
        patch: &EventPatch,
        journal: &mut dyn Journal,
    ) -> Result<Listing<Occurrence>> {
        let stored = self.editor()?.update(id, target, patch, journal)?;
        Ok(Listing { items: self.fresh()?.occurrence(&self.store, &stored)?, warnings: Vec::new() })
    }

    fn delete_event(&self, id: &str, target: Target, journal: &mut dyn Journal) -> Result<()> {
        self.editor()?.delete(id, target, journal)
    }
}

impl Collections for AppleCalendar {
    fn collections(&self) -> Result<Listing<Vec<Collection>>> {
        self.store.collections()
    }

    fn create_collection(
        &self,
        title: &str,
        color: Option<&str>,
        journal: &mut dyn Journal,
    ) -> Result<Collection> {
        self.store.create_collection(title, color, journal)
    }

    fn rename_collection(&self, id: &str, title: &str, journal: &mut dyn Journal) -> Result<Collection> {
        self.store.rename_collection(id, title, journal)
    }

    fn delete_collection(&self, id: &str, only_if_empty: bool, journal: &mut dyn Journal) -> Result<()> {
        let items = self.editor()?.states_in(id)?;
        self.store.remove_collection(id, &items, only_if_empty, journal)
    }

    fn lost_on_delete(&self) -> Option<&'static str> {
        Some(
            "attendees, attachments, travel time, alarm sounds and sharing, which macOS does not let other apps set",
        )
    }
}

impl Restore for AppleCalendar {
    fn state(&self, key: &str) -> Result<Option<Vec<u8>>> {
        match key.strip_prefix(COLLECTION_KEY) {
            Some(id) => self.store.collection_state(id),
            None => Ok(state::encode(self.editor()?.series(&Key::parse(key)?)?.as_ref())),
        }
    }

    fn restore(
        &self,
        key: &str,
        current: Option<&[u8]>,
        wanted: Option<&[u8]>,
        journal: &mut dyn Journal,
    ) -> Result<()> {
        if let Some(id) = key.strip_prefix(COLLECTION_KEY) {
            let remove = |journal: &mut dyn Journal| self.delete_collection(id, true, journal);
            return self.store.restore_collection(id, (current, wanted), journal, remove);
        }
        self.editor()?.restore(&Key::parse(key)?, current, state::decode(wanted)?, journal)
    }
}

impl Source for AppleCalendar {
    fn status(&self) -> Status {
        self.store.access.status()
    }

    fn warm(&self) {
        if !self.status().is_failure() {
            let (now, month) = (Timestamp::now(), SignedDuration::from_hours(31 * 24));
            let near = Window { start: now - month, end: now + month };
            self.collections().or_log("listing calendars");
            self.occurrences(near, &[], &|_| false).or_log("loading nearby events");
            self.events().or_log("loading events");
        }
    }
}
