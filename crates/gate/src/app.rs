//! How an app is declared. Search, overview, undo, status and hiding reach it only through these two traits.

use std::fmt;
use std::sync::Arc;

use homeport_core::Result;
use homeport_core::journal::Restore;
use homeport_core::source::Source;
use schemars::JsonSchema;
use serde::Serialize;

use crate::call::Call;
use crate::gate::Gate;
use crate::hiding::{Access, Places, Restrictions};
use crate::search::{Hits, Person, Search};
use crate::state::journal::Subject;
use crate::tool::Entry;

/// Holds an app's sources and keeps them private, so that a tool gets data only from [`Call::view`].
///
/// No method that decides what a caller sees has a default.
pub trait App: Send + Sync + 'static {
    const ID: AppId;
    const TOOLS: &'static [Entry];
    /// What it adds to `policy.json`.
    const POLICY_KEYS: &'static [PolicyKey];
    /// Whether [`View::search`] is asked.
    const IN_SEARCH: bool;
    /// Whether [`View::overview`] is asked.
    const IN_OVERVIEW: bool;

    type View<'a>: View<'a>;

    /// The app as this call's caller may see it. The gate has checked that they may use the app.
    fn view<'a>(&'a self, call: &'a Call<'a>, restrictions: Restrictions) -> Result<Self::View<'a>>;

    /// Everything that a policy entry could name, whoever is calling. Asked only if the policy has such an entry.
    fn places(&self) -> Result<Arc<Places>>;

    fn capabilities(&self) -> Vec<Capability<'_>>;

    /// `None` if nothing in the app can be undone.
    fn restorer(&self) -> Option<Result<&dyn Restore>>;

    /// What its sources could not read. Only the owner is shown this.
    fn unreadable(&self) -> Result<Vec<String>>;

    /// Whether an entry that names no place hides something all the same. Only `homeport doctor` asks.
    fn hides_by_other_means(&self, _entry: &str) -> Result<bool> {
        Ok(false)
    }

    /// The sets in which format 1 of the state file recorded what this folded name stood for.
    fn format_1_sets(_name: &str) -> Vec<String> {
        Vec::new()
    }

    /// Builds what makes later calls fast. The daemon calls it once the sources have loaded.
    fn warm(&self) -> Result<()> {
        Ok(())
    }

    fn jobs(&self) -> Vec<Job> {
        Vec::new()
    }
}

/// One app as one caller may see it.
pub trait View<'a> {
    /// The keys that it adds to its rows in a search.
    type Details: Serialize + JsonSchema + 'static;
    /// The keys that it adds to the overview of a person.
    type Overview: Serialize + JsonSchema + 'static;

    fn search(self, search: &'a Search<'a>) -> Result<Hits<'a, Self::Details>>;

    fn overview(self, person: &Person, limit: usize) -> Result<Self::Overview>;

    /// How far the caller may see a past write. Asked only if the policy restricts them in this app.
    fn access(&self, subject: &Subject) -> Access;

    /// Refuses the undo of a write if the caller could not make the same change directly.
    fn check_undo(&self, subject: &Subject) -> Result<()>;
}

/// An app's name in the policy, in results and in the journal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, JsonSchema)]
pub struct AppId(pub &'static str);

impl fmt::Display for AppId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

#[derive(Debug, Clone, Copy)]
pub enum PolicyKey {
    /// Lists of places, each called a `noun`.
    Places {
        noun: &'static str,
        /// A key under `hidden`.
        hidden: &'static str,
        /// A key at the top.
        write_only: Option<&'static str>,
        /// The other apps whose items give these places their names, as a card does a chat.
        named_by: &'static [AppId],
    },
    /// A number, at the top or in a node, of which the least holds.
    Limit(&'static str),
    /// True or false, at the top.
    Flag(&'static str),
    /// One text or a list of them, at the top.
    Texts(&'static str),
}

/// A source under the name that its status is shown with. One that is not set up is the error that says how to.
pub struct Capability<'a> {
    pub name: &'static str,
    pub source: Result<&'a dyn Source>,
}

/// Runs on a thread of its own until the daemon stops.
pub type Job = fn(&Gate);

/// For an app that adds no keys.
#[derive(Serialize, JsonSchema)]
pub struct Nothing {}
