use std::time::{Duration, Instant};

use homeport_testkit::{Daemon, Home, ToolReply};
use serde_json::{Value, json};

use crate::faults::{PHONE, enrolled};

/// Occurrences, renamed occurrences, cards, their numbers, reminders in the first list, in the second, and lists.
type Seen = [usize; 7];

struct Run {
    home: Home,
    daemon: Daemon,
    random: fastrand::Rng,
    /// How long each step of a round takes, so that kills spread over all of it.
    durations: Vec<Duration>,
    step: usize,
    tag: String,
    seen: Seen,
    interruptions: usize,
}

#[test]
fn two_hundred_kills_during_writes_lose_and_double_nothing() {
    let home = enrolled();
    let (daemon, random) = (home.daemon(), fastrand::Rng::with_seed(8));
    let mut run = Run {
        home,
        daemon,
        random,
        durations: Vec::new(),
        step: 0,
        tag: String::new(),
        seen: [0; 7],
        interruptions: 0,
    };
    for round in 0..1_000 {
        (run.step, run.tag, run.seen) = (0, format!("r{round}x"), [0; 7]);
        run.round();
        if run.interruptions >= 200 {
            return;
        }
    }
    panic!("only {} kills landed inside a call", run.interruptions);
}

impl Run {
    fn round(&mut self) {
        let tag = self.tag.clone();
        let series = json!({ "title": tag, "start": "2027-03-02T18:00", "recurrence": { "frequency": "weekly", "count": 6 } });
        self.write("calendar_create_event", series, [6, 0, 0, 0, 0, 0, 0]);
        let id = self.events()[0]["id"].clone();
        let split = json!({ "id": id, "span": "futureEvents", "occurrenceDate": "2027-03-16", "title": format!("{tag} later") });
        let change = self.write("calendar_update_event", split, [6, 4, 0, 0, 0, 0, 0]);
        self.write("changes_undo", json!({ "changeId": change }), [6, 0, 0, 0, 0, 0, 0]);

        let card =
            |number: &str| json!({ "givenName": tag, "phones": [{ "label": "home", "value": number }] });
        self.write("contacts_create", card("+12025550101"), [6, 0, 1, 1, 0, 0, 0]);
        self.write("contacts_create", card("+12025550102"), [6, 0, 2, 2, 0, 0, 0]);
        let cards = self.cards();
        let merge = json!({ "keepId": cards[0]["id"], "mergeIds": [cards[1]["id"]], "confirmMerge": true });
        self.write("contacts_merge", merge, [6, 0, 1, 2, 0, 0, 0]);

        let (first, second) = (format!("{tag}A"), format!("{tag}B"));
        self.write("reminders_lists", json!({ "action": "create", "name": first }), [6, 0, 1, 2, 0, 0, 1]);
        self.write("reminders_lists", json!({ "action": "create", "name": second }), [6, 0, 1, 2, 0, 0, 2]);
        let items = vec![json!({ "title": tag }); 4];
        self.write("reminders_bulk_create", json!({ "list": first, "items": items }), [6, 0, 1, 2, 4, 0, 2]);
        let made = self.seen[4];
        let merge = json!({ "action": "merge", "from": first, "into": second, "confirmMerge": true });
        let change = self.write("reminders_lists", merge, [6, 0, 1, 2, 0, made, 1]);
        self.write("changes_undo", json!({ "changeId": change }), [6, 0, 1, 2, made, 0, 2]);
    }

    /// Kills the daemon during the call, checks what a restart shows, and retries as a client would.
    fn write(&mut self, tool: &str, mut arguments: Value, mut after: Seen) -> Value {
        arguments["idempotencyKey"] = format!("{}{}", self.tag, self.step).into();
        let is_batch = tool == "reminders_bulk_create";
        if let Some(usual) = self.durations.get(self.step) {
            let (delay, pid) =
                (usual.mul_f64(self.random.f64()), rustix::process::Pid::from_child(&self.daemon.child));
            let answer = std::thread::scope(|threads| {
                let call = threads.spawn(|| {
                    self.daemon.request(PHONE, "tools/call", json!({ "name": tool, "arguments": arguments }))
                });
                std::thread::sleep(delay);
                rustix::process::kill_process(pid, rustix::process::Signal::KILL).unwrap();
                call.join().unwrap()
            });
            self.daemon.child.wait().unwrap();
            self.daemon = self.home.daemon();
            let seen = self.observe();
            match answer {
                Ok(answer) => assert!(
                    !ToolReply::of(&answer.json()).is_error && seen == after,
                    "{tool} was acknowledged: {seen:?}"
                ),
                Err(_) => self.interruptions += 1,
            }
            assert!(seen == self.seen || seen == after || is_batch, "{tool} is half done: {seen:?}");
        }
        let started = Instant::now();
        let result = self.daemon.call(PHONE, tool, arguments).ok();
        if self.durations.len() == self.step {
            self.durations.push(started.elapsed());
        }
        if is_batch && result["interrupted"] == true {
            after[4] = result["ids"].as_array().unwrap().len();
        }
        (self.step, self.seen) = (self.step + 1, self.observe());
        assert_eq!(self.seen, after, "after retrying {tool}: {result}");
        result["changeId"].clone()
    }

    fn observe(&self) -> Seen {
        let (events, cards) = (self.events(), self.cards());
        let reminders = self.rows("reminders_query", json!({ "search": self.tag }), "reminders");
        let ending = |rows: &[Value], key: &str, end: &str| {
            rows.iter().filter(|row| row[key].as_str().unwrap().ends_with(end)).count()
        };
        let lists = self.rows("reminders_lists", json!({}), "lists");
        [
            events.len(),
            ending(&events, "title", "later"),
            cards.len(),
            cards.iter().map(|card| card["phones"].as_array().unwrap().len()).sum(),
            ending(&reminders, "list", "A"),
            ending(&reminders, "list", "B"),
            lists.iter().filter(|list| list["title"].as_str().unwrap().starts_with(&self.tag)).count(),
        ]
    }

    fn events(&self) -> Vec<Value> {
        self.rows(
            "calendar_query",
            json!({ "start": "2027-03-01", "end": "2027-06-01", "search": self.tag }),
            "events",
        )
    }

    fn cards(&self) -> Vec<Value> {
        self.rows("contacts_query", json!({ "search": self.tag }), "contacts")
    }

    /// No warning means that every file still parses.
    fn rows(&self, tool: &str, arguments: Value, key: &str) -> Vec<Value> {
        let result = self.daemon.call(PHONE, tool, arguments).ok();
        assert!(result.get("warnings").is_none(), "{result}");
        result[key].as_array().unwrap().clone()
    }
}

#[test]
fn sigterm_lets_a_write_finish_and_answer() {
    let home = enrolled();
    let mut daemon = home.daemon();
    let items = vec![json!({ "title": "Row" }); 100];
    let result = std::thread::scope(|threads| {
        let call = threads.spawn(|| daemon.call(PHONE, "reminders_bulk_create", json!({ "items": items })));
        while !call.is_finished()
            && !home
                .files("reminders")
                .keys()
                .any(|path| path.extension().is_some_and(|ending| ending == "ics"))
        {
            std::thread::yield_now();
        }
        rustix::process::kill_process(
            rustix::process::Pid::from_child(&daemon.child),
            rustix::process::Signal::TERM,
        )
        .unwrap();
        call.join().unwrap().ok()
    });
    assert_eq!(result["created"], 100);
    assert!(daemon.child.wait().unwrap().success());
    assert_eq!(home.call("reminders_query", json!({ "limit": 0 })).ok()["total"], 100);
}
