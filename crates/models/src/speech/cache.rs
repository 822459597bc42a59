//! Keeps each transcript as `<audio file name>.json`, for as long as the audio stays the same.

use std::collections::{HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use homeport_core::recordings::{Recording, Transcript};
use homeport_core::search::Indexed;
use homeport_core::source::Shared;
use homeport_core::{Error, Result};
use homeport_system::files::{self, Stamp};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_NAME_BYTES: usize = 250;

pub struct Cache {
    folder: PathBuf,
    read: Mutex<HashMap<PathBuf, Kept>>,
}

/// A cache file as it was last read.
type Kept = (Stamp, Entry<Shared<Transcript>>);

#[derive(Serialize, Deserialize)]
struct Entry<T> {
    #[serde(flatten)]
    transcript: T,
    /// Missing from what the Swift Homeport wrote.
    audio: Option<Version>,
}

/// Unlike a [`Stamp`], the same after a restore from a backup or a change of attributes.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Version {
    bytes: u64,
    modified: i64,
}

impl Version {
    fn of(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().map(|file| Self { bytes: file.len(), modified: file.mtime() })
    }
}

impl Cache {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, read: Mutex::default() }
    }

    /// A damaged file counts as none, and is replaced by the next transcription.
    pub fn get(&self, recording: &Recording) -> Option<Shared<Transcript>> {
        self.stored(recording).and_then(|(is_current, transcript)| is_current.then_some(transcript))
    }

    /// With whether it is of the audio as that is now.
    fn stored(&self, recording: &Recording) -> Option<(bool, Shared<Transcript>)> {
        let path = self.path(recording);
        let (stamp, audio) = (Stamp::of(&path)?, Version::of(&recording.path)?);
        let mut read = self.read.lock();
        if read.get(&path).is_none_or(|(known, _)| *known != stamp) {
            let stored: Entry<Transcript> =
                serde_json::from_slice(&files::read(&path, MAX_FILE_BYTES).ok()??).ok()?;
            let entry = Entry { transcript: Indexed::shared(stored.transcript), audio: stored.audio };
            read.insert(path.clone(), (stamp, entry));
        }
        let (_, entry) = read.get(&path)?;
        let is_current = match entry.audio {
            Some(heard) => heard == audio,
            None => Version::of(&path)?.modified >= audio.modified,
        };
        Some((is_current, entry.transcript.clone()))
    }

    pub fn renew(
        &self,
        recording: &Recording,
        transcribe: impl FnOnce() -> Result<Transcript>,
    ) -> Result<Shared<Transcript>> {
        files::create_private_folder(&self.folder)?;
        // Taken first, so that audio which changes meanwhile is heard again.
        let audio = Version::of(&recording.path);
        let entry = Entry { transcript: transcribe()?, audio };
        let json = serde_json::to_vec(&entry).expect("a transcript is plain data");
        // The failure's own message would name the file, and so perhaps the recording's title.
        files::replace(&self.path(recording), &json).map_err(|_| {
            let folder = self.folder.display();
            Error::unavailable(format!(
                "Cannot save the transcript in {folder}. Check its permissions and free space."
            ))
        })?;
        Ok(Indexed::shared(entry.transcript))
    }

    /// Also removes the transcript of a recording that another of the same name has replaced.
    pub fn keep_only(&self, recordings: &[Shared<Recording>], folder_id: &str) -> Result<()> {
        if !self.is_of_folder(recordings, folder_id)? {
            return Ok(());
        }
        let failed = |cause: io::Error| files::failure("tidy", &self.folder, &cause);
        let stored = match fs::read_dir(&self.folder) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(()),
            listed => listed.map_err(failed)?,
        };
        let current = recordings
            .iter()
            .filter(|recording| self.stored(recording).is_none_or(|(is_current, _)| is_current));
        let kept: HashSet<PathBuf> = current.map(|recording| self.path(recording)).collect();
        for path in stored.flatten().map(|entry| entry.path()) {
            if path.extension().is_some_and(|end| end == "json") && !kept.contains(&path) {
                self.read.lock().remove(&path);
                fs::remove_file(&path)
                    .or_else(
                        |cause| if cause.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(cause) },
                    )
                    .map_err(failed)?;
            }
        }
        Ok(())
    }

    /// Whether the transcripts are of the folder that holds these recordings. An empty mount point or a new `path`
    /// is another folder, while one restored from a backup is known by its recordings.
    fn is_of_folder(&self, recordings: &[Shared<Recording>], folder_id: &str) -> Result<bool> {
        let marker = self.folder.with_extension("source");
        let known = files::read(&marker, MAX_FILE_BYTES)?;
        if known.as_deref() == Some(folder_id.as_bytes()) {
            return Ok(true);
        }
        let is_of_folder = known.is_none() && !recordings.is_empty()
            || fs::read_dir(&self.folder).map_or(true, |mut stored| stored.next().is_none())
            || recordings.iter().any(|recording| self.get(recording).is_some());
        if is_of_folder {
            files::replace(&marker, folder_id.as_bytes())?;
        }
        Ok(is_of_folder)
    }

    fn path(&self, recording: &Recording) -> PathBuf {
        // Files in two subfolders may share a name.
        if recording.id.contains('/') || recording.file.len() > MAX_NAME_BYTES {
            return self.folder.join(format!("{}.json", homeport_system::sha256_hex(&recording.id)));
        }
        self.folder.join(format!("{}.json", recording.file))
    }
}
