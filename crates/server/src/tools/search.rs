//! `search`: one question over every app.

mod finder;
mod meetings;
mod person;

pub(super) use finder::{Finder, Hit, Source};
use homeport_core::search::{Query, rank};
use homeport_core::time::{TypedDate, Window, render_instant};
use homeport_core::{Error, ErrorKind, Result};
use jiff::SignedDuration;
pub(super) use meetings::around_now;
pub(super) use person::{Person, candidates};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::call::Call;
use crate::paging::{self, Cursor};
use crate::tool::{Behaviour, Entry, Scope, Tool, Trust};
use crate::tools::shape::count;

pub const TOOLS: &[Entry] = &[Entry::of::<Search>()];

const DEEPEST_RESULT: usize = 2_000;
const RECENT: SignedDuration = SignedDuration::from_hours(7 * 24);

struct Search;

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// A few key words, all required, in any order; "quotes" make a phrase. Omit to list what changed since `since`.
    query: Option<String>,
    /// Default: all.
    #[serde(default)]
    sources: Vec<Source>,
    /// Only what involves this contact: a name, number, e-mail or id.
    person: Option<String>,
    since: Option<TypedDate>,
    until: Option<TypedDate>,
    #[serde(default = "count::<20>")]
    #[schemars(range(min = 1, max = 200))]
    limit: usize,
    cursor: Option<Cursor>,
}

impl Tool for Search {
    const NAME: &'static str = "search";
    const DESCRIPTION: &'static str = "Search events, reminders, contacts, notes, messages and voice memos at once, best match first. \
        Each result has the `id` that its app's tools take (for a message, `around` in messages_query).";
    const APP: Option<homeport_core::source::App> = None;
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = Args;

    fn run(call: &Call<'_>, args: Args) -> Result<Value> {
        let text = args.query.unwrap_or_default();
        let query = Query::words(&text)?;
        let person = args
            .person
            .filter(|name| !name.trim().is_empty())
            .map(|name| Person::named(call, &name))
            .transpose()?;
        let (mut window, mut result) = (Window::between(args.since, args.until, call.zone()), json!({}));
        if window.start >= window.end {
            return Err(Error::invalid("`since` is after `until`. Swap them."));
        }
        if query.is_empty() && person.is_none() && args.since.is_none() {
            window.start = window.end.min(call.now()).checked_sub(RECENT).unwrap_or(window.start);
            result["since"] = render_instant(window.start, call.zone()).into();
        }
        let start = args.cursor.unwrap_or_default().0;
        if start > DEEPEST_RESULT {
            return Err(Error::invalid(format!(
                "A search goes {DEEPEST_RESULT} results deep. Narrow it with more words, `sources` or dates."
            )));
        }
        let wanted = start + args.limit + 1;
        let lists_changes = query.is_empty() && (person.is_none() || args.since.is_some());
        let finder = Finder {
            call,
            text: &text,
            query: &query,
            person: person.as_ref(),
            window,
            lists_changes,
            wanted,
        };

        let (mut found, mut unavailable) = (Vec::new(), Map::new());
        let is_asked = |source: &Source| {
            if args.sources.is_empty() { source.is_allowed(call) } else { args.sources.contains(source) }
        };
        for source in Source::ALL.into_iter().filter(is_asked) {
            match finder.hits(source) {
                Ok(hits) => found.push(hits),
                Err(error) => {
                    let reason = match args.sources.is_empty() {
                        true => excuse(&error),
                        false => error.to_string(),
                    };
                    unavailable.insert(source.app().name().into(), reason.into());
                }
            }
        }
        if let Some(reason) = unavailable.values().next().filter(|_| found.is_empty()) {
            return Err(Error::unavailable(format!(
                "No source could be searched. {}",
                reason.as_str().unwrap_or_default()
            )));
        }

        let hits: Vec<Hit<'_>> = rank::merged(found, wanted);
        let rows = paging::fitting(hits.iter().skip(start).take(args.limit).map(|hit| hit()));
        if start + rows.len() < hits.len() {
            paging::mark_cut(&mut result, (start + rows.len()).to_string());
        }
        if !unavailable.is_empty() {
            result["unavailable"] = unavailable.into();
        }
        if hits.is_empty() && query.has_several_terms() {
            result["message"] = "Every word must occur. Try fewer words, or their stems.".into();
        }
        if let Some(caveat) =
            person.as_ref().and_then(Person::caveat).filter(|_| result.get("truncated").is_none())
        {
            result["message"] = caveat.into();
        }
        result["count"] = rows.len().into();
        result["results"] = rows.into();
        Ok(result)
    }
}

/// Why an app that nobody asked for by name cannot answer. Set-up advice would be repeated in every result.
pub(super) fn excuse(error: &Error) -> String {
    if error.kind() == ErrorKind::Absent {
        "Not set up; bridge_ping says how.".to_owned()
    } else {
        error.to_string()
    }
}
