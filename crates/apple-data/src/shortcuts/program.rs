//! Drives Apple's `shortcuts` program, which can hang and so always runs under a deadline.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use homeport_core::shortcuts::{Cancelled, Run};
use homeport_core::source::Status;
use homeport_core::text::first_chars;
use homeport_core::{Error, ErrorKind, Result};
use homeport_system::files;
use homeport_system::program::Program;
use tempfile::TempDir;

const SIGNED_MAGIC: &[u8] = b"AEA1";
const MAX_SIGNED_BYTES: u64 = 64 << 20;
const MAX_OUTPUT_BYTES: usize = 64 << 10;
const MAX_STDERR_CHARS: usize = 4_000;

pub struct ShortcutsProgram {
    path: PathBuf,
}

impl ShortcutsProgram {
    pub fn new(path: PathBuf) -> Self {
        Self { path }
    }

    pub fn status(&self) -> Status {
        let path = self.path.display();
        match self.path.is_file() {
            true => Status::Ok(format!("using {path}")),
            false => Status::Unavailable(format!("{path} is missing. It comes with macOS 12 and later.")),
        }
    }

    pub fn sign(
        &self,
        file_name: &str,
        unsigned: &[u8],
        mode: &str,
        cancelled: Cancelled<'_>,
    ) -> Result<Vec<u8>> {
        let scratch = scratch()?;
        let [input, output] =
            ["wflow", "shortcut"].map(|extension| scratch.path().join(format!("{file_name}.{extension}")));
        write(&input, unsigned)?;
        let mut program = Program::new(&self.path, ["sign", "--mode", mode]);
        program.command.arg("--input").arg(&input).arg("--output").arg(&output);
        program.deadline = Duration::from_secs(90);
        let finished = program.run_until(cancelled).map_err(changed_nothing)?;
        // What it printed stays out: the result of a build is trusted, and that text is not ours.
        let next = "Check that this Mac is online and signed in to iCloud, then build again.";
        if finished.exit_code != Some(0) {
            let status = finished.exit_code.map_or("a signal".to_owned(), |code| format!("status {code}"));
            return Err(Error::unavailable(format!(
                "Signing ended with {status}, so nothing was built. {next}"
            )));
        }
        files::read(&output, MAX_SIGNED_BYTES)?.filter(|signed| signed.starts_with(SIGNED_MAGIC)).ok_or_else(
            || {
                Error::unavailable(format!(
                    "Signing gave no signed shortcut (AEA1), so nothing was built. {next}"
                ))
            },
        )
    }

    pub fn list<'a>(&self, options: impl IntoIterator<Item = &'a str>) -> Result<Vec<String>> {
        let finished =
            Program::new(&self.path, ["list"].into_iter().chain(options)).run().map_err(changed_nothing)?;
        if finished.exit_code != Some(0) {
            let said = stderr_text(&finished.stderr);
            return Err(Error::unavailable(format!(
                "Shortcuts could not make the list. Check the folder's name, or open Shortcuts once. It said: {said}"
            )));
        }
        let listing = String::from_utf8_lossy(&finished.stdout);
        Ok(listing.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned).collect())
    }

    pub fn run(
        &self,
        name: &str,
        input: Option<&str>,
        deadline: Duration,
        cancelled: Cancelled<'_>,
    ) -> Result<Run> {
        let scratch = scratch()?;
        let [input_path, output_path] = ["input.txt", "output.txt"].map(|name| scratch.path().join(name));
        let mut program = Program::new(&self.path, ["run"]);
        if let Some(input) = input {
            write(&input_path, input.as_bytes())?;
            program.command.arg("--input-path").arg(&input_path);
        }
        program.command.arg("--output-path").arg(&output_path).args(["--", name]);
        (program.deadline, program.max_output_bytes) = (deadline, MAX_OUTPUT_BYTES + 1);
        let finished = program.run_until(cancelled).map_err(|error| match error.kind() {
            ErrorKind::Cancelled => {
                Error::outcome_unknown("The shortcut was stopped part way. Check what it did.")
            }
            _ => error,
        })?;

        let mut output = Vec::new();
        let read = File::open(&output_path)
            .and_then(|file| file.take(MAX_OUTPUT_BYTES as u64 + 1).read_to_end(&mut output));
        if !read.is_ok_and(|bytes| bytes > 0) {
            output = finished.stdout;
        }
        let output = String::from_utf8_lossy(&output);
        let kept = &output[..output.floor_char_boundary(MAX_OUTPUT_BYTES)];
        Ok(Run {
            exit_code: finished.exit_code,
            is_output_cut: kept.len() < output.len(),
            output: kept.to_owned(),
            stderr: stderr_text(&finished.stderr),
        })
    }
}

/// For a run that only reads or writes scratch files, whose outcome after a timeout is therefore not unknown.
fn changed_nothing(error: Error) -> Error {
    if error.kind() == ErrorKind::OutcomeUnknown { Error::unavailable(error.to_string()) } else { error }
}

fn stderr_text(bytes: &[u8]) -> String {
    first_chars(String::from_utf8_lossy(bytes).trim(), MAX_STDERR_CHARS).to_owned()
}

fn scratch() -> Result<TempDir> {
    let owner_only = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    let made = tempfile::Builder::new().prefix("homeport-").permissions(owner_only).tempdir();
    made.map_err(|cause| files::failure("write in", &std::env::temp_dir(), &cause))
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    std::fs::write(path, bytes).map_err(|cause| files::failure("write", path, &cause))
}
