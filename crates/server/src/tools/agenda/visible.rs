//! The calendars or lists that a caller may see. Every tool finds and names them here, so that a hidden one is
//! missing everywhere.

use std::collections::HashSet;

use homeport_core::collection::{Collection, Collections};
use homeport_core::hidden::Names;
use homeport_core::source::{App, Warning};
use homeport_core::text::first_chars;
use homeport_core::{Error, Result};

use crate::call::Call;

const CANDIDATES_SHOWN: usize = 30;

pub struct Visible {
    pub kind: Kind,
    /// In the source's order.
    pub all: Vec<Collection>,
    hidden_ids: HashSet<String>,
}

impl Visible {
    pub fn calendars(call: &Call<'_>) -> Result<Self> {
        Self::of(call, Kind::Calendar)
    }

    pub fn lists(call: &Call<'_>) -> Result<Self> {
        Self::of(call, Kind::List)
    }

    pub fn of(call: &Call<'_>, kind: Kind) -> Result<Self> {
        let listing = kind.source(call)?.collections()?;
        let (hidden, mut all): (Vec<_>, Vec<_>) =
            listing.items.into_iter().partition(|one| is_named(kind.hidden(call), one));
        if !all.iter().any(|one| one.is_default)
            && let Some(first) = all.iter_mut().find(|one| one.allows_modify)
        {
            first.is_default = true;
        }
        let visible = Self { kind, all, hidden_ids: hidden.into_iter().map(|one| one.id).collect() };
        visible.pass_on(call, &listing.warnings);
        Ok(visible)
    }

    /// Adds a source's warnings to the result, except those about hidden places.
    pub fn pass_on(&self, call: &Call<'_>, warnings: &[Warning]) {
        let is_hidden =
            |place: &str| self.hidden_ids.contains(place) || self.kind.hidden(call).contains(place);
        for warning in warnings.iter().filter(|warning| !warning.place.as_deref().is_some_and(is_hidden)) {
            call.warn(&warning.text);
        }
    }

    pub fn get(&self, id: &str) -> Option<&Collection> {
        self.all.iter().find(|one| one.id == id)
    }

    pub fn ids(&self) -> Vec<&str> {
        self.all.iter().map(|one| one.id.as_str()).collect()
    }

    pub fn title_of(&self, id: &str) -> &str {
        self.get(id).map_or("", |one| &one.title)
    }

    /// By id, or else by exact title.
    pub fn named(&self, name: &str) -> Result<&Collection> {
        self.get(name).map_or_else(|| self.titled(name), Ok)
    }

    /// From a pair of arguments such as `list` and `listId`, if either is given.
    pub fn chosen(&self, title: Option<&str>, id: Option<&str>) -> Result<Option<&Collection>> {
        let is_given = |text: &&str| !text.trim().is_empty();
        match (id.filter(is_given), title.filter(is_given)) {
            (Some(id), _) => self.named(id).map(Some),
            (None, Some(title)) => self.titled(title).map(Some),
            (None, None) => Ok(None),
        }
    }

    /// Where a new item goes: the one chosen, or else the default.
    pub fn destination(&self, title: Option<&str>, id: Option<&str>) -> Result<&Collection> {
        let default = || self.all.iter().find(|one| one.is_default && one.allows_modify);
        let Some(found) = self.chosen(title, id)?.or_else(default) else {
            let noun = self.kind.noun();
            return Err(Error::invalid(format!("There is no default {noun}, so name one. {}", self.offer())));
        };
        self.writable(&found.id)
    }

    pub fn writable(&self, id: &str) -> Result<&Collection> {
        let found = self.get(id).ok_or_else(|| self.unknown(id))?;
        if !found.allows_modify {
            let (noun, title) = (self.kind.noun(), &found.title);
            return Err(Error::denied(format!(
                "The {noun} \"{title}\" is read-only. Use one whose allowsModify is true."
            )));
        }
        Ok(found)
    }

    /// A folder's id is often its title too, so a shared title is ambiguous even when it is also an id.
    fn titled(&self, title: &str) -> Result<&Collection> {
        match self.all.iter().filter(|one| one.title == title).collect::<Vec<_>>()[..] {
            [] => self.get(title).ok_or_else(|| self.unknown(title)),
            [only] => Ok(only),
            ref several => Err(Error::invalid(format!(
                "{} {noun}s are called \"{title}\". Name one by its id ({noun}Id): {}.",
                several.len(),
                described(several.iter().copied()),
                noun = self.kind.noun()
            ))),
        }
    }

    fn unknown(&self, name: &str) -> Error {
        let (noun, name) = (self.kind.noun(), first_chars(name, 100));
        Error::not_found(format!("There is no {noun} \"{name}\". {}", self.offer()))
    }

    fn offer(&self) -> String {
        match self.all.is_empty() {
            true => format!("Create one with {}.", self.kind.tool()),
            false => format!("Choose from: {}.", described(self.all.iter())),
        }
    }
}

fn described<'a>(candidates: impl ExactSizeIterator<Item = &'a Collection>) -> String {
    let more = if candidates.len() > CANDIDATES_SHOWN { ", and more" } else { "" };
    let describe = |one: &Collection| format!("\"{}\" (id {}, account {})", one.title, one.id, one.account);
    candidates.take(CANDIDATES_SHOWN).map(describe).collect::<Vec<_>>().join(", ") + more
}

pub fn is_named(names: &Names, collection: &Collection) -> bool {
    names.contains(&collection.title) || names.contains(&collection.id)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Calendar,
    List,
}

impl Kind {
    pub fn app(self) -> App {
        self.pick(App::Calendar, App::Reminders)
    }

    pub fn noun(self) -> &'static str {
        self.pick("calendar", "list")
    }

    fn tool(self) -> &'static str {
        self.pick("calendar_calendars", "reminders_lists")
    }

    pub fn hidden<'a>(self, call: &'a Call<'_>) -> &'a Names {
        self.pick(&call.hidden().calendars, &call.hidden().lists)
    }

    pub fn source<'a>(self, call: &Call<'a>) -> Result<&'a dyn Collections> {
        Ok(match self {
            Kind::Calendar => call.calendar()?,
            Kind::List => call.reminders()?,
        })
    }

    fn pick<T>(self, for_calendar: T, for_list: T) -> T {
        if self == Kind::Calendar { for_calendar } else { for_list }
    }
}
