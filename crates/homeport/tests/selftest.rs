//! `homeport selftest` on folders.

use homeport_invented::{Plan, Size};
use homeport_testkit::{Home, home};
use serde_json::json;

fn selftest(home: &Home) -> (bool, String) {
    let output = home.run(&["selftest"]);
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn it_passes_beside_a_library_and_leaves_that_as_it_was() {
    let home = home!();
    let now = jiff::Timestamp::now().in_tz("America/New_York").unwrap();
    let plan = Plan { root: home.path("library"), now, seed: 1, size: Size::SMALL };
    homeport_invented::agenda::write(&plan).unwrap();
    home.write(
        "library/contacts/people/ana.vcf",
        "BEGIN:VCARD\r\nVERSION:3.0\r\nUID:ana\r\nFN:Ana\r\nEND:VCARD\r\n",
    );
    home.config(plan.config().split("[notes]").next().unwrap());
    let all_time = json!({ "start": "2000-01-01", "end": plan.now.date().to_string(), "limit": 0 });
    for (tool, arguments) in [("calendar_query", all_time), ("reminders_query", json!({ "limit": 0 }))] {
        let found = home.call(tool, arguments).ok();
        assert!(found["total"].as_u64() > Some(10) && found["warnings"].is_null(), "{found}");
    }
    let before = home.files("library");
    let (passed, report) = selftest(&home);
    assert!(passed && report.contains("32 passed, 0 failed"), "{report}");
    assert!(before == home.files("library"));
}

#[test]
fn a_failure_is_reported_without_names_or_paths() {
    let home = home!();
    home.config("[calendar]\nsource = \"folder\"\npath = \"Private Marker Files/calendars\"\n");
    let (passed, report) = selftest(&home);
    assert!(!passed && report.contains("FAIL  calendar: creates calendars"), "{report}");
    assert!(report.contains("ok    reminders: creates a list") && !report.contains("Marker"), "{report}");
}

#[test]
fn what_one_run_could_not_remove_the_next_does() {
    let home = home!();
    let lookalike = json!({ "action": "create", "name": "Homeport selftest of my own" });
    home.call("reminders_lists", lookalike).ok();
    let lists = || home.call("reminders_lists", json!({})).ok();
    let before = lists();
    home.policy(json!({ "deletionsPerHour": 0 }));
    assert!(!selftest(&home).0 && lists() != before);
    home.policy(json!({}));
    let (passed, report) = selftest(&home);
    assert!(passed, "{report}");
    assert_eq!(lists(), before);
}
