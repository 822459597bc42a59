//! Random arguments from a tool's schema, aimed at visible things, hidden ids and hidden names.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::equality::Trial;
use super::libraries::{ANA, RUI, VERA};
use crate::snapshots::fixtures::SHORTCUT_LINK;

/// What the guest aims at. Each id comes with its app.
#[derive(Default)]
pub struct Aims {
    pub visible_ids: Vec<(&'static str, String)>,
    pub hidden_ids: Vec<(&'static str, String)>,
    /// Present and former ones.
    pub hidden_names: Vec<String>,
    /// Things of one name are ordered by their random ids, so none is given twice.
    given_names: BTreeSet<String>,
}

/// Optional arguments that make sense together, beside the required ones. `key=text` fixes a value.
fn usual(tool: &str) -> &'static [&'static str] {
    match tool {
        "search" => &["query", "query", "person", "since", ""],
        "calendar_calendars" => &["", "action=create name", "action=delete calendar confirmDelete"],
        "calendar_query" | "calendar_create_event" => &["", "", "calendar", "calendarId"],
        "calendar_update_event" => &["location", "calendar", "start", "title span=allEvents"],
        "reminders_lists" => &[
            "",
            "action=create name",
            "action=rename list name",
            "action=merge from into confirmMerge",
            "action=delete list confirmDelete",
        ],
        "reminders_query" | "reminders_create" => &["", "list", "listId"],
        "reminders_update" => &["notes", "list", "due"],
        "reminders_bulk_update" => {
            &["ids priority", "ids list", "filter priority", "filter list expectedCount"]
        }
        "reminders_bulk_delete" => &["ids confirmDelete", "filter", "filter expectedCount confirmDelete"],
        "reminders_route" => &["from dryRun"],
        "reminders_schedule" => &["dryRun"],
        "contacts_overview" => &["search=Reis", "search=Lopes", "id"],
        "contacts_create" | "contacts_update" => &["givenName"],
        "contacts_merge" => &["confirmMerge"],
        "calendar_delete_event" | "reminders_delete" | "contacts_delete" => &["confirmDelete"],
        "notes_query" => &["", "search", "folder"],
        "notes_append" => &["noteId", "title", "title folder"],
        "messages_query" => &["", "search", "handle", "chat", "around", "id", "unread"],
        "voicememos_summarize" => &["", "folder", "createReminders remindersList", "id=gig deliver=return"],
        _ => &[""],
    }
}

impl Trial {
    pub fn arguments(&mut self, tool: &str, schema: &Value) -> Value {
        let properties = schema["properties"].as_object().unwrap();
        let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let extra = self.random.choice(properties.keys()).filter(|_| self.random.bool()).map(String::as_str);
        let usual = self.random.choice(usual(tool)).unwrap().split_whitespace();
        let mut arguments = json!({});
        for wanted in extra.into_iter().chain(required).chain(usual) {
            let (key, value) = match wanted.split_once('=') {
                Some((key, text)) => (key, text.into()),
                None => (wanted, self.value(tool, wanted, &properties[wanted])),
            };
            arguments[key] = value;
        }
        arguments
    }

    /// `null`, which leaves the argument out, where nothing is known about it.
    fn value(&mut self, tool: &str, key: &str, schema: &Value) -> Value {
        let app = tool.split('_').next().unwrap();
        match (app, key) {
            (_, "around") | ("messages", "id") => self.random.u8(1..12).into(),
            ("voicememos", "id") => self.one_of(&["gig", "walk"]),
            (_, "id" | "noteId" | "keepId" | "changeId") => self.id(app),
            (_, "ids" | "mergeIds") => json!([self.id(app), self.id(app)][..self.random.usize(1..=2)]),
            (_, "calendar" | "calendarId") if tool == "calendar_calendars" => self.name(&["Club"]),
            (_, "calendar" | "calendarId") => self.name(&["Job", "Personal"]),
            (_, "calendars") => json!([self.name(&["Job"])]),
            (_, "from") if tool == "reminders_route" => self.name(&["Tray"]),
            (_, "list" | "listId" | "from") if tool == "reminders_lists" => {
                self.name(&["Spare", "Spare", "mixed"])
            }
            (_, "list" | "listId" | "into" | "remindersList") => self.name(&["Errands", "Inbox", "mixed"]),
            (_, "excludeLists") => json!([self.name(&["Inbox"])]),
            (_, "folder") => self.name(&["Work", "Home", "Work/Clients"]),
            (_, "chat") => self.name(&["Choir", "chat100000003", "e"]),
            (_, "handle" | "to") => self.one_of(&[ANA, ANA, RUI, VERA, "Vera Lopes", "555"]),
            (_, "person") => self.one_of(&["Ana Reis", "Ana Reis", "Lopes", RUI]),
            (_, "search" | "query") => self.one_of(&["budget", "budget", "Ana Reis", "zebrafish"]),
            (_, "filter") => {
                json!({ "search": self.one_of(&["Budget 2 ", "budget", "zebrafish"]), "list": self.name(&["Errands", "Inbox", ""]) })
            }
            (_, "items") => {
                json!([{ "title": self.unique(), "list": self.name(&["Errands"]) }, { "title": self.unique() }])
            }
            (_, "title") if tool == "notes_append" => self.one_of(&["Budget 0", "Budget 1"]),
            (_, "name") => match self.name(&[""]).as_str().unwrap() {
                name if !name.is_empty() && self.aims.given_names.insert(name.to_lowercase()) => name.into(),
                _ => self.unique(),
            },
            (_, "title" | "givenName" | "location" | "notes" | "body" | "html" | "idempotencyKey") => {
                self.unique()
            }
            (_, "start" | "due") => {
                let (day, minute) = (self.random.u8(1..6), self.count() % 60);
                format!("2024-03-{day:02}T09:{minute:02}").into()
            }
            (_, "since" | "dueAfter" | "completedAfter") => self.one_of(&["2023-12-31", "2024-03-02"]),
            (_, "end" | "until" | "dueBefore") => self.one_of(&["2024-03-08", "2024-03-15"]),
            (_, "limit" | "expectedCount") => self.random.u8(1..4).into(),
            (_, "priority") => "high".into(),
            (_, "link") => SHORTCUT_LINK.into(),
            (_, "actions") => json!([{ "identifier": "com.example.say" }]),
            (_, "confirm") => true.into(),
            _ if schema["type"] == "boolean" => self.random.bool().into(),
            _ => schema["enum"].as_array().and_then(|all| self.random.choice(all)).cloned().into(),
        }
    }

    fn one_of(&mut self, texts: &[&str]) -> Value {
        (*self.random.choice(texts).unwrap()).into()
    }

    fn unique(&mut self) -> Value {
        format!("Item {}", self.count()).into()
    }

    fn name(&mut self, visible: &[&str]) -> Value {
        match self.random.u8(..3) {
            0 => self.random.choice(&self.aims.hidden_names).cloned().into(),
            _ => self.one_of(visible),
        }
    }

    fn id(&mut self, app: &str) -> Value {
        let ids = if self.random.u8(..3) == 0 { &self.aims.hidden_ids } else { &self.aims.visible_ids };
        let fitting: Vec<_> = ids.iter().filter(|(of, _)| *of == app).map(|(_, id)| id.as_str()).collect();
        self.random.choice(fitting).unwrap_or("missing").into()
    }
}
