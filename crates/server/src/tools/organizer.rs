//! Tools.

use crate::tool::Entry;

pub const TOOLS: &[Entry] = &[];

/// Runs on its own thread until the daemon stops.
pub fn auto_route(_: &crate::Server) {}
