//! What `doctor` and `bridge_ping` say of the signature, Full Disk Access and the Mac's accounts.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::OnceLock;

use homeport_core::OrLog;
use homeport_core::source::Status;
use homeport_system::program::Program;

use super::ENTITLEMENTS;

const REINSTALL: &str = "Run `homeport install`, then `homeport grant`.";
const FIRST_LOGIN_UID: i64 = 501;

pub fn checks() -> Vec<(&'static str, Status)> {
    static SIGNATURE: OnceLock<Status> = OnceLock::new();
    if !cfg!(target_os = "macos") {
        return Vec::new();
    }
    let bundle = super::own_bundle();
    let signature = match &bundle {
        Some(bundle) => SIGNATURE.get_or_init(|| signature(bundle)).clone(),
        None => Status::Unconfigured(format!(
            "running on the permissions of the app that started it. {REINSTALL}"
        )),
    };
    vec![("signature", signature), ("fullDiskAccess", full_disk_access(bundle.is_some()))]
}

fn signature(bundle: &Path) -> Status {
    let mut codesign =
        Program::new("/usr/bin/codesign", ["--display", "-vv", "--entitlements", "-", "--xml"]);
    codesign.command.arg(bundle);
    match codesign.run() {
        Ok(shown) => signature_status(&String::from_utf8_lossy(&shown.stderr), &shown.stdout),
        Err(error) => Status::NotProbed(error.to_string()),
    }
}

fn signature_status(description: &str, entitlements: &[u8]) -> Status {
    let held: plist::Dictionary = plist::from_bytes(entitlements).unwrap_or_default();
    let missing =
        ENTITLEMENTS.iter().find(|name| held.get(name).and_then(plist::Value::as_boolean) != Some(true));
    let has_line = |start: &str, part: &str| {
        description.lines().any(|line| line.starts_with(start) && line.contains(part))
    };
    let fault = if has_line("Signature=", "adhoc") {
        "Homeport.app has an ad-hoc signature, so macOS forgets its permissions at every upgrade.".to_owned()
    } else if !has_line("Signature", "size") {
        "Homeport.app is not signed.".to_owned()
    } else if !has_line("CodeDirectory", "runtime") {
        "Homeport.app lacks the hardened runtime, so other programs could borrow its permissions.".to_owned()
    } else if let Some(name) = missing {
        format!("Homeport.app lacks the entitlement {name}, so macOS never asks for that permission.")
    } else {
        return Status::Ok(String::new());
    };
    Status::Unavailable(format!("{fault} {REINSTALL}"))
}

/// macOS has no call for this, so it tries a folder that needs it.
fn full_disk_access(is_bundled: bool) -> Status {
    let fix = |whom: &str| {
        format!(
            "Messages and Voice Memos need it, and it makes Notes fast. Add {whom} under System Settings > Privacy & \
             Security > Full Disk Access, then run `homeport grant`."
        )
    };
    let guarded = std::env::home_dir().unwrap_or_default().join("Library/Messages");
    match guarded.read_dir().map_err(|cause| cause.kind()) {
        Ok(_) => Status::Ok(String::new()),
        Err(ErrorKind::PermissionDenied) if is_bundled => Status::Denied(fix("~/Applications/Homeport.app")),
        Err(ErrorKind::PermissionDenied) => Status::Unconfigured(fix("the app that starts Homeport")),
        Err(_) => Status::NotProbed("this account has no Messages folder to try".to_owned()),
    }
}

/// Whether HTTP needs a path prefix, because macOS does not tell which account a connection comes from.
pub fn has_other_login_accounts() -> bool {
    cfg!(target_os = "macos") && other_login_accounts("/usr/bin/dscl")
}

/// Also true if the accounts cannot be listed.
pub fn other_login_accounts(dscl: &str) -> bool {
    let listed =
        Program::new(dscl, [".", "-list", "/Users", "UniqueID"]).run().or_log("listing the login accounts");
    let can_log_in = |line: &&str| {
        let Some((name, uid)) = line.trim().rsplit_once(' ') else { return false };
        name.trim() == "Guest"
            || (!name.starts_with('_') && uid.parse().is_ok_and(|uid: i64| uid >= FIRST_LOGIN_UID))
    };
    listed
        .is_none_or(|listed| String::from_utf8_lossy(&listed.stdout).lines().filter(can_log_in).count() != 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_flaw_of_a_signature_is_named() {
        let good = "CodeDirectory v=20500 size=9 flags=0x10000(runtime)\nSignature size=1600\nAuthority=Homeport Local";
        let keys = ENTITLEMENTS.map(|name| format!("<key>{name}</key><true/>")).concat();
        let all = format!("<plist version=\"1.0\"><dict>{keys}</dict></plist>");
        for (description, entitlements, expected) in [
            (good, all.clone(), "ok"),
            ("CodeDirectory v=20400 flags=0x10002(adhoc,runtime)\nSignature=adhoc", all.clone(), "ad-hoc"),
            ("code object is not signed at all", String::new(), "not signed"),
            (&good.replace("0x10000(runtime)", "0x0(none)"), all.clone(), "hardened runtime"),
            (good, all.replace("addressbook", "location"), "personal-information.addressbook"),
        ] {
            let status = signature_status(description, entitlements.as_bytes());
            assert_eq!(status.is_failure(), expected != "ok");
            assert!(status.to_string().contains(expected), "{status}");
        }
    }
}
