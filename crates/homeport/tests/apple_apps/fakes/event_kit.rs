//! EventKit.

use homeport_apple_apps::components::Components;
use homeport_apple_apps::event_kit::{
    Address, Entity, EventKit, EventSetter, Item, ItemSetter, Pick, ReminderSetter, Span, StoredCalendar,
    StoredEvent, StoredReminder,
};
use homeport_apple_apps::{Changes, Fault, Outcome};
use homeport_core::time::{Moment, Window, zone_named};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

use super::Fake;
use super::series::{self, Series};

pub struct Calendars {
    zone: TimeZone,
    pub calendars: Vec<(Entity, StoredCalendar)>,
    pub series: Vec<Series>,
    pub reminders: Vec<StoredReminder>,
    observers: Vec<Changes>,
    last_id: usize,
    /// Range queries and reminder fetches so far.
    pub fetches: usize,
    pub delivers_nil: bool,
    /// Like Exchange.
    pub keeps_one_alarm: bool,
    /// Removals return NO without an error.
    pub ignores_removals: bool,
    /// A change to later occurrences reaches the whole series.
    pub never_splits: bool,
    /// The ids of the lists that are shared with other people.
    pub shared_lists: Vec<String>,
}

impl Calendars {
    pub fn new(zone: &str) -> Self {
        let default = |id, title| StoredCalendar { is_default: true, ..calendar(id, title) };
        Self {
            zone: zone_named(zone).unwrap(),
            calendars: vec![
                (Entity::Event, default("home", "Home")),
                (Entity::Reminder, default("inbox", "Inbox")),
            ],
            series: Vec::new(),
            reminders: Vec::new(),
            observers: Vec::new(),
            last_id: 0,
            fetches: 0,
            delivers_nil: false,
            keeps_one_alarm: false,
            ignores_removals: false,
            never_splits: false,
            shared_lists: Vec::new(),
        }
    }

    /// As after a change by another app.
    pub fn notify(&self) {
        self.observers.iter().for_each(Changes::note);
    }

    fn new_id(&mut self) -> String {
        self.last_id += 1;
        format!("store:{}", self.last_id)
    }

    fn known(&self, calendar_id: &str) -> Outcome<()> {
        self.calendars.iter().any(|(_, calendar)| calendar.id == calendar_id).then_some(()).ok_or(Fault::Gone)
    }

    fn matching(&self, window: Window) -> Vec<(usize, StoredEvent)> {
        let four_years_on = TimeZone::UTC.to_datetime(window.start) + 4.years();
        let window =
            Window { end: window.end.min(TimeZone::UTC.to_timestamp(four_years_on).unwrap()), ..window };
        let all = self.series.iter().enumerate().flat_map(|(index, series)| {
            series.occurrences(window.end, &self.zone).into_iter().map(move |event| (index, event))
        });
        all.filter(|(_, event)| window.overlaps(event.start, event.end)).rev().collect()
    }

    fn find(&self, address: &Address) -> Outcome<(usize, StoredEvent)> {
        let found = match address {
            Address::First(id) => self.series.iter().position(|series| series.first.id == *id).map(|index| {
                let first = &self.series[index].first;
                (index, StoredEvent { occurrence_date: first.start, ..first.clone() })
            }),
            Address::Occurrence { id, occurrence_date, window, .. } => self
                .matching(*window)
                .into_iter()
                .find(|(_, event)| event.id == *id && event.occurrence_date == *occurrence_date),
        };
        found.ok_or(Fault::Gone)
    }

    /// Ends a series before a slot, and returns how many slots it had until then.
    fn truncate(&mut self, index: usize, slot: Timestamp) -> u32 {
        let series = &mut self.series[index];
        let earlier = series.slots(slot, &self.zone).len() as u32;
        let rule = &mut series.first.item.rules[0];
        (rule.count, rule.until) = (None, Some(slot - 1.second()));
        series.exceptions.retain(|other, _| *other < slot);
        earlier
    }

    fn set(&self, item: &mut Item, setter: &ItemSetter) -> Outcome<()> {
        match setter.clone() {
            ItemSetter::Calendar(id) => item.calendar_id = self.known(&id).map(|()| id)?,
            ItemSetter::Title(title) => item.title = title,
            ItemSetter::Location(text) => item.location = Some(text.unwrap_or_default()),
            ItemSetter::Notes(text) => item.notes = text,
            ItemSetter::Url(text) => item.url = text,
            ItemSetter::Rules(rules)
                if rules.iter().any(|rule| rule.interval < 1 || rule.count == Some(0)) =>
            {
                return Err(Fault::Exception("NSInvalidArgumentException".to_owned()));
            }
            ItemSetter::Rules(rules) => item.rules = rules,
            ItemSetter::RemoveAlarm(removed) => item.alarms.retain(|alarm| *alarm != removed),
            ItemSetter::AddAlarm(_) if self.keeps_one_alarm && !item.alarms.is_empty() => {}
            ItemSetter::AddAlarm(added) => item.alarms.insert(0, added),
        }
        Ok(())
    }

    fn edited(&self, mut event: StoredEvent, setters: &[EventSetter]) -> Outcome<StoredEvent> {
        for setter in setters {
            match setter.clone() {
                EventSetter::Item(setter) => self.set(&mut event.item, &setter)?,
                EventSetter::Zone(zone) => (event.zone, event.is_all_day) = (zone, false),
                EventSetter::AllDay(is_all_day) => event.is_all_day = is_all_day,
                EventSetter::Start(start) => event.start = start,
                EventSetter::End(end) => event.end = end,
                EventSetter::Place(place) => event.place = Some(place),
                EventSetter::Availability(availability) => event.availability = availability,
            }
        }
        Ok(self.rounded(event))
    }

    fn rounded(&self, mut event: StoredEvent) -> StoredEvent {
        if event.is_all_day {
            let day = |instant| Moment::Day(Moment::At(instant).date(&self.zone));
            event.start = day(event.start).start(&self.zone);
            event.end = day(event.end).end(&self.zone) - 1.second();
            event.zone = None;
        }
        event
    }
}

impl Fake<Calendars> {
    pub fn opener(&self) -> impl FnOnce(Changes) -> Box<dyn EventKit> + use<> {
        let fake = self.clone();
        move |changes| {
            fake.lock().observers.push(changes);
            Box::new(fake)
        }
    }
}

impl EventKit for Fake<Calendars> {
    fn reset(&self) -> Outcome<()> {
        Ok(())
    }

    fn default_zone(&self) -> Outcome<String> {
        Ok(self.lock().zone.iana_name().unwrap().to_owned())
    }

    fn calendars(&self, entity: Entity) -> Outcome<Vec<StoredCalendar>> {
        Ok(self
            .lock()
            .calendars
            .iter()
            .filter(|(of, _)| *of == entity)
            .map(|(_, calendar)| calendar.clone())
            .collect())
    }

    fn add_calendar(
        &self,
        entity: Entity,
        source_id: &str,
        title: &str,
        color: Option<[u8; 3]>,
    ) -> Outcome<String> {
        let mut store = self.lock();
        if source_id == "google" {
            return Err(Fault::Code("EKErrorDomain".to_owned(), 17));
        }
        let id = store.new_id();
        let (source_id, color) = (source_id.to_owned(), color.or(Some([0, 122, 255])));
        store.calendars.push((entity, StoredCalendar { source_id, color, ..calendar(&id, title) }));
        Ok(id)
    }

    fn rename_calendar(&self, id: &str, title: &str) -> Outcome<()> {
        let mut store = self.lock();
        store.calendars.iter_mut().find(|(_, calendar)| calendar.id == id).ok_or(Fault::Gone)?.1.title =
            title.into();
        Ok(())
    }

    fn remove_calendar(&self, id: &str) -> Outcome<()> {
        let mut store = self.lock();
        store.calendars.retain(|(_, calendar)| calendar.id != id);
        store.series.retain(|series| series.first.item.calendar_id != id);
        store.reminders.retain(|reminder| reminder.item.calendar_id != id);
        Ok(())
    }

    fn events(&self, window: Window, calendar_id: Option<&str>, pick: &Pick) -> Outcome<Vec<StoredEvent>> {
        let mut store = self.lock();
        store.fetches += 1;
        calendar_id.map(|id| store.known(id)).transpose()?;
        let mut seen = std::collections::HashSet::new();
        let is_picked = |event: &StoredEvent| {
            calendar_id.is_none_or(|id| event.item.calendar_id == id)
                && match pick {
                    Pick::All => true,
                    Pick::OnePerIdentifier => seen.insert(event.id.clone()),
                    Pick::IdentifiersStartingWith(start) => event.id.starts_with(start),
                }
        };
        Ok(store.matching(window).into_iter().map(|(_, event)| event).filter(is_picked).collect())
    }

    fn event(&self, id: &str) -> Outcome<Option<StoredEvent>> {
        Ok(self.lock().find(&Address::First(id.to_owned())).ok().map(|(_, event)| event))
    }

    fn save_event(
        &self,
        address: Option<&Address>,
        setters: &[EventSetter],
        span: Span,
    ) -> Outcome<StoredEvent> {
        let store = &mut *self.lock();
        let Some(address) = address else {
            let blank = StoredEvent {
                id: store.new_id(),
                zone: store.zone.iana_name().map(Into::into),
                ..Default::default()
            };
            let first = store.edited(blank, setters)?;
            store.series.push(Series { first: first.clone(), exceptions: Default::default() });
            return Ok(first);
        };
        let (index, found) = store.find(address)?;
        let (slot, old) = (found.occurrence_date, store.series[index].clone());
        let mut event = store.edited(found.clone(), setters)?;
        if span == Span::ThisEvent && !old.first.item.rules.is_empty() {
            // The object takes the change to timed, and the store does not.
            let kept = store
                .rounded(StoredEvent { is_all_day: event.is_all_day || found.is_all_day, ..event.clone() });
            store.series[index].exceptions.insert(slot, Some(kept));
            return Ok(event);
        }
        if found.is_detached
            && !setters.iter().any(|setter| matches!(setter, EventSetter::Item(ItemSetter::Rules(_))))
        {
            event.item.rules.clone_from(&old.first.item.rules);
        }
        (event.id, event.is_detached) = (old.first.id.clone(), false);
        if slot == old.first.start {
            if event.item.calendar_id != found.item.calendar_id {
                event.id = store.new_id();
            }
            store.series[index].exceptions.retain(|other, _| *other != slot || !found.is_detached);
            store.series[index].rebase(event.clone(), &store.zone);
            return Ok(event);
        }
        if event.item.rules.is_empty() || store.never_splits {
            // EventKit edits the series itself. Without a rule, only its first date is left.
            if event.item.rules.is_empty() {
                (event.start, event.end) = (old.first.start, old.first.end);
            }
            store.series[index] = Series { first: event.clone(), exceptions: Default::default() };
            return Ok(event);
        }
        let earlier = store.truncate(index, slot);
        event.id = store.new_id();
        if event.item.rules.first().map(|rule| rule.count) == Some(old.first.item.rules[0].count) {
            event.item.rules[0].count = event.item.rules[0].count.map(|count| count - earlier);
        }
        let mut rest = Series { first: StoredEvent { start: slot, ..old.first }, exceptions: old.exceptions };
        rest.exceptions.retain(|other, _| *other > slot);
        rest.rebase(event.clone(), &store.zone);
        store.series.push(rest);
        Ok(event)
    }

    fn remove_event(&self, address: &Address, span: Span) -> Outcome<()> {
        let mut store = self.lock();
        let (index, found) = store.find(address)?;
        if store.ignores_removals {
            return Ok(());
        }
        let first = &store.series[index].first;
        if first.item.rules.is_empty() || (span == Span::FutureEvents && found.occurrence_date == first.start)
        {
            store.series.remove(index);
        } else if span == Span::FutureEvents {
            store.truncate(index, found.occurrence_date);
        } else {
            store.series[index].exceptions.insert(found.occurrence_date, None);
        }
        Ok(())
    }

    fn reminders(&self, list_id: Option<&str>) -> Outcome<Vec<StoredReminder>> {
        let mut store = self.lock();
        store.fetches += 1;
        let listed = store
            .reminders
            .iter()
            .filter(|reminder| list_id.is_none_or(|id| reminder.item.calendar_id == id));
        if store.delivers_nil { Err(Fault::NoResult) } else { Ok(listed.rev().cloned().collect()) }
    }

    fn reminder(&self, id: &str) -> Outcome<Option<StoredReminder>> {
        Ok(self.lock().reminders.iter().find(|reminder| reminder.id == id).cloned())
    }

    fn save_reminder(&self, id: Option<&str>, setters: &[ReminderSetter]) -> Outcome<String> {
        let found = id.map(|id| self.reminder(id)?.ok_or(Fault::Gone)).transpose()?;
        let mut store = self.lock();
        let former_list = found.as_ref().map(|found| found.item.calendar_id.clone());
        let mut reminder =
            found.unwrap_or_else(|| StoredReminder { id: store.new_id(), ..Default::default() });
        for setter in setters {
            match setter.clone() {
                ReminderSetter::Item(setter) => store.set(&mut reminder.item, &setter)?,
                ReminderSetter::Start(start) => reminder.start = start,
                ReminderSetter::Due(due) => reminder.due = due,
                ReminderSetter::Priority(priority) => reminder.priority = priority,
                ReminderSetter::Completed(done) => {
                    (reminder.is_completed, reminder.completion_date) = (done, done.then(Timestamp::now));
                }
                ReminderSetter::CompletionDate(instant) => reminder.completion_date = Some(instant),
            }
        }
        if let Some(from) = former_list.filter(|from| *from != reminder.item.calendar_id)
            && [&from, &reminder.item.calendar_id].iter().any(|list| store.shared_lists.contains(list))
        {
            return Err(Fault::Code("com.apple.reminderkit".to_owned(), -3002));
        }
        if let Some(rule) = reminder.item.rules.first().cloned() {
            let due = reminder.due.clone().ok_or(Fault::Code("EKErrorDomain".to_owned(), 18))?;
            if reminder.is_completed {
                let mut copy = StoredReminder { id: store.new_id(), ..reminder.clone() };
                copy.item.rules.clear();
                store.reminders.push(copy);
                let day = jiff::civil::date(
                    due.year.unwrap() as i16,
                    due.month.unwrap() as i8,
                    due.day.unwrap() as i8,
                );
                let next = series::days(&rule, day).nth(1).unwrap();
                let (year, month, day) =
                    (Some(next.year().into()), Some(next.month().into()), Some(next.day().into()));
                reminder.due = Some(Components { year, month, day, ..due });
                (reminder.start, reminder.is_completed, reminder.completion_date) =
                    (reminder.due.clone(), false, None);
            }
        }
        store.reminders.retain(|other| other.id != reminder.id);
        store.reminders.push(reminder.clone());
        Ok(reminder.id)
    }

    fn remove_reminder(&self, id: &str) -> Outcome<()> {
        self.lock().reminders.retain(|reminder| reminder.id != id);
        Ok(())
    }
}

pub fn calendar(id: &str, title: &str) -> StoredCalendar {
    StoredCalendar {
        id: id.to_owned(),
        title: title.to_owned(),
        source_id: "icloud".to_owned(),
        source_title: "iCloud".to_owned(),
        source_type: 2,
        allows_modifications: true,
        ..StoredCalendar::default()
    }
}
