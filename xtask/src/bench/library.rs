//! An invented library, and state folders that serve it.

use std::path::{Path, PathBuf};
use std::process::Command;

use homeport_invented::{ANA, Person, Plan, Result, Size, sentence, title, write_file};
use homeport_testkit::Home;
use jiff::{Timestamp, ToSpan, ZonedDateTime, tz::TimeZone};
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use super::{Setup, stand_ins, succeed};

pub const DEVICES: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Scale {
    Small,
    Large,
    Tenfold,
}

pub struct Library<'a> {
    pub setup: &'a Setup,
    pub scale: Scale,
    pub plan: Plan,
    /// Stands in for the language model and iCloud.
    server: String,
    _folder: TempDir,
}

impl<'a> Library<'a> {
    pub fn new(setup: &'a Setup, scale: Scale) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let plan = write(folder.path(), scale, setup.seed)?;
        // Otherwise the first timed write would wait for all of this to reach the disk.
        succeed(&mut Command::new("sync"))?;
        Ok(Library { setup, scale, plan, server: stand_ins::serve(), _folder: folder })
    }

    /// Notes come from Apple's database.
    pub fn home(&self) -> Home {
        self.home_with(&self.plan.config())
    }

    /// Notes come from the Markdown folder, which can be written to off a Mac.
    pub fn writable_home(&self) -> Home {
        let path = |path: PathBuf| json!(path).to_string();
        let config = self.plan.config().replace("source = \"apple\"", "source = \"folder\"");
        self.home_with(&config.replace(&path(self.plan.note_store()), &path(self.plan.root.join("markdown"))))
    }

    pub fn home_with(&self, config: &str) -> Home {
        let home = Home::new(&self.setup.binary).env("HOMEPORT_LLM_URL", &self.server);
        home.program("shortcuts.sh", stand_ins::SHORTCUTS);
        home.config(&format!(
            "{config}\n[shortcuts]\nprogram = \"shortcuts.sh\"\nicloud_url = \"{}\"",
            self.server
        ));
        let node = |device| json!({ "address": address(device), "scopes": ["read", "write", "message"] });
        let nodes: Map<_, _> =
            (0..DEVICES).map(|device| (format!("device-{device}"), node(device))).collect();
        home.policy(json!({
            "nodes": nodes,
            "allowedRecipients": [Person::number(ANA).phone],
            "allowedShortcuts": ["Echo"],
            "deletionsPerHour": 1_000_000,
        }));
        home
    }

    /// What the jobs' templates may name.
    pub fn facts(&self) -> Value {
        let day = |days: i32| (self.plan.now.date() + days.days()).to_string();
        let ana = Person::number(ANA);
        json!({ "today": day(0), "tomorrow": day(1), "weekEnd": day(6), "ana": ana.name(), "phone": ana.phone })
    }
}

/// Writes a library that stays, with a `config.toml` that serves it.
#[derive(clap::Args)]
pub struct Keep {
    /// A new folder, to be used as HOMEPORT_HOME
    folder: PathBuf,
    #[arg(long, default_value = "large")]
    scale: Scale,
}

impl Keep {
    pub fn run(self) -> Result<()> {
        let folder = std::path::absolute(self.folder)?;
        std::fs::create_dir(&folder).map_err(|cause| format!("cannot make {}: {cause}", folder.display()))?;
        write_file(&folder.join("config.toml"), write(&folder, self.scale, fastrand::u64(..))?.config())
    }
}

fn write(root: &Path, scale: Scale, seed: u64) -> Result<Plan> {
    let size = match scale {
        Scale::Small => Size::SMALL,
        Scale::Large => Size::LARGE,
        Scale::Tenfold => Size::LARGE.times(10),
    };
    let now = ZonedDateTime::new(Timestamp::now(), TimeZone::get("Europe/Lisbon")?);
    let plan = Plan { root: root.into(), now, seed, size };
    std::thread::scope(|scope| {
        let markdown = scope.spawn(|| write_markdown(&plan));
        plan.write().and(markdown.join().expect("no panic"))
    })?;
    Ok(plan)
}

/// The tailnet address that a device's requests claim in `X-Forwarded-For`.
pub fn address(device: usize) -> String {
    format!("100.64.0.{}", device + 2)
}

fn write_markdown(plan: &Plan) -> Result<()> {
    let mut random = plan.random("markdown");
    (0..plan.size.notes).try_for_each(|index| {
        let folder = ["Notes", "Work", "Home", "Travel"][index % 4];
        let path = plan.root.join(format!("markdown/{folder}/{} {index}.md", title(&mut random)));
        let paragraphs: Vec<_> = (0..random.usize(4..72)).map(|_| sentence(&mut random, 26)).collect();
        write_file(&path, paragraphs.join("\n\n"))
    })
}
