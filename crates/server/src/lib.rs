//! The tool table, the gate and the transports. Never knows which source it was given.
//!
//! A request goes one way: a transport names the [`Caller`], [`Server::call`] passes it through the gate to a
//! tool, and the result leaves through the gate again.

mod call;
mod caller;
mod diagnosis;
mod gate;
mod paging;
pub mod policy;
mod prompts;
pub mod selftest;
mod server;
mod sources;
mod state;
mod tool;
mod tools;
pub mod transport;

pub use call::shell_word;
pub use caller::{Answer, Caller, Client, Transport, Unattended};
pub use gate::{Outcome, Reply};
pub use server::{Server, Settings};
pub use sources::Sources;
pub use tool::{Behaviour, Declared, Scope, Trust};
