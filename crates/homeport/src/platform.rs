//! What differs on a Mac: how the process starts, the `apple` sources, and the checks on its own identity.

mod checks;
#[cfg_attr(target_os = "macos", path = "platform/macos.rs")]
#[cfg_attr(not(target_os = "macos"), path = "platform/elsewhere.rs")]
mod native;
#[cfg(any(target_os = "macos", test))]
mod start;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use homeport_apple_apps::Changes;
use homeport_apple_apps::access::{Access, Permission, Privacy};
use homeport_apple_apps::calendar::AppleCalendar;
use homeport_apple_apps::contacts::{AppleContacts, ContactStore};
use homeport_apple_apps::event_kit::EventKit;
use homeport_apple_apps::messages::{self, AppleMessages};
use homeport_apple_apps::notes::{self, AppleNotes};
use homeport_apple_apps::reminders::AppleReminders;
use homeport_apple_apps::scripts::{Script, Scripts};
use homeport_core::calendar::CalendarSource;
use homeport_core::contacts::ContactSource;
use homeport_core::messages::MessageSender;
use homeport_core::notes::NoteSource;
use homeport_core::reminders::ReminderSource;
use homeport_core::source::Status;
use homeport_core::{OrLog, Result};
use jiff::tz::TimeZone;

pub use self::checks::{checks, has_other_login_accounts, other_login_accounts};
pub use self::native::run;

/// Under the owner's home folder.
pub const BUNDLE: &str = "Applications/Homeport.app";
pub const STATE_FOLDER: &str = "Library/Application Support/homeport";
/// Under the bundle.
pub const EXECUTABLE: &str = "Contents/MacOS/Homeport";
/// Under the hardened runtime, macOS raises no prompt for a permission whose entitlement is missing.
pub const ENTITLEMENTS: [&str; 3] = [
    "com.apple.security.automation.apple-events",
    "com.apple.security.personal-information.addressbook",
    "com.apple.security.personal-information.calendars",
];

struct Frameworks {
    privacy: Arc<dyn Privacy>,
    scripts: Arc<Scripts>,
    event_kit: fn(Changes) -> Box<dyn EventKit>,
    contacts: fn(Changes) -> Box<dyn ContactStore>,
}

/// `None` off a Mac, like the other sources here.
pub fn calendar(zone: TimeZone) -> Option<Arc<dyn CalendarSource>> {
    let mac = native::frameworks()?;
    Some(Arc::new(AppleCalendar::new(zone, mac.privacy, mac.event_kit)))
}

pub fn reminders(zone: TimeZone) -> Option<Arc<dyn ReminderSource>> {
    let mac = native::frameworks()?;
    Some(Arc::new(AppleReminders::new(zone, mac.privacy, mac.event_kit)))
}

pub fn contacts() -> Option<Arc<dyn ContactSource>> {
    let mac = native::frameworks()?;
    Some(Arc::new(AppleContacts::new(mac.privacy, mac.contacts)))
}

pub fn notes(database: Arc<dyn NoteSource>) -> Option<Arc<dyn NoteSource>> {
    let mac = native::frameworks()?;
    Some(Arc::new(AppleNotes::new(
        &crate::config::home().or_log("finding the state folder")?,
        database,
        mac.privacy,
        mac.scripts,
        notes::DEADLINE,
    )))
}

pub fn message_sender() -> Option<Arc<dyn MessageSender>> {
    let mac = native::frameworks()?;
    Some(Arc::new(AppleMessages::new(mac.privacy, mac.scripts, messages::DEADLINE)))
}

/// Compiles each AppleScript, by the name of its app, and runs none.
pub fn compile_scripts() -> Vec<(&'static str, Result<()>)> {
    let Some(mac) = native::frameworks() else { return Vec::new() };
    Script::ALL.map(|script| (script.permission().app(), mac.scripts.compile(script))).into()
}

/// Raises the permission's prompt, if it is due, and waits for the answer.
pub fn request(permission: Permission, timeout: Duration) -> Option<Status> {
    let mac = native::frameworks()?;
    // macOS asks about automating an app only while it runs.
    if let Some(script) = Script::ALL.into_iter().find(|script| script.permission() == permission)
        && let Err(fault) = mac.scripts.wake(script, timeout)
    {
        tracing::warn!(?fault, app = permission.app(), "starting an app for its permission prompt failed");
    }
    Some(Access::new(permission, mac.privacy).request(timeout))
}

/// Whether this is a Mac on which Homeport has no permissions of its own, since it is not installed.
pub fn lacks_bundle() -> bool {
    let is_installed = || std::env::home_dir().is_some_and(|home| home.join(BUNDLE).exists());
    cfg!(target_os = "macos") && own_bundle().is_none() && !is_installed()
}

/// The bundle that this program runs from, if it does.
pub fn own_bundle() -> Option<PathBuf> {
    let executable = std::env::current_exe().and_then(std::fs::canonicalize).ok()?;
    executable.ends_with(EXECUTABLE).then(|| executable.ancestors().nth(3).map(Path::to_owned))?
}
