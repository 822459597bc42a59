//! EventKit's setters.

use homeport_apple_apps::event_kit::{EventSetter, ItemSetter, ReminderSetter, Rule, StoredAlarm};
use homeport_apple_apps::{Fault, Outcome};
use homeport_core::alarm::Place;
use objc2::AnyThread;
use objc2::rc::Retained;
use objc2_core_location::CLLocation;
use objc2_event_kit::{
    EKAlarm, EKAlarmProximity, EKCalendarItem, EKEvent, EKEventAvailability, EKEventStore,
    EKRecurrenceDayOfWeek, EKRecurrenceEnd, EKRecurrenceFrequency, EKRecurrenceRule, EKReminder,
    EKStructuredLocation, EKWeekday,
};
use objc2_foundation::{NSNumber, NSURL};

use super::read;
use crate::foundation::{array, date, date_components, items, string, zone};

pub fn event(store: &EKEventStore, event: &EKEvent, setter: &EventSetter) -> Outcome<()> {
    unsafe {
        match setter {
            EventSetter::Item(setter) => item(store, event, setter)?,
            EventSetter::Zone(name) => event.setTimeZone(zone(name.as_deref())?.as_deref()),
            EventSetter::AllDay(is_all_day) => event.setAllDay(*is_all_day),
            EventSetter::Start(start) => event.setStartDate(Some(&date(*start))),
            EventSetter::End(end) => event.setEndDate(Some(&date(*end))),
            EventSetter::Place(place) => event.setStructuredLocation(Some(&location(place))),
            EventSetter::Availability(value) => event.setAvailability(EKEventAvailability(*value as isize)),
        }
    }
    Ok(())
}

pub fn reminder(store: &EKEventStore, reminder: &EKReminder, setter: &ReminderSetter) -> Outcome<()> {
    unsafe {
        match setter {
            ReminderSetter::Item(setter) => item(store, reminder, setter)?,
            ReminderSetter::Start(start) => {
                reminder.setStartDateComponents(start.as_ref().map(date_components).transpose()?.as_deref());
            }
            ReminderSetter::Due(due) => {
                reminder.setDueDateComponents(due.as_ref().map(date_components).transpose()?.as_deref());
            }
            ReminderSetter::Priority(priority) => reminder.setPriority((*priority).into()),
            ReminderSetter::Completed(is_completed) => reminder.setCompleted(*is_completed),
            ReminderSetter::CompletionDate(instant) => reminder.setCompletionDate(Some(&date(*instant))),
        }
    }
    Ok(())
}

fn item(store: &EKEventStore, item: &EKCalendarItem, setter: &ItemSetter) -> Outcome<()> {
    let url = |url: &str| NSURL::URLWithString(&string(url)).ok_or(Fault::Unusable("url"));
    unsafe {
        match setter {
            ItemSetter::Calendar(id) => item.setCalendar(Some(&*super::calendar(store, id)?)),
            ItemSetter::Title(title) => item.setTitle(Some(&string(title))),
            ItemSetter::Location(text) => item.setLocation(text.as_deref().map(string).as_deref()),
            ItemSetter::Notes(text) => item.setNotes(text.as_deref().map(string).as_deref()),
            ItemSetter::Url(text) => item.setURL(text.as_deref().map(url).transpose()?.as_deref()),
            ItemSetter::Rules(rules) => item.setRecurrenceRules(array(rules.iter().map(rule)).as_deref()),
            ItemSetter::AddAlarm(added) => item.addAlarm(&alarm(added)),
            ItemSetter::RemoveAlarm(removed) => {
                if let Some(stored) =
                    items(item.alarms()).iter().find(|stored| read::alarm(stored) == *removed)
                {
                    item.removeAlarm(stored);
                }
            }
        }
    }
    Ok(())
}

fn alarm(alarm: &StoredAlarm) -> Retained<EKAlarm> {
    unsafe {
        let made = match alarm.absolute_date {
            Some(instant) => EKAlarm::alarmWithAbsoluteDate(&date(instant)),
            None => EKAlarm::alarmWithRelativeOffset(alarm.relative_offset as f64),
        };
        if let Some(place) = &alarm.place {
            made.setStructuredLocation(Some(&location(place)));
        }
        made.setProximity(EKAlarmProximity(alarm.proximity as isize));
        made
    }
}

fn location(place: &Place) -> Retained<EKStructuredLocation> {
    unsafe {
        let point =
            CLLocation::initWithLatitude_longitude(CLLocation::alloc(), place.latitude, place.longitude);
        let location = EKStructuredLocation::locationWithTitle(&string(&place.title));
        location.setGeoLocation(Some(&point));
        location.setRadius(place.radius);
        location
    }
}

fn rule(rule: &Rule) -> Retained<EKRecurrenceRule> {
    let numbers = |values: &[i64]| array(values.iter().map(|value| NSNumber::new_i64(*value)));
    unsafe {
        let weekday = |&(day, week): &(i64, i64)| {
            EKRecurrenceDayOfWeek::dayOfWeek_weekNumber(EKWeekday(day as isize), week as isize)
        };
        let end = match (rule.count, rule.until) {
            (Some(count), _) => Some(EKRecurrenceEnd::recurrenceEndWithOccurrenceCount(count as usize)),
            (None, until) => until.map(|until| EKRecurrenceEnd::recurrenceEndWithEndDate(&date(until))),
        };
        EKRecurrenceRule::initRecurrenceWithFrequency_interval_daysOfTheWeek_daysOfTheMonth_monthsOfTheYear_weeksOfTheYear_daysOfTheYear_setPositions_end(
            EKRecurrenceRule::alloc(),
            EKRecurrenceFrequency(rule.frequency as isize),
            rule.interval as isize,
            array(rule.days_of_week.iter().map(weekday)).as_deref(),
            numbers(&rule.days_of_month).as_deref(),
            numbers(&rule.months_of_year).as_deref(),
            numbers(&rule.weeks_of_year).as_deref(),
            numbers(&rule.days_of_year).as_deref(),
            numbers(&rule.set_positions).as_deref(),
            end.as_deref(),
        )
    }
}
