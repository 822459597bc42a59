//! `homeport account add`.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use homeport_testkit::mock;
use serde_json::json;

use crate::dav::servers::Server;
use crate::dav::servers::on_both_servers;
use crate::dav::{PASSWORD, agenda, protocol};

on_both_servers!(one_command_sets_up_all_three_apps);

const CONFIG: &str =
    "# Mine\ntimezone = \"UTC\"\n\n[calendar] # at home\nsource = \"folder\" # for now\npath = \"old\"\n";

#[test]
fn answers_are_tested_and_saved_among_the_comments() {
    let (home, stub) = (homeport_testkit::home!(), mock::Server::start(protocol::account));
    let (config, password) = (home.write("config.toml", CONFIG), home.write("my password", PASSWORD));
    let mut command = home.command();
    let child =
        command.args(["account", "add"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = child.spawn().unwrap();
    write!(child.stdin.take().unwrap(), "{}\r\ntest\ncat {password:?}\n", stub.url).unwrap();
    let said = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(
        said.contains("calendar: logged in, 1 calendar\n") && said.contains("contacts is left as it was"),
        "{said}"
    );

    let saved = fs::read_to_string(config).unwrap();
    assert!(saved.starts_with(&CONFIG.replace("folder", "dav").replace("path = \"old\"\n", "")), "{saved}");
    assert!(!saved.contains(PASSWORD) && !saved.contains("path") && !saved.contains("[contacts]"), "{saved}");
    assert_eq!(agenda(&mut home.session()).len(), 2);
}

#[test]
fn a_failed_login_saves_nothing() {
    let (home, stub) = (homeport_testkit::home!(), mock::Server::start(protocol::account));
    let config = home.write("config.toml", CONFIG);
    let output =
        home.run(&["account", "add", "--url", &stub.url, "--username", "test", "--", "echo", "wrong"]);
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("refused the username or password"));
    assert_eq!(fs::read_to_string(config).unwrap(), CONFIG);
    assert_eq!(stub.count(|_| true), 1);
}

fn one_command_sets_up_all_three_apps(server: &mut Server) {
    let home = homeport_testkit::home!();
    let output =
        home.run(&["account", "add", "--url", &server.url(), "--username", "test", "--", "echo", PASSWORD]);
    assert_eq!(String::from_utf8_lossy(&output.stdout).matches("logged in").count(), 3, "{output:?}");
    let created = home.call("contacts_create", json!({ "givenName": "Zoë" })).ok()["created"].clone();
    assert_eq!(home.call("contacts_query", json!({ "search": "zoe" })).ok()["contacts"], json!([created]));
    assert!(!home.path("contacts").exists());
}
