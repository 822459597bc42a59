//! The Voice Memos app.

mod classify;
mod list;
mod search;
mod summarize;
mod summary;
mod transcript;
mod view;
mod watcher;

use homeport_gate::Entry;

pub use view::{VoiceMemos, VoiceMemosView};

const TOOLS: &[Entry] = &[
    Entry::of::<list::VoiceMemosList>(),
    Entry::of::<transcript::VoiceMemosTranscript>(),
    Entry::of::<transcript::VoiceMemosTranscribe>(),
    Entry::of::<summarize::VoiceMemosSummarize>(),
];
