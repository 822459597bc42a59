//! Calendars and reminders kept as .ics files: what is read from them, and the bytes that are written.

mod editing;
mod other_programs;
mod reading;
mod reminders;
mod support;
