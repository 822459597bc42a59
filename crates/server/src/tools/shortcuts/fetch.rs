//! `shortcuts_fetch`.

use homeport_core::shortcuts::{Published, Workflow};
use homeport_core::source::App;
use homeport_core::time::render_instant;
use homeport_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::call::Call;
use crate::paging::{self, PAGE_CHARS};
use crate::tool::{Behaviour, Scope, Tool, Trust};
use crate::tools::shape::yes;

const MAX_ACTIONS_PER_PAGE: usize = 200;

pub struct ShortcutsFetch;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Args {
    /// An icloud.com/shortcuts link.
    link: String,
    #[serde(default = "yes")]
    include_actions: bool,
    /// Needed to rebuild it.
    #[serde(default)]
    include_parameters: bool,
    /// Keep its files.
    #[serde(default)]
    save: bool,
    /// A build's `stem`, in whose manifest to record the link.
    attach_to: Option<String>,
    /// `nextCursor` of the last page.
    cursor: Option<String>,
}

impl Args {
    fn stem(&self) -> Option<&str> {
        self.attach_to.as_deref().filter(|stem| !stem.is_empty())
    }
}

impl Tool for ShortcutsFetch {
    const NAME: &'static str = "shortcuts_fetch";
    const DESCRIPTION: &'static str =
        "Read the actions of a shortcut shared by iCloud link, without installing it.";
    const APP: Option<App> = Some(App::Shortcuts);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::ADDS.idempotent().open_world();
    type Args = Args;

    fn scope(args: &Args) -> Scope {
        if args.save || args.stem().is_some() { Scope::Write } else { Scope::Read }
    }

    fn run(call: &Call<'_>, args: Args) -> Result<Value> {
        let (source, place) = (call.shortcuts()?, Place::of(args.cursor.as_deref().unwrap_or_default())?);
        call.let_others_pass();
        let fetch = || source.fetch(&args.link, args.save);
        let mut published = if args.save { call.act_once(fetch) } else { fetch() }?;
        call.audit("id", published.id.as_str());
        let mut result = describe(call, &published);
        if let Some(stem) = args.stem() {
            call.lock(App::Shortcuts)?;
            result["attach"] = match call.act_once(|| source.attach(stem, &published)) {
                Ok(path) => {
                    json!({ "ok": true, "manifestPath": path.to_string_lossy(), "note": "The link is recorded." })
                }
                Err(error) => json!({ "ok": false, "error": error.to_string() }),
            };
        }
        match published.workflow.take() {
            Some(workflow) if args.include_actions => {
                add_page(&mut result, workflow, args.include_parameters, place)
            }
            Some(_) => {}
            None => {
                result["note"] =
                    "The record holds no workflow that can be read. Open the link in Shortcuts.".into()
            }
        }
        Ok(result)
    }
}

fn describe(call: &Call<'_>, published: &Published) -> Value {
    let path = |path: &Option<std::path::PathBuf>| json!(path.as_deref().map(|path| path.to_string_lossy()));
    let fields = [
        ("ok", json!(true)),
        ("id", json!(published.id)),
        ("url", json!(published.url)),
        ("name", json!(published.name)),
        ("signingStatus", json!(published.signing_status)),
        ("recordType", json!(published.record_type)),
        ("signedBytes", json!(published.signed_bytes)),
        (
            "signingCertificateExpires",
            json!(published.certificate_expires.map(|at| render_instant(at, call.zone()))),
        ),
        ("savedUnsignedPath", path(&published.saved_unsigned_path)),
        ("savedSignedPath", path(&published.saved_signed_path)),
    ];
    let mut result: Value = fields.into_iter().filter(|(_, value)| !value.is_null()).collect();
    result["actionCount"] = published.workflow.as_ref().map(|workflow| workflow.actions.len()).into();
    result
}

/// Where a page starts: at an item, or inside the JSON text of one that is too big for a page. The items are the
/// actions and then, with parameters, the workflow's properties.
#[derive(Clone, Copy, Default)]
struct Place {
    item: usize,
    offset: usize,
}

impl Place {
    fn of(cursor: &str) -> Result<Place> {
        let parse = |(item, offset): (&str, &str)| {
            Some(Place { item: item.parse().ok()?, offset: offset.parse().ok()? })
        };
        let place =
            if cursor.is_empty() { Some(Place::default()) } else { cursor.split_once(':').and_then(parse) };
        place
            .ok_or_else(|| Error::invalid("Invalid `cursor`: pass `nextCursor` from the last page as it is."))
    }
}

/// Nothing is ever shortened, since the pages together must rebuild the workflow.
fn add_page(
    result: &mut Value,
    Workflow { mut actions, properties }: Workflow,
    with_parameters: bool,
    from: Place,
) {
    if !with_parameters {
        actions.iter_mut().for_each(|action| action.retain(|key, _| key == "identifier"));
    }
    let action_count = actions.len();
    let items = actions.into_iter().chain(with_parameters.then_some(properties)).map(Value::Object);
    let (mut listed, mut used, mut next) = (Vec::new(), 0, None);
    for (index, item) in items.enumerate().skip(from.item) {
        let (text, is_action) = (item.to_string(), index < action_count);
        used += text.chars().count() + 1;
        if used > PAGE_CHARS && index == from.item {
            let (piece, rest) = paging::text_page(&text, from.offset);
            let of = if is_action { "action" } else { "properties" };
            result["fragment"] = json!({ "of": of, "json": piece, "isLast": rest.is_none() });
            let following = Some(Place { item: index + 1, offset: 0 });
            let is_followed = index + 1 < action_count + usize::from(with_parameters);
            next = rest.map(|offset| Place { item: index, offset }).or(following.filter(|_| is_followed));
            break;
        } else if used > PAGE_CHARS || is_action && listed.len() == MAX_ACTIONS_PER_PAGE {
            next = Some(Place { item: index, offset: 0 });
            break;
        } else if is_action {
            listed.push(item);
        } else {
            result["properties"] = item;
        }
    }
    result["actions"] = listed.into();
    if let Some(Place { item, offset }) = next {
        result["nextCursor"] = format!("{item}:{offset}").into();
        result["truncated"] =
            "There is more. Pass `nextCursor` as `cursor`, with the same other arguments.".into();
    }
}
