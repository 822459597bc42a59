//! EventKit's objects as plain data.

use homeport_apple_apps::event_kit::{
    Item, Rule, StoredAlarm, StoredCalendar, StoredEvent, StoredParticipant, StoredReminder,
};
use homeport_apple_apps::{Fault, Outcome};
use homeport_core::alarm::Place;
use objc2::rc::Retained;
use objc2_core_graphics::{CGColor, CGColorRenderingIntent, CGColorSpace, kCGColorSpaceSRGB};
use objc2_event_kit::{
    EKAlarm, EKCalendar, EKCalendarItem, EKEntityMask, EKEvent, EKParticipant, EKRecurrenceRule, EKReminder,
    EKStructuredLocation,
};
use objc2_foundation::{NSArray, NSDate, NSNumber, NSString, NSURL};

use crate::foundation::{components, instant, items, nullable, text};

pub fn calendar(calendar: &EKCalendar, default_id: Option<&str>) -> StoredCalendar {
    let id = calendar_id(calendar);
    unsafe {
        let source = calendar.source();
        let source = source.as_deref();
        StoredCalendar {
            title: text(nullable!(NSString, calendar, title)).unwrap_or_default(),
            source_id: text(source.and_then(|source| nullable!(NSString, source, sourceIdentifier)))
                .unwrap_or_default(),
            source_title: text(source.and_then(|source| nullable!(NSString, source, title)))
                .unwrap_or_default(),
            source_type: source.map_or(-1, |source| source.sourceType().0 as i64),
            is_subscribed: calendar.isSubscribed(),
            allows_modifications: calendar.allowsContentModifications(),
            is_immutable: calendar.isImmutable(),
            is_default: default_id == Some(&id),
            is_mixed: calendar.allowedEntityTypes().contains(EKEntityMask::Event | EKEntityMask::Reminder),
            color: calendar.CGColor().and_then(|color| srgb(&color)),
            id,
        }
    }
}

pub fn calendar_id(calendar: &EKCalendar) -> String {
    text(unsafe { nullable!(NSString, calendar, calendarIdentifier) }).unwrap_or_default()
}

pub fn event_id(event: &EKEvent) -> String {
    text(unsafe { event.eventIdentifier().or_else(|| nullable!(NSString, event, calendarItemIdentifier)) })
        .unwrap_or_default()
}

pub fn event(event: &EKEvent) -> Outcome<StoredEvent> {
    unsafe {
        let start = instant(nullable!(NSDate, event, startDate)).ok_or(Fault::NoResult)?;
        Ok(StoredEvent {
            id: event_id(event),
            item: item(event),
            start,
            end: instant(nullable!(NSDate, event, endDate)).unwrap_or(start),
            occurrence_date: instant(event.occurrenceDate()).unwrap_or(start),
            is_all_day: event.isAllDay(),
            is_detached: event.isDetached(),
            zone: text(event.timeZone().map(|zone| zone.name())),
            place: place(event.structuredLocation()),
            availability: event.availability().0 as i64,
            status: event.status().0 as i64,
            organizer: event.organizer().map(|organizer| participant(&organizer)),
            attendees: items(event.attendees()).iter().map(|attendee| participant(attendee)).collect(),
            modified: instant(event.lastModifiedDate()),
        })
    }
}

pub fn reminder(reminder: &EKReminder) -> StoredReminder {
    unsafe {
        StoredReminder {
            id: text(nullable!(NSString, reminder, calendarItemIdentifier)).unwrap_or_default(),
            item: item(reminder),
            start: reminder.startDateComponents().map(|parts| components(&parts)),
            due: reminder.dueDateComponents().map(|parts| components(&parts)),
            priority: reminder.priority().min(9) as u8,
            is_completed: reminder.isCompleted(),
            completion_date: instant(reminder.completionDate()),
            modified: instant(reminder.lastModifiedDate()),
        }
    }
}

fn item(item: &EKCalendarItem) -> Item {
    unsafe {
        Item {
            calendar_id: item.calendar().map(|calendar| calendar_id(&calendar)).unwrap_or_default(),
            title: text(nullable!(NSString, item, title)).unwrap_or_default(),
            location: text(item.location()),
            notes: text(item.notes()),
            url: url(item.URL()),
            rules: items(item.recurrenceRules()).iter().map(|stored| rule(stored)).collect(),
            alarms: items(item.alarms()).iter().map(|stored| alarm(stored)).collect(),
        }
    }
}

pub fn alarm(alarm: &EKAlarm) -> StoredAlarm {
    unsafe {
        StoredAlarm {
            relative_offset: alarm.relativeOffset() as i64,
            absolute_date: instant(alarm.absoluteDate()),
            proximity: alarm.proximity().0 as i64,
            place: place(alarm.structuredLocation()),
        }
    }
}

fn rule(rule: &EKRecurrenceRule) -> Rule {
    let numbers =
        |array: Option<Retained<NSArray<NSNumber>>>| items(array).iter().map(|n| n.as_i64()).collect();
    unsafe {
        let (days, end) = (items(rule.daysOfTheWeek()), rule.recurrenceEnd());
        Rule {
            frequency: rule.frequency().0 as i64,
            interval: rule.interval() as i64,
            days_of_week: days
                .iter()
                .map(|day| (day.dayOfTheWeek().0 as i64, day.weekNumber() as i64))
                .collect(),
            days_of_month: numbers(rule.daysOfTheMonth()),
            months_of_year: numbers(rule.monthsOfTheYear()),
            weeks_of_year: numbers(rule.weeksOfTheYear()),
            days_of_year: numbers(rule.daysOfTheYear()),
            set_positions: numbers(rule.setPositions()),
            until: instant(end.as_ref().and_then(|end| end.endDate())),
            count: end.and_then(|end| end.occurrenceCount().try_into().ok()).filter(|count| *count > 0),
        }
    }
}

fn participant(participant: &EKParticipant) -> StoredParticipant {
    unsafe {
        StoredParticipant {
            name: text(participant.name()),
            url: url(nullable!(NSURL, participant, URL)),
            is_current_user: participant.isCurrentUser(),
            role: participant.participantRole().0 as i64,
            status: participant.participantStatus().0 as i64,
            kind: participant.participantType().0 as i64,
        }
    }
}

fn place(location: Option<Retained<EKStructuredLocation>>) -> Option<Place> {
    let location = location?;
    unsafe {
        let coordinate = location.geoLocation()?.coordinate();
        Some(Place {
            title: text(location.title()).unwrap_or_default(),
            latitude: coordinate.latitude,
            longitude: coordinate.longitude,
            radius: location.radius(),
        })
    }
}

fn url(url: Option<Retained<NSURL>>) -> Option<String> {
    text(url?.absoluteString())
}

fn srgb(color: &CGColor) -> Option<[u8; 3]> {
    // SAFETY: a constant of Core Graphics', and no options.
    let color = unsafe {
        let space = CGColorSpace::with_name(Some(kCGColorSpaceSRGB))?;
        let intent = CGColorRenderingIntent::RenderingIntentDefault;
        CGColor::new_copy_by_matching_to_color_space(Some(&space), intent, Some(color), None)?
    };
    // SAFETY: an sRGB colour has four components, which live as long as it does.
    let parts = unsafe { CGColor::components(Some(&color)).cast::<[f64; 3]>().as_ref() }?;
    Some(parts.map(|part| (part * 255.0).round() as u8))
}
