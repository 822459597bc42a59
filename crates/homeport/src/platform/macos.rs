//! Starting on macOS, and its frameworks.

use std::ffi::OsString;
use std::os::unix::process::{CommandExt, parent_id};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::sync::{Arc, LazyLock};

use homeport_apple_apps::scripts::Scripts;
use homeport_macos::{SystemPrivacy, process};
use homeport_system::program;

use super::start::{self, Situation, Start};
use super::{BUNDLE, EXECUTABLE, Frameworks};

/// As the first argument: run the rest as a command that has none of Homeport's grants.
const WITHOUT_GRANTS: &str = "--without-grants";
const DISCLAIMED: &str = "HOMEPORT_DISCLAIMED";
const LAUNCHD: u32 = 1;

/// Must come first in `main`, while there is only one thread.
pub fn run(work: impl FnOnce() -> ExitCode + Send) -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    if let Some((first, command)) = arguments.split_first()
        && first == WITHOUT_GRANTS
    {
        let cause = process::exec_disclaimed(command, None);
        let program = command.first().cloned().unwrap_or_default();
        eprintln!("Cannot run {}: {cause}. Check that it is installed.", program.display());
        return ExitCode::from(127);
    }
    let account_home = process::account_home().unwrap_or_default();
    let installed = account_home.join(BUNDLE).join(EXECUTABLE);
    let installed_version = version_of(&account_home.join(BUNDLE));
    let own = super::own_bundle().map(|bundle| bundle.join(EXECUTABLE));
    let was_disclaimed = std::env::var_os(DISCLAIMED).is_some();
    let situation = Situation {
        command: arguments.first().and_then(|command| command.to_str()),
        is_bundled: own.is_some(),
        // The Swift Homeport's bundle has the same name, and none of these commands.
        is_installed: installed_version.as_ref().is_some_and(|version| !version.starts_with("1.")),
        is_responsible: process::answers_for_itself().unwrap_or(was_disclaimed || parent_id() == LAUNCHD),
        may_disclaim: !was_disclaimed && std::env::var_os("HOMEPORT_NO_DISCLAIM").is_none(),
        redirected_by: start::redirection(&account_home, |name| std::env::var_os(name)),
    };
    match (situation.start(), own) {
        (Start::Refuse(variable), _) => {
            eprintln!(
                "homeport: Homeport.app keeps its permissions for its own settings, and {variable} points it at \
                 others. Unset {variable}, or start the `homeport` on your PATH, which runs on its caller's permissions."
            );
            return ExitCode::FAILURE;
        }
        (Start::HandOver, _) => {
            if let Some(version) = installed_version.filter(|version| version != env!("CARGO_PKG_VERSION")) {
                eprintln!(
                    "homeport: Running the installed version, {version}. Replace it with `homeport install`."
                );
            }
            // After a plain exec, a process that already answers for itself may keep this program's identity.
            process::exec_disclaimed(
                &[&[installed.clone().into()], &arguments[..]].concat(),
                Some(DISCLAIMED),
            );
            let cause = Command::new(&installed).args(arguments).exec();
            eprintln!("homeport: Cannot run {}: {cause}. Run `homeport install` again.", installed.display());
            return ExitCode::FAILURE;
        }
        (Start::Disclaim, Some(own)) => {
            let cause = process::exec_disclaimed(&[vec![own.into()], arguments].concat(), Some(DISCLAIMED));
            eprintln!("homeport: macOS gives this process its caller's permissions, not its own: {cause}.");
        }
        (Start::WithOwnGrants, Some(own)) => program::launch_through(vec![own, WITHOUT_GRANTS.into()]),
        _ => {}
    }
    process::beside_run_loop(work)
}

fn version_of(bundle: &Path) -> Option<String> {
    let info: plist::Dictionary = plist::from_file(bundle.join("Contents/Info.plist")).ok()?;
    Some(info.get("CFBundleShortVersionString")?.as_string()?.to_owned())
}

pub(super) fn frameworks() -> Option<Frameworks> {
    // One queue for all scripts, since they all run on the main thread.
    static SCRIPTS: LazyLock<Arc<Scripts>> =
        LazyLock::new(|| Arc::new(Scripts::new(homeport_macos::open_scripts)));
    Some(Frameworks {
        privacy: Arc::new(SystemPrivacy),
        scripts: Arc::clone(&SCRIPTS),
        event_kit: homeport_macos::open_event_kit,
        contacts: homeport_macos::open_contacts,
    })
}
