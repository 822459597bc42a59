//! Outgoing HTTP, set up once.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;
use url::{Host, Url};

/// The system's trust store, no proxy, statuses as plain answers and no redirects: a caller that follows one checks
/// where it leads.
#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but the other provider doubles the C to build"
)]
pub fn client(deadline: Duration) -> ConfigBuilder<AgentScope> {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .build();
    ureq::Agent::config_builder()
        .tls_config(tls)
        .proxy(None)
        .http_status_as_error(false)
        .max_redirects(0)
        .allow_non_standard_methods(true)
        .user_agent(concat!("homeport/", env!("CARGO_PKG_VERSION")))
        .timeout_connect(Some(deadline.min(Duration::from_secs(10))))
        .timeout_global(Some(deadline))
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// Whether `host` is `domain` or a name under it.
pub fn is_under(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|front| front.is_empty() || front.ends_with('.'))
}

/// `None` if the body, once unpacked, is over the limit.
pub fn read_body(body: ureq::Body, max_bytes: u64) -> Result<Option<Vec<u8>>, ureq::Error> {
    if body.content_length().is_some_and(|declared| declared > max_bytes) {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    body.into_reader().take(max_bytes + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() as u64 <= max_bytes).then_some(bytes))
}

pub const TRUST_ADVICE: &str = "Check its certificate. If a private authority signed it, add that to the system's \
    trust store or, on Linux, name its certificate in SSL_CERT_FILE.";

/// Whether the server's certificate was refused.
pub fn is_untrusted(cause: &ureq::Error) -> bool {
    // A failed handshake surfaces as an I/O error.
    let tls = match cause {
        ureq::Error::Io(io) => io.get_ref().and_then(|inner| inner.downcast_ref()),
        ureq::Error::Rustls(tls) => Some(tls),
        _ => None,
    };
    matches!(tls, Some(rustls::Error::InvalidCertificate(_)))
}

/// Whether the request failed before any of it was sent.
pub fn never_connected(cause: &ureq::Error) -> bool {
    use std::io::ErrorKind::{AddrNotAvailable, ConnectionRefused, HostUnreachable, NetworkUnreachable};
    use ureq::Error::{ConnectionFailed, HostNotFound, Http, Io, Rustls, Timeout, Tls};
    match cause {
        _ if is_untrusted(cause) => true,
        Io(io) => {
            matches!(io.kind(), AddrNotAvailable | ConnectionRefused | HostUnreachable | NetworkUnreachable)
        }
        Timeout(stage) => matches!(stage, ureq::Timeout::Resolve | ureq::Timeout::Connect),
        other => matches!(other, HostNotFound | ConnectionFailed | Http(_) | Tls(_) | Rustls(_)),
    }
}
