//! iCalendar and vCard over a folder or a DAV server, and Markdown notes. Knows nothing of MCP or the policy.

pub mod cards;
pub mod icalendar;
pub mod library;
pub mod markdown;
pub mod store;

/// The fewest files or items that one of rayon's threads takes. A small load so stays on the caller's thread, and
/// never queues behind a large one.
///
/// Sources hold their locks while they wait for rayon, so they must not be called from one of its threads.
const MIN_BATCH: usize = 64;
