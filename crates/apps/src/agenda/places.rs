//! Calendars and lists as places that the policy can name.

use std::sync::Arc;

use homeport_core::Result;
use homeport_core::collection::{Collection, Collections};
use homeport_gate::hiding::{Place, Places};

use crate::copies::originals;

pub fn places(source: &dyn Collections) -> Result<Arc<Places>> {
    Ok(Arc::new(Places::new(source.collections()?.items.iter().map(place).collect())))
}

pub fn ids(collection: &Collection) -> Vec<String> {
    [&collection.id].into_iter().chain(&collection.lasting_id).cloned().collect()
}

fn place(collection: &Collection) -> Place {
    let Collection { id, title, is_title_unreadable, .. } = collection;
    let mut place = Place {
        names: [title.clone(), id.clone()].into_iter().chain(originals(title, false)).collect(),
        ids: ids(collection),
        is_name_unreadable: *is_title_unreadable,
        is_name_guessed: collection.is_title_guessed,
        ..Place::default()
    };
    // On disk, the id is the name of the file or folder.
    if collection.lasting_id.is_some() {
        let is_extension = |dot: &usize| id[*dot..].eq_ignore_ascii_case(".ics");
        let (stem, extension) = id.split_at(id.rfind('.').filter(is_extension).unwrap_or(id.len()));
        for original in originals(stem, true) {
            place.within.push(format!("{original}{extension}"));
            place.names.push(original);
        }
    }
    place
}
