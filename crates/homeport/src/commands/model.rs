//! `homeport model`: downloads the speech model ahead of its first use.

use std::process::ExitCode;

use homeport_core::Result;
use homeport_core::recordings::{Observer, Progress};
use indicatif::{ProgressBar, ProgressStyle};

use crate::commands::say;
use crate::config::Config;
use crate::sources::models;

#[derive(clap::Args)]
pub struct Model {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Download the speech model that config.toml names, or resume its download
    Fetch,
}

impl Model {
    pub fn run(self, config: &Config) -> Result<ExitCode> {
        let Action::Fetch = self.action;
        let style =
            ProgressStyle::with_template("{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left");
        let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
        let progress = |progress| {
            if let Progress::Downloading { bytes, total } = progress {
                bar.set_length(total);
                bar.set_position(bytes);
            }
        };
        let fetched = models::whisper(config)?.fetch(Observer { progress: &progress, ..Observer::NONE });
        bar.finish_and_clear();
        say(format!("The speech model is ready in {}", fetched?.display()));
        Ok(ExitCode::SUCCESS)
    }
}
