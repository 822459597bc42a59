//! What calendars and reminder lists share.

pub mod actions;
pub mod alarms;
pub mod fields;
pub mod invitations;
pub mod locations;
mod naming;
mod places;
pub mod recurrence;
mod view;

use homeport_gate::AppId;

pub use places::places;
pub use view::{CollectionsView, subject};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Kind {
    pub app: AppId,
    pub noun: &'static str,
    tool: &'static str,
    /// The app whose items may lie in the same folders.
    sibling: AppId,
}

impl Kind {
    pub const CALENDAR: Kind = Kind {
        app: AppId("calendar"),
        noun: "calendar",
        tool: "calendar_calendars",
        sibling: AppId("reminders"),
    };
    pub const LIST: Kind = Kind {
        app: Kind::CALENDAR.sibling,
        noun: "list",
        tool: "reminders_lists",
        sibling: Kind::CALENDAR.app,
    };
}
