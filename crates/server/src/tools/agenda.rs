//! What calendars and reminder lists share.

pub mod actions;
pub mod alarms;
pub mod fields;
mod places;
pub mod recurrence;
mod visible;

pub use visible::{Kind, Visible, is_named};
