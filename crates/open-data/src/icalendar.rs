//! Events and reminders as iCalendar.
