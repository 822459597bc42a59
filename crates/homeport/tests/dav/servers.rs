//! Real Radicale and Xandikos servers, each with one calendar and one address book.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use homeport_testkit::mock::Request;
use homeport_testkit::required_variable;
use tempfile::TempDir;

use crate::dav::{PASSWORD, eventually};

/// `test`, a colon and the password, in Base64.
pub const AUTHORIZATION: &str = "Basic dGVzdDpzw6lzYW1lOiBvcGVu";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Radicale,
    Xandikos,
}

pub struct Server {
    pub kind: Kind,
    pub port: u16,
    data: TempDir,
    child: Option<Child>,
}

impl Server {
    pub fn start(kind: Kind) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut server = Self { kind, port, data: tempfile::tempdir().unwrap(), child: None };
        std::fs::write(server.data.path().join("users"), format!("test:{PASSWORD}\n")).unwrap();
        server.restart();
        if kind == Kind::Radicale {
            server.ask("MKCALENDAR", server.calendar(), "");
        }
        server
    }

    pub fn restart(&mut self) {
        let port = self.port;
        let (name, arguments) = match self.kind {
            Kind::Radicale => (
                "radicale",
                format!(
                    "--config= --server-hosts 127.0.0.1:{port} --auth-type htpasswd --auth-htpasswd-filename users \
                     --auth-htpasswd-encryption plain --storage-filesystem-folder data"
                ),
            ),
            Kind::Xandikos => {
                ("xandikos", format!("serve -d data --state-dir state --defaults -l 127.0.0.1 -p {port}"))
            }
        };
        let mut command = Command::new(program(name));
        command
            .args(arguments.split(' '))
            .current_dir(&self.data)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        self.child = Some(command.spawn().unwrap());
        eventually("the server starts", || !request("OPTIONS", "/", "").send_to(port).is_empty());
    }

    pub fn kill(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn calendar(&self) -> &'static str {
        if self.kind == Kind::Radicale { "/test/calendar/" } else { "/user/calendars/calendar/" }
    }

    /// As another client.
    #[track_caller]
    pub fn ask(&self, method: &str, path: &str, body: &str) -> String {
        let answer = String::from_utf8(request(method, path, body).send_to(self.port)).unwrap();
        assert_eq!(answer.get(9..10), Some("2"), "{answer}");
        answer
    }

    pub fn put(&self, name: &str, body: &str) {
        self.ask("PUT", &format!("{}{name}", self.calendar()), body);
    }

    pub fn get(&self, name: &str) -> String {
        self.ask("GET", &format!("{}{name}", self.calendar()), "")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

pub fn program(name: &str) -> PathBuf {
    PathBuf::from(required_variable("DAV_PROGRAMS")).join(name)
}

pub fn request(method: &str, path: &str, body: &str) -> Request {
    let headers =
        [("authorization", AUTHORIZATION), ("content-type", "text/calendar"), ("host", "127.0.0.1")];
    let headers = headers.into_iter().filter(|(name, _)| *name != "content-type" || !body.is_empty());
    let headers = headers.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    Request { method: method.into(), path: path.into(), headers, body: body.into() }
}

/// Makes a test for each server from a function that takes one.
macro_rules! on_both_servers {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            use $crate::dav::servers::{Kind, Server};

            #[test]
            #[ignore = "needs Radicale"]
            fn radicale() {
                super::$name(&mut Server::start(Kind::Radicale));
            }

            #[test]
            #[ignore = "needs Xandikos"]
            fn xandikos() {
                super::$name(&mut Server::start(Kind::Xandikos));
            }
        }
    )*};
}
pub(super) use on_both_servers;
