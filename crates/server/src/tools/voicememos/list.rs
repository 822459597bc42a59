//! Listing recordings.

use std::collections::BTreeMap;

use homeport_core::Result;
use homeport_core::recordings::Recording;
use homeport_core::source::{App, Shared};
use homeport_core::time::{TypedDate, Window, render_instant};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::memos::{Memos, identity};
use crate::call::Call;
use crate::paging::{self, Cursor};
use crate::tool::{Behaviour, Scope, Tool, Trust};
use crate::tools::shape::{count, yes};

pub struct VoiceMemosList;

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(default = "count::<25>")]
    limit: usize,
    /// From this day on.
    since: Option<TypedDate>,
    /// One of the owner's categories, or `unknown`.
    category: Option<String>,
    /// Include each recording's category.
    #[serde(default = "yes")]
    classify: bool,
    cursor: Option<Cursor>,
}

impl Tool for VoiceMemosList {
    const NAME: &'static str = "voicememos_list";
    const DESCRIPTION: &'static str = "List voice memos, newest first. Never transcribes.";
    const APP: Option<App> = Some(App::VoiceMemos);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = Args;

    fn run(call: &Call<'_>, args: Args) -> Result<Value> {
        let memos = Memos::open(call)?;
        let window = Window::between(args.since, None, call.zone());
        let category = args.category.as_deref().map(|name| memos.category_name(name)).transpose()?;
        let is_wanted = |recording: &&Shared<Recording>| {
            window.contains(recording.date)
                && category.is_none_or(|name| memos.classify(recording, None).category == name)
        };
        let wanted: Vec<_> = memos.recordings.iter().filter(is_wanted).collect();
        let classify = args.classify || category.is_some();
        let mut result =
            paging::page("recordings", &wanted, args.limit, args.cursor, |it| row(&memos, it, classify));

        let mut by_category: BTreeMap<String, usize> = BTreeMap::new();
        let rows = result["recordings"].as_array().into_iter().flatten();
        for name in rows.filter_map(|row| row["classification"]["category"].as_str()) {
            *by_category.entry(name.into()).or_default() += 1;
        }
        if !by_category.is_empty() {
            result["byCategory"] = json!(by_category);
        }
        Ok(result)
    }
}

fn row(memos: &Memos<'_>, recording: &Shared<Recording>, with_classification: bool) -> Value {
    let classification = memos.classify(recording, None);
    let mut row = identity(recording, classification.confidential);
    row["date"] = render_instant(recording.date, memos.call.zone()).into();
    row["durationMinutes"] = ((recording.duration_seconds / 6.0).round() / 10.0).into();
    row["hasEmbeddedTranscript"] = recording.has_embedded_transcript.into();
    row["untitled"] = recording.title.is_none().into();
    if classification.confidential {
        row["confidential"] = true.into();
    } else if let Some(title) = &recording.title {
        row["title"] = title.as_str().into();
    }
    if let Some(folder) = &recording.folder {
        row["folder"] = folder.as_str().into();
    }
    if with_classification {
        row["classification"] = json!(classification);
    }
    row
}
