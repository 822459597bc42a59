//! `Homeport.app` and its signature, to which macOS ties the permissions.

use std::path::{Path, PathBuf};

use homeport_core::{Error, Result};
use serde_json::{Map, Value, json};

use super::plan::{Plan, Step, output, text};
use crate::platform::{ENTITLEMENTS, EXECUTABLE};

pub const IDENTIFIER: &str = "dev.homeport.bridge";
const IDENTITY: &str = "Homeport Local";
const NEEDS_KEYCHAIN: &str =
    "This needs the login keychain: run `homeport install` in Terminal on the Mac's own screen.";

/// Assembles and signs the bundle in a staging folder, so that a failure leaves the installed one as it is.
pub fn stage(plan: &mut Plan, home: &Path, executable: &Path, identity: Option<&str>) -> Result<PathBuf> {
    if identity == Some("-") {
        return Err(Error::invalid(
            "An ad-hoc signature loses its permissions at every upgrade. Leave out --identity and CODESIGN_IDENTITY.",
        ));
    }
    let scratch = home.join("Applications/.homeport-staging");
    let (bundle, entitlements_file) = (scratch.join("Homeport.app"), scratch.join("entitlements.plist"));
    plan.push(Step::Remove(scratch.clone()));
    if identity.is_none() {
        ensure_identity(plan, &scratch)?;
    }
    plan.push(Step::Copy { from: executable.to_owned(), to: bundle.join(EXECUTABLE) });
    plan.push(Step::Write(bundle.join("Contents/Info.plist"), info()));
    plan.push(Step::Write(entitlements_file.clone(), entitlements()));
    let (entitlements_file, identity) = (text(&entitlements_file)?, identity.unwrap_or(IDENTITY));
    let hardened = ["codesign", "--force", "--timestamp=none", "--options", "runtime"];
    let signing = ["--entitlements", entitlements_file, "--sign", identity, text(&bundle)?];
    plan.run(&[hardened, signing].concat(), NEEDS_KEYCHAIN);
    plan.run(&["codesign", "--verify", "--strict", text(&bundle)?], "Run `homeport install` again.");
    plan.scratch = Some(scratch);
    Ok(bundle)
}

/// A self-signed certificate, made once: macOS recognises a new build by it, and so keeps the permissions.
fn ensure_identity(plan: &mut Plan, scratch: &Path) -> Result<()> {
    let is_listed = |options: &[&str]| {
        let listed = output(&[&["security", "find-identity", "-p", "codesigning"], options].concat())?;
        Ok::<_, Error>(listed.contains(&format!("\"{IDENTITY}\"")))
    };
    if is_listed(&["-v"])? {
        return Ok(());
    }
    let paths = ["openssl.cnf", "key.pem", "certificate.pem", "identity.p12"].map(|name| scratch.join(name));
    let [settings, key, certificate, archive] =
        [text(&paths[0])?, text(&paths[1])?, text(&paths[2])?, text(&paths[3])?];
    if is_listed(&[])? {
        // Imported, but the dialog that trusts it was cancelled. A second one of that name would be ambiguous.
        let stored = output(&["security", "find-certificate", "-c", IDENTITY, "-p"])?;
        plan.push(Step::Write(certificate.into(), stored.into_bytes()));
    } else {
        const ADVICE: &str = "Check that the openssl on your PATH works.";
        // The archive needs some password. What protects it is its owner-only folder, which is removed at the end.
        const PASSWORD: &str = "homeport";
        let request = format!(
            "[req]\nprompt = no\ndistinguished_name = name\nx509_extensions = use\n[name]\nCN = {IDENTITY}\n[use]\n\
             keyUsage = critical,digitalSignature\nextendedKeyUsage = critical,codeSigning\n\
             basicConstraints = critical,CA:false\n"
        );
        plan.push(Step::Write(settings.into(), request.into_bytes()));
        let make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-sha256", "-nodes", "-days", "7300"];
        plan.run(&[&make[..], &["-config", settings, "-keyout", key, "-out", certificate]].concat(), ADVICE);
        // The keychain reads only these older algorithms, which LibreSSL and OpenSSL 3 both write when asked.
        let pack = [
            "openssl",
            "pkcs12",
            "-export",
            "-keypbe",
            "PBE-SHA1-3DES",
            "-certpbe",
            "PBE-SHA1-3DES",
            "-macalg",
            "sha1",
        ];
        let files =
            ["-inkey", key, "-in", certificate, "-out", archive, "-passout", &format!("pass:{PASSWORD}")];
        plan.run(&[&pack[..], &files].concat(), ADVICE);
        plan.run(
            &["security", "import", archive, "-f", "pkcs12", "-P", PASSWORD, "-x", "-T", "/usr/bin/codesign"],
            NEEDS_KEYCHAIN,
        );
    }
    plan.run(&["security", "add-trusted-cert", "-p", "codeSign", certificate], NEEDS_KEYCHAIN);
    Ok(())
}

fn info() -> Vec<u8> {
    let reason = |what: &str| format!("Homeport lets the AI clients that you connect {what}.");
    let (calendars, reminders) =
        (reason("read and edit your calendars"), reason("read and edit your reminders"));
    property_list(&json!({
        "CFBundleExecutable": "Homeport",
        "CFBundleIdentifier": IDENTIFIER,
        "CFBundleInfoDictionaryVersion": "6.0",
        "CFBundleName": "Homeport",
        "CFBundlePackageType": "APPL",
        "CFBundleShortVersionString": env!("CARGO_PKG_VERSION"),
        "CFBundleVersion": env!("CARGO_PKG_VERSION"),
        "LSMinimumSystemVersion": "14.0",
        "LSUIElement": true,
        "NSAppleEventsUsageDescription": reason("use Notes and send messages to people whom you allow"),
        "NSCalendarsFullAccessUsageDescription": calendars,
        "NSCalendarsUsageDescription": calendars,
        "NSContactsUsageDescription": reason("read and edit your contacts"),
        "NSLocalNetworkUsageDescription": reason("use the calendar server or language model that you set up"),
        "NSRemindersFullAccessUsageDescription": reminders,
        "NSRemindersUsageDescription": reminders,
    }))
}

fn entitlements() -> Vec<u8> {
    property_list(
        &ENTITLEMENTS.iter().map(|name| (name.to_string(), true.into())).collect::<Map<_, _>>().into(),
    )
}

pub fn property_list(value: &Value) -> Vec<u8> {
    let mut xml = Vec::new();
    plist::to_writer_xml(&mut xml, value).expect("texts, lists and flags are all property list values");
    xml
}
