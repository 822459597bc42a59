//! HTTP to one account: who may see the password, redirects, back-off, deadlines and reply sizes.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use homeport_core::{Error, ErrorKind, Result};
use homeport_system::net;
use parking_lot::Mutex;
use ureq::http::{HeaderMap, Request};
use url::Url;

use super::login::Login;
use super::xml;
use crate::store::changed_meanwhile;

const DEADLINE: Duration = Duration::from_secs(60);
const MAX_REPLY_BYTES: u64 = 64 << 20;
const MAX_REDIRECTS: usize = 5;
const MAX_RETRIES: u32 = 3;
/// A call waits this long when the server asks it to. A longer pause fails the call, and is still observed.
const LONGEST_WAIT: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(600);
/// Providers that spread an account over several hosts, by how those hosts' names end.
const PROVIDERS: [(&str, &[&str]); 3] = [
    ("icloud.com", &["caldav", "contacts"]),
    ("icloud.com.cn", &["caldav", "contacts"]),
    ("fastmail.com", &["caldav", "carddav"]),
];

pub struct Client {
    pub start: Url,
    pub login: Login,
    agent: OnceLock<ureq::Agent>,
    paused_until: Mutex<Option<Instant>>,
}

pub struct Reply {
    /// The address that answered, after redirects.
    pub url: Url,
    pub status: u16,
    pub body: Vec<u8>,
    headers: HeaderMap,
    is_write: bool,
}

impl Client {
    pub fn new(start: Url, login: Login) -> Self {
        Self { start, login, agent: OnceLock::new(), paused_until: Mutex::new(None) }
    }

    pub fn host(&self) -> &str {
        self.start.host_str().unwrap_or_default()
    }

    pub fn xml(&self, method: &str, url: &Url, depth: &str, body: &str) -> Result<Reply> {
        // The last makes Nextcloud serve a subscription's events, as a read-only calendar.
        let headers = [
            ("Depth", depth),
            ("Content-Type", "application/xml; charset=utf-8"),
            ("X-NC-CalDAV-Webcal-Caching", "On"),
        ];
        self.send(method, url, &headers, body.as_bytes())
    }

    /// Errors name only the host, since a path could name a hidden calendar.
    pub fn send(&self, method: &str, url: &Url, headers: &[(&str, &str)], body: &[u8]) -> Result<Reply> {
        let (mut url, host) = (url.clone(), self.host());
        let (mut redirects, mut retries) = (0, 0);
        loop {
            if !is_account_host(&self.start, &url) {
                let other = url.origin().ascii_serialization();
                return Err(Error::denied(format!(
                    "{host} points to {other}, which is not given your password. If that is your server, use its URL."
                )));
            }
            self.observe_pause()?;
            let authorization = self.login.authorization()?;
            let reply = match self.exchange(method, &url, headers, body, authorization.as_deref()) {
                // The server may have closed a kept connection just as it was used again.
                Err(Failure::Broken(_)) if !is_write(method) && retries == 0 => {
                    retries += 1;
                    continue;
                }
                reply => reply.map_err(|failure| failure.explain(host, is_write(method)))?,
            };
            let status = Some(reply.status);
            match reply.status {
                301..=303 | 307 | 308 => {
                    redirects += 1;
                    let next = reply.header("location").and_then(|location| url.join(location).ok());
                    url = next.filter(|_| redirects <= MAX_REDIRECTS).ok_or_else(|| {
                        Error::unavailable(format!("{host} redirects without end. Check the account's URL."))
                            .with_code(status)
                    })?;
                }
                401 if reply.refuses_basic_logins() => {
                    return Err(Error::denied(format!(
                        "{host} wants a Digest login, which Homeport does not offer, so the password was not \
                         checked. Switch the server to Basic; in Baïkal that is \"WebDAV authentication type\"."
                    ))
                    .with_code(status));
                }
                401 => {
                    self.login
                        .reject(authorization.as_deref(), retries > 0)
                        .map_err(|error| error.with_code(status))?;
                    retries += 1;
                }
                429 | 503 => {
                    let pause = reply.retry_after().unwrap_or(Duration::from_millis(250 << retries));
                    *self.paused_until.lock() = Some(Instant::now() + pause.min(LONGEST_PAUSE));
                    retries += 1;
                    if retries > MAX_RETRIES {
                        return Err(self.busy(pause).with_code(status));
                    }
                }
                _ => return Ok(reply),
            }
        }
    }

    /// Whether the server answered, but not with what was asked for. After a failed login, asking for less is futile.
    pub fn is_refusal(&self, error: &Error) -> bool {
        error.kind() != ErrorKind::Unavailable && !self.login.has_failed()
    }

    fn observe_pause(&self) -> Result<()> {
        let left = self.paused_until.lock().map(|until| until.saturating_duration_since(Instant::now()));
        match left.unwrap_or_default() {
            left if left > LONGEST_WAIT => return Err(self.busy(left)),
            left => std::thread::sleep(left),
        }
        Ok(())
    }

    fn busy(&self, pause: Duration) -> Error {
        let (host, seconds) = (self.host(), pause.min(LONGEST_PAUSE).as_secs() + 1);
        Error::unavailable(format!("{host} is busy. Try again in {seconds} seconds."))
    }

    fn exchange(
        &self,
        method: &str,
        url: &Url,
        headers: &[(&str, &str)],
        body: &[u8],
        authorization: Option<&str>,
    ) -> Result<Reply, Failure> {
        let mut request = Request::builder().method(method).uri(url.as_str());
        for (name, value) in
            headers.iter().copied().chain(authorization.map(|value| ("Authorization", value)))
        {
            request = request.header(name, value);
        }
        let agent = self.agent.get_or_init(|| net::client(DEADLINE).build().into());
        let response = if body.is_empty() {
            request.body(()).map(|request| agent.run(request))
        } else {
            request.body(body).map(|request| agent.run(request))
        };
        let (head, content) = response.map_err(ureq::Error::Http)??.into_parts();
        let body = net::read_body(content, MAX_REPLY_BYTES)?.ok_or(Failure::TooLarge)?;
        let (status, headers) = (head.status.as_u16(), head.headers);
        Ok(Reply { url: url.clone(), status, body, headers, is_write: is_write(method) })
    }
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn offers(&self, feature: &str) -> bool {
        self.headers
            .get_all("dav")
            .iter()
            .any(|value| value.to_str().is_ok_and(|list| list.contains(feature)))
    }

    fn refuses_basic_logins(&self) -> bool {
        let challenges =
            || self.headers.get_all("www-authenticate").iter().filter_map(|value| value.to_str().ok());
        let offers = |scheme: &str| {
            let mut parts = challenges().flat_map(|list| list.split(','));
            parts.any(|part| {
                part.split_whitespace().next().is_some_and(|word| word.eq_ignore_ascii_case(scheme))
            })
        };
        offers("Digest") && !offers("Basic")
    }

    pub fn success(self) -> Result<Self> {
        if (200..300).contains(&self.status) {
            Ok(self)
        } else {
            Err(self.refusal().with_code(Some(self.status)))
        }
    }

    /// Servers use 412 for more than a stale ETag, so the condition named in the body decides.
    fn refusal(&self) -> Error {
        let (host, status) = (self.url.host_str().unwrap_or_default(), self.status);
        let condition = xml::condition(&self.body);
        let (kind, next) = match (status, condition.as_deref()) {
            (_, Some("no-uid-conflict" | "unique-scheduling-object-resource")) => {
                (ErrorKind::Conflict, "It already holds this item. Look that up.")
            }
            (412, None) => return changed_meanwhile(),
            (413, _) | (_, Some("max-resource-size")) => {
                (ErrorKind::Invalid, "The item is too large for it.")
            }
            (507, _) => (ErrorKind::Denied, "The account is full. Free some space there."),
            (403, None) if memchr::memmem::find(&self.body, b"trashbin").is_some() => {
                (ErrorKind::Conflict, "Its trash bin holds an earlier copy. Empty that there, then retry.")
            }
            (403, None | Some("need-privileges")) => {
                (ErrorKind::Denied, "Check this account's rights there.")
            }
            (404 | 410, _) => (ErrorKind::NotFound, "It is not there any more. Look it up again."),
            (409, _) => (ErrorKind::Conflict, "Read it again, then retry."),
            (501, _) => (ErrorKind::Invalid, "It does not accept this request."),
            (500.., _) if self.is_write => (ErrorKind::OutcomeUnknown, CHECK_FIRST),
            (502 | 504, _) => (ErrorKind::Unavailable, "Try again later."),
            _ => (ErrorKind::Invalid, "It does not accept this request."),
        };
        let condition = condition.map(|name| format!(" ({name})")).unwrap_or_default();
        Error::new(kind, format!("{host} answered HTTP {status}{condition}. {next}"))
    }

    fn retry_after(&self) -> Option<Duration> {
        let value = self.header("retry-after")?.trim();
        let until = || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok();
        let from_date = || until()?.duration_since(jiff::Timestamp::now()).try_into().ok();
        value.parse().ok().map(Duration::from_secs).or_else(from_date)
    }
}

const CHECK_FIRST: &str = "The change may or may not have been made. Check before trying again.";

enum Failure {
    /// Nothing was sent.
    NotConnected(ureq::Error),
    Untrusted(ureq::Error),
    Broken(ureq::Error),
    TimedOut,
    TooLarge,
}

impl From<ureq::Error> for Failure {
    fn from(cause: ureq::Error) -> Self {
        match cause {
            _ if net::is_untrusted(&cause) => Failure::Untrusted(cause),
            _ if net::never_connected(&cause) => Failure::NotConnected(cause),
            ureq::Error::Timeout(_) => Failure::TimedOut,
            _ => Failure::Broken(cause),
        }
    }
}

impl Failure {
    fn explain(self, host: &str, is_write: bool) -> Error {
        let errno = match &self {
            Failure::NotConnected(ureq::Error::Io(cause)) | Failure::Broken(ureq::Error::Io(cause)) => {
                cause.raw_os_error()
            }
            _ => None,
        };
        let (kind, what) = match self {
            Failure::NotConnected(cause) => {
                return Error::unavailable(format!(
                    "Cannot reach {host}: {cause}. Check the server and the network."
                ))
                .with_code(errno);
            }
            Failure::Untrusted(cause) => {
                return Error::unavailable(format!(
                    "{host} was sent nothing: {cause}. {}",
                    net::TRUST_ADVICE
                ));
            }
            Failure::Broken(cause) => {
                (ErrorKind::Unavailable, format!("The connection to {host} failed: {cause}."))
            }
            Failure::TimedOut => (
                ErrorKind::Unavailable,
                format!("{host} gave no answer within {} seconds.", DEADLINE.as_secs()),
            ),
            Failure::TooLarge => (
                ErrorKind::Invalid,
                format!("{host} sent a reply over the limit of {} MiB.", MAX_REPLY_BYTES >> 20),
            ),
        };
        if is_write {
            return Error::outcome_unknown(format!("{what} {CHECK_FIRST}")).with_code(errno);
        }
        Error::new(kind, format!("{what} Check the server.")).with_code(errno)
    }
}

fn is_write(method: &str) -> bool {
    !matches!(method, "GET" | "OPTIONS" | "PROPFIND" | "REPORT")
}

/// The configured scheme, host and port, or one of the same provider's DAV hosts over HTTPS.
fn is_account_host(start: &Url, url: &Url) -> bool {
    let (own, other) = (start.host_str().unwrap_or_default(), url.host_str().unwrap_or_default());
    let is_sibling = PROVIDERS.iter().any(|(domain, services)| {
        let name = other.strip_suffix(domain).and_then(|front| front.strip_suffix('.'));
        let service = name.filter(|name| !name.contains('.')).and_then(|name| name.rsplit('-').next());
        net::is_under(own, domain) && service.is_some_and(|service| services.contains(&service))
    });
    url.origin() == start.origin() || (is_sibling && url.scheme() == "https" && url.port().is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_accounts_own_hosts_are_trusted() {
        for (start, url, is_trusted) in [
            ("https://caldav.icloud.com", "https://p12-caldav.icloud.com:443/1/calendars/", true),
            ("https://contacts.icloud.com", "https://p07-contacts.icloud.com/1/", true),
            ("https://caldav.icloud.com", "http://p12-caldav.icloud.com/", false),
            ("https://caldav.icloud.com", "https://p12-caldav.icloud.com:8443/", false),
            ("https://caldav.icloud.com", "https://www.icloud.com/", false),
            ("https://caldav.icloud.com", "https://caldav.icloud.com.example.org/", false),
            ("https://caldav.icloud.com", "https://caldav.noticloud.com/", false),
            ("https://dav.example.org", "https://p12-caldav.icloud.com/", false),
            ("https://dav.example.org/a/", "https://dav.example.org/b/", true),
            ("https://dav.example.org", "http://dav.example.org/", false),
            ("https://example.org", "https://dav.example.org/", false),
            ("http://127.0.0.1:5232", "http://127.0.0.1:5233/", false),
        ] {
            assert_eq!(is_account_host(&start.parse().unwrap(), &url.parse().unwrap()), is_trusted, "{url}");
        }
    }
}
