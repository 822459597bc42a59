//! Reminders in the order in which they are listed.

use std::collections::HashSet;

use homeport_core::reminders::Reminder;
use homeport_core::source::Shared;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::ordered::Ordered;

/// Every reminder of a source by due date, undated last.
pub struct ByDue(Ordered<Reminder, Group>);

/// What some reminders have in common.
pub struct Group {
    pub list_id: String,
    pub completed: bool,
    has_seal_line: bool,
}

impl ByDue {
    pub fn of(reminders: &[Shared<Reminder>], zone: &TimeZone) -> Self {
        Self(Ordered::new(
            reminders,
            |one| {
                let due = one.due.map_or(Timestamp::MAX, |due| due.start(zone));
                ((due, &one.title, &one.id), (&one.list_id, one.completed, one.has_seal_line()))
            },
            |(list_id, completed, has_seal_line)| Group {
                list_id: list_id.clone(),
                completed,
                has_seal_line,
            },
        ))
    }

    /// Those in the wanted groups that are not sealed.
    pub fn unsealed(
        &self,
        sealed: &HashSet<String>,
        is_wanted: impl Fn(&Group) -> bool,
    ) -> impl Iterator<Item = &Shared<Reminder>> {
        let wanted = self.0.within(move |group| !group.has_seal_line && is_wanted(group));
        wanted.filter(|one| sealed.is_empty() || !sealed.contains(&one.id))
    }
}
