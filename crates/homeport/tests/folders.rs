//! The folder source as other programs, other Homeport processes and accidents leave it.

mod encodings;

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use homeport_testkit::{Home, Session, home, text_column};
use serde_json::{Value, json};

fn event(title: &str) -> String {
    format!("BEGIN:VEVENT\r\nUID:{title}\r\nDTSTART:20270302T180000Z\r\nSUMMARY:{title}\r\nEND:VEVENT\r\n")
}

fn todo(title: &str) -> String {
    format!("BEGIN:VTODO\r\nUID:{title}\r\nSUMMARY:{title}\r\nEND:VTODO\r\n")
}

fn file(components: &str) -> String {
    format!("BEGIN:VCALENDAR\r\nVERSION:2.0\r\n{components}END:VCALENDAR\r\n")
}

/// Calendar and reminders share the folder `vdir`.
fn shared(files: &[(&str, String)]) -> Home {
    let home = home!();
    home.config("[calendar]\npath = \"vdir\"\n[reminders]\npath = \"vdir\"");
    fs::create_dir(home.path("vdir")).unwrap();
    for (name, components) in files {
        home.write(&format!("vdir/{name}"), file(components));
    }
    home
}

fn at(home: &Home, name: &str) -> PathBuf {
    home.path("vdir").join(name)
}

fn march() -> Value {
    json!({ "start": "2027-03-01", "end": "2027-03-31", "limit": 1000 })
}

fn sorted_column(rows: &Value, key: &str) -> Vec<String> {
    let mut values: Vec<String> = text_column(rows, key).into_iter().map(str::to_owned).collect();
    values.sort();
    values
}

fn titles(session: &mut Session) -> Vec<String> {
    sorted_column(&session.ok("calendar_query", march())["events"], "title")
}

fn id_of(session: &mut Session, title: &str) -> Value {
    session.ok("calendar_query", json!({ "start": "2027-03-01", "end": "2027-03-31", "search": title }))["events"][0]["id"].clone()
}

fn undo(home: &Home, result: &Value) {
    home.call("changes_undo", json!({ "changeId": result["changeId"] })).ok();
}

#[test]
fn without_configuration_there_is_somewhere_to_write() {
    let home = home!();
    let session = &mut home.session();
    assert_eq!(
        sorted_column(&session.ok("calendar_calendars", json!({}))["calendars"], "title"),
        ["Calendar"]
    );
    assert_eq!(session.ok("reminders_create", json!({ "title": "Stamps" }))["created"]["list"], "Reminders");
    session.ok("contacts_create", json!({ "givenName": "Zoë" }));
    assert_eq!(home.call("contacts_query", json!({})).ok()["count"], 1);
    assert_eq!(fs::metadata(home.path("contacts")).unwrap().permissions().mode() & 0o077, 0);
}

#[test]
fn a_named_folder_that_is_missing_is_an_error_until_it_is_back() {
    let home = shared(&[("home/a.ics", event("Old"))]);
    let session = &mut home.session();
    assert_eq!(titles(session), ["Old"]);
    fs::rename(home.path("vdir"), home.path("away")).unwrap();
    for error in [
        session.error("calendar_query", march()),
        session.error("calendar_create_event", json!({ "title": "New", "start": "2027-03-05" })),
        home.call("reminders_query", json!({})).error(),
    ] {
        assert!(error.contains("vdir") && error.contains("Check the path"), "{error}");
    }
    assert!(!home.path("vdir").exists());

    home.write("vdir/home/b.ics", file(&event("Replaced")));
    assert_eq!(titles(session), ["Replaced"]);
    fs::remove_dir_all(home.path("vdir")).unwrap();
    home.write("vdir/home/c.ics", file(&event("Again")));
    assert_eq!(titles(session), ["Again"]);
}

#[test]
fn collections_are_named_and_sorted_into_calendars_and_lists() {
    let home = shared(&[
        ("férias/A.ICS", event("Beach")),
        ("tasks/a.ics", todo("Stamps")),
        ("Export 2027.Ics", event("One") + &event("Two")),
        (".git/a.ics", event("Hidden folder")),
        ("férias/deeper/a.ics", event("Too deep")),
        ("férias/._A.ics", event("Resource fork")),
    ]);
    home.write("vdir/férias/displayname", "\u{FEFF}Férias\r\n");
    home.write("vdir/férias/color", "#ff8800cc\n");
    let session = &mut home.session();
    assert_eq!(titles(session), ["Beach", "One", "Two"]);
    session.ok("calendar_calendars", json!({ "action": "create", "name": "../Empty" }));
    let calendars = session.ok("calendar_calendars", json!({}))["calendars"].clone();
    assert_eq!(sorted_column(&calendars, "title"), ["../Empty", "Export 2027", "Férias"]);
    assert!(calendars.to_string().contains("#FF8800"));
    assert!(!home.path("Empty").exists());
    let fair = session.ok("calendar_create_event", json!({ "title": "Fair", "start": "2027-03-05" }));
    assert_eq!(fair["created"]["calendar"], "Férias", "a new calendar does not become the default");
    assert_eq!(sorted_column(&session.ok("reminders_lists", json!({}))["lists"], "title"), ["tasks"]);
}

#[test]
fn outside_changes_show_in_the_very_next_call() {
    let home = shared(&[("home/a.ics", event("A0"))]);
    let session = &mut home.session();
    for round in 1..10 {
        let title = format!("A{round}");
        fs::write(at(&home, "home/a.ics"), file(&event(&title))).unwrap();
        assert_eq!(titles(session), [title]);
    }
    fs::rename(home.write("saved", file(&event("B"))), at(&home, "home/a.ics")).unwrap();
    home.write("vdir/work/c.ics", file(&event("C")));
    assert_eq!(titles(session), ["B", "C"]);
    fs::rename(at(&home, "work"), at(&home, "office")).unwrap();
    home.write("vdir/office/d.ics", file(&event("D")));
    home.write("vdir/home/displayname", "House");
    assert_eq!(
        sorted_column(&session.ok("calendar_query", march())["events"], "calendar"),
        ["House", "office", "office"]
    );
    fs::remove_dir_all(at(&home, "office")).unwrap();
    assert_eq!(titles(session), ["B"]);
    fs::remove_file(at(&home, "home/a.ics")).unwrap();
    assert_eq!(titles(session), [""; 0]);
}

#[test]
fn a_change_is_seen_after_more_noise_than_the_system_can_queue() {
    let home = shared(&[("home/a.ics", event("Before")), ("home/b.ics", event("Gone"))]);
    let session = &mut home.session();
    assert_eq!(titles(session), ["Before", "Gone"]);
    let queued = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events");
    let queued: usize = queued.map_or(0, |limit| limit.trim().parse().unwrap());
    let noise = ["home/x", "home/y"].map(|name| File::create(at(&home, name)).unwrap());
    (0..=queued).for_each(|number| noise[number % 2].set_len(0).unwrap());
    fs::write(at(&home, "home/a.ics"), file(&event("After"))).unwrap();
    fs::remove_file(at(&home, "home/b.ics")).unwrap();
    assert_eq!(titles(session), ["After"]);
}

#[test]
fn links_are_followed_watched_and_kept() {
    let home = shared(&[("home/a.ics", event("A"))]);
    let target = home.write("elsewhere/target.ics", file(&event("Linked")));
    home.write("other/b.ics", file(&event("B")));
    symlink(&target, at(&home, "home/link.ics")).unwrap();
    symlink(home.path("other"), at(&home, "other")).unwrap();
    symlink(home.path("vdir"), at(&home, "loop")).unwrap();
    let session = &mut home.session();
    assert_eq!(titles(session), ["A", "B", "Linked"]);
    fs::write(&target, file(&event("Edited"))).unwrap();
    home.write("other/c.ics", file(&event("C")));
    assert_eq!(titles(session), ["A", "B", "C", "Edited"]);

    let id = id_of(session, "Edited");
    session.ok("calendar_update_event", json!({ "id": id, "title": "Ours" }));
    assert!(at(&home, "home/link.ics").is_symlink() && fs::read_to_string(&target).unwrap().contains("Ours"));
    fs::remove_file(target).unwrap();
    assert!(session.call("calendar_query", march()).text.contains("home/link.ics is a link to nothing"));
}

#[test]
fn unreadable_files_are_named_and_left_alone_while_the_rest_is_served() {
    let home = shared(&[("home/good.ics", event("Good"))]);
    let cut = format!("BEGIN:VCALENDAR\r\n{}BEGIN:VEVENT\r\nUID:x\r\n", event("Whole"));
    home.write("vdir/home/cut.ics", &cut);
    home.write("vdir/home/junk.ics", [0, 159, 146, 150]);
    File::create(at(&home, "home/huge.ics")).unwrap().set_len(1 << 40).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(at(&home, "home/pipe.ics")).status().unwrap().success());
    home.write("vdir/private/secret.ics", "junk");
    home.policy(json!({ "hidden": { "calendars": ["private"] } }));

    let session = &mut home.session();
    assert_eq!(titles(session), ["Good", "Whole"]);
    let warnings = session.ok("calendar_query", march())["warnings"].to_string();
    for expected in [
        "home/cut.ics",
        "line 7 never ends",
        "home/junk.ics",
        "\"home/huge.ics is over the limit",
        "home/pipe.ics",
    ] {
        assert!(warnings.contains(expected), "{warnings}");
    }
    assert!(!warnings.contains("secret") && !warnings.contains("vdir"), "{warnings}");

    let id = id_of(session, "Whole");
    assert!(session.error("calendar_update_event", json!({ "id": id, "title": "New" })).contains("damaged"));
    let delete = json!({ "action": "delete", "calendar": "home", "confirmDelete": true });
    assert!(session.error("calendar_calendars", delete).contains("unreadable"));
    assert_eq!(fs::read_to_string(at(&home, "home/cut.ics")).unwrap(), cut);
    assert_eq!(titles(session), ["Good", "Whole"]);
    home.write("vdir/home/junk.ics", file(&event("Mended")));
    assert!(!session.call("calendar_query", march()).text.contains("junk.ics"));
}

#[test]
fn deleting_a_calendar_spares_its_to_dos_and_foreign_files() {
    let mixed = event("A") + &todo("Stamps") + &event("B");
    let home = shared(&[("both/mixed.ics", mixed), ("both/c.ics", event("C")), ("work/d.ics", event("D"))]);
    home.write("vdir/work/minutes.txt", "keep");
    let (before, session) = (home.files("vdir"), &mut home.session());
    let delete = |name| json!({ "action": "delete", "calendar": name, "confirmDelete": true });
    assert!(session.error("calendar_calendars", delete("work")).contains("minutes.txt"));
    assert_eq!(home.files("vdir"), before);

    let deleted = session.ok("calendar_calendars", delete("both"));
    assert_eq!(sorted_column(&session.ok("calendar_calendars", json!({}))["calendars"], "title"), ["work"]);
    assert_eq!(fs::read_to_string(at(&home, "both/mixed.ics")).unwrap(), file(&todo("Stamps")));
    undo(&home, &deleted);
    assert_eq!(home.files("vdir"), before);
}

#[test]
fn events_that_share_a_uid_are_each_their_own() {
    let two = event("One") + &event("Two").replace("UID:Two", "UID:One");
    let home = shared(&[("feed.ics", two.clone()), ("copy.ics", two)]);
    let (before, session) = (home.files("vdir"), &mut home.session());
    let mut ids = sorted_column(&session.ok("calendar_query", march())["events"], "id");
    ids.dedup();
    assert_eq!(ids.len(), 4);
    let id = id_of(session, "Two");
    let moved = session.ok("calendar_update_event", json!({ "id": id, "start": "2027-03-09T10:00" }));
    assert_eq!(titles(session), ["One", "One", "Two", "Two"]);
    undo(&home, &moved);
    assert_eq!(home.files("vdir"), before);
}

#[test]
fn what_a_killed_writer_left_is_cleared_away() {
    let home = shared(&[("home/a.ics", event("A"))]);
    let [old, in_use] =
        ["old", "new"].map(|name| home.write(&format!("vdir/home/.homeport-{name}.tmp"), "BEGIN:"));
    File::open(&old).unwrap().set_modified(SystemTime::now() - Duration::from_secs(600)).unwrap();
    assert_eq!(home.call("calendar_query", march()).ok()["warnings"], Value::Null);
    assert!(!old.exists() && in_use.exists());
}

#[test]
fn a_write_that_finds_no_room_leaves_the_file_as_it_was() {
    let padding = format!("X-PADDING:{}\r\nEND", "x".repeat(4 << 20));
    let home = shared(&[("all.ics", event("Large").replace("END", &padding))]);
    let (before, homeport) = (home.files("vdir"), home.command());
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", r#"trap '' XFSZ; ulimit -f 2048; exec "$0""#]).arg(homeport.get_program());
    limited.envs(homeport.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let session = &mut Session::start(limited, None);
    let error = session.error("calendar_create_event", json!({ "title": "New", "start": "2027-03-05" }));
    assert!(error.contains("Cannot write") && error.contains("all.ics"), "{error}");
    assert_eq!(titles(session), ["Large"]);
    assert!(home.files("vdir") == before);
}

#[test]
fn processes_with_separate_state_lose_none_of_each_others_writes_to_one_file() {
    let owner = shared(&[("all.ics", event("First") + &todo("First"))]);
    let folder = owner.path("vdir");
    std::thread::scope(|scope| {
        for tool in ["calendar_create_event", "calendar_create_event", "reminders_create"] {
            let home = home!();
            home.config(&format!("[calendar]\npath = {folder:?}\n[reminders]\npath = {folder:?}"));
            scope.spawn(move || {
                let (mut session, when) =
                    (home.session(), if tool == "reminders_create" { "due" } else { "start" });
                (0..10).for_each(|_| drop(session.ok(tool, json!({ "title": "New", when: "2027-03-05" }))));
            });
        }
    });
    assert_eq!(owner.call("calendar_query", march()).ok()["total"], 21);
    assert_eq!(owner.call("reminders_query", json!({})).ok()["total"], 11);
}

#[test]
fn a_split_killed_at_any_moment_happens_whole_or_not_at_all() {
    let series = event("Old").replace("SUMMARY", "RRULE:FREQ=WEEKLY;COUNT=4\r\nSUMMARY");
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..20 {
        let home = shared(&[("home/a.ics", series.clone())]);
        let mut session = home.session();
        let id = id_of(&mut session, "Old");
        let split =
            json!({ "id": id, "occurrenceDate": "2027-03-16", "span": "futureEvents", "title": "New" });
        session.begin("tools/call", json!({ "name": "calendar_update_event", "arguments": split }));
        while fs::read_dir(at(&home, "home")).unwrap().count() == 1 {
            assert!(session.child.try_wait().unwrap().is_none());
            std::thread::yield_now();
        }
        std::thread::sleep(Duration::from_micros(random.u64(..4000)));
        drop(session);
        let found = titles(&mut home.session());
        assert!(found == ["Old"; 4] || found == ["New", "New", "Old", "Old"], "{found:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn what_could_not_be_read_for_lack_of_descriptors_is_read_by_the_next_call() {
    use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};

    let home = shared(&[("h/a.ics", event("A"))]);
    home.write("vdir/h/displayname", "Therapy");
    let session = &mut home.session();
    assert_eq!(titles(session), ["A"]);
    let (process, usual) = (Some(Pid::from_child(&session.child)), getrlimit(Resource::Nofile));
    home.write("vdir/h/color", "#102030");
    home.write("vdir/h/b.ics", file(&event("B")));

    prlimit(process, Resource::Nofile, Rlimit { current: Some(0), ..usual }).unwrap();
    let starved = session.call("calendar_query", march()).text;
    assert!(starved.contains("h/displayname: Too many open files"), "{starved}");
    prlimit(process, Resource::Nofile, usual).unwrap();
    let found = session.ok("calendar_query", march());
    assert_eq!(sorted_column(&found["events"], "calendar"), ["Therapy", "Therapy"]);
    assert_eq!(found["warnings"], Value::Null);
}
