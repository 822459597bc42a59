//! What a server may say, from a scripted one, so that these run without any server installed.

use homeport_testkit::mock::{self, Request, response, response_with};
use serde_json::{Value, json};

use crate::dav::servers::AUTHORIZATION;
use crate::dav::{PASSWORD, agenda, event, home_for, march, rows, text};

/// An account with one calendar, which gives its two events on two pages. Its XML uses prefixes unlike Homeport's.
pub fn account(request: &Request) -> Vec<u8> {
    account_with(request, "")
}

fn account_with(request: &Request, calendar_properties: &str) -> Vec<u8> {
    if request.headers.get("authorization").is_none_or(|given| given != AUTHORIZATION) {
        return response(401, "");
    }
    let item = |name: &str| {
        let data = format!("<K:calendar-data><![CDATA[{}]]></K:calendar-data>", event(name, name, ""));
        found(&format!("/home/plans/{name}.ics"), &format!("<getetag>\"1\"</getetag>{data}"))
    };
    let more = "<response><href>/home/plans/</href><status>HTTP/1.1 507 More</status></response>";
    multistatus(&match (&*request.method, &*request.path) {
        ("OPTIONS", _) => return response_with(200, "DAV: 1, calendar-access\r\n", ""),
        (_, "/.well-known/caldav") => return response_with(301, "Location: /dav/\r\n", ""),
        ("PROPFIND", "/dav/") => {
            found("/dav/", "<current-user-principal><href>me/</href></current-user-principal>")
        }
        ("PROPFIND", "/dav/me/") => {
            found("/dav/me/", "<K:calendar-home-set><href>/home/</href></K:calendar-home-set>")
        }
        ("PROPFIND", "/home/") => {
            let kind = "<resourcetype><collection/><K:calendar/></resourcetype><sync-token>end</sync-token>";
            found("/home/plans/", &format!("{kind}<displayname>Plans</displayname>{calendar_properties}"))
        }
        ("REPORT", _) if request.body.contains("multiget") => item("a") + &item("b"),
        ("REPORT", _) if request.body.contains(">half<") => item("b") + "<sync-token>end</sync-token>",
        ("REPORT", _) => item("a") + more + "<sync-token>half</sync-token>",
        _ => return response(404, ""),
    })
}

pub fn found(href: &str, properties: &str) -> String {
    let status = "<status>HTTP/1.1 200 OK</status>";
    format!("<response><href>{href}</href><propstat><prop>{properties}</prop>{status}</propstat></response>")
}

pub fn multistatus(content: &str) -> Vec<u8> {
    let root = r#"<multistatus xmlns="DAV:" xmlns:K="urn:ietf:params:xml:ns:caldav">"#;
    response(207, format!("{root}{content}</multistatus>"))
}

fn query_error(stub: &mock::Server) -> String {
    home_for(&stub.url).call("calendar_query", march()).error()
}

#[test]
fn a_bare_url_leads_to_every_page_of_events_and_the_password_is_kept_nowhere() {
    let home = home_for(&mock::Server::start(account).url);
    assert_eq!(agenda(&mut home.session()), ["02 a", "02 b"]);
    for (path, bytes) in home.files("") {
        let content = String::from_utf8_lossy(&bytes);
        assert_eq!(content.contains(PASSWORD) || content.contains(AUTHORIZATION), path.ends_with("password"));
    }
}

#[test]
fn another_host_is_sent_nothing() {
    let other = mock::Server::start(account);
    let redirect = response_with(307, &format!("Location: {}/dav/\r\n", other.url), "");
    let home_set = format!("<K:calendar-home-set><href>{}/home/</href></K:calendar-home-set>", other.url);
    let redirecting = mock::Server::start(move |_| redirect.clone());
    let pointing = mock::Server::start(move |request| match &*request.path {
        "/dav/me/" => multistatus(&found("/dav/me/", &home_set)),
        _ => account(request),
    });
    for stub in [redirecting, pointing] {
        let error = query_error(&stub);
        assert!(error.contains(&format!("points to {}", other.url)), "{error}");
    }
    assert_eq!(other.count(|_| true), 0);
}

#[test]
fn a_refused_password_is_sent_once() {
    let stub = mock::Server::start(account);
    let home = home_for(&stub.url);
    home.write("password", "wrong");
    let session = &mut home.session();
    for _ in 0..3 {
        assert!(session.error("calendar_query", march()).contains("refused the username or password"));
    }
    assert_eq!(stub.count(|_| true), 1);
    home.write("password", format!("{PASSWORD}\r\n"));
    assert_eq!(agenda(session).len(), 2);
}

#[test]
fn a_long_pause_is_observed_without_waiting_for_it() {
    let stub = mock::Server::start(|_| response_with(429, "Retry-After: 300\r\n", ""));
    let home = home_for(&stub.url);
    let session = &mut home.session();
    for _ in 0..2 {
        assert!(session.error("calendar_query", march()).contains("is busy. Try again in"));
    }
    assert_eq!(stub.count(|_| true), 1);
}

#[test]
fn replies_that_make_no_sense_are_errors() {
    let laughs = r#"<!DOCTYPE a [<!ENTITY b "b">]><multistatus xmlns="DAV:">&b;</multistatus>"#;
    let endless = [&b"HTTP/1.0 207 -\r\n\r\n"[..], &vec![b' '; 65 << 20]].concat();
    for (answer, expected) in [
        (b"HTTP/1.1 207 -\r\nContent-Length: 9000000000\r\n\r\n".to_vec(), "over the limit of 64 MiB"),
        (endless, "over the limit of 64 MiB"),
        (response(200, "<html>Sign in to the hotel network</html>"), "did not answer as a DAV server"),
        (response(207, laughs), "did not answer as a DAV server"),
        (multistatus(&("<a>".repeat(100_000) + &"</a>".repeat(100_000))), "has no caldav account"),
        (response_with(302, "Location: /\r\n", ""), "redirects without end"),
        (
            b"HTTP/1.1 207 -\r\nContent-Length: 100\r\n\r\n<multi".to_vec(),
            "The connection to 127.0.0.1 failed",
        ),
    ] {
        let error = query_error(&mock::Server::start(move |_| answer.clone()));
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn one_item_that_cannot_be_fetched_is_named_and_the_rest_served() {
    let stub = mock::Server::start(|request| match &*request.path {
        _ if request.body.contains("multiget") => multistatus("\u{1}"),
        "/home/plans/a.ics" => response_with(200, "ETag: \"1\"\r\n", event("a", "a", "")),
        "/home/plans/b.ics" => response(500, ""),
        _ => account(request),
    });
    let found = home_for(&stub.url).call("calendar_query", march()).ok();
    assert_eq!(rows(&found), ["02 a"]);
    assert!(text(&found["warnings"][0]).contains("b.ics"), "{found}");
}

#[test]
fn what_the_server_would_not_take_is_refused_before_it_is_sent() {
    let read_only = "<current-user-privilege-set><privilege><read/></privilege></current-user-privilege-set>";
    let small = "<K:max-resource-size>50</K:max-resource-size>";
    for (properties, is_writable, expected) in
        [(read_only, false, "read-only"), (small, true, "up to 50 bytes")]
    {
        let stub = mock::Server::start(move |request| account_with(request, properties));
        let home = home_for(&stub.url);
        let session = &mut home.session();
        assert_eq!(session.ok("calendar_calendars", json!({}))["calendars"][0]["allowsModify"], is_writable);
        let error = session.error("calendar_create_event", fair());
        assert!(error.contains(expected), "{error}");
        assert_eq!(stub.count(|request| request.method == "PUT"), 0);
    }
}

#[test]
fn a_failed_precondition_is_not_always_a_conflict() {
    let body = r#"<error xmlns="DAV:"><valid-calendar-data xmlns="urn:ietf:params:xml:ns:caldav"/></error>"#;
    let stub = mock::Server::start(move |request| match &*request.method {
        "PUT" => response(412, body),
        _ if request.body.contains("multiget") && !request.body.contains("/a.ics") => multistatus(""),
        _ => account(request),
    });
    let error = home_for(&stub.url).call("calendar_create_event", fair()).error();
    assert!(error.contains("HTTP 412 (valid-calendar-data)"), "{error}");
    assert_eq!(stub.count(|request| request.headers.get("if-none-match").is_some_and(|any| any == "*")), 1);
}

#[test]
fn settings_that_could_expose_the_password_or_be_ignored_are_refused() {
    let home = homeport_testkit::home!();
    let url = mock::Server::start(account).url;
    let failing = r#"password_command = ["sh", "-c", "echo hunter2; echo hunter2 >&2; exit 1"]"#;
    for (settings, expected) in [
        (format!("url = {:?}", url.replace("http", "ftp")), "must start with https://"),
        (format!("url = {:?}", url.replace("//", "//me:hunter2@")), "must not hold a login"),
        (format!("url = {url:?}\nusername = \"me\""), "go together"),
        (format!("url = {url:?}\nsource = \"folder\""), "go only with"),
        (format!("url = {url:?}"), "wants a login"),
        (format!("url = {url:?}\nusername = \"me\"\n{failing}"), "password_command failed"),
    ] {
        let error = home.config(&format!("[calendar]\n{settings}")).call("calendar_query", march()).error();
        assert!(error.contains(expected) && !error.contains("hunter2"), "{error}");
    }
}

fn fair() -> Value {
    json!({ "title": "Fair", "start": "2027-03-05", "calendar": "Plans" })
}

#[test]
fn a_password_that_is_refused_halfway_ends_the_sync() {
    let is_fetch = |request: &Request| request.method == "GET" || request.body.contains("multiget");
    let server = mock::Server::start(
        move |request| if is_fetch(request) { response(401, "") } else { account(request) },
    );
    let home = home_for(&server.url);
    let error = home.call("calendar_query", march()).error();
    assert!(error.contains("refused the username or password"), "{error}");
}

#[test]
fn a_title_that_the_server_withholds_is_warned_of_but_one_that_is_not_set_is_not() {
    for (status, is_unreadable) in [(200, true), (403, true), (500, true), (404, false)] {
        let stub = mock::Server::start(move |request| match &*request.path {
            "/home/" if request.method == "PROPFIND" => {
                let kind =
                    "<resourcetype><collection/><K:calendar/></resourcetype><sync-token>end</sync-token>";
                let title = format!("<prop><displayname/></prop><status>HTTP/1.1 {status} -</status>");
                let ending = format!("<propstat>{title}</propstat></response>");
                multistatus(&found("/home/plans/", kind).replace("</response>", &ending))
            }
            _ => account(request),
        });
        let found = home_for(&stub.url).call("calendar_query", march()).ok();
        assert_eq!(rows(&found), ["02 a", "02 b"]);
        let warnings = found["warnings"].to_string();
        assert_eq!(warnings.contains("The title of the calendar"), is_unreadable, "{status}: {warnings}");
    }
}

#[test]
fn a_password_file_may_be_in_any_encoding() {
    let home = home_for(&mock::Server::start(account).url);
    let saved = format!("\u{FEFF}{PASSWORD}\r\n");
    let windows_1252 = PASSWORD.chars().map(|character| character as u8).collect();
    for bytes in [saved.encode_utf16().flat_map(u16::to_le_bytes).collect(), saved.into_bytes(), windows_1252]
    {
        home.write("password", bytes);
        assert_eq!(agenda(&mut home.session()).len(), 2);
    }
}

#[test]
fn an_error_carries_the_status_that_the_server_gave() {
    use homeport_open_data::store::{Account, Content, Dav};

    for status in [401, 403, 502] {
        let url = mock::Server::start(move |_| response(status, "")).url;
        let dav = Dav::new(Account { url, username: None, password_command: Vec::new() }, Content::Events);
        assert_eq!(dav.unwrap().probe().unwrap_err().code(), Some(status.into()));
    }
}
