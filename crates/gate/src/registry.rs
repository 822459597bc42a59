//! Everything that a gate serves, with each app's type erased.

use std::any::Any;
use std::sync::Arc;

use homeport_core::journal::Restore;
use homeport_core::source::{Source, Status, available};
use homeport_core::{Error, Result};
use serde_json::Value;

use crate::app::{App, AppId, Capability, Job, PolicyKey, View};
use crate::call::Call;
use crate::hiding::{Access, Places, Restrictions};
use crate::policy::PolicyFormat;
use crate::prompt::Prompt;
use crate::results::to_json;
use crate::schema::{self, AppSchemas};
use crate::search::{ErasedHits, Person, Search};
use crate::state::journal::Subject;
use crate::tool::{Declared, Entry};

#[derive(Default)]
pub struct Registry {
    pub(crate) apps: Vec<Arc<dyn AnyApp>>,
    pub(crate) instructions: &'static str,
    pub(crate) prompts: &'static [Prompt],
    tools: Vec<Entry>,
    policy_format: PolicyFormat,
    schemas: Vec<AppSchemas>,
    services: Vec<(&'static str, Result<Arc<dyn Source>>)>,
    checks: Option<Box<SystemChecks>>,
}

type SystemChecks = dyn Fn() -> Vec<(&'static str, Status)> + Send + Sync;

impl Registry {
    /// Clients list tools in the order of registration.
    #[must_use]
    pub fn app<A: App>(mut self, app: A) -> Self {
        assert!(self.find(A::ID.0).is_none(), "{} is registered twice", A::ID);
        self.apps.push(Arc::new(app));
        self.policy_format.add(A::ID, A::POLICY_KEYS);
        self.schemas.push(AppSchemas {
            searched_as: A::IN_SEARCH.then_some(A::ID),
            details: schema::of_result::<<A::View<'static> as View<'static>>::Details>,
            overview: schema::of_result::<<A::View<'static> as View<'static>>::Overview>,
        });
        self.tools(A::TOOLS)
    }

    /// Tools that belong to no one app.
    #[must_use]
    pub fn tools(mut self, tools: &[Entry]) -> Self {
        self.tools.extend(tools);
        self
    }

    /// What a client is told about the tools as a whole.
    #[must_use]
    pub fn guidance(self, instructions: &'static str, prompts: &'static [Prompt]) -> Self {
        Self { instructions, prompts, ..self }
    }

    /// A source that several apps share, for its status.
    #[must_use]
    pub fn service(mut self, name: &'static str, source: Result<Arc<dyn Source>>) -> Self {
        self.services.push((name, source));
        self
    }

    /// The state of things outside the sources, such as the signature and `tailscale serve`.
    #[must_use]
    pub fn checks(self, checks: impl Fn() -> Vec<(&'static str, Status)> + Send + Sync + 'static) -> Self {
        Self { checks: Some(Box::new(checks)), ..self }
    }

    pub fn policy_format(&self) -> &PolicyFormat {
        &self.policy_format
    }

    pub(crate) fn declare_tools(&self) -> Vec<Declared> {
        let schemas: Arc<[AppSchemas]> = self.schemas.as_slice().into();
        self.tools.iter().map(|entry| entry.declare(Arc::clone(&schemas))).collect()
    }

    pub(crate) fn find(&self, name: &str) -> Option<&dyn AnyApp> {
        self.apps.iter().map(AsRef::as_ref).find(|app| app.id().0 == name)
    }

    pub(crate) fn get(&self, id: AppId) -> Result<&dyn AnyApp> {
        self.find(id.0).ok_or_else(|| Error::absent(format!("This Homeport does not serve {id}.")))
    }

    /// Each source's state by capability name, with the app that it serves.
    pub(crate) fn statuses(&self) -> Vec<(&'static str, Option<AppId>, Status)> {
        let of_apps = (self.apps.iter())
            .flat_map(|app| app.capabilities().into_iter().map(|it| (it.name, Some(app.id()), it.source)));
        let shared = self.services.iter().map(|(name, source)| (*name, None, available(source)));
        let sources = of_apps.chain(shared).map(|(name, app, source)| {
            let unconfigured = |missing: Error| Status::Unconfigured(missing.to_string());
            (name, app, source.map_or_else(unconfigured, Source::status))
        });
        let system = self.checks.iter().flat_map(|checks| checks());
        sources.chain(system.map(|(name, status)| (name, None, status))).collect()
    }
}

/// An [`App`] of any type.
pub(crate) trait AnyApp: Any + Send + Sync {
    fn id(&self) -> AppId;
    fn is_in_search(&self) -> bool;
    fn is_in_overview(&self) -> bool;
    fn view<'a>(
        &'a self,
        call: &'a Call<'a>,
        restrictions: Restrictions,
    ) -> Result<Box<dyn AnyView<'a> + 'a>>;
    fn places(&self) -> Result<Arc<Places>>;
    /// Whether a write in `app` can change the name of one of its places.
    fn is_named_by(&self, app: AppId) -> bool;
    fn capabilities(&self) -> Vec<Capability<'_>>;
    fn restorer(&self) -> Result<&dyn Restore>;
    fn unreadable(&self) -> Result<Vec<String>>;
    fn hides_by_other_means(&self, entry: &str) -> Result<bool>;
    fn format_1_sets(&self, name: &str) -> Vec<String>;
    fn warm(&self) -> Result<()>;
    fn jobs(&self) -> Vec<Job>;
}

impl<A: App> AnyApp for A {
    fn id(&self) -> AppId {
        A::ID
    }

    fn is_in_search(&self) -> bool {
        A::IN_SEARCH
    }

    fn is_in_overview(&self) -> bool {
        A::IN_OVERVIEW
    }

    fn view<'a>(
        &'a self,
        call: &'a Call<'a>,
        restrictions: Restrictions,
    ) -> Result<Box<dyn AnyView<'a> + 'a>> {
        Ok(Box::new(App::view(self, call, restrictions)?))
    }

    fn places(&self) -> Result<Arc<Places>> {
        App::places(self)
    }

    fn is_named_by(&self, app: AppId) -> bool {
        let names =
            |key: &PolicyKey| matches!(key, PolicyKey::Places { named_by, .. } if named_by.contains(&app));
        app == A::ID || A::POLICY_KEYS.iter().any(names)
    }

    fn capabilities(&self) -> Vec<Capability<'_>> {
        App::capabilities(self)
    }

    fn restorer(&self) -> Result<&dyn Restore> {
        App::restorer(self)
            .unwrap_or_else(|| Err(Error::invalid(format!("Nothing in {} can be undone.", A::ID))))
    }

    fn unreadable(&self) -> Result<Vec<String>> {
        App::unreadable(self)
    }

    fn hides_by_other_means(&self, entry: &str) -> Result<bool> {
        App::hides_by_other_means(self, entry)
    }

    fn format_1_sets(&self, name: &str) -> Vec<String> {
        A::format_1_sets(name)
    }

    fn warm(&self) -> Result<()> {
        App::warm(self)
    }

    fn jobs(&self) -> Vec<Job> {
        App::jobs(self)
    }
}

/// A [`View`] of any type.
pub(crate) trait AnyView<'a> {
    fn search(self: Box<Self>, search: &'a Search<'a>) -> Result<ErasedHits<'a>>;
    fn overview(self: Box<Self>, person: &Person, limit: usize) -> Result<Value>;
    fn access(&self, subject: &Subject) -> Access;
    fn check_undo(&self, subject: &Subject) -> Result<()>;
}

impl<'a, V: View<'a>> AnyView<'a> for V {
    fn search(self: Box<Self>, search: &'a Search<'a>) -> Result<ErasedHits<'a>> {
        let hits = View::search(*self, search)?.into_iter();
        Ok(hits.map(|(rank, row)| (rank, Box::new(move || row().erased()) as _)).collect())
    }

    fn overview(self: Box<Self>, person: &Person, limit: usize) -> Result<Value> {
        Ok(to_json(&View::overview(*self, person, limit)?))
    }

    fn access(&self, subject: &Subject) -> Access {
        View::access(self, subject)
    }

    fn check_undo(&self, subject: &Subject) -> Result<()> {
        View::check_undo(self, subject)
    }
}
