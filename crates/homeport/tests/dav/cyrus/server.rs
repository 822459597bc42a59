//! A real Cyrus with the invented users Ann and Bob, whose mail goes to a sink.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use base64::Engine;
use homeport_testkit::mock::Request;
use homeport_testkit::smtp::Sink;
use homeport_testkit::{Home, required_variable, wait_for};
use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use tempfile::TempDir;

pub const ANN: &str = "ann@example.test";
pub const BOB: &str = "bob@example.test";
const PASSWORD: &str = "invented";

pub struct Cyrus {
    /// Homeport connects over TLS, and the tests' own requests go without.
    https_port: u16,
    http_port: u16,
    sink: Sink,
    master: Child,
    _data: TempDir,
}

impl Cyrus {
    pub fn start() -> Self {
        let (data, sink) = (tempfile::tempdir().unwrap(), Sink::start());
        let ports = [(); 3].map(|()| free_port());
        let [imap_port, http_port, https_port] = ports;
        configure(data.path(), ports, sink.port);
        for (name, domain) in [
            ("ann", "example.test"),
            ("bob", "example.test"),
            ("admin", "admin.test"),
            ("admin", "example.test"),
        ] {
            let mut command = program(root().join("usr/sbin/saslpasswd2"));
            command.args(["-p", "-c", "-f", "sasldb", "-u", domain, name]).current_dir(&data);
            let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
            child.stdin.take().unwrap().write_all(PASSWORD.as_bytes()).unwrap();
            assert!(child.wait().unwrap().success());
        }
        let mut master = program("setpriv");
        if geteuid().is_root() {
            assert!(
                Command::new("chown")
                    .args(["-R", "nobody:nogroup"])
                    .arg(data.path())
                    .status()
                    .unwrap()
                    .success()
            );
            master.args(["--reuid=nobody", "--regid=nogroup", "--clear-groups"]);
        }
        master.arg(root().join("usr/lib/cyrus/bin/master")).arg("-D");
        for (option, file) in [("-C", "imapd.conf"), ("-M", "cyrus.conf"), ("-p", "master.pid")] {
            master.arg(option).arg(data.path().join(file));
        }
        let master = master.process_group(0).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let cyrus = Self { https_port, http_port, sink, master, _data: data };
        create_users(imap_port);
        for user in [ANN, BOB] {
            // The first request makes each user's default collections.
            for kind in ["calendars", "addressbooks"] {
                cyrus.ask(user, "PROPFIND", &format!("/dav/{kind}/user/{user}/"), &[("depth", "1")], "");
            }
        }
        cyrus
    }

    /// Homeport as Ann, trusting the server's authority.
    pub fn home(&self) -> Home {
        self.untrusting_home().env("SSL_CERT_FILE", root().join("authority.pem"))
    }

    pub fn untrusting_home(&self) -> Home {
        let home = homeport_testkit::home!().env("HOMEPORT_LLM_URL", "http://127.0.0.1:0");
        let account = format!(
            "source = \"dav\"\nurl = \"https://127.0.0.1:{}\"\nusername = {ANN:?}\npassword_command = [\"echo\", {PASSWORD:?}]",
            self.https_port
        );
        home.config(&format!("[calendar]\n{account}\n[reminders]\n{account}\n[contacts]\n{account}"));
        home
    }

    /// As another client of that user's. Returns the body.
    #[track_caller]
    pub fn ask(&self, user: &str, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> String {
        let login =
            format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(format!("{user}:{PASSWORD}")));
        let usual = [("authorization", &*login), ("host", "127.0.0.1")];
        let headers =
            usual.iter().chain(headers).map(|(name, value)| ((*name).into(), (*value).into())).collect();
        let request = Request { method: method.into(), path: path.into(), headers, body: body.into() };
        let answer = String::from_utf8_lossy(&request.send_to(self.http_port)).into_owned();
        assert_eq!(answer.get(9..10), Some("2"), "{method} {path}: {answer}");
        answer.split_once("\r\n\r\n").unwrap().1.to_owned()
    }

    /// `path` starts in the user's calendar home. The invitations that this sends are thrown away.
    #[track_caller]
    pub fn put(&self, user: &str, path: &str, item: &str) {
        self.ask(user, "PUT", &in_home(user, path), &[("content-type", "text/calendar")], item);
        self.sink.take();
    }

    /// An item, or all of a calendar.
    #[track_caller]
    pub fn get(&self, user: &str, path: &str) -> String {
        self.ask(user, "GET", &in_home(user, path), &[], "")
    }

    pub fn make_calendar(&self, user: &str, name: &str) {
        let body = format!(
            r#"<c:mkcalendar xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"><set><prop><displayname>{name}</displayname></prop></set></c:mkcalendar>"#
        );
        self.ask(
            user,
            "MKCALENDAR",
            &in_home(user, &format!("{name}/")),
            &[("content-type", "application/xml")],
            &body,
        );
    }

    /// Lets Ann write in a calendar of Bob's.
    pub fn share_with_ann(&self, name: &str) {
        let sharing = [("content-type", "application/davsharing+xml")];
        let sharee =
            format!("<sharee><href>mailto:{ANN}</href><share-access><read-write/></share-access></sharee>");
        let offer = format!(r#"<share-resource xmlns="DAV:">{sharee}</share-resource>"#);
        self.ask(BOB, "POST", &in_home(BOB, &format!("{name}/")), &sharing, &offer);
        let notices =
            self.ask(ANN, "PROPFIND", &format!("/dav/notifications/user/{ANN}/"), &[("depth", "1")], "");
        let notice = notices
            .split(['<', '>'])
            .find(|text| text.starts_with("/dav/") && text.ends_with(".xml"))
            .unwrap();
        self.ask(
            ANN,
            "POST",
            notice,
            &sharing,
            r#"<invite-reply xmlns="DAV:"><invite-accepted/></invite-reply>"#,
        );
        self.sink.take();
    }

    /// The mails since the last call, sorted, each as its iTIP method and its recipient. Cyrus sends them before it
    /// answers a write.
    pub fn mails(&self) -> Vec<String> {
        let summary = |mail: homeport_testkit::smtp::Mail| {
            let method = mail.text.lines().find_map(|line| line.strip_prefix("METHOD:"));
            format!("{} {}", method.unwrap_or("none"), mail.to)
        };
        let mut mails: Vec<_> = self.sink.take().into_iter().map(summary).collect();
        mails.sort();
        mails
    }
}

impl Drop for Cyrus {
    /// Its services are in its process group, which must be its own since it signals all of that when it stops.
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.master), Signal::KILL);
        let _ = self.master.wait();
    }
}

/// Below the range that the system hands out, so that nothing takes it while Cyrus starts.
fn free_port() -> u16 {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    let next =
        || 20_000 + ((std::process::id() * 100 + TAKEN.fetch_add(1, Ordering::Relaxed)) % 10_000) as u16;
    std::iter::repeat_with(next).find(|port| TcpStream::connect(("127.0.0.1", *port)).is_err()).unwrap()
}

fn in_home(user: &str, path: &str) -> String {
    format!("/dav/calendars/user/{user}/{path}")
}

fn root() -> PathBuf {
    required_variable("CYRUS_ROOT").into()
}

fn account() -> String {
    let own = || String::from_utf8(Command::new("id").arg("-un").output().unwrap().stdout).unwrap();
    if geteuid().is_root() { "nobody".into() } else { own().trim().into() }
}

fn program(path: impl AsRef<Path>) -> Command {
    let libraries =
        ["usr/lib", "lib"].map(|top| root().join(top).join(format!("{}-linux-gnu", std::env::consts::ARCH)));
    let mut command = Command::new(path.as_ref());
    command.env("LD_LIBRARY_PATH", std::env::join_paths(&libraries).unwrap());
    command.env("SASL_PATH", libraries[0].join("sasl2")).env("CYRUS_USER", account());
    command
}

fn configure(data: &Path, [imap, http, https]: [u16; 3], sink: u16) {
    for folder in ["conf/db", "conf/socket", "conf/proc", "conf/lock", "conf/log", "spool", "sieve"] {
        fs::create_dir_all(data.join(folder)).unwrap();
    }
    let (folder, root, account) = (data.display(), root().display().to_string(), account());
    // By default it cannot delete a calendar of one name twice within a second, as a test on loopback does.
    let settings = format!(
        "configdirectory: {folder}/conf\ndefaultpartition: default\npartition-default: {folder}/spool\n\
         sievedir: {folder}/sieve\ncyrus_user: {account}\nservername: example.test\nvirtdomains: userid\n\
         defaultdomain: admin.test\nadmins: admin\nunixhierarchysep: yes\nhttpmodules: caldav carddav\n\
         caldav_allowscheduling: on\nallowplaintext: yes\nsasl_pwcheck_method: auxprop\nsasl_auxprop_plugin: sasldb\n\
         sasl_sasldb_path: {folder}/sasldb\nsasl_mech_list: PLAIN LOGIN\nsmtp_backend: host\n\
         smtp_host: 127.0.0.1:{sink}\nsendmail: /bin/false\ntls_server_cert: {root}/server.pem\n\
         tls_server_key: {root}/server.key\ndelete_mode: immediate\n"
    );
    fs::write(data.join("imapd.conf"), settings).unwrap();
    let command =
        |program: &str| format!("cmd=\"{root}/usr/lib/cyrus/bin/{program} -C {folder}/imapd.conf\"");
    let services = [("imap", "imapd", imap), ("http", "httpd", http), ("https", "httpd -s", https)].map(
        |(name, program, port)| {
            format!(" {name} {} listen=\"127.0.0.1:{port}\" proto=\"tcp4\"\n", command(program))
        },
    );
    let start = format!("START {{\n recover {}\n}}\n", command("ctl_cyrusdb -r"));
    fs::write(data.join("cyrus.conf"), format!("{start}SERVICES {{\n{}}}\n", services.concat())).unwrap();
}

fn create_users(imap_port: u16) {
    let mut stream = wait_for("Cyrus starts", || TcpStream::connect(("127.0.0.1", imap_port)).ok());
    let mut lines = BufReader::new(stream.try_clone().unwrap()).lines().map(Result::unwrap);
    for command in
        [format!("LOGIN admin {PASSWORD}"), format!("CREATE user/{ANN}"), format!("CREATE user/{BOB}")]
    {
        stream.write_all(format!("a {command}\r\n").as_bytes()).unwrap();
        let answer = lines.find(|line| line.starts_with("a ")).unwrap();
        assert!(answer.starts_with("a OK"), "{answer}");
    }
}
