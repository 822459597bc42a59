//! Voice Memos.
