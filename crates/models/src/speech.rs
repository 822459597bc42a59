//! Speech to text with Whisper, on this machine.
//!
//! [`audio`] streams samples to [`listen`], which works through them thirty seconds at a time: [`features`] makes a
//! spectrogram, [`network`] runs on a [`backend`], [`decode`] picks the tokens and [`align`] times the words.

mod align;
mod audio;
mod backend;
mod cache;
mod checkpoint;
mod cpu;
mod decode;
mod download;
mod features;
#[cfg(any(test, all(target_os = "macos", target_arch = "aarch64")))]
mod gpu;
mod listen;
mod network;
mod published;
mod vocabulary;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use homeport_core::Result;
use homeport_core::recordings::{Observer, Recording, Transcriber, Transcript};
use homeport_core::source::{Shared, Source, Status};
use parking_lot::Mutex;

pub use self::audio::duration_seconds;
use self::cache::Cache;
use self::checkpoint::Checkpoint;
use self::network::{Network, SpeechModel};
pub use self::published::{HUB, Size};
use self::vocabulary::Vocabulary;

/// How long the model stays in memory after its last use.
const LINGER: Duration = Duration::from_secs(60);

pub struct Whisper {
    settings: Settings,
    cache: Cache,
    /// Held while listening, since one transcription already uses every core.
    loaded: Mutex<Weak<Model>>,
}

pub struct Settings {
    pub origin: Origin,
    /// A code such as `pt`. Without one the language is detected.
    pub language: Option<String>,
    /// Whether to try Metal first, on Apple silicon.
    pub gpu: bool,
    pub transcripts: PathBuf,
}

/// Where the model comes from.
pub enum Origin {
    /// Downloaded from `hub` into a folder under `models`, when first needed.
    Published { size: Size, hub: String, models: PathBuf },
    /// Any Whisper model in Hugging Face's layout.
    Folder(PathBuf),
}

struct Model {
    network: Box<dyn SpeechModel>,
    vocabulary: Vocabulary,
    mel_bands: usize,
}

impl Whisper {
    pub fn new(settings: Settings) -> Self {
        Self { cache: Cache::new(settings.transcripts.clone()), settings, loaded: Mutex::default() }
    }

    /// The model's folder, after downloading whatever it lacks.
    pub fn fetch(&self, observer: Observer<'_>) -> Result<PathBuf> {
        match &self.settings.origin {
            Origin::Published { size, hub, models } => download::fetch(*size, hub, models, observer),
            Origin::Folder(folder) => Checkpoint::open(folder).map(|_| folder.clone()),
        }
    }

    /// Transcribes any audio file, without the cache.
    pub fn transcribe_file(&self, path: &Path, observer: Observer<'_>) -> Result<Transcript> {
        let audio = audio::Audio::open(path)?;
        let mut loaded = loop {
            observer.go_on()?;
            if let Some(turn) = self.loaded.try_lock_for(Duration::from_millis(100)) {
                break turn;
            }
        };
        // Loaded at the first sound, so that a silent or broken file costs no download.
        let mut model = None;
        let mut load = || {
            if model.is_none() {
                model = Some(loaded.upgrade().map_or_else(|| self.load(observer), Ok)?);
            }
            Ok(model.clone().expect("it was just loaded"))
        };
        let transcript = listen::transcribe(audio, &mut load, self.settings.language.as_deref(), observer);
        if let Some(model) = model {
            *loaded = Arc::downgrade(&model);
            std::thread::spawn(move || {
                std::thread::sleep(LINGER);
                drop(model);
            });
        }
        transcript
    }

    fn load(&self, observer: Observer<'_>) -> Result<Arc<Model>> {
        let folder = self.fetch(observer)?;
        let checkpoint = Checkpoint::open(&folder)?;
        let vocabulary = Vocabulary::read(&folder, checkpoint.shape.vocab_size)?;
        let heads = &vocabulary.alignment_heads;
        let network = match self.settings.gpu.then(|| on_metal(&checkpoint, heads, observer)).flatten() {
            Some(network) => network,
            None => Box::new(Network::load(cpu::Cpu, &checkpoint, heads, observer)?),
        };
        Ok(Arc::new(Model { network, vocabulary, mel_bands: checkpoint.shape.num_mel_bins }))
    }
}

#[cfg(all(target_os = "macos", target_arch = "aarch64"))]
use self::gpu::on_metal;

#[cfg(not(all(target_os = "macos", target_arch = "aarch64")))]
fn on_metal(_: &Checkpoint, _: &[(usize, usize)], _: Observer<'_>) -> Option<Box<dyn SpeechModel>> {
    None
}

impl Transcriber for Whisper {
    fn cached(&self, recording: &Recording) -> Option<Shared<Transcript>> {
        self.cache.get(recording)
    }

    fn transcribe(&self, recording: &Recording, observer: Observer<'_>) -> Result<Shared<Transcript>> {
        self.cache.renew(recording, || self.transcribe_file(&recording.path, observer))
    }

    fn keep_only(&self, recordings: &[Shared<Recording>], folder_id: &str) -> Result<()> {
        self.cache.keep_only(recordings, folder_id)
    }
}

impl Source for Whisper {
    fn status(&self) -> Status {
        match &self.settings.origin {
            Origin::Published { size, models, .. } => match download::missing_bytes(*size, models) {
                0 => Status::Ok(size.name().to_owned()),
                bytes => Status::Ok(format!(
                    "{} ({} MB) downloads on first use, or now with `homeport model fetch`",
                    size.name(),
                    bytes.div_ceil(1_000_000)
                )),
            },
            Origin::Folder(folder) => match Checkpoint::open(folder) {
                Ok(_) => Status::Ok(format!("the model in {}", folder.display())),
                Err(error) => Status::Unavailable(error.to_string()),
            },
        }
    }
}
