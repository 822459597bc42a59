//! AppleScript: constant scripts, whose handlers get data only as descriptors.

use std::time::Duration;

use homeport_core::{Error, Result};
use jiff::Timestamp;

use crate::access::Permission;
use crate::worker::Worker;
use crate::{Fault, Outcome};

/// The scripts' own error number: what they were reading or about to rewrite changed meanwhile.
pub(crate) const CHANGED_MEANWHILE: i32 = 9001;
const COMPILE_DEADLINE: Duration = Duration::from_secs(30);

/// `NSAppleScript`. Calls block until the script ends.
pub trait ScriptRunner {
    fn compile(&self, script: Script) -> Outcome<()>;

    fn call(&self, script: Script, handler: &str, arguments: &[Value]) -> Outcome<Value>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Script {
    Notes,
    Messages,
}

/// An Apple event descriptor.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Value {
    Missing,
    Bool(bool),
    Integer(i32),
    Text(String),
    Date(Timestamp),
    List(Vec<Value>),
}

impl Script {
    pub const ALL: [Script; 2] = [Script::Notes, Script::Messages];

    pub fn source(self) -> &'static str {
        match self {
            Script::Notes => include_str!("scripts/notes.applescript"),
            Script::Messages => include_str!("scripts/messages.applescript"),
        }
    }

    pub fn permission(self) -> Permission {
        match self {
            Script::Notes => Permission::Notes,
            Script::Messages => Permission::Messages,
        }
    }
}

/// Runs scripts one at a time, each under a deadline.
pub struct Scripts(Worker<dyn ScriptRunner>);

impl Scripts {
    pub fn new(open: impl FnOnce() -> Box<dyn ScriptRunner> + Send + 'static) -> Self {
        Self(Worker::new(open))
    }

    pub fn compile(&self, script: Script) -> Result<()> {
        self.0.run(COMPILE_DEADLINE, move |runner| runner.compile(script)).map_err(|fault| {
            let app = script.permission().app();
            Error::unavailable(format!(
                "The script for {app} does not compile: {fault:?}. Please report this."
            ))
        })
    }

    /// Starts the app and sends it one event, which raises the Automation prompt if it is due.
    pub fn wake(&self, script: Script, deadline: Duration) -> Outcome<()> {
        self.call(script, "wakeapp", Vec::new(), deadline).map(drop)
    }

    /// Every handler takes its own time limit first, so a script ends about when its caller stops waiting.
    pub(crate) fn call(
        &self,
        script: Script,
        handler: &'static str,
        mut arguments: Vec<Value>,
        deadline: Duration,
    ) -> Outcome<Value> {
        arguments.insert(0, Value::Integer(deadline.as_secs().clamp(1, 600) as i32));
        self.0.run(deadline, move |runner| runner.call(script, handler, &arguments))
    }
}

impl Value {
    pub(crate) fn text(self) -> Outcome<String> {
        match self {
            Value::Text(text) => Ok(text),
            Value::Missing => Ok(String::new()),
            _ => Err(Fault::NoResult),
        }
    }

    pub(crate) fn date(self) -> Option<Timestamp> {
        if let Value::Date(date) = self { Some(date) } else { None }
    }

    pub(crate) fn list(self) -> Outcome<Vec<Value>> {
        if let Value::List(items) = self { Ok(items) } else { Err(Fault::NoResult) }
    }

    pub(crate) fn fields<const N: usize>(self) -> Outcome<[Value; N]> {
        self.list()?.try_into().map_err(|_| Fault::NoResult)
    }

    /// The rows of a list of columns, which is how a script fetches in bulk.
    pub(crate) fn rows<const N: usize>(self) -> Outcome<Vec<[Value; N]>> {
        let mut columns = Vec::new();
        for column in self.fields::<N>()? {
            columns.push(column.list()?.into_iter());
        }
        let count = columns[0].len();
        if columns.iter().any(|column| column.len() != count) {
            return Err(Fault::Script(CHANGED_MEANWHILE));
        }
        Ok((0..count)
            .map(|_| std::array::from_fn(|at| columns[at].next().unwrap_or(Value::Missing)))
            .collect())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Value::Text(text.to_owned())
    }
}
