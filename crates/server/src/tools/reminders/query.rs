//! `reminders_query`.

use homeport_core::Result;
use homeport_core::reminders::Reminder;
use homeport_core::source::App;
use homeport_core::text::first_chars;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::filter::{Filter, Status};
use super::{Reminders, view};
use crate::call::Call;
use crate::paging::{Cursor, page};
use crate::tool::{Behaviour, Scope, Tool, Trust};
use crate::tools::agenda::Visible;
use crate::tools::shape::{Fields, count, explain_phrase};

const FIELDS: &str = "id, title, list, listId, completed, priority, notes, notesLength, notesTruncated, url, due, \
    completionDate, recurrence, alarms, vague, vagueReason";

pub struct QueryReminders;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Args {
    #[serde(flatten)]
    filter: Filter,
    /// 0 returns only the counts.
    #[serde(default = "count::<100>")]
    limit: usize,
    cursor: Option<Cursor>,
    #[serde(default)]
    exclude_notes: bool,
    max_notes_length: Option<usize>,
    #[serde(default)]
    fields: Fields,
    /// Mark those that say too little to act on.
    #[serde(default)]
    flag_vague: bool,
}

impl Tool for QueryReminders {
    const NAME: &'static str = "reminders_query";
    const DESCRIPTION: &'static str = "List reminders by due date, undated last. By default the incomplete ones of \
        every list.";
    const APP: Option<App> = Some(App::Reminders);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = Args;

    fn run(call: &Call<'_>, args: Args) -> Result<Value> {
        args.fields.check(FIELDS)?;
        let lists = Visible::lists(call)?;
        let all = Reminders::open(call, &lists)?;
        let found = args.filter.select(&all, Status::Incomplete)?;
        let mut result = page("reminders", &found, args.limit, args.cursor, |reminder| {
            let mut row = args.fields.of(view(reminder, &lists, call.zone()));
            if let Value::Object(row) = &mut row {
                args.shape(reminder, row);
            }
            row
        });
        explain_phrase(&mut result, args.filter.search.as_deref());
        result["totalMatched"] = found.len().into();
        if args.flag_vague {
            let vague = found.iter().filter_map(|reminder| vagueness(reminder)).count();
            result["vagueCount"] = vague.into();
            if vague > 0 {
                result["vagueMessage"] = "Ask what the vague reminders mean before acting on them.".into();
            }
        }
        Ok(result)
    }
}

impl Args {
    fn shape(&self, reminder: &Reminder, row: &mut Map<String, Value>) {
        let is_asked = |key| self.fields.has(key);
        if let Some(notes) =
            reminder.notes.as_deref().filter(|_| is_asked("notes") || is_asked("notesLength"))
        {
            let kept = first_chars(notes, self.max_notes_length.unwrap_or(notes.len()));
            if self.exclude_notes {
                row.remove("notes");
            } else if kept.len() < notes.len() && is_asked("notes") {
                row.extend([("notes".into(), kept.into()), ("notesTruncated".into(), true.into())]);
            }
            if !row.contains_key("notes") || kept.len() < notes.len() {
                row.insert("notesLength".into(), notes.chars().count().into());
            }
        }
        if let Some(reason) = vagueness(reminder).filter(|_| self.flag_vague) {
            row.extend([("vague".into(), true.into()), ("vagueReason".into(), reason.into())]);
        }
    }
}

fn vagueness(reminder: &Reminder) -> Option<&'static str> {
    let mut words = reminder.title.split_whitespace();
    if reminder.due.is_some() || reminder.notes.as_ref().is_some_and(|notes| !notes.trim().is_empty()) {
        None
    } else if words.next().is_some_and(|first| first.parse::<i64>().is_ok()) {
        Some("It starts with a bare number, and has no notes or due date.")
    } else {
        (words.count() < 2).then_some("It has at most two words, and no notes or due date.")
    }
}
