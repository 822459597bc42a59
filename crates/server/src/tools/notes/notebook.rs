//! The notes as one caller may see them.

use std::sync::Arc;

use homeport_core::notes::guard::{Access, Guard, GuardedFolder, Timeline};
use homeport_core::notes::{Note, NoteFolder, NoteFormat, NoteSource, Preview, no_such_note};
use homeport_core::search::Query;
use homeport_core::source::{Listing, Shared};
use homeport_core::text::{first_chars, fold};
use homeport_core::{Error, Result};

use crate::call::Call;
use crate::tools::derived::Derived;

const FOLDERS_SUGGESTED: usize = 30;

pub(crate) struct Notebook<'a> {
    pub(super) call: &'a Call<'a>,
    pub(super) source: &'a dyn NoteSource,
    pub guard: Guard<'a>,
}

impl<'a> Notebook<'a> {
    pub fn open(call: &'a Call<'a>) -> Result<Self> {
        let source = call.notes()?;
        let mut notebook = Notebook { call, source, guard: Guard::new(source.folders()?, call.hidden()) };
        if notebook.guard.rules().next().is_some() {
            notebook.follow_folders()?;
            notebook.remember(&notebook.unguarded(false)?.items)?;
        }
        for rule in notebook.guard.rules() {
            notebook.guard.recall(rule, call.remembered(&seen_under(rule))?.iter().cloned());
        }
        Ok(notebook)
    }

    /// Keeps a restricted folder so when it is renamed or moved.
    fn follow_folders(&mut self) -> Result<()> {
        let source = self.source;
        for rule in self.guard.rules() {
            let set = format!("note folders under {rule}");
            let known = self.call.remembered(&set)?;
            self.guard.recall_folders(rule, |folder| {
                source.lasting_id(folder).is_some_and(|id| known.contains(&id))
            });
            let ids: Vec<String> =
                self.guard.folders_under(rule).filter_map(|folder| source.lasting_id(folder)).collect();
            self.call.remember(&set, ids.iter().map(String::as_str))?;
        }
        Ok(())
    }

    /// Records which of these notes lie in a restricted folder, so that they stay restricted when they leave it.
    pub(super) fn remember(&self, notes: &Timeline) -> Result<()> {
        self.guard
            .rules()
            .try_for_each(|rule| self.call.remember(&seen_under(rule), self.guard.covered_by(rule, notes)))
    }

    /// The length of a note's text and its words around the match. `None` if it is locked or cannot be read.
    pub fn excerpt(&self, note: &Note, query: &Query) -> Option<Preview> {
        if note.locked || self.guard.access(note) != Access::Open {
            return None;
        }
        let opening = self.source.preview(&note.id).ok()?;
        if query.matches(&fold(&opening.snippet)) {
            return Some(opening);
        }
        let text = self.source.body(&note.id, NoteFormat::PlainText).ok()?.items;
        Some(Preview { snippet: query.snippet(&text), ..opening })
    }

    /// For [`Guard::readable`]. What could not be read becomes the call's warnings.
    pub fn listed(&self, with_bodies: bool) -> Result<Arc<Timeline>> {
        let all = self.unguarded(with_bodies)?;
        self.guard.warnings(&all.warnings, &all.items).into_iter().for_each(|text| self.call.warn(text));
        Ok(all.items)
    }

    fn unguarded(&self, with_bodies: bool) -> Result<Listing<Arc<Timeline>>> {
        let Listing { items, warnings } = self.source.notes(with_bodies)?;
        let kept = self.call.kept::<[Derived<Note, Timeline>; 2]>();
        Ok(Listing {
            items: kept[usize::from(with_bodies)].of(&items, |notes| Timeline::of(notes)),
            warnings,
        })
    }

    /// A note that is open or write-only, with its folder.
    pub(super) fn note(&self, id: &str) -> Result<(Shared<Note>, &NoteFolder, Access)> {
        let note = self.source.note(id)?.ok_or_else(no_such_note)?;
        match (self.guard.folder(&note.folder_id), self.guard.access(&note)) {
            (Some(guarded), access) if access > Access::Hidden => Ok((note, &guarded.folder, access)),
            _ => Err(no_such_note()),
        }
    }

    /// The folders that an id, path or name picks, by the closest of those spellings that picks any.
    /// With no name, all the folders of the account.
    pub(super) fn folders_named(
        &self,
        name: Option<&str>,
        account: Option<&str>,
    ) -> Result<Vec<&GuardedFolder<'a>>> {
        let mut folders: Vec<_> = self.guard.folders().collect();
        if let Some(account) = account {
            let mut accounts: Vec<&str> = folders.iter().map(|it| it.folder.account.as_str()).collect();
            folders.retain(|it| fold(&it.folder.account) == fold(account.trim()));
            if folders.is_empty() {
                accounts.sort_unstable();
                accounts.dedup();
                let (account, accounts) = (first_chars(account, 100), accounts.join(", "));
                return Err(Error::not_found(format!(
                    "No Notes account is named \"{account}\". Accounts: {accounts}."
                )));
            }
        }
        let Some(name) = name else { return Ok(folders) };
        let folded = fold(name.trim());
        let spellings: [&dyn Fn(&NoteFolder) -> bool; 4] = [
            &|folder| folder.id == name || folder.full_name() == name,
            &|folder| folder.name() == name,
            &|folder| fold(&folder.full_name()) == folded,
            &|folder| fold(folder.name()) == folded,
        ];
        let picked = |picks: &&dyn Fn(&NoteFolder) -> bool| {
            Some(folders.iter().copied().filter(|it| picks(&it.folder)).collect::<Vec<_>>())
                .filter(|it| !it.is_empty())
        };
        spellings.iter().find_map(picked).ok_or_else(|| {
            let mut names: Vec<String> = folders.iter().map(|it| it.folder.full_name()).collect();
            names.sort_by_cached_key(|name| (!fold(name).contains(first_chars(&folded, 3)), name.clone()));
            names.dedup();
            let more = if names.len() > FOLDERS_SUGGESTED { ", and more in notes_folders" } else { "" };
            names.truncate(FOLDERS_SUGGESTED);
            let (name, names) = (first_chars(name, 100), names.join(", "));
            Error::not_found(format!("No note folder is named \"{name}\". Folders: {names}{more}."))
        })
    }

    /// The one folder that a new note is to go in.
    pub fn destination(&self, name: &str, account: Option<&str>) -> Result<&GuardedFolder<'a>> {
        self.source.writable()?;
        let mut folders = self.folders_named(Some(name), account)?;
        folders.retain(|it| it.folder.accepts_notes);
        match folders[..] {
            [folder] => Ok(folder),
            [] => Err(Error::invalid(
                "That is the trash or a smart folder, which takes no new notes. Name another.",
            )),
            _ => {
                let described = |it: &&GuardedFolder<'_>| {
                    format!("{} in {} (id {})", it.folder.full_name(), it.folder.account, it.folder.id)
                };
                let choices = folders.iter().map(described).collect::<Vec<_>>().join("; ");
                Err(Error::invalid(format!(
                    "Several folders have that name: {choices}. Name one by path or id, or add `account`."
                )))
            }
        }
    }
}

fn seen_under(rule: &str) -> String {
    format!("notes under {rule}")
}
