//! A list of steps, which can be shown without being taken.

use std::fmt;
use std::fs;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpStream};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use homeport_core::{Error, Result};
use homeport_system::files;
use homeport_system::program::Program;

use crate::tailnet::cli::CLI_MODE;
use crate::terminal::{command_line, say};

/// Some steps wait for the owner to type their password into a dialog.
const STEP_TIMEOUT: Duration = Duration::from_secs(300);
const START_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Plan {
    steps: Vec<Step>,
    /// A folder that is removed at the end, whatever happens.
    pub scratch: Option<PathBuf>,
    /// Never printed.
    pub secret: Option<String>,
}

pub enum Step {
    Write(PathBuf, Vec<u8>),
    Copy {
        from: PathBuf,
        to: PathBuf,
    },
    Move {
        from: PathBuf,
        to: PathBuf,
    },
    Remove(PathBuf),
    /// A command, and what to do if it fails.
    Run(Vec<String>, &'static str),
    /// A command whose failure only means that there was nothing for it to do.
    Try(Vec<String>),
    /// Repeats a command for as long as it succeeds.
    AwaitFailure(Vec<String>),
    ExpectFreePort(u16),
    /// The service's port, and what to do if it does not come up.
    AwaitListener(u16, &'static str),
}

impl Plan {
    pub fn push(&mut self, step: Step) {
        self.steps.push(step);
    }

    pub fn extend(&mut self, steps: impl IntoIterator<Item = Step>) {
        self.steps.extend(steps);
    }

    pub fn run(&mut self, command: &[&str], advice: &'static str) {
        self.push(Step::Run(owned(command), advice));
    }

    /// Prints each step and, unless this is a dry run, executes it. Returns whether it did.
    pub fn execute(self, dry_run: bool) -> Result<bool> {
        let masked =
            |text: String| self.secret.iter().fold(text, |text, secret| text.replace(secret, "<prefix>"));
        let executed = self.steps.iter().try_for_each(|step| {
            say(masked(step.to_string()));
            if dry_run { Ok(()) } else { step.execute() }
        });
        if dry_run {
            say("\nThis was a dry run, so nothing changed.");
            return Ok(false);
        }
        let cleaned = self.scratch.as_deref().map_or(Ok(()), remove);
        executed.and(cleaned).map(|()| true).map_err(|error| {
            let message = masked(error.to_string());
            error.reworded(message)
        })
    }
}

impl Step {
    fn execute(&self) -> Result<()> {
        let create_parent = |path: &Path| path.parent().map_or(Ok(()), files::create_private_folder);
        match self {
            Step::Write(path, contents) => create_parent(path).and_then(|()| files::replace(path, contents)),
            Step::Copy { from, to } => {
                create_parent(to)?;
                fs::copy(from, to).map(drop).map_err(|cause| files::failure("write", to, &cause))
            }
            Step::Move { from, to } => {
                fs::rename(from, to).map_err(|cause| files::failure("write", to, &cause))
            }
            Step::Remove(path) => remove(path),
            Step::Run(command, advice) => output(command).map(drop).map_err(|error| {
                let message = format!("{error} {advice}");
                error.reworded(message)
            }),
            Step::Try(command) => output(command).map(drop).or(Ok(())),
            Step::AwaitFailure(command) => match wait_until(STEP_TIMEOUT, || output(command).is_err()) {
                true => Ok(()),
                false => {
                    Err(Error::unavailable("The running service has not stopped. Try again in a minute."))
                }
            },
            Step::ExpectFreePort(port) if has_listener(*port) => Err(Error::conflict(format!(
                "Another program is using port {port}, so nothing was changed. Stop it, or choose another port \
                 with --port."
            ))),
            Step::ExpectFreePort(_) => Ok(()),
            Step::AwaitListener(port, _) if wait_until(START_TIMEOUT, || has_listener(*port)) => Ok(()),
            Step::AwaitListener(port, advice) => Err(Error::unavailable(format!(
                "The service is installed, but it is not listening on port {port} after {} seconds. {advice}",
                START_TIMEOUT.as_secs()
            ))),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |command: &[String]| command_line(command.iter().map(String::as_str));
        match self {
            Step::Write(path, _) => write!(f, "write   {}", path.display()),
            Step::Copy { from, to } => write!(f, "copy    {} to {}", from.display(), to.display()),
            Step::Move { from, to } => write!(f, "move    {} to {}", from.display(), to.display()),
            Step::Remove(path) => write!(f, "remove  {}", path.display()),
            Step::Run(command, _) | Step::Try(command) => write!(f, "run     {}", line(command)),
            Step::AwaitFailure(command) => write!(f, "wait    until {} fails", line(command)),
            Step::ExpectFreePort(port) => write!(f, "check   that port {port} is free"),
            Step::AwaitListener(port, _) => write!(f, "wait    until the service listens on port {port}"),
        }
    }
}

/// What a command prints, if it succeeds.
pub fn output(command: &[impl AsRef<str>]) -> Result<String> {
    let name = command[0].as_ref();
    let mut program = Program::new(name, command[1..].iter().map(AsRef::as_ref));
    program.deadline = STEP_TIMEOUT;
    program.command.env(CLI_MODE, "1");
    let finished = program.run()?;
    if finished.exit_code != Some(0) {
        let complaint = String::from_utf8_lossy(&finished.stderr);
        return Err(Error::unavailable(format!(
            "{name} failed: {}.",
            complaint.trim().trim_end_matches('.')
        ))
        .with_code(finished.exit_code));
    }
    Ok(String::from_utf8_lossy(&finished.stdout).into_owned())
}

/// Returns false if the time ran out first.
pub fn wait_until(timeout: Duration, is_true: impl Fn() -> bool) -> bool {
    let started = Instant::now();
    while !is_true() {
        if started.elapsed() > timeout {
            return false;
        }
        std::thread::sleep(Duration::from_millis(200));
    }
    true
}

pub fn owned(command: &[&str]) -> Vec<String> {
    command.iter().map(|word| word.to_string()).collect()
}

/// Service files and plans hold paths as UTF-8.
pub fn text(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| Error::invalid(format!("{} is not valid UTF-8. Rename it.", path.display())))
}

fn has_listener(port: u16) -> bool {
    TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, port).into(), Duration::from_secs(1)).is_ok()
}

fn remove(path: &Path) -> Result<()> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(files::failure("remove", path, &cause)),
        _ => Ok(()),
    }
}
