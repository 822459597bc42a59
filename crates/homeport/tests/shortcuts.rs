//! The Shortcuts tools, with a script in place of Apple's program and a loopback server in place of iCloud.

mod fetching;
mod icloud;

use std::path::Path;

use homeport_testkit::{Home, home};
use serde_json::{Value, json};

const IDENTIFIER: &str = "0A1B2C3D-0000-4000-8000-00000000000F";

fn mac() -> Home {
    let home = home!();
    home.program("stand-in/shortcuts", include_str!("shortcuts/stand-in.sh"));
    home.config("[shortcuts]\nprogram = \"stand-in/shortcuts\"");
    home
}

/// The arguments of the stand-in's last run.
fn arguments(home: &Home) -> Vec<String> {
    let logged = std::fs::read_to_string(home.path("stand-in/arguments")).unwrap_or_default();
    logged.lines().map(str::to_owned).collect()
}

fn order(name: &str) -> Value {
    json!({ "name": name, "actions": [{ "identifier": "com.example.unknown", "parameters": { "Text": "date: soon" } }] })
}

fn with(mut arguments: Value, key: &str, value: impl Into<Value>) -> Value {
    arguments[key] = value.into();
    arguments
}

fn path(result: &Value, key: &str) -> std::path::PathBuf {
    result[key].as_str().unwrap_or_else(|| panic!("no {key}: {result}")).into()
}

#[test]
fn a_build_is_signed_described_and_not_replaced_unasked() {
    let home = mac();
    let built = home.call("shortcuts_build", with(order("Café: Log It"), "glyph", 7)).ok();
    assert_eq!(arguments(&home)[..3], ["sign", "--mode", "anyone"]);
    let files = home.files("shortcuts");
    let names: Vec<&str> = files.keys().map(|name| name.to_str().unwrap()).collect();
    assert_eq!(names, ["Café-Log It.shortcut", "Café-Log It.wflow", "café-log-it.json"]);
    let signed = std::fs::read(path(&built, "signedPath")).unwrap();
    assert!(signed.starts_with(b"AEA1"));
    assert_eq!(
        (&built["bytes"], &built["sha256"]),
        (&json!(signed.len()), &json!(homeport_system::sha256_hex(&signed)))
    );
    let manifest: Value = serde_json::from_slice(&files[Path::new("café-log-it.json")]).unwrap();
    assert_eq!((&manifest["sha256"], manifest.get("iCloudLink")), (&built["sha256"], Some(&Value::Null)));
    let workflow: Value = plist::from_file(path(&built, "unsignedPath")).unwrap();
    let action = json!({ "WFWorkflowActionIdentifier": "com.example.unknown", "WFWorkflowActionParameters": { "Text": "date: soon" } });
    assert_eq!(workflow["WFWorkflowActions"], json!([action]));
    assert_eq!(
        workflow["WFWorkflowIcon"],
        json!({ "WFWorkflowIconGlyphNumber": 7, "WFWorkflowIconStartColor": 463140863 })
    );

    assert!(home.call("shortcuts_build", order("café log it")).error().contains("overwrite"));
    let again = with(order("Café: Log It"), "overwrite", true);
    for fault in ["refuse", "garble"] {
        home.write("stand-in/fault", fault);
        assert!(home.call("shortcuts_build", again.clone()).error().contains("nothing was built"));
        assert_eq!(home.files("shortcuts"), files);
    }
    home.write("stand-in/fault", "");
    assert_ne!(home.call("shortcuts_build", again).ok()["sha256"], built["sha256"]);
}

#[test]
fn no_name_leads_out_of_the_folder() {
    let home = mac();
    for name in ["../../escape", "/tmp/escape", "..", "a\\b\0c\nd", "-o", &"東".repeat(300), "$(touch x)`id`"]
    {
        let built = home.call("shortcuts_build", with(order(name), "overwrite", true)).ok();
        for key in ["signedPath", "unsignedPath", "manifestPath"] {
            assert!(
                path(&built, key).is_file() && path(&built, key).parent() == Some(&home.path("shortcuts")),
                "{name}"
            );
        }
    }
    let outside = home.write("outside", "untouched");
    std::os::unix::fs::symlink(&outside, home.path("shortcuts/Linked.wflow")).unwrap();
    home.call("shortcuts_build", with(order("Linked"), "overwrite", true)).error();
    assert_eq!(std::fs::read(outside).unwrap(), b"untouched");
}

#[test]
fn a_malformed_action_is_named_and_nothing_is_written() {
    let home = mac();
    for action in [
        json!({}),
        json!({ "identifier": "a", "params": {} }),
        json!({ "identifier": "a", "parameters": { "x": null } }),
    ] {
        let error = home
            .call("shortcuts_build", json!({ "name": "x", "actions": [{ "identifier": "a" }, action] }))
            .error();
        assert!(error.contains("actions[1]"), "{error}");
    }
    assert!(home.files("shortcuts").is_empty());
}

#[test]
#[cfg(not(target_os = "macos"))]
fn off_a_mac_a_build_is_unsigned_and_says_so() {
    let home = home!();
    let built = home.call("shortcuts_build", order("Plain")).ok();
    assert!(
        built["signed"] == false
            && built.get("signedPath").is_none()
            && path(&built, "unsignedPath").is_file()
    );
    assert!(built["importable"].as_str().unwrap().contains("unsigned"));
    assert!(home.call("shortcuts_list", json!({})).error().contains("need a Mac"));
}

#[test]
fn a_listing_gives_the_programs_lines() {
    let home = mac();
    let listed = home.call("shortcuts_list", json!({ "folder": "--help" })).ok();
    assert_eq!(listed["shortcuts"], json!([format!("Echo (loud) ({IDENTIFIER})")]));
    assert_eq!(arguments(&home), ["list", "--show-identifiers", "--folder-name=--help"]);
    assert_eq!(
        home.call("shortcuts_list", json!({ "folders": true })).ok()["folders"],
        json!(["Home", "Work"])
    );
    home.write("stand-in/fault", "refuse");
    assert!(home.call("shortcuts_list", json!({})).error().contains("not now"));
}

#[test]
fn a_run_needs_both_confirm_and_the_owner() {
    let home = mac();
    let run = |name: &str| json!({ "name": name, "confirm": true, "input": "héllo; $(id)" });
    assert!(home.call("shortcuts_run", run("Echo")).error().contains("homeport shortcut add Echo"));
    home.session_with_owner(false).error("shortcuts_run", run("Echo"));
    home.policy(json!({ "allowedShortcuts": ["--help", "Echo (loud)"] }));
    home.call("shortcuts_run", with(run("--help"), "confirm", false)).error();
    assert!(arguments(&home).is_empty());

    assert_eq!(home.call("shortcuts_run", run("--help")).ok()["output"], "héllo; $(id)");
    assert!(arguments(&home).ends_with(&["--".into(), "--help".into()]));
    assert_eq!(home.call("shortcuts_run", run(IDENTIFIER)).ok()["ok"], true);
    let mut session = home.session_with_owner(true);
    let failed = session.ok("shortcuts_run", run("Fail"));
    assert_eq!(json!([failed["ok"], failed["exitCode"], failed["stderr"]]), json!([false, 3, "it broke"]));
    assert!(session.questions[0].contains("Fail"));
    let flood = session.call("shortcuts_run", run("Flood"));
    assert!(flood.text.len() < 40_000 && flood.ok()["outputTruncated"] == true);
}

#[test]
fn a_deadline_ends_the_shortcut_and_what_it_started() {
    let home = mac();
    home.policy(json!({ "allowedShortcuts": ["*"] }));
    let error =
        home.call("shortcuts_run", json!({ "name": "Hang", "confirm": true, "timeoutSeconds": 5 })).error();
    assert!(error.contains("did not finish"), "{error}");
    let beats = || std::fs::read(home.path("stand-in/heartbeat")).unwrap().len();
    let at_the_end = beats();
    std::thread::sleep(std::time::Duration::from_millis(400));
    assert_eq!(beats(), at_the_end);
}
