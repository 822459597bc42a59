//! Listing recordings.

use std::collections::BTreeMap;
use std::sync::Arc;

use homeport_core::Result;
use homeport_core::time::{TypedDate, Window, render_instant};
use homeport_gate::arguments::{count, yes};
use homeport_gate::paging::{self, Cursor, Page};
use homeport_gate::results::{Json, flag};
use homeport_gate::{App, AppId, Behaviour, Call, Scope, Tool, Trust};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::VoiceMemos;
use super::classify::Classification;
use super::view::{Identity, Memo};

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

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Recordings {
    recordings: Vec<Json<RecordingRow>>,
    #[serde(flatten)]
    page: Page,
    /// How many on this page are in each category.
    by_category: Option<BTreeMap<String, usize>>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RecordingRow {
    #[serde(flatten)]
    identity: Identity,
    date: String,
    duration_minutes: f64,
    has_embedded_transcript: bool,
    untitled: bool,
    title: Option<String>,
    /// Its title and words are never returned.
    confidential: Option<bool>,
    folder: Option<String>,
    classification: Option<Arc<Classification>>,
}

impl Tool for VoiceMemosList {
    const NAME: &'static str = "voicememos_list";
    const DESCRIPTION: &'static str = "List voice memos, newest first. Never transcribes.";
    const APP: Option<AppId> = Some(VoiceMemos::ID);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = Args;
    type Output = Recordings;

    fn run(call: &Call<'_>, args: Args) -> Result<Recordings> {
        let view = call.view::<VoiceMemos>()?;
        let window = Window::between(args.since, None, call.zone());
        let category = args.category.as_deref().map(|name| view.category_name(name)).transpose()?;
        let is_wanted = |memo: &Memo<'_>| {
            window.contains(memo.date()) && category.is_none_or(|name| memo.classification().category == name)
        };
        let wanted: Vec<_> = view.memos().filter(is_wanted).collect();
        let classify = args.classify || category.is_some();
        let (recordings, page) =
            paging::page(&wanted, args.limit, args.cursor, |memo| row(call, memo, classify).into());

        let mut by_category = BTreeMap::new();
        for memo in
            wanted.iter().skip(args.cursor.unwrap_or_default().0).take(page.count).filter(|_| classify)
        {
            *by_category.entry(memo.classification().category.clone()).or_default() += 1;
        }
        Ok(Recordings {
            recordings,
            page,
            by_category: Some(by_category).filter(|counts| !counts.is_empty()),
        })
    }
}

fn row(call: &Call<'_>, memo: &Memo<'_>, with_classification: bool) -> RecordingRow {
    let classification = memo.classification();
    RecordingRow {
        identity: memo.identity(),
        date: render_instant(memo.date(), call.zone()),
        duration_minutes: (memo.duration_seconds() / 6.0).round() / 10.0,
        has_embedded_transcript: memo.has_embedded_transcript(),
        untitled: memo.is_untitled(),
        title: memo.title().map(str::to_owned),
        confidential: flag(classification.confidential),
        folder: memo.folder().map(str::to_owned),
        classification: with_classification.then_some(classification),
    }
}
