//! The real daemon as a child process, called as `tailscale serve` would call it.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::Duration;

use homeport_core::{Error, Result};
use homeport_gate::{Outcome, Reply};
use homeport_system::{files, net};
use serde_json::{Value, json};

use crate::endpoint::{new_prefix, prefix_file};

pub struct Daemon {
    child: Child,
    /// Kept open, or the daemon could not log.
    log: BufReader<ChildStderr>,
    url: String,
    agent: ureq::Agent,
}

impl Daemon {
    pub fn start(home: &Path) -> Result<Daemon> {
        let failed = |cause| Error::unavailable(format!("Cannot start the daemon: {cause}."));
        // With a prefix the daemon starts whatever accounts and Tailscale this machine has.
        let (prefix, prefix_file) = (new_prefix(), prefix_file(home));
        files::replace(&prefix_file, prefix.as_bytes())?;
        let mut command = Command::new(std::env::current_exe().map_err(failed)?);
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("HOMEPORT_"))
        {
            command.env_remove(name);
        }
        command
            .env("HOMEPORT_HOME", home)
            .args(["serve", "--port", "0"])
            .stdin(Stdio::null())
            .stderr(Stdio::piped());
        let mut child = command.spawn().map_err(failed)?;
        let log = BufReader::new(child.stderr.take().expect("it was piped"));
        let mut daemon = Daemon {
            child,
            log,
            url: String::new(),
            agent: net::client(Duration::from_secs(60)).build().into(),
        };
        let mut printed = String::new();
        while !printed.contains("http://") && daemon.log.read_line(&mut printed).map_err(failed)? > 0 {}
        // The daemon has read it, and a later `homeport serve` on this library should answer at /mcp.
        std::fs::remove_file(&prefix_file).map_err(|cause| files::failure("remove", &prefix_file, &cause))?;
        let url = printed.split_whitespace().find(|word| word.starts_with("http://"));
        daemon.url = url
            .ok_or_else(|| Error::unavailable(format!("The daemon did not start: {printed}")))?
            .replace("/mcp", &format!("/{prefix}/mcp"));
        Ok(daemon)
    }

    /// The HTTP status and body for a call from the device at `address`.
    pub fn post(&self, address: &str, tool: &str, arguments: &Value) -> Result<(u16, Value)> {
        let failed = |cause: &dyn std::fmt::Display| {
            Error::unavailable(format!("The daemon did not answer {tool}: {cause}."))
        };
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": tool, "arguments": arguments } });
        let response = self
            .agent
            .post(&self.url)
            .header("x-forwarded-for", address)
            .send(request.to_string())
            .map_err(|cause| failed(&cause))?;
        let status = response.status().as_u16();
        Ok((
            status,
            serde_json::from_reader(response.into_body().into_reader()).map_err(|cause| failed(&cause))?,
        ))
    }

    pub fn call(&self, tool: &str, arguments: &Value) -> Result<Reply> {
        let (_, body) = self.post(super::LAPTOP, tool, arguments)?;
        let text = body["result"]["content"][0]["text"]
            .as_str()
            .ok_or_else(|| Error::unavailable(format!("{tool} was refused: {body}")))?;
        let outcome = if body["result"]["isError"] == true { Outcome::Failed } else { Outcome::Ok };
        Ok(Reply { text: text.to_owned(), outcome })
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
