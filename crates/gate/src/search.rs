//! A question that every app is asked in the same way, and the rows that they answer with.

mod person;

use std::borrow::Cow;
use std::cmp::Reverse;

use homeport_core::search::rank::{self, Rank};
use homeport_core::search::{Haystack, Query, Relevance, fold_fields};
use homeport_core::time::{Moment, Window, render_instant};
use homeport_core::{Error, Result};
use jiff::Timestamp;
pub use person::Person;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use crate::app::AppId;
use crate::call::Call;
use crate::results::{Json, to_json};
use crate::schema;

pub struct Search<'a> {
    pub call: &'a Call<'a>,
    pub terms: Terms<'a>,
    pub window: Window,
    /// Whether the window and the order go by when things were last changed, and not by their own dates.
    pub lists_changes: bool,
    /// No app need give more than this many.
    pub wanted: usize,
}

/// What is looked for. Unlike the search, it can be shared with other threads.
pub struct Terms<'a> {
    /// The query as it was typed.
    pub text: &'a str,
    pub query: Query,
    pub person: Option<&'a Person>,
}

/// One app's best hits, best first. Each makes its row when asked, so that only those shown pay for a snippet.
pub type Hits<'a, Details> = Vec<(Rank, Box<dyn Fn() -> Row<Details> + 'a>)>;

pub type ErasedHits<'a> = Vec<(Rank, Box<dyn Fn() -> Json<Row<AnyDetails>> + 'a>)>;

/// What an app knows of a hit.
pub struct Found<Details> {
    pub source: AppId,
    pub id: ItemId,
    pub title: String,
    pub date: Option<Moment>,
    /// Where it differs from `date`.
    pub changed: Option<Timestamp>,
    pub snippet: String,
    pub details: Details,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Row<Details> {
    /// The app that it is from.
    source: AppId,
    /// The id that its app's tools take.
    id: ItemId,
    title: String,
    date: Option<String>,
    /// When it last changed, in a list of changes.
    changed: Option<String>,
    /// The words around the match.
    snippet: String,
    #[serde(flatten)]
    details: Details,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum ItemId {
    Text(String),
    Number(i64),
}

impl<'a> Search<'a> {
    /// For whatever names this person.
    pub fn about(call: &'a Call<'a>, person: &'a Person, wanted: usize) -> Result<Self> {
        let terms = Terms { text: "", query: Query::words("")?, person: Some(person) };
        Ok(Self { call, terms, window: Window::ALL, lists_changes: false, wanted })
    }

    /// `None` outside the window. Something with no date is only in a window that has no bounds.
    pub fn rank(
        &self,
        relevance: Relevance,
        date: Option<Timestamp>,
        changed: Option<Timestamp>,
    ) -> Option<Rank> {
        let date = if self.lists_changes { changed } else { date };
        let distance = date.map_or(u64::MAX, |date| date.as_second().abs_diff(self.call.now().as_second()));
        date.map_or(self.window == Window::ALL, |date| self.window.contains(date))
            .then_some(Rank { relevance, seconds_from_now: Reverse(distance) })
    }

    /// Keeps the best of what was found. `describe` runs for each of them, and what it returns only for a shown one.
    pub fn best<T, Details, Describe: Fn() -> Found<Details> + 'a>(
        &'a self,
        found: impl IntoIterator<Item = (Rank, T)>,
        describe: impl Fn(T) -> Describe,
    ) -> Hits<'a, Details> {
        let hit = |(rank, one)| {
            let found = describe(one);
            (rank, Box::new(move || self.row(found())) as _)
        };
        rank::best(found, self.wanted).into_iter().map(hit).collect()
    }

    /// One app's hits as a list of their own.
    pub fn rows<Details>(&self, hits: Hits<'_, Details>) -> Vec<Row<Details>> {
        rank::merged(vec![hits], self.wanted).iter().map(|row| row()).collect()
    }

    /// Each app's hits. With no apps `named`, those of every app that the caller may use.
    pub fn ask(&'a self, named: &[SearchedApp]) -> Vec<(AppId, Result<ErasedHits<'a>>)> {
        let is_asked = |id: AppId| match named {
            [] => self.call.may_use(id),
            named => named.iter().any(|name| name.0 == id.0),
        };
        let apps = self.call.gate.registry.apps.iter().filter(|app| app.is_in_search() && is_asked(app.id()));
        apps.map(|app| (app.id(), self.call.any_view(&**app).and_then(|view| view.search(self)))).collect()
    }

    fn row<Details>(&self, found: Found<Details>) -> Row<Details> {
        let (Found { source, id, title, date, changed, snippet, details }, zone) = (found, self.call.zone());
        Row {
            source,
            id,
            date: date.map(|date| date.render(zone)),
            changed: changed.filter(|_| self.lists_changes).map(|changed| render_instant(changed, zone)),
            snippet: if snippet.is_empty() { self.terms.query.snippet(&title) } else { snippet },
            title,
            details,
        }
    }
}

impl Terms<'_> {
    /// `None` unless the record matches. `fields` gives its texts as written, as far as they are at hand.
    pub fn relevance<'t>(
        &self,
        folded: &impl Haystack,
        fields: impl Fn() -> Vec<&'t str>,
    ) -> Option<Relevance> {
        let names_person = |person: &Person| person.named_in(folded, fields).is_some();
        self.query.relevance(folded).filter(|_| self.person.is_none_or(names_person))
    }

    /// What a snippet should show: the query, or without one the person's name.
    pub fn sought_in(&self, folded: &impl Haystack, text: &str) -> &Query {
        let person = self.person.filter(|_| self.query.is_empty());
        person.and_then(|person| person.named_in(folded, || vec![text])).unwrap_or(&self.query)
    }

    pub fn snippet(&self, fields: &[&str]) -> String {
        let text = fields.iter().filter(|field| !field.is_empty()).copied().collect::<Vec<_>>().join(" · ");
        self.sought_in(&fold_fields(&[&text]), &text).snippet(&text)
    }
}

impl<Details: Serialize> Row<Details> {
    pub(crate) fn erased(&self) -> Json<Row<AnyDetails>> {
        Json::from_value(to_json(self))
    }
}

/// The keys that the apps add to the overview of a person.
#[derive(Serialize)]
pub struct Overview(Map<String, Value>);

impl Overview {
    /// From every app that the caller may use, with the failures of those that could not answer.
    pub fn of<'a>(call: &'a Call<'a>, person: &Person, limit: usize) -> (Self, Vec<(AppId, Error)>) {
        let (mut keys, mut failures) = (Map::new(), Vec::new());
        for app in call.gate.registry.apps.iter().filter(|app| app.is_in_overview() && call.may_use(app.id()))
        {
            match call.any_view(&**app).and_then(|view| view.overview(person, limit)) {
                Ok(mut part) => part.as_object_mut().into_iter().for_each(|part| keys.append(part)),
                Err(error) => failures.push((app.id(), error)),
            }
        }
        (Self(keys), failures)
    }
}

/// Stands for the details of any app.
pub enum AnyDetails {}

/// The name of an app that takes part in searches.
#[derive(Deserialize)]
pub struct SearchedApp(String);

macro_rules! schema_from_apps {
    ($($name:ty => $placeholder:tt;)*) => {$(
        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($placeholder)
            }
        }
    )*};
}

schema_from_apps! {
    SearchedApp => { "type": "string", "enum": [schema::SEARCHED_APPS] };
    AnyDetails => { "type": "object", "properties": { (schema::DETAILS): true } };
    Overview => { "type": "object", "properties": { (schema::OVERVIEW): true } };
}
