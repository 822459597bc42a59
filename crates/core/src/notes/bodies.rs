//! The folded text of every note, which a source keeps for searching and renews note by note.

use std::collections::HashMap;

use rayon::prelude::*;

use super::{Note, Preview};
use crate::search::{Indexed, fold_fields};
use crate::source::{Listing, Shared, Snapshot, Warning};
use crate::{ErrorKind, Result};

/// The fewest notes that one of rayon's threads takes, so that a few changed ones stay on the caller's thread.
const MIN_BATCH: usize = 64;

pub struct Bodies {
    kept: HashMap<String, Kept>,
    snapshot: Snapshot<Note>,
    is_complete: bool,
}

struct Kept {
    /// `None` if reading failed for a reason that may pass.
    version: Option<u64>,
    note: Shared<Note>,
    preview: Option<Preview>,
    warnings: Vec<Warning>,
}

impl Bodies {
    /// Calls `plain_text`, on all cores, for each note that `earlier` does not hold at the same `version`.
    /// A note that cannot be read keeps its title and gains a warning.
    pub fn load(
        listed: &Snapshot<Note>,
        earlier: Option<Bodies>,
        version: impl Fn(&Note) -> u64,
        plain_text: impl Fn(&Note) -> Result<Listing<String>> + Sync,
    ) -> Self {
        Self::load_in_batches(MIN_BATCH, listed, earlier, version, plain_text)
    }

    /// Like [`load`](Self::load), but on the caller's thread. This is for a `plain_text` that waits for another
    /// program, which would keep rayon's threads from every other call.
    pub fn load_serially(
        listed: &Snapshot<Note>,
        earlier: Option<Bodies>,
        version: impl Fn(&Note) -> u64,
        plain_text: impl Fn(&Note) -> Result<Listing<String>> + Sync,
    ) -> Self {
        Self::load_in_batches(usize::MAX, listed, earlier, version, plain_text)
    }

    fn load_in_batches(
        min_batch: usize,
        listed: &Snapshot<Note>,
        earlier: Option<Bodies>,
        version: impl Fn(&Note) -> u64,
        plain_text: impl Fn(&Note) -> Result<Listing<String>> + Sync,
    ) -> Self {
        let mut earlier = earlier.map(|earlier| earlier.kept).unwrap_or_default();
        let (mut kept, mut changed) = (Vec::with_capacity(listed.items.len()), Vec::new());
        for note in listed.items.iter() {
            let version = version(note);
            match earlier.remove_entry(&note.id).filter(|(_, old)| old.is(note, version)) {
                Some(old) => kept.push(old),
                None => changed.push((note, version)),
            }
        }
        let read = |&(note, version): &(&Shared<Note>, u64)| {
            (note.id.clone(), Kept::read(note, version, &plain_text))
        };
        kept.par_extend(changed.par_iter().with_min_len(min_batch).map(read));

        let mut own_warnings: Vec<_> = kept.iter().flat_map(|(_, kept)| &kept.warnings).collect();
        own_warnings.sort_by_key(|warning| &warning.text);
        let snapshot = Listing {
            items: kept.iter().map(|(_, kept)| kept.note.clone()).collect(),
            warnings: listed.warnings.iter().chain(own_warnings).cloned().collect(),
        };
        let is_complete = kept.iter().all(|(_, kept)| kept.version.is_some());
        Self { kept: kept.into_iter().collect(), snapshot, is_complete }
    }

    pub fn snapshot(&self) -> Snapshot<Note> {
        self.snapshot.clone()
    }

    /// False if a note could not be read for a reason that may pass. The next search should then load again.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    pub fn preview(&self, id: &str) -> Option<Preview> {
        self.kept.get(id)?.preview.clone()
    }
}

impl Kept {
    fn read(
        note: &Indexed<Note>,
        version: u64,
        plain_text: impl Fn(&Note) -> Result<Listing<String>>,
    ) -> Self {
        let (mut version, mut warnings) = (Some(version), Vec::new());
        let text = match (!note.locked).then(|| plain_text(note)) {
            None => None,
            Some(Ok(text)) => {
                warnings = text.warnings;
                Some(text.items)
            }
            Some(Err(error)) => {
                error.log("reading a note's text");
                version = version.filter(|_| error.kind() != ErrorKind::Unavailable);
                let text = format!("Only the title of note {} was searched. {error}", note.id);
                warnings.push(Warning { place: Some(note.id.clone()), text });
                None
            }
        };
        let preview = text.as_deref().map(Preview::of);
        let folded = [&**note.folded(), &fold_fields(&[text.as_deref().unwrap_or_default()])].concat();
        let note =
            Note { characters: preview.as_ref().map(|preview| preview.characters), ..Note::clone(note) };
        Self { version, note: Indexed::shared_with_text(note, folded), preview, warnings }
    }

    fn is(&self, note: &Note, version: u64) -> bool {
        let old = &self.note;
        self.version == Some(version)
            && (&old.title, &old.folder_id, old.modified, old.locked)
                == (&note.title, &note.folder_id, note.modified, note.locked)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn only_changed_notes_are_read_again() {
        let note = |number: usize| Note {
            id: number.to_string(),
            folder_id: String::new(),
            title: "Title".into(),
            modified: None,
            locked: number == 0,
            characters: None,
        };
        let listed = Listing { items: (0..200).map(note).map(Indexed::shared).collect(), warnings: vec![] };
        let reads = AtomicUsize::new(0);
        let read = |_: &Note| {
            let count = reads.fetch_add(1, Ordering::Relaxed) + 1;
            Ok(Listing { items: format!("Réad {count}"), warnings: vec![] })
        };
        let first = Bodies::load(&listed, None, |_| 1, read);
        let second = Bodies::load(&listed, Some(first), |note| 1 + u64::from(note.id == "7"), read);
        assert_eq!(reads.into_inner(), 200);
        assert_eq!(
            &**second.snapshot().items.iter().find(|note| note.id == "7").unwrap().folded(),
            "title\0read 200\0"
        );
        assert_eq!(second.preview("0"), None);

        Bodies::load_serially(
            &listed,
            None,
            |_| 1,
            |_| {
                assert_eq!(rayon::current_thread_index(), None);
                Ok(Listing { items: String::new(), warnings: vec![] })
            },
        );
    }
}
