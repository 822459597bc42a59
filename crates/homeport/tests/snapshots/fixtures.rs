//! Invented files, stand-ins for all that lies outside the machine, and the masking of what varies between runs.
//!
//! Every fixed date is before 2025, so a later one comes from the clock.

use std::fs::File;
use std::sync::LazyLock;
use std::time::{Duration, UNIX_EPOCH};

use homeport_testkit::mock::{Server, completion, response};
use homeport_testkit::{Home, home};
use jiff::Timestamp;
use regex_lite::{Captures, Regex};
use serde_json::{Value, json};

pub const SHORTCUT_LINK: &str = "https://www.icloud.com/shortcuts/0123456789abcdef0123456789abcdef";

/// A UUID, a digest, or the id of a collection that Homeport made.
pub static ID: LazyLock<Regex> = LazyLock::new(|| {
    let uuid = "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}";
    let digest = "[0-9a-f]{12,}";
    Regex::new(&format!(r"\b({uuid}|{digest}|([a-z][a-z0-9-]*|[0-9]{{5,}})-[0-9a-f]{{4}})\b")).unwrap()
});

/// Masks the temporary folder, ports, the version, cursors, and the digits of times that come from the clock.
pub fn without_what_varies(home: &Home, text: &str) -> String {
    static MASKS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        let date = r"20(2[5-9]|[3-9]\d)-\d\d-\d\d(T[\d:.]+([+-][\d:]+)?)?";
        let day = r"(Mon|Tue|Wed|Thu|Fri|Sat|Sun) \d\d-\d\d";
        [r"127\.0\.0\.1:\d+", r#"("(nextCursor|cursor)": ?)"[^"]*""#, &format!("{date}|({day})")]
            .map(|pattern| Regex::new(pattern).unwrap())
    });
    let [port, cursor, clock] = &*MASKS;
    let text = text.replace(home.path("").parent().unwrap().to_str().unwrap(), "<home>");
    let text = text.replace(&format!("\"{}\"", env!("CARGO_PKG_VERSION")), "\"<version>\"");
    let text = port.replace_all(&text, "127.0.0.1:<port>");
    let text = cursor.replace_all(&text, "$1\"<cursor>\"");
    let masked = |found: &Captures<'_>| match found.get(4) {
        Some(_) => "Day ##-##".to_owned(),
        None => found[0].replace(|it: char| it.is_ascii_digit(), "#").replace("-##:", "+##:"),
    };
    clock.replace_all(&text, masked).into_owned()
}

/// A zone in which it is now about three in the morning, so that no plan depends on the minute or meets midnight.
pub fn zone_at_night() -> String {
    let hour = Timestamp::now().as_second() / 3600 % 24;
    format!("Etc/GMT{:+}", (hour - 3 + 12) % 24 - 12)
}

/// A home with stand-ins for the language model, iCloud and `shortcuts`, and with no speech model to load or fetch.
pub fn offline_home(config: &str) -> Home {
    let home = home!().env("HOMEPORT_LLM_URL", language_model().url).env("HF_ENDPOINT", "http://127.0.0.1:0");
    home.program("stand-in/shortcuts", include_str!("../shortcuts/stand-in.sh"));
    let shortcuts = format!("program = \"stand-in/shortcuts\"\nicloud_url = \"{}\"", icloud().url);
    home.config(&format!("{config}\n[speech]\npath = \"no-model\"\n[shortcuts]\n{shortcuts}"));
    home
}

/// Numbers its summaries. It files reminders under Errands, but wavers over "Ponder" and babbles about "Mumble".
fn language_model() -> Server {
    let mut summaries = 0;
    Server::start(move |request| {
        let body: Value = serde_json::from_str(&request.body).unwrap_or_default();
        let Some(question) = body["messages"][1]["content"].as_str() else {
            return response(200, r#"{"data":[{"id":"qwen/qwen3-14b"}]}"#);
        };
        let answer = match question.split_once("Reminder: \"").map(|(_, title)| title) {
            Some(title) if title.starts_with("Mumble") => json!("Once upon a time"),
            Some(title) if title.starts_with("Ponder") => json!({ "first": question.split('"').nth(1) }),
            Some(_) => json!({ "first": "Errands", "second": "Personal" }),
            None => {
                summaries += 1;
                let task =
                    json!({ "task": format!("Book hall {summaries}"), "owner": "Rui", "due": "Friday" });
                json!({ "title": format!("Set list {summaries}"), "summary": "Play faster.", "actionItems": [task] })
            }
        };
        completion(&answer.to_string())
    })
}

/// Shares one shortcut at [`SHORTCUT_LINK`]. Its second action is too big for a page.
fn icloud() -> Server {
    let action = |text: &str| {
        format!(
            "<dict><key>WFWorkflowActionIdentifier</key><string>com.example.say</string><key>novel</key><true/>\
             <key>WFWorkflowActionParameters</key><dict><key>Text</key><string>{text}</string></dict></dict>"
        )
    };
    let workflow = format!(
        "<plist><dict><key>WFWorkflowActions</key><array>{}{}</array><key>Novel</key><real>2</real></dict></plist>",
        action("Hello"),
        action(&"la ".repeat(15_000))
    );
    Server::start(move |request| {
        let asset =
            |name| json!({ "size": 11, "downloadURL": format!("http://{}/{name}", request.headers["host"]) });
        let fields = json!({
            "name": { "value": "Greeting" },
            "signingStatus": { "value": "APPROVED" },
            "signingCertificateExpirationDate": { "value": 1_700_000_000_000_i64 },
            "shortcut": { "value": asset("plain") },
            "signedShortcut": { "value": asset("signed") },
        });
        match request.path.as_str() {
            "/plain" => response(200, &workflow),
            "/signed" => response(200, "AEA1 signed"),
            _ => response(200, json!({ "recordType": "SharedShortcut", "fields": fields }).to_string()),
        }
    })
}

/// An .ics file of one `VEVENT` or `VTODO`, whose `lines` are parted by `|`.
pub fn item(kind: &str, uid: &str, lines: &str) -> String {
    let stamps = "DTSTAMP:20240101T000000Z|LAST-MODIFIED:20240101T000000Z";
    format!("BEGIN:VCALENDAR|VERSION:2.0|PRODID:invented|BEGIN:{kind}|UID:{uid}|{stamps}|{lines}|END:{kind}|END:VCALENDAR|")
        .replace('|', "\r\n")
}

pub fn card(uid: &str, given: &str, family: &str, lines: &str) -> String {
    let name = format!("FN:{given} {family}|N:{family};{given};;;");
    format!("BEGIN:VCARD|VERSION:3.0|UID:{uid}|REV:20240101T000000Z|{name}|{lines}|END:VCARD|")
        .replace('|', "\r\n")
}

/// Noon on a day of March 2024, which began on a Friday.
pub fn march(day: usize) -> Timestamp {
    format!("2024-03-{day:02}T12:00:00Z").parse().unwrap()
}

/// Writes a file that was last changed on that day of March 2024.
pub fn write_dated(home: &Home, path: &str, day: usize, contents: impl AsRef<[u8]>) {
    let modified = UNIX_EPOCH + Duration::from_secs(march(day).as_second() as u64);
    File::open(home.write(path, contents)).unwrap().set_modified(modified).unwrap();
}

/// Puts a transcript in the cache, as if the recording had been transcribed.
pub fn cache_transcript(home: &Home, file: &str, text: &str) {
    let transcript = json!({ "text": text, "source": "onDevice", "segments": [] });
    home.write(&format!("transcripts/{file}.json"), transcript.to_string());
}

/// Thursday's recordings are `band`, and Tuesday's are `clinic`, which is confidential.
pub fn write_categories(home: &Home) {
    let band = json!({
        "name": "band", "confidential": false, "strong": ["tempo", "encore", "chorus"], "window": { "weekdays": [5] },
        "folder": "Work", "createReminders": true, "sections": [{ "heading": "To do", "key": "actionItems" }],
    });
    let clinic = json!({
        "name": "clinic", "strong": ["dose", "symptom", "therapy", "diagnosis"], "window": { "weekdays": [3] },
        "folder": "Work", "createReminders": true,
    });
    home.write("categories.json", json!({ "categories": [band, clinic] }).to_string());
}
