//! Listing, searching and reading notes.

use homeport_core::notes::{NoteFolder, NoteFormat};
use homeport_core::search::Query;
use homeport_core::{Error, Result};
use homeport_gate::arguments::{count, yes};
use homeport_gate::paging::{self, Cursor, Page};
use homeport_gate::results::{Json, flag};
use homeport_gate::{Access, App, AppId, Behaviour, Call, Scope, Tool, Trust};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::Notes;
use super::row::{FolderName, NoteRow};

const WRITE_ONLY: &str =
    "The owner has made this folder read-blocked: notes can be added to it but not read.";
const CLOSED_TRASH: &str = "The trash is read-blocked, as it may hold notes from a read-blocked folder.";

pub struct NotesFolders;

#[derive(Deserialize, JsonSchema)]
pub struct FoldersArgs {
    cursor: Option<Cursor>,
}

#[derive(Serialize, JsonSchema)]
pub struct Folders {
    folders: Vec<Json<FolderRow>>,
    #[serde(flatten)]
    page: Page,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FolderRow {
    #[serde(flatten)]
    name: FolderName,
    note_count: Option<usize>,
    /// False for a folder that can only be written to.
    readable: Option<bool>,
    /// Why it cannot be read.
    note: Option<&'static str>,
    is_trash: Option<bool>,
    is_smart: Option<bool>,
}

impl Tool for NotesFolders {
    const NAME: &'static str = "notes_folders";
    const DESCRIPTION: &'static str = "List note folders with their account and number of notes.";
    const APP: Option<AppId> = Some(Notes::ID);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = FoldersArgs;
    type Output = Folders;

    fn run(call: &Call<'_>, args: FoldersArgs) -> Result<Folders> {
        let view = call.view::<Notes>()?;
        let (counts, mut all) = (view.counts()?, view.folders().collect::<Vec<_>>());
        all.sort_by_key(|it| (&it.folder.account, it.folder.is_trash, &it.folder.path));
        let (folders, page) = paging::page(&all, usize::MAX, args.cursor, |guarded| {
            let (folder, is_open) = (&guarded.folder, guarded.access == Access::Open);
            Json::from(FolderRow {
                name: FolderName::of(folder),
                note_count: is_open.then(|| counts.get(&*folder.id).copied().unwrap_or(0)),
                readable: (!is_open).then_some(false),
                note: (!is_open).then(|| why_blocked(folder)),
                is_trash: flag(folder.is_trash),
                is_smart: flag(!folder.is_trash && !folder.accepts_notes),
            })
        });
        Ok(Folders { folders, page })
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

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Matches {
    notes: Vec<Json<Match>>,
    #[serde(flatten)]
    page: Page,
    /// Says that read-blocked folders were left out.
    suppressed_reason: Option<&'static str>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Match {
    #[serde(flatten)]
    note: NoteRow,
    /// The length of its text.
    characters: Option<usize>,
    snippet: Option<String>,
    unreadable: Option<bool>,
}

impl Tool for NotesQuery {
    const NAME: &'static str = "notes_query";
    const DESCRIPTION: &'static str =
        "Search or list notes, last modified first, with a snippet of each. notes_read gives the whole text.";
    const APP: Option<AppId> = Some(Notes::ID);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = QueryArgs;
    type Output = Matches;

    fn run(call: &Call<'_>, args: QueryArgs) -> Result<Matches> {
        let query = Query::substring(args.search.as_deref().unwrap_or_default())?;
        let view = call.view::<Notes>()?;
        let name = args.folder.as_deref().filter(|name| !name.is_empty());
        let mut folders = view.folders_named(name, None)?;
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
        let mut hits = view.readable(with_bodies, is_wanted)?;
        if !query.is_empty() {
            hits =
                hits.into_par_iter().with_min_len(64).filter(|note| query.matches(note.folded())).collect();
        }

        let in_snippet = if with_bodies { query } else { Query::substring("")? };
        let (notes, mut page) = paging::page(&hits, args.limit, args.cursor, |note| {
            let (characters, snippet) =
                view.excerpt(note, &in_snippet).map(|it| (it.characters, it.snippet)).unzip();
            let unreadable = flag(snippet.is_none() && !note.locked);
            Json::from(Match { note: view.row(note), characters, snippet, unreadable })
        });
        page.explain_phrase(args.search.as_deref());
        let is_blocked = folders.iter().any(|it| it.access == Access::WriteOnly);
        let suppressed_reason = is_blocked.then_some("Read-blocked folders are never listed or searched.");
        Ok(Matches { notes, page, suppressed_reason })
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

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Read {
    Text {
        #[serde(flatten)]
        note: NoteRow,
        format: &'static str,
        body: String,
        truncated: Option<bool>,
        next_offset: Option<usize>,
        message: Option<&'static str>,
    },
    Locked {
        #[serde(flatten)]
        note: NoteRow,
        message: &'static str,
    },
    Denied {
        /// The note is read-blocked.
        denied: bool,
        id: String,
        folder: String,
        message: &'static str,
    },
}

impl Tool for NotesRead {
    const NAME: &'static str = "notes_read";
    const DESCRIPTION: &'static str = "Read one note's text. A locked note has no body.";
    const APP: Option<AppId> = Some(Notes::ID);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = ReadArgs;
    type Output = Read;

    fn run(call: &Call<'_>, args: ReadArgs) -> Result<Read> {
        let (format, format_name) = match (args.format, args.html) {
            (None | Some(Format::Plaintext), false) => (NoteFormat::PlainText, "plaintext"),
            (Some(Format::Markdown), false) => (NoteFormat::Markdown, "markdown"),
            (Some(Format::Html), _) | (None, true) => (NoteFormat::Html, "html"),
            (Some(_), true) => {
                return Err(Error::invalid("`html` contradicts `format`. Pass only `format`."));
            }
        };
        let view = call.view::<Notes>()?;
        let (note, guarded, access) = view.note(&args.id)?;
        if access != Access::Open {
            call.audit("denied", true);
            let message = match guarded.access {
                Access::Open => "This note came from a read-blocked folder.",
                _ => why_blocked(&guarded.folder),
            };
            return Ok(Read::Denied {
                denied: true,
                id: note.id,
                folder: guarded.folder.name().to_owned(),
                message,
            });
        }
        if note.locked {
            return Ok(Read::Locked {
                note: view.row(&note),
                message: "The note is locked. Only Notes can open it.",
            });
        }
        let body = view.body(&note, format)?;
        let (part, next_offset) = paging::text_page(&body, args.offset);
        Ok(Read::Text {
            note: view.row(&note),
            format: format_name,
            body: part.to_owned(),
            truncated: flag(next_offset.is_some()),
            next_offset,
            message: next_offset.map(|_| "There is more. Pass `nextOffset` as `offset`."),
        })
    }
}

fn why_blocked(folder: &NoteFolder) -> &'static str {
    if folder.is_trash { CLOSED_TRASH } else { WRITE_ONLY }
}
