//! A loopback server that answers as iCloud does.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use homeport_testkit::mock::{Server, response, response_with};
use serde_json::{Value, json};

pub const ID: &str = "0123456789abcdef0123456789abcdef";
pub const RECORD: &str = "/shortcuts/api/records/0123456789abcdef0123456789abcdef";
pub const ASSET: &str = "/B/token/shortcut?o=a%2Bb&e=1";

pub struct ICloud {
    pub server: Server,
    /// By path and query.
    replies: Arc<Mutex<HashMap<String, Vec<u8>>>>,
}

impl ICloud {
    pub fn start() -> ICloud {
        let replies = Arc::<Mutex<HashMap<_, _>>>::default();
        let shared = Arc::clone(&replies);
        let server = Server::start(move |request| {
            shared.lock().unwrap().get(&request.path).cloned().unwrap_or_else(|| response(404, ""))
        });
        ICloud { server, replies }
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
            "shortcut": { "value": { "downloadURL": format!("{}/B/token/${{f}}?o=a%2Bb&e=1", self.server.url) } },
            "signedShortcut": { "value": { "size": 11, "downloadURL": format!("{}/B/token/${{f}}", self.server.url) } },
        } })
    }

    pub fn serve(&self, target: &str, body: &[u8]) {
        self.replies.lock().unwrap().insert(target.into(), response(200, body));
    }

    pub fn redirect(&self, target: &str, location: &str) {
        let redirect = response_with(302, &format!("Location: {location}\r\n"), "");
        self.replies.lock().unwrap().insert(target.into(), redirect);
    }
}
