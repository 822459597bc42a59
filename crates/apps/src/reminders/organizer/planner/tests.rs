//! Properties of the scheduler, on random weeks that include a change of the clocks.

use fastrand::Rng;
use homeport_core::collection::{Collection, CollectionKind};
use homeport_core::reminders::Reminder;
use homeport_core::time::Moment;
use jiff::civil::time;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::*;

fn list(title: &str) -> Collection {
    Collection {
        id: title.into(),
        title: title.into(),
        account: String::new(),
        kind: CollectionKind::Local,
        allows_modify: true,
        is_immutable: false,
        color: None,
        is_default: false,
        sends_invitations: false,
        moves_quietly: false,
        is_foreign: false,
        is_transparent: false,
        lasting_id: None,
        is_title_unreadable: false,
        is_title_guessed: false,
        is_presumed: false,
        default_rank: 0,
    }
}

fn reminder(id: usize, list: &str, due: Option<Moment>) -> Reminder {
    let mut reminder: Reminder = serde_json::from_value(json!({
        "id": id.to_string(), "list_id": list, "title": "Task", "completed": false, "priority": 0, "alarms": [],
    }))
    .unwrap();
    reminder.due = due;
    reminder
}

#[test]
fn plans_are_deterministic_never_overlap_and_never_use_protected_time() {
    let zone = TimeZone::get("Europe/Lisbon").unwrap();
    let week: Timestamp = "2027-03-25T00:00:00Z".parse().unwrap();
    let lists = ["Work", "Personal", "Both", "Shopping"].map(list);
    let rules = json!({
        "protectedCalendars": ["Choir"], "protectedTitles": ["DENTIST"], "dayOffCalendars": ["Holidays"],
        "workLists": ["Work", "Both"], "personalLists": ["Personal", "Both", "Shopping"],
    });
    let (mut random, mut placed) = (Rng::with_seed(5), 0);
    for _ in 0..300 {
        let instant = |random: &mut Rng| week + SignedDuration::from_secs(random.i64(0..7 * 86_400));
        let hours = |random: &mut Rng| Hours {
            start: time(random.i8(0..14), 15, 0, 0),
            end: time(random.i8(2..24), 0, 0, 0),
        };
        let settings = Settings {
            work: hours(&mut random),
            morning: hours(&mut random),
            evening: hours(&mut random),
            slot_minutes: random.u16(5..200),
            ..Settings::read(rules.as_object().unwrap()).0
        };
        let mut events: Vec<_> = (0..14)
            .map(|_| {
                let start = instant(&mut random);
                let times = [start, start + SignedDuration::from_secs(random.i64(1..90_000))].map(Moment::At);
                let [start, end] =
                    if random.u8(..8) == 0 { times.map(|at| Moment::Day(at.date(&zone))) } else { times };
                let calendar = random.choice(["Work", "Work", "Choir", "Holidays", "Home"]).unwrap();
                Appointment {
                    calendar,
                    title: random.choice(["Call", "Call", "The dentist"]).unwrap(),
                    start,
                    end,
                }
            })
            .collect();
        let reminders: Vec<_> = (0..40)
            .map(|id| {
                reminder(
                    id,
                    &lists[random.usize(..4)].id,
                    random.bool().then(|| Moment::At(instant(&mut random))),
                )
            })
            .collect();
        let mut input = PlanInput {
            lists: &lists,
            reminders: reminders.iter().collect(),
            hidden: Default::default(),
            is_complete: true,
            now: week + SignedDuration::from_secs(random.i64(0..3 * 86_400)),
        };
        let mut ledger = Ledger::default();
        let mut forbidden = Vec::new();
        for earlier in &reminders[..8] {
            let Some(Moment::At(due)) = earlier.due else { continue };
            let claim = ledger.claim(earlier, &input);
            (claim.due_set_to, claim.slot_minutes) = (Some(due), Some(45));
            forbidden.push((due, due + SignedDuration::from_mins(45)));
        }
        let is_protected = |event: &&Appointment<'_>| {
            event.calendar == "Choir"
                || event.title == "The dentist"
                || (event.calendar == "Holidays" && event.start.is_day())
        };
        forbidden
            .extend(events.iter().filter(is_protected).map(|e| (e.start.start(&zone), e.end.end(&zone))));

        let planner = Planner { settings: &settings, zone: &zone, days: 5, limit: 30 };
        let plan = planner.plan(&input, &ledger, &events);
        let mut seen = std::collections::HashSet::new();
        for &(start, reminder) in &plan.slots {
            let end = start + SignedDuration::from_mins(settings.slot_minutes.into());
            assert!(start >= input.now && start.as_second() % 60 == 0);
            assert!(forbidden.iter().all(|&(from, to)| end <= from || to <= start), "{start}");
            assert!(seen.insert(&reminder.id) && reminder.list_id != "Shopping");
            forbidden.push((start, end));
        }
        placed += plan.slots.len();
        random.shuffle(&mut events);
        random.shuffle(&mut input.reminders);
        assert_eq!(planner.plan(&input, &ledger, &events), plan);
    }
    assert!(placed > 2000, "{placed}");
}
