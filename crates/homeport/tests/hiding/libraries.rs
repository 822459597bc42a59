//! Two libraries under one policy, of which only one ever had the hidden things.

use std::path::PathBuf;

use homeport_invented::messages::{Author, Chat, ChatWriter};
use homeport_invented::notes::{Draft, write_store};
use homeport_invented::recordings::{Memo, write_library};
use homeport_testkit::{Daemon, Home};
use serde_json::json;

use super::{CUT_OFF, MARKER, OWNER, devices};
use crate::snapshots::fixtures::{
    cache_transcript, card, item, march, offline_home, write_categories, write_dated,
};

pub const ANA: &str = "+12025550142";
/// Hidden by this number.
pub const RUI: &str = "+12025550143";
/// Hidden by her name.
pub const VERA: &str = "+12025550144";

pub const CALENDARS: [&str; 4] = ["Therapy", "Retreat", "Astrology", "Family"];
pub const LISTS: [&str; 3] = ["Gifts", "Debts", "Wishes"];
pub const NOTE_FOLDERS: [&str; 2] = ["Diary", "Work/Private"];
pub const CHATS: [&str; 3] = ["Surprise", RUI, "Vera Lopes"];
/// The folder of `Family`, which in a shared folder is a visible list as well as a hidden calendar.
pub const MIXED: &str = "mixed";

#[derive(Debug, Clone, Copy)]
pub struct Layout {
    /// Calendars and lists lie in one folder.
    pub shared: bool,
    pub apple_notes: bool,
}

/// A hidden calendar, list or Markdown folder.
#[derive(Debug, Clone)]
pub struct Place {
    pub app: &'static str,
    pub path: PathBuf,
    /// The policy's entry, for as long as the place has been neither renamed nor moved.
    pub entry: Option<&'static str>,
}

pub struct Library {
    pub daemon: Daemon,
    pub home: Home,
    pub messages: ChatWriter,
    pub hidden_places: Vec<Place>,
    pub hidden_chats: Vec<Chat>,
}

impl Layout {
    pub fn folder(self, app: &str) -> &str {
        if self.shared { "agenda" } else { app }
    }

    fn config(self, zone: &str) -> String {
        let section = |app| format!("[{app}]\nsource = \"folder\"\npath = \"{}\"\n", self.folder(app));
        let notes = if self.apple_notes { "[notes]\npath = \"NoteStore.sqlite\"\n" } else { "" };
        format!(
            "timezone = \"{zone}\"\n{}{}{notes}[messages]\npath = \"chat.db\"\n[voicememos]\npath = \"recordings\"",
            section("calendar"),
            section("reminders")
        )
    }
}

impl Library {
    pub fn new(layout: Layout, zone: &str, has_hidden: bool) -> Library {
        let home = offline_home(&layout.config(zone));
        write_visible(&home, layout);
        let mut hidden_places = if has_hidden { write_hidden_collections(&home, layout) } else { Vec::new() };
        hidden_places.extend(write_notes(&home, layout, has_hidden));
        let (messages, hidden_chats) = write_messages(&home, has_hidden);

        let hidden =
            json!({ "calendars": CALENDARS, "lists": LISTS, "noteFolders": NOTE_FOLDERS, "chats": CHATS });
        let mut policy = devices(&["read", "write", "message"], hidden);
        (policy["allowedRecipients"], policy["allowedShortcuts"]) = (json!([ANA, RUI, VERA]), json!(["*"]));
        let daemon = home.policy(policy).daemon();
        daemon.call(OWNER, "bridge_ping", json!({})).ok();
        Library { daemon, home, messages, hidden_places, hidden_chats }
    }

    pub fn restart(&mut self) {
        self.daemon.child.kill().unwrap();
        self.daemon.child.wait().unwrap();
        self.daemon = self.home.daemon();
    }
}

/// What a hidden item says, which fits every search for a visible one too.
pub fn secret() -> String {
    format!("Budget with Ana Reis and the {MARKER}")
}

/// A hidden event takes up nearly all of every day, and a hidden reminder is overdue.
pub fn hidden_item(app: &str, uid: &str) -> String {
    let secret = secret();
    match app {
        "calendar" => item(
            "VEVENT",
            uid,
            &format!("SUMMARY:{secret}|DTSTART:20240301T050000|DURATION:PT18H|RRULE:FREQ=WEEKLY"),
        ),
        "reminders" => item("VTODO", uid, &format!("SUMMARY:{secret}|DUE:20240302T090000")),
        _ => format!("# Budget 1\n\n{secret}\n"),
    }
}

fn write_visible(home: &Home, layout: Layout) {
    let (calendars, lists) = (layout.folder("calendar"), layout.folder("reminders"));
    for day in 1..=12 {
        let title = format!("SUMMARY:Budget {day} with Ana Reis");
        let (calendar, list) = (["Job", "Personal", "Club"][day % 3], ["Errands", "Inbox", "Spare"][day % 3]);
        let rule = if day == 1 { "|RRULE:FREQ=WEEKLY;COUNT=3" } else { "" };
        let event = item(
            "VEVENT",
            &format!("e{day}"),
            &format!("{title}|DTSTART:202403{day:02}T090000|DURATION:PT1H{rule}"),
        );
        write_dated(home, &format!("{calendars}/{calendar}/e{day}.ics"), day, event);
        let reminder = item("VTODO", &format!("r{day}"), &format!("{title}|DUE:202403{day:02}T100000"));
        write_dated(home, &format!("{lists}/{list}/r{day}.ics"), day, reminder);
        let person =
            card(&format!("c{day}"), &format!("Guest{day}"), "Melo", &format!("TEL:+1202555010{}", day / 2));
        write_dated(home, &format!("contacts/people/c{day}.vcf"), day, person);
    }
    // Plans break ties by id and by the second of the last change, so they get reminders that no other call touches.
    for (list, title) in
        [("Tray", "Ponder"), ("Tray", "Post"), ("Tray", "Pack"), ("Chores", "Dust"), ("Chores", "Mop")]
    {
        write_dated(
            home,
            &format!("{lists}/{list}/{title}.ics"),
            1,
            item("VTODO", title, &format!("SUMMARY:{title}")),
        );
    }
    let rules = json!({ "personalLists": ["Chores", "Gifts"], "protectedCalendars": CALENDARS, "workFlagCalendar": "Retreat" });
    home.write("schedule.json", rules.to_string());
    if layout.shared {
        home.write(&format!("{lists}/{MIXED}/displayname"), "Family");
        home.write(&format!("{lists}/{MIXED}/.holds"), "VEVENT VTODO");
        write_dated(
            home,
            &format!("{lists}/{MIXED}/gift.ics"),
            1,
            item("VTODO", "gift", "SUMMARY:Budget for gifts"),
        );
    }
    write_dated(home, "contacts/people/ana.vcf", 1, card("ana", "Ana", "Reis", &format!("TEL:{ANA}")));
    write_dated(home, "contacts/people/vera.vcf", 1, card("vera", "Vera", "Lopes", &format!("TEL:{VERA}")));
    let memos = [Memo::new("gig.m4a", march(7), Some("The budget")), Memo::new("walk.m4a", march(3), None)];
    write_library(&home.path("recordings"), &memos).unwrap();
    cache_transcript(home, "walk.m4a", "What a fine day");
    write_categories(home);
}

fn write_hidden_collections(home: &Home, layout: Layout) -> Vec<Place> {
    let mut places = Vec::new();
    for (app, [titled, untitled, loose, ..]) in
        [("calendar", *CALENDARS.first_chunk().unwrap()), ("reminders", LISTS)]
    {
        // A folder with the app's own name is the default one.
        let [first, second, file] =
            [app, untitled, &format!("{loose}.ics")].map(|name| format!("{}/{name}", layout.folder(app)));
        home.write(&format!("{first}/displayname"), titled);
        home.write(&format!("{first}/{MARKER}.ics"), CUT_OFF);
        for (uid, path) in
            [format!("{first}/a.ics"), format!("{second}/b.ics"), file.clone()].iter().enumerate()
        {
            write_dated(home, path, 2, hidden_item(app, &uid.to_string()));
        }
        let place = |(path, entry): (String, _)| Place { app, path: home.path(&path), entry: Some(entry) };
        places.extend([(first, titled), (second, untitled), (file, loose)].map(place));
    }
    if layout.shared {
        write_dated(home, &format!("agenda/{MIXED}/party.ics"), 2, hidden_item("calendar", "party"));
    }
    places
}

/// Hidden notes come last, so that Apple's row numbers are the same for the visible ones.
fn write_notes(home: &Home, layout: Layout, has_hidden: bool) -> Vec<Place> {
    let visible = ["Work", "Home", "Work/Clients"].map(|folder| (folder, "Ask Ana Reis".to_owned()));
    let hidden = [("Diary", Some("Diary")), ("Diary/Inner", None), ("Work/Private", Some("Work/Private"))];
    let hidden = if has_hidden { &hidden[..] } else { &[] };
    let secrets = hidden.iter().flat_map(|(folder, _)| [(*folder, secret()), (*folder, secret())]);
    let notes = visible.into_iter().chain(secrets).enumerate();
    let notes =
        notes.map(|(index, (folder, body))| (folder, format!("Budget {}", index % 3), body, index + 1));
    if layout.apple_notes {
        let drafts = notes.map(|(folder, title, body, day)| Draft {
            folder: folder.into(),
            text: format!("{title}\n{body}"),
            modified: march(day),
            locked: false,
        });
        write_store(&home.path("NoteStore.sqlite"), drafts).unwrap();
        return Vec::new();
    }
    for (folder, title, body, day) in notes {
        write_dated(home, &format!("notes/{folder}/{title}.md"), day, format!("# {title}\n\n{body}\n"));
    }
    let place = |&(folder, entry): &(&str, _)| {
        home.write(&format!("notes/{folder}/{MARKER}.md"), b"\xFF\xFE\x00\xD8");
        Place { app: "notes", path: home.path(&format!("notes/{folder}")), entry }
    };
    hidden.iter().map(place).collect()
}

/// Hidden rows come last too, but their dates lie among the others.
fn write_messages(home: &Home, has_hidden: bool) -> (ChatWriter, Vec<Chat>) {
    let mut hidden = Vec::new();
    let writer = ChatWriter::create(&home.path("chat.db"), |db| {
        let (ana, choir) = (db.one_to_one(ANA, "iMessage")?, db.group("Choir", &[ANA, RUI, VERA])?);
        let question = db.say(&ana, Author::Member(0), march(1), "Is the budget ready?")?;
        db.say(&ana, Author::Owner, march(3), "The budget is late")?;
        for member in 0..3 {
            db.say(&choir, Author::Member(member), march(5 + 2 * member), "No budget for the hall")?;
        }
        if has_hidden {
            hidden = vec![
                db.group("Surprise", &[ANA, RUI])?,
                db.one_to_one(RUI, "SMS")?,
                db.one_to_one(VERA, "iMessage")?,
            ];
        }
        for (index, chat) in hidden.iter().enumerate() {
            db.set(&db.say(chat, Author::Member(0), march(2 + 4 * index), &secret())?, "is_read", &0)?;
            db.post(chat, Author::Owner, march(4), &[("attributedBody", &b"damaged".as_slice())])?;
            db.react(chat, Author::Member(0), march(4), &question, 2000, None)?;
        }
        Ok(())
    });
    (writer.unwrap(), hidden)
}
