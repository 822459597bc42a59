//! `shortcuts_fetch`, and building again what it fetched.

use homeport_testkit::fixtures;
use plist::Value as Plist;

use super::icloud::{ASSET, ICloud, ID, RECORD};
use super::*;

fn online() -> (Home, ICloud) {
    let (home, icloud) = (mac(), ICloud::start());
    home.config(&format!(
        "[shortcuts]\nprogram = \"stand-in/shortcuts\"\nicloud_url = \"{}\"",
        icloud.server.url
    ));
    (home, icloud)
}

fn link() -> Value {
    json!({ "link": format!("https://www.icloud.com/shortcuts/{ID}") })
}

/// `parameters` is the XML of each action's dictionary.
fn workflow(parameters: &[&str]) -> Vec<u8> {
    let action = |parameters| {
        format!(
            "<dict><key>WFWorkflowActionIdentifier</key><string>com.example.a</string><key>novel</key><true/>\
             <key>WFWorkflowActionParameters</key><dict>{parameters}</dict></dict>"
        )
    };
    let actions: String = parameters.iter().map(action).collect();
    format!("<plist><dict><key>WFWorkflowActions</key><array>{actions}</array><key>Novel</key><real>2</real></dict></plist>").into()
}

/// Fetches every page, builds from them, and checks that every value of the original is there. Returns the actions.
fn rebuild(original: &[u8]) -> Vec<Value> {
    let (home, icloud) = online();
    icloud.share("Original", original);
    let mut session = home.session();
    let (mut actions, mut properties, mut fragments, mut cursor) =
        (Vec::new(), Value::Null, String::new(), Value::Null);
    loop {
        let reply =
            session.call("shortcuts_fetch", with(with(link(), "includeParameters", true), "cursor", cursor));
        assert!(reply.text.chars().count() <= 40_000);
        let mut page = reply.ok();
        actions.append(page["actions"].as_array_mut().unwrap());
        fragments += page["fragment"]["json"].as_str().unwrap_or_default();
        if page["fragment"]["isLast"] == true {
            assert_eq!(page["fragment"]["of"], "action");
            actions.push(serde_json::from_str(&std::mem::take(&mut fragments)).unwrap());
        }
        properties = page.get("properties").cloned().unwrap_or(properties);
        cursor = page["nextCursor"].take();
        assert_eq!(page["truncated"].is_string(), cursor.is_string());
        if cursor.is_null() {
            break;
        }
    }
    let built = session
        .ok("shortcuts_build", json!({ "name": "Copy", "actions": actions, "properties": properties }));
    let copy = Plist::from_file(path(&built, "unsignedPath")).unwrap().into_dictionary().unwrap();
    for (key, value) in Plist::from_reader(std::io::Cursor::new(original)).unwrap().into_dictionary().unwrap()
    {
        assert!(copy.get(&key) == Some(&value), "{key} differs");
    }
    actions
}

#[test]
fn every_kind_of_value_survives_however_many_pages_it_takes() {
    let kinds = "<key>a</key><data>AAEC</data><key>b</key><date>2027-03-04T15:00:00Z</date><key>c</key><real>1</real>\
                 <key>d</key><integer>4292093695</integer><key>e</key><string>base64:AAEC</string>";
    let huge = format!(
        "<key>Image</key><data>{}</data><key>Text</key><string>{}</string>",
        "QUJD".repeat(20_000),
        "é\"".repeat(9_000)
    );
    let actions = rebuild(&workflow(&[&[kinds, &huge][..], &[""; 450], &[&huge]].concat()));
    let expected = json!({ "a": "base64:AAEC", "b": "date:2027-03-04T15:00:00Z", "c": 1.0, "d": 4292093695_i64, "e": "text:base64:AAEC" });
    assert_eq!(actions[0]["parameters"], expected);
}

#[test]
#[ignore = "needs the sample files"]
fn every_real_workflow_survives_fetch_then_build() {
    let read = |name: &str| std::fs::read(fixtures("shortcuts").join(name)).unwrap();
    let expected: Value = serde_json::from_slice(&read("expected.json")).unwrap();
    for (name, expected) in expected["workflows"].as_object().unwrap() {
        let identifiers: Value =
            rebuild(&read(name)).iter().map(|action| action["identifier"].clone()).collect();
        assert_eq!(identifiers, expected["actions"], "{name}");
    }
}

#[test]
fn a_fetch_describes_saves_and_attaches() {
    let (home, icloud) = online();
    icloud.share("Log It", &workflow(&[""]));
    let fetched = home.call("shortcuts_fetch", json!({ "link": format!("{}?x", ID.to_uppercase()) })).ok();
    let expected = json!({
        "ok": true, "id": ID, "url": link()["link"], "name": "Log It", "signingStatus": "APPROVED",
        "recordType": "SharedShortcut", "signedBytes": 11, "signingCertificateExpires": "2028-01-01T00:00:00+00:00",
        "actionCount": 1, "actions": [{ "identifier": "com.example.a" }],
    });
    assert_eq!(fetched, expected);
    assert!(home.files("shortcuts").is_empty());

    let saved = home.call("shortcuts_fetch", with(link(), "save", true)).ok();
    assert_eq!(std::fs::read(path(&saved, "savedUnsignedPath")).unwrap(), workflow(&[""]));
    assert_eq!(path(&saved, "savedSignedPath"), home.path(&format!("shortcuts/fetched-{ID}.shortcut")));

    for name in ["log it", "Other"] {
        home.call("shortcuts_build", order(name)).ok();
    }
    home.write("outside.json", r#"{"name":"Log It"}"#);
    for (stem, attached) in [("other", false), ("missing", false), ("../outside", false), ("log-it", true)] {
        assert_eq!(
            home.call("shortcuts_fetch", with(link(), "attachTo", stem)).ok()["attach"]["ok"],
            attached,
            "{stem}"
        );
    }
    let manifest: Value =
        serde_json::from_slice(&std::fs::read(home.path("shortcuts/log-it.json")).unwrap()).unwrap();
    assert_eq!(manifest["iCloudLink"], link()["link"]);

    home.policy(json!({ "localScopes": ["read"] }));
    home.call("shortcuts_fetch", link()).ok();
    for writing in [with(link(), "save", true), with(link(), "attachTo", "log-it")] {
        assert!(home.call("shortcuts_fetch", writing).error().contains("`write` scope"));
    }
}

#[test]
fn downloads_stay_on_their_host_and_within_their_limits() {
    let ((home, icloud), elsewhere) = (online(), ICloud::start());
    let fetch = || home.call("shortcuts_fetch", link());
    assert!(fetch().error().contains("no shortcut at that link"));
    assert!(
        home.call("shortcuts_fetch", json!({ "link": format!("{ID}0") })).error().contains("no shortcut id")
    );

    icloud.share("A", b"AEA1 is no workflow");
    assert!(fetch().ok().get("actionCount") == Some(&Value::Null) && fetch().ok()["note"].is_string());
    icloud.redirect(ASSET, "/moved");
    icloud.serve("/moved", &workflow(&[""]));
    assert_eq!(fetch().ok()["actionCount"], 1);
    icloud.redirect("/moved", "/moved");
    assert!(fetch().error().contains("too often"));

    icloud.redirect("/moved", &elsewhere.server.url);
    assert!(fetch().error().contains("leads away"));
    icloud.serve(RECORD, elsewhere.record("A").to_string().as_bytes());
    assert!(fetch().error().contains("leads away"));
    assert!(elsewhere.server.requests().is_empty());

    icloud.serve(RECORD, &vec![b' '; 2 << 20]);
    assert!(fetch().error().contains("limit of 1 MiB"));
}
