//! What must hold for any series, tried on invented ones.

use fastrand::Rng;
use homeport_core::calendar::{CalendarSource, EventPatch, Occurrence, Target};
use homeport_core::journal::Unrecorded;
use homeport_core::reminders::{ReminderPatch, ReminderSource};
use homeport_core::source::Edit;
use homeport_core::time::{Moment, Window, zone_named};
use jiff::tz::TimeZone;

use super::clock::{DAY, Stamp, Wall, civil, timestamp};
use super::rule::Rule;
use super::{Events, Todos};
use crate::library::Library;
use crate::store::{Content, Folder};

const NEW_YEAR_2027: i64 = 1_798_761_600;
const TRIALS: u64 = 60;
const RULES: [&str; 12] = [
    "FREQ=DAILY",
    "FREQ=DAILY;INTERVAL=3",
    "FREQ=WEEKLY",
    "FREQ=WEEKLY;BYDAY=MO,WE,SU",
    "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,SA,SU;WKST=SU",
    "FREQ=MONTHLY",
    "FREQ=MONTHLY;BYDAY=2TU",
    "FREQ=MONTHLY;INTERVAL=2;BYDAY=-1SU",
    "FREQ=MONTHLY;BYMONTHDAY=31",
    "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1",
    "FREQ=YEARLY;BYMONTH=3,10;BYDAY=-1SU",
    "FREQ=YEARLY;BYWEEKNO=1,20;BYDAY=MO",
];
const UNKNOWN: &str = "X-KEEP;X-WHY=\"a:b;c\":fol\r\n\tded oddly\\, \r\n kept\r\nattendee;cn=Ana:mailto:ana@example.org\r\n\
                       BEGIN:VALARM\r\nACTION:NONE\r\nTRIGGER;VALUE=DATE-TIME:19760401T005545Z\r\nEND:VALARM\r\n";

fn home() -> TimeZone {
    zone_named("America/New_York").unwrap()
}

/// A series that ends, with every kind of exception, on some clock.
fn invent(random: &mut Rng, kind: &str, uid: usize) -> String {
    let (parameter, form) = random
        .choice([
            (";VALUE=DATE", "%Y%m%d"),
            ("", "%Y%m%dT%H%M%S"),
            ("", "%Y%m%dT%H%M%SZ"),
            (";TZID=Europe/Berlin", "%Y%m%dT%H%M%S"),
            (";TZID=Australia/Lord_Howe", "%Y%m%dT%H%M%S"),
        ])
        .unwrap();
    let unit = if form == "%Y%m%d" { DAY } else { 3600 };
    let line = |name: &str, wall: Wall| format!("{name}{parameter}:{}\r\n", civil(wall).strftime(form));
    let pattern = random.choice(RULES).unwrap();
    let near = NEW_YEAR_2027 + random.i64(55..95) * DAY + random.choice([9000, 36_000, 84_600]).unwrap();
    let count = random.usize(4..20);
    let walls = Rule::new(pattern, &Stamp::utc(near)).unwrap().instances(Wall::MAX, count + 1).unwrap();
    let walls = &walls[1..];
    let end = match random.bool() {
        true => format!("COUNT={count}"),
        false => format!("UNTIL={}", civil(walls[count - 1]).strftime("%Y%m%d")),
    };
    let part = |title: &str, start: Wall, more: &str, random: &mut Rng| {
        let end = match kind {
            "VTODO" => line("DUE", start),
            _ if random.bool() => line("DTEND", start + 2 * unit),
            _ => "DURATION:P1D\r\n".to_owned(),
        };
        let start = line("DTSTART", start);
        format!("BEGIN:{kind}\r\nUID:{uid}\r\nSUMMARY:{title}\r\n{start}{end}{more}{UNKNOWN}END:{kind}\r\n")
    };
    let (mut repeats, mut overrides) = (format!("RRULE:{pattern};{end}\r\n"), String::new());
    for &wall in walls {
        match random.u8(..14) {
            0 if wall != walls[1] && wall != walls[2] => repeats += &line("EXDATE", wall),
            1 => repeats += &line("RDATE", wall - 5 * unit),
            2 => {
                overrides +=
                    &part("Own", wall + random.i64(-3..3) * unit, &line("RECURRENCE-ID", wall), random)
            }
            3 if kind == "VEVENT" => {
                let slot = line("RECURRENCE-ID;RANGE=THISANDFUTURE", wall);
                overrides += &part("Later", wall + random.i64(-3..3) * unit, &slot, random);
            }
            _ => {}
        }
    }
    format!("BEGIN:VCALENDAR\r\n{}{overrides}END:VCALENDAR\r\n", part("Series", walls[0], &repeats, random))
}

struct Trial {
    calendar: Library<Events>,
    folder: tempfile::TempDir,
    id: String,
    text: String,
    random: Rng,
}

fn folder_with(text: &[u8]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("invented.ics"), text).unwrap();
    folder
}

fn calendar_in(folder: &tempfile::TempDir) -> Library<Events> {
    Library::new(Box::new(Folder::new(folder.path(), Content::Events)), Events::new(home()))
}

fn trials() -> impl Iterator<Item = Trial> {
    (0..TRIALS).map(|seed| {
        let mut random = Rng::with_seed(seed);
        let text = invent(&mut random, "VEVENT", 1);
        let folder = folder_with(text.as_bytes());
        let calendar = calendar_in(&folder);
        let id = calendar.events().unwrap().items[0].id.clone();
        Trial { calendar, folder, id, text, random }
    })
}

type Row = (String, String, String);

fn row(found: &Occurrence) -> Row {
    (found.start.render(&TimeZone::UTC), found.end.render(&TimeZone::UTC), found.event.title.clone())
}

fn rows<'a>(occurrences: impl IntoIterator<Item = &'a Occurrence>) -> Vec<Row> {
    let mut rows: Vec<Row> = occurrences.into_iter().map(row).collect();
    rows.sort();
    rows
}

impl Trial {
    /// In the order of their slots.
    fn within(&self, window: Window) -> Vec<Occurrence> {
        let calendar_id = self.calendar.events().unwrap().items[0].calendar_id.clone();
        let mut found = self.calendar.occurrences(window, &[&calendar_id], &|_| true).unwrap();
        assert_eq!(found.warnings, [], "{}", self.text);
        found.items.sort_by_key(|found| found.original_start.start(&home()));
        found.items
    }

    fn all(&self) -> Vec<Occurrence> {
        self.within(Window::ALL)
    }

    fn update(&self, target: Target, patch: EventPatch) -> homeport_core::Result<Occurrence> {
        self.calendar.update_event(&self.id, target, &patch, &mut Unrecorded).map(|updated| updated.items)
    }

    fn stored(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("invented.ics")).unwrap()
    }

    fn story(&self) -> String {
        format!("{}\nbecame\n{}", self.text, self.stored())
    }
}

#[test]
fn a_window_shows_its_part_of_the_whole() {
    for mut trial in trials() {
        let all = trial.all();
        for _ in 0..10 {
            let near = &all[trial.random.usize(..all.len())];
            let edge = if trial.random.bool() { near.start.start(&home()) } else { near.end.end(&home()) };
            let from = edge.as_second() + trial.random.i64(-2..3) * 1800;
            let window =
                Window { start: timestamp(from), end: timestamp(from + trial.random.i64(1..200) * 1800) };
            let expected =
                all.iter().filter(|one| window.overlaps(one.start.start(&home()), one.end.end(&home())));
            assert_eq!(rows(&trial.within(window)), rows(expected), "{window:?}\n{}", trial.text);
        }
    }
}

#[test]
fn a_split_that_changes_nothing_keeps_the_occurrences() {
    for mut trial in trials() {
        let before = trial.all();
        let at = &before[trial.random.usize(1..before.len())];
        let later = trial.update(Target::ThisAndFuture(at.original_start), EventPatch::default()).unwrap();
        assert_eq!(rows(&trial.all()), rows(&before), "{}", trial.story());
        assert_eq!(row(&later), row(at), "{}", trial.story());
        assert_ne!(later.event.id, trial.id);
    }
}

#[test]
fn a_write_to_some_occurrences_leaves_the_others() {
    for mut trial in trials() {
        let mut expected = trial.all();
        let gone = expected.remove(trial.random.usize(..expected.len())).original_start;
        trial.calendar.delete_event(&trial.id, Target::This(gone), &mut Unrecorded).unwrap();
        assert_eq!(rows(&trial.all()), rows(&expected), "{}", trial.story());

        let index = trial.random.usize(..expected.len());
        let patch = EventPatch { title: Some("Renamed".into()), ..EventPatch::default() };
        let renamed = trial.update(Target::This(expected[index].original_start), patch).unwrap();
        assert_eq!(row(&renamed), (row(&expected[index]).0, row(&expected[index]).1, "Renamed".into()));
        expected[index] = renamed;
        assert_eq!(rows(&trial.all()), rows(&expected), "{}", trial.story());

        if expected.len() > 1 {
            let end = expected.split_off(trial.random.usize(1..expected.len()))[0].original_start;
            trial.calendar.delete_event(&trial.id, Target::ThisAndFuture(end), &mut Unrecorded).unwrap();
            assert_eq!(rows(&trial.all()), rows(&expected), "{}", trial.story());
        }
    }
}

#[test]
fn an_edit_keeps_every_line_that_it_does_not_name() {
    for trial in trials() {
        let patch = EventPatch { location: Edit::Set("Boathouse".into()), ..EventPatch::default() };
        trial.update(Target::Whole, patch).unwrap();
        let stored = trial.stored();
        let stored = stored.find("BEGIN:VEVENT").map(|first| &stored[first..]).unwrap();
        let is_new = |line: &&str| {
            ["LOCATION:Boathouse", "DTSTAMP:", "LAST-MODIFIED:"].iter().any(|new| line.starts_with(new))
        };
        let old: String = stored.split_inclusive('\n').filter(|line| !is_new(line)).collect();
        assert_eq!(format!("BEGIN:VCALENDAR\r\n{old}"), trial.text);
        assert!(trial.all().iter().all(|found| found.event.location.as_deref() == Some("Boathouse")));
    }
}

#[test]
fn a_moved_series_keeps_its_exceptions_in_their_places() {
    let mut moved = 0;
    // A listed date moves by a fixed amount, so it may meet an instance of the rule.
    for mut trial in trials().filter(|trial| !trial.text.contains("RDATE")) {
        let before = trial.all();
        let start = before[0].start.start(&home()).as_second() + trial.random.i64(-40..40) * 3600;
        let times = match trial.random.bool() {
            true => (Moment::At(timestamp(start)), Moment::At(timestamp(start + 2700))),
            false => (Moment::Day(civil(Wall(start)).date()), Moment::Day(civil(Wall(start)).date())),
        };
        let time_zone = trial.random.bool().then(|| "Asia/Tokyo".to_owned());
        match trial
            .update(Target::Whole, EventPatch { times: Some(times), time_zone, ..EventPatch::default() })
        {
            Ok(first) => assert_eq!((first.start, first.end), times, "{}", trial.story()),
            Err(error) => {
                assert!(error.to_string().contains("does not fit"), "{error}\n{}", trial.text);
                assert_eq!(trial.stored(), trial.text);
                continue;
            }
        }
        let titles =
            |all: &[Occurrence]| all.iter().map(|found| found.event.title.clone()).collect::<Vec<_>>();
        assert_eq!(titles(&trial.all()), titles(&before), "{}", trial.story());
        moved += 1;
    }
    assert!(moved > TRIALS / 4, "{moved}");
}

#[test]
fn completing_a_series_visits_each_occurrence_once() {
    for seed in 0..TRIALS / 5 {
        let text = invent(&mut Rng::with_seed(seed), "VTODO", 1);
        let as_events = folder_with(text.replace("VTODO", "VEVENT").as_bytes());
        let calendar = calendar_in(&as_events);
        let id = calendar.events().unwrap().items[0].id.clone();
        let mut expected = calendar.occurrences_of(&id, Window::ALL).unwrap();
        expected.sort_by_key(|found| found.original_start.start(&home()));

        let folder = folder_with(text.as_bytes());
        let list = Library::new(Box::new(Folder::new(folder.path(), Content::Todos)), Todos::new(home()));
        let mut open = list.reminders().unwrap().items[0].clone();
        for occurrence in &expected {
            assert_eq!((open.due, open.completed), (Some(occurrence.start), false), "{text}");
            let done = ReminderPatch { completed: Some(true), ..ReminderPatch::default() };
            open = list.update_reminder(&open.id, &done, &mut Unrecorded).unwrap();
        }
        let all = list.reminders().unwrap().items;
        assert!(all.len() == expected.len() && all.iter().all(|reminder| reminder.completed), "{text}");
    }
}

#[test]
fn damaged_text_never_panics() {
    let mut random = Rng::with_seed(1);
    let splinters =
        ["", "é", "\"", ":", ";", "9999", "0000", "-", "\r\n", "/", ",", "=", "P", "\\", "4294967295"];
    let mut damaged = String::new();
    for uid in 0..300 {
        let mut text = invent(&mut random, "VEVENT", uid).replace(UNKNOWN, "");
        for _ in 0..3 {
            let at = text.floor_char_boundary(random.usize(32..text.len() - 32));
            let splinter = random.choice(splinters).unwrap();
            let end = text.floor_char_boundary(at + random.choice([0, splinter.len()]).unwrap());
            text.replace_range(at..end, splinter);
        }
        let is_whole = text.matches("\nBEGIN:VEVENT\r").count() == text.matches("\nEND:VEVENT\r").count();
        damaged += if is_whole { &text } else { "" };
    }
    let folder = folder_with(damaged.as_bytes());
    let calendar = calendar_in(&folder);
    let events = calendar.events().unwrap();
    assert!(events.items.len() > 100 && !events.warnings.is_empty());
    let year = Window { start: timestamp(NEW_YEAR_2027), end: timestamp(NEW_YEAR_2027 + 365 * DAY) };
    for event in events.items.iter() {
        calendar.occurrences_of(&event.id, year).unwrap();
        calendar.event(&event.id).unwrap();
    }
}
