//! A running daemon, and requests to it as `tailscale serve` would forward them.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::ToolReply;

pub struct Daemon {
    pub child: Child,
    /// Ends in `/mcp`.
    pub url: String,
    agent: ureq::Agent,
}

pub struct HttpReply {
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub body: String,
}

impl Daemon {
    pub fn start(mut command: Command) -> Daemon {
        let mut child = command
            .args(["serve", "--port", "0"])
            .stdin(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
        let first = log.next().unwrap_or_default();
        let url = first
            .split(' ')
            .find(|word| word.starts_with("http://"))
            .unwrap_or_else(|| panic!("no daemon: {first}"))
            .to_owned();
        std::thread::spawn(move || log.for_each(|line| eprintln!("{line}")));
        let config =
            ureq::Agent::config_builder().http_status_as_error(false).proxy(None).max_idle_connections(64);
        Daemon { child, url, agent: config.max_idle_connections_per_host(64).build().into() }
    }

    /// A lone `tools/call` from the device at this tailnet address.
    #[track_caller]
    pub fn call(&self, address: &str, tool: &str, arguments: Value) -> ToolReply {
        let reply =
            self.request(address, "tools/call", json!({ "name": tool, "arguments": arguments })).unwrap();
        assert_eq!(reply.status, 200, "{}", reply.body);
        ToolReply::of(&reply.json())
    }

    pub fn request(&self, address: &str, method: &str, params: Value) -> Result<HttpReply, ureq::Error> {
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        self.send("POST", &self.url, &[("X-Forwarded-For", address)], &body.to_string())
    }

    pub fn send(
        &self,
        method: &str,
        url: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Result<HttpReply, ureq::Error> {
        let request = ureq::http::Request::builder().method(method).uri(url);
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let (parts, mut body) = self.agent.run(request.body(body)?)?.into_parts();
        Ok(HttpReply { status: parts.status.as_u16(), headers: parts.headers, body: body.read_to_string()? })
    }
}

impl HttpReply {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("not JSON: {}", self.body))
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
