//! Foundation's values to and from Rust's, and the guard around every framework call.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

use block2::RcBlock;
use homeport_apple_apps::components::Components;
use homeport_apple_apps::{Changes, Fault, Outcome};
use jiff::Timestamp;
use objc2::Message;
use objc2::exception::Exception;
use objc2::rc::{Retained, autoreleasepool};
use objc2_foundation::{
    NSArray, NSCalendar, NSCalendarIdentifierGregorian, NSDate, NSDateComponentUndefined, NSDateComponents,
    NSError, NSException, NSNotification, NSNotificationCenter, NSString, NSTimeZone,
};

/// Sends a message whose binding wrongly promises an object, and would panic on nil.
macro_rules! nullable {
    ($class:ty, $($message:tt)+) => {{
        let object: Option<objc2::rc::Retained<$class>> = objc2::msg_send![$($message)+];
        object
    }};
}
pub(crate) use nullable;

/// An exception or a panic that left a framework call or a block would abort the process.
pub fn guarded<R>(call: impl FnOnce() -> Outcome<R>) -> Outcome<R> {
    let name = |exception: Option<Retained<Exception>>| {
        let exception = exception.and_then(|exception| NSException::from_exception(exception).ok());
        exception.map_or("an exception".to_owned(), |exception| exception.name().to_string())
    };
    autoreleasepool(|_| {
        match catch_unwind(AssertUnwindSafe(|| objc2::exception::catch(AssertUnwindSafe(call)))) {
            Ok(Ok(outcome)) => outcome,
            Ok(Err(exception)) => Err(Fault::Exception(name(exception))),
            Err(_) => Err(Fault::NoResult),
        }
    })
}

pub fn fault(error: Retained<NSError>) -> Fault {
    Fault::Code(error.domain().to_string(), error.code() as i64)
}

/// Counts each such notification from now on.
pub fn observe(name: &NSString, changes: Changes) {
    let block = RcBlock::new(move |_: NonNull<NSNotification>| changes.note());
    // SAFETY: the block runs on whichever thread posts, and holds only an atomic counter.
    let observer = unsafe {
        NSNotificationCenter::defaultCenter().addObserverForName_object_queue_usingBlock(
            Some(name),
            None,
            None,
            &block,
        )
    };
    std::mem::forget(observer);
}

pub fn string(text: &str) -> Retained<NSString> {
    NSString::from_str(text)
}

/// Goes by UTF-16, because `to_string` cannot convert half a surrogate pair, which a cut title may end in.
pub fn text(string: Option<Retained<NSString>>) -> Option<String> {
    let string = string?;
    let mut units = vec![0; string.length()];
    if let Some(buffer) = NonNull::new(units.as_mut_ptr()) {
        // SAFETY: the buffer has room for the whole range.
        unsafe { string.getCharacters_range(buffer, (0..units.len()).into()) };
    }
    Some(String::from_utf16_lossy(&units))
}

pub fn items<T: Message>(array: Option<Retained<NSArray<T>>>) -> Vec<Retained<T>> {
    array.map(|array| array.to_vec()).unwrap_or_default()
}

/// Nil for no items, which is how the frameworks spell none.
pub fn array<T: Message>(items: impl IntoIterator<Item = Retained<T>>) -> Option<Retained<NSArray<T>>> {
    let items: Vec<_> = items.into_iter().collect();
    (!items.is_empty()).then(|| NSArray::from_retained_slice(&items))
}

pub fn date(instant: Timestamp) -> Retained<NSDate> {
    NSDate::dateWithTimeIntervalSince1970(instant.as_second() as f64)
}

pub fn instant(date: Option<Retained<NSDate>>) -> Option<Timestamp> {
    Timestamp::from_second(date?.timeIntervalSince1970().floor() as i64).ok()
}

/// An error for an unknown name, since nil would make the time float.
pub fn zone(name: Option<&str>) -> Outcome<Option<Retained<NSTimeZone>>> {
    name.map(|name| NSTimeZone::timeZoneWithName(&string(name)).ok_or(Fault::Unusable("time zone")))
        .transpose()
}

pub fn components(parts: &NSDateComponents) -> Components {
    let defined = |part: isize| (part != NSDateComponentUndefined).then_some(part as i64);
    let calendar = parts.calendar().map(|calendar| calendar.calendarIdentifier());
    // SAFETY: a constant of Foundation's.
    let calendar = calendar.filter(|name| **name != *unsafe { NSCalendarIdentifierGregorian });
    Components {
        era: defined(parts.era()).filter(|_| calendar.is_some()),
        calendar: text(calendar),
        year: defined(parts.year()),
        month: defined(parts.month()),
        is_leap_month: parts.isLeapMonth(),
        day: defined(parts.day()),
        hour: defined(parts.hour()),
        minute: defined(parts.minute()),
        second: defined(parts.second()),
        zone: text(parts.timeZone().map(|zone| zone.name())),
    }
}

/// Always names its calendar: EventKit raises an exception for any but the Gregorian, which need not be the owner's.
pub fn date_components(components: &Components) -> Outcome<Retained<NSDateComponents>> {
    let part = |part: Option<i64>| part.map_or(NSDateComponentUndefined, |part| part as isize);
    let name = components.calendar.as_deref().map(string);
    // SAFETY: a constant of Foundation's.
    let name = name.as_deref().unwrap_or(unsafe { NSCalendarIdentifierGregorian });
    let parts = NSDateComponents::new();
    parts.setCalendar(NSCalendar::calendarWithIdentifier(name).as_deref());
    parts.setTimeZone(zone(components.zone.as_deref())?.as_deref());
    parts.setEra(part(components.era));
    parts.setYear(part(components.year));
    parts.setMonth(part(components.month));
    if components.is_leap_month {
        parts.setLeapMonth(true);
    }
    parts.setDay(part(components.day));
    parts.setHour(part(components.hour));
    parts.setMinute(part(components.minute));
    parts.setSecond(part(components.second));
    Ok(parts)
}
