//! Routing and scheduling of reminders.
