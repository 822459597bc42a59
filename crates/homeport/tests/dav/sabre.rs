//! Ways of sabre/dav and Nextcloud that Cyrus does not share, imitated as they are reported.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use homeport_testkit::mock::{self, Request, response, response_with};
use homeport_testkit::{Home, column, eventually};
use serde_json::json;

use crate::dav::protocol::{found, multistatus};
use crate::dav::{agenda, event, home_for, march, rows};

const PEOPLE: &str =
    "ORGANIZER;CN=\"Me: at home\":mailto:me@example.test\r\nATTENDEE:mailto:guest@example.test\r\n";

#[derive(Default)]
struct Account {
    calendars: BTreeMap<String, Calendar>,
    /// Added to the principal's properties.
    principal: String,
    /// Every body that was PUT, as its attendees would be sent it.
    sent: Vec<String>,
    versions: usize,
}

#[derive(Default)]
struct Calendar {
    title: String,
    /// Inside `resourcetype`.
    kind: &'static str,
    /// Each item's ETag and text.
    items: BTreeMap<String, (usize, String)>,
    /// The names that changed. A sync token is a length of this.
    changes: Vec<String>,
}

const OWN: &str = "<K:calendar/>";
const SHARED: &str = r#"<K:calendar/><shared xmlns="http://calendarserver.org/ns/"/>"#;
const SUBSCRIBED: &str = r#"<subscribed xmlns="http://calendarserver.org/ns/"/>"#;
const IN_TRASH: &str = r#"<deleted-calendar xmlns="http://nextcloud.com/ns"/>"#;

impl Account {
    fn with(calendars: &[(&str, &'static str)]) -> Self {
        let calendar = |&(id, kind): &(&str, _)| {
            (id.to_owned(), Calendar { title: id.to_owned(), kind, ..Calendar::default() })
        };
        Self { calendars: calendars.iter().map(calendar).collect(), ..Self::default() }
    }

    fn put(&mut self, id: &str, name: &str, text: &str) {
        self.versions += 1;
        let calendar = self.calendars.get_mut(id).unwrap();
        calendar.items.insert(name.to_owned(), (self.versions, text.to_owned()));
        calendar.changes.push(name.to_owned());
    }

    fn serve(self) -> (Arc<Mutex<Account>>, Home) {
        let account = Arc::new(Mutex::new(self));
        let served = Arc::clone(&account);
        let home = home_for(&mock::Server::start(move |request| served.lock().unwrap().answer(request)).url);
        home.policy(json!({ "allowedRecipients": ["guest@example.test"] }));
        (account, home)
    }

    fn answer(&mut self, request: &Request) -> Vec<u8> {
        let path: Vec<&str> = request.path.split('/').filter(|name| !name.is_empty()).collect();
        let between = |start: &str| request.body.split(start).nth(1).and_then(|rest| rest.split('<').next());
        multistatus(&match (&*request.method, &path[..]) {
            ("OPTIONS", _) => {
                return response_with(200, "DAV: 1, calendar-access, calendar-auto-schedule\r\n", "");
            }
            ("PROPFIND", [] | ["me"]) => {
                let own = "<current-user-principal><href>/me/</href></current-user-principal>\
                    <K:calendar-home-set><href>/home/</href></K:calendar-home-set>\
                    <K:calendar-user-address-set><href>mailto:me@example.test</href></K:calendar-user-address-set>";
                found("/me/", &format!("{own}{}", self.principal))
            }
            ("PROPFIND", ["home"]) => {
                self.calendars.iter().map(|(id, calendar)| calendar.described(id, request)).collect()
            }
            ("MKCALENDAR", ["home", id]) if self.calendars.contains_key(*id) => return response(405, ""),
            ("MKCALENDAR", ["home", id]) => {
                let title = between("<d:displayname>").unwrap().to_owned();
                self.calendars.insert((*id).to_owned(), Calendar { title, kind: OWN, ..Calendar::default() });
                return response(201, "");
            }
            ("PUT", ["home", id, name]) => {
                self.sent.push(request.body.clone());
                self.put(id, name, &request.body);
                return response(201, "");
            }
            (method, ["home", id, rest @ ..]) if self.calendars.contains_key(*id) => {
                let calendar = self.calendars.get_mut(*id).unwrap();
                match (method, rest) {
                    ("PROPFIND", []) => {
                        calendar.described(id, request) + &calendar.listed(id, calendar.items.keys())
                    }
                    ("DELETE", []) => {
                        calendar.kind = IN_TRASH;
                        return response(204, "");
                    }
                    ("DELETE", [name]) => {
                        calendar.items.remove(*name);
                        calendar.changes.push((*name).to_owned());
                        return response(204, "");
                    }
                    ("REPORT", []) if request.body.contains("multiget") => {
                        let asked = request.body.split("</d:href>").filter_map(|href| href.rsplit_once('/'));
                        calendar.listed(id, asked.map(|(_, name)| name).filter(|name| name.ends_with(".ics")))
                    }
                    ("REPORT", []) => {
                        // Any number passes for a token, even one that this calendar never gave out.
                        let names = match between("<d:sync-token>").unwrap().parse() {
                            Ok(seen) => calendar.listed(id, calendar.changes.iter().skip(seen)),
                            Err(_) => calendar.listed(id, calendar.items.keys()),
                        };
                        format!("{names}<sync-token>{}</sync-token>", calendar.changes.len())
                    }
                    _ => return response(404, ""),
                }
            }
            _ => return response(404, ""),
        })
    }
}

impl Calendar {
    /// Even a share names the account as its owner.
    fn described(&self, id: &str, request: &Request) -> String {
        let is_cached = self.kind == SUBSCRIBED
            && !self.items.is_empty()
            && request.headers.contains_key("x-nc-caldav-webcal-caching");
        let (kind, title, token) = (if is_cached { OWN } else { self.kind }, &self.title, self.changes.len());
        let properties = format!(
            "<resourcetype><collection/>{kind}</resourcetype><displayname>{title}</displayname>\
             <owner><href>/me/</href></owner><sync-token>{token}</sync-token>"
        );
        found(&format!("/home/{id}/"), &properties)
    }

    fn listed(&self, id: &str, names: impl Iterator<Item = impl AsRef<str>>) -> String {
        let one = |name: &str| match self.items.get(name) {
            Some((version, text)) => found(
                &format!("/home/{id}/{name}"),
                &format!(
                    "<getetag>\"{version}\"</getetag><K:calendar-data><![CDATA[{text}]]></K:calendar-data>"
                ),
            ),
            None => format!(
                "<response><href>/home/{id}/{name}</href><status>HTTP/1.1 404 Gone</status></response>"
            ),
        };
        names.map(|name| one(name.as_ref())).collect()
    }
}

#[test]
fn new_items_go_to_the_calendar_that_the_principal_names_and_never_to_a_share() {
    let default = "<K:schedule-default-calendar-URL><href>/home/c/</href></K:schedule-default-calendar-URL>";
    for (principal, calendar) in
        [(default.to_owned(), "c"), (String::new(), "b"), (default.replace("/c/", "/a/"), "b")]
    {
        let (_, home) =
            Account { principal, ..Account::with(&[("a", SHARED), ("b", OWN), ("c", OWN)]) }.serve();
        let created =
            home.call("calendar_create_event", json!({ "title": "Therapy", "start": "2027-03-02" })).ok();
        assert_eq!(created["created"]["calendarId"], calendar);
        assert_eq!(home.call("reminders_create", json!({ "title": "Pills" })).ok()["created"]["listId"], "b");
        let delete = json!({ "action": "delete", "calendar": "a", "confirmDelete": true });
        assert!(home.call("calendar_calendars", delete).error().contains("is someone else's"));
    }
}

#[test]
fn an_undo_sends_a_meeting_with_a_higher_sequence_and_earlier_changes_stay_undoable() {
    let mut account = Account::with(&[("a", OWN)]);
    account.put("a", "m.ics", &event("m", "Old", PEOPLE));
    let (account, home) = account.serve();
    let session = &mut home.session();
    let id = session.ok("calendar_query", march())["events"][0]["id"].clone();
    let changes = [
        session.ok("calendar_update_event", json!({ "id": id, "addAlarms": [{ "relativeOffset": -60 }] })),
        session.ok("calendar_update_event", json!({ "id": id, "start": "2027-03-03T12:00" })),
        session.ok("calendar_update_event", json!({ "id": id, "start": "2027-03-04T12:00" })),
        session.ok("calendar_delete_event", json!({ "id": id, "confirmDelete": true })),
    ];
    for change in changes.iter().rev() {
        session.ok("changes_undo", json!({ "changeId": change["changeId"] }));
    }
    assert_eq!(agenda(session), ["02 Old"]);
    let sequence =
        |text: &String| text.lines().filter_map(|line| line.strip_prefix("SEQUENCE:")).collect::<String>();
    // The cancellation took 3, and an alarm is no revision.
    assert_eq!(
        Vec::from_iter(account.lock().unwrap().sent.iter().map(sequence)),
        ["", "1", "2", "4", "5", "6", "6"]
    );
}

#[test]
fn a_meeting_stays_where_it_is_on_a_server_that_cannot_move_it() {
    let mut account = Account::with(&[("a", OWN), ("b", OWN)]);
    account.put("a", "m.ics", &event("m", "Old", PEOPLE));
    let account = Arc::new(Mutex::new(account));
    let stub = mock::Server::start(move |request| match &*request.method {
        "MOVE" => response(501, ""),
        _ => account.lock().unwrap().answer(request),
    });
    let home = home_for(&stub.url);
    let id = home.call("calendar_query", march()).ok()["events"][0]["id"].clone();
    let error = home.call("calendar_update_event", json!({ "id": id, "calendar": "b" })).error();
    assert!(error.contains("a copy would cancel it"), "{error}");
    assert_eq!(stub.count(|request| matches!(&*request.method, "PUT" | "DELETE")), 0);
}

#[test]
fn a_calendar_that_is_made_again_under_its_name_shows_none_of_its_old_events() {
    let mut account = Account::with(&[("a", OWN)]);
    ["x", "y", "z"].iter().for_each(|name| account.put("a", &format!("{name}.ics"), &event(name, "Old", "")));
    let (account, home) = account.serve();
    let session = &mut home.session();
    assert_eq!(agenda(session).len(), 3);
    let mut again = Account { versions: 10, ..Account::with(&[("a", OWN)]) };
    again.put("a", "new.ics", &event("new", "New", ""));
    *account.lock().unwrap() = again;
    eventually("only the new event is left", || agenda(session) == ["02 New"]);
}

#[test]
fn undo_brings_back_a_calendar_that_went_to_the_trash_bin() {
    let mut account = Account::with(&[("a", OWN), ("trips", OWN)]);
    account.put("trips", "x.ics", &event("x", "Ferry", ""));
    let (_, home) = account.serve();
    let delete = json!({ "action": "delete", "calendar": "trips", "confirmDelete": true });
    let mut change = home.call("calendar_calendars", delete).ok();
    for is_back in [true, false, true] {
        change = home.call("changes_undo", json!({ "changeId": change["changeId"] })).ok();
        let found = home.call("calendar_query", march()).ok();
        assert_eq!(column(&found["events"], "calendar"), if is_back { json!(["trips"]) } else { json!([]) });
    }
}

#[test]
fn a_subscription_is_served_where_the_server_can_and_named_where_it_cannot() {
    let mut account = Account::with(&[("a", OWN), ("holidays", SUBSCRIBED), ("school", SUBSCRIBED)]);
    account.put("school", "x.ics", &event("x", "Term", ""));
    let (_, home) = account.serve();
    let found = home.call("calendar_query", march()).ok();
    assert_eq!(rows(&found), ["02 Term"]);
    assert_eq!(
        found["warnings"],
        json!([
            "Not all of holidays could be read. It is a subscription, and the server does not serve its events."
        ])
    );
    home.policy(json!({ "hidden": { "calendars": ["holidays"] } }));
    assert!(!home.call("calendar_query", march()).text.contains("holidays"));
}

#[test]
fn a_server_that_wants_digest_is_not_blamed_on_the_password() {
    for (challenge, expected) in [
        (r#"Digest realm="BaikalDAV", qop="auth""#, "Switch the server to Basic"),
        (r#"Digest realm="a", Basic realm="a""#, "refused the username or password"),
    ] {
        let stub = mock::Server::start(move |_| {
            response_with(401, &format!("WWW-Authenticate: {challenge}\r\n"), "")
        });
        let error = home_for(&stub.url).call("calendar_query", march()).error();
        assert!(error.contains(expected), "{error}");
    }
}
