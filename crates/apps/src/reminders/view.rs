//! The reminders' source, and the reminders that one caller may see and change.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use homeport_core::alarm::{Alarm, following_due};
use homeport_core::cache::{ByAddress, Cache};
use homeport_core::collection::Collection;
use homeport_core::journal::Restore;
use homeport_core::language_model::LanguageModel;
use homeport_core::reminders::{NewReminder, Reminder, ReminderPatch, ReminderSource};
use homeport_core::source::{Configured, Shared, available};
use homeport_core::text::first_chars;
use homeport_core::{Error, OrLog, Result};
use homeport_gate::hiding::{Places, Restrictions};
use homeport_gate::search::{Hits, Person, Search};
use homeport_gate::{Access, App, AppId, Call, Capability, Entry, Job, PolicyKey, Quota, Subject, View};

use super::attendees::plain;
use super::order::{ByDue, Group};
use super::organizer;
use super::search::{self, ReminderDetails, RemindersAbout};
use crate::agenda::locations::SavedPlaces;
use crate::agenda::{self, CollectionsView, Kind, fields};

pub struct Reminders {
    source: Configured<dyn ReminderSource>,
    settings: RemindersSettings,
    by_due: Cache<ByAddress<[Shared<Reminder>]>, Arc<ByDue>>,
}

pub struct RemindersSettings {
    /// `places.json`, the named places for alarms.
    pub saved_places: PathBuf,
    /// For routing.
    pub language_model: Configured<dyn LanguageModel>,
    /// Whether the daemon routes the inbox by itself.
    pub auto_route: bool,
}

impl Reminders {
    pub fn new(source: Configured<dyn ReminderSource>, settings: RemindersSettings) -> Self {
        Self { source, settings, by_due: Cache::default() }
    }
}

impl App for Reminders {
    const ID: AppId = Kind::LIST.app;
    const TOOLS: &[Entry] = super::TOOLS;
    const POLICY_KEYS: &[PolicyKey] =
        &[PolicyKey::Places { noun: Kind::LIST.noun, hidden: "lists", write_only: None, named_by: &[] }];
    const IN_SEARCH: bool = true;
    const IN_OVERVIEW: bool = true;
    type View<'a> = RemindersView<'a>;

    fn view<'a>(&'a self, call: &'a Call<'a>, restrictions: Restrictions) -> Result<RemindersView<'a>> {
        let (sealed, source) = (call.sealed()?, available(&self.source)?);
        let lists = CollectionsView::open(call, Kind::LIST, source, restrictions)?;
        let (settings, by_due) = (&self.settings, &self.by_due);
        Ok(RemindersView { call, lists, settings, source, sealed, by_due, loaded: OnceCell::new() })
    }

    fn places(&self) -> Result<Arc<Places>> {
        agenda::places(available(&self.source)?)
    }

    fn capabilities(&self) -> Vec<Capability<'_>> {
        vec![Capability { name: "reminders", source: available(&self.source).map(|source| source as _) }]
    }

    fn restorer(&self) -> Option<Result<&dyn Restore>> {
        Some(available(&self.source).map(|source| source as _))
    }

    fn unreadable(&self) -> Result<Vec<String>> {
        Ok(available(&self.source)?.reminders()?.into_warning_texts())
    }

    fn jobs(&self) -> Vec<Job> {
        self.settings.auto_route.then_some(organizer::auto_route as Job).into_iter().collect()
    }
}

pub struct RemindersView<'a> {
    pub call: &'a Call<'a>,
    pub lists: CollectionsView<'a>,
    pub settings: &'a RemindersSettings,
    source: &'a dyn ReminderSource,
    sealed: Arc<HashSet<String>>,
    by_due: &'a Cache<ByAddress<[Shared<Reminder>]>, Arc<ByDue>>,
    loaded: OnceCell<Loaded>,
}

/// Every reminder, as of the view's first listing.
struct Loaded {
    all: Arc<[Shared<Reminder>]>,
    is_complete: bool,
    by_due: OnceCell<Arc<ByDue>>,
}

/// Equal to another for as long as no reminder changes.
#[derive(PartialEq)]
pub struct Version(ByAddress<[Shared<Reminder>]>);

/// Says whether a reminder is hidden, and gives none out. The ledger must not take a hidden one for gone.
#[derive(Default)]
pub struct HiddenReminders<'a> {
    ids: HashSet<&'a str>,
    titles: HashSet<&'a str>,
    lists: Option<&'a CollectionsView<'a>>,
}

impl RemindersView<'_> {
    pub(super) fn saved_places(&self) -> SavedPlaces<'_> {
        SavedPlaces { call: self.call, path: &self.settings.saved_places }
    }

    /// Those in the wanted groups by due date, undated last.
    pub fn by_due(
        &self,
        is_wanted: impl Fn(&Group) -> bool,
    ) -> Result<impl Iterator<Item = &Shared<Reminder>>> {
        let Loaded { all, by_due, .. } = self.loaded()?;
        let sorted = || self.by_due.get(ByAddress::of(all), || Arc::new(ByDue::of(all, self.call.zone())));
        let is_shown = move |group: &Group| self.lists.get(&group.list_id).is_some() && is_wanted(group);
        Ok(by_due.get_or_init(sorted).unsealed(&self.sealed, is_shown))
    }

    /// Those that may be routed and scheduled, in the source's order, with what the ledger may know of the rest.
    /// One with attendees is left alone, since every change would be mailed to them.
    pub fn to_organize(&self) -> Result<(Vec<&Reminder>, HiddenReminders<'_>)> {
        let all = plain(&self.loaded()?.all).into_iter();
        let (mut shown, mut hidden): (Vec<_>, Vec<_>) = all.partition(|reminder| self.shows(reminder));
        let is_assigned =
            |reminder: &mut &Reminder| !self.reached(&[reminder], None).is_ok_and(|others| others.is_empty());
        let assigned: Vec<_> = shown.extract_if(.., is_assigned).collect();
        if let count @ 1.. = assigned.iter().filter(|reminder| !reminder.completed).count() {
            self.call.warn(format!("Open reminders with other people in them are left alone: {count}. Change those with reminders_update."));
        }
        hidden.extend(assigned);
        let (ids, titles) = hidden.into_iter().map(|reminder| (&*reminder.id, &*reminder.title)).unzip();
        Ok((shown, HiddenReminders { ids, titles, lists: Some(&self.lists) }))
    }

    /// False if some could not be read, so that a missing one may not be gone.
    pub fn is_complete(&self) -> Result<bool> {
        Ok(self.loaded()?.is_complete)
    }

    pub fn version(&self) -> Result<Version> {
        Ok(Version(ByAddress::of(&self.loaded()?.all)))
    }

    pub fn find(&self, id: &str) -> Result<Shared<Reminder>> {
        self.source.reminder(id)?.filter(|reminder| self.shows(reminder)).ok_or_else(|| unknown(id))
    }

    /// Every reminder of a list that is about to go, which must not hold any that are hidden.
    pub fn contents(&self, list: &Collection) -> Result<Vec<Shared<Reminder>>> {
        let all = self.loaded()?.all.iter();
        let mut reminders: Vec<_> = all.filter(|reminder| reminder.list_id == list.id).cloned().collect();
        self.lists.check_nothing_hidden(list, reminders.iter().any(|reminder| !self.shows(reminder)))?;
        reminders
            .sort_unstable_by(|one, other| (one.completed, &one.title).cmp(&(other.completed, &other.title)));
        Ok(reminders)
    }

    /// One journalled step. The alarms are stored as given; [`following_due`] makes the one for a due time. A
    /// `sealed` reminder is hidden from every later call.
    pub fn create(&self, new: &NewReminder, sealed: bool) -> Result<Shared<Reminder>> {
        self.lists.writable(&new.list_id)?;
        check_anchored(new.due.is_some(), new.recurrence.is_some(), &new.alarms)?;
        let title = if sealed { String::new() } else { new.title.clone() };
        let subject = Subject { title, places: vec![new.list_id.clone()], ..Subject::default() };
        self.call.write(Reminders::ID, subject, |journal| {
            let reminder = self.source.create_reminder(new, journal)?;
            // The id keeps it sealed even if its notes are rewritten.
            if sealed {
                self.call.seal(&reminder.id)?;
            }
            Ok(reminder)
        })
    }

    /// One journalled step. Unless the patch has alarms, the one at the due time moves with it.
    pub fn update(&self, old: &Reminder, mut patch: ReminderPatch) -> Result<Shared<Reminder>> {
        patch.list_id.take_if(|list_id| *list_id == old.list_id);
        patch.completed.take_if(|completed| *completed == old.completed);
        let mut subject = subject(old);
        subject.places.extend(patch.list_id.clone());
        for list_id in &subject.places {
            self.lists.writable(list_id)?;
        }
        let due = fields::edited(&patch.due, old.due);
        if patch.alarms.is_none() && due != old.due {
            patch.alarms =
                Some(following_due(&old.alarms, old.due, due)).filter(|alarms| *alarms != old.alarms);
        }
        // What another program left without a due date stays editable.
        let changes_schedule = due != old.due || !patch.recurrence.is_keep();
        let repeats = changes_schedule && fields::edited(&patch.recurrence, old.recurrence.clone()).is_some();
        let added: Vec<Alarm> =
            patch.alarms.iter().flatten().filter(|alarm| !old.alarms.contains(alarm)).cloned().collect();
        check_anchored(due.is_some(), repeats, &added)?;
        subject.notifies = self.approve(&[old], Some(&patch))?;
        self.call
            .write(Reminders::ID, subject, |journal| self.source.update_reminder(&old.id, &patch, journal))
    }

    pub fn delete(&self, reminder: &Reminder) -> Result<()> {
        self.lists.writable(&reminder.list_id)?;
        let subject = Subject { notifies: self.approve(&[reminder], None)?, ..subject(reminder) };
        self.call.write(Reminders::ID, subject, |journal| self.source.delete_reminder(&reminder.id, journal))
    }

    pub fn delete_list(&self, list: &Collection) -> Result<()> {
        // The view's own listing would not show what changed while the owner was asked.
        let reached = || {
            let all = self.source.reminders()?.items;
            self.reached(&Vec::from_iter(plain(&all).into_iter().filter(|it| it.list_id == list.id)), None)
        };
        self.lists.delete(list, self.contents(list)?.len(), reached)
    }

    /// One step: if any reminder cannot move, those that did are moved back. Returns how many moved.
    pub fn merge(&self, from: &Collection, into: &Collection) -> Result<usize> {
        let (call, reminders) = (self.call, self.contents(from)?);
        self.lists.check_own(from)?;
        let patch = ReminderPatch { list_id: Some(into.id.clone()), ..ReminderPatch::default() };
        let notifies = self.approve(&plain(&reminders), Some(&patch))?;
        call.spend(Quota::Deletions, 1)?;
        let mut subject = Subject { notifies, ..agenda::subject(from) };
        subject.places.push(into.id.clone());
        call.write(Reminders::ID, subject, |journal| {
            for (moved, reminder) in reminders.iter().enumerate() {
                call.check_cancelled()?;
                call.client.progress(moved as f64, Some(reminders.len() as f64));
                self.source.update_reminder(&reminder.id, &patch, journal)?;
            }
            if from.is_immutable { Ok(()) } else { self.source.delete_collection(&from.id, true, journal) }
        })
        .map_err(|error| error.context("The lists were not merged"))?;
        Ok(reminders.len())
    }

    fn loaded(&self) -> Result<&Loaded> {
        if let Some(loaded) = self.loaded.get() {
            return Ok(loaded);
        }
        let snapshot = self.source.reminders()?;
        let is_complete = !self.lists.pass_on(&snapshot.warnings);
        Ok(self.loaded.get_or_init(|| Loaded { all: snapshot.items, is_complete, by_due: OnceCell::new() }))
    }

    fn shows(&self, reminder: &Reminder) -> bool {
        self.lists.get(&reminder.list_id).is_some()
            && !reminder.has_seal_line()
            && !self.sealed.contains(&reminder.id)
    }
}

impl<'a> View<'a> for RemindersView<'a> {
    type Details = ReminderDetails;
    type Overview = RemindersAbout;

    fn search(self, search: &'a Search<'a>) -> Result<Hits<'a, ReminderDetails>> {
        search::hits(&self, search)
    }

    fn overview(self, person: &Person, limit: usize) -> Result<RemindersAbout> {
        search::about(&self, person, limit)
    }

    fn access(&self, subject: &Subject) -> Access {
        let now = self.source.reminder(&subject.id).or_log("finding a changed reminder");
        now.map_or(Access::Hidden, |now| self.lists.access(subject, now.map(|now| now.list_id.clone())))
    }

    fn check_undo(&self, subject: &Subject) -> Result<()> {
        self.lists.check_undo(subject)
    }
}

impl HiddenReminders<'_> {
    pub fn has_id(&self, id: &str) -> bool {
        self.ids.contains(id)
    }

    pub fn has_title(&self, title: &str) -> bool {
        self.titles.contains(title)
    }

    /// Whether a hidden list has this id or, lacking an id, this title.
    pub fn has_list(&self, id: Option<&str>, title: &str) -> bool {
        self.lists.is_some_and(|lists| lists.has_hidden(id, title))
    }

    /// The same, also for a list that is gone.
    pub fn covers_list(&self, id: Option<&str>, title: &str) -> bool {
        self.lists.is_some_and(|lists| lists.hides(id.unwrap_or_default(), Some(title)))
    }
}

pub fn unknown(id: &str) -> Error {
    let id = first_chars(id, 200);
    Error::not_found(format!("There is no reminder with id \"{id}\". Find it with reminders_query."))
}

pub fn check_anchored(has_due: bool, repeats: bool, alarms: &[Alarm]) -> Result<()> {
    if !has_due && repeats {
        return Err(Error::invalid(
            "A repeating reminder needs a due date. Give due, or drop the recurrence.",
        ));
    }
    if !has_due && alarms.iter().any(|alarm| matches!(alarm, Alarm::Relative(_))) {
        return Err(Error::invalid(
            "relativeOffset counts from the due date. Give due, or use absoluteDate.",
        ));
    }
    Ok(())
}

fn subject(reminder: &Reminder) -> Subject {
    let (id, title) = (reminder.id.clone(), reminder.title.clone());
    Subject { id, title, places: vec![reminder.list_id.clone()], ..Subject::default() }
}
