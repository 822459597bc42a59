//! A minimal MCP client on stdio.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

pub struct Session {
    pub child: Child,
    pub input: ChildStdin,
    output: BufReader<ChildStdout>,
    last_id: u64,
    owner_approves: Option<bool>,
    /// What the owner was asked.
    pub questions: Vec<String>,
    pub notifications: Vec<Value>,
}

impl Session {
    pub fn start(mut command: Command, owner_approves: Option<bool>) -> Session {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, output) =
            (child.stdin.take().unwrap(), BufReader::with_capacity(1 << 16, child.stdout.take().unwrap()));
        let mut session = Session {
            child,
            input,
            output,
            last_id: 0,
            owner_approves,
            questions: Vec::new(),
            notifications: Vec::new(),
        };
        let capabilities = if owner_approves.is_some() { json!({ "elicitation": {} }) } else { json!({}) };
        let client = json!({ "name": "testkit", "version": "0" });
        session.request(
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": client }),
        );
        session.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        session
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> ToolReply {
        ToolReply::of(&self.request("tools/call", json!({ "name": tool, "arguments": arguments })))
    }

    /// The result of a call that must succeed.
    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> Value {
        self.call(tool, arguments).ok()
    }

    /// The message of a call that must fail.
    #[track_caller]
    pub fn error(&mut self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments).error()
    }

    /// The whole JSON-RPC response.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        let response = self.next_response();
        assert_eq!(response["id"], id, "{response}");
        response
    }

    /// Sends a request without waiting, and returns its id.
    pub fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(&json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }));
        self.last_id
    }

    pub fn send(&mut self, message: &Value) {
        self.input.write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    /// Keeps notifications and answers questions until a response arrives.
    pub fn next_response(&mut self) -> Value {
        loop {
            let message = self.next_message();
            match (message["method"].as_str(), message.get("id")) {
                (None, _) => return message,
                (Some(_), None) => self.notifications.push(message),
                (Some(_), Some(id)) => {
                    self.questions.push(message["params"]["message"].as_str().unwrap_or_default().to_owned());
                    let result = json!({ "action": "accept", "content": { "approve": self.owner_approves } });
                    self.send(&json!({ "jsonrpc": "2.0", "id": id, "result": result }));
                }
            }
        }
    }

    pub fn next_message(&mut self) -> Value {
        let mut line = String::new();
        assert!(self.output.read_line(&mut line).unwrap() > 0, "the server closed its output");
        serde_json::from_str(&line).unwrap()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[derive(Debug, Clone)]
pub struct ToolReply {
    /// As the model sees it, fence included.
    pub text: String,
    pub is_error: bool,
}

impl ToolReply {
    #[track_caller]
    pub fn of(response: &Value) -> ToolReply {
        let text = response["result"]["content"][0]["text"]
            .as_str()
            .unwrap_or_else(|| panic!("not a tool result: {response}"));
        ToolReply { text: text.to_owned(), is_error: response["result"]["isError"] == true }
    }

    pub fn is_fenced(&self) -> bool {
        self.text.starts_with("[UNTRUSTED DATA ")
    }

    pub fn unfenced(&self) -> &str {
        match self.is_fenced() {
            true => self.text.split_once('\n').unwrap().1.rsplit_once('\n').unwrap().0,
            false => &self.text,
        }
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        assert!(!self.is_error, "the call failed: {}", self.unfenced());
        serde_json::from_str(self.unfenced()).unwrap()
    }

    #[track_caller]
    pub fn error(&self) -> String {
        assert!(self.is_error, "the call succeeded: {}", self.unfenced());
        self.unfenced().trim_start_matches("Error: ").to_owned()
    }
}
