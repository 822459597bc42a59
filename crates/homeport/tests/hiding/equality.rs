//! For a restricted caller, every answer equals that on a library which never had the hidden things.
//!
//! `HOMEPORT_TEST_SEEDS=n` runs n seeds for each layout. A failure prints its seed and every step up to it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use homeport_testkit::{Home, ToolReply};
use regex_lite::Captures;
use serde_json::{Value, json};

use super::arguments::Aims;
use super::libraries::{CALENDARS, CHATS, LISTS, Layout, Library, MIXED, NOTE_FOLDERS};
use super::{GUEST, MARKER, OWNER, listing};
use crate::snapshots::fixtures::{ID, without_what_varies, zone_at_night};

/// Each calls every tool once.
const ROUNDS: usize = 5;
/// Each app that hides things, with the key of its listing's rows.
const APPS: [(&str, &str); 4] =
    [("calendar", "events"), ("reminders", "reminders"), ("notes", "notes"), ("messages", "messages")];

#[test]
fn in_separate_folders_with_markdown_notes() {
    check(Layout { shared: false, apple_notes: false }, 1_000);
}

#[test]
fn in_a_shared_folder_with_markdown_notes() {
    check(Layout { shared: true, apple_notes: false }, 2_000);
}

#[test]
fn in_separate_folders_with_apple_notes() {
    check(Layout { shared: false, apple_notes: true }, 3_000);
}

#[test]
fn in_a_shared_folder_with_apple_notes() {
    check(Layout { shared: true, apple_notes: true }, 4_000);
}

fn check(layout: Layout, first_seed: u64) {
    let seeds = std::env::var("HOMEPORT_TEST_SEEDS").map_or(1, |count| count.parse().unwrap());
    for seed in first_seed..first_seed + seeds {
        Trial::new(layout, seed).run();
    }
}

pub struct Trial {
    pub layout: Layout,
    pub with: Library,
    pub without: Library,
    pub random: fastrand::Rng,
    pub aims: Aims,
    /// The random ids of the library with hidden things, and their twins in the other.
    twins: BTreeMap<String, String>,
    counter: usize,
    seed: u64,
    steps: Vec<String>,
}

impl Trial {
    fn new(layout: Layout, seed: u64) -> Trial {
        let zone = zone_at_night();
        let [with, without] = [true, false].map(|has_hidden| Library::new(layout, &zone, has_hidden));
        let mut aims = Aims::default();
        // Collections are listed by id, which ends in random hex, so no second word here starts with a to f.
        let others =
            ["Astrology.ics", "Wishes.ics", "reminders", "calendar", "Inner", "Diary/Inner", "Private"];
        aims.hidden_names = [&CALENDARS[..], &LISTS, &NOTE_FOLDERS, &CHATS, &others]
            .concat()
            .iter()
            .map(|name| (*name).into())
            .collect();
        let random = fastrand::Rng::with_seed(seed);
        Trial {
            layout,
            with,
            without,
            random,
            aims,
            twins: BTreeMap::new(),
            counter: 0,
            seed,
            steps: Vec::new(),
        }
    }

    fn run(&mut self) {
        let listed = self.with.daemon.request(GUEST, "tools/list", json!({})).unwrap().json();
        let mut tools = listed["result"]["tools"].as_array().unwrap().clone();
        let (mut succeeded, mut successes) = (BTreeSet::new(), 0);
        // Nothing has been listed yet, so these test what the daemon recorded by itself.
        (0..4).for_each(|_| self.disturb());
        for _ in 0..ROUNDS {
            self.survey();
            self.random.shuffle(&mut tools);
            for tool in &tools {
                if self.random.u8(..4) == 0 {
                    self.disturb();
                    self.list_at_random();
                }
                if self.call_at_random(tool) {
                    succeeded.insert(tool["name"].to_string());
                    successes += 1;
                }
            }
        }
        self.survey();

        let calls = ROUNDS * tools.len();
        assert!(successes > calls / 2, "only {successes} of {calls} calls succeeded");
        for tool in tools.iter().filter(|tool| !succeeded.contains(&tool["name"].to_string())) {
            let name = tool["name"].as_str().unwrap();
            let is_read_only = self.layout.apple_notes
                && name.starts_with("notes_")
                && tool["annotations"]["readOnlyHint"] != true;
            assert!(
                is_read_only || (0..200).any(|_| self.call_at_random(tool)),
                "{name} never succeeds. Teach hiding/arguments.rs its arguments."
            );
        }
    }

    pub fn count(&mut self) -> usize {
        self.counter += 1;
        self.counter
    }

    pub fn log(&mut self, step: impl Display) {
        self.steps.push(step.to_string().replace(self.with.home.path("").to_str().unwrap(), ""));
    }

    /// Compares every listing, checks that the owner's do differ, and learns the ids to aim at.
    fn survey(&mut self) {
        // A note that was just written has no id in a compared listing.
        self.aims.visible_ids.retain(|(app, _)| matches!(*app, "changes" | "notes"));
        for (app, key) in APPS.into_iter().chain([("contacts", "contacts")]) {
            let (tool, arguments) = listing(app);
            let seen = self.compare(tool, &arguments).unwrap_or_else(|| panic!("{tool} failed"));
            let rows = seen[key].as_array().unwrap().iter();
            let rows = rows.filter(|row| !["Tray", "Chores"].iter().any(|list| row["list"] == *list));
            self.aims.visible_ids.extend(rows.filter_map(|row| Some((app, row["id"].as_str()?.to_owned()))));
        }
        for (app, key) in APPS {
            let (tool, arguments) = listing(app);
            let [with, without] =
                [&self.with, &self.without].map(|it| it.daemon.call(OWNER, tool, arguments.clone()));
            let all = with.ok();
            let hidden: Vec<_> =
                all[key].as_array().unwrap().iter().filter(|row| row.to_string().contains(MARKER)).collect();
            assert!(
                !hidden.is_empty() && !without.text.contains(MARKER),
                "the owner sees no difference in {app}"
            );
            self.aims
                .hidden_ids
                .extend(hidden.iter().filter_map(|row| Some((app, row["id"].as_str()?.to_owned()))));
        }
    }

    fn list_at_random(&mut self) {
        let tool =
            self.random.choice(["calendar_calendars", "reminders_lists", "notes_folders", "messages_query"]);
        self.compare(tool.unwrap(), &json!({}));
    }

    fn call_at_random(&mut self, tool: &Value) -> bool {
        let name = tool["name"].as_str().unwrap();
        let arguments = self.arguments(name, &tool["inputSchema"]);
        let Some(result) = self.compare(name, &arguments) else { return false };
        self.aims.visible_ids.extend(result["changeId"].as_str().map(|id| ("changes", id.to_owned())));
        if arguments["idempotencyKey"].is_string() {
            self.compare(name, &arguments);
        }
        true
    }

    /// Sends a call to both libraries, and then asks for its second page. Gives the result, unless it is an error.
    fn compare(&mut self, tool: &str, arguments: &Value) -> Option<Value> {
        self.log(format!("guest: {tool} {arguments}"));
        let with = self.with.daemon.call(GUEST, tool, arguments.clone());
        if with.is_error && may_be_refused(arguments) {
            assert!(!with.text.contains(MARKER), "{}", with.text);
            return None;
        }
        let twin_arguments: Value = self.translated(&arguments.to_string()).parse().unwrap();
        let without = self.without.daemon.call(GUEST, tool, twin_arguments.clone());
        let result = self.assert_equal(&with, &without)?;
        if result["nextCursor"].is_string() && self.random.bool() {
            self.log("guest: the next page");
            let pages = [(&self.with, arguments.clone(), with), (&self.without, twin_arguments, without)];
            let [with, without] = pages.map(|(library, mut arguments, first)| {
                arguments["cursor"] = first.ok()["nextCursor"].clone();
                library.daemon.call(GUEST, tool, arguments)
            });
            self.assert_equal(&with, &without);
        }
        Some(result)
    }

    fn assert_equal(&mut self, with: &ToolReply, without: &ToolReply) -> Option<Value> {
        assert!(!with.text.contains(MARKER), "a hidden text was shown: {}", with.text);
        let (ours, theirs) = (comparable(&self.with.home, with), comparable(&self.without.home, without));
        for (id, twin) in ID.find_iter(&ours).zip(ID.find_iter(&theirs)) {
            if !self.twins.values().any(|known| known == twin.as_str()) {
                self.twins.entry(id.as_str().to_owned()).or_insert_with(|| twin.as_str().to_owned());
            }
        }
        let translated = self.translated(&ours);
        assert!(
            translated == theirs,
            "The answers differ.\nWith hidden things: {translated}\nWithout:            {theirs}"
        );
        (!with.is_error).then(|| ours.parse().unwrap())
    }

    fn translated(&self, text: &str) -> String {
        let twin = |id: &Captures<'_>| self.twins.get(&id[0]).map_or(&id[0], String::as_str).to_owned();
        ID.replace_all(text, twin).into_owned()
    }
}

impl Drop for Trial {
    fn drop(&mut self) {
        if std::thread::panicking() {
            println!(
                "Steps:\n{}\nFailed with seed {} in {:?}.",
                self.steps.join("\n"),
                self.seed,
                self.layout
            );
        }
    }
}

/// The documented refusals: taking a name that the policy hides, and removing or renaming a protected collection.
fn may_be_refused(arguments: &Value) -> bool {
    let name = arguments["name"].as_str().unwrap_or_default();
    let takes_hidden_name = CALENDARS.iter().chain(&LISTS).any(|hidden| name.starts_with(hidden));
    let is_protected =
        ["list", "listId", "from"].iter().any(|key| arguments[key] == MIXED || arguments[key] == "Family");
    match arguments["action"].as_str() {
        Some("create") => takes_hidden_name,
        Some("rename") => takes_hidden_name || is_protected,
        Some("delete" | "merge") => is_protected,
        _ => false,
    }
}

/// Rows that were written during the test are ordered by the second in which that happened, which differs between
/// the libraries. Where a result is ordered so, only their positions are compared.
fn comparable(home: &Home, reply: &ToolReply) -> String {
    let text = without_what_varies(home, reply.unfenced());
    if reply.is_error {
        return format!("error: {text}");
    }
    let mut result: Value = text.parse().unwrap();
    let is_recent = |row: &Value| {
        let keys: &[_] = if row["source"].is_string() || row["folder"].is_string() {
            &["date", "changed", "modified"]
        } else {
            &[]
        };
        keys.iter().any(|key| row[key].as_str().is_some_and(|time| time.starts_with('#')))
    };
    let rows = result.as_object_mut().unwrap().values_mut().filter_map(Value::as_array_mut).flatten();
    rows.filter(|row| is_recent(row)).for_each(|row| *row = "just written".into());
    result.to_string()
}
