//! Shortcuts: workflow files, iCloud links and Apple's `shortcuts` program.

pub mod workflow;

mod builds;
mod icloud;
mod program;

use std::path::PathBuf;
use std::time::Duration;

use homeport_core::shortcuts::{Build, Cancelled, Order, Published, Run, ShortcutSource};
use homeport_core::source::{Source, Status};
use homeport_core::{Error, Result};

use builds::Builds;
pub use icloud::ICloud;
use program::ShortcutsProgram;

pub const USUAL_PROGRAM: &str = "/usr/bin/shortcuts";
const NEEDS_A_MAC: &str = "Signing, listing and running shortcuts need a Mac. Run Homeport on one; here it can only \
                           fetch shortcuts and build unsigned ones.";

pub struct Shortcuts {
    builds: Builds,
    program: Option<ShortcutsProgram>,
    icloud: ICloud,
}

impl Shortcuts {
    /// Everything that it keeps goes into `folder`. Does no I/O.
    pub fn new(folder: PathBuf, program: Option<PathBuf>, icloud: ICloud) -> Self {
        Self { builds: Builds::new(folder), program: program.map(ShortcutsProgram::new), icloud }
    }

    fn program(&self) -> Result<&ShortcutsProgram> {
        self.program.as_ref().ok_or_else(|| Error::unavailable(NEEDS_A_MAC))
    }
}

impl Source for Shortcuts {
    fn status(&self) -> Status {
        self.program
            .as_ref()
            .map_or_else(|| Status::Unconfigured(NEEDS_A_MAC.into()), ShortcutsProgram::status)
    }
}

impl ShortcutSource for Shortcuts {
    fn build(&self, order: &Order<'_>, cancelled: Cancelled<'_>) -> Result<Build> {
        let unsigned = workflow::compile(order)?;
        self.builds.check_room(order)?;
        let sign = |program: &ShortcutsProgram| {
            program.sign(&builds::file_name(order.name), &unsigned, order.mode, cancelled)
        };
        let signed = self.program.as_ref().map(sign).transpose()?;
        self.builds.keep(order, &unsigned, signed.as_deref())
    }

    fn fetch(&self, link: &str, save: bool) -> Result<Published> {
        let record = self.icloud.record(link)?;
        let unsigned = self.icloud.unsigned(&record)?;
        let mut published = record.describe(unsigned.as_deref().and_then(workflow::decompile));
        if save {
            let signed = self.icloud.signed(&record)?;
            let keep = |extension, bytes: Option<Vec<u8>>| {
                bytes.map(|bytes| self.builds.keep_download(&record.id, extension, &bytes)).transpose()
            };
            published.saved_unsigned_path = keep("plist", unsigned)?;
            published.saved_signed_path = keep("shortcut", signed)?;
        }
        Ok(published)
    }

    fn attach(&self, stem: &str, published: &Published) -> Result<PathBuf> {
        self.builds.attach(stem, published)
    }

    fn shortcuts(&self, folder: Option<&str>) -> Result<Vec<String>> {
        // One word, so that a folder's name can never be read as an option.
        let folder = folder.map(|folder| format!("--folder-name={folder}"));
        self.program()?.list(["--show-identifiers"].into_iter().chain(folder.as_deref()))
    }

    fn folders(&self) -> Result<Vec<String>> {
        self.program()?.list(["--folders"])
    }

    fn run(
        &self,
        name: &str,
        input: Option<&str>,
        deadline: Duration,
        cancelled: Cancelled<'_>,
    ) -> Result<Run> {
        self.program()?.run(name, input, deadline, cancelled)
    }
}
