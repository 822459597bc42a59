//! `homeport model`.

#[derive(clap::Args)]
pub struct Model {}

impl Model {
    pub fn run(self, _: &crate::config::Config) -> homeport_core::Result<std::process::ExitCode> {
        Err(homeport_core::Error::unavailable("Not built yet."))
    }
}
