//! What every call passes through. Knows no app, and nothing of MCP.
//!
//! A transport names the [`Caller`], [`Gate::call`] checks the call and hands it to a [`Tool`], the tool reads and
//! writes through its caller's [`View`] of an [`App`], and the result leaves through the gate again.

mod app;
pub mod arguments;
mod audit;
mod background;
mod call;
mod caller;
mod diagnosis;
mod dispatch;
mod fence;
mod gate;
pub mod hiding;
pub mod history;
mod listing;
pub mod paging;
pub mod policy;
mod prompt;
mod recovery;
mod redact;
mod registry;
mod replay;
pub mod results;
mod schema;
pub mod search;
mod settings;
mod state;
mod tool;
mod undo;

pub use app::{App, AppId, Capability, Job, Nothing, PolicyKey, View};
pub use call::{AllowedRecipient, Call, not_enrolled, quoted};
pub use caller::{Answer, Caller, Client, Transport, Unattended};
pub use diagnosis::{EntryReport, HidingReport};
pub use dispatch::{Outcome, Reply};
pub use gate::Gate;
pub use hiding::Access;
pub use policy::Quota;
pub use prompt::{Prompt, PromptArgument};
pub use registry::Registry;
pub use settings::Settings;
pub use state::journal::Subject;
pub use tool::{Behaviour, Declared, Entry, Scope, Tool, Trust};
