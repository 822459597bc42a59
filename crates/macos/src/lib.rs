//! Calls into macOS. This is the only crate with `unsafe`: it converts and calls, and decides nothing.
//!
//! The bindings mark every framework method unsafe because nobody has audited them one by one. Unless a comment
//! says more, such a call is sound here because its receiver is alive, stays on one thread, and is used inside
//! [`foundation::guarded`], which catches exceptions.

#![cfg(target_os = "macos")]

mod contacts;
mod event_kit;
mod foundation;
mod privacy;
pub mod process;
mod scripts;

pub use contacts::open as open_contacts;
pub use event_kit::open as open_event_kit;
pub use privacy::SystemPrivacy;
pub use scripts::open as open_scripts;
