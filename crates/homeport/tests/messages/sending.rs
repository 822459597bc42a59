//! `messages_send`, over a sender that stands in for Messages and writes to chat.db as it would.

use std::sync::{Arc, Mutex};

use homeport_apple_data::messages::ChatDatabase;
use homeport_apps::Messages;
use homeport_core::messages::MessageSender;
use homeport_core::phone::Region;
use homeport_core::source::{Source, Status};
use homeport_core::{Error, Result};
use homeport_gate::{Caller, Gate, Settings, Transport, Unattended};
use serde_json::json;

use super::*;

/// The columns of the row that appears shortly after a send.
type Outcome = Result<Option<[(&'static str, i64); 3]>>;

struct StandIn {
    world: Arc<Mutex<World>>,
    outcome: Outcome,
    handed: Mutex<Vec<(String, String)>>,
}

impl Source for StandIn {
    fn status(&self) -> Status {
        Status::Ok(String::new())
    }
}

impl MessageSender for StandIn {
    fn send(&self, handle: &str, body: &str) -> Result<()> {
        self.handed.lock().unwrap().push((handle.to_owned(), body.to_owned()));
        let (world, columns, body) = (self.world.clone(), self.outcome.clone()?, body.to_owned());
        let service = format!("iMessage{}", self.handed.lock().unwrap().len());
        std::thread::spawn(move || {
            std::thread::sleep(std::time::Duration::from_millis(150));
            let world = world.lock().unwrap();
            // Delivered meanwhile, but not this send: the same text to someone else, and another to them.
            let [chat, other] = [RUI, ANA].map(|handle| world.one_to_one(handle, &service).unwrap());
            world.say(&other, ME, Timestamp::now(), &body).unwrap();
            world.say(&chat, ME, Timestamp::now(), "something else").unwrap();
            if let Some(columns) = &columns {
                let mut row: Vec<(&str, &dyn rusqlite::ToSql)> = vec![("text", &body)];
                row.extend(columns.iter().map(|(name, value)| (*name, value as _)));
                world.post(&chat, ME, Timestamp::now(), &row).unwrap();
            }
        });
        Ok(())
    }
}

struct Rig {
    server: Gate,
    sender: Arc<StandIn>,
}

impl Rig {
    fn new(policy: Value, outcome: Outcome) -> Rig {
        let world = World::new();
        world.home.policy(policy);
        world.say(&world.one_to_one(RUI, "iMessage").unwrap(), ME, Timestamp::now(), "On my way").unwrap();
        let settings = Settings::new(world.home.path(""), jiff::tz::TimeZone::UTC);
        let messages = Arc::new(ChatDatabase::new(world.home.path("apple/chat.db"), Region::default()));
        let sender =
            Arc::new(StandIn { world: Arc::new(Mutex::new(world)), outcome, handed: Mutex::default() });
        let registry = homeport_apps::registry().app(Messages::new(
            Ok(messages),
            Ok(sender.clone()),
            Err(Error::absent("There are no contacts.")),
        ));
        Rig { server: Gate::new(settings, registry).unwrap(), sender }
    }

    fn send(&self, to: &str, key: &str) -> Result<Value, String> {
        let arguments = json!({ "to": to, "body": "On my way", "confirmSend": true, "idempotencyKey": key });
        self.server.call(&Caller::local(Transport::Stdio), "messages_send", arguments, &Unattended).parse()
    }

    fn handed(&self) -> Vec<(String, String)> {
        self.sender.handed.lock().unwrap().clone()
    }
}

fn allowing_rui() -> Value {
    json!({ "allowedRecipients": [RUI] })
}

fn row(is_sent: i64, is_delivered: i64, error: i64) -> Outcome {
    Ok(Some([("is_sent", is_sent), ("is_delivered", is_delivered), ("error", error)]))
}

#[test]
fn only_the_enrolled_handle_reaches_messages_and_exactly_as_checked() {
    let rig = Rig::new(allowing_rui(), row(1, 1, 0));
    for to in [
        "Tomás",
        "Tomás Reis",
        "+12025550143",
        "2025550142",
        "12025550142",
        "Rui +12025550142",
        "+12025550142@example.org",
    ] {
        assert!(rig.send(to, "").unwrap_err().starts_with("Not sent. Recipient is not enrolled."), "{to}");
    }
    assert_eq!(rig.handed(), []);
    let sent = rig.send(" +1 (202) 555-0142 ", "").unwrap();
    assert_eq!(
        (&sent["delivered"], &sent["to"], &sent["characters"]),
        (&json!(true), &json!(RUI), &json!(9))
    );
    assert!(sent["message"].as_str().unwrap().contains("cannot be undone"));
    assert_eq!(rig.handed(), [(RUI.to_owned(), "On my way".to_owned())]);
}

#[test]
fn the_outcome_is_that_of_the_new_row_and_nothing_is_sent_twice() {
    let cases = [
        (row(0, 0, 22), json!([false, false, 22])),
        (row(1, 0, 0), json!([true, "unknown", null])),
        (row(0, 0, 0), json!(["unknown", "unknown", null])),
        (Ok(None), json!(["unknown", "unknown", null])),
    ];
    std::thread::scope(|scope| {
        for (outcome, expected) in cases {
            scope.spawn(move || {
                let rig = Rig::new(allowing_rui(), outcome);
                let result = rig.send(RUI, "once").unwrap();
                assert_eq!(json!([result["sent"], result["delivered"], result["errorCode"]]), expected);
                assert_eq!(rig.send(RUI, "once").unwrap()["replayed"], true);
                assert_eq!(rig.handed().len(), 1);
            });
        }
    });
}

#[test]
fn a_send_that_got_no_answer_is_not_repeated_by_a_retry() {
    let rig = Rig::new(allowing_rui(), Err(Error::outcome_unknown("Messages did not answer.")));
    assert!(rig.send(RUI, "once").unwrap_err().contains("did not answer"));
    let _ = rig.send(RUI, "once");
    assert_eq!(rig.handed().len(), 1);
}

#[test]
fn the_hourly_limit_and_hidden_chats_stop_a_send() {
    let limited = Rig::new(json!({ "allowedRecipients": [RUI], "sendsPerHour": 1 }), row(1, 1, 0));
    limited.send(RUI, "").unwrap();
    assert!(limited.send(RUI, "").unwrap_err().contains("sendsPerHour"));
    assert_eq!(limited.handed().len(), 1);

    let hidden = Rig::new(
        json!({ "allowedRecipients": [RUI], "hidden": { "chats": ["(202) 555-0142"] } }),
        row(1, 1, 0),
    );
    assert_eq!(hidden.send(RUI, ""), Rig::new(json!({}), row(1, 1, 0)).send(RUI, ""));
    assert_eq!(hidden.handed(), []);
}

#[test]
fn without_a_macs_own_messages_it_checks_and_previews_and_then_says_so() {
    let world = World::new();
    let send = |confirm: bool| {
        world.home.call("messages_send", json!({ "to": RUI, "body": "zebrafinch", "confirmSend": confirm }))
    };
    assert!(send(false).error().contains("homeport recipient add +12025550142"));
    world.home.policy(allowing_rui());
    let preview = send(false).ok();
    assert_eq!(
        (&preview["sent"], &preview["wouldSend"]),
        (&json!(false), &json!({ "to": RUI, "body": "zebrafinch" }))
    );
    assert!(send(true).error().contains("needs a Mac"));
    assert!(!json!(world.home.audit()).to_string().contains("zebrafinch"));
}
