//! What only the owner may be told, for `homeport doctor`: it names files and the policy's entries.

use homeport_core::collection::Collections;
use homeport_core::hidden::{Hidden, Names};
use homeport_core::messages::Selection;
use homeport_core::notes::NoteFolder;
use homeport_core::notes::guard::{Access, Guard};
use homeport_core::{Error, Result};

use crate::policy::Policy;
use crate::server::Server;
use crate::sources::available;
use crate::tools::agenda::is_named;

impl Server {
    /// Loads each source, and returns what it could not read.
    pub fn unreadable_files(&self) -> Vec<String> {
        let sources = &self.sources;
        let warnings = [
            available(&sources.calendar).and_then(|source| Ok(source.events()?.warnings)),
            available(&sources.reminders).and_then(|source| Ok(source.reminders()?.warnings)),
            available(&sources.contacts).and_then(|source| Ok(source.contacts()?.warnings)),
            available(&sources.recordings).and_then(|source| Ok(source.recordings()?.warnings)),
        ];
        let mut texts: Vec<String> =
            warnings.into_iter().flatten().flatten().map(|warning| warning.text).collect();
        texts.sort();
        texts.dedup();
        texts
    }

    /// The policy's hidden names that match nothing, as after a typo or a rename, each with its kind.
    pub fn idle_hidden_names<'a>(&self, policy: &'a Policy) -> Vec<(&'static str, &'a str)> {
        let sources = &self.sources;
        let all = || [&policy.hidden].into_iter().chain(policy.nodes.values().map(|node| &node.hidden));
        let mut idle = Vec::new();
        let mut check = |kind, names: Vec<&'a String>, matches: &dyn Fn(Names) -> Result<bool>| {
            // A source that cannot answer has a line of its own.
            let is_idle = |name: &&String| matches(Names::from_iter([name])) == Ok(false);
            idle.extend(names.into_iter().filter(is_idle).map(|name| (kind, name.as_str())));
        };
        let calendars = all().flat_map(|hidden| &hidden.calendars).collect();
        check("calendar", calendars, &|names| names_collection(available(&sources.calendar)?, &names));
        let lists = all().flat_map(|hidden| &hidden.lists).collect();
        check("list", lists, &|names| names_collection(available(&sources.reminders)?, &names));
        let folders =
            all().flat_map(|hidden| &hidden.note_folders).chain(&policy.read_blocked_note_folders).collect();
        check("note folder", folders, &|names| self.names_note_folder(names));
        check("chat", all().flat_map(|hidden| &hidden.chats).collect(), &|names| self.names_chat(names));
        idle
    }

    fn names_note_folder(&self, names: Names) -> Result<bool> {
        let hidden = Hidden { write_only_note_folders: names, ..Hidden::default() };
        let guard = Guard::new(available(&self.sources.notes)?.folders()?, &hidden);
        let counts =
            |folder: &NoteFolder| !folder.is_trash || hidden.write_only_note_folders.contains(folder.name());
        Ok(guard.folders().any(|guarded| guarded.access != Access::Open && counts(&guarded.folder)))
    }

    fn names_chat(&self, names: Names) -> Result<bool> {
        let contacts = available(&self.sources.contacts).and_then(|source| source.contacts());
        if contacts.is_ok_and(|all| all.items.iter().any(|contact| names.contains(&contact.name))) {
            return Ok(true);
        }
        let source = available(&self.sources.messages)?;
        let total = |hidden: Hidden| Ok::<_, Error>(source.latest(&Selection::all(&hidden), None, 1)?.total);
        Ok(total(Hidden { chats: names, ..Hidden::default() })? < total(Hidden::default())?)
    }
}

fn names_collection(source: &dyn Collections, names: &Names) -> Result<bool> {
    Ok(source.collections()?.items.iter().any(|collection| is_named(names, collection)))
}
