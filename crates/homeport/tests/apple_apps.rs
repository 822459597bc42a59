//! Apple's apps through the whole server, with macOS faked just below the portable logic. All data is invented.

mod calendar;
mod contacts;
mod fakes;
mod messages;
mod notes;
mod reminders;

use std::sync::Arc;
use std::time::Duration;

use homeport_apple_apps::access::Permission;
use homeport_apple_apps::calendar::AppleCalendar;
use homeport_apple_apps::contacts::AppleContacts;
use homeport_apple_apps::notes::AppleNotes;
use homeport_apple_apps::reminders::AppleReminders;
use homeport_apple_apps::scripts::Scripts;
use homeport_apple_data::notes::NoteStore;
use homeport_apps::{Calendar, Contacts, Notes, Reminders, RemindersSettings, selftest};
use homeport_core::time::zone_named;
use homeport_gate::{Answer, Caller, Client, Gate, Settings, Transport};
use homeport_testkit::column;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::apple_apps::fakes::Fake;
use crate::apple_apps::fakes::apps::Apps;
use crate::apple_apps::fakes::contacts::AddressBook;
use crate::apple_apps::fakes::event_kit::Calendars;
use crate::apple_apps::fakes::privacy::Grants;

const SCRIPT_DEADLINE: Duration = Duration::from_secs(2);

struct Mac {
    server: Gate,
    home: Arc<TempDir>,
    grants: Fake<Grants>,
    calendars: Fake<Calendars>,
    address_book: Fake<AddressBook>,
    apps: Fake<Apps>,
}

struct Owner(Answer);

impl Client for Owner {
    fn ask_owner(&self, _: &str) -> Answer {
        self.0
    }
}

impl Mac {
    fn new() -> Mac {
        Mac::in_zones("UTC", "UTC")
    }

    /// A second server with the same state folder and apps, as another process would be.
    fn beside(&self) -> Mac {
        Mac::serving(Arc::clone(&self.home), self.apps.clone(), "UTC", "UTC")
    }

    fn in_zones(server_zone: &str, mac_zone: &str) -> Mac {
        Mac::serving(
            Arc::new(tempfile::tempdir().unwrap()),
            Fake::new(Apps::default()),
            server_zone,
            mac_zone,
        )
    }

    fn serving(home: Arc<TempDir>, apps: Fake<Apps>, server_zone: &str, mac_zone: &str) -> Mac {
        let zone = zone_named(server_zone).unwrap();
        let (grants, calendars) = (Fake::new(Grants::default()), Fake::new(Calendars::new(mac_zone)));
        let address_book = Fake::new(AddressBook::default());
        let privacy = || Arc::new(grants.clone());
        let database = Arc::new(NoteStore::new(home.path().join("NoteStore.sqlite")));
        let routing = RemindersSettings {
            saved_places: home.path().join("places.json"),
            language_model: Err(homeport_core::Error::absent("There is no model.")),
            auto_route: false,
        };
        let notes = AppleNotes::new(home.path(), database, privacy(), scripts(&apps), SCRIPT_DEADLINE);
        let registry = homeport_apps::registry()
            .app(Calendar::new(Ok(Arc::new(AppleCalendar::new(zone.clone(), privacy(), calendars.opener())))))
            .app(Reminders::new(
                Ok(Arc::new(AppleReminders::new(zone.clone(), privacy(), calendars.opener()))),
                routing,
            ))
            .app(Contacts::new(
                Ok(Arc::new(AppleContacts::new(privacy(), address_book.opener()))),
                Default::default(),
            ))
            .app(Notes::new(Ok(Arc::new(notes))));
        let server = Gate::new(Settings::new(home.path().to_owned(), zone), registry).unwrap();
        Mac { server, home, grants, calendars, address_book, apps }
    }

    fn ask(&self, tool: &str, arguments: Value, owner: Answer) -> Result<Value, String> {
        self.server.call(&Caller::local(Transport::Stdio), tool, arguments, &Owner(owner)).parse()
    }

    #[track_caller]
    fn call(&self, tool: &str, arguments: Value) -> Value {
        self.ask(tool, arguments, Answer::CannotAsk).unwrap()
    }

    #[track_caller]
    fn refusal(&self, tool: &str, arguments: Value) -> String {
        self.ask(tool, arguments, Answer::CannotAsk).unwrap_err()
    }

    #[track_caller]
    fn undo(&self, result: &Value) -> Value {
        self.call("changes_undo", json!({"changeId": result["changeId"]}))
    }
}

fn scripts(apps: &Fake<Apps>) -> Arc<Scripts> {
    let apps = apps.clone();
    Arc::new(Scripts::new(move || Box::new(apps)))
}

#[test]
fn the_contract_suite_passes_whatever_zone_the_mac_is_in() {
    for (server_zone, mac_zone) in
        [("Europe/Lisbon", "Europe/Lisbon"), ("America/Los_Angeles", "Pacific/Auckland")]
    {
        let mac = Mac::in_zones(server_zone, mac_zone);
        let report = selftest::run(&mac.server).unwrap();
        assert!(report.passed() && !report.to_string().contains("skip"), "{report}");
        let calendars = mac.calendars.lock();
        assert!(calendars.series.is_empty() && calendars.reminders.is_empty());
        assert!(mac.address_book.lock().cards.is_empty());
    }
}

#[test]
fn a_denied_permission_is_named_and_leaves_the_other_apps_working() {
    let mac = Mac::new();
    mac.call("reminders_query", json!({}));
    mac.grants.lock().statuses.insert(Permission::Reminders, 2);
    for (tool, arguments) in
        [("reminders_query", json!({})), ("reminders_create", json!({"title": "Call Rui"}))]
    {
        let refusal = mac.refusal(tool, arguments);
        assert!(refusal.contains("System Settings > Privacy & Security > Reminders"), "{refusal}");
    }
    assert!(mac.calendars.lock().reminders.is_empty());
    mac.call("calendar_query", json!({"start": "2027-03-01", "end": "2027-03-02"}));
    let states = mac.call("bridge_ping", json!({}))["capabilities"].take();
    assert_eq!(states["calendar"], "ok");
    assert!(states["reminders"].as_str().unwrap().starts_with("denied"));
}

#[test]
fn every_state_of_a_permission_has_its_own_name_and_fix() {
    for (status, state, fix) in [
        (0, "notDetermined", "homeport grant"),
        (1, "restricted", "profile"),
        (4, "writeOnly", "Full Access"),
    ] {
        let mac = Mac::new();
        mac.grants.lock().statuses.insert(Permission::Calendar, status);
        let shown = mac.call("bridge_ping", json!({}))["capabilities"]["calendar"].take();
        assert!(shown.as_str().unwrap().starts_with(state), "{shown}");
        assert_eq!(mac.grants.lock().prompts, 0);
        assert!(mac.refusal("calendar_calendars", json!({})).contains(fix));
    }
}

#[test]
fn a_yes_counts_while_the_status_still_lags() {
    let mac = Mac::new();
    mac.grants.lock().statuses.insert(Permission::Calendar, 0);
    mac.grants.lock().says_yes = true;
    mac.call("calendar_calendars", json!({}));
    mac.call("calendar_calendars", json!({}));
    assert_eq!(mac.grants.lock().prompts, 1);
}
