//! Listing, searching and reading notes.

use homeport_core::notes::guard::Access;
use homeport_core::notes::{Note, NoteFolder, NoteFormat};
use homeport_core::search::Query;
use homeport_core::source::App;
use homeport_core::time::render_instant;
use homeport_core::{Error, Result, parallel};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Notebook;
use crate::call::Call;
use crate::paging::{self, Cursor};
use crate::tool::{Behaviour, Scope, Tool, Trust};
use crate::tools::shape::{count, explain_phrase, yes};

const WRITE_ONLY: &str =
    "The owner has made this folder read-blocked: notes can be added to it but not read.";
const CLOSED_TRASH: &str = "The trash is read-blocked, as it may hold notes from a read-blocked folder.";

pub struct NotesFolders;

#[derive(Deserialize, JsonSchema)]
pub struct FoldersArgs {
    cursor: Option<Cursor>,
}

impl Tool for NotesFolders {
    const NAME: &'static str = "notes_folders";
    const DESCRIPTION: &'static str = "List note folders with their account and number of notes.";
    const APP: Option<App> = Some(App::Notes);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = FoldersArgs;

    fn run(call: &Call<'_>, args: FoldersArgs) -> Result<Value> {
        let notebook = Notebook::open(call)?;
        let counts = notebook.guard.counts(&*notebook.listed(false)?);
        let mut folders: Vec<_> = notebook.guard.folders().collect();
        folders.sort_by_key(|it| (&it.folder.account, it.folder.is_trash, &it.folder.path));
        Ok(paging::page("folders", &folders, usize::MAX, args.cursor, |guarded| {
            let folder = &guarded.folder;
            let mut row = place(folder);
            if guarded.access == Access::Open {
                row["noteCount"] = counts.get(&*folder.id).copied().unwrap_or(0).into();
            } else {
                row["readable"] = false.into();
                row["note"] = why_blocked(folder).into();
            }
            if folder.is_trash {
                row["isTrash"] = true.into();
            } else if !folder.accepts_notes {
                row["isSmart"] = true.into();
            }
            row
        }))
    }
}

pub struct NotesQuery;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct QueryArgs {
    /// A phrase to find. Omit to list.
    search: Option<String>,
    /// Name or path (`Work/Clients`). The trash is searched only when named.
    folder: Option<String>,
    #[serde(default = "count::<25>")]
    #[schemars(range(min = 1, max = 200))]
    limit: usize,
    /// False searches titles only.
    #[serde(default = "yes")]
    search_body: bool,
    cursor: Option<Cursor>,
}

impl Tool for NotesQuery {
    const NAME: &'static str = "notes_query";
    const DESCRIPTION: &'static str =
        "Search or list notes, last modified first, with a snippet of each. notes_read gives the whole text.";
    const APP: Option<App> = Some(App::Notes);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = QueryArgs;

    fn run(call: &Call<'_>, args: QueryArgs) -> Result<Value> {
        let query = Query::substring(args.search.as_deref().unwrap_or_default())?;
        let notebook = Notebook::open(call)?;
        let name = args.folder.as_deref().filter(|name| !name.is_empty());
        let mut folders = notebook.folders_named(name, None)?;
        folders.retain(|it| name.is_some() || !it.folder.is_trash);
        if name.is_some() && folders.iter().all(|it| !it.folder.accepts_notes && !it.folder.is_trash) {
            return Err(Error::invalid(
                "That is a smart folder, which holds no notes itself. Search for its tag instead.",
            ));
        }
        let is_wanted = |folder: &NoteFolder| match name {
            Some(_) => folders.iter().any(|it| it.folder.id == folder.id),
            None => !folder.is_trash,
        };

        let with_bodies = args.search_body && !query.is_empty();
        let all = notebook.listed(with_bodies)?;
        let mut hits: Vec<_> = notebook.guard.readable(&all, is_wanted).collect();
        if !query.is_empty() {
            hits = parallel::filter_map(&hits, |note| query.matches(note.folded()).then_some(*note));
        }

        let in_snippet = if with_bodies { query } else { Query::substring("")? };
        let mut result = paging::page("notes", &hits, args.limit, args.cursor, |note| {
            let folder = notebook.guard.folder(&note.folder_id);
            let mut hit = folder.map(|it| describe(call, note, &it.folder)).unwrap_or_default();
            if let Some(excerpt) = notebook.excerpt(note, &in_snippet) {
                hit["characters"] = excerpt.characters.into();
                hit["snippet"] = excerpt.snippet.into();
            } else if !note.locked {
                hit["unreadable"] = true.into();
            }
            hit
        });
        explain_phrase(&mut result, args.search.as_deref());
        if folders.iter().any(|it| it.access == Access::WriteOnly) {
            result["suppressedReason"] = "Read-blocked folders are never listed or searched.".into();
        }
        Ok(result)
    }
}

pub struct NotesRead;

#[derive(Deserialize, JsonSchema)]
pub struct ReadArgs {
    /// From notes_query or search.
    id: String,
    /// Default plaintext. markdown keeps headings, lists, tables and links.
    format: Option<Format>,
    /// Same as format html.
    #[serde(default)]
    html: bool,
    /// `nextOffset` of the last part of a long note.
    #[serde(default)]
    offset: usize,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Plaintext,
    Markdown,
    Html,
}

impl Tool for NotesRead {
    const NAME: &'static str = "notes_read";
    const DESCRIPTION: &'static str = "Read one note's text. A locked note has no body.";
    const APP: Option<App> = Some(App::Notes);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = ReadArgs;

    fn run(call: &Call<'_>, args: ReadArgs) -> Result<Value> {
        let (format, format_name) = match (args.format, args.html) {
            (None | Some(Format::Plaintext), false) => (NoteFormat::PlainText, "plaintext"),
            (Some(Format::Markdown), false) => (NoteFormat::Markdown, "markdown"),
            (Some(Format::Html), _) | (None, true) => (NoteFormat::Html, "html"),
            (Some(_), true) => {
                return Err(Error::invalid("`html` contradicts `format`. Pass only `format`."));
            }
        };
        let notebook = Notebook::open(call)?;
        let (note, folder, access) = notebook.note(&args.id)?;
        if access != Access::Open {
            call.audit("denied", true);
            let moved_out = notebook.guard.folder(&folder.id).is_some_and(|it| it.access == Access::Open);
            let message =
                if moved_out { "This note came from a read-blocked folder." } else { why_blocked(folder) };
            return Ok(json!({ "denied": true, "id": note.id, "folder": folder.name(), "message": message }));
        }
        let mut result = describe(call, &note, folder);
        if note.locked {
            result["message"] = "The note is locked. Only Notes can open it.".into();
            return Ok(result);
        }
        let body =
            notebook.source.body(&note.id, format).map_err(|error| error.context("Cannot read the note"))?;
        body.warnings.into_iter().for_each(|warning| call.warn(warning.text));
        let (part, next_offset) = paging::text_page(&body.items, args.offset);
        result["format"] = format_name.into();
        result["body"] = part.into();
        if let Some(next_offset) = next_offset {
            result["truncated"] = true.into();
            result["nextOffset"] = next_offset.into();
            result["message"] = "There is more. Pass `nextOffset` as `offset`.".into();
        }
        Ok(result)
    }
}

fn describe(call: &Call<'_>, note: &Note, folder: &NoteFolder) -> Value {
    let mut view = place(folder);
    view["id"] = note.id.as_str().into();
    view["title"] = note.title.as_str().into();
    if let Some(modified) = note.modified {
        view["modified"] = render_instant(modified, call.zone()).into();
    }
    if note.locked {
        view["locked"] = true.into();
    }
    view
}

pub(super) fn place(folder: &NoteFolder) -> Value {
    let mut view = json!({ "account": folder.account, "folder": folder.name() });
    if folder.path.len() > 1 {
        view["path"] = folder.full_name().into();
    }
    view
}

fn why_blocked(folder: &NoteFolder) -> &'static str {
    if folder.is_trash { CLOSED_TRASH } else { WRITE_ONLY }
}
