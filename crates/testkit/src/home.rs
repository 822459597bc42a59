//! A temporary state folder and the commands that run in it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

use crate::{Daemon, Session, ToolReply};

/// Runs in UTC with the US region unless told otherwise, and reaches nothing outside its own folder.
pub struct Home {
    binary: PathBuf,
    root: TempDir,
    variables: BTreeMap<String, OsString>,
}

impl Home {
    pub fn new(binary: impl Into<PathBuf>) -> Home {
        let root = tempfile::tempdir().unwrap();
        let home = Home { binary: binary.into(), root, variables: BTreeMap::new() };
        fs::create_dir(home.path("")).unwrap();
        home.config("");
        let (user_home, state) = (home.root.path().to_owned(), home.path(""));
        home.env("HOME", user_home)
            .env("HOMEPORT_HOME", state)
            .env("HOMEPORT_LOG", "off")
            .env("TZ", "UTC")
            .env("LC_ALL", "en_US.UTF-8")
            // Port 0 is nobody's, so a test without a model of its own fails at once.
            .env("HOMEPORT_LLM_URL", "http://127.0.0.1:0/v1/chat/completions")
    }

    #[must_use]
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Home {
        self.variables.insert(name.to_owned(), value.as_ref().to_owned());
        self
    }

    /// A path in the state folder.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.path().join("state").join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// Writes a script that can be run.
    pub fn program(&self, relative: &str, script: &str) {
        fs::set_permissions(self.write(relative, script), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Writes `config.toml`. Apps that it leaves out use their default folders, on a Mac too.
    pub fn config(&self, toml: &str) -> &Home {
        let unset = ["calendar", "reminders", "contacts", "notes"]
            .into_iter()
            .filter(|app| !toml.contains(&format!("[{app}]")));
        let folders: String = unset.map(|app| format!("\n[{app}]\nsource = \"folder\"\n")).collect();
        self.write("config.toml", format!("{toml}\n{folders}"));
        self
    }

    pub fn policy(&self, policy: Value) -> &Home {
        self.write("policy.json", policy.to_string());
        self
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.binary);
        for inherited in [
            "LANGUAGE",
            "XDG_DATA_HOME",
            "XDG_CONFIG_HOME",
            "HOMEPORT_HTTP_PORT",
            "HOMEPORT_RAW",
            "HOMEPORT_AUTO_ROUTE",
        ] {
            command.env_remove(inherited);
        }
        command.envs(&self.variables);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.command().args(arguments).output().unwrap()
    }

    /// One `homeport call`.
    pub fn call(&self, tool: &str, arguments: Value) -> ToolReply {
        let output = self.run(&["call", tool, &arguments.to_string()]);
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        ToolReply { text: text.trim_end().to_owned(), is_error: !output.status.success() }
    }

    /// An initialised MCP session on stdio.
    pub fn session(&self) -> Session {
        Session::start(self.command(), None)
    }

    /// A session whose owner gives this answer to every approval.
    pub fn session_with_owner(&self, approves: bool) -> Session {
        Session::start(self.command(), Some(approves))
    }

    /// `homeport serve`, on a free port.
    pub fn daemon(&self) -> Daemon {
        // A Mac with other login accounts serves only behind a path prefix.
        let prefix = "0".repeat(32);
        if cfg!(target_os = "macos") && !self.path("http-prefix").exists() {
            self.write("http-prefix", &prefix);
        }
        let mut daemon = Daemon::start(self.command());
        if fs::read_to_string(self.path("http-prefix")).is_ok_and(|written| written == prefix) {
            daemon.url = daemon.url.replace("/mcp", &format!("/{prefix}/mcp"));
        }
        daemon
    }

    pub fn audit(&self) -> Vec<Value> {
        let log = fs::read_to_string(self.path("homeport-audit.log")).unwrap_or_default();
        log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Every file under a folder of the state folder, by relative path.
    pub fn files(&self, relative: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        fn walk(root: &Path, folder: &Path, files: &mut BTreeMap<PathBuf, Vec<u8>>) {
            for path in fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()) {
                if path.is_dir() {
                    walk(root, &path, files);
                } else if let Ok(bytes) = fs::read(&path) {
                    files.insert(path.strip_prefix(root).unwrap().to_owned(), bytes);
                }
            }
        }
        let (root, mut files) = (self.path(relative), BTreeMap::new());
        walk(&root, &root, &mut files);
        files
    }
}
