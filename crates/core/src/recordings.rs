//! Voice memos.
