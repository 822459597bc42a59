//! The set-ups in which a peer reaches a loopback port with headers of its own choosing.
//!
//! The daemon knows a device by the `X-Forwarded-For` header that Tailscale's HTTPS proxy writes. Where a peer can
//! go round that proxy, only the path prefix tells its requests from the proxy's.

use std::fs;

use homeport_core::{Error, OrLog};
use homeport_system::files;

use super::{ServeConfig, Tailnet};

#[derive(Clone, Copy)]
pub enum Exposure {
    /// Without a network interface of its own, Tailscale hands connections on any port to 127.0.0.1.
    UserspaceNetworking,
    TcpForward,
}

impl Exposure {
    /// Starts no program on a machine without Tailscale.
    pub fn of_port(port: u16) -> Option<Exposure> {
        let Some(tailnet) = Tailnet::query().or_log("asking Tailscale for its status") else {
            return kernel_lists_userspace_tailscaled().then_some(Exposure::UserspaceNetworking);
        };
        if tailnet.has_interface == Some(false) {
            return Some(Exposure::UserspaceNetworking);
        }
        let serve = ServeConfig::query().or_log("asking Tailscale what it serves")?;
        serve.forwards_tcp_to(port).then_some(Exposure::TcpForward)
    }

    /// Why the daemon cannot serve `port` without a path prefix, and what to do.
    pub fn error(self, port: u16) -> Error {
        let cause = match self {
            Exposure::UserspaceNetworking => "Tailscale runs in userspace mode".to_owned(),
            Exposure::TcpForward => format!("`tailscale serve` forwards raw TCP to port {port}"),
        };
        Error::denied(format!(
            "{cause}, so without a path prefix any tailnet peer could pose as an enrolled device. Run `homeport \
             install --tailscale`. Or, without the service, save 32 random hex digits as `http-prefix` in the state \
             folder and run `tailscale serve --bg --https=443 http://127.0.0.1:{port}/DIGITS`."
        ))
    }
}

/// Finds a `tailscaled` that the `tailscale` program cannot ask, such as one in a container that shares our network.
fn kernel_lists_userspace_tailscaled() -> bool {
    let table = |path: &str| {
        let bytes = fs::read(path).map_err(|cause| files::failure("read", path.as_ref(), &cause));
        String::from_utf8_lossy(&bytes.or_log("reading a kernel network table").unwrap_or_default())
            .into_owned()
    };
    cfg!(target_os = "linux") && lists_userspace_tailscaled(&table("/proc/net/unix"), &table("/proc/net/dev"))
}

/// Both tables cover only this network namespace, so a `tailscaled` with another loopback is not in them.
fn lists_userspace_tailscaled(unix_sockets: &str, interfaces: &str) -> bool {
    unix_sockets.lines().any(|socket| socket.ends_with("tailscaled.sock"))
        && !interfaces.lines().any(|interface| interface.trim_start().starts_with("tailscale"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_tailscaled_without_an_interface_is_in_userspace_mode() {
        for (socket, interface, expected) in [
            ("/tmp/tailscaled.sock", "  eth0", true),
            ("/run/tailscale/tailscaled.sock", "tailscale0", false),
            ("/run/dbus/system_bus_socket", "  eth0", false),
        ] {
            let sockets = format!("0000000000000000: 00000002 00000000 00010000 0001 01 81234 {socket}\n");
            let interfaces = format!("    lo: 0 0\n{interface}: 0 0\n");
            assert_eq!(super::lists_userspace_tailscaled(&sockets, &interfaces), expected, "{socket}");
        }
    }
}
