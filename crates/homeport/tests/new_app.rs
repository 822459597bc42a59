//! An invented app, declared wholly in this file, gets search, overview, undo, status and hiding from the gate.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use homeport_core::journal::{Journal, Restore};
use homeport_core::search::fold_fields;
use homeport_core::source::{Source, Status};
use homeport_core::{Error, Result};
use homeport_gate::hiding::{Place, Places, Restrictions};
use homeport_gate::search::{Found, Hits, ItemId, Person, Search};
use homeport_gate::{
    Access, App, AppId, Behaviour, Call, Caller, Capability, Entry, Gate, PolicyKey, Scope, Settings,
    Subject, Tool, Transport, Trust, Unattended, View,
};
use homeport_open_data::cards::Cards;
use homeport_open_data::library::Library;
use homeport_open_data::store::{Content, Folder};
use homeport_testkit::{Home, home, text_column};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The source: books by id, and the id of each recipe's book by the recipe's title.
#[derive(Default)]
struct Kitchen {
    books: Mutex<BTreeMap<String, String>>,
    recipes: Mutex<BTreeMap<String, String>>,
}

impl Source for Kitchen {
    fn status(&self) -> Status {
        Status::Ok("in memory".into())
    }
}

impl Restore for Kitchen {
    fn state(&self, title: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.recipes.lock().unwrap().get(title).cloned().map(String::into_bytes))
    }

    fn restore(
        &self,
        title: &str,
        now: Option<&[u8]>,
        book: Option<&[u8]>,
        journal: &mut dyn Journal,
    ) -> Result<()> {
        journal.begin(title, now, book)?;
        match book {
            Some(book) => {
                self.recipes.lock().unwrap().insert(title.into(), String::from_utf8_lossy(book).into())
            }
            None => self.recipes.lock().unwrap().remove(title),
        };
        journal.finish(title, book)
    }
}

struct Recipes(Arc<Kitchen>);

impl App for Recipes {
    const ID: AppId = AppId("recipes");
    const TOOLS: &[Entry] = &[Entry::of::<Add>()];
    const POLICY_KEYS: &[PolicyKey] =
        &[PolicyKey::Places { noun: "book", hidden: "books", write_only: None, named_by: &[] }];
    const IN_SEARCH: bool = true;
    const IN_OVERVIEW: bool = true;
    type View<'a> = RecipesView<'a>;

    fn view<'a>(&'a self, call: &'a Call<'a>, restrictions: Restrictions) -> Result<RecipesView<'a>> {
        let mut books = self.0.books.lock().unwrap().clone();
        books.retain(|id, _| restrictions.access_to_place(std::slice::from_ref(id)) == Access::Open);
        Ok(RecipesView { call, kitchen: &self.0, books })
    }

    fn places(&self) -> Result<Arc<Places>> {
        let place =
            |(id, name): (String, String)| Place { names: vec![name], ids: vec![id], ..Place::default() };
        Ok(Arc::new(Places::new(self.0.books.lock().unwrap().clone().into_iter().map(place).collect())))
    }

    fn capabilities(&self) -> Vec<Capability<'_>> {
        vec![Capability { name: "recipes", source: Ok(&*self.0) }]
    }

    fn restorer(&self) -> Option<Result<&dyn Restore>> {
        Some(Ok(&*self.0))
    }

    fn unreadable(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

struct RecipesView<'a> {
    call: &'a Call<'a>,
    kitchen: &'a Kitchen,
    books: BTreeMap<String, String>,
}

impl RecipesView<'_> {
    /// Each title with its book's name.
    fn recipes(&self) -> Vec<(String, String)> {
        let all = self.kitchen.recipes.lock().unwrap().clone().into_iter();
        all.filter_map(|(title, book)| Some((title, self.books.get(&book)?.clone()))).collect()
    }

    fn add(&self, title: &str, book: &str) -> Result<()> {
        let found = self.books.iter().find(|(_, name)| *name == book);
        let (id, _) = found.ok_or_else(|| Error::not_found("There is no such book."))?;
        let subject =
            Subject { id: title.into(), title: title.into(), places: vec![id.clone()], ..Subject::default() };
        self.call.write(Recipes::ID, subject, |journal| {
            self.kitchen.restore(title, None, Some(id.as_bytes()), journal)
        })
    }
}

#[derive(Serialize, JsonSchema)]
struct InBook {
    book: String,
}

#[derive(Serialize, JsonSchema)]
struct Dishes {
    dishes: Vec<String>,
}

impl<'a> View<'a> for RecipesView<'a> {
    type Details = InBook;
    type Overview = Dishes;

    fn search(self, search: &'a Search<'a>) -> Result<Hits<'a, InBook>> {
        let found = self.recipes().into_iter().filter_map(|(title, book)| {
            let relevance = search.terms.relevance(&fold_fields(&[&title]), || vec![&title])?;
            Some((search.rank(relevance, None, None)?, (title, book)))
        });
        Ok(search.best(found, |(title, book)| {
            move || Found {
                source: Recipes::ID,
                id: ItemId::Text(title.clone()),
                title: title.clone(),
                date: None,
                changed: None,
                snippet: String::new(),
                details: InBook { book: book.clone() },
            }
        }))
    }

    fn overview(self, person: &Person, _: usize) -> Result<Dishes> {
        let titles = self.recipes().into_iter().map(|(title, _)| title);
        let names_them = |title: &String| person.named_in(&fold_fields(&[title]), || vec![title]).is_some();
        Ok(Dishes { dishes: titles.filter(names_them).collect() })
    }

    fn access(&self, subject: &Subject) -> Access {
        if subject.places.iter().all(|id| self.books.contains_key(id)) {
            Access::Open
        } else {
            Access::Hidden
        }
    }

    fn check_undo(&self, _: &Subject) -> Result<()> {
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
struct Add {
    title: String,
    book: String,
}

impl Tool for Add {
    const NAME: &'static str = "recipes_add";
    const DESCRIPTION: &'static str = "Add a recipe.";
    const APP: Option<AppId> = Some(Recipes::ID);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::ADDS;
    type Args = Self;
    type Output = InBook;

    fn run(call: &Call<'_>, Add { title, book }: Self) -> Result<InBook> {
        call.view::<Recipes>()?.add(&title, &book)?;
        Ok(InBook { book })
    }
}

struct Served {
    home: Home,
    kitchen: Arc<Kitchen>,
    gate: Gate,
}

impl Served {
    fn new() -> Self {
        let (home, kitchen) = (home!(), Arc::new(Kitchen::default()));
        kitchen
            .books
            .lock()
            .unwrap()
            .extend([("1", "Weekdays"), ("2", "Surprises")].map(|(a, b)| (a.into(), b.into())));
        let cards =
            Library::new(Box::new(Folder::made_on_demand(home.path("contacts"), Content::Cards)), Cards);
        let registry = homeport_apps::registry()
            .app(homeport_apps::Contacts::new(Ok(Arc::new(cards)), Default::default()))
            .app(Recipes(Arc::clone(&kitchen)));
        let gate = Gate::new(Settings::new(home.path(""), jiff::tz::TimeZone::UTC), registry).unwrap();
        Served { home, kitchen, gate }
    }

    fn call(&self, tool: &str, arguments: Value) -> Result<Value, String> {
        self.gate.call(&Caller::local(Transport::Stdio), tool, arguments, &Unattended).parse()
    }

    fn add(&self, title: &str, book: &str) -> Value {
        self.call("recipes_add", json!({ "title": title, "book": book })).unwrap()["changeId"].clone()
    }

    fn found(&self) -> Vec<String> {
        let found = self.call("search", json!({ "query": "soup", "sources": ["recipes"] })).unwrap();
        text_column(&found["results"], "title").into_iter().map(String::from).collect()
    }
}

#[test]
fn it_is_searched_described_undone_and_has_a_status() {
    let served = Served::new();
    served.call("contacts_create", json!({ "givenName": "Ana", "familyName": "Reis" })).unwrap();
    let change = served.add("Soup for Ana Reis", "Weekdays");
    let row = &served.call("search", json!({ "query": "soup" })).unwrap()["results"][0];
    assert_eq!((&row["source"], &row["book"]), (&json!("recipes"), &json!("Weekdays")));
    assert_eq!(
        served.call("contacts_overview", json!({ "search": "Ana" })).unwrap()["dishes"],
        json!([row["title"]])
    );
    assert_eq!(served.call("bridge_ping", json!({})).unwrap()["capabilities"]["recipes"], "ok: in memory");
    let search = served.gate.tools().iter().find(|tool| tool.name == "search").unwrap();
    assert!(search.result_schema()["properties"]["results"]["items"]["properties"]["book"].is_object());

    let undo = served.call("changes_undo", json!({ "changeId": change })).unwrap();
    assert!(undo["items"][0]["source"] == "recipes" && served.found().is_empty());
    served.call("changes_undo", json!({ "changeId": undo["changeId"] })).unwrap();
    assert_eq!(served.found(), ["Soup for Ana Reis"]);
}

#[test]
fn the_policy_hides_its_places_through_a_rename_and_can_deny_it() {
    let served = Served::new();
    let (_, secret) = (served.add("Leek soup", "Weekdays"), served.add("Birthday soup", "Surprises"));
    served.home.policy(json!({ "hidden": { "books": ["surprises!"] } }));
    served.call("bridge_ping", json!({})).unwrap();
    served.kitchen.books.lock().unwrap().insert("2".into(), "Parties".into());
    assert_eq!(served.found(), ["Leek soup"]);
    assert_eq!(served.call("changes_list", json!({})).unwrap()["total"], 1);
    assert!(
        served.call("changes_undo", json!({ "changeId": secret })).unwrap_err().contains("no such change")
    );
    assert!(served.call("recipes_add", json!({ "title": "x", "book": "Parties" })).is_err());

    served.kitchen.books.lock().unwrap().insert("1".into(), "Week\u{FFFD}ays".into());
    assert!(served.found().is_empty());

    served.home.policy(json!({ "apps": ["contacts"] }));
    assert_eq!(served.call("search", json!({ "query": "soup" })).unwrap()["count"], 0);
    assert!(
        served
            .call("recipes_add", json!({ "title": "x", "book": "Parties" }))
            .unwrap_err()
            .contains("`apps`")
    );
    served.home.policy(json!({ "hidden": { "boks": [] } }));
    assert!(served.call("search", json!({})).unwrap_err().contains("expected one of `books`"));
}
