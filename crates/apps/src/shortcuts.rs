//! The Shortcuts app.

mod build;
mod fetch;
mod list;
mod run;
mod view;

use homeport_gate::Entry;

pub use view::{ALLOWED_SHORTCUTS, Shortcuts};

const TOOLS: &[Entry] = &[
    Entry::of::<build::ShortcutsBuild>(),
    Entry::of::<fetch::ShortcutsFetch>(),
    Entry::of::<list::ShortcutsList>(),
    Entry::of::<run::ShortcutsRun>(),
];
