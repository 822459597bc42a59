//! Describes a folder's collections from their names and property files.

use std::path::Path;

use homeport_core::collection::CollectionKind;
use homeport_core::text::fold;
use homeport_core::{Error, Result};
use homeport_system::files;
use rustix::fs::Access;

use super::{Folder, MAX_PROPERTY_BYTES, dangling, is_item, modified};
use crate::store::watch::Watcher;
use crate::store::{COLOR, HOLDS, Purpose, StoredCollection, TITLE, color_of};

struct PropertyText {
    text: String,
    /// False if its encoding was guessed or does not fit.
    is_certain: bool,
}

impl Folder {
    /// Also returns the failure of a property that could not be read, if any.
    pub(super) fn collections(&self, watcher: &Watcher) -> (Vec<StoredCollection>, Option<Error>) {
        let (mut collections, mut unread) = (Vec::new(), None);
        for (path, failure) in watcher.folders() {
            let Some(id) = path.to_str() else { continue };
            let [title, color, holds] = [TITLE, COLOR, HOLDS].map(|name| self.property_text(id, name));
            unread =
                unread.or([&title, &color, &holds].into_iter().find_map(|text| text.as_ref().err().cloned()));
            let mut collection = match &title {
                Ok(Some(title)) if !title.text.is_empty() => self.collection(id, &title.text),
                _ => self.collection(id, id),
            };
            collection.title_problem = match title {
                _ if failure.is_some() || collection.lasting_id.is_none() => {
                    Some("Its folder cannot be opened. Check its permissions.".to_owned())
                }
                Ok(Some(title)) if title.text.is_empty() => {
                    Some(format!("{id}/{TITLE} is blank. Write the title in it, or remove it."))
                }
                Ok(Some(title)) if !title.is_certain => {
                    collection.is_title_guessed = true;
                    Some(files::not_utf8(&Path::new(id).join(TITLE)).to_string())
                }
                Ok(_) => None,
                Err(error) => Some(self.shorten(&error)),
            };
            collection.color = color.ok().flatten().and_then(|color| color_of(&color.text));
            if let Some(holds) =
                holds.ok().flatten().map(|holds| holds.text).filter(|holds| !holds.is_empty())
            {
                collection.purpose = Purpose::stated(holds.contains(self.content.component()));
            }
            collections.push(collection);
        }
        let loose = watcher.files_in(Path::new("")).filter(|name| is_item(name, self.content.extension()));
        collections.extend(loose.map(|name| {
            let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
            StoredCollection { single_file: Some(name.to_owned()), ..self.collection(name, stem) }
        }));
        (collections, unread)
    }

    fn collection(&self, id: &str, title: &str) -> StoredCollection {
        let path = self.root.join(id);
        StoredCollection {
            id: id.to_owned(),
            lasting_id: files::lasting_id(&path),
            title: title.to_owned(),
            title_problem: None,
            is_title_guessed: false,
            color: None,
            account: "Local".to_owned(),
            kind: CollectionKind::Local,
            writable: rustix::fs::access(&path, Access::WRITE_OK).is_ok(),
            is_preferred: id == fold(self.content.default_title()),
            made_at: modified(&path.join(HOLDS)),
            purpose: Purpose::Unstated,
            single_file: None,
            is_foreign: false,
            is_transparent: false,
            sends_invitations: false,
            owner_addresses: self.owner_of(id, title),
        }
    }

    /// `None` only if there is no such file.
    fn property_text(&self, id: &str, name: &str) -> Result<Option<PropertyText>> {
        let path = self.root.join(id).join(name);
        let Some(bytes) = files::read(&path, MAX_PROPERTY_BYTES)? else {
            return if path.is_symlink() { Err(dangling(&path)) } else { Ok(None) };
        };
        let decoded = files::decode(&bytes);
        Ok(Some(PropertyText { text: decoded.text.trim().to_owned(), is_certain: decoded.is_certain() }))
    }

    /// Unless the owner is known, a collection that is named after an address, as Google's are, is that person's.
    fn owner_of(&self, id: &str, title: &str) -> Vec<String> {
        if !self.owner_addresses.is_empty() {
            return self.owner_addresses.clone();
        }
        [id, title].into_iter().filter(|name| name.contains('@')).map(str::to_owned).collect()
    }
}
