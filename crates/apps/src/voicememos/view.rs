//! The sources of Voice Memos, and the recordings as far as they are not confidential.

mod memo;

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;

use homeport_core::cache::{ByAddress, Cache};
use homeport_core::journal::Restore;
use homeport_core::language_model::LanguageModel;
use homeport_core::recordings::{Recording, RecordingSource, Transcriber, Transcript};
use homeport_core::source::{Configured, Listing, Shared, Snapshot, available};
use homeport_core::text::{first_chars, same_text};
use homeport_core::{Error, OrLog, Result};
use homeport_gate::hiding::{Places, Restrictions};
use homeport_gate::search::{Hits, Person, Search};
use homeport_gate::{Access, App, AppId, Call, Capability, Entry, Job, Nothing, PolicyKey, Subject, View};
use homeport_system::files::{self, Stamped};
use homeport_system::sha256_hex;
use parking_lot::Mutex;

use super::classify::{Categories, Classification, UNKNOWN};
use super::{search, watcher};

pub use memo::{Identity, Memo, TranscribedMemo};

const ALIAS_PREFIX: &str = "sealed-";
const SECRET_FILE: &str = "recording-ids.key";

pub struct VoiceMemos {
    source: Configured<dyn RecordingSource>,
    transcriber: Configured<dyn Transcriber>,
    language_model: Configured<dyn LanguageModel>,
    /// Whether the daemon summarises new recordings by itself.
    is_watched: bool,
    categories: Stamped<Arc<Categories>>,
    /// By recording id.
    classified: Mutex<HashMap<String, Classified>>,
    /// Done once for each listing.
    tidied: Cache<ByAddress<[Shared<Recording>]>, ()>,
}

impl VoiceMemos {
    pub fn new(
        source: Configured<dyn RecordingSource>,
        transcriber: Configured<dyn Transcriber>,
        language_model: Configured<dyn LanguageModel>,
        is_watched: bool,
    ) -> Self {
        let (categories, classified, tidied) = Default::default();
        Self { source, transcriber, language_model, is_watched, categories, classified, tidied }
    }

    /// Also removes the transcripts of recordings that are gone, unless some could not be listed.
    fn recordings(&self) -> Result<Snapshot<Recording>> {
        let source = available(&self.source)?;
        let (folder_id, listed) = (source.folder_id(), source.recordings()?);
        if let Ok(transcriber) = &self.transcriber
            && listed.warnings.is_empty()
            && let Some(folder_id) = folder_id
        {
            let tidy = || transcriber.keep_only(&listed.items, &folder_id);
            self.tidied.try_get(ByAddress::of(&listed.items), tidy).or_log("removing old transcripts");
        }
        Ok(listed)
    }

    fn categories(&self, call: &Call<'_>) -> Result<Arc<Categories>> {
        let path = call.settings().home.join("categories.json");
        call.depends_on(&path);
        self.categories.get(&path, || match files::read_json(&path)? {
            None if path.is_symlink() => {
                Err(Error::unavailable(format!("{} is a link to nothing. Correct it.", path.display())))
            }
            categories => Ok(Arc::new(categories.unwrap_or_default())),
        })
    }
}

impl App for VoiceMemos {
    const ID: AppId = AppId("voicememos");
    const TOOLS: &[Entry] = super::TOOLS;
    const POLICY_KEYS: &[PolicyKey] = &[];
    const IN_SEARCH: bool = true;
    const IN_OVERVIEW: bool = false;
    type View<'a> = VoiceMemosView<'a>;

    /// Fails if the categories cannot be read, since any recording might then be confidential.
    fn view<'a>(&'a self, call: &'a Call<'a>, _: Restrictions) -> Result<VoiceMemosView<'a>> {
        let source = available(&self.source)?;
        let categories = self.categories(call).map_err(|error| error.context("No recording can be read"))?;
        categories.warnings.iter().for_each(|warning| call.warn(warning));
        let Listing { items: recordings, warnings } = self.recordings()?;
        warnings.into_iter().for_each(|warning| call.warn_of_unreadable(warning.text));
        let secret =
            categories.has_confidential().then(|| files::secret(&call.settings().home.join(SECRET_FILE)));
        let secret = secret.transpose()?.unwrap_or_default();
        Ok(VoiceMemosView {
            call,
            app: self,
            source,
            categories,
            recordings,
            secret,
            progress: Cell::new(0.0),
        })
    }

    fn places(&self) -> Result<Arc<Places>> {
        Ok(Arc::default())
    }

    fn capabilities(&self) -> Vec<Capability<'_>> {
        vec![
            Capability { name: "voicememos", source: available(&self.source).map(|source| source as _) },
            Capability {
                name: "transcription",
                source: available(&self.transcriber).map(|source| source as _),
            },
        ]
    }

    fn restorer(&self) -> Option<Result<&dyn Restore>> {
        None
    }

    fn unreadable(&self) -> Result<Vec<String>> {
        Ok(available(&self.source)?.recordings()?.into_warning_texts())
    }

    fn warm(&self) -> Result<()> {
        self.recordings().map(drop)
    }

    fn jobs(&self) -> Vec<Job> {
        self.is_watched.then_some(watcher::watch as Job).into_iter().collect()
    }
}

pub struct VoiceMemosView<'a> {
    pub(super) call: &'a Call<'a>,
    pub(super) categories: Arc<Categories>,
    app: &'a VoiceMemos,
    source: &'a dyn RecordingSource,
    /// Newest first.
    recordings: Arc<[Shared<Recording>]>,
    /// Keys the aliases, so that nobody can test a guess at a title against one.
    secret: Vec<u8>,
    progress: Cell<f64>,
}

/// A recording that is not confidential, with its transcript if one is known.
pub struct ReadableMemo {
    pub recording: Shared<Recording>,
    pub transcript: Option<Shared<Transcript>>,
}

struct Classified {
    categories: Arc<Categories>,
    recording: Shared<Recording>,
    transcripts: Vec<Shared<Transcript>>,
    classification: Arc<Classification>,
}

impl VoiceMemosView<'_> {
    /// Newest first.
    pub(super) fn memos(&self) -> impl Iterator<Item = Memo<'_>> {
        self.recordings.iter().map(|recording| Memo::new(self, recording))
    }

    pub(super) fn language_model(&self) -> Result<&dyn LanguageModel> {
        available(&self.app.language_model)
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

    /// By id, alias, file name, or file name without its extension. One whose name is secret answers only to its
    /// alias, or a guess at the name could be confirmed.
    pub(super) fn find(&self, id: &str) -> Result<Memo<'_>> {
        let named = |name: fn(&Recording) -> &str| {
            self.recordings.iter().filter(move |it| same_text(name(it), id) && !self.has_secret_name(it))
        };
        let by_alias =
            || self.recordings.iter().find(|it| id.starts_with(ALIAS_PREFIX) && self.alias(it) == id);
        let exact = named(|it| &it.id).next().or_else(by_alias).or_else(|| named(|it| &it.file).next());
        match exact.map_or_else(|| named(stem).collect(), |it| vec![it])[..] {
            [recording] => Ok(Memo::new(self, recording)),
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

    /// From all that is known of the recording, and a transcript that may be in no cache yet.
    fn classify(
        &self,
        recording: &Shared<Recording>,
        new: Option<&Shared<Transcript>>,
    ) -> Arc<Classification> {
        let mut transcripts = self.known_transcripts(recording);
        transcripts
            .extend(new.filter(|new| !transcripts.iter().any(|known| Arc::ptr_eq(known, new))).cloned());
        self.classify_by(recording, transcripts)
    }

    fn has_secret_name(&self, recording: &Shared<Recording>) -> bool {
        is_named_after_title(recording) && self.classify(recording, None).confidential
    }

    fn alias(&self, recording: &Recording) -> String {
        format!("{ALIAS_PREFIX}{}", &sha256_hex([&self.secret, recording.id.as_bytes()].concat())[..16])
    }

    fn known_transcripts(&self, recording: &Recording) -> Vec<Shared<Transcript>> {
        let cached = self.app.transcriber.as_ref().ok().and_then(|transcriber| transcriber.cached(recording));
        let embedded = self.source.embedded_transcript(recording).or_log("reading an embedded transcript");
        let known = [embedded.flatten(), cached].into_iter().flatten();
        known.filter(|transcript| !transcript.text.trim().is_empty()).collect()
    }

    fn classify_by(
        &self,
        recording: &Shared<Recording>,
        transcripts: Vec<Shared<Transcript>>,
    ) -> Arc<Classification> {
        let kept = &self.app.classified;
        let is_current = |old: &&Classified| {
            Arc::ptr_eq(&old.categories, &self.categories)
                && Arc::ptr_eq(&old.recording, recording)
                && old.transcripts.iter().map(Arc::as_ptr).eq(transcripts.iter().map(Arc::as_ptr))
        };
        if let Some(old) = kept.lock().get(&recording.id).filter(is_current) {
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
        kept.lock().insert(id, new);
        classification
    }
}

impl<'a> View<'a> for VoiceMemosView<'a> {
    type Details = Nothing;
    type Overview = Nothing;

    fn search(self, search: &'a Search<'a>) -> Result<Hits<'a, Nothing>> {
        Ok(search::hits(self.searchable(), search))
    }

    fn overview(self, _: &Person, _: usize) -> Result<Nothing> {
        Ok(Nothing {})
    }

    /// The journal holds nothing of this app.
    fn access(&self, _: &Subject) -> Access {
        Access::Hidden
    }

    fn check_undo(&self, _: &Subject) -> Result<()> {
        Ok(())
    }
}

/// Then the name is as secret as the title.
fn is_named_after_title(recording: &Recording) -> bool {
    recording.title.as_deref().is_some_and(|title| same_text(title, stem(recording).trim()))
}

fn stem(recording: &Recording) -> &str {
    recording.file.rsplit_once('.').map_or(&recording.file, |(stem, _)| stem)
}
