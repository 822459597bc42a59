//! A loopback server that answers as iCloud does.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

pub const ID: &str = "0123456789abcdef0123456789abcdef";
pub const RECORD: &str = "/shortcuts/api/records/0123456789abcdef0123456789abcdef";
pub const ASSET: &str = "/B/token/shortcut?o=a%2Bb&e=1";

#[derive(Clone)]
pub struct ICloud {
    pub url: String,
    /// By path and query: the status line with any headers, and the body.
    replies: Arc<Mutex<HashMap<String, Reply>>>,
    pub requests: Arc<Mutex<Vec<String>>>,
}

type Reply = (String, Vec<u8>);

impl ICloud {
    pub fn start() -> ICloud {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let icloud = ICloud { url, replies: Arc::default(), requests: Arc::default() };
        let server = icloud.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let head: Vec<String> = BufReader::new(&stream)
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty())
                    .collect();
                let target = head[0].split(' ').nth(1).unwrap();
                server.requests.lock().unwrap().push(target.to_owned());
                let (status, body) = server
                    .replies
                    .lock()
                    .unwrap()
                    .get(target)
                    .cloned()
                    .unwrap_or(("404 No".into(), Vec::new()));
                let head = format!(
                    "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                    body.len()
                );
                let _ = stream.write_all(&[head.into_bytes(), body].concat());
            }
        });
        icloud
    }

    pub fn share(&self, name: &str, workflow: &[u8]) {
        self.serve(RECORD, self.record(name).to_string().as_bytes());
        self.serve(ASSET, workflow);
        self.serve("/B/token/signedShortcut", b"AEA1 signed");
    }

    pub fn record(&self, name: &str) -> Value {
        json!({ "recordType": "SharedShortcut", "fields": {
            "name": { "value": name },
            "signingStatus": { "value": "APPROVED" },
            "signingCertificateExpirationDate": { "value": 1_830_297_600_000_i64 },
            "shortcut": { "value": { "downloadURL": format!("{}/B/token/${{f}}?o=a%2Bb&e=1", self.url) } },
            "signedShortcut": { "value": { "size": 11, "downloadURL": format!("{}/B/token/${{f}}", self.url) } },
        } })
    }

    pub fn serve(&self, target: &str, body: &[u8]) {
        self.replies.lock().unwrap().insert(target.into(), ("200 OK".into(), body.into()));
    }

    pub fn redirect(&self, target: &str, location: &str) {
        self.replies
            .lock()
            .unwrap()
            .insert(target.into(), (format!("302 Found\r\nLocation: {location}"), Vec::new()));
    }
}
