//! The calls that are timed, each with what its answer must hold.

use homeport_invented::Result;
use homeport_testkit::ToolReply;
use serde_json::Value;

use super::measure::timed;

/// In the arguments and the expected texts, `<a/b>` stands for that path among the facts: the library's, the round's
/// number `n`, and each tool's last result.
pub struct Job {
    /// The tool, then what sets this call apart, after a comma.
    pub name: &'static str,
    arguments: &'static str,
    expected: &'static [&'static str],
}

pub const fn job(name: &'static str, arguments: &'static str, expected: &'static [&'static str]) -> Job {
    Job { name, arguments, expected }
}

impl Job {
    pub fn tool(&self) -> &'static str {
        self.name.split_once(',').map_or(self.name, |(tool, _)| tool)
    }

    /// Makes the call, checks the answer, adds it to the facts, and returns it with the milliseconds that it took.
    pub fn run(
        &self,
        facts: &mut Value,
        call: impl FnOnce(&str, Value) -> ToolReply,
    ) -> Result<(ToolReply, f64)> {
        let arguments = serde_json::from_str(&filled(self.arguments, facts)?)?;
        let (reply, time) = timed(|| call(self.tool(), arguments));
        for expected in self.expected {
            let expected = filled(expected, facts)?;
            if reply.is_error || !reply.text.contains(&expected) {
                return Err(
                    format!("{} should give {expected}, but gave {:.2000}", self.name, reply.text).into()
                );
            }
        }
        facts[self.tool()] = serde_json::from_str(reply.unfenced()).unwrap_or_default();
        Ok((reply, time))
    }
}

fn filled(template: &str, facts: &Value) -> Result<String> {
    let Some((before, (path, after))) =
        template.split_once('<').and_then(|(before, rest)| Some((before, rest.split_once('>')?)))
    else {
        return Ok(template.into());
    };
    let fact = facts.pointer(&format!("/{path}")).ok_or_else(|| format!("nothing is known as {path}"))?;
    let fact = fact.as_str().map_or_else(|| fact.to_string(), str::to_owned);
    Ok(format!("{before}{fact}{}", filled(after, facts)?))
}

pub const WEEK: Job = job(
    "calendar_query, a week",
    r#"{"start":"<today>","end":"<weekEnd>","limit":500}"#,
    &["Lunch with Rui"],
);
pub const CONTACT: Job = job("contacts_query, a name", r#"{"search":"ana araujo"}"#, &["<phone>"]);
pub const LATEST_MESSAGES: Job = job(
    "messages_query, 50 with one person",
    r#"{"handle":"<phone>"}"#,
    &["small room free", r#""count":50"#],
);
pub const MESSAGE_SEARCH: Job =
    job("messages_query, a rare phrase", r#"{"search":"trim travel"}"#, &["works if we trim travel"]);
pub const NOTE_SEARCH: Job = job("notes_query, bodies", r#"{"search":"supplier quotes"}"#, &["Q3 budget"]);
pub const NOTE_TITLES: Job =
    job("notes_query, titles", r#"{"search":"caldo verde","searchBody":false}"#, &["Caldo verde"]);
pub const NOTE_FOLDERS: Job = job("notes_folders", "{}", &["Work/Meetings"]);

/// Each with its goal in milliseconds, warm, on the large library. They run in order.
#[rustfmt::skip]
pub const READS: &[(Job, Option<f64>)] = &[
    (job("bridge_ping", "{}", &["Europe/Lisbon"]), None),
    (job("calendar_calendars", "{}", &["Family"]), None),
    (WEEK, Some(10.0)),
    (job("calendar_availability", r#"{"start":"<tomorrow>","end":"<tomorrow>","limit":500}"#, &["<tomorrow>T00:00:00", "conflictsTotal"]), None),
    (job("reminders_lists", "{}", &["Groceries"]), None),
    (job("reminders_query, a page", r#"{"limit":15,"status":"all"}"#, &[r#""count":15"#]), None),
    (job("reminders_query, a word", r#"{"search":"passport"}"#, &["Renew the passport"]), None),
    (CONTACT, Some(1.5)),
    (job("contacts_query, a page", r#"{"limit":25}"#, &[r#""count":25"#]), None),
    (job("contacts_duplicates", "{}", &["Omar Holcel"]), None),
    (job("contacts_groups", "{}", &["Studio"]), None),
    (NOTE_FOLDERS, None),
    (job("notes_query, a page", "{}", &["Q3 budget", r#""count":25"#]), None),
    (NOTE_TITLES, None),
    (NOTE_SEARCH, Some(10.0)),
    (job("notes_read", r#"{"id":"<notes_query/notes/0/id>","format":"markdown"}"#, &["[x] Collect the"]), None),
    (job("messages_query, a page", "{}", &[r#""count":50"#]), None),
    (LATEST_MESSAGES, Some(2.5)),
    (MESSAGE_SEARCH, Some(5.0)),
    (job("messages_query, a common word", r#"{"search":"the"}"#, &["small room free", r#""count":50"#]), None),
    (job("voicememos_list", "{}", &["memo-1.qta"]), None),
    (job("voicememos_transcript", r#"{"id":"memo-1.qta"}"#, &["ten percent in reserve"]), None),
    (job("search, two words", r#"{"query":"q3 budget"}"#, &["review with Ana", "trim travel", "memo-1"]), Some(10.0)),
    (job("search, a common word", r#"{"query":"the"}"#, &[r#""count":20"#]), Some(30.0)),
    (job("contacts_overview", r#"{"search":"<ana>"}"#, &["small room free", "review with Ana"]), Some(15.0)),
];

/// One round, which leaves the library as it was but for a note or two. A query here shows the cost of a write
/// to the call after it.
#[rustfmt::skip]
pub const WRITES: &[Job] = &[
    job("calendar_create_event", r#"{"title":"Trial <n>","start":"<tomorrow>T10:00"}"#, &["Trial <n>", "overlaps"]),
    job("calendar_update_event", r#"{"id":"<calendar_create_event/created/id>","title":"Moved <n>","start":"<today>T06:00"}"#, &["T06:00"]),
    job("calendar_query, after a write", r#"{"start":"<today>","end":"<weekEnd>","limit":500}"#, &["Moved <n>"]),
    job("calendar_delete_event", r#"{"id":"<calendar_create_event/created/id>","confirmDelete":true}"#, &["changeId", "Moved <n>"]),
    job("reminders_create", r#"{"title":"Trial <n>","list":"Work"}"#, &["Trial <n>"]),
    job("reminders_update", r#"{"id":"<reminders_create/created/id>","priority":"high"}"#, &[r#""priority":"high""#]),
    job("reminders_complete", r#"{"id":"<reminders_create/created/id>"}"#, &[r#""completed":true"#]),
    job("reminders_delete", r#"{"id":"<reminders_create/created/id>","confirmDelete":true}"#, &["changeId", "Trial <n>"]),
    job("reminders_bulk_create, 3", r#"{"items":[{"title":"Batch a"},{"title":"Batch b"},{"title":"Batch c"}]}"#, &[r#""created":3"#]),
    job("reminders_bulk_update, 3", r#"{"filter":{"search":"Batch"},"expectedCount":3,"priority":"low"}"#, &[r#""updated":3"#]),
    job("reminders_bulk_delete, 3", r#"{"filter":{"search":"Batch"},"expectedCount":3,"confirmDelete":true}"#, &[r#""deleted":3"#]),
    job("reminders_route, a plan for 2", r#"{"limit":2}"#, &[r#""routed":2"#]),
    job("reminders_schedule, a plan", "{}", &["workFreeMinutes"]),
    job("contacts_create", r#"{"givenName":"Trial","familyName":"Person <n>"}"#, &["Trial Person <n>"]),
    job("contacts_update", r#"{"id":"<contacts_create/created/id>","jobTitle":"Tester"}"#, &["Tester"]),
    job("contacts_query, after a write", r#"{"search":"Trial Person <n>"}"#, &["Tester"]),
    job("contacts_create, with a number", r#"{"givenName":"Twin","phones":[{"value":"(201) 555-0150"}]}"#, &["+12015550150"]),
    job("contacts_merge", r#"{"keepId":"<contacts_update/updated/id>","mergeIds":["<contacts_create/created/id>"],"confirmMerge":true}"#, &[r#""merged":true"#, "Tester", "+12015550150"]),
    job("contacts_delete", r#"{"id":"<contacts_merge/kept/id>","confirmDelete":true}"#, &["changeId", "Trial Person <n>"]),
    job("notes_create", r#"{"folder":"Work","title":"Trial <n>","body":"First"}"#, &["Trial <n>"]),
    job("notes_append", r#"{"noteId":"<notes_create/created/id>","html":"Appended <n>."}"#, &[r#""appended":true"#]),
    job("notes_query, after a write", r#"{"search":"Appended <n>."}"#, &["Trial <n>"]),
    job("changes_list", "{}", &["<notes_append/changeId>"]),
    job("changes_undo", r#"{"changeId":"<notes_append/changeId>"}"#, &[r#""undone":true"#]),
    job("voicememos_summarize", r#"{"id":"memo-1","folder":"Notes"}"#, &["changeId"]),
    job("messages_send, a preview", r#"{"to":"<phone>","body":"Trial <n>"}"#, &["wouldSend", "Trial <n>"]),
    job("shortcuts_build", r#"{"name":"Trial <n>","actions":[{"identifier":"com.example.echo"}]}"#, &["signedPath"]),
    job("shortcuts_fetch", r#"{"link":"https://www.icloud.com/shortcuts/0123456789abcdef0123456789abcdef"}"#, &["com.example.echo"]),
    job("shortcuts_list", "{}", &["Echo"]),
    job("shortcuts_run", r#"{"name":"Echo","confirm":true,"input":"Trial <n>"}"#, &["Trial <n>"]),
];

/// It needs a model, so `load` and `speech` run it and `tools` does not.
pub const TRANSCRIBE: Job =
    job("voicememos_transcribe", r#"{"id":"speech.wav","force":true}"#, &["to consider"]);
