//! `reminders_query`.

use homeport_core::Result;
use homeport_core::reminders::Reminder;
use homeport_core::text::first_chars;
use homeport_gate::arguments::count;
use homeport_gate::paging::{Cursor, Page, page};
use homeport_gate::results::{Fields, Json, flag};
use homeport_gate::{App, AppId, Behaviour, Call, Scope, Tool, Trust};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::filter::{Filter, Status};
use super::row::ReminderRow;
use super::{Reminders, RemindersView};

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
    fields: Fields<QueryRow>,
    /// Mark those that say too little to act on.
    #[serde(default)]
    flag_vague: bool,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Found {
    reminders: Vec<Json<QueryRow>>,
    #[serde(flatten)]
    page: Page,
    /// On all pages, with `flagVague`.
    vague_count: Option<usize>,
    vague_message: Option<&'static str>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct QueryRow {
    #[serde(flatten)]
    reminder: ReminderRow,
    /// In characters, when the notes are cut or left out.
    notes_length: Option<usize>,
    notes_truncated: Option<bool>,
    vague: Option<bool>,
    vague_reason: Option<&'static str>,
}

impl Tool for QueryReminders {
    const NAME: &'static str = "reminders_query";
    const DESCRIPTION: &'static str = "List reminders by due date, undated last. By default the incomplete ones of \
        every list.";
    const APP: Option<AppId> = Some(Reminders::ID);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = Args;
    type Output = Found;

    fn run(call: &Call<'_>, mut args: Args) -> Result<Found> {
        args.fields.keep_with("notes", &["notesLength", "notesTruncated"]);
        args.fields.keep_with("id", &["vague", "vagueReason"]);
        let view = call.view::<Reminders>()?;
        let found = args.filter.select(&view, Status::Incomplete)?;
        let (reminders, mut page) =
            page(&found, args.limit, args.cursor, |one| args.fields.of(args.row(&view, one)));
        page.explain_phrase(args.filter.search.as_deref());
        let vague_count =
            args.flag_vague.then(|| found.iter().filter_map(|reminder| vagueness(reminder)).count());
        let vague_message =
            (vague_count > Some(0)).then_some("Ask what the vague reminders mean before acting on them.");
        Ok(Found { reminders, page, vague_count, vague_message })
    }
}

impl Args {
    fn row(&self, view: &RemindersView<'_>, reminder: &Reminder) -> QueryRow {
        let notes =
            reminder.notes.as_deref().filter(|_| self.fields.has("notes") || self.fields.has("notesLength"));
        let shown = notes.filter(|_| self.fields.has("notes") && !self.exclude_notes);
        let shown = shown.map(|notes| first_chars(notes, self.max_notes_length.unwrap_or(notes.len())));
        let mut row = view.row(reminder);
        row.notes = shown.map(str::to_owned);
        let vague_reason = vagueness(reminder).filter(|_| self.flag_vague);
        QueryRow {
            reminder: row,
            notes_length: notes.filter(|_| shown != notes).map(|notes| notes.chars().count()),
            notes_truncated: flag(shown.is_some() && shown != notes),
            vague: flag(vague_reason.is_some()),
            vague_reason,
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
