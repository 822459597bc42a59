//! Recordings with their transcripts and categories.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;

use homeport_core::recordings::classify::{Categories, Classification, UNKNOWN};
use homeport_core::recordings::{Observer, Progress, Recording, RecordingSource, Transcript};
use homeport_core::source::Shared;
use homeport_core::text::first_chars;
use homeport_core::{Error, Result};
use homeport_system::files::{self, Stamped};
use homeport_system::sha256_hex;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::call::Call;

const ALIAS_PREFIX: &str = "sealed-";

pub(crate) struct Memos<'a> {
    pub(super) call: &'a Call<'a>,
    source: &'a dyn RecordingSource,
    pub(super) categories: Arc<Categories>,
    /// Newest first.
    pub(super) recordings: Arc<[Shared<Recording>]>,
    progress: Cell<f64>,
}

/// A recording that is not confidential, with its transcript if one is known.
pub(crate) struct ReadableMemo {
    pub recording: Shared<Recording>,
    pub transcript: Option<Shared<Transcript>>,
}

/// By recording id.
#[derive(Default)]
struct KeptClassifications(Mutex<HashMap<String, Classified>>);

struct Classified {
    categories: Arc<Categories>,
    recording: Shared<Recording>,
    transcripts: Vec<Shared<Transcript>>,
    classification: Arc<Classification>,
}

impl<'a> Memos<'a> {
    /// Fails if the categories cannot be read, since any recording might then be confidential.
    pub fn open(call: &'a Call<'a>) -> Result<Self> {
        let source = call.recordings()?;
        let categories = categories(call).map_err(|error| error.context("No recording can be read"))?;
        categories.warnings.iter().for_each(|warning| call.warn(warning));
        let listed = source.recordings()?;
        listed.warnings.into_iter().for_each(|warning| call.warn(warning.text));
        Ok(Memos { call, source, categories, recordings: listed.items, progress: Cell::new(0.0) })
    }

    /// Never transcribes.
    pub fn searchable(&self) -> Vec<ReadableMemo> {
        let readable = |recording: &Shared<Recording>| {
            let transcripts = self.known_transcripts(recording);
            let memo =
                ReadableMemo { recording: recording.clone(), transcript: transcripts.first().cloned() };
            (!self.classify_by(recording, transcripts).confidential).then_some(memo)
        };
        self.recordings.iter().filter_map(readable).collect()
    }

    /// By id, alias, file name, or file name without its extension.
    pub(super) fn find(&self, id: &str) -> Result<&Shared<Recording>> {
        let all = || self.recordings.iter();
        let has_id = |it: &Recording| it.id == id || id.starts_with(ALIAS_PREFIX) && alias(it) == id;
        let exact = all().find(|it| has_id(it)).or_else(|| all().find(|it| it.file == id));
        let by_stem = || all().filter(|it| stem(it) == id).collect();
        match exact.map_or_else(by_stem, |it| vec![it])[..] {
            [recording] => Ok(recording),
            [] => Err(Error::not_found(format!(
                "No recording is \"{}\". Take an id from voicememos_list.",
                first_chars(id, 100)
            ))),
            ref several => {
                let ids = several.iter().map(|it| it.id.as_str()).collect::<Vec<_>>().join(", ");
                Err(Error::invalid(format!(
                    "Several recordings have that name. Pass one of these ids: {ids}."
                )))
            }
        }
    }

    /// From all that is known of the recording, `in_hand` first. Call it after transcribing and before showing any
    /// word, since the words themselves may be what makes it confidential.
    pub(super) fn classify(
        &self,
        recording: &Shared<Recording>,
        in_hand: Option<&Shared<Transcript>>,
    ) -> Arc<Classification> {
        let mut transcripts = self.known_transcripts(recording);
        transcripts
            .extend(in_hand.filter(|new| !transcripts.iter().any(|known| Arc::ptr_eq(known, new))).cloned());
        self.classify_by(recording, transcripts)
    }

    pub(super) fn embedded(&self, recording: &Recording) -> Result<Option<Shared<Transcript>>> {
        self.source.embedded_transcript(recording)
    }

    /// The embedded transcript, else the cached one, else a new one.
    pub(super) fn transcript(&self, recording: &Recording) -> Result<Shared<Transcript>> {
        let embedded = self.embedded(recording).ok().flatten();
        if let Some(embedded) = embedded.as_ref().filter(|it| !it.text.trim().is_empty()) {
            return Ok(embedded.clone());
        }
        self.transcribe(recording, false).map(|(transcript, _)| transcript).or_else(|error| {
            self.call.check_cancelled()?;
            embedded.ok_or_else(|| error.context("No transcript is embedded, and transcribing failed"))
        })
    }

    /// With whether it came from the cache. Takes the progress from 0 to 100.
    pub(super) fn transcribe(
        &self,
        recording: &Recording,
        force: bool,
    ) -> Result<(Shared<Transcript>, bool)> {
        let transcriber = self.call.transcriber()?;
        if let Some(cached) = transcriber.cached(recording).filter(|_| !force) {
            return Ok((cached, true));
        }
        self.call.let_others_pass();
        let progress = |progress| {
            self.report(match progress {
                Progress::Downloading { bytes, total } => {
                    10.0 * (bytes as f64 / total.max(1) as f64).min(1.0)
                }
                Progress::Listening { seconds, total } => {
                    let total = if total > 0.0 { total } else { seconds + 600.0 };
                    10.0 + 90.0 * (seconds / total).min(1.0)
                }
            });
        };
        let observer = Observer { progress: &progress, cancelled: &self.call.cancellation() };
        Ok((transcriber.transcribe(recording, observer)?, false))
    }

    /// MCP wants progress to rise with every notice. Summarising goes on past 100, where no total is known.
    pub(super) fn report(&self, done: f64) {
        if done > self.progress.get() {
            self.progress.set(done);
            self.call.client.progress(done, (done <= 100.0).then_some(100.0));
        }
    }

    /// A category's name as it is configured.
    pub(super) fn category_name(&self, name: &str) -> Result<&str> {
        let configured = self.categories.named(name).map(|category| category.name.as_str());
        configured.or(name.trim().eq_ignore_ascii_case(UNKNOWN).then_some(UNKNOWN)).ok_or_else(|| {
            let names = self.categories.names().collect::<Vec<_>>().join(", ");
            Error::invalid(format!(
                "`category` must be one of: {names}. The owner adds more in categories.json."
            ))
        })
    }

    fn known_transcripts(&self, recording: &Recording) -> Vec<Shared<Transcript>> {
        let cached = self.call.transcriber().ok().and_then(|transcriber| transcriber.cached(recording));
        let known = [self.embedded(recording).ok().flatten(), cached].into_iter().flatten();
        known.filter(|transcript| !transcript.text.trim().is_empty()).collect()
    }

    fn classify_by(
        &self,
        recording: &Shared<Recording>,
        transcripts: Vec<Shared<Transcript>>,
    ) -> Arc<Classification> {
        let kept = self.call.kept::<KeptClassifications>();
        let is_current = |old: &&Classified| {
            Arc::ptr_eq(&old.categories, &self.categories)
                && Arc::ptr_eq(&old.recording, recording)
                && old.transcripts.iter().map(Arc::as_ptr).eq(transcripts.iter().map(Arc::as_ptr))
        };
        if let Some(old) = kept.0.lock().get(&recording.id).filter(is_current) {
            return old.classification.clone();
        }
        let start = self.call.zone().to_datetime(recording.date);
        let by = |text| self.categories.classify(start, recording.duration_seconds / 60.0, text);
        // Two transcripts can disagree, and then the stricter reading holds.
        let readings = transcripts.iter().map(|transcript| by(Some(&transcript.text)));
        let classification = Arc::new(readings.min_by_key(|it| !it.confidential).unwrap_or_else(|| by(None)));
        let (categories, id) = (self.categories.clone(), recording.id.clone());
        let new = Classified {
            categories,
            recording: recording.clone(),
            transcripts,
            classification: classification.clone(),
        };
        kept.0.lock().insert(id, new);
        classification
    }
}

/// The start of a result about a recording. Where the file is named after the title, the name is as secret as it.
pub(super) fn identity(recording: &Recording, is_confidential: bool) -> Value {
    if is_confidential && recording.title.as_deref() == Some(stem(recording).trim()) {
        return json!({ "id": alias(recording) });
    }
    json!({ "id": recording.id, "file": recording.file })
}

fn alias(recording: &Recording) -> String {
    format!("{ALIAS_PREFIX}{}", &sha256_hex(&recording.id)[..16])
}

fn stem(recording: &Recording) -> &str {
    recording.file.rsplit_once('.').map_or(&recording.file, |(stem, _)| stem)
}

fn categories(call: &Call<'_>) -> Result<Arc<Categories>> {
    let path = call.settings().categories_file();
    call.kept::<Stamped<Arc<Categories>>>().get(&path, || match files::read_json(&path)? {
        None if path.is_symlink() => {
            Err(Error::unavailable(format!("{} is a link to nothing. Correct it.", path.display())))
        }
        categories => Ok(Arc::new(categories.unwrap_or_default())),
    })
}
