//! `shortcuts_fetch`.

use std::path::PathBuf;

use homeport_core::shortcuts::Workflow;
use homeport_core::time::render_instant;
use homeport_core::{Error, Result};
use homeport_gate::arguments::yes;
use homeport_gate::paging::{self, PAGE_CHARS};
use homeport_gate::{App, AppId, Behaviour, Call, Scope, Tool, Trust};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use serde_with::skip_serializing_none;

use super::Shortcuts;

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

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Fetched {
    ok: bool,
    id: String,
    url: String,
    name: Option<String>,
    signing_status: Option<String>,
    record_type: Option<String>,
    signed_bytes: Option<u64>,
    signing_certificate_expires: Option<String>,
    saved_unsigned_path: Option<String>,
    saved_signed_path: Option<String>,
    /// Null if the record holds no workflow that can be read.
    #[serialize_always]
    action_count: Option<usize>,
    /// What became of `attachTo`.
    attach: Option<Attached>,
    note: Option<&'static str>,
    #[serde(flatten)]
    page: ActionPage,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Attached {
    ok: bool,
    manifest_path: Option<String>,
    note: Option<&'static str>,
    error: Option<String>,
}

#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ActionPage {
    /// As shortcuts_build takes them.
    actions: Option<Vec<Map<String, Value>>>,
    /// On the last page, with `includeParameters`.
    properties: Option<Map<String, Value>>,
    /// Part of the JSON text of something that is too big for a page.
    fragment: Option<Fragment>,
    truncated: Option<&'static str>,
    next_cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Fragment {
    /// `action` or `properties`.
    of: &'static str,
    json: String,
    is_last: bool,
}

impl Tool for ShortcutsFetch {
    const NAME: &'static str = "shortcuts_fetch";
    const DESCRIPTION: &'static str =
        "Read the actions of a shortcut shared by iCloud link, without installing it.";
    const APP: Option<AppId> = Some(Shortcuts::ID);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::ADDS.idempotent().open_world();
    const SHOWS_STORED_CONTENT: bool = false;
    type Args = Args;
    type Output = Fetched;

    fn scope(args: &Args) -> Scope {
        if args.save || args.stem().is_some() { Scope::Write } else { Scope::Read }
    }

    fn run(call: &Call<'_>, args: Args) -> Result<Fetched> {
        let (view, position) =
            (call.view::<Shortcuts>()?, Position::of(args.cursor.as_deref().unwrap_or_default())?);
        call.let_others_pass();
        let published = view.fetch(&args.link, args.save)?;
        call.audit("id", published.id.as_str());
        let shown = |path: PathBuf| path.display().to_string();
        let attach = args.stem().map(|stem| {
            call.lock(Shortcuts::ID)?;
            let attached = view.attach(stem, &published);
            Ok::<_, Error>(Attached {
                ok: attached.is_ok(),
                note: attached.is_ok().then_some("The link is recorded."),
                error: attached.as_ref().err().map(Error::to_string),
                manifest_path: attached.ok().map(shown),
            })
        });
        let workflow = published.workflow;
        Ok(Fetched {
            ok: true,
            attach: attach.transpose()?,
            id: published.id,
            url: published.url,
            name: published.name,
            signing_status: published.signing_status,
            record_type: published.record_type,
            signed_bytes: published.signed_bytes,
            signing_certificate_expires: published
                .certificate_expires
                .map(|at| render_instant(at, call.zone())),
            saved_unsigned_path: published.saved_unsigned_path.map(shown),
            saved_signed_path: published.saved_signed_path.map(shown),
            action_count: workflow.as_ref().map(|workflow| workflow.actions.len()),
            note: workflow
                .is_none()
                .then_some("The record holds no workflow that can be read. Open the link in Shortcuts."),
            page: (workflow.filter(|_| args.include_actions))
                .map(|workflow| action_page(workflow, args.include_parameters, position))
                .unwrap_or_default(),
        })
    }
}

/// Where a page starts: at an item, or inside the JSON text of one that is too big for a page. The items are the
/// actions and then, with parameters, the workflow's properties.
#[derive(Clone, Copy, Default)]
struct Position {
    item: usize,
    offset: usize,
}

impl Position {
    fn of(cursor: &str) -> Result<Position> {
        let parse = |(item, offset): (&str, &str)| {
            Some(Position { item: item.parse().ok()?, offset: offset.parse().ok()? })
        };
        let position = if cursor.is_empty() {
            Some(Position::default())
        } else {
            cursor.split_once(':').and_then(parse)
        };
        position
            .ok_or_else(|| Error::invalid("Invalid `cursor`: pass `nextCursor` from the last page as it is."))
    }
}

/// Nothing is ever shortened, since the pages together must rebuild the workflow.
fn action_page(
    Workflow { mut actions, properties }: Workflow,
    with_parameters: bool,
    from: Position,
) -> ActionPage {
    if !with_parameters {
        actions.iter_mut().for_each(|action| action.retain(|key, _| key == "identifier"));
    }
    let action_count = actions.len();
    let items = actions.into_iter().chain(with_parameters.then_some(properties));
    let mut page = ActionPage::default();
    let (mut listed, mut used, mut next) = (Vec::new(), 0, None);
    for (index, item) in items.enumerate().skip(from.item) {
        let (text, is_action) = (json!(item).to_string(), index < action_count);
        used += text.chars().count() + 1;
        if used > PAGE_CHARS && index == from.item {
            let (piece, rest) = paging::text_page(&text, from.offset);
            let of = if is_action { "action" } else { "properties" };
            page.fragment = Some(Fragment { of, json: piece.to_owned(), is_last: rest.is_none() });
            let following = Some(Position { item: index + 1, offset: 0 });
            let is_followed = index + 1 < action_count + usize::from(with_parameters);
            next = rest.map(|offset| Position { item: index, offset }).or(following.filter(|_| is_followed));
            break;
        } else if used > PAGE_CHARS || is_action && listed.len() == MAX_ACTIONS_PER_PAGE {
            next = Some(Position { item: index, offset: 0 });
            break;
        } else if is_action {
            listed.push(item);
        } else {
            page.properties = Some(item);
        }
    }
    ActionPage {
        actions: Some(listed),
        truncated: next
            .map(|_| "There is more. Pass `nextCursor` as `cursor`, with the same other arguments."),
        next_cursor: next.map(|Position { item, offset }| format!("{item}:{offset}")),
        ..page
    }
}
