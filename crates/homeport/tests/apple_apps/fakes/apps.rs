//! Notes and Messages, as the scripts' handlers see them. Nothing written here reaches a database.

use std::collections::{BTreeMap, HashMap};
use std::sync::mpsc;

use homeport_apple_apps::scripts::{Script, ScriptRunner, Value};
use homeport_apple_apps::{Fault, Outcome};
use jiff::Timestamp;

use super::Fake;

const NO_SUCH_OBJECT: Fault = Fault::Script(-1728);

#[derive(Default)]
pub struct Apps {
    /// By id.
    pub folders: BTreeMap<String, Folder>,
    pub notes: BTreeMap<String, Note>,
    /// Handle and text.
    pub sent: Vec<(String, String)>,
    /// The handlers called so far.
    pub calls: Vec<String>,
    /// Error numbers with which a handler fails, one for each call.
    pub failures: HashMap<&'static str, Vec<i32>>,
    /// A handler that does its work and then does not return until this channel closes.
    pub hang: Option<(&'static str, mpsc::Receiver<()>)>,
    pub denies_automation: bool,
    /// What the owner types into a note just before it is rewritten.
    pub typed_meanwhile: &'static str,
}

pub struct Folder {
    pub account: String,
    pub name: String,
    /// A folder's id, or the account's name.
    pub parent: String,
}

#[derive(Default)]
pub struct Note {
    pub folder_id: String,
    pub html: String,
    pub modified: Timestamp,
    pub attachments: i32,
    pub is_locked: bool,
    /// In the plain text, but not in the HTML.
    pub tag: &'static str,
}

impl ScriptRunner for Fake<Apps> {
    fn compile(&self, _: Script) -> Outcome<()> {
        Ok(())
    }

    fn call(&self, script: Script, handler: &str, arguments: &[Value]) -> Outcome<Value> {
        let declared = script.source().lines().find(|line| line.starts_with(&format!("on {handler}(")));
        assert_eq!(declared.map(|line| line.split(',').count()), Some(arguments.len()), "{handler}");
        let mut apps = self.lock();
        apps.calls.push(handler.to_owned());
        let failure = apps.failures.get_mut(handler).and_then(Vec::pop);
        if let Some(number) = failure.or(apps.denies_automation.then_some(-1743)) {
            return Err(Fault::Script(number));
        }
        let result = apps.answer(handler, &arguments[1..]);
        let hang = apps.hang.take_if(|(hanging, _)| *hanging == handler);
        drop(apps);
        hang.inspect(|(_, release)| release.recv().unwrap_or_default());
        result
    }
}

impl Apps {
    fn answer(&mut self, handler: &str, arguments: &[Value]) -> Outcome<Value> {
        let note = || self.notes.get(text(&arguments[0])).ok_or(NO_SUCH_OBJECT);
        let column = |cell: fn(&str, &Note) -> Value| {
            let inside = self.notes.iter().filter(|(_, note)| note.folder_id == text(&arguments[0]));
            Value::List(inside.map(|(id, note)| cell(id, note)).collect())
        };
        let now = Timestamp::from_second(Timestamp::now().as_second()).unwrap();
        Ok(match handler {
            "wakeapp" => Value::Integer(1),
            "listaccounts" => {
                let mut accounts: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
                for (id, folder) in &self.folders {
                    accounts.entry(&folder.account).or_default().push(id.as_str().into());
                }
                let row = |(name, ids): (&str, _)| list([name.into(), name.into(), Value::List(ids)]);
                list(accounts.into_iter().map(row))
            }
            "listfolders" => {
                let Value::List(ids) = &arguments[0] else { panic!("not a list") };
                let row = |id: &Value| {
                    let folder = &self.folders[text(id)];
                    list([id.clone(), folder.name.as_str().into(), folder.parent.as_str().into()])
                };
                list(ids.iter().map(row))
            }
            "listnotes" => list([
                column(|id, _| id.into()),
                column(|_, note| note.title()),
                column(|_, note| Value::Date(note.modified)),
                column(|_, note| Value::Bool(note.is_locked)),
            ]),
            "listtexts" => list([column(|id, _| id.into()), column(|_, note| Value::Text(note.text()))]),
            "describenote" => {
                let note = note()?;
                list([
                    note.folder_id.as_str().into(),
                    note.title(),
                    Value::Date(note.modified),
                    Value::Bool(note.is_locked),
                ])
            }
            "readtext" => Value::Text(note()?.text()),
            "readhtml" => list([note()?.html.as_str().into(), Value::Integer(note()?.attachments)]),
            "createnote" => {
                let (folder_id, html) = (text(&arguments[0]).to_owned(), text(&arguments[1]).to_owned());
                let id = format!("x-coredata://NEW/ICNote/p{}", self.notes.len());
                self.notes.insert(id.clone(), Note { folder_id, html, modified: now, ..Note::default() });
                Value::Text(id)
            }
            "appendnote" => {
                let note = self.notes.get_mut(text(&arguments[0])).ok_or(NO_SUCH_OBJECT)?;
                note.html.push_str(self.typed_meanwhile);
                if note.html != text(&arguments[1]) {
                    return Err(Fault::Script(9001));
                }
                note.html.push_str(text(&arguments[2]));
                (note.modified, note.attachments) = (now, 0);
                Value::Bool(true)
            }
            "sendtext" => {
                self.sent.push((text(&arguments[0]).to_owned(), text(&arguments[1]).to_owned()));
                Value::Bool(true)
            }
            _ => return Err(Fault::Script(-1708)),
        })
    }
}

impl Note {
    fn text(&self) -> String {
        let pieces = self.html.split('<').filter_map(|piece| Some(piece.split_once('>')?.1));
        pieces
            .filter(|piece| !piece.is_empty())
            .collect::<Vec<_>>()
            .join("\n")
            .replace("&lt;", "<")
            .replace("&gt;", ">")
            + self.tag
    }

    fn title(&self) -> Value {
        self.text().lines().next().map_or(Value::Missing, Value::from)
    }
}

fn text(value: &Value) -> &str {
    let Value::Text(text) = value else { panic!("not a text") };
    text
}

fn list(values: impl IntoIterator<Item = Value>) -> Value {
    Value::List(values.into_iter().collect())
}
