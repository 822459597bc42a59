//! Who is calling, and what a call can ask of them while it runs.

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Caller {
    pub transport: Transport,
    /// The enrolled device. `None` on this machine.
    pub device: Option<String>,
}

impl Caller {
    pub fn local(transport: Transport) -> Self {
        Self { transport, device: None }
    }

    pub fn device(name: impl Into<String>) -> Self {
        Self { transport: Transport::Http, device: Some(name.into()) }
    }

    pub fn name(&self) -> &str {
        self.device.as_deref().unwrap_or("local")
    }

    /// Whose replays, quotas and changes these are. No device name can pass for this machine.
    pub fn account(&self) -> String {
        self.device.as_ref().map_or_else(|| "local".to_owned(), |name| format!("device:{name}"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transport {
    Stdio,
    Http,
    CommandLine,
    /// A background job of the daemon.
    Observer,
}

impl Transport {
    pub fn name(self) -> &'static str {
        match self {
            Transport::Stdio => "stdio",
            Transport::Http => "http",
            Transport::CommandLine => "cli",
            Transport::Observer => "observer",
        }
    }
}

pub trait Client: Sync {
    fn progress(&self, _done: f64, _total: Option<f64>) {}

    fn is_cancelled(&self) -> bool {
        false
    }

    /// The call will take long, so later ones need not wait for it.
    fn let_others_pass(&self) {}

    /// Puts a yes-or-no question to the person, not to their model.
    fn ask_owner(&self, _question: &str) -> Answer {
        Answer::CannotAsk
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Yes,
    No,
    CannotAsk,
    /// The question goes back in place of a result, and the client repeats the call with the answer.
    Later,
}

/// A client with nobody behind it.
pub struct Unattended;

impl Client for Unattended {}
