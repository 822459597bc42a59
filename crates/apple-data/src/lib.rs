//! Reads Apple's files on any system. Knows nothing of MCP or the policy.

pub mod database;
pub mod messages;
pub mod notes;
pub mod shortcuts;
pub mod voice_memos;

mod property_list;
