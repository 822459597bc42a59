//! Speech to text, and the client for a local language model. Knows nothing of MCP or the policy.

pub mod chat;
pub mod speech;
