//! Summarising a recording, and filing the result as a note and reminders.

use homeport_core::notes::guard::Access;
use homeport_core::recordings::classify::{Category, Classification, UNKNOWN};
use homeport_core::recordings::{Recording, Transcript, TranscriptSource};
use homeport_core::reminders::{NewReminder, SEAL_LINE};
use homeport_core::source::App;
use homeport_core::text::first_chars;
use homeport_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::memos::{Memos, identity};
use super::summary::{ActionItem, Summary};
use super::transcript::word_starts;
use crate::call::{Call, Subject};
use crate::tool::{Behaviour, Scope, Tool, Trust};
use crate::tools::agenda::Visible;
use crate::tools::notes::{Notebook, create_in};

const MAX_REMINDERS: usize = 100;
const MAX_TASK_CHARS: usize = 500;

const CONFIDENTIAL: &str = "The recording is confidential, so its words never leave this machine";
const SEALED_BY_CATEGORY: &str = "That `category` is confidential, so this summary is sealed. The recording and its transcript stay readable";

pub struct VoiceMemosSummarize;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Args {
    /// Id or file name.
    id: String,
    /// File it as a note (the default), return it, or both.
    deliver: Option<Deliver>,
    /// Note folder. Default: the category's.
    folder: Option<String>,
    /// In place of the detected one.
    category: Option<String>,
    /// Make reminders of the action items. Default: the category's setting.
    create_reminders: Option<bool>,
    reminders_list: Option<String>,
    /// Needed to return the summary of a recording whose category is unknown.
    #[serde(default)]
    confirm_may_leave_machine: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Deliver {
    Note,
    Return,
    Both,
}

impl Args {
    pub fn by_category(id: &str) -> Self {
        Args { id: id.into(), ..Args::default() }
    }

    fn files(&self) -> bool {
        self.deliver != Some(Deliver::Return)
    }

    fn returns(&self) -> bool {
        matches!(self.deliver, Some(Deliver::Return | Deliver::Both))
    }
}

impl Tool for VoiceMemosSummarize {
    const NAME: &'static str = "voicememos_summarize";
    const DESCRIPTION: &'static str = "Summarise a voice memo with the owner's local model and file it as a note, with \
        reminders for its action items if wanted. A confidential memo's summary is filed but never returned.";
    const APP: Option<App> = Some(App::VoiceMemos);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::ADDS;
    type Args = Args;

    fn run(call: &Call<'_>, args: Args) -> Result<Value> {
        let memos = Memos::open(call)?;
        let (recording, model) = (memos.find(&args.id)?, call.language_model()?);
        let asked = args.category.as_deref().map(|name| memos.category_name(name)).transpose()?;
        let leaves_machine = args.returns() || !model.is_on_this_machine();
        // What is known already may spare minutes of transcribing.
        if leaves_machine {
            check_may_leave(
                &args,
                memos.classify(recording, None).confidential.then_some(CONFIDENTIAL),
                false,
            )?;
        }
        call.let_others_pass();
        let transcript = memos.transcript(recording)?;
        let detected = memos.classify(recording, Some(&transcript));
        let (category, confidential) = choose_category(&memos, &detected, asked);
        let sealed_because =
            confidential.then_some(if detected.confidential { CONFIDENTIAL } else { SEALED_BY_CATEGORY });
        if leaves_machine {
            check_may_leave(&args, sealed_because, detected.category == UNKNOWN || category.name == UNKNOWN)?;
        }
        let words = word_starts(&transcript.text).count();
        if words == 0 {
            return Err(Error::invalid(
                "No speech was recognised in the recording, so there is nothing to summarise.",
            ));
        }
        // Every destination is checked before the model spends minutes on it.
        let folder = args.folder.as_deref().filter(|name| !name.is_empty()).unwrap_or(&category.folder);
        if args.files() {
            Notebook::open(call)?.destination(folder, None)?;
        }
        let list = args
            .create_reminders
            .unwrap_or(category.create_reminders)
            .then(|| list_id(call, args.reminders_list.as_deref()));
        if let (Some(Err(error)), Some(_)) = (&list, &args.reminders_list) {
            return Err(error.clone());
        }

        let summary = Summary::ask(&memos, model, &category, &transcript.text)?;
        call.check_cancelled()?;
        let title = summary
            .title()
            .unwrap_or_else(|| format!("{} — {}", capitalised(&category.name), recording.file));
        let mut result = identity(recording, detected.confidential);
        result["category"] = category.name.as_str().into();
        result["confidence"] =
            json!(if category.name == detected.category { detected.confidence } else { 1.0 });
        result["wordCount"] = words.into();
        result["chunks"] = summary.chunks.into();
        result["summarizedBy"] = format!("local:{}", model.name()).into();
        result["leftThisMachine"] = leaves_machine.into();
        let mut withheld = sealed_because.map(|reason| format!("{reason}."));
        if args.files() {
            call.lock(App::Notes)?;
            let notebook = Notebook::open(call)?;
            let destination = notebook.destination(folder, None)?;
            let html = summary.html(&origin(call, recording, &transcript), &category);
            result["note"] = create_in(&notebook, destination, &title, &html, confidential)?;
            if destination.access != Access::Open {
                withheld = withheld.or(Some(
                    "The summary was filed in a read-blocked folder, so it is not returned.".into(),
                ));
            }
        }
        if let Some(list) = list {
            remind(call, list, recording, &summary, confidential, &mut result);
        }
        if let Some(reason) = withheld {
            result.get_mut("note").and_then(Value::as_object_mut).map(|note| note.remove("title"));
            result["withheld"] = reason.into();
            result["leftThisMachine"] = (!model.is_on_this_machine()).into();
            return Ok(result);
        }
        result["title"] = title.into();
        if args.returns() {
            result["summary"] = summary.fields.into();
        }
        Ok(result)
    }
}

/// With whether the summary is confidential. `asked` can make it so, but never the reverse.
fn choose_category(memos: &Memos<'_>, detected: &Classification, asked: Option<&str>) -> (Category, bool) {
    let is_confidential = |name| memos.categories.named(name).is_some_and(|category| category.confidential);
    let name = match asked {
        // An open category's folder may well be one that others read.
        Some(name) if detected.confidential && !is_confidential(name) => {
            memos.call.warn("`category` was not applied, as the recording is confidential.");
            &detected.category
        }
        asked => asked.unwrap_or(&detected.category),
    };
    let category = memos.categories.named(name).cloned().unwrap_or_else(|| Category::named(UNKNOWN));
    (category, detected.confidential || is_confidential(name))
}

fn check_may_leave(args: &Args, sealed_because: Option<&str>, is_unknown: bool) -> Result<()> {
    let next = match args.returns() {
        true => "Use `deliver: \"note\"` to file the summary instead",
        false => "Point HOMEPORT_LLM_URL at a model on this machine",
    };
    if let Some(reason) = sealed_because {
        return Err(Error::denied(format!("{reason}. {next}.")));
    }
    if is_unknown && !args.confirm_may_leave_machine {
        return Err(Error::denied(format!(
            "The recording's category is unknown, so it may be confidential. {next}, or pass `confirmMayLeaveMachine` \
             if the owner agrees."
        )));
    }
    Ok(())
}

fn list_id(call: &Call<'_>, name: Option<&str>) -> Result<String> {
    Ok(Visible::lists(call)?.destination(name, None)?.id.clone())
}

/// A failure here is only a warning, since the summary may already be filed.
fn remind(
    call: &Call<'_>,
    list: Result<String>,
    recording: &Recording,
    summary: &Summary,
    sealed: bool,
    result: &mut Value,
) {
    let mut created = 0;
    let outcome = list.and_then(|list_id| {
        for item in summary.action_items() {
            if created == MAX_REMINDERS {
                return Err(Error::invalid(format!(
                    "Only the first {MAX_REMINDERS} action items became reminders."
                )));
            }
            create_reminder(call, &list_id, recording, &item, sealed).map_err(|error| match sealed {
                true => Error::new(
                    error.kind(),
                    "A reminder could not be saved. Its words are confidential, and so is the reason.",
                ),
                false => error,
            })?;
            created += 1;
        }
        Ok(())
    });
    result["remindersCreated"] = created.into();
    if let Err(error) = outcome {
        result["remindersWarning"] = error.to_string().into();
    }
}

fn create_reminder(
    call: &Call<'_>,
    list_id: &str,
    recording: &Recording,
    item: &ActionItem<'_>,
    sealed: bool,
) -> Result<()> {
    let source = call.reminders()?;
    let title = first_chars(item.task, MAX_TASK_CHARS).to_owned();
    let details = [
        ("From the voice memo", Some(&*recording.file)),
        ("Owner", item.owner),
        ("Stated due date", item.due),
    ];
    let details = details.iter().filter_map(|(label, value)| Some(format!("{label}: {}", (*value)?)));
    let notes =
        sealed.then(|| SEAL_LINE.to_owned()).into_iter().chain(details).collect::<Vec<_>>().join("\n");
    let shown_title = if sealed { String::new() } else { title.clone() };
    let subject = Subject { title: shown_title, places: vec![list_id.into()], ..Subject::default() };
    let new = NewReminder { list_id: list_id.into(), title, notes: Some(notes), ..NewReminder::default() };
    call.write(App::Reminders, subject, |journal| {
        let reminder = source.create_reminder(&new, journal)?;
        // The id keeps it sealed even if its notes are rewritten.
        if sealed {
            call.seal(&reminder.id)?;
        }
        Ok(reminder)
    })?;
    Ok(())
}

fn origin(call: &Call<'_>, recording: &Recording, transcript: &Transcript) -> String {
    let source = match transcript.source {
        TranscriptSource::Embedded => "embedded transcript",
        TranscriptSource::OnDevice => "transcribed on the device",
    };
    let date = call.zone().to_datetime(recording.date).strftime("%Y-%m-%d %H:%M");
    format!("{date} · {:.1} min · {source}", recording.duration_seconds / 60.0)
}

fn capitalised(name: &str) -> String {
    let first = first_chars(name, 1);
    first.to_uppercase() + &name[first.len()..]
}
