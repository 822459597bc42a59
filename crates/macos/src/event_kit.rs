//! `EKEventStore`.

mod read;
mod write;

use std::collections::HashSet;
use std::sync::mpsc;
use std::time::Duration;

use block2::RcBlock;
use homeport_apple_apps::event_kit::{
    Address, Entity, EventKit, EventSetter, Pick, ReminderSetter, Span, StoredCalendar, StoredEvent,
    StoredReminder,
};
use homeport_apple_apps::{Changes, Fault, Outcome};
use homeport_core::time::Window;
use objc2::rc::{Retained, autoreleasepool};
use objc2::runtime::AnyObject;
use objc2_core_graphics::CGColor;
use objc2_event_kit::{
    EKCalendar, EKEntityType, EKEvent, EKEventStore, EKEventStoreChangedNotification, EKReminder, EKSpan,
};
use objc2_foundation::{NSArray, NSError, NSTimeZone};

use crate::foundation::{array, date, fault, guarded, instant, items, nullable, observe, string, text};

/// Frees the thread if a fetch never completes; its caller's own deadline passes first.
const FETCH_TIMEOUT: Duration = Duration::from_secs(60);

struct Store(Outcome<Retained<EKEventStore>>);

/// The store stays on the calling thread.
pub fn open(changes: Changes) -> Box<dyn EventKit> {
    Box::new(Store(guarded(|| unsafe {
        observe(EKEventStoreChangedNotification, changes);
        Ok(EKEventStore::new())
    })))
}

impl Store {
    fn with<R>(&self, call: impl FnOnce(&EKEventStore) -> Outcome<R>) -> Outcome<R> {
        let store = self.0.as_ref().map_err(Fault::clone)?;
        guarded(|| call(store))
    }
}

impl EventKit for Store {
    fn reset(&self) -> Outcome<()> {
        self.with(|store| {
            unsafe { store.reset() };
            Ok(())
        })
    }

    fn default_zone(&self) -> Outcome<String> {
        guarded(|| Ok(NSTimeZone::defaultTimeZone().name().to_string()))
    }

    fn calendars(&self, entity: Entity) -> Outcome<Vec<StoredCalendar>> {
        self.with(|store| unsafe {
            let default = match entity {
                Entity::Event => store.defaultCalendarForNewEvents(),
                Entity::Reminder => store.defaultCalendarForNewReminders(),
            };
            let default_id = default.map(|calendar| read::calendar_id(&calendar));
            let all = nullable!(NSArray<EKCalendar>, store, calendarsForEntityType: entity_type(entity));
            let all = all.ok_or(Fault::NoResult)?;
            Ok(all.iter().map(|calendar| read::calendar(&calendar, default_id.as_deref())).collect())
        })
    }

    fn add_calendar(
        &self,
        entity: Entity,
        source_id: &str,
        title: &str,
        color: Option<[u8; 3]>,
    ) -> Outcome<String> {
        self.with(|store| unsafe {
            let source = store.sourceWithIdentifier(&string(source_id)).ok_or(Fault::Gone)?;
            let calendar = EKCalendar::calendarForEntityType_eventStore(entity_type(entity), store);
            calendar.setSource(Some(&source));
            calendar.setTitle(&string(title));
            if let Some([red, green, blue]) = color.map(|color| color.map(|part| f64::from(part) / 255.0)) {
                calendar.setCGColor(Some(&CGColor::new_srgb(red, green, blue, 1.0)));
            }
            saved(store.saveCalendar_commit_error(&calendar, true))?;
            Ok(read::calendar_id(&calendar))
        })
    }

    fn rename_calendar(&self, id: &str, title: &str) -> Outcome<()> {
        self.with(|store| unsafe {
            let calendar = calendar(store, id)?;
            calendar.setTitle(&string(title));
            saved(store.saveCalendar_commit_error(&calendar, true))
        })
    }

    fn remove_calendar(&self, id: &str) -> Outcome<()> {
        self.with(|store| unsafe {
            store.removeCalendar_commit_error(&*calendar(store, id)?, true).map_err(fault)
        })
    }

    fn events(&self, window: Window, calendar_id: Option<&str>, pick: &Pick) -> Outcome<Vec<StoredEvent>> {
        self.with(|store| {
            let mut seen = HashSet::new();
            let mut is_picked = |event: &EKEvent| match pick {
                Pick::All => true,
                Pick::OnePerIdentifier => seen.insert(read::event_id(event)),
                Pick::IdentifiersStartingWith(start) => read::event_id(event).starts_with(start),
            };
            let convert =
                |event: &Retained<EKEvent>| autoreleasepool(|_| is_picked(event).then(|| read::event(event)));
            matching(store, window, calendar_id)?.iter().filter_map(convert).collect()
        })
    }

    fn event(&self, id: &str) -> Outcome<Option<StoredEvent>> {
        self.with(|store| {
            unsafe { store.eventWithIdentifier(&string(id)) }.map(|event| read::event(&event)).transpose()
        })
    }

    fn save_event(
        &self,
        address: Option<&Address>,
        setters: &[EventSetter],
        span: Span,
    ) -> Outcome<StoredEvent> {
        self.with(|store| unsafe {
            let event = address
                .map_or_else(|| Ok(EKEvent::eventWithEventStore(store)), |address| event(store, address))?;
            setters.iter().try_for_each(|setter| write::event(store, &event, setter))?;
            saved(store.saveEvent_span_commit_error(&event, ek_span(span), true))?;
            read::event(&event)
        })
    }

    fn remove_event(&self, address: &Address, span: Span) -> Outcome<()> {
        self.with(|store| unsafe {
            saved(store.removeEvent_span_commit_error(&*event(store, address)?, ek_span(span), true))
        })
    }

    fn reminders(&self, list_id: Option<&str>) -> Outcome<Vec<StoredReminder>> {
        self.with(|store| {
            let (sender, receiver) = mpsc::channel();
            let completion = RcBlock::new(move |found: *mut NSArray<EKReminder>| {
                // SAFETY: nil, or an array that lives until the block returns.
                let found = unsafe { found.as_ref() }.ok_or(Fault::NoResult);
                let _ = sender.send(guarded(|| Ok(found?.iter().map(|reminder| read::reminder(&reminder)).collect())));
            });
            // SAFETY: the block runs on another thread, and owns nothing but a channel of plain data.
            let request = unsafe {
                let predicate = store.predicateForRemindersInCalendars(only(store, list_id)?.as_deref());
                nullable!(AnyObject, store, fetchRemindersMatchingPredicate: &*predicate, completion: &*completion)
            };
            receiver.recv_timeout(FETCH_TIMEOUT).unwrap_or_else(|_| {
                request.inspect(|request| unsafe { store.cancelFetchRequest(request) });
                Err(Fault::TimedOut)
            })
        })
    }

    fn reminder(&self, id: &str) -> Outcome<Option<StoredReminder>> {
        self.with(|store| Ok(reminder(store, id).map(|reminder| read::reminder(&reminder))))
    }

    fn save_reminder(&self, id: Option<&str>, setters: &[ReminderSetter]) -> Outcome<String> {
        self.with(|store| unsafe {
            let reminder = match id {
                Some(id) => reminder(store, id).ok_or(Fault::Gone)?,
                None => EKReminder::reminderWithEventStore(store),
            };
            setters.iter().try_for_each(|setter| write::reminder(store, &reminder, setter))?;
            saved(store.saveReminder_commit_error(&reminder, true))?;
            text(Some(reminder.calendarItemIdentifier())).ok_or(Fault::NoResult)
        })
    }

    fn remove_reminder(&self, id: &str) -> Outcome<()> {
        self.with(|store| unsafe {
            store.removeReminder_commit_error(&*reminder(store, id).ok_or(Fault::Gone)?, true).map_err(fault)
        })
    }
}

fn calendar(store: &EKEventStore, id: &str) -> Outcome<Retained<EKCalendar>> {
    unsafe { store.calendarWithIdentifier(&string(id)) }.ok_or(Fault::Gone)
}

/// Nil means every calendar, so one that is not found must be an error.
fn only(store: &EKEventStore, id: Option<&str>) -> Outcome<Option<Retained<NSArray<EKCalendar>>>> {
    Ok(array(id.map(|id| calendar(store, id)).transpose()?))
}

fn matching(
    store: &EKEventStore,
    window: Window,
    calendar_id: Option<&str>,
) -> Outcome<Vec<Retained<EKEvent>>> {
    let (start, end, calendars) = (date(window.start), date(window.end), only(store, calendar_id)?);
    unsafe {
        let predicate =
            store.predicateForEventsWithStartDate_endDate_calendars(&start, &end, calendars.as_deref());
        Ok(items(nullable!(NSArray<EKEvent>, store, eventsMatchingPredicate: &*predicate)))
    }
}

fn event(store: &EKEventStore, address: &Address) -> Outcome<Retained<EKEvent>> {
    let found = match address {
        Address::First(id) => unsafe { store.eventWithIdentifier(&string(id)) },
        Address::Occurrence { id, occurrence_date, calendar_id, window } => {
            matching(store, *window, Some(calendar_id))?.into_iter().find(|event| {
                read::event_id(event) == *id
                    && instant(unsafe { event.occurrenceDate() }) == Some(*occurrence_date)
            })
        }
    };
    found.ok_or(Fault::Gone)
}

fn reminder(store: &EKEventStore, id: &str) -> Option<Retained<EKReminder>> {
    unsafe { store.calendarItemWithIdentifier(&string(id)) }?.downcast().ok()
}

/// A save or removal with nothing to do returns NO without an error, which objc2 reports under a domain of its own.
fn saved(result: Result<(), Retained<NSError>>) -> Outcome<()> {
    match result.map_err(fault) {
        Err(Fault::Code(domain, _)) if domain == "__objc2.missingError" => Ok(()),
        outcome => outcome,
    }
}

fn entity_type(entity: Entity) -> EKEntityType {
    if entity == Entity::Event { EKEntityType::Event } else { EKEntityType::Reminder }
}

fn ek_span(span: Span) -> EKSpan {
    if span == Span::ThisEvent { EKSpan::ThisEvent } else { EKSpan::FutureEvents }
}
