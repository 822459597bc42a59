//! macOS privacy permissions: their state, asking for them, and the words for a refusal.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use homeport_core::source::Status;
use homeport_core::{Error, Result};

use crate::Outcome;
use crate::worker::Worker;

/// Long enough for macOS to answer from its records, too short to hold a call for a prompt that nobody sees.
const PROMPT_TIMEOUT: Duration = Duration::from_secs(5);
const PROBE_DEADLINE: Duration = Duration::from_secs(2);

pub trait Privacy: Send + Sync {
    /// `authorizationStatusForEntityType`, or for an app the result of `AEDeterminePermissionToAutomateTarget`.
    /// Never prompts.
    fn status(&self, permission: Permission) -> Outcome<i64>;

    /// Prompts if macOS has no answer on record, and waits. An app must be running.
    fn request(&self, permission: Permission) -> Outcome<bool>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Permission {
    Calendar,
    Reminders,
    Contacts,
    /// Sending Apple Events to Notes.
    Notes,
    /// Sending Apple Events to Messages.
    Messages,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Authorization {
    Granted,
    NotDetermined,
    Restricted,
    Denied,
    /// Write-only calendars, or some contacts only.
    Partial,
    /// macOS tells only while the app runs.
    Unknown,
}

impl Permission {
    pub const ALL: [Permission; 5] = [
        Permission::Calendar,
        Permission::Reminders,
        Permission::Contacts,
        Permission::Notes,
        Permission::Messages,
    ];

    pub fn app(self) -> &'static str {
        ["Calendar", "Reminders", "Contacts", "Notes", "Messages"][self as usize]
    }

    /// The bundle id of the app, if this is a permission to automate one.
    pub fn automated_app(self) -> Option<&'static str> {
        match self {
            Permission::Notes => Some("com.apple.Notes"),
            Permission::Messages => Some("com.apple.MobileSMS"),
            _ => None,
        }
    }

    fn decode(self, status: i64) -> Authorization {
        match (self.automated_app().is_some(), status) {
            (false, 3) | (true, 0) => Authorization::Granted,
            (false, 0) | (true, -1744) => Authorization::NotDetermined,
            (false, 1) => Authorization::Restricted,
            (false, 2) | (true, -1743) => Authorization::Denied,
            (false, 4) => Authorization::Partial,
            _ => Authorization::Unknown,
        }
    }

    fn fix(self, authorization: Authorization) -> String {
        let app = self.app();
        let pane = match self {
            Permission::Calendar => "Calendars",
            Permission::Notes | Permission::Messages => "Automation",
            Permission::Reminders | Permission::Contacts => app,
        };
        let settings = format!("System Settings > Privacy & Security > {pane}");
        match authorization {
            Authorization::NotDetermined => format!(
                "Homeport has not been given access to {app} yet. On the Mac, run `homeport install` if that was never \
                 done, then `homeport grant`, and allow it."
            ),
            Authorization::Restricted => format!(
                "A device profile or Screen Time keeps Homeport from {app}. Ask whoever manages the Mac to lift it."
            ),
            Authorization::Partial => {
                format!("Homeport has only partial access to {app}. Choose Full Access under {settings}.")
            }
            _ => format!("Homeport is denied access to {app}. On the Mac, allow it under {settings}."),
        }
    }

    pub(crate) fn refusal(self, authorization: Authorization) -> Error {
        Error::denied(self.fix(authorization))
    }
}

/// One permission, checked before each use.
pub struct Access {
    permission: Permission,
    privacy: Arc<dyn Privacy>,
    /// These calls can hang, and a prompt holds its thread until someone answers.
    prober: Worker<Arc<dyn Privacy>>,
    prompter: Worker<Arc<dyn Privacy>>,
    /// The status can read "not determined" for minutes after a yes.
    answered_yes: AtomicBool,
}

impl Access {
    pub fn new(permission: Permission, privacy: Arc<dyn Privacy>) -> Self {
        let worker = |privacy: Arc<dyn Privacy>| Worker::new(move || Box::new(privacy));
        Self {
            permission,
            prober: worker(Arc::clone(&privacy)),
            prompter: worker(Arc::clone(&privacy)),
            privacy,
            answered_yes: AtomicBool::new(false),
        }
    }

    pub fn status(&self) -> Status {
        let authorization = self.authorization();
        let fix = self.permission.fix(authorization);
        match authorization {
            Authorization::Granted => Status::Ok(String::new()),
            Authorization::NotDetermined => Status::NotDetermined(fix),
            Authorization::Restricted => Status::Restricted(fix),
            Authorization::Partial if self.permission == Permission::Calendar => Status::WriteOnly(fix),
            Authorization::Denied | Authorization::Partial => Status::Denied(fix),
            Authorization::Unknown => {
                Status::NotProbed(format!("macOS tells only while {} is running", self.permission.app()))
            }
        }
    }

    /// Raises the prompt, if there is one to raise, and waits for the answer.
    pub fn request(&self, timeout: Duration) -> Status {
        let permission = self.permission;
        match self.prompter.run(timeout, move |privacy| privacy.request(permission)) {
            Ok(true) => {
                self.answered_yes.store(true, Ordering::SeqCst);
                Status::Ok(String::new())
            }
            _ => self.status(),
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.authorization() == Authorization::NotDetermined {
            self.request(PROMPT_TIMEOUT);
        }
        self.check_without_asking()
    }

    pub(crate) fn check_without_asking(&self) -> Result<()> {
        match self.authorization() {
            Authorization::Granted | Authorization::Unknown => Ok(()),
            refused => Err(self.permission.refusal(refused)),
        }
    }

    fn authorization(&self) -> Authorization {
        let permission = self.permission;
        let status = match permission.automated_app() {
            Some(_) => self.prober.run(PROBE_DEADLINE, move |privacy| privacy.status(permission)),
            None => self.privacy.status(permission),
        };
        match status.map_or(Authorization::Unknown, |status| permission.decode(status)) {
            Authorization::NotDetermined if self.answered_yes.load(Ordering::SeqCst) => {
                Authorization::Granted
            }
            authorization => authorization,
        }
    }
}
