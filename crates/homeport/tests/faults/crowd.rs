use std::sync::Arc;

use homeport_core::source::{Source, Status};

use homeport_gate::{Caller, Gate, Outcome, Settings, Transport, Unattended};
use serde_json::json;

use crate::faults::{PHONE, enrolled, titles};

#[test]
fn two_processes_and_an_editor_share_one_folder() {
    let home = enrolled();
    let todo = |uid: &str| {
        format!("BEGIN:VCALENDAR\nBEGIN:VTODO\nUID:{uid}\nSUMMARY:{uid}\nEND:VTODO\nEND:VCALENDAR\n")
    };
    home.write("reminders/Home/first.ics", todo("first"));
    home.write("reminders/Export.ics", todo("exported"));
    let daemons = [home.daemon(), home.daemon()];
    let name = |writer: usize, index: usize| format!("{writer}-{index:02}");
    std::thread::scope(|threads| {
        for (writer, daemon) in daemons.iter().enumerate() {
            threads.spawn(move || {
                for index in 0..30 {
                    let list = ["Home", "Export"][index % 2];
                    daemon
                        .call(
                            PHONE,
                            "reminders_create",
                            json!({ "title": name(writer, index), "list": list }),
                        )
                        .ok();
                }
            });
        }
        for index in 0..30 {
            let draft = home.write("reminders/Home/.draft", todo(&name(2, index)));
            std::fs::rename(draft, home.path(&format!("reminders/Home/{index}.ics"))).unwrap();
            let seen =
                daemons[index % 2].call(PHONE, "reminders_query", json!({ "search": name(2, index) })).ok();
            assert_eq!(seen["total"], 1, "an outside change shows in the next call");
        }
    });
    let mut expected: Vec<String> =
        (0..3).flat_map(|writer| (0..30).map(move |index| name(writer, index))).collect();
    expected.extend(["exported".into(), "first".into()]);
    for daemon in &daemons {
        assert_eq!(titles(&daemon.call(PHONE, "reminders_query", json!({})).ok()), expected);
    }
}

struct Panicking;

impl Source for Panicking {
    fn status(&self) -> Status {
        panic!("private words")
    }
}

#[test]
fn a_panicking_tool_costs_only_its_own_call() {
    let home = enrolled();
    let registry = homeport_apps::registry().service("faulty", Ok(Arc::new(Panicking)));
    let server = Gate::new(Settings::new(home.path(""), jiff::tz::TimeZone::UTC), registry).unwrap();
    let call = |tool| server.call(&Caller::local(Transport::Stdio), tool, json!({}), &Unattended);
    let reply = call("bridge_ping");
    assert!(
        reply.outcome == Outcome::Failed && reply.text.contains("bug") && !reply.text.contains("private")
    );
    assert_eq!(call("changes_list").outcome, Outcome::Ok);
    assert_eq!(home.audit().len(), 2);
}
