//! Creating notes and appending to them.

use homeport_core::journal::Journal;
use homeport_core::notes::guard::{Access, GuardedFolder, SEALED_TITLE_PREFIX, Timeline};
use homeport_core::notes::{AppendRisk, Note};
use homeport_core::source::{App, Shared};
use homeport_core::text::fold;
use homeport_core::{Error, ErrorKind, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Notebook;
use super::read::place;
use crate::call::{Call, Subject};
use crate::tool::{Behaviour, Scope, Tool, Trust};

const MAX_HTML_BYTES: usize = 1 << 20;
const MAX_TITLE_CHARS: usize = 1_000;

pub struct NotesCreate;

#[derive(Deserialize, JsonSchema)]
pub struct CreateArgs {
    /// An existing folder's name or path.
    folder: String,
    /// Plain text; becomes the heading.
    title: String,
    /// HTML, not Markdown; without the title.
    body: String,
    /// When several accounts have the folder.
    account: Option<String>,
}

impl Tool for NotesCreate {
    const NAME: &'static str = "notes_create";
    const DESCRIPTION: &'static str = "Create a note in an existing folder.";
    const APP: Option<App> = Some(App::Notes);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::ADDS;
    type Args = CreateArgs;

    fn run(call: &Call<'_>, args: CreateArgs) -> Result<Value> {
        let title = args.title.trim();
        if title.is_empty() || title.chars().count() > MAX_TITLE_CHARS {
            return Err(Error::invalid(format!("`title` needs 1 to {MAX_TITLE_CHARS} characters.")));
        }
        if title.starts_with(SEALED_TITLE_PREFIX) {
            return Err(Error::invalid(
                "A note with that start to its title is hidden from every read. Reword `title`.",
            ));
        }
        let html = checked_html(args.body, "body")?;
        let notebook = Notebook::open(call)?;
        let folder = notebook.destination(&args.folder, given(&args.account))?;
        let mut result = json!({ "created": create_in(&notebook, folder, title, &html, false)? });
        say_if_final(&notebook, &mut result);
        Ok(result)
    }
}

/// Returns the new note as results show it. A `sealed` one is hidden from every later call, and has no title here.
pub(crate) fn create_in(
    notebook: &Notebook<'_>,
    GuardedFolder { folder, access, .. }: &GuardedFolder<'_>,
    title: &str,
    html: &str,
    sealed: bool,
) -> Result<Value> {
    let is_readable = *access == Access::Open && !sealed;
    let heading = if sealed { format!("{SEALED_TITLE_PREFIX}{title}") } else { title.to_owned() };
    let subject = Subject {
        title: if is_readable { title.into() } else { String::new() },
        places: vec![folder.id.clone()],
        ..Subject::default()
    };
    let note = write(notebook, subject, |journal| {
        notebook
            .source
            .create_note(&folder.id, &heading, html, journal)
            .map_err(|error| veiled(error, is_readable))
    })?;
    // The note exists now, and its title or its folder already guards it.
    let recorded = if sealed {
        notebook.call.seal(&note.id)
    } else {
        notebook.remember(&Timeline::of(std::slice::from_ref(&note)))
    };
    recorded.unwrap_or_else(|error| notebook.call.warn(error.to_string()));

    let mut view = place(folder);
    view["id"] = note.id.as_str().into();
    view["syncsToOtherDevices"] = (folder.account == "iCloud").into();
    if !sealed {
        view["title"] = title.into();
    }
    Ok(view)
}

pub struct NotesAppend;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AppendArgs {
    /// HTML, not Markdown.
    html: String,
    note_id: Option<String>,
    /// The note's exact title, in place of noteId.
    title: Option<String>,
    /// Narrows `title`.
    folder: Option<String>,
    /// Narrows `title`.
    account: Option<String>,
}

impl Tool for NotesAppend {
    const NAME: &'static str = "notes_append";
    const DESCRIPTION: &'static str = "Add to the end of a note. Refused if that would damage what it holds, such as a \
        checklist or attachment in Apple Notes.";
    const APP: Option<App> = Some(App::Notes);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::ADDS;
    type Args = AppendArgs;

    fn run(call: &Call<'_>, args: AppendArgs) -> Result<Value> {
        let notebook = Notebook::open(call)?;
        notebook.source.writable()?;
        let id = match (given(&args.note_id), given(&args.title)) {
            (Some(id), _) => id.to_owned(),
            (None, Some(title)) => id_by_title(&notebook, title, given(&args.folder), given(&args.account))?,
            (None, None) => return Err(Error::invalid("Name the note with `noteId` or `title`.")),
        };
        let html = checked_html(args.html, "html")?;
        let (note, folder, access) = notebook.note(&id)?;
        let is_readable = access == Access::Open;
        let veil = |error| veiled(error, is_readable);
        if folder.is_trash || note.locked {
            let state = if note.locked { "locked" } else { "in the trash" };
            return Err(veil(Error::denied(format!(
                "The note is {state}, so nothing was added. Create a new note."
            ))));
        }
        match notebook.source.append_risk(&id).map_err(veil)? {
            AppendRisk::None => {}
            AppendRisk::Destroys(what) => {
                return Err(veil(Error::denied(format!(
                    "Nothing was added: Notes can only append by rewriting the note, which would destroy: {what}. \
                     Create a new note, or add the text in Notes."
                ))));
            }
            AppendRisk::Unknown(what) => {
                let (named, doubt) = match is_readable {
                    true => (format!("the note {:?}", note.title), format!("The note has {what}.")),
                    false => {
                        ("a note".into(), "The note is read-blocked, and an append may damage it.".into())
                    }
                };
                call.ask_owner(
                    &format!("Allow Homeport to append to {named}? {doubt}"),
                    &format!("{doubt} Create a new note."),
                )?;
            }
        }
        let title = if is_readable { note.title.clone() } else { String::new() };
        let subject =
            Subject { id: id.clone(), title, places: vec![folder.id.clone()], ..Subject::default() };
        write(&notebook, subject, |journal| notebook.source.append_note(&id, &html, journal).map_err(veil))?;
        call.audit("folder", folder.name());

        let mut result = json!({ "note": { "id": id, "appended": true } });
        match is_readable {
            true => result["note"]["title"] = note.title.as_str().into(),
            false => result["note"]["titleWithheld"] = true.into(),
        }
        say_if_final(&notebook, &mut result);
        Ok(result)
    }
}

/// Looks among readable notes only, so that no title can be tested for in a restricted folder.
fn id_by_title(
    notebook: &Notebook<'_>,
    title: &str,
    folder: Option<&str>,
    account: Option<&str>,
) -> Result<String> {
    let folders = notebook.folders_named(folder, account)?;
    if folder.is_some() && folders.iter().all(|it| it.access != Access::Open) {
        return Err(Error::denied(
            "That folder is read-blocked, so its notes cannot be found by title. Pass `noteId`.",
        ));
    }
    let (all, folded) = (notebook.listed(false)?, fold(title.trim()));
    let within =
        notebook.guard.readable(&all, |it| !it.is_trash && folders.iter().any(|own| own.folder.id == it.id));
    let (exact, alike): (Vec<_>, Vec<_>) =
        within.filter(|note| fold(note.title.trim()) == folded).partition(|note| note.title == title);
    let choices = |notes: &[&Shared<Note>]| {
        let described = |note: &&Shared<Note>| {
            let folder =
                notebook.guard.folder(&note.folder_id).map(|it| it.folder.full_name()).unwrap_or_default();
            format!("{:?} in {folder} (noteId {})", note.title, note.id)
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

fn write(
    Notebook { call, source, .. }: &Notebook<'_>,
    subject: Subject,
    work: impl FnOnce(&mut dyn Journal) -> Result<Shared<Note>>,
) -> Result<Shared<Note>> {
    let step = || call.write(App::Notes, subject, work);
    let note = if source.can_undo() { step() } else { call.act_once(step) }?;
    call.audit("id", note.id.as_str());
    Ok(note)
}

fn say_if_final(notebook: &Notebook<'_>, result: &mut Value) {
    if !notebook.source.can_undo() {
        result["message"] = "Homeport cannot undo a write to Apple Notes.".into();
    }
}

/// A source's error may name a file, or say what a note holds.
fn veiled(error: Error, is_readable: bool) -> Error {
    let outcome = match error.kind() {
        _ if is_readable => return error,
        ErrorKind::OutcomeUnknown => "The write may have happened; ask the owner to check before you retry.",
        _ => "Nothing was written.",
    };
    Error::new(
        error.kind(),
        format!("The reason for this failure is withheld, as the note is read-blocked. {outcome}"),
    )
}

/// Text without a single tag keeps its line breaks, which HTML would run together.
fn checked_html(html: String, argument: &str) -> Result<String> {
    if html.len() > MAX_HTML_BYTES {
        return Err(Error::invalid(format!(
            "`{argument}` is over the limit of 1 MiB. Split it over several notes."
        )));
    }
    let opens_tag =
        |rest: &str| rest.starts_with(|first: char| first.is_ascii_alphabetic() || "/!".contains(first));
    Ok(if html.split('<').skip(1).any(opens_tag) {
        html
    } else {
        html.trim().lines().collect::<Vec<_>>().join("<br>")
    })
}

fn given(argument: &Option<String>) -> Option<&str> {
    argument.as_deref().filter(|text| !text.is_empty())
}
