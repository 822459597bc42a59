//! One recording as a tool sees it. A confidential one gives up neither its title nor its words.

use std::cell::OnceCell;
use std::sync::Arc;

use homeport_core::recordings::{Observer, Progress, Recording, Transcript, TranscriptSource};
use homeport_core::source::{Shared, available};
use homeport_core::{OrLog, Result};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::{VoiceMemosView, is_named_after_title, stem};
use crate::voicememos::classify::{Classification, word_starts};

#[derive(Clone)]
pub struct Memo<'a> {
    view: &'a VoiceMemosView<'a>,
    recording: &'a Shared<Recording>,
    classification: OnceCell<Arc<Classification>>,
}

/// The start of a result about a recording.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Identity {
    id: String,
    /// Left out where it would give a confidential recording's title away.
    file: Option<String>,
}

/// A memo with a transcript, classified again since the words themselves may make it confidential.
pub struct TranscribedMemo<'a> {
    memo: Memo<'a>,
    transcript: Shared<Transcript>,
    pub classification: Arc<Classification>,
    pub is_from_cache: bool,
}

impl<'a> Memo<'a> {
    pub(super) fn new(view: &'a VoiceMemosView<'a>, recording: &'a Shared<Recording>) -> Self {
        Self { view, recording, classification: OnceCell::new() }
    }

    /// For Homeport's own records. A result names the memo by [`identity`](Self::identity).
    pub fn key(&self) -> &'a str {
        &self.recording.id
    }

    pub fn identity(&self) -> Identity {
        self.identity_as(&self.classification())
    }

    pub fn date(&self) -> Timestamp {
        self.recording.date
    }

    pub fn duration_seconds(&self) -> f64 {
        self.recording.duration_seconds
    }

    pub fn folder(&self) -> Option<&'a str> {
        self.recording.folder.as_deref()
    }

    pub fn has_embedded_transcript(&self) -> bool {
        self.recording.has_embedded_transcript
    }

    pub fn is_untitled(&self) -> bool {
        self.recording.title.is_none()
    }

    /// `None` if it is confidential.
    pub fn title(&self) -> Option<&'a str> {
        self.recording.title.as_deref().filter(|_| !self.classification().confidential)
    }

    /// From what is known without transcribing.
    pub fn classification(&self) -> Arc<Classification> {
        Arc::clone(self.classification.get_or_init(|| self.view.classify(self.recording, None)))
    }

    pub fn embedded(&self) -> Result<Option<TranscribedMemo<'a>>> {
        let transcript = self.view.source.embedded_transcript(self.recording)?;
        Ok(transcript.map(|transcript| self.with(transcript, false)))
    }

    /// With the embedded transcript, else the cached one, else a new one.
    pub fn transcript(&self) -> Result<TranscribedMemo<'a>> {
        match self.embedded().or_log("reading an embedded transcript").flatten() {
            Some(embedded) if !embedded.transcript.text.trim().is_empty() => Ok(embedded),
            blank => self.transcribe(false).or_else(|error| {
                self.view.call.check_cancelled()?;
                blank.ok_or_else(|| error.context("No transcript is embedded, and transcribing failed"))
            }),
        }
    }

    /// Takes the progress from 0 to 100.
    pub fn transcribe(&self, force: bool) -> Result<TranscribedMemo<'a>> {
        let Self { view, recording, .. } = *self;
        let transcriber = available(&view.app.transcriber)?;
        if let Some(cached) = transcriber.cached(recording).filter(|_| !force) {
            return Ok(self.with(cached, true));
        }
        view.call.let_others_pass();
        let progress = |progress| {
            view.report(match progress {
                Progress::Downloading { bytes, total } => {
                    10.0 * (bytes as f64 / total.max(1) as f64).min(1.0)
                }
                Progress::Listening { seconds, total } => {
                    let total = if total > 0.0 { total } else { seconds + 600.0 };
                    10.0 + 90.0 * (seconds / total).min(1.0)
                }
            });
        };
        let observer = Observer { progress: &progress, cancelled: &view.call.cancellation() };
        let transcript = transcriber.transcribe(recording, observer).map_err(|error| {
            // The reason may name the file.
            let message = error.to_string();
            match view.has_secret_name(recording) || !view.call.may_read() {
                true => error.reworded(message.replace(stem(recording), "…")),
                false => error,
            }
        })?;
        Ok(self.with(transcript, false))
    }

    fn with(&self, transcript: Shared<Transcript>, is_from_cache: bool) -> TranscribedMemo<'a> {
        let classification = self.view.classify(self.recording, Some(&transcript));
        TranscribedMemo { memo: self.clone(), transcript, classification, is_from_cache }
    }

    fn identity_as(&self, classification: &Classification) -> Identity {
        match classification.confidential && is_named_after_title(self.recording) {
            true => Identity { id: self.view.alias(self.recording), file: None },
            false => Identity { id: self.recording.id.clone(), file: Some(self.recording.file.clone()) },
        }
    }
}

impl TranscribedMemo<'_> {
    pub fn identity(&self) -> Identity {
        self.memo.identity_as(&self.classification)
    }

    pub fn source(&self) -> TranscriptSource {
        self.transcript.source
    }

    pub fn word_count(&self) -> usize {
        word_starts(&self.transcript.text).count()
    }

    /// `None` if it is confidential.
    pub fn words(&self) -> Option<&Shared<Transcript>> {
        (!self.classification.confidential).then_some(&self.transcript)
    }

    /// Even if it is confidential, so whatever is made of these must then stay on this machine and be sealed.
    pub fn to_summarize(&self) -> (&Recording, &Transcript) {
        (self.memo.recording, &self.transcript)
    }
}
