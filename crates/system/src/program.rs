//! Runs another program under a deadline, and ends everything that it started.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

use homeport_core::{Error, Result};
use rustix::process::{Pid, Signal, kill_process_group};

static LAUNCHER: OnceLock<Vec<PathBuf>> = OnceLock::new();

/// From now on every program is started as `launcher… program arguments…`. On a Mac the launcher gives up
/// Homeport's privacy grants first, so that no child inherits them.
pub fn launch_through(launcher: Vec<PathBuf>) {
    LAUNCHER.get_or_init(|| launcher);
}

pub struct Program {
    name: String,
    pub command: Command,
    pub input: Vec<u8>,
    pub deadline: Duration,
    /// Of each output stream. The rest is read and dropped.
    pub max_output_bytes: usize,
}

pub struct Finished {
    /// `None` if a signal ended it.
    pub exit_code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Program {
    pub fn new<S: AsRef<OsStr>>(program: impl AsRef<OsStr>, arguments: impl IntoIterator<Item = S>) -> Self {
        let mut command = match LAUNCHER.get().and_then(|launcher| launcher.split_first()) {
            Some((launcher, options)) => {
                let mut command = Command::new(launcher);
                command.args(options).arg(&program);
                command
            }
            None => Command::new(&program),
        };
        command.args(arguments);
        let name = program.as_ref().to_string_lossy().into_owned();
        Self {
            name,
            command,
            input: Vec::new(),
            deadline: Duration::from_secs(30),
            max_output_bytes: 8 << 20,
        }
    }

    pub fn run(self) -> Result<Finished> {
        self.run_until(&|| false)
    }

    pub fn run_until(mut self, cancelled: &dyn Fn() -> bool) -> Result<Finished> {
        let name = &self.name;
        let failed = |cause: io::Error| {
            Error::unavailable(format!("Cannot run {name}: {cause}. Check that it is installed."))
        };
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        let mut child = self.command.spawn().map_err(failed)?;
        let (stdin, input) = (child.stdin.take(), self.input);
        std::thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(&input)));
        let stdout = collect(child.stdout.take(), self.max_output_bytes);
        let stderr = collect(child.stderr.take(), self.max_output_bytes);

        let started = Instant::now();
        let status = loop {
            if let Some(status) = child.try_wait().map_err(failed)? {
                break status;
            }
            if cancelled() {
                end_group(&mut child);
                return Err(Error::cancelled());
            }
            if started.elapsed() > self.deadline {
                end_group(&mut child);
                let seconds = self.deadline.as_secs();
                return Err(Error::outcome_unknown(format!(
                    "{name} did not finish within {seconds} seconds and was stopped. Check what it did before trying again."
                )));
            }
            std::thread::sleep(Duration::from_millis(2));
        };
        Ok(Finished { exit_code: status.code(), stdout: drain(&stdout), stderr: drain(&stderr) })
    }
}

fn end_group(child: &mut Child) {
    let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    let _ = child.wait();
}

fn collect(stream: Option<impl Read + Send + 'static>, max_bytes: usize) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let Some(mut stream) = stream else { return };
        let (mut buffer, mut room) = ([0; 16 << 10], max_bytes);
        while let Ok(read @ 1..) = stream.read(&mut buffer) {
            let kept = read.min(room);
            room -= kept;
            if kept > 0 && sender.send(buffer[..kept].to_vec()).is_err() {
                return;
            }
        }
    });
    receiver
}

/// A helper that the program left running, such as a key agent, may hold the pipe open, so the wait is short.
fn drain(stream: &mpsc::Receiver<Vec<u8>>) -> Vec<u8> {
    let deadline = Instant::now() + Duration::from_secs(1);
    std::iter::from_fn(|| stream.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok())
        .flatten()
        .collect()
}
