//! Summarising a recording, and filing the result as a note and reminders.

use homeport_core::language_model::LocalOnly;
use homeport_core::recordings::{Recording, Transcript, TranscriptSource};
use homeport_core::reminders::{NewReminder, SEAL_LINE};
use homeport_core::text::first_chars;
use homeport_core::{Error, Result};
use homeport_gate::{Access, App, AppId, Behaviour, Call, Scope, Tool, Trust};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use super::classify::{Category, Classification, UNKNOWN};
use super::summary::{ActionItem, CUT, Summary};
use super::view::{Identity, Memo};
use super::{VoiceMemos, VoiceMemosView};
use crate::notes::{CreatedNote, Notes};
use crate::reminders::Reminders;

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
    fn files(&self) -> bool {
        self.deliver != Some(Deliver::Return)
    }

    fn returns(&self) -> bool {
        matches!(self.deliver, Some(Deliver::Return | Deliver::Both))
    }
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Summarized {
    #[serde(flatten)]
    identity: Identity,
    category: String,
    confidence: f64,
    word_count: usize,
    /// How many parts the model read it in.
    chunks: usize,
    summarized_by: String,
    /// Whether its words went to a model elsewhere, or are in this result.
    left_this_machine: bool,
    title: Option<String>,
    /// What the model answered.
    summary: Option<Map<String, Value>>,
    /// Why the title and the summary are left out.
    withheld: Option<String>,
    note: Option<CreatedNote>,
    reminders_created: Option<usize>,
    reminders_warning: Option<String>,
}

impl Tool for VoiceMemosSummarize {
    const NAME: &'static str = "voicememos_summarize";
    const DESCRIPTION: &'static str = "Summarise a voice memo with the owner's local model and file it as a note, with \
        reminders for its action items if wanted. A confidential memo's summary is filed but never returned.";
    const APP: Option<AppId> = Some(VoiceMemos::ID);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::ADDS;
    type Args = Args;
    type Output = Summarized;

    fn run(call: &Call<'_>, args: Args) -> Result<Summarized> {
        let view = call.view::<VoiceMemos>()?;
        summarize(&view, &view.find(&args.id)?, &args)
    }
}

pub fn summarize(view: &VoiceMemosView<'_>, memo: &Memo<'_>, args: &Args) -> Result<Summarized> {
    let (call, model) = (view.call, view.language_model()?);
    if args.returns() {
        call.rights()?.require(Scope::Read, call.tool)?;
    }
    let asked = args.category.as_deref().map(|name| view.category_name(name)).transpose()?;
    // Asking the model's server takes a request, so other writers are let through first.
    call.let_others_pass();
    let (is_local, local_only) = (model.is_on_this_machine(), LocalOnly(model));
    let model = if is_local { &local_only } else { model };
    let leaves_machine = args.returns() || !is_local;
    // What is known already may spare minutes of transcribing.
    if leaves_machine {
        check_may_leave(args, memo.classification().confidential.then_some(CONFIDENTIAL), false)?;
    }
    let memo = memo.transcript()?;
    let detected = &memo.classification;
    let (category, confidential) = choose_category(view, detected, asked);
    let sealed_because =
        confidential.then_some(if detected.confidential { CONFIDENTIAL } else { SEALED_BY_CATEGORY });
    if leaves_machine {
        check_may_leave(args, sealed_because, detected.category == UNKNOWN || category.name == UNKNOWN)?;
    }
    let words = memo.word_count();
    if words == 0 {
        return Err(Error::invalid(
            "No speech was recognised in the recording, so there is nothing to summarise.",
        ));
    }
    // Every destination is checked before the model spends minutes on it.
    let folder = args.folder.as_deref().filter(|name| !name.is_empty()).unwrap_or(&category.folder);
    if args.files() {
        call.view::<Notes>()?.destination(folder, None)?;
    }
    let list = args
        .create_reminders
        .unwrap_or(category.create_reminders)
        .then(|| list_id(call, args.reminders_list.as_deref()));
    if let (Some(Err(error)), Some(_)) = (&list, &args.reminders_list) {
        return Err(error.clone());
    }

    let (recording, transcript) = memo.to_summarize();
    let summary = Summary::ask(view, model, &category, &transcript.text)?;
    call.check_cancelled()?;
    if summary.is_cut {
        call.warn(format!("{CUT} A larger context window would help."));
    }
    let title =
        summary.title().unwrap_or_else(|| format!("{} — {}", capitalised(&category.name), recording.file));
    let (mut withheld, mut note) = (sealed_because.map(|reason| format!("{reason}.")), None);
    if args.files() {
        call.lock(Notes::ID)?;
        let notes = call.view::<Notes>()?;
        let destination = notes.destination(folder, None)?;
        let html = summary.html(&origin(call, recording, transcript), &category);
        let filed = note.insert(notes.file(destination, &title, &html, confidential)?);
        if destination.access != Access::Open {
            filed.title = None;
            withheld.get_or_insert_with(|| {
                "The summary was filed in a read-blocked folder, so it is not returned.".into()
            });
        }
    }
    let (reminders_created, reminded) =
        list.map(|list| remind(call, list, recording, &summary, confidential)).unzip();
    let is_shown = withheld.is_none();
    Ok(Summarized {
        identity: memo.identity(),
        confidence: if category.name == detected.category { detected.confidence } else { 1.0 },
        category: category.name,
        word_count: words,
        chunks: summary.chunks,
        summarized_by: format!("local:{}", model.name()),
        left_this_machine: !is_local || is_shown && args.returns(),
        title: is_shown.then_some(title),
        summary: (is_shown && args.returns()).then_some(summary.fields),
        withheld,
        note,
        reminders_created,
        reminders_warning: reminded.and_then(Result::err).map(|error| error.to_string()),
    })
}

/// With whether the summary is confidential. `asked` can make it so, but never the reverse.
fn choose_category(
    view: &VoiceMemosView<'_>,
    detected: &Classification,
    asked: Option<&str>,
) -> (Category, bool) {
    let is_confidential = |name| view.categories.named(name).is_some_and(|category| category.confidential);
    let name = match asked {
        // An open category's folder may well be one that others read.
        Some(name) if detected.confidential && !is_confidential(name) => {
            view.call.warn("`category` was not applied, as the recording is confidential.");
            &detected.category
        }
        asked => asked.unwrap_or(&detected.category),
    };
    let category = view.categories.named(name).cloned().unwrap_or_else(|| Category::named(UNKNOWN));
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
    Ok(call.view::<Reminders>()?.lists.destination(name, None)?.id.clone())
}

/// Returns how many were made. A failure here is only a warning, since the summary may already be filed.
fn remind(
    call: &Call<'_>,
    list: Result<String>,
    recording: &Recording,
    summary: &Summary,
    sealed: bool,
) -> (usize, Result<()>) {
    let mut created = 0;
    let outcome = list.and_then(|list_id| {
        call.lock(Reminders::ID)?;
        let reminders = call.view::<Reminders>()?;
        for item in summary.action_items() {
            if created == MAX_REMINDERS {
                return Err(Error::invalid(format!(
                    "Only the first {MAX_REMINDERS} action items became reminders."
                )));
            }
            reminders.create(&reminder(&list_id, recording, &item, sealed), sealed).map_err(|error| {
                match sealed {
                    true => error.reworded(
                        "A reminder could not be saved. Its words are confidential, and so is the reason.",
                    ),
                    false => error,
                }
            })?;
            created += 1;
        }
        Ok(())
    });
    (created, outcome)
}

fn reminder(list_id: &str, recording: &Recording, item: &ActionItem<'_>, sealed: bool) -> NewReminder {
    let title = first_chars(item.task, MAX_TASK_CHARS).to_owned();
    let details = [
        ("From the voice memo", Some(&*recording.file)),
        ("Owner", item.owner),
        ("Stated due date", item.due),
    ];
    let details = details.iter().filter_map(|(label, value)| Some(format!("{label}: {}", (*value)?)));
    let notes =
        sealed.then(|| SEAL_LINE.to_owned()).into_iter().chain(details).collect::<Vec<_>>().join("\n");
    NewReminder { list_id: list_id.into(), title, notes: Some(notes), ..NewReminder::default() }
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
