//! Downloads a published model. A file gets its name only once its checksum is right, and a broken download resumes.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use homeport_core::recordings::{Observer, Progress};
use homeport_core::{Error, ErrorKind, Result};
use homeport_system::files::{self, Lock};
use homeport_system::net;
use sha2::{Digest, Sha256};

use super::published::{Pinned, Size};

/// The time limit of one request. Further requests resume the download for as long as each makes progress.
const REQUEST_DEADLINE: Duration = Duration::from_secs(120);

/// The model's folder.
pub fn fetch(size: Size, hub: &str, models: &Path, observer: Observer<'_>) -> Result<PathBuf> {
    let (folder, release) = (models.join(size.name()), size.release());
    let base = format!("{}/openai/{}/resolve/{}", hub.trim_end_matches('/'), size.name(), release.revision);
    fetch_files(&base, &release.files, &folder, observer).map(|()| folder)
}

pub fn missing_bytes(size: Size, models: &Path) -> u64 {
    missing(&size.release().files, &models.join(size.name())).iter().map(|file| file.bytes).sum()
}

fn missing<'a>(pinned: &'a [Pinned], folder: &Path) -> Vec<&'a Pinned> {
    pinned.iter().filter(|file| length(&folder.join(file.name)) != file.bytes).collect()
}

fn length(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |file| file.len())
}

fn fetch_files(base: &str, pinned: &[Pinned], folder: &Path, observer: Observer<'_>) -> Result<()> {
    if missing(pinned, folder).is_empty() {
        return Ok(());
    }
    files::create_private_folder(folder)?;
    let _lock = loop {
        observer.go_on()?;
        let lock = File::open(folder).and_then(|folder| Lock::acquire(folder, Duration::from_millis(100)));
        if let Some(lock) = lock.map_err(|cause| files::failure("lock", folder, &cause))? {
            break lock;
        }
    };
    // Another process may have fetched some meanwhile.
    let wanted = missing(pinned, folder);
    let (mut done, total) = (0, wanted.iter().map(|file| file.bytes).sum());
    let agent =
        net::client(REQUEST_DEADLINE).max_redirects(5).proxy(ureq::Proxy::try_from_env()).build().into();
    for file in wanted {
        let report = |bytes| {
            (observer.progress)(Progress::Downloading { bytes: done + bytes, total });
            observer.go_on()
        };
        let (url, part) = (format!("{base}/{}", file.name), folder.join(format!("{}.part", file.name)));
        Download { agent: &agent, url, file, part, report: &report }.finish(&folder.join(file.name))?;
        done += file.bytes;
    }
    Ok(())
}

struct Download<'a> {
    agent: &'a ureq::Agent,
    url: String,
    file: &'a Pinned,
    part: PathBuf,
    report: &'a dyn Fn(u64) -> Result<()>,
}

impl Download<'_> {
    fn finish(&self, path: &Path) -> Result<()> {
        while let had = length(&self.part)
            && had < self.file.bytes
        {
            match self.request(had) {
                Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
                outcome if length(&self.part) <= had => {
                    return outcome.and(Err(self.failure("the server sent too little")));
                }
                _ => {}
            }
        }
        let unwritable = |cause| files::failure("write", path, &cause);
        if self.checksum().map_err(unwritable)? != self.file.sha256 {
            fs::remove_file(&self.part).map_err(unwritable)?;
            return Err(self.failure("its checksum is wrong, so it was thrown away"));
        }
        File::open(&self.part).and_then(|part| part.sync_all()).map_err(unwritable)?;
        fs::rename(&self.part, path).map_err(unwritable)
    }

    fn request(&self, mut had: u64) -> Result<()> {
        let unwritable = |cause| files::failure("write", &self.part, &cause);
        let mut request = self.agent.get(&self.url).header("Accept-Encoding", "identity");
        if had > 0 {
            request = request.header("Range", format!("bytes={had}-"));
        }
        let mut response = request.call().map_err(|cause| self.failure(cause))?;
        match response.status().as_u16() {
            206 => {}
            200 => had = 0,
            status => {
                return Err(self
                    .failure(format!("the server answered with status {status}"))
                    .with_code(Some(status)));
            }
        }
        let mut part = files::open_private(&self.part).map_err(unwritable)?;
        part.set_len(had).map_err(unwritable)?;
        let mut body = response.body_mut().as_reader().take(self.file.bytes - had);
        let mut chunk = Vec::new();
        loop {
            (self.report)(had)?;
            chunk.clear();
            let read = body.by_ref().take(1 << 20).read_to_end(&mut chunk);
            part.write_all(&chunk).map_err(unwritable)?;
            match read.map_err(|cause| self.failure(cause))? {
                0 => return Ok(()),
                bytes => had += bytes as u64,
            }
        }
    }

    fn checksum(&self) -> io::Result<String> {
        let (mut part, mut hasher, mut chunk) = (File::open(&self.part)?, Sha256::new(), vec![0; 1 << 20]);
        while let bytes @ 1.. = part.read(&mut chunk)? {
            hasher.update(&chunk[..bytes]);
        }
        Ok(hex::encode(hasher.finalize()))
    }

    fn failure(&self, cause: impl std::fmt::Display) -> Error {
        Error::unavailable(format!(
            "Cannot download the speech model's {}: {cause}. Check the connection and run `homeport model fetch`, \
             or set `path` under [speech] in config.toml to a folder that holds a Whisper model.",
            self.file.name
        ))
    }
}
