//! Voice memos: recordings, their transcripts, and the traits that give them.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::search::Searchable;
use crate::source::{Shared, Snapshot, Source};

pub trait RecordingSource: Source {
    /// Newest first, without recordings that are deleted or whose audio is not on disk.
    fn recordings(&self) -> Result<Snapshot<Recording>>;

    /// Changes when another folder takes its place, as when its disk is not mounted.
    fn folder_id(&self) -> Option<String>;

    /// The transcript inside the audio file, if there is one. It is kept until the file changes.
    fn embedded_transcript(&self, recording: &Recording) -> Result<Option<Shared<Transcript>>>;
}

/// Speech to text on this machine.
pub trait Transcriber: Source {
    /// What [`Transcriber::transcribe`] last gave for this recording, unless its audio has changed since.
    fn cached(&self, recording: &Recording) -> Option<Shared<Transcript>>;

    /// Listens afresh and caches the result. A recording without speech gives an empty transcript.
    fn transcribe(&self, recording: &Recording, observer: Observer<'_>) -> Result<Shared<Transcript>>;

    /// Removes every cached transcript that belongs to none of these, unless they are from another folder than the
    /// transcripts are.
    fn keep_only(&self, recordings: &[Shared<Recording>], folder_id: &str) -> Result<()>;
}

#[derive(Debug, Clone, PartialEq)]
pub struct Recording {
    /// Apple's id, or the file's name where there is no database.
    pub id: String,
    /// The audio file's name.
    pub file: String,
    pub path: PathBuf,
    pub date: Timestamp,
    /// Zero if the file does not say.
    pub duration_seconds: f64,
    /// `None` if the label is empty or only a timestamp.
    pub title: Option<String>,
    pub folder: Option<String>,
    pub has_embedded_transcript: bool,
}

impl Searchable for Recording {
    fn fields(&self) -> Vec<&str> {
        vec![self.title.as_deref().unwrap_or_default()]
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Transcript {
    /// Empty if no speech was recognised.
    pub text: String,
    pub source: TranscriptSource,
    /// Such as `en` or `pt_BR`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    /// In order; mostly one word each.
    #[serde(default)]
    pub segments: Arc<[Segment]>,
}

impl Searchable for Transcript {
    fn fields(&self) -> Vec<&str> {
        vec![&self.text]
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum TranscriptSource {
    Embedded,
    OnDevice,
}

/// A piece of a transcript, without the spaces around it, and when it is said, in seconds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Segment {
    pub text: Box<str>,
    pub start: f64,
    pub end: f64,
}

/// How a transcription reports to its caller, and learns that it should stop. Both are called on the caller's thread.
#[derive(Clone, Copy)]
pub struct Observer<'a> {
    pub progress: &'a dyn Fn(Progress),
    pub cancelled: &'a dyn Fn() -> bool,
}

impl Observer<'_> {
    pub const NONE: Observer<'static> = Observer { progress: &|_| {}, cancelled: &|| false };

    pub fn go_on(&self) -> Result<()> {
        if (self.cancelled)() { Err(crate::Error::cancelled()) } else { Ok(()) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Progress {
    /// Comes first, and only on a model's first use.
    Downloading { bytes: u64, total: u64 },
    /// `total` is zero if the length is not known.
    Listening { seconds: f64, total: f64 },
}
