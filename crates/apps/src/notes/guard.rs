//! Decides which folders and notes one caller may read or write.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use homeport_core::Result;
use homeport_core::notes::{Note, NoteFolder, NoteSource, SEALED_TITLE_PREFIX};
use homeport_core::source::{Shared, Warning};
use homeport_gate::Access;
use homeport_gate::hiding::Restrictions;

use super::places::folder_ids;
use crate::ordered::Ordered;

/// Every note of a source, last modified first. A caller gets one only through a [`Guard`].
pub struct Timeline(Ordered<Note, Group>);

struct Group {
    folder_id: String,
    has_sealed_title: bool,
}

impl Timeline {
    pub fn of(notes: &[Shared<Note>]) -> Self {
        Self(Ordered::new(
            notes,
            |note| ((Reverse(note.modified), &note.id), (&note.folder_id, has_sealed_title(note))),
            |(folder_id, has_sealed_title)| Group { folder_id: folder_id.clone(), has_sealed_title },
        ))
    }

    /// Every note's id, by the id of its folder.
    pub fn ids_by_folder(&self) -> HashMap<&str, Vec<String>> {
        let mut ids: HashMap<&str, Vec<String>> = HashMap::new();
        self.0
            .within(|_| true)
            .for_each(|note| ids.entry(&note.folder_id).or_default().push(note.id.clone()));
        ids
    }
}

pub struct Guard {
    restrictions: Restrictions,
    sealed: Arc<HashSet<String>>,
    folders: Vec<GuardedFolder>,
    by_id: HashMap<String, usize>,
}

pub struct GuardedFolder {
    pub folder: NoteFolder,
    pub access: Access,
}

impl Guard {
    pub fn new(
        source: &dyn NoteSource,
        restrictions: Restrictions,
        sealed: Arc<HashSet<String>>,
    ) -> Result<Self> {
        let guarded = |folder: NoteFolder| {
            // Nothing records where a deleted note came from, and it may have come and gone unseen.
            let access = match folder.is_trash || restrictions.is_empty() {
                true => restrictions.strictest(),
                false => restrictions.access_to_place(&folder_ids(source, &folder)),
            };
            GuardedFolder { folder, access }
        };
        let folders: Vec<_> = source.folders()?.into_iter().map(guarded).collect();
        let by_id = folders.iter().map(|it| it.folder.id.clone()).zip(0..).collect();
        Ok(Guard { restrictions, sealed, folders, by_id })
    }

    /// The folders that the caller may know of.
    pub fn folders(&self) -> impl Iterator<Item = &GuardedFolder> {
        self.folders.iter().filter(|guarded| guarded.access > Access::Hidden)
    }

    pub fn folder(&self, id: &str) -> Option<&GuardedFolder> {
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
        let open_folder = move |group: &Group| {
            let index = *self.by_id.get(&group.folder_id)?;
            let GuardedFolder { folder, access } = &self.folders[index];
            (*access == Access::Open && !group.has_sealed_title && wanted(folder)).then_some(index)
        };
        let has_exceptions = !(self.sealed.is_empty() && self.restrictions.is_empty());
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

    pub fn is_sealed(&self, id: &str) -> bool {
        self.sealed.contains(id)
    }

    fn access_by_id(&self, id: &str) -> Access {
        if self.is_sealed(id) { Access::Hidden } else { self.restrictions.access(id) }
    }
}

fn has_sealed_title(note: &Note) -> bool {
    note.title.starts_with(SEALED_TITLE_PREFIX)
}
