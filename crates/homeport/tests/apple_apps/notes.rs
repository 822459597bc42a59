//! Notes, with and without its database.

use std::sync::mpsc;

use homeport_apple_data::notes::NoteStore;
use homeport_core::notes::NoteSource;
use homeport_gate::Answer;
use homeport_invented::notes::{Draft, write_store};
use jiff::Timestamp;
use serde_json::json;

use crate::apple_apps::fakes::apps::{Folder, Note};
use crate::apple_apps::{Mac, column};

const SAVED: Timestamp = Timestamp::constant(1_790_000_000, 0);
/// A checklist and a bulleted list look the same to a script.
const PACKING: &str = "<h1>Packing</h1><ul><li>tent</li><li>stove</li></ul>";

impl Mac {
    /// Puts one note in both the database and the app, and returns its id.
    fn saved_note(&self, stored: &str, html: &str) -> String {
        let path = self.home.path().join("NoteStore.sqlite");
        let draft =
            Draft { folder: "Notes".to_owned(), text: stored.to_owned(), modified: SAVED, locked: false };
        write_store(&path, [draft]).unwrap();
        let note = NoteStore::new(path).notes(false).unwrap().items[0].clone();
        self.add_folder(&note.folder_id, "iCloud", "Notes", None);
        self.add_note(&note.id, &note.folder_id, html)
    }

    fn add_folder(&self, id: &str, account: &str, name: &str, parent: Option<&str>) {
        let folder =
            Folder { account: account.into(), name: name.into(), parent: parent.unwrap_or(account).into() };
        self.apps.lock().folders.insert(id.to_owned(), folder);
    }

    fn add_note(&self, id: &str, folder_id: &str, html: &str) -> String {
        let note =
            Note { folder_id: folder_id.into(), html: html.into(), modified: SAVED, ..Note::default() };
        self.apps.lock().notes.insert(id.to_owned(), note);
        id.to_owned()
    }

    /// No database, so as without Full Disk Access.
    fn unsaved_note(&self, html: &str) -> String {
        self.add_folder("notes", "iCloud", "Notes", None);
        self.add_note("x-coredata://APP/ICNote/p1", "notes", html)
    }

    fn append(&self, id: &str, owner: Answer) -> Result<serde_json::Value, String> {
        self.ask("notes_append", json!({"noteId": id, "html": "<p>matches</p>"}), owner)
    }

    fn html(&self, id: &str) -> String {
        self.apps.lock().notes[id].html.clone()
    }

    fn titles(&self, search: &str) -> serde_json::Value {
        column(&self.call("notes_query", json!({"search": search}))["notes"], "title")
    }
}

#[test]
fn a_checklist_is_never_rewritten_and_a_plain_list_is() {
    let mac = Mac::new();
    let id = mac.saved_note("Packing\n[x] tent\n[ ] stove", PACKING);
    assert!(mac.append(&id, Answer::Yes).unwrap_err().contains("checklist"));
    assert_eq!(mac.html(&id), PACKING);

    let mac = Mac::new();
    let id = mac.saved_note("Packing\n- tent\n- stove", PACKING);
    for _ in 0..2 {
        mac.append(&id, Answer::CannotAsk).unwrap();
    }
    assert_eq!(mac.html(&id), format!("{PACKING}<p>matches</p><p>matches</p>"));
    for reader in [&mac.beside(), &mac] {
        assert!(reader.call("notes_read", json!({"id": id}))["body"].as_str().unwrap().contains("matches"));
        assert_eq!(reader.titles("matches"), json!(["Packing"]));
    }
}

#[test]
fn a_list_that_the_database_cannot_vouch_for_needs_the_owners_approval() {
    let (unreadable, lagging) = (Mac::new(), Mac::new());
    let edited = lagging.saved_note("Packing", PACKING);
    lagging.apps.lock().notes.get_mut(&edited).unwrap().modified = Timestamp::now();
    for (mac, id) in [(&unreadable, unreadable.unsaved_note(PACKING)), (&lagging, edited)] {
        assert!(mac.append(&id, Answer::CannotAsk).unwrap_err().contains("checklist"));
        mac.append(&id, Answer::No).unwrap_err();
        assert_eq!(mac.html(&id), PACKING);
        mac.append(&id, Answer::Yes).unwrap();
        assert!(mac.html(&id).ends_with("<p>matches</p>"));
    }
}

#[test]
fn attachments_locks_and_typing_stop_an_append() {
    type Spoil = fn(&Mac, &str);
    let spoilers: [(Spoil, &str); 3] = [
        (|mac, id| mac.apps.lock().notes.get_mut(id).unwrap().attachments = 1, "attachments"),
        (|mac, id| mac.apps.lock().notes.get_mut(id).unwrap().is_locked = true, "locked"),
        (|mac, _| mac.apps.lock().typed_meanwhile = "<p>more</p>", "being edited"),
    ];
    for (spoil, reason) in spoilers {
        let mac = Mac::new();
        let id = mac.unsaved_note("<h1>Trip</h1>");
        spoil(&mac, &id);
        let refusal = mac.append(&id, Answer::Yes).unwrap_err();
        assert!(refusal.contains(reason) && !mac.html(&id).contains("matches"), "{refusal}");
    }
}

#[test]
fn a_new_note_is_there_at_once_though_the_database_lags() {
    let mac = Mac::new();
    mac.saved_note("Old", "<h1>Old</h1>");
    let title = "<b>Ferry\" & quit";
    let id = mac.call("notes_create", json!({"folder": "Notes", "title": title, "body": "<p>at six</p>"}))["created"]["id"].take();
    assert_eq!(mac.html(id.as_str().unwrap()), "<h1>&lt;b&gt;Ferry\" &amp; quit</h1><p>at six</p>");
    assert!(mac.call("notes_read", json!({"id": id}))["body"].as_str().unwrap().ends_with("at six"));
    assert_eq!(column(&mac.call("notes_query", json!({"search": "SIX"}))["notes"], "id"), json!([id]));
}

#[test]
fn when_notes_hangs_after_writing_the_caller_is_told_and_nothing_is_retried() {
    let mac = Mac::new();
    mac.add_folder("notes", "iCloud", "Notes", None);
    let (_release, hang) = mpsc::channel();
    mac.apps.lock().hang = Some(("createnote", hang));
    let refusal =
        mac.refusal("notes_create", json!({"folder": "Notes", "title": "Ferry", "body": "<p>at six</p>"}));
    assert!(refusal.contains("The note may exist: check in Notes before trying again"), "{refusal}");
    assert_eq!(mac.apps.lock().notes.len(), 1);
    mac.call("calendar_query", json!({"start": "2027-03-01", "end": "2027-03-02"}));
}

#[test]
fn reads_by_apple_events_are_guarded_and_tried_again_if_notes_quit() {
    let mac = Mac::new();
    std::fs::write(mac.home.path().join("policy.json"), r#"{"readBlockedNoteFolders": ["Private"]}"#)
        .unwrap();
    let open = mac.unsaved_note("<h1>Boat</h1><p>harbour fees</p><img src=\"data:image/png;base64,AAAA\">");
    mac.add_folder("private", "iCloud", "Private", None);
    mac.add_folder("inner", "iCloud", "Health", Some("private"));
    mac.add_folder("orphan", "iCloud", "Orphan", Some("deleted"));
    mac.add_folder("trash", "iCloud", "Zuletzt gelöscht", None);
    mac.apps.lock().failures.insert("listnotes", vec![-609, 9001]);
    for folder in ["inner", "orphan", "trash"] {
        let id = mac.add_note(
            &format!("x-coredata://APP/ICNote/{folder}"),
            folder,
            "<h1>Secret</h1><p>harbour</p>",
        );
        let answer = mac.ask("notes_read", json!({"id": id}), Answer::CannotAsk);
        assert!(!format!("{answer:?}").contains("harbour"), "{answer:?}");
    }
    assert_eq!(mac.titles("harbour"), json!(["Boat"]));
    let html = mac.call("notes_read", json!({"id": open, "html": true}))["body"].take();
    assert_eq!(html, "<h1>Boat</h1><p>harbour fees</p><img>");
}

#[test]
fn only_accounts_that_the_database_lacks_are_read_by_apple_events() {
    let mac = Mac::new();
    mac.saved_note("Stored\nharbour", "<h1>Stored</h1>");
    assert_eq!(mac.titles("harbour"), json!(["Stored"]));
    assert_eq!(mac.beside().titles("harbour"), json!(["Stored"]));
    assert_eq!(mac.apps.lock().calls, ["listaccounts"]);

    let mac = Mac::new();
    mac.saved_note("Stored\nharbour", "<h1>Stored</h1>");
    mac.add_folder("imap", "Mail", "Notes", None);
    mac.add_note("x-coredata://MAIL/IMAPNote/p1", "imap", "<h1>Mailed</h1><p>harbour</p>");
    assert_eq!(mac.titles("harbour").as_array().unwrap().len(), 2);
}

#[test]
fn without_automation_the_database_is_served_with_a_warning_and_without_either_reads_fail() {
    let mac = Mac::new();
    mac.saved_note("Stored", "<h1>Stored</h1>");
    mac.apps.lock().denies_automation = true;
    let found = mac.call("notes_query", json!({}));
    assert!(found["count"] == 1 && found["warnings"].to_string().contains("Automation"), "{found}");

    let mac = Mac::new();
    mac.apps.lock().denies_automation = true;
    assert!(mac.refusal("notes_query", json!({})).contains("Privacy & Security > Automation"));
}

#[test]
fn our_own_list_needs_approval_once_someone_has_touched_it() {
    let mac = Mac::new();
    mac.add_folder("notes", "iCloud", "Notes", None);
    let new = json!({"folder": "Notes", "title": "Packing", "body": "<ul><li>tent</li></ul>"});
    let id = mac.call("notes_create", new)["created"]["id"].as_str().unwrap().to_owned();
    mac.append(&id, Answer::CannotAsk).unwrap();
    mac.apps.lock().notes.get_mut(&id).unwrap().modified += jiff::SignedDuration::from_secs(5);
    assert!(mac.append(&id, Answer::CannotAsk).unwrap_err().contains("checklist"));
}

#[test]
fn a_tag_that_the_html_omits_needs_approval() {
    for (tag, is_refused) in [("", false), (" #travel", true), ("\u{FFFC}", true)] {
        let mac = Mac::new();
        let id = mac.unsaved_note("<h1>Trip</h1><font color=\"#000\">seat #4</font>");
        mac.apps.lock().notes.get_mut(&id).unwrap().tag = tag;
        assert_eq!(mac.append(&id, Answer::CannotAsk).is_err_and(|why| why.contains("tags")), is_refused);
    }
}
