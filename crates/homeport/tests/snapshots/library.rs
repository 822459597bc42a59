//! The invented library behind the snapshots. Between them, its items fill every key that a row can have.

use homeport_invented::messages::{Author, ChatWriter, Run, attributed_body};
use homeport_invented::notes::{Draft, TRASH, write_store};
use homeport_invented::recordings::{Memo, write_library};
use homeport_testkit::Home;
use serde_json::json;

use super::fixtures::{cache_transcript, card, item, march, offline_home, write_categories, write_dated};

pub const ANA: &str = "+12025550142";
const RUI: &str = "+12025550143";

const EVENTS: [(&str, &str); 6] = [
    (
        "work/budget",
        "SUMMARY:Budget review|DTSTART;TZID=Europe/Paris:20240304T100000|DTEND;TZID=Europe/Paris:20240304T110000|\
         LOCATION:Room 2|DESCRIPTION:Bring the figures|URL:https://example.org/budget|STATUS:CONFIRMED|\
         ORGANIZER;CN=Ana Reis:mailto:ana@example.org|ATTENDEE;CN=Me;PARTSTAT=ACCEPTED:mailto:me@example.org|\
         ATTENDEE;CN=Rui Melo;ROLE=OPT-PARTICIPANT;PARTSTAT=TENTATIVE:mailto:rui@example.org|\
         BEGIN:VALARM|ACTION:DISPLAY|TRIGGER:-PT15M|END:VALARM",
    ),
    (
        "work/standup",
        "SUMMARY:Standup|DTSTART:20240304T093000Z|DTEND:20240304T094500Z|RRULE:FREQ=WEEKLY;BYDAY=MO,WE;COUNT=8",
    ),
    (
        "work/lunch",
        "SUMMARY:Lunch|DTSTART:20240305T120000Z|DTEND:20240305T130000Z|STATUS:CANCELLED|TRANSP:TRANSPARENT",
    ),
    (
        "work/pitch",
        "SUMMARY:Pitch|DTSTART:20240305T150000Z|DTEND:20240305T160000Z|RRULE:FREQ=DAILY;BYHOUR=15;COUNT=1|ORGANIZER:mailto:rui@example.org|\
         ATTENDEE;PARTSTAT=DECLINED:mailto:me@example.org",
    ),
    ("personal/trip", "SUMMARY:Trip|DTSTART;VALUE=DATE:20240307|DTEND;VALUE=DATE:20240309|TRANSP:OPAQUE"),
    ("personal/swim", "SUMMARY:Swim|DTSTART:20240320T180000Z|DTEND:20240320T190000Z"),
];

const REMINDERS: [(&str, &str); 9] = [
    (
        "Personal/budget",
        "SUMMARY:Send the budget to Ana Reis|DUE:20240305T090000Z|PRIORITY:1|DESCRIPTION:With the travel figures|\
         URL:https://example.org/budget|CREATED:20231201T000000Z|\
         BEGIN:VALARM|ACTION:DISPLAY|TRIGGER;VALUE=DATE-TIME:20240305T090000Z|END:VALARM",
    ),
    ("Personal/rent", "SUMMARY:Pay the rent|DUE;VALUE=DATE:20240401|RRULE:FREQ=MONTHLY"),
    ("Personal/shelf", "SUMMARY:Fix the hallway shelf"),
    ("Personal/taxes", "SUMMARY:File the taxes|STATUS:COMPLETED|COMPLETED:20240302T080000Z"),
    ("Errands/stamps", "SUMMARY:Buy stamps|DUE;VALUE=DATE:20240306"),
    ("Garden/weeds", "SUMMARY:Pull the weeds|DUE;VALUE=DATE:20240307"),
    ("Inbox/milk", "SUMMARY:Buy oat milk"),
    ("Inbox/mumble", "SUMMARY:Mumble"),
    ("Inbox/ponder", "SUMMARY:Ponder"),
];

const CARDS: [(&str, &str, &str); 5] = [
    (
        "Ana",
        "Reis",
        "TEL;TYPE=CELL:(202) 555-0142|TEL;TYPE=WORK:55501|EMAIL;TYPE=WORK:ana@example.org|ORG:Example;Budget|\
         TITLE:Controller|NICKNAME:Nita|BDAY:1990-06-05|URL:https://example.org/ana|CATEGORIES:Colleagues|\
         ADR;TYPE=HOME:;;1 Invented Street;Springfield;IL;62701;USA",
    ),
    ("Ana", "Silva", "EMAIL:silva@example.org|ORG:Choir"),
    ("Rui", "Melo", "TEL:+12025550143|EMAIL:rui@example.org|ORG:Example"),
    ("Rui M.", "Melo", "TEL:+1 202 555 0143|ORG:Former employer|NOTE:Met at the fair"),
    ("Eva", "Lima", "TEL:+12025550144"),
];

pub fn write(zone: &str) -> Home {
    let home = offline_home(&format!(
        "timezone = \"{zone}\"\nregion = \"US\"\n[calendar]\nsource = \"folder\"\naddresses = [\"me@example.org\"]\n\
         [messages]\npath = \"chat.db\"\n[voicememos]\npath = \"recordings\""
    ));
    for (folder, kind, items) in [("calendars", "VEVENT", &EVENTS[..]), ("reminders", "VTODO", &REMINDERS)] {
        for (path, lines) in items {
            write_dated(&home, &format!("{folder}/{path}.ics"), 1, item(kind, path, lines));
        }
    }
    home.write("calendars/work/displayname", "Work");
    home.write("calendars/work/color", "#1E88E5");
    home.write("calendars/personal/displayname", "Personal");
    for (index, (given, family, lines)) in CARDS.iter().enumerate() {
        write_dated(
            &home,
            &format!("contacts/people/{index}.vcf"),
            1,
            card(&index.to_string(), given, family, lines),
        );
    }
    let budget = "# Budget\n\nAsk Ana Reis about [travel](https://example.org).\n\n- [ ] Figures\n";
    write_dated(&home, "notes/Work/Budget.md", 4, budget);
    write_dated(&home, "notes/Work/Clients/Fair.md", 3, "# Fair\n\nStand 12\n");
    write_dated(&home, "notes/Journal/Monday.md", 2, "# Monday\n\nRain\n");
    write_dated(&home, "notes/Song.md", 1, format!("# Song\n\n{}", "la ".repeat(15_000)));
    write_messages(&home);
    write_recordings(&home);
    home.policy(json!({
        "readBlockedNoteFolders": ["Journal"], "allowedRecipients": [ANA], "allowedShortcuts": ["Echo", "Fail", "Flood"],
    }));
    home
}

fn write_messages(home: &Home) {
    ChatWriter::create(&home.path("chat.db"), |db| {
        let (ana, choir) = (db.one_to_one(ANA, "iMessage")?, db.group("Choir", &[ANA, RUI])?);
        let (them, me) = (Author::Member(0), Author::Owner);
        let question = db.say(&ana, them, march(1), "Is the budget ready?")?;
        db.attach(&question, 0, "figures.pdf", "application/pdf")?;
        db.set(&question, "subject", &"Figures")?;
        db.react(&ana, me, march(1), &question, 2001, None)?;
        let answer = db.say(&ana, me, march(2), "Nearly")?;
        db.set(&answer, "thread_originator_guid", &question.guid)?;
        db.edit(&answer, march(2), "Nearly done")?;
        db.react(&ana, them, march(2), &answer, 2006, Some("🎉"))?;
        db.set(&db.say(&choir, Author::Member(1), march(3), "Rehearsal at eight")?, "is_read", &0)?;
        db.unsend(&db.say(&choir, me, march(4), "Oops")?, march(4), &[0], 1)?;
        db.post(&choir, them, march(5), &[("attributedBody", &b"damaged".as_slice())])?;
        db.post(&choir, me, march(6), &[("text", &"See you"), ("error", &22), ("is_sent", &0)])?;
        db.post(&choir, me, march(7), &[("text", &"Later"), ("schedule_type", &2), ("is_sent", &0)])?;
        db.say(&db.one_to_one("55502", "SMS")?, them, march(8), "Your verification code is 482913")?;
        db.say(&choir, them, march(9), &format!("{}refrain", "la ".repeat(15_000)))?;
        let voice = Run { text: "\u{FFFC}", transcript: Some("Bring the tent"), ..Run::default() };
        db.post(&choir, Author::Member(1), march(8), &[("attributedBody", &attributed_body(&[voice]))])
            .map(drop)
    })
    .unwrap();
}

fn write_recordings(home: &Home) {
    let titled = |title: &str, memo| Memo { title: Some(title.into()), ..memo };
    let rehearsal = Memo::new("gig.qta", march(7), Some("Keep the budget and play faster"));
    let memos = [
        Memo { folder: Some("Band".into()), ..titled("Rehearsal", rehearsal) },
        titled("Check-up", Memo::new("visit.m4a", march(5), Some("A lower dose"))),
        Memo::new("walk.m4a", march(4), None),
        Memo::new("hum.m4a", march(3), Some("")),
        titled("Scan", Memo::new("Scan.m4a", "2024-02-27T12:00:00Z".parse().unwrap(), None)),
        Memo::new(
            "song.m4a",
            "2024-02-22T12:00:00Z".parse().unwrap(),
            Some(&"tempo encore chorus ".repeat(90)),
        ),
    ];
    write_library(&home.path("recordings"), &memos).unwrap();
    cache_transcript(home, "walk.m4a", "What a fine day");
    cache_transcript(home, "hum.m4a", "");
    cache_transcript(home, "Scan.m4a", "Nothing to see");
    write_categories(home);
}

/// A home that serves a copy of Apple's notes.
pub fn write_apple_notes() -> Home {
    let home = offline_home("[notes]\nsource = \"apple\"\npath = \"NoteStore.sqlite\"");
    let draft = |folder: &str, day, text: &str| Draft {
        folder: folder.into(),
        text: text.into(),
        modified: march(day),
        locked: false,
    };
    let drafts = [
        draft(
            "Work/Clients",
            5,
            "Budget\n## Figures\n| Item | Q3 |\n| Travel | 9 |\n[x] Quotes\n@ board.jpg\n#finance",
        ),
        Draft { locked: true, ..draft("Notes", 4, "Door codes\nShed 0000") },
        draft("On My Mac/Notes", 3, "Damaged\nLost words"),
        draft(TRASH, 2, "Old ideas\nSuperseded"),
    ];
    write_store(&home.path("NoteStore.sqlite"), drafts).unwrap();
    let store = rusqlite::Connection::open(home.path("NoteStore.sqlite")).unwrap();
    let edits = "UPDATE ZICNOTEDATA SET ZDATA = x'00' WHERE Z_PK = 3;
        INSERT INTO ZICCLOUDSYNCINGOBJECT (Z_ENT, ZMARKEDFORDELETION, ZIDENTIFIER, ZTITLE2, ZOWNER, ZACCOUNT8, ZFOLDERTYPE)
        VALUES (14, 0, 'smart', 'Tagged', 1, 1, 2)";
    store.execute_batch(edits).unwrap();
    home
}
