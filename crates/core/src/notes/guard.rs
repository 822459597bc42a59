//! Decides which folders and notes one caller may read or write. It sits above every source.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::{Note, NoteFolder};
use crate::hidden::{Hidden, normalized_name};
use crate::ordered::Ordered;
use crate::source::{Shared, Warning};

/// Starts the title of a note made from a confidential recording. Unlike an id, it stays with a note that is
/// copied, moved between folders or synced, and it is there even if the write never reports back.
pub const SEALED_TITLE_PREFIX: &str = "Sealed memo – ";

/// Lesser is stricter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// As if it did not exist.
    Hidden,
    WriteOnly,
    Open,
}

/// Every note of a source, last modified first. Only a [`Guard`] can take one out.
pub struct Timeline(Ordered<Note, Place>);

struct Place {
    folder_id: String,
    has_sealed_title: bool,
}

impl Timeline {
    pub fn of(notes: &[Shared<Note>]) -> Self {
        Self(Ordered::new(
            notes,
            |note| ((Reverse(note.modified), &note.id), (&note.folder_id, has_sealed_title(note))),
            |(folder_id, has_sealed_title)| Place { folder_id: folder_id.clone(), has_sealed_title },
        ))
    }
}

pub struct Guard<'a> {
    hidden: &'a Hidden,
    folders: Vec<GuardedFolder<'a>>,
    by_id: HashMap<String, usize>,
    /// Notes that once lay in a restricted folder.
    recalled: HashMap<String, Access>,
}

pub struct GuardedFolder<'a> {
    pub folder: NoteFolder,
    pub access: Access,
    /// The names in the policy that cover it.
    rules: Vec<&'a str>,
}

impl<'a> Guard<'a> {
    pub fn new(folders: Vec<NoteFolder>, hidden: &'a Hidden) -> Self {
        let strictest = rules(hidden).map(|(_, access)| access).min();
        let ids_by_path: HashMap<_, _> =
            folders.iter().map(|folder| ((&*folder.account, &*folder.path), &*folder.id)).collect();
        let covering = |folder: &NoteFolder| -> Vec<(&'a str, Access)> {
            if strictest.is_none() {
                return Vec::new();
            }
            let mut names = HashSet::from([normalized_path(&folder.id)]);
            for depth in 1..=folder.path.len() {
                let line = &folder.path[..depth];
                names.extend(ids_by_path.get(&(&*folder.account, line)).map(|id| normalized_path(id)));
                names.extend((0..depth).map(|top| normalized_path(&line[top..].join("/"))));
                names.insert(normalized_path(&format!("{}/{}", folder.account, line.join("/"))));
            }
            rules(hidden).filter(|(name, _)| names.contains(&normalized_path(name))).collect()
        };
        let covered: Vec<_> = folders.iter().map(covering).collect();
        let guarded = |(folder, rules): (NoteFolder, Vec<(&'a str, Access)>)| {
            // Nothing records where a deleted note came from, and it may have come and gone unseen.
            let access = if folder.is_trash { strictest } else { rules.iter().map(|rule| rule.1).min() };
            let rules = rules.into_iter().map(|(name, _)| name).collect();
            GuardedFolder { folder, access: access.unwrap_or(Access::Open), rules }
        };
        let by_id = folders.iter().map(|folder| folder.id.clone()).zip(0..).collect();
        Guard {
            hidden,
            folders: folders.into_iter().zip(covered).map(guarded).collect(),
            by_id,
            recalled: [].into(),
        }
    }

    /// The policy's folder names, folded. A note seen under one stays covered by it wherever it goes.
    pub fn rules(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        rules(self.hidden).map(|(name, _)| name)
    }

    /// The notes that `rule` covers where they lie now.
    pub fn covered_by<'n>(&self, rule: &str, notes: &'n Timeline) -> Vec<&'n str> {
        let is_covered =
            |place: &Place| self.folder(&place.folder_id).is_some_and(|it| it.rules.contains(&rule));
        notes.0.within(is_covered).map(|note| note.id.as_str()).collect()
    }

    pub fn recall(&mut self, rule: &str, ids: impl IntoIterator<Item = String>) {
        let access = self.access_under(rule);
        for id in ids {
            self.recalled.entry(id).and_modify(|earlier| *earlier = access.min(*earlier)).or_insert(access);
        }
    }

    /// Puts the folders that `rule` once covered under it again, with their subfolders.
    pub fn recall_folders(&mut self, rule: &'a str, was_covered: impl Fn(&NoteFolder) -> bool) {
        let access = self.access_under(rule);
        let strayed = self.folders.iter().filter(|it| !it.rules.contains(&rule) && was_covered(&it.folder));
        let strayed: Vec<NoteFolder> = strayed.map(|it| it.folder.clone()).collect();
        for guarded in &mut self.folders {
            let NoteFolder { account, path, .. } = &guarded.folder;
            if strayed.iter().any(|top| top.account == *account && path.starts_with(&top.path)) {
                guarded.rules.push(rule);
                guarded.access = guarded.access.min(access);
            }
        }
    }

    pub fn folders_under(&self, rule: &'a str) -> impl Iterator<Item = &NoteFolder> {
        self.folders.iter().filter(move |it| it.rules.contains(&rule)).map(|it| &it.folder)
    }

    /// The folders that the caller may know of.
    pub fn folders(&self) -> impl Iterator<Item = &GuardedFolder<'a>> {
        self.folders.iter().filter(|guarded| guarded.access > Access::Hidden)
    }

    pub fn folder(&self, id: &str) -> Option<&GuardedFolder<'a>> {
        self.by_id.get(id).map(|&index| &self.folders[index])
    }

    pub fn access(&self, note: &Note) -> Access {
        let folder = self.folder(&note.folder_id).filter(|_| !has_sealed_title(note));
        folder.map_or(Access::Hidden, |guarded| guarded.access).min(self.access_by_id(&note.id))
    }

    /// The notes that the caller may read in the folders that `wanted` picks, last modified first.
    pub fn readable<'n>(
        &self,
        notes: &'n Timeline,
        wanted: impl Fn(&NoteFolder) -> bool,
    ) -> impl Iterator<Item = &'n Shared<Note>> {
        self.readable_with_folder(notes, wanted).map(|(note, _)| note)
    }

    /// How many notes the caller may read, by folder id.
    pub fn counts(&self, notes: &Timeline) -> HashMap<&str, usize> {
        let mut counts = vec![0; self.folders.len()];
        self.readable_with_folder(notes, |_| true).for_each(|(_, folder)| counts[folder] += 1);
        self.folders.iter().map(|it| it.folder.id.as_str()).zip(counts).collect()
    }

    fn readable_with_folder<'n>(
        &self,
        notes: &'n Timeline,
        wanted: impl Fn(&NoteFolder) -> bool,
    ) -> impl Iterator<Item = (&'n Shared<Note>, usize)> {
        let open_folder = move |place: &Place| {
            let index = *self.by_id.get(&place.folder_id)?;
            let GuardedFolder { folder, access, .. } = &self.folders[index];
            (*access == Access::Open && !place.has_sealed_title && wanted(folder)).then_some(index)
        };
        let has_exceptions = !(self.hidden.sealed.is_empty() && self.recalled.is_empty());
        let is_open = move |note: &Note| !has_exceptions || self.access_by_id(&note.id) == Access::Open;
        notes.0.picked(open_folder).filter(move |(note, _)| is_open(note))
    }

    /// The warnings about the whole source, an open folder or a readable note.
    pub fn warnings(&self, warnings: &[Warning], notes: &Timeline) -> Vec<String> {
        if warnings.is_empty() {
            return Vec::new();
        }
        let open = self.folders.iter().filter(|it| it.access == Access::Open).map(|it| it.folder.id.as_str());
        let places: HashSet<&str> =
            self.readable(notes, |_| true).map(|note| &*note.id).chain(open).collect();
        let is_shown =
            |warning: &&Warning| warning.place.as_deref().is_none_or(|place| places.contains(place));
        warnings.iter().filter(is_shown).map(|warning| warning.text.clone()).collect()
    }

    fn access_under(&self, rule: &str) -> Access {
        let covering = rules(self.hidden).filter(|(name, _)| *name == rule).map(|(_, access)| access);
        covering.min().unwrap_or(Access::Open)
    }

    fn access_by_id(&self, id: &str) -> Access {
        if self.hidden.sealed.contains(id) {
            return Access::Hidden;
        }
        self.recalled.get(id).copied().unwrap_or(Access::Open)
    }
}

fn has_sealed_title(note: &Note) -> bool {
    note.title.starts_with(SEALED_TITLE_PREFIX)
}

fn rules(hidden: &Hidden) -> impl Iterator<Item = (&str, Access)> {
    let write_only = hidden.write_only_note_folders.iter().map(|name| (name, Access::WriteOnly));
    hidden.note_folders.iter().map(|name| (name, Access::Hidden)).chain(write_only)
}

fn normalized_path(path: &str) -> String {
    path.trim().trim_matches('/').split('/').map(normalized_name).collect::<Vec<_>>().join("/")
}
