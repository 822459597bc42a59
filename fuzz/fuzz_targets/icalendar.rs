//! An .ics file, from its lines to its reminders and occurrences. A bad file is a warning, never an error.
#![no_main]

use std::sync::LazyLock;

use homeport_core::calendar::CalendarSource;
use homeport_core::reminders::ReminderSource;
use homeport_core::time::{Window, zone_named};
use homeport_fuzz::OneFile;
use homeport_open_data::icalendar::{Events, Todos};
use homeport_open_data::store::Content;

const ZONE: &str = "Europe/Lisbon";
static EVENTS: LazyLock<OneFile<Events>> =
    LazyLock::new(|| OneFile::new("input.ics", Content::Events, Events::new(zone_named(ZONE).unwrap())));
static TODOS: LazyLock<OneFile<Todos>> =
    LazyLock::new(|| OneFile::new("input.ics", Content::Todos, Todos::new(zone_named(ZONE).unwrap())));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    TODOS.holding(bytes).reminders().unwrap();
    let library = EVENTS.holding(bytes);
    let events = library.events().unwrap().items;
    let calendars: Vec<&str> = events.iter().take(1).map(|event| &*event.calendar_id).collect();
    let window =
        Window { start: "2027-03-22T00:00Z".parse().unwrap(), end: "2027-04-05T00:00Z".parse().unwrap() };
    library.occurrences(window, &calendars, &|_| true).unwrap();
    for event in events.iter() {
        library.event(&event.id).unwrap();
    }
});
