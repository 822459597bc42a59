//! `homeport account`.

#[derive(clap::Args)]
pub struct Account {}

impl Account {
    pub fn run(self, _: &std::path::Path) -> homeport_core::Result<std::process::ExitCode> {
        Err(homeport_core::Error::unavailable("Not built yet."))
    }
}
