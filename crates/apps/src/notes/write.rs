//! Creating notes and appending to them.

use homeport_core::notes::{AppendRisk, SEALED_TITLE_PREFIX};
use homeport_core::{Error, Result};
use homeport_gate::results::flag;
use homeport_gate::{Access, App, AppId, Behaviour, Call, Scope, Tool, Trust};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{CreatedNote, Notes, NotesView};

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

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Created {
    created: CreatedNote,
    message: Option<&'static str>,
}

impl Tool for NotesCreate {
    const NAME: &'static str = "notes_create";
    const DESCRIPTION: &'static str = "Create a note in an existing folder.";
    const APP: Option<AppId> = Some(Notes::ID);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::ADDS;
    type Args = CreateArgs;
    type Output = Created;

    fn run(call: &Call<'_>, args: CreateArgs) -> Result<Created> {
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
        let view = call.view::<Notes>()?;
        let folder = view.destination(&args.folder, given(&args.account))?;
        Ok(Created { created: view.file(folder, title, &html, false)?, message: cannot_undo(&view) })
    }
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

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Appended {
    note: AppendedNote,
    message: Option<&'static str>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AppendedNote {
    id: String,
    appended: bool,
    title: Option<String>,
    /// The note is read-blocked.
    title_withheld: Option<bool>,
}

impl Tool for NotesAppend {
    const NAME: &'static str = "notes_append";
    const DESCRIPTION: &'static str = "Add to the end of a note. Refused if that would damage what it holds, such as a \
        checklist or attachment in Apple Notes.";
    const APP: Option<AppId> = Some(Notes::ID);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::ADDS;
    type Args = AppendArgs;
    type Output = Appended;

    fn run(call: &Call<'_>, args: AppendArgs) -> Result<Appended> {
        let view = call.view::<Notes>()?;
        view.check_writable()?;
        let id = match (given(&args.note_id), given(&args.title)) {
            (Some(id), _) => id.to_owned(),
            (None, Some(title)) => view.id_by_title(title, given(&args.folder), given(&args.account))?,
            (None, None) => return Err(Error::invalid("Name the note with `noteId` or `title`.")),
        };
        let html = checked_html(args.html, "html")?;
        let (note, folder, access) = view.note(&id)?;
        let folder = &folder.folder;
        let is_readable = access == Access::Open;
        let veil = |error| view.veiled(error, is_readable);
        if folder.is_trash || note.locked {
            let state = if note.locked { "locked" } else { "in the trash" };
            return Err(veil(Error::denied(format!(
                "The note is {state}, so nothing was added. Create a new note."
            ))));
        }
        match view.append_risk(&note)? {
            AppendRisk::None => {}
            AppendRisk::Destroys(what) => {
                return Err(veil(Error::denied(format!(
                    "Nothing was added: Notes can only append by rewriting the note, which would destroy: {what}. \
                     Create a new note, or add the text in Notes."
                ))));
            }
            AppendRisk::Unknown(what) => {
                let (named, doubt) = match is_readable && call.may_read() {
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
        view.append(&note, &html)?;
        call.audit("folder", folder.name());
        let (title, title_withheld) = (is_readable.then_some(note.title), flag(!is_readable));
        Ok(Appended {
            note: AppendedNote { id, appended: true, title, title_withheld },
            message: cannot_undo(&view),
        })
    }
}

fn cannot_undo(view: &NotesView<'_>) -> Option<&'static str> {
    (!view.can_undo()).then_some("Homeport cannot undo a write to Apple Notes.")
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
