//! The Notes app, one function for each handler of its script.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use homeport_core::notes::{Note, NoteFolder};
use homeport_core::text::fold;
use homeport_core::{Error, ErrorKind, Result};

use crate::access::Permission;
use crate::fault::Effect;
use crate::scripts::{CHANGED_MEANWHILE, Script, Scripts, Value};
use crate::{Fault, Outcome};

const READ_ATTEMPTS: usize = 3;

/// Scripts cannot ask whether a folder is the trash, and its name is in the Mac's language.
const TRASH_NAMES: &str = include_str!("trash-names.txt");

pub struct App {
    pub scripts: Arc<Scripts>,
    pub deadline: Duration,
}

pub struct Account {
    id: String,
    name: String,
    pub folder_ids: Vec<String>,
}

pub struct Html {
    pub text: String,
    pub has_attachments: bool,
}

impl App {
    pub fn accounts(&self) -> Result<Vec<Account>> {
        let account = |row: Value| {
            let [id, name, folder_ids] = row.fields()?;
            let folder_ids = folder_ids.list()?.into_iter().map(Value::text).collect::<Outcome<_>>()?;
            Ok(Account { id: id.text()?, name: name.text()?, folder_ids })
        };
        self.read("listaccounts", Vec::new(), |rows| rows.list()?.into_iter().map(account).collect())
    }

    /// A folder whose path cannot be traced to the account is left out, since it might lie in a blocked one.
    pub fn folders(&self, account: &Account) -> Result<Vec<NoteFolder>> {
        let row = |row: Value| {
            let [id, name, parent] = row.fields()?;
            Ok((id.text()?, (name.text()?, parent.text()?)))
        };
        let ids = Value::List(account.folder_ids.iter().map(|id| id.as_str().into()).collect());
        let rows: HashMap<_, _> =
            self.read("listfolders", vec![ids], |rows| rows.list()?.into_iter().map(row).collect())?;
        let folder = |id: &String| {
            let (mut path, mut at) = (Vec::new(), id);
            while *at != account.id {
                let (name, parent) = rows.get(at).filter(|_| path.len() < rows.len())?;
                path.insert(0, name.clone());
                at = parent;
            }
            let is_trash =
                matches!(&path[..], [name] if TRASH_NAMES.lines().any(|trash| fold(trash) == fold(name)));
            Some(NoteFolder {
                id: id.clone(),
                account: account.name.clone(),
                path,
                is_trash,
                accepts_notes: !is_trash,
            })
        };
        let folders: Vec<_> = account.folder_ids.iter().filter_map(folder).collect();
        if folders.is_empty() && !account.folder_ids.is_empty() {
            return Err(Fault::NoResult.explain(Permission::Notes, Effect::Reads));
        }
        Ok(folders)
    }

    pub fn notes(&self, folder_id: &str) -> Result<Vec<Note>> {
        let row = |[id, title, modified, locked]: [Value; 4]| {
            note(id.text()?, [folder_id.into(), title, modified, locked])
        };
        let notes = self.read("listnotes", vec![folder_id.into()], |columns| {
            columns.rows()?.into_iter().map(row).collect()
        });
        Ok(unless_gone(notes)?.unwrap_or_default())
    }

    /// The plain text of every note in a folder, by id.
    pub fn texts(&self, folder_id: &str) -> Result<HashMap<String, String>> {
        let row = |[id, text]: [Value; 2]| Ok((id.text()?, text.text()?));
        self.read("listtexts", vec![folder_id.into()], |columns| {
            columns.rows()?.into_iter().map(row).collect()
        })
    }

    pub fn note(&self, id: &str) -> Result<Option<Note>> {
        unless_gone(
            self.read("describenote", vec![id.into()], |fields| note(id.to_owned(), fields.fields()?)),
        )
    }

    pub fn text(&self, id: &str) -> Result<String> {
        self.read("readtext", vec![id.into()], Value::text)
    }

    pub fn html(&self, id: &str) -> Result<Html> {
        self.read("readhtml", vec![id.into()], |fields| {
            let [html, attachments] = fields.fields()?;
            Ok(Html { text: html.text()?, has_attachments: attachments != Value::Integer(0) })
        })
    }

    /// Returns the new note's id.
    pub fn create(&self, folder_id: &str, html: &str) -> Result<String> {
        // Asked first: a write that waits behind the prompt would happen long after its caller gave up.
        self.read("wakeapp", Vec::new(), Ok)?;
        let created = self.call("createnote", vec![folder_id.into(), html.into()]).and_then(Value::text);
        created.map_err(|fault| fault.explain(Permission::Notes, Effect::Writes("The note may exist")))
    }

    pub fn append(&self, id: &str, examined: &Html, added: &str) -> Result<()> {
        match self.call("appendnote", vec![id.into(), examined.text.as_str().into(), added.into()]) {
            Ok(_) => Ok(()),
            Err(Fault::Script(CHANGED_MEANWHILE)) => {
                Err(Error::conflict("The note was being edited, so nothing was added. Try again."))
            }
            Err(fault) => {
                Err(fault.explain(Permission::Notes, Effect::Writes("The text may have been added")))
            }
        }
    }

    /// Reads are tried again if Notes quit or changed under them. Writes never are.
    fn read<T>(
        &self,
        handler: &'static str,
        arguments: Vec<Value>,
        decode: impl Fn(Value) -> Outcome<T>,
    ) -> Result<T> {
        let attempt = || self.call(handler, arguments.clone()).and_then(&decode);
        let mut outcome = attempt();
        for _ in 1..READ_ATTEMPTS {
            if matches!(outcome, Err(Fault::Script(-600 | -609 | CHANGED_MEANWHILE))) {
                outcome = attempt();
            }
        }
        outcome.map_err(|fault| fault.explain(Permission::Notes, Effect::Reads))
    }

    fn call(&self, handler: &'static str, arguments: Vec<Value>) -> Outcome<Value> {
        self.scripts.call(Script::Notes, handler, arguments, self.deadline)
    }
}

fn note(id: String, [folder_id, title, modified, locked]: [Value; 4]) -> Outcome<Note> {
    Ok(Note {
        id,
        folder_id: folder_id.text()?,
        title: title.text()?,
        modified: modified.date(),
        locked: locked == Value::Bool(true),
        characters: None,
    })
}

fn unless_gone<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
