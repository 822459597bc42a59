//! What happens to the hidden places between the guest's calls: the owner's edits, and other programs'.

use std::fs;
use std::path::Path;

use homeport_invented::messages::Author;
use serde_json::{Value, json};

use super::equality::Trial;
use super::libraries::{ANA, CALENDARS, LISTS, MIXED, Place, VERA, hidden_item, secret};
use super::{CUT_OFF, MARKER, OWNER, listing};
use crate::snapshots::fixtures::{card, march, write_dated};

impl Trial {
    pub fn disturb(&mut self) {
        let index = self.random.usize(..self.with.hidden_places.len());
        match self.random.u8(..20) {
            0..=2 => self.retitle(index),
            3..=5 => self.rename_or_move(index),
            6..=7 => self.copy(index),
            8..=9 => self.touch_files(index),
            10..=12 => self.edit_as_owner(index),
            13..=14 => self.edit_card(),
            15..=16 => self.edit_chats(),
            17..=18 if self.layout.apple_notes => self.edit_note_store(),
            17 => self.retitle_mixed(),
            18 => self.rename_or_move(index),
            _ => {
                self.log("both daemons restart");
                self.with.restart();
                self.without.restart();
            }
        }
    }

    /// A name that the policy does not have, and at which the guest will aim from now on.
    fn new_name(&mut self) -> String {
        let name = format!("Renamed{}", self.count());
        self.aims.hidden_names.push(name.clone());
        name
    }

    fn ask_owner(&mut self, tool: &str, arguments: Value) -> Option<Value> {
        let reply = self.with.daemon.call(OWNER, tool, arguments.clone());
        self.log(format!("owner: {tool} {arguments} {}", if reply.is_error { "fails" } else { "succeeds" }));
        let result = (!reply.is_error).then(|| reply.ok())?;
        self.aims.hidden_ids.extend(result["changeId"].as_str().map(|id| ("changes", id.to_owned())));
        Some(result)
    }

    /// A place must be seen once under a hidden name before it can be followed.
    fn list_new_place(&mut self, app: &str) {
        let (tool, arguments) = listing(app);
        self.ask_owner(tool, arguments);
    }

    fn retitle(&mut self, index: usize) {
        let Place { app, path, .. } = self.with.hidden_places[index].clone();
        if app == "notes" || path.is_file() {
            return self.rename_or_move(index);
        }
        self.with.hidden_places[index].entry = None;
        let (file, name) = (path.join("displayname"), self.new_name());
        let _ = fs::remove_file(&file).or_else(|_| fs::remove_dir(&file));
        let (outcome, what) = match self.random.u8(..7) {
            0 => (Ok(()), "missing"),
            1 => (fs::write(&file, ""), "empty"),
            2 => (fs::create_dir(&file), "a directory"),
            3 => (fs::write(&file, b"\x81\xFF\x00\xC3"), "invalid bytes"),
            _ => (fs::write(&file, &name), &*name),
        };
        outcome.unwrap();
        self.log(format!("{} becomes {what}", file.display()));
    }

    /// Its list is visible, so this happens in both libraries.
    fn retitle_mixed(&mut self) {
        if self.layout.shared {
            let (file, name) = (format!("agenda/{MIXED}/displayname"), format!("Family{}", self.count()));
            self.log(format!("in both, {file} becomes {name}"));
            for home in [&self.with.home, &self.without.home] {
                fs::write(home.path(&file), &name).unwrap();
            }
        }
    }

    fn rename_or_move(&mut self, index: usize) {
        let Place { app, path: from, .. } = self.with.hidden_places[index].clone();
        let mut to =
            from.with_file_name(self.new_name()).with_extension(from.extension().unwrap_or_default());
        if app == "notes" && self.random.bool() {
            let parent = self.random.choice(["notes", "notes/Home", "notes/Work/Clients"]).unwrap();
            to = Some(self.with.home.path(parent).join(from.file_name().unwrap()))
                .filter(|it| !it.exists())
                .unwrap_or(to);
        }
        self.log(format!("{} moves to {}", from.display(), to.display()));
        fs::rename(&from, &to).unwrap();
        for place in self.with.hidden_places.iter_mut().filter(|place| place.path.starts_with(&from)) {
            (place.path, place.entry) =
                (to.iter().chain(place.path.strip_prefix(&from).unwrap()).collect(), None);
        }
    }

    /// Only a place that still has the policy's name is copied. Were a copy of any other name hidden, the guest could
    /// test for that name by creating such a copy.
    fn copy(&mut self, index: usize) {
        let Place { app, path: from, entry } = self.with.hidden_places[index].clone();
        let name = format!("{} (conflicted copy)", from.file_stem().unwrap().display());
        let to = from.with_file_name(&name).with_extension(from.extension().unwrap_or_default());
        let Some(entry) = entry.filter(|_| !to.exists()) else { return };
        self.log(format!("{} is copied to {}", from.display(), to.display()));
        copy_all(&from, &to);
        if to.join("displayname").exists() && self.random.bool() {
            fs::write(to.join("displayname"), format!("{entry} (conflicted copy)")).unwrap();
        }
        self.aims.hidden_names.push(name);
        self.with.hidden_places.push(Place { app, path: to, entry: None });
        self.list_new_place(app);
    }

    /// Adds an item, a damaged file, or an item that is then renamed or moved to another hidden folder.
    fn touch_files(&mut self, index: usize) {
        let (Place { app, path, .. }, number) = (self.with.hidden_places[index].clone(), self.count());
        self.log(format!("files change in {}", path.display()));
        if path.is_file() {
            return fs::write(&path, fs::read_to_string(&path).unwrap() + CUT_OFF).unwrap();
        }
        let name = format!("{MARKER}{number}.{}", if app == "notes" { "md" } else { "ics" });
        match self.random.bool() {
            true => fs::write(path.join(&name), hidden_item(app, &name)).unwrap(),
            false => fs::write(path.join(&name), [CUT_OFF.as_bytes(), b"\xFF\x00"].concat()).unwrap(),
        }
        if self.random.bool() {
            self.list_new_place(app);
            let folders =
                self.with.hidden_places.iter().filter(|place| place.app == app && place.path.is_dir());
            let to =
                self.random.choice(folders.collect::<Vec<_>>()).unwrap().path.join(format!("moved {name}"));
            fs::rename(path.join(&name), to).unwrap();
        }
    }

    fn edit_as_owner(&mut self, index: usize) {
        let Place { app, path, .. } = self.with.hidden_places[index].clone();
        let (id, title) = (path.file_name().unwrap().to_str().unwrap(), secret());
        let (tool, key) = if app == "calendar" {
            ("calendar_calendars", "calendarId")
        } else {
            ("reminders_lists", "listId")
        };
        let mut must_undo = false;
        let (tool, arguments) = match (app, self.random.u8(..5)) {
            ("notes", _) => {
                let folder = path.strip_prefix(self.with.home.path("notes")).unwrap();
                ("notes_create", json!({ "folder": folder, "title": title, "body": title }))
            }
            ("reminders", 0 | 1) => {
                self.with.hidden_places[index].entry = None;
                (tool, json!({ "action": "rename", key: id, "name": self.new_name() }))
            }
            (_, 2) => {
                must_undo = true;
                (tool, json!({ "action": "delete", key: id, "confirmDelete": true }))
            }
            (_, 3) => (
                tool,
                json!({ "action": "create", "name": if app == "calendar" { CALENDARS[0] } else { LISTS[0] } }),
            ),
            ("calendar", _) => {
                ("calendar_create_event", json!({ key: id, "title": title, "start": "2024-03-04T09:00" }))
            }
            _ => ("reminders_create", json!({ key: id, "title": title })),
        };
        let Some(done) = self.ask_owner(tool, arguments) else { return };
        if must_undo || self.random.u8(..3) == 0 {
            let undone = self.ask_owner("changes_undo", json!({ "changeId": done["changeId"] }));
            assert!(undone.is_some(), "the owner could not undo their last change");
        }
        // A write makes a single file anew, and an undo a folder.
        if must_undo || path.is_file() {
            self.list_new_place(app);
        }
    }

    /// Cards are not hidden, so this happens in both libraries.
    fn edit_card(&mut self) {
        let (choice, must_undo, name) =
            (self.random.u8(..5), self.random.bool(), format!("Verena{}", self.count()));
        self.log(format!("in both, the card of {VERA} gets edit {choice}, with an undo: {must_undo}"));
        for library in [&self.with, &self.without] {
            let ask = |tool, arguments| library.daemon.call(OWNER, tool, arguments);
            if choice == 0 {
                write_dated(
                    &library.home,
                    "contacts/people/vera.vcf",
                    1,
                    card("vera", &name, "Lopes", &format!("TEL:{VERA}")),
                );
                continue;
            }
            let id = ask("contacts_query", json!({ "search": VERA })).ok()["contacts"][0]["id"].clone();
            let done = match choice {
                1 => ask("contacts_delete", json!({ "id": id, "confirmDelete": true })),
                2 => ask(
                    "contacts_update",
                    json!({ "id": id, "removePhones": [VERA], "confirmReplace": true }),
                ),
                _ => ask("contacts_update", json!({ "id": id, "givenName": name })),
            };
            if must_undo && !done.is_error {
                ask("changes_undo", json!({ "changeId": done.ok()["changeId"] }));
            }
        }
    }

    fn edit_chats(&mut self) {
        let chat = self.random.choice(self.with.hidden_chats.clone()).unwrap();
        let said =
            self.with.messages.say(&chat, Author::Member(0), march(self.random.usize(1..20)), &secret());
        self.log(format!("message {} arrives in a hidden chat", said.unwrap().id));
        if self.random.u8(..4) == 0 {
            let group = self.with.messages.group("Surprise", &[ANA, VERA]).unwrap();
            self.with.messages.say(&group, Author::Member(0), march(8), &secret()).unwrap();
            self.with.hidden_chats.push(group);
            return self.list_new_place("messages");
        }
        let sql =
            format!("UPDATE chat SET display_name = {} WHERE style = 43 AND ROWID > 2", self.new_sql_name());
        self.log(&sql);
        self.with.messages.connection.execute_batch(&sql).unwrap();
    }

    fn edit_note_store(&mut self) {
        let store = rusqlite::Connection::open(self.with.home.path("NoteStore.sqlite")).unwrap();
        let rows = |condition: &str| -> Vec<i64> {
            let mut query =
                store.prepare(&format!("SELECT Z_PK FROM ZICCLOUDSYNCINGOBJECT WHERE {condition}")).unwrap();
            query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
        };
        let open = rows("ZTITLE2 = 'Clients'")[0];
        let [folder, note] = [14, 11].map(|entity| {
            self.random.choice(rows(&format!("Z_ENT = {entity} AND Z_PK > {open} + 1"))).unwrap()
        });
        let update = |change: String, row| {
            format!("UPDATE ZICCLOUDSYNCINGOBJECT SET Z_OPT = Z_OPT + 1, {change} WHERE Z_PK = {row}")
        };
        let sql = match self.random.u8(..6) {
            0 => update(format!("ZPARENT = {open}"), folder),
            1 => update(format!("ZFOLDER = {open}"), note),
            2 => format!("UPDATE ZICNOTEDATA SET ZDATA = x'00', Z_OPT = Z_OPT + 1 WHERE ZNOTE = {note}"),
            3 => format!(
                "INSERT INTO ZICCLOUDSYNCINGOBJECT (Z_ENT, Z_OPT, ZIDENTIFIER, ZTITLE2, ZOWNER, ZACCOUNT8, ZFOLDERTYPE) \
                 VALUES (14, 1, 'copy{}', 'Diary (conflicted copy)', 1, 1, 0)",
                self.count()
            ),
            _ => update(format!("ZTITLE2 = {}", self.new_sql_name()), folder),
        };
        self.log(&sql);
        store.execute_batch(&sql).unwrap();
        if sql.starts_with("INSERT") {
            self.list_new_place("notes");
        }
    }

    fn new_sql_name(&mut self) -> String {
        let name = format!("'{}'", self.new_name());
        self.random.choice([&name, &name, &name, "''", "NULL", "CAST(x'81FFC3' AS TEXT)"]).unwrap().to_owned()
    }
}

fn copy_all(from: &Path, to: &Path) {
    if from.is_file() {
        return fs::copy(from, to).map(drop).unwrap();
    }
    fs::create_dir(to).unwrap();
    for name in fs::read_dir(from).unwrap().map(|entry| entry.unwrap().file_name()) {
        copy_all(&from.join(&name), &to.join(&name));
    }
}
