//! The calendar's source, and the events that one caller may see and change.

use std::sync::Arc;

use homeport_core::calendar::{CalendarSource, Event, EventPatch, NewEvent, Occurrence};
use homeport_core::journal::{Journal, Restore};
use homeport_core::source::{Configured, Identified, Shared, available};
use homeport_core::time::Window;
use homeport_core::{OrLog, Result};
use homeport_gate::hiding::{Places, Restrictions};
use homeport_gate::search::{Hits, Person, Search};
use homeport_gate::{Access, App, AppId, Call, Capability, Entry, PolicyKey, Quota, Subject, View};
use rayon::prelude::*;

use super::meetings;
use super::search::{self, EventDetails, Meetings};
use super::series::Part;
use crate::agenda::{self, CollectionsView, Kind};

pub struct Calendar {
    source: Configured<dyn CalendarSource>,
}

impl Calendar {
    pub fn new(source: Configured<dyn CalendarSource>) -> Self {
        Self { source }
    }
}

impl App for Calendar {
    const ID: AppId = Kind::CALENDAR.app;
    const TOOLS: &[Entry] = super::TOOLS;
    const POLICY_KEYS: &[PolicyKey] = &[PolicyKey::Places {
        noun: Kind::CALENDAR.noun,
        hidden: "calendars",
        write_only: None,
        named_by: &[],
    }];
    const IN_SEARCH: bool = true;
    const IN_OVERVIEW: bool = true;
    type View<'a> = CalendarView<'a>;

    fn view<'a>(&'a self, call: &'a Call<'a>, restrictions: Restrictions) -> Result<CalendarView<'a>> {
        let source = available(&self.source)?;
        Ok(CalendarView {
            call,
            calendars: CollectionsView::open(call, Kind::CALENDAR, source, restrictions)?,
            source,
        })
    }

    fn places(&self) -> Result<Arc<Places>> {
        agenda::places(available(&self.source)?)
    }

    fn capabilities(&self) -> Vec<Capability<'_>> {
        vec![Capability { name: "calendar", source: available(&self.source).map(|source| source as _) }]
    }

    fn restorer(&self) -> Option<Result<&dyn Restore>> {
        Some(available(&self.source).map(|source| source as _))
    }

    fn unreadable(&self) -> Result<Vec<String>> {
        Ok(available(&self.source)?.events()?.into_warning_texts())
    }
}

pub struct CalendarView<'a> {
    pub call: &'a Call<'a>,
    pub calendars: CollectionsView<'a>,
    source: &'a dyn CalendarSource,
}

impl CalendarView<'_> {
    /// The occurrences that overlap the window and pass `keep`, by start. With no calendars `named`, those of all.
    pub fn occurrences(
        &self,
        named: &[&str],
        window: Window,
        keep: &dyn Fn(&Shared<Event>) -> bool,
    ) -> Result<Vec<Occurrence>> {
        let (zone, mut ids) = (self.call.zone(), self.calendars.ids());
        ids.retain(|id| named.is_empty() || named.contains(id));
        let listing = self.source.occurrences(window, &ids, keep)?;
        self.calendars.pass_on(&listing.warnings);
        let mut found: Vec<_> = listing.items.into_iter().map(|one| (one.start.start(zone), one)).collect();
        // The order is total, so that pages neither repeat nor skip.
        found.sort_unstable_by(|(one_start, one), (other_start, other)| {
            let slot = |occurrence: &Occurrence| occurrence.original_start.start(zone);
            (one_start, !one.start.is_day(), &one.event.title, &one.event.id)
                .cmp(&(other_start, !other.start.is_day(), &other.event.title, &other.event.id))
                .then_with(|| slot(one).cmp(&slot(other)))
        });
        Ok(found.into_iter().map(|(_, occurrence)| occurrence).collect())
    }

    /// The events for which `pick` has an answer: a series once, plus each occurrence that was edited on its own.
    pub fn events<T: Send>(
        &self,
        pick: impl Fn(&Shared<Event>) -> Option<T> + Sync,
    ) -> Result<Vec<(Shared<Event>, T)>> {
        let (all, ids) = (self.source.events()?, self.calendars.ids());
        self.calendars.pass_on(&all.warnings);
        let picked = |event: &Shared<Event>| {
            pick(event)
                .filter(|_| ids.contains(&event.calendar_id.as_str()))
                .map(|answer| (event.clone(), answer))
        };
        Ok(all.items.par_iter().with_min_len(256).filter_map(picked).collect())
    }

    /// The event, or a series as it first occurs.
    pub fn event(&self, id: &str) -> Result<Option<Occurrence>> {
        Ok(self.source.event(id)?.filter(|first| self.shows(first)))
    }

    /// Those that overlap the window or whose original start is in it, in any order.
    pub fn occurrences_of(&self, id: &str, window: Window) -> Result<Vec<Occurrence>> {
        Ok(self.source.occurrences_of(id, window)?.into_iter().filter(|one| self.shows(one)).collect())
    }

    pub fn create(&self, event: &NewEvent) -> Result<Occurrence> {
        let subject = Subject {
            title: event.title.clone(),
            places: vec![event.calendar_id.clone()],
            ..Subject::default()
        };
        self.write(subject, |journal| self.source.create_event(event, journal))
    }

    pub fn update(&self, part: &Part, patch: &EventPatch) -> Result<Occurrence> {
        let (Part { target, occurrence: Occurrence { event, .. } }, zone) = (part, self.call.zone());
        let action =
            || format!("change {} to have {}", part.described(zone), meetings::described(patch, self));
        let notifies = self.calendars.approve(action, || meetings::reached(self, part, Some(patch)))?;
        let mut subject = subject(event, notifies);
        subject.places.extend(patch.calendar_id.clone());
        let updated =
            self.write(subject, |journal| self.source.update_event(&event.id, *target, patch, journal))?;
        self.calendars.pass_on(&updated.warnings);
        Ok(updated.items)
    }

    pub fn delete(&self, part: &Part) -> Result<()> {
        let (event, action) =
            (&part.occurrence.event, || format!("delete {}", part.described(self.call.zone())));
        let notifies = self.calendars.approve(action, || meetings::reached(self, part, None))?;
        self.call.spend(Quota::Deletions, 1)?;
        self.write(subject(event, notifies), |journal| {
            self.source.delete_event(&event.id, part.target, journal)
        })
    }

    fn write<T: Identified>(
        &self,
        subject: Subject,
        work: impl FnOnce(&mut dyn Journal) -> Result<T>,
    ) -> Result<T> {
        subject.places.iter().try_for_each(|id| self.calendars.writable(id).map(drop))?;
        self.call.write(Calendar::ID, subject, work)
    }

    fn shows(&self, occurrence: &Occurrence) -> bool {
        self.calendars.get(&occurrence.event.calendar_id).is_some()
    }
}

impl<'a> View<'a> for CalendarView<'a> {
    type Details = EventDetails;
    type Overview = Meetings;

    fn search(self, search: &'a Search<'a>) -> Result<Hits<'a, EventDetails>> {
        search::hits(self, search)
    }

    fn overview(self, person: &Person, _: usize) -> Result<Meetings> {
        search::meetings(&self, person)
    }

    fn access(&self, subject: &Subject) -> Access {
        let place_now = |first: Occurrence| first.event.calendar_id.clone();
        let now = self.source.event(&subject.id).or_log("finding a changed event");
        now.map_or(Access::Hidden, |now| self.calendars.access(subject, now.map(place_now)))
    }

    fn check_undo(&self, subject: &Subject) -> Result<()> {
        self.calendars.check_undo(subject)
    }
}

fn subject(event: &Event, notifies: Vec<String>) -> Subject {
    let (id, title) = (event.id.clone(), event.title.clone());
    Subject { id, title, places: vec![event.calendar_id.clone()], notifies, is_rename: false }
}
