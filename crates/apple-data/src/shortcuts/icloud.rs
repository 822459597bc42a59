//! Downloads a shared shortcut from iCloud, and from nowhere else.

use std::time::{Duration, Instant};

use homeport_core::shortcuts::{Published, Workflow};
use homeport_core::text::first_chars;
use homeport_core::{Error, Result};
use homeport_system::net;
use jiff::Timestamp;
use serde_json::Value;
use url::Url;

const SITE: &str = "https://www.icloud.com";
const DOMAINS: [&str; 2] = ["icloud.com", "icloud-content.com"];
const MAX_RECORD_BYTES: u64 = 1 << 20;
const MAX_ASSET_BYTES: u64 = 32 << 20;
const MAX_REDIRECTS: usize = 5;

/// The default is the real service.
#[derive(Debug, Default)]
pub struct ICloud {
    stand_in: Option<Url>,
}

pub struct Record {
    pub id: String,
    reply: Value,
}

impl ICloud {
    /// A server on this machine that takes iCloud's place. It is then the only one that is ever contacted.
    pub fn stand_in(address: &str) -> Result<Self> {
        let url = Url::parse(address).ok().filter(net::is_loopback).ok_or_else(|| {
            Error::invalid("A stand-in for iCloud must be on this machine, such as http://127.0.0.1:8080.")
        })?;
        Ok(Self { stand_in: Some(url) })
    }

    /// Only the id is taken from the link, never its host.
    pub(super) fn record(&self, link: &str) -> Result<Record> {
        let id =
            link.split(|c: char| !c.is_ascii_hexdigit()).find(|run| run.len() == 32).ok_or_else(|| {
                Error::invalid(format!(
                    "The link holds no shortcut id. Pass one like {SITE}/shortcuts/<32 hex digits>."
                ))
            })?;
        let id = id.to_ascii_lowercase();
        let site = self.stand_in.as_ref().map_or(SITE, Url::as_str).trim_end_matches('/');
        let bytes = self.get(&format!("{site}/shortcuts/api/records/{id}"), MAX_RECORD_BYTES, 30)?;
        let reply = serde_json::from_slice(&bytes).ok().filter(|reply: &Value| reply["fields"].is_object());
        Ok(Record { id, reply: reply.ok_or_else(not_shared)? })
    }

    pub(super) fn unsigned(&self, record: &Record) -> Result<Option<Vec<u8>>> {
        self.asset(record, "shortcut", 45)
    }

    pub(super) fn signed(&self, record: &Record) -> Result<Option<Vec<u8>>> {
        self.asset(record, "signedShortcut", 60)
    }

    fn asset(&self, record: &Record, field: &str, seconds: u64) -> Result<Option<Vec<u8>>> {
        let address = record.field(field)["downloadURL"].as_str();
        address.map(|address| self.get(&address.replace("${f}", field), MAX_ASSET_BYTES, seconds)).transpose()
    }

    fn get(&self, address: &str, max_bytes: u64, seconds: u64) -> Result<Vec<u8>> {
        let deadline = Instant::now() + Duration::from_secs(seconds);
        let unreachable = |cause: &dyn std::fmt::Display| {
            Error::unavailable(format!(
                "Cannot download from iCloud: {cause}. Check the connection, then try again."
            ))
        };
        let mut next = Url::parse(address).ok();
        for _ in 0..=MAX_REDIRECTS {
            let url = next.filter(|url| self.may_contact(url)).ok_or_else(|| {
                Error::denied(
                    "The download leads away from iCloud's own HTTPS hosts, so it was not followed.",
                )
            })?;
            let agent = net::client(deadline.saturating_duration_since(Instant::now())).build().new_agent();
            let reply = agent.get(url.as_str()).call().map_err(|cause| unreachable(&cause))?;
            match reply.status().as_u16() {
                200 => {
                    let body =
                        net::read_body(reply.into_body(), max_bytes).map_err(|cause| unreachable(&cause))?;
                    return body.ok_or_else(|| {
                        let limit = max_bytes >> 20;
                        Error::invalid(format!(
                            "iCloud's reply is over the limit of {limit} MiB. Open the link in Shortcuts instead."
                        ))
                    });
                }
                300..400 => {
                    let location =
                        reply.headers().get("location").and_then(|location| location.to_str().ok());
                    next = location.and_then(|location| url.join(location).ok());
                }
                status @ (404 | 410) => return Err(not_shared().with_code(Some(status))),
                status => {
                    return Err(unreachable(&format_args!("it answered with status {status}"))
                        .with_code(Some(status)));
                }
            }
        }
        Err(unreachable(&"it redirects too often"))
    }

    fn may_contact(&self, url: &Url) -> bool {
        if let Some(stand_in) = &self.stand_in {
            return url.origin() == stand_in.origin();
        }
        url.scheme() == "https"
            && url.port().is_none()
            && url.username().is_empty()
            && url.password().is_none()
            && url.domain().is_some_and(|host| DOMAINS.iter().any(|domain| net::is_under(host, domain)))
    }
}

impl Record {
    pub fn describe(&self, workflow: Option<Workflow>) -> Published {
        let short = |value: &Value| value.as_str().map(|text| first_chars(text, 300).to_owned());
        let expiry = self.field("signingCertificateExpirationDate").as_i64();
        Published {
            id: self.id.clone(),
            url: format!("{SITE}/shortcuts/{}", self.id),
            name: short(self.field("name")),
            signing_status: short(self.field("signingStatus")),
            record_type: short(&self.reply["recordType"]),
            signed_bytes: self.field("signedShortcut")["size"].as_u64(),
            certificate_expires: expiry
                .and_then(|milliseconds| Timestamp::from_millisecond(milliseconds).ok()),
            workflow,
            saved_unsigned_path: None,
            saved_signed_path: None,
        }
    }

    fn field(&self, name: &str) -> &Value {
        &self.reply["fields"][name]["value"]
    }
}

fn not_shared() -> Error {
    Error::not_found("iCloud has no shortcut at that link. It may no longer be shared; ask for a new link.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_https_on_apples_hosts_may_be_contacted() {
        for (address, allowed) in [
            ("https://www.icloud.com/shortcuts/api/records/0", true),
            ("https://CVWS.icloud-content.com:443/B/x?y", true),
            ("https://icloud.com/", true),
            ("http://www.icloud.com/", false),
            ("https://www.icloud.com:8443/", false),
            ("https://noticloud.com/", false),
            ("https://icloud.com.example/", false),
            ("https://icloud.com@host.example/", false),
            ("https://host.example\\@icloud.com/", false),
            ("https://user@icloud.com/", false),
            ("https://127.0.0.1/", false),
            ("file:///icloud.com", false),
        ] {
            assert_eq!(ICloud::default().may_contact(&Url::parse(address).unwrap()), allowed, "{address}");
        }
        assert!(ICloud::stand_in("https://host.example").is_err());
    }
}
