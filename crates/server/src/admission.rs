//! Decides from its head alone whether an HTTP request is served, and for which device.

use std::net::IpAddr;

use homeport_gate::{Caller, Gate};
use homeport_system::net::is_under;
use homeport_system::sha256_hex;
use http::request::Parts;
use http::uri::Authority;
use http::{HeaderMap, Method, StatusCode, header};

pub struct Refusal {
    pub status: StatusCode,
    /// For the audit log.
    pub reason: &'static str,
    pub text: String,
}

pub fn refusal(status: StatusCode, reason: &'static str, text: impl Into<String>) -> Refusal {
    Refusal { status, reason, text: text.into() }
}

/// `from_our_account` is whether the connection is known not to be another account's.
pub fn admit(gate: &Gate, path: &str, from_our_account: bool, request: &Parts) -> Result<Caller, Refusal> {
    let headers = &request.headers;
    let forbidden = |reason, text: &str| Err(refusal(StatusCode::FORBIDDEN, reason, text));
    if headers.contains_key(header::ORIGIN) {
        return forbidden(
            "origin",
            "Web pages may not call Homeport. Use an MCP client that sends no Origin header.",
        );
    }
    if headers.contains_key("tailscale-funnel-request") {
        return forbidden(
            "funnel",
            "Homeport is never served to the internet. Use `tailscale serve`, not Funnel.",
        );
    }
    if !only(headers, "host").is_some_and(is_our_host) {
        return forbidden("host", "The Host must be a loopback address or a name under ts.net.");
    }
    if !from_our_account {
        return forbidden(
            "account",
            "This connection is from another account on this machine. Connect through `tailscale serve`.",
        );
    }
    // Digests are compared so that the time taken says nothing about a secret prefix.
    if sha256_hex(request.uri.path()) != sha256_hex(path) {
        return Err(refusal(StatusCode::NOT_FOUND, "path", "Nothing is here. The MCP endpoint is /mcp."));
    }
    if ![Method::POST, Method::DELETE].contains(&request.method) {
        return Err(refusal(
            StatusCode::METHOD_NOT_ALLOWED,
            "method",
            "Use POST. There is no standing event stream.",
        ));
    }
    let Some(address) = forwarded_address(headers) else {
        let text =
            "X-Forwarded-For must be exactly one address. Connect through `tailscale serve`, which sets it.";
        return Err(refusal(StatusCode::UNAUTHORIZED, "address", text));
    };
    // What is wrong with the policy is for the owner to see, not for a device that may be a stranger's.
    let Ok(Some(policy)) = gate.policy() else {
        return forbidden(
            "policy",
            "policy.json is missing or malformed, so no device is enrolled. The owner can run `homeport doctor`.",
        );
    };
    let is_allowed = |login: &str| policy.allowed_users.contains(&decoded_login(login));
    if headers.contains_key("tailscale-user-login")
        && !only(headers, "tailscale-user-login").is_some_and(is_allowed)
    {
        return forbidden(
            "login",
            "This tailnet login is not allowed. The owner can add it to `allowedUsers` in policy.json.",
        );
    }
    match policy.device_at(address) {
        Some(name) => Ok(Caller::device(name)),
        None => forbidden(
            "device",
            &format!(
                "The device at {address} is not enrolled. The owner can enrol it with `homeport device add`."
            ),
        ),
    }
}

pub fn forwarded_address(headers: &HeaderMap) -> Option<IpAddr> {
    only(headers, "x-forwarded-for")?.trim().parse().ok()
}

/// The header's value, if it was sent exactly once.
fn only<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let mut values = headers.get_all(name).iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}

fn is_our_host(authority: &str) -> bool {
    let Some(authority) = authority.parse::<Authority>().ok().filter(|_| !authority.contains('@')) else {
        return false;
    };
    let host = authority.host().trim_end_matches('.').to_ascii_lowercase();
    let is_loopback =
        host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
    is_loopback || host == "localhost" || (is_under(&host, "ts.net") && host != "ts.net")
}

/// Tailscale sends a login that is not ASCII as RFC 2047 words in the Q encoding.
fn decoded_login(login: &str) -> String {
    let mut bytes = Vec::new();
    for word in login.split(' ') {
        let Some(encoded) = word.strip_prefix("=?utf-8?q?").and_then(|word| word.strip_suffix("?=")) else {
            return login.to_owned();
        };
        for (index, piece) in encoded.replace('_', " ").split('=').enumerate() {
            let escaped =
                piece.get(..2).filter(|_| index > 0).and_then(|hex| u8::from_str_radix(hex, 16).ok());
            bytes.extend(escaped);
            bytes.extend(&piece.as_bytes()[if escaped.is_some() { 2 } else { 0 }..]);
        }
    }
    String::from_utf8(bytes).unwrap_or_else(|_| login.to_owned())
}
