//! Shortcuts, and the trait for whatever builds, fetches and runs them.

use crate::source::Source;

pub trait ShortcutSource: Source {}
