//! The one error type: a kind for code to act on, and prose that names the cause and the next step.

use std::fmt;
use std::panic::Location;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    /// The line that made it. Logs name this in place of the message, which may quote personal text.
    origin: &'static Location<'static>,
    /// What the system, a server or SQLite answered.
    code: Option<i64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The caller's input is wrong.
    Invalid,
    NotFound,
    /// Someone else changed the item meanwhile.
    Conflict,
    /// The policy, a missing permission or a read-only source forbids it.
    Denied,
    /// A source, file, server or program cannot be used right now.
    Unavailable,
    /// The owner has not set it up, or has not started it.
    Absent,
    /// An outside call gave no answer, so a write may or may not have happened.
    OutcomeUnknown,
    Cancelled,
}

impl ErrorKind {
    /// As logs and audit lines spell it.
    pub fn name(self) -> &'static str {
        match self {
            ErrorKind::Invalid => "invalid",
            ErrorKind::NotFound => "notFound",
            ErrorKind::Conflict => "conflict",
            ErrorKind::Denied => "denied",
            ErrorKind::Unavailable => "unavailable",
            ErrorKind::Absent => "absent",
            ErrorKind::OutcomeUnknown => "outcomeUnknown",
            ErrorKind::Cancelled => "cancelled",
        }
    }
}

impl Error {
    #[track_caller]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), origin: Location::caller(), code: None }
    }

    #[track_caller]
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    #[track_caller]
    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    #[track_caller]
    pub fn conflict(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Conflict, message)
    }

    #[track_caller]
    pub fn denied(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Denied, message)
    }

    #[track_caller]
    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unavailable, message)
    }

    #[track_caller]
    pub fn absent(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Absent, message)
    }

    #[track_caller]
    pub fn outcome_unknown(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::OutcomeUnknown, message)
    }

    #[track_caller]
    pub fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, "The call was cancelled.")
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Puts what was being done in front of the cause.
    #[must_use]
    pub fn context(self, doing: impl fmt::Display) -> Self {
        let message = format!("{doing}: {}", self.message);
        self.reworded(message)
    }

    /// The same failure in other words.
    #[must_use]
    pub fn reworded(self, message: impl Into<String>) -> Self {
        Self { message: message.into(), ..self }
    }

    /// Adds an errno, an HTTP status or the like, for the log.
    #[must_use]
    pub fn with_code(self, code: Option<impl Into<i64>>) -> Self {
        Self { code: code.map(Into::into), ..self }
    }

    pub fn code(&self) -> Option<i64> {
        self.code
    }

    /// Such as `open-data/src/store/folder.rs:88`.
    pub fn origin(&self) -> String {
        let file = self.origin.file();
        format!("{}:{}", file.rsplit_once("crates/").map_or(file, |(_, rest)| rest), self.origin.line())
    }

    /// Logs a failure that no caller is told of. `doing` is a literal, so that it cannot hold personal text.
    pub fn log(&self, doing: &'static str) {
        let (kind, code, origin) = (self.kind.name(), self.code, self.origin());
        match self.kind {
            ErrorKind::Absent | ErrorKind::Cancelled => tracing::debug!(kind, origin, "{doing} failed"),
            _ => tracing::warn!(kind, code, origin, "{doing} failed"),
        }
    }
}

impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, &self.message) == (other.kind, &other.message)
    }
}

impl Eq for Error {}

/// For work that goes on without a result that failed.
pub trait OrLog<T> {
    /// Like [`Result::ok`], but the failure is [logged](Error::log).
    fn or_log(self, doing: &'static str) -> Option<T>;
}

impl<T> OrLog<T> for Result<T> {
    fn or_log(self, doing: &'static str) -> Option<T> {
        self.inspect_err(|error| error.log(doing)).ok()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
