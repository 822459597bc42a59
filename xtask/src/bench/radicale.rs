//! Radicale on loopback, holding a library's events and contacts.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use homeport_invented::{Result, write_file};
use serde_json::json;

use super::library::Library;
use super::python;

pub const USER: &str = "test";
pub const PASSWORD: &str = "test";
const AUTHORIZATION: &str = "Basic dGVzdDp0ZXN0";
/// Radicale would otherwise flush a cache file to the disk for each item that it first sees.
const START: &str = "import os; os.fsync = lambda _: None; from radicale.__main__ import run; run()";

pub struct Radicale {
    pub url: String,
    child: Child,
}

impl Radicale {
    /// Returns once Radicale has cached every item.
    pub fn start(library: &Library) -> Result<Radicale> {
        let (plan, mut collections) = (&library.plan, Vec::new());
        let storage = plan.root.join("radicale");
        for (source, tag) in [(plan.calendars(), "VCALENDAR"), (plan.contacts(), "VADDRESSBOOK")] {
            for collection in fs::read_dir(source)? {
                let collection = collection?;
                let name = collection.file_name().to_string_lossy().into_owned();
                let copy = storage.join("collection-root").join(USER).join(&name);
                let properties = json!({ "tag": tag, "D:displayname": name });
                write_file(&copy.join(".Radicale.props"), properties.to_string())?;
                for item in fs::read_dir(collection.path())? {
                    let item = item?;
                    if item.path().extension().is_some() {
                        // Not a hard link, which Homeport would have to check on every call.
                        fs::copy(item.path(), copy.join(item.file_name()))?;
                    }
                }
                collections.push(name);
            }
        }

        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
        let programs = python::environment(library.setup, "radicale==3.9.4", &[])?;
        let child = Command::new(programs.join("python"))
            .args(["-c", START, "--config=", "--auth-type", "none", "--server-hosts", &address])
            .arg("--storage-filesystem-folder")
            .arg(storage)
            .stderr(Stdio::null())
            .spawn()?;
        let mut radicale = Radicale { url: format!("http://{address}"), child };
        while TcpStream::connect(&address).is_err() {
            if let Some(status) = radicale.child.try_wait()? {
                return Err(format!("Radicale ended with {status}").into());
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        for name in collections {
            let request = ureq::head(format!("{}/{USER}/{name}/", radicale.url));
            request.header("Authorization", AUTHORIZATION).config().proxy(None).build().call()?;
        }
        Ok(radicale)
    }

    /// The `config.toml` for this account.
    pub fn config(&self) -> String {
        let account = format!(
            "source = \"dav\"\nurl = \"{}\"\nusername = \"{USER}\"\npassword_command = [\"echo\", \"{PASSWORD}\"]",
            self.url
        );
        format!("timezone = \"Europe/Lisbon\"\n[calendar]\n{account}\n[contacts]\n{account}\n")
    }
}

impl Drop for Radicale {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
