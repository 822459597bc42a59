//! Drives the real binary from tests and benchmarks.

mod daemon;
mod home;
mod llama;
pub mod mock;
mod session;
pub mod smtp;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::Value;

pub use daemon::{Daemon, HttpReply};
pub use home::Home;
pub use llama::Llama;
pub use session::{Session, ToolReply};

/// A fresh [`Home`] for the binary under test.
#[macro_export]
macro_rules! home {
    () => {
        $crate::Home::new(env!("CARGO_BIN_EXE_homeport"))
    };
}

/// A path in the folder of outside sample files, which `HOMEPORT_FIXTURES` names.
pub fn fixtures(relative: &str) -> PathBuf {
    let beside_project = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/fixtures");
    let path =
        std::env::var_os("HOMEPORT_FIXTURES").map_or_else(beside_project, PathBuf::from).join(relative);
    assert!(
        path.exists(),
        "{} is missing: set HOMEPORT_FIXTURES to the folder of sample files",
        path.display()
    );
    path
}

/// A variable that a script in `.ci/setup` exports.
pub fn required_variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run this test through .ci/external"))
}

/// The limit only keeps a failure from hanging.
#[track_caller]
pub fn wait_for<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        match found() {
            Some(value) => return value,
            None => assert!(started.elapsed() < Duration::from_secs(120), "gave up waiting: {what}"),
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// One key of every row, as a JSON array.
#[track_caller]
pub fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

/// One text of every row. Records leave out an empty list, so an absent one has no rows.
pub fn text_column<'a>(rows: &'a Value, key: &str) -> Vec<&'a str> {
    rows.as_array().into_iter().flatten().map(|row| row[key].as_str().unwrap()).collect()
}
