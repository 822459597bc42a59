//! The Voice Memos tools. All of them see recordings through [`Memos`], which knows what is confidential.

mod list;
mod memos;
mod summarize;
mod summary;
mod transcript;
mod watcher;

pub(crate) use memos::{Memos, ReadableMemo};
pub use watcher::watch;

use crate::tool::Entry;

pub const TOOLS: &[Entry] = &[
    Entry::of::<list::VoiceMemosList>(),
    Entry::of::<transcript::VoiceMemosTranscript>(),
    Entry::of::<transcript::VoiceMemosTranscribe>(),
    Entry::of::<summarize::VoiceMemosSummarize>(),
];
