//! Shortcuts, and the trait for whatever builds, fetches and runs them.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::Result;
use crate::source::Source;

/// Whether the caller has given up.
pub type Cancelled<'a> = &'a dyn Fn() -> bool;

pub trait ShortcutSource: Source {
    /// Writes the workflow, signed where that is possible. A failure leaves an earlier build as it was.
    fn build(&self, order: &Order<'_>, cancelled: Cancelled<'_>) -> Result<Build>;

    /// Downloads the shortcut behind an iCloud link and, if `save`, keeps its files.
    fn fetch(&self, link: &str, save: bool) -> Result<Published>;

    /// Records the link in a build's manifest, and returns the manifest's path.
    fn attach(&self, stem: &str, published: &Published) -> Result<PathBuf>;

    /// Lines of `Name (identifier)`.
    fn shortcuts(&self, folder: Option<&str>) -> Result<Vec<String>>;

    fn folders(&self) -> Result<Vec<String>>;

    fn run(
        &self,
        name: &str,
        input: Option<&str>,
        deadline: Duration,
        cancelled: Cancelled<'_>,
    ) -> Result<Run>;
}

/// A workflow as JSON, in which values that JSON lacks are tagged strings.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Workflow {
    /// Each has `identifier`, and perhaps `parameters` and `extra`.
    pub actions: Vec<Map<String, Value>>,
    /// Every other top-level key, under Apple's name.
    pub properties: Map<String, Value>,
}

#[derive(Debug, Clone)]
pub struct Order<'a> {
    pub name: &'a str,
    pub workflow: Workflow,
    /// These three win over the workflow's properties.
    pub glyph: Option<i64>,
    pub color: Option<i64>,
    pub input_classes: Option<Vec<String>>,
    /// Who may import it: `anyone` or `people-who-know-me`.
    pub mode: &'a str,
    pub overwrite: bool,
}

#[derive(Debug, Clone)]
pub struct Build {
    pub stem: String,
    /// Of the signed file if there is one, else of the unsigned.
    pub bytes: usize,
    pub sha256: String,
    pub signed_path: Option<PathBuf>,
    pub unsigned_path: PathBuf,
    pub manifest_path: PathBuf,
}

#[derive(Debug, Clone)]
pub struct Published {
    pub id: String,
    pub url: String,
    pub name: Option<String>,
    pub signing_status: Option<String>,
    pub record_type: Option<String>,
    pub signed_bytes: Option<u64>,
    pub certificate_expires: Option<Timestamp>,
    /// `None` if the record has none that can be read.
    pub workflow: Option<Workflow>,
    pub saved_unsigned_path: Option<PathBuf>,
    pub saved_signed_path: Option<PathBuf>,
}

#[derive(Debug, Clone)]
pub struct Run {
    /// `None` if a signal ended it.
    pub exit_code: Option<i32>,
    pub output: String,
    pub is_output_cut: bool,
    pub stderr: String,
}
