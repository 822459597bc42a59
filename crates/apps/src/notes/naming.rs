//! Finds the folder or note that a caller names, among those that they may see.

use homeport_core::notes::{Note, NoteFolder};
use homeport_core::source::Shared;
use homeport_core::text::{first_chars, fold, same_text};
use homeport_core::{Error, Result};
use homeport_gate::Access;

use super::NotesView;
use super::guard::GuardedFolder;

const FOLDERS_SUGGESTED: usize = 30;

impl NotesView<'_> {
    /// The folders that an id, path or name picks, by the closest of those spellings that picks any.
    /// With no name, all the folders of the account.
    pub(super) fn folders_named(
        &self,
        name: Option<&str>,
        account: Option<&str>,
    ) -> Result<Vec<&GuardedFolder>> {
        let mut folders: Vec<_> = self.folders().collect();
        if let Some(account) = account {
            let mut accounts: Vec<&str> = folders.iter().map(|it| it.folder.account.as_str()).collect();
            folders.retain(|it| fold(&it.folder.account) == fold(account.trim()));
            if folders.is_empty() {
                accounts.sort_unstable();
                accounts.dedup();
                let (account, accounts) = (
                    first_chars(account, 100),
                    self.call.if_readable(format!(" Accounts: {}.", accounts.join(", "))),
                );
                return Err(Error::not_found(format!("No Notes account is named \"{account}\".{accounts}")));
            }
        }
        let Some(name) = name else { return Ok(folders) };
        let folded = fold(name.trim());
        let spellings: [&dyn Fn(&NoteFolder) -> bool; 4] = [
            &|folder| folder.id == name || same_text(&folder.full_name(), name),
            &|folder| same_text(folder.name(), name),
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
            let (name, names) = (
                first_chars(name, 100),
                self.call.if_readable(format!(" Folders: {}{more}.", names.join(", "))),
            );
            Error::not_found(format!("No note folder is named \"{name}\".{names}"))
        })
    }

    /// The one folder that a new note is to go in.
    pub fn destination(&self, name: &str, account: Option<&str>) -> Result<&GuardedFolder> {
        self.check_writable()?;
        let mut folders = self.folders_named(Some(name), account)?;
        folders.retain(|it| it.folder.accepts_notes);
        match folders[..] {
            [folder] => Ok(folder),
            [] => Err(Error::invalid(
                "That is the trash or a smart folder, which takes no new notes. Name another.",
            )),
            _ => {
                let described = |it: &&GuardedFolder| {
                    format!("{} in {} (id {})", it.folder.full_name(), it.folder.account, it.folder.id)
                };
                let choices = folders.iter().map(described).collect::<Vec<_>>().join("; ");
                let choices = self.call.if_readable(format!(": {choices}"));
                Err(Error::invalid(format!(
                    "Several folders have that name{choices}. Name one by path or id, or add `account`."
                )))
            }
        }
    }

    /// Looks among readable notes only, so that no title can be tested for in a restricted folder.
    pub(super) fn id_by_title(
        &self,
        title: &str,
        folder: Option<&str>,
        account: Option<&str>,
    ) -> Result<String> {
        let folders = self.folders_named(folder, account)?;
        if folder.is_some() && folders.iter().all(|it| it.access != Access::Open) {
            return Err(Error::denied(
                "That folder is read-blocked, so its notes cannot be found by title. Pass `noteId`.",
            ));
        }
        let folded = fold(title.trim());
        let within =
            self.readable(false, |it| !it.is_trash && folders.iter().any(|own| own.folder.id == it.id))?;
        let (exact, alike): (Vec<_>, Vec<_>) = within
            .into_iter()
            .filter(|note| fold(note.title.trim()) == folded)
            .partition(|note| same_text(&note.title, title));
        let choices = |notes: &[&Shared<Note>]| {
            let described = |note: &&Shared<Note>| {
                let folder = self.folder_of(note).map(NoteFolder::full_name).unwrap_or_default();
                format!(
                    "{}(noteId {})",
                    self.call.if_readable(format!("{:?} in {folder} ", note.title)),
                    note.id
                )
            };
            notes.iter().take(10).map(described).collect::<Vec<_>>().join("; ")
        };
        match (&exact[..], &alike[..]) {
            ([note], _) => Ok(note.id.clone()),
            ([], []) => {
                Err(Error::not_found("No note has that title. Find it with notes_query and pass `noteId`."))
            }
            ([], alike) => {
                Err(Error::not_found(format!("No note has exactly that title. Close: {}.", choices(alike))))
            }
            (several, _) => Err(Error::invalid(format!(
                "Several notes have that title: {}. Pass `noteId`.",
                choices(several)
            ))),
        }
    }
}
