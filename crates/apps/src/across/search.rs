//! `search`: one question over every app.

use homeport_core::search::{Query, rank};
use homeport_core::time::{TypedDate, Window, render_instant};
use homeport_core::{Error, Result};
use homeport_gate::arguments::count;
use homeport_gate::paging::{self, Cursor, More};
use homeport_gate::results::Json;
use homeport_gate::search::{AnyDetails, Person, Row, Search, SearchedApp, Terms};
use homeport_gate::{AppId, Behaviour, Call, Scope, Tool, Trust};
use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::person::person_named;
use super::{Unavailable, excuse};

const DEEPEST_RESULT: usize = 2_000;
const RECENT: SignedDuration = SignedDuration::from_hours(7 * 24);

pub struct SearchTool;

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// A few key words, all required, in any order; "quotes" make a phrase. Omit to list what changed since `since`.
    query: Option<String>,
    /// Default: all.
    #[serde(default)]
    sources: Vec<SearchedApp>,
    /// Only what involves this contact: a name, number, e-mail or id.
    person: Option<String>,
    since: Option<TypedDate>,
    until: Option<TypedDate>,
    #[serde(default = "count::<20>")]
    #[schemars(range(min = 1, max = 200))]
    limit: usize,
    cursor: Option<Cursor>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Results {
    results: Vec<Json<Row<AnyDetails>>>,
    count: usize,
    /// Where the list of changes starts, if the call did not say.
    since: Option<String>,
    /// Each app that could not be searched, with the reason.
    unavailable: Option<Unavailable>,
    #[serde(flatten)]
    more: More,
}

impl Tool for SearchTool {
    const NAME: &'static str = "search";
    const DESCRIPTION: &'static str = "Search events, reminders, contacts, notes, messages and voice memos at once, best match first. \
        Each result has the `id` that its app's tools take (for a message, `around` in messages_query).";
    const APP: Option<AppId> = None;
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = Args;
    type Output = Results;

    fn run(call: &Call<'_>, args: Args) -> Result<Results> {
        let text = args.query.unwrap_or_default();
        let query = Query::words(&text)?;
        let person = args
            .person
            .filter(|name| !name.trim().is_empty())
            .map(|name| person_named(call, &name))
            .transpose()?;
        let (mut window, mut since) = (Window::between(args.since, args.until, call.zone()), None);
        if window.start >= window.end {
            return Err(Error::invalid("`since` is after `until`. Swap them."));
        }
        if query.is_empty() && person.is_none() && args.since.is_none() {
            window.start = window.end.min(call.now()).checked_sub(RECENT).unwrap_or(window.start);
            since = Some(render_instant(window.start, call.zone()));
        }
        let start = args.cursor.unwrap_or_default().0;
        if start > DEEPEST_RESULT {
            return Err(Error::invalid(format!(
                "A search goes {DEEPEST_RESULT} results deep. Narrow it with more words, `sources` or dates."
            )));
        }
        let wanted = start + args.limit + 1;
        let lists_changes = query.is_empty() && (person.is_none() || args.since.is_some());
        let terms = Terms { text: &text, query, person: person.as_ref() };
        let search = Search { call, terms, window, lists_changes, wanted };

        let (mut found, mut unavailable) = (Vec::new(), Unavailable::new());
        for (app, hits) in search.ask(&args.sources) {
            match hits {
                Ok(hits) => found.push(hits),
                Err(error) => {
                    error.log("searching an app");
                    unavailable.insert(
                        app.0,
                        if args.sources.is_empty() { excuse(&error) } else { error.to_string() },
                    );
                }
            }
        }
        if let Some(reason) = unavailable.values().next().filter(|_| found.is_empty()) {
            return Err(Error::unavailable(format!("No source could be searched. {reason}")));
        }

        let hits = rank::merged(found, wanted);
        let results = paging::fitting(hits.iter().skip(start).take(args.limit).map(|row| row()));
        let end = start + results.len();
        let mut more = More::after((end < hits.len()).then_some(end));
        if hits.is_empty() && search.terms.query.has_several_terms() {
            more.message = Some("Every word must occur. Try fewer words, or their stems.".into());
        }
        if let Some(caveat) = person.as_ref().and_then(Person::caveat).filter(|_| more.truncated.is_none()) {
            more.message = Some(caveat);
        }
        let unavailable = Some(unavailable).filter(|apps| !apps.is_empty());
        Ok(Results { count: results.len(), results, since, unavailable, more })
    }
}
