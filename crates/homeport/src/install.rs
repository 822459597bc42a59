//! Install.

#[derive(clap::Args)]
pub struct Install {}

impl Install {
    pub fn run(self, _: &std::path::Path) -> homeport_core::Result<std::process::ExitCode> {
        Err(homeport_core::Error::unavailable("Not built yet."))
    }
}

#[derive(clap::Args)]
pub struct Uninstall {}

impl Uninstall {
    pub fn run(self, _: &std::path::Path) -> homeport_core::Result<std::process::ExitCode> {
        Err(homeport_core::Error::unavailable("Not built yet."))
    }
}

#[derive(clap::Args)]
pub struct Grant {}

impl Grant {
    pub fn run(self, _: &std::path::Path) -> homeport_core::Result<std::process::ExitCode> {
        Err(homeport_core::Error::unavailable("Not built yet."))
    }
}

pub fn tailscale_status(_: &std::path::Path) -> homeport_core::source::Status {
    homeport_core::source::Status::NotProbed(String::new())
}
