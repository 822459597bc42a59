//! Note folders as places that the policy can name.

use std::collections::HashMap;

use homeport_core::notes::{NoteFolder, NoteSource};
use homeport_gate::hiding::{Place, Places};

use super::guard::Timeline;
use crate::copies::originals;

/// A folder's id, and the one that outlasts a rename if that is another.
pub fn folder_ids(source: &dyn NoteSource, folder: &NoteFolder) -> Vec<String> {
    [folder.id.clone()].into_iter().chain(source.lasting_id(folder)).collect()
}

/// `folders` come with their [`folder_ids`].
pub fn places(folders: &[(NoteFolder, Vec<String>)], notes: &Timeline) -> Places {
    let id_at: HashMap<_, _> =
        folders.iter().map(|(folder, _)| ((&*folder.account, &*folder.path), &folder.id)).collect();
    let mut note_ids = notes.ids_by_folder();
    let place = |(folder, ids): &(NoteFolder, Vec<String>)| {
        let NoteFolder { account, path, .. } = folder;
        // Only a folder on disk has a second id.
        let originals = original_paths(path, ids.len() > 1);
        let paths = [path].into_iter().chain(&originals);
        let spellings = paths.flat_map(|path| {
            (0..path.len()).map(|top| path[top..].join("/")).chain([format!("{account}/{}", path.join("/"))])
        });
        let outer = (1..path.len()).map(|depth| &path[..depth]).chain(originals.iter().map(Vec::as_slice));
        Place {
            names: spellings.chain([folder.id.clone()]).collect(),
            ids: ids.clone(),
            members: note_ids.remove(&*folder.id).unwrap_or_default(),
            within: outer.filter_map(|path| id_at.get(&(&**account, path))).map(|id| (*id).clone()).collect(),
            is_name_unreadable: folder.name().trim().is_empty(),
            is_name_guessed: false,
        }
    };
    Places::new(folders.iter().map(place).collect())
}

/// The paths that this one would have if one folder along it were not a copy.
fn original_paths(path: &[String], is_on_disk: bool) -> Vec<Vec<String>> {
    let with_original = |depth: usize| {
        originals(&path[depth], is_on_disk)
            .map(move |original| [&path[..depth], &[original], &path[depth + 1..]].concat())
    };
    (0..path.len()).flat_map(with_original).collect()
}
