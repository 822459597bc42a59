//! Real servers behind a proxy that fails at the worst moments. Nothing may be lost or doubled.

use homeport_testkit::mock::{self, Request, response, response_with};
use homeport_testkit::{Home, Session};
use serde_json::{Value, json};

use crate::dav::servers::on_both_servers;
use crate::dav::servers::{Kind, Server, request};
use crate::dav::{PASSWORD, agenda, event, eventually, home_for, march, rows, text};

on_both_servers!(
    a_concurrent_edit_is_never_overwritten,
    a_write_builds_on_what_changed_since_the_last_read,
    a_split_that_is_refused_halfway_is_rolled_back,
    a_split_cut_off_by_a_dying_server_is_rolled_back_once_it_is_up,
    reads_give_their_age_and_writes_fail_while_the_server_is_down,
    an_expired_sync_token_starts_over,
    a_server_without_reports_is_read_by_etags,
    a_busy_server_gets_a_write_once,
);

const POTTERY: [&str; 3] = ["02 Pottery", "09 Pottery", "16 Pottery"];

struct Fixture {
    proxy: mock::Server,
    session: Session,
    home: Home,
    id: Value,
}

fn fixture(server: &Server) -> Fixture {
    server.put("pottery.ics", &event("pottery", "Pottery", "RRULE:FREQ=WEEKLY;COUNT=3\r\n"));
    let port = server.port;
    let proxy = mock::Server::start(move |request| request.send_to(port));
    let home = home_for(&proxy.url);
    let mut session = home.session();
    let id = session.ok("calendar_query", march())["events"][0]["id"].clone();
    Fixture { proxy, session, home, id }
}

fn split(id: &Value) -> Value {
    json!({ "id": id, "occurrenceDate": "2027-03-09", "span": "futureEvents", "title": "Glaze" })
}

fn changes_pottery(request: &Request) -> bool {
    matches!(&*request.method, "PUT" | "DELETE") && request.path.ends_with("/pottery.ics")
}

fn a_concurrent_edit_is_never_overwritten(server: &mut Server) {
    let (Fixture { proxy, session, id, .. }, port) = (&mut fixture(server), server.port);
    let delete = json!({ "id": id, "span": "allEvents", "confirmDelete": true });
    for (title, tool, arguments) in
        [("Theirs", "calendar_update_event", split(id)), ("Again", "calendar_delete_event", delete)]
    {
        proxy.follow(move |ours| {
            if changes_pottery(ours) {
                request("PUT", &ours.path, &event("pottery", title, "RRULE:FREQ=WEEKLY;COUNT=2\r\n"))
                    .send_to(port);
            }
            ours.send_to(port)
        });
        let error = session.error(tool, arguments);
        assert!(error.contains("Someone else changed it"), "{error}");
        assert_eq!(agenda(session), [format!("02 {title}"), format!("09 {title}")]);
    }
}

fn a_write_builds_on_what_changed_since_the_last_read(server: &mut Server) {
    let Fixture { session, id, .. } = &mut fixture(server);
    let alarm = "BEGIN:VALARM\r\nACTION:DISPLAY\r\nDESCRIPTION:Theirs\r\nTRIGGER:-PT5M\r\nEND:VALARM\r\n";
    server.put("pottery.ics", &event("pottery", "Pottery", alarm));
    let updated =
        session.ok("calendar_update_event", json!({ "id": id, "addAlarms": [{ "relativeOffset": -60 }] }));
    assert_eq!(updated["updated"]["alarms"].as_array().unwrap().len(), 2, "{updated}");

    let people = "ORGANIZER:mailto:ines@example.org\r\nATTENDEE:mailto:rui@example.org\r\n";
    server.put("pottery.ics", &event("pottery", "Pottery", people));
    let edit = session.call("calendar_update_event", json!({ "id": id, "notes": "secret" }));
    assert_eq!(edit.is_error, server.kind == Kind::Xandikos, "{}", edit.text);
}

fn a_split_that_is_refused_halfway_is_rolled_back(server: &mut Server) {
    let (Fixture { proxy, session, home, id }, port) = (&mut fixture(server), server.port);
    proxy.follow(
        move |request| if changes_pottery(request) { response(507, "") } else { request.send_to(port) },
    );
    assert!(session.error("calendar_update_event", split(id)).contains("The account is full"));
    assert_eq!(proxy.count(|request| request.method == "DELETE"), 1);
    assert_eq!(agenda(session), POTTERY);
    assert_eq!(agenda(&mut home.session()), POTTERY);
}

fn a_split_cut_off_by_a_dying_server_is_rolled_back_once_it_is_up(server: &mut Server) {
    let (Fixture { proxy, session, home, id }, port) = (&mut fixture(server), server.port);
    for (fatal_write, is_stored) in [(0, true), (1, false), (1, true)] {
        let mut is_dead = false;
        proxy.follow(move |request| {
            let is_fatal = request.method == "PUT" && usize::from(changes_pottery(request)) == fatal_write;
            if is_fatal && is_stored {
                request.send_to(port);
            }
            is_dead |= is_fatal;
            if is_dead { Vec::new() } else { request.send_to(port) }
        });
        let error = session.error("calendar_update_event", split(id));
        assert!(error.contains("may or may not"), "{error}");
        proxy.follow(move |request| request.send_to(port));
        assert_eq!(agenda(&mut home.session()), POTTERY, "write {fatal_write}, stored: {is_stored}");
        eventually("the first process agrees", || {
            let found = session.ok("calendar_query", march());
            found["warnings"].is_null() && rows(&found) == POTTERY
        });
    }
}

fn reads_give_their_age_and_writes_fail_while_the_server_is_down(server: &mut Server) {
    server.put("pottery.ics", &event("pottery", "Pottery", ""));
    let home = home_for(&server.url());
    let session = &mut home.session();
    assert_eq!(agenda(session), ["02 Pottery"]);
    server.kill();

    eventually("a warning appears", || session.ok("calendar_query", march())["warnings"].is_array());
    let found = session.ok("calendar_query", march());
    assert_eq!(rows(&found), ["02 Pottery"]);
    assert!(text(&found["warnings"][0]).contains("s ago. Cannot reach 127.0.0.1"), "{found}");
    let fair = json!({ "title": "Fair", "start": "2027-03-05" });
    assert!(session.error("calendar_create_event", fair.clone()).contains("Cannot reach 127.0.0.1"));
    assert!(home.call("calendar_query", march()).error().contains("Cannot reach 127.0.0.1"));

    server.restart();
    session.ok("calendar_create_event", fair);
    assert_eq!(agenda(session), ["02 Pottery", "05 Fair"]);
}

fn an_expired_sync_token_starts_over(server: &mut Server) {
    let (Fixture { proxy, session, .. }, port) = (&mut fixture(server), server.port);
    let has_token = |request: &Request| {
        request.body.contains("<d:sync-token>") && !request.body.contains("token></d:sync-token")
    };
    server.put("second.ics", &event("second", "Second", ""));
    eventually("a valid token brings news", || agenda(session).len() == 4);
    assert_eq!(proxy.count(|request| request.body.contains("sync-collection") && !has_token(request)), 1);
    assert_eq!(proxy.count(|request| request.body.contains("pottery.ics")), 1);

    proxy.follow(move |request| {
        let spoiled = request.body.replace("</d:sync-token>", "0</d:sync-token>");
        Request { body: if has_token(request) { spoiled } else { request.body.clone() }, ..request.clone() }
            .send_to(port)
    });
    replace_pottery(server, session);
    assert!(proxy.count(|request| request.body.contains("sync-collection") && !has_token(request)) > 1);
    assert_eq!(
        proxy.count(|request| request.body.contains("second.ics")),
        1,
        "what is unchanged is not fetched"
    );
}

fn a_server_without_reports_is_read_by_etags(server: &mut Server) {
    let (Fixture { proxy, session, .. }, port) = (&mut fixture(server), server.port);
    proxy.follow(
        move |request| if request.method == "REPORT" { response(501, "") } else { request.send_to(port) },
    );
    replace_pottery(server, session);
    let id = session.ok("calendar_query", march())["events"][0]["id"].clone();
    session.ok("calendar_update_event", json!({ "id": id, "title": "Ours" }));
    assert!(server.get("third.ics").contains("SUMMARY:Ours"));
}

fn replace_pottery(server: &Server, session: &mut Session) {
    server.ask("DELETE", &format!("{}pottery.ics", server.calendar()), "");
    server.put("third.ics", &event("third", "Third", ""));
    eventually("both changes show", || {
        let titles = agenda(session).concat();
        titles.contains("Third") && !titles.contains("Pottery")
    });
}

fn a_busy_server_gets_a_write_once(server: &mut Server) {
    let (Fixture { proxy, session, home, .. }, port) = (&mut fixture(server), server.port);
    let mut refusals = vec![response(503, ""), response_with(429, "Retry-After: 1\r\n", "")];
    proxy.follow(move |request| {
        let refusal = (request.method == "PUT").then(|| refusals.pop());
        refusal.flatten().unwrap_or_else(|| request.send_to(port))
    });
    session.ok("calendar_create_event", json!({ "title": "Fair", "start": "2027-03-30" }));
    assert_eq!(proxy.count(|request| request.method == "PUT"), 3);
    assert_eq!(agenda(&mut home.session())[3..], ["30 Fair"]);
}

#[test]
#[ignore = "needs Xandikos"]
fn an_event_moves_on_a_server_that_holds_each_uid_once() {
    let server = Server::start(Kind::Xandikos);
    let (Fixture { proxy, session, home, id }, port) = (&mut fixture(&server), server.port);
    session.ok("calendar_calendars", json!({ "action": "create", "name": "Crafts" }));
    let taken = r#"<error xmlns="DAV:"><no-uid-conflict xmlns="urn:ietf:params:xml:ns:caldav"/></error>"#;
    let mut is_freed = false;
    proxy.follow(move |request| {
        let is_free = is_freed;
        is_freed |= changes_pottery(request);
        if request.method == "PUT" && !is_free { response(403, taken) } else { request.send_to(port) }
    });
    session.ok("calendar_update_event", json!({ "id": id, "span": "allEvents", "calendar": "Crafts" }));
    let found = home.call("calendar_query", march()).ok();
    assert_eq!(rows(&found), POTTERY);
    assert_eq!((&found["events"][0]["id"], text(&found["events"][0]["calendar"])), (&*id, "Crafts"));
}

#[test]
#[ignore = "needs Radicale"]
fn a_wrong_password_is_an_error_until_it_is_corrected() {
    let server = Server::start(Kind::Radicale);
    let home = home_for(&server.url());
    home.write("password", "wrong");
    let session = &mut home.session();
    assert!(session.error("calendar_query", march()).contains("refused the username or password"));
    home.write("password", PASSWORD);
    assert_eq!(agenda(session), [""; 0]);
}
