//! Routing and scheduling of reminders: pure planners, and the ledger that remembers what they did.

pub mod ledger;
pub mod route;
pub mod schedule;
pub mod settings;
