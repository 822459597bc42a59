//! Recordings from Apple's Voice Memos library, or from any folder of audio files.

pub mod atoms;
mod catalogue;
pub mod embedded;

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use homeport_core::recordings::{Recording, RecordingSource, Transcript};
use homeport_core::search::Indexed;
use homeport_core::source::{Listing, Shared, Snapshot, Source, Status};
use homeport_core::{Error, ErrorKind, OrLog, Result};
use homeport_system::files::{self, Stamp};
use jiff::Timestamp;
use parking_lot::Mutex;
use rayon::prelude::*;

use self::catalogue::{Catalogue, Entry};

/// The fewest files that one of rayon's threads takes, so that a small library stays on the caller's thread.
const MIN_BATCH: usize = 64;

pub struct VoiceMemos {
    folder: PathBuf,
    catalogue: Catalogue,
    measure: Measure,
    /// False for a default folder, whose absence only means that the owner has no recordings.
    chosen: bool,
    known: Mutex<HashMap<PathBuf, Arc<AudioFile>>>,
    listed: Mutex<Arc<[Shared<Recording>]>>,
}

/// The length in seconds of an audio file that is not made of atoms, such as a .wav or an .mp3.
pub type Measure = fn(&Path) -> Option<f64>;

/// What was learnt from one version of a file.
struct AudioFile {
    stamp: Stamp,
    created: Timestamp,
    duration_seconds: f64,
    has_transcript: bool,
    transcript: OnceLock<Option<Shared<Transcript>>>,
}

impl VoiceMemos {
    /// `path` is a folder of recordings, or the CloudRecordings.db inside one.
    pub fn new(mut path: PathBuf, chosen: bool, measure: Measure) -> Self {
        if path.ends_with(catalogue::DATABASE) {
            path.pop();
        }
        Self {
            catalogue: Catalogue::new(&path),
            folder: path,
            measure,
            chosen,
            known: Mutex::default(),
            listed: Mutex::default(),
        }
    }

    /// Where Voice Memos keeps its recordings. They moved in macOS 14.
    pub fn apple_folder(home: &Path) -> PathBuf {
        let current = home.join("Library/Group Containers/group.com.apple.VoiceMemos.shared/Recordings");
        let former = home.join("Library/Application Support/com.apple.voicememos/Recordings");
        if matches!(current.try_exists(), Ok(false)) && former.exists() { former } else { current }
    }

    fn check_folder(&self) -> Result<()> {
        let folder = self.folder.display();
        let missing = if self.chosen { ErrorKind::Unavailable } else { ErrorKind::Absent };
        fs::read_dir(&self.folder).map(drop).map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Error::new(missing, format!(
                "There is no folder of recordings at {folder}. Put recordings there, or set `path` under \
                 [voicememos] in config.toml to the folder that holds them."
            )),
            io::ErrorKind::PermissionDenied => Error::denied(format!(
                "Homeport may not read the recordings in {folder}. On a Mac, add Homeport under System Settings > \
                 Privacy & Security > Full Disk Access, then restart it. Elsewhere, check the folder's permissions."
            )),
            _ => files::failure("read", &self.folder, &cause),
        }.with_code(cause.raw_os_error()))
    }

    /// `None` if the audio is not on disk: iCloud leaves such a file missing or empty.
    fn look_at(&self, path: &Path) -> Option<Arc<AudioFile>> {
        let metadata = fs::metadata(path).ok().filter(|found| found.is_file() && found.len() > 0)?;
        let stamp = Stamp::from(&metadata);
        if let Some(known) = self.known.lock().get(path).filter(|known| known.stamp == stamp) {
            return Some(known.clone());
        }
        let opened = File::open(path).map_err(|cause| files::failure("read", path, &cause));
        // A file that could not be opened is tried again by the next call.
        let settled = opened.is_ok() && !stamp.is_fresh();
        let file = Arc::new(self.inspect(path, opened.or_log("opening a recording"), &metadata));
        if settled {
            self.known.lock().insert(path.to_owned(), file.clone());
        }
        Some(file)
    }

    fn inspect(&self, path: &Path, mut opened: Option<File>, metadata: &Metadata) -> AudioFile {
        let movie = opened.as_mut().and_then(atoms::read).unwrap_or_default();
        let modified = metadata.modified().ok().and_then(|time| Timestamp::try_from(time).ok());
        AudioFile {
            stamp: Stamp::from(metadata),
            created: movie.created.or(modified).unwrap_or_default(),
            duration_seconds: movie.duration_seconds.or_else(|| (self.measure)(path)).unwrap_or(0.0),
            has_transcript: opened.is_some_and(|mut file| embedded::is_present(&mut file, &movie)),
            transcript: OnceLock::new(),
        }
    }

    fn recording(&self, entry: &Entry) -> Option<Recording> {
        let audio = self.look_at(&entry.path)?;
        Some(Recording {
            id: entry.id.clone(),
            file: entry.path.file_name()?.to_string_lossy().into_owned(),
            path: entry.path.clone(),
            date: entry.date.unwrap_or(audio.created),
            duration_seconds: entry.duration_seconds.unwrap_or(audio.duration_seconds),
            title: entry.title.clone(),
            folder: entry.folder.clone(),
            has_embedded_transcript: audio.has_transcript,
        })
    }
}

impl RecordingSource for VoiceMemos {
    fn recordings(&self) -> Result<Snapshot<Recording>> {
        self.check_folder()?;
        let Listing { items: entries, warnings } = self.catalogue.entries()?;
        let mut recordings: Vec<_> =
            entries.par_iter().with_min_len(MIN_BATCH).filter_map(|entry| self.recording(entry)).collect();
        recordings.sort_unstable_by(|a, b| b.date.cmp(&a.date).then_with(|| a.id.cmp(&b.id)));

        let mut known = self.known.lock();
        if known.len() > recordings.len() {
            *known = recordings.iter().filter_map(|recording| known.remove_entry(&recording.path)).collect();
        }
        let mut listed = self.listed.lock();
        if !listed.iter().map(|recording| &***recording).eq(&recordings) {
            *listed = recordings.into_iter().map(Indexed::shared).collect();
        }
        Ok(Listing { items: listed.clone(), warnings })
    }

    fn folder_id(&self) -> Option<String> {
        files::lasting_id(&self.folder)
    }

    fn embedded_transcript(&self, recording: &Recording) -> Result<Option<Shared<Transcript>>> {
        let path = &recording.path;
        let Some(audio) = self.look_at(path).filter(|audio| audio.has_transcript) else { return Ok(None) };
        if let Some(transcript) = audio.transcript.get() {
            return Ok(transcript.clone());
        }
        let mut file = File::open(path).map_err(|cause| files::failure("read", path, &cause))?;
        Ok(audio.transcript.get_or_init(|| embedded::read(&mut file).map(Indexed::shared)).clone())
    }
}

impl Source for VoiceMemos {
    fn status(&self) -> Status {
        match self.check_folder().and_then(|()| self.catalogue.check()) {
            Ok(()) => Status::Ok(format!("reading {}", self.folder.display())),
            Err(error) if error.kind() == ErrorKind::Denied => Status::Denied(error.to_string()),
            Err(error) if error.kind() == ErrorKind::Absent => Status::Unconfigured(error.to_string()),
            Err(error) => Status::Unavailable(error.to_string()),
        }
    }

    fn warm(&self) {
        for recording in
            self.recordings().or_log("listing recordings").iter().flat_map(|listing| listing.items.iter())
        {
            self.embedded_transcript(recording).or_log("reading an embedded transcript");
        }
    }
}
