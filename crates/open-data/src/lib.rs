//! iCalendar and vCard over a folder or a DAV server, and Markdown notes. Knows nothing of MCP or the policy.

pub mod cards;
pub mod icalendar;
pub mod library;
pub mod markdown;
pub mod store;
