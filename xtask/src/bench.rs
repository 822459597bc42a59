//! `cargo xtask bench`. A wrong answer fails the run; a missed goal is only marked.

mod jobs;
mod library;
mod load;
mod measure;
mod peers;
mod python;
mod radicale;
mod stand_ins;
mod tokens;
mod tools;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use homeport_invented::Result;

pub use library::Keep;
use library::{Library, Scale};

#[derive(clap::Args)]
pub struct Bench {
    /// What to measure [default: everything]
    parts: Vec<Part>,
    /// The small library and few rounds; by default only the parts that need nothing installed
    #[arg(long)]
    quick: bool,
    /// The libraries of `tools`; tenfold needs 5 GB of disk [default: small,large]
    #[arg(long, value_delimiter = ',')]
    scales: Vec<Scale>,
    /// Repeat an earlier run's libraries [default: random]
    #[arg(long)]
    seed: Option<u64>,
    /// The program to time [default: a fresh release build]
    #[arg(long)]
    binary: Option<PathBuf>,
    /// Where Python environments and models are kept between runs [default: target/tools]
    #[arg(long, env = "TOOLS")]
    tools: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// Beside four other MCP servers; needs Python 3.12 or later
    Peers,
    /// The size of tools/list and of typical results
    Tokens,
    /// Every tool, through every transport, warm and cold
    Tools,
    /// 32 clients at once; needs what .ci/setup/speech.sh installs
    Load,
    /// Transcription beside faster-whisper; needs the same
    Speech,
}

pub struct Setup {
    binary: PathBuf,
    tools: PathBuf,
    seed: u64,
    quick: bool,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        let started = Instant::now();
        let setup = Setup {
            binary: std::path::absolute(self.binary.map_or_else(build, Ok)?)?,
            tools: std::path::absolute(self.tools.unwrap_or_else(|| project().join("target/tools")))?,
            seed: self.seed.unwrap_or_else(|| fastrand::u32(..).into()),
            quick: self.quick,
        };
        let wants = |part| match self.parts.is_empty() {
            true => !self.quick || !matches!(part, Part::Peers | Part::Speech),
            false => self.parts.contains(&part),
        };
        let cores = std::thread::available_parallelism()?;
        println!("Seed {}, {cores} cores, {} {}.", setup.seed, env::consts::OS, env::consts::ARCH);

        let scale = if self.quick { Scale::Small } else { Scale::Large };
        if [Part::Peers, Part::Tokens, Part::Load].into_iter().any(wants) {
            let library = Library::new(&setup, scale)?;
            // The load goes last, because it adds messages.
            let parts: [(_, fn(&Library) -> _); _] =
                [(Part::Peers, peers::run), (Part::Tokens, tokens::run), (Part::Load, load::run)];
            parts.iter().filter(|(part, _)| wants(*part)).try_for_each(|(_, run)| run(&library))?;
        }
        if wants(Part::Tools) {
            let scales = match (self.scales.is_empty(), self.quick) {
                (false, _) => self.scales,
                (true, true) => vec![Scale::Small],
                (true, false) => vec![Scale::Small, Scale::Large],
            };
            scales.into_iter().try_for_each(|scale| tools::run(&Library::new(&setup, scale)?))?;
        }
        if wants(Part::Speech) {
            speech(&setup)?;
        }
        println!("\nEvery answer was right. The run took {} s.", started.elapsed().as_secs());
        Ok(())
    }
}

impl Setup {
    fn speech_models(&self) -> PathBuf {
        self.tools.join("speech-models")
    }
}

fn speech(setup: &Setup) -> Result<()> {
    // faster-whisper cannot open audio with av 19.
    let beside = ["av==18.1.1", "ctranslate2==4.9.5", "safetensors==0.8.0", python::TOKENIZERS];
    let programs = python::environment(setup, "faster-whisper==1.2.1", &beside)?;
    println!("\n## Transcription\n");
    let mut script = Command::new(programs.join("python"));
    script
        .arg(project().join("bench/speech.py"))
        .args(["--seed", &setup.seed.to_string(), "--binary"])
        .arg(&setup.binary);
    succeed(script.arg("--models").arg(setup.speech_models()))
}

fn build() -> Result<PathBuf> {
    succeed(crate::dist::cargo().args(["build", "--release", "--locked"]).current_dir(project()))?;
    Ok(env::current_exe()?.with_file_name("../release/homeport"))
}

fn project() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status().map_err(|cause| format!("cannot start {command:?}: {cause}"))?;
    status.success().then_some(()).ok_or_else(|| format!("{command:?} ended with {status}").into())
}
