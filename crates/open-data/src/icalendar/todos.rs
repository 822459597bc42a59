//! The reminders source.
//!
//! A repeating to-do shows as one reminder: its first occurrence that is still open. Some programs record each
//! completion as an override, and those show as completed reminders of their own.

use std::sync::Arc;

use homeport_core::journal::Journal;
use homeport_core::reminders::{NewReminder, Reminder, ReminderPatch, ReminderSource};
use homeport_core::search::Indexed;
use homeport_core::source::{Edit, Listing, Shared, Snapshot};
use homeport_core::time::Moment;
use homeport_core::{Error, Result};
use jiff::tz::TimeZone;

use super::alarms;
use super::clock::{Clock, Length, Point};
use super::component::Component;
use super::draft::{Draft, warnings};
use super::reshape::{self, REPEAT_LINES, set_stamp};
use super::retime;
use super::revision;
use super::rule_text::RuleText;
use super::schedule::{Instance, Schedule, Timing};
use super::todo_fields::{self, is_completed, set_completed};
use super::zones::KnownZones;
use crate::library::{Format, Library, Opened, Origin, Stored};

const KIND: &str = "VTODO";
/// Between a series' id and the RECURRENCE-ID of a completed occurrence.
const OCCURRENCE_MARK: char = '~';

/// The format that makes a [`Library`] a [`ReminderSource`].
pub struct Todos {
    zones: KnownZones,
}

pub struct Todo {
    reminders: Box<[Shared<Reminder>]>,
    problems: Vec<String>,
}

impl Format for Todos {
    type Item = Todo;
    type Snapshot = Snapshot<Reminder>;

    fn parse(&self, origin: &Origin, text: &[u8]) -> Result<Todo> {
        let draft = self.draft(text)?;
        let (schedule, problems) = draft.examine()?;
        let read = |part, due, recurrence| todo_fields::read(part, due, recurrence, origin, &draft);
        let mut reminders = Vec::new();
        match &schedule {
            None => reminders.push(read(&draft.parts[0], None, None)),
            Some(schedule) => reminders.extend(current(&draft, schedule).map(|instance| {
                let part = &draft.parts[instance.part];
                let due = todo_fields::due(part, instance, schedule.repeats());
                read(part, due, RuleText::shown(&draft.parts[0], schedule))
            })),
        }
        for part in draft.parts.iter().filter(|part| is_completed(part)) {
            let Some(slot) = part.value("RECURRENCE-ID") else { continue };
            let timing = Timing::read(part, &draft.zones).ok().flatten();
            let due = timing.and_then(|timing| todo_fields::due(part, timing.own_instance(), true));
            reminders.push(Reminder {
                id: format!("{}{OCCURRENCE_MARK}{slot}", origin.id),
                ..read(part, due, None)
            });
        }
        Ok(Todo { reminders: reminders.drain(..).map(Indexed::shared).collect(), problems })
    }

    fn superseding(&self, restored: &[u8], sent: Option<&[u8]>) -> Result<Option<Vec<u8>>> {
        revision::superseding(self.draft(restored)?, sent.map(|sent| self.draft(sent)).transpose()?)
    }

    fn snapshot(&self, items: &[Arc<Stored<Todo>>]) -> Snapshot<Reminder> {
        Listing {
            items: items.iter().flat_map(|stored| stored.item.reminders.iter().cloned()).collect(),
            warnings: warnings(
                items
                    .iter()
                    .flat_map(|stored| stored.item.problems.iter().map(|text| (&**stored, text.as_str()))),
            ),
        }
    }
}

impl ReminderSource for Library<Todos> {
    fn reminders(&self) -> Result<Snapshot<Reminder>> {
        let Listing { items: all, mut warnings } = self.snapshot()?;
        warnings.extend_from_slice(&all.warnings);
        Ok(Listing { items: all.items.clone(), warnings })
    }

    fn reminder(&self, id: &str) -> Result<Option<Shared<Reminder>>> {
        let stored = self.get(self.parts_of_id(id)?.0)?;
        Ok(stored.and_then(|stored| stored.item.reminders.iter().find(|found| found.id == id).cloned()))
    }

    fn create_reminder(&self, new: &NewReminder, journal: &mut dyn Journal) -> Result<Shared<Reminder>> {
        let mut draft = Draft::new(KIND, &self.format().zones);
        draft.parts[0].set_value("STATUS", "NEEDS-ACTION");
        let fields = ReminderPatch {
            title: Some(new.title.clone()),
            priority: Some(new.priority),
            notes: new.notes.clone().into(),
            url: new.url.clone().into(),
            due: new.due.into(),
            recurrence: new.recurrence.clone().into(),
            alarms: Some(new.alarms.clone()),
            ..ReminderPatch::default()
        };
        self.format().edit(&mut draft, &fields)?;
        as_stored(&*self.add(Some(&new.list_id), &draft.into_text(), journal)?)
    }

    fn update_reminder(
        &self,
        id: &str,
        patch: &ReminderPatch,
        journal: &mut dyn Journal,
    ) -> Result<Shared<Reminder>> {
        let (id, occurrence) = self.parts_of_id(id)?;
        let (format, opened) = (self.format(), self.open(id)?);
        let mut draft = format.draft(&opened.text)?;
        let list_id = patch.list_id.as_deref().unwrap_or(&opened.stored.address.collection_id);
        if let Some(occurrence) = occurrence {
            // It becomes a reminder of its own, so that no change to it can reach the series.
            let mut single = standing_alone(&draft, take_completed(&mut draft.as_stored()?, occurrence)?)?;
            format.edit(&mut single, patch)?;
            patch.completed.inspect(|&completed| set_completed(&mut single.parts[0], completed));
            let stored = self.add(Some(list_id), &single.into_text(), journal)?;
            self.remove_completed(&opened, occurrence, journal)?;
            return as_stored(&stored);
        }
        format.edit(&mut draft, patch)?;
        match patch.completed {
            Some(true) => {
                if let Some(done) = complete(&mut draft)? {
                    self.add(Some(list_id), &done.into_text(), journal)?;
                }
            }
            Some(false) => draft.master_mut().into_iter().for_each(|master| set_completed(master, false)),
            None => {}
        }
        as_stored(&*self.replace(&opened, patch.list_id.as_deref(), &draft.into_text(), journal)?)
    }

    fn delete_reminder(&self, id: &str, journal: &mut dyn Journal) -> Result<()> {
        let (id, occurrence) = self.parts_of_id(id)?;
        let opened = self.open(id)?;
        match occurrence {
            Some(occurrence) => self.remove_completed(&opened, occurrence, journal),
            None => self.remove(&opened, journal),
        }
    }
}

impl Library<Todos> {
    /// The item's id and, for a completed occurrence, its RECURRENCE-ID.
    fn parts_of_id<'a>(&self, id: &'a str) -> Result<(&'a str, Option<&'a str>)> {
        Ok(match id.rsplit_once(OCCURRENCE_MARK) {
            Some((item, occurrence)) if self.get(id)?.is_none() => (item, Some(occurrence)),
            _ => (id, None),
        })
    }

    fn remove_completed(
        &self,
        opened: &Opened<Todo>,
        occurrence: &str,
        journal: &mut dyn Journal,
    ) -> Result<()> {
        let mut draft = self.format().draft(&opened.text)?;
        take_completed(&mut draft, occurrence)?;
        if opened.stored.item.reminders.len() == 1 {
            return self.remove(opened, journal);
        }
        self.replace(opened, None, &draft.into_text(), journal).map(drop)
    }
}

impl Todos {
    /// `zone` is the server's, in which floating times are read and new times are stored.
    pub fn new(zone: TimeZone) -> Todos {
        Todos { zones: KnownZones::new(zone) }
    }

    fn draft<'a>(&'a self, text: &'a [u8]) -> Result<Draft<'a>> {
        Draft::read(text, KIND, &self.zones)
    }

    /// Everything but completion.
    fn edit(&self, draft: &mut Draft, patch: &ReminderPatch) -> Result<()> {
        let stops = patch.recurrence == Edit::Clear || patch.due == Edit::Clear;
        if let Some((slot, _)) = open_occurrence(draft)? {
            if stops {
                reshape::keep_only(draft, slot, is_completed)?;
            } else if !patch.due.is_keep() || !patch.recurrence.is_keep() {
                reshape::start_from(draft, slot, is_completed)?;
            }
        } else if stops {
            REPEAT_LINES.iter().for_each(|name| draft.parts[0].remove(name));
        }
        match patch.due {
            Edit::Keep => {}
            Edit::Set(due) => self.set_due(draft, due)?,
            Edit::Clear => clear_due(draft),
        }
        if let Edit::Set(recurrence) = &patch.recurrence {
            let schedule = draft.schedule()?;
            let names_days = !(recurrence.days_of_week.is_empty() && recurrence.days_of_month.is_empty());
            if let Some(Instance { clock, start, end, .. }) =
                schedule.master.as_ref().map(Timing::own_instance)
            {
                // The rule gives starts, and the caller means due dates. In UTC they would drift in summer.
                let is_zoned = !matches!(clock, Clock::Utc) || schedule.repeats();
                let clock = if is_zoned { clock.clone() } else { self.zones.clock(None)? };
                let start = clock.stamp(clock.wall(if names_days { end } else { start }));
                reshape::set_times(&mut draft.parts[0], &start, end, &draft.zones);
            }
            retime::set_rule(draft, recurrence)?;
        }
        let shown = open_occurrence(draft)?.map(|(_, part)| part);
        for (index, part) in draft.parts.iter_mut().enumerate() {
            if Some(index) == shown || (index == 0 && part.line("RECURRENCE-ID").is_none()) {
                todo_fields::write(part, patch, &draft.zones);
            }
        }
        Ok(())
    }

    fn set_due(&self, draft: &mut Draft, due: Moment) -> Result<()> {
        let index = open_occurrence(draft)?.map_or(0, |(_, part)| part);
        let old = Timing::read(&draft.parts[index], &draft.zones).ok().flatten();
        let clock = self.zones.clock_for(due, None, old.as_ref().map(|old| &old.start.clock))?;
        let due = clock.exact_stamp(clock.point_of(due));
        let same_kind = old.filter(|old| old.start.clock.is_days() == clock.is_days());
        if index == 0
            && draft.master_mut().is_some()
            && draft.schedule().is_ok_and(|schedule| schedule.repeats())
        {
            let seconds = same_kind.map_or(0, |old| old.length.nominal_seconds()).max(0);
            let length = Length { days: 0, seconds };
            let start = clock.stamp(clock.wall(due.point() - length.seconds));
            return retime::move_start_only(draft, &Timing { start, length });
        }
        let part = &mut draft.parts[index];
        // A start date of its own stays, as long as it can: it must be of the due date's kind and not after it.
        let has_own_start = same_kind.is_some_and(|old| {
            old.start.point() <= due.point()
                && (old.length != Length::default() || part.line("DUE").is_none())
        });
        if part.line("DTSTART").is_some() && !has_own_start {
            set_stamp(part, "DTSTART", &due);
        }
        part.remove("DURATION");
        set_stamp(part, "DUE", &due);
        Ok(())
    }
}

fn clear_due(draft: &mut Draft) {
    let part = &mut draft.parts[0];
    if Timing::read(part, &draft.zones)
        .is_ok_and(|timing| timing.is_some_and(|t| t.length == Length::default()))
    {
        let had_due = part.line("DUE").is_some();
        part.rewrite("DTSTART", |start| (!had_due).then(|| start.clone()));
    }
    part.remove("DUE");
    part.remove("DURATION");
}

/// The occurrence that stands for the to-do. There is none once overrides have completed them all.
fn current<'a>(draft: &Draft, schedule: &'a Schedule) -> Option<Instance<'a>> {
    let master = schedule.master.as_ref().map(Timing::own_instance);
    if master.is_some() && is_completed(&draft.parts[0]) {
        return master;
    }
    match next_open(draft, schedule, Point::MIN) {
        Some(slot) => schedule.at(slot),
        // Postponed past the end of its rule, it is still to be done.
        None => master.filter(|master| !schedule.overrides.contains_key(&master.slot)),
    }
}

fn next_open(draft: &Draft, schedule: &Schedule, from: Point) -> Option<Point> {
    schedule.next_slot(from, |slot| {
        schedule.overrides.get(&slot).is_none_or(|o| !is_completed(&draft.parts[o.part]))
    })
}

/// The slot and part of a series' current occurrence.
fn open_occurrence(draft: &Draft) -> Result<Option<(Point, usize)>> {
    let is_over = draft.parts[0].line("RECURRENCE-ID").is_none() && is_completed(&draft.parts[0]);
    let schedule = draft.examine()?.0.filter(|schedule| schedule.repeats() && !is_over);
    Ok(schedule.and_then(|schedule| {
        let slot = next_open(draft, &schedule, Point::MIN)?;
        Some((slot, schedule.at(slot)?.part))
    }))
}

/// Moves a series on and returns the completed copy that it leaves behind. Anything else is completed in place.
fn complete<'a>(draft: &mut Draft<'a>) -> Result<Option<Draft<'a>>> {
    let Some((slot, part)) = open_occurrence(draft)? else {
        set_completed(&mut draft.parts[0], true);
        return Ok(None);
    };
    let schedule = draft.schedule()?;
    let Some(next) = next_open(draft, &schedule, slot + 1) else {
        if schedule.overrides.contains_key(&slot) {
            reshape::keep_only(draft, slot, is_completed)?;
        } else {
            reshape::start_from(draft, slot, is_completed)?;
        }
        set_completed(&mut draft.parts[0], true);
        return Ok(None);
    };
    let mut done = draft.as_stored()?;
    done.parts.clone_from(&draft.parts);
    reshape::keep_only(&mut done, slot, |_| false)?;
    done.become_new_item();
    // Under its new UID, a server would assign it to them as another to-do.
    ["ORGANIZER", "ATTENDEE"].iter().for_each(|name| done.parts[0].remove(name));
    set_completed(&mut done.parts[0], true);

    reshape::start_from(draft, next, is_completed)?;
    if let Some(master) = draft.parts.first_mut().filter(|_| schedule.master.is_some()) {
        let from = if part == 0 { schedule.wall_of(slot) } else { schedule.anchor.wall };
        alarms::shift(master, schedule.wall_of(next) - from, schedule.clock(), &draft.zones);
    }
    Ok(Some(done))
}

/// Takes a completed occurrence out of its series, where it must not come due again.
fn take_completed(draft: &mut Draft, occurrence: &str) -> Result<Component> {
    let is_it = |part: &Component| part.value("RECURRENCE-ID") == Some(occurrence) && is_completed(part);
    let part = (draft.parts.iter().find(|part| is_it(part)).cloned())
        .ok_or_else(|| Error::conflict("The reminder changed meanwhile. Query it again."))?;
    if let Ok(schedule) = draft.schedule()
        && let Some(slot) = Draft::slot_of(&part, &schedule, &draft.zones)
        && !schedule.excluded.contains(&slot)
    {
        reshape::exclude(draft, slot)?;
    }
    draft.parts.retain(|part| !is_it(part));
    Ok(part)
}

fn standing_alone<'a>(series: &Draft<'a>, mut part: Component) -> Result<Draft<'a>> {
    let mut single = series.as_stored()?;
    REPEAT_LINES.iter().chain(&["RECURRENCE-ID"]).for_each(|name| part.remove(name));
    single.parts = vec![part];
    single.become_new_item();
    Ok(single)
}

fn as_stored(stored: &Stored<Todo>) -> Result<Shared<Reminder>> {
    (stored.item.reminders.first().cloned())
        .ok_or_else(|| Error::conflict("The reminder was not stored as it was sent. Query it again."))
}
